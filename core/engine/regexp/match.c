/* Runs a compiled pattern, by backtracking. */
#include "engine/regexp/matcher.h"
#include "engine/regexp/text.h"

#define INLINE_SLOTS 48
#define STEPS_IN_CALL 4

static bool is_group_set(const struct matcher *m, uint32_t group)
{
	return m->slots[2 * group].value >= 0 && m->slots[2 * group + 1].value >= 0;
}

/* Returns the position after the OP_REFERENCE at @pc, or -1. */
static no_inline ptrdiff_t match_reference(struct matcher *m, struct subject s, const uint32_t *pc,
					   size_t position)
{
	const struct group_name *names = (const void *)(s.data + m->program->names);
	size_t from, end, start, index;
	uint32_t group = pc[1];

	while (!is_group_set(m, group)) {
		m->steps_left--;
		group = pc[0] & BY_NAME ? names[group].namesake : 0;
		if (!group)
			return position;
	}
	from = m->slots[2 * group].value;
	end = m->slots[2 * group + 1].value;
	if (end - from > (pc[0] & IS_BACKWARD ? position : s.length - position))
		return -1;
	index = start = pc[0] & IS_BACKWARD ? position - (end - from) : position;
	if (splits_pair(s, start))
		return -1;
	/* The cases of a character are all of one length. */
	for (; from < end && index < s.length; m->steps_left--) {
		uint32_t wanted = read_forward(s, &from), found = read_forward(s, &index);
		bool is_unicode = m->program->is_unicode;

		if (wanted != found &&
		    (!(pc[0] & IGNORES_CASE) ||
		     lre_canonicalize(wanted, is_unicode) != lre_canonicalize(found, is_unicode)))
			return -1;
	}
	return pc[0] & IS_BACKWARD ? start : index;
}

/* The end of the shortest run that the OP_SPAN at @span accepts from @start, or beyond @end. */
SPECIALIZED size_t shortest_run_end(struct subject s, const uint32_t *span, size_t start,
				    size_t end)
{
	size_t index = start + span[3];

	if (s.encoding != CODE_POINTS || index > end)
		return index;
	index = start;
	for (uint32_t count = span[3]; count; count--) {
		if (index == end)
			return end + 1;
		read_forward(s, &index);
	}
	return index;
}

/* Chooses the next start after a failure. Returns false if there is none. */
SPECIALIZED bool advance_start(struct matcher *m, struct subject s)
{
	size_t next = m->next_start > m->start ? m->next_start : m->start + 1;

	if (m->is_sticky || next > s.length)
		return false;
	m->start = find_start(s, m->program, next);
	return m->start <= s.length;
}

