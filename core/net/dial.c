/* From a name to a connection: DNS, the policy, then each address in turn. */
#include "net/dial.h"

#include <errno.h>
#include <stdlib.h>
#include <weft/thread.h>

#include "lib/compiler.h"
#include "net/tls_context.h"

/* What an address gets, however many wait behind it, if that much is left. */
#define MIN_ATTEMPT (2 * WEFT_SEC)

/**
 * struct weft_dial
 * @answer:      only the addresses that the policy allows, of which @tried have been
 * @authorities: weft_tls_folders_version() as the last attempt began
 * @rejection:   why a certificate was rejected, once one has been
 * @appeal:      while it is @appealing, a background thread looks for that certificate's authority
 * @stopped:     the dial was stopped meanwhile
 */
struct weft_dial {
	struct weft_dial_plan plan;
	struct weft_dns_query query;
	struct weft_timer timer;
	uint64_t deadline;
	struct weft_dns_answer answer;
	size_t tried;
	int first_error;
	unsigned int authorities;
	const char *rejection;
	struct weft_work appeal;
	bool appealing, stopped;
};

static void give_up(struct weft_dial *dial, int error, const char *cause)
{
	dial->plan.failed(dial->plan.user, error, cause);
}

static int resolve(struct weft_dial *dial, bool whole)
{
	const struct weft_dial_plan *plan = &dial->plan;

	dial->answer.partial = false;
	weft_timer_start(plan->io, &dial->timer, dial->deadline);
	return weft_dns_resolve_for(plan->dns, plan->host, &dial->query,
				    plan->policy ? plan->policy->owner : NULL, whole);
}

static int try_next_address(struct weft_dial *dial)
{
	const struct weft_dial_plan *plan = &dial->plan;
	struct weft_tls_context *context = NULL;
	size_t left = dial->answer.count - dial->tried + dial->answer.partial;
	uint64_t now, share;

	if (plan->secure) {
		context = weft_tls_client_context();
		if (!context)
			return -ENOMEM;
		dial->authorities = weft_tls_folders_version();
	}
	now = min(weft_now(), dial->deadline);
	share = max((dial->deadline - now) / left, MIN_ATTEMPT);
	weft_timer_start(plan->io, &dial->timer, min(now + share, dial->deadline));

	weft_transport_close(plan->transport);
	*plan->addr = dial->answer.addrs[dial->tried++];
	return weft_transport_connect(plan->transport, plan->io, plan->addr, context, plan->host,
				      plan->ops, plan->user);
}

/* A server that answers, but with bad TLS, is not a reason to ask the next one. */
static bool is_final(int error)
{
	return error == -EKEYREJECTED || error == -EPROTO || error == -ENOMEM;
}

static void read_authorities(struct weft_work *work)
{
	weft_tls_folders_read();
}

static void decide_appeal(struct weft_work *work)
{
	struct weft_dial *dial = container_of(work, struct weft_dial, appeal);
	int error;

	dial->appealing = false;
	if (dial->stopped) {
		free(dial);
		return;
	}
	if (dial->authorities == weft_tls_folders_version()) {
		give_up(dial, -EKEYREJECTED, dial->rejection);
		return;
	}
	dial->tried--;
	error = try_next_address(dial);
	if (error)
		weft_dial_failed(dial, error, strerror(-error));
}

/* The authority may have been put in a folder since that was read. If any was, it connects again. */
static void appeal(struct weft_dial *dial, const char *rejection)
{
	/* The folders are read under one lock, so all appeals share a few background threads. */
	static const char owner;

	dial->rejection = rejection;
	dial->appeal = (struct weft_work){ read_authorities, decide_appeal, .owner = &owner };
	weft_timer_start(dial->plan.io, &dial->timer, dial->deadline);
	weft_transport_close(dial->plan.transport);
	if (dial->plan.background_files)
		dial->appealing = !weft_work_submit(&dial->appeal);
	else
		read_authorities(&dial->appeal);
	if (!dial->appealing)
		decide_appeal(&dial->appeal);
}

