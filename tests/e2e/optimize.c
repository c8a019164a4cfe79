/* trajrun optimize, through real jails, with a scripted agent and a scripted author. */
#include "tests/support/skill_world.h"

#include <signal.h>

#define FLAGS "optimize", "--suite=suite", "-o", "out", "--seed=7"
#define OPTIMIZE(...) TRAJRUN(FLAGS, "-j8", __VA_ARGS__)
#define ORIGINAL "\xEF\xBB\xBF# Skill\r\n"

static cJSON *report_at(const char *path)
{
    return json_at(read_json("out/optimize.json"), path);
}

static struct skill_world *start(const char *const *edits)
{
    write_text("SKILL.md", ORIGINAL);
    return world_start(4, 0.4, edits);
}

static char *authors_requests(const struct skill_world *world)
{
    char *all = "";

    JSON_EACH(request, provider_requests(world->provider)) {
        const char *text =
            json_get_string(cJSON_GetArrayItem(json_at(request, "body.messages"), 1), "content");

        if (text && starts_with(text, "<skill>"))
            all = format("%s%s", all, text);
    }
    return all;
}

START_TEST(of_one_reply_the_helpful_edit_is_kept_and_the_harmful_one_is_not)
{
    struct skill_world *world =
        start(ARGS("", "!Sorry.", "- In job_2, be quick.", "- This helps.\n- This harms."));
    struct invocation run = OPTIMIZE("SKILL.md", "--max-episodes=130");
    char *requests = authors_requests(world);

    assert_exit(run, 0);
    assert_contains(run.out, "Improved: in the final test");
    ck_assert_str_eq(read_text("out/SKILL.md"), "# Skill\n- This helps.\n");
    ck_assert_str_eq(shell("echo '# Skill' >old; patch -s old out/skill.diff; cat old"),
                     read_text("out/SKILL.md"));
    assert_json(report_at("candidates.1.fate"), "\"refused\"");
    assert_json(report_at("candidates.3.fate"), "\"dropped\"");
    assert_json(report_at("candidates.2.reason"), "\"It may <b>help</b>.\"");
    ck_assert(report_at("held_out.low")->valuedouble < 1.6 &&
              report_at("held_out.high")->valuedouble > 1.6);
    ck_assert_uint_eq(world->agent_calls, (size_t)report_at("episodes")->valuedouble);
    ck_assert_uint_le(world->agent_calls, 130);
    assert_json(json_at(read_json("out/claim-best/result.json"), "epoch_seed"), "50007");
    assert_exit(TRAJRUN("score", "out/claim-best", "--suite=suite"), 0);
    assert_contains(read_text("out/optimize.html"), "It may &#60;b&#62;help");

    assert_contains(requests, "Does its share");
    assert_contains(requests, "user: Do job");
    assert_contains(requests, "names the scenario job_2");
    assert_contains(requests, "+- This harms.");
    assert_lacks(requests, WORLD_SECRET);
    ck_assert_uint_eq(count_occurrences(requests, "</skill>"), world->author_calls);
}
END_TEST

START_TEST(where_nothing_helps_the_original_stays_byte_for_byte)
{
    start(ARGS("- This harms."));
    assert_exit(OPTIMIZE("SKILL.md", "--max-episodes=100"), 1);
    ck_assert_str_eq(read_text("out/SKILL.md"), ORIGINAL);
    ck_assert_str_eq(read_text("out/skill.diff"), "");
    assert_json(report_at("improved"), "false");
    ck_assert(!dir_exists(AT_FDCWD, "out/claim-best"));
}
END_TEST

START_TEST(a_killed_search_from_no_skill_goes_on_and_pays_once)
{
    struct skill_world *world = start(ARGS("", "This helps."));
    struct invocation run =
        trajrun_start(ARGS(FLAGS, "-j1", "--no-skill", "--max-episodes=80", "--hold-out=job_[23]"));

    await_text("out/candidate-1/episodes/job_1/11/episode.json", "scored");
    kill(run.pid, SIGKILL);
    trajrun_finish(run);
    assert_exit(OPTIMIZE("--no-skill", "--max-episodes=80", "--hold-out=job_[23]", "--resume"), 0);
    ck_assert_str_eq(read_text("out/SKILL.md"), "This helps.\n");
    ck_assert_uint_le(world->agent_calls, (size_t)report_at("episodes")->valuedouble + 1);
    ck_assert_uint_eq(world->author_calls, (size_t)report_at("author_requests")->valuedouble);
    ck_assert_str_eq(shell("ls out/candidate-1/episodes; ls out/claim-best/episodes"),
                     "job_0\njob_1\njob_2\njob_3\n");
    ck_assert(report_at("held_out.low")->valuedouble < 1.6 &&
              report_at("held_out.high")->valuedouble > 1.6);
    assert_lacks(authors_requests(world), "Do job 2");
}
END_TEST

START_TEST(a_budget_covers_the_author_and_the_claim)
{
    struct skill_world *world = start(ARGS("- This helps.", "- Smile.", "- Wave.", "- Nod."));

    assert_exit(OPTIMIZE("SKILL.md", "--budget=0.09"), 0);
    ck_assert_uint_le(world->agent_calls + world->author_calls, 90);
    ck_assert_double_eq_tol(report_at("cost_usd")->valuedouble,
                            0.001 * (double)(world->agent_calls + world->author_calls), 1e-9);
}
END_TEST

