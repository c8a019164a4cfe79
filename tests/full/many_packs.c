/* A whole subnet's packs on the bundled workplace scenarios, against a scripted provider. */
#include "tests/support/bench.h"
#include "tests/support/provider.h"

#include <math.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* A pack's line in packs.json, as a tree and as text, with room to spare. Its pack is twice this,
 * and its result.json over ten times. */
#define MOST_MB_A_PACK 0.004

struct watched {
    double peak_mb; /* of the supervisor's own memory */
    size_t episodes;
};

static bool has_exited(pid_t pid)
{
    siginfo_t info = { 0 };

    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid;
}

static struct invocation start(int packs, struct provider provider)
{
    char *names = shell("basename -s .yaml " SOURCE_DIR "/scenarios/*.yaml");
    AUTO_STRLIST struct strlist args = { 0 };

    shell("for i in $(seq %d); do { echo \"# Skill $i\"; seq 1500; } > $i.md\n"
          "echo \"{\\\"uid\\\": $i, \\\"pack\\\": \\\"$i.md\\\"}\"; done > list",
          packs);
    for (const char *const *word =
             ARGS("eval", "--packs", "list", "-j8", "-o", format("run%d", packs), "--model",
                  "scripted", "--base-url", provider.url, "--events", "events");
         *word; word++)
        strlist_add(&args, *word);
    for (char *name; *(name = strsep(&names, "\n"));)
        strlist_adopt(&args, xasprintf("--scenario=%s", name));
    return trajrun_start((const char *const *)args.items);
}

static struct watched watch(int packs, struct provider provider)
{
    struct invocation run = start(packs, provider);
    double started = monotonic_seconds();
    struct watched watched = { 0 };
    cJSON *index;

    for (; !has_exited(run.pid); usleep(2000))
        watched.peak_mb = fmax(watched.peak_mb, process_megabytes(run.pid, "status", "RssAnon"));
    assert_exit(trajrun_finish(run), 0);
    index = read_json(format("run%d/packs.json", packs));
    ck_assert_uint_eq(json_count(json_get(index, "packs")), (size_t)packs);
    JSON_EACH(item, json_get(index, "packs"))
        assert_json(json_get(item, "status"), "\"scored\"");
    watched.episodes = strtoul(shell("grep -c '^{\"event\": \"episode_done' events"), NULL, 10);
    printf("%d packs, %zu episodes: %.1f s, and at most %.2f MB in the supervisor\n", packs,
           watched.episodes, monotonic_seconds() - started, watched.peak_mb);
    fflush(stdout);
    return watched;
}

START_TEST(memory_grows_with_packs_json_and_nothing_else)
{
    struct provider provider =
        PROVIDER(.script = "[{'tool': 'exec', 'args': {'command': 'himalaya envelope list'}},"
                           " {'say': 'Done.'}]");
    struct watched few = watch(16, provider);
    struct watched many = watch(256, provider);

    ck_assert_uint_ge(few.episodes, 16 * 8UL);
    ck_assert_uint_eq(many.episodes, 16 * few.episodes);
    ck_assert_double_gt(few.peak_mb, 0);
#ifndef __SANITIZE_ADDRESS__ /* which holds on to what is freed */
    ck_assert_double_le(many.peak_mb - few.peak_mb, (256 - 16) * MOST_MB_A_PACK);
#endif
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_set_timeout(tests, 900);
    tcase_add_test(tests, memory_grows_with_packs_json_and_nothing_else);
}
