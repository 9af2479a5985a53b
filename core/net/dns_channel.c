/* Gives c-ares its settings, its sockets and its timer. */
#include "net/dns_channel.h"

#include <arpa/nameser.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/reserve.h"
#include "lib/compiler.h"

#define TRY_TIMEOUT_MS 2000
#define TRIES 2
/* Room for the answers to a burst, as one that is dropped costs its lookup a timeout. */
#define RECEIVE_BUFFER (1 << 20)

/*
 * From 1.31, c-ares keeps even "no such host" for up to an hour unless its cache gets a limit of 0.
 * A program built on an older one may run on it. So this option is always given, which older ones
 * ignore, and zeroes follow the fields that our header knows.
 */
#ifndef ARES_OPT_QUERY_CACHE
#define ARES_OPT_QUERY_CACHE (1 << 21)
#endif

struct options {
	struct ares_options known;
	char later[128];
};

struct server_socket {
	struct weft_list link;
	struct dns_channel *channel;
	struct weft_watch *watch;
	int fd;
};

/* @retime sets @timer once in a turn, as that walks through every question. */
struct dns_channel {
	struct weft_io *io;
	ares_channel ares;
	struct weft_timer timer;
	struct weft_defer retime;
	struct weft_list sockets;
	struct dns_server servers[DNS_MAX_SERVERS];
	size_t server_count;
};

static void retime(struct weft_defer *defer)
{
	struct dns_channel *channel = container_of(defer, struct dns_channel, retime);
	struct timeval left;

	if (ares_timeout(channel->ares, NULL, &left))
		weft_timer_start(channel->io, &channel->timer,
				 weft_now() + left.tv_sec * WEFT_SEC + left.tv_usec * WEFT_USEC);
	else
		weft_timer_stop(channel->io, &channel->timer);
}

static void process(struct dns_channel *channel, int readable, int writable)
{
	ares_process_fd(channel->ares, readable, writable);
	weft_defer(channel->io, &channel->retime);
}

static void timer_fired(struct weft_timer *timer)
{
	process(container_of(timer, struct dns_channel, timer), ARES_SOCKET_BAD, ARES_SOCKET_BAD);
}

static void socket_ready(void *user, unsigned int events)
{
	struct server_socket *socket = user;

	process(socket->channel, events & ~POLLOUT ? socket->fd : ARES_SOCKET_BAD,
		events & POLLOUT ? socket->fd : ARES_SOCKET_BAD);
}

/* A socket that cannot be watched is never read, so its lookups time out. */
static void socket_changed(void *user, ares_socket_t fd, int readable, int writable)
{
	unsigned int events = (readable ? POLLIN : 0) | (writable ? POLLOUT : 0);
	struct dns_channel *channel = user;
	struct server_socket *socket;

	weft_list_for_each(socket, &channel->sockets, link) {
		if (socket->fd != fd)
			continue;
		weft_watch_close(socket->watch);
		weft_list_del(&socket->link);
		free(socket);
		break;
	}
	socket = events ? malloc(sizeof(*socket)) : NULL;
	if (!socket)
		return;
	*socket = (struct server_socket){ .channel = channel, .fd = fd };
	socket->watch = weft_watch_open(channel->io, fd, events, socket_ready, socket);
	if (socket->watch)
		weft_list_add(&socket->link, &channel->sockets);
	else
		free(socket);
}

/*
 * Debian 12's c-ares has no place for a link-local address's interface. So it knows such a server
 * by an address in 100::/64, which is never routed, and the calls below translate.
 */
static struct in6_addr stand_in(size_t index)
{
	return (struct in6_addr){ .s6_addr = { [0] = 1, [15] = index + 1 } };
}

static ares_socket_t open_socket(int family, int type, int protocol, void *user)
{
	int fd = weft_reserve_admit(socket(family, type | SOCK_CLOEXEC | SOCK_NONBLOCK, protocol));

	if (fd >= 0 && type == SOCK_DGRAM)
		setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){ RECEIVE_BUFFER }, sizeof(int));
	return fd;
}

static int close_socket(ares_socket_t fd, void *user)
{
	return close(fd);
}

static int connect_socket(ares_socket_t fd, const struct sockaddr *to, ares_socklen_t len,
			  void *user)
{
	struct dns_channel *channel = user;

	for (size_t i = 0; to->sa_family == AF_INET6 && i < channel->server_count; i++) {
		struct dns_server *server = &channel->servers[i];
		struct in6_addr known_as = stand_in(i);

		if (!IN6_ARE_ADDR_EQUAL(&((const struct sockaddr_in6 *)to)->sin6_addr, &known_as))
			continue;
		/* An interface may come after the file that names it, or come back with a new number. */
		server->addr.v6.sin6_scope_id =
			if_nametoindex(server->zone) ?: strtoul(server->zone, NULL, 10);
		return connect(fd, &server->addr.any, sizeof(server->addr.v6));
	}
	return connect(fd, to, len);
}

