/*
 * Compiling a small callee in the place of its call.
 *
 * It gets no frame. Its parameters are the call's operands, and its locals and operands lie on top of
 * those. So it may not call out, and every exit goes back to before the call, which the interpreter then
 * makes. That is right only while the callee has changed nothing. A pass that makes no code finds out
 * whether it keeps to all this.
 *
 * If ways meet in the callee, the caller's operands are first put where they can stay. A callee that
 * changes nothing frees nothing either, so all values may then stay borrowed.
 */

/* In instructions that have run: for one call with all the calls in it, and for a function. */
#define JIT_MAX_INLINED 96
#define JIT_MAX_INLINED_IN_ALL 2048
#define JIT_MAX_INLINED_BYTES 1024
#define JIT_MAX_INLINING_DEPTH 4

/**
 * struct jit_callee - a call that is being inlined
 * @this_at: an index into the operands, as the next two are; or -1 for undefined
 * @done:    where its returns meet
 */
struct jit_callee {
	JSObject *func;
	int this_at, arguments_at, locals_at, argc, depth;
	const uint8_t *last;
	struct jit_label done;
};

static void jit_refuse_inlining(struct jit *c)
{
	c->inlining.is_refused = c->inlining.callee;
}

/* Counts its returns and finds its last instruction. Returns false if it needs a frame. */
static bool jit_survey(struct jit *c, struct jit_callee *callee)
{
	const uint8_t *pc = c->code->byte_code_buf, *end = pc + c->code->byte_code_len;

	for (; pc < end; pc += jit_instruction_size(pc)) {
		int op = js_plain_opcode(*pc);

		if (!jit_is_seen(c, pc))
			continue;
		if (op == OP_special_object || op == OP_check_ctor || op == OP_init_ctor ||
		    op == OP_catch || op == OP_gosub ||
		    (jit_jump_target(pc) && jit_jump_target(pc) <= pc))
			return false;
		callee->done.edges += op == OP_return || op == OP_return_undef;
		callee->last = pc;
	}
	return callee->done.edges;
}

static bool jit_has_merges(struct jit *c, const struct jit_callee *callee)
{
	for (uint32_t i = 0; i < c->label_count; i++) {
		if (c->labels[i].edges > 1)
			return true;
	}
	return callee->done.edges > 1;
}

/* The operand that stands for one of the callee's slots, or -1 if that is undefined. */
static int jit_operand_of_slot(struct jit *c, int slot)
{
	const struct jit_callee *callee = c->inlining.callee;
	int index = slot + JS_FRAME_SLOTS + c->code->arg_count;

	if (slot >= 0)
		return callee->locals_at + slot;
	if (slot == JS_HEADER_SLOT(this_val))
		return callee->this_at;
	if (index >= c->code->arg_count)
		jit_refuse_inlining(c);
	return index < callee->argc ? callee->arguments_at + index : -1;
}

static void jit_push_inlined_slot(struct jit *c, int slot)
{
	int index = jit_operand_of_slot(c, slot);

	if (index < 0)
		jit_push_constant(c, JS_UNDEFINED);
	else
		jit_push_copy(c, c->state->depth - 1 - index);
}

static void jit_put_inlined_slot(struct jit *c, int slot)
{
	struct jit_value *value = jit_top(c, 0), *local;

	/* An exit needs the arguments as they were. */
	if (slot < 0) {
		jit_refuse_inlining(c);
		jit_drop(c, 1, 0);
		return;
	}
	local = &c->state->stack[jit_operand_of_slot(c, slot)];
	if (value->place == JIT_IN_HOME) {
		int reg = jit_take_register(c);

		jit_copy(c, JIT_VALUE(reg), value);
		value->place = JIT_IN_REGISTER;
		value->reg = reg;
	}
	if (jit_holds(local)) {
		jit_own_borrowed(c);
		jit_release(c, jit_read(c, local, JIT_B), local->fact.types);
	}
	*local = *value;
	c->state->depth--;
}

static void jit_return_inlined(struct jit *c)
{
	struct jit_callee *callee = c->inlining.callee;

	jit_drop(c, c->state->depth - 1 - callee->locals_at, 1);
	if (c->pc == callee->last) {
		c->end = c->code->byte_code_buf + c->code->byte_code_len;
		return;
	}
	jit_approach(c, &callee->done, false);
	jit_add_jump(c, &callee->done.jumps, jit_jump(c, SLJIT_JUMP));
	c->is_reached = false;
}

static void jit_fix_operands(struct jit *c)
{
	jit_for_each_value(value, c) {
		if (value->place != JIT_IN_CONSTANT && value->place != JIT_IN_SLOT)
			jit_spill(c, value);
	}
	if (!c->inlining.is_pure)
		jit_own_borrowed(c);
	c->inlining.floor = c->state->depth;
}

