/* Puts the files of python/ into each Python that the verifier starts. See messages.h. */
#pragma once

#include "common/strlist.h"
#include "common/tree.h"

/* Adds the files for GUARD_FOLDER, and tells Python of that. */
void python_add_files(struct tree *files, struct strlist *env);
/* Makes a shell script keep GUARD_FOLDER wherever it sets PYTHONPATH. */
void python_keep_on_path(struct tree_entry *script);
