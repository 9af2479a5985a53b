/* The engine's allocator: arenas of equal blocks, on top of the host's JSMallocFunctions. */

/* What the host adds to each of its allocations. */
#define JS_HOST_OVERHEAD 16

#define JS_SPARE_STEP 256
#define JS_SPARE_MAX ((size_t)128 * 1024)

#define JS_LARGE_OVERHEAD (sizeof(struct js_arena) + sizeof(struct js_block))

/* With the header. They are 8 bytes apart up to 128, then 16 up to 256, then 32. */
static JS_ALWAYS_INLINE size_t js_size_class(size_t size)
{
	size_t last = size + sizeof(struct js_block) - 1;

	if (likely(last < 128))
		return last / 8 - 1;
	return last < 256 ? last / 16 + 7 : last / 32 + 15;
}

static size_t js_size_of_class(size_t size_class)
{
	if (size_class < 15)
		return (size_class + 2) * 8;
	return size_class < 23 ? (size_class - 6) * 16 : (size_class - 14) * 32;
}

static inline struct js_arena *js_arena_of(const void *pointer)
{
	return (struct js_arena *)((char *)pointer - js_block_of(pointer)->offset);
}

static inline bool js_is_large(const struct js_arena *arena)
{
	return arena->size_class == JS_SIZE_CLASS_COUNT;
}

static inline int js_used_blocks(const struct js_arena *arena)
{
	return arena->countdown + arena->floor;
}

static inline bool js_arena_is_empty(const struct js_arena *arena)
{
	return !js_used_blocks(arena);
}

static inline void js_set_floor(struct js_arena *arena, int floor)
{
	arena->countdown = (int16_t)(js_used_blocks(arena) - floor);
	arena->floor = (int16_t)floor;
}

static inline void js_count_blocks(struct js_arenas *heap, struct js_arena *arena, int count)
{
	heap->in_use += (count - arena->counted) * arena->block_size;
	arena->counted = count;
}

static inline void js_move_arena(struct js_arena *arena, struct list_head *list, bool to_front)
{
	list_del(&arena->link);
	list_add(&arena->link, to_front ? list : list->prev);
}

static void js_init_arenas(JSRuntime *rt, void *opaque)
{
	struct js_arenas *heap = &rt->heap;

	heap->opaque = opaque;
	init_list_head(&heap->young);
	init_list_head(&heap->old);
	for (int size_class = 0; size_class < JS_SIZE_CLASS_COUNT; size_class++) {
		heap->current[size_class] = &heap->none;
		init_list_head(&heap->with_room[size_class]);
	}
}

/* An arena with few free blocks counts as full, or the allocator would change arenas at every turn. */
static inline int js_full_floor(const struct js_arena *arena)
{
	return arena->block_count - arena->block_count / 8 - 1;
}

static void js_release_arena(JSRuntime *rt, struct js_arena *arena)
{
	if (!js_is_large(arena))
		rt->heap.arena_count[arena->size_class]--;
	list_del(&arena->link);
	rt->mf.js_free(rt->heap.opaque, arena);
}

/* As much as the young may take will be wanted again before the next collection. */
static bool js_keep_spare(JSRuntime *rt, const struct js_arena *arena)
{
	struct js_arenas *heap = &rt->heap;
	size_t size = arena->block_count * arena->block_size;

	if (js_is_large(arena))
		return false;
	if (heap->spare_size + size > heap->spare_limit) {
		if (heap->spare_limit < JS_SPARE_MAX ||
		    heap->spare_limit < rt->collector.least_young_size)
			heap->spare_limit += JS_SPARE_STEP;
		return false;
	}
	heap->spare_size += size;
	return true;
}

static no_inline void js_settle_arena(JSRuntime *rt, struct js_arena *arena)
{
	struct js_arenas *heap = &rt->heap;
	int used = js_used_blocks(arena);

	js_count_blocks(heap, arena, used);
	if (used > js_full_floor(arena)) {
		js_set_floor(arena, js_full_floor(arena));
		js_move_arena(arena, arena->is_young ? &heap->young : &heap->old, false);
	} else if (used || js_keep_spare(rt, arena)) {
		js_set_floor(arena, 0);
		js_move_arena(arena, &heap->with_room[arena->size_class], arena->is_young);
	} else {
		js_release_arena(rt, arena);
	}
}

static void js_pin_arena(struct js_arenas *heap, struct js_arena *arena, struct list_head *list)
{
	if (!js_used_blocks(arena) && !arena->floor)
		heap->spare_size -= arena->block_count * arena->block_size;
	js_set_floor(arena, -1);
	js_move_arena(arena, list, false);
}

