#include "runner/guard/guarded_files.h"

#include "common/file.h"

#include <sys/inotify.h>
#include <unistd.h>

#define ENDS (IN_CLOSE_WRITE | IN_MOVED_TO)
#define EVENTS (ENDS | IN_MODIFY | IN_CREATE)

enum { MAX_FOLDERS = 200, MAX_EXPECTED = 10000, MAX_UNANNOUNCED = 10 };

static void watch(struct guarded_files *files, const char *folder)
{
    if (inotify_add_watch(files->inotify_fd, folder, EVENTS) > (int)files->folders.count)
        strlist_add(&files->folders, folder);
}

static void guard_folder(struct guarded_files *files, const char *path)
{
    AUTO(strlist_free) struct strlist inner = { 0 };
    DIR *folder = opendir(path);

    strset_add(&files->guarded, path);
    if (files->folders.count < MAX_FOLDERS)
        watch(files, path);
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        AUTO_FREE char *child = path_join(path, entry->d_name);

        if (entry->d_type != DT_DIR)
            strset_add(&files->guarded, child);
        else if (path_is_plain(entry->d_name) && !streq(entry->d_name, "__pycache__"))
            strlist_add(&inner, child);
    }
    if (folder)
        closedir(folder);
    for (size_t i = 0; i < inner.count; i++)
        guard_folder(files, inner.items[i]);
}

void guarded_files_open(struct guarded_files *files, struct timespec now)
{
    files->inotify_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    files->opened = now;
    stat(REPORT_FOLDER, &files->reports);
    watch(files, REPORT_FOLDER);
    strset_add(&files->guarded, "/logs");
    strset_add(&files->guarded, REPORT_FOLDER "/ctrf.json");
    strset_add(&files->guarded, REPORT_FOLDER "/reward.json");
    strset_add(&files->guarded, REPORT_FOLDER "/reward.txt");
    guard_folder(files, "/tests");
}

bool guarded_files_has(const struct guarded_files *files, const char *path)
{
    return strset_has(&files->guarded, path);
}

static void settle(struct guarded_files *files);

void guarded_files_expect(struct guarded_files *files, const char *path)
{
    settle(files);
    if (files->expected.count < MAX_EXPECTED)
        strlist_add(&files->expected, path);
}

static void remove_expected(struct strlist *expected, size_t index)
{
    free(expected->items[index]);
    expected->items[index] = expected->items[--expected->count];
    expected->items[expected->count] = NULL;
}

void guarded_files_withdraw(struct guarded_files *files)
{
    if (files->expected.count)
        remove_expected(&files->expected, files->expected.count - 1);
}

/* A database is opened for writing, though it is only read. A write through a mapping shows only in
 * the file's time. */
static bool is_only_opened(const struct guarded_files *files, const char *path, uint32_t mask)
{
    struct stat st;

    return (mask & IN_CLOSE_WRITE) && !path_is_within(path, REPORT_FOLDER) &&
           stat(path, &st) == 0 &&
           (ORDER(st.st_ctim.tv_sec, files->opened.tv_sec)
                ?: ORDER(st.st_ctim.tv_nsec, files->opened.tv_nsec)) < 0;
}

static void account_for(struct guarded_files *files, const char *path, uint32_t mask)
{
    for (size_t i = 0; i < files->expected.count; i++) {
        if (!streq(files->expected.items[i], path))
            continue;
        if (mask & ENDS)
            remove_expected(&files->expected, i);
        return;
    }
    if (files->unannounced.count < MAX_UNANNOUNCED && !is_only_opened(files, path, mask))
        strlist_add_unique(&files->unannounced, path);
}

static void settle(struct guarded_files *files)
{
    _Alignas(struct inotify_event) char events[16384];

    for (ssize_t len; (len = read(files->inotify_fd, events, sizeof(events))) > 0;) {
        const struct inotify_event *event;

        for (char *at = events; at < events + len; at += sizeof(*event) + event->len) {
            AUTO_FREE char *path = NULL;

            event = (const struct inotify_event *)at;
            if (!event->len || event->wd < 1 || (size_t)event->wd > files->folders.count)
                continue;
            path = path_join(files->folders.items[event->wd - 1], event->name);
            if (guarded_files_has(files, path))
                account_for(files, path, event->mask);
        }
    }
}

void guarded_files_close(struct guarded_files *files)
{
    struct stat st;

    settle(files);
    if (stat(REPORT_FOLDER, &st) == 0 &&
        (st.st_dev != files->reports.st_dev || st.st_ino != files->reports.st_ino))
        strlist_add(&files->unannounced, REPORT_FOLDER);
}
