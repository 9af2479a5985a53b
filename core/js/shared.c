/* The memory of SharedArrayBuffers, which is counted by reference across agents. */
#include <pthread.h>
#include <stdlib.h>

#include "js/shared.h"

/* @holds has an entry for each heap that uses it, and is under @lock. */
struct shared_memory {
	size_t references; /* atomic */
	size_t size;
	pthread_mutex_t lock;
	struct weft_list holds;
	max_align_t data[];
};

/* One heap's references to one block. */
struct shared_hold {
	struct weft_resource resource;
	struct weft_list link;
	struct js_heap *heap;
	void *memory;
	size_t count, charged;
};

static struct shared_memory *header_of(void *memory)
{
	return container_of(memory, struct shared_memory, data);
}

void js_shared_get(void *memory)
{
	__atomic_add_fetch(&header_of(memory)->references, 1, __ATOMIC_RELAXED);
}

void js_shared_put(void *memory)
{
	/* Every thread's use of the memory comes before the last one frees it. */
	if (!__atomic_sub_fetch(&header_of(memory)->references, 1, __ATOMIC_ACQ_REL))
		free(header_of(memory));
}

static struct shared_hold *find_hold(struct js_heap *heap, void *memory)
{
	struct shared_memory *header = header_of(memory);
	struct shared_hold *hold, *found = NULL;

	pthread_mutex_lock(&header->lock);
	weft_list_for_each(hold, &header->holds, link) {
		if (hold->heap == heap)
			found = hold;
	}
	pthread_mutex_unlock(&header->lock);
	return found;
}

static void release_hold(struct weft_resource *resource)
{
	struct shared_hold *hold = container_of(resource, struct shared_hold, resource);
	struct shared_memory *header = header_of(hold->memory);
	struct weft_ledger *ledger = hold->heap->ledger;

	weft_ledger_disown(resource);
	pthread_mutex_lock(&header->lock);
	weft_list_del(&hold->link);
	pthread_mutex_unlock(&header->lock);
	weft_ledger_refund(ledger, hold->charged);
	js_shared_put(hold->memory);
	weft_ledger_free(ledger, hold);
}

static bool take_hold(struct js_heap *heap, void *memory)
{
	struct shared_hold *hold = find_hold(heap, memory);
	struct shared_memory *header = header_of(memory);
	size_t size = header->size;

	if (hold) {
		hold->count++;
		return true;
	}
	hold = weft_ledger_alloc(heap->ledger, sizeof(*hold));
	if (!hold || weft_ledger_charge(heap->ledger, size)) {
		weft_ledger_free(heap->ledger, hold);
		return false;
	}
	*hold = (struct shared_hold){ .heap = heap, .memory = memory, .count = 1, .charged = size };
	js_shared_get(memory);
	pthread_mutex_lock(&header->lock);
	weft_list_add(&hold->link, &header->holds);
	pthread_mutex_unlock(&header->lock);
	weft_ledger_own(heap->ledger, &hold->resource, release_hold);
	return true;
}

static void drop_hold(void *heap, void *memory)
{
	struct shared_hold *hold = find_hold(heap, memory);

	if (hold && !--hold->count)
		release_hold(&hold->resource);
}

static void *allocate(void *heap, size_t size)
{
	struct shared_memory *header = malloc(sizeof(*header) + size);

	if (!header)
		return NULL;
	*header = (struct shared_memory){ .size = size, .lock = PTHREAD_MUTEX_INITIALIZER };
	weft_list_init(&header->holds);
	if (take_hold(heap, header->data))
		return header->data;
	free(header);
	return NULL;
}

/* This cannot fail, since js_shared_wrap() has a hold already. */
static void duplicate(void *heap, void *memory)
{
	take_hold(heap, memory);
}

JSValue js_shared_wrap(JSContext *ctx, void *memory, size_t len, size_t max_len)
{
	struct js_heap *heap = js_realm(ctx)->heap;
	JSValue buffer;

	if (!take_hold(heap, memory))
		return JS_ThrowOutOfMemory(ctx);
	buffer = JS_NewArrayBuffer(ctx, memory, len, max_len, NULL, NULL, true);
	drop_hold(heap, memory);
	return buffer;
}

void js_shared_setup(struct js_heap *heap)
{
	JSSharedArrayBufferFunctions functions = { allocate, drop_hold, duplicate, heap };

	JS_SetSharedArrayBufferFunctions(heap->rt, &functions);
}