static ares_ssize_t receive(ares_socket_t fd, void *data, size_t size, int flags,
			    struct sockaddr *from, ares_socklen_t *from_len, void *user)
{
	ssize_t got = recvfrom(fd, data, size, flags, from, from_len);
	struct sockaddr_in6 *sender = (struct sockaddr_in6 *)from;
	struct dns_channel *channel = user;

	if (got < 0 || !from || *from_len != sizeof(*sender))
		return got;
	for (size_t i = 0; i < channel->server_count; i++) {
		const struct dns_server *server = &channel->servers[i];

		if (*server->zone && !memcmp(sender, &server->addr.v6, sizeof(*sender)))
			sender->sin6_addr = stand_in(i);
	}
	return got;
}

static ares_ssize_t send_parts(ares_socket_t fd, const struct iovec *parts, int count, void *user)
{
	struct msghdr message = { .msg_iov = (struct iovec *)parts, .msg_iovlen = count };
	ssize_t sent = sendmsg(fd, &message, MSG_NOSIGNAL);

	/*
	 * This refusal is of an earlier datagram, which c-ares would leave to time out. Another
	 * brings it back for the next read, and then c-ares moves every question on.
	 */
	if (sent < 0 && errno == ECONNREFUSED)
		sent = sendmsg(fd, &message, MSG_NOSIGNAL);
	return sent;
}

static int set_servers(struct dns_channel *channel)
{
	struct ares_addr_port_node nodes[DNS_MAX_SERVERS] = { 0 };

	for (size_t i = 0; i < channel->server_count; i++) {
		const struct dns_server *server = &channel->servers[i];
		struct in6_addr v6 = *server->zone ? stand_in(i) : server->addr.v6.sin6_addr;

		nodes[i].next = i + 1 < channel->server_count ? &nodes[i + 1] : NULL;
		nodes[i].family = server->addr.any.sa_family;
		nodes[i].udp_port = nodes[i].tcp_port = ntohs(server->addr.v4.sin_port);
		if (nodes[i].family == AF_INET)
			nodes[i].addr.addr4 = server->addr.v4.sin_addr;
		else
			memcpy(&nodes[i].addr.addr6, &v6, sizeof(v6));
	}
	return ares_set_servers_ports(channel->ares, nodes);
}

struct dns_channel *weft_dns_channel_open(struct weft_io *io, const struct dns_config *config)
{
	static const struct ares_socket_functions calls = {
		open_socket, close_socket, connect_socket, receive, send_parts,
	};
	struct dns_channel *channel = calloc(1, sizeof(*channel));
	struct options options = { .known = {
					   .flags = ARES_FLAG_USEVC,
					   .timeout = TRY_TIMEOUT_MS,
					   .tries = TRIES,
					   .lookups = "b",
					   .sock_state_cb = socket_changed,
					   .sock_state_cb_data = channel,
				   } };
	int given = ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_LOOKUPS |
		    ARES_OPT_SOCK_STATE_CB | ARES_OPT_QUERY_CACHE;

	if (!channel)
		return NULL;
	given |= config->tcp_only ? ARES_OPT_FLAGS : 0;
	given |= config->rotate ? ARES_OPT_ROTATE : ARES_OPT_NOROTATE;
	channel->io = io;
	weft_timer_init(&channel->timer, timer_fired);
	weft_defer_init(&channel->retime, retime);
	weft_list_init(&channel->sockets);
	memcpy(channel->servers, config->servers, sizeof(channel->servers));
	channel->server_count = config->server_count;
	if (ares_init_options(&channel->ares, &options.known, given) != ARES_SUCCESS) {
		free(channel);
		return NULL;
	}
	ares_set_socket_functions(channel->ares, &calls, channel);
	if (set_servers(channel) == ARES_SUCCESS)
		return channel;
	weft_dns_channel_close(channel);
	return NULL;
}

void weft_dns_channel_close(struct dns_channel *channel)
{
	ares_destroy(channel->ares);
	weft_timer_stop(channel->io, &channel->timer);
	weft_defer_cancel(&channel->retime);
	free(channel);
}

void weft_dns_channel_ask(struct dns_channel *channel, const char *name, int family,
			  ares_addrinfo_callback answered, void *user)
{
	/* Sorting would open a socket towards each address, before the policy has seen it. */
	const struct ares_addrinfo_hints hints = { .ai_flags = ARES_AI_NOSORT,
						   .ai_family = family,
						   .ai_socktype = SOCK_STREAM };

	ares_getaddrinfo(channel->ares, name, NULL, &hints, answered, user);
	weft_defer(channel->io, &channel->retime);
}

void weft_dns_channel_query(struct dns_channel *channel, const char *name, int type,
			    ares_callback answered, void *user)
{
	ares_query(channel->ares, name, ns_c_in, type, answered, user);
	weft_defer(channel->io, &channel->retime);
}
