/* The resolver's cache, and what a change of the system's files does to it. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "net/resolver.h"
#include "sched/expect.h"

#define MAX_CACHED 256
#define RECHECK_INTERVAL (500 * WEFT_MSEC)

void weft_dns_settle(struct dns_entry *entry)
{
	weft_dns_stop_listening(entry);
	if (entry->share)
		weft_dns_share_leave(entry);
	weft_list_del(&entry->link);
	weft_list_add(&entry->link, &entry->dns->cache);
	entry->dns->cached_count++;
}

void weft_dns_forget(struct dns_entry *entry)
{
	if (entry->share)
		weft_dns_settle(entry);
	entry->dns->cached_count--;
	weft_defer_cancel(&entry->step);
	weft_list_del(&entry->link);
	weft_list_del(&entry->in_bucket);
	free(entry);
}

static void trim_cache(struct weft_dns *dns)
{
	struct weft_list *node = dns->cache.prev;

	while (dns->cached_count > MAX_CACHED && node != &dns->cache) {
		struct dns_entry *entry = container_of(node, struct dns_entry, link);

		node = node->prev;
		if (weft_list_empty(&entry->waiters))
			weft_dns_forget(entry);
	}
}

static struct weft_list *bucket_of(struct weft_dns *dns, const char *name)
{
	size_t hash = 0;

	while (*name)
		hash = hash * 31 + tolower((unsigned char)*name++);
	return &dns->buckets[hash % BUCKETS];
}

static struct dns_entry *find_usable(struct weft_dns *dns, const char *name)
{
	struct dns_entry *entry;

	weft_list_for_each(entry, bucket_of(dns, name), in_bucket) {
		if (strcasecmp(entry->name, name) != 0)
			continue;
		if (entry->share)
			return entry;
		if (entry->expires <= weft_now() && weft_list_empty(&entry->waiters)) {
			weft_dns_forget(entry);
			return NULL;
		}
		weft_list_del(&entry->link);
		weft_list_add(&entry->link, &dns->cache);
		return entry;
	}
	return NULL;
}

static struct dns_entry *new_entry(struct weft_dns *dns, const char *name)
{
	size_t size = strlen(name) + 1;
	struct dns_entry *entry = calloc(1, sizeof(*entry) + size);

	if (!entry)
		return NULL;
	entry->dns = dns;
	memcpy(entry->name, name, size);
	weft_list_init(&entry->link);
	weft_list_init(&entry->waiters);
	weft_dns_lookup_init(entry);
	return entry;
}

static void recheck_later(struct weft_dns *dns)
{
	if (!weft_list_empty(&dns->lookups) && !weft_timer_pending(&dns->recheck))
		weft_timer_start(dns->io, &dns->recheck, weft_now() + RECHECK_INTERVAL);
}

static void recheck(struct weft_timer *timer)
{
	struct weft_dns *dns = container_of(timer, struct weft_dns, recheck);

	weft_dns_check_files(dns->check, NULL);
	recheck_later(dns);
}

int weft_dns_submit(struct weft_dns *dns, struct weft_dns_query *query, struct share *admitted)
{
	struct dns_entry *entry;
	int begun = 1;

	if (query->type)
		return weft_dns_share_ask(dns, query, admitted);
	entry = find_usable(dns, query->name);
	if (!entry) {
		trim_cache(dns);
		entry = new_entry(dns, query->name);
		if (!entry)
			return -ENOMEM;
		if (weft_dns_answer_locally(entry))
			weft_dns_settle(entry);
		else
			begun = weft_dns_share_enter(entry, query, admitted);
		if (begun <= 0) {
			free(entry);
			return begun;
		}
		weft_list_add(&entry->in_bucket, bucket_of(dns, entry->name));
	}
	weft_list_add_tail(&query->link, &entry->waiters);
	weft_defer(dns->io, &entry->step);
	recheck_later(dns);
	return 0;
}

static void drop_channel(struct weft_dns *dns)
{
	struct dns_entry *entry;

	weft_list_for_each(entry, &dns->lookups, link)
		weft_dns_stop_listening(entry);
	if (dns->channel)
		weft_dns_channel_close(dns->channel);
	dns->channel = NULL;
}

void weft_dns_start_over(struct weft_dns *dns, const struct dns_config *config,
			 struct dns_channel *channel)
{
	struct dns_entry *entry, *next;

	drop_channel(dns);
	weft_dns_config_free(&dns->config);
	dns->config = *config;
	dns->channel = channel;
	weft_list_for_each_safe(entry, next, &dns->lookups, link) {
		if (weft_list_empty(&entry->waiters)) {
			weft_dns_forget(entry);
		} else if (weft_dns_answer_locally(entry)) {
			weft_dns_settle(entry);
			weft_defer(dns->io, &entry->step);
		} else {
			weft_dns_share_count(entry, true);
			weft_dns_ask_for_next(entry);
		}
	}
	weft_list_for_each(entry, &dns->cache, link)
		entry->expires = 0;
}

int weft_dns_resolve_for(struct weft_dns *dns, const char *name, struct weft_dns_query *query,
			 const void *owner, bool whole)
{
	struct weft_str text = weft_str_of(name);
	union weft_addr addr;

	expect_thread(dns->thread);
	*query = (struct weft_dns_query){
		.done = query->done, .name = name, .owner = owner, .whole = whole
	};
	weft_list_init(&query->link);
	if (!text.len || text.len > WEFT_DNS_MAX_NAME)
		return -EINVAL;
	if (weft_dns_is_localhost(name) || weft_dns_parse_ip(text, &addr))
		return weft_dns_submit(dns, query, NULL);
	return weft_dns_check_files(dns->check, query);
}

int weft_dns_resolve(struct weft_dns *dns, const char *name, struct weft_dns_query *query)
{
	return weft_dns_resolve_for(dns, name, query, NULL, false);
}

struct weft_dns *weft_dns_create(struct weft_io *io, const char *servers)
{
	struct weft_dns *dns = calloc(1, sizeof(*dns));

	if (!dns)
		return NULL;
	dns->io = io;
	dns->thread = weft_thread_self;
	dns->check = weft_dns_check_new(dns, servers);
	if (!dns->check) {
		free(dns);
		return NULL;
	}
	weft_timer_init(&dns->recheck, recheck);
	weft_list_init(&dns->lookups);
	weft_list_init(&dns->cache);
	weft_list_init(&dns->shares);
	for (size_t i = 0; i < BUCKETS; i++)
		weft_list_init(&dns->buckets[i]);
	return dns;
}

void weft_dns_destroy(struct weft_dns *dns)
{
	struct share *share, *next_share;
	struct dns_entry *entry, *next;

	expect_thread(dns->thread);
	drop_channel(dns);
	weft_list_for_each_safe(entry, next, &dns->lookups, link)
		weft_dns_forget(entry);
	weft_list_for_each_safe(entry, next, &dns->cache, link)
		weft_dns_forget(entry);
	weft_list_for_each_safe(share, next_share, &dns->shares, link)
		weft_dns_share_free(share);
	weft_dns_config_free(&dns->config);
	weft_timer_stop(dns->io, &dns->recheck);
	weft_dns_check_free(dns->check);
	free(dns);
}
