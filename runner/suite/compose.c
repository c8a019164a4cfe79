#include "runner/suite/compose.h"

#include "common/file.h"
#include "common/yaml.h"
#include "runner/suite/compose_service.h"
#include "runner/suite/compose_values.h"
#include "runner/suite/warning.h"

int compose_find(const struct compose *compose, const char *name)
{
    for (size_t i = 0; i < compose->count; i++)
        if (streq(compose->services[i].name, name))
            return (int)i;
    return -1;
}

bool compose_are_neighbours(const struct service *a, const struct service *b)
{
    for (size_t i = 0; i < a->networks.count; i++)
        if (strlist_has(&b->networks, a->networks.items[i]))
            return true;
    return false;
}

/* One with a profile starts only when that is asked for, which Harbor never does. */
static int read_services(struct service_reading reading, const cJSON *services,
                         struct compose *compose)
{
    const struct shape_report *file = reading.report;

    JSON_EACH(settings, services) {
        AUTO_FREE char *owner = xasprintf("service \"%.100s\"", settings->string);
        struct shape_report report = { owner, file->warnings, file->err };

        if (json_first(json_get(settings, "profiles")))
            continue;
        if (compose->count == COMPOSE_MAX_SERVICES)
            return shape_fail(file, settings, "over the limit of %d services",
                              COMPOSE_MAX_SERVICES);
        reading.report = &report;
        reading.service = ARRAY_PUSH(compose->services, compose->count);
        service_init(reading.service, settings->string);
        if (service_read(&reading, settings) < 0)
            return -1;
        if (!streq(settings->string, COMPOSE_MAIN) && !reading.service->image &&
            !reading.service->context_dir)
            return shape_fail(&report, settings, "it has neither \"image\" nor \"build\"");
    }
    return 0;
}

/* Whether all that it depends on are among the first count. */
static bool can_start(const struct compose *compose, const struct service *service, size_t count)
{
    for (size_t i = 0; i < service->dependency_count; i++)
        if (compose_find(compose, service->dependencies[i].name) >= (int)count)
            return false;
    return true;
}

static int put_in_order(struct compose *compose, struct error *err)
{
    struct service *services = compose->services;

    for (const struct service *at = services; at < services + compose->count; at++)
        for (size_t i = 0; i < at->dependency_count; i++)
            if (compose_find(compose, at->dependencies[i].name) < 0)
                return error_set(
                    err, "line %d: service \"%s\" depends on \"%.100s\", which is not there",
                    at->line, at->name, at->dependencies[i].name);
    for (size_t done = 0; done < compose->count; done++) {
        struct service first = services[done];
        size_t next = done;

        while (next < compose->count && !can_start(compose, &services[next], done))
            next++;
        if (next == compose->count)
            return error_set(err, "line %d: service \"%s\" waits on a circle of depends_on",
                             first.line, first.name);
        services[done] = services[next];
        services[next] = first;
    }
    return 0;
}

static const struct volume *find_shared_volume(const struct service *a, const struct service *b)
{
    for (const struct volume *own = a->volumes; own < a->volumes + a->volume_count; own++)
        for (const struct volume *other = b->volumes; other < b->volumes + b->volume_count; other++)
            if (streq(own->source, other->source) && !(own->is_read_only && other->is_read_only))
                return own;
    return NULL;
}

/* Each service gets a copy, so what one wrote would never reach the other. */
static int refuse_shared_volumes(const struct compose *compose, struct error *err)
{
    for (const struct service *a = compose->services; a < compose->services + compose->count; a++) {
        for (const struct service *b = compose->services; b < a; b++) {
            const struct volume *volume = find_shared_volume(a, b);

            if (volume)
                return error_set(err,
                                 "line %d: trajrun cannot run a volume that two services share: "
                                 "%s, of \"%s\" and \"%s\"",
                                 a->line, volume->source, b->name, a->name);
        }
    }
    return 0;
}

/* Through these, a volume or a network can be the host's. */
static int refuse_host_resources(const struct shape_report *report, const cJSON *section)
{
    JSON_EACH(item, section) {
        const char *driver = json_get_string(item, "driver") ?: "local";

        if (json_get_bool(item, "external") || json_get(json_get(item, "driver_opts"), "device") ||
            !(streq(driver, "local") || streq(driver, "bridge")))
            return shape_fail(report, item,
                              "%s: \"%.100s\" is refused, since it would reach the host",
                              section->string, item->string);
    }
    return 0;
}

static int read_document(const struct service_reading *reading, cJSON *document,
                         struct compose *compose)
{
    const struct shape_report *report = reading->report;
    const cJSON *services = shape_get(document, "services");

    if (shape_expect(report, document, "a Compose file", cJSON_Object) < 0 ||
        (services && shape_expect(report, services, NULL, cJSON_Object) < 0))
        return -1;
    if (shape_get(document, "include"))
        return shape_fail(report, json_get(document, "include"),
                          "trajrun cannot run a file with \"include\"");
    if (compose_interpolate(report, document, reading->variables) < 0 ||
        refuse_host_resources(report, json_get(document, "volumes")) < 0 ||
        refuse_host_resources(report, json_get(document, "networks")) < 0)
        return -1;
    return read_services(*reading, services, compose);
}

static int read_file(const char *path, const struct strlist *variables, struct compose *compose,
                     struct error *err)
{
    AUTO_JSON cJSON *document = yaml_read_file_without_base_60(AT_FDCWD, path, err);
    AUTO_STRLIST struct strlist warnings = { 0 };
    struct shape_report report = { NULL, &warnings, err };
    AUTO_FREE char *dir = path_dir(path);

    if (!document)
        return -1;
    if (read_document(&(struct service_reading){ &report, dir, variables }, document, compose) < 0)
        return error_wrap(err, "%s", path);
    for (size_t i = 0; i < warnings.count; i++)
        suite_warn("%s: %s", path, warnings.items[i]);
    return 0;
}

int compose_read(const char *path, const struct strlist *variables, struct compose *compose,
                 struct error *err)
{
    if (path && read_file(path, variables, compose, err) < 0)
        return -1;
    if (compose_find(compose, COMPOSE_MAIN) < 0)
        service_init(ARRAY_PUSH(compose->services, compose->count), COMPOSE_MAIN);
    if (put_in_order(compose, err) < 0 || refuse_shared_volumes(compose, err) < 0)
        return error_wrap(err, "%s", path);
    return 0;
}

void compose_free(struct compose *compose)
{
    for (size_t i = 0; i < compose->count; i++)
        service_free(&compose->services[i]);
    free(compose->services);
    *compose = (struct compose){ 0 };
}
