cmake_minimum_required(VERSION 3.22)
project(trajrun VERSION 0.1.0 LANGUAGES C)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    message(FATAL_ERROR "trajrun runs on Linux only")
endif()

option(TRAJRUN_WERROR "Treat warnings as errors" OFF)
option(TRAJRUN_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(TRAJRUN_FUZZ "With clang: build the fuzz targets, under both sanitizers" OFF)
option(TRAJRUN_TESTS "Build the tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(cmake/embed.cmake)
include(cmake/flags.cmake)
include(cmake/libraries.cmake)

# runner uses sandbox and verifiers; all three use common. No arrow points back.
add_subdirectory(common)
add_subdirectory(sandbox)
add_subdirectory(verifiers)
add_subdirectory(runner)
add_subdirectory(packaging)

if(TRAJRUN_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
