/* Short ways through RegExp's methods while its prototype is untouched. */
#ifndef WEFT_ENGINE_BUILTINS_REGEXP_PATHS_H
#define WEFT_ENGINE_BUILTINS_REGEXP_PATHS_H

#include "engine/types.h"

static int js_regexp_has_flag(JSContext *ctx, JSValueConst obj, JSAtom atom);
static bool js_is_standard_regexp(JSContext *ctx, JSValueConst rx, JSString *flags);
static JSValue js_regexp_split_by_search(JSContext *ctx, const uint8_t *bytecode, JSString *str,
					 bool unicode);

#endif
