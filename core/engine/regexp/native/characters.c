/* Emits the tests of the text: guards, classes and literal units. */
#include "engine/regexp/native/translator.h"

#define MAX_COMPARED_POINTS 4
#define HIGH_SURROGATES 0xd800
#define LOW_SURROGATES 0xdc00
#define SURROGATES_IN_HALF 0x400

static const uint32_t no_others[] = { 0 }, all_others[] = { 1, 256 };

static struct native_class class_of(struct translator *t, const uint32_t *operands)
{
	const uint32_t *others = t->is_wide ? t->data + operands[1] : no_others;
	bool reaches_surrogates = others[0] % 2 || others[others[0]] > HIGH_SURROGATES;

	return (struct native_class){ set_named(t, operands[0]), others,
				      t->program->encoding == CODE_POINTS && reaches_surrogates };
}

static void load_guard_byte(struct translator *t)
{
	struct target *end = NULL;

	if (t->is_loaded)
		return;
	if (set_has(&t->possible, GUARD_END)) {
		end = new_target(t);
		move(t, R_CHAR, NUMBER(GUARD_END));
		branch(t, R_POSITION, SLJIT_GREATER_EQUAL, R_LENGTH, end);
	}
	load_unit(t, R_CHAR, R_POSITION);
	if (t->is_wide && set_has(&t->possible, GUARD_HIGH)) {
		move(t, R_A, NUMBER(GUARD_HIGH));
		move_if_less(t, R_A, R_CHAR, R_CHAR, R_A);
	}
	if (end)
		place(t, end);
	t->is_loaded = true;
}

/* Emits nothing and returns false, unless one comparison can tell @inside from @outside. */
static bool branch_on_range(struct translator *t, const struct byte_set *inside,
			    const struct byte_set *outside, bool if_inside, struct target *target)
{
	unsigned first = next_member(inside, 0), end = next_member(outside, first);
	sljit_s32 negation = !if_inside;

	if (next_member(inside, end) < 256)
		return false;
	if (next_member(inside, first + 1) == 256) {
		branch(t, R_CHAR, SLJIT_EQUAL ^ negation, NUMBER(first), target);
	} else if (end == 256) {
		branch(t, R_CHAR, SLJIT_GREATER_EQUAL ^ negation, NUMBER(first), target);
	} else if (next_member(outside, 0) == end) {
		branch(t, R_CHAR, SLJIT_LESS ^ negation, NUMBER(end), target);
	} else {
		compute(t, SLJIT_SUB, R_A, R_CHAR, NUMBER(first));
		branch(t, R_A, SLJIT_LESS ^ negation, NUMBER(end - first), target);
	}
	return true;
}

static void put_in_table(struct translator *t, struct native_set *set)
{
	uint32_t *entries;

	if (!t->next_bit) {
		if (!add_table(t, &t->open_table))
			return;
		t->next_bit = 1;
	}
	set->table = t->open_table;
	set->bit = t->next_bit;
	t->next_bit <<= 1;
	entries = (uint32_t *)t->tables.buf + (size_t)256 * set->table;
	for (int i = 0; i < 4; i++) {
		for (uint64_t rest = set->bytes.bits[i]; rest; rest &= rest - 1)
			entries[64 * i + ctz64(rest)] |= set->bit;
	}
}

/* R_CHAR holds one of the @possible bytes, and keeps it. */
static void branch_on_byte(struct translator *t, struct native_set *set, struct byte_set possible,
			   bool if_member, struct target *target)
{
	struct byte_set members = bytes_in_both(possible, set->bytes);
	struct byte_set others = bytes_without(possible, set->bytes);

	if (is_empty_set(if_member ? members : others))
		return;
	if (is_empty_set(if_member ? others : members)) {
		jump_to(t, target);
		return;
	}
	if (branch_on_range(t, &members, &others, if_member, target) ||
	    branch_on_range(t, &others, &members, !if_member, target))
		return;
	if (!set->bit)
		put_in_table(t, set);
	set_flags(t, SLJIT_AND32 | SLJIT_SET_Z, table_entry_for_char(t, set->table),
		  NUMBER((int32_t)set->bit));
	jump_if(t, if_member ? SLJIT_NOT_ZERO : SLJIT_ZERO, target);
}

