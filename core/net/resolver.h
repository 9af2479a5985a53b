/*
 * The resolver's insides. After a check of the system's files (dns_check.c), a query finds its name's
 * entry in the cache (dns.c), or waits for room in its owner's share (dns_share.c) and begins a lookup
 * (dns_lookup.c).
 */
#ifndef WEFT_NET_RESOLVER_H
#define WEFT_NET_RESOLVER_H

#include "lib/compiler.h"
#include "net/dns_channel.h"

#define BUCKETS 128

enum {
	V4,
	V6,
	FAMILIES
};

/**
 * struct share - what one owner has under way; it exists while there is any
 * @entries:   the lookups that it began and that have not ended, whether or not it still waits
 * @lookups:   those of them that have no answer yet
 * @questions: those that c-ares has, which may outlast their lookup
 * @queue:     queries that wait for room
 */
struct share {
	struct weft_list link, queue;
	struct weft_defer resume;
	struct weft_dns *dns;
	const void *owner;
	size_t entries, lookups, questions;
};

/* @entry is NULL once the lookup has gone on without it. */
struct question {
	struct dns_entry *entry;
	struct share *share;
	int family;
};

/**
 * struct dns_entry - a name, on the resolver's @lookups while it has @share, and then on its @cache
 * @counted:   it is among its share's @lookups
 * @impatient: @delay has run out
 * @turn:      how many candidates it has asked for
 * @asked, @status, @found: each family's open question, or what came of it
 */
struct dns_entry {
	struct weft_list link, in_bucket, waiters;
	struct weft_defer step;
	struct weft_timer delay;
	struct weft_dns *dns;
	struct share *share;
	bool counted, impatient;
	size_t turn;
	uint64_t expires;
	struct question *asked[FAMILIES];
	int status[FAMILIES];
	struct weft_dns_answer found[FAMILIES];
	char name[];
};

/*
 * @cache has the most recently used entry first. @channel is NULL until the files have been read, and
 * @config then points into the texts that @check keeps.
 * @recheck looks at the files while lookups wait, as their server may have been replaced.
 */
struct weft_dns {
	struct weft_io *io;
	struct weft_thread *thread; /* its creator, or NULL outside a runtime */
	struct dns_check *check;
	struct dns_config config;
	struct dns_channel *channel;
	struct weft_timer recheck;
	struct weft_list lookups, cache, shares, buckets[BUCKETS];
	size_t cached_count, questions;
};

/* dns_check.c */
/** weft_dns_check_new() - NULL without memory */
struct dns_check *weft_dns_check_new(struct weft_dns *dns, const char *servers);
void weft_dns_check_free(struct dns_check *check);
/** weft_dns_check_files() - see whether the files have changed, and then submit @query, if any */
int weft_dns_check_files(struct dns_check *check, struct weft_dns_query *query);

/* dns.c */
/** weft_dns_start_over() - take over @config and @channel, in place of all that the old files said */
void weft_dns_start_over(struct weft_dns *dns, const struct dns_config *config,
			 struct dns_channel *channel);
/** weft_dns_submit() - have @query wait; @admitted is the share whose queue it has left, or NULL */
int weft_dns_submit(struct weft_dns *dns, struct weft_dns_query *query, struct share *admitted);
/** weft_dns_settle() - end @entry's lookup, if any, and put it in the cache */
void weft_dns_settle(struct dns_entry *entry);
void weft_dns_forget(struct dns_entry *entry);

/* dns_share.c */
/** weft_dns_share_enter() - 1 if @entry's lookup has begun, 0 if @query is queued, or an error */
int weft_dns_share_enter(struct dns_entry *entry, struct weft_dns_query *query,
			 struct share *admitted);
/** weft_dns_share_ask() - the same for a query with a type, which has no entry; 0 or an error */
int weft_dns_share_ask(struct weft_dns *dns, struct weft_dns_query *query, struct share *admitted);
void weft_dns_share_leave(struct dns_entry *entry);
void weft_dns_share_count(struct dns_entry *entry, bool counted);
/** weft_dns_share_changed() - at the next poll, let queries in as far as there is room */
void weft_dns_share_changed(struct share *share);
void weft_dns_share_free(struct share *share);

/* dns_records.c */
/** weft_dns_ask_for_records() - send the question of a query with a type; 0 or -ENOMEM */
int weft_dns_ask_for_records(struct share *share, struct weft_dns_query *query);

/* dns_lookup.c */
void weft_dns_lookup_init(struct dns_entry *entry);
bool weft_dns_is_localhost(const char *name);
/** weft_dns_answer_locally() - begin @entry anew; true if its answer needs no question */
bool weft_dns_answer_locally(struct dns_entry *entry);
/** weft_dns_ask_for_next() - false if no candidate is left */
bool weft_dns_ask_for_next(struct dns_entry *entry);
/** weft_dns_stop_listening() - leave @entry's open questions to its share alone */
void weft_dns_stop_listening(struct dns_entry *entry);

#endif
