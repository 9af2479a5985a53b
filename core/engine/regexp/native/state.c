/* Emits what matcher.h does: the stack, the slots, backtracking and polls. */
#include "engine/regexp/native/translator.h"

#define STEPS_AFTER_POLL (STEPS_BETWEEN_POLLS * UNITS_IN_STEP)

/* The code calls these. It fills in no more of the matcher than it reads itself. */

static intptr_t poll_for_native(struct native_frame *frame)
{
	frame->m.failure = REGEXP_INTERRUPTED;
	return !lre_check_timeout(frame->call->opaque);
}

static struct regexp_entry *grow_for_native(struct native_frame *frame, struct regexp_entry *top)
{
	frame->m.opaque = frame->call->opaque;
	return grow_stack(&frame->m, top);
}

static intptr_t free_native_stack(struct native_frame *frame, intptr_t status)
{
	lre_realloc(frame->call->opaque, frame->m.stack, 0);
	return status;
}

static struct regexp_entry *restore_for_native(struct native_frame *frame,
					       const struct regexp_entry *base,
					       struct regexp_entry *top)
{
	frame->m.slots = frame->slots;
	return restore_slots(&frame->m, base, top);
}

/* Leaves its cost in the matcher's steps. */
static ptrdiff_t reference_for_native(struct native_frame *frame,
				      const struct regexp_program *program, const uint32_t *pc,
				      size_t position)
{
	struct subject s = subject_of(program, program->encoding, frame->units, frame->length);
	ptrdiff_t after;

	frame->m.program = program;
	frame->m.slots = frame->slots;
	frame->m.steps_left = -1;
	after = match_reference(&frame->m, s, pc, position);
	frame->m.steps_left *= -UNITS_IN_STEP;
	return after;
}

/* The routine keeps every register that an instruction has in use. */
static void call_routine_if(struct translator *t, sljit_s32 condition, struct target *routine)
{
	struct detour *detour = new_detour(t, CALL_ROUTINE);
	struct target *back = new_target(t);
	bool is_loaded = t->is_loaded;

	detour->other = routine;
	detour->back = back;
	jump_if(t, condition, &detour->entry);
	place(t, back);
	t->is_loaded = is_loaded;
}

static void spend_steps(struct translator *t, struct operand count)
{
	compute(t, SLJIT_SUB | SLJIT_SET_SIG_LESS, R_STEPS, R_STEPS, count);
	call_routine_if(t, SLJIT_SIG_LESS, &t->poll);
}

static void spend_turn(struct translator *t)
{
	spend_steps(t, NUMBER(t->turn_cost));
}

static void begin_era(struct translator *t)
{
	if (t->uses_eras)
		add_to(t, FRAME(m.era), 1);
}

/* For two entries. */
static void make_native_room(struct translator *t)
{
	t->has_pushed = true;
	if (!t->stack_may_grow)
		return;
	set_flags(t, SLJIT_SUB | SLJIT_SET_GREATER, R_TOP, FRAME(m.stack_limit));
	call_routine_if(t, SLJIT_GREATER, &t->grow);
}

static void store_entry(struct translator *t, int index, int32_t address, struct operand value)
{
	move32(t, ENTRY(index, address), NUMBER(address));
	move32(t, ENTRY(index, value), value);
}

/* Keeps R_CHAR and R_OTHER. */
static void push_native_choice(struct translator *t, struct target *resume, bool with_other)
{
	make_native_room(t);
	if (with_other)
		store_entry(t, 0, -SPARE_SLOT, R_OTHER);
	store_entry(t, with_other, address_of(t, resume), R_POSITION);
	add_to(t, R_TOP, (sljit_sw)(1 + with_other) * ENTRY_SIZE);
	begin_era(t);
}

/* Comes before a change of the slot. Outside a loop, that happens once at most. */
static void push_old_value(struct translator *t, uint32_t slot)
{
	bool is_loaded = t->is_loaded;
	struct target *done = new_target(t);

	if (t->slots[slot].is_repeated) {
		move(t, R_A, FRAME(m.era));
		branch(t, R_A, SLJIT_EQUAL, SLOT(slot, pushed_in), done);
		move(t, SLOT(slot, pushed_in), R_A);
	}
	make_native_room(t);
	store_entry(t, 0, -(int32_t)slot, SLOT(slot, value));
	add_to(t, R_TOP, ENTRY_SIZE);
	place(t, done);
	t->is_loaded = is_loaded;
	t->undoable_sets++;
}

