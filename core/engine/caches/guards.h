/*
 * Shape ids: the one test on which every cache of properties rests.
 *
 * While an object's shape has a given id, none of these has changed, in the object or in any of
 * its prototypes: the keys, their order, their attributes, and the prototype. So a property is at
 * the same index, a prototype's is at the same address, and an absent one is still absent. Nor has
 * a prototype's getter been replaced. An id is never used again, so a cache holds no reference and
 * is never told of a change.
 *
 * An id says nothing of values, of setters, of the object's own getters, of elements, of whether it
 * is extensible, or of its class. But an object that js_has_hooks() never shares its shape.
 *
 * A shape gets an id only when a cache asks, and then has a guard in the runtime's table. Each of
 * its prototypes gets an id too, and a shape of its own, whose guard lists the heirs that must lose
 * their ids when it changes. A shape that objects can share is held by its guard until the next
 * full collection, so it outlives short-lived objects, and is copied rather than changed.
 */
#ifndef WEFT_ENGINE_CACHES_GUARDS_H
#define WEFT_ENGINE_CACHES_GUARDS_H

#include "engine/types.h"

/* From the low end: the index of the guard, two bits that caches may use, and a serial number. */
#define JS_ID_INDEX(id) ((uint16_t)(id))
#define JS_ID_KIND(n) ((uint64_t)(n) << 16)
#define JS_ID_SERIAL(n) ((uint64_t)(n) << 18)
/* The serial number of a shape without an id. It is not 0, which is what an empty cache holds. */
#define JS_NO_ID JS_ID_SERIAL(1)

/* Guards refer to each other by index, and 0 is none. */
typedef struct JSGuard {
	uint64_t id; /* as in the shape; 0 if the guard is free */
	JSShape *shape;
	JSObject *keys;			/* kept for for-in, and perhaps stale */
	uint16_t heirs, next, previous; /* the first heir's `previous` is the prototype's guard */
	uint8_t depth;			/* how many prototypes there are */
	bool is_kept;			/* see js_keep_shape() */
} JSGuard;

typedef struct JSGuards {
	JSGuard *table;
	uint64_t serial;
	uint32_t dice;
	uint32_t held_size; /* roughly, the bytes of the shapes that are held */
	uint16_t size, first_free;
} JSGuards;

/*
 * The id of @p's shape, or 0 if it can have none. They never throw or run script, but may free
 * garbage and replace a prototype's shape with a copy. The second is for a miss: it refuses most
 * requests for a new id, so that shapes which are seldom used cost nothing.
 */
static uint64_t js_guard_object(JSRuntime *rt, JSObject *p);
static inline uint64_t js_guard_if_common(JSRuntime *rt, JSObject *p);

static inline bool js_has_id(const JSShape *sh);
static inline JSGuard *js_guard_of(JSRuntime *rt, const JSShape *sh);

/* An id as a weak reference to a shape. Returns NULL if it is gone, and otherwise lends it. */
static inline JSShape *js_shape_of_id(JSRuntime *rt, uint64_t id);

/* Must come before a shape is changed, moved or freed. */
static inline void js_drop_guard(JSRuntime *rt, JSShape *sh);

/* Whether C code or a proxy's handler answers for this class's properties, other than elements. */
static inline bool js_has_hooks(JSRuntime *rt, JSClassID class_id);

/*
 * Native code cannot learn a new id, so a shared shape that it uses keeps its own through collections,
 * for as long as its prototype lives. Returns false if the shape can have no id.
 */
static bool js_keep_shape(JSRuntime *rt, JSShape *sh);
/* For a full collection: when it counts references, and when it knows what is garbage. */
static void js_mark_kept_shapes(JSRuntime *rt, JS_MarkFunc *mark);
static void js_release_orphaned_shapes(JSRuntime *rt);

/* Around a full collection. The shapes that survive it keep their ids. */
static void js_release_guarded_shapes(JSRuntime *rt);
static void js_hold_guarded_shapes(JSRuntime *rt);

#endif
