#include "runner/run/progress.h"

#include "common/file.h"
#include "common/log.h"
#include "runner/report/terminal.h"

#include <math.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#define RETRY_NOTICE_EVERY_SEC 30

struct row {
    size_t total;
    size_t scored;
    size_t unscored;
    double quality_sum;
    /* Since the last drawing. */
    size_t running;
    size_t verifying;
    size_t retrying;
    unsigned turns;
};

struct progress {
    const struct suite *suite;
    size_t total;
    struct row *rows;
    bool is_quiet;
    bool is_live;
    int name_width;
    size_t lines_drawn;
    size_t ended;
    double started;
    double next_retry_notice;
};

static void describe_cap(const struct setup *setup, size_t episodes, struct buf *out)
{
    double each = setup->options->gateway.max_cost_usd;
    double budget = setup->options->budget;

    if (setup->plan.plays_reference)
        buf_add_string(out, "nothing is spent");
    else if (isnan(each) && isnan(budget))
        buf_add_string(out, "none (--budget or --max-cost sets one)");
    if (!setup->plan.plays_reference && !isnan(budget))
        buf_printf(out, "$%g for the run%s", budget, isnan(each) ? "" : "; ");
    if (!setup->plan.plays_reference && !isnan(each))
        buf_printf(out, "$%g an episode, so $%g in all", each, each * (double)episodes);
}

void progress_announce(const struct setup *setup, const char *episodes, struct forecast forecast)
{
    const struct plan *plan = &setup->plan;
    size_t count = setup->suite->count;
    struct shard shard = setup->options->shard;
    AUTO_FREE char *agent = terminal_line(agent_label(plan->agent), 80);
    AUTO_BUF struct buf cap = { 0 };
    AUTO_FREE char *expected = forecast_describe(forecast);

    describe_cap(setup, forecast.episodes, &cap);
    log_info("Suite         %s (%zu scenario%s)", setup->suite->dir, count, count == 1 ? "" : "s");
    log_info("Agent         %s", agent);
    if (plan->plays_reference)
        log_info(
            "Model         reference (scripted: each scenario's own solution plays the model)");
    else /* the URL's query may hold a key */
        log_info("Model         %s at %.*s", plan->model.model,
                 (int)strcspn(plan->model.base_url, "?"), plan->model.base_url);
    if (shard.count)
        log_info("Shard         %zu/%zu", shard.index, shard.count);
    log_info("Episodes      %s", episodes);
    if (!plan->plays_reference && forecast.episodes)
        log_info("Expected      %s", expected);
    log_info("Spending cap  %s\n", cap.data);
}

struct progress *progress_new(const struct suite *suite, bool is_quiet)
{
    struct progress *progress = xcalloc(1, sizeof(*progress));

    *progress = (struct progress){
        .suite = suite,
        .rows = xcalloc(suite->count, sizeof(struct row)),
        .is_quiet = is_quiet,
        .is_live = !is_quiet && terminal_style(STDERR_FILENO).is_live,
        .started = monotonic_seconds(),
    };
    for (size_t i = 0; i < suite->count; i++)
        progress->name_width = MAX(progress->name_width, (int)strlen(suite->scenarios[i].name));
    return progress;
}

void progress_episode_expected(struct progress *progress, size_t scenario)
{
    progress->rows[scenario].total++;
    progress->total++;
}

static void count_entry(struct progress *progress, size_t scenario, const struct entry *entry)
{
    struct row *row = &progress->rows[scenario];

    progress->ended++;
    if (entry_is_scored(entry)) {
        row->scored++;
        row->quality_sum += entry_quality(entry);
    } else {
        row->unscored++;
    }
}

void progress_episode_kept(struct progress *progress, size_t scenario, const struct entry *entry)
{
    progress_episode_expected(progress, scenario);
    count_entry(progress, scenario, entry);
}