/* Each case either continues with the next instruction, or breaks to backtrack. */
SPECIALIZED enum regexp_status run(struct matcher *m, struct subject s)
{
	const uint32_t *pc = m->program->words;
	struct regexp_entry *top = m->stack + 1;
	size_t position = m->start, other, byte;
	ptrdiff_t after;

	for (;;) {
		switch ((enum operation)(uint8_t)pc[0]) {
		case OP_EXHAUSTED:
			if (!advance_start(m, s))
				return REGEXP_OK;
			top++;
			position = m->start;
			pc = m->program->words;
			continue;
		case OP_MATCH:
			m->slots[0].value = m->start;
			m->slots[1].value = position;
			return REGEXP_MATCH;
		case OP_UNIT:
			if (position == s.length || !passes_test(unit_at(s, position++), *pc++))
				break;
			continue;
		case OP_UNIT_BACK:
			if (!position || !passes_test(unit_at(s, --position), *pc++))
				break;
			continue;
		case OP_UNITS:
			other = position + pc[1];
			if (other > s.length)
				break;
			for (pc += 2; position < other && passes_test(unit_at(s, position), *pc);
			     pc++)
				position++;
			if (position < other)
				break;
			continue;
		case OP_CLASS:
			if (!take_forward(s, pc + 1, &position))
				break;
			pc += 3;
			continue;
		case OP_CLASS_BACK:
			if (!take_backward(s, pc + 1, &position))
				break;
			pc += 3;
			continue;
		case OP_PEEK:
			other = position;
			if ((pc[0] & IS_BACKWARD ?
				     take_backward(s, pc + 1, &other) :
				     take_forward(s, pc + 1, &other)) == !!(pc[0] & IS_NEGATED))
				break;
			pc += 3;
			continue;
		case OP_SPAN:
			other = position;
			position = find_run_end(s, pc, position, pc[4]);
			if (!count_work(m, position - other))
				return m->failure;
			if (pc[0] & IS_LEADING)
				m->next_start = position;
			other = shortest_run_end(s, pc, other, position);
			if (other > position)
				break;
			pc += 5;
			if (pc[-5] & GIVES_BACK)
				goto retreat;
			continue;
		case OP_RETREAT:
			/* The entry under the span's choice has the end of its shortest run. */
			other = (--top)->value;
			read_backward(s, &position);
retreat:
			while (position > other && !has_byte(s, pc[1], guard_byte(s, position)))
				read_backward(s, &position);
			if (position > other) {
				if (!make_room(m, &top))
					return m->failure;
				*top++ = (struct regexp_entry){ -SPARE_SLOT, other };
				*top++ = (struct regexp_entry){ s.data - pc, position };
				m->era++;
			}
			pc += 2;
			continue;
		case OP_LAZY_SPAN:
			other = position;
			while (!has_byte(s, pc[3], guard_byte(s, position))) {
				if (!take_forward(s, pc + 1, &position)) {
					m->steps_left -= (position - other) / UNITS_IN_STEP;
					goto backtrack;
				}
			}
			if (!count_work(m, position - other))
				return m->failure;
			other = position;
			if (take_forward(s, pc + 1, &other) &&
			    !push_choice(m, &top, s.data - pc, other))
				return m->failure;
			pc += 4;
			continue;
		case OP_JUMP:
			pc = s.data - pc[1];
			continue;
		case OP_FORK:
			if (!take_turn(m))
				return m->failure;
			byte = guard_byte(s, position);
			while (!has_byte(s, pc[1], byte)) {
				pc = s.data - pc[4];
				if (pc[0] != OP_FORK)
					goto next;
			}
			if (has_byte(s, pc[3], byte) && !push_choice(m, &top, pc[4], position))
				return m->failure;
			pc = s.data - pc[2];
			continue;
		case OP_COMMIT:
			top = m->stack + 1;
			m->era++;
			pc++;
			continue;
		case OP_SAVE:
			if (!set_slot(m, &top, pc[1], position))
				return m->failure;
			pc += 2;
			continue;
		case OP_CLEAR:
			for (uint32_t slot = pc[1]; slot <= pc[2]; slot++) {
				if (m->slots[slot].value >= 0 && !set_slot(m, &top, slot, -1))
					return m->failure;
			}
			if (!count_work(m, pc[2] - pc[1]))
				return m->failure;
			pc += 3;
			continue;
		case OP_ZERO:
			if (!set_slot(m, &top, pc[1], 0))
				return m->failure;
			pc += 2;
			continue;
		case OP_COUNT:
			other = m->slots[pc[1]].value;
			pc = other < pc[2] ? s.data - pc[4] :
			     other < pc[3] ? pc + 6 :
					     s.data - pc[5];
			continue;
		case OP_INCREMENT:
			if (!take_turn(m) || !set_slot(m, &top, pc[1], m->slots[pc[1]].value + 1))
				return m->failure;
			pc = s.data - pc[2];
			continue;
		case OP_PROGRESS:
			/* A turn beyond the minimum may not match the empty string. */
			if ((size_t)m->slots[pc[1]].value == position &&
			    (!pc[3] || (uint32_t)m->slots[pc[2]].value >= pc[3]))
				break;
			pc += 4;
			continue;
		case OP_TEXT_START:
			if (position)
				break;
			pc++;
			continue;
		case OP_TEXT_END:
			if (position < s.length)
				break;
			pc++;
			continue;
		case OP_LINE_START:
			if (position && !is_line_break_at(s, position - 1))
				break;
			pc++;
			continue;
		case OP_LINE_END:
			if (position < s.length && !is_line_break_at(s, position))
				break;
			pc++;
			continue;
		case OP_BOUNDARY:
			if ((is_word_at(s, position - 1, pc[0] & IGNORES_CASE) !=
			     is_word_at(s, position, pc[0] & IGNORES_CASE)) ==
			    !!(pc[0] & IS_NEGATED))
				break;
			pc++;
			continue;
		case OP_REFERENCE:
			after = match_reference(m, s, pc, position);
			if (after < 0)
				break;
			if (!take_steps(m, 1))
				return m->failure;
			position = after;
			pc += 2;
			continue;
		case OP_LOOK:
			m->slots[pc[1]].value = top - m->stack;
			m->slots[pc[1] + 1].value = position;
			pc += 2;
			continue;
		case OP_LOOK_END:
			if (!count_work(m, top - m->stack - m->slots[pc[1]].value))
				return m->failure;
			top = drop_choices(m->stack + m->slots[pc[1]].value, top);
			position = m->slots[pc[1] + 1].value;
			m->era++;
			pc += 2;
			continue;
		case OP_NOT:
			if (!has_byte(s, pc[2], guard_byte(s, position))) {
				pc = s.data - pc[3];
				continue;
			}
			m->slots[pc[1]].value = top - m->stack;
			if (!push_choice(m, &top, pc[3], position))
				return m->failure;
			pc += 4;
			continue;
		case OP_NOT_END:
			top = restore_slots(m, m->stack + m->slots[pc[1]].value, top);
			break;
		default:
			__builtin_unreachable();
		}
backtrack:
		while ((--top)->address <= 0)
			m->slots[-top->address].value = top->value;
		pc = s.data - top->address;
		position = top->value;
		m->era++;
		if (!take_turn(m))
			return m->failure;
next:;
	}
}

