/* Pulls and builds with the real skopeo and buildah, from a registry on loopback. */
#include "common/process.h"
#include "sandbox/image/store.h"
#include "tests/support/debian.h"
#include "tests/support/image_files.h"
#include "tests/support/registry.h"
#include "tests/support/trajrun.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static struct image_policy policy;
static struct error err;

static struct image *obtain(const char *name, const char *context)
{
    struct image *image = image_obtain(name, context, &policy, &err);

    ck_assert_msg(image, "%s", err.message);
    return image;
}

static const char *inside(const struct image *image, const char *path)
{
    return format("%s/%s", image->rootfs, path);
}

/* A shell and the libraries that it needs, which is all that a RUN step asks for. */
static const char *write_shell_rootfs(void)
{
    shell("tar -chf shell.tar --hard-dereference --owner=0 --group=0 /bin/sh "
          "$(ldd /bin/sh | grep -o '/[^ ]*') 2>/dev/null");
    return "shell.tar";
}

static void quieten(void)
{
    ck_assert_int_ge(dup2(creat("messages", 0666), STDERR_FILENO), 0);
}

START_TEST(image_is_pulled_once)
{
    struct registry registry = registry_start();
    const char *layer = WRITE_TAR("a.tar", { "etc/hello", S_IFREG | 0644, "hi" });
    const char *name = registry_push(&registry, layer, "team/a:1", "{\"User\": \"7\"}");
    AUTO_IMAGE struct image *pulled = NULL;
    AUTO_IMAGE struct image *again = NULL;

    quieten();
    policy.no_pull = true;
    ck_assert_ptr_null(image_obtain(name, NULL, &policy, &err));
    policy.no_pull = false;
    pulled = obtain(name, NULL);
    assert_contains(read_text("messages"), format("Pulling %s", name));
    ck_assert_str_eq(read_text(inside(pulled, "etc/hello")), "hi");
    ck_assert_str_eq(pulled->user, "7");
    ck_assert_ptr_null(image_obtain(format("%s/none", registry.address), NULL, &policy, &err));
    assert_contains(err.message, format("cannot pull %s/none:latest", registry.address));
    registry_stop(&registry);
    again = obtain(name, NULL);
    ck_assert_str_eq(again->digest, pulled->digest);
}
END_TEST

START_TEST(import_pulls_a_moved_tag_or_a_pinned_digest)
{
    struct registry registry = registry_start();
    const char *name =
        registry_push(&registry, WRITE_TAR("a.tar", { "a", S_IFREG | 0644, "1" }), "a:1", NULL);
    const char *pin =
        shell("skopeo inspect --tls-verify=false --raw docker://%s | sha256sum", name);
    struct invocation first;

    run_unprivileged(true);
    first = TRAJRUN("image", "import", format("docker://%s", name));
    assert_exit(first, 0);
    assert_contains(first.out, name);
    registry_push(&registry, WRITE_TAR("b.tar", { "a", S_IFREG | 0644, "2" }), "a:1", NULL);
    assert_exit(TRAJRUN("image", "import", format("docker://%s", name)), 0);
    assert_contains(TRAJRUN("image", "list").out,
                    format("%.25s  (no name; from %s)", first.out, name));
    assert_contains(TRAJRUN("image", "import", format("docker://%s@sha256:%.64s", name, pin)).out,
                    format("%.12s", first.out));
    registry_stop(&registry);
}
END_TEST

START_TEST(dockerfile_is_built_on_debian_with_no_registry)
{
    AUTO_IMAGE struct image *image = NULL;
    struct idmap map;
    struct stat st;

    shell("cp '%s' debian.tar", debian_rootfs());
    write_text("my task/data.txt", "copied");
    write_text("my task/Dockerfile",
               "ARG BASE=127.0.0.1:1/debian:12\r\nFROM ${BASE}\r\nSHELL [\"/bin/bash\", \"-c\"]\r\n"
               "WORKDIR /app\nCOPY data.txt .\nENV GREETING=hello\n"
               "RUN useradd -u 10000 worker && install -d -o worker -m 700 /private && "
               "su worker -c 'touch /private/own' && rm /usr/bin/curl && [[ -u /usr/bin/su ]] && "
               "python3 -c 'print(6 * 7)' > answer\nUSER worker\n");
    quieten();
    if (_i)
        become_unprivileged(true);
    strlist_add(&policy.substitutes, "127.0.0.1:1/debian:12=debian.tar");
    image = obtain(NULL, "my task");
    ck_assert_str_eq(read_text(inside(image, "app/answer")), "42\n");
    ck_assert_str_eq(read_text(inside(image, "app/data.txt")), "copied");
    ck_assert(!file_exists(AT_FDCWD, inside(image, "usr/bin/curl")));
    ck_assert_str_eq(image->user, "worker");
    ck_assert_str_eq(image->workdir, "/app");
    ck_assert_str_eq(strlist_get_variable(&image->env, "GREETING"), "hello");
    assert_ok(idmap_range(&map, &err), err);
    ck_assert_int_eq(stat(inside(image, "private"), &st), 0);
    ck_assert_uint_eq(st.st_uid, map.host_uid + 10000);
    ck_assert_uint_eq(st.st_mode, S_IFDIR | 0700);
    ck_assert_str_eq(shell("ls -A .cache/trajrun/scratch; ls -d .local .config 2>/dev/null || :"),
                     "");
}
END_TEST

