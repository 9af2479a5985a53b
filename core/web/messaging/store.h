/*
 * The memory of transferred ArrayBuffers. It is no heap's block, so it can change hands: the first
 * transfer of a buffer copies it here, and later ones only move a pointer.
 */
#ifndef WEFT_WEB_STORE_H
#define WEFT_WEB_STORE_H

#include "js/bind.h"

/**
 * web_store_of() - @buffer's bytes in a store: its own if it has one, else a copy
 * @data: is set to them, or to NULL, before any preemption point; a kill must free what it has
 */
void web_store_of(const JSSlots *buffer, void **data);

/** web_store_detach() - detach @buffer, and leave @data, from web_store_of(), to the caller */
void web_store_detach(JSContext *ctx, JSValueConst buffer, void *data);

/** web_store_wrap() - an ArrayBuffer on @data, which is consumed even if this throws */
JSValue web_store_wrap(JSContext *ctx, void *data, int64_t length, int64_t max_length);

/** web_store_free() - NULL is ignored */
void web_store_free(void *data);

#endif
