/*
 * Works out which bytes each of a match's first units may be, so that the search for a start can look
 * for the rarest. It follows all paths at once, with one bit for each offset that a path may be at.
 */
#include "engine/regexp/native/translator.h"

/* Nothing is known from the lowest of @offsets on, if there is one. */
static void cut_prefix(struct match_prefix *prefix, uint32_t offsets)
{
	prefix->length = ctz32(offsets | 1 << prefix->length);
}

/* Returns the offsets after one more unit. */
static uint8_t add_to_prefix(struct match_prefix *prefix, uint8_t offsets, struct byte_set bytes)
{
	for (uint32_t rest = offsets; rest; rest &= rest - 1)
		add_bytes(&prefix->units[ctz32(rest)], &bytes);
	return offsets << 1;
}

static uint8_t add_run_to_prefix(struct translator *t, uint8_t offsets, const uint32_t *operands,
				 uint32_t min, uint32_t max)
{
	struct native_class class = class_of(t, operands);
	struct byte_set bytes = class.set->bytes;
	uint8_t after = min ? 0 : offsets;

	if (class.others[0])
		add_byte(&bytes, GUARD_HIGH);
	if (class.has_pairs)
		cut_prefix(&t->prefix, offsets << 1);
	for (uint32_t count = 1; offsets && count <= max; count++) {
		offsets = add_to_prefix(&t->prefix, offsets, bytes);
		after |= count >= min ? offsets : 0;
	}
	return after;
}

/* Returns @offsets if @address is that of the next instruction. A loop is not followed round. */
static uint8_t follow(struct translator *t, const uint32_t *pc, uint32_t address, uint8_t offsets)
{
	const uint32_t *target = t->data - address;

	if (target == pc + instruction_length(pc))
		return offsets;
	if (target <= pc)
		cut_prefix(&t->prefix, offsets);
	else
		junction_at(t, target)->offsets |= offsets;
	return 0;
}

/* Returns the offsets at which the next instruction is reached from this one. */
static uint8_t step_prefix(struct translator *t, const uint32_t *pc, uint8_t offsets)
{
	switch ((enum operation)(uint8_t)pc[0]) {
	case OP_UNIT:
		return add_to_prefix(&t->prefix, offsets, unit_guard(pc[0]));
	case OP_UNITS:
		for (uint32_t i = 0; offsets && i < pc[1]; i++)
			offsets = add_to_prefix(&t->prefix, offsets, unit_guard(pc[2 + i]));
		return offsets;
	case OP_CLASS:
		return add_run_to_prefix(t, offsets, pc + 1, 1, 1);
	case OP_SPAN:
		return add_run_to_prefix(t, offsets, pc + 1, pc[3], pc[4]);
	case OP_LAZY_SPAN:
		return add_run_to_prefix(t, offsets, pc + 1, 0, UNBOUNDED);
	case OP_JUMP:
		return follow(t, pc, pc[1], offsets);
	case OP_FORK:
		return follow(t, pc, pc[2], offsets) | follow(t, pc, pc[4], offsets);
	case OP_COUNT:
		follow(t, pc, pc[4], offsets);
		follow(t, pc, pc[5], offsets);
		return offsets;
	case OP_NOT:
		return follow(t, pc, pc[3], offsets);
	case OP_PEEK:
	case OP_RETREAT:
	case OP_COMMIT:
	case OP_SAVE:
	case OP_CLEAR:
	case OP_ZERO:
	case OP_PROGRESS:
	case OP_TEXT_START:
	case OP_TEXT_END:
	case OP_LINE_START:
	case OP_LINE_END:
	case OP_BOUNDARY:
		return offsets;
	default:
		cut_prefix(&t->prefix, offsets);
		return 0;
	}
}

static void survey_prefix(struct translator *t)
{
	const uint32_t *pc = t->program->words;
	uint8_t offsets = 1;

	while (pc[0] == OP_SAVE)
		pc += instruction_length(pc);
	t->prefix = (struct match_prefix){ .length = MAX_PREFIX,
					   .starts_line = pc[0] == OP_LINE_START };
	for (; pc < t->data; pc += instruction_length(pc)) {
		const struct junction *junction = t->junctions[pc - t->program->words];

		offsets |= junction ? junction->offsets : 0;
		if (offsets)
			offsets = step_prefix(t, pc, offsets);
	}
}
