/* An instance is one version of a tenant, running in an agent of its own on its site's thread. */
#ifndef WEFT_HOST_INSTANCE_H
#define WEFT_HOST_INSTANCE_H

#include "host/site.h"

#define STILL_SERVING " (still serving the previous version)"

/**
 * struct instance
 * @policy:   that of @settings, which tenants may share, with its tenant as the owner
 * @exports:  the module's default export, which has @handler
 * @waiting:  its requests that wait for its script: for a response, or for waitUntil
 * @sending:  those whose response is on its way
 * @resident: in its shard's list of awake or of frozen instances
 * @used_at:  when it was last touched, which is at most TOUCH_NS before it was last used
 * @counted_memory, @counted_ns: how much of each the counters have
 * @loaded:   its module has been evaluated, and is @ready once its site has been told
 * @trial:    it is to show that its version loads
 * @retired:  it takes no more requests, and ends when it has none
 * @failure:  why it will never be ready, as a status
 * @chore:    the task that evaluates its module, and later collects its garbage
 * @relief:   the task that cuts responses short when they take it past its memory limit
 * @unsent:   the sum of &request.unsent over its requests
 * @loading:  the activity of the module's own code, which lasts as long as the instance
 * @timer:    the wall limit of that; once it is over, tells the site on the scheduler's stack;
 *            and from then on is the wall limit of a nested run
 */
struct instance {
	struct site *site;
	struct code *code;
	struct settings *settings;
	struct weft_policy policy;
	JSContext *ctx;
	JSValue exports, handler, env;
	struct weft_list waiting, sending, resident;
	uint64_t used_at, counted_memory, counted_ns;
	bool loaded, ready, trial, retired, frozen;
	int failure;
	struct js_agent js;
	struct weft_task chore, relief;
	size_t unsent;
	struct weft_activity loading;
	struct weft_timer timer;
};

#define TOUCH_NS (50 * WEFT_MSEC)

/** instance_new() - start one; NULL, with the cause logged, if there is no memory for it */
struct instance *instance_new(struct site *site, struct code *code, bool trial);

/** instance_retire() - have it end once its requests have; it is no longer its site's */
void instance_retire(struct instance *instance);

static inline bool instance_busy(const struct instance *instance)
{
	return !weft_list_empty(&instance->waiting) || !weft_list_empty(&instance->sending);
}

/** instance_log_error() - log @error with its stack, after @prefix. Context: its agent's stack. */
void instance_log_error(struct instance *instance, uint64_t request_id, const char *prefix,
			JSValueConst error);

/**
 * instance_check_error() - kill the instance if @error is one that script cannot catch
 *
 * The engine throws those when it is refused memory, or a string grows past its limit. They skip
 * every `finally` and reject no promise, so what waited for that script would wait for ever.
 */
void instance_check_error(struct instance *instance, JSValueConst error);

#endif
