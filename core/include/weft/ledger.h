/*
 * A ledger lists all that one instance owns: memory blocks and other resources. It enforces the
 * instance's memory limit, and can release everything without running any of the instance's code.
 *
 * A ledger belongs to one thread. Wherever a function takes one, NULL means "owned by nobody":
 * plain malloc(), with no limit.
 */
#ifndef WEFT_LEDGER_H
#define WEFT_LEDGER_H

#include <stdint.h>
#include <weft/list.h>

/* What each block costs on top of its size. */
#define WEFT_LEDGER_OVERHEAD sizeof(struct weft_list)

/* From this size on, the allocator gives a freed block's pages back at once, which takes long. */
#define WEFT_LARGE_BLOCK ((size_t)8 << 20)

/**
 * struct weft_resource - something other than a block that must go when its ledger does
 * @release: called at most once, by weft_ledger_release(), while the ledger's blocks still exist.
 *           It may be on any stack, so it must not call an engine.
 */
struct weft_resource {
	struct weft_list link;
	void (*release)(struct weft_resource *resource);
};

/**
 * struct weft_ledger_bulk - how to free what would take long in one go
 * @free_block:  in place of free(), for a large block
 * @free_blocks: for a large ledger's release. It empties the list, whose nodes are what to free().
 */
struct weft_ledger_bulk {
	void (*free_block)(void *block);
	void (*free_blocks)(struct weft_list *blocks);
};

/**
 * struct weft_ledger
 * @used:     bytes in blocks and charges, those of child ledgers included
 * @limit:    the most that @used may be
 * @exceeded: optional; called each time that this ledger refuses, or the system refuses it a small
 *            block. It must only take note, or raise @limit to have the request let through.
 * @bulk:     optional; a child starts with its parent's
 */
struct weft_ledger {
	size_t used, limit;
	void (*exceeded)(struct weft_ledger *ledger);
	struct weft_ledger *parent;
	const struct weft_ledger_bulk *bulk;
	struct weft_resource in_parent;
	struct weft_list blocks, resources;
};

/**
 * weft_ledger_init() - start an empty ledger
 * @parent: if not NULL, it is charged for all of this one, and releases it along with itself
 * @limit:  in bytes, or SIZE_MAX
 */
void weft_ledger_init(struct weft_ledger *ledger, struct weft_ledger *parent, size_t limit);

/** weft_ledger_release() - release each resource, the newest first, then free each block */
void weft_ledger_release(struct weft_ledger *ledger);

/* As their namesakes in libc. They return NULL past the limit. */
void *weft_ledger_alloc(struct weft_ledger *ledger, size_t size);
void *weft_ledger_zalloc(struct weft_ledger *ledger, size_t size);
void *weft_ledger_realloc(struct weft_ledger *ledger, void *block, size_t size);
void weft_ledger_free(struct weft_ledger *ledger, void *block);

typedef void *weft_copy_fn(void *to, const void *from, size_t len);

/**
 * weft_ledger_realloc_with() - weft_ledger_realloc(), but a big block that grows is moved by @copy
 *
 * @copy may set its caller aside, and the ledger may be used or released meanwhile.
 */
void *weft_ledger_realloc_with(struct weft_ledger *ledger, void *block, size_t size,
			       weft_copy_fn *copy);

/** weft_ledger_block_size() - the usable size of a block that came from a ledger, not from NULL */
size_t weft_ledger_block_size(const void *block);

/**
 * weft_ledger_charge() - count memory that the instance holds outside its blocks
 *
 * Return: 0, or -ENOMEM past the limit, in which case nothing was charged.
 */
int weft_ledger_charge(struct weft_ledger *ledger, size_t size);
void weft_ledger_refund(struct weft_ledger *ledger, size_t size);

/** weft_ledger_pass_up() - leave a charge of @size to the parent alone, if there is one */
static inline void weft_ledger_pass_up(struct weft_ledger *ledger, size_t size)
{
	ledger->used -= size;
}

/** weft_ledger_own() - have @release called if the ledger goes before weft_ledger_disown() */
static inline void weft_ledger_own(struct weft_ledger *ledger, struct weft_resource *resource,
				   void (*release)(struct weft_resource *))
{
	resource->release = release;
	if (ledger)
		weft_list_add(&resource->link, &ledger->resources);
	else
		weft_list_init(&resource->link);
}

/** weft_ledger_disown() - undo weft_ledger_own(); harmless inside or after its release() */
static inline void weft_ledger_disown(struct weft_resource *resource)
{
	weft_list_del(&resource->link);
}

#endif
