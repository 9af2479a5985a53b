/* Jobs, which the host queues in its own rings, each with its owner. */
#ifndef WEFT_ENGINE_PROMISES_JOBS_H
#define WEFT_ENGINE_PROMISES_JOBS_H

#include "engine/types.h"

/* JSJob.what is a pointer, with one of these in its low bits. A job holds it and JSJob.value. */
typedef enum {
	JS_JOB_ENTRY, /* JSJobEntry */
	JS_JOB_CALL,  /* the incumbent JSContext; the value is the function */
	/* JSPromiseReactionData; the value is the promise's result */
	JS_JOB_FULFILL,
	JS_JOB_REJECT,
	/* JSAsyncFunctionData; the value is the result of its 'await' */
	JS_JOB_RESUME,
	JS_JOB_RESUME_THROW,
} JSJobKind;

static inline JSJobOwner js_job_owner(JSRuntime *rt);
static inline JSJob js_new_job(JSJobKind kind, void *target, JSValue value);
static inline JSJobKind js_job_kind(JSJob job);
static inline void *js_job_target(JSJob job);
static void js_enqueue(JSContext *ctx, JSJobOwner owner, JSJob job);
static JSContext *js_incumbent(JSContext *ctx);
static int js_run_job(JSContext *ctx, JSJob job);

#endif
