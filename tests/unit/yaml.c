#include "common/yaml.h"
#include "tests/support/test.h"

static cJSON *parse(const char *text)
{
    struct error err = { 0 };
    cJSON *value = yaml_parse(text, strlen(text), &err);

    ck_assert_msg(value, "%s", err.message);
    return kept_json(value);
}

static const char *refusal(const char *text)
{
    struct error err = { 0 };

    ck_assert_ptr_null(yaml_parse(text, strlen(text), &err));
    return format("%s", err.message);
}

/* Each right side is what json.dumps(yaml.safe_load(left)) prints, but for the date and "on". */
static const char *const readings[][2] = {
    { "[yes, No, ON, off, y, tRue, ~, Null, '', 'no']",
      "[true, false, true, false, \"y\", \"tRue\", null, null, \"\", \"no\"]" },
    { "[0, -0, +12, 1_000, 010, 08, 0x1F, -0b101, 0o7, 12345678901234567890123]",
      "[0, 0, 12, 1000, 8, \"08\", 31, -5, \"0o7\", 12345678901234567890123]" },
    { "- 10:30\n- 09:30\n- 1:60\n- -1:02:03\n- 0:30.5", "[630, \"09:30\", \"1:60\", -3723, 30.5]" },
    { "[1.0, 1., .5, -.5, 1e3, 1.5e3, 1.5e+3, 1.2.3, -.inf, .NaN]",
      "[1.0, 1.0, 0.5, \"-.5\", \"1e3\", \"1.5e3\", 1500.0, \"1.2.3\", -Infinity, NaN]" },
    { "on: 2026-02-05\n1: x", "{\"on\": \"2026-02-05\", \"1\": \"x\"}" },
    { "[!!str 1, !!float 1, !!int '3', \"a\\0b\"]", "[\"1\", 1.0, 3, \"a\\u0000b\"]" },
    { "a: |\n  x\n  y\nb: >-\n  x\n  y\nc:\n",
      "{\"a\": \"x\\ny\\n\", \"b\": \"x y\", \"c\": null}" },
    { "- &a {x: 1, y: 2}\n- &b {y: 3, z: 4}\n- {w: 0, <<: [*a, *b], x: 9}\n- {'<<': *a}",
      "[{\"x\": 1, \"y\": 2}, {\"y\": 3, \"z\": 4}, {\"y\": 2, \"z\": 4, \"x\": 9, \"w\": 0}, "
      "{\"<<\": {\"x\": 1, \"y\": 2}}]" },
    { "# nothing\n", "null" },
    { "\xEF\xBB\xBF---\r\na: |\r\n  x\r\n  y\r\n...\r\n", "{\"a\": \"x\\ny\\n\"}" },
};

START_TEST(reads_as_pyyaml_does)
{
    assert_json(parse(readings[_i][0]), readings[_i][1]);
}
END_TEST

START_TEST(values_keep_their_lines)
{
    const cJSON *tree = parse("# one\nlist:\n  - a\n\n  - key:\n      text\n");

    ck_assert_int_eq(json_line(json_at(tree, "list")), 2);
    ck_assert_int_eq(json_line(json_at(tree, "list.0")), 3);
    ck_assert_int_eq(json_line(json_at(tree, "list.1.key")), 5);
}
END_TEST

