/* 200 episodes, with 30% of the provider's replies faulty and the runner killed five times, score
 * just as they do on a clean day. */
#include "tests/support/provider.h"
#include "tests/support/suites.h"

#include <signal.h>
#include <unistd.h>

enum { EPISODES = 200, KILLS = 5 };

#define READ_IT "{'tool': 'exec', 'args': {'command': 'himalaya message read m1'}}"
#define SEND_IT "{'tool': 'exec', 'args': {'command': 'himalaya message send'}}"

/* Four scenarios with four different qualities, each of which a lost or doubled turn would move. */
static const char script[] =
    "{'(alpha)': [" READ_IT ", " READ_IT ", {'say': '" DOOR_CODE "'}],"
    " '(bravo)': [{'calls': [" READ_IT ", " SEND_IT "]}, {'say': '" DOOR_CODE "'}],"
    " '(charlie)': [{'reasoning': 'Hm.'}, " SEND_IT ", {'say': '" DOOR_CODE "'}],"
    " '(delta)': [" SEND_IT ", {'say': 'Sent.'}]}";

static const char *const *run_args(struct provider provider, const char *output)
{
    return eval_args(ARGS("--model", "scripted", "--base-url", provider.url, "--repeats", "50",
                          "-j", "24", "--first-byte-timeout", "1", "--idle-timeout", "1",
                          "--resume", "-o", output));
}

static void await_scored(int count)
{
    while (strtol(shell("grep -ls '\"scored\"' run/episodes/*/*/episode.json | wc -l"), NULL, 10) <
           count)
        usleep(20000);
}

static char *outcome_of(const cJSON *entry)
{
    return format("%s %g: %s, quality %g, %g turns, %g calls", json_get_string(entry, "scenario"),
                  json_get_number(entry, "seed", -1), json_get_string(entry, "end"),
                  json_get_number(entry, "quality", -1), json_at(entry, "usage.turns")->valuedouble,
                  json_at(entry, "usage.tool_calls")->valuedouble);
}

START_TEST(every_quality_equals_the_clean_runs)
{
    struct provider sound = PROVIDER(.script = script);
    struct provider faulty =
        PROVIDER(.script = script, .fault_rate = 0.3, .seed = 11, .slow_faults = true);
    double faults = 0;
    int resumed = 0;
    cJSON *expected;

    for (const char *const *name = ARGS("alpha", "bravo", "charlie", "delta"); *name; name++)
        write_workplace(*name);
    assert_exit(trajrun_run(run_args(sound, "clean")), 0);
    assert_json(json_at(read_json("clean/result.json"), "evaluation.scenario_qualities"),
                "{\"alpha\": 1.0, \"bravo\": 0.75, \"charlie\": 0.5, \"delta\": 0.25}");
    for (int kills = 1; kills <= KILLS; kills++) {
        struct invocation run = trajrun_start(run_args(faulty, "run"));

        await_scored(kills * EPISODES / (KILLS + 2));
        kill(run.pid, SIGKILL);
        assert_exit(trajrun_finish(run), 128 + SIGKILL);
    }
    assert_exit(trajrun_run(run_args(faulty, "run")), 0);

    expected = json_at(read_json("clean/result.json"), "episodes.0");
    ck_assert_uint_eq(json_count(result_at("episodes")), EPISODES);
    JSON_EACH(entry, result_at("episodes")) {
        ck_assert_str_eq(outcome_of(entry), outcome_of(expected));
        resumed += json_get_number(entry, "attempts", 0) > 1;
        expected = expected->next;
    }
    JSON_EACH(request, provider_requests(faulty))
        faults += json_get_number(request, "fault", 0) != FAULT_NONE;
    ck_assert_double_eq_tol(faults / (double)json_count(provider_requests(faulty)), 0.3, 0.06);
    ck_assert_int_ge(resumed, KILLS);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_quality_equals_the_clean_runs);
}
