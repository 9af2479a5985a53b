/* What the engine leaves to the host: waiters, locales, dates, sorting and seeds. */
#ifndef WEFT_ENGINE_HOST_HOOKS_H
#define WEFT_ENGINE_HOST_HOOKS_H

#include "engine/types.h"

static JSValue js_locale_method(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv,
				int method);
static uint32_t *js_sorted_indices(JSContext *ctx, JSSortFunc *sort, size_t count,
				   JSSortCompare *compare, void *opaque);
static int js_local_offset(JSContext *ctx, double time, bool is_local);

#endif
