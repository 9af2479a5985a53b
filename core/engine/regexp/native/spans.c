/* Emits the loops over the text: greedy and lazy spans, and the search for a match's start. */
#include "engine/regexp/native/translator.h"

#define MAX_UNROLLED 4
/* A shorter span is paid for by the turn that it is in. */
#define MAX_UNCOUNTED_SPAN 16

/* Takes up to @count characters, and leaves in R_LIMIT how many were missing. */
static void take_counted(struct translator *t, struct native_class class, uint32_t count,
			 struct target *done)
{
	struct target *next = new_target(t);

	move(t, R_LIMIT, constant(t, count));
	forget_byte(t);
	place(t, next);
	test_class(t, class, FORWARD, true, done);
	compute(t, SLJIT_SUB | SLJIT_SET_Z, R_LIMIT, R_LIMIT, NUMBER(1));
	jump_if(t, SLJIT_NOT_ZERO, next);
}

static void take_up_to(struct translator *t, struct native_class class, struct operand limit,
		       struct target *done)
{
	struct target *next = new_target(t);

	branch(t, R_POSITION, SLJIT_GREATER_EQUAL, limit, done);
	forget_byte(t);
	place(t, next);
	test_character(t, class, FORWARD, true, done);
	branch(t, R_POSITION, SLJIT_LESS, limit, next);
}

/* Takes the longest run of at most @max characters, for the OP_SPAN at @pc. Keeps R_OTHER. */
static void take_run(struct translator *t, const uint32_t *pc, uint32_t max)
{
	struct native_class class = class_of(t, pc + 1);
	struct operand limit = max == UNBOUNDED ? R_LENGTH : R_LIMIT;
	struct target *done = new_target(t);

	if (max > MAX_UNCOUNTED_SPAN)
		compute(t, SLJIT_ADD, R_STEPS, R_STEPS, R_POSITION);
	if (class.has_pairs && max != UNBOUNDED) {
		take_counted(t, class, max, done);
	} else if (max == 1) {
		test_class(t, class, FORWARD, true, done);
	} else {
		if (max != UNBOUNDED) {
			compute(t, SLJIT_ADD, R_LIMIT, R_POSITION, constant(t, max));
			move_if_less(t, R_LENGTH, R_LIMIT, R_LIMIT, R_LENGTH);
		}
		if (pc[0] & TAKES_ALL) {
			move(t, R_POSITION, limit);
		} else {
			if (max == UNBOUNDED)
				skip_to_stop(t, other_bytes(&class.set->bytes), class.others);
			take_up_to(t, class, limit, done);
		}
	}
	place(t, done);
	forget_byte(t);
	if (max > MAX_UNCOUNTED_SPAN)
		spend_steps(t, R_POSITION);
}

/* Leaves the end of the shortest run in R_OTHER, if an OP_RETREAT follows. */
static void translate_span(struct translator *t, const uint32_t *pc)
{
	struct native_class class = class_of(t, pc + 1);
	uint32_t min = pc[3], max = pc[4], taken = 0;

	if (min == 1 || (min == max && min <= MAX_UNROLLED)) {
		for (; taken < min; taken++)
			test_class(t, class, FORWARD, true, on_failure(t));
	} else if (min && class.has_pairs) {
		/* No text is as long as either count. */
		taken = min_uint32(min, UNBOUNDED - 1);
		take_run(t, pc, taken);
		if (pc[0] & IS_LEADING)
			move(t, FRAME(m.next_start), R_POSITION);
		branch(t, R_LIMIT, SLJIT_NOT_EQUAL, NUMBER(0), on_failure(t));
	}
	min -= taken;
	max -= max == UNBOUNDED ? 0 : taken;
	if (min)
		compute(t, SLJIT_ADD, R_OTHER, R_POSITION, constant(t, min));
	else if (pc[0] & GIVES_BACK)
		move(t, R_OTHER, R_POSITION);
	if (max)
		take_run(t, pc, max);
	if (pc[0] & IS_LEADING)
		move(t, FRAME(m.next_start), R_POSITION);
	if (min)
		branch(t, R_POSITION, SLJIT_LESS, R_OTHER, on_failure(t));
}

