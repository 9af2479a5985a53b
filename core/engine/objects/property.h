/* The properties that are not plain values, and how they fit in one word. */
#ifndef WEFT_ENGINE_OBJECTS_PROPERTY_H
#define WEFT_ENGINE_OBJECTS_PROPERTY_H

#include "engine/types.h"

/* A property owns its pair, and the pair holds both functions. NULL stands for undefined. */
struct js_accessors {
	JSObject *getter, *setter;
};

/* A property whose value is made when it is first needed. @id is a JSAutoInitIDEnum. */
struct js_lazy_property {
	JSContext *realm;
	void *opaque;
	int id;
};

/*
 * For JSProperty.u.lazy: a function's `prototype`, which is made in the function's own realm. It holds
 * nothing, and has the tag of an integer, so it may be freed and marked as if it were a value.
 */
#define JS_LAZY_PROTOTYPE ((uint64_t)JS_AUTOINIT_ID_PROTOTYPE)

static inline bool js_is_lazy_prototype(const JSProperty *property);

/* A pair with neither function. On failure it throws and returns NULL. */
static struct js_accessors *js_new_accessors(JSContext *ctx);
static void js_free_accessors(JSRuntime *rt, struct js_accessors *accessors);

/* Makes @property lazy in the realm @ctx. On failure it throws, and leaves @property alone. */
static int js_init_lazy_property(JSContext *ctx, JSProperty *property, int id, void *opaque);

/* The realm is borrowed, and is NULL for JS_LAZY_PROTOTYPE. */
static inline struct js_lazy_property js_read_lazy_property(JSRuntime *rt,
							    const JSProperty *property);
static inline void js_free_lazy_property(JSRuntime *rt, JSProperty *property);

static JSContext *JS_GetFunctionRealm(JSContext *ctx, JSValueConst func_obj);
static int JS_DefineAutoInitProperty(JSContext *ctx, JSValueConst object, JSAtom name, int id,
				     void *opaque, int flags);

#endif
