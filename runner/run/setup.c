#include "runner/run/setup.h"

#include "common/file.h"
#include "common/hash.h"
#include "common/interrupt.h"
#include "common/log.h"
#include "runner/episode/kind.h"
#include "runner/gateway/transport.h"
#include "runner/net/hosts.h"
#include "runner/pack/front_matter.h"
#include "runner/pack/policy.h"
#include "runner/record/folder.h"
#include "runner/run/machine_setup.h"
#include "runner/run/source.h"
#include "runner/run/stored_settings.h"
#include "runner/run/verifier_preflight.h"
#include "sandbox/rlimits.h"

/* A user who asks for more processes than this wants whatever the host allows. */
enum { MOST_CHECKED_PROCESSES = 65536 };

/* Beside an installed program, or else in the checkout that it was built from. */
char *find_bundled_suite(void)
{
    AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
    AUTO_FREE char *folder = path_dir(program ? program : "");
    AUTO_FREE char *installed = path_join(folder, "../share/trajrun");
    char *found = realpath(installed, NULL);

    return found ? found : xstrdup(TRAJRUN_SOURCE_DIR);
}

static int check_hosts(const char *flag, const struct strlist *rules, struct error *err)
{
    for (size_t i = 0; i < rules->count; i++)
        if (hosts_check_rule(rules->items[i], err) < 0)
            return error_wrap(err, "%s", flag);
    return 0;
}

/* A bare NAME is the user's way to ask for the host's value. */
static int read_task_env(const struct strlist *typed, struct strlist *env, struct error *err)
{
    for (size_t i = 0; i < typed->count; i++) {
        const char *equals = strchr(typed->items[i], '=');
        AUTO_FREE char *name = xstrndup(typed->items[i], strcspn(typed->items[i], "="));
        const char *value = equals ? equals + 1 : model_getenv(name);

        if (!*name || !value)
            return error_set(err, "--task-env %s: give NAME=VALUE, or a NAME that is set here",
                             name);
        strlist_set_variable(env, name, value);
    }
    return 0;
}

int setup_check_flags(const struct run_options *options, struct error *err)
{
    AUTO_STRLIST struct strlist env = { 0 };

    if (options->hash && !options->pack)
        return error_set(err, "--hash needs a pack");
    if (options->hash && !hash_is_hex(options->hash))
        return error_set(err, "--hash takes the 64 hexadecimal digits that \"pack hash\" prints");
    if (fetch_check_policy(&options->fetch, err) < 0 ||
        check_hosts("--agent-host", &options->agent_hosts, err) < 0 ||
        check_hosts("--verifier-host", &options->verifier_hosts, err) < 0 ||
        check_hosts("--service-host", &options->service_hosts, err) < 0 ||
        image_policy_check(&options->images, err) < 0)
        return -1;
    return read_task_env(&options->task_env, &env, err);
}

static int check_usage(struct setup *setup, struct error *err)
{
    const struct run_options *options = setup->options;
    struct agent_choice agent = options->agent;

    if (options->subnet.is_on && !agent.name && !agent.command)
        agent.name = "hermes";
    if (!options->subnet.is_on &&
        (options->subnet.spec_number || options->subnet.scenarios_from || options->subnet.registry))
        return error_set(err, "--spec-number, --scenarios-from and --registry go with --subnet");
    setup->agent = agent_load(&agent, err);
    if (!setup->agent)
        return -1;
    if (setup_check_flags(options, err) < 0)
        return -1;
    return read_task_env(&options->task_env, &setup->task_env, err);
}

static void take_pack(struct setup *setup, struct pack *pack)
{
    setup->pack = pack;
    if (setup->options->subnet.is_on)
        subnet_take_pack(&setup->subnet, pack);
}

static const struct pack *delivered_pack(const struct setup *setup)
{
    return setup->subnet.delivered.json ? &setup->subnet.delivered : setup->pack;
}

static int load_pack(struct setup *setup, struct failure *failure)
{
    const struct run_options *options = setup->options;
    struct pack *pack = source_load(options->pack, options->hash, options, failure);

    if (!pack)
        return -1;
    take_pack(setup, pack);
    setup->source = source_name(options->pack, pack->hash.hex);
    return 0;
}

int setup_take_pack(struct setup *setup, const char *canonical, struct error *err)
{
    struct pack *pack = pack_from_canonical(canonical, err);

    if (!pack)
        return -1;
    pack_free(setup->pack);
    take_pack(setup, pack);
    setup->plan.pack = delivered_pack(setup);
    return 0;
}

/* A checkout, or an installed suite, may well lie under /usr. So may another copy of trajrun, with
 * the same solutions. */
