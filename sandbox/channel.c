#include "sandbox/channel.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

union rights {
    char space[CMSG_SPACE(CHANNEL_MAX_FDS * sizeof(int))];
    struct cmsghdr header;
};

int channel_send(int channel, const void *bytes, size_t len, const int *fds, size_t fd_count)
{
    union rights rights = { 0 };
    struct iovec rest = { (void *)bytes, len };
    struct msghdr message = { .msg_iov = &rest, .msg_iovlen = 1 };

    if (fd_count) {
        rights.header.cmsg_len = CMSG_LEN(fd_count * sizeof(int));
        rights.header.cmsg_level = SOL_SOCKET;
        rights.header.cmsg_type = SCM_RIGHTS;
        memcpy(rights.space + CMSG_LEN(0), fds, fd_count * sizeof(int));
        message.msg_control = &rights;
        message.msg_controllen = CMSG_SPACE(fd_count * sizeof(int));
    }
    while (rest.iov_len) {
        ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(channel, &message, MSG_NOSIGNAL));

        if (sent < 0)
            return -1;
        rest = (struct iovec){ (char *)rest.iov_base + sent, rest.iov_len - (size_t)sent };
        message.msg_controllen = 0;
    }
    return 0;
}

int channel_receive(int channel, void *bytes, size_t len, int *fds, size_t fd_count)
{
    struct iovec rest = { bytes, len };

    for (size_t i = 0; i < fd_count; i++)
        fds[i] = -1;
    while (rest.iov_len) {
        union rights rights = { 0 };
        struct msghdr message = {
            .msg_iov = &rest,
            .msg_iovlen = 1,
            .msg_control = &rights,
            .msg_controllen = fd_count ? CMSG_LEN(fd_count * sizeof(int)) : 0,
        };
        ssize_t got = TEMP_FAILURE_RETRY(recvmsg(channel, &message, MSG_CMSG_CLOEXEC));

        if (got == 0)
            errno = EPIPE;
        if (got <= 0)
            return -1;
        if (fd_count && message.msg_controllen >= CMSG_LEN(sizeof(int)))
            memcpy(fds, rights.space + CMSG_LEN(0), rights.header.cmsg_len - CMSG_LEN(0));
        rest = (struct iovec){ (char *)rest.iov_base + got, rest.iov_len - (size_t)got };
    }
    return 0;
}
