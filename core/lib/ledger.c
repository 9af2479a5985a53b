/* Counts the blocks and resources that an owner holds, and frees them all at its end. */
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <weft/ledger.h>

#include "lib/compiler.h"

/* Beyond any real allocation, and far enough from SIZE_MAX that sums cannot wrap. */
#define MAX_SIZE (SIZE_MAX / 4)

/* An owner may do without a large block, but any step of its own may need a small one. */
#define SMALL_SIZE MIB

/* Less than this is copied, or freed block by block, within a slice. */
#define BULK_SIZE MIB

/*
 * The allocator rounds a size up by as much as a quarter, which is just what happens to a power of two
 * with our header on it. From this size on, the pages that were not asked for are given back instead
 * of being charged, and the block's last word has its size.
 */
#define EXACT_SIZE (256 * KIB)

static void release_child(struct weft_resource *resource)
{
	weft_ledger_release(container_of(resource, struct weft_ledger, in_parent));
}

void weft_ledger_init(struct weft_ledger *ledger, struct weft_ledger *parent, size_t limit)
{
	*ledger = (struct weft_ledger){ .limit = limit, .parent = parent };
	ledger->bulk = parent ? parent->bulk : NULL;
	weft_list_init(&ledger->blocks);
	weft_list_init(&ledger->resources);
	weft_ledger_own(parent, &ledger->in_parent, release_child);
}

static bool has_room(struct weft_ledger *ledger, size_t size)
{
	for (; ledger; ledger = ledger->parent) {
		while (unlikely(size > MAX_SIZE || ledger->used + size > ledger->limit)) {
			size_t limit = ledger->limit;

			if (ledger->exceeded)
				ledger->exceeded(ledger);
			if (ledger->limit <= limit)
				return false;
		}
	}
	return true;
}

static void add_used(struct weft_ledger *ledger, size_t size)
{
	for (; ledger; ledger = ledger->parent)
		ledger->used += size;
}

int weft_ledger_charge(struct weft_ledger *ledger, size_t size)
{
	if (!has_room(ledger, size))
		return -ENOMEM;
	add_used(ledger, size);
	return 0;
}

void weft_ledger_refund(struct weft_ledger *ledger, size_t size)
{
	for (; ledger; ledger = ledger->parent)
		ledger->used -= size;
}

/* What to ask the allocator for. */
static size_t gross_size(size_t size)
{
	return size + WEFT_LEDGER_OVERHEAD + (size >= EXACT_SIZE / 2 ? sizeof(size_t) : 0);
}

static size_t charged_size(struct weft_list *header)
{
	size_t size = malloc_usable_size(header);

	if (unlikely(size >= EXACT_SIZE))
		memcpy(&size, (char *)header + size - sizeof(size), sizeof(size));
	return size;
}

static void trim_block(char *start, size_t size, size_t usable)
{
	char *end = start + size, *last_word = start + usable - sizeof(size);
	uintptr_t page_mask = getpagesize() - 1;
	char *from = end + (-(uintptr_t)end & page_mask);
	char *to = last_word - ((uintptr_t)last_word & page_mask);

	if (from < to)
		madvise(from, to - from, MADV_DONTNEED);
	memcpy(last_word, &size, sizeof(size));
}

static void *enter_block(struct weft_ledger *ledger, struct weft_list *header, size_t size)
{
	size_t charge = malloc_usable_size(header);

	if (unlikely(charge >= EXACT_SIZE)) {
		trim_block((char *)header, size + WEFT_LEDGER_OVERHEAD, charge);
		charge = size + WEFT_LEDGER_OVERHEAD;
	}
	weft_list_add(header, &ledger->blocks);
	add_used(ledger, charge);
	return header + 1;
}

static void *enter_new_block(struct weft_ledger *ledger, struct weft_list *header, size_t size)
{
	if (likely(header))
		return enter_block(ledger, header, size);
	if (size <= SMALL_SIZE && ledger->exceeded)
		ledger->exceeded(ledger);
	return NULL;
}

