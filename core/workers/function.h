/*
 * A function: a module with handlers, such as `export default { fetch }`, in an agent of its own.
 *
 * This header and "workers/call.h" are all that its host needs of the engine. What the function
 * needs of its host is one table. All is for the agent's own stack, unless it says otherwise.
 */
#ifndef WEFT_WORKERS_FUNCTION_H
#define WEFT_WORKERS_FUNCTION_H

#include "js/module.h"
#include "store/vault.h"
#include "workers/compatibility.h"

#define MAX_TRIGGERS 8

struct answer;
struct call;
struct function;
struct object;
struct service_ops;

/* A script has an @image, and the other kinds the file's @bytes. With an @error it has neither. */
struct function_module {
	const char *path, *error;
	enum js_module_kind kind;
	const JSImage *image;
	struct weft_str bytes;
};

/**
 * struct function_source - what a function is made of; all that it points to outlives the agent
 * @bindings:  its project's; see "workers/binding.h"
 * @overrides: the operator's, which beat those
 * @classes:   its project's Durable Object classes; see "workers/objects/classes.h"
 * @assets:    its project's, or NULL
 * @services:  how it calls other functions
 * @cache:     where its tenant keeps what `caches` holds, up to @cache_limit bytes; that is NULL
 *             until it is first used
 * @data_name: that of the vault with its stored data, which has @data_limits
 */
struct function_source {
	const char *entry;
	const struct weft_policy *policy;
	const struct weft_buf *bindings, *overrides, *classes;
	const struct compatibility *compatibility;
	struct assets *assets;
	const struct service_ops *services;
	struct cache **cache;
	size_t cache_limit;
	const char *data_name;
	struct vault_limits data_limits;
};

/**
 * struct function_ops - what a function tells its host, and asks of it
 * @print:    a line for the log; @call is the one that it concerns, or NULL
 * @module:   fill in @module with the one at @path, or if that is NULL with the one at @index in
 *            the order of their paths; false if there is none
 * @loaded:   the module has been evaluated and has a handler; its microtasks may still be running
 * @failed:   it never will, because of @cause
 * @sockets:  as &js_realm_ops.sockets
 * @held_sockets: those that the host keeps for @object, which is not over; NULL without memory
 * @hops:     as &js_realm_ops.hops, for a fetch that is made for @call
 * @expects:  whether the result of @call's handler is still wanted. If so, it sets @whole_limit to
 *            the most bytes that an answer may have without being streamed.
 * @answered: the handler has given @answer, whose pipe passes to the host. It calls no script.
 * @threw:    the handler has thrown or rejected, and that has been printed
 * @changed:  a job has settled the handler's promise, or the last one given to waitUntil()
 * @served:   a task of @call has woken the code of @other, or fed its stream. It calls no script.
 */
struct function_ops {
	void (*print)(struct function *function, struct call *call, enum log_level level,
		      struct weft_str text);
	bool (*module)(struct function *function, const char *path, size_t index,
		       struct function_module *module);
	void (*loaded)(struct function *function);
	void (*failed)(struct function *function, struct weft_str cause);
	struct weft_ws_account *(*sockets)(struct function *function);
	struct held_set *(*held_sockets)(struct object *object);

	unsigned int (*hops)(struct call *call, struct weft_str authority);
	bool (*expects)(struct call *call, size_t *whole_limit);
	void (*answered)(struct call *call, const struct answer *answer);
	void (*threw)(struct call *call);
	void (*changed)(struct call *call);
	void (*served)(struct call *call, struct call *other);
};

/**
 * struct function - its host provides the memory, zeroed, and sets up @ops, @js and @loading
 * @loading:   the activity of the module's own code, which lasts as long as the agent
 * @namespace: all that the module exports, once it has been evaluated; @exports is the default
 * @handlers:  one for each trigger, in the order of their registry; not an object where the default
 *             export has none, or is a class
 * @vault:     NULL until it is first used
 */
struct function {
	const struct function_ops *ops;
	struct function_source source;
	JSContext *ctx;
	JSValue namespace, exports, env, handlers[MAX_TRIGGERS];
	struct vault *vault;
	struct js_agent js;
	struct weft_activity loading;
};

/**
 * function_load() - start the engine and evaluate the entry module, in the agent's first task
 *
 * Unless the agent is killed first, or the module waits for ever, loaded() or failed() follows.
 */
void function_load(struct function *function, const struct function_source *source);

/** function_closing() - for &weft_agent_ops.closing */
void function_closing(struct function *function);

void function_collect_garbage(struct function *function);

/** function_shrink() - free its native code as well as its garbage. Context: a task of its own. */
void function_shrink(struct function *function);

/** function_set_state() - freeze, thaw or evict a function that has loaded. Context: any stack. */
static inline void function_set_state(struct function *function, enum weft_document_state state)
{
	weft_document_set_state(&function->js.realm->document, state);
}

/** function_current_call() - the call that the running code works for, or NULL. Any stack. */
struct call *function_current_call(struct function *function);

#endif
