/* Translates each instruction of a program, and emits the way in and out. match.c is the model. */
#include "engine/regexp/native/translator.h"

/* A shorter row of forks is tried one by one. */
#define MIN_DISPATCHED_FORKS 8

/* Records a way to @pc. The survey has done that for those that lead back. */
static struct junction *lead_to(struct translator *t, const uint32_t *pc, struct byte_set possible)
{
	struct junction *junction = junction_at(t, pc);

	add_bytes(&junction->possible, &possible);
	return junction;
}

static void end_path(struct translator *t)
{
	t->possible = (struct byte_set){ 0 };
	t->is_loaded = false;
}

static void go_on_at(struct translator *t, const uint32_t *pc, const uint32_t *next)
{
	if (next == pc + instruction_length(pc))
		return;
	jump_to(t, &lead_to(t, next, t->possible)->entry);
	end_path(t);
}

static void fail_here(struct translator *t)
{
	jump_to(t, on_failure(t));
	end_path(t);
}

/* The fork that is tried when the first guard of @fork fails, or NULL. */
static const uint32_t *next_fork(const struct translator *t, const uint32_t *fork)
{
	const uint32_t *second = t->data - fork[4];

	return second > fork && second[0] == OP_FORK ? second : NULL;
}

/* Rows can merge. A fork belongs only to the first, or their cost would be quadratic. */
static uint32_t claim_row(struct translator *t, const uint32_t *fork)
{
	uint32_t count = 1;

	for (; (fork = next_fork(t, fork)) && !junction_at(t, fork)->follows_fork; count++)
		junction_at(t, fork)->follows_fork = true;
	return count;
}

/* Goes straight to the first fork of a long row whose first guard holds, or else to its last. */
static void dispatch_forks(struct translator *t, const uint32_t *pc)
{
	struct byte_set left = ALL_BYTES;
	uint32_t count = claim_row(t, pc), table, *entries;

	entries = count < MIN_DISPATCHED_FORKS ? NULL : add_table(t, &table);
	if (!entries)
		return;
	for (const uint32_t *fork = pc; count; fork = next_fork(t, fork)) {
		struct byte_set taken =
			--count ? bytes_in_both(left, set_named(t, fork[1])->bytes) : left;

		for (unsigned byte = 0; (byte = next_member(&taken, byte)) < 256; byte++)
			entries[byte] = address_of(t, &junction_at(t, fork)->loaded);
		left = bytes_without(left, taken);
	}
	move32(t, R_A, table_entry_for_char(t, table));
	jump_to(t, &t->dispatch);
}

/* A path that starts with a literal mostly fails there, and then it need not have pushed a choice. */
static bool test_units_early(struct translator *t, const uint32_t *next, struct target *no)
{
	if (next[0] != OP_UNITS || t->junctions[next - t->program->words])
		return false;
	test_units(t, next + 2, next[1], no);
	return t->has_tested_units = true;
}

static void translate_fork(struct translator *t, const uint32_t *pc)
{
	struct native_set *first_guard = set_named(t, pc[1]), *second_guard = set_named(t, pc[3]);
	const uint32_t *first = t->data - pc[2], *second = t->data - pc[4];
	struct byte_set for_first = bytes_in_both(t->possible, first_guard->bytes);
	struct byte_set for_both = bytes_in_both(for_first, second_guard->bytes);
	struct byte_set for_second = bytes_without(t->possible, for_first);
	struct junction *self = junction_at(t, pc), *other;
	struct target *otherwise, *pushed;

	load_guard_byte(t);
	if (!self->follows_fork)
		dispatch_forks(t, pc);
	place(t, &self->loaded);
	t->is_loaded = true;
	if (first <= pc || second <= pc)
		spend_turn(t);

	if (is_empty_set(for_both) && second == pc + 5) {
		branch_on_byte(t, first_guard, t->possible, true,
			       &lead_to(t, first, for_first)->entry);
		t->possible = for_second;
		return;
	}
	other = lead_to(t, second, for_second);
	otherwise = second[0] == OP_FORK ? &other->loaded : &other->entry;
	branch_on_byte(t, first_guard, t->possible, false, otherwise);
	if (!is_empty_set(for_both)) {
		bool is_early = first == pc + 5 && test_units_early(t, first, otherwise);

		lead_to(t, second, is_early ? for_first : for_both);
		pushed = new_target(t);
		branch_on_byte(t, second_guard, for_first, false, pushed);
		push_native_choice(t, &other->entry, false);
		place(t, pushed);
		t->is_loaded = true;
	}
	t->possible = for_first;
	go_on_at(t, pc, first);
}

