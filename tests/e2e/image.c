/* trajrun image, on small archives. A loop of two runs as this user and then as an ordinary one. */
#include "sandbox/image/manifest.h"
#include "tests/support/image_files.h"
#include "tests/support/trajrun.h"

#include <signal.h>
#include <sys/xattr.h>
#include <unistd.h>

#define PLAIN (S_IFREG | 0644)
#define FOLDER (S_IFDIR | 0755)
#define LINK (S_IFLNK | 0777)
#define STORE ".cache/trajrun/images"

static const cJSON *succeed(struct invocation invocation)
{
    assert_exit(invocation, 0);
    return parse_json(invocation.out);
}

static const cJSON *import(const char *source)
{
    return json_at(succeed(TRAJRUN("image", "import", source, "--json", "-")), "images.0");
}

static const char *rootfs_of(const cJSON *image)
{
    return format(STORE "/%s/rootfs", json_get_string(image, "folder"));
}

static const char *tree_of(const char *rootfs)
{
    return shell("cd '%s'; find . -mindepth 1 -printf '%%P:%%y\\n' | LC_ALL=C sort | tr '\\n' ' '",
                 rootfs);
}

static struct stat status_of(const char *rootfs, const char *path)
{
    struct stat st;

    ck_assert_msg(lstat(format("%s/%s", rootfs, path), &st) == 0, "no %s", path);
    return st;
}

static void assert_refused(const char *source, const char *cause)
{
    struct invocation refused = TRAJRUN("image", "import", source, "--json", "-");

    assert_exit(refused, 2);
    assert_contains(json_at(parse_json(refused.out), "error.message")->valuestring, cause);
    ck_assert_str_eq(shell("ls -A " STORE "; ls -A .cache/trajrun/scratch 2>/dev/null || :"), "");
}

static const char *small_layer(void)
{
    return WRITE_TAR("small.tar", { "hello", PLAIN, "hi" });
}

START_TEST(owners_modes_times_and_links_are_kept)
{
    const char *rootfs;
    struct stat top;
    struct stat st;

    WRITE_TAR("my r\xC3\xB6\xC3\xB6t.tar.gz", { "./", S_IFDIR | 0700, NULL, 5 },
              { "./home", S_IFDIR | 01555, NULL, 1000, "user.overlay.opaque" },
              { "./home/caf\xC3\xA9", S_IFREG | 06755, "four", 10000 },
              { "/bin/hard", 0, "./home/caf\xC3\xA9" }, { "bin/soft", LINK, "/nowhere", 7 },
              { "dev/null", S_IFCHR | 0666 }, { "dev/same", 0, "dev/null" },
              { "pipe", S_IFIFO | 0600 }, { "far", PLAIN, "", 70000 });
    if (_i)
        run_unprivileged(true);
    umask(077);
    rootfs = rootfs_of(import("my r\xC3\xB6\xC3\xB6t.tar.gz"));
    ck_assert_str_eq(tree_of(rootfs),
                     "bin/hard:f bin/soft:l bin:d dev:d far:f home/caf\xC3\xA9:f home:d pipe:p ");
    top = status_of(rootfs, ".");
    ck_assert(top.st_mode == FOLDER && top.st_uid >= 100000 &&
              status_of(rootfs, "bin").st_mode == FOLDER);
    st = status_of(rootfs, "bin/hard");
    ck_assert(st.st_mode == (S_IFREG | 06755) && st.st_nlink == 2 && st.st_mtime == TAR_MTIME);
    ck_assert(st.st_uid == top.st_uid + 10000 && st.st_gid == top.st_gid + 10001);
    st = status_of(rootfs, "home");
    ck_assert(st.st_mode == (S_IFDIR | 01555) && st.st_uid == top.st_uid + 1000 &&
              st.st_mtime == TAR_MTIME);
    ck_assert_int_eq(getxattr(format("%s/home", rootfs), "user.overlay.opaque", NULL, 0), -1);
    ck_assert_uint_eq(status_of(rootfs, "bin/soft").st_uid, top.st_uid + 7);
    ck_assert_uint_eq(status_of(rootfs, "far").st_uid, top.st_uid + 65534);
    assert_json(json_at(succeed(TRAJRUN("image", "prune", "--json", "-")), "removed.0.size"), "4");
    ck_assert_str_eq(shell("ls -A " STORE "; ls -A .cache/trajrun/scratch"), "");
}
END_TEST

