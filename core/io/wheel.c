/* The timer wheel: placing timers in its slots, and finding those that are due. */
#include <string.h>

#include "io/wheel.h"
#include "lib/compiler.h"

static struct weft_timer *timer_at(struct weft_list *link)
{
	return container_of(link, struct weft_timer, link);
}

void weft_wheel_init(struct weft_wheel *wheel)
{
	memset(wheel, 0, offsetof(struct weft_wheel, slots));
	weft_list_init(&wheel->due);
}

/* Only a deadline that was already in the past when it was set makes this search. */
static void add_due(struct weft_wheel *wheel, struct weft_timer *timer)
{
	struct weft_list *before = wheel->due.prev;

	while (before != &wheel->due && timer_at(before)->deadline > timer->deadline)
		before = before->prev;
	weft_list_add(&timer->link, before);
}

void weft_wheel_add(struct weft_wheel *wheel, struct weft_timer *timer)
{
	uint64_t deadline = timer->deadline;
	struct weft_wheel_slot *slot;
	unsigned int level, digit;

	if (unlikely(deadline <= wheel->base)) {
		add_due(wheel, timer);
		return;
	}
	level = (63 - __builtin_clzll(deadline ^ wheel->base)) / WHEEL_BITS;
	digit = (deadline >> (level * WHEEL_BITS)) % WHEEL_SLOTS;
	slot = &wheel->slots[level][digit];
	if (!(wheel->used[level] & (UINT64_C(1) << digit))) {
		wheel->used[level] |= UINT64_C(1) << digit;
		wheel->levels |= 1U << level;
		weft_list_init(&slot->timers);
	}
	if (weft_list_empty(&slot->timers) || deadline < slot->earliest)
		slot->earliest = deadline;
	weft_list_add_tail(&timer->link, &slot->timers);
}

static void drop_first_slot(struct weft_wheel *wheel)
{
	uint64_t *used = &wheel->used[__builtin_ctz(wheel->levels)];

	*used &= *used - 1;
	if (!*used)
		wheel->levels &= wheel->levels - 1;
}

static struct weft_wheel_slot *first_slot(struct weft_wheel *wheel)
{
	while (wheel->levels) {
		unsigned int level = __builtin_ctz(wheel->levels);
		struct weft_wheel_slot *slot;

		slot = &wheel->slots[level][__builtin_ctzll(wheel->used[level])];
		if (!weft_list_empty(&slot->timers))
			return slot;
		drop_first_slot(wheel);
	}
	return NULL;
}

uint64_t weft_wheel_next(struct weft_wheel *wheel)
{
	struct weft_wheel_slot *slot;

	if (!weft_list_empty(&wheel->due))
		return timer_at(wheel->due.next)->deadline;
	slot = first_slot(wheel);
	return slot ? slot->earliest : WEFT_NEVER;
}

void weft_wheel_expire(struct weft_wheel *wheel, uint64_t now, struct weft_list *out)
{
	struct weft_wheel_slot *slot;

	while ((slot = first_slot(wheel)) && slot->earliest <= now) {
		struct weft_list *link, *next;

		/* The new base shares this slot's digits, so all of its timers move down. */
		drop_first_slot(wheel);
		wheel->base = slot->earliest;
		for (link = slot->timers.next; link != &slot->timers; link = next) {
			next = link->next;
			weft_wheel_add(wheel, timer_at(link));
		}
	}
	weft_list_splice_tail(&wheel->due, out);
}
