#include "common/tree.h"
#include "tests/support/test.h"

#include <unistd.h>

START_TEST(a_fifo_is_refused_without_blocking)
{
    AUTO_BUF struct buf out = { 0 };
    struct error err = { 0 };

    ck_assert_int_eq(mkfifo("pipe", 0600), 0);
    ck_assert_int_eq(file_read(AT_FDCWD, "pipe", 10, &out, &err), -1);
    ck_assert_str_eq(err.message, "pipe: is not a regular file");
}
END_TEST

START_TEST(a_file_over_its_limit_is_refused)
{
    AUTO_BUF struct buf out = { 0 };
    struct error err = { 0 };

    write_text("big", "12345");
    ck_assert_int_eq(file_read(AT_FDCWD, "big", 4, &out, &err), -1);
    ck_assert_str_eq(err.message, "big: its size is over the limit of 4 bytes");
}
END_TEST

START_TEST(a_deep_closed_tree_is_removed_and_its_links_not_followed)
{
    struct error err = { 0 };
    int fd;

    write_text("outside/canary", "alive");
    shell("mkdir -p top/.gone0/x top/closed/y; ln -s ../outside top/link; chmod 0 top/closed");
    fd = dir_open(AT_FDCWD, "top", &err);
    for (int depth = 0; depth < 3000; depth++) {
        AUTO_CLOSE int parent = fd;

        ck_assert_int_eq(mkdirat(parent, "deeper", 0700), 0);
        fd = dir_open(parent, "deeper", &err);
    }
    close(fd);
    assert_ok(remove_tree(AT_FDCWD, "top", &err), err);
    ck_assert(!dir_exists(AT_FDCWD, "top"));
    ck_assert_str_eq(read_text("outside/canary"), "alive");
}
END_TEST

START_TEST(a_tree_is_written_inside_its_root_whatever_links_lie_there)
{
    AUTO_TREE struct tree tree = { 0 };
    struct error err = { 0 };
    AUTO_CLOSE int root_fd = -1;

    write_text("outside/canary", "alive");
    shell("mkdir -p root/outside; ln -s ../outside root/app; ln -s $PWD/outside/canary root/file");
    root_fd = dir_open(AT_FDCWD, "root", &err);
    tree_add_text(&tree, "app/canary", "one");
    tree_add_text(&tree, "file", "two");
    assert_ok(tree_write(&tree, root_fd, "/", &err), err);
    ck_assert_str_eq(read_text("outside/canary"), "alive");
    ck_assert_str_eq(shell("cat root/outside/canary root/file"), "onetwo");
}
END_TEST

START_TEST(a_digest_follows_contents_and_not_the_umask)
{
    struct digest digests[3];
    struct error err = { 0 };

    write_text("a/d/f", "x");
    write_text("b/d/f", "x");
    write_text("c/d/f", "y");
    shell("chmod -R go-rwx b");
    for (int i = 0; i < 3; i++)
        assert_ok(tree_digest(format("%c", 'a' + i), &digests[i], &err), err);
    ck_assert_str_eq(digests[0].hex, digests[1].hex);
    ck_assert_str_ne(digests[0].hex, digests[2].hex);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_fifo_is_refused_without_blocking);
    tcase_add_test(tests, a_file_over_its_limit_is_refused);
    tcase_add_test(tests, a_deep_closed_tree_is_removed_and_its_links_not_followed);
    tcase_add_test(tests, a_tree_is_written_inside_its_root_whatever_links_lie_there);
    tcase_add_test(tests, a_digest_follows_contents_and_not_the_umask);
}
