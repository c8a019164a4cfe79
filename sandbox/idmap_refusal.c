/* Why a machine refuses user namespaces, and what to do about it. */
#include "common/file.h"
#include "sandbox/idmap.h"

#include <errno.h>

static bool setting_is(const char *path, const char *value)
{
    AUTO_BUF struct buf text = { 0 };
    struct error ignored;

    return file_read(AT_FDCWD, path, KIB, &text, &ignored) == 0 && streq(text.data, value);
}

int idmap_explain_refusal(struct error *err)
{
    static const struct {
        const char *path;
        const char *value;
        const char *advice;
    } causes[] = {
        { "/proc/sys/user/max_user_namespaces", "0\n",
          "User namespaces are turned off. Fix: sudo sysctl -w user.max_user_namespaces=63000" },
        { "/proc/sys/kernel/unprivileged_userns_clone", "0\n",
          "Only root may make user namespaces here. "
          "Fix: sudo sysctl -w kernel.unprivileged_userns_clone=1" },
    };
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);

    for (size_t i = 0; i < ARRAY_LEN(causes); i++)
        if (setting_is(causes[i].path, causes[i].value))
            return error_set(err, "%s. %s", err->message, causes[i].advice);
    if (file_exists(AT_FDCWD, "/.dockerenv") || file_exists(AT_FDCWD, "/run/.containerenv"))
        return error_set(err,
                         "%s. A container's default profiles stop the jail. Fix: docker run "
                         "--security-opt seccomp=unconfined --security-opt apparmor=unconfined "
                         "--security-opt systempaths=unconfined ...",
                         err->message);
    if (setting_is("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n") && self)
        return error_set(err,
                         "%s. AppArmor restricts user namespaces. Fix: '%s' doctor "
                         "--apparmor-profile | sudo tee /etc/apparmor.d/trajrun | sudo "
                         "apparmor_parser -r",
                         err->message, self);
    if (err->errnum == ENOSPC)
        return error_set(err,
                         "%s. The limit on namespaces is reached. "
                         "Fix: sudo sysctl -w user.max_user_namespaces=63000",
                         err->message);
    return error_set(err,
                     "%s. A chroot, a seccomp filter or a security module forbids the jail's "
                     "namespaces. Fix: run trajrun outside it (\"unshare -Urnmpf --mount-proc "
                     "true\" must succeed)",
                     err->message);
}

int idmap_refused_namespaces(int errnum, struct error *err)
{
    errno = errnum;
    error_format_errno(err, "cannot make the jail's namespaces");
    return errnum == EAGAIN || errnum == ENOMEM ? -1 : idmap_explain_refusal(err);
}
