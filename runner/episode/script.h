/* A task's own scripts: test.sh, solve.sh and setup.sh. */
#pragma once

#include "common/tree.h"

/* Shell text that names bash where the jail has it, and sh otherwise. */
#define SCRIPT_SHELL "\"$(command -v bash || echo sh)\""

/* Takes out, in place, the BOM and the CRLF line ends of a script saved on Windows. Returns the new
 * length. bytes[len] must be writable. */
size_t script_mend(char *bytes, size_t len);
/* Loads a folder of the task's, with the script of that name, if any, mended and executable. */
int script_load_folder(const char *task_dir, const char *folder, const char *script,
                       struct tree *tree, struct error *err);
/* The shell text that runs the script at path: by its "#!" line, else by the shell. The caller
 * frees it. */
char *script_command(const struct tree_entry *script, const char *path);
