#include "runner/episode/agent_skill.h"

#include "common/path.h"
#include "common/text.h"
#include "runner/pack/files.h"
#include "runner/pack/fold.h"
#include "runner/pack/front_matter.h"
#include "runner/pack/passages.h"
#include "runner/pack/sections.h"
#include "runner/record/call_log.h"
#include "runner/record/stored.h"

/* An agent may number the lines that it reads, or fill in a placeholder, so not all must match. */
#define LEAST_SHARE 0.7
enum { SOUGHT_CHARACTERS = 1500 };

char *agent_skill_folder(const cJSON *files, const char *skills)
{
    const char *skill = json_get_string(files, "SKILL.md");
    AUTO_FREE char *name = skill && skills ? front_matter_name(skill) : NULL;

    return name ? path_join(skills, name) : NULL;
}

void agent_skill_install(const cJSON *files, const char *folder, struct tree *state)
{
    JSON_EACH(file, files) {
        AUTO_FREE char *path = path_join(folder, file->string);
        AUTO_FREE char *skill =
            streq(file->string, "SKILL.md") ? front_matter_ensure(file->valuestring) : NULL;

        if (skill)
            tree_add_text(state, path, skill);
        else
            pack_file_add(file, path, state);
    }
}

/* Without digits, since those of line numbers would break every short line's passages. */
static void fold_words(const char *text, struct buf *out)
{
    AUTO_FREE char *words = xstrdup(text);

    for (char *at = words; *at; at++)
        if (*at >= '0' && *at <= '9')
            *at = ' ';
    fold_text(words, "", out);
}

static bool holds(const struct buf *folded, const struct passages *sought)
{
    AUTO_FREE bool *is_found = xcalloc(sought->count + 1, sizeof(bool));
    struct coverage coverage;

    if (!sought->count)
        return strstr(buf_string(folded), sought->text->data);
    passages_find(sought, folded, is_found);
    coverage = passages_cover(sought, is_found);
    return (double)coverage.found >= LEAST_SHARE * (double)coverage.total;
}

static bool message_holds(const cJSON *message, const struct passages *sought)
{
    const cJSON *content = json_get(message, "content");
    AUTO_BUF struct buf folded = { 0 };

    fold_words(cJSON_GetStringValue(content) ?: "", &folded);
    JSON_EACH(part, content)
        fold_words(json_get_string(part, "text") ?: "", &folded);
    return holds(&folded, sought);
}

static bool front_matter_holds(const char *skill, const struct passages *sought)
{
    AUTO_FREE char *front = xstrndup(skill, (size_t)(sections_skip_front_matter(skill) - skill));
    AUTO_BUF struct buf folded = { 0 };

    fold_words(front, &folded);
    return holds(&folded, sought);
}

/* An agent lists its skills before the model's first turn, and loads one in answer to a turn. */
static bool request_holds(const cJSON *record, const struct passages *sought, bool skips_listing)
{
    AUTO_JSON cJSON *request = json_unpack(json_get(record, "request"), JSON_MAX_VALUES);

    JSON_EACH(message, json_get(request, "messages")) {
        if (streq(json_get_string(message, "role"), "assistant"))
            skips_listing = false;
        else if (!skips_listing && message_holds(message, sought))
            return true;
    }
    return false;
}

enum maybe agent_skill_was_loaded(int episode_fd, const char *skill, bool is_listed)
{
    const char *body = sections_skip_front_matter(skill);
    AUTO_FREE char *start = xstrndup(body, text_prefix_size(body, SOUGHT_CHARACTERS));
    AUTO_JSON_LINES struct json_lines lines = { 0 };
    AUTO_BUF struct buf folded = { 0 };
    AUTO(passages_free) struct passages sought = { 0 };
    bool listing_has_body;

    fold_words(start, &folded);
    if (!folded.len || json_lines_open(&lines, episode_fd, STORED_MODEL_CALLS, CALL_LOG_MAX_BYTES,
                                       &(struct error){ 0 }) < 0)
        return MAYBE_UNKNOWN;
    sought = passages_of(&folded);
    listing_has_body = is_listed && front_matter_holds(skill, &sought);
    while (call_log_next(&lines))
        if (request_holds(lines.value, &sought, listing_has_body))
            return MAYBE_YES;
    return MAYBE_NO;
}
