/* The translation of an episode's logs to ATIF. The input stands for both logs. */
#include "runner/report/atif.h"
#include "common/file.h"
#include "tests/fuzz/fuzz.h"

/* In memory, since a disk makes each run many times slower. */
static char folder[] = "/dev/shm/trajrun-fuzz-XXXXXX";

static void remove_folder(void)
{
    struct error ignored;

    remove_tree(AT_FDCWD, folder, &ignored);
}

static int folder_fd(void)
{
    static int fd = -1;
    struct error err;

    if (fd < 0) {
        require(mkdtemp(folder) && atexit(remove_folder) == 0);
        fd = dir_open(AT_FDCWD, folder, &err);
    }
    return fd;
}

static void fuzz(const char *bytes, size_t len)
{
    struct atif_subject subject = { .scenario = "door", .model = "scripted" };
    AUTO_JSON cJSON *trajectory = NULL;
    struct error err;
    double steps = 0;

    require(file_write(folder_fd(), "model_calls.jsonl", bytes, len, &err) == 0);
    require(file_write(folder_fd(), "tool_calls.jsonl", bytes, len, &err) == 0);
    require(atif_write(folder_fd(), &subject, &err) == 0);
    trajectory = json_read_file(folder_fd(), ATIF_FILE, 100 * len + KIB, 0, &err);
    JSON_EACH(step, json_get(trajectory, "steps"))
        require(json_get_number(step, "step_id", 0) == ++steps && json_get_string(step, "message"));
    require(steps > 0);
}
