/* What every jail's root has before its spec adds to it. */
#pragma once

#include "sandbox/root.h"

void root_layout_add(struct root *root, struct jail_mount mount);
/* Adds /dev and, for a jail with no image, the host's programs and the writable folders. */
void root_layout_add_system(struct root *root);
/* Writes the jail's own /etc/hosts and their like into the new root. */
int root_layout_write_files(const struct root *root, struct error *err);