/* Return: the size that was refunded. */
static size_t strike_block(struct weft_ledger *ledger, struct weft_list *header)
{
	size_t size = charged_size(header);

	weft_list_del(header);
	weft_ledger_refund(ledger, size);
	return size;
}

static void free_block(struct weft_ledger *ledger, struct weft_list *header, size_t size)
{
	if (unlikely(size >= WEFT_LARGE_BLOCK) && ledger->bulk)
		ledger->bulk->free_block(header);
	else
		free(header);
}

void *weft_ledger_alloc(struct weft_ledger *ledger, size_t size)
{
	if (!ledger)
		return malloc(size);
	if (!has_room(ledger, size))
		return NULL;
	return enter_new_block(ledger, malloc(gross_size(size)), size);
}

void *weft_ledger_zalloc(struct weft_ledger *ledger, size_t size)
{
	if (!ledger)
		return calloc(1, size);
	if (!has_room(ledger, size))
		return NULL;
	return enter_new_block(ledger, calloc(1, gross_size(size)), size);
}

/* Both blocks are listed during the copy, but as with realloc(), only the new one is charged. */
static void *move_block(struct weft_ledger *ledger, struct weft_list *header, size_t size,
			weft_copy_fn *copy)
{
	void *moved = enter_new_block(ledger, malloc(gross_size(size)), size);
	size_t old_size = charged_size(header);

	if (!moved)
		return NULL;
	weft_ledger_refund(ledger, old_size);
	copy(moved, header + 1, old_size - WEFT_LEDGER_OVERHEAD);
	weft_list_del(header);
	free_block(ledger, header, old_size);
	return moved;
}

void *weft_ledger_realloc_with(struct weft_ledger *ledger, void *block, size_t size,
			       weft_copy_fn *copy)
{
	struct weft_list *header, *moved;
	size_t old_size;

	if (!ledger)
		return realloc(block, size);
	if (!block)
		return weft_ledger_alloc(ledger, size);

	header = (struct weft_list *)block - 1;
	old_size = weft_ledger_block_size(block);
	if (size > old_size && !has_room(ledger, size - old_size))
		return NULL;
	/* It grows in place into what the allocator added, or many small steps would each copy it. */
	if (unlikely(old_size >= BULK_SIZE) && copy &&
	    gross_size(size) > malloc_usable_size(header))
		return move_block(ledger, header, size, copy);
	strike_block(ledger, header);
	moved = realloc(header, gross_size(size));
	if (!moved)
		enter_block(ledger, header, old_size);
	return enter_new_block(ledger, moved, size);
}

void *weft_ledger_realloc(struct weft_ledger *ledger, void *block, size_t size)
{
	return weft_ledger_realloc_with(ledger, block, size, NULL);
}

void weft_ledger_free(struct weft_ledger *ledger, void *block)
{
	struct weft_list *header;

	if (!ledger || !block) {
		free(block);
		return;
	}
	header = (struct weft_list *)block - 1;
	free_block(ledger, header, strike_block(ledger, header));
}

size_t weft_ledger_block_size(const void *block)
{
	return charged_size((struct weft_list *)block - 1) - WEFT_LEDGER_OVERHEAD;
}

void weft_ledger_release(struct weft_ledger *ledger)
{
	struct weft_list *header, *next;

	while (!weft_list_empty(&ledger->resources)) {
		struct weft_resource *resource;

		resource = weft_list_first(&ledger->resources, struct weft_resource, link);
		weft_ledger_disown(resource);
		resource->release(resource);
	}
	if (ledger->used >= BULK_SIZE && ledger->bulk)
		ledger->bulk->free_blocks(&ledger->blocks);
	for (header = ledger->blocks.next; header != &ledger->blocks; header = next) {
		next = header->next;
		free(header);
	}
	weft_list_init(&ledger->blocks);
	weft_ledger_refund(ledger, ledger->used);
	weft_ledger_disown(&ledger->in_parent);
}
