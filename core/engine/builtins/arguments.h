/* The checks and conversions that built-ins start with, whose usual case is inlined. */
#ifndef WEFT_ENGINE_BUILTINS_ARGUMENTS_H
#define WEFT_ENGINE_BUILTINS_ARGUMENTS_H

#include "engine/types.h"

/* Returns 0, or -1 with a TypeError. */
static JS_ALWAYS_INLINE int check_function(JSContext *ctx, JSValueConst value);

#endif
