#include "sandbox/image/image.h"

#include "common/file.h"
#include "common/log.h"
#include "common/suggest.h"
#include "common/tree.h"
#include "sandbox/image/build.h"
#include "sandbox/image/reference.h"
#include "sandbox/image/remote.h"

struct image_request {
    struct store store;
    const struct image_policy *policy;
};

/* A folder that merely shares an image's name, such as ./debian, is not taken for it. */
static bool is_path(const char *ref)
{
    AUTO_FREE char *index = path_join(ref, "index.json");

    return ref[0] == '/' || ref[0] == '.' || ref[0] == '~' || strstr(path_base(ref), ".tar") ||
           ends_with(ref, ".tgz") || file_exists(AT_FDCWD, ref) || file_exists(AT_FDCWD, index);
}

/* The full NAME of NAME=REF. The caller frees it. */
static char *substituted_name(const char *substitute, struct error *err)
{
    AUTO_FREE char *name = xstrndup(substitute, strcspn(substitute, "="));

    return reference_normalize(name, err);
}

static int check_name(const char *name, struct error *err)
{
    AUTO_FREE char *full_name = reference_normalize(name, err);

    return full_name ? 0 : -1;
}

static int check_substitute(const char *substitute, struct strlist *seen, struct error *err)
{
    const char *ref = strchr(substitute, '=');
    AUTO_FREE char *name = NULL;
    struct stat st;

    if (!ref || !*++ref)
        return error_set(err, "it takes NAME=REF, as in python:3.13=./python.tar");
    name = substituted_name(substitute, err);
    if (!name)
        return -1;
    if (strlist_has(seen, name))
        return error_set(err, "%s already has a substitute", name);
    strlist_add(seen, name);
    if (is_path(ref))
        return stat(ref, &st) < 0 ? error_errno(err, "%s", ref) : 0;
    return check_name(ref, err);
}

int image_policy_check(const struct image_policy *policy, struct error *err)
{
    AUTO_STRLIST struct strlist seen = { 0 };

    for (size_t i = 0; i < policy->substitutes.count; i++)
        if (check_substitute(policy->substitutes.items[i], &seen, err) < 0)
            return error_wrap(err, "--image %s", policy->substitutes.items[i]);
    return 0;
}

/* Borrowed, or NULL. A NAME with no digest also stands for the same name pinned to one. */
static const char *find_substitute(const struct image_policy *policy, const char *full_name)
{
    AUTO_FREE char *unpinned = xstrndup(full_name, strcspn(full_name, "@"));
    struct error ignored;
    AUTO_FREE char *tagged = reference_normalize(unpinned, &ignored);
    const char *found = NULL;

    for (size_t i = 0; i < policy->substitutes.count; i++) {
        const char *substitute = policy->substitutes.items[i];
        AUTO_FREE char *name = substituted_name(substitute, &ignored);

        if (streq(name, full_name) || (!found && streq(name, tagged)))
            found = strchr(substitute, '=') + 1;
    }
    return found;
}

/* Otherwise a slip in NAME would show only as a pull that the user meant to avoid. */
static void warn_of_near_misses(const struct image_policy *policy, const char *full_name)
{
    for (size_t i = 0; i < policy->substitutes.count; i++) {
        struct error ignored;
        AUTO_FREE char *name = substituted_name(policy->substitutes.items[i], &ignored);

        if (name && suggest(name, (const char *[]){ full_name, NULL }).best)
            log_warning("--image %s does not apply to %s; did you mean that name?",
                        policy->substitutes.items[i], full_name);
    }
}

/* Returns the key's image. If there is none, *lock_fd gives the caller the sole right to make it,
 * or is -1 after a failure. */
static struct image *find_or_lock(const struct store *store, const char *key, int *lock_fd,
                                  struct error *err)
{
    struct image *image = store_find(store, key);