static void translate_not(struct translator *t, const uint32_t *pc)
{
	struct target *after = &lead_to(t, t->data - pc[3], t->possible)->entry;
	struct native_set *guard = set_named(t, pc[2]);

	load_guard_byte(t);
	branch_on_byte(t, guard, t->possible, false, after);
	keep_bytes(&t->possible, &guard->bytes);
	test_units_early(t, pc + 4, after);
	remember_depth(t, pc[1]);
	push_native_choice(t, after, false);
}

static void translate_unit(struct translator *t, uint32_t test, enum direction direction)
{
	uint32_t unit = test >> 16, ignored = test >> 8 & 0xff;

	if (direction == FORWARD && unit != GUARD_END && unit < GUARD_HIGH &&
	    is_empty_set(bytes_without(t->possible, unit_guard(test)))) {
		advance(t, FORWARD);
		return;
	}
	test_for_unit(t, direction, on_failure(t));
	if (direction == BACKWARD)
		advance(t, BACKWARD);
	load_unit(t, R_A, R_POSITION);
	if (ignored)
		compute(t, SLJIT_OR, R_A, R_A, NUMBER(ignored));
	branch(t, R_A, SLJIT_NOT_EQUAL, NUMBER(unit), on_failure(t));
	if (direction == FORWARD)
		advance(t, FORWARD);
}

static void translate_peek(struct translator *t, const uint32_t *pc)
{
	enum direction direction = pc[0] & IS_BACKWARD ? BACKWARD : FORWARD;
	struct target *no = pc[0] & IS_NEGATED ? new_target(t) : on_failure(t);

	test_class(t, class_of(t, pc + 1), direction, false, no);
	if (pc[0] & IS_NEGATED) {
		jump_to(t, on_failure(t));
		place(t, no);
	}
}

static void translate_line_edge(struct translator *t, enum direction direction)
{
	static const uint32_t separators[] = { 2, 0x2028, 0x202a };
	struct target *done = new_target(t);

	test_for_unit(t, direction, done);
	test_character(t, (struct native_class){ &t->line_break_set, separators, false }, direction,
		       false, on_failure(t));
	place(t, done);
}

static void translate_boundary(struct translator *t, uint32_t instruction)
{
	static const uint32_t folded[] = { 4, 0x17f, 0x180, 0x212a, 0x212b };
	struct native_class word = { &t->word_set, instruction & IGNORES_CASE ? folded : no_others,
				     false };
	struct target *done = new_target(t), *none_after = new_target(t);
	struct target *same = instruction & IS_NEGATED ? done : on_failure(t);
	struct target *different = instruction & IS_NEGATED ? on_failure(t) : done;

	test_class(t, word, FORWARD, false, none_after);
	test_class(t, word, BACKWARD, false, different);
	jump_to(t, same);
	place(t, none_after);
	test_class(t, word, BACKWARD, false, same);
	if (different != done)
		jump_to(t, different);
	place(t, done);
}

static void translate_count(struct translator *t, const uint32_t *pc)
{
	move32(t, R_A, SLOT(pc[1], value));
	if (pc[2])
		branch(t, R_A, SLJIT_LESS, constant(t, pc[2]),
		       &lead_to(t, t->data - pc[4], t->possible)->entry);
	branch(t, R_A, SLJIT_GREATER_EQUAL, constant(t, pc[3]),
	       &lead_to(t, t->data - pc[5], t->possible)->entry);
}

static void translate_progress(struct translator *t, const uint32_t *pc)
{
	struct target *done = new_target(t);

	if (pc[3]) {
		move32(t, R_A, SLOT(pc[2], value));
		branch(t, R_A, SLJIT_LESS, constant(t, pc[3]), done);
	}
	move32(t, R_A, SLOT(pc[1], value));
	branch(t, R_A, SLJIT_EQUAL, R_POSITION, on_failure(t));
	place(t, done);
}

static void translate_match(struct translator *t)
{
	move(t, R_B, FRAME(call));
	move(t, R_B, AT(R_B, offsetof(struct regexp_call, captures)));
	move(t, R_A, FRAME(m.start));
	move32(t, AT(R_B, 0), R_A);
	move32(t, AT(R_B, sizeof(int32_t)), R_POSITION);
	for (uint32_t slot = 2; slot < 2 * t->program->group_count; slot++)
		move32(t, AT(R_B, slot * sizeof(int32_t)), SLOT(slot, value));
	move(t, R_RESULT, NUMBER(REGEXP_MATCH));
	emit_leave(t);
}

