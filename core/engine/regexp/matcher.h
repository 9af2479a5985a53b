/*
 * The state of a match: its stack, its slots, and the steps left before it polls for interrupts.
 *
 * The stack has two kinds of entry: a choice to resume, and the old value of a slot to restore on
 * the way there. A slot's value is pushed at most once between two choices, so a loop that makes no
 * choice needs no stack however many groups it sets.
 */
#ifndef WEFT_ENGINE_REGEXP_MATCHER_H
#define WEFT_ENGINE_REGEXP_MATCHER_H

#include "engine/regexp/text.h"

#define INLINE_ENTRIES 128
#define MAX_ENTRIES (((size_t)REGEXP_MAX_STACK_MIB << 20) / sizeof(struct regexp_entry))
#define STEPS_BETWEEN_POLLS 10000
#define UNITS_IN_STEP 8
#define WORDS_IN_STEP 256
#define EXHAUSTED_ADDRESS 1

/* The match's own start is not set until its end. So its slot may be "restored" from any entry. */
#define SPARE_SLOT 0

struct regexp_entry {
	int32_t address; /* or, if not positive, minus the slot */
	int32_t value;	 /* a choice's position */
};

struct slot {
	int32_t value;
	uint64_t pushed_in; /* the era in which its value was last pushed */
};

struct matcher {
	const struct regexp_program *program;
	void *opaque;
	struct regexp_entry *stack, *stack_limit; /* two entries always fit at the limit */
	struct slot *slots;
	uint64_t era; /* changes whenever the newest choice does */
	int64_t steps_left, steps_in_turn, *patience;
	size_t start, next_start;
	bool is_sticky;
	enum regexp_status failure;
	struct regexp_entry inline_stack[INLINE_ENTRIES];
};

/* Returns where @top has moved to, or NULL. */
static no_inline struct regexp_entry *grow_stack(struct matcher *m, struct regexp_entry *top)
{
	size_t used = top - m->stack, capacity = m->stack_limit + 2 - m->stack;
	bool is_inline = m->stack == m->inline_stack;
	struct regexp_entry *stack;

	m->failure = capacity == MAX_ENTRIES ? REGEXP_STACK_FULL : REGEXP_NO_MEMORY;
	if (capacity == MAX_ENTRIES)
		return NULL;
	capacity =
		min_int64(capacity < 1 << 20 ? 2 * capacity : capacity + capacity / 4, MAX_ENTRIES);
	stack = lre_realloc(m->opaque, is_inline ? NULL : m->stack, capacity * sizeof(*stack));
	if (!stack)
		return NULL;
	if (is_inline)
		memcpy(stack, m->stack, used * sizeof(*stack));
	m->stack = stack;
	m->stack_limit = stack + capacity - 2;
	return stack + used;
}

SPECIALIZED bool make_room(struct matcher *m, struct regexp_entry **top)
{
	return likely(*top <= m->stack_limit) || (*top = grow_stack(m, *top));
}

SPECIALIZED bool push_choice(struct matcher *m, struct regexp_entry **top, uint32_t address,
			     size_t position)
{
	if (!make_room(m, top))
		return false;
	*(*top)++ = (struct regexp_entry){ address, position };
	m->era++;
	return true;
}

SPECIALIZED bool set_slot(struct matcher *m, struct regexp_entry **top, uint32_t index,
			  int32_t value)
{
	struct slot *slot = &m->slots[index];

	if (slot->pushed_in != m->era) {
		if (!make_room(m, top))
			return false;
		*(*top)++ = (struct regexp_entry){ -(int32_t)index, slot->value };
		slot->pushed_in = m->era;
	}
	slot->value = value;
	return true;
}

static no_inline bool poll_interrupt(struct matcher *m)
{
	*m->patience -= STEPS_BETWEEN_POLLS - m->steps_left;
	m->steps_left = STEPS_BETWEEN_POLLS;
	m->failure = REGEXP_INTERRUPTED;
	if (lre_check_timeout(m->opaque))
		return false;
	m->failure = REGEXP_OUT_OF_PATIENCE;
	return *m->patience >= 0;
}

SPECIALIZED bool take_steps(struct matcher *m, size_t count)
{
	return likely((m->steps_left -= count) >= 0) || poll_interrupt(m);
}

/* Every path that can be repeated passes through this, and may be as long as the program. */
SPECIALIZED bool take_turn(struct matcher *m)
{
	return take_steps(m, m->steps_in_turn);
}

/* For an instruction that has gone over @count units of the text, slots or entries. */
SPECIALIZED bool count_work(struct matcher *m, size_t count)
{
	return take_steps(m, count / UNITS_IN_STEP);
}

/* A lookaround that has matched is never resumed, but what it set may yet have to be restored. */
static struct regexp_entry *drop_choices(struct regexp_entry *base, const struct regexp_entry *top)
{
	struct regexp_entry *kept = base;

	for (const struct regexp_entry *entry = base; entry < top; entry++) {
		if (entry->address < 0)
			*kept++ = *entry;
	}
	return kept;
}

static struct regexp_entry *restore_slots(struct matcher *m, const struct regexp_entry *base,
					  struct regexp_entry *top)
{
	while (top > base) {
		if ((--top)->address < 0)
			m->slots[-top->address].value = top->value;
	}
	return top;
}

#endif
