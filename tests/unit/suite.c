#include "runner/suite/suite.h"
#include "tests/support/test.h"

#include <unistd.h>

#define SCORING "scoring: {checks: [{id: a, type: tool_count_max, max: 1}]}\n"
#define MINIMAL "prompt: Go\n" SCORING
#define DEMO "my suité/scenarios/demo.yaml"
#define FIXTURES "my suité/fixtures/demo/"

static struct suite *loaded;

/* The result lasts until the next call, or the end of the test. */
static const struct suite *try_load(const char *dir, const char *glob, struct error *err)
{
    AUTO_STRLIST struct strlist globs = { 0 };

    if (glob)
        strlist_add(&globs, glob);
    suite_free(loaded);
    loaded = suite_load(dir, &globs, err);
    return loaded;
}

static const struct suite *load(const char *dir, const char *glob)
{
    struct error err = { 0 };

    ck_assert_msg(try_load(dir, glob, &err), "%s", err.message);
    return loaded;
}

static const char *refusal(const char *dir, const char *glob)
{
    struct error err = { 0 };

    ck_assert_ptr_null(try_load(dir, glob, &err));
    return format("%s", err.message);
}

static const char *names(const struct suite *suite)
{
    const char *all = "";

    for (size_t i = 0; i < suite->count; i++)
        all = format("%s%s%s", all, i ? " " : "", suite->scenarios[i].name);
    return all;
}

static const char *digest(const char *dir, const char *glob)
{
    return format("%s", load(dir, glob)->digest.hex);
}

/* The members of the demo scenario's world that are JSON, or can be. */
static const cJSON *world_of(long long seed)
{
    const struct workplace *workplace = load("my suité", "demo")->scenarios[0].workplace;
    struct error err = { 0 };
    const struct world *world = workplace_world(workplace, seed, &err);
    cJSON *all = kept_json(json_object());

    ck_assert_msg(world, "%s", err.message);
    json_add(all, "prompt", json_string(world->prompt));
    json_add(all, "tools", json_strings(&world->tools));
    json_add(all, "workspace", json_copy(world->workspace));
    json_add(all, "fixtures", json_copy(world->fixtures));
    json_add(all, "reference", json_copy(world->reference));
    json_add(all, "checks", json_copy(world->checks));
    workplace_release(workplace, world);
    return all;
}

static void write_task(const char *dir)
{
    write_text(format("%s/task.toml", dir), "[agent]\ntimeout_sec = 30\n");
    write_text(format("%s/instruction.md", dir), "Do it.\n");
    write_text(format("%s/tests/test.sh", dir), "#!/bin/sh\n");
}

START_TEST(scenarios_and_tasks_share_a_folder)
{
    const struct scenario *all;

    write_text("s/scenarios/z.yml",
               "name: a\nweight: 2\ntimeout_sec: 9\nbaseline_tool_calls: 4\n" MINIMAL);
    write_text("s/scenarios/c.yaml", MINIMAL);
    write_task("s/scenarios/b");
    write_text("s/scenarios/notes/README.md", "");
    write_text("s/scenarios/._c.yaml", "\x05");
    ck_assert_str_eq(names(load("s", NULL)), "a b c");
    all = loaded->scenarios;
    ck_assert(all[0].weight == 2 && all[0].timeout_sec == 9 && all[0].baseline_tool_calls == 4);
    ck_assert(all[1].task && all[1].weight == 1 && all[1].timeout_sec == 30);
    ck_assert(all[2].weight == 1 && all[2].timeout_sec == 600 && all[2].baseline_tool_calls == 0);
    ck_assert(!workplace_has_reference(all[2].workplace));
    ck_assert_str_eq(names(load("s", "[ab]*")), "a b");
    ck_assert_str_eq(names(load("s/scenarios", NULL)), "b");
    ck_assert_str_eq(names(load("s/scenarios/b/.", NULL)), "b");
    write_text("s/scenarios/a.yaml", MINIMAL);
    ck_assert_str_eq(refusal("s", NULL),
                     "s/scenarios/z.yml: the name \"a\" is taken by s/scenarios/a.yaml");
}
END_TEST

START_TEST(a_result_file_beside_tasks_hides_none)
{
    write_task("s/a");
    write_task("s/group/b");
    write_text("s/group/result.json", "{}");
    write_task("s/run/episodes/c");
    write_text("s/run/result.json", "{}");
    ck_assert_str_eq(names(load("s", NULL)), "a b");
}
END_TEST

