#include <ares.h>
#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <weft/dns.h>

#include "lib/compiler.h"

#define MAX_CACHED 256
/* c-ares has 65,536 query identifiers, and loops for ever if it runs out. */
#define MAX_LOOKUPS 4096
/* The floor keeps a burst of connections to one lookup, even when the TTL is 0. */
#define MIN_TTL 1
#define MAX_TTL 300
#define TRY_TIMEOUT_MS 2000
#define TRIES 2

/* An entry is on the resolver's @lookups until c-ares answers, then on its @cache. */
struct entry {
	struct weft_list link, waiters;
	struct weft_defer deliver;
	struct weft_dns *dns;
	uint64_t expires;
	int error;
	const char *cause;
	struct weft_dns_answer answer;
	char name[];
};

struct server_socket {
	struct weft_list link;
	struct weft_dns *dns;
	struct weft_watch *watch;
	int fd;
};

/* @cache has the most recently used entry first. */
struct weft_dns {
	struct weft_io *io;
	const char *servers;
	ares_channel channel;
	struct weft_timer timer;
	struct weft_list lookups, cache, sockets;
	size_t lookup_count, cached_count;
};

static int errno_of(int status)
{
	switch (status) {
	case ARES_ENOTFOUND:
	case ARES_ENODATA:
	case ARES_EBADNAME:
		return -ENOENT;
	case ARES_ETIMEOUT:
		return -ETIMEDOUT;
	case ARES_ENOMEM:
		return -ENOMEM;
	case ARES_EBADSTR:
		return -EINVAL;
	default:
		return -EIO;
	}
}

static void follow_timeouts(struct weft_dns *dns)
{
	struct timeval left;

	if (ares_timeout(dns->channel, NULL, &left))
		weft_timer_start(dns->io, &dns->timer,
				 weft_now() + left.tv_sec * WEFT_SEC + left.tv_usec * WEFT_USEC);
	else
		weft_timer_stop(dns->io, &dns->timer);
}

static void timer_fired(struct weft_timer *timer)
{
	struct weft_dns *dns = container_of(timer, struct weft_dns, timer);

	ares_process_fd(dns->channel, ARES_SOCKET_BAD, ARES_SOCKET_BAD);
	follow_timeouts(dns);
}

static void socket_ready(void *user, unsigned int events)
{
	struct server_socket *socket = user;
	struct weft_dns *dns = socket->dns;

	ares_process_fd(dns->channel, events & ~POLLOUT ? socket->fd : ARES_SOCKET_BAD,
			events & POLLOUT ? socket->fd : ARES_SOCKET_BAD);
	follow_timeouts(dns);
}

