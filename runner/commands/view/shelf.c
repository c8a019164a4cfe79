#include "runner/commands/view/shelf.h"

#include "common/file.h"
#include "common/text.h"
#include "runner/record/folder.h"
#include "runner/record/untrusted.h"

#include <errno.h>
#include <math.h>
#include <sys/file.h>

enum { DEEPEST = 4, MOST_NAMES = 50000 };

struct scan {
    struct shelf *earlier;
    struct shelf found;
    size_t names;
};

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct item *)a)->path, ((const struct item *)b)->path);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/* The earlier summary keeps its path, by which the others are still sought. */
static struct item *add(struct scan *scan, const char *path, enum item_kind kind,
                        const struct stat *record, bool in_use)
{
    struct item *known = scan->earlier->count
                             ? bsearch(&(struct item){ (char *)path }, scan->earlier->items,
                                       scan->earlier->count, sizeof(*known), by_path)
                             : NULL;
    struct item *item = ARRAY_PUSH(scan->found.items, scan->found.count);

    if (known && is_same_file(&known->record, record) && known->is_in_use == in_use &&
        (known->kind == kind || kind == ITEM_OTHER)) {
        *item = *known;
        *known = (struct item){ item->path };
        item->path = xstrdup(path);
        free(TAKE_PTR(item->parent));
        return item;
    }
    *item = (struct item){ xstrdup(path), text_from_bytes(path, strlen(path)), kind,
                           .is_in_use = in_use, .record = *record };
    item_summarize(item);
    return item;
}

static double time_of(const struct stat *st)
{
    return (double)st->st_mtim.tv_sec + (double)st->st_mtim.tv_nsec / 1e9;
}

/* A command holds its folder's lock, and one that starts just now waits out this try. */
static bool is_in_use(int fd)
{
    if (flock(fd, LOCK_SH | LOCK_NB) < 0)
        return errno == EWOULDBLOCK;
    flock(fd, LOCK_UN);
    return false;
}

/* ITEM_OTHER if it is only a folder. began gets the file that is written once, at the start. */
static enum item_kind kind_of_folder(int fd, struct stat *began)
{
    AUTO_JSON cJSON *arena = NULL;

    if (fstatat(fd, FOLDER_IDENTITY, began, AT_SYMLINK_NOFOLLOW) == 0 ||
        fstatat(fd, FOLDER_RESULT, began, AT_SYMLINK_NOFOLLOW) == 0)
        return ITEM_RUN;
    if (fstatat(fd, FOLDER_INDEX, began, AT_SYMLINK_NOFOLLOW) == 0)
        return ITEM_LIST;
    if (fstatat(fd, FOLDER_ARENA, began, AT_SYMLINK_NOFOLLOW) == 0)
        arena = untrusted_read_json(fd, FOLDER_ARENA, 16 * MIB, &(struct error){ 0 });
    for (enum item_kind kind = ITEM_RACE; kind <= ITEM_OPTIMIZATION; kind++)
        if (streq(json_get_string(arena, "command"), item_kind_name(kind)))
            return kind;
    return ITEM_OTHER;
}

/* The list or race that a folder is in. */
struct owner {
    const char *path; /* NULL for none */
    bool is_running;
};

static void scan_folder(struct scan *scan, int fd, const char *path, struct owner owner, int depth);

static void scan_names(struct scan *scan, int fd, const char *path, struct owner owner, int depth)
{
    AUTO_STRLIST struct strlist names = { 0 };

    dir_list(fd, ".", &names, &(struct error){ 0 });
    for (size_t i = 0; i < names.count && !scan->found.is_cut; i++) {
        const char *name = names.items[i];
        AUTO_FREE char *inner = streq(path, ".") ? xstrdup(name) : path_join(path, name);
        AUTO_CLOSE int inner_fd =
            *name == '.' ? -1 : openat(fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        struct stat st;

        scan->found.is_cut = ++scan->names > MOST_NAMES;
        if (inner_fd >= 0)
            scan_folder(scan, inner_fd, inner, owner, depth + 1);
        else if (!owner.path && ends_with(name, ".json") &&
                 fstatat(fd, name, &st, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(st.st_mode))
            add(scan, inner, ITEM_OTHER, &st, false)->time = time_of(&st);
    }
}

static void scan_folder(struct scan *scan, int fd, const char *path, struct owner owner, int depth)
{
    struct stat began;
    struct stat record = { 0 };
    enum item_kind kind = kind_of_folder(fd, &began);
    struct item *item;
    bool is_held;

    if (kind == ITEM_OTHER) {
        if (depth < DEEPEST && !owner.path)
            scan_names(scan, fd, path, owner, depth);
        return;
    }
    fstatat(fd, item_record_name(kind), &record, AT_SYMLINK_NOFOLLOW);
    is_held = is_in_use(fd);
    item = add(scan, path, kind, &record, is_held || owner.is_running);
    item->time = time_of(&began);
    item->parent = owner.path ? xstrdup(owner.path) : NULL;
    item->is_running = is_held || (owner.is_running && !(item->score >= 0));
    if (kind != ITEM_RUN && !owner.path)
        scan_names(scan, fd, path, (struct owner){ path, item->is_running }, depth);
}

/* A list's own record has no cost, and that of a race which was killed is out of date. */
static void add_up_parts(struct shelf *shelf)
{
    for (struct item *whole = shelf->items; whole < shelf->items + shelf->count; whole++) {
        bool has_parts = whole->kind >= ITEM_LIST && whole->kind <= ITEM_OPTIMIZATION;
        double usd = 0;

        for (size_t i = 0; has_parts && i < shelf->count; i++)
            usd +=
                streq(shelf->items[i].parent, whole->path) ? fmax(shelf->items[i].cost_usd, 0) : 0;
        whole->cost_usd = positive_or(fmax(usd, whole->cost_usd), whole->cost_usd);
    }
}

void shelf_update(struct shelf *shelf)
{
    AUTO_CLOSE int fd = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct scan scan = { shelf };

    if (fd >= 0)
        scan_folder(&scan, fd, ".", (struct owner){ 0 }, 0);
    if (scan.found.count) {
        qsort(scan.found.items, scan.found.count, sizeof(struct item), by_path);
        add_up_parts(&scan.found);
    }
    shelf_free(shelf);
    *shelf = scan.found;
}

const struct item *shelf_find(const struct shelf *shelf, const char *name)
{
    for (size_t i = 0; i < shelf->count; i++)
        if (shelf->items[i].kind != ITEM_OTHER && streq(shelf->items[i].name, name))
            return &shelf->items[i];
    return NULL;
}

void shelf_free(struct shelf *shelf)
{
    for (size_t i = 0; i < shelf->count; i++)
        item_free(&shelf->items[i]);
    free(shelf->items);
    *shelf = (struct shelf){ 0 };
}
