#include "tests/support/debian.h"

#include "tests/support/test.h"

#include <sys/file.h>

#define ROOTFS BUILD_DIR "/debian-python.tar"

/* Prints the suite and the address of the first source that apt has the package base-files from. */
#define FIND_SOURCE                                                                           \
    "apt-cache madison base-files | awk '/Packages$/ { sub(\"/.*\", \"\", $6); sub(\"-.*\", " \
    "\"\", $6); print $6, $5 }' | tail -n 1"

void debian_bootstrap(const char *flags, const char *target)
{
    shell("set -- $(" FIND_SOURCE ")\n"
          "[ $# = 2 ] || { echo 'apt knows no sources; run apt-get update' >&2; exit 1; }\n"
          "mmdebstrap --quiet --variant=minbase %s \"$1\" '%s' \"$2\"",
          flags, target);
}

const char *debian_rootfs(void)
{
    AUTO_CLOSE int lock_fd = open(ROOTFS ".lock", O_RDWR | O_CREAT | O_CLOEXEC, 0666);

    ck_assert(lock_fd >= 0 && flock(lock_fd, LOCK_EX) == 0);
    if (!file_exists(AT_FDCWD, ROOTFS)) {
        debian_bootstrap("--include=python3,curl --format=tar", ROOTFS ".part");
        shell("mv '%s.part' '%s'", ROOTFS, ROOTFS);
    }
    return ROOTFS;
}
