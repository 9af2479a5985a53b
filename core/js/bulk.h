/*
 * Copying and filling, with a preemption point after every piece of a large block.
 *
 * A time slice cannot end inside libc, where one call on many megabytes would hold up the thread. So
 * the engine's object is linked to these in place of libc's, and a binding may call them wherever
 * it may call the engine.
 */
#ifndef WEFT_JS_BULK_H
#define WEFT_JS_BULK_H

#include <stddef.h>

void *js_bulk_memcpy(void *to, const void *from, size_t len);
void *js_bulk_memmove(void *to, const void *from, size_t len);
void *js_bulk_memset(void *to, int byte, size_t len);

#endif
