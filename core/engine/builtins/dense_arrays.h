/* Changing dense arrays in bulk. */
#ifndef WEFT_ENGINE_BUILTINS_DENSE_ARRAYS_H
#define WEFT_ENGINE_BUILTINS_DENSE_ARRAYS_H

#include "engine/types.h"

static inline JSObject *js_dense_array(JSValueConst obj, int64_t count);
static int js_dense_splice(JSContext *ctx, JSObject *p, uint32_t start, uint32_t del_count,
			   JSValueConst *items, uint32_t item_count);
static bool js_has_plain_array_proto(JSContext *ctx, JSObject *p);

#endif
