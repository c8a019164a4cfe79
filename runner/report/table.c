#include "runner/report/table.h"

#include "common/text.h"
#include "runner/record/losses.h"
#include "runner/record/result_totals.h"
#include "runner/report/terminal.h"

#include <math.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

enum { DETAIL_WIDTH = 240, MAX_CHECKS_SHOWN = 40, MAX_LOSSES_SHOWN = 5 };

/* One scenario's entries. */
struct group {
    const char *name;
    struct entry *const *entries;
    size_t count;
};

/* Over the scored entries, if there are any. A sum is NAN if one of them lacks the number. */
struct sums {
    double passed;
    double total;
    double points;
    double max_points;
    double gates; /* passed */
    double turns;
    double tokens;
    double cost_usd;
};

/* The group that starts at that entry. It is empty past the last one. */
static struct group group_at(const struct result *result, size_t first)
{
    struct group group = { 0 };

    if (first < result->entry_count)
        group = (struct group){ result->entries[first]->scenario, result->entries + first };
    while (first + group.count < result->entry_count &&
           streq(group.entries[group.count]->scenario, group.name))
        group.count++;
    return group;
}

static struct sums add_up(struct group group)
{
    struct sums sums = { 0 };
    bool has_score = result_interim(group.entries, group.count).scored;

    for (size_t i = 0; i < group.count; i++) {
        const struct grade *grade = &group.entries[i]->grade;
        const struct episode_usage *usage = &group.entries[i]->usage;

        if (has_score && !entry_is_scored(group.entries[i]))
            continue;
        sums.passed += grade->passed;
        sums.total += grade->total;
        sums.points += grade->points;
        sums.max_points += grade->max_points;
        sums.gates += grade->gate == MAYBE_UNKNOWN ? NAN : (double)(grade->gate == MAYBE_YES);
        sums.turns += usage->turns;
        sums.tokens += usage->input_tokens + usage->output_tokens;
        sums.cost_usd += usage->cost_usd;
    }
    return sums;
}

static void print_number(int width, int decimals, double value)
{
    if (isnan(value))
        printf("  %*s", width, "-");
    else
        printf("  %*.*f", width, decimals, value);
}

static void print_share(int width, double part, double whole)
{
    AUTO_FREE char *text = isnan(part) ? xstrdup("-") : xasprintf("%.6g/%.6g", part, whole);

    printf("  %*s", width, text);
}

static void print_gate(struct group group, double passed)
{
    if (group.count > 1 || isnan(passed))
        print_share(5, passed, (double)group.count);
    else
        printf("  %5s", passed > 0 ? "pass" : "fail");
}

static bool has_repeats(const struct result *result)
{
    return result->repeats > 1;
}

static void print_row(const struct result *result, struct group group, int width,
                      struct style style)
{
    const struct evaluation *evaluation = &result->evaluation;
    const cJSON *errors = evaluation->scenario_standard_errors;
    struct sums sums = add_up(group);
    double quality = json_get_number(evaluation->scenario_qualities, group.name,
                                     result_interim(group.entries, group.count).mean_quality);
    AUTO_FREE char *name = terminal_line(group.name, SIZE_MAX);
    AUTO_STRLIST struct strlist ends = { 0 };
    AUTO_FREE char *joined = NULL;
    AUTO_FREE char *shown = NULL;

    for (size_t i = 0; i < group.count; i++)
        strlist_add_unique(&ends, entry_end_name(group.entries[i]) ?: "");
    joined = strlist_join(&ends, ", ");
    shown = terminal_line(joined, DETAIL_WIDTH);
    printf("%s%*s%s", name, MAX(0, width - (int)text_length(name)), "",
           quality >= 1  ? style.good
           : quality > 0 ? ""
                         : style.bad);
    print_number(7, 4, quality);
    fputs(style.plain, stdout);
    if (has_repeats(result))
        print_number(7, 4, json_get_number(errors, group.name, NAN));
    print_share(7, sums.passed, sums.total);
    print_share(9, sums.points, sums.max_points);
    print_gate(group, sums.gates);
    print_number(5, 0, sums.turns);
    print_number(8, 0, sums.tokens);
    print_number(7, 4, sums.cost_usd);
    printf("  %s\n", shown);
}

/* Counts a finding under its key, keeping the first wording of it. Returns it. */
static cJSON *note(cJSON *findings, const char *key, const char *label, const char *detail)
{
    cJSON *finding = json_get(findings, key);

    if (!finding) {
        finding = json_add(findings, key, json_object());
        json_add(finding, "label", json_string(label));
        json_add(finding, "detail", json_string(detail));
    }
    json_set(finding, "count", json_number(json_get_number(finding, "count", 0) + 1));
    return finding;
}

