/* The usual cases of the methods of Object. A js_quick_ function is as in array_paths.h. */
#ifndef WEFT_ENGINE_BUILTINS_OBJECT_PATHS_H
#define WEFT_ENGINE_BUILTINS_OBJECT_PATHS_H

#include "engine/types.h"

/* Object.prototype.toString() */
static JSValue js_quick_object_tag(JSContext *ctx, JSValueConst value);

/* ToPropertyDescriptor(). Returns 0 or -1. */
static int js_obj_to_desc(JSContext *ctx, JSPropertyDescriptor *descriptor, JSValueConst object);

#endif
