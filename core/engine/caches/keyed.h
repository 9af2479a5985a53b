/*
 * Properties under a key that is known only at run time: `o[k]`, `o[k] = v` and `k in o`.
 *
 * One table for the runtime tells, for a shape's id and a key, where the property is or that it is
 * absent, and which shape adding it gives. It serves only shapes that objects share. An object that
 * is used as a map has a shape of its own, which is searched as the hash table that it is.
 *
 * An entry does not hold its atom. If that is freed and its number used again, then the entry was for
 * an absent key, and the new one is absent too.
 */
#ifndef WEFT_ENGINE_CACHES_KEYED_H
#define WEFT_ENGINE_CACHES_KEYED_H

#include "engine/caches/fields.h"

/**
 * struct js_known_key - a key that is absent, or whose property is a plain value
 * @site:        the shape's id and the place, as for JS_FIELD_VALUE
 * @added:       the id of the shape that an assignment gives, or 0 if that is not known
 * @is_writable: an assignment just replaces the value
 */
struct js_known_key {
	JSFieldSite site;
	uint64_t added;
	JSAtom atom;
	bool is_present, is_writable;
};

/* @table starts as one entry of zeros, which is never written. */
struct js_known_keys {
	const struct js_known_key *table;
	uint32_t mask, misses, evictions;
};

static void js_init_known_keys(JSRuntime *rt);
static void js_free_known_keys(JSRuntime *rt);

/*
 * These do the cases in which no script runs, and lend their arguments. They return NULL or 0 to
 * leave the case to the general path; a store returns 1 when done, and -1 for an exception.
 */
static inline JSProperty *js_get_keyed(JSRuntime *rt, JSValueConst object, JSValueConst key);
static int js_put_keyed(JSContext *ctx, JSValueConst object, JSValueConst key, JSValueConst value);

/* The first of them, for a caller that has tried js_recall_keyed(). */
static JSProperty *js_search_keyed(JSRuntime *rt, JSValueConst object, JSValueConst key);

/* The same for a constant name, at a site that sees too many shapes to test for each. */
static inline JSProperty *js_get_named(JSRuntime *rt, JSObject *p, JSAtom atom);

/* True or false, or -1 to leave the case to the general path. */
static inline int js_has_keyed(JSRuntime *rt, JSValueConst object, JSValueConst key);

/*
 * The usual cases of the first two, which call nothing. The store returns false if it is not such a
 * case; otherwise it has taken over *@value, and left there the old value for the caller to release.
 */
static inline JSProperty *js_recall_keyed(JSRuntime *rt, JSValueConst object, JSValueConst key);
static inline bool js_recall_keyed_store(JSRuntime *rt, JSValueConst object, JSValueConst key,
					 JSValue *value);

#endif