static void note_entry(cJSON *findings, const struct entry *entry, bool lists_checks)
{
    const char *end = entry_end_name(entry);

    if (end && entry->end != END_FINISHED) {
        AUTO_FREE char *key =
            xasprintf("%s: %s", entry_is_scored(entry) ? "ended" : "unscored", end);

        note(findings, key, NULL, entry->detail);
    }
    if (entry->forgeable == MAYBE_YES)
        note(findings, "forgeable", NULL,
             entry->grade.guard ? "the agent's code ran inside the verifier's own process"
                                : "its verifier ran with no guard");
    if (entry->grade.warning)
        note(findings, "warning", NULL, entry->grade.warning);
    for (size_t i = 0; i < entry->deliverable_notes.count; i++) {
        const char *text = entry->deliverable_notes.items[i];

        json_set(note(findings, text, NULL, text), "title", json_string("deliverable"));
    }
    for (size_t i = 0; i < entry->grade.refused_hosts.count; i++) {
        AUTO_FREE char *key = xasprintf("--verifier-host %s", entry->grade.refused_hosts.items[i]);

        note(findings, key, NULL, "add this flag if the verifier should reach that host");
    }
    for (size_t i = 0; lists_checks && i < entry->grade.check_count; i++) {
        const struct graded_check *check = &entry->grade.checks[i];
        AUTO_FREE char *key =
            xasprintf("%s %s", grade_waits_for(check) ? "NOT COUNTED" : "FAIL", check->id ?: "");

        if (!check->passed)
            note(findings, key, check->description, check->detail);
    }
}

/* An end or a missing deliverable may have been printed already, as a cause of lost points. */
static void drop_told(cJSON *findings, const char *scenario, struct losses told)
{
    for (size_t i = 0; i < told.count; i++) {
        const struct loss *loss = &told.items[i];
        const struct entry *entry = loss->entry;
        AUTO_FREE char *ended = xasprintf("ended: %s", loss->cause);

        if (loss->check || loss->scenarios > 1 || !streq(entry->scenario, scenario))
            continue;
        if (streq(loss->cause, "deliverable"))
            json_remove(findings, entry->deliverable_notes.items[0]);
        else
            json_remove(findings, ended);
    }
}

static void print_findings(struct group group, bool lists_checks, struct losses told,
                           struct style style)
{
    AUTO_JSON cJSON *findings = json_object();
    AUTO_FREE char *name = terminal_line(group.name, SIZE_MAX);
    size_t shown = 0;

    for (size_t i = 0; i < group.count; i++)
        note_entry(findings, group.entries[i], lists_checks);
    drop_told(findings, group.name, told);
    if (json_first(findings))
        printf("\n%s%s%s\n", style.bold, name, style.plain);
    JSON_EACH(finding, findings) {
        AUTO_FREE char *key =
            terminal_line(json_get_string(finding, "title") ?: finding->string, DETAIL_WIDTH);
        AUTO_FREE char *label = terminal_line(json_get_string(finding, "label"), DETAIL_WIDTH);
        AUTO_FREE char *detail = terminal_line(json_get_string(finding, "detail"), DETAIL_WIDTH);

        if (shown++ == MAX_CHECKS_SHOWN) {
            printf("  and %zu more, in result.json\n", json_count(findings) - MAX_CHECKS_SHOWN);
            break;
        }
        printf("  %s%s%s%s%s", style.bad, key, style.plain, *label ? ": " : "", label);
        if (group.count > 1)
            printf(" (%.0f of %zu)", json_get_number(finding, "count", 0), group.count);
        printf("\n      %s%s%s\n", style.dim, detail, style.plain);
    }
}

static void print_loss(const struct loss *loss, const char *folder, struct style style)
{
    AUTO_FREE char *explained = loss_explain(loss);
    AUTO_FREE char *evidence = loss_evidence(loss);
    AUTO_FREE char *path = xasprintf("%s/%s", folder ?: "", evidence);
    AUTO_FREE char *cause = terminal_line(loss->cause, DETAIL_WIDTH);
    AUTO_FREE char *what = terminal_line(explained, DETAIL_WIDTH);
    AUTO_FREE char *shown_path = terminal_line(path, SIZE_MAX);
    AUTO_FREE char *where = loss->scenarios > 1
                                ? xasprintf("%zu scenarios", loss->scenarios)
                                : terminal_line(loss->entry->scenario, DETAIL_WIDTH);

    printf("  %s%.4f  %s%s, in %s (%zu episode%s)\n          %s\n", style.bad, loss->lost, cause,
           style.plain, where, loss->episodes, loss->episodes == 1 ? "" : "s", what);
    if (folder)
        printf("          %s%s%s\n", style.dim, shown_path, style.plain);
}

