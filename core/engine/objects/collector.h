/*
 * Freeing: at once when a reference count reaches zero, and by the collector for cycles.
 *
 * Whatever can be in a cycle is tracked, from add_gc_object() until remove_gc_object(). That costs
 * only a byte in its block's header, as the collector finds it by walking the arenas.
 *
 * The collector counts in the blocks' headers too. So a function that marks may not allocate, free,
 * ask for a block's size, or use a reference count.
 */
#ifndef WEFT_ENGINE_OBJECTS_COLLECTOR_H
#define WEFT_ENGINE_OBJECTS_COLLECTOR_H

#include "engine/objects/heap.h"

/* It marks the start of a structure that can be tracked. */
struct JSGCObjectHeader {
};

/* They are bits, so that one test can ask for any set of them. */
enum js_gc_state {
	JS_GC_UNTRACKED = 0,
	JS_GC_YOUNG = 1 << 0,
	/* It has survived a collection, and only a full one looks at it again. */
	JS_GC_OLD = 1 << 1,
	/* During a collection: not known to be reachable, and in the end garbage. */
	JS_GC_SUSPECT = 1 << 2,
	/* During a collection: reachable, but its children have not been visited. */
	JS_GC_HELD = 1 << 3,
	/* Garbage that has been finalized, but that other garbage still points to. */
	JS_GC_ZOMBIE = 1 << 4,
};

/**
 * struct js_collector
 * @next_at:    the heap's use at which the next collection is due
 * @full_at:    the use above which that will be a full one
 * @young_size: the growth that is allowed between two collections
 * @least_young_size: it rises with each collection, so only a busy runtime keeps much garbage
 * @deferred:   what waits to be freed; see js_defer_free()
 * @run:        the collection that is under way
 * @states:     those of the objects that it looks at
 * @young_runs: the collections since the last full one, as far as they are counted
 */
struct js_collector {
	size_t next_at, full_at, young_size, least_young_size;
	uintptr_t deferred;
	struct js_collection *run;
	uint8_t states, young_runs;
};

static void js_init_collector(JSRuntime *rt);
static JS_ALWAYS_INLINE bool js_collection_is_due(JSRuntime *rt);
static JS_ALWAYS_INLINE void js_collect_if_due(JSRuntime *rt);

/* @type is a JSGCObjectTypeEnum. */
static inline void add_gc_object(JSRuntime *rt, JSGCObjectHeader *header, int type);
static inline void remove_gc_object(JSGCObjectHeader *header);

/* Whether the collection that is under way is going to free it, or has. */
static inline bool js_is_garbage(const void *tracked);

/* Prints what is still tracked. */
static bool js_report_leaks(JSRuntime *rt) __attribute__((unused));

static JS_ALWAYS_INLINE void js_mark_object(JSRuntime *rt, JSObject *object, JS_MarkFunc *mark);

/* For when the last reference has gone. */
static void js_free_value_rt(JSRuntime *rt, JSValue value);

/* JS_FreeValueRT() for hot paths. */
static JS_ALWAYS_INLINE void js_drop_value(JSRuntime *rt, JSValue value);

/* The same for what an object holds, while that object is being freed. */
static JS_ALWAYS_INLINE void js_drop_child(JSRuntime *rt, JSValue value);

/* The last step in freeing an object or a function's code, in place of remove_gc_object(). */
static JS_ALWAYS_INLINE void js_free_finalized(JSRuntime *rt, JSGCObjectHeader *header);

/* What waits has a link in its header, so a sweep must free it before it looks at more blocks. */
static JS_ALWAYS_INLINE void js_free_deferred(JSRuntime *rt);

/* Finalizes an object or a function's code, whatever its count. */
static JS_ALWAYS_INLINE void js_free_garbage(JSRuntime *rt, JSGCObjectHeader *header);

#endif