static void js_pin_list(struct js_arenas *heap, struct list_head *from, struct list_head *to,
			bool all)
{
	while (!list_empty(from)) {
		struct js_arena *arena = list_entry(from->next, struct js_arena, link);

		if (!all && !arena->is_young)
			break;
		js_pin_arena(heap, arena, to);
	}
}

static void js_pin_arenas(JSRuntime *rt, struct list_head *list, bool all)
{
	struct js_arenas *heap = &rt->heap;

	js_pin_list(heap, &heap->old, list, all);
	js_pin_list(heap, &heap->young, list, all);
	for (int size_class = 0; size_class < JS_SIZE_CLASS_COUNT; size_class++) {
		heap->current[size_class] = &heap->none;
		js_pin_list(heap, &heap->with_room[size_class], list, all);
	}
}

/* One that the collector has pinned is settled when it has finished. */
static no_inline void js_make_arena_young(JSRuntime *rt, struct js_arena *arena)
{
	arena->is_young = true;
	if (arena->floor >= 0)
		js_settle_arena(rt, arena);
}

static void js_free_spare_arenas(JSRuntime *rt)
{
	struct list_head *link, *next;

	for (int size_class = 0; size_class < JS_SIZE_CLASS_COUNT; size_class++) {
		list_for_each_safe(link, next, &rt->heap.with_room[size_class]) {
			struct js_arena *arena = list_entry(link, struct js_arena, link);

			if (!js_used_blocks(arena))
				js_release_arena(rt, arena);
		}
	}
	rt->heap.spare_size = 0;
}

/* A large block that is left is not freed, so that a leak checker finds it. */
static void js_free_arenas(JSRuntime *rt)
{
	struct list_head all, *link, *next;

	init_list_head(&all);
	js_pin_arenas(rt, &all, true);
	list_for_each_safe(link, next, &all) {
		struct js_arena *arena = list_entry(link, struct js_arena, link);

		if (!js_is_large(arena))
			js_release_arena(rt, arena);
	}
}

/* A class's first arenas are small, because most runtimes have few blocks of most sizes. */
static size_t js_next_arena_size(uint32_t arena_count)
{
	if (arena_count < 6)
		return arena_count < 2 ? 512 : 1024;
	return arena_count < 14 ? 2048 : 4096;
}

static struct js_arena *js_new_arena(JSRuntime *rt, size_t size_class)
{
	struct js_arenas *heap = &rt->heap;
	size_t room = js_next_arena_size(heap->arena_count[size_class]) - JS_HOST_OVERHEAD;
	size_t block_size = js_size_of_class(size_class);
	size_t count = (room - sizeof(struct js_arena)) / block_size ?: 1;
	struct js_arena *arena =
		rt->mf.js_malloc(heap->opaque, sizeof(*arena) + count * block_size);
	void **last;

	if (!arena)
		return NULL;
	*arena = (struct js_arena){ .countdown = 1,
				    .floor = -1,
				    .block_count = count,
				    .size_class = size_class,
				    .block_size = block_size };
	last = &arena->free;
	js_for_each_block(block, arena) {
		*block = (struct js_block){ .offset = (char *)(block + 1) - (char *)arena };
		*last = block + 1;
		last = *last;
	}
	*last = NULL;
	list_add_tail(&arena->link, &heap->young);
	heap->arena_count[size_class]++;
	return arena;
}

static JS_ALWAYS_INLINE void *js_take_from(struct js_arena *arena)
{
	void **block = arena->free;

	arena->free = *block;
	arena->countdown++;
	return block;
}

/* For when the current arena of @size_class has run out. */
static no_inline void *js_take_from_next_arena(JSRuntime *rt, size_t size_class)
{
	struct js_arenas *heap = &rt->heap;
	struct js_arena *arena = heap->current[size_class];

	if (arena != &heap->none)
		js_set_floor(arena, js_full_floor(arena));
	heap->current[size_class] = &heap->none;
	if (list_empty(&heap->with_room[size_class])) {
		arena = js_new_arena(rt, size_class);
		if (!arena)
			return NULL;
	} else {
		arena = list_entry(heap->with_room[size_class].next, struct js_arena, link);
		js_pin_arena(heap, arena, &heap->young);
	}
	arena->is_young = true;
	js_count_blocks(heap, arena, arena->block_count);
	heap->current[size_class] = arena;
	return js_take_from(arena);
}

/* Even a block that is being freed has a link written into it. */
static inline size_t js_large_size(size_t size)
{
	if (unlikely(size > SIZE_MAX / 2))
		return SIZE_MAX / 2;
	return JS_LARGE_OVERHEAD + (size < sizeof(void *) ? sizeof(void *) : size);
}

