/* trajrun view, over HTTP, on runs of a scripted model. */
#include "tests/support/dashboard.h"
#include "tests/support/skill_world.h"

#include <signal.h>

#define GET(address) dashboard_get(view, address)
#define SNAPSHOT "find runs -printf '%%p %%s %%C@\\n' | sort | cksum"

static bool comes_before(const char *page, const char *first, const char *second)
{
    return strstr(page, first) && strstr(page, first) < strstr(page, second);
}

START_TEST(each_kind_has_its_page_and_nothing_is_written)
{
    struct dashboard view;
    char *before;

    dashboard_fill("<i>Stop.");
    before = shell(SNAPSHOT);
    view = dashboard_start(NULL);
    ck_assert_uint_eq(count_occurrences(GET("/"), "<tr data-key"), 7);
    assert_contains(GET("/"), "uid 2 wins");
    assert_contains(GET("/"), "2 packs</span></td><td class=\"figure\">$0.0040");
    ck_assert(comes_before(GET("/?sort=score"), "/at/v2/", "/at/v1/"));
    ck_assert(comes_before(GET("/?sort=-score"), "/at/v1/", "/at/v2/"));
    ck_assert(comes_before(GET("/?sort=-score"), "/at/v2/", "/at/race/"));
    assert_contains(
        GET("/at/v2/"),
        format("<b>%.4f</b> of 2",
               json_at(read_json("runs/v2/result.json"), "evaluation.final_score")->valuedouble));
    assert_contains(GET("/versions/v1/"), "<b>Version 2</b> <a href=\"/at/v2/\">");
    assert_contains(GET("/compare?run=v2&run=/v1"), "\"added\"><pre>");
    ck_assert(comes_before(GET("/compare?run=v2&run=v1"), "-Work.", "+This helps."));
    assert_lacks(GET("/compare?run=v1&run=v2"), "<i>Stop");
    assert_contains(GET("/compare?run=v1"), "exactly two");
    assert_contains(GET("/at/epoch/"), "<b>uid 2</b>");
    assert_contains(GET("/at/weights.json/"), "Uid 2 holds the seat");
    assert_contains(GET("/at/race/"), "SKILL.md is better than old.md");
    assert_contains(GET("/at/race/1/report.html"), "What cost most");
    assert_contains(GET("/at/sections/"), "<b>Start</b> <span class=\"tag good\">helps");
    assert_contains(GET("/at/better/"), "Improved");
    assert_contains(GET("/at/better/candidates/1.md"), "&#60;i&#62;Stop.");
    ck_assert_str_eq(shell(SNAPSHOT), before);

    edit_file("runs/v2/result.json", "\"final_score\": ", "\"final_score\": 1");
    assert_contains(GET("/"), "damaged");
    write_text("runs/race/race.json", "{\"packs\": [{\"run\": \"//a.test\"}], \"winner\": 1}");
    assert_lacks(GET("/at/race/"), "a.test");
    write_text("runs/race/race.json",
               "{\"complete\": true, \"packs\": [{\"verdict\": \"undecided\"}]}");
    assert_contains(GET("/"), ">undecided<");
    dashboard_stop(view);
}
END_TEST

START_TEST(a_running_episode_shows_its_transcript_spend_and_time_left)
{
    struct invocation run = dashboard_start_run("Let me <look>.");
    struct dashboard view;
    char *page;

    await_text("runs/live/episodes/door/0/clock.json", "seconds_left");
    await_text("runs/live/episodes/door/0/model_calls.jsonl", "look");
    view = dashboard_start(_i ? "runs/live" : "runs");
    assert_contains(GET("/"), ">running<");
    assert_contains(GET(_i ? "/at/" : "/at/live/"), "<b>0</b> of 1 episodes are scored");
    assert_contains(GET(_i ? "/compare?run=.&run=." : "/compare?run=live&run=live"),
                    "once both have ended");
    page = GET(_i ? "/at/episodes/door/0/" : "/at/live/episodes/door/0/");
    assert_contains(page, "<main data-live>");
    assert_contains(page, "Let me &#60;look&#62;.");
    assert_contains(page, "<dd>0.2500</dd>");
    assert_contains(page, "<dd>49 min");
    if (_i)
        kill(run.pid, SIGKILL);
    else
        write_text("go", "");
    trajrun_finish(run);
    shell("flock runs/live true");
    assert_contains(GET(_i ? "/at/" : "/at/live/"), _i ? "cut off" : "The last word");
    assert_lacks(GET(_i ? "/at/" : "/at/live/"), "data-live");
    assert_contains(GET("/"), _i ? "$0.2500" : "$0.5000");
    ck_assert(_i || !file_exists(AT_FDCWD, "runs/live/episodes/door/0/clock.json"));
    dashboard_stop(view);
}
END_TEST

