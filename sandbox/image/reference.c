#include "sandbox/image/reference.h"

#include <arpa/inet.h>
#include <regex.h>

#define HOST "([a-zA-Z0-9]([a-zA-Z0-9.-]*[a-zA-Z0-9])?|\\[[0-9a-fA-F:]+\\])(:[0-9]{1,5})?"
#define PART "[a-z0-9]+((\\.|__?|-+)[a-z0-9]+)*"
#define TAG "[a-zA-Z0-9_][a-zA-Z0-9_.-]*"

enum { LONGEST_NAME = 512, DIGEST_DIGITS = 64, FEWEST_DIGITS = 12 };

static bool is_well_formed(const char *full_name)
{
    static const char pattern[] = "^" HOST "(/" PART ")+(:" TAG ")?(@sha256:[0-9a-f]{64})?$";
    regex_t compiled;
    bool matches;

    if (strlen(full_name) > LONGEST_NAME || regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB))
        return false;
    matches = regexec(&compiled, full_name, 0, NULL, 0) == 0;
    regfree(&compiled);
    return matches;
}

char *reference_normalize(const char *name, struct error *err)
{
    size_t len = strcspn(name, "/");
    bool has_host = name[len] && (strcspn(name, ".:") < len || starts_with(name, "localhost/"));
    bool on_hub =
        !has_host || starts_with(name, "docker.io/") || starts_with(name, "index.docker.io/");
    const char *path = has_host ? name + len + 1 : name;
    AUTO_FREE char *host = on_hub ? xstrdup("docker.io") : xstrndup(name, len);
    AUTO_FREE char *full_name =
        xasprintf("%s/%s%s%s", host, on_hub && !strchr(path, '/') ? "library/" : "", path,
                  strpbrk(path, ":@") ? "" : ":latest");

    if (is_well_formed(full_name))
        return TAKE_PTR(full_name);
    error_format(err,
                 "\"%.200s\" is not an image's name, such as debian:12 or ghcr.io/owner/name:tag",
                 name);
    return NULL;
}

bool reference_is_loopback(const char *full_name)
{
    AUTO_FREE char *host = xstrndup(full_name, strcspn(full_name, ":/"));
    unsigned char address[4];

    return streq(host, "localhost") || starts_with(full_name, "[::1]") ||
           (inet_pton(AF_INET, host, address) == 1 && address[0] == 127);
}

char *reference_for_pull(const char *full_name)
{
    const char *path = strchr(full_name, '/');
    const char *digest = strchr(path, '@');
    const char *end = path + (digest ? strcspn(path, ":@") : strlen(path));

    return xasprintf("docker://%.*s%s", (int)(end - full_name), full_name, digest ? digest : "");
}

const char *digest_abbreviation(const char *text)
{
    const char *hex = text + (starts_with(text, DIGEST_PREFIX) ? strlen(DIGEST_PREFIX) : 0);
    size_t len = strspn(hex, "0123456789abcdef");

    return !hex[len] && len >= FEWEST_DIGITS && len <= DIGEST_DIGITS ? hex : NULL;
}

const char *digest_hex(const char *digest)
{
    const char *hex = digest ? digest_abbreviation(digest) : NULL;

    return hex && hex != digest && strlen(hex) == DIGEST_DIGITS ? hex : NULL;
}
