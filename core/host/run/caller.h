/*
 * A caller is whoever asks for an invocation and waits for its outcome, such as an HTTP client.
 *
 * A source of invocations fills one in, and gives it to seat_submit() on a thread where the tenant
 * is placed. From then on all calls in both directions are made on that thread, on any of its stacks.
 */
#ifndef WEFT_HOST_RUN_CALLER_H
#define WEFT_HOST_RUN_CALLER_H

#include "host/run/outcome.h"
#include "workers/call.h"

struct caller;

/**
 * struct conclusion
 * @answer: with OUTCOME_OK, or if the answer says that it threw; else NULL.
 *          Its pipe passes to the caller.
 * @seat:   where it is counted; NULL if there was no memory for one
 * @id:     that of the invocation's log lines; 0 if it was refused at once
 */
struct conclusion {
	enum outcome outcome;
	const struct answer *answer;
	struct seat *seat;
	uint64_t id;
};

/**
 * struct caller_ops
 * @conclude: called once. It returns 0; or a negative errno if the answer will never be taken.
 * @abort:    optional if no answer takes time; drop what has not been taken of the answer, in a way that shows it to be incomplete
 * @release:  the last call, unless it has an address; the caller may be freed
 * @hops:     optional; as &js_realm_ops.hops, for a fetch that the invocation makes
 * @finished: for a caller with an address and an invocation, the last call: that has ended
 */
struct caller_ops {
	int (*conclude)(struct caller *caller, const struct conclusion *conclusion);
	void (*abort)(struct caller *caller);
	void (*release)(struct caller *caller);
	unsigned int (*hops)(struct caller *caller, struct weft_str authority);
	void (*finished)(struct caller *caller);
};

/**
 * struct caller
 * @input:      for @trigger; valid until the release
 * @address:    NULL unless it is a service binding's
 * @arrived:    when it began to wait
 * @size:       how many bytes it is to send on, if that is known; for &caller_ops.conclude to set
 * @invocation: set by seat_submit()
 */
struct caller {
	const struct caller_ops *ops;
	const struct trigger *trigger;
	void *input;
	struct call_address *address;
	uint64_t arrived, size;
	struct invocation *invocation;
};

/**
 * caller_done() - it has taken the whole answer; or with a negative errno, it has left
 *
 * Context: the scheduler stack, at most once, and only before the release.
 */
void caller_done(struct caller *caller, int error);

#endif
