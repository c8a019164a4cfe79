#include "runner/report/ctrf.h"

#include "common/file.h"

/* The members of from that keys names, which ends with NULL. */
static cJSON *pick(const cJSON *from, const char *const *keys)
{
    cJSON *picked = json_object();

    for (; *keys; keys++)
        json_add(picked, *keys, json_copy(json_get(from, *keys)));
    return picked;
}

static cJSON *describe_check(const cJSON *check, const char *scenario)
{
    static const char *const extra[] = { "type",   "category",   "description",
                                         "points", "max_points", NULL };
    const char *id = json_get_string(check, "id");
    cJSON *test = json_object();

    json_add(test, "name", json_string(id && *id ? id : "unnamed"));
    json_add(test, "status", json_string(json_get_bool(check, "passed") ? "passed" : "failed"));
    json_add(test, "duration", json_number(0));
    json_push(json_add(test, "suite", json_array()), json_string(scenario));
    json_add(test, "message", json_string(json_get_string(check, "detail") ?: ""));
    json_add(test, "extra", pick(check, extra));
    return test;
}

static cJSON *summarize(const cJSON *grade)
{
    /* The format requires the times, and no clock has a say in a score. */
    static const char *const zeros[] = { "skipped", "pending", "other", "start", "stop" };
    static const char *const extra[] = { "quality", "gate", "points", "max_points", NULL };
    double total = json_get_number(grade, "total", 0);
    double passed = json_get_number(grade, "passed", 0);
    cJSON *summary = json_object();

    json_add(summary, "tests", json_number(total));
    json_add(summary, "passed", json_number(passed));
    json_add(summary, "failed", json_number(total - passed));
    for (size_t i = 0; i < ARRAY_LEN(zeros); i++)
        json_add(summary, zeros[i], json_number(0));
    json_add(summary, "extra", pick(grade, extra));
    return summary;
}

int ctrf_write(int dir_fd, const char *scenario, const cJSON *grade, struct error *err)
{
    AUTO_JSON cJSON *report = json_object();
    AUTO_BUF struct buf text = { 0 };
    cJSON *results;
    cJSON *tool;
    cJSON *tests;

    json_add(report, "reportFormat", json_string("CTRF"));
    json_add(report, "specVersion", json_string("0.0.0"));
    results = json_add(report, "results", json_object());
    tool = json_add(results, "tool", json_object());
    json_add(tool, "name", json_string("trajrun"));
    json_add(tool, "version", json_string(TRAJRUN_VERSION));
    json_add(results, "summary", summarize(grade));
    tests = json_add(results, "tests", json_array());
    JSON_EACH(check, json_get(grade, "checks"))
        json_push(tests, describe_check(check, scenario));
    json_dump(report, JSON_INDENT | JSON_UTF8, &text);
    buf_add_char(&text, '\n');
    return file_replace(dir_fd, CTRF_FILE, text.data, text.len, err);
}
