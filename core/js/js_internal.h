/* What the files of this folder share. */
#ifndef WEFT_JS_INTERNAL_H
#define WEFT_JS_INTERNAL_H

#include "js/bind.h"
#include "sched/expect.h"

/* The caller runs on the stack of the agent that the realm of @ctx is in. */
#define expect_realm_stack(ctx) expect_agent_stack(js_realm(ctx)->settings.agent)

/* heap.c */
extern const struct weft_engine_ops js_engine_ops;
int js_heap_init(struct js_heap *heap, struct js_agent *agent, struct weft_ledger *ledger,
		 struct weft_cluster cluster);
void js_heap_check_leaks(struct js_heap *heap);
void js_heap_watch_growth(struct js_heap *heap);

/** js_need_stack() - a RangeError now, in place of one halfway through setting something up */
int js_need_stack(JSContext *ctx);

/* class.c */
void js_classes_setup(void);
int js_class_register(JSRuntime *rt, const struct js_class *class);

/* A realm's slots are the constructors of its classes, then those of JS_SLOT(). */
extern unsigned int js_slot_count;

/* code.c */
void js_code_setup(void);
void js_code_attach(struct js_heap *heap);

/* global.c */
int js_globals_define(JSContext *ctx);

/* jobs.c */
void js_jobs_setup(struct js_heap *heap);

/* kept.c */
int js_keep_target(JSContext *ctx, JSValueConst target, uint64_t *stamp);

/* module.c */
void js_modules_setup(struct js_heap *heap);

/** js_module_resolve() - the name, for js_free(), of what @base imports as @specifier; or NULL */
char *js_module_resolve(JSContext *ctx, const char *base, const char *specifier);

/* Both give a module's namespace. The second takes a path below core/, and keeps the result. */
JSValue js_module_evaluate_now(JSContext *ctx, const char *name);
JSValue js_builtin_namespace(JSContext *ctx, const char *module);

/* realm.c */
extern const struct js_platform *js_platform;

/* reserve.c */
void js_reserve_refill(void);

/* report.c */
void js_rejections_setup(struct js_heap *heap);

/* atomics.c */
void js_atomics_setup(struct js_heap *heap);

/* nested.c */
bool js_run_is_aborting(const struct js_agent *agent);
void js_run_check_memory(struct js_heap *heap);
JSContext *js_run_context(struct js_heap *heap, weft_id scope);

static inline struct js_heap *js_heap_of(JSContext *ctx)
{
	return JS_GetRuntimeOpaque(JS_GetRuntime(ctx));
}

#endif
