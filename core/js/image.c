/* The memory of an image, and of the functions that instances add to it. */
#include "js/image.h"

#include <sys/mman.h>
#include <unistd.h>

/*
 * What instances may add to an image, which is seldom as much as its first size. Past this, each
 * keeps to itself what it compiles.
 */
#define ROOM_PER_BYTE 2
#define MIN_ROOM (4 * KIB)

/* Fewer bytes than this are not worth a system call. */
#define MIN_DISCARD (16 * KIB)

struct addition {
	struct addition *next;
	uint64_t code[];
};

/* Any thread may change @additions and @added, their size. The ledger has paid for @room. */
struct js_image {
	JSImage image;
	struct weft_resource resource;
	struct addition *additions;
	size_t added, room;
	uint64_t code[];
};

static void *add_to_image(struct js_image *self, size_t size)
{
	size_t cost = sizeof(struct addition) + size;
	struct addition *addition = NULL;

	if (__atomic_add_fetch(&self->added, cost, __ATOMIC_RELAXED) <= self->room)
		addition = weft_ledger_alloc(NULL, cost);
	if (!addition) {
		__atomic_sub_fetch(&self->added, cost, __ATOMIC_RELAXED);
		return NULL;
	}
	/* The list is read only when no instance is left. */
	addition->next = __atomic_exchange_n(&self->additions, addition, __ATOMIC_RELAXED);
	return addition->code;
}

/* This is not the engine's code, so no time slice ends in it, and no kill strikes. */
static void *take_room(JSContext *ctx, const JSImage *image, size_t size, bool *is_shared)
{
	void *room;

	/* The instance pays, as it would for a copy of its own. */
	if (weft_ledger_charge(js_ledger(ctx), size))
		return NULL;
	room = add_to_image(container_of(image, struct js_image, image), size);
	*is_shared = room;
	if (room)
		return room;
	weft_ledger_refund(js_ledger(ctx), size);
	return weft_ledger_alloc(js_ledger(ctx), size);
}

static void free_additions(struct weft_resource *resource)
{
	struct js_image *self = container_of(resource, struct js_image, resource);

	for (struct addition *addition = self->additions, *next; addition; addition = next) {
		next = addition->next;
		weft_ledger_free(NULL, addition);
	}
}

/* A large block may have a quarter more than was asked for, in pages that the compiler has used. */
static void discard_spare_pages(char *block, size_t size)
{
	size_t page = sysconf(_SC_PAGESIZE), usable = weft_ledger_block_size(block);

	size += -(uintptr_t)(block + size) & (page - 1);
	if (size + MIN_DISCARD <= usable)
		madvise(block + size, (usable - size) & -page, MADV_DONTNEED);
}

const JSImage *js_image_new(JSContext *ctx, JSValueConst compiled, const char *source,
			    struct weft_ledger *ledger)
{
	size_t size;
	void *code = JS_WriteImage(ctx, compiled, source, &size);
	struct js_image *self = code ? weft_ledger_alloc(ledger, sizeof(*self) + size) : NULL;

	if (self) {
		*self = (struct js_image){ .image = { self->code, size, take_room } };
		memcpy(self->code, code, size);
		discard_spare_pages((char *)self, sizeof(*self) + size);
		weft_ledger_own(ledger, &self->resource, free_additions);
	}
	js_free(ctx, code);
	return self ? &self->image : NULL;
}

void js_image_reserve_room(const JSImage *image, struct weft_ledger *ledger)
{
	struct js_image *self = container_of(image, struct js_image, image);
	size_t left = ledger->limit - min(ledger->used, ledger->limit);
	size_t room = min(MIN_ROOM + image->size * ROOM_PER_BYTE, left);

	if (!weft_ledger_charge(ledger, room))
		self->room += room;
}