static void jit_inline_body(struct jit *c, struct jit_callee *callee)
{
	if (jit_has_merges(c, callee))
		jit_fix_operands(c);
	for (int i = 0; i < c->code->var_count; i++)
		jit_push_constant(c, JS_UNDEFINED);
	jit_instructions(c);
	for (uint32_t i = 0; i < c->label_count; i++)
		jit_aim(c->labels[i].jumps, c->labels[i].start);
	if (c->inlining.is_refused)
		return;
	jit_arrive(c, &callee->done);
	jit_aim(callee->done.jumps, callee->done.start);
	if (!c->is_reached)
		jit_refuse_inlining(c);
}

/* Unless it is refused, it pushes the result. */
static void jit_enter_callee(struct jit *c, struct jit_callee callee)
{
	struct jit_source outer = c->source;
	struct jit_callee *caller = c->inlining.callee;
	int floor = c->inlining.floor;

	callee.depth = caller ? caller->depth + 1 : 1;
	c->source = (struct jit_source){ .code = callee.func->u.func.function_bytecode,
					 .closure = callee.func };
	c->inlining.callee = &callee;
	if (callee.depth <= JIT_MAX_INLINING_DEPTH && jit_survey(c, &callee) && jit_find_labels(c))
		jit_inline_body(c, &callee);
	else
		jit_refuse_inlining(c);
	js_free_rt(c->rt, callee.done.state);
	jit_free_labels(c);
	c->source = outer;
	c->inlining.callee = caller;
	c->inlining.floor = floor;
}

static void jit_enter_from_frame(struct jit *c, const struct jit_callee *callee, bool is_pure)
{
	c->inlining = (struct jit_inlining){ .offset = jit_offset(c, c->pc),
					     .depth = c->state->depth,
					     .room = JIT_MAX_INLINED,
					     .is_pure = is_pure };
	/* The callee may assign them. */
	if (!is_pure)
		jit_spill_captured(c);
	jit_enter_callee(c, *callee);
}

/* Returns false if it is refused. */
static bool jit_try_callee(struct jit *c, const struct jit_callee *callee, bool is_pure)
{
	size_t size = jit_state_size(c->state->depth);
	struct jit_state *before = jit_allocate(c->rt, size);
	struct sljit_compiler *out = c->out;

	if (!before)
		return false;
	memcpy(before, c->state, size);
	c->out = c->dry;
	jit_enter_from_frame(c, callee, is_pure);
	c->out = out;
	c->is_reached = true;
	memcpy(c->state, before, size);
	js_free_rt(c->rt, before);
	return !c->inlining.is_refused;
}

static bool jit_may_inline(struct jit *c, const JSFunctionBytecode *b)
{
	return !b->is_stub && b->warm && b->warm->seen <= JIT_MAX_INLINED &&
	       b->byte_code_len <= JIT_MAX_INLINED_BYTES && !b->var_ref_count &&
	       b->realm == c->ctx && b->warm->refused_at != b->warm->compiles + 1 &&
	       c->state->depth + b->var_count + b->stack_size <=
		       c->b->stack_size + JIT_INLINED_SLOTS;
}

static bool jit_inline(struct jit *c, JSObject *func, const struct jit_value *this_value, int argc)
{
	JSFunctionBytecode *b = func->u.func.function_bytecode;
	struct jit_callee callee = {
		.func = func,
		.this_at = this_value ? this_value - c->state->stack : -1,
		.arguments_at = c->state->depth - argc,
		.locals_at = c->state->depth,
		.argc = argc,
	};
	bool is_pure, is_inlined;

	if (!jit_may_inline(c, b))
		return false;
	if (c->inlining.callee) {
		jit_enter_callee(c, callee);
		return !c->inlining.is_refused;
	}
	if (c->inlined_count > JIT_MAX_INLINED_IN_ALL)
		return false;
	is_inlined = jit_try_callee(c, &callee, true);
	is_pure = !c->inlining.has_effects && !c->inlining.has_made_objects;
	if (is_inlined && (is_pure || jit_try_callee(c, &callee, false))) {
		jit_enter_from_frame(c, &callee, is_pure);
		c->has_failed |= c->inlining.is_refused;
		c->inlined_count += JIT_MAX_INLINED - c->inlining.room;
		is_inlined = !c->has_failed;
	} else {
		b->warm->refused_at = b->warm->compiles + 1;
		is_inlined = false;
	}
	c->inlining = (struct jit_inlining){ 0 };
	return is_inlined;
}
