/* Free lists of small blocks, in front of the arenas. */
#ifndef WEFT_ENGINE_OBJECTS_BLOCK_CACHE_H
#define WEFT_ENGINE_OBJECTS_BLOCK_CACHE_H

#include "engine/types.h"

static inline size_t js_heap_size(JSRuntime *rt);
static void js_flush_block_cache(JSRuntime *rt);
static inline bool js_is_small_size(size_t size);

#endif
