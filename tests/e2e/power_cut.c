/* What is reported as scored is on the disk. These tests follow the system calls under strace, and
 * keep the set of files and folders that a power cut at that moment could lose. */
#include "tests/support/image_files.h"
#include "tests/support/lists.h"

#include <unistd.h>

#define CALLS "openat,mkdirat,write,writev,sendfile,renameat,renameat2,fsync,fdatasync,sync,syncfs"

struct disk {
    const char *top; /* only what is below it counts */
    cJSON *unsynced; /* its keys are paths */
    int commits;     /* how often a record was put in place */
    int reports;
};

/* LeakSanitizer cannot work under a tracer. */
static char *trace(const char *arguments)
{
    shell("ASAN_OPTIONS=detect_leaks=0 strace -f -qq -z -y -s 40 -o trace -e signal=none "
          "-e trace=" CALLS " '" BUILD_DIR "/trajrun' %s > out 2> err || { cat err; exit 1; }",
          arguments);
    assert_lacks(read_text("trace"), " syncfs(");
    assert_lacks(read_text("trace"), " sync(");
    return read_text("trace");
}

/* The text between the next open and close. Steps past it. */
static char *between(const char **cursor, char open, char close)
{
    const char *start = strchr(*cursor, open);
    const char *end = start ? strchr(start + 1, close) : NULL;

    *cursor = end ? end + 1 : "";
    return end ? format("%.*s", (int)(end - start - 1), start + 1) : "";
}

/* The path that the next two arguments, a folder and a name, stand for. */
static char *path_at(const char **cursor)
{
    char *folder = between(cursor, '<', '>');
    char *name = between(cursor, '"', '"');

    return *name == '/' ? name : format("%s/%s", folder, starts_with(name, "./") ? name + 2 : name);
}

static bool counts(const struct disk *disk, const char *path)
{
    return path_is_within(path, disk->top) && !strstr(path, "/intake") &&
           !strstr(path, "/controls") && !ends_with(path, "/report.html");
}

static void change(struct disk *disk, const char *path)
{
    if (counts(disk, path))
        json_set(disk->unsynced, path, json_null());
}

static void add_name(struct disk *disk, const char *path)
{
    if (counts(disk, path) && !ends_with(path, ".part"))
        json_set(disk->unsynced, kept(path_dir(path)), json_null());
}

static void assert_synced(const struct disk *disk, const char *when)
{
    const cJSON *first = json_first(disk->unsynced);

    ck_assert_msg(!first, "%s is not synced at: %s", first ? first->string : "", when);
}

static bool is_record(const char *path)
{
    return !strstr(path, ".merge.part") &&
           (ends_with(path, "/episode.json") || ends_with(path, "/result.json") ||
            ends_with(path, "/packs.json"));
}

static void follow_rename(struct disk *disk, const char *call)
{
    const char *cursor = call;
    char *from = path_at(&cursor);
    char *to = path_at(&cursor);

    if (counts(disk, to) && is_record(to)) {
        assert_synced(disk, call);
        disk->commits++;
    }
    if (ends_with(to, "/attempt.json"))
        ck_assert_msg(!json_get(disk->unsynced, format("%s/output.tar", kept(path_dir(to)))),
                      "output.tar is not synced at: %s", call);
    json_remove(disk->unsynced, to);
    if (json_get(disk->unsynced, from))
        change(disk, to);
    json_remove(disk->unsynced, from);
    add_name(disk, to);
}

static void follow(struct disk *disk, const char *call)
{
    const char *cursor = call;

    if (starts_with(call, "rename")) {
        follow_rename(disk, call);
    } else if (starts_with(call, "mkdirat") ||
               (starts_with(call, "openat") && strstr(call, "O_CREAT"))) {
        add_name(disk, path_at(&cursor));
    } else if (starts_with(call, "fsync") || starts_with(call, "fdatasync")) {
        json_remove(disk->unsynced, between(&cursor, '<', '>'));
    } else if (starts_with(call, "write") &&
               (strstr(call, "episode_done") || strstr(call, "run_done") || strstr(call, "/out>") ||
                strstr(call, "/err>, \"["))) {
        assert_synced(disk, call);
        disk->reports++;
    } else if (starts_with(call, "write") || starts_with(call, "sendfile")) {
        change(disk, between(&cursor, '<', '>'));
    }
}

