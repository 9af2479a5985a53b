/* Learns, before any code is emitted, where a program loops and how much state it needs. */
#include "engine/regexp/native/translator.h"

static uint32_t instruction_length(const uint32_t *pc)
{
	static const uint8_t operands[OP_NOT_END + 1] = {
		[OP_CLASS] = 2,	    [OP_CLASS_BACK] = 2, [OP_PEEK] = 2,	     [OP_SPAN] = 4,
		[OP_RETREAT] = 1,   [OP_LAZY_SPAN] = 3,	 [OP_JUMP] = 1,	     [OP_FORK] = 4,
		[OP_SAVE] = 1,	    [OP_CLEAR] = 2,	 [OP_ZERO] = 1,	     [OP_COUNT] = 5,
		[OP_INCREMENT] = 2, [OP_PROGRESS] = 3,	 [OP_REFERENCE] = 1, [OP_LOOK] = 1,
		[OP_LOOK_END] = 1,  [OP_NOT] = 3,	 [OP_NOT_END] = 1,
	};

	return (uint8_t)pc[0] == OP_UNITS ? 2 + pc[1] : 1u + operands[(uint8_t)pc[0]];
}

static struct junction *junction_at(struct translator *t, const uint32_t *pc)
{
	struct junction **junction = &t->junctions[pc - t->program->words];

	if (!*junction)
		*junction = allocate_small(t, sizeof(**junction));
	return *junction;
}

/* The lowest address that the instruction may go on at, which is the furthest forwards. */
static uint32_t furthest_address(const uint32_t *pc)
{
	switch ((uint8_t)pc[0]) {
	case OP_JUMP:
		return pc[1];
	case OP_FORK:
		return min_uint32(pc[2], pc[4]);
	case OP_COUNT:
		return pc[5];
	case OP_NOT:
		return pc[3];
	default:
		return UINT32_MAX;
	}
}

/* Returns whether the way from @pc to @address, on which @possible holds, closes a loop. */
static bool note_loop(struct translator *t, const uint32_t *pc, uint32_t address,
		      struct byte_set possible)
{
	struct junction *head;

	if (t->data - address > pc)
		return false;
	head = junction_at(t, t->data - address);
	add_bytes(&head->possible, &possible);
	head->loop_end = pc;
	return true;
}

/* Returns the program's length in words, with two for each slot that an OP_CLEAR covers. */
static uint64_t survey_paths(struct translator *t)
{
	uint64_t weight = t->program->code_length;
	uint32_t entries = 1;
	bool has_loop = false;

	for (const uint32_t *pc = t->program->words; pc < t->data; pc += instruction_length(pc)) {
		switch ((uint8_t)pc[0]) {
		case OP_FORK:
			has_loop |= note_loop(t, pc, pc[2], set_named(t, pc[1])->bytes);
			has_loop |= note_loop(t, pc, pc[4], ALL_BYTES);
			t->uses_stack = true;
			entries++;
			break;
		case OP_INCREMENT:
			has_loop |= note_loop(t, pc, pc[2], ALL_BYTES);
			break;
		case OP_RETREAT:
		case OP_LAZY_SPAN:
		case OP_LOOK:
		case OP_NOT:
			t->uses_stack = true;
			entries += 2;
			break;
		case OP_SAVE:
			entries++;
			break;
		case OP_CLEAR:
			weight += 2 * (uint64_t)(pc[2] - pc[1] + 1);
			break;
		case OP_SPAN:
			t->has_leading_span |= pc[0] & IS_LEADING;
			break;
		case OP_REFERENCE:
			t->uses_stack = t->has_references = true;
			break;
		default:
			break;
		}
	}
	t->stack_may_grow = t->uses_stack && (has_loop || entries > INLINE_ENTRIES);
	return weight;
}

/* Returns the last instruction of the loops that are open at @pc, given those before it. */
static const uint32_t *loops_end(const struct translator *t, const uint32_t *pc,
				 const uint32_t *before)
{
	const struct junction *junction = t->junctions[pc - t->program->words];

	if (before && before < pc)
		before = NULL;
	if (junction && junction->loop_end && (!before || junction->loop_end > before))
		return junction->loop_end;
	return before;
}

/* A reference could see a value that was set on a path that failed, so then all are restored. */
static void survey_slots(struct translator *t)
{
	uint32_t skipped_to = t->program->code_length;
	const uint32_t *loop_end = NULL;

	for (const uint32_t *pc = t->program->words; pc < t->data; pc += instruction_length(pc)) {
		uint8_t operation = pc[0];

		loop_end = loops_end(t, pc, loop_end);
		if (loop_end && (operation == OP_SAVE || operation == OP_INCREMENT))
			t->uses_eras = t->slots[pc[1]].is_repeated = true;
		else if (operation == OP_SAVE && pc >= t->data - skipped_to && !t->has_references)
			t->slots[pc[1]].is_always_set = true;
		skipped_to = min_uint32(skipped_to, furthest_address(pc));
	}
}

static uint32_t count_sets(const struct regexp_program *program)
{
	size_t words = (size_t)program->code_length + program->data_length;

	return (program->size - sizeof(*program) - words * sizeof(uint32_t)) / 256 * 8;
}

static void read_sets(struct translator *t)
{
	const uint8_t *tables = (const uint8_t *)(t->data + t->program->data_length);

	for (size_t set = 0; set < count_sets(t->program); set++) {
		for (size_t i = 0; i < 256; i += 8) {
			/* Gathers the lowest bits of eight little-endian bytes. */
			uint64_t bits = get_u64(tables + set / 8 * 256 + i) >> set % 8;

			bits = (bits & 0x0101010101010101) * 0x0102040810204080 >> 56;
			t->sets[set].bytes.bits[i / 64] |= bits << i % 64;
		}
	}
	for (unsigned byte = '0'; byte <= 'z'; byte++) {
		if (lre_is_word_byte(byte))
			add_byte(&t->word_set.bytes, byte);
	}
	add_byte(&t->line_break_set.bytes, '\n');
	add_byte(&t->line_break_set.bytes, '\r');
	t->in_line_set.bytes = other_bytes(&t->line_break_set.bytes);
}

/* Returns false if the program is too large, or there is no memory. */
static bool survey(struct translator *t)
{
	uint64_t weight;

	read_sets(t);
	weight = survey_paths(t);
	if (weight > REGEXP_MAX_NATIVE_WORDS || sljit_get_compiler_error(t->compiler))
		return false;
	t->turn_cost = (1 + weight / WORDS_IN_STEP) * UNITS_IN_STEP;
	survey_slots(t);
	if (!t->is_sticky)
		survey_prefix(t);
	return true;
}
