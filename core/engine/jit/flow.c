/*
 * Jumps, and what is known where they arrive.
 *
 * Where several ways meet, the operands are as the interpreter has them, and a slot has the types that
 * it has on any of the ways. A variable that is a double on all of them may stay in its register.
 */

static inline uint32_t jit_offset(struct jit *c, const uint8_t *pc)
{
	return pc - c->code->byte_code_buf;
}

static bool jit_is_seen(struct jit *c, const uint8_t *pc)
{
	return c->assumes_seen || (c->code->warm->hints[jit_offset(c, pc)].flags & JIT_SEEN);
}

static struct jit_label *jit_label_of(struct jit *c, const uint8_t *pc)
{
	uint32_t number = c->label_at[jit_offset(c, pc)];

	return number ? &c->labels[number - 1] : NULL;
}

static void jit_count_edge(struct jit *c, const uint8_t *target)
{
	c->label_at[jit_offset(c, target)]++;
}

static bool jit_goes_on(int op)
{
	return !js_ends_function(op) && op != OP_goto && op != OP_gosub && op != OP_ret;
}

/* First label_at counts the jumps to each instruction. */
static void jit_count_edges(struct jit *c)
{
	const uint8_t *pc = c->code->byte_code_buf, *end = pc + c->code->byte_code_len;

	for (; pc < end; pc += jit_instruction_size(pc)) {
		if (!jit_is_seen(c, pc))
			continue;
		if (c->code->warm->hints[jit_offset(c, pc)].flags & JIT_ENTRY)
			jit_count_edge(c, pc);
		if (jit_jump_target(pc))
			jit_count_edge(c, jit_jump_target(pc));
		if (*pc == OP_switch)
			jit_count_cases(c, pc);
	}
}

static bool jit_find_labels(struct jit *c)
{
	const uint8_t *pc = c->code->byte_code_buf, *end = pc + c->code->byte_code_len;
	uint32_t count = 0;
	bool falls = false;

	c->label_at = jit_allocate(c->rt, (c->code->byte_code_len + 1) * sizeof(*c->label_at));
	if (!c->label_at)
		return false;
	jit_count_edges(c);
	for (int i = 0; i < c->code->byte_code_len; i++)
		count += c->label_at[i] != 0;
	c->labels = jit_allocate(c->rt, count * sizeof(*c->labels));
	if (!c->labels)
		return false;
	for (; pc < end; pc += jit_instruction_size(pc)) {
		uint32_t offset = jit_offset(c, pc), edges = c->label_at[offset];
		const uint8_t *target = jit_is_seen(c, pc) ? jit_jump_target(pc) : NULL;

		if (edges) {
			c->labels[c->label_count] = (struct jit_label){
				.offset = offset,
				.edges = edges + falls,
				.is_entry = !c->inlining.callee &&
					    c->code->warm->hints[offset].flags & JIT_ENTRY,
			};
			c->label_at[offset] = ++c->label_count;
		}
		if (target && target <= pc && *pc != OP_catch)
			c->has_loops = jit_label_of(c, target)->is_loop = true;
		falls = jit_is_seen(c, pc) && jit_goes_on(*pc);
	}
	return true;
}

static void jit_free_labels(struct jit *c)
{
	for (uint32_t i = 0; i < c->label_count; i++)
		js_free_rt(c->rt, c->labels[i].state);
	js_free_rt(c->rt, c->labels);
	js_free_rt(c->rt, c->label_at);
}

static void jit_start_labels(struct jit *c)
{
	for (struct jit_label *label = c->labels; label != c->labels + c->label_count; label++) {
		label->jumps = NULL;
		label->start = NULL;
		label->is_used = false;
		label->is_reached &= label->is_entry;
	}
}

static bool jit_is_merge(const struct jit_label *label)
{
	return label->is_entry || label->edges > 1;
}

static uint32_t jit_floats_at(const struct jit_label *label)
{
	return label->wanted & ~label->banned;
}

static void jit_load_floats(struct jit *c, uint32_t floats)
{
	jit_for_each_bit(i, floats & ~c->state->floats) {
		jit_push_slot(c, c->float_slots[i]);
		jit_read_double(c, jit_top(c, 0), JIT_FLOAT(i));
		c->state->depth--;
		c->state->floats |= 1 << i;
		*jit_fact_of(c, c->float_slots[i]) = (struct jit_fact){ JIT_TYPE(FLOAT64), 0 };
	}
}

/* A loop wants what it has in registers at its end, and an integer that enters it is converted. */
static void jit_agree_on_floats(struct jit *c, struct jit_label *label, bool is_back)
{
	int allowed = label->is_loop && !is_back ? JIT_NUMBER : JIT_TYPE(FLOAT64);
	uint32_t before = jit_floats_at(label);

	if (label->is_loop ? is_back : !label->is_entry)
		label->wanted |= c->state->floats;
	jit_for_each_bit(i, label->wanted) {
		if (!jit_is_within(jit_fact_of(c, c->float_slots[i])->types, allowed))
			label->banned |= 1 << i;
	}
	c->has_changed |= label->is_used && jit_floats_at(label) != before;
	label->is_used = true;
	jit_write_floats(c, ~jit_floats_at(label));
	jit_load_floats(c, jit_floats_at(label));
}

static bool jit_widen(struct jit_fact *fact, struct jit_fact other)
{
	struct jit_fact before = *fact;

	fact->types |= other.types;
	if (fact->shape != other.shape)
		fact->shape = 0;
	return fact->types != before.types || fact->shape != before.shape;
}

