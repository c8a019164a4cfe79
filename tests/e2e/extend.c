/* A run that is given more seeds, and killed before it has scored them all. */
#include "tests/support/lists.h"
#include "tests/support/provider.h"

#include <signal.h>

#define ON(provider) "--model", "scripted", "--base-url", (provider).url

/* Each starts as seed 2 alone. The provider answers one more request, and then none. */
static const struct extension {
    const char *source;
    const char *shard;
    const char *seed;
    const char *repeats;
    int next_seed; /* of the episode that it answers */
} extensions[] = {
    { "1.md", "-j1", "2", "3", 3 },         { "1.md", "-j1", "0", "3", 0 },
    { "1.md", "--shard=0/2", "2", "5", 4 }, { "--packs=list", "-j1", "2", "3", 3 },
    { "--packs=list", "-j1", "0", "3", 0 }, { "--packs=list", "--shard=0/2", "2", "5", 4 },
};

static struct invocation start(const struct extension *how, struct provider provider,
                               const char *seed, const char *repeats)
{
    return trajrun_start(ARGS("eval", how->source, "--suite", "suite", "-o", "run", "--resume",
                              "-j1", how->shard, ON(provider), "--seed", seed, "--repeats",
                              repeats));
}

START_TEST(a_killed_extension_replays_and_refuses_fewer_seeds)
{
    const struct extension *how = &extensions[_i];
    struct provider stalls = PROVIDER(.faults = FAULTS(FAULT_NONE), .then = FAULT_SILENCE);
    struct provider works = PROVIDER();
    struct invocation run;
    const char *folder;

    write_packs(1);
    folder = starts_with(how->source, "--") ? format("run/%s", hash_of("1.md")) : "run";
    assert_exit(trajrun_finish(start(how, works, "2", "1")), 0);
    run = start(how, stalls, how->seed, how->repeats);
    await_text(format("%s/episodes/door/%d/episode.json", folder, how->next_seed), "\"scored\"");
    kill(run.pid, SIGKILL);
    trajrun_finish(run);

    assert_json(json_at(read_json(format("%s/result.json", folder)), "complete"), "false");
    ck_assert(!file_exists(AT_FDCWD, format("%s/report.html", folder)));
    run = TRAJRUN("replay", folder, "--suite", "suite", "--json", "-");
    assert_exit(run, 0);
    ck_assert_uint_eq(json_count(json_at(parse_json(run.out), "episodes")), 2);
    if (starts_with(how->shard, "--shard"))
        assert_contains(TRAJRUN("merge", "run", "-o", "whole").err, "needs --resume");
    run = trajrun_finish(start(how, works, "2", "1"));
    assert_exit(run, 2);
    assert_contains(run.err, "none dropped");
    assert_exit(trajrun_finish(start(how, works, how->seed, how->repeats)), 0);
    ck_assert_uint_eq(json_count(provider_requests(works)), 2);
}
END_TEST

START_TEST(an_episode_on_disk_is_not_dropped_whatever_the_records_say)
{
    struct invocation run;

    write_workplace("door");
    assert_exit(EVAL("--model", "reference"), 0);
    shell("cp run/result.json .");
    assert_exit(EVAL("--model", "reference", "--repeats", "2", "--resume"), 0);
    shell("cp result.json run; rm -f run/run.json");
    run = EVAL("--model", "reference", "--resume");
    assert_exit(run, 2);
    assert_contains(run.err, "it needs --seed 0 --repeats 2");
}
END_TEST

static void add_first(const char *path, const char *members)
{
    edit_file(path, "{", format("{%s,", members));
}

START_TEST(keys_of_another_program_outlast_a_resume_but_mistyped_ones_do_not)
{
    struct provider provider = PROVIDER();
    const char *result;

    write_packs(1);
    result = _i ? format("run/%s/result.json", hash_of("1.md")) : "run/result.json";
    for (int repeats = 0; repeats < 4; repeats++) {
        assert_exit(TRAJRUN("eval", _i ? "--packs=list" : "1.md", "--suite=suite", "-o", "run",
                            "--resume", ON(provider), "--seed=0",
                            format("--repeats=%d", repeats ?: 1)),
                    0);
        if (repeats == 0)
            add_first(result, "\"note\": [1]");
        if (repeats == 0 && _i)
            add_first("run/packs.json", "\"note\": [2]");
        if (repeats == 2)
            add_first(result, "\"must_beat\": \"no map\"");
        assert_json(json_get(read_json(result), "note"), "[1]");
        if (_i)
            assert_json(json_get(read_json("run/packs.json"), "note"), "[2]");
    }
    assert_lacks(read_text(result), "must_beat");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_killed_extension_replays_and_refuses_fewer_seeds, 0,
                        ARRAY_LEN(extensions));
    tcase_add_test(tests, an_episode_on_disk_is_not_dropped_whatever_the_records_say);
    tcase_add_loop_test(tests, keys_of_another_program_outlast_a_resume_but_mistyped_ones_do_not, 0,
                        2);
}