START_TEST(layers_hide_and_replace_what_is_below)
{
    const char *lower =
        WRITE_TAR("1.tar.gz", { "gone/deep/x", PLAIN }, { "opaque/old", PLAIN },
                  { "opaque/sub/old", PLAIN }, { "was-folder/x", PLAIN }, { "was-file", PLAIN },
                  { "usr/lib/old", PLAIN }, { "lib", LINK, "usr/lib" }, { "was-link", LINK, "usr" },
                  { "a", PLAIN, "lower" }, { "b", 0, "a" });
    const char *upper =
        WRITE_TAR("2.tar.zst", { ".wh.gone", PLAIN }, { "opaque/sub/new", PLAIN },
                  { "opaque/.wh..wh..opq", PLAIN }, { "opaque/late", PLAIN },
                  { "was-folder", PLAIN }, { "was-file", FOLDER }, { "lib/new", PLAIN },
                  { "was-link", FOLDER }, { "was-link/.wh..wh..opq", PLAIN },
                  { "a", PLAIN, "upper" }, { ".wh.a", PLAIN }, { "never/.wh.was", PLAIN });
    const char *digest = write_oci_layout("oci", NULL, ARGS(lower, upper));
    const cJSON *image;

    shell("tar -C oci -cf oci.tar .");
    if (_i)
        run_unprivileged(true);
    image = import(_i ? "oci.tar" : "oci");
    ck_assert_str_eq(json_get_string(image, "digest"), digest);
    ck_assert_str_eq(
        tree_of(rootfs_of(image)),
        "a:f b:f lib:l opaque/late:f opaque/sub/new:f opaque/sub:d opaque:d usr/lib/new:f "
        "usr/lib/old:f usr/lib:d usr:d was-file:d was-folder:f was-link:d ");
    ck_assert_str_eq(shell("cd %s; cat a b", rootfs_of(image)), "upperlower");
}
END_TEST

/* Anyone may write to it, so that only the unpacking's own care protects it. */
static const char *make_canary(void)
{
    shell("mkdir -m 777 outside; echo safe > outside/canary; chmod 666 outside/canary");
    return format("%s/outside", getenv("HOME"));
}

START_TEST(links_in_a_layer_stay_inside_the_image)
{
    const char *outside = make_canary();
    const char *canary = format("%s/canary", outside);
    const char *before = shell("ls -lA --full-time outside; cat outside/*");
    const char *rootfs;

    WRITE_TAR("a.tar", { outside, FOLDER }, { "abs", LINK, outside }, { "abs/new", PLAIN, "in" },
              { "abs/.wh.canary", PLAIN }, { "abs/.wh..wh..opq", PLAIN },
              { "up", LINK, "../../../../../../../../../.." },
              { format("up%s/newer", outside), PLAIN, "side" }, { "over", LINK, canary, 5 },
              { "twin", 0, "over" }, { "over", S_IFREG | 0600, "lost" });
    rootfs = rootfs_of(import("a.tar"));
    ck_assert_str_eq(shell("cat %s%s/*", rootfs, outside), "inside");
    ck_assert_str_eq(shell("ls -lA --full-time outside; cat outside/*"), before);
}
END_TEST

START_TEST(names_that_lead_out_are_refused)
{
    const char *outside = make_canary();

    assert_refused(WRITE_TAR("a.tar", { "usr/a", PLAIN }, { "a/../../x", PLAIN }),
                   "a/../../x: a name in an archive may not hold \"..\"");
    assert_refused(WRITE_TAR("a.tar", { "x", 0, "../x" }), "may not hold \"..\"");
    assert_refused(WRITE_TAR("a.tar", { "x", 0, format("%s/canary", outside) }),
                   "x: cannot link to");
    assert_refused(WRITE_TAR("a.tar", { "l", LINK, outside }, { "x", 0, "l/canary" }),
                   "x: cannot link to");
    assert_refused(WRITE_TAR("a.tar", { ".wh...", PLAIN }), "the whiteout names no file");
    ck_assert_str_eq(shell("stat -c %%h outside/*"), "1\n");
}
END_TEST