START_TEST(it_serves_no_file_and_no_stranger)
{
    static const char *const addresses[] = {
        "/at/run/result.json",
        "/at/run/episodes/door/0/answer.txt",
        "/at/../secret.json",
        "/at/run/%2e%2e/%2e%2e/secret.json",
        "/secret.json",
        "/at/link/",
        "/at/run/episodes/door/1/",
        "/at/run/SKILL.md",
        "/at/other.json/",
        "/compare?run=run&run=../outside",
    };
    struct dashboard view;

    write_workplace("door");
    assert_exit(EVAL_COMMAND("true"), 0);
    write_text("secret.json",
               "{\"reply\": {\"choices\": [{\"message\": {\"content\": \"hush\"}}]}}\n");
    shell("mkdir runs; cp -r run outside; mv run runs; cp secret.json runs/other.json; ln -s "
          "../outside runs/link; cd runs/run/episodes/door;"
          "ln -s ../../../../outside/episodes/door/0 1; ln -sf ../../../../../secret.json "
          "0/model_calls.jsonl");
    view = dashboard_start("runs");
    for (size_t i = 0; i < ARRAY_LEN(addresses); i++)
        ck_assert_msg(ends_with(GET(addresses[i]), "status 404"), "%s", addresses[i]);
    assert_contains(GET("/at/run/episodes/door/0/"), "status 200");
    assert_lacks(GET("/at/run/episodes/door/0/"), "hush");
    assert_contains(shell("curl -s --noproxy '*' -H 'Host: a.test' %s", view.url),
                    "Host is not this machine");
    assert_contains(shell("curl -s --noproxy '*' -H 'Origin: http://a.test' %s", view.url),
                    "Origin is not this machine");
    assert_contains(shell("curl -s --noproxy '*' -d x %s", view.url), "read-only");
    dashboard_stop(view);
    assert_contains(TRAJRUN("view", "missing").err, "missing: No such file");
}
END_TEST

START_TEST(a_long_list_has_pages_and_any_name_has_a_link)
{
    struct dashboard view = dashboard_start(".");

    assert_contains(GET("/"), "No runs yet");
    write_workplace("door");
    assert_exit(EVAL_COMMAND("true"), 0);
    shell("for n in $(seq 103) 'a b#?%%&'; do mkdir \"r$n\"; cp run/*.json \"r$n\"; done");
    ck_assert_uint_eq(count_occurrences(GET("/?sort=name&page=2"), "<tr data-key"), 5);
    assert_contains(GET("/?sort=name&page=2"), "href=\"/at/ra%20b%23%3F%25%26/\"");
    assert_contains(GET("/at/ra%20b%23%3F%25%26/"), "What cost most");
    dashboard_stop(view);
}
END_TEST

static const char *const searches[][4] = {
    { "race", "old.md", "old.md", "runs/live/1/episodes/job_0/16/episode.json" },
    { "optimize", "old.md", "--max-episodes=9000",
      "runs/live/candidate-1/episodes/job_0/16/episode.json" },
};

START_TEST(a_chart_shows_before_the_end_and_a_kill_leaves_the_cost)
{
    struct invocation run;
    struct dashboard view;

    world_start(2, 0.4, ARGS("", "- This idles."));
    write_text("old.md", "Work.\n");
    run = trajrun_start(ARGS(searches[_i][0], searches[_i][1], searches[_i][2], "--min-gain=0.001",
                             "--suite=suite", "--seed=7", "-j1", "-o", "runs/live"));
    await_text(searches[_i][3], "scored");
    view = dashboard_start("runs");
    assert_contains(GET("/at/live/"), "<main data-live>");
    assert_contains(GET("/at/live/"), "class=\"card chart\"");
    kill(run.pid, SIGKILL);
    trajrun_finish(run);
    shell("flock runs/live true");
    assert_contains(GET("/"), "unfinished</span></td><td class=\"figure\">$0.");
    dashboard_stop(view);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_kind_has_its_page_and_nothing_is_written);
    tcase_add_loop_test(tests, a_running_episode_shows_its_transcript_spend_and_time_left, 0, 2);
    tcase_add_test(tests, it_serves_no_file_and_no_stranger);
    tcase_add_test(tests, a_long_list_has_pages_and_any_name_has_a_link);
    tcase_add_loop_test(tests, a_chart_shows_before_the_end_and_a_kill_leaves_the_cost, 0,
                        ARRAY_LEN(searches));
}