static void print_losses(struct losses losses, size_t shown, const char *folder, struct style style)
{
    double rest = 0;

    if (losses.count)
        printf("%sWhat cost most%s\n", style.bold, style.plain);
    for (size_t i = 0; i < losses.count; i++)
        if (i < shown)
            print_loss(&losses.items[i], folder, style);
        else
            rest += losses.items[i].lost;
    if (shown < losses.count)
        printf("  %.4f  to %zu more, under \"losses\" in result.json\n", rest,
               losses.count - shown);
    if (losses.count)
        putchar('\n');
}

static void print_interim(const struct result *result)
{
    struct interim interim = result_interim(result->entries, result->entry_count);

    if (interim.scored)
        printf("So far %zu of %zu episodes are scored, with a mean quality of %.4f.\n",
               interim.scored, result->entry_count, interim.mean_quality);
    if (interim.spent_usd > 0)
        printf("It has spent $%.4f.\n", interim.spent_usd);
}

static void print_no_score(const struct result *result, struct style style)
{
    const struct must_beat *must_beat = &result->must_beat;

    printf("\n%sNo score%s: ", style.bold, style.plain);
    if (must_beat->beaten == MAYBE_NO)
        printf("stopped early, as the pack can reach at most %.4f and had to beat %g.\n",
               must_beat->best_possible, must_beat->score);
    else if (result->shard.complete == MAYBE_YES)
        puts("this slice is done, and trajrun merge joins it to the others.");
    else
        puts("not every episode could be scored, through no fault of the pack.");
}

static void print_unloaded(const struct result *result)
{
    size_t count = 0;

    for (size_t i = 0; i < result->entry_count; i++)
        count += result->entries[i]->skill_loaded == MAYBE_NO;
    if (count)
        printf(
            "\nThe agent never loaded the skill in %zu of %zu episodes. It chooses by the name and "
            "description in the front matter.\n",
            count, result->entry_count);
}

static void print_totals(const struct result *result, struct style style)
{
    const struct evaluation *evaluation = &result->evaluation;
    double cost = evaluation->total_cost_usd;
    double error = evaluation->standard_error;

    if (!result->complete) {
        print_no_score(result, style);
        print_interim(result);
        return;
    }
    printf("\n%sScore %.4f of %zu%s  (mean %.4f, composite %.4f), %s", style.bold,
           evaluation->final_score, result->scenarios.count, style.plain, evaluation->mean_quality,
           evaluation->composite_score,
           evaluation->qualified == MAYBE_YES ? "qualified" : "not qualified");
    if (cost > 0)
        printf(", cost $%.4f", cost);
    putchar('\n');
    if (!isnan(error))
        printf("Standard error %.4f over %lld repeats%s\n", error, result->repeats,
               error > 0 ? "" : ": no variance seen, so noise cannot be estimated");
}

void table_print(const struct result *result, struct table_view view)
{
    struct style style = terminal_style(STDOUT_FILENO);
    int width = (int)strlen("SCENARIO");
    AUTO_LOSSES struct losses losses = losses_of(result);
    size_t shown = MIN(losses.count, view.lists_checks ? MAX_CHECKS_SHOWN : MAX_LOSSES_SHOWN);
    struct group group;

    for (size_t i = 0; i < result->scenarios.count; i++)
        width = MAX(width, (int)text_length(result->scenarios.items[i]));
    print_losses(losses, shown, view.folder, style);
    printf("%s%-*s  QUALITY%s   PASSED     POINTS   GATE  TURNS    TOKENS      USD  END%s\n",
           style.bold, width, "SCENARIO", has_repeats(result) ? "  STD ERR" : "", style.plain);
    for (size_t i = 0; (group = group_at(result, i)).count; i += group.count)
        print_row(result, group, width, style);
    for (size_t i = 0; (group = group_at(result, i)).count; i += group.count)
        print_findings(group, view.lists_checks, (struct losses){ losses.items, shown }, style);
    print_unloaded(result);
    print_totals(result, style);
    fflush(stdout);
}

void table_print_outcome(const struct run_outcome *outcome, struct table_view view)
{
    if (outcome->result)
        table_print(outcome->result, view);
    else
        table_print_packs(outcome->index);
}
