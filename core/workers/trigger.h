/*
 * Triggers: the kinds of event for which a function may export a handler.
 *
 * Each is one file with one TRIGGER(). It turns what its source gives into the handler's first
 * argument, and the handler's result into an answer. Calls, limits and outcomes are the same for all.
 */
#ifndef WEFT_WORKERS_TRIGGER_H
#define WEFT_WORKERS_TRIGGER_H

#include "js/bind.h"
#include "workers/call.h"

/**
 * struct trigger - each operation runs on the agent's stack
 * @handler:      the method of the module's default export
 * @run:          in place of @handler: call the export that is named @entrypoint, in its own way
 * @argument:     make the first argument, which may borrow from &call.input until @detach
 * @detach:       stop borrowing, and free the reference. It runs no script.
 * @is_result:    optional; whether @value is known to be no thenable, so that it need not be awaited
 * @answer:       give @result to call_answer() and return 0; or throw, if it is no valid result
 * @abort:        tell the script that whoever waited has left
 * @aborted_with: optional; whether @error is the one that @abort gave the script
 */
struct trigger {
	const char *handler;
	JSValue (*run)(struct call *call, JSValueConst entrypoint);
	JSValue (*argument)(JSContext *ctx, void *input);
	void (*detach)(JSContext *ctx, JSValue argument);
	bool (*is_result)(JSValueConst value);
	int (*answer)(struct call *call, JSValueConst result, size_t whole_limit);
	void (*abort)(JSContext *ctx, JSValueConst argument);
	bool (*aborted_with)(JSValueConst argument, JSValueConst error);
};

#define TRIGGER(variable)                \
	JS_REGISTER(trigger, &variable); \
	const struct trigger variable

static inline void call_answer(struct call *call, const struct answer *answer)
{
	call->function->ops->answered(call, answer);
}

/** trigger_answer_nothing() - &trigger.answer for a handler whose result is ignored */
static inline int trigger_answer_nothing(struct call *call, JSValueConst result, size_t whole_limit)
{
	call_answer(call, &(struct answer){ 0 });
	return 0;
}

#endif
