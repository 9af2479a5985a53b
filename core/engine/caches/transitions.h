/* A cache of the shapes that short-lived objects pass through. */
#ifndef WEFT_ENGINE_CACHES_TRANSITIONS_H
#define WEFT_ENGINE_CACHES_TRANSITIONS_H

#include "engine/types.h"

/* Longer shapes belong to objects that are used as maps. */
#define JS_SHARED_MAX_PROPS 128

/* Adding a property to shape 'from' gave 'to'. Both are held, and neither can
   change while it is shared. 'atom' is null for the shape of a new object. */
typedef struct JSTransition {
	JSShape *from, *to;
	JSAtom atom;
	uint16_t flags;
	uint16_t last_miss; /* from the hash of the last one that was not kept */
} JSTransition;

/*
 * JSRuntime.empty_shapes: some of the shared shapes that have no properties, by their prototypes. They
 * are not held, so a shape that stops being shared must be forgotten.
 */
#define JS_EMPTY_SHAPE_BITS 5
static inline void js_forget_empty_shape(JSRuntime *rt, const JSShape *sh);

/* These lend the shared shape without properties for @proto, or return NULL. Only the second searches. */
static inline JSShape *js_recall_empty_shape(JSRuntime *rt, const JSObject *proto);
static inline JSShape *js_find_empty_shape(JSRuntime *rt, JSObject *proto);

/* The shape of a new object. Returns a reference, or throws and returns NULL. */
static inline JSShape *js_empty_shape(JSContext *ctx, JSObject *proto);
static void clear_transitions(JSRuntime *rt);

#endif
