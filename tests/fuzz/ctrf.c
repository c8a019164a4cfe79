/* A verifier's report. The first line is its reward, and the rest its CTRF. */
#include "tests/fuzz/fuzz.h"
#include "verifiers/test_report.h"

static void require_sound_grade(const struct test_report *report, size_t least_total)
{
    struct error err = { 0 };
    AUTO_JSON cJSON *grade = test_report_grade(report, least_total, &err);
    double quality = json_get_number(grade, "quality", -1);

    if (!grade) {
        require(*err.message);
        return;
    }
    require(quality >= 0 && quality <= 1);
    require(json_get_number(grade, "passed", 0) <= json_get_number(grade, "total", -1));
    require_round_trip(grade, 0);
}

static void fuzz(const char *bytes, size_t len)
{
    AUTO_FREE char *line = take_line(&bytes, &len);
    AUTO_BUF struct buf reward = { 0 };
    AUTO_BUF struct buf ctrf = { 0 };

    text_to_bytes(line, &reward);
    buf_add(&ctrf, bytes, len);
    require_sound_grade(&(struct test_report){ .ctrf = &ctrf, .reward_txt = &reward }, len % 4);
    require_sound_grade(&(struct test_report){ .reward_json = &reward }, 0);
}
