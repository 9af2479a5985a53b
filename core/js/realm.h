/*
 * The engine inside an agent: heaps, realms, and entering script.
 *
 * Everything here is for the agent's own stack. Any call into the engine is a point at which other
 * agents may run, or this one be killed, so:
 * - across one, hold nothing that the ledger does not know of (see struct js_native), and no
 *   pointer into what an I/O callback may change, such as the bytes of weft_pipe_peek();
 * - off the agent's stack (I/O callbacks, messages, a resource's release) never touch a JS value.
 */
#ifndef WEFT_JS_REALM_H
#define WEFT_JS_REALM_H

#include <weft/agent.h>
#include <weft/buf.h>
#include <weft/engine.h>

#include "engine/api.h"
#include "js/code.h"
#include "lib/log.h"

/**
 * struct js_heap - one JSRuntime, and its opaque. An agent has one, and each sandbox another.
 * @cluster:    the agent's, unless this is a sandbox
 * @kept:       what WeakRefs keep alive, for each scope; @stamps numbers those sets
 * @reported:   a private key that marks a promise whose rejection was reported
 * @collect_at: a use of the ledger that forces a collection
 * @ceiling:    one that stops a nested run
 */
struct js_heap {
	JSRuntime *rt;
	struct weft_ledger *ledger;
	struct js_agent *agent;
	struct weft_cluster cluster;
	struct weft_list rejections, kept;
	uint64_t stamps;
	JSAtom reported;
	size_t collect_at, ceiling;
	struct js_code_space code;
};

/* Which globals and modules a realm has. */
enum js_exposure {
	JS_IN_WINDOW = 1 << 0, /* `weft run`, and the pages that it opens */
	JS_IN_DEDICATED_WORKER = 1 << 1,
	JS_IN_SHARED_WORKER = 1 << 2,
	JS_IN_FUNCTION = 1 << 3, /* hosted, in a service-worker agent */
	JS_IN_WORKLET = 1 << 4,
	JS_IN_CHILD = 1 << 5, /* a nested run */
	JS_IN_SHADOW_REALM = 1 << 6,

	JS_IN_WORKER = JS_IN_DEDICATED_WORKER | JS_IN_SHARED_WORKER,
	JS_IN_PROGRAM = JS_IN_WINDOW | JS_IN_WORKER,
	JS_IN_MOST = JS_IN_PROGRAM | JS_IN_FUNCTION | JS_IN_CHILD,
	JS_IN_ALL = JS_IN_MOST | JS_IN_WORKLET | JS_IN_SHADOW_REALM,
};

struct js_realm;

/**
 * struct js_realm_ops - what a realm's owner does for it; each is optional
 * @print:    one console message, without a final newline. By default it goes to stdout or stderr.
 * @uncaught: an exception or rejection whose event nobody cancelled. By default it is printed.
 * @load:     compile or read the module at an absolute, normalised path, in place of
 *            js_module_load_file(). It returns a JS_TAG_MODULE value, or throws.
 * @hops:     if a fetch of @authority may come back to this server, how many in a row it makes, by
 *            the JS_HOPS_HEADER of the request that is being served; or else 0
 * @sockets:  the account of the agent's WebSockets, or NULL without memory
 * @socket_rules: which of &enum web_socket_rule they follow
 * @depends:  the running code relies on the work of the activity @other: until @promise settles,
 *            or for as long as its own activity lasts if that is undefined. It must run no script.
 * @gate:     the running code's output gate, borrowed, or undefined; see "js/gate.h"
 */
struct js_realm_ops {
	void (*print)(struct js_realm *realm, enum log_level level, struct weft_str text);
	void (*uncaught)(struct js_realm *realm, JSValueConst error, bool is_rejection);
	JSValue (*load)(struct js_realm *realm, const char *path);
	unsigned int (*hops)(struct js_realm *realm, struct weft_str authority);
	struct weft_ws_account *(*sockets)(struct js_realm *realm);
	unsigned int (*socket_rules)(struct js_realm *realm);
	void (*depends)(struct js_realm *realm, struct weft_activity *other, JSValueConst promise);
	JSValueConst (*gate)(struct js_realm *realm);
};

#define JS_HOPS_HEADER "Weft-Hops"
#define JS_MAX_HOPS 8

/**
 * struct js_realm_config
 * @base_url: optional, and copied
 * @policy:   see &struct weft_realm; it must outlive the agent
 * @offline:  it has no network at all
 * @user:     for @ops
 */
struct js_realm_config {
	enum js_exposure exposure;
	const struct js_realm_ops *ops;
	const char *base_url;
	const struct weft_policy *policy;
	bool offline;
	void *user;
};

/**
 * struct js_realm - one JSContext, and its opaque; it lives as long as anything refers to that
 * @scope: the scope that runs its timers and other tasks
 * @slots: see JS_SLOT()
 */
struct js_realm {
	struct weft_realm settings;
	struct weft_document document;
	JSContext *ctx;
	struct js_heap *heap;
	weft_id scope;
	enum js_exposure exposure;
	const struct js_realm_ops *ops;
	bool offline;
	void *user;
	JSValue slots[];
};

