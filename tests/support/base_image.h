/* The image "base": Debian with Python, pytest and its CTRF reporter, git, sshd, sudo, ping, and a
 * user "agent" who owns /app. */
#pragma once

#include "tests/support/suites.h"

#define ON_BASE "[environment]\ndocker_image = 'base'\nworkdir = '/app'\n"

/* The kept path of its root file system, which is made once, as BUILD_DIR/base.tar. */
const char *base_rootfs(void);
/* Gives the test a cache that holds the image. The program's tests share that cache. */
void use_base_image(void);
/* The same for the image "node", which is Debian with Node.js and mocha. */
void use_node_image(void);
/* The base image with run_unprivileged(), and a cache of the test's own. */
void use_base_image_unprivileged(void);
/* Line index of a file of cases in tests/data. Its "files" are written as the task "case". The
 * result is kept. */
cJSON *write_case(const char *file, int index);
int count_cases(const char *file);
