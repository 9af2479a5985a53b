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

/* The shape of a new object. Returns a reference, or throws and returns NULL. */
static inline JSShape *js_empty_shape(JSContext *ctx, JSObject *proto);
static void clear_transitions(JSRuntime *rt);

#endif
