/* A hash index over an array that only grows. Without memory for it, the array is searched. */

static void js_index_free(JSContext *ctx, struct js_index *index)
{
	if (index->slots)
		js_free(ctx, index->slots);
	*index = (struct js_index){};
}

static inline __attribute__((always_inline)) uint32_t *
js_index_slot(const struct js_index *index, const void *array, js_index_key *key_of, uint64_t key)
{
	/*
	 * Atoms and indexes are mostly met in the order of their numbers, so the first probe keeps
	 * that order, which spares the cache. The steps after it are scattered.
	 */
	uint32_t at = key + (key >> 32) * 0x9e3779b9, step = (key * 0x9e3779b97f4a7c15) >> 32 | 1;

	for (;; at += step) {
		uint32_t *slot = &index->slots[at & index->mask];

		if (!*slot || key_of(array, *slot - 1) == key)
			return slot;
	}
}

static no_inline bool js_index_cover(JSContext *ctx, struct js_index *index, const void *array,
				     int count, js_index_key *key_of, enum js_index_choice choice)
{
	if ((uint32_t)count > index->mask / 2) {
		uint32_t mask = UINT32_MAX >> (clz32(count) - 1);

		js_index_free(ctx, index);
		index->slots = js_mallocz_rt(ctx->rt, (mask + 1UL) * sizeof(*index->slots));
		if (!index->slots)
			return false;
		index->mask = mask;
	}
	for (int i = index->covered; i < count; i++) {
		uint32_t *slot = js_index_slot(index, array, key_of, key_of(array, i));

		if (!*slot || choice == JS_INDEX_LAST)
			*slot = i + 1;
	}
	index->covered = count;
	return true;
}

static inline int js_index_find(JSContext *ctx, struct js_index *index, const void *array,
				int count, js_index_key *key_of, uint64_t key,
				enum js_index_choice choice)
{
	if (count > JS_INDEX_MIN_COUNT &&
	    (index->covered == count || js_index_cover(ctx, index, array, count, key_of, choice)))
		return (int)*js_index_slot(index, array, key_of, key) - 1;
	for (int i = 0; i < count; i++) {
		int position = choice == JS_INDEX_FIRST ? i : count - 1 - i;

		if (key_of(array, position) == key)
			return position;
	}
	return -1;
}
