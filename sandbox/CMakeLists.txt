file(GLOB sources CONFIGURE_DEPENDS *.c image/*.c)
add_library(sandbox STATIC ${sources})
target_link_libraries(sandbox PUBLIC common PkgConfig::archive PkgConfig::cap PkgConfig::seccomp)
