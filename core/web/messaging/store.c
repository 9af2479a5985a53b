/* Holds the memory of transferred ArrayBuffers, outside any heap. */
#include "web/messaging/store.h"

#include <stdlib.h>

#include "js/bulk.h"

/* @ledger: of the heap whose buffer is on it; NULL in a message */
struct store {
	struct weft_resource resource;
	struct weft_ledger *ledger;
	size_t size;
	_Alignas(max_align_t) char data[];
};

static struct store *store_at(void *data)
{
	return container_of(data, struct store, data);
}

static void store_disown(struct store *store)
{
	if (!store->ledger)
		return;
	weft_ledger_disown(&store->resource);
	weft_ledger_refund(store->ledger, sizeof(*store) + store->size);
	store->ledger = NULL;
}

static void store_release(struct weft_resource *resource)
{
	web_store_free(container_of(resource, struct store, resource)->data);
}

static int store_own(struct store *store, struct weft_ledger *ledger)
{
	if (weft_ledger_charge(ledger, sizeof(*store) + store->size))
		return -1;
	store->ledger = ledger;
	weft_ledger_own(ledger, &store->resource, store_release);
	return 0;
}

void web_store_free(void *data)
{
	if (!data)
		return;
	store_disown(store_at(data));
	weft_free(store_at(data));
}

static struct store *store_new(size_t size)
{
	struct store *store = malloc(sizeof(*store) + size);

	if (store)
		*store = (struct store){ .size = size };
	return store;
}

static void *store_realloc(JSRuntime *rt, void *opaque, void *data, size_t size)
{
	struct store *old = store_at(data), *store;

	if (!size) {
		/* One that has been disowned is leaving in a message. */
		if (old->ledger)
			web_store_free(data);
		return NULL;
	}
	store = store_new(size);
	if (!store || store_own(store, old->ledger)) {
		free(store);
		return NULL;
	}
	js_bulk_memcpy(store->data, data, min(size, old->size));
	web_store_free(data);
	return store->data;
}

void web_store_of(const JSSlots *buffer, void **data)
{
	struct store *store;

	if (buffer->realloc_func == store_realloc) {
		*data = buffer->data;
		return;
	}
	store = store_new(buffer->length);
	*data = store ? store->data : NULL;
	if (store)
		js_bulk_memcpy(store->data, buffer->data, buffer->length);
}

void web_store_detach(JSContext *ctx, JSValueConst buffer, void *data)
{
	store_disown(store_at(data));
	JS_DetachArrayBuffer(ctx, buffer);
}

JSValue web_store_wrap(JSContext *ctx, void *data, int64_t length, int64_t max_length)
{
	JSSlots slots = { .kind = JS_SLOTS_BUFFER,
			  .data = data,
			  .length = length,
			  .max_length = max_length,
			  .realloc_func = store_realloc };
	JSValue buffer;

	if (store_own(store_at(data), js_ledger(ctx))) {
		web_store_free(data);
		return JS_ThrowOutOfMemory(ctx);
	}
	buffer = JS_NewFromSlots(ctx, &slots);
	if (JS_IsException(buffer))
		web_store_free(data);
	return buffer;
}
