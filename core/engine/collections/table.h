/*
 * The table behind a Map or a Set: an array of entries in the order of their adding, chained into
 * buckets by hash. A deleted entry leaves a hole until the array is next compacted.
 */
#ifndef WEFT_ENGINE_COLLECTIONS_TABLE_H
#define WEFT_ENGINE_COLLECTIONS_TABLE_H

#include "engine/types.h"

struct js_table_entry {
	JSValue key; /* JS_UNINITIALIZED in a hole */
	JSValue value;
	uint32_t hash;
	/*
	 * As a bucket: one more than an index, or zero.
	 * From a hole, there are only holes up to this index.
	 */
	uint32_t next;
};

/*
 * A place in an iteration. The table knows the cursors that have left its start, and moves them with
 * its entries. All zeros is the start.
 */
struct js_table_cursor {
	struct js_table_cursor *next, **link;
	uint32_t index;
};

/* All zeros is an empty table. */
struct js_table {
	/* One block: @capacity entries, and as many buckets. */
	struct js_table_entry *entries;
	struct js_table_cursor *cursors;
	uint32_t capacity; /* a power of two, or zero */
	uint32_t used;	   /* entries and holes */
	uint32_t count;
	uint32_t cursors_moved; /* by the last compaction */
};

/* The one form of @key that tables hold, borrowed from it; or JS_EXCEPTION. The others need it. */
static JS_ALWAYS_INLINE JSValueConst js_table_key(JSContext *ctx, JSValueConst key);

/* An entry stays where it is until the next is added or deleted. */
static JS_ALWAYS_INLINE struct js_table_entry *js_table_find(JSContext *ctx, struct js_table *table,
							     JSValueConst key);
/* Adds the entry, with the value undefined, if it is not there. NULL if it has thrown. */
static struct js_table_entry *js_table_add(JSContext *ctx, struct js_table *table,
					   JSValueConst key);
static bool js_table_delete(JSContext *ctx, struct js_table *table, JSValueConst key);
static void js_table_clear(JSRuntime *rt, struct js_table *table);

/* The first entry at or after *@index, which is moved past it; or NULL. */
static inline struct js_table_entry *js_table_next(struct js_table *table, uint32_t *index);
/* The same, for a place that must outlast changes to the table. */
static inline struct js_table_entry *js_table_step(struct js_table *table,
						   struct js_table_cursor *cursor);
/* Must come before a cursor is freed. It does nothing the second time. */
static void js_table_detach(struct js_table_cursor *cursor);

#endif
