/*
 * A lookup tries each candidate for its name in turn, with one question for each family. c-ares's
 * callback only records an answer, and step() acts on it from the poll.
 */
#include <errno.h>
#include <stdlib.h>

#include "net/resolver.h"

/* The floor keeps a burst of connections to one lookup, even when the TTL is 0. */
#define MIN_TTL 1
#define MAX_TTL 300
/* For an answer that lacks a family whose question failed. */
#define INCOMPLETE_TTL 5
/*
 * How long one family's answer waits for the other's. The first is RFC 8305's resolution delay.
 * IPv4 is tried first, and an answer that is merely uncached must not change that: a broken IPv6
 * route costs seconds, and a server may know us only by our IPv4 address.
 */
#define WAIT_FOR_V6 (50 * WEFT_MSEC)
#define WAIT_FOR_V4 (500 * WEFT_MSEC)

static bool has_addresses(const struct dns_entry *entry)
{
	return entry->found[V4].count || entry->found[V6].count;
}

static bool is_asking(const struct dns_entry *entry)
{
	return entry->asked[V4] || entry->asked[V6];
}

static bool means_absent(int status)
{
	return status == ARES_ENOTFOUND || status == ARES_ENODATA || status == ARES_EBADNAME;
}

static void hold_for(struct dns_entry *entry, int ttl)
{
	entry->expires =
		min(entry->expires, weft_now() + min(max(ttl, MIN_TTL), MAX_TTL) * WEFT_SEC);
}

static void record(struct dns_entry *entry, int family, int status,
		   const struct ares_addrinfo *info)
{
	for (const struct ares_addrinfo_node *node = info ? info->nodes : NULL; node;
	     node = node->ai_next) {
		union weft_addr addr = { .v6 = { 0 } };

		memcpy(&addr, node->ai_addr, node->ai_addrlen);
		weft_dns_add_found(entry->found, &addr);
		hold_for(entry, node->ai_ttl);
	}
	for (const struct ares_addrinfo_cname *alias = info ? info->cnames : NULL; alias;
	     alias = alias->next) {
		if (alias->ttl > 0)
			hold_for(entry, alias->ttl);
	}
	if (status == ARES_SUCCESS && !entry->found[family].count)
		status = ARES_ENODATA;
	if (status != ARES_SUCCESS && !means_absent(status))
		hold_for(entry, INCOMPLETE_TTL);
	entry->asked[family] = NULL;
	entry->status[family] = status;
	weft_defer(entry->dns->io, &entry->step);
}

static void answered(void *user, int status, int timeouts, struct ares_addrinfo *info)
{
	struct question *question = user;
	struct share *share = question->share;

	if (question->entry)
		record(question->entry, question->family, status, info);
	if (info)
		ares_freeaddrinfo(info);
	share->questions--;
	share->dns->questions--;
	weft_dns_share_changed(share);
	free(question);
}

static void ask(struct dns_entry *entry, const char *candidate, int family)
{
	struct weft_dns *dns = entry->dns;
	struct question *question;

	question = dns->channel && candidate ? malloc(sizeof(*question)) : NULL;
	if (!question) {
		record(entry, family, ARES_ENOMEM, NULL);
		return;
	}
	*question = (struct question){ entry, entry->share, family };
	entry->asked[family] = question;
	entry->share->questions++;
	dns->questions++;
	weft_dns_channel_ask(dns->channel, candidate, family == V4 ? AF_INET : AF_INET6, answered,
			     question);
}

void weft_dns_stop_listening(struct dns_entry *entry)
{
	for (int family = V4; family < FAMILIES; family++) {
		if (entry->asked[family])
			entry->asked[family]->entry = NULL;
		entry->asked[family] = NULL;
	}
	entry->impatient = false;
	weft_timer_stop(entry->dns->io, &entry->delay);
}

bool weft_dns_ask_for_next(struct dns_entry *entry)
{
	WEFT_AUTO_BUF struct weft_buf candidate = { 0 };

	if (!weft_dns_config_candidate(&entry->dns->config, entry->name, entry->turn, &candidate))
		return false;
	weft_dns_stop_listening(entry);
	entry->turn++;
	entry->expires = WEFT_NEVER;
	for (int family = V4; family < FAMILIES; family++)
		ask(entry, weft_buf_cstr(&candidate), family);
	return true;
}

/* Why there is no address. If there is no such name, it does not matter what else failed. */
static int failure_of(const struct dns_entry *entry)
{
	int v4 = entry->status[V4], v6 = entry->status[V6];

	return v4 == ARES_ENODATA && !means_absent(v6) ? v6 : v4;
}

static int errno_of(int status)
{
	if (means_absent(status))
		return -ENOENT;
	if (status == ARES_ETIMEOUT)
		return -ETIMEDOUT;
	return status == ARES_ENOMEM ? -ENOMEM : -EIO;
}