static void list_hidden(struct setup *setup)
{
    static const char *const copies[] = { "/usr/share/trajrun", "/usr/share/doc/trajrun",
                                          "/usr/local/share/trajrun",
                                          "/usr/local/share/doc/trajrun" };
    const struct run_options *options = setup->options;
    const char *paths[] = {
        setup->suite->dir, options->output,          FOLDER_DEFAULT_PARENT,
        options->env_file, MODEL_DEFAULT_ENV_FILE,   MODEL_SUBNET_ENV_FILE,
        getenv("HOME"),    getenv("XDG_CACHE_HOME"),
    };

    for (size_t i = 0; i < ARRAY_LEN(paths); i++)
        if (paths[i])
            strlist_add(&setup->hidden, paths[i]);
    for (size_t i = 0; i < ARRAY_LEN(copies); i++)
        if (dir_exists(AT_FDCWD, copies[i]))
            strlist_add_unique(&setup->hidden, copies[i]);
}

static struct plan make_plan(const struct setup *setup)
{
    const struct run_options *options = setup->options;

    return (struct plan){
        .pack = delivered_pack(setup),
        .model = setup->model.settings,
        .plays_reference = setup->model.is_reference,
        .agent = setup->agent,
        .settings = options->episode,
        .is_subnet = options->subnet.is_on,
        .scoring_version = options->resume ? stored_scoring_version(options->output, setup->suite)
                                           : (int)options->scoring_version,
        .agent_hosts = &options->agent_hosts,
        .service_hosts = &options->service_hosts,
        .accepted_references = &options->accepted_references,
        .verifier_hosts =
            options->subnet.is_on ? &setup->subnet.verifier_hosts : &options->verifier_hosts,
        .task_env = &setup->task_env,
        .hidden = &setup->hidden,
    };
}

static int load_suite_and_model(struct setup *setup, struct failure *failure)
{
    const struct run_options *options = setup->options;
    AUTO_FREE char *dir = options->suite ? xstrdup(options->suite) : find_bundled_suite();
    struct suite_choice choice = { &options->scenarios, &options->excluded, refusals_add,
                                   &setup->refusals };

    failure->kind = ERROR_SUITE;
    setup->suite = setup->only ? suite_load_listed(dir, setup->only, &failure->err)
                               : suite_load_choice(dir, &choice, &failure->err);
    if (!setup->suite)
        return -1;
    failure->kind = ERROR_USAGE;
    if (model_choose(options, &setup->model, &failure->err) == 0)
        return 0;
    if (!setup->refusals.names.count)
        return -1;
    failure->kind = ERROR_SUITE;
    return setup_conclude(setup, &failure->err);
}

/* Here the settings come first: they name the image to pull the tasks from. */
static int load_subnet(struct setup *setup, struct failure *failure)
{
    failure->kind = ERROR_USAGE;
    if (model_choose(setup->options, &setup->model, &failure->err) < 0 ||
        subnet_configure(&setup->subnet, setup->options, &setup->model, &failure->err) < 0)
        return -1;
    setup->suite = subnet_load_suite(&setup->subnet, setup->options, failure);
    return setup->suite ? 0 : -1;
}

int setup_conclude(struct setup *setup, struct error *err)
{
    size_t others = 0;

    for (size_t i = 0; i < setup->suite->count; i++)
        others += !strlist_has(&setup->refusals.names, setup->suite->scenarios[i].name);
    return refusals_conclude(&setup->refusals, setup->surveys_all && others, err);
}

/* With no task, it gets no control. */
static void refuse(struct setup *setup, struct prepared_scenario *prepared, enum error_kind kind,
                   const struct error *why)
{
    setup->refusal_kind = setup->refusals.names.count ? setup->refusal_kind : kind;
    refusals_add(&setup->refusals, prepared->scenario->name, why);
    prepared->task = NULL;
}

/* Returns how many tasks are left. */
static size_t prepare_scenarios(struct setup *setup)
{
    size_t tasks = 0;

    setup->refusal_kind = ERROR_SUITE;
    setup->prepared_scenarios =
        xcalloc(setup->suite->count + 1, sizeof(*setup->prepared_scenarios));
    for (size_t i = 0; i < setup->suite->count; i++) {
        struct prepared_scenario *prepared = &setup->prepared_scenarios[i];
        struct error why = { 0 };

        if (prepared_init(prepared, &setup->plan, &setup->suite->scenarios[i], &why) < 0)
            refuse(setup, prepared, ERROR_SUITE, &why);
        else if (setup->options->subnet.is_on)
            subnet_adjust_scenario(prepared);
        tasks += prepared->task != NULL;
    }
    return tasks;
}

static int check_accepted(const struct setup *setup, struct error *err)
{
    const struct strlist *globs = &setup->options->accepted_references;

    for (size_t i = 0; i < globs->count && !setup->refusals.names.count; i++) {
        bool is_found = false;

        for (size_t j = 0; j < setup->suite->count; j++)
            is_found |= suite_matches(&(struct strlist){ &globs->items[i], 1 },
                                      setup->suite->scenarios[j].name);
        if (!is_found)
            return error_set(err, "--accept-reference: no scenario of the run matches \"%.200s\"",
                             globs->items[i]);
    }
    return 0;
}