/* The interpreter checks no shapes, and no operands. */
static void jit_widen_for_entry(struct jit *c, struct jit_state *state)
{
	for (int i = 0; i < c->fact_count; i++)
		state->facts[i].shape = 0;
	for (int i = 0; i < state->depth; i++) {
		if (state->stack[i].fact.types != JIT_TYPE(CATCH_OFFSET))
			jit_widen(&state->stack[i].fact, (struct jit_fact){ JIT_ANY, 0 });
	}
}

/* Returns whether less is known at @label than before. */
static bool jit_merge(struct jit *c, struct jit_label *label)
{
	size_t size = jit_state_size(c->state->depth);
	bool is_wider = false;

	if (!label->state) {
		label->state = jit_allocate(c->rt, size);
		c->states_size += c->inlining.callee ? 0 : size;
	} else if (label->state->depth != c->state->depth ||
		   (label->is_reached && !jit_is_merge(label))) {
		c->has_failed = true;
	}
	if (!label->state || c->has_failed) {
		c->has_failed = true;
		return false;
	}
	if (!label->is_reached) {
		memcpy(label->state, c->state, size);
		if (label->is_entry)
			jit_widen_for_entry(c, label->state);
		return label->is_reached = true;
	}
	for (int i = 0; i < c->fact_count; i++)
		is_wider |= jit_widen(&label->state->facts[i], c->state->facts[i]);
	for (int i = 0; i < c->state->depth; i++)
		is_wider |= jit_widen(&label->state->stack[i].fact, c->state->stack[i].fact);
	return is_wider;
}

/* Emits what must come before a jump to @label, and tells it of the state. */
static void jit_approach(struct jit *c, struct jit_label *label, bool is_back)
{
	if (jit_is_merge(label)) {
		jit_flush(c, c->state->depth);
		jit_agree_on_floats(c, label, is_back);
	}
	c->has_changed |= jit_merge(c, label) && is_back;
}

static struct sljit_jump *jit_if_poll_is_due(struct jit *c)
{
	jit_op2(c, SLJIT_SUB32 | SLJIT_SET_SIG_LESS, JIT_IN_RT(interrupt_counter),
		JIT_IN_RT(interrupt_counter), JIT_IMM(1));
	return jit_jump(c, SLJIT_SIG_LESS);
}

static void jit_take_state(struct jit *c, const struct jit_label *label)
{
	memcpy(c->state, label->state, jit_state_size(label->state->depth));
	if (!jit_is_merge(label))
		return;
	c->state->floats = jit_floats_at(label);
	jit_for_each_bit(i, c->state->floats)
		jit_fact_of(c, c->float_slots[i])->types = JIT_TYPE(FLOAT64);
}

static void jit_arrive(struct jit *c, struct jit_label *label)
{
	struct jit_jumps *is_due = NULL;

	if (c->is_reached)
		jit_approach(c, label, false);
	c->is_reached = label->is_reached && !c->has_failed;
	if (!c->is_reached)
		return;
	jit_take_state(c, label);
	label->is_used = true;
	label->start = sljit_emit_label(c->out);
	if (label->is_loop) {
		jit_add_jump(c, &is_due, jit_if_poll_is_due(c));
		jit_leave_at(c, is_due, label->offset, JIT_EXIT_POLL);
	}
}

static void jit_goto(struct jit *c, const uint8_t *target)
{
	struct jit_label *label = jit_label_of(c, target);
	struct jit_jumps *jump = NULL;

	c->is_reached = false;
	if (!jit_is_seen(c, target)) {
		jit_add_jump(c, &jump, jit_jump(c, SLJIT_JUMP));
		jit_leave_at(c, jump, jit_offset(c, target), JS_EXIT_UNSEEN);
		return;
	}
	jit_approach(c, label, target <= c->pc);
	jit_add_jump(c, &label->jumps, jit_jump(c, SLJIT_JUMP));
}

static bool jit_is_direct(struct jit *c, const uint8_t *target, int operands)
{
	const struct jit_label *label = jit_label_of(c, target);

	return !jit_is_seen(c, target) || !jit_is_merge(label) ||
	       (jit_is_flushed(c, c->state->depth - operands) && !c->state->floats &&
		!jit_floats_at(label));
}

static void jit_branch(struct jit *c, struct jit_jumps *jumps, const uint8_t *target)
{
	struct jit_label *label = jit_label_of(c, target);

	if (!jit_is_seen(c, target)) {
		jit_leave_at(c, jumps, jit_offset(c, target), JS_EXIT_UNSEEN);
		return;
	}
	jit_approach(c, label, target <= c->pc);
	jit_join_jumps(&label->jumps, jumps);
}

static void jit_start_side_way(struct jit *c)
{
	memcpy(c->kept, c->state, jit_state_size(c->state->depth));
}

static void jit_end_side_way(struct jit *c)
{
	memcpy(c->state, c->kept, jit_state_size(c->kept->depth));
	c->is_reached = true;
}

static void jit_admit(struct jit *c, const uint8_t *target)
{
	struct sljit_compiler *out = c->out;

	if (!jit_is_seen(c, target))
		return;
	c->out = c->dry;
	jit_approach(c, jit_label_of(c, target), c->pc && target <= c->pc);
	c->out = out;
}

static void jit_admit_later(struct jit *c, const uint8_t *target, int popped, int pushed)
{
	jit_start_side_way(c);
	c->state->depth -= popped;
	c->state->floats = 0;
	jit_for_each_value(value, c) {
		value->place = JIT_IN_HOME;
		value->is_owned = true;
	}
	while (pushed--)
		jit_push(c, JIT_IN_HOME, 0, JIT_ANY)->is_owned = true;
	jit_forget_slots(c);
	jit_admit(c, target);
	jit_end_side_way(c);
}
