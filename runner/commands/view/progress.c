/* A run that has not ended, and one episode of it. */
#include "common/file.h"
#include "runner/commands/view/live.h"
#include "runner/commands/view/pages.h"
#include "runner/record/folder.h"

#include <math.h>

enum { MOST_ENDED_ROWS = 500 };

struct totals {
    size_t open;
    size_t ended;
    size_t scored;
    double quality;
    double seconds;
    double usd;
    struct buf open_rows;
    struct buf ended_rows;
};

static void add_row(struct buf *out, const char *episode, const struct live_episode *live)
{
    page_add_address(out, "<li data-key=\"", episode);
    page_add_address(out, "\"><div><a href=\".", episode);
    html_add(out, "/\">%s</a> <span class=\"tag %s\">%s</span></div><p>",
             episode + strlen(FOLDER_EPISODES "/"), live->entry ? "" : "effect", live->state);
    if (entry_is_scored(live->entry))
        html_add(out, "<b>%.2f</b> · ", entry_quality(live->entry));
    html_add(out, "turns %.0f · $%.4f", live->turns, positive_or(live->usd, NAN));
    if (!isnan(live->seconds_left)) {
        html_add(out, " · time left ");
        page_add_duration(out, live->seconds_left);
    }
    html_add(out, "</p></li>\n");
}

static void count_episode(struct totals *totals, int run_fd, const char *episode, bool is_live)
{
    AUTO(live_episode_free) struct live_episode live = { 0 };

    live_episode_read(&live, run_fd, episode, is_live, NULL);
    totals->usd += live.usd;
    totals->open += !live.entry;
    totals->ended += live.entry != NULL;
    if (live.entry && entry_is_scored(live.entry)) {
        totals->scored++;
        totals->quality += entry_quality(live.entry);
        totals->seconds += live.entry->seconds;
    }
    if (!live.entry || totals->ended <= MOST_ENDED_ROWS)
        add_row(live.entry ? &totals->ended_rows : &totals->open_rows, episode, &live);
}

/* planned is NAN in a race, which does not know how many it will take. */
static void add_totals(struct buf *out, const struct item *run, const struct totals *totals,
                       double planned)
{
    double left = planned - (double)totals->ended - (double)totals->open / 2;

    html_add(out, "<section class=\"card\"><p class=\"score\"><b>%zu</b> ", totals->scored);
    if (!isnan(planned))
        html_add(out, "of %.0f ", planned);
    html_add(out, "episodes are scored <span class=\"tag effect\">%s</span></p>",
             run->is_running ? "running" : "stopped: --resume goes on");
    html_add(
        out,
        "<dl "
        "class=\"facts\"><div><dt>Pack</dt><dd>%s</dd></div><div><dt>Model</dt><dd>%s%s</dd></div>"
        "<div><dt>Mean so far</dt><dd>%.4f</dd></div><div><dt>USD so "
        "far</dt><dd>%.4f</dd></div><div><dt>Time left, roughly</dt><dd>",
        run->source, run->model, run->is_scripted ? " (scripted)" : "",
        totals->quality / (double)totals->scored, positive_or(totals->usd, NAN));
    page_add_duration(out,
                      run->is_running && totals->open
                          ? left * totals->seconds / (double)totals->scored / (double)totals->open
                          : NAN);
    html_add(out, "</dd></div></dl></section>");
}

static void add_rows(struct buf *out, const char *title, struct buf *rows)
{
    html_add(out, "<section data-key=\"%s\"%s><h2>%s</h2><ul class=\"card board\">", title,
             rows->len ? "" : " hidden", title);
    html_append(out, rows);
    html_add(out, "</ul></section>");
    buf_free(rows);
}

static double planned_episodes(const struct item *run, const struct result *result)
{
    AUTO_FREE char *arena = path_join(run->parent ?: run->path, FOLDER_ARENA);

    if (!result || file_exists(AT_FDCWD, arena))
        return NAN;
    return result->shard.count > 0 ? (double)result->shard.episodes
                                   : (double)result->scenarios.count * (double)result->repeats;
}

void page_add_progress(struct buf *out, const struct item *run)
{
    struct error err = { 0 };
    AUTO_RESULT struct result *result = item_read_result(run, &err);
    AUTO_CLOSE int fd = dir_open(AT_FDCWD, run->path, &err);
    AUTO_STRLIST struct strlist episodes = { 0 };
    struct totals totals = { 0 };

    live_list_episodes(fd, result, &episodes);
    for (size_t i = 0; i < episodes.count; i++)
        count_episode(&totals, fd, episodes.items[i], run->is_running);
    add_totals(out, run, &totals, planned_episodes(run, result));
    add_rows(out, run->is_running ? "Now" : "Cut off", &totals.open_rows);
    add_rows(out, "Ended", &totals.ended_rows);
    if (totals.ended > MOST_ENDED_ROWS)
        html_add(out, "<p class=\"dim\">%zu more have ended.</p>", totals.ended - MOST_ENDED_ROWS);
}

bool page_of_episode(struct buf *out, const struct item *run, const char *episode)
{
    AUTO_CLOSE int fd = dir_open(AT_FDCWD, run->path, &(struct error){ 0 });
    AUTO(live_episode_free) struct live_episode live = { 0 };
    AUTO_BUF struct buf transcript = { 0 };

    if (run->kind != ITEM_RUN || !live_is_episode(fd, episode))
        return false;
    live_episode_read(&live, fd, episode, run->is_running, &transcript);
    page_begin(out, episode + strlen(FOLDER_EPISODES "/"), run);
    html_add(
        out,
        "<section class=\"card pinned\"><dl "
        "class=\"facts\"><div><dt>State</dt><dd>%s</dd></div><div><dt>Turns</dt><dd>%.0f</dd></div>"
        "<div><dt>USD</dt><dd>%.4f</dd></div><div><dt>Quality</dt><dd>%.4f</dd></div><div><dt>Time "
        "left</dt><dd>",
        live.state, live.turns, positive_or(live.usd, NAN), entry_quality(live.entry));
    page_add_duration(out, live.seconds_left);
    html_add(out, "</dd></div></dl></section><h2>Transcript</h2><section class=\"card\">");
    html_append(out, &transcript);
    html_add(out, "%s</section>", transcript.len ? "" : "The model has not answered yet.");
    return true;
}
