file(GLOB sources CONFIGURE_DEPENDS */*.c)
list(FILTER sources EXCLUDE REGEX "/cli/main\\.c$")
add_library(runner STATIC ${sources})
target_link_libraries(runner PUBLIC
    common sandbox verifiers PkgConfig::archive PkgConfig::curl PkgConfig::event)

add_executable(trajrun cli/main.c)
target_link_libraries(trajrun PRIVATE runner)