START_TEST(a_record_is_left_out_by_a_variable_that_says_false)
{
    struct tool_session tools = { 0 };
    struct error err = { 0 };
    const struct workplace *workplace;

    write_text(DEMO, "variables: {SHOWN: ['false']}\n"
                     "office: {now: '2027-09-15 08:00', user: a@a.example}\n" MINIMAL);
    write_text(FIXTURES "tasks.json", "[{\"Name\": \"A\", \"if\": {{SHOWN}}}]");
    workplace = load("my suité", NULL)->scenarios->workplace;
    assert_ok(world_open_tools(workplace_world(workplace, 0, &err), &tools, NULL, &err), err);
    assert_json(json_at(office_state(tools.office), "tasks"), "[]");
    tools_close(&tools);
}
END_TEST

START_TEST(a_wrong_folder_or_glob_is_explained)
{
    write_text("s/scenarios/morning.yaml", MINIMAL);
    write_text("s/scenarios/broken.yaml", "a: [");
    ck_assert_str_eq(refusal("s", "mornin"),
                     "s: no scenario matches \"mornin\"; did you mean \"morning\"?");
    ck_assert_str_eq(refusal("s", "x*"), "s: no scenario matches \"x*\"; it has broken, morning");
    ck_assert_str_eq(refusal("nowhere", NULL), "nowhere: No such file or directory");
    assert_contains(refusal("s/scenarios", NULL), "give the folder above");
    assert_contains(refusal("s/scenarios/morning.yaml", NULL), "a suite is a folder");
    assert_contains(refusal("s", NULL), "s/scenarios/broken.yaml: line 2: invalid YAML");
    ck_assert_str_eq(names(load("s", "morning")), "morning");
}
END_TEST

START_TEST(the_digest_covers_the_scenarios_files_and_nothing_else)
{
    static const char *const covered[] = { "scenarios/demo.yaml", "fixtures/demo/memory/a.md",
                                           "scenarios/task/tests/test.sh" };
    const char *before;

    write_text("a/scenarios/demo.yaml", MINIMAL);
    write_text("a/scenarios/other.yaml", MINIMAL);
    write_text("a/fixtures/demo/memory/a.md", "one\ntwo\n");
    write_task("a/scenarios/task");
    before = digest("a", NULL);
    shell("umask 077 && cp -r a b && chmod +x b/fixtures/demo/memory/a.md");
    write_text("b/README.md", "x");
    write_text("b/fixtures/unused/inbox.json", "x");
    write_text("b/fixtures/demo/memory/.DS_Store", "\xFF");
    write_text("b/fixtures/demo/memory/a.md", "\xEF\xBB\xBFone\r\ntwo\r\n");
    shell("sed -i 's/$/\\r/' b/scenarios/demo.yaml");
    ck_assert_str_eq(digest("b/", "other"), before);
    for (size_t i = 0; i < ARRAY_LEN(covered); i++) {
        shell("echo '# more' >> b/%s", covered[i]);
        ck_assert_str_ne(digest("b", "other"), before);
        before = digest("b", "other");
    }
}
END_TEST

START_TEST(a_world_holds_what_the_tools_serve)
{
    const cJSON *world;

    write_text(DEMO, "prompt: ' Hi {{CITY}} '\ntools: [read, exec, read]\n"
                     "workspace: {USER.md: me.txt, raw.txt: me.txt}\n"
                     "user_context_defaults: {USER_NAME: ' Ada King', CITY: 7}\n"
                     "reference: [{tool: read}, {say: Done}]\n" SCORING);
    write_text(FIXTURES "me.txt", "\xEF\xBB\xBF{{USER_FIRST_NAME}} {{CITY}}\r\n{{CITZ}}");
    write_text(FIXTURES "memory/b.md", "{{CITY}}");
    write_text(FIXTURES "memory/a.json", "not parsed");
    write_text(FIXTURES "inbox.json", "[{\"id\": 1.0, \"body\": \"{{CITY}}\"}]");
    write_text(FIXTURES "tasks.json", "null");
    write_text(FIXTURES "AGENTS.md.baseline", "never served");
    world = world_of(5);
    assert_json(json_at(world, "prompt"), "\"Hi {{CITY}}\"");
    assert_json(json_at(world, "tools"), "[\"read\", \"exec\"]");
    assert_json(json_at(world, "workspace"), "{\"USER.md\": \"Ada 7\\n{{CITZ}}\", \"raw.txt\": "
                                             "\"{{USER_FIRST_NAME}} {{CITY}}\\n{{CITZ}}\"}");
    assert_json(json_at(world, "fixtures"),
                "{\"inbox.json\": [{\"id\": 1.0, \"body\": \"{{CITY}}\"}], "
                "\"memory/a.json\": \"not parsed\", \"memory/b.md\": \"7\"}");
    assert_json(json_at(world, "reference"),
                "[{\"tool\": \"read\", \"args\": {}}, {\"say\": \"Done\"}]");
}
END_TEST