START_TEST(an_author_that_is_down_or_talks_nonsense_costs_no_episode_and_gets_no_other_key)
{
    struct skill_world *world = start(ARGS("!No.", "!<skill>cut", "!No."));
    struct provider down = PROVIDER(.then = FAULT_500);
    struct invocation run;

    setenv("LLM_API_KEY", "sk-agents-own-key", 1);
    run = OPTIMIZE("SKILL.md", "--max-episodes=100", "--author-base-url",
                   format("%s?key=in-the-query", down.url), "--retry-for=0.2");
    assert_exit(run, 3);
    assert_lacks(run.err, "in-the-query");
    assert_lacks(kept(json_dumps(provider_requests(down), 0)), "sk-agents-own-key");
    ck_assert_str_eq(read_text("out/SKILL.md"), ORIGINAL);
    setenv("AUTHOR_API_KEY", "sk-authors-own-key", 1);
    assert_exit(OPTIMIZE("SKILL.md", "--max-episodes=100", "--resume"), 1);
    assert_json(json_at(provider_requests(world->provider), "0.authorization"),
                "\"Bearer sk-authors-own-key\"");
    ck_assert_uint_eq(world->agent_calls, 0);
}
END_TEST

START_TEST(a_dear_author_is_not_asked_past_the_budget)
{
    start(ARGS(""));
    assert_exit(
        OPTIMIZE(
            "SKILL.md", "--budget=1", "--author-base-url",
            PROVIDER(.script = "[{\"say\": \"<skill># Skill</skill>\"}]", .cost_usd = 0.6).url),
        1);
    assert_json(report_at("author_requests"), "1");
    ck_assert_double_le(report_at("cost_usd")->valuedouble, 1);
    assert_contains(read_text("out/optimize.html"), "No edit was raced");
}
END_TEST

START_TEST(the_author_sees_the_task_of_an_agent_that_calls_no_model)
{
    struct skill_world *world = start(ARGS(""));

    assert_exit(OPTIMIZE("SKILL.md", "--max-episodes=60", "--agent-cmd=echo parta"), 1);
    assert_contains(authors_requests(world), "user: Do job");
}
END_TEST

START_TEST(an_outage_is_no_lost_race)
{
    struct skill_world *world = start(ARGS("- This helps."));

    world->fails_from = 12;
    assert_exit(OPTIMIZE("SKILL.md", "--max-episodes=100", "--retry-for=0.2"), 3);
    assert_json(report_at("candidates.1.difference"), "null");
    assert_json(report_at("held_out.difference"), "null");
}
END_TEST

START_TEST(it_needs_a_cap_with_room_and_a_model_that_reads_the_skill)
{
    start(ARGS(""));
    assert_contains(OPTIMIZE("SKILL.md").err, "give it a cap");
    assert_contains(OPTIMIZE("SKILL.md", "--max-episodes=20").err, "take 56 episodes");
    assert_contains(OPTIMIZE("SKILL.md", "--max-episodes=99", "--hold-out=*").err,
                    "leaves no scenario");
    assert_contains(OPTIMIZE("SKILL.md", "--max-episodes=99", "--hold-out=x").err, "matches \"x\"");
    assert_exit(OPTIMIZE("SKILL.md", "--max-episodes=99", "--model=reference", "--author-model=m",
                         "--author-base-url", getenv("LLM_BASE_URL")),
                2);
    ck_assert(!dir_exists(AT_FDCWD, "out"));
}
END_TEST

START_TEST(scenarios_that_no_seed_changes_are_kept_back)
{
    start(ARGS("!No.", "!No.", "!No."));
    write_workplace("back_door");
    write_workplace("front_door");
    shell("printf 'variables:\\n  UNUSED: {min: 1, max: 99}\\n' >>suite/scenarios/front_door.yaml");
    assert_exit(OPTIMIZE("SKILL.md", "--max-episodes=200", "--exclude=job_[123]"), 1);
    assert_json(report_at("searched"), "[\"back_door\", \"job_0\"]");
    assert_json(report_at("held_out.scenarios"), "[\"front_door\", \"job_0\"]");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, of_one_reply_the_helpful_edit_is_kept_and_the_harmful_one_is_not);
    tcase_add_test(tests, where_nothing_helps_the_original_stays_byte_for_byte);
    tcase_add_test(tests, a_killed_search_from_no_skill_goes_on_and_pays_once);
    tcase_add_test(tests, a_budget_covers_the_author_and_the_claim);
    tcase_add_test(tests,
                   an_author_that_is_down_or_talks_nonsense_costs_no_episode_and_gets_no_other_key);
    tcase_add_test(tests, an_outage_is_no_lost_race);
    tcase_add_test(tests, it_needs_a_cap_with_room_and_a_model_that_reads_the_skill);
    tcase_add_test(tests, scenarios_that_no_seed_changes_are_kept_back);
    tcase_add_test(tests, a_dear_author_is_not_asked_past_the_budget);
    tcase_add_test(tests, the_author_sees_the_task_of_an_agent_that_calls_no_model);
}
