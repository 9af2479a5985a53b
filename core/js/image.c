/* The memory of an image, and of the functions that instances add to it. */
#include "js/image.h"

/*
 * Bytecode is seldom twice the size of its source. Past this, each instance keeps what it compiles
 * to itself.
 */
#define ROOM_PER_SOURCE_BYTE 8
#define MIN_ROOM (4 * KIB)

struct addition {
	struct addition *next;
	uint64_t code[];
};

/* Any thread may change @additions and @added, their size. The source follows @code. */
struct js_image {
	JSImage image;
	struct weft_resource resource;
	struct addition *additions;
	size_t added, room;
	uint64_t code[];
};

/* This is not the engine's code, so no time slice ends in it, and no kill strikes. */
static const void *keep_addition(JSContext *ctx, const JSImage *image, const void *code,
				 size_t size)
{
	struct js_image *self = container_of(image, struct js_image, image);
	size_t cost = sizeof(struct addition) + size;
	struct addition *addition = NULL;

	/* The instance pays, as it would for a copy of its own. */
	if (weft_ledger_charge(js_ledger(ctx), cost))
		return NULL;
	if (__atomic_add_fetch(&self->added, cost, __ATOMIC_RELAXED) <= self->room)
		addition = weft_ledger_alloc(NULL, cost);
	if (!addition) {
		__atomic_sub_fetch(&self->added, cost, __ATOMIC_RELAXED);
		weft_ledger_refund(js_ledger(ctx), cost);
		return NULL;
	}
	/* The list is read only when no instance is left. */
	addition->next = __atomic_exchange_n(&self->additions, addition, __ATOMIC_RELAXED);
	return memcpy(addition->code, code, size);
}

static void free_additions(struct weft_resource *resource)
{
	struct js_image *self = container_of(resource, struct js_image, resource);

	for (struct addition *addition = self->additions, *next; addition; addition = next) {
		next = addition->next;
		weft_ledger_free(NULL, addition);
	}
}

const JSImage *js_image_new(JSContext *ctx, JSValueConst compiled, const char *source,
			    struct weft_ledger *ledger)
{
	size_t size, source_size;
	void *code = JS_WriteImage(ctx, compiled, &size, &source_size);
	struct js_image *self =
		code ? weft_ledger_alloc(ledger, sizeof(*self) + size + source_size) : NULL;

	if (self) {
		*self = (struct js_image){
			.image = { self->code, (char *)self->code + size, keep_addition },
			.room = MIN_ROOM + source_size * ROOM_PER_SOURCE_BYTE,
		};
		memcpy(mempcpy(self->code, code, size), source, source_size);
		weft_ledger_own(ledger, &self->resource, free_additions);
	}
	js_free(ctx, code);
	return self ? &self->image : NULL;
}