START_TEST(manifest_cannot_name_a_file_outside)
{
    const char *layer = format("%s/%s", getenv("HOME"), small_layer());
    const char *const paths[] = { layer, "../small.tar", "link" };

    write_text("saved/config.json", image_config(NULL, ARGS(layer)));
    ck_assert_int_eq(symlink(layer, "saved/link"), 0);
    for (size_t i = 0; i < ARRAY_LEN(paths); i++) {
        write_text("saved/manifest.json",
                   format("[{\"Config\": \"config.json\", \"Layers\": [\"%s\"]}]", paths[i]));
        assert_refused("saved", format("%s: No such file", paths[i]));
    }
    shell("rm saved/link; mkfifo saved/link");
    assert_refused("saved", "link: is not a regular file");
    write_oci_index("oci", "{\"digest\": \"sha256:../../../small.tar\"}");
    assert_refused("oci", "is not a SHA-256 digest");
}
END_TEST

START_TEST(damage_is_refused)
{
    const char *layer = small_layer();
    const char *other = WRITE_TAR("other.tar", { "hello", PLAIN, "ho" });
    const char *digest = write_oci_layout("a", NULL, ARGS(layer));

    shell("cp -r a b; cp other.tar a/blobs/sha256/%s; echo >> b/blobs/sha256/%s",
          file_digest(layer), digest + 7);
    assert_refused("a", format("a: blobs/sha256/%s: it is damaged", file_digest(layer)));
    assert_refused("b", format("b: blobs/sha256/%s: it is damaged", digest + 7));
    write_oci_index(
        "c", format("{%s}", add_oci_image("c", image_config(NULL, ARGS(other)), ARGS(layer))));
    assert_refused("c", "c: layer 1 is damaged: its diff_id is");
    write_oci_index("c", format("{%s}", add_oci_image("c", image_config(NULL, ARGS(layer)),
                                                      ARGS(layer, other))));
    assert_refused("c", "it has 1 diff_ids for 2 layers");
    shell("mkdir usr; seq 99999 > usr/n; tar -cz usr | head -c 99999 > cut.tgz; tar -c usr | head "
          "-c 99999 > cut.tar; : > empty; seq 999 > text");
    assert_refused("cut.tgz", "cut.tgz: ");
    assert_refused("cut.tar", "cut.tar: usr/n: Truncated");
    assert_refused("empty", "empty: not a tar archive");
    assert_refused("text", "text: not a tar archive");
    assert_refused("usr", "usr: it has no index.json or manifest.json");
    assert_refused("missing", "missing: No such file");
}
END_TEST

START_TEST(input_past_a_limit_is_refused)
{
    const char *nested =
        add_oci_image("a", image_config(NULL, ARGS(small_layer())), ARGS("small.tar"));

    for (int i = 0; i < 5; i++)
        nested = add_oci_blob("a", "index.v1+json", format("{\"manifests\": [{%s}]}", nested));
    write_oci_index("a", format("{%s}", nested));
    assert_refused("a", "nested over the limit of 4");
    shell("truncate -s 5M a/index.json; truncate -s 65G hole; tar -cSf hole.tar hole");
    assert_refused("a", "index.json: its size is over the limit");
    assert_refused("hole.tar", "over the limit of 64 GiB");
}
END_TEST

START_TEST(index_gives_this_machines_image)
{
    const char *const *layers = ARGS(small_layer());
    const char *foreign = "{\"digest\": \"sha256:absent\", \"platform\": {\"os\": \"linux\", "
                          "\"architecture\": \"s390x\"}}";
    const char *ours = add_oci_image("oci", image_config(NULL, layers), layers);
    const char *index =
        add_oci_blob("oci", "index.v1+json",
                     format("{\"manifests\": [%s, {%s, \"platform\": {\"os\": \"linux\", "
                            "\"architecture\": \"" IMAGE_ARCHITECTURE "\"}}]}",
                            foreign, ours));

    write_oci_index("oci", foreign);
    assert_refused("oci", "no image for linux/" IMAGE_ARCHITECTURE ", only for linux/s390x");
    write_oci_index(
        "oci",
        format("{%s, \"annotations\": {\"org.opencontainers.image.ref.name\": \"a/b:1\"}}", index));
    assert_json(json_at(import("oci"), "names"), "[\"docker.io/a/b:1\"]");
}
END_TEST

