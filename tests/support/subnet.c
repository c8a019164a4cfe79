#include "tests/support/subnet.h"

#include "tests/support/debian.h"
#include "tests/support/image_files.h"

#define SETTINGS                                                                           \
    "{\"WorkingDir\": \"/app\", \"Env\": [\"PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:" \
    "/bin:/opt/hermes/.venv/bin\"]}"
#define HERMES_UID 10000

/* Validators ignore these: the image is not to be had, and the user does not exist. */
#define TASK_TOML                                                                            \
    SEPARATE_TOML "[agent]\nuser = \"absent\"\ntimeout_sec = 200\n[environment]\ncpus = 1\n" \
                  "memory = \"1G\"\ndocker_image = \"127.0.0.1:1/leftover\"\n"

/* The tasks are readable by all here, so that only the mask hides them. */
static void write_base_layers(void)
{
    for (const char *const *name = ARGS("alpha", "bravo"); *name; name++)
        write_task(*name, (struct task_files){
                              TASK_TOML,
                              "check word cmp word out.txt\n"
                              "check root test $(id -u) = 0 -a ! -e /opt/trajrl-bench/scenarios",
                              "cp word out.txt" });
    shell(
        "mkdir -p base/etc base/opt/hermes base/opt/trajrl-bench; mv hermes base/opt/hermes/.venv\n"
        "mv suite/scenarios base/opt/trajrl-bench; chmod 700 "
        "base/opt/trajrl-bench/scenarios/bravo\n"
        "echo 'root:x:0:0::/root:/bin/sh\nhermes:x:%d:%d::/opt/data:/bin/sh' > base/etc/passwd\n"
        "tar -C base --owner=0 --group=0 -cf bench.tar .; rm -r base",
        HERMES_UID, HERMES_UID);
    WRITE_TAR("homes.tar", { "app", S_IFDIR | 0770, .owner = HERMES_UID },
              { "opt/data", S_IFDIR | 0700, .owner = HERMES_UID },
              { "workspace", S_IFDIR | 0770, .owner = HERMES_UID },
              { "workspace/learned", S_IFDIR | 0770, .owner = HERMES_UID },
              { "app/word", S_IFREG | 0644, "of the base", HERMES_UID });
}

void subnet_push_task(const struct registry *registry, const char *name, const char *word)
{
    WRITE_TAR("task.tar", { "app/word", S_IFREG | 0644, word, HERMES_UID });
    registry_push_layers(registry, ARGS(debian_rootfs(), "bench.tar", "homes.tar", "task.tar"),
                         format("scenario-%s:latest", name), SETTINGS);
}

struct registry subnet_publish(void)
{
    struct registry registry = registry_start();

    write_base_layers();
    registry_push_layers(&registry, ARGS(debian_rootfs(), "bench.tar", "homes.tar"),
                         "sandbox-agent:latest", SETTINGS);
    subnet_push_task(&registry, "alpha", "apple\n");
    subnet_push_task(&registry, "bravo", "berry\n");
    write_text("tasks.txt", "# the stand-ins\r\nalpha\r\nbravo\r\n");
    write_text("SKILL.md", "# Skill\nCopy the word.\n");
    return registry;
}
