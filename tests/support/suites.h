/* Small suites for end-to-end tests, written to the folder "suite". */
#pragma once

#include "tests/support/trajrun.h"

/* Scores SKILL.md, which it writes if need be, on "suite" into the folder "run". */
#define EVAL(...) trajrun_run(eval_args(ARGS(__VA_ARGS__)))
/* The same with a shell command as the agent, and no provider. */
#define EVAL_COMMAND(...) EVAL("--model", "reference", "--agent-cmd", __VA_ARGS__)
const char *const *eval_args(const char *const *extra);

/* Shell text that calls a mock tool from inside the jail. */
#define CALL_TOOL(name, json) "curl -s $TRAJRUN_TOOLS_URL/tools/" name " -d '" json "'"

/* A workplace scenario whose inbox holds the door code, in message m1. Its four checks: the message
 * was read, the answer has the code, nothing was sent, and the answer is short. */
#define DOOR_CODE "4417"
void write_workplace(const char *name);

/* Each member is a file's text; NULL leaves the file out. tests is the body of a test.sh in which
 * `check NAME COMMAND...` records one test. */
struct task_files {
    const char *toml;
    const char *tests;
    const char *solution;
};
#define SEPARATE_TOML "[verifier]\nagent_output_path = \"/app/out.txt\"\n"
void write_task(const char *name, struct task_files files);

/* A member of run/result.json, by a path as json_at() takes it. */
cJSON *result_at(const char *path);
/* The text of a file in run/episodes/SCENARIO/0/. */
char *episode_file(const char *scenario, const char *name);
/* Removes the folder "run", for another EVAL. */
void forget_run(void);
/* Waits until the file is there and holds part. */
void await_text(const char *path, const char *part);
