/*
 * Turns a lowered tree into a program, last instruction first.
 *
 * In that order each node knows what has to match after it. So a choice is guarded by the next
 * character, and a loop gives nothing back where that could not help. A failed allocation is
 * recorded in the compiler's status, and noticed at the end.
 */
#include "engine/regexp/tree.h"

/* What is known of the rest of the match, from the instruction that was emitted last. */
struct rest {
	struct byte_set guard;
	bool is_certain;  /* it cannot fail */
	bool is_anchored; /* it fails unless at the text's start */
};

#define UNKNOWN_REST ((struct rest){ .guard = ALL_BYTES })
#define CERTAIN_REST ((struct rest){ .guard = ALL_BYTES, .is_certain = true })

#define EMIT(c, ...)                                     \
	emit_words(c, (const uint32_t[]){ __VA_ARGS__ }, \
		   sizeof((const uint32_t[]){ __VA_ARGS__ }) / sizeof(uint32_t))

static void emit_node(struct compiler *c, struct regexp_node *node, bool is_backward,
		      struct rest *rest);

static uint32_t here(const struct compiler *c)
{
	return c->code.size / sizeof(uint32_t);
}

/* Returns the address of the first word. */
static uint32_t emit_words(struct compiler *c, const uint32_t *words, uint32_t count)
{
	if (!append(c, &c->code, words, count * sizeof(*words)))
		return 0;
	for (uint32_t i = 0; i < count; i++)
		((uint32_t *)c->code.buf)[here(c) - 1 - i] = words[i];
	return here(c);
}

static void set_operand(struct compiler *c, uint32_t address, uint32_t operand, uint32_t value)
{
	if (!c->status)
		((uint32_t *)c->code.buf)[address - 1 - operand] = value;
}

/* Returns the set's name in the program, where equal sets are stored once. */
static uint32_t store_bytes(struct compiler *c, const struct byte_set *set)
{
	static const uint8_t empty_table[256];
	struct table_entry *entry = table_find(c, &c->byte_sets, set, sizeof(*set));
	uint32_t bit = (c->byte_sets.count - 1) % 8;
	uint8_t *table;

	if (!entry || entry->number)
		return entry ? entry->number : 0;
	if (c->status || (!bit && !append(c, &c->tables, empty_table, sizeof(empty_table))))
		return 0;
	table = c->tables.buf + c->tables.size - 256;
	for (int i = 0; i < 256; i += 8) {
		/* Spreads eight bits over the lowest bits of eight little-endian bytes. */
		uint64_t spread = (set->bits[i / 64] >> i % 64 & 0xff) * 0x0101010101010101;

		spread = ((spread & 0x8040201008040201) + 0x7f7f7f7f7f7f7f7f) >> 7 &
			 0x0101010101010101;
		put_u64(table + i, get_u64(table + i) | spread << bit);
	}
	return entry->number = (c->tables.size - 256) | 1 << bit;
}

/* The set's one member, or -1. */
static int only_byte(const struct byte_set *set)
{
	int found = -1;

	for (int i = 0; i < 4; i++) {
		if (!set->bits[i])
			continue;
		if (found >= 0 || set->bits[i] & (set->bits[i] - 1))
			return -1;
		found = 64 * i + ctz64(set->bits[i]);
	}
	return found;
}

static uint32_t emit_fork(struct compiler *c, const struct rest *first, uint32_t first_address,
			  const struct rest *second, uint32_t second_address)
{
	uint32_t first_guard = store_bytes(c, &first->guard);
	uint32_t second_guard = store_bytes(c, &second->guard);

	return EMIT(c, OP_FORK, first_guard, first_address, second_guard, second_address);
}

static void add_path(struct rest *rest, const struct rest *path)
{
	add_bytes(&rest->guard, &path->guard);
	rest->is_certain |= path->is_certain;
	rest->is_anchored &= path->is_anchored;
}

static void emit_units(struct compiler *c, const struct regexp_node *node, bool is_backward,
		       struct rest *rest)
{
	if (is_backward) {
		for (uint32_t i = 0; i < node->length; i++)
			EMIT(c, OP_UNIT_BACK | node->chars[i]);
		*rest = UNKNOWN_REST;
		return;
	}
	if (node->length == 1) {
		EMIT(c, OP_UNIT | node->chars[0]);
	} else {
		emit_words(c, node->chars, node->length);
		EMIT(c, OP_UNITS, node->length);
	}
	*rest = (struct rest){ .guard = unit_guard(node->chars[0]) };
}

static void emit_class_test(struct compiler *c, uint32_t instruction,
			    const struct char_class *class)
{
	uint32_t bytes = store_bytes(c, &class->bytes);

	EMIT(c, instruction, bytes, class->others);
}

