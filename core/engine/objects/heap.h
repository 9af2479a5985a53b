/*
 * The engine's allocator. It takes arenas from the host and cuts each into blocks of one size. A large
 * block is an arena with one block, so freeing and the collector need no second case.
 */
#ifndef WEFT_ENGINE_OBJECTS_HEAP_H
#define WEFT_ENGINE_OBJECTS_HEAP_H

#include <list.h>

#include "engine/types.h"

/* The largest block in a shared arena, without its header. ASan must see each block by itself. */
#ifdef __SANITIZE_ADDRESS__
#define JS_MAX_SMALL_SIZE 0
#else
#define JS_MAX_SMALL_SIZE 504
#endif
#define JS_SIZE_CLASS_COUNT 31

/**
 * struct js_block - the word before every allocation
 * @offset:    from the arena to the allocation, but for a part of each collection
 * @gc_type:   a JSGCObjectTypeEnum, if the collector tracks it
 * @gc_state:  an enum js_gc_state, which is zero unless the collector tracks it
 * @ref_count: for the owner's use, if it counts references
 * @word:      all of it; see js_defer_free()
 */
struct js_block {
	union {
		struct {
			uint16_t offset;
			uint8_t gc_type, gc_state;
			int ref_count;
		};
		uint64_t word;
	};
};

#define js_block_of(pointer) ((struct js_block *)(pointer)-1)
#define JS_REF_COUNT(pointer) (js_block_of(pointer)->ref_count)
#define JS_GC_TYPE(pointer) (js_block_of(pointer)->gc_type)

/**
 * struct js_arena
 * @free:       its free blocks, linked through their first word
 * @countdown:  how many more blocks may be freed before it belongs in another list
 * @floor:      how many are then in use; -1 pins the arena, since the countdown cannot end
 * @counted:    how many of its blocks js_arenas.in_use includes
 * @size_class: JS_SIZE_CLASS_COUNT for a large block
 * @is_young:   it may hold something that the collector has not seen
 * @link:       in one of the heap's lists, or in the collector's
 * @block_size: with the header
 */
struct js_arena {
	void *free;
	int16_t countdown, floor;
	uint8_t block_count, counted, size_class;
	bool is_young;
	struct list_head link;
	size_t block_size;
};

/**
 * struct js_arenas - all of a runtime's memory
 * @current:     the arena of each class that blocks are taken from, or @none; pinned, and in @young
 * @with_room:   those of each class that are worth taking blocks from, the young ones first
 * @young:       the other young ones
 * @old:         the rest
 * @in_use:      bytes in use. It changes only when an arena changes lists, so it is an estimate.
 * @spare_size:  the size of the empty arenas that are kept in @with_room
 * @spare_limit: it rises each time that it is in the way, so only a busy runtime keeps many
 * @arena_count: for each class
 */
struct js_arenas {
	struct js_arena *current[JS_SIZE_CLASS_COUNT];
	size_t in_use, spare_size, spare_limit;
	struct list_head young, old, with_room[JS_SIZE_CLASS_COUNT];
	uint32_t arena_count[JS_SIZE_CLASS_COUNT];
	struct js_arena none;
	void *opaque;
};

#define js_for_each_block(block, arena)                                                   \
	for (struct js_block *block = (struct js_block *)((arena) + 1),                   \
			     *end = (void *)((char *)block +                              \
					     (arena)->block_count * (arena)->block_size); \
	     block != end; block = (void *)((char *)block + (arena)->block_size))

static void js_init_arenas(JSRuntime *rt, void *opaque);
static void js_free_spare_arenas(JSRuntime *rt);
static void js_free_arenas(JSRuntime *rt);

/* js_malloc_rt() and js_free_rt() for hot paths. @size is not zero, and @pointer is not NULL. */
static JS_ALWAYS_INLINE void *js_take_block(JSRuntime *rt, size_t size);
static JS_ALWAYS_INLINE void js_give_block(JSRuntime *rt, void *pointer);

/* NULL unless a block is ready. It calls nothing, so its caller need save no registers. */
static JS_ALWAYS_INLINE void *js_take_ready_block(JSRuntime *rt, size_t size);

static inline struct js_arena *js_arena_of(const void *pointer);
static inline bool js_arena_is_empty(const struct js_arena *arena);
static void js_make_arena_young(JSRuntime *rt, struct js_arena *arena);
static inline void js_move_arena(struct js_arena *arena, struct list_head *list, bool to_front);

/* Moves the young arenas, or all of them, to @list, where each stays until it is settled. */
static void js_pin_arenas(JSRuntime *rt, struct list_head *list, bool all);

/* Puts an arena in the list that suits it. If it is empty it may be freed. */
static void js_settle_arena(JSRuntime *rt, struct js_arena *arena);

#endif
