#include "tests/support/checks.h"

void new_workplace(const char *name)
{
    assert_exit(TRAJRUN("new", name, "--suite", "suite"), 0);
}

void new_task(const char *name)
{
    assert_exit(TRAJRUN("new", name, "--task", "--suite", "suite"), 0);
}

int line_holding(const char *path, const char *part)
{
    const char *text = read_text(path);
    const char *at = strstr(text, part);
    int line = 1;

    ck_assert_msg(at, "%s lacks \"%s\"", path, part);
    for (; text < at; text++)
        line += *text == '\n';
    return line;
}

cJSON *checked_at(const char *path)
{
    return json_at(read_json("check.json"), path);
}

char *findings(void)
{
    struct buf lines = { 0 };

    JSON_EACH(entry, checked_at("scenarios"))
        JSON_EACH(finding, json_get(entry, "findings"))
            buf_printf(&lines, "%s %s %s:%g %s\n", json_get_string(finding, "level"),
                       json_get_string(finding, "rule"), json_get_string(finding, "file"),
                       json_get_number(finding, "line", 0), json_get_string(finding, "message"));
    return kept(buf_take(&lines));
}

void assert_bundled_scenarios_sound(const char *seeds)
{
    static const struct {
        const char *probe;
        double least, most;
        bool is_for_tasks; /* every task gets it, as every workplace gets them all */
    } bounds[] = {
        { "reference", 1, 1, true }, { "idle", 0, 0.1, true }, { "blind", 0, 0.2 },
        { "stale", 0, 0.5 },         { "dump", 0, 0.5 },
    };

    assert_exit(TRAJRUN("check", "--seeds", seeds, "--json", "check.json"), 0);
    ck_assert_str_eq(findings(), "");
    ck_assert_uint_gt(json_count(checked_at("scenarios")), 0);
    JSON_EACH(entry, checked_at("scenarios")) {
        bool is_task = streq(json_get_string(entry, "kind"), "task");

        for (size_t i = 0; i < ARRAY_LEN(bounds); i++) {
            const cJSON *probe = json_get(json_get(entry, "probes"), bounds[i].probe);
            double quality =
                json_get_number(probe, "quality", is_task && !bounds[i].is_for_tasks ? 0 : -1);

            ck_assert_msg(quality >= bounds[i].least && quality <= bounds[i].most,
                          "%s: %s scores %g", json_get_string(entry, "name"), bounds[i].probe,
                          quality);
        }
    }
}
