/* A trivial task on a Debian image: the agent's jail, and a separate one for the verifier. */
#include "tests/support/bench.h"
#include "tests/support/debian.h"

#define IMAGE "localhost/debian:bench"
/* Its state stays in this test's folder. crun refuses a machine with both kinds of cgroup. */
#define PODMAN                                                                     \
    "podman", "--root", "podman/root", "--runroot", run_root, "--runtime", "runc", \
        "--cgroup-manager", "cgroupfs", "--events-backend", "none"

enum { EPISODES = 20 };

static const char *run_root;
static const char *podman_group;

/* A name for podman's cgroups that lies beneath our own in every hierarchy. */
static char *group_beneath_ours(void)
{
    char *table = kept(xstrdup(read_text("/proc/self/cgroup")));
    const char *deepest = "/";

    for (char *line; (line = strsep(&table, "\n")) && *line;) {
        const char *path = strchr(strchr(line, ':') + 1, ':') + 1;

        if (path_is_within(path, deepest))
            deepest = path;
        ck_assert_msg(path_is_within(deepest, path), "no cgroup is beneath all of our own");
    }
    return kept(path_join(deepest, "trajrun-bench"));
}

static double time_episodes(int count)
{
    return time_program(ARGS(BUILD_DIR "/trajrun", "eval", BENCH_SKILL, "--suite", "suite",
                             "--model", "reference", "--repeats", format("%d", count), "-j", "1",
                             "-o", fresh_folder())) /
           count;
}

static double time_episode(void)
{
    return time_episodes(EPISODES);
}

static double time_command(void)
{
    return time_episodes(1);
}

static double time_podman(void)
{
    const char *const *argv =
        ARGS(PODMAN, "run", "--rm", "--cgroup-parent", podman_group, "--network", "none",
             "--ulimit", "nofile=1024", "--ulimit", "nproc=1024", IMAGE, "/bin/true");

    return time_program(argv) + time_program(argv);
}

START_TEST(image)
{
    struct contender all[] = {
        { "trajrun, an episode of 20", time_episode },
        { "trajrun, a whole command of one episode", time_command },
        { "two podman run --rm of /bin/true", time_podman },
    };

    run_root = format("%s/podman", program_dir());
    podman_group = group_beneath_ours();
    write_task("trivial",
               (struct task_files){ SEPARATE_TOML "[environment]\ndocker_image = \"" IMAGE "\"\n"
                                                  "workdir = \"/app\"\n",
                                    "check written test -s /app/out.txt", "echo hi > out.txt\n" });
    assert_exit(TRAJRUN("image", "import", debian_rootfs(), "--name", IMAGE), 0);
    time_program(ARGS(PODMAN, "import", debian_rootfs(), IMAGE));
    bench_race("A trivial task on a Debian image", all, ARRAY_LEN(all), 15);
    bench_verdict("an episode / podman", all[0].median / all[2].median, 0.1);
    bench_verdict("a whole command / podman", all[1].median / all[2].median, 0.1);
    time_program(ARGS(PODMAN, "rmi", IMAGE));
    shell("for top in /sys/fs/cgroup /sys/fs/cgroup/*; do group=$top'%s'; "
          "rmdir \"$group/conmon\" \"$group\" 2>/dev/null || true; done",
          podman_group);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, image);
}