void progress_episode_ended(struct progress *progress, size_t scenario, const char *pack_hash,
                            const struct entry *entry)
{
    AUTO_FREE char *score = NULL;

    count_entry(progress, scenario, entry);
    if (progress->is_live || progress->is_quiet)
        return;
    score = entry_is_scored(entry)
                ? xasprintf("%.0f/%.0f passed", entry->grade.passed, entry->grade.total)
                : xstrdup("unscored");
    log_info("[%zu/%zu] %.8s%s%-*s  seed %lld  %s (%s)", progress->ended, progress->total,
             pack_hash ?: "", pack_hash ? "  " : "", progress->name_width,
             progress->suite->scenarios[scenario].name, entry->seed, score, entry_end_name(entry));
}

void progress_episode_running(struct progress *progress, size_t scenario,
                              const struct worker_status *worker_status)
{
    struct row *row = &progress->rows[scenario];

    row->running++;
    row->verifying += worker_status->is_verifying;
    row->retrying += worker_status->is_retrying;
    row->turns = MAX(row->turns, worker_status->turns);
}

static void describe_row(const struct progress *progress, size_t scenario, struct buf *out)
{
    const struct row *row = &progress->rows[scenario];

    buf_printf(out, "%-*s  %zu/%zu", progress->name_width,
               progress->suite->scenarios[scenario].name, row->scored + row->unscored, row->total);
    if (row->scored)
        buf_printf(out, "  quality %.2f", row->quality_sum / (double)row->scored);
    if (row->unscored)
        buf_printf(out, "  %zu unscored", row->unscored);
    if (row->retrying)
        buf_add_string(out, "  waiting for the provider");
    else if (row->running > row->verifying)
        buf_printf(out, "  turn %u", row->turns + 1);
    else if (row->running)
        buf_add_string(out, "  verifying");
}

static void erase(struct progress *progress, struct buf *screen)
{
    if (progress->lines_drawn)
        buf_printf(screen, "\033[%zuA\r\033[J", progress->lines_drawn);
    progress->lines_drawn = 0;
}

static void add_line(struct progress *progress, const char *text, size_t width, struct buf *screen)
{
    AUTO_FREE char *line = terminal_line(text, width);

    buf_printf(screen, "%s\n", line);
    progress->lines_drawn++;
}

/* Lines that wrapped or scrolled away could not be erased, so none is drawn past the window. */
static void draw_live(struct progress *progress)
{
    AUTO_BUF struct buf screen = { 0 };
    AUTO_FREE char *total = xasprintf("%zu of %zu episodes, %.0f s", progress->ended,
                                      progress->total, monotonic_seconds() - progress->started);
    struct winsize window = { 0 };
    bool all_fit;

    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) < 0 || !window.ws_row || window.ws_col < 10)
        window = (struct winsize){ .ws_row = 24, .ws_col = 80 };
    all_fit = progress->suite->count + 2 <= window.ws_row;
    erase(progress, &screen);
    for (size_t i = 0; i < progress->suite->count && progress->lines_drawn + 2 < window.ws_row;
         i++) {
        AUTO_BUF struct buf row = { 0 };

        describe_row(progress, i, &row);
        if (all_fit || progress->rows[i].running)
            add_line(progress, row.data, window.ws_col - 1U, &screen);
    }
    add_line(progress, total, window.ws_col - 1U, &screen);
    fd_write_all(STDERR_FILENO, screen.data, screen.len);
}

void progress_draw(struct progress *progress)
{
    size_t retrying = 0;

    if (progress->is_live)
        draw_live(progress);
    for (struct row *row = progress->rows; row < progress->rows + progress->suite->count; row++) {
        retrying += row->retrying;
        *row = (struct row){ row->total, row->scored, row->unscored, row->quality_sum };
    }
    if (retrying && !progress->is_live && monotonic_seconds() >= progress->next_retry_notice) {
        progress->next_retry_notice = monotonic_seconds() + RETRY_NOTICE_EVERY_SEC;
        log_info("The provider is failing; %zu episode%s waiting for it (see --retry-for)",
                 retrying, retrying == 1 ? " is" : "s are");
    }
}

void progress_free(struct progress *progress)
{
    AUTO_BUF struct buf screen = { 0 };

    erase(progress, &screen);
    fd_write_all(STDERR_FILENO, screen.data, screen.len);
    free(progress->rows);
    free(progress);
}
