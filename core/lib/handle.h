/*
 * A table from identifiers to pointers, for one thread.
 *
 * An identifier is a slot and that slot's serial, so a look-up is one load and one compare. A slot
 * whose serial has run out is retired, so none ever repeats. All zeroes is an empty table, and its
 * first few entries need no allocation.
 */
#ifndef WEFT_LIB_HANDLE_H
#define WEFT_LIB_HANDLE_H

#include <stddef.h>
#include <stdint.h>

struct weft_handle_slot {
	uint64_t id;
	void *ptr;
};

struct weft_handles {
	struct weft_handle_slot *slots;
	uint32_t count, capacity;
	uint32_t first_free; /* a slot plus one; each free slot has the next in its id's low half */
	uint32_t serial_floor;
	struct weft_handle_slot first_slots[8];
};

/** weft_handle_add() - a new identifier for @ptr, or 0 if memory ran out */
uint64_t weft_handle_add(struct weft_handles *table, void *ptr);
void weft_handle_remove(struct weft_handles *table, uint64_t id);

/** weft_handles_free() - free an empty table's memory; its identifiers still never come again */
void weft_handles_free(struct weft_handles *table);

static inline void *weft_handle_find(const struct weft_handles *table, uint64_t id)
{
	uint32_t slot = (uint32_t)id;

	return slot < table->count && table->slots[slot].id == id ? table->slots[slot].ptr : NULL;
}

#endif
