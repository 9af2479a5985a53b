/*
 * The memory of SharedArrayBuffers: counted references that any thread may take and drop.
 *
 * Each heap that has a buffer on such memory is charged for it, and lets go of it if it is killed.
 */
#ifndef WEFT_JS_SHARED_H
#define WEFT_JS_SHARED_H

#include "js/realm.h"

/* @memory is what JS_GetArrayBuffer() gives for a SharedArrayBuffer. A message holds it so. */
void js_shared_get(void *memory);
void js_shared_put(void *memory);

/** js_shared_wrap() - a new SharedArrayBuffer on @memory; @max_len is 0 unless it can grow */
JSValue js_shared_wrap(JSContext *ctx, void *memory, size_t len, size_t max_len);

/** js_shared_setup() - have @heap allocate its SharedArrayBuffers here */
void js_shared_setup(struct js_heap *heap);

#endif
