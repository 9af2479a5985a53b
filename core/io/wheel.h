/*
 * Timers in exact order, with constant-time start and stop: a radix heap on their deadlines.
 *
 * A timer's level is the highest digit in which its deadline differs from @base, and its slot is
 * that digit. So equal deadlines always share a slot, where they keep their order, and the lowest
 * slot of the lowest level holds the earliest timer. Stopping a timer only unlinks it.
 */
#ifndef WEFT_IO_WHEEL_H
#define WEFT_IO_WHEEL_H

#include <weft/io.h>

#define WHEEL_BITS 6
#define WHEEL_SLOTS (1 << WHEEL_BITS)
#define WHEEL_LEVELS ((64 + WHEEL_BITS - 1) / WHEEL_BITS)

/* @earliest may be that of a timer that has since stopped. */
struct weft_wheel_slot {
	struct weft_list timers;
	uint64_t earliest;
};

/**
 * struct weft_wheel
 * @base:   not after the present, and before every deadline in a slot
 * @due:    timers at or before @base, sorted
 * @levels: a bit for each word of @used that is not zero
 * @used:   a bit for each slot in use; the others are not even initialised
 */
struct weft_wheel {
	uint64_t base;
	struct weft_list due;
	unsigned int levels;
	uint64_t used[WHEEL_LEVELS];
	struct weft_wheel_slot slots[WHEEL_LEVELS][WHEEL_SLOTS];
};

void weft_wheel_init(struct weft_wheel *wheel);
void weft_wheel_add(struct weft_wheel *wheel, struct weft_timer *timer);

/** weft_wheel_next() - a time that is not after any deadline; WEFT_NEVER if there is none */
uint64_t weft_wheel_next(struct weft_wheel *wheel);

/** weft_wheel_expire() - move the timers that are due at @now to the end of @out, in order */
void weft_wheel_expire(struct weft_wheel *wheel, uint64_t now, struct weft_list *out);

#endif
