#include "runner/run/source.h"

#include "common/file.h"
#include "common/log.h"
#include "runner/subnet/subnet.h"

#include <errno.h>
#include <strings.h>
#include <unistd.h>

const char *source_name(const char *where, const char *hash)
{
    (void)hash;
    return streq(where, "-") ? "standard input" : where;
}

bool source_is_hash(const char *text)
{
    return strlen(text) == 64 && strspn(text, "0123456789abcdefABCDEF") == 64;
}

/* Not by way of /dev/stdin, which cannot be opened if it is a socket or another user's pipe. */
static int read_input(struct buf *bytes, struct failure *failure)
{
    fcntl(STDIN_FILENO, F_SETFL, fcntl(STDIN_FILENO, F_GETFL) & ~O_NONBLOCK);
    if (fd_read_all(STDIN_FILENO, PACK_MAX_FILE_SIZE, bytes, &failure->err) == 0)
        return 0;
    failure->kind = failure->err.errnum == EFBIG ? "pack" : "usage";
    return -1;
}

static struct pack *read_pack(const char *where, const char *hash,
                              const struct run_options *options, struct failure *failure)
{
    size_t max_size = options->force ? SOURCE_FORCED_MAX_SIZE : PACK_MAX_SIZE;
    AUTO_BUF struct buf bytes = { 0 };
    struct pack *pack = NULL;

    if (!streq(where, "-"))
        return pack_load_up_to(where, max_size, &failure->kind, &failure->err);
    if (read_input(&bytes, failure) == 0) {
        failure->kind = "pack";
        pack = pack_from_bytes(&bytes, max_size, &failure->err);
    }
    if (!pack)
        error_prefix(&failure->err, "%s", source_name(where, hash));
    return pack;
}

static int check_pack(const struct pack *pack, const char *name, const char *hash,
                      const struct run_options *options, struct error *err)
{
    if (hash && strcasecmp(hash, pack->hash.hex) != 0)
        return error_set(err, "%s: its hash is %s, not the %s that --hash names", name,
                         pack->hash.hex, hash);
    if (strlen(pack->canonical) > PACK_MAX_SIZE)
        log_warning("%s is over the limit of %zu bytes, and validators would reject it", name,
                    PACK_MAX_SIZE);
    if (options->subnet.is_on && subnet_check_pack(pack, err) < 0)
        return error_wrap(err, "%s", name);
    return 0;
}

struct pack *source_load(const char *where, const char *hash, const struct run_options *options,
                         struct failure *failure)
{
    struct pack *pack = read_pack(where, hash, options, failure);

    if (!pack)
        return NULL;
    failure->kind = "pack";
    if (check_pack(pack, source_name(where, pack->hash.hex), hash, options, &failure->err) == 0)
        return pack;
    pack_free(pack);
    return NULL;
}
