/* A jail's network: a namespace with nothing but loopback. It is the slowest one to make, so the
 * runner makes it while the jail builds its root. */
#pragma once

#include "common/error.h"

/* Returns a descriptor of a new one that belongs to the user namespace user_fd. */
int network_make(int user_fd, struct error *err);
/* Returns a socket that listens at JAIL_LISTEN_ADDRESS, in the caller's own network. */
int network_listen(uint16_t port, struct error *err);