void weft_dial_failed(struct weft_dial *dial, int error, const char *cause)
{
	if (error == -EKEYREJECTED && !dial->rejection) {
		appeal(dial, cause);
		return;
	}
	while (!is_final(error) && dial->tried < dial->answer.count &&
	       weft_now() < dial->deadline) {
		if (dial->tried == 1 && !dial->first_error)
			dial->first_error = error;
		error = try_next_address(dial);
		if (!error)
			return;
		cause = strerror(-error);
	}
	/* The family that DNS was slow to answer for may be the one that works. */
	if (!is_final(error) && dial->answer.partial && weft_now() < dial->deadline) {
		if (dial->tried == 1 && !dial->first_error)
			dial->first_error = error;
		weft_transport_close(dial->plan.transport);
		if (!resolve(dial, true))
			return;
	}
	/* The first address says most: the last may be of a family that this machine lacks. */
	if (dial->first_error && !is_final(error)) {
		*dial->plan.addr = dial->answer.addrs[0];
		error = dial->first_error;
		cause = strerror(-error);
	}
	give_up(dial, error, cause);
}

static void timed_out(struct weft_timer *timer)
{
	struct weft_dial *dial = container_of(timer, struct weft_dial, timer);

	weft_dial_failed(dial, -ETIMEDOUT,
			 dial->tried ? "timed out while connecting" : "DNS lookup timed out");
}

static bool is_listed(const struct weft_dns_answer *answer, const union weft_addr *addr)
{
	for (size_t i = 0; i < answer->count; i++) {
		if (!memcmp(&answer->addrs[i].v6, &addr->v6, sizeof(addr->v6)))
			return true;
	}
	return false;
}

static void resolved(struct weft_dns_query *query, const struct weft_dns_answer *answer, int error,
		     const char *cause)
{
	struct weft_dial *dial = container_of(query, struct weft_dial, query);
	const struct weft_dial_plan *plan = &dial->plan;
	bool has_family = false;
	size_t room;

	if (!answer) {
		weft_dial_failed(dial, error, cause);
		return;
	}
	dial->answer.partial = answer->partial;
	room = answer->partial ? WEFT_DNS_MAX_ADDRS / 2 : WEFT_DNS_MAX_ADDRS;
	for (size_t i = 0; i < answer->count && dial->answer.count < room; i++) {
		union weft_addr addr = answer->addrs[i];

		if (plan->family && addr.any.sa_family != plan->family)
			continue;
		has_family = true;
		/* The port is at the same place in both families. */
		addr.v4.sin_port = htons(plan->port);
		if (weft_policy_allows_host(plan->policy, plan->host, &addr) &&
		    !is_listed(&dial->answer, &addr))
			dial->answer.addrs[dial->answer.count++] = addr;
	}
	if (dial->answer.count || answer->partial)
		weft_dial_failed(dial, -ETIMEDOUT, "timed out while connecting");
	else if (!has_family)
		give_up(dial, -ENOENT, "no address in that family");
	/* The message leaves the address out: what a private name stands for is private too. */
	else
		give_up(dial, -EACCES, WEFT_POLICY_REFUSAL);
}

int weft_dial_start(struct weft_dial **started, const struct weft_dial_plan *plan)
{
	struct weft_dial *dial = calloc(1, sizeof(*dial));

	*started = dial;
	if (!dial)
		return -ENOMEM;
	dial->plan = *plan;
	dial->deadline = weft_now() + plan->timeout;
	dial->query.done = resolved;
	weft_timer_init(&dial->timer, timed_out);
	return resolve(dial, false);
}

void weft_dial_stop(struct weft_dial **started)
{
	struct weft_dial *dial = *started;

	if (!dial)
		return;
	weft_dns_cancel(&dial->query);
	weft_timer_stop(dial->plan.io, &dial->timer);
	*started = NULL;
	dial->stopped = true;
	if (!dial->appealing || weft_work_cancel(&dial->appeal))
		free(dial);
}
