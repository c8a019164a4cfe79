#include "runner/run/subnet.h"

#include "common/file.h"
#include "common/log.h"
#include "common/text.h"
#include "runner/suite/subnet_specs.h"
#include "sandbox/image/extract.h"

#include <errno.h>
#include <strings.h>
#include <sys/param.h>

#define DEFAULT_REGISTRY "ghcr.io/trajectoryrl"
#define AGENT_USER "hermes"

enum { DEFAULT_JOBS = 3, AGENT_CPUS = 2, AGENT_MEMORY_MB = 4096 };

int subnet_check_pack(const struct pack *pack, struct error *err)
{
    if (text_is_blank(json_get_string(pack->files, "SKILL.md") ?: ""))
        return error_set(err, "the subnet delivers only SKILL.md, and rejects a pack without one");
    if (json_count(pack->files) > 1)
        log_warning("the subnet delivers only SKILL.md, so the pack's other files are left out");
    return 0;
}

void subnet_take_pack(struct subnet *subnet, const struct pack *pack)
{
    cJSON *files;

    json_free(&subnet->delivered.json);
    subnet->delivered.json = json_object();
    subnet->delivered.files = files = json_add(subnet->delivered.json, "files", json_object());
    subnet->delivered.canonical = pack->canonical;
    json_add(files, "SKILL.md", json_copy(json_get(pack->files, "SKILL.md")));
}

static int read_switch(const char *name, const char *value, bool *on, struct error *err)
{
    static const char *const words[] = { "false", "true", "0", "1", "no", "yes", "off", "on" };

    for (size_t i = 0; i < ARRAY_LEN(words); i++) {
        *on = i % 2;
        if (strcasecmp(words[i], value) == 0)
            return 0;
    }
    return error_set(err, "%s must be true or false, not \"%.40s\"", name, value);
}

/* Validators send this to OpenRouter alone, whose default routing reaches back ends that ignore
 * tools. Another provider gets it only if the user set one of the variables. */
static int add_routing(struct model *model, struct error *err)
{
    static const char require_name[] = "LLM_PROVIDER_REQUIRE_PARAMETERS";
    AUTO_FREE char *require = model_setting(model, require_name);
    AUTO_FREE char *ignore = model_setting(model, "LLM_PROVIDER_IGNORE");
    AUTO_FREE char *names = xstrdup(ignore ?: "ambient");
    bool is_required;
    cJSON *routing;
    cJSON *ignored;

    if (read_switch(require_name, require ?: "true", &is_required, err) < 0)
        return -1;
    if (json_get(model->extra_body, "provider") ||
        !(require || ignore || strstr(model->base_url ?: "", "openrouter.ai")))
        return 0;
    routing = json_add(model->extra_body, "provider", json_object());
    json_add(routing, "require_parameters", json_bool(is_required));
    ignored = json_add(routing, "ignore", json_array());
    for (char *rest = names, *name; (name = strsep(&rest, ", \t"));)
        if (*name)
            json_push(ignored, json_string(name));
    return 0;
}

static int read_jobs(struct subnet *subnet, const struct model *model, struct error *err)
{
    AUTO_FREE char *value = model_setting(model, "PARALLEL_SCENARIO_EVALS");
    char *end = NULL;
    long long jobs = value ? strtoll(value, &end, 10) : DEFAULT_JOBS;

    if (end && *end)
        return error_set(err, "PARALLEL_SCENARIO_EVALS must be a whole number, not \"%.40s\"",
                         value);
    subnet->jobs = MAX(1, jobs);
    return 0;
}

int subnet_configure(struct subnet *subnet, const struct run_options *options, struct model *model,
                     struct error *err)
{
    subnet->is_audit = model->source == MODEL_RECORDED;
    subnet->channel = model_setting(model, "IMAGE_CHANNEL") ?: xstrdup("latest");
    subnet->registry = xstrdup(options->subnet.registry ?: DEFAULT_REGISTRY);
    strlist_add(&subnet->verifier_hosts, "*");
    for (size_t i = 0; i < options->verifier_hosts.count; i++)
        strlist_add(&subnet->verifier_hosts, options->verifier_hosts.items[i]);
    if (!model->extra_body)
        model->settings.extra_body = model->extra_body = json_object();
    /* Validators send no seed, and with require_parameters one would narrow the routing. */
    if (!json_get(model->extra_body, "seed"))
        json_add(model->extra_body, "seed", json_null());
    if (read_jobs(subnet, model, err) < 0)
        return -1;
    /* An audit has the run's own routing. */
    return subnet->is_audit ? 0 : add_routing(model, err);
}

static char *image_name(const struct subnet *subnet, const char *prefix, const char *name)
{
    AUTO_FREE char *last = xasprintf("%s%s:%s", prefix, name, subnet->channel);

    return path_join(subnet->registry, last);
}

static int copy_task(const struct subnet *subnet, const char *name, struct error *err)
{
    AUTO_FREE char *dir = xasprintf(SUBNET_BENCH_DIR "/scenarios/%s", name);
    AUTO_TREE struct tree files = { 0 };

    if (image_extract(subnet->base, dir, GIB, &files, err) < 0)
        return -1;
    return tree_write(&files, subnet->tasks.lock_fd, name, err);
}

