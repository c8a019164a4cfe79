/* Skills as people publish them: large, with scripts and binary files, and installed into an agent.
 */
#include "tests/support/provider.h"
#include "tests/support/suites.h"

#define RUN(source, ...) \
    TRAJRUN("eval", source, "--suite=suite", "-o", "run", "--model=reference", __VA_ARGS__)
#define BODY "Read the whole mailbox, and only then answer.\n"

static void write_skill(void)
{
    write_workplace("door");
    write_text("tidy/SKILL.md", "---\nname: tidy\ndescription: Keeps things tidy.\n---\n" BODY);
    write_text("tidy/scripts/go", "#!/bin/sh\r\necho it ran\r\n");
    write_bytes("tidy/scripts/__pycache__/go.cpython-311.pyc", "\0\1", 2);
}

START_TEST(a_local_skill_arrives_whole_and_cannot_be_submitted)
{
    const char *source = _i ? "tidy.tgz" : "tidy";
    struct invocation run;

    write_skill();
    shell("head -c %d /dev/urandom >tidy/logo.png; printf 'caf\\351' >tidy/old.txt; tar czf "
          "tidy.tgz tidy",
          3000000 + _i);
    run =
        RUN(source, "--agent-cmd",
            "cat logo.png old.txt | cksum; scripts/go; ls scripts; test -x SKILL.md || echo plain");
    assert_exit(run, 0);
    assert_contains(run.err, "cannot be submitted: its file");
    ck_assert_str_eq(
        episode_file("door", "answer.txt"),
        format("%sit ran\ngo\nplain\n", shell("cat tidy/logo.png tidy/old.txt | cksum")));
    assert_exit(TRAJRUN("score", "run", "--suite=suite"), 0);
    assert_exit(TRAJRUN("replay", "run", "--suite=suite"), 0);
    assert_exit(TRAJRUN("pack", "check", "run/pack.json"), 4);
    forget_run();
    assert_exit(RUN(source, "--model=scripted", "--base-url", PROVIDER().url), 0);
    assert_contains(TRAJRUN("rank", "run", "--suite=suite").out, "is not text");
}
END_TEST

START_TEST(the_subnets_rules_hold_wherever_a_pack_is_submitted)
{
    char *hash;

    write_skill();
    shell(_i ? "printf '\\0' >tidy/a.bin" : "yes | head -c 40000 >tidy/long.md");
    shell("tar czf tidy.tgz tidy");
    hash = TRAJRUN("pack", "hash", "tidy").out;
    hash[strcspn(hash, "\n")] = '\0';
    assert_contains(TRAJRUN("pack", "check", "tidy").err, "cannot be submitted");
    assert_exit(TRAJRUN("pack", "build", "tidy"), 4);
    assert_exit(RUN("tidy", "--hash", hash), 4);
    assert_exit(RUN("tidy.tgz", "--subnet"), 4);
    write_text("list.txt", "{\"uid\": 1, \"pack\": \"tidy\"}\n");
    RUN("--packs=list.txt", "-j1");
    assert_contains(read_text("run/packs.json"), "rejected");
    write_text(
        "p.json",
        "{\"schema_version\": 1, \"files\": {\"SKILL.md\": \"A\", \"b\": {\"base64\": \"AA==\"}}}");
    assert_exit(TRAJRUN("pack", "check", "p.json"), 4);
}
END_TEST

START_TEST(a_cache_changes_no_hash_and_a_huge_skill_is_refused)
{
    char *with_cache;

    write_skill();
    with_cache = TRAJRUN("pack", "hash", "tidy").out;
    assert_exit(TRAJRUN("pack", "build", "tidy"), 0);
    shell("rm -r tidy/scripts/__pycache__");
    ck_assert_str_eq(TRAJRUN("pack", "hash", "tidy").out, with_cache);
    shell("printf '\\0' >Thumbs.db; tar cf beside.tar Thumbs.db tidy");
    ck_assert_str_eq(TRAJRUN("pack", "hash", "beside.tar").out, with_cache);
    shell("truncate -s 33M tidy/huge");
    assert_contains(TRAJRUN("pack", "check", "tidy").err, "huge takes the skill's size over");
}
END_TEST

START_TEST(a_run_inside_the_skills_folder_is_no_part_of_it)
{
    char *hash;

    write_skill();
    hash = TRAJRUN("pack", "hash", "tidy").out;
    assert_exit(TRAJRUN("eval", "tidy", "--suite=suite", "--model=reference", "-o", "tidy/runs/1"),
                0);
    ck_assert_str_eq(TRAJRUN("pack", "hash", "tidy").out, hash);
    assert_exit(TRAJRUN("eval", "tidy", "--suite=suite", "--model=reference", "-o", "tidy/runs/1",
                        "--resume"),
                0);
}
END_TEST