/* A socket that cannot be watched is never read, so its lookups time out. */
static void socket_changed(void *user, ares_socket_t fd, int readable, int writable)
{
	unsigned int events = (readable ? POLLIN : 0) | (writable ? POLLOUT : 0);
	struct server_socket *socket;
	struct weft_dns *dns = user;

	weft_list_for_each(socket, &dns->sockets, link) {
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
	*socket = (struct server_socket){ .dns = dns, .fd = fd };
	socket->watch = weft_watch_open(dns->io, fd, events, socket_ready, socket);
	if (socket->watch)
		weft_list_add(&socket->link, &dns->sockets);
	else
		free(socket);
}

int weft_dns_prepare(struct weft_dns *dns)
{
	struct ares_options options = {
		.timeout = TRY_TIMEOUT_MS,
		.tries = TRIES,
		.sock_state_cb = socket_changed,
		.sock_state_cb_data = dns,
	};
	ares_channel channel;
	int status;

	if (dns->channel)
		return 0;
	status = ares_init_options(&channel, &options,
				   ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_SOCK_STATE_CB);
	if (status != ARES_SUCCESS)
		return errno_of(status);
	if (dns->servers)
		status = ares_set_servers_ports_csv(channel, dns->servers);
	if (status != ARES_SUCCESS) {
		ares_destroy(channel);
		return errno_of(status);
	}
	dns->channel = channel;
	return 0;
}

static void deliver(struct weft_defer *defer)
{
	struct entry *entry = container_of(defer, struct entry, deliver);
	/* Copies, because a callback's own lookup may evict the entry. */
	struct weft_dns_answer answer = entry->answer;
	const char *cause = entry->cause;
	int error = entry->error;
	struct weft_list waiters;

	weft_list_init(&waiters);
	weft_list_splice_tail(&entry->waiters, &waiters);
	while (!weft_list_empty(&waiters)) {
		struct weft_dns_query *query =
			weft_list_first(&waiters, struct weft_dns_query, link);

		weft_list_del(&query->link);
		query->done(query, error ? NULL : &answer, error, cause);
	}
}

static void forget(struct entry *entry)
{
	entry->dns->cached_count--;
	weft_defer_cancel(&entry->deliver);
	weft_list_del(&entry->link);
	free(entry);
}

static void trim_cache(struct weft_dns *dns)
{
	struct weft_list *node = dns->cache.prev;

	while (dns->cached_count > MAX_CACHED && node != &dns->cache) {
		struct entry *entry = container_of(node, struct entry, link);

		node = node->prev;
		if (weft_list_empty(&entry->waiters))
			forget(entry);
	}
}

static void settle(struct entry *entry, uint64_t expires)
{
	struct weft_dns *dns = entry->dns;

	entry->expires = expires;
	weft_list_del(&entry->link);
	weft_list_add(&entry->link, &dns->cache);
	dns->cached_count++;
	weft_defer(dns->io, &entry->deliver);
}

static const struct ares_addrinfo_node *next_in_family(const struct ares_addrinfo_node *node,
						       int family)
{
	while (node && node->ai_family != family)
		node = node->ai_next;
	return node;
}

/* Returns the seconds for which the answer holds. */
static int read_answer(const struct ares_addrinfo *info, struct weft_dns_answer *answer)
{
	const struct ares_addrinfo_node *next[] = { next_in_family(info->nodes, AF_INET),
						    next_in_family(info->nodes, AF_INET6) };
	int ttl = MAX_TTL;

	for (int turn = 0; (next[0] || next[1]) && answer->count < WEFT_DNS_MAX_ADDRS; turn ^= 1) {
		const struct ares_addrinfo_node *node = next[turn];

		if (!node)
			continue;
		memcpy(&answer->addrs[answer->count++], node->ai_addr, node->ai_addrlen);
		ttl = min(ttl, node->ai_ttl);
		next[turn] = next_in_family(node->ai_next, node->ai_family);
	}
	for (const struct ares_addrinfo_cname *alias = info->cnames; alias; alias = alias->next) {
		if (alias->ttl > 0)
			ttl = min(ttl, alias->ttl);
	}
	return max(ttl, MIN_TTL);
}

static void looked_up(void *user, int status, int timeouts, struct ares_addrinfo *info)
{
	struct entry *entry = user;
	uint64_t expires = 0;

	if (status == ARES_SUCCESS)
		expires = weft_now() + read_answer(info, &entry->answer) * WEFT_SEC;
	if (status == ARES_SUCCESS && !entry->answer.count)
		status = ARES_ENODATA;
	if (status != ARES_SUCCESS) {
		entry->error = errno_of(status);
		entry->cause = ares_strerror(status);
	}
	if (info)
		ares_freeaddrinfo(info);
	entry->dns->lookup_count--;
	settle(entry, expires);
}

static bool add_literal(struct weft_dns_answer *answer, const char *text)
{
	union weft_addr *addr = &answer->addrs[answer->count];

	if (inet_pton(AF_INET, text, &addr->v4.sin_addr) == 1)
		addr->any.sa_family = AF_INET;
	else if (inet_pton(AF_INET6, text, &addr->v6.sin6_addr) == 1)
		addr->any.sa_family = AF_INET6;
	else
		return false;
	answer->count++;
	return true;
}

/* RFC 6761 keeps "localhost", and every name under it, for loopback and away from DNS. */
static bool is_localhost(const char *name)
{
	size_t len = strlen(name);
	const char *dot;

	len -= len && name[len - 1] == '.';
	dot = memrchr(name, '.', len);
	dot = dot ? dot + 1 : name;
	return weft_str_iequal((struct weft_str){ dot, name + len - dot }, WEFT_STR("localhost"));
}

static int look_up(struct weft_dns *dns, struct entry *entry)
{
	/* Sorting would open a socket towards each address, before the policy has seen it. */
	static const struct ares_addrinfo_hints hints = { .ai_flags = ARES_AI_NOSORT,
							  .ai_socktype = SOCK_STREAM };
	int error;

	if (is_localhost(entry->name)) {
		add_literal(&entry->answer, "127.0.0.1");
		add_literal(&entry->answer, "::1");
	}
	if (entry->answer.count || add_literal(&entry->answer, entry->name)) {
		settle(entry, WEFT_NEVER);
		return 0;
	}

	error = dns->lookup_count < MAX_LOOKUPS ? weft_dns_prepare(dns) : -EAGAIN;
	if (error)
		return error;
	dns->lookup_count++;
	weft_list_add(&entry->link, &dns->lookups);
	ares_getaddrinfo(dns->channel, entry->name, NULL, &hints, looked_up, entry);
	follow_timeouts(dns);
	return 0;
}

static struct entry *find(struct weft_list *list, const char *name)
{
	struct entry *entry;

	weft_list_for_each(entry, list, link) {
		if (!strcasecmp(entry->name, name))
			return entry;
	}
	return NULL;
}

static struct entry *find_usable(struct weft_dns *dns, const char *name)
{
	struct entry *entry = find(&dns->cache, name);

	if (!entry)
		return find(&dns->lookups, name);
	if (entry->expires <= weft_now() && weft_list_empty(&entry->waiters)) {
		forget(entry);
		return NULL;
	}
	weft_list_del(&entry->link);
	weft_list_add(&entry->link, &dns->cache);
	weft_defer(dns->io, &entry->deliver);
	return entry;
}

int weft_dns_resolve(struct weft_dns *dns, const char *name, struct weft_dns_query *query)
{
	size_t len = strlen(name);
	struct entry *entry;
	int error;

	weft_list_init(&query->link);
	if (!len || len > WEFT_DNS_MAX_NAME)
		return -EINVAL;
	entry = find_usable(dns, name);
	if (!entry) {
		trim_cache(dns);
		entry = calloc(1, sizeof(*entry) + len + 1);
		if (!entry)
			return -ENOMEM;
		entry->dns = dns;
		memcpy(entry->name, name, len + 1);
		weft_list_init(&entry->link);
		weft_list_init(&entry->waiters);
		weft_defer_init(&entry->deliver, deliver);
		error = look_up(dns, entry);
		if (error) {
			free(entry);
			return error;
		}
	}
	weft_list_add_tail(&query->link, &entry->waiters);
	return 0;
}

struct weft_dns *weft_dns_create(struct weft_io *io, const char *servers)
{
	struct weft_dns *dns = malloc(sizeof(*dns));

	if (!dns)
		return NULL;
	*dns = (struct weft_dns){ .io = io, .servers = servers };
	weft_timer_init(&dns->timer, timer_fired);
	weft_list_init(&dns->lookups);
	weft_list_init(&dns->cache);
	weft_list_init(&dns->sockets);
	return dns;
}

void weft_dns_destroy(struct weft_dns *dns)
{
	struct entry *entry, *next;

	/* This fails each lookup, which moves it to the cache. */
	if (dns->channel)
		ares_destroy(dns->channel);
	weft_list_for_each_safe(entry, next, &dns->cache, link)
		forget(entry);
	weft_timer_stop(dns->io, &dns->timer);
	free(dns);
}