START_TEST(docker_save_is_read_old_and_new)
{
    const char *layer = small_layer();
    const char *digest = write_oci_layout("new", NULL, ARGS(layer, layer));
    const cJSON *images;

    write_text("new/manifest.json",
               format("[{\"Config\": \"blobs/sha256/%s\", \"RepoTags\": [\"new:1\"], \"Layers\": "
                      "[\"blobs/sha256/%s\", \"blobs/sha256/%s\"]}]",
                      digest + 7, file_digest(layer), file_digest(layer)));
    write_text("old/other.json", image_config(NULL, ARGS(layer)));
    write_text("old/manifest.json",
               format("[{\"Config\": \"%s.json\", \"RepoTags\": [\"old:1\", \"old:2\"], "
                      "\"Layers\": [\"1/layer.tar\", \"2/layer.tar\"]}, {\"Config\": "
                      "\"other.json\", \"RepoTags\": null, \"Layers\": [\"1/layer.tar\"]}]",
                      digest + 7));
    shell("mkdir old/1 old/2; cp small.tar old/1/layer.tar; ln -s ../1/layer.tar old/2; cp "
          "new/blobs/sha256/%s old/%s.json; tar -C old -czf old.tgz .; tar -C new -cf new.tar .",
          digest + 7, digest + 7);
    ck_assert_str_eq(json_get_string(import("new.tar"), "digest"), digest);
    assert_exit(TRAJRUN("image", "prune", "new:1"), 0);
    images = succeed(TRAJRUN("image", "import", "old.tgz", "--json", "-"));
    ck_assert_str_eq(json_at(images, "images.0.digest")->valuestring, digest);
    assert_json(json_at(images, "images.0.names"),
                "[\"docker.io/library/old:1\", \"docker.io/library/old:2\"]");
    ck_assert_str_eq(tree_of(rootfs_of(json_at(images, "images.0"))), "hello:f ");
    assert_json(json_at(images, "images.1.names"), "[]");
    assert_contains(TRAJRUN("image", "import", "old.tgz", "--name", "x").err,
                    "--name needs one image");
}
END_TEST

START_TEST(prune_takes_the_unnamed_or_the_chosen)
{
    const char *unnamed = json_get_string(import(WRITE_TAR("a.tar", { "a", PLAIN })), "digest");
    struct invocation slip;

    assert_exit(TRAJRUN("image", "import", small_layer(), "--name", "small"), 0);
    assert_contains(TRAJRUN("image", "list").out,
                    format("%.12s       0.0 MB  (no name; from a.tar)\n", unnamed + 7));
    ck_assert_str_eq(TRAJRUN("image", "prune").out,
                     format("removed  %.12s       0.0 MB  (no name; from a.tar)\n", unnamed + 7));
    slip = TRAJRUN("image", "prune", "smal");
    assert_exit(slip, 2);
    assert_contains(slip.err, "did you mean \"docker.io/library/small:latest\"?");
    assert_contains(TRAJRUN("image", "prune", "small").out, "removed");
    assert_json(succeed(TRAJRUN("image", "list", "--json", "-")), "{\"images\": []}");
    assert_contains(TRAJRUN("image", "--help").out, "prune");
    assert_contains(TRAJRUN("image", "import", "--help").out, "--name NAME");
}
END_TEST

static void write_many_files(void)
{
    shell("mkdir -p many/usr; cd many; seq 500 | (cd usr; xargs touch); tar --owner=9 -cf "
          "../many.tar usr");
}

START_TEST(imports_at_once_give_one_whole_image)
{
    struct invocation started[3];
    const cJSON *images;

    write_many_files();
    if (_i)
        run_unprivileged(true);
    for (size_t i = 0; i < ARRAY_LEN(started); i++)
        started[i] = trajrun_start(ARGS("image", "import", "many.tar", "--name", "many"));
    for (size_t i = 0; i < ARRAY_LEN(started); i++)
        assert_exit(trajrun_finish(started[i]), 0);
    ck_assert_str_eq(shell("ls -A .cache/trajrun/scratch"), "");
    images = json_at(succeed(TRAJRUN("image", "list", "--json", "-")), "images");
    ck_assert_uint_eq(json_count(images), 1);
    ck_assert_str_eq(shell("ls %s/usr | wc -l", rootfs_of(json_first(images))), "500\n");
}
END_TEST