static void translate_clear(struct translator *t, const uint32_t *pc)
{
	for (uint32_t slot = pc[1]; slot <= pc[2]; slot++) {
		struct target *done = new_target(t);

		branch(t, SLOT(slot, value), SLJIT_SIG_LESS | SLJIT_32, NUMBER(0), done);
		push_old_value(t, slot);
		move32(t, SLOT(slot, value), NUMBER(-1));
		place(t, done);
	}
}

/* A lookaround's slot has the stack's depth in bytes. */
static void remember_depth(struct translator *t, uint32_t slot)
{
	compute(t, SLJIT_SUB, R_A, R_TOP, FRAME(m.stack));
	move32(t, SLOT(slot, value), R_A);
	t->slots[slot].sets_before = t->undoable_sets;
}

/* Drops the lookaround's choices. What it has set is restored, or may be restored later. */
static void return_to_depth(struct translator *t, uint32_t slot, bool restores)
{
	bool has_set_slots = t->slots[slot].sets_before != t->undoable_sets;

	move32(t, R_A, SLOT(slot, value));
	compute(t, SLJIT_ADD, has_set_slots ? R_A : R_TOP, R_A, FRAME(m.stack));
	if (!has_set_slots)
		return;
	if (restores) {
		point_at(t, R_CHAR, FRAME(call));
		move(t, R_B, R_TOP);
		CALL_C(t, SLJIT_ARGS3(P, P, P, P), restore_for_native);
	} else {
		compute(t, SLJIT_SUB, R_B, R_TOP, R_A);
		spend_steps(t, R_B);
		move(t, R_CHAR, R_A);
		move(t, R_A, R_TOP);
		CALL_C(t, SLJIT_ARGS2(P, P, P), drop_choices);
	}
	move(t, R_TOP, R_RESULT);
	t->is_loaded = false;
}

/* For a reference to one group, forwards, where neither case nor pairs matter. */
static void translate_plain_reference(struct translator *t, uint32_t group)
{
	struct target *next = new_target(t), *done = new_target(t);

	move32(t, R_OTHER, SLOT(2 * group, value));
	move32(t, R_LIMIT, SLOT(2 * group + 1, value));
	compute(t, SLJIT_OR, R_A, R_OTHER, R_LIMIT);
	branch(t, R_A, SLJIT_SIG_LESS, NUMBER(0), done);
	compute(t, SLJIT_SUB, R_A, R_LIMIT, R_OTHER);
	compute(t, SLJIT_SUB, R_B, R_LENGTH, R_POSITION);
	branch(t, R_A, SLJIT_GREATER, R_B, on_failure(t));
	branch(t, R_A, SLJIT_EQUAL, NUMBER(0), done);
	spend_steps(t, R_A);
	place(t, next);
	load_unit(t, R_A, R_OTHER);
	load_unit(t, R_B, R_POSITION);
	branch(t, R_A, SLJIT_NOT_EQUAL, R_B, on_failure(t));
	advance(t, FORWARD);
	add_to(t, R_OTHER, 1);
	branch(t, R_OTHER, SLJIT_LESS, R_LIMIT, next);
	place(t, done);
}

static void translate_reference(struct translator *t, const uint32_t *pc)
{
	if (pc[0] == OP_REFERENCE && t->program->encoding != CODE_POINTS) {
		translate_plain_reference(t, pc[1]);
		return;
	}
	move(t, FRAME(units), R_TEXT);
	move(t, FRAME(length), R_LENGTH);
	point_at(t, R_CHAR, FRAME(call));
	move(t, R_A, NUMBER(t->program));
	move(t, R_B, NUMBER(pc));
	move(t, R_C, R_POSITION);
	CALL_C(t, SLJIT_ARGS4(W, P, P, P, W), reference_for_native);
	spend_steps(t, FRAME(m.steps_left));
	branch(t, R_RESULT, SLJIT_SIG_LESS, NUMBER(0), on_failure(t));
	move(t, R_POSITION, R_RESULT);
	forget_byte(t);
}

