/* What the tests of real agents share. */
#pragma once

#include "tests/support/debian.h"
#include "tests/support/provider.h"
#include "tests/support/suites.h"

#define ON(provider) "--model", "scripted", "--base-url", (provider).url
/* The flags for an agent that install-agents.sh has installed. */
#define INSTALLED(name) \
    "--agent", name, "--agent-path", format("%s/" name, getenv("TRAJRUN_INTEROP_DIR"))
/* A task.toml for an ordinary user in the image that the test has imported. */
#define ON_DEBIAN                    \
    "[agent]\nuser = \"www-data\"\n" \
    "[environment]\ndocker_image = \"debian:test\"\nworkdir = \"/app\"\n"

static inline char *request_text(struct provider provider, const char *path)
{
    return kept(json_dumps(json_at(provider_requests(provider), path), JSON_UTF8));
}

static inline char *offered_tools(struct provider provider)
{
    AUTO_STRLIST struct strlist names = { 0 };

    JSON_EACH(tool, json_get(json_at(provider_requests(provider), "0.body"), "tools"))
        strlist_add(&names, json_at(tool, "function.name")->valuestring);
    strlist_sort(&names);
    return kept(strlist_join(&names, " "));
}