SPECIALIZED struct subject subject_of(const struct regexp_program *program, enum encoding encoding,
				      const void *units, size_t length)
{
	const uint32_t *data = program->words + program->code_length;

	return (struct subject){ encoding, units, length, data,
				 (const uint8_t *)(data + program->data_length) };
}

static no_inline enum regexp_status run_latin1(struct matcher *m, const void *units, size_t length)
{
	return run(m, subject_of(m->program, LATIN1, units, length));
}

static no_inline enum regexp_status run_code_units(struct matcher *m, const void *units,
						   size_t length)
{
	return run(m, subject_of(m->program, CODE_UNITS, units, length));
}

static no_inline enum regexp_status run_code_points(struct matcher *m, const void *units,
						    size_t length)
{
	return run(m, subject_of(m->program, CODE_POINTS, units, length));
}

static no_inline enum regexp_status match_from(const struct regexp_program *program,
					       const void *units, uint32_t length, uint32_t start,
					       bool is_sticky, int32_t *captures, int64_t *patience,
					       void *opaque)
{
	struct slot inline_slots[INLINE_SLOTS], *slots = inline_slots;
	enum regexp_status status;
	struct matcher m;

	if (program->slot_count > INLINE_SLOTS)
		slots = lre_realloc(opaque, NULL, program->slot_count * sizeof(*slots));
	if (!slots)
		return REGEXP_NO_MEMORY;
	for (uint32_t i = 2; i < program->slot_count; i++)
		slots[i] = (struct slot){ .value = -1 };
	m.program = program;
	m.opaque = opaque;
	m.stack = m.inline_stack;
	m.stack_limit = m.stack + INLINE_ENTRIES - 2;
	m.stack[0] = (struct regexp_entry){ .address = EXHAUSTED_ADDRESS };
	m.slots = slots;
	m.era = 1;
	m.steps_left = STEPS_BETWEEN_POLLS;
	m.steps_in_turn = 1 + program->code_length / WORDS_IN_STEP;
	m.patience = patience;
	m.start = m.next_start = start;
	m.is_sticky = is_sticky;

	status = program->encoding == LATIN1	 ? run_latin1(&m, units, length) :
		 program->encoding == CODE_UNITS ? run_code_units(&m, units, length) :
						   run_code_points(&m, units, length);
	*patience -= STEPS_BETWEEN_POLLS - m.steps_left +
		     (is_sticky ? 0 : (min_int64(m.start, length) - start) / UNITS_IN_STEP);
	for (uint32_t i = 0; status == REGEXP_MATCH && i < 2 * program->group_count; i++)
		captures[i] = slots[i].value;
	if (m.stack != m.inline_stack)
		lre_realloc(opaque, m.stack, 0);
	if (slots != inline_slots)
		lre_realloc(opaque, slots, 0);
	return status;
}

/* Most attempts fail on their first character, so that is tested before anything is set up. */
SPECIALIZED size_t find_first_start(struct subject s, const struct regexp_program *program,
				    size_t start, bool is_sticky)
{
	if (!is_sticky && s.length - start > program->tail_length)
		start = s.length - program->tail_length;
	start -= splits_pair(s, start);
	if (!is_sticky)
		return find_start(s, program, start);
	return has_byte(s, program->first_guard, guard_byte(s, start)) ? start : s.length + 1;
}

enum regexp_status regexp_match(const struct regexp_program *program, const void *units,
				uint32_t length, uint32_t start, bool is_sticky, int32_t *captures,
				int64_t *patience, void *opaque)
{
	int64_t from = start;

	is_sticky |= program->is_anchored;
	if (program->encoding == LATIN1)
		start = find_first_start(subject_of(program, LATIN1, units, length), program, start,
					 is_sticky);
	else if (program->encoding == CODE_UNITS)
		start = find_first_start(subject_of(program, CODE_UNITS, units, length), program,
					 start, is_sticky);
	else
		start = find_first_start(subject_of(program, CODE_POINTS, units, length), program,
					 start, is_sticky);
	*patience -= STEPS_IN_CALL + (is_sticky ? 0 : (start - from) / UNITS_IN_STEP);
	if (start > length)
		return REGEXP_OK;
	return match_from(program, units, length, start, is_sticky, captures, patience, opaque);
}
