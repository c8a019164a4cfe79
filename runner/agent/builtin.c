#include "runner/agent/builtin.h"

#include "common/embedded.h"
#include "common/file.h"

#include <link.h>
#include <sys/auxv.h>

#define HOME_IN_JAIL "/.trajrun"

DECLARE_EMBEDDED(trajrun_agent);

/* An image may have another libc or none, so the agent brings the loader and the two libraries that
 * this very process was started with. */
static int add_if_needed(struct dl_phdr_info *object, size_t size, void *blueprint)
{
    const char *name =
        object->dlpi_addr == getauxval(AT_BASE) ? "ld.so" : path_base(object->dlpi_name);
    AUTO_FREE char *path = path_join(HOME_IN_JAIL, name);

    (void)size;
    if (object->dlpi_name[0] == '/' &&
        (streq(name, "ld.so") || starts_with(name, "libc.so") || starts_with(name, "libcjson.so")))
        blueprint_add_from_host(blueprint, object->dlpi_name, path);
    return 0;
}

static void add_file_argument(struct blueprint *blueprint, const char *flag, const char *name)
{
    strlist_add(&blueprint->argv, flag);
    strlist_add(&blueprint->argv, name);
}

static void add_file_arguments(struct blueprint *blueprint, const cJSON *pack_files,
                               const cJSON *scenario_files)
{
    static const char *const policies[] = { "SKILL.md", "AGENTS.md", "SOUL.md" };
    AUTO_STRLIST struct strlist done = { 0 };
    AUTO_STRLIST struct strlist rest = { 0 };

    strlist_add(&done, "INSTRUCTION.md");
    for (size_t i = 0; i < ARRAY_LEN(policies); i++) {
        strlist_add(&done, policies[i]);
        if (json_get(pack_files, policies[i]) || json_get(scenario_files, policies[i]))
            add_file_argument(blueprint, "--quote", policies[i]);
    }
    JSON_EACH(file, scenario_files)
        if (!strlist_has(&done, file->string))
            add_file_argument(blueprint, "--quote", file->string);
    JSON_EACH(file, pack_files)
        if (!strlist_has(&done, file->string) && !json_get(scenario_files, file->string))
            strlist_add(&rest, file->string);
    /* Two spellings of one pack have one hash, and must get one prompt. */
    strlist_sort(&rest);
    for (size_t i = 0; i < rest.count; i++)
        add_file_argument(blueprint, "--name", rest.items[i]);
}

int builtin_agent_add(struct blueprint *blueprint, bool is_task, const cJSON *pack_files,
                      const cJSON *scenario_files, struct error *err)
{
    static const char *const command[] = {
        HOME_IN_JAIL "/ld.so",
        "--library-path",
        HOME_IN_JAIL,
        HOME_IN_JAIL "/trajrun-agent",
    };
    size_t before;

    tree_add(blueprint_add_folder(blueprint, JAIL_FILES, HOME_IN_JAIL), "trajrun-agent",
             S_IFREG | 0755, trajrun_agent, EMBEDDED_SIZE(trajrun_agent));
    before = blueprint->mount_count;
    dl_iterate_phdr(add_if_needed, blueprint);
    if (blueprint->mount_count != before + 3)
        return error_set(err, "cannot find the loader, libc and cJSON for the built-in agent");
    for (size_t i = 0; i < ARRAY_LEN(command); i++)
        strlist_add(&blueprint->argv, command[i]);
    strlist_add(&blueprint->argv, is_task ? "task" : "workplace");
    add_file_arguments(blueprint, pack_files, scenario_files);
    return 0;
}
