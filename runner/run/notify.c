#include "runner/run/notify.h"

#include "runner/run/events.h"
#include "runner/run/metrics.h"
#include "runner/run/progress.h"

struct notifier notify_open(const struct setup *setup)
{
    metrics_describe(setup->metrics, setup->plan.model.model, agent_label(setup->agent));
    return (struct notifier){ setup, progress_new(setup->suite, setup->options->is_quiet) };
}

void notify_episode_kept(struct notifier *notifier, size_t slot, const struct entry *entry)
{
    metrics_episode_kept(notifier->setup->metrics);
    progress_episode_kept(notifier->progress, slot_scenario(notifier->setup, slot), entry);
}

void notify_episode_expected(struct notifier *notifier, size_t slot)
{
    metrics_episode_expected(notifier->setup->metrics);
    progress_episode_expected(notifier->progress, slot_scenario(notifier->setup, slot));
}

void notify_run_started(struct notifier *notifier, struct pack_run *run)
{
    const struct suite *suite = notifier->setup->suite;
    cJSON *scenarios;
    cJSON *event;

    if (run->has_begun)
        return;
    run->has_begun = true;
    event = event_about_pack("run_started", run->pack_hash);
    scenarios = json_add(event, "scenarios", json_array());
    for (size_t i = 0; i < suite->count; i++)
        json_push(scenarios, json_string(suite->scenarios[i].name));
    json_add(event, "episodes", json_number((double)run->left));
    json_add(event, "kept", json_number((double)run->kept));
    events_send(notifier->setup->events, event);
}

static void send_episode_event(const struct pack_run *run, const char *name, size_t slot,
                               const struct entry *entry)
{
    const struct setup *setup = run->setup;
    cJSON *event;

    if (!setup->events)
        return;
    event = event_about_pack(name, run->pack_hash);
    json_add(event, "scenario",
             json_string(setup->suite->scenarios[slot_scenario(setup, slot)].name));
    json_add(event, "seed", json_number((double)slot_seed(setup, slot)));
    if (entry)
        json_add(event, "episode", entry_to_json(entry));
    events_send(setup->events, event);
}

void notify_episode_started(struct notifier *notifier, struct pack_run *run, size_t slot)
{
    notify_run_started(notifier, run);
    if (notifier->began.wall <= 0)
        notifier->began = forecast_time_since((struct machine_time){ 0 });
    run->states[slot] = SLOT_RUNNING;
    metrics_episode_started(notifier->setup->metrics);
    send_episode_event(run, "episode_started", slot, NULL);
}

void notify_episode_verifying(struct pack_run *run, size_t slot,
                              const struct worker_status *worker_status)
{
    if (!worker_status->is_verifying || run->states[slot] != SLOT_RUNNING)
        return;
    run->states[slot] = SLOT_VERIFYING;
    send_episode_event(run, "episode_verifying", slot, NULL);
}

void notify_episode_running(struct notifier *notifier, struct pack_run *run, size_t slot,
                            const struct worker_status *worker_status)
{
    progress_episode_running(notifier->progress, slot_scenario(notifier->setup, slot),
                             worker_status);
    notify_episode_verifying(run, slot, worker_status);
}

void notify_episode_done(struct notifier *notifier, const struct pack_run *run, size_t slot,
                         const struct entry *entry)
{
    progress_episode_ended(notifier->progress, slot_scenario(notifier->setup, slot),
                           pack_run_is_alone(run) ? NULL : run->pack_hash, entry);
    forecast_note(&notifier->notes, entry);
    metrics_episode_done(notifier->setup->metrics, entry);
    send_episode_event(run, "episode_done", slot, entry);
}

void notify_flush_files(struct notifier *notifier)
{
    events_flush(notifier->setup->events);
    metrics_flush(notifier->setup->metrics);
}

void notify_flush(struct notifier *notifier)
{
    progress_draw(notifier->progress);
    notify_flush_files(notifier);
}

void notify_close(struct notifier *notifier)
{
    progress_free(TAKE_PTR(notifier->progress));
    forecast_save(notifier->setup, &notifier->notes, forecast_time_since(notifier->began));
}

void notify_run_done(struct notifier *notifier, struct pack_run *run, const struct result *result)
{
    static const char *const keys[] = { "complete", "evaluation", "error",
                                        "shard",    "must_beat",  NULL };
    AUTO_JSON cJSON *totals = result_pick(result, keys);
    cJSON *event;

    notify_run_started(notifier, run);
    metrics_run_done(notifier->setup->metrics, result, pack_run_is_alone(run));
    event = event_about_pack("run_done", run->pack_hash);
    JSON_EACH(member, totals)
        json_add(event, member->string, json_copy(member));
    events_send(notifier->setup->events, event);
}