static void interleave(const struct weft_dns_answer *found, struct weft_dns_answer *answer)
{
	for (size_t i = 0; i < WEFT_DNS_MAX_ADDRS; i++) {
		for (int family = V4; family < FAMILIES; family++) {
			if (i < found[family].count && answer->count < WEFT_DNS_MAX_ADDRS)
				answer->addrs[answer->count++] = found[family].addrs[i];
		}
	}
}

/* It is done with @entry before the first callback, whose own lookup may evict that. */
static void deliver(struct dns_entry *entry)
{
	struct weft_dns_answer answer = { .partial = is_asking(entry) };
	int failure = failure_of(entry);
	struct weft_dns_query *query, *next;
	struct weft_list waiters;

	interleave(entry->found, &answer);
	weft_list_init(&waiters);
	weft_list_for_each_safe(query, next, &entry->waiters, link) {
		if (answer.partial && query->whole)
			continue;
		weft_list_del(&query->link);
		weft_list_add_tail(&query->link, &waiters);
	}
	if (!answer.count)
		weft_dns_forget(entry);
	while (!weft_list_empty(&waiters)) {
		query = weft_list_first(&waiters, struct weft_dns_query, link);
		weft_list_del(&query->link);
		if (answer.count)
			query->done(query, &answer, 0, NULL);
		else
			query->done(query, NULL, errno_of(failure), ares_strerror(failure));
	}
}

static void delay_over(struct weft_timer *timer)
{
	struct dns_entry *entry = container_of(timer, struct dns_entry, delay);

	entry->impatient = true;
	weft_defer(entry->dns->io, &entry->step);
}

/* Only the A question's "no such name" is believed at once: some servers say that to any AAAA. */
static bool must_wait(struct dns_entry *entry)
{
	bool no_such_name = !entry->asked[V4] && entry->status[V4] == ARES_ENOTFOUND;
	uint64_t patience = entry->asked[V4] ? WAIT_FOR_V4 : WAIT_FOR_V6;

	if (!is_asking(entry) || entry->impatient)
		return false;
	if ((has_addresses(entry) || no_such_name) && !weft_timer_pending(&entry->delay))
		weft_timer_start(entry->dns->io, &entry->delay, weft_now() + patience);
	return true;
}

static void step(struct weft_defer *defer)
{
	struct dns_entry *entry = container_of(defer, struct dns_entry, step);
	const struct dns_config *config = &entry->dns->config;

	if (must_wait(entry))
		return;
	if (entry->share && !has_addresses(entry)) {
		/* A lookup that nobody waits for asks nothing more. */
		if (means_absent(entry->status[V4]) && !weft_list_empty(&entry->waiters) &&
		    weft_dns_ask_for_next(entry))
			return;
		weft_dns_stop_listening(entry);
		if (config->hosts_last)
			weft_dns_config_hosts(config, entry->name, entry->found);
		hold_for(entry, MIN_TTL);
	}
	if (is_asking(entry))
		weft_dns_share_count(entry, false);
	else if (entry->share)
		weft_dns_settle(entry);
	deliver(entry);
}

/* RFC 6761 keeps "localhost", and every name under it, for loopback and away from DNS. */
bool weft_dns_is_localhost(const char *name)
{
	size_t len = strlen(name);
	const char *dot;

	len -= len && name[len - 1] == '.';
	dot = memrchr(name, '.', len);
	dot = dot ? dot + 1 : name;
	return weft_str_iequal((struct weft_str){ dot, name + len - dot }, WEFT_STR("localhost"));
}

static bool add_literal(struct weft_dns_answer *found, const char *text)
{
	union weft_addr addr;

	if (!weft_dns_parse_ip(weft_str_of(text), &addr))
		return false;
	weft_dns_add_found(found, &addr);
	return true;
}

bool weft_dns_answer_locally(struct dns_entry *entry)
{
	const struct dns_config *config = &entry->dns->config;

	entry->turn = 0;
	entry->expires = WEFT_NEVER;
	for (int family = V4; family < FAMILIES; family++) {
		entry->found[family].count = 0;
		entry->status[family] = ARES_ENOTFOUND;
	}
	if (weft_dns_is_localhost(entry->name))
		return add_literal(entry->found, "127.0.0.1") && add_literal(entry->found, "::1");
	if (!add_literal(entry->found, entry->name) && config->hosts_first)
		weft_dns_config_hosts(config, entry->name, entry->found);
	return has_addresses(entry) || !config->use_dns;
}

void weft_dns_lookup_init(struct dns_entry *entry)
{
	weft_defer_init(&entry->step, step);
	weft_timer_init(&entry->delay, delay_over);
}
