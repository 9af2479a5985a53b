/*
 * The weak references to objects. Few objects have any, so the records are chained in a hash table
 * by their target, and an object has only the bit has_weak_records. A symbol has a list of its own.
 */
#ifndef WEFT_ENGINE_OBJECTS_WEAK_TABLE_H
#define WEFT_ENGINE_OBJECTS_WEAK_TABLE_H

#include "engine/types.h"

struct JSWeakRefRecord;

/**
 * struct js_weak_table
 * @buckets:     NULL while there is only one
 * @only_bucket: so that adding a record never has to allocate
 * @added:       how many records there were when @buckets was made, and have been added since
 */
struct js_weak_table {
	struct JSWeakRefRecord **buckets;
	struct JSWeakRefRecord *only_bucket;
	size_t mask, added;
};

/* The list that has the records of @target, which may have those of other objects too. */
static struct JSWeakRefRecord **js_weak_records(JSRuntime *rt, JSValueConst target);
static void js_add_weak_record(JSRuntime *rt, JSValueConst target, struct JSWeakRefRecord *record);
static void js_remove_weak_record(struct JSWeakRefRecord *record);

/* For an object that is being freed. */
static void js_reset_weak_records(JSRuntime *rt, JSObject *target);

/* A WeakMap's values are held by their keys; or by the map, as the collector cannot see a symbol. */
static void js_mark_weak_values(JSRuntime *rt, JSObject *key, JS_MarkFunc *mark);
static JSClassGCMark js_weak_map_mark;

#endif
