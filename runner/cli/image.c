/* trajrun image: the store of unpacked images. */
#include "common/args.h"
#include "common/log.h"
#include "common/text.h"
#include "runner/cli/cli.h"
#include "runner/cli/commands.h"
#include "sandbox/image/import.h"
#include "sandbox/image/reference.h"

#include <errno.h>
#include <stdio.h>

#define REGISTRY_PREFIX "docker://"
#define JSON_FLAG                                                   \
    {                                                               \
        "--json", "F", FLAG_STRING, offsetof(struct options, json), \
            "write the result as JSON; - is standard output"        \
    }

struct options {
    const char *json;
    const char *name;
    bool all;
};

static void print_image(const char *prefix, const cJSON *listed)
{
    const char *origin = json_get_string(listed, "origin");
    AUTO_BUF struct buf line = { 0 };
    AUTO_FREE char *printable = NULL;

    buf_printf(&line, "%s%.12s %9.1f MB ", prefix, digest_hex(json_get_string(listed, "digest")),
               json_get_number(listed, "size", 0) / 1e6);
    JSON_EACH(name, json_get(listed, "names"))
        buf_printf(&line, " %s", name->valuestring);
    if (!json_first(json_get(listed, "names")))
        buf_printf(&line, " (no name; from %s)", origin ? origin : "an unknown source");
    if (!json_get_bool(listed, "usable"))
        buf_add_string(&line, " (unusable: unpacked for another range of ids)");
    printable = text_printable(line.data, false);
    puts(printable);
}

/* Each member of result is a list of images. With several, a line starts with its member's key. */
static int report(const struct options *options, const cJSON *result)
{
    struct error err = { 0 };

    JSON_EACH(list, cli_json_is_stdout(options->json) ? NULL : result) {
        AUTO_FREE char *prefix =
            json_count(result) > 1 ? xasprintf("%-8s ", list->string) : xstrdup("");

        JSON_EACH(listed, list)
            print_image(prefix, listed);
    }
    return cli_write_json(options->json, result, &err) < 0 ? cli_fail(NULL, ERROR_USAGE, &err)
                                                           : EXIT_OK;
}

static int do_nothing(void *argument, struct error *err)
{
    (void)argument;
    (void)err;
    return 0;
}

static int name_images(const struct store *store, const struct import *import, const char *name,
                       struct error *err)
{
    if (name && import->count > 1)
        return error_set(err, "--name needs one image, and there are %zu", import->count);
    if (name)
        return store_set_key(store, name, import->items[0].image, err);
    for (const struct imported *item = import->items; item < import->items + import->count; item++)
        for (size_t i = 0; i < item->names.count; i++)
            if (store_set_key(store, item->names.items[i], item->image, err) < 0)
                return -1;
    return 0;
}

static int report_imported(const struct options *options, const struct store *store,
                           const struct import *import)
{
    struct error err = { 0 };
    AUTO_JSON cJSON *list = store_list(store, &err);
    AUTO_JSON cJSON *result = json_object();
    cJSON *images = json_add(result, "images", json_array());

    if (!list)
        return cli_fail(options->json, ERROR_SANDBOX, &err);
    for (size_t i = 0; i < import->count; i++)
        JSON_EACH(listed, list)
            if (streq(json_get_string(listed, "digest"), import->items[i].image->digest) &&
                json_get_bool(listed, "usable"))
                json_push(images, json_copy(listed));
    return report(options, result);
}

static int import_images(const struct options *options, const struct strlist *operands)
{
    const char *source = operands->items[0];
    bool pulls = starts_with(source, REGISTRY_PREFIX);
    struct error err = { 0 };
    AUTO_FREE char *name = options->name ? reference_normalize(options->name, &err) : NULL;
    AUTO_FREE char *remote =
        pulls ? reference_normalize(source + strlen(REGISTRY_PREFIX), &err) : NULL;
    AUTO_STORE struct store store = { 0 };
    AUTO_IMPORT struct import import = { 0 };

    if ((options->name && !name) || (pulls && !remote))
        return cli_fail(options->json, ERROR_USAGE, &err);
    /* The trial tells a fault of this machine from one of the archive. */
    if (store_open(&store, &err) < 0 || idmap_run(&store.map, do_nothing, NULL, &err) < 0)
        return cli_fail(options->json, ERROR_SANDBOX, &err);
    if (pulls && import_pull(&store, remote, &import, &err) < 0)
        return cli_fail(options->json, ERROR_FETCH, &err);
    if ((!pulls && import_path(&store, source, source, &import, &err) < 0) ||
        name_images(&store, &import, name, &err) < 0)
        return cli_fail(options->json,
                        err.errnum == ENOSPC || err.errnum == EDQUOT ? ERROR_SANDBOX : ERROR_USAGE,
                        &err);
    return report_imported(options, &store, &import);
}