static void translate_instruction(struct translator *t, const uint32_t *pc)
{
	switch ((enum operation)(uint8_t)pc[0]) {
	case OP_EXHAUSTED:
		break;
	case OP_MATCH:
		translate_match(t);
		break;
	case OP_UNIT:
		translate_unit(t, pc[0], FORWARD);
		break;
	case OP_UNIT_BACK:
		translate_unit(t, pc[0], BACKWARD);
		break;
	case OP_UNITS:
		if (!t->has_tested_units)
			test_units(t, pc + 2, pc[1], on_failure(t));
		t->has_tested_units = false;
		advance(t, pc[1]);
		break;
	case OP_CLASS:
		test_class(t, class_of(t, pc + 1), FORWARD, true, on_failure(t));
		break;
	case OP_CLASS_BACK:
		test_class(t, class_of(t, pc + 1), BACKWARD, true, on_failure(t));
		break;
	case OP_PEEK:
		translate_peek(t, pc);
		break;
	case OP_SPAN:
		translate_span(t, pc);
		break;
	case OP_RETREAT:
		translate_retreat(t, pc);
		break;
	case OP_LAZY_SPAN:
		translate_lazy_span(t, pc);
		break;
	case OP_JUMP:
		go_on_at(t, pc, t->data - pc[1]);
		break;
	case OP_FORK:
		translate_fork(t, pc);
		break;
	case OP_COMMIT:
		compute(t, SLJIT_ADD, R_TOP, FRAME(m.stack), NUMBER(ENTRY_SIZE));
		begin_era(t);
		break;
	case OP_SAVE:
		if (!t->slots[pc[1]].is_always_set)
			push_old_value(t, pc[1]);
		move32(t, SLOT(pc[1], value), R_POSITION);
		break;
	case OP_CLEAR:
		translate_clear(t, pc);
		break;
	case OP_ZERO:
		/* Only an outer loop can leave a choice that reads the old count. */
		if (t->is_in_loop)
			push_old_value(t, pc[1]);
		move32(t, SLOT(pc[1], value), NUMBER(0));
		break;
	case OP_COUNT:
		translate_count(t, pc);
		break;
	case OP_INCREMENT:
		spend_turn(t);
		push_old_value(t, pc[1]);
		compute(t, SLJIT_ADD32, SLOT(pc[1], value), SLOT(pc[1], value), NUMBER(1));
		go_on_at(t, pc, t->data - pc[2]);
		break;
	case OP_PROGRESS:
		translate_progress(t, pc);
		break;
	case OP_TEXT_START:
		branch(t, R_POSITION, SLJIT_NOT_EQUAL, NUMBER(0), on_failure(t));
		break;
	case OP_TEXT_END:
		branch(t, R_POSITION, SLJIT_LESS, R_LENGTH, on_failure(t));
		break;
	case OP_LINE_START:
		translate_line_edge(t, BACKWARD);
		break;
	case OP_LINE_END:
		translate_line_edge(t, FORWARD);
		break;
	case OP_BOUNDARY:
		translate_boundary(t, pc[0]);
		break;
	case OP_REFERENCE:
		translate_reference(t, pc);
		break;
	case OP_LOOK:
		remember_depth(t, pc[1]);
		move32(t, SLOT(pc[1] + 1, value), R_POSITION);
		break;
	case OP_LOOK_END:
		return_to_depth(t, pc[1], false);
		move32(t, R_POSITION, SLOT(pc[1] + 1, value));
		forget_byte(t);
		begin_era(t);
		break;
	case OP_NOT:
		translate_not(t, pc);
		break;
	case OP_NOT_END:
		return_to_depth(t, pc[1], true);
		fail_here(t);
		break;
	}
}

static void translate_instructions(struct translator *t)
{
	const uint32_t *loop_end = NULL;

	for (const uint32_t *pc = t->program->words;
	     pc < t->data && !sljit_get_compiler_error(t->compiler); pc += instruction_length(pc)) {
		struct junction *junction = t->junctions[pc - t->program->words];

		loop_end = loops_end(t, pc, loop_end);
		t->is_in_loop = loop_end;
		if (junction) {
			place(t, &junction->entry);
			add_bytes(&t->possible, &junction->possible);
		}
		translate_instruction(t, pc);
	}
}

