/* Starts one image's root as a copy of another's, in which every file is a hard link. That is safe
 * because a layer replaces a file and never writes into one. */
#pragma once

#include "common/error.h"

/* Call it inside idmap_run(). to_fd is an empty folder on the same file system. */
int link_tree(int from_fd, int to_fd, struct error *err);