static void translate_retreat(struct translator *t, const uint32_t *pc)
{
	struct target *again = new_target(t), *found = new_target(t), *done = new_target(t);
	struct detour *resume = new_detour(t, RESUME_RETREAT);
	struct native_set *guard = set_named(t, pc[1]);

	resume->back = new_target(t);
	load_guard_byte(t);
	branch_on_byte(t, guard, t->possible, true, found);
	place(t, again);
	branch(t, R_POSITION, SLJIT_LESS_EQUAL, R_OTHER, on_failure(t));
	place(t, resume->back);
	advance(t, BACKWARD);
	if (class_of(t, pc - 4).has_pairs)
		leave_pair(t, BACKWARD);
	/* The position has moved back, so it is not at the end. */
	t->possible.bits[0] &= ~(1ull << GUARD_END);
	load_guard_byte(t);
	branch_on_byte(t, guard, ALL_BYTES, false, again);

	place(t, found);
	branch(t, R_POSITION, SLJIT_LESS_EQUAL, R_OTHER, done);
	push_native_choice(t, &resume->entry, true);
	place(t, done);
	t->possible = guard->bytes;
	t->is_loaded = true;
}

static void translate_lazy_span(struct translator *t, const uint32_t *pc)
{
	struct target *resume = new_target(t), *next = new_target(t), *found = new_target(t);
	struct target *stuck = new_target(t), *done = new_target(t);
	struct native_class class = class_of(t, pc + 1);
	struct native_set *guard = set_named(t, pc[3]);
	struct byte_set stops = other_bytes(&class.set->bytes);

	add_bytes(&stops, &guard->bytes);
	forget_byte(t);
	place(t, resume);
	compute(t, SLJIT_ADD, R_STEPS, R_STEPS, R_POSITION);
	skip_to_stop(t, stops, set_has(&guard->bytes, GUARD_HIGH) ? no_others : class.others);
	place(t, next);
	load_guard_byte(t);
	branch_on_byte(t, guard, ALL_BYTES, true, found);
	t->possible = other_bytes(&guard->bytes);
	test_class(t, class, FORWARD, true, stuck);
	jump_to(t, next);

	place(t, stuck);
	compute(t, SLJIT_SUB, R_STEPS, R_STEPS, R_POSITION);
	jump_to(t, on_failure(t));

	place(t, found);
	spend_steps(t, R_POSITION);
	move(t, R_OTHER, R_POSITION);
	t->possible = guard->bytes;
	test_class(t, class, FORWARD, true, done);
	push_native_choice(t, resume, false);
	move(t, R_POSITION, R_OTHER);
	place(t, done);
	t->possible = guard->bytes;
}

static void search_for_line(struct translator *t, struct native_set *guard, struct target *none)
{
	static const uint32_t others_in_line[] = { 3, 256, 0x2028, 0x202a };
	struct target *in_line = new_target(t), *line_end = new_target(t), *start = new_target(t);

	branch(t, R_POSITION, SLJIT_EQUAL, NUMBER(0), start);
	advance(t, BACKWARD);
	place(t, in_line);
	skip_to_stop(t, t->line_break_set.bytes, others_in_line);
	take_up_to(t, (struct native_class){ &t->in_line_set, others_in_line, false }, R_LENGTH,
		   line_end);
	place(t, line_end);
	branch(t, R_POSITION, SLJIT_GREATER_EQUAL, R_LENGTH, none);
	advance(t, FORWARD);
	place(t, start);
	load_guard_byte(t);
	branch_on_byte(t, guard, ALL_BYTES, false, in_line);
	t->possible = guard->bytes;
}

/* Moves to where a match may start. The first guard holds there, and it is not inside a pair. */
static void search_for_start(struct translator *t, struct target *none)
{
	struct native_set *guard = set_named(t, t->program->first_guard);
	struct target *next = new_target(t), *found = new_target(t);
	struct target *end = set_has(&guard->bytes, GUARD_END) ? found : none;

	forget_byte(t);
	if (t->prefix.starts_line && share_of(&guard->bytes) >= LINE_BREAK_SHARE) {
		search_for_line(t, guard, none);
		return;
	}
	if (!skip_to_prefix(t))
		skip_to_stop(t, guard->bytes, others_failing(&guard->bytes));
	if (is_empty_set(other_bytes(&guard->bytes)))
		return;
	branch(t, R_POSITION, SLJIT_GREATER_EQUAL, R_LENGTH, end);
	place(t, next);
	t->possible.bits[0] &= ~(1ull << GUARD_END);
	load_guard_byte(t);
	branch_on_byte(t, guard, ALL_BYTES, true, found);
	advance(t, FORWARD);
	branch(t, R_POSITION, SLJIT_LESS, R_LENGTH, next);
	if (end != found)
		jump_to(t, end);
	place(t, found);
	t->possible = guard->bytes;
}
