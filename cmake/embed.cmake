# embed(LIBRARY SYMBOL FILE): the library gets FILE's bytes, for DECLARE_EMBEDDED(SYMBOL).
# With its helper programs inside it, trajrun is one file that runs from anywhere.
function(embed library symbol file)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.s)
    file(CONFIGURE OUTPUT ${source} CONTENT [[
        .section .note.GNU-stack, "", %progbits
        .section .rodata
        .global @symbol@, @symbol@_size
    @symbol@:
        .incbin "@file@"
    1:  .byte 0
        .balign 8
    @symbol@_size:
        .quad 1b - @symbol@
    ]] @ONLY)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.o)
    add_custom_command(OUTPUT ${object} DEPENDS ${source} ${file} VERBATIM
        COMMAND ${CMAKE_C_COMPILER} -c ${source} -o ${object})
    target_sources(${library} PRIVATE ${object})
endfunction()

# jailed_program(NAME SOURCE...): a program that runs inside jails, where no sanitizer runtime is.
function(jailed_program name)
    add_executable(${name} ${ARGN})
    target_compile_options(${name} PRIVATE -ffunction-sections -fdata-sections)
    target_link_options(${name} PRIVATE -s -Wl,--gc-sections)
    if(TRAJRUN_SANITIZE)
        target_compile_options(${name} PRIVATE
            -fsanitize=undefined -fsanitize-undefined-trap-on-error)
    endif()
endfunction()