/* The command writes below the new folder "deep", one episode at a time. */
static void assert_lasts(const char *arguments, int least_commits)
{
    struct disk disk = { format("%s/deep", kept(getcwd(NULL, 0))), kept_json(json_object()) };
    char *rest = trace(arguments);

    for (const char *line; (line = strsep(&rest, "\n"));)
        follow(&disk, line + strspn(line, "0123456789 "));
    assert_synced(&disk, "the exit");
    ck_assert_int_ge(disk.commits, least_commits);
    ck_assert_int_gt(disk.reports, 0);
}

#define EVAL_FLAGS " --suite suite --model reference -j1 --events events -o deep/er/run"

START_TEST(a_run_is_synced_before_it_is_reported)
{
    write_packs(1);
    write_task("task", (struct task_files){ SEPARATE_TOML, "check any test -s /app/out.txt",
                                            "echo x > /app/out.txt" });
    assert_lasts("eval 1.md --json deep/er/run/copy.json --metrics m.prom" EVAL_FLAGS, 4);
    assert_contains(read_text("trace"), "\"attempt.json\"");
    ck_assert_str_eq(shell("grep ' fsync(' trace | grep -c /proofs/"), "1\n");
    ck_assert_str_eq(shell("grep ' fsync(' trace | grep -e m.prom -e /scratch/ || true"), "");
}
END_TEST

START_TEST(a_list_is_synced_before_it_is_reported)
{
    write_packs(2);
    assert_lasts("eval --packs list --repeats 2" EVAL_FLAGS, 8);
    ck_assert_str_eq(shell("grep ' fsync(.*/intake' trace || true"), "");
}
END_TEST

START_TEST(a_merge_is_synced_before_it_is_reported)
{
    const char *source = _i ? "--packs=list" : "1.md";

    write_packs(1);
    for (int i = 0; i < 2; i++)
        assert_exit(TRAJRUN("eval", source, "--suite=suite", "--model=reference", "--repeats=2",
                            "--seed=0", format("--shard=%d/2", i), "-o", format("s%d", i)),
                    0);
    assert_lasts("merge s0 s1 -o deep/er/run", 1);
}
END_TEST

START_TEST(a_run_that_is_thrown_away_is_not_synced)
{
    write_workplace("door");
    assert_exit(EVAL("--model=reference"), 0);
    assert_lacks(trace("replay run --suite suite"), " fsync(");
    assert_lacks(trace("check --suite suite --max-floor 1"), " fsync(");
}
END_TEST

START_TEST(an_image_is_synced_before_it_enters_the_store)
{
    WRITE_TAR("layer.tar", { "etc", S_IFDIR | 0700, NULL, 7 }, { "etc/key", S_IFREG, "hi", 7 });
    trace("image import layer.tar");
    ck_assert_str_eq(shell("sed -nE 's|.* fsync.*/(rootfs[^>]*\\|images)>.*|\\1|p; "
                           "s|.* rename.*\"image\".*|rename|p' trace"),
                     "rootfs/etc/key\nrootfs/etc\nrootfs\nrename\nimages\n");
}
END_TEST

/* Each process's first sync of these folders works. For a worker, the second follows the entry. */
START_TEST(a_race_stops_at_an_entry_that_cannot_be_synced)
{
    write_packs(2);
    ck_assert_str_eq(
        shell("ASAN_OPTIONS=detect_leaks=0 strace -f -qq -o trace -e trace=fsync "
              "-e inject=fsync:error=EIO:when=2+ -P $PWD/race/1/episodes/door/0 "
              "-P $PWD/race/1/episodes/door/1 '" BUILD_DIR "/trajrun' race 1.md 2.md --suite suite "
              "--model reference --agent-cmd true --seed 0 -o race > out 2> err || echo $?"),
        "3\n");
    assert_contains(read_text("err"), "Input/output error");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_run_is_synced_before_it_is_reported);
    tcase_add_test(tests, a_list_is_synced_before_it_is_reported);
    tcase_add_loop_test(tests, a_merge_is_synced_before_it_is_reported, 0, 2);
    tcase_add_test(tests, a_run_that_is_thrown_away_is_not_synced);
    tcase_add_test(tests, an_image_is_synced_before_it_enters_the_store);
    tcase_add_test(tests, a_race_stops_at_an_entry_that_cannot_be_synced);
}