static const char *built_digest(const char *name)
{
    AUTO_IMAGE struct image *image = obtain(name, "t");

    return format("%s", image->digest);
}

START_TEST(build_is_kept_until_its_context_or_base_changes)
{
    struct registry registry = registry_start();
    const char *rootfs = write_shell_rootfs();
    const char *base = registry_push(&registry, rootfs, "base:1", "{\"Env\": [\"WHO=first\"]}");
    const char *other = registry_push(&registry, rootfs, "base:2", "{\"Env\": [\"WHO=second\"]}");
    const char *tool = registry_push(
        &registry, WRITE_TAR("tool.tar", { "tool", S_IFREG | 0755, "t" }), "tool", NULL);
    AUTO_IMAGE struct image *image = NULL;
    const char *first;

    quieten();
    write_text("t/Dockerfile", format("FROM %s AS one\nRUN echo $WHO > /who\nFROM %s\n"
                                      "COPY --from=one /who /\nCOPY --from=%s /tool /\n",
                                      base, base, tool));
    first = built_digest(NULL);
    ck_assert_str_ne(built_digest(base), first);
    policy = (struct image_policy){ .build = true, .no_pull = true };
    ck_assert_str_eq(built_digest(base), first);
    write_text("t/new", "");
    ck_assert_ptr_null(image_obtain(NULL, "t", &policy, &err));
    assert_contains(err.message, "--no-pull forbids building it");
    shell("rm t/new");
    policy.no_pull = false;
    strlist_adopt(&policy.substitutes, xasprintf("%s=%s", base, other));
    image = obtain(NULL, "t");
    ck_assert_str_eq(read_text(inside(image, "who")), "second\n");
    ck_assert_str_eq(read_text(inside(image, "tool")), "t");
    registry_stop(&registry);
}
END_TEST

static void write_dockerfile(const char *steps)
{
    assert_exit(TRAJRUN("image", "import", write_shell_rootfs(), "--name", "127.0.0.1:1/sh"), 0);
    write_text("t/Dockerfile", format("FROM 127.0.0.1:1/sh\n%s\n", steps));
    quieten();
}

START_TEST(failed_step_is_quoted_and_leaves_nothing)
{
    write_dockerfile("RUN echo no such $((6 * 7)); exit 9");
    ck_assert_ptr_null(image_obtain(NULL, "t", &policy, &err));
    assert_contains(err.message, "cannot build t/Dockerfile: buildah failed");
    assert_contains(err.message, "no such 42");
    ck_assert_str_eq(shell("ls -A .cache/trajrun/scratch"), "");
}
END_TEST

START_TEST(killed_build_leaves_no_process_and_is_swept)
{
    const char *mark = format("step-of-%d", (int)getpid());
    const char *search = format("grep -ls '[%c]%s' /proc/[0-9]*/cmdline || :", *mark, mark + 1);
    pid_t pid;

    /* The step ends by itself in the end, should nothing kill it. */
    write_dockerfile(format(
        "RUN : %s; echo go$((6 * 7)); i=0; while [ $i -lt 999999999 ]; do i=$((i + 1)); done",
        mark));
    pid = fork();
    if (pid == 0)
        _exit(!image_obtain(NULL, "t", &policy, &err));
    while (!strstr(read_text("messages"), "go42")) {
        ck_assert_msg(waitpid(pid, NULL, WNOHANG) == 0, "%s", read_text("messages"));
        usleep(20000);
    }
    ck_assert_str_ne(shell("%s", search), "");
    kill(pid, SIGKILL);
    process_wait(pid);
    while (*shell("%s", search) || *shell("ls -A .cache/trajrun/scratch"))
        assert_exit(TRAJRUN("image", "list"), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, image_is_pulled_once);
    tcase_add_test(tests, import_pulls_a_moved_tag_or_a_pinned_digest);
    tcase_add_loop_test(tests, dockerfile_is_built_on_debian_with_no_registry, 0, 2);
    tcase_add_test(tests, build_is_kept_until_its_context_or_base_changes);
    tcase_add_test(tests, failed_step_is_quoted_and_leaves_nothing);
    tcase_add_test(tests, killed_build_leaves_no_process_and_is_swept);
}