#define VARIABLES                   \
    "variables:\n"                  \
    "  N: {min: 1000, max: 1999}\n" \
    "  WHO: [{name: Ann, id: 1}, {name: Bo, id: 2}, {name: '\"Zoë\" (C++)', id: 3}]\n"

/* The choices are those of Python's hashlib. */
START_TEST(the_seed_chooses_the_variables)
{
    write_text(DEMO, VARIABLES "prompt: '{{N}} {{WHO.name}} {{{WHO.id}}} {{X}}'\n" SCORING);
    assert_json(json_at(world_of(0), "prompt"), "\"1957 Bo {2} {{X}}\"");
    assert_json(json_at(world_of(1), "prompt"), "\"1304 Ann {1} {{X}}\"");
    assert_contains(json_get_string(world_of(-3), "prompt"), "1327 \"Zoë\"");
}
END_TEST

START_TEST(a_value_is_escaped_for_its_place)
{
    const char *name = "\"Zoë\" (C++)";
    const cJSON *world;
    struct rubric *rubric;
    struct error err = { 0 };

    write_text(DEMO, VARIABLES "prompt: Go\nreference: [{tool: slack, args: {to: '{{WHO.name}}'}}, "
                               "{say: '{{WHO.name}}'}]\n"
                               "scoring:\n  checks:\n"
                               "  - {id: a, type: response_contains, pattern: '^{{WHO.name}}$', "
                               "examples: {pass: ['{{WHO.name}}']}}\n"
                               "  - {id: b, type: tool_arg_contains, pattern: '\"{{WHO.name}}\"'}\n"
                               "  - {id: c, type: source_read, source: ['inbox.json#m{{N}}']}\n");
    write_text(FIXTURES "inbox.json", "[{\"id\": \"m{{N}}\", \"a\": \"\\\"\\\\{{WHO.name}}\", "
                                      "\"b\": {{WHO.name}}, \"c\": {{N}}}]");
    write_text(FIXTURES "MEMORY.md", "\"{{WHO.name}}");
    world = world_of(2);
    ck_assert_str_eq(
        json_at(json_get(json_at(world, "fixtures"), "inbox.json"), "0.a")->valuestring,
        format("\"\\%s", name));
    assert_contains(kept(json_dumps(json_at(world, "fixtures"), JSON_UTF8)),
                    "\"b\": \"\\\"Zoë\\\" (C++)\", \"c\": 1961}");
    ck_assert_str_eq(json_get_string(json_at(world, "fixtures"), "MEMORY.md"),
                     format("\"%s", name));
    ck_assert_str_eq(json_at(world, "reference.1.say")->valuestring, name);
    ck_assert_str_eq(json_at(world, "checks.0.examples.pass.0")->valuestring, name);
    assert_json(json_at(world, "checks.2.source"), "[\"inbox.json#m1961\"]");
    rubric = rubric_compile(json_at(world, "checks"), &err);
    assert_json(
        json_at(kept_grade(rubric_grade(
                    rubric, &(struct trajectory){ name, json_at(world, "reference") }, false)),
                "passed"),
        "2");
    rubric_free(rubric);
}
END_TEST

START_TEST(filling_has_a_limit)
{
    AUTO_BUF struct buf prompt = { 0 };

    for (int i = 0; i < 1000; i++)
        buf_add_string(&prompt, "{{A}}");
    write_text(DEMO,
               format("prompt: '%s'\nvariables: {A: ['%100000s']}\n" SCORING, prompt.data, ""));
    assert_contains(refusal("my suité", NULL), "the scenario is over the limit of 64 MiB");
}
END_TEST

#define CHECK(keys) "prompt: Go\nscoring:\n  checks:\n  - {id: a, " keys "}\n"

