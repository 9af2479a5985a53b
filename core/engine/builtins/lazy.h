/* Built-ins and the host's properties that are made on first use. */
#ifndef WEFT_ENGINE_BUILTINS_LAZY_H
#define WEFT_ENGINE_BUILTINS_LAZY_H

#include "engine/types.h"

static inline JSValueConst js_class_proto(JSContext *ctx, JSClassID class_id);
static JSValueConst js_build_class_proto(JSContext *ctx, JSClassID class_id);
static int js_add_lazy_builtins(JSContext *ctx);

#endif