    *lock_fd = image ? -1 : store_lock_key(store, key, err);
    return *lock_fd < 0 ? image : store_find(store, key);
}

static struct image *obtain_by_digest(const struct store *store, const char *start,
                                      struct error *err)
{
    AUTO_JSON cJSON *list = store_list(store, err);
    const char *digest = list ? store_choose(list, start, err) : NULL;
    struct image *image = digest ? store_get(store, digest_hex(digest)) : NULL;

    if (digest && !image)
        error_format(err, "the image %s belongs to another range of ids; import it again", start);
    return image;
}

static struct image *follow_tag(const struct image_request *request, const char *name,
                                struct error *err)
{
    AUTO_FREE char *full_name = reference_normalize(name, err);
    AUTO_CLOSE int lock_fd = full_name ? store_lock_key(&request->store, full_name, err) : -1;

    return lock_fd < 0 ? NULL
                       : remote_follow(&request->store, full_name, request->policy->base, err);
}

static struct image *obtain_by_name(const struct image_request *request, const char *name,
                                    struct error *err)
{
    const struct store *store = &request->store;
    AUTO_FREE char *full_name = reference_normalize(name, err);
    AUTO_IMPORT struct import import = { 0 };
    AUTO_CLOSE int lock_fd = -1;
    struct image *image = full_name ? find_or_lock(store, full_name, &lock_fd, err) : NULL;

    if (image || lock_fd < 0)
        return image;
    if (request->policy->no_pull) {
        error_format(err,
                     "%s is not in the store, and --no-pull forbids pulling it. Fix: trajrun image "
                     "import FILE --name %s",
                     full_name, name);
        return NULL;
    }
    if (import_pull(store, full_name, &import, err) < 0)
        return NULL;
    return import_take_one(store, &import, full_name, err);
}

/* A file is read again only once it has changed. A layout's manifests are cheap to read. */
static struct image *obtain_by_path(const struct store *store, const char *path, struct error *err)
{
    AUTO_IMPORT struct import import = { 0 };
    AUTO_CLOSE int lock_fd = -1;
    AUTO_FREE char *key = NULL;
    struct image *image;
    struct stat st;

    if (stat(path, &st) == 0 && S_ISREG(st.st_mode)) {
        key = xasprintf("file %ju %ju %jd %jd.%ld", (uintmax_t)st.st_dev, (uintmax_t)st.st_ino,
                        (intmax_t)st.st_size, (intmax_t)st.st_ctim.tv_sec, st.st_ctim.tv_nsec);
        image = find_or_lock(store, key, &lock_fd, err);
        if (image || lock_fd < 0)
            return image;
    }
    if (import_path(store, path, path, &import, err) < 0)
        return NULL;
    image = import_take_one(store, &import, key, err);
    if (!image)
        error_prefix(err, "%s", path);
    return image;
}

/* For a name that a task gives. Only the user's substitute can be a path. */
static struct image *obtain_named(const struct image_request *request, const char *name,
                                  struct error *err)
{
    AUTO_FREE char *full_name = reference_normalize(name, err);
    const char *ref = full_name ? find_substitute(request->policy, full_name) : NULL;

    if (!full_name)
        return NULL;
    if (ref && is_path(ref))
        return obtain_by_path(&request->store, ref, err);
    if (!ref) {
        warn_of_near_misses(request->policy, full_name);
        ref = name;
    }
    if (digest_abbreviation(ref))
        return obtain_by_digest(&request->store, ref, err);
    if (request->policy->checks_tags && !request->policy->no_pull)
        return follow_tag(request, ref, err);
    return obtain_by_name(request, ref, err);
}

/* The caller frees it. */
static char *dockerfile_path(const struct image_build *build)
{
    return build->dockerfile ? xstrdup(build->dockerfile)
                             : path_join(build->context_dir, "Dockerfile");
}