/* There must be a unit in that direction. The position is unchanged at @no. */
static void test_character(struct translator *t, struct native_class class,
			   enum direction direction, bool moves, struct target *no)
{
	struct byte_set possible = direction == FORWARD ? t->possible : ALL_BYTES;
	bool may_be_high = t->is_wide && set_has(&possible, GUARD_HIGH);
	struct detour *high = NULL;

	if (direction == BACKWARD) {
		compute(t, SLJIT_SUB, R_A, R_POSITION, NUMBER(1));
		load_unit(t, R_CHAR, R_A);
		t->is_loaded = false;
	} else if (may_be_high ||
		   (!t->is_loaded && !is_empty_set(bytes_without(possible, class.set->bytes)))) {
		load_unit(t, R_CHAR, R_POSITION);
		t->is_loaded = false;
	}
	if (may_be_high && class.others[0]) {
		high = new_detour(t, TEST_HIGH_CHARACTER);
		high->back = new_target(t);
		high->other = no;
		high->class = class;
		high->direction = direction;
		high->moves = moves;
	}
	if (may_be_high)
		branch(t, R_CHAR, SLJIT_GREATER, NUMBER(255), high ? &high->entry : no);
	branch_on_byte(t, class.set, possible, false, no);
	if (high)
		place(t, high->back);
	if (moves)
		advance(t, direction);
}

static void test_for_unit(struct translator *t, enum direction direction, struct target *no)
{
	if (direction == BACKWARD)
		branch(t, R_POSITION, SLJIT_EQUAL, NUMBER(0), no);
	else if (set_has(&t->possible, GUARD_END))
		branch(t, R_POSITION, SLJIT_GREATER_EQUAL, R_LENGTH, no);
}

static void test_class(struct translator *t, struct native_class class, enum direction direction,
		       bool moves, struct target *no)
{
	test_for_unit(t, direction, no);
	test_character(t, class, direction, moves, no);
}

/* The unit in R_CHAR is above 255. If it is half of a pair, this moves over the other half. */
static void test_high_character(struct translator *t, const struct detour *detour)
{
	const uint32_t *others = detour->class.others;
	bool may_move = detour->moves && detour->class.has_pairs;
	struct target *yes = may_move ? new_target(t) : detour->back;

	if (detour->class.has_pairs)
		call_routine(t, detour->direction == FORWARD ? &t->join_next : &t->join_previous);
	if (others[0] > MAX_COMPARED_POINTS) {
		move(t, R_A, NUMBER(others));
		call_routine(t, &t->search_points);
		branch(t, R_B, SLJIT_EQUAL, NUMBER(0), detour->other);
	} else {
		for (uint32_t i = 1; i <= others[0]; i++) {
			if (others[i] > 256)
				branch(t, R_CHAR, SLJIT_LESS, constant(t, others[i]),
				       i % 2 ? detour->other : yes);
		}
		if (others[0] % 2 == 0)
			jump_to(t, detour->other);
	}
	if (may_move) {
		place(t, yes);
		branch(t, R_CHAR, SLJIT_LESS_EQUAL, NUMBER(0xffff), detour->back);
		add_to(t, R_POSITION, detour->direction);
	}
	jump_to(t, detour->back);
}

/* Compares the @size bytes at @offset from R_B with as many of @tests as they hold. */
static void test_word(struct translator *t, const uint32_t *tests, size_t offset, size_t size,
		      struct target *no)
{
	static const sljit_s32 loads[] = { SLJIT_MOV_U8, SLJIT_MOV_U16, SLJIT_MOV_U32, SLJIT_MOV };
	uint64_t wanted = 0, ignored = 0;

	for (size_t byte = 0; byte < size; byte += 1 + t->is_wide) {
		uint64_t test = tests[(offset + byte) >> t->is_wide];

		wanted |= test >> 16 << 8 * byte;
		ignored |= (test >> 8 & 0xff) << 8 * byte;
	}
	move_as(t, loads[ctz32(size)], R_A, AT(R_B, offset));
	if (ignored)
		compute(t, SLJIT_OR, R_A, R_A, constant(t, ignored));
	branch(t, R_A, SLJIT_NOT_EQUAL, constant(t, wanted), no);
}

/* Leaves the position and R_CHAR as they are. The last word may overlap the one before it. */
static void test_units(struct translator *t, const uint32_t *tests, uint32_t count,
		       struct target *no)
{
	size_t total = (size_t)count << t->is_wide, size = 8;