static int list_images(const struct options *options, const struct strlist *operands)
{
    AUTO_STORE struct store store = { 0 };
    AUTO_JSON cJSON *result = json_object();
    struct error err = { 0 };
    cJSON *list = store_open_for_upkeep(&store, &err) < 0 ? NULL : store_list(&store, &err);

    (void)operands;
    if (!list)
        return cli_fail(options->json, ERROR_SANDBOX, &err);
    if (!json_first(list))
        log_info("The store has no images.");
    json_add(result, "images", list);
    return report(options, result);
}

static bool is_unwanted(const struct options *options, const struct strlist *chosen,
                        const cJSON *listed)
{
    if (chosen->count)
        return strlist_has(chosen, json_get_string(listed, "digest"));
    return options->all || !json_first(json_get(listed, "names")) ||
           !json_get_bool(listed, "usable");
}

static int prune_images(const struct options *options, const struct strlist *operands)
{
    AUTO_STORE struct store store = { 0 };
    AUTO_STRLIST struct strlist chosen = { 0 };
    struct error err = { 0 };
    AUTO_JSON cJSON *list =
        store_open_for_upkeep(&store, &err) < 0 ? NULL : store_list(&store, &err);
    AUTO_JSON cJSON *result = json_object();
    cJSON *removed = json_add(result, "removed", json_array());
    cJSON *in_use = json_add(result, "in_use", json_array());
    cJSON *failed = json_add(result, "failed", json_array());
    int status;

    if (!list)
        return cli_fail(options->json, ERROR_SANDBOX, &err);
    for (size_t i = 0; i < operands->count; i++) {
        const char *digest = store_choose(list, operands->items[i], &err);

        if (!digest)
            return cli_fail(options->json, ERROR_USAGE, &err);
        strlist_add(&chosen, digest);
    }
    JSON_EACH(listed, list) {
        if (!is_unwanted(options, &chosen, listed))
            continue;
        status = store_remove(&store, listed, &err);
        if (status < 0)
            log_error("%s", err.message);
        json_push(status < 0 ? failed : status ? removed : in_use, json_copy(listed));
    }
    if (!json_first(removed))
        log_info("Nothing was removed.");
    status = report(options, result);
    return json_first(failed) ? EXIT_NO_SCORE : status;
}

static int run(const struct command_usage *usage,
               int (*act)(const struct options *, const struct strlist *), int argc, char **argv)
{
    AUTO_STRLIST struct strlist operands = { 0 };
    struct options options = { 0 };
    struct error err = { 0 };
    int parsed = args_parse(usage, argc, argv, &options, &operands, &err);

    if (parsed)
        return parsed < 0 ? cli_fail(options.json, ERROR_USAGE, &err) : EXIT_OK;
    return act(&options, &operands);
}

static int command_import(int argc, char **argv)
{
    static const struct flag flags[] = {
        { "--name", "NAME", FLAG_STRING, offsetof(struct options, name),
          "what tasks call it; default: its own names" },
        JSON_FLAG,
        { 0 },
    };
    static const struct command_usage usage = {
        "image import",
        "SOURCE",
        "Unpacks an image into the store. SOURCE is an OCI layout (folder or tar), a \"docker "
        "save\"\n"
        "archive, a tar of a root file system, or docker://NAME to pull NAME afresh.",
        1,
        1,
        flags,
    };

    return run(&usage, import_images, argc, argv);
}

static int command_list(int argc, char **argv)
{
    static const struct flag flags[] = { JSON_FLAG, { 0 } };
    static const struct command_usage usage = {
        "image list", "", "Shows each image in the store: its digest, size and names.", 0, 0, flags,
    };

    return run(&usage, list_images, argc, argv);
}

static int command_prune(int argc, char **argv)
{
    static const struct flag flags[] = {
        { "--all", NULL, FLAG_SWITCH, offsetof(struct options, all), "remove named images too" },
        JSON_FLAG,
        { 0 },
    };
    static const struct command_usage usage = {
        "image prune",
        "[NAME|DIGEST...]",
        "Removes the given images, or else those with no name, which built ones are. An image "
        "that\n"
        "a run is using always stays.",
        0,
        SIZE_MAX,
        flags,
    };

    return run(&usage, prune_images, argc, argv);
}

int command_image(int argc, char **argv)
{
    static const struct command commands[] = {
        { "import", command_import, "unpack an archive, or pull an image" },
        { "list", command_list, "show the stored images" },
        { "prune", command_prune, "remove images" },
        { 0 },
    };

    return cli_dispatch("trajrun image", "Manages the store of images that tasks run in.", commands,
                        argc, argv);
}
