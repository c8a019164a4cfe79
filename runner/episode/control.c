#include "runner/episode/control.h"

#include "runner/episode/deliverables.h"
#include "runner/episode/furnish.h"
#include "runner/episode/verifier.h"

#include <math.h>
#include <sys/mman.h>
#include <sys/param.h>

#define LOG_NAME "control.log"

/* Leaves the cell as the reference, or an idle agent, would. */
static int do_the_work(struct cell *cell, const struct rehearsal *rehearsal, struct error *err)
{
    const struct stage *stage = cell->site->stage;
    struct workspace workspace = { 0 };
    int result = furnish_for_agent(cell, NULL, &workspace, err);
    AUTO_FREE char *command = NULL;

    workspace_free(&workspace);
    if (result < 0 || (!rehearsal->is_idle && !(command = furnish_solution(cell, err))) ||
        cell_open(cell, NULL, err) < 0)
        return -1;
    if (!command)
        return rehearsal->given_fd < 0
                   ? 0
                   : deliverables_deliver(stage, cell->jail, rehearsal->given_fd, err);
    blueprint_run_shell(&cell->blueprint, command);
    if (cell_start(cell, cell_command(cell), LOG_NAME, err) < 0)
        return -1;
    /* A short --timeout is meant for the agent. */
    watch_wait(&cell->watch, MAX(stage->limits.seconds, stage->task->agent_timeout_sec));
    return 0;
}

static int collect(struct cell *cell, int tar_fd, struct error *err)
{
    AUTO_STRLIST struct strlist notes = { 0 };

    jail_kill(cell->jail);
    return deliverables_collect(cell->site->stage, cell->jail, tar_fd, &notes, err);
}

static int hand_over(struct cell *cell, struct work *work, struct error *err)
{
    if (!cell->site->stage->task->separate_verifier) {
        work->jail = cell->jail;
        return 0;
    }
    work->tar_fd = memfd_create("output.tar", MFD_CLOEXEC);
    return collect(cell, work->tar_fd, err);
}

static void suggest_flags(struct buf *message, const char *who, const char *flag,
                          const struct strlist *refused)
{
    if (refused->count)
        buf_printf(message,
                   "\nThe %s was refused the network. To allow what it asked for, add:", who);
    for (size_t i = 0; i < refused->count; i++)
        buf_printf(message, " %s %s", flag, refused->items[i]);
}

static void judge(const struct cell *cell, bool has_reference, const struct verdict *verdict,
                  const struct strlist *refused, struct control *control)
{
    const struct stage *stage = cell->site->stage;
    double quality = json_get_number(verdict->grade, "quality", 0);
    AUTO_BUF struct buf message = { 0 };

    /* A bare 0 is what an idle agent should get, unless the verifier was kept from its downloads.
     */
    if (has_reference ? quality > 0
                      : verdict->grade && !(*verdict->doubt.message && verdict->refused.count)) {
        control->quality = has_reference ? quality : NAN;
        if (has_reference && streq(json_get_string(verdict->grade, "report"), "ctrf"))
            control->total = (size_t)json_get_number(verdict->grade, "total", 0);
        return;
    }
    buf_printf(&message, "the verifier of %s fails on %s: %.700s", stage->scenario->name,
               has_reference ? "the reference solution" : "an idle agent",
               *verdict->doubt.message ? verdict->doubt.message : "it gave a score of 0");
    if (has_reference && cell->watch.ending.end != END_FINISHED)
        buf_printf(&message, "\nThe reference itself failed: %s", cell->watch.ending.why.message);
    suggest_flags(&message, "verifier", "--verifier-host", &verdict->refused);
    suggest_flags(&message, "reference", "--agent-host", refused);
    ending_set(&control->fault, END_VERIFIER, "%s", message.data);
}

cJSON *control_rehearse(const struct site *site, struct rehearsal rehearsal,
                        struct control *control)
{
    AUTO_CELL struct cell cell = { 0 };
    AUTO_STRLIST struct strlist refused = { 0 };
    AUTO_VERDICT struct verdict verdict = { 0 };
    struct work work = { .tar_fd = -1 };
    struct error err = { 0 };
    /* The pack's files are no part of a control. */
    struct plan plan = *site->stage->plan;
    struct stage stage = *site->stage;
    struct site own = { &stage, site->base, site->seed, site->dir_fd };

    *control = (struct control){ .quality = NAN };
    plan.pack = NULL;
    stage.plan = &plan;
    cell = cell_plan(&own, ROLE_REFERENCE);
    if (do_the_work(&cell, &rehearsal, &err) < 0 || hand_over(&cell, &work, &err) < 0)
        ending_set(&control->fault, END_SANDBOX, "%s", err.message);
    cell_close_proxy(&cell, &refused);
    if (ending_is_fault(&cell.watch.ending))
        ending_merge(&control->fault, &cell.watch.ending);
    if (!control->fault.end) {
        verdict = verifier_run(&own, work, LOG_NAME);
        ending_merge(&control->fault, &verdict.fault);
    }
    if (!control->fault.end && rehearsal.kept_fd >= 0 &&
        collect(&cell, rehearsal.kept_fd, &err) < 0)
        ending_set(&control->fault, END_SANDBOX, "%s", err.message);
    if (!control->fault.end)
        judge(&cell, !rehearsal.is_idle, &verdict, &refused, control);
    close_fd(&work.tar_fd);
    return TAKE_PTR(verdict.grade);
}

struct control control_run(const struct site *site)
{
    struct control control;
    cJSON *grade = control_rehearse(
        site, (struct rehearsal){ !site->stage->task->has_solution, -1, -1 }, &control);

    json_free(&grade);
    return control;
}
