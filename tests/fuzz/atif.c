/* The translation of an episode's logs to ATIF. The input stands for both logs. */
#include "runner/report/atif.h"
#include "common/file.h"
#include "tests/fuzz/fuzz.h"

/* Its files go in the working directory, which scripts/fuzz makes for it. */
static void fuzz(const char *bytes, size_t len)
{
    struct atif_subject subject = { .scenario = "door", .model = "scripted" };
    AUTO_JSON cJSON *trajectory = NULL;
    struct error err;
    double steps = 0;

    require(file_write(AT_FDCWD, "model_calls.jsonl", bytes, len, &err) == 0);
    require(file_write(AT_FDCWD, "tool_calls.jsonl", bytes, len, &err) == 0);
    require(atif_write(AT_FDCWD, &subject, &err) == 0);
    trajectory = json_read_file(AT_FDCWD, ATIF_FILE, 100 * len + KIB, 0, &err);
    JSON_EACH(step, json_get(trajectory, "steps"))
        require(json_get_number(step, "step_id", 0) == ++steps && json_get_string(step, "message"));
    require(steps > 0);
}
