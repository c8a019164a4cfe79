#include "runner/server/recorder.h"

#include "common/file.h"

#include <errno.h>

void recorder_open(struct recorder *recorder, const struct world *world, const struct pack *pack,
                   const cJSON *workspace, long long seed, int log_fd)
{
    *recorder = (struct recorder){
        .toolbox = { &recorder->offered, world ? world->fixtures : NULL, workspace, seed },
        .log_fd = log_fd,
        .calls = json_array(),
    };
    if (world)
        pack_allowed_tools(pack, &world->tools, &recorder->offered);
}

void recorder_close(struct recorder *recorder)
{
    if (recorder->toolbox.offered)
        close_fd(&recorder->log_fd);
    strlist_free(&recorder->offered);
    json_free(&recorder->calls);
}

const cJSON *recorder_call(struct recorder *recorder, const char *name, const char *arguments,
                           size_t len)
{
    AUTO_BUF struct buf line = { 0 };
    AUTO_JSON cJSON *record = NULL;

    if (recorder->ending.end)
        return NULL;
    record = tools_call(&recorder->toolbox, recorder->count, name, arguments, len);
    json_dump(record, 0, &line);
    buf_add_char(&line, '\n');
    if (recorder->count == RECORDER_MAX_CALLS || recorder->bytes + line.len > RECORDER_MAX_BYTES) {
        ending_set(&recorder->ending, END_OUTPUT,
                   "its tool calls passed the limit of %d calls or %zu MiB", RECORDER_MAX_CALLS,
                   RECORDER_MAX_BYTES / MIB);
        return NULL;
    }
    if (recorder->log_fd >= 0 && fd_write_all(recorder->log_fd, line.data, line.len) < 0) {
        ending_set(&recorder->ending, END_SANDBOX, "cannot write tool_calls.jsonl: %s",
                   strerror(errno));
        return NULL;
    }
    recorder->count++;
    recorder->bytes += line.len;
    return json_push(recorder->calls, TAKE_PTR(record));
}
