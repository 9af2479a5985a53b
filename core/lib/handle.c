/* Gives out and retires the identifiers of a table of handles. */
#include <stdlib.h>
#include <string.h>

#include "lib/compiler.h"
#include "lib/handle.h"

static uint32_t serial_of(uint64_t id)
{
	return id >> 32;
}

static uint64_t make_id(uint32_t serial, uint32_t slot)
{
	return (uint64_t)serial << 32 | slot;
}

static void free_slots(struct weft_handles *table)
{
	if (table->slots != table->first_slots)
		free(table->slots);
}

static bool grow(struct weft_handles *table)
{
	struct weft_handle_slot *slots;

	if (!table->capacity) {
		table->slots = table->first_slots;
		table->capacity = ARRAY_SIZE(table->first_slots);
		return true;
	}
	if (table->capacity > UINT32_MAX / 2)
		return false;
	slots = malloc(sizeof(*slots) * table->capacity * 2);
	if (!slots)
		return false;
	memcpy(slots, table->slots, sizeof(*slots) * table->count);
	free_slots(table);
	table->slots = slots;
	table->capacity *= 2;
	return true;
}

uint64_t weft_handle_add(struct weft_handles *table, void *ptr)
{
	uint32_t slot, serial;

	if (likely(table->first_free)) {
		slot = table->first_free - 1;
		serial = serial_of(table->slots[slot].id);
		table->first_free = (uint32_t)table->slots[slot].id;
	} else {
		if (table->count == table->capacity && !grow(table))
			return 0;
		slot = table->count++;
		serial = table->serial_floor;
	}
	table->slots[slot] = (struct weft_handle_slot){ make_id(serial + 1, slot), ptr };
	return table->slots[slot].id;
}

void weft_handle_remove(struct weft_handles *table, uint64_t id)
{
	uint32_t slot = (uint32_t)id;

	table->slots[slot] =
		(struct weft_handle_slot){ make_id(serial_of(id), table->first_free), NULL };
	if (likely(serial_of(id) != UINT32_MAX))
		table->first_free = slot + 1;
}

void weft_handles_free(struct weft_handles *table)
{
	uint32_t floor = table->serial_floor;

	for (uint32_t slot = 0; slot < table->count; slot++)
		floor = max(floor, serial_of(table->slots[slot].id));
	if (floor == UINT32_MAX)
		return; /* only the table remembers which slot is retired */
	free_slots(table);
	*table = (struct weft_handles){ .serial_floor = floor };
}