void setup_warn_of_pack(const struct setup *setup, const struct pack *pack)
{
    AUTO_STRLIST struct strlist tools = { 0 };
    AUTO_STRLIST struct strlist warnings = { 0 };

    for (const char *const *name = tool_names; *name; name++)
        strlist_add(&tools, *name);
    for (size_t i = 0; i < setup->suite->count; i++)
        if (setup->suite->scenarios[i].workplace)
            workplace_list_own_tools(setup->suite->scenarios[i].workplace, &tools);
    policy_warnings(json_get(pack->json, "tool_policy"), (const char *const *)tools.items,
                    &warnings);
    if (setup->agent && agent_installs_skill(setup->agent))
        front_matter_warnings(json_get_string(pack->files, "SKILL.md") ?: "", NULL, &warnings);
    for (size_t i = 0; i < warnings.count; i++)
        log_warning("%s", warnings.items[i]);
}

int setup_load(struct setup *setup, const struct run_options *options, struct failure *failure)
{
    struct error *err = &failure->err;
    size_t tasks;

    setup->options = options;
    failure->kind = ERROR_USAGE;
    if (check_usage(setup, err) < 0 || (options->pack && load_pack(setup, failure) < 0) ||
        (options->subnet.is_on ? load_subnet : load_suite_and_model)(setup, failure) < 0)
        return -1;
    if (setup->pack)
        setup_warn_of_pack(setup, setup->pack);
    setup->jobs = (size_t)(options->jobs ?: setup->subnet.jobs);
    list_hidden(setup);
    setup->plan = make_plan(setup);
    failure->kind = ERROR_SUITE;
    tasks = prepare_scenarios(setup);
    if (setup->refusals.names.count && !(setup->surveys_all && tasks))
        return setup_conclude(setup, err);
    refusals_show(&setup->refusals);
    failure->kind = ERROR_USAGE;
    if (check_accepted(setup, err) < 0)
        return -1;
    return agent_check(setup->agent, setup->prepared_scenarios, setup->suite->count, err);
}

/* A jail that can meet a limit of the host's before its own could choose to go unscored. In a
 * workplace, only a command of the user's own may run programs for the pack. */
static int check_room(const struct prepared_scenario *prepared, struct error *err)
{
    const struct limits *limits = &prepared->limits;
    bool is_unlimited = limits->processes > MOST_CHECKED_PROCESSES;
    struct demand demand = prepared_demand(prepared);

    if (agent_kind(prepared->plan->agent) == AGENT_COMMAND)
        demand = (struct demand){ limits->memory_mb, limits->cpus, limits->processes };
    if (is_unlimited)
        demand.processes = 0;
    if ((!is_unlimited && rlimits_check_processes(limits, err) < 0) ||
        machine_check_room(demand, err) < 0)
        return error_wrap(err, "%s", prepared->scenario->name);
    return 0;
}

static int obtain_scenarios(struct setup *setup, const struct image_policy *policy,
                            struct error *err)
{
    for (size_t i = 0; i < setup->suite->count; i++) {
        struct prepared_scenario *prepared = &setup->prepared_scenarios[i];

        if (strlist_has(&setup->refusals.names, prepared->scenario->name))
            continue;
        if (check_room(prepared, err) < 0)
            return -1;
        if (!prepared->kind->obtain || prepared->kind->obtain(prepared, policy, err) == 0)
            continue;
        if (!setup->surveys_all)
            return -1;
        refuse(setup, prepared, ERROR_SANDBOX, err);
    }
    return 0;
}

/* The run will not start, so the controls' logs have no folder to stay in. */
static int fail_with_all(struct setup *setup, struct failure *failure)
{
    AUTO(scratch_remove) struct scratch scratch = { 0 };

    interrupt_catch();
    if (scratch_make(&scratch, &failure->err) == 0)
        verifier_preflight(setup, NULL, scratch.lock_fd);
    failure->kind = setup->refusal_kind;
    return setup_conclude(setup, &failure->err);
}

int setup_prepare_jails(struct setup *setup, struct failure *failure)
{
    const char *base_url = setup->plan.model.base_url;
    struct image_policy policy = setup->options->images;
    struct error *err = &failure->err;

    policy.checks_tags = setup->options->subnet.is_on;
    policy.base = setup->subnet.base;
    failure->kind = ERROR_SANDBOX;
    if (machine_setup_open(setup->options->require_cgroups, err) < 0 ||
        (base_url && transport_prepare(base_url, err) < 0))
        return -1;
    if (obtain_scenarios(setup, &policy, err) < 0)
        return -1;
    if (setup->refusals.names.count)
        return fail_with_all(setup, failure);
    return agent_prepare(setup->agent, setup->prepared_scenarios, setup->suite->count, err);
}

void setup_free(struct setup *setup)
{
    machine_setup_close();
    for (size_t i = 0; setup->prepared_scenarios && i < setup->suite->count; i++)
        prepared_free(&setup->prepared_scenarios[i]);
    free(setup->prepared_scenarios);
    refusals_free(&setup->refusals);
    meter_free(setup->plan.meter);
    strlist_free(&setup->hidden);
    strlist_free(&setup->task_env);
    agent_free(setup->agent);
    model_free(&setup->model);
    suite_free(setup->suite);
    subnet_free(&setup->subnet);
    pack_free(setup->pack);
    *setup = (struct setup){ 0 };
}