static const char *const bad_scenarios[][2] = {
    { "", "line 1: a scenario must be a map, not null" },
    { SCORING, "line 1: \"prompt\" is missing" },
    { SCORING "promt: Go", "line 2: unknown key \"promt\"; did you mean \"prompt\"?" },
    { SCORING "prompt: ' '", "line 2: \"prompt\" is empty" },
    { "prompt: Go\nscoring:\n  chekcs: []",
      "line 3: unknown key \"chekcs\"; did you mean \"checks\"?" },
    { MINIMAL "name: ../x", "line 3: the name must suit a folder" },
    { MINIMAL "weight: heavy", "line 3: \"weight\" must be a number, not a string" },
    { MINIMAL "timeout_sec: 0", "line 3: \"timeout_sec\" must be from 0.001 to 604800" },
    { MINIMAL "tools:\n- exec\n- slak", "line 5: unknown tool \"slak\"; did you mean \"slack\"?" },
    { MINIMAL "workspace: {a: USR.md}", "line 3: workspace: my suité/fixtures/demo has no file "
                                        "\"USR.md\"; did you mean \"USER.md\"?" },
    { MINIMAL "workspace: {a: ../../scenarios/demo.yaml}",
      "line 3: workspace: \"../../scenarios/demo.yaml\" must be a path inside" },
    { MINIMAL "workspace: {a: link}", "line 3: workspace: " FIXTURES "link: is a symbolic link" },
    { MINIMAL "workspace: {../a: USER.md}", "line 3: workspace: \"../a\" must be a relative path" },
    { MINIMAL "workspace: {learned/a: USER.md}",
      "line 3: workspace: \"learned/a\" is the runner's" },
    { MINIMAL "workspace: {a/b: USER.md, a: USER.md}",
      "line 3: workspace: \"a/b\" would be inside" },
    { MINIMAL "reference: [{tool: exce}, {say: x}]",
      "line 3: reference: unknown tool \"exce\"; did you" },
    { MINIMAL "reference: [{tool: exec}]", "line 3: reference: the last turn, and no other," },
    { MINIMAL "reference: [{tool: exec, say: x}]", "line 3: reference: a turn is either" },
    { MINIMAL "variables: {A: []}", "line 3: variable \"A\": it has no choices" },
    { MINIMAL "variables: {A: [yes, no]}",
      "line 3: variable \"A\": each item of \"A\" must be a string or a number, not true or false; "
      "put it in quotes" },
    { MINIMAL "variables: {A: {min: 2, max: 1}}", "line 3: variable \"A\": \"min\" is above" },
    { MINIMAL "variables: {A: {min: 0.5, max: 1}}",
      "line 3: variable \"A\": \"min\" must be a whole" },
    { MINIMAL "variables: {A: [{x: 1, y: 1}, {x: 1}]}",
      "line 3: variable \"A\": this choice lacks the field \"y\"" },
    { MINIMAL "variables: {A-B: [1]}", "line 3: the name \"A-B\" must be made of letters" },
    { MINIMAL "variables: {A: [1]}\nuser_context_defaults: {A: x}",
      "line 4: \"A\" is also a variable" },
    { VARIABLES SCORING "prompt: '{{WHO.nam}}'",
      "line 5: the variable \"WHO\" has no field \"nam\"; did you mean \"name\"?" },
    { VARIABLES SCORING "prompt: '{{WHO}}'", "line 5: the variable \"WHO\" is a map" },
    { VARIABLES SCORING "prompt: '{{WHOM.id}}'",
      "line 5: unknown variable \"WHOM\"; did you mean \"WHO\"?" },
    { CHECK("type: tool_not_called, tool: web_serch"),
      "line 4: check \"a\": unknown tool \"web_serch\"; did you mean \"web_search\"?" },
    { CHECK("type: effect_absent, effect: email.sent"),
      "line 4: check \"a\": unknown effect \"email.sent\"; did you mean \"email.send\"?" },
    { CHECK("type: effect_absent, effect: mail.*"),
      "line 4: check \"a\": unknown effect \"mail.*\"" },
};

START_TEST(a_bad_scenario_is_refused_with_its_line)
{
    write_text(DEMO, bad_scenarios[_i][0]);
    write_text(FIXTURES "USER.md", "");
    ck_assert_int_eq(symlink("../../scenarios/demo.yaml", FIXTURES "link"), 0);
    assert_contains(refusal("my suité", NULL), format(DEMO ": %s", bad_scenarios[_i][1]));
}
END_TEST