	for (uint32_t i = 0; i < count; i++) {
		if (!t->is_wide && tests[i] >> 16 > 255) {
			jump_to(t, no);
			return;
		}
	}
	compute(t, SLJIT_ADD, R_B, R_POSITION, NUMBER(count));
	branch(t, R_B, SLJIT_GREATER, R_LENGTH, no);
	compute(t, SLJIT_ADD, R_B, R_TEXT, R_POSITION);
	if (t->is_wide)
		compute(t, SLJIT_ADD, R_B, R_B, R_POSITION);
	while (size > total)
		size /= 2;
	for (size_t offset = 0; offset < total; offset += size)
		test_word(t, tests, offset + size > total ? total - size : offset, size, no);
}

/* Leaves in R_A how far @unit is into the half of the surrogates that starts at @half. */
static void test_surrogate(struct translator *t, struct operand unit, uint32_t half,
			   struct target *no)
{
	compute(t, SLJIT_SUB, R_A, unit, NUMBER(half));
	branch(t, R_A, SLJIT_GREATER_EQUAL, NUMBER(SURROGATES_IN_HALF), no);
}

/* The same for the unit at @offset from the position, which may be outside the text. */
static void test_surrogate_at(struct translator *t, int offset, uint32_t half, struct target *no)
{
	compute(t, SLJIT_ADD, R_A, R_POSITION, NUMBER(offset));
	branch(t, R_A, SLJIT_GREATER_EQUAL, R_LENGTH, no);
	load_unit(t, R_A, R_A);
	test_surrogate(t, R_A, half, no);
}

/* Moves the position, if it is between the halves of a pair. */
static void leave_pair(struct translator *t, enum direction direction)
{
	struct target *done;

	if (t->program->encoding != CODE_POINTS)
		return;
	done = new_target(t);
	test_surrogate_at(t, 0, LOW_SURROGATES, done);
	test_surrogate_at(t, -1, HIGH_SURROGATES, done);
	advance(t, direction);
	place(t, done);
}

/* R_CHAR has the unit next to the position, and gets the whole character. */
static void emit_join(struct translator *t, enum direction direction)
{
	struct target *done = new_target(t);

	if (direction == FORWARD) {
		test_surrogate(t, R_CHAR, HIGH_SURROGATES, done);
		test_surrogate_at(t, 1, LOW_SURROGATES, done);
		add_to(t, R_CHAR, -HIGH_SURROGATES);
		compute(t, SLJIT_SHL, R_CHAR, R_CHAR, NUMBER(10));
	} else {
		test_surrogate(t, R_CHAR, LOW_SURROGATES, done);
		test_surrogate_at(t, -2, HIGH_SURROGATES, done);
		add_to(t, R_CHAR, -LOW_SURROGATES);
		compute(t, SLJIT_SHL, R_A, R_A, NUMBER(10));
	}
	compute(t, SLJIT_ADD, R_CHAR, R_CHAR, R_A);
	add_to(t, R_CHAR, 0x10000);
	place(t, done);
	end_routine(t);
}

/*
 * Sets R_B to whether the list of points at R_A has R_CHAR. On the way, the number of points at or
 * below R_CHAR is from R_B to R_B + R_C.
 */
static void emit_point_search(struct translator *t)
{
	struct target *halve = new_target(t);

	move(t, R_B, NUMBER(0));
	move32(t, R_C, AT(R_A, 0));
	place(t, halve);
	compute(t, SLJIT_ADD, R_D, R_B, R_C);
	compute(t, SLJIT_LSHR, R_C, R_C, NUMBER(1));
	compute(t, SLJIT_SUB, R_D, R_D, R_C);
	set_flags(t, SLJIT_SUB32 | SLJIT_SET_LESS_EQUAL, INDEXED(R_A, R_D, 2), R_CHAR);
	sljit_emit_select(t->compiler, SLJIT_LESS_EQUAL, R_B.kind, R_D.kind, 0, R_B.kind);
	branch(t, R_C, SLJIT_NOT_EQUAL, NUMBER(0), halve);
	compute(t, SLJIT_AND, R_B, R_B, NUMBER(1));
	end_routine(t);
}

static void emit_character_routines(struct translator *t)
{
	if (begin_routine(t, &t->join_next))
		emit_join(t, FORWARD);
	if (begin_routine(t, &t->join_previous))
		emit_join(t, BACKWARD);
	if (begin_routine(t, &t->search_points))
		emit_point_search(t);
}
