include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE TRAJRUN_VERSION="${PROJECT_VERSION}")
add_compile_options(
    -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
    -Wvla -Wno-missing-field-initializers -fstack-protector-strong
    # A fused multiply-add rounds differently, and scores must agree between machines.
    -ffp-contract=off)
# "now" binds each symbol once, at the start, and not again in every worker.
add_link_options(-Wl,--as-needed -Wl,-z,relro,-z,now)
if(TRAJRUN_WERROR)
    add_compile_options(-Werror)
endif()

# Whatever runs outside a jail links this. Inside one there is no sanitizer runtime.
add_library(sanitizers INTERFACE)
if(TRAJRUN_FUZZ)
    target_compile_options(sanitizers INTERFACE -fsanitize=fuzzer-no-link)
endif()
if(TRAJRUN_SANITIZE OR TRAJRUN_FUZZ)
    set(flags -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_compile_options(sanitizers INTERFACE ${flags})
    target_link_options(sanitizers INTERFACE ${flags})
endif()
