/* --events, and a pack on standard input: what a program that drives trajrun rests on. */
#include "tests/support/provider.h"
#include "tests/support/suites.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#define REFERENCE "--model", "reference"

static char *names_in(const char *path)
{
    AUTO_STRLIST struct strlist names = { 0 };

    JSON_EACH(event, read_json_lines(path))
        strlist_add(&names, json_get_string(event, "event"));
    return kept(strlist_join(&names, " "));
}

static const char one_episode[] =
    "run_started episode_started episode_verifying episode_done run_done";

START_TEST(events_tell_the_run_in_order_and_agree_with_its_result)
{
    cJSON *events;

    write_workplace("door");
    assert_exit(EVAL(REFERENCE, "--seed", "7", "--events", "run/events.jsonl"), 0);
    ck_assert_str_eq(names_in("run/events.jsonl"), one_episode);
    events = read_json_lines("run/events.jsonl");
    JSON_EACH(event, events) {
        ck_assert(cJSON_Compare(json_get(event, "pack_hash"), result_at("pack_hash"), true));
        ck_assert_double_gt(json_get_number(event, "time", 0), 1.6e9);
    }
    assert_json(json_at(events, "0.scenarios"), "[\"door\"]");
    assert_json(json_at(events, "1.seed"), "7");
    ck_assert(cJSON_Compare(json_at(events, "3.episode"), result_at("episodes.0"), true));
    ck_assert(cJSON_Compare(json_at(events, "4.evaluation"), result_at("evaluation"), true));

    assert_exit(EVAL(REFERENCE, "--seed", "7", "--repeats", "3", "--resume", "--events",
                     "run/events.jsonl"),
                0);
    events = read_json_lines("run/events.jsonl");
    assert_json(json_at(events, "5.episodes"), "2");
    assert_json(json_at(events, "5.kept"), "1");
}
END_TEST

START_TEST(verifying_is_told_while_it_goes_on)
{
    struct invocation run;

    write_task("slow", (struct task_files){ SEPARATE_TOML,
                                            "[ ! -e /app/out.txt ] || sleep 60\ncheck any true" });
    run =
        trajrun_start(eval_args(ARGS(REFERENCE, "--agent-cmd", "touch out.txt", "--events", "e")));
    await_text("e", "episode_verifying");
    assert_lacks(read_text("e"), "episode_done");
    kill(run.pid, SIGTERM);
    assert_exit(trajrun_finish(run), 3);
    assert_json(json_at(read_json_lines("e"), "4.error.kind"), "\"aborted\"");
}
END_TEST

START_TEST(an_outage_is_not_verified_and_has_no_score)
{
    struct provider dead = PROVIDER(.then = FAULT_402);
    struct invocation run;

    write_workplace("door");
    run = EVAL("--model", "scripted", "--base-url", dead.url, "--events", "-");
    assert_exit(run, 3);
    write_text("out", run.out);
    ck_assert_str_eq(names_in("out"), "run_started episode_started episode_done run_done");
    assert_json(json_at(read_json_lines("out"), "3.complete"), "false");
    assert_json(json_at(read_json_lines("out"), "3.evaluation.final_score"), "null");
}
END_TEST

START_TEST(a_fifo_gets_everything_even_if_its_reader_is_late)
{
    struct invocation run;

    write_workplace("door");
    ck_assert_int_eq(mkfifo("fifo", 0600), 0);
    run = trajrun_start(eval_args(ARGS(REFERENCE, "--events", "fifo")));
    await_text("run/report.html", "</html>");
    shell("cat fifo > got");
    assert_exit(trajrun_finish(run), 0);
    ck_assert_str_eq(names_in("got"), one_episode);
}
END_TEST

START_TEST(a_reader_that_left_costs_no_score)
{
    struct invocation run;
    int ends[2];

    write_workplace("door");
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    close(ends[0]);
    run = EVAL(REFERENCE, "--events", format("/dev/fd/%d", ends[1]));
    assert_exit(run, 0);
    assert_contains(run.err, "Broken pipe; the run goes on without it");
}
END_TEST

START_TEST(a_reader_that_stalls_holds_no_episode_up)
{
    AUTO_BUF struct buf got = { 0 };
    struct error err = { 0 };
    struct invocation run;
    int ends[2];

    write_workplace("door");
    ck_assert(pipe(ends) == 0 && fcntl(ends[1], F_SETPIPE_SZ, 4096) > 0);
    run = trajrun_start(
        eval_args(ARGS(REFERENCE, "--repeats", "8", "--events", format("/dev/fd/%d", ends[1]))));
    close(ends[1]);
    await_text("run/result.json", "\"complete\": true");
    assert_ok(fd_read_all(ends[0], MIB, &got, &err), err);
    assert_exit(trajrun_finish(run), 0);
    write_text("got", got.data);
    ck_assert_uint_eq(json_count(read_json_lines("got")), 2 + 8 * 3);
}
END_TEST

START_TEST(events_that_cannot_be_written_are_refused_before_the_run)
{
    const char *const cases[][2] = {
        { "SKILL.md", "would overwrite SKILL.md" },
        { "run/result.json", "would overwrite the run's own result.json" },
        { "/dev/fd/999", "descriptor 999 is not open for writing" },
        { "none/events", "No such file" },
        { "out.json", "cannot both go to out.json" },
    };

    write_workplace("door");
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct invocation run = EVAL(REFERENCE, "--events", cases[i][0], "--json", "out.json");

        assert_exit(run, 2);
        assert_contains(run.err, cases[i][1]);
    }
    ck_assert(!file_exists(AT_FDCWD, "run"));
}
END_TEST

START_TEST(a_pack_of_any_form_comes_on_standard_input)
{
    static const char *const producers[] = { "cat s/SKILL.md", "tar cz s", "cat pack.json" };
    static const char *const bad[][2] = {
        { "echo '{\"files\"'", "standard input: line" },
        { "true", "standard input: " },
        { "yes", "over the limit" },
    };
    const char *eval = BUILD_DIR "/trajrun eval - --suite suite --model reference -o run";
    char *hash;

    write_workplace("door");
    write_text("s/SKILL.md", "# Skill\n");
    write_text("pack.json", "{\"schema_version\": 1, \"files\": {\"SKILL.md\": \"# Skill\\n\"}}");
    hash = TRAJRUN("pack", "hash", "s").out;
    for (size_t i = 0; i < ARRAY_LEN(producers); i++) {
        shell("%s | %s --hash %.64s 2>&1", producers[i], eval, hash);
        assert_json(result_at("source"), "\"standard input\"");
        forget_run();
    }
    for (size_t i = 0; i < ARRAY_LEN(bad); i++) {
        char *said = shell("%s | %s 2>&1 || echo exit $?", bad[i][0], eval);

        assert_contains(said, bad[i][1]);
        assert_contains(said, "exit 4");
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, events_tell_the_run_in_order_and_agree_with_its_result);
    tcase_add_test(tests, verifying_is_told_while_it_goes_on);
    tcase_add_test(tests, an_outage_is_not_verified_and_has_no_score);
    tcase_add_test(tests, a_fifo_gets_everything_even_if_its_reader_is_late);
    tcase_add_test(tests, a_reader_that_left_costs_no_score);
    tcase_add_test(tests, a_reader_that_stalls_holds_no_episode_up);
    tcase_add_test(tests, events_that_cannot_be_written_are_refused_before_the_run);
    tcase_add_test(tests, a_pack_of_any_form_comes_on_standard_input);
}
