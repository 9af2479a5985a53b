/* Function objects that are made from ready shapes. */
#ifndef WEFT_ENGINE_CALLS_CLOSURES_H
#define WEFT_ENGINE_CALLS_CLOSURES_H

#include "engine/types.h"

static JSValue js_new_function_object(JSContext *ctx, JSClassID class_id, JSAtom name, int len,
				      bool has_prototype);

#endif