static no_inline void *js_take_large(JSRuntime *rt, size_t size, bool zeroed)
{
	size_t total = js_large_size(size);
	struct js_arena *arena = zeroed ? rt->mf.js_calloc(rt->heap.opaque, 1, total) :
					  rt->mf.js_malloc(rt->heap.opaque, total);
	struct js_block *block;

	if (!arena)
		return NULL;
	*arena = (struct js_arena){ .countdown = 1,
				    .block_count = 1,
				    .size_class = JS_SIZE_CLASS_COUNT,
				    .is_young = true,
				    .block_size = total - sizeof(*arena) };
	js_count_blocks(&rt->heap, arena, 1);
	list_add_tail(&arena->link, &rt->heap.young);
	block = (struct js_block *)(arena + 1);
	*block = (struct js_block){ .offset = JS_LARGE_OVERHEAD };
	return block + 1;
}

static void *js_resize_large(JSRuntime *rt, struct js_arena *arena, size_t size)
{
	size_t total = js_large_size(size);

	arena = rt->mf.js_realloc(rt->heap.opaque, arena, total);
	if (!arena)
		return NULL;
	arena->link.prev->next = arena->link.next->prev = &arena->link;
	js_count_blocks(&rt->heap, arena, 0);
	arena->block_size = total - sizeof(*arena);
	js_count_blocks(&rt->heap, arena, 1);
	return (char *)arena + JS_LARGE_OVERHEAD;
}

static JS_ALWAYS_INLINE void *js_take_block(JSRuntime *rt, size_t size)
{
	struct js_arena *arena;

	assert(size);
	if (unlikely(size > JS_MAX_SMALL_SIZE))
		return js_take_large(rt, size, false);
	arena = rt->heap.current[js_size_class(size)];
	if (unlikely(!arena->free))
		return js_take_from_next_arena(rt, js_size_class(size));
	return js_take_from(arena);
}

static JS_ALWAYS_INLINE void *js_take_ready_block(JSRuntime *rt, size_t size)
{
	struct js_arena *arena;

	if (unlikely(size > JS_MAX_SMALL_SIZE))
		return NULL;
	arena = rt->heap.current[js_size_class(size)];
	return likely(arena->free) ? js_take_from(arena) : NULL;
}

static JS_ALWAYS_INLINE void js_give_block(JSRuntime *rt, void *pointer)
{
	struct js_arena *arena = js_arena_of(pointer);

	assert(js_block_of(pointer)->gc_state == JS_GC_UNTRACKED);
	memcpy(pointer, &arena->free, sizeof(arena->free));
	arena->free = pointer;
	if (unlikely(!--arena->countdown))
		js_settle_arena(rt, arena);
}

inline void *js_malloc_rt(JSRuntime *rt, size_t size)
{
	return likely(size) ? js_take_block(rt, size) : NULL;
}

inline void js_free_rt(JSRuntime *rt, void *pointer)
{
	if (pointer)
		js_give_block(rt, pointer);
}

/* A large block is left to the host, whose fresh pages need no clearing. */
void *js_mallocz_rt(JSRuntime *rt, size_t size)
{
	void *pointer;

	if (size > JS_MAX_SMALL_SIZE)
		return js_take_large(rt, size, true);
	pointer = js_malloc_rt(rt, size);
	return pointer ? memset(pointer, 0, size) : NULL;
}

void *js_calloc_rt(JSRuntime *rt, size_t count, size_t size)
{
	size_t total;

	return __builtin_mul_overflow(count, size, &total) ? NULL : js_mallocz_rt(rt, total);
}

inline size_t js_malloc_usable_size_rt(JSRuntime *rt, const void *pointer)
{
	return pointer ? js_arena_of(pointer)->block_size - sizeof(struct js_block) : 0;
}

/* The reference count moves with the block. The collector must not be tracking it. */
void *js_realloc_rt(JSRuntime *rt, void *pointer, size_t size)
{
	size_t old_size = js_malloc_usable_size_rt(rt, pointer);
	void *moved;

	if (!pointer)
		return js_malloc_rt(rt, size);
	assert(js_block_of(pointer)->gc_state == JS_GC_UNTRACKED);
	if (unlikely(!size)) {
		js_give_block(rt, pointer);
		return NULL;
	}
	if (js_is_large(js_arena_of(pointer)))
		return js_resize_large(rt, js_arena_of(pointer), size);
	if (size <= old_size)
		return pointer;
	moved = js_take_block(rt, size);
	if (unlikely(!moved))
		return NULL;
	JS_REF_COUNT(moved) = JS_REF_COUNT(pointer);
	memcpy(moved, pointer, old_size);
	js_give_block(rt, pointer);
	return moved;
}
