/* The async context, which goes from where a callback is handed over to its job. */
#ifndef WEFT_ENGINE_PROMISES_CONTEXT_H
#define WEFT_ENGINE_PROMISES_CONTEXT_H

#include "engine/types.h"

static inline JSObject *js_capture_async_context(JSRuntime *rt);
static inline void js_free_async_context(JSRuntime *rt, JSObject *p);
static int js_run_job_in_context(JSContext *ctx, JSJob job);

#endif
