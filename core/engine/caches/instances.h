/* What constructors learn of their instances: how large they grow, and `instanceof`. */
#ifndef WEFT_ENGINE_CACHES_INSTANCES_H
#define WEFT_ENGINE_CACHES_INSTANCES_H

#include "engine/types.h"

/*
 * An empty object with room for as many properties as earlier ones with @proto came to have. The
 * count is kept in the empty shape for that prototype, and js_note_instance_size() raises it.
 */
static inline JSValue js_new_instance(JSContext *ctx, JSValueConst proto);
static void js_note_instance_size(JSRuntime *rt, const JSObject *p, int size);

/* True or false, or -1 to leave the case to the general path. The instruction ends at @pc. */
static inline int js_cached_instanceof(JSRuntime *rt, JSFunctionBytecode *b, const uint8_t *pc,
				       JSValueConst value, JSValueConst constructor);

#endif
