/* What shows that one request waits for another's work. */
#ifndef WEFT_JS_SHARING_H
#define WEFT_JS_SHARING_H

#include "js/op.h"

/** js_depend_on() - see &js_realm_ops.depends; @other may be NULL, or the running activity */
void js_depend_on(JSContext *ctx, struct weft_activity *other, JSValueConst promise);

void js_note_served_across(JSContext *ctx, weft_id served);

/**
 * js_note_served() - the running task is waking the code of @served, or feeding its output
 *
 * If the task is another activity's, &js_realm_ops.depends hears of it, with null for a promise.
 */
static inline void js_note_served(JSContext *ctx, weft_id served)
{
	if (unlikely(served != weft_scope_top->task_activity))
		js_note_served_across(ctx, served);
}

/**
 * js_silence() - drop the jobs of @activity from now on, whoever settles their promises
 *
 * After its end, they would run as the code of the task that woke them. Without memory it kills.
 */
void js_silence(JSContext *ctx, weft_id activity);

bool js_is_silenced(weft_id activity);

/** js_park() - no work of the running activity is seen to settle @promise. Return: -1 if it threw. */
int js_park(JSContext *ctx, JSValueConst promise);

/** js_is_parked() - whether one of the latest such promises of @activity is still pending */
bool js_is_parked(struct weft_activity *activity);

/** js_has_ops() - whether @activity has an operation, other than the one that keeps those promises */
bool js_has_ops(struct weft_activity *activity);

#endif
