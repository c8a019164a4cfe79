#include "sandbox/image/skopeo.h"

#include "common/log.h"
#include "common/process.h"
#include "sandbox/image/manifest.h"
#include "sandbox/image/reference.h"

static int run(const struct process *process, struct error *err)
{
    if (!process_exists("skopeo"))
        return error_set(err, "skopeo is not installed. Fix: sudo apt-get install skopeo");
    return process_run(process, err);
}

int skopeo_copy(const char *full_name, const char *destination, const char *work_dir,
                struct error *err)
{
    AUTO_FREE char *source = reference_for_pull(full_name);
    AUTO_FREE char *data_home = xasprintf("XDG_DATA_HOME=%s", work_dir);
    const char *tls =
        reference_is_loopback(full_name) ? "--src-tls-verify=false" : "--src-tls-verify=true";
    const char *argv[] = { "skopeo", "copy", "--retry-times=2", tls, source, destination, NULL };
    const char *env[] = { data_home, NULL };

    log_info("Pulling %s ...", full_name);
    return run(&(struct process){ .argv = argv, .env = env, .show_messages = true }, err);
}

static int inspect(const char *full_name, bool raw_config, struct buf *output, struct error *err)
{
    AUTO_FREE char *source = reference_for_pull(full_name);
    const char *tls = reference_is_loopback(full_name) ? "--tls-verify=false" : "--tls-verify=true";
    const char *argv[] = { "skopeo",
                           "--command-timeout=2m",
                           "inspect",
                           tls,
                           raw_config ? "--config" : "--config=false",
                           raw_config ? "--raw" : "--raw=false",
                           source,
                           NULL };

    output->limit = MANIFEST_MAX_BYTES;
    if (run(&(struct process){ .argv = argv, .output = output }, err) < 0)
        return -1;
    return output->overflowed ? error_set(err, "the registry's answer is too large") : 0;
}

int skopeo_read_config(const char *full_name, struct buf *config, struct error *err)
{
    return inspect(full_name, true, config, err);
}

cJSON *skopeo_inspect(const char *full_name, struct error *err)
{
    AUTO_BUF struct buf output = { 0 };

    if (inspect(full_name, false, &output, err) < 0)
        return NULL;
    return json_parse(buf_string(&output), output.len, 0, err);
}