static int check_dockerfile(const struct image_build *build, struct error *err)
{
    AUTO_FREE char *path = dockerfile_path(build);
    AUTO_DOCKERFILE struct dockerfile dockerfile = { 0 };

    if (dockerfile_read(path, build->arguments, &dockerfile, err) < 0)
        return -1;
    for (size_t i = 0; i < dockerfile.count; i++)
        if (check_name(dockerfile.images[i].name, err) < 0)
            return error_wrap(err, "%s: line %d", path, dockerfile.images[i].line);
    return 0;
}

int image_check_names(const char *name, const struct image_build *build, struct error *err)
{
    if (name)
        return check_name(name, err);
    return build->context_dir ? check_dockerfile(build, err) : 0;
}

static void end_recipe(struct recipe *recipe)
{
    for (size_t i = 0; i < ARRAY_LEN(recipe->images); i++)
        image_free(recipe->images[i]);
    dockerfile_free(&recipe->dockerfile);
}

/* Fills in the recipe, and returns its key, which the caller frees: a change to the context, or to
 * what any image's name stands for, makes another. */
static char *read_recipe(const struct image_request *request, const char *path,
                         struct recipe *recipe, struct error *err)
{
    AUTO_BUF struct buf key = { 0 };
    struct digest context;

    if (dockerfile_read(path, recipe->build->arguments, &recipe->dockerfile, err) < 0 ||
        tree_digest(recipe->build->context_dir, &context, err) < 0)
        return NULL;
    /* The Dockerfile itself may be a link that leads out of the context. */
    buf_printf(&key, "build %s %s", context.hex, recipe->dockerfile.text);
    if (recipe->build->target)
        buf_printf(&key, "\n--target=%s", recipe->build->target);
    for (size_t i = 0; recipe->build->arguments && i < recipe->build->arguments->count; i++)
        buf_printf(&key, "\n--build-arg=%s", recipe->build->arguments->items[i]);
    for (size_t i = 0; i < recipe->dockerfile.count; i++) {
        const struct dockerfile_image *named = &recipe->dockerfile.images[i];

        recipe->images[i] = obtain_named(request, named->name, err);
        if (!recipe->images[i]) {
            error_prefix(err, "%s: line %d", path, named->line);
            return NULL;
        }
        buf_printf(&key, " %s", recipe->images[i]->digest);
    }
    return buf_take(&key);
}

static struct image *obtain_built(const struct image_request *request,
                                  const struct image_build *build, struct error *err)
{
    AUTO_FREE char *path = dockerfile_path(build);
    AUTO(end_recipe) struct recipe recipe = { build, path };
    AUTO_FREE char *key = read_recipe(request, path, &recipe, err);
    AUTO_IMPORT struct import import = { 0 };
    AUTO_CLOSE int lock_fd = -1;
    struct image *image = key ? find_or_lock(&request->store, key, &lock_fd, err) : NULL;

    if (image || lock_fd < 0)
        return image;
    if (request->policy->no_pull) {
        error_format(err, "%s has not been built as it is now, and --no-pull forbids building it",
                     path);
        return NULL;
    }
    if (build_image(&request->store, &recipe, &import, err) < 0)
        return NULL;
    return import_take_one(&request->store, &import, key, err);
}

struct image *image_obtain(const char *name, const char *context_dir,
                           const struct image_policy *policy, struct error *err)
{
    return image_obtain_with(name, &(struct image_build){ context_dir }, policy, err);
}

struct image *image_obtain_with(const char *name, const struct image_build *build,
                                const struct image_policy *policy, struct error *err)
{
    const char *context_dir = build->context_dir;
    struct image_request request = { .policy = policy };
    struct image *image = NULL;

    if (!name && !context_dir)
        error_format(err, "there is neither an image's name nor a Dockerfile");
    else if (store_open(&request.store, err) == 0)
        image = context_dir && (policy->build || !name) ? obtain_built(&request, build, err)
                                                        : obtain_named(&request, name, err);
    store_close(&request.store);
    return image;
}
