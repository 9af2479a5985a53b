/* Objects whose properties can be read straight from their shapes. */
#ifndef WEFT_ENGINE_CACHES_PLAIN_DATA_H
#define WEFT_ENGINE_CACHES_PLAIN_DATA_H

#include "engine/types.h"

static bool js_may_have_enumerable(JSObject *p);
static bool js_is_plain_data(JSRuntime *rt, JSObject *p);
static JSValue js_list_plain_data(JSContext *ctx, JSObject *p, int kind);

#endif
