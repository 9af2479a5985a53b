/*
 * A worker's agent. worker.c is its creator's side, and worker_scope.c its own.
 *
 * The two talk through a channel. A dedicated worker's messages and errors share it, so they keep
 * their order; a shared worker has it for errors alone.
 */
#ifndef WEFT_WEB_WORKER_H
#define WEFT_WEB_WORKER_H

#include <weft/site.h>

#include "web/messaging/port.h"

/**
 * struct web_worker - the first group is set before it starts, and then never changes
 * @refs:        atomic: one for its agent, and one for whoever may still terminate it
 * @link:        in the list of shared workers, under that list's lock
 * @connections: a shared worker's; see web_shared_worker_retire()
 *
 * The last group belongs to its own thread.
 * @inside: its end of the channel, until its global takes that
 */
struct web_worker {
	char *path, *name;
	bool is_module, is_shared, has_origin;
	struct weft_origin origin;
	const struct weft_policy *policy;
	struct weft_liveness *program;

	unsigned int refs;
	struct weft_list link;
	struct web_inbox connections;
	struct weft_thread *thread;
	struct weft_message kill;

	struct js_agent agent;
	struct weft_task start;
	void *inside;
	bool load_failed, ended;
};

/* A report is an array: an ErrorEvent's first four fields, and then these. */
enum {
	WEB_REPORT_TEXT = WEB_ERROR_ERROR, /* the error as it would be printed */
	WEB_REPORT_IS_REJECTION,
	WEB_REPORT_FIELDS
};

/* A connection transfers the port, and may hold one more end, which waits for a load error. */
#define WEB_CONNECTION_ERRORS 1

/** web_worker_start() - the steps of &web_worker.start */
void web_worker_start(struct weft_task *task);

/** web_worker_pass_on() - give a report that nothing here has cancelled to this realm's owner */
void web_worker_pass_on(JSContext *ctx, JSValueConst report, enum web_purpose purpose);

/** web_report_new() - a clone of a report about @error. Return: NULL if it threw. */
struct web_clone *web_report_new(JSContext *ctx, JSValueConst error, bool is_rejection);

/** web_shared_worker_retire() - after this nobody finds @worker or pushes to its connections */
void web_shared_worker_retire(struct web_worker *worker);

#endif
