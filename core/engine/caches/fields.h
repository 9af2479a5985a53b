/*
 * Caches for properties with a constant name: `o.x`, `o.x = v`, a class's fields, and globals.
 *
 * A site remembers the last shape that it saw, and the interpreter tests that in line. Behind the
 * sites is one table for the runtime, by shape and key, which serves those that see many shapes.
 */
#ifndef WEFT_ENGINE_CACHES_FIELDS_H
#define WEFT_ENGINE_CACHES_FIELDS_H

#include "engine/caches/guards.h"

/* Added to the shape's id, so that one comparison tests both. */
#define JS_FIELD_VALUE JS_ID_KIND(0)
#define JS_FIELD_ACCESSOR JS_ID_KIND(1)
#define JS_FIELD_OF_STRING JS_ID_KIND(2) /* a value, read from a primitive string */
#define JS_FIELD_ADDED JS_ID_KIND(3)

typedef struct JSFieldSite {
	uint64_t id;
	/*
	 * For an own property, the complement of its offset in bytes. For an inherited or absent
	 * one, its address. For one that is added, the id of the next shape.
	 */
	int64_t where;
} JSFieldSite;

typedef struct JSSharedField {
	JSFieldSite site;
	uint64_t key; /* the atom and the kind of access */
} JSSharedField;

typedef struct JSFields {
	JSSharedField *shared; /* NULL until sites have often changed their minds */
	uint32_t mask, evictions;
	JSValue absent; /* undefined, for a site to point at */
} JSFields;

/* The property that a site stands for in @object, or NULL for a miss. */
static inline JSProperty *js_cached_field(const JSFieldSite *site, JSValueConst object);
static inline JSProperty *js_cached_method(JSContext *ctx, const JSFieldSite *site,
					   JSValueConst object);
static inline JSProperty *js_cached_global(JSContext *ctx, const JSFieldSite *site);
static inline bool js_cached_length(const JSFieldSite *site, JSValueConst object, JSValue *length);

/* These come after those, and also return NULL for a miss. The getter is lent. */
static inline JSProperty *js_polymorphic_field(JSRuntime *rt, const JSFieldSite *site,
					       JSValueConst object, JSAtom atom);
static inline JSObject *js_cached_getter(const JSFieldSite *site, JSValueConst object);

/* Replaces the object at @top with what @getter gives, if that can be had without a call. */
static inline bool js_run_simple_getter(JSContext *ctx, const JSObject *getter, JSValue *top);

/* On a hit these take over @value. */
static inline bool js_cached_put(JSRuntime *rt, const JSFieldSite *site, JSValueConst object,
				 JSValue value);
static inline bool js_cached_add(JSRuntime *rt, const JSFieldSite *site, JSValueConst object,
				 JSValue value);

/*
 * The rest of each instruction, which ends at @pc. @sp is the top of the stack.
 *
 * The first two may return an accessor, which they lend for the caller to call, and then leave the
 * stack as it is. Otherwise the first has replaced the object with the value, and the second has
 * freed the object and the value; either leaves JS_EXCEPTION in the object's place if it fails.
 */
static JSObject *js_get_field(JSContext *ctx, JSFunctionBytecode *b, const uint8_t *pc, JSAtom atom,
			      JSValue *sp);
static JSObject *js_put_field(JSContext *ctx, JSFunctionBytecode *b, const uint8_t *pc, JSAtom atom,
			      JSValue *sp);
static int js_define_field(JSContext *ctx, JSFunctionBytecode *b, const uint8_t *pc, JSAtom atom,
			   JSValueConst object, JSValue value);
static void js_learn_global(JSContext *ctx, JSFunctionBytecode *b, const uint8_t *pc, JSAtom atom,
			    int opcode);

#endif
