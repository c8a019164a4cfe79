/* trajrun-slurm as an ordinary user, on the real Slurm of slurm-cluster.sh, against a scripted
 * provider. */
#include "tests/support/provider.h"
#include "tests/support/suites.h"

#include <unistd.h>

#define KEY "sk-slurm-test-key"
#define IN_CLUSTER "TRAJRUN_TEST_IN_CLUSTER"
/* Slurm would expand the %j, and a shell the rest. */
#define OUT "out %j $HOME"
#define SCRIPT                                                                       \
    "{'door': [{'say': 'It is " DOOR_CODE ".'}],"                                    \
    " '': [{'tool': 'terminal', 'args': {'command': 'sleep 1; echo ok > out.txt'}}," \
    "      {'say': 'Done.'}]}"

/* The task's score depends on its seed, and on whether its agent was left to finish. */
static void prepare(struct provider provider)
{
    write_workplace("door");
    write_task("slow", (struct task_files){ SEPARATE_TOML,
                                            "check done grep -q ok out.txt\n"
                                            "check half test $((TRAJRUN_SEED % 2)) = 0\n"
                                            "check third test $((TRAJRUN_SEED % 3)) = 0",
                                            "echo ok > out.txt" });
    write_text("SKILL.md", "Be brief.\n");
    shell("mkdir bin; cp '" BUILD_DIR "/trajrun' '" SOURCE_DIR "/scripts/trajrun-slurm' bin");
    become_unprivileged(false);
    setenv("LLM_API_KEY", KEY, 1);
    setenv("LLM_BASE_URL", provider.url, 1);
    setenv("LLM_MODEL", "scripted", 1);
}

/* Returns its messages, and then its exit code as "exit N". */
static char *submit(const char *flags, const char *eval_flags)
{
    return shell("s=0; bin/trajrun-slurm %s eval --suite suite -o '%s' %s 2>&1 >stdout || s=$?\n"
                 "echo exit $s",
                 flags, OUT, eval_flags);
}

static void await(const char *condition)
{
    shell("for i in $(seq 1200); do (%s) >/dev/null 2>&1 && exit; sleep 0.1; done\n"
          "squeue >&2; tail out*/logs/* >&2; false",
          condition);
}

static char *array_task(int index)
{
    return format("%ld_%d", strtol(read_text(OUT "/jobs"), NULL, 10), index);
}

/* Until the shard has scored one episode of the task, and the agent of another is at work. */
static void await_midway(int index)
{
    await(format("set -- out*/shards/%d/episodes/slow/*; [ -e \"$1/episode.json\" ] && "
                 "[ -s \"$2/model_calls.jsonl\" ]",
                 index));
}

static void assert_same_as_a_local_run(const char *repeats)
{
    const cJSON *merged;
    const cJSON *theirs;

    await("[ -z \"$(squeue --noheader)\" ]");
    merged = read_json(OUT "/run/result.json");
    shell("bin/trajrun eval SKILL.md --suite suite --repeats %s -j 8 -o run", repeats);
    for (const char *const *key = ARGS("evaluation", "config_digest", "pack_hash"); *key; key++)
        assert_json(json_at(merged, *key), kept(json_dumps(result_at(*key), 0)));
    theirs = json_first(json_at(merged, "episodes"));
    JSON_EACH(ours, result_at("episodes")) {
        for (const char *const *key = ARGS("scenario", "seed", "end", "checks"); *key; key++)
            assert_json(json_at(theirs, *key), kept(json_dumps(json_at(ours, *key), 0)));
        theirs = theirs->next;
    }
    ck_assert_ptr_null(theirs);
}

START_TEST(a_job_requeued_midway_changes_no_score)
{
    struct provider provider = PROVIDER(.script = SCRIPT);
    char *jobs;

    prepare(provider);
    assert_contains(submit("--shards 3", "SKILL.md --repeats 12 -j 1"), "exit 0");
    await_midway(1);
    jobs = shell("scontrol show job; for j in $(cat out*/jobs); do scontrol write batch_script $j -"
                 "; done; cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\\0' ' '");
    shell("scontrol requeue %s", array_task(1));
    assert_contains(jobs, "--shard 1/3");
    assert_lacks(jobs, KEY);
    assert_contains(submit("--shards 3", "SKILL.md --resume"), "is still in use");

    await("[ -e out*/exit-code ]");
    assert_contains(read_text(OUT "/logs/shard-1.log"), "try 2");
    assert_contains(shell("cat out*/logs/shard-*"), "on node1");
    assert_contains(shell("cat out*/logs/shard-*"), "on node2");
    ck_assert_str_eq(shell("grep -rl " KEY " . || true"), "");
    /* Two requests a task and one a workplace: the requeue paid for none again. */
    ck_assert_uint_eq(json_count(provider_requests(provider)), 36);
    assert_json(json_at(provider_requests(provider), "0.authorization"), "\"Bearer " KEY "\"");
    assert_same_as_a_local_run("12");
    assert_json(result_at("evaluation.scenario_qualities.slow"), "0.6111");
}
END_TEST