static int copy_tasks(struct subnet *subnet, const char *base_name, const struct strlist *names,
                      const struct image_policy *policy, struct failure *failure)
{
    struct error *err = &failure->err;

    failure->kind = ERROR_USAGE;
    if (image_check_names(base_name, &(struct image_build){ 0 }, err) < 0)
        return -1;
    failure->kind = ERROR_SANDBOX;
    subnet->base = image_obtain(base_name, NULL, policy, err);
    if (!subnet->base || scratch_make(&subnet->tasks, err) < 0)
        return -1;
    for (size_t i = 0; i < names->count; i++) {
        if (copy_task(subnet, names->items[i], err) == 0)
            continue;
        if (err->errnum != ENOENT)
            return error_wrap(err, "%s", base_name);
        failure->kind = ERROR_SUITE;
        return error_set(err, "%s has no task %s; check IMAGE_CHANNEL and --spec-number", base_name,
                         names->items[i]);
    }
    return 0;
}

static void replace(char **member, char *value)
{
    free(*member);
    *member = value;
}

/* Validators take from task.toml only the timeouts and the deliverable. */
static void adjust_task(const struct subnet *subnet, struct scenario *scenario)
{
    struct task *task = scenario->task;
    struct task_environment *environment = &task->environment;
    struct task_environment theirs = { TAKE_PTR(environment->dir),
                                       .has_dockerfile = environment->has_dockerfile,
                                       .docker_image =
                                           image_name(subnet, "scenario-", scenario->name),
                                       .cpus = AGENT_CPUS, .memory_mb = AGENT_MEMORY_MB };

    task_environment_clear(environment);
    *environment = theirs;
    replace(&task->agent_user, xstrdup(AGENT_USER));
    replace(&task->verifier_user, xstrdup("root"));
    strlist_free(&task->verifier_env);
    task->image_has_tests = false;
}

/* Each of the spec's tasks must be there, even if --scenario runs only some. */
static struct suite *load_chosen(const char *dir, const struct strlist *names,
                                 const struct run_options *options, struct error *err)
{
    struct suite *suite =
        suite_load_choice(dir, &(struct suite_choice){ names, &options->excluded }, err);

    if (suite && options->scenarios.count) {
        suite_free(suite);
        suite = suite_load_choice(
            dir, &(struct suite_choice){ &options->scenarios, &options->excluded }, err);
    }
    for (size_t i = 0; suite && i < suite->count; i++) {
        if (suite->scenarios[i].task && !suite->scenarios[i].task->step_name &&
            strlist_has(names, suite->scenarios[i].name))
            continue;
        error_format(err, "%s is not a task of the spec", suite->scenarios[i].name);
        suite_free(TAKE_PTR(suite));
    }
    return suite;
}

static int choose_tasks(struct subnet *subnet, const struct run_options *options,
                        struct strlist *names, struct error *err)
{
    subnet->spec_number = options->subnet.spec_number;
    /* A run with no spec number was given a plain list, which its auditor may not have. */
    if (subnet->is_audit && !subnet->spec_number && !options->subnet.scenarios_from)
        return specs_take(&options->scenarios, names, err);
    return specs_choose(options->subnet.scenarios_from, &subnet->spec_number, names, err);
}

struct suite *subnet_load_suite(struct subnet *subnet, const struct run_options *options,
                                struct failure *failure)
{
    AUTO_FREE char *base_name = image_name(subnet, "", "sandbox-agent");
    struct image_policy policy = options->images;
    AUTO_STRLIST struct strlist names = { 0 };
    struct suite *suite;

    failure->kind = ERROR_USAGE;
    policy.checks_tags = true;
    if (choose_tasks(subnet, options, &names, &failure->err) < 0 ||
        (!options->suite && copy_tasks(subnet, base_name, &names, &policy, failure) < 0))
        return NULL;
    failure->kind = ERROR_SUITE;
    suite = load_chosen(options->suite ?: subnet->tasks.path, &names, options, &failure->err);
    for (size_t i = 0; suite && i < suite->count; i++)
        adjust_task(subnet, &suite->scenarios[i]);
    if (suite && !options->suite)
        replace(&suite->dir, TAKE_PTR(base_name));
    return suite;
}

void subnet_adjust_scenario(struct prepared_scenario *prepared)
{
    struct limits *verifier = &prepared->verifier_limits;

    prepared->masked_dir = SUBNET_BENCH_DIR;
    /* Validators set none. But a verifier may run the deliverable, which must not be able to take
     * the machine down and so go unscored. */
    verifier->memory_mb = MAX(verifier->memory_mb, MIN(16384, machine_free_memory_mb() / 2));
    verifier->cpus = MAX(verifier->cpus, machine_cpus());
    verifier->processes = MAX(verifier->processes, 4096);
}

void subnet_free(struct subnet *subnet)
{
    scratch_remove(&subnet->tasks);
    image_free(subnet->base);
    json_free(&subnet->delivered.json);
    strlist_free(&subnet->verifier_hosts);
    free(subnet->channel);
    free(subnet->registry);
    *subnet = (struct subnet){ 0 };
}
