/*
 * Host names to addresses, on c-ares: the hosts file, then DNS, with a small cache.
 *
 * A resolver belongs to the thread of its &struct weft_io, and costs nothing until its first
 * lookup of a name. At each one, it sees whether the system's files have changed.
 */
#ifndef WEFT_DNS_H
#define WEFT_DNS_H

#include <weft/socket.h>

#define WEFT_DNS_MAX_NAME 254
#define WEFT_DNS_MAX_ADDRS 16

/* What is read after start-up, and so must stay readable in a process that locks itself down. */
#define WEFT_DNS_FILES "/etc/hosts", "/etc/resolv.conf", "/etc/nsswitch.conf"

/**
 * weft_dns_set_opener() - say how to get one of WEFT_DNS_FILES that the process may not open
 * @open_file: called on any thread; returns a descriptor or a negative errno
 *
 * Context: no resolver is in use.
 */
void weft_dns_set_opener(int (*open_file)(unsigned int index));

/*
 * IPv4 and IPv6 addresses alternate, so that one broken family costs one attempt. Ports are 0. A
 * @partial answer has one family, and did not wait any longer for the other.
 */
struct weft_dns_answer {
	size_t count;
	union weft_addr addrs[WEFT_DNS_MAX_ADDRS];
	bool partial;
};

/**
 * struct weft_dns_query - a wait for one name; lookups of the same name share their packets
 * @done: called once, from the event loop, with an answer that is valid during the call; or with
 *        NULL, a negative errno (-ENOENT: there is no such host) and its cause
 *
 * The other fields are the resolver's.
 */
struct weft_dns_query {
	struct weft_list link;
	void (*done)(struct weft_dns_query *query, const struct weft_dns_answer *answer, int error,
		     const char *cause);
	const char *name;
	const void *owner;
	bool whole;
	uint16_t type;
};

struct weft_dns;

/* @servers is like "127.0.0.1:5353,[::1]:53" and must outlive the resolver; NULL: the system's. */
struct weft_dns *weft_dns_create(struct weft_io *io, const char *servers);

/** weft_dns_destroy() - free @dns, whose queries must all be done or cancelled */
void weft_dns_destroy(struct weft_dns *dns);

/**
 * weft_dns_read_in_background() - have lookups wait for a background thread to check the files
 *
 * Context: the resolver's &struct weft_io is that of the calling thread, which is a runtime's.
 */
void weft_dns_read_in_background(struct weft_dns *dns);

/** weft_dns_prepare() - read the system's configuration now, on this thread; 0 or a negative errno */
int weft_dns_prepare(struct weft_dns *dns);

/**
 * weft_dns_resolve() - find the addresses of a name or of an IP literal (IPv6 without brackets)
 *
 * Return: 0 if @query, whose @done is set, now waits; or a negative errno.
 */
int weft_dns_resolve(struct weft_dns *dns, const char *name, struct weft_dns_query *query);

/**
 * weft_dns_resolve_for() - the same, within one owner's share of the name servers
 * @name:  must last as long as the wait
 * @owner: any address that stands for one party, whose lookups past its share wait for its earlier
 *         ones, cancelled or not; NULL has no limit but the resolver's
 * @whole: a partial answer will not do
 */
int weft_dns_resolve_for(struct weft_dns *dns, const char *name, struct weft_dns_query *query,
			 const void *owner, bool whole);

/**
 * struct weft_dns_record_query - a wait for a name's records of one type
 * @answered: called once, with a status of c-ares and, if that is 0, the server's whole reply. It
 *            must not call the resolver. Unless the files are read in the background, it may be
 *            called before weft_dns_query_records() returns.
 */
struct weft_dns_record_query {
	struct weft_dns_query query;
	void (*answered)(struct weft_dns_record_query *query, int status, struct weft_str reply);
};

/**
 * weft_dns_query_records() - ask the name servers, without the hosts file, search list or cache
 * @name, @owner: as for weft_dns_resolve_for()
 * @type: the number of a type of record, such as 15 for MX
 *
 * Return: 0 if @query, whose @answered is set, has been taken; or a negative errno.
 */
int weft_dns_query_records(struct weft_dns *dns, const char *name, uint16_t type,
			   struct weft_dns_record_query *query, const void *owner);

static inline void weft_dns_cancel(struct weft_dns_query *query)
{
	weft_list_del(&query->link);
}

#endif
