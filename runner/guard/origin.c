#include "runner/guard/origin.h"

#include "common/file.h"
#include "common/hash.h"
#include "common/path.h"
#include "runner/guard/globs.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define PACK_FOLDER "/workspace"

enum { MAX_WRITTEN = 300000, KEY_LENGTH = 23 };

static bool is_before(struct timespec a, struct timespec b)
{
    return (ORDER(a.tv_sec, b.tv_sec) ?: ORDER(a.tv_nsec, b.tv_nsec)) < 0;
}

struct timespec period_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return now;
}

/* The stamp that a file gets if it is changed now. */
static struct timespec touch(int fd)
{
    struct stat st;

    return futimens(fd, NULL) == 0 && fstat(fd, &st) == 0 ? st.st_ctim : period_now();
}

/* Files are stamped by a clock that moves only every few milliseconds. From Linux 6.13, changing a
 * file whose stamp has been read moves that clock on at once, for all files. */
struct timespec period_mark(void)
{
    AUTO_CLOSE int fd = memfd_create("clock", MFD_CLOEXEC);
    struct timespec mark;

    touch(fd);
    clock_gettime(CLOCK_REALTIME, &mark);
    for (int tries = 0; tries < 200 && is_before(touch(fd), mark); tries++)
        nanosleep(&(struct timespec){ .tv_nsec = 200000 }, NULL);
    return mark;
}

void origins_init(struct origins *origins)
{
    origins->agents.limit = origins->verifiers.limit = origins->moved_folders.limit =
        origins->rewritten.limit = MAX_WRITTEN;
}

static bool examine(int fd, const char *path, struct stamped_file *file)
{
    struct statx st;

    if (statx(fd, path, AT_EMPTY_PATH, STATX_TYPE | STATX_CTIME | STATX_BTIME, &st) < 0)
        return false;
    file->born = file->changed = (struct timespec){ st.stx_ctime.tv_sec, st.stx_ctime.tv_nsec };
    if (st.stx_mask & STATX_BTIME)
        file->born = (struct timespec){ st.stx_btime.tv_sec, st.stx_btime.tv_nsec };
    return S_ISREG(st.stx_mode) || S_ISLNK(st.stx_mode);
}

bool file_examine(int fd, struct stamped_file *file)
{
    return examine(fd, "", file);
}

/* An overlay copies a file before it changes it, and the copy is born then. */
bool origins_is_old(const struct origins *origins, const struct stamped_file *file)
{
    return is_before(file->born, origins->period.jail);
}

bool origins_is_old_path(const struct origins *origins, const char *path)
{
    struct stamped_file file = { 0 };

    return *path == '/' && examine(AT_FDCWD, path, &file) && origins_is_old(origins, &file);
}

static const char *last_two_parts(const char *path)
{
    const char *start = path_base(path);

    return start - path > 1 ? (memrchr(path, '/', (size_t)(start - path - 1)) ?: path) : path;
}

/* A path may have 4 KB, and the work chooses how many there are. */
static struct digest key_of(const char *path)
{
    struct digest key = hash_bytes(path, strlen(path));

    key.hex[KEY_LENGTH] = '\0';
    return key;
}

static bool has(const struct strset *set, const char *path)
{
    return set->count && strset_has(set, key_of(path).hex);
}

static void add(struct strset *set, const char *path)
{
    strset_add(set, key_of(path).hex);
}

/* The caller frees it. NULL if that is no folder. */
static char *folder_id(int dir_fd, const char *path)
{
    struct stat st;

    if (fstatat(dir_fd, path, &st, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISDIR(st.st_mode))
        return NULL;
    return xasprintf("%ju:%ju", (uintmax_t)st.st_dev, (uintmax_t)st.st_ino);
}

static bool is_in_moved_folder(const struct origins *origins, const char *path)
{
    AUTO_FREE char *folder = origins->moved_folders.count ? xstrdup(path) : NULL;

    for (char *slash; folder && (slash = strrchr(folder, '/'));) {
        AUTO_FREE char *id = NULL;

        *slash = '\0';
        id = folder_id(AT_FDCWD, folder);
        if (id && strset_has(&origins->moved_folders, id))
            return true;
    }
    return false;
}

void origins_note_move(struct origins *origins, const char *source)
{
    AUTO_FREE char *id = folder_id(AT_FDCWD, source);

    if (id)
        strset_add(&origins->moved_folders, id);
}

/* Once there are too many to note, any file may be. */
bool origins_work_wrote(const struct origins *origins, const char *path)
{
    bool is_full =
        origins->agents.count == MAX_WRITTEN || origins->moved_folders.count == MAX_WRITTEN;

    return is_full || has(&origins->agents, path) || is_in_moved_folder(origins, path);
}

static bool is_verifiers(const struct origins *origins, const char *path)
{
    return origins->verifiers.count == MAX_WRITTEN ||
           has(&origins->verifiers, last_two_parts(path));
}

/* If its stamp is older, the verifier could not open it. */
static bool is_rewritten(const struct origins *origins, const struct stamped_file *file)
{
    return has(&origins->rewritten, file->path) && !is_before(file->changed, origins->period.ready);
}

/* The pack's files are there before the agent starts. */
bool origins_is_agents(const struct origins *origins, const struct stamped_file *file)
{
    const struct period *period = &origins->period;

    if (origins_is_old(origins, file) ||
        globs_match("/proc/* /sys/* " GUARD_FOLDER "/*", file->path))
        return false;
    if (origins_work_wrote(origins, file->path))
        return true;
    if (globs_match("/tests/* /test.sh /logs/verifier/*", file->path))
        return false;
    if (is_rewritten(origins, file))
        return false;
    if (!is_before(file->born, period->until))
        return period->is_shared && !path_is_software(file->path) &&
               !is_verifiers(origins, file->path);
    return !is_before(file->changed, period->since) || path_is_within(file->path, PACK_FOLDER);
}

bool origins_is_unexplained(const struct origins *origins, const struct stamped_file *file)
{
    return !origins_is_old(origins, file) && !is_before(file->changed, origins->period.ready) &&
           (origins_work_wrote(origins, file->path) || !is_verifiers(origins, file->path));
}

bool origins_is_verifiers(const struct origins *origins, const struct stamped_file *file)
{
    return (!is_before(file->born, origins->period.ready) || is_rewritten(origins, file)) &&
           !origins_is_agents(origins, file) && !origins_is_unexplained(origins, file);
}

void origins_note_write(struct origins *origins, const char *path, bool is_agents)
{
    if (is_agents)
        add(&origins->agents, path);
    else
        add(&origins->verifiers, last_two_parts(path));
}

void origins_note_rewrite(struct origins *origins, const char *path)
{
    add(&origins->rewritten, path);
}

bool path_is_distribution(const char *path)
{
    return globs_match("/bin /sbin /lib /lib32 /lib64 /bin/* /sbin/* /lib/* /lib32/* /lib64/* "
                       "/usr/* /etc/alternatives/*",
                       path) &&
           !globs_match("/usr/local/* /usr/src/*", path);
}

bool path_is_software(const char *path)
{
    return path_is_distribution(path) ||
           globs_match("/usr/local/lib/* */lib/python3* */lib64/python3* */node_modules/* "
                       "*/.local/share/* */.cache/* "
                       "*/bin/python* */bin/pytest */bin/pip* */bin/uv */bin/uvx */bin/node "
                       "*/bin/activate */.local/bin/env /etc/*",
                       path);
}
