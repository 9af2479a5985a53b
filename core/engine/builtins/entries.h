/* Filling a collection or an object from an iterable. */
#ifndef WEFT_ENGINE_BUILTINS_ENTRIES_H
#define WEFT_ENGINE_BUILTINS_ENTRIES_H

#include "engine/types.h"

/* The last steps of the constructors of Map, Set, WeakMap and WeakSet. Returns 0 or -1. */
static int js_fill_collection(JSContext *ctx, JSValueConst collection, JSValueConst iterable,
			      bool is_set);
static JSCFunction js_object_fromEntries;

#endif
