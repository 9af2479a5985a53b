/* A hash index over an array that only grows, for the compiler's lists of names. */
#ifndef WEFT_ENGINE_COMPILER_INDEX_H
#define WEFT_ENGINE_COMPILER_INDEX_H

#include "engine/types.h"

/* An array this short is searched in order, and gets no index. */
#define JS_INDEX_MIN_COUNT 12

/**
 * struct js_index - all zeros is an empty one
 * @slots:   a position in the array plus one, or 0
 * @covered: how many of the array's entries are in @slots; a search adds the rest
 */
struct js_index {
	uint32_t *slots;
	uint32_t mask;
	int covered;
};

typedef uint64_t js_index_key(const void *array, int position);

enum js_index_choice {
	JS_INDEX_FIRST,
	JS_INDEX_LAST
};

/* Return: the position of the first or last entry with that key, or -1. It cannot fail. */
static inline __attribute__((always_inline)) int
js_index_find(JSContext *ctx, struct js_index *index, const void *array, int count,
	      js_index_key *key_of, uint64_t key, enum js_index_choice choice);
static void js_index_free(JSContext *ctx, struct js_index *index);

#endif