/* The operands that let a span find its end without testing each character. */
static uint32_t span_shortcut(const struct compiler *c, const struct char_class *class)
{
	const uint32_t *others = (const uint32_t *)c->data.buf + class->others;
	struct byte_set missing = other_bytes(&class->bytes);

	if (!bytes_overlap(&missing, &missing))
		return c->encoding == LATIN1 || (others[0] == 1 && others[1] == 256) ? TAKES_ALL :
										       0;
	if (c->encoding == LATIN1 && only_byte(&missing) >= 0)
		return STOPS_AT_BYTE | only_byte(&missing) << 16;
	return 0;
}

static void emit_span(struct compiler *c, const struct char_class *class, uint32_t min,
		      uint32_t max, uint32_t operands)
{
	EMIT(c, min, max);
	emit_class_test(c, OP_SPAN | operands | span_shortcut(c, class), class);
}

static void emit_class(struct compiler *c, const struct regexp_node *node, bool is_backward,
		       struct rest *rest)
{
	if (node->takes_run)
		emit_span(c, node->class, 1, UNBOUNDED, 0);
	else
		emit_class_test(c, is_backward ? OP_CLASS_BACK : OP_CLASS, node->class);
	*rest = is_backward ? UNKNOWN_REST : (struct rest){ .guard = class_guard(node->class) };
}

/* A forward loop of one class. If it is lazy, it has no upper bound or no choice. */
static void emit_class_loop(struct compiler *c, const struct regexp_node *node, struct rest *rest)
{
	const struct char_class *class = node->child->class;
	uint32_t operands = node->is_leading ? IS_LEADING : 0;
	struct byte_set guard = class_guard(class);
	bool has_choice = node->min != node->max;

	if (has_choice && node->is_lazy) {
		uint32_t next = store_bytes(c, &rest->guard);

		EMIT(c, next);
		emit_class_test(c, OP_LAZY_SPAN, class);
		if (node->min)
			emit_span(c, class, node->min, node->min, 0);
	} else {
		if (has_choice && !rest->is_certain && bytes_overlap(&guard, &rest->guard)) {
			uint32_t next = store_bytes(c, &rest->guard);

			EMIT(c, OP_RETREAT, next);
			operands |= GIVES_BACK;
		}
		emit_span(c, class, node->min, node->max, operands);
	}
	if (node->min)
		*rest = (struct rest){ .guard = guard };
	else
		add_path(rest, &(struct rest){ .guard = guard });
}

/* In (?:[^"\\]|\\.)*" nothing else can match where the class does, so it may take a whole run. */
static void let_classes_take_runs(const struct regexp_node *loop, const struct rest *exit)
{
	if (loop->is_lazy || loop->min > 1 || loop->max != UNBOUNDED ||
	    loop->child->kind != NODE_DISJUNCTION)
		return;
	for (struct regexp_node *child = loop->child->child; child; child = child->next) {
		if (child->is_exclusive) {
			struct byte_set guard = class_guard(child->class);

			child->takes_run = exit->is_certain || !bytes_overlap(&guard, &exit->guard);
		}
	}
}

/* Each turn starts with its groups unset, which cannot show if the body is its only group. */
static bool must_clear_groups(const struct compiler *c, const struct regexp_node *loop)
{
	uint32_t count = loop->end_group - loop->first_group;

	return loop->max > 1 && count &&
	       (count > 1 || loop->child->kind != NODE_GROUP || c->has_references);
}

static uint32_t emit_loop_fork(struct compiler *c, const struct regexp_node *loop,
			       const struct rest *body, uint32_t body_address,
			       const struct rest *exit, uint32_t exit_address)
{
	if (loop->is_lazy)
		return emit_fork(c, exit, exit_address, body, body_address);
	return emit_fork(c, body, body_address, exit, exit_address);
}

static void emit_loop(struct compiler *c, const struct regexp_node *loop, bool is_backward,
		      struct rest *rest)
{
	bool repeats = loop->max > 1,
	     checks_progress = loop->may_be_empty && loop->min != loop->max;
	bool is_counted = loop->min > 1 || (repeats && loop->max != UNBOUNDED) ||
			  (loop->min && checks_progress);
	uint32_t count_slot = is_counted ? c->slot_count++ : 0;
	uint32_t start_slot = checks_progress ? c->slot_count++ : 0;
	uint32_t exit_address = here(c), body_address, back_edge = 0;
	struct rest body = *rest;

	if (!is_backward)
		let_classes_take_runs(loop, rest);
	if (repeats) {
		add_bytes(&body.guard, loop->first);
		body.is_anchored = false;
	}
	body.is_certain &= loop->min <= 1 && !checks_progress;

