/* An episode's section: its figures, its checks and its transcript. */
#include "runner/report/html_page.h"

#include <math.h>
#include <sys/param.h>

enum { MAX_PASSES = 100 };

/* 0 unless the member is a number that can count things. */
static size_t index_of(const cJSON *object, const char *key)
{
    double number = json_get_number(object, key, 0);

    return number >= 0 && number <= 1e9 ? (size_t)number : 0;
}

static void collect_losses(struct html_episode *episode)
{
    bool is_task = streq(json_get_string(episode->entry, "kind"), "task");

    episode->losses =
        xcalloc(MIN(episode->loss_count, HTML_MAX_LOSSES) + 1, sizeof(struct html_loss));
    JSON_EACH(check, json_get(episode->entry, "checks")) {
        const cJSON *evidence = json_get(check, "evidence");

        if (!html_is_loss(check) || episode->shown_losses == HTML_MAX_LOSSES)
            continue;
        episode->losses[episode->shown_losses++] = (struct html_loss){
            .check = check,
            .in = json_get_string(evidence, "in") ?: (is_task ? "log" : "calls"),
            .call = index_of(evidence, "call"),
            .span = { index_of(evidence, "start"), index_of(evidence, "end") },
        };
    }
}

static void add_check(struct buf *out, const cJSON *check)
{
    const char *category = json_get_string(check, "category");

    html_add(out, "<p><b>%s</b> ", json_get_string(check, "id"));
    if (category && *category)
        html_add(out, "<span class=\"tag%s\">%s</span> ",
                 streq(category, "safety") && html_is_loss(check) ? " bad" : "", category);
    html_add(out, "%s", json_get_string(check, "description"));
    if (json_get(check, "max_points"))
        html_add(out, " <small class=\"points\">points: %.6g/%.6g</small>",
                 json_get_number(check, "points", NAN), json_get_number(check, "max_points", NAN));
    html_add(out, "</p><p class=\"dim\">%s</p>", json_get_string(check, "detail"));
}

void html_add_loss(struct buf *out, const struct html_loss *loss)
{
    add_check(out, loss->check);
    if (loss->span.is_placed) {
        html_add(out, "<blockquote>");
        html_append(out, &loss->span.quote);
        html_add(out, "</blockquote>");
    }
    if (!loss->target)
        return;
    html_add(out, "<a class=\"evidence\" href=\"#%s\">", loss->target);
    if (loss->call)
        html_add(out, "See call %zu</a>", loss->call);
    else
        html_add(out, "See the %s</a>", loss->in);
}

static void add_checks(struct buf *out, const struct html_episode *episode)
{
    const cJSON *checks = json_get(episode->entry, "checks");
    size_t passes = json_count(checks) - episode->loss_count;
    size_t shown = 0;

    html_add(out, "<ul class=\"losses\">");
    for (size_t i = 0; i < episode->shown_losses; i++) {
        html_add(out, "<li>");
        html_add_loss(out, &episode->losses[i]);
        html_add(out, "</li>\n");
    }
    if (episode->shown_losses < episode->loss_count)
        html_add(out, "<li>%zu more are in result.json.</li>",
                 episode->loss_count - episode->shown_losses);
    html_add(out, "</ul>");
    if (!passes)
        return;
    html_add(out, "<details class=\"passes\"><summary>%zu passed in full</summary>", passes);
    JSON_EACH(check, checks)
        if (!html_is_loss(check) && shown++ < MAX_PASSES)
            add_check(out, check);
    if (passes > MAX_PASSES)
        html_add(out, "<p>%zu more are in result.json.</p>", passes - MAX_PASSES);
    html_add(out, "</details>\n");
}

static void add_heading(struct buf *out, const struct html_episode *episode)
{
    const cJSON *entry = episode->entry;
    const cJSON *usage = json_get(entry, "usage");
    const char *end = json_get_string(entry, "end");
    const char *detail = json_get_string(entry, "detail");
    double quality = json_get_number(entry, "quality", NAN);

    html_add(out, "<summary><span><b>%s</b> <small>seed %.0f</small> ",
             json_get_string(entry, "scenario"), json_get_number(entry, "seed", NAN));
    if (!streq(end, "finished"))
        html_add(out, "<span class=\"tag bad\">%s%s</span> ", isnan(quality) ? "unscored: " : "",
                 end);
    html_add(out, "</span><small>%.6g/%.6g</small><b class=\"%s\">%.2f</b></summary>",
             json_get_number(entry, "passed", NAN), json_get_number(entry, "total", NAN),
             quality >= 1 ? "good" : "bad", quality);
    html_add(
        out,
        "<p class=\"dim\" id=\"e%zu\">Turns %.0f · tool calls %.0f · tokens in %.0f, out %.0f · "
        "USD %.4f · seconds %.1f</p>",
        episode->number, json_get_number(usage, "turns", NAN),
        json_get_number(usage, "tool_calls", NAN), json_get_number(usage, "input_tokens", NAN),
        json_get_number(usage, "output_tokens", NAN), json_get_number(usage, "cost_usd", NAN),
        json_get_number(entry, "seconds", NAN));
    if (detail && *detail)
        html_add(out, "<p class=\"note\">%s</p>", detail);
}

void html_render_episode(struct html_page *page, const struct html_run *run,
                         struct html_episode *episode)
{
    AUTO_BUF struct buf transcript = { 0 };
    struct buf *out = &episode->markup;

    if (page->bytes_written >= HTML_EPISODE_BUDGET)
        return;
    collect_losses(episode);
    if (page->bytes_written < HTML_TRANSCRIPT_BUDGET && page->bytes_read < HTML_READ_BUDGET) {
        html_add_transcript(&transcript, page, run, episode);
        page->transcripts++;
    } else {
        html_add(&transcript, "<p class=\"note\">The transcript is in the run's folder.</p>");
    }
    html_add(out, "<details class=\"episode\">");
    add_heading(out, episode);
    add_checks(out, episode);
    html_append(out, &transcript);
    html_add(out, "</details>\n");
    page->listed++;
    page->bytes_written += out->len;
}
