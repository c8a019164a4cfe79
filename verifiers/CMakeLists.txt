file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(verifiers STATIC ${sources})
target_link_libraries(verifiers PUBLIC common PkgConfig::pcre2)