	if (is_counted) {
		back_edge = EMIT(c, OP_INCREMENT, count_slot, 0);
	} else if (repeats) {
		back_edge = emit_loop_fork(c, loop, rest, 0, rest, exit_address);
		if (rest->is_certain && !c->look_depth)
			EMIT(c, OP_COMMIT);
	}
	if (checks_progress)
		EMIT(c, OP_PROGRESS, start_slot, count_slot, loop->min);
	emit_node(c, loop->child, is_backward, &body);
	if (must_clear_groups(c, loop))
		EMIT(c, OP_CLEAR, 2 * loop->first_group, 2 * loop->end_group - 1);
	if (checks_progress)
		EMIT(c, OP_SAVE, start_slot);
	body_address = here(c);

	if (is_counted || !loop->min)
		emit_loop_fork(c, loop, &body, body_address, rest, exit_address);
	if (is_counted) {
		set_operand(c, back_edge, 2,
			    EMIT(c, OP_COUNT, count_slot, loop->min, loop->max, body_address,
				 exit_address));
		EMIT(c, OP_ZERO, count_slot);
	} else if (repeats) {
		set_operand(c, back_edge, loop->is_lazy ? 3 : 1, store_bytes(c, &body.guard));
		set_operand(c, back_edge, loop->is_lazy ? 4 : 2, body_address);
	}
	if (loop->min)
		*rest = body;
	else
		add_path(rest, &body);
}

static void emit_repeat(struct compiler *c, const struct regexp_node *node, bool is_backward,
			struct rest *rest)
{
	if (!node->max)
		return;
	if (!is_backward && node->child->kind == NODE_CLASS &&
	    (!node->is_lazy || node->max == UNBOUNDED || node->max == node->min))
		emit_class_loop(c, node, rest);
	else
		emit_loop(c, node, is_backward, rest);
}

static void emit_disjunction(struct compiler *c, const struct regexp_node *node, bool is_backward,
			     struct rest *rest)
{
	const struct rest after = *rest;
	uint32_t end = here(c);

	emit_node(c, node->child, is_backward, rest);
	for (struct regexp_node *child = node->child->next; child; child = child->next) {
		uint32_t others = here(c);
		struct rest path = after;

		EMIT(c, OP_JUMP, end);
		emit_node(c, child, is_backward, &path);
		emit_fork(c, &path, here(c), rest, others);
		add_path(rest, &path);
	}
}

static void emit_peek(struct compiler *c, const struct regexp_node *node, struct rest *rest)
{
	const struct char_class *class = node->child->class;
	struct byte_set guard = class_guard(class);

	emit_class_test(c,
			OP_PEEK | (node->is_negated ? IS_NEGATED : 0) |
				(node->is_backward ? IS_BACKWARD : 0),
			class);
	if (node->is_negated) {
		guard = other_bytes(&class->bytes);
		add_byte(&guard, GUARD_END);
		add_byte(&guard, GUARD_HIGH);
	}
	if (!node->is_backward)
		keep_bytes(&rest->guard, &guard);
}

static void emit_look(struct compiler *c, const struct regexp_node *node, struct rest *rest)
{
	uint32_t slot = c->slot_count, after = here(c);
	struct rest body = CERTAIN_REST;

	rest->is_certain = false;
	if (node->child->kind == NODE_CLASS) {
		emit_peek(c, node, rest);
		return;
	}
	c->slot_count += node->is_negated ? 1 : 2;
	c->look_depth++;
	EMIT(c, node->is_negated ? OP_NOT_END : OP_LOOK_END, slot);
	emit_node(c, node->child, node->is_backward, &body);
	c->look_depth--;
	if (node->is_negated) {
		uint32_t guard = store_bytes(c, &body.guard);

		EMIT(c, OP_NOT, slot, guard, after);
	} else {
		EMIT(c, OP_LOOK, slot);
		keep_bytes(&rest->guard, &body.guard);
	}
}

static void emit_assertion(struct compiler *c, uint32_t instruction, struct rest *rest)
{
	struct byte_set ends = { 0 };

	EMIT(c, instruction);
	rest->is_certain = false;
	rest->is_anchored |= instruction == OP_TEXT_START;
	add_byte(&ends, GUARD_END);
	if (instruction == OP_LINE_END) {
		add_byte(&ends, '\n');
		add_byte(&ends, '\r');
		add_byte(&ends, GUARD_HIGH);
	}
	if (instruction == OP_LINE_END || instruction == OP_TEXT_END)
		keep_bytes(&rest->guard, &ends);
}

