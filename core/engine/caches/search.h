/* Searching an object's shape, which is a hash table, and those of its prototypes. */
#ifndef WEFT_ENGINE_CACHES_SEARCH_H
#define WEFT_ENGINE_CACHES_SEARCH_H

#include "engine/types.h"

/* Where a search ended. For an absent property, @holder is NULL and @property holds undefined. */
struct js_place {
	JSObject *holder;
	JSProperty *property;
	int flags;
};

/* Whether @p has no property called @atom unless its shape has. */
static inline bool js_shape_tells(JSRuntime *rt, const JSObject *p, JSAtom atom);

/* Searches @p and its prototypes. Returns false if their shapes alone do not tell. */
static inline bool js_locate(JSRuntime *rt, JSObject *p, JSAtom atom, struct js_place *place);

/* Whether an object with elements might take @atom for an index. */
static bool js_may_be_index(JSRuntime *rt, JSAtom atom);

static inline bool js_is_writable_value(int flags);

/* Whether an assignment whose search ended at @place just adds a property to @p. */
static inline bool js_put_adds(JSRuntime *rt, JSObject *p, JSAtom atom,
			       const struct js_place *place);

/* Adds a property that @p is free to take, and takes over @value. */
static inline int js_append_value(JSContext *ctx, JSObject *p, JSAtom atom, JSValue value);

/* The atom, which @key lends, or JS_ATOM_NULL if it is neither a flat string nor a symbol. */
static inline JSAtom js_key_atom(JSRuntime *rt, JSValueConst key);

/*
 * These do the cases in which no script runs, and lend their arguments. They return 0 to leave the
 * case to the general path, 1 when done, and -1 for an exception.
 */
static int js_put_plain(JSContext *ctx, JSObject *p, JSAtom atom, JSValueConst value);
/* @p is extensible and not exotic. */
static int js_define_plain(JSContext *ctx, JSObject *p, JSAtom atom, JSValueConst value);

/* `{ [key]: value }`, in every case. It takes over @value, and returns -1 for an exception. */
static int js_define_keyed(JSContext *ctx, JSValueConst object, JSValueConst key, JSValue value);

/* True or false, or -1 to leave the case to the general path. */
static inline int js_has_own_keyed(JSRuntime *rt, JSValueConst object, JSValueConst key);

#endif
