/*
 * The process's memory for native code: one file, mapped once to run and once to write, and handed
 * out in chunks. Every address here is in the view that runs.
 *
 * After js_region_map(), any thread may call these, for chunks that it has taken. None takes a lock.
 */
#ifndef WEFT_JS_CODE_REGION_H
#define WEFT_JS_CODE_REGION_H

#include <stddef.h>

#include "lib/compiler.h"

#define JS_REGION_SIZE (1024 * MIB)

/* Each piece of code starts on a cache line. */
#define JS_CODE_LINE ((size_t)64)

/* The most chunks in a row. */
#define JS_REGION_MAX_RUN 64

/**
 * js_region_map() - Context: before any runtime runs, and before the lockdown
 * @for_perf: use a file that perf takes for anonymous memory, as only there does it read a perf map
 *
 * Return: 0 or a negative errno.
 */
int js_region_map(bool for_perf);

/** js_region_chunk_size() - 32 KiB, or a page if that is more */
size_t js_region_chunk_size(void);
unsigned int js_region_free_chunks(void);

/** js_region_take() - @count chunks in a row, all zero; or NULL. js_region_owner() gives @owner. */
char *js_region_take(unsigned int count, void *owner);
void *js_region_owner(const void *code);

/** js_region_give_back() - free the chunks, and the pages in their first @written bytes */
void js_region_give_back(char *start, unsigned int count, size_t written);

/** js_region_populate() - get pages before their first write. Return: 0 or -ENOMEM. */
int js_region_populate(char *start, size_t size);

/** js_region_write() - copy code in, ready for the calling thread to run */
void js_region_write(char *code, const void *bytes, size_t size);

/** js_region_erase() - replace code with instructions that trap */
void js_region_erase(char *code, size_t size);

#endif
