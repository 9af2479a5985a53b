/* Making listening sockets: one on an address, and more that share it. */
#include <errno.h>
#include <limits.h>
#include <unistd.h>
#include <weft/socket.h>

#include "io/backend.h"

static int turn_on(int fd, int option)
{
	return setsockopt(fd, SOL_SOCKET, option, &(int){ 1 }, sizeof(int));
}

static int listen_on(union weft_addr *addr, bool shared)
{
	int fd = socket(addr->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	socklen_t len = sizeof(*addr);
	int error;

	if (fd < 0)
		return -errno;
	/* Accepted sockets inherit its options. The kernel cuts the backlog to its own limit. */
	if (!turn_on(fd, SO_REUSEADDR) && !(shared && turn_on(fd, SO_REUSEPORT)) &&
	    !weft_tcp_configure(fd) && !bind(fd, &addr->any, len) && !listen(fd, INT_MAX) &&
	    !getsockname(fd, &addr->any, &len))
		return fd;
	error = -errno;
	close(fd);
	return error;
}

int weft_listen_fd(union weft_addr *addr)
{
	return listen_on(addr, false);
}

/*
 * The first socket gets SO_REUSEPORT only here, once it listens. It bound without, so it cannot
 * have joined another process's group, and another process's first socket cannot join this one.
 * The kernel makes the group when the second socket listens, and puts the first one in it.
 */
int weft_listen_fd_again(int fd)
{
	union weft_addr addr = {};

	if (getsockname(fd, &addr.any, &(socklen_t){ sizeof(addr) }) || turn_on(fd, SO_REUSEPORT))
		return -errno;
	return listen_on(&addr, true);
}