START_TEST(a_binary_file_that_reads_as_text_keeps_its_bytes)
{
    write_skill();
    shell("cd tidy; printf '\\0' >a.png; printf '%%%%PDF-1.4\\r\\n' >a.pdf; printf "
          "'\\377\\376\\220d' >a.mp3");
    assert_exit(TRAJRUN("pack", "extract", "tidy", "-o", "out"), 0);
    ck_assert_str_eq(shell("cat out/a.* | cksum"), shell("cat tidy/a.* | cksum"));
}
END_TEST

static const char *const front_matters[][2] = {
    { "name: tidy\r\ndescription: A\r\nmetadata: {a: b}", NULL },
    { "name: Tidy_Up\ndescription: A", "may have only a-z" },
    { "name: other\ndescription: A", "but the folder is tidy" },
    { "name: tidy", "\"description\" is required" },
    { "name: tidy\ndescription: [a]", "must be a string" },
    { "name: tidy\ndescription: Use when: asked", "line 3" },
    { "name: tidy\ndescription: A\nversion: 1", "\"version\" is no key" },
};

START_TEST(front_matter_that_breaks_the_specification_draws_a_warning)
{
    write_text("tidy/SKILL.md", format("\xEF\xBB\xBF---\n%s\n---\nWork.\n", front_matters[_i][0]));
    if (front_matters[_i][1])
        assert_contains(TRAJRUN("pack", "check", "tidy").err, front_matters[_i][1]);
    else
        ck_assert_str_eq(TRAJRUN("pack", "check", "tidy").err, "");
}
END_TEST

/* The agent shows the model either the front matter alone, or the file with its lines numbered. */
START_TEST(the_entry_says_whether_an_installed_skill_was_loaded)
{
    write_skill();
    write_text("agent.yaml",
               format("name: mine\nskills: s\ncommand: [sh, '{{state}}/go']\nfiles:\n  go: |\n"
                      "    text=$(%s {{state}}/s/tidy/SKILL.md | tr '\\n\\t' '  ')\n"
                      "    curl -s {{base_url}}/responses -d \"{\\\"input\\\": \\\"$text\\\"}\" "
                      ">&2; {{skill_dir}}/scripts/go\n",
                      _i ? "cat -n" : "head -4"));
    ck_assert_int_eq(
        strstr(RUN("tidy", "--agent=agent.yaml").out, "never loaded the skill in 1 of 1") == NULL,
        _i);
    assert_json(result_at("episodes.0.skill_loaded"), _i ? "true" : "false");
    ck_assert_str_eq(episode_file("door", "answer.txt"), "it ran\n");
    assert_exit(TRAJRUN("replay", "run", "--agent=agent.yaml"), 0);
    forget_run();
    edit_file("tidy/SKILL.md", "description", "about");
    assert_contains(RUN("tidy", "--agent=agent.yaml").err, "\"description\" is required");
}
END_TEST

/* The agent lists the description, and then perhaps shows the body as the answer to a call. */
START_TEST(a_description_that_repeats_the_body_is_no_sign_of_loading)
{
    write_skill();
    edit_file("tidy/SKILL.md", "Keeps things tidy.\n", BODY);
    write_text("agent.yaml",
               format("name: mine\nskills: s\ncommand: [sh, '{{state}}/go']\nfiles:\n  go: |\n"
                      "    body=$(tail -1 {{skill_dir}}/SKILL.md)\n"
                      "    say() { printf '{\"role\":\"%%s\",\"content\":\"%%s\"}' $1 \"$2\"; }\n"
                      "    ask() { curl -s {{base_url}}/chat/completions -d "
                      "\"{\\\"messages\\\":[$(say system \"tidy: $body\"),$1]}\"; }\n"
                      "    ask \"$(say user Work)\"\n"
                      "    ask \"$(say user Work),$(say assistant Yes),$(say user \"%s\")\"\n",
                      _i ? "$body" : "Go on"));
    RUN("tidy", "--agent=agent.yaml");
    assert_json(result_at("episodes.0.skill_loaded"), _i ? "true" : "false");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_local_skill_arrives_whole_and_cannot_be_submitted, 0, 2);
    tcase_add_loop_test(tests, the_subnets_rules_hold_wherever_a_pack_is_submitted, 0, 2);
    tcase_add_test(tests, a_cache_changes_no_hash_and_a_huge_skill_is_refused);
    tcase_add_loop_test(tests, front_matter_that_breaks_the_specification_draws_a_warning, 0,
                        ARRAY_LEN(front_matters));
    tcase_add_loop_test(tests, the_entry_says_whether_an_installed_skill_was_loaded, 0, 2);
    tcase_add_test(tests, a_run_inside_the_skills_folder_is_no_part_of_it);
    tcase_add_test(tests, a_binary_file_that_reads_as_text_keeps_its_bytes);
    tcase_add_loop_test(tests, a_description_that_repeats_the_body_is_no_sign_of_loading, 0, 2);
}
