# The part of an install that needs the programs, or the prefix that was finally chosen.
# It is given source_dir, and writes nothing to the build folder, which may not be ours.
get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}" ABSOLUTE)
set(share "$ENV{DESTDIR}${prefix}/share")

# generate(PATH COMMAND... [COMMAND ...]): installs a pipeline's output as share/PATH.
function(generate path)
    message(STATUS "Installing: ${share}/${path}")
    execute_process(${ARGN} OUTPUT_FILE "${share}/${path}" COMMAND_ERROR_IS_FATAL ANY)
    file(CHMOD "${share}/${path}" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
    set(CMAKE_INSTALL_MANIFEST_FILES
        ${CMAKE_INSTALL_MANIFEST_FILES} "${prefix}/share/${path}" PARENT_SCOPE)
endfunction()

foreach(name trajrun trajrun-slurm)
    set(program "$ENV{DESTDIR}${prefix}/bin/${name}")
    generate(man/man1/${name}.1.gz
        COMMAND bash "${source_dir}/manual.sh" "${program}" "${source_dir}/${name}.1.in"
        COMMAND gzip -9n)
endforeach()

# The profile is named by its path, so that it does not displace that of a checkout's program.
file(READ "${source_dir}/apparmor.in" profile)
string(REGEX REPLACE "([][\\\"*?{}^])" "\\\\\\1" path "${prefix}/bin/trajrun")
string(REPLACE "trajrun \"@PROGRAM@\"" "\"${path}\"" profile "${profile}")
generate(trajrun/apparmor/trajrun COMMAND printf %s "${profile}")

# The pages link to ../examples, as in a checkout.
file(CREATE_LINK ../../trajrun/examples "${share}/doc/trajrun/examples" SYMBOLIC)
list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${prefix}/share/doc/trajrun/examples")

# A checkout made under a strict umask has files that only its owner can read.
execute_process(COMMAND chmod -R u=rwX,go=rX "${share}/trajrun" COMMAND_ERROR_IS_FATAL ANY)