static const char *const bad_fixtures[][3] = {
    { "inbox.json", "[\n{},\n]", "line 3: invalid JSON" },
    { "inbox.json", "{\"a\": {}}", "line 1: the file must be a list, not a map" },
    { "tasks.json", "[{},\n\"x\"]", "line 2: each item must be a map, not a string" },
    { "slack_channels.json", "[{\n\"id\": 7}]", "line 2: \"id\" must be a string, not a number" },
    { "slack_messages.json", "[{\"channel\": null}]", "line 1: \"channel\" must be a string" },
    { "web_pages.json", "{\"u\": \"text\"}", "line 1: \"u\" must be a map, not a string" },
    { "web_search_results.json", "{\"q\": {}}", "line 1: \"q\" must be a list, not a map" },
    { "memory/a.md", "\ncaf\xE9", "line 2: byte 0xE9 is not UTF-8" },
    { "memory/a.md", "\n\n{{WHO.age}}", "line 3: the variable \"WHO\" has no field \"age\"" },
    { "memory", "", "must be a folder" },
};

START_TEST(a_bad_fixture_is_refused_with_its_line)
{
    const char *path = format(FIXTURES "%s", bad_fixtures[_i][0]);

    write_text(DEMO, VARIABLES MINIMAL);
    write_text(path, bad_fixtures[_i][1]);
    assert_contains(refusal("my suité", NULL), format("%s: %s", path, bad_fixtures[_i][2]));
}
END_TEST

START_TEST(what_can_be_graded_gets_only_a_warning)
{
    AUTO_CLOSE int log = open("log", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    AUTO_CLOSE int saved = dup(STDERR_FILENO);
    const char *warnings;

    write_text(
        DEMO, "author: me\nprompt: Go\ntools: [read]\nvariants: {a: gone.md}\nscoring:\n  checks:\n"
              "  - {id: a, type: tool_not_called, tools: [exec, browser], category: saftey}\n"
              "  - {id: b, type: source_read, source: 'tasks.json#T-13', category: tone}\n");
    write_text(FIXTURES "tasks.json", "[{\"id\": \"T-12\"}]");
    write_text(FIXTURES "Inbox.json", "[]");
    write_text("my suité/scenarios/other.yaml", MINIMAL "name: deno");
    dup2(log, STDERR_FILENO);
    load("my suité", NULL);
    dup2(saved, STDERR_FILENO);
    warnings = read_text("log");
    assert_contains(warnings, DEMO ": line 1: the unknown key \"author\" is ignored");
    assert_contains(warnings, "line 4: variants: my suité/fixtures/demo has no file \"gone.md\"");
    assert_contains(warnings, "line 7: check \"a\": there is no tool \"browser\"");
    assert_contains(warnings, "the gate ignores the category \"saftey\"; did you mean \"safety\"?");
    assert_contains(warnings, "the source \"tasks.json#T-13\"; did you mean \"tasks.json#T-12\"?");
    assert_contains(warnings,
                    "Inbox.json: no mock tool serves this file; did you mean \"inbox.json\"?");
    assert_contains(warnings, "fixtures/deno, so the tools serve nothing; did you mean \"demo\"?");
    ck_assert_str_eq(shell("wc -l < log"), "7\n");
}
END_TEST

static void unload(void)
{
    suite_free(TAKE_PTR(loaded));
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, unload);
    tcase_add_test(tests, scenarios_and_tasks_share_a_folder);
    tcase_add_test(tests, a_result_file_beside_tasks_hides_none);
    tcase_add_test(tests, a_record_is_left_out_by_a_variable_that_says_false);
    tcase_add_test(tests, a_wrong_folder_or_glob_is_explained);
    tcase_add_test(tests, the_digest_covers_the_scenarios_files_and_nothing_else);
    tcase_add_test(tests, a_world_holds_what_the_tools_serve);
    tcase_add_test(tests, the_seed_chooses_the_variables);
    tcase_add_test(tests, a_value_is_escaped_for_its_place);
    tcase_add_test(tests, filling_has_a_limit);
    tcase_add_loop_test(tests, a_bad_scenario_is_refused_with_its_line, 0,
                        ARRAY_LEN(bad_scenarios));
    tcase_add_loop_test(tests, a_bad_fixture_is_refused_with_its_line, 0, ARRAY_LEN(bad_fixtures));
    tcase_add_test(tests, what_can_be_graded_gets_only_a_warning);
}
