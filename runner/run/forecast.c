#include "runner/run/forecast.h"

#include "common/file.h"
#include "runner/report/terminal.h"
#include "sandbox/cache.h"

#include <math.h>
#include <sys/resource.h>
#include <sys/time.h>

/* A mean stands for at most this many episodes, so that it follows a change of price or of skill.
 */
#define MEMORY 20.0

/* NULL for a scripted model, or if there is no cache. The caller frees it. */
static char *history_path(const struct setup *setup)
{
    const struct model_settings *model = &setup->plan.model;
    AUTO_FREE char *key = xasprintf("%s\n%s", model->model ?: "", agent_label(setup->agent));
    AUTO_FREE char *dir = model->base_url ? cache_dir("costs", &(struct error){ 0 }) : NULL;

    return dir ? path_join(dir, hash_bytes(key, strlen(key)).hex) : NULL;
}

/* {SCENARIO: {episodes, usd, seconds, cpu_seconds}}, which the caller owns. */
static cJSON *read_history(const char *path)
{
    AUTO_JSON cJSON *history =
        path ? json_read_file(AT_FDCWD, path, 16 * MIB, 0, &(struct error){ 0 }) : NULL;

    return cJSON_IsObject(history) ? TAKE_PTR(history) : json_object();
}

static double likely_at_once(const struct setup *setup, size_t scenario)
{
    struct demand demand = prepared_demand(&setup->prepared_scenarios[scenario]);

    if (setup->jobs)
        return (double)setup->jobs;
    return fmax(1, fmin((double)machine_free_memory_mb() / (double)demand.memory_mb,
                        machine_cpus() / demand.cpus));
}

struct forecast forecast_of(const struct setup *setup, const size_t *counts)
{
    AUTO_FREE char *path = history_path(setup);
    AUTO_JSON cJSON *history = read_history(path);
    struct forecast forecast = { 0 };
    double cpu_seconds = 0;
    double longest = 0;
    double scale;

    for (size_t i = 0; i < setup->suite->count; i++) {
        const cJSON *means = counts[i] ? json_get(history, setup->suite->scenarios[i].name) : NULL;

        forecast.episodes += counts[i];
        if (!means)
            continue;
        forecast.known += counts[i];
        forecast.usd += (double)counts[i] * json_get_number(means, "usd", NAN);
        forecast.seconds +=
            (double)counts[i] * json_get_number(means, "seconds", 0) / likely_at_once(setup, i);
        cpu_seconds += (double)counts[i] * json_get_number(means, "cpu_seconds", 0);
        longest = fmax(longest, json_get_number(means, "seconds", 0));
    }
    if (!forecast.known)
        return (struct forecast){ forecast.episodes, 0, NAN, NAN };
    scale = (double)forecast.episodes / (double)forecast.known;
    forecast.usd *= scale;
    forecast.seconds = fmax(longest, scale * fmax(forecast.seconds, cpu_seconds / machine_cpus()));
    return forecast;
}

struct forecast forecast_spread(const struct setup *setup, size_t episodes)
{
    size_t scenarios = setup->suite->count;
    AUTO_FREE size_t *counts = xcalloc(scenarios, sizeof(*counts));

    for (size_t i = 0; i < scenarios; i++)
        counts[i] = episodes / scenarios + (i < episodes % scenarios);
    return forecast_of(setup, counts);
}

char *forecast_describe(struct forecast forecast)
{
    struct buf out = { 0 };

    if (!forecast.known)
        return xstrdup(
            "cost and time unknown: this model and agent have not run these scenarios here");
    if (isnan(forecast.usd))
        buf_printf(&out, "about %s; the cost is unknown without --price",
                   terminal_duration(forecast.seconds).text);
    else
        buf_printf(&out, "about $%.*f and %s, by earlier runs", forecast.usd < 0.1 ? 4 : 2,
                   forecast.usd, terminal_duration(forecast.seconds).text);
    if (forecast.known < forecast.episodes)
        buf_printf(&out, " (a guess for %zu of the episodes, whose scenarios are new)",
                   forecast.episodes - forecast.known);
    return buf_take(&out);
}

/* more is like a scenario's item of the history. */
static void blend(cJSON *history, const char *scenario, const cJSON *more, double most_kept)
{
    const cJSON *old = json_get(history, scenario);
    double before = fmin(json_get_number(old, "episodes", 0), most_kept);
    double added = json_get_number(more, "episodes", 1);
    cJSON *means = json_object();

    json_add(means, "episodes", json_number(before + added));
    for (const char *const *key = (const char *[]){ "usd", "seconds", "cpu_seconds", NULL }; *key;
         key++) {
        double new = json_get_number(more, *key, NAN);

        json_add(means, *key,
                 json_number((before * json_get_number(old, *key, new) + added * new) /
                             (before + added)));
    }
    json_set(history, scenario, means);
}

struct machine_time forecast_time_since(struct machine_time before)
{
    struct rusage usage = { 0 };
    struct timeval used;
    cpu_set_t cpus = { 0 };

    getrusage(RUSAGE_CHILDREN, &usage);
    timeradd(&usage.ru_utime, &usage.ru_stime, &used);
    sched_getaffinity(0, sizeof(cpus), &cpus);
    return (struct machine_time){ monotonic_seconds() - before.wall,
                                  (double)used.tv_sec + (double)used.tv_usec / 1e6 - before.own_cpu,
                                  machine_idle_seconds(&cpus) - before.idle_cpu };
}

/* A resumed episode's time leaves out its earlier attempts. */
void forecast_note(struct forecast_notes *notes, const struct entry *entry)
{
    AUTO_JSON cJSON *one = json_object();

    notes->seconds += fmax(entry->seconds, 0);
    if (!entry_is_scored(entry) || entry->attempts > 1)
        return;
    json_add(one, "usd", json_number(entry->usage.cost_usd));
    json_add(one, "seconds", json_number(entry->seconds));
    notes->means = notes->means ?: json_object();
    blend(notes->means, entry->scenario, one, INFINITY);
}

/* Episodes that kept the CPUs full spent their time waiting for each other, which says nothing of
 * a run with more or fewer at once. Each is then taken to need its share of the CPUs, and no more.
 */
static void share_out_cpus(cJSON *means, double all_seconds, struct machine_time taken)
{
    double capacity = taken.wall * machine_cpus();
    bool were_full = taken.own_cpu > capacity / 10 &&
                     fmin(taken.idle_cpu, capacity - taken.own_cpu) < capacity / 4;
    double seconds = json_get_number(means, "seconds", 0);
    double share = seconds / positive_or(all_seconds, INFINITY);

    json_set(means, "cpu_seconds",
             json_number(were_full ? fmin(seconds, share * capacity) : share * taken.own_cpu));
    if (were_full)
        json_set(means, "seconds", json_copy(json_get(means, "cpu_seconds")));
}

void forecast_save(const struct setup *setup, struct forecast_notes *notes,
                   struct machine_time taken)
{
    AUTO_JSON cJSON *seen = TAKE_PTR(notes->means);
    AUTO_FREE char *path = seen ? history_path(setup) : NULL;
    AUTO_JSON cJSON *history = read_history(path);

    if (!path)
        return;
    JSON_EACH(means, seen) {
        share_out_cpus(means, notes->seconds, taken);
        blend(history, means->string, means, MEMORY);
    }
    json_write_file(AT_FDCWD, path, history, &(struct error){ 0 });
}
