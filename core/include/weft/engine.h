/*
 * Engines, their nested runs, and realms. An engine is whatever runs script: weft needs only this
 * table of operations from it, and every entry is optional.
 *
 * All of it belongs to the calling thread.
 */
#ifndef WEFT_ENGINE_H
#define WEFT_ENGINE_H

#include <weft/task.h>

struct weft_realm;

/* Room for what an engine keeps about the machine stack that it is running on. */
struct weft_engine_state {
	uint64_t words[12];
};

/**
 * struct weft_engine_ops
 * @interrupt:      reach weft_preempt_point() soon. May be called from a signal handler.
 * @use_stack:      the agent starts on a stack whose lowest usable address is @limit
 * @save:           the stack is being set aside: move its state to @state, and start afresh
 * @restore:        and back
 * @current_realm:  the running function's realm
 * @author_realm:   that of the latest author code on the stack since @script began, or NULL
 * @relevant_realm: the realm in which @object was made
 */
struct weft_engine_ops {
	void (*interrupt)(struct weft_engine *engine);
	void (*use_stack)(struct weft_engine *engine, void *limit);
	void (*save)(struct weft_engine *engine, struct weft_engine_state *state);
	void (*restore)(struct weft_engine *engine, const struct weft_engine_state *state);
	struct weft_realm *(*current_realm)(struct weft_engine *engine);
	struct weft_realm *(*author_realm)(struct weft_engine *engine,
					   const struct weft_script *script);
	struct weft_realm *(*relevant_realm)(struct weft_engine *engine, const void *object);
};

struct weft_engine {
	const struct weft_engine_ops *ops;
};

/* An engine's script. It returns 0 or, if the script failed, anything else. */
typedef int weft_body(struct weft_engine *engine, void *arg);

/** weft_engine_innermost() - whose run is innermost, or NULL */
static inline struct weft_engine *weft_engine_innermost(void)
{
	return weft_scope_current()->engine;
}

/**
 * weft_execute() - run @body as @engine, then its jobs unless it failed
 *
 * What happens depends on which engine is innermost:
 * - none: it uses the current scope, and clears it at the end;
 * - @engine itself: it only calls @body;
 * - another: it enters a scope, and in an agent also runs that scope's tasks until none of its
 *   operations is pending. Other agents run while it waits. Then it leaves the scope.
 *
 * Return: what @body returned, or -ENOMEM.
 */
int weft_execute(struct weft_engine *engine, weft_body *body, void *arg);

/** weft_scope_finish() - the loop of a nested run, for a @body that has more to do after it */
void weft_scope_finish(void);

/*
 * The other two ways to run. They mark @engine innermost, call @body, and unless it failed drain
 * the scope in which they were called. They neither enter a scope nor clear one.
 */
int weft_execute_program(struct weft_engine *engine, weft_body *body, void *arg);
int weft_run_module(struct weft_engine *engine, weft_body *body, void *arg);

/** weft_agent_set_engine() - make @engine the innermost at the start of each of @agent's tasks */
void weft_agent_set_engine(struct weft_agent *agent, struct weft_engine *engine);

struct weft_origin;
struct weft_policy;

/**
 * struct weft_realm - a realm with its settings; the engine keeps the global and the module map
 * @document: optional; the one that its tasks belong to
 * @base_url: the API base URL
 * @origin:   see <weft/site.h>; NULL for a local file
 * @policy:   where it may connect; NULL for anywhere
 * @isolated: its cross-origin isolated capability
 */
struct weft_realm {
	struct weft_agent *agent;
	struct weft_document *document;
	const char *base_url;
	struct weft_origin *origin;
	const struct weft_policy *policy;
	bool has_cross_site_ancestor, isolated;
	uint64_t time_origin;
};

/**
 * struct weft_script - one entry into script, on the stack of whoever makes it
 * @incumbent: for a callback, the realm that was incumbent when it was handed over
 * @mark:      the engine's, to know its own stack's depth at this entry
 */
struct weft_script {
	struct weft_script *outer;
	struct weft_realm *realm, *incumbent;
	const void *mark;
};

/** weft_script_prepare() - push @realm's execution context; @incumbent may be NULL */
void weft_script_prepare(struct weft_script *script, struct weft_realm *realm,
			 struct weft_realm *incumbent);

/** weft_script_clean_up() - pop it and, if the stack is now empty, perform a checkpoint */
void weft_script_clean_up(struct weft_script *script);

/* The four realms. Each is NULL if no script is running. */
struct weft_realm *weft_realm_entry(void);
struct weft_realm *weft_realm_incumbent(void);
struct weft_realm *weft_realm_current(void);
struct weft_realm *weft_realm_relevant(const void *object);

#endif
