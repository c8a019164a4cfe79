#include "runner/episode/episode.h"

#include "common/file.h"
#include "common/text.h"
#include "runner/episode/agent_skill.h"
#include "runner/episode/entry_new.h"
#include "runner/episode/kind.h"
#include "runner/record/folder.h"
#include "runner/record/receipt.h"
#include "runner/report/atif.h"
#include "verifiers/score.h"

#include <event2/event.h>
#include <math.h>

static int prepare(struct episode *episode, bool is_synced, struct error *err)
{
    const struct episode_context *context = &episode->context;

    if (attempt_begin(context->dir_fd, is_synced, &episode->attempt, err) < 0)
        return -1;
    episode->world = context->prepared->kind->open_world(context->prepared, context->seed, err);
    if (!episode->world)
        return -1;
    episode->session = jail_session_plan(context, ROLE_AGENT);
    return 0;
}

static int collect(struct episode *episode, struct error *err)
{
    AUTO_BUF struct buf answer = { 0 };

    text_to_bytes(episode->agent.answer, &answer);
    if (file_write(episode->context.dir_fd, "answer.txt", answer.data, answer.len, err) < 0)
        return -1;
    /* The score must follow from the file, which cannot hold a lone surrogate. */
    free(episode->agent.answer);
    episode->agent.answer = text_from_bytes(buf_string(&answer), answer.len);
    if (ending_is_fault(&episode->agent.ending))
        return 0;
    return episode->context.prepared->kind->collect(episode, err);
}

static int write_trajectory(const struct episode *episode, struct error *err)
{
    const struct episode_context *context = &episode->context;
    const struct plan *plan = context->prepared->plan;
    const char *name = context->prepared->scenario->name;
    AUTO_JSON cJSON *agent = agent_describe(plan->agent);
    struct atif_subject subject = { name, context->seed, agent, plan->model.model,
                                    plan->plays_reference };

    return atif_write(context->dir_fd, &subject, err);
}

static int write_receipt(const struct episode *episode, struct error *err)
{
    const struct episode_context *context = &episode->context;
    const struct plan *plan = context->prepared->plan;
    enum end end = episode->agent.ending.end;
    struct receipt receipt = { .pack_files = pack_delivered_digest(plan->pack, plan->is_subnet),
                               .seed = context->seed,
                               .end = end,
                               .quality = end_is_scored(end) ? episode->grade->quality : NAN };

    return receipt_write(context->dir_fd, receipt, err);
}

static int write_entry(struct episode *episode, double seconds, struct error *err)
{
    const struct agent_outcome *agent = &episode->agent;
    const struct plan *plan = episode->context.prepared->plan;
    const char *skill = plan->pack ? json_get_string(plan->pack->files, "SKILL.md") : NULL;
    AUTO_ENTRY struct entry *entry =
        entry_new(episode->context.prepared, episode->context.seed, &agent->ending);

    if (entry_is_scored(entry))
        entry_set_grade(entry, TAKE_PTR(episode->grade));
    if (skill && entry_is_scored(entry) && agent_kind(plan->agent) == AGENT_PROFILE)
        entry->skill_loaded = agent_skill_was_loaded(episode->context.dir_fd, skill,
                                                     agent_installs_skill(plan->agent));
    entry->usage = agent->usage;
    entry->attempts = episode->attempt.number;
    entry->seconds = score_round(seconds, 3);
    JSON_EACH(note, episode->notes)
        strlist_add(&entry->deliverable_notes, cJSON_GetStringValue(note) ?: "");
    if (folder_write_entry(episode->context.dir_fd, ENTRY_FILE, entry, episode->attempt.is_synced,
                           err) < 0)
        return -1;
    if (entry_is_scored(entry))
        attempt_conclude(episode->context.dir_fd);
    return 0;
}

static void release(struct episode *episode)
{
    const struct prepared_scenario *prepared = episode->context.prepared;

    prepared->kind->close_world(prepared, episode->world);
    agent_outcome_free(&episode->agent);
    attempt_free(&episode->attempt);
    json_free(&episode->notes);
    grade_free(&episode->grade);
    step_grades_free(&episode->steps);
    event_base_free(episode->context.base);
}

void episode_run(const struct prepared_scenario *prepared, long long seed, int dir_fd,
                 bool is_synced, struct worker_status *worker_status)
{
    struct episode episode = { { prepared, must_allocate(event_base_new()), seed, dir_fd },
                               .agent.usage = episode_usage_unknown() };
    struct ending *ending = &episode.agent.ending;
    double started = monotonic_seconds();
    struct error err = { 0 };
    int result = prepare(&episode, is_synced, &err);

    if (result == 0 && !attempt_restore_work(&episode.attempt, &episode.agent, &episode.notes)) {
        agent_run(&(struct agent_job){ &episode.session, episode.world, &episode.attempt.recording,
                                       worker_status, &episode },
                  &episode.agent);
        result = collect(&episode, &err);
    }
    worker_status->is_verifying = result == 0 && !ending_is_fault(ending);
    if (worker_status->is_verifying)
        result = prepared->kind->grade(&episode, &err);
    if (result < 0)
        ending_set(ending, END_SANDBOX, "%s", err.message);
    episode.context.prepared = prepared;
    if (episode.session.jail)
        jail_abandon(episode.session.jail);
    if (write_trajectory(&episode, &err) < 0 || write_receipt(&episode, &err) < 0)
        ending_set(ending, END_SANDBOX, "%s", err.message);
    jail_session_close(&episode.session);
    if (is_synced && dir_sync_tree(dir_fd, &err) < 0)
        ending_set(ending, END_SANDBOX, "%s", err.message);
    if (write_entry(&episode, monotonic_seconds() - started, &err) < 0) {
        ending_set(ending, END_SANDBOX, "%s", err.message);
        worker_status->ending = *ending;
    }
    release(&episode);
}