START_TEST(killed_import_leaves_nothing_that_the_next_run_keeps)
{
    struct invocation started;

    /* The zeros after the last entry keep the import busy, and take no room. */
    shell("cp %s slow.tar; truncate -s 60G slow.tar",
          WRITE_TAR("a.tar", { "usr/own", S_IFDIR | 0700, NULL, 9 }, { "usr/own/a", PLAIN },
                    { "last", PLAIN }));
    if (_i)
        run_unprivileged(true);
    started = trajrun_start(ARGS("image", "import", "slow.tar"));
    shell("until [ -e .cache/trajrun/scratch/*/image/rootfs/last ]; do sleep 0.01; done");
    assert_json(succeed(TRAJRUN("image", "prune", "--all", "--json", "-")),
                "{\"removed\": [], \"in_use\": [], \"failed\": []}");
    ck_assert_int_eq(kill(started.pid, SIGKILL), 0);
    assert_exit(trajrun_finish(started), 128 + SIGKILL);
    ck_assert_str_ne(shell("ls -A .cache/trajrun/scratch"), "");
    /* Its child holds the lock for a moment more. */
    shell("flock .cache/trajrun/scratch/* true");
    assert_json(succeed(TRAJRUN("image", "list", "--json", "-")), "{\"images\": []}");
    ck_assert_str_eq(shell("ls -A .cache/trajrun/scratch"), "");
}
END_TEST

START_TEST(changed_or_missing_range_is_not_papered_over)
{
    const char *layer = small_layer();
    struct invocation refused;
    const char *old;

    run_unprivileged(true);
    old = rootfs_of(import(layer));
    write_text(".subids", "nobody:1910000000:65536\n");
    assert_contains(TRAJRUN("image", "list").out, "unusable");
    ck_assert_uint_eq(status_of(rootfs_of(import(layer)), "hello").st_uid, 1910000000);
    ck_assert_uint_eq(status_of(old, "hello").st_uid, 1900000000);
    refused = TRAJRUN("image", "prune");
    assert_exit(refused, 3);
    assert_contains(refused.err, "Fix: sudo rm -rf");
    write_text(".subids", "");
    refused = TRAJRUN("image", "import", layer);
    assert_exit(refused, 3);
    assert_contains(refused.err, "Fix: sudo usermod --add-subuids");
}
END_TEST

START_TEST(prune_with_a_name_takes_no_other_even_with_all)
{
    assert_exit(TRAJRUN("image", "import", WRITE_TAR("a.tar", { "a", PLAIN }), "--name", "other"),
                0);
    assert_exit(TRAJRUN("image", "import", small_layer(), "--name", "small"), 0);
    assert_contains(TRAJRUN("image", "prune", "--all", "small").out, "removed");
    assert_contains(TRAJRUN("image", "list").out, "other");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, owners_modes_times_and_links_are_kept, 0, 2);
    tcase_add_loop_test(tests, layers_hide_and_replace_what_is_below, 0, 2);
    tcase_add_test(tests, links_in_a_layer_stay_inside_the_image);
    tcase_add_test(tests, names_that_lead_out_are_refused);
    tcase_add_test(tests, manifest_cannot_name_a_file_outside);
    tcase_add_test(tests, damage_is_refused);
    tcase_add_test(tests, input_past_a_limit_is_refused);
    tcase_add_test(tests, index_gives_this_machines_image);
    tcase_add_test(tests, docker_save_is_read_old_and_new);
    tcase_add_test(tests, prune_takes_the_unnamed_or_the_chosen);
    tcase_add_loop_test(tests, imports_at_once_give_one_whole_image, 0, 2);
    tcase_add_loop_test(tests, killed_import_leaves_nothing_that_the_next_run_keeps, 0, 2);
    /* Only root can give the ordinary user another range. */
    if (geteuid() == 0)
        tcase_add_test(tests, changed_or_missing_range_is_not_papered_over);
    tcase_add_test(tests, prune_with_a_name_takes_no_other_even_with_all);
}
