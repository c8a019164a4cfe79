#include "runner/episode/environment.h"

#include "common/file.h"
#include "runner/suite/env_file.h"
#include <math.h>

#define DEFAULT_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
#define NANOSECONDS 1e9

/* Older tasks' Compose files read these, which Harbor sets. */
static void set_harbors_variables(const struct task_environment *source, struct strlist *variables)
{
    static const char *const fixed[] = {
        "CONTEXT_DIR=.",
        "MAIN_IMAGE_NAME=main",
        "NETWORK_MODE=bridge",
        "TEST_DIR=/tests",
        "HOST_AGENT_LOGS_PATH=/logs/agent",
        "ENV_AGENT_LOGS_PATH=/logs/agent",
        "HOST_VERIFIER_LOGS_PATH=/logs/verifier",
        "ENV_VERIFIER_LOGS_PATH=/logs/verifier",
        "HOST_ARTIFACTS_PATH=/logs/artifacts",
        "ENV_ARTIFACTS_PATH=/logs/artifacts",
    };
    AUTO_STRLIST struct strlist own = { 0 };

    for (size_t i = 0; i < ARRAY_LEN(fixed); i++)
        strlist_add(&own, fixed[i]);
    strlist_adopt(&own, xasprintf("CPUS=%g", positive_or(source->cpus, 1)));
    strlist_adopt(&own, xasprintf("MEMORY=%zuM", source->memory_mb ?: 2048));
    strlist_adopt(&own, xasprintf("PREBUILT_IMAGE_NAME=%s", source->docker_image ?: ""));
    strlist_set_variables(variables, &own);
}

static int read_dot_env(const struct task_environment *source, struct strlist *variables,
                        struct error *err)
{
    AUTO_FREE char *path = path_join(source->dir, ".env");

    return file_exists(AT_FDCWD, path) ? env_file_read(path, variables, err) : 0;
}

static int read_services(struct environment *environment, const struct strlist *given,
                         const struct strlist *own, struct error *err)
{
    const struct task_environment *source = environment->source;
    AUTO_STRLIST struct strlist variables = { 0 };

    if (source && source->compose_file && read_dot_env(source, &variables, err) < 0)
        return -1;
    if (source)
        set_harbors_variables(source, &variables);
    strlist_set_variables(&variables, given);
    strlist_set_variables(&variables, own);
    if (compose_read(source ? source->compose_file : NULL, &variables, &environment->compose, err) <
        0)
        return -1;
    environment->containers = xcalloc(environment->compose.count, sizeof(struct container));
    for (size_t i = 0; i < environment->compose.count; i++) {
        struct container *container = &environment->containers[i];

        *container = (struct container){ &environment->compose.services[i],
                                         .account = account_of_host_jail() };
        container->workdir = container->service->workdir;
        strlist_set_variables(&container->env, &container->service->env);
    }
    environment->main = &environment->containers[compose_find(&environment->compose, COMPOSE_MAIN)];
    strlist_set_variables(&environment->main->env, own);
    if (source && source->workdir)
        environment->main->workdir = source->workdir;
    return 0;
}

/* Fills build, and returns the image's name or NULL. Beside "build", a service's "image" only names
 * the result. */
static const char *choose_image(const struct environment *environment,
                                const struct container *container, struct image_build *build)
{
    const struct service *service = container->service;
    const struct task_environment *source =
        container == environment->main ? environment->source : NULL;

    *build = (struct image_build){ service->context_dir, service->dockerfile, service->build_target,
                                   &service->build_arguments };
    if (source && source->has_dockerfile && !build->context_dir)
        build->context_dir = source->dir;
    return (source ? source->docker_image : NULL) ?: (build->context_dir ? NULL : service->image);
}