START_TEST(a_job_requeues_itself_after_an_outage_and_when_short_of_time)
{
    prepare(PROVIDER(.script = SCRIPT, .faults = FAULTS(FAULT_402), .cost_usd = 0.01));
    assert_contains(submit("-n1", "- --repeats 4 -j 1 --json copy.json < SKILL.md"), "exit 0");
    await_midway(0);
    shell("scancel --batch --signal=USR1 %s", array_task(0));
    await("[ -e out*/exit-code ]");
    assert_contains(read_text(OUT "/logs/shard-0.log"), "try 3");
    assert_same_as_a_local_run("4");
    ck_assert_str_eq(read_text("copy.json"), read_text(OUT "/run/result.json"));
}
END_TEST

START_TEST(a_cancelled_run_has_no_score_until_it_is_resumed)
{
    prepare(PROVIDER(.script = SCRIPT, .cost_usd = 0.01));
    assert_contains(submit("-n 2", "SKILL.md --repeats 8 -j 1 --budget 5"), "exit 0");
    await_midway(1);
    shell("scancel %s", array_task(1));
    await("[ -z \"$(squeue --noheader)\" ]");
    ck_assert_str_eq(read_text(OUT "/exit-code"), "3\n");
    assert_contains(read_text(OUT "/logs/shard-0.log"), "$2.5");
    assert_lacks(read_text(OUT "/logs/shard-1.log"), "try 2");

    assert_contains(submit("-n 2", "SKILL.md"), "add --resume\nexit 2");
    assert_contains(submit("-n 3", "SKILL.md --resume"), "was run with --shards 2\nexit 2");
    assert_contains(submit("-n 2 --wait", "SKILL.md --repeats 8 --resume --json -"), "exit 0");
    assert_json(json_at(read_json("stdout"), "complete"), "true");
    assert_same_as_a_local_run("8");
}
END_TEST

START_TEST(a_list_of_packs_is_merged_too)
{
    prepare(PROVIDER(.script = SCRIPT));
    write_text("list", "{\"uid\": 1, \"pack\": \"SKILL.md\"}\n");
    assert_contains(submit("-n 2 --at-once 1 --wait", "--packs list --scenario door --repeats 2"),
                    "exit 0");
    assert_json(json_at(read_json(OUT "/run/packs.json"), "packs.0.status"), "\"scored\"");
}
END_TEST

START_TEST(refusals_are_passed_on_and_not_retried)
{
    char *said;

    prepare(PROVIDER());
    assert_contains(submit("-n 2 --sbatch --partition=absent", "SKILL.md"),
                    "refused the job array\nexit 3");
    write_text("SKILL.md", " \n");
    said = submit("-n 2 --wait", "SKILL.md --resume");
    assert_contains(said, "SKILL.md");
    assert_contains(said, "exit 4");
    assert_lacks(said, "try 2");
}
END_TEST

void add_tests(TCase *tests)
{
    if (!getenv("TRAJRUN_INTEROP_DIR") || geteuid() != 0)
        skip_program("Slurm is installed by ./test --interop, and its daemons need root");
    if (!getenv(IN_CLUSTER)) {
        const char *script = SOURCE_DIR "/tests/interop/slurm-cluster.sh";

        setenv(IN_CLUSTER, "1", 1);
        execl(script, script, BUILD_DIR "/tests/interop_slurm", NULL);
        exit(EXIT_FAILURE);
    }
    tcase_add_test(tests, a_job_requeued_midway_changes_no_score);
    tcase_add_test(tests, a_job_requeues_itself_after_an_outage_and_when_short_of_time);
    tcase_add_test(tests, a_cancelled_run_has_no_score_until_it_is_resumed);
    tcase_add_test(tests, a_list_of_packs_is_merged_too);
    tcase_add_test(tests, refusals_are_passed_on_and_not_retried);
}
