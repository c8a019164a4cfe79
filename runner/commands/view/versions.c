/* A pack's score over its versions, and two runs side by side with the diff of their skills. */
#include "common/file.h"
#include "runner/commands/optimize/edits.h"
#include "runner/commands/view/pages.h"
#include "runner/pack/pack.h"
#include "runner/record/folder.h"
#include "runner/record/untrusted.h"
#include "runner/report/chart.h"

#include <math.h>

enum { MOST_DIFF_LINES = 5000, LONGEST_LINE = 4000 };

static int by_time(const void *a, const void *b)
{
    return ORDER((*(const struct item *const *)a)->time, (*(const struct item *const *)b)->time);
}

static void add_version(struct buf *out, const struct item *run, size_t version,
                        const struct item *before)
{
    html_add(out, "<li><div><b>Version %zu</b> ", version);
    page_add_link(out, run);
    html_add(out, "</div><p><b>%.4f</b>", run->score);
    if (!isnan(run->standard_error))
        html_add(out, " ± %.4f", run->standard_error);
    if (before) {
        page_add_address(out, " · <a href=\"/compare?run=", before->name);
        page_add_address(out, "&amp;run=", run->name);
        html_add(out, "\">%s</a>",
                 streq(before->pack_hash, run->pack_hash) ? "beside the run before"
                                                          : "what changed");
    }
    html_add(out, "</p></li>\n");
}

/* Runs of one pack have one version, whenever they came. */
static void add_versions(struct buf *out, const void *const *runs, size_t count)
{
    AUTO_FREE struct chart_point *points = xcalloc(count, sizeof(*points));
    AUTO_STRLIST struct strlist hashes = { 0 };
    AUTO_BUF struct buf list = { 0 };

    for (size_t i = 0; i < count; i++) {
        const struct item *run = runs[i];
        double error = run->standard_error;
        size_t version = 0;

        strlist_add_unique(&hashes, run->pack_hash);
        while (!streq(hashes.items[version], run->pack_hash))
            version++;
        error = isnan(error) ? 0 : error;
        points[i] = (struct chart_point){ (double)i + 1, run->score, run->score - error,
                                          run->score + error };
        add_version(&list, run, version + 1, i ? runs[i - 1] : NULL);
    }
    chart_add(out, &(struct chart){
                       "Runs, in the order in which they began",
                       "Score, with one standard error where a run has repeats",
                       &(struct chart_line){ ((const struct item *)*runs)->source, points, count },
                       1, points->y, "the first run" });
    html_add(out, "<ul class=\"card board\">");
    html_append(out, &list);
    html_add(out, "</ul>");
}

void page_of_versions(struct buf *out, const struct shelf *shelf, const struct item *run)
{
    AUTO_FREE const void **runs = xcalloc(shelf->count, sizeof(*runs));
    AUTO_FREE char *title = xasprintf("versions of %s", run->source ?: "no pack");
    size_t count = 0;
    size_t others = 0;

    for (const struct item *item = shelf->items; item < shelf->items + shelf->count; item++) {
        if (item->kind != ITEM_RUN || item->parent || !item->pack_hash ||
            !streq(item->source, run->source))
            continue;
        if (streq(item->config_digest, run->config_digest) && !isnan(item->score))
            runs[count++] = item;
        else
            others++;
    }
    qsort(runs, count, sizeof(*runs), by_time);
    page_begin(out, title, run);
    if (count)
        add_versions(out, runs, count);
    html_add(out,
             "<p class=\"dim\">These runs have one path for their pack, and one suite, model, "
             "agent and set of limits. "
             "%zu more of that path are left out, for other settings or no score. Their seeds may "
             "differ: trajrun compare tells a gain from noise.</p>",
             others);
}

/* The text files of its pack, which the caller owns: none for no skill, and NULL if it is damaged.
 */
static cJSON *files_of(const struct item *run)
{
    struct error err = { 0 };
    AUTO_CLOSE int fd = dir_open(AT_FDCWD, run->path, &err);
    AUTO_BUF struct buf text = { 0 };
    AUTO_JSON cJSON *json = NULL;

    if (!run->pack_hash)
        return run->source ? json_object() : NULL;
    if (untrusted_read(fd, FOLDER_PACK, FOLDER_MAX_PACK_BYTES, &text, &err) < 0 ||
        !streq(hash_bytes(buf_string(&text), text.len).hex, run->pack_hash))
        return NULL;
    json = json_parse(text.data, text.len, 0, &err);
    return json_take(json, "files");
}

static void add_diff(struct buf *out, const char *old, const char *new)
{
    enum { HEADING_LINES = 3 };
    AUTO_FREE char *patch = edits_patch(old, new);
    size_t count = 0;

    for (char *rest = patch, *line; (line = strsep(&rest, "\n")) && *line;) {
        if (count++ < HEADING_LINES)
            continue;
        if (count > MOST_DIFF_LINES) {
            html_add(out, "<p class=\"note\">The rest is not shown.</p>");
            return;
        }
        if (*line == '@') {
            html_add(out, "⋯");
            continue;
        }
        html_add(out, "<div class=\"%s\">",
                 *line == '+'   ? "added"
                 : *line == '-' ? "removed"
                                : "same");
        html_add_block(out, NULL, line, LONGEST_LINE, NULL, 0);
        html_add(out, "</div>");
    }
}

/* Returns whether it differs. */
static bool add_file(struct buf *out, const char *name, const cJSON *old, const cJSON *new)
{
    if (old && new &&json_equal(old, new))
        return false;
    html_add(out, "<section class=\"card diff\"><h3>%s <small>%s</small></h3>", name,
             !old   ? "only in B"
             : !new ? "only in A"
                    : "");
    if (cJSON_IsObject(old) || cJSON_IsObject(new))
        html_add(out, "<p class=\"dim\">It is not text.</p>");
    else
        add_diff(out, cJSON_GetStringValue(old) ?: "", cJSON_GetStringValue(new) ?: "");
    html_add(out, "</section>\n");
    return true;
}

void page_of_pair(struct buf *out, const struct item *a, const struct item *b)
{
    AUTO_JSON cJSON *old = files_of(a);
    AUTO_JSON cJSON *new = files_of(b);
    bool differs = false;

    page_begin(out, "two runs", &(struct item){ .name = "two runs", .kind = ITEM_OTHER });
    html_add(out, "<h2>The skill, from A (%s) to B (%s)</h2>", a->name, b->name);
    JSON_EACH(file, old ? new : NULL)
        differs |= add_file(out, file->string, json_get(old, file->string), file);
    JSON_EACH(file, new ? old : NULL)
        if (!json_get(new, file->string))
            differs |= add_file(out, file->string, file, NULL);
    if (!differs)
        html_add(out, "<p class=\"note\">%s</p>",
                 old && new ? "Their files are the same."
                            : "A pack.json is missing or damaged, so there is no diff.");
    html_add(out, "<h2>The runs</h2>");
    if (!page_needs_progress(a) && !page_needs_progress(b)) {
        page_add_report(out, (const char *[]){ a->path, b->path }, 2);
        return;
    }
    html_add(out, "<p class=\"note\">They can be compared once both have ended. So far, see ");
    page_add_link(out, a);
    html_add(out, " and ");
    page_add_link(out, b);
    html_add(out, ".</p>");
}