static int check_images(const struct environment *environment, struct error *err)
{
    for (size_t i = 0; i < environment->compose.count; i++) {
        const struct container *container = &environment->containers[i];
        struct image_build build;
        const char *name = choose_image(environment, container, &build);

        if (image_check_names(name, &build, err) == 0)
            continue;
        return name && name == container->service->image
                   ? error_wrap(err, "%s: service %s", environment->source->compose_file,
                                container->service->name)
                   : -1;
    }
    return 0;
}

struct environment *environment_new(const struct task_environment *source,
                                    const struct strlist *variables, struct error *err)
{
    struct environment *environment = xcalloc(1, sizeof(*environment));
    AUTO_STRLIST struct strlist own = { 0 };

    environment->source = source;
    if ((!source || task_expand_env(&source->env, variables, &own, err) == 0) &&
        read_services(environment, variables, &own, err) == 0 &&
        (!source || check_images(environment, err) == 0)) {
        if (!environment_needs_image(environment) && !environment->main->workdir)
            environment->main->workdir = source ? "/app" : "/workspace";
        return environment;
    }
    environment_free(environment);
    return NULL;
}

void environment_set_limits(struct environment *environment, struct limits limits)
{
    for (size_t i = 0; i < environment->compose.count; i++) {
        struct container *container = &environment->containers[i];

        container->limits = limits;
        container->limits.memory_mb = container->service->memory_mb ?: limits.memory_mb;
        container->limits.cpus = positive_or(container->service->cpus, limits.cpus);
        container->limits.seconds = 0;
    }
}

bool environment_needs_image(const struct environment *environment)
{
    const struct task_environment *source = environment->source;
    const struct service *main = environment->main->service;

    return main->image || main->context_dir ||
           (source && (source->docker_image || source->has_dockerfile));
}

/* As in Docker, an entrypoint from the Compose file drops the image's command. */
static void choose_program(const struct environment *environment, struct container *container)
{
    static const char *const idle[] = { "sh", "-c", "sleep infinity" };
    const struct service *service = container->service;
    const struct image *image = container->image;
    bool is_main = container == environment->main;

    if (image || service->has_entrypoint)
        strlist_add_all(&container->argv,
                        service->has_entrypoint ? &service->entrypoint : &image->entrypoint);
    container->command_at = container->argv.count;
    if (service->has_command)
        strlist_add_all(&container->argv, &service->command);
    else if (image && !service->has_entrypoint &&
             (!is_main || (environment->keeps_command && container->argv.count)))
        strlist_add_all(&container->argv, &image->command);
    else
        for (size_t i = 0; is_main && container->command_at && i < ARRAY_LEN(idle); i++)
            strlist_add(&container->argv, idle[i]);
}

static double choose_number(double own, const cJSON *images, const char *key, double unit,
                            double otherwise)
{
    return isnan(own) ? positive_or(json_get_number(images, key, 0) / unit, otherwise) : own;
}

/* With no program of its own, main has nothing that its image's check could find healthy. */
static void choose_health_check(struct container *container)
{
    const struct health_check *own = &container->service->health_check;
    const cJSON *images =
        container->image && container->argv.count ? container->image->health_check : NULL;
    const cJSON *form = json_first(json_get(images, "Test"));
    struct health_check *check = &container->health_check;

    if (container->service->disables_health_check)
        return;
    strlist_add_all(&check->argv, &own->argv);
    if (!own->argv.count && streq(cJSON_GetStringValue(form), "CMD-SHELL")) {
        strlist_add(&check->argv, "/bin/sh");
        strlist_add(&check->argv, "-c");
    }
    for (const cJSON *word = form && !own->argv.count ? form->next : NULL; word; word = word->next)
        strlist_add(&check->argv, cJSON_GetStringValue(word) ?: "");
    check->interval_sec = choose_number(own->interval_sec, images, "Interval", NANOSECONDS, 30);
    check->timeout_sec =
        positive_or(choose_number(own->timeout_sec, images, "Timeout", NANOSECONDS, 30), 30);
    check->start_period_sec =
        choose_number(own->start_period_sec, images, "StartPeriod", NANOSECONDS, 0);
    check->retries = choose_number(own->retries, images, "Retries", 1, 3);
}

