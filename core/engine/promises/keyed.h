/* Promise.allKeyed() and Promise.allSettledKeyed(). */
#ifndef WEFT_ENGINE_PROMISES_KEYED_H
#define WEFT_ENGINE_PROMISES_KEYED_H

#include "engine/types.h"

static JSValue js_promise_all_keyed(JSContext *ctx, JSValueConst this_val, int argc,
				    JSValueConst *argv, int magic);

#endif