static const char *const refusals[][2] = {
    { "a: 1\nb: 2\na: 3", "line 3: duplicate key \"a\", first on line 1" },
    { "a: 1\n---\nb: 2", "line 2: a second YAML document starts here" },
    { "a: 1\nb: \"\\d\"", "line 2: invalid YAML: found unknown escape character" },
    { "a:\n\t- 1", "line 2: invalid YAML: found character that cannot start any token" },
    { "a:\n\t- 1", "the line has a tab, and YAML indents with spaces" },
    { "a:\u00a0x\nb: 1", "a \":\" is followed by a no-break space" },
    { "a: 1\nb: \x01", "line 2: invalid YAML: control characters are not allowed" },
    { "a: 1\nb: caf\xE9", "line 2: byte 0xE9 is not UTF-8" },
    { "a: &a [*a]", "line 1: the alias *a names no anchor that ends before it" },
    { "- &a 1\n- &a 2", "line 2: duplicate anchor &a" },
    { "a: 1\n<<: [{b: 1}, 2]", "line 2: \"<<\" takes a map or a list of maps, not a number" },
    { "\nsay: {{NAME}}",
      "line 2: a key cannot be a map; text that starts with \"{{\" needs quotes" },
    { "a: !!python/object:x {}", "line 1: the tag tag:yaml.org,2002:python/object:x is not" },
    { "a: !!int x", "line 1: the tag tag:yaml.org,2002:int is not supported on a string" },
    { "a: 0x1_0000_0000_0000_0000", "line 1: cannot read 0x1_0000_0000_0000_0000 as a number" },
};

START_TEST(bad_yaml_is_refused_with_its_line)
{
    assert_contains(refusal(refusals[_i][0]), refusals[_i][1]);
}
END_TEST

/* Each of count lines holds the one before it, copies times. */
static const char *chain_of_aliases(int count, int copies)
{
    struct buf text = { 0 };

    buf_add_string(&text, "- &a0 x\n");
    for (int i = 1; i <= count; i++) {
        buf_printf(&text, "- &a%d [", i);
        for (int j = 0; j < copies; j++)
            buf_printf(&text, "*a%d, ", i - 1);
        buf_add_string(&text, "]\n");
    }
    return kept(buf_take(&text));
}

/* count lines, each with its number between lead and tail. */
static const char *numbered(const char *lead, const char *tail, int count)
{
    struct buf text = { 0 };

    for (int i = 0; i < count; i++)
        buf_printf(&text, "%s%d%s", lead, i, tail);
    return kept(buf_take(&text));
}

START_TEST(input_past_a_limit_is_refused)
{
    assert_contains(refusal(chain_of_aliases(30, 10)), "is over the limit of 16 MiB");
    assert_contains(refusal(chain_of_aliases(YAML_MAX_DEPTH, 1)), "nested more than 64 deep");
    assert_contains(refusal(numbered("[", ",", 50000)), "nested more than 64 deep");
    ck_assert_uint_eq(json_count(parse(numbered("k", ": 1\n", YAML_MAX_KEYS))), YAML_MAX_KEYS);
    assert_contains(refusal(numbered("k", ": 1\n", YAML_MAX_KEYS + 1)), "more than 1000 keys");
    assert_contains(refusal(numbered("- &a", " 1\n", YAML_MAX_ANCHORS + 1)), "1000 anchors");
    assert_contains(refusal(numbered("# ", "\n", 200000)), "over the limit of 1048576 bytes");
}
END_TEST

START_TEST(a_file_is_named_in_its_errors)
{
    struct error err = { 0 };

    write_bytes("wide.yaml", "\xFF\xFEk\0:\0 \0\xE9\0", 10);
    assert_json(kept_json(yaml_read_file(AT_FDCWD, "wide.yaml", &err)), "{\"k\": \"\\u00e9\"}");
    write_text("bad.yaml", "a: 1\na: 2\n");
    ck_assert_ptr_null(yaml_read_file(AT_FDCWD, "bad.yaml", &err));
    assert_contains(err.message, "bad.yaml: line 2: duplicate key");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, reads_as_pyyaml_does, 0, ARRAY_LEN(readings));
    tcase_add_test(tests, values_keep_their_lines);
    tcase_add_loop_test(tests, bad_yaml_is_refused_with_its_line, 0, ARRAY_LEN(refusals));
    tcase_add_test(tests, input_past_a_limit_is_refused);
    tcase_add_test(tests, a_file_is_named_in_its_errors);
}
