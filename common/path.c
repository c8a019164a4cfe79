#include "common/path.h"

#include "common/buf.h"

char *path_join(const char *dir, const char *name)
{
    struct buf path = { 0 };

    buf_add_string(&path, dir);
    buf_add_string(&path, !*dir || ends_with(dir, "/") ? "" : "/");
    buf_add_string(&path, name);
    return buf_take(&path);
}

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

char *path_dir(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? xstrndup(path, slash == path ? 1 : (size_t)(slash - path)) : xstrdup(".");
}

bool path_is_plain(const char *path)
{
    for (;;) {
        size_t len = strcspn(path, "/");

        if (len <= 2 && strspn(path, ".") >= len)
            return false;
        if (!path[len])
            return true;
        path += len + 1;
    }
}

bool path_is_within(const char *path, const char *dir)
{
    size_t len = strlen(dir);

    return starts_with(path, dir) && (!path[len] || path[len] == '/' || ends_with(dir, "/"));
}