static void set_up_state(struct translator *t, struct target *bottom)
{
	move(t, R_STEPS, NUMBER(STEPS_AFTER_POLL));
	if (t->has_leading_span && !t->is_sticky)
		move(t, FRAME(m.next_start), R_POSITION);
	if (t->uses_eras)
		move(t, FRAME(m.era), NUMBER(1));
	for (uint32_t slot = 2; slot < t->program->slot_count; slot++) {
		if (slot < 2 * t->program->group_count && !t->slots[slot].is_always_set)
			move32(t, SLOT(slot, value), NUMBER(-1));
		if (t->slots[slot].is_repeated)
			move(t, SLOT(slot, pushed_in), NUMBER(0));
	}
	if (!t->uses_stack)
		return;
	point_at(t, R_TOP, FRAME(m.inline_stack));
	move(t, FRAME(m.stack), R_TOP);
	if (t->stack_may_grow)
		compute(t, SLJIT_ADD, FRAME(m.stack_limit), R_TOP,
			NUMBER((INLINE_ENTRIES - 2) * ENTRY_SIZE));
	move32(t, ENTRY(0, address), NUMBER(address_of(t, bottom)));
	add_to(t, R_TOP, ENTRY_SIZE);
}

/* Returns the status in R_RESULT. */
static void emit_leave(struct translator *t)
{
	struct target *done = new_target(t);

	place(t, &t->leave);
	if (t->stack_may_grow) {
		point_at(t, R_A, FRAME(m.inline_stack));
		branch(t, R_A, SLJIT_EQUAL, FRAME(m.stack), done);
		move(t, R_A, R_RESULT);
		point_at(t, R_CHAR, FRAME(call));
		CALL_C(t, SLJIT_ARGS2(W, P, W), free_native_stack);
	}
	place(t, done);
	sljit_emit_return(t->compiler, SLJIT_MOV, R_RESULT.kind, 0);
}

/* Comes after the last table has been added, since the addresses follow the tables. */
static void emit_backtrack(struct translator *t)
{
	struct target *restore = new_target(t);

	place(t, restore);
	compute(t, SLJIT_MUL, R_A, R_A, NUMBER(-(int)sizeof(struct slot)));
	point_at(t, R_B, SLOT(0, value));
	move32(t, INDEXED(R_B, R_A, 0), R_POSITION);

	place(t, &t->backtrack);
	add_to(t, R_TOP, -ENTRY_SIZE);
	move32(t, R_A, ENTRY(0, address));
	move32(t, R_POSITION, ENTRY(0, value));
	branch(t, R_A, SLJIT_SIG_LESS_EQUAL, NUMBER(0), restore);
	begin_era(t);
	spend_turn(t);

	place(t, &t->dispatch);
	add_to(t, R_A, (sljit_sw)(t->tables.size / sizeof(uint64_t)) - 1);
	sljit_emit_ijump(t->compiler, SLJIT_JUMP, SLJIT_MEM2(R_DATA.kind, R_A.kind), 3);
}

static void save_or_restore(struct translator *t, bool saves)
{
	const struct operand kept[] = { R_CHAR, R_A, R_OTHER, R_LIMIT };
	struct operand cell = FRAME(saved);

	for (size_t i = 0; i < countof(kept); i++, cell.word += sizeof(uintptr_t))
		move(t, saves ? cell : kept[i], saves ? kept[i] : cell);
}

static void emit_state_routines(struct translator *t)
{
	if (begin_routine(t, &t->poll)) {
		save_or_restore(t, true);
		point_at(t, R_CHAR, FRAME(call));
		CALL_C(t, SLJIT_ARGS1(W, P), poll_for_native);
		branch(t, R_RESULT, SLJIT_EQUAL, NUMBER(0), &t->give_up);
		move(t, R_STEPS, NUMBER(STEPS_AFTER_POLL));
		save_or_restore(t, false);
		end_routine(t);
	}
	if (begin_routine(t, &t->grow)) {
		save_or_restore(t, true);
		point_at(t, R_CHAR, FRAME(call));
		move(t, R_A, R_TOP);
		CALL_C(t, SLJIT_ARGS2(P, P, P), grow_for_native);
		branch(t, R_RESULT, SLJIT_EQUAL, NUMBER(0), &t->give_up);
		move(t, R_TOP, R_RESULT);
		save_or_restore(t, false);
		end_routine(t);
	}
	if (t->give_up.waiting) {
		place(t, &t->give_up);
		move32(t, R_RESULT, FRAME(m.failure));
		jump_to(t, &t->leave);
	}
}