/* Most calls fail on their first character, so that is tested before anything is set up. */
static void emit_entry(struct translator *t, struct target *none)
{
	const struct regexp_program *program = t->program;
	struct native_set *guard = set_named(t, program->first_guard);

	sljit_emit_enter(t->compiler, 0, SLJIT_ARGS4(W, P, W, W, P), SCRATCH_REGISTERS,
			 SAVED_REGISTERS, SLOT(program->slot_count, value).word);
	move(t, FRAME(call), R_DATA);
	move(t, R_DATA, AT(R_DATA, offsetof(struct regexp_call, data)));
	if (!t->is_sticky && program->tail_length != UNBOUNDED) {
		struct operand tail = constant(t, program->tail_length);

		compute(t, SLJIT_SUB, R_A, R_LENGTH, tail);
		compute(t, SLJIT_ADD, R_B, R_POSITION, tail);
		move_if_less(t, R_B, R_LENGTH, R_POSITION, R_A);
	}
	leave_pair(t, BACKWARD);
	if (!t->is_sticky) {
		search_for_start(t, none);
		return;
	}
	forget_byte(t);
	load_guard_byte(t);
	branch_on_byte(t, guard, ALL_BYTES, false, none);
	t->possible = guard->bytes;
}

/* @bottom is the stack's lowest choice, which stays there for the next start. */
static void emit_next_start(struct translator *t, struct target *bottom, struct target *attempt)
{
	struct target *none = new_target(t);

	place(t, bottom);
	if (t->uses_stack && !t->is_sticky)
		add_to(t, R_TOP, ENTRY_SIZE);
	place(t, &t->exhausted);
	if (!t->is_sticky) {
		spend_turn(t);
		compute(t, SLJIT_ADD, R_POSITION, FRAME(m.start), NUMBER(1));
		if (t->has_leading_span)
			move_if_less(t, R_POSITION, FRAME(m.next_start), R_POSITION,
				     FRAME(m.next_start));
		branch(t, R_POSITION, SLJIT_GREATER, R_LENGTH, none);
		leave_pair(t, FORWARD);
		search_for_start(t, none);
		jump_to(t, attempt);
	}
	place(t, none);
	move(t, R_RESULT, NUMBER(REGEXP_OK));
	if (t->stack_may_grow)
		jump_to(t, &t->leave);
}

static void emit_detours(struct translator *t)
{
	for (struct detour *detour = t->detours; detour && !sljit_get_compiler_error(t->compiler);
	     detour = detour->next) {
		place(t, &detour->entry);
		if (detour->kind == TEST_HIGH_CHARACTER) {
			test_high_character(t, detour);
			continue;
		}
		if (detour->kind == CALL_ROUTINE) {
			call_routine(t, detour->other);
		} else {
			add_to(t, R_TOP, -ENTRY_SIZE);
			move32(t, R_OTHER, ENTRY(0, value));
		}
		jump_to(t, detour->back);
	}
}

static void translate_program(struct translator *t)
{
	struct target *none = new_target(t), *bottom = new_target(t), *attempt = new_target(t);

	emit_entry(t, none);
	set_up_state(t, bottom);
	if (!t->is_sticky)
		place(t, attempt);
	move(t, FRAME(m.start), R_POSITION);
	translate_instructions(t);
	emit_next_start(t, bottom, attempt);
	place(t, none);
	sljit_emit_return(t->compiler, SLJIT_MOV, SLJIT_IMM, REGEXP_OK);
	if (t->uses_stack)
		emit_backtrack(t);
	emit_detours(t);
	emit_character_routines(t);
	emit_state_routines(t);
}

struct regexp_native *regexp_translate(const struct regexp_program *program, bool is_sticky,
				       struct sljit_compiler *compiler)
{
	struct translator t = { .compiler = compiler,
				.program = program,
				.data = program->words + program->code_length,
				.is_wide = program->encoding != LATIN1,
				.is_sticky = is_sticky || program->is_anchored };
	size_t junctions_size = program->code_length * sizeof(void *);
	size_t sets_size = count_sets(program) * sizeof(*t.sets);
	size_t size = junctions_size + sets_size + program->slot_count * sizeof(*t.slots);
	struct regexp_native *native = NULL;
	void *rt = sljit_compiler_get_allocator_data(compiler);
	char *memory;

	if (program->code_length > REGEXP_MAX_NATIVE_WORDS ||
	    program->slot_count > REGEXP_MAX_NATIVE_SLOTS)
		return NULL;
	memory = js_backend_realloc(rt, NULL, size);
	if (!memory)
		return NULL;
	t.junctions = (struct junction **)memset(memory, 0, size);
	t.sets = (struct native_set *)(memory + junctions_size);
	t.slots = (struct slot_use *)(memory + junctions_size + sets_size);
	dbuf_init2(&t.constants, rt, js_backend_realloc);
	dbuf_init2(&t.tables, rt, js_backend_realloc);
	dbuf_init2(&t.addresses, rt, js_backend_realloc);

	if (survey(&t)) {
		translate_program(&t);
		native = collect_data(&t, rt);
	}
	free_buffer(&t.constants);
	free_buffer(&t.tables);
	free_buffer(&t.addresses);
	js_backend_realloc(rt, memory, 0);
	return native;
}
