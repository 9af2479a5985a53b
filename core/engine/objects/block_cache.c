/* Free lists of small blocks, in front of the arenas. */

#define JS_ARENA_CACHE_STEP 512

#define JS_ARENA_CACHE_MAX (192 * 1024)

static inline size_t js_heap_size(JSRuntime *rt)
{
	return rt->malloc_state.malloc_size - rt->arena_state.cached_size;
}

static no_inline void js_flush_block_cache(JSRuntime *rt)
{
	JSArenaState *s = &rt->arena_state;
	void **block;

	for (int i = 0; i < JS_ARENA_BLOCK_SIZE_COUNT; i++) {
		while ((block = s->cache[i])) {
			s->cache[i] = *block;
			js_free_uncached(rt, block);
		}
	}
	s->cached_size = 0;
	if (s->cache_limit < JS_ARENA_CACHE_MAX)
		s->cache_limit += JS_ARENA_CACHE_STEP;
}

static inline bool js_is_small_size(size_t size)
{
	return size - 1 < JS_ARENA_MAX_SMALL_SIZE - sizeof(JSMallocBlockHeader);
}

inline void *js_malloc_rt(JSRuntime *rt, size_t size)
{
	JSArenaState *s = &rt->arena_state;

	if (likely(js_is_small_size(size))) {
		int idx = arena_get_size_index(size + sizeof(JSMallocBlockHeader));
		void **block = s->cache[idx];

		if (likely(block)) {
			s->cache[idx] = *block;
			__builtin_prefetch(*block);
			s->cached_size -= arena_block_sizes[idx];
			return block;
		}
	}
	return js_malloc_uncached(rt, size);
}

inline void js_free_rt(JSRuntime *rt, void *ptr)
{
	JSArenaState *s = &rt->arena_state;
	unsigned int idx;

	if (!ptr)
		return;
	idx = js_rc(ptr)->block_size_idx;
	if (unlikely(idx >= JS_ARENA_BLOCK_SIZE_COUNT)) {
		js_free_uncached(rt, ptr);
		return;
	}
	*(void **)ptr = s->cache[idx];
	s->cache[idx] = ptr;
	s->cached_size += arena_block_sizes[idx];
	if (unlikely(s->cached_size > s->cache_limit))
		js_flush_block_cache(rt);
}