static int obtain(struct environment *environment, struct container *container,
                  const struct image_policy *policy, struct error *err)
{
    bool is_main = container == environment->main;

    if (!is_main || environment_needs_image(environment)) {
        struct image_build build;
        const char *name = choose_image(environment, container, &build);
        const struct image *image = container->image = image_obtain_with(name, &build, policy, err);

        if (!image || account_find(image->rootfs, container->service->user ?: image->user,
                                   &container->account, err) < 0)
            return -1;
        container->workdir = container->workdir ?: image->workdir ?: "/";
    }
    choose_program(environment, container);
    choose_health_check(container);
    return is_main || container->argv.count
               ? 0
               : error_set(err, "neither it nor its image has a command");
}

static int check_dependencies(const struct environment *environment, const struct service *service,
                              struct error *err)
{
    for (size_t i = 0; i < service->dependency_count; i++) {
        const struct dependency *dependency = &service->dependencies[i];

        if (dependency->awaited == AWAIT_HEALTHY &&
            !environment->containers[compose_find(&environment->compose, dependency->name)]
                 .health_check.argv.count)
            return error_set(err, "it waits for \"%s\" to be healthy, which has no healthcheck",
                             dependency->name);
    }
    return 0;
}

int environment_obtain(struct environment *environment, const struct image_policy *policy,
                       struct error *err)
{
    for (size_t i = 0; i < environment->compose.count; i++) {
        struct container *container = &environment->containers[i];

        if (obtain(environment, container, policy, err) < 0 ||
            check_dependencies(environment, container->service, err) < 0)
            return environment->compose.count > 1
                       ? error_wrap(err, "service %s", container->service->name)
                       : -1;
    }
    return 0;
}

/* A service mostly waits, so only CPUs that it asks for are set aside. */
struct demand environment_add_demand(const struct environment *environment, struct demand demand)
{
    for (size_t i = 0; i < environment->compose.count; i++) {
        const struct container *container = &environment->containers[i];

        if (container == environment->main)
            continue;
        demand.memory_mb += container->limits.memory_mb;
        demand.processes += container->limits.processes;
        demand.cpus += container->service->cpus;
    }
    return demand;
}

void environment_describe_services(const struct environment *environment, const char *prefix,
                                   cJSON *images)
{
    for (size_t i = 0; i < environment->compose.count; i++) {
        const struct container *container = &environment->containers[i];
        AUTO_FREE char *key = xasprintf("%s/%s", prefix, container->service->name);

        if (container != environment->main && container->image)
            json_add(images, key, json_string(container->image->digest));
    }
}

void environment_free(struct environment *environment)
{
    if (!environment)
        return;
    for (size_t i = 0; environment->containers && i < environment->compose.count; i++) {
        struct container *container = &environment->containers[i];

        image_free(container->image);
        strlist_free(&container->env);
        strlist_free(&container->argv);
        strlist_free(&container->health_check.argv);
    }
    free(environment->containers);
    compose_free(&environment->compose);
    free(environment);
}

const char *container_path(const struct container *container)
{
    const char *path = strlist_get_variable(&container->env, "PATH");

    if (!path && container->image)
        path = strlist_get_variable(&container->image->env, "PATH");
    return path ?: DEFAULT_PATH;
}

void container_set_variables(const struct container *container, const struct account *account,
                             struct strlist *env)
{
    strlist_set_variable(env, "PATH", container_path(container));
    strlist_set_variable(env, "HOME", account->home);
    strlist_set_variable(env, "USER", account->name);
    if (container->image)
        strlist_set_variables(env, &container->image->env);
    else
        strlist_set_variable(env, "LANG", "C.UTF-8");
    strlist_set_variables(env, &container->env);
}
