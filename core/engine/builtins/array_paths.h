/*
 * The usual cases of the methods of arrays.
 *
 * A js_quick_ function is tried before the general code. It takes only arguments whose conversion no
 * script can observe, and otherwise changes nothing and returns JS_UNINITIALIZED.
 */
#ifndef WEFT_ENGINE_BUILTINS_ARRAY_PATHS_H
#define WEFT_ENGINE_BUILTINS_ARRAY_PATHS_H

#include "engine/caches/probes.h"

#define JS_RETURN_IF_QUICK(call)                       \
	do {                                           \
		JSValue quick_result = (call);         \
                                                       \
		if (!JS_IsUninitialized(quick_result)) \
			return quick_result;           \
	} while (0)

/* Caches for the properties that these methods must find untouched. */
struct js_array_probes {
	JSFieldSite constructor, species, spreadable, typed_constructor, typed_species;
};

static JSValue js_quick_species_array(JSContext *ctx, JSValueConst array, JSValueConst length);

static inline JSValue js_quick_push(JSContext *ctx, JSValueConst array, JSValueConst value);
static inline JSValue js_quick_pop(JSValueConst array);
static JSValue js_quick_shift(JSValueConst array);
static JSValue js_quick_slice(JSContext *ctx, JSValueConst array, JSValueConst *argv);
static JSValue js_quick_splice(JSContext *ctx, JSValueConst array, int argc, JSValueConst *argv);
static JSValue js_quick_concat(JSContext *ctx, JSValueConst array, int argc, JSValueConst *argv);
static JSValue js_quick_fill(JSContext *ctx, JSValueConst array, int argc, JSValueConst *argv);
/* indexOf, or with @is_includes, includes. */
static JSValue js_quick_search(JSContext *ctx, JSValueConst array, int argc, JSValueConst *argv,
			       bool is_includes);
static JSCFunction js_array_at;
static JSValue js_array_from(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv);

#endif