/**
 * struct js_agent - an agent with an engine; its owner provides the memory, zeroed
 * @realm:        the first, once js_agent_boot() has made it
 * @current_heap: the heap whose values the running code handles
 * @run:          the innermost nested run, or NULL
 * @blocked_on:   the gate of a js_block() that is under way
 * @shielded:     what is running must finish, even if the nested run that it is in is stopped
 * @work_owner:   its owner may set this; see &weft_work.owner
 * @silenced:     the identifiers that js_silence() has been given, in order
 */
struct js_agent {
	struct weft_agent agent;
	struct weft_engine engine;
	struct js_heap heap;
	struct js_realm *realm;
	struct js_heap *current_heap;
	struct js_run *run;
	struct weft_gate *blocked_on;
	bool shielded;
	void *stack_limit;
	const void *work_owner;
	weft_id *silenced;
	size_t silenced_count;
	struct js_code_account code;
};

/**
 * js_setup() - prepare the process, once, before any runtime runs; it turns on time slices
 * @jit: with JS_JIT_OFF, the process gets no memory for native code, and every agent interprets
 */
void js_setup(enum js_jit jit);

/**
 * js_agent_boot() - give the running agent its heap and its first realm
 *
 * The agent is made as any other, with &weft_agent_config.ledgered set; call this in its first task.
 *
 * Return: the realm's context, or NULL, in which case the agent has been killed for want of memory.
 */
JSContext *js_agent_boot(struct js_agent *agent, const struct js_realm_config *config);

/**
 * js_agent_closing() - for &weft_agent_ops.closing, after the owner has freed its own values
 *
 * The ledger would free the heap anyway. Sanitizer builds take it apart first, to find leaked values.
 */
void js_agent_closing(struct weft_agent *agent);

/** js_realm_new() - another realm, for the current scope. Return: a context to free, or NULL. */
JSContext *js_realm_new(struct js_heap *heap, const struct js_realm_config *config);

static inline struct js_agent *js_agent_self(void)
{
	return container_of(weft_agent_self, struct js_agent, agent);
}

static inline struct js_realm *js_realm(JSContext *ctx)
{
	return JS_GetContextOpaque(ctx);
}

static inline struct weft_ledger *js_ledger(JSContext *ctx)
{
	return js_realm(ctx)->heap->ledger;
}

static inline struct weft_io *js_io(void)
{
	return weft_thread_io(weft_thread_self);
}

/** js_realm_ended() - its nested run is over or its page evicted: its console and timers do nothing */
static inline bool js_realm_ended(JSContext *ctx)
{
	struct js_realm *realm = js_realm(ctx);

	return !weft_scope_find(realm->scope) ||
	       realm->settings.document->state == WEFT_DOCUMENT_EVICTED;
}

/** js_block() - weft_pause(), which also ends if the nested run that it is in is stopped */
void js_block(struct weft_gate *gate);

/** js_print() - give a console message to the realm's owner */
void js_print(JSContext *ctx, enum log_level level, struct weft_str text);

/** js_enter() - weft_script_prepare() for this realm; end with weft_script_clean_up() */
void js_enter(JSContext *ctx, struct weft_script *script, struct weft_realm *incumbent);

/**
 * js_call() - JS_Call() as an entry into script: if no script is under it, a checkpoint follows
 *
 * If it throws, the exception is still pending after the checkpoint.
 */
JSValue js_call(JSContext *ctx, JSValueConst function, JSValueConst self, int argc,
		JSValueConst *argv);

/** js_callback() - js_call(), with the result dropped and any exception reported */
void js_callback(JSContext *ctx, JSValueConst function, JSValueConst self, int argc,
		 JSValueConst *argv);

/** js_report() - fire `error` on the global, then tell the realm's owner unless it is cancelled */
void js_report(JSContext *ctx, JSValueConst error);

/** js_report_exception() - take the pending exception and js_report() it */
void js_report_exception(JSContext *ctx);

/** js_format_error() - append "Name: message", the stack and any causes; or any other value */
void js_format_error(JSContext *ctx, JSValueConst error, struct weft_buf *out);

/** js_format_frames() - append the frames of @error's stack, each after a newline */
void js_format_frames(JSContext *ctx, JSValueConst error, struct weft_buf *out);

/** js_print_uncaught() - the default for &js_realm_ops.uncaught */
void js_print_uncaught(JSContext *ctx, JSValueConst error, bool is_rejection);

/**
 * struct js_platform - what this layer needs of the Web APIs above it
 * @fire_error:     the `error` event; true if it was cancelled
 * @fire_rejection: `unhandledrejection`, or `rejectionhandled` if @handled; true if cancelled
 * @inspect:        append a value as the console would show it
 */
struct js_platform {
	bool (*fire_error)(JSContext *ctx, JSValueConst error);
	bool (*fire_rejection)(JSContext *ctx, JSValueConst promise, bool handled);
	void (*inspect)(JSContext *ctx, JSValueConst value, struct weft_buf *out);
};

/** js_set_platform() - hand over the process's one table. Context: before any script runs. */
void js_set_platform(const struct js_platform *platform);

#endif
