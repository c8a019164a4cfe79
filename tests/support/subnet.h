/* Stand-ins for the subnet's images, laid out as they are, in a registry on loopback. */
#pragma once

#include "tests/support/registry.h"
#include "tests/support/suites.h"

/* The flags that run the stand-ins' two tasks, "alpha" and "bravo". Each wants /app/word in
 * /app/out.txt, and has a second test that the verifier is root and cannot see the solutions. */
#define SUBNET_EVAL(registry, ...)                                                                \
    TRAJRUN("eval", "SKILL.md", "--subnet", "--registry", (registry).address, "--scenarios-from", \
            "tasks.txt", "-o", "run", __VA_ARGS__)

/* Pushes the base image and both tasks' under the tag "latest". The folder "hermes", which must
 * hold bin/hermes, becomes the image's /opt/hermes/.venv. */
struct registry subnet_publish(void);
/* Pushes a task's image again, with another word. */
void subnet_push_task(const struct registry *registry, const char *name, const char *word);