/* Emits the node before the code that @rest describes, and leaves @rest describing both. */
static void emit_node(struct compiler *c, struct regexp_node *node, bool is_backward,
		      struct rest *rest)
{
	if (!may_recurse(c))
		return;
	switch (node->kind) {
	case NODE_SEQUENCE:
		for (struct regexp_node *child = node->child; child; child = child->next)
			emit_node(c, child, is_backward, rest);
		break;
	case NODE_DISJUNCTION:
		emit_disjunction(c, node, is_backward, rest);
		break;
	case NODE_GROUP:
		EMIT(c, OP_SAVE, 2 * node->group + !is_backward);
		emit_node(c, node->child, is_backward, rest);
		EMIT(c, OP_SAVE, 2 * node->group + is_backward);
		break;
	case NODE_LOOK:
		emit_look(c, node, rest);
		break;
	case NODE_REPEAT:
		/* The next character says nothing of a turn that goes backwards. */
		if (is_backward)
			*node->first = ALL_BYTES;
		emit_repeat(c, node, is_backward, rest);
		break;
	case NODE_ASSERTION:
		emit_assertion(c, node->instruction, rest);
		break;
	case NODE_REFERENCE:
		EMIT(c,
		     OP_REFERENCE | (is_backward ? IS_BACKWARD : 0) |
			     (node->ignores_case ? IGNORES_CASE : 0) | (node->name ? BY_NAME : 0),
		     node->name ? node->name->group : node->group);
		*rest = UNKNOWN_REST;
		break;
	case NODE_UNITS:
		emit_units(c, node, is_backward, rest);
		break;
	default:
		emit_class(c, node, is_backward, rest);
	}
}

/*
 * If a pattern opens with a greedy span and fails, a later start inside that run would try only
 * the same ends again. That holds unless a reference lets the rest see where the run began.
 */
static void mark_leading_span(const struct compiler *c, struct regexp_node *node)
{
	while (node && (node->kind == NODE_GROUP || node->kind == NODE_SEQUENCE)) {
		for (node = node->child; node && node->next;)
			node = node->next;
	}
	if (node && node->kind == NODE_REPEAT && node->max == UNBOUNDED && !c->has_references)
		node->is_leading = true;
}

/* Returns where in the data the groups' names are listed. */
static uint32_t store_names(struct compiler *c)
{
	const struct named_group *groups = (const void *)c->named_groups.buf;
	size_t count = c->named_groups.size / sizeof(*groups);
	size_t size = c->group_count * sizeof(struct group_name);
	struct group_name *names = count ? allocate(c, size) : NULL;

	if (!names)
		return 0;
	memset(names, 0, size);
	for (const struct named_group *each = groups; each < groups + count; each++) {
		uint32_t length = each->name->length;

		names[each->group] = (struct group_name){ c->data.size / sizeof(uint32_t), length,
							  each->namesake };
		append(c, &c->data, each->name->units, 2 * (size_t)length);
		append(c, &c->data, "\0", length % 2 * 2);
	}
	append(c, &c->data, names, size);
	return (c->data.size - size) / sizeof(uint32_t);
}

static struct regexp_program *emit_program(struct compiler *c, struct regexp_node *root,
					   const struct summary *summary)
{
	struct regexp_program header = { .group_count = c->group_count, .encoding = c->encoding };
	struct rest rest = CERTAIN_REST;
	struct regexp_program *program;

	c->slot_count = 2 * c->group_count;
	mark_leading_span(c, root);
	EMIT(c, OP_MATCH, OP_EXHAUSTED);
	emit_node(c, root, false, &rest);

	header.first_guard = store_bytes(c, &rest.guard);
	header.first_unit = only_byte(&rest.guard);
	if (header.first_unit == GUARD_END || header.first_unit == GUARD_HIGH)
		header.first_unit = -1;
	header.is_anchored = rest.is_anchored;
	header.is_unicode = c->is_unicode;
	header.tail_length = summary->reaches_end ? summary->max_length : UNBOUNDED;
	header.names = store_names(c);
	header.slot_count = c->slot_count;
	header.code_length = here(c);
	header.data_length = c->data.size / sizeof(uint32_t);
	header.size = sizeof(header) + c->code.size + c->data.size + c->tables.size;

	program = c->status ? NULL : lre_realloc(c->opaque, NULL, header.size);
	if (!program)
		return fail(c, REGEXP_NO_MEMORY);
	*program = header;
	for (uint32_t i = 0; i < header.code_length; i++)
		program->words[i] = ((uint32_t *)c->code.buf)[header.code_length - 1 - i];
	memcpy(program->words + header.code_length, c->data.buf, c->data.size);
	memcpy(program->words + header.code_length + header.data_length, c->tables.buf,
	       c->tables.size);
	return program;
}
