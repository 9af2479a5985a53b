/* Native code that makes a function's frame, from what calls.c passes, and that empties it. */

/* So many slots are filled through a vector register, and more than so many by a loop. */
#define JIT_PAIRED_SLOTS 6
#define JIT_UNROLLED_SLOTS 64
/* A return that must release more slots shares the code for that. */
#define JIT_INLINE_RELEASES 2

/* Two at a time. */
static void jit_fill_slots(struct jit *c, int first, int count, uint64_t bits)
{
	int pair = SLJIT_SIMD_REG_128 | SLJIT_SIMD_ELEM_64;
	struct sljit_label *again;

	if (count)
		jit_move(c, JIT_A, JIT_IMM(bits));
	while (count && (count < JIT_PAIRED_SLOTS || count % 2))
		jit_move(c, jit_slot(first + --count), JIT_A);
	if (!count)
		return;
	sljit_emit_simd_replicate(c->out, pair, SLJIT_VR0, JIT_A.kind, 0);
	pair |= SLJIT_SIMD_STORE;
	if (count <= JIT_UNROLLED_SLOTS) {
		for (int i = 0; i < count; i += 2)
			sljit_emit_simd_mov(c->out, pair, SLJIT_VR0, jit_slot(first + i).kind,
					    jit_slot(first + i).word);
		return;
	}
	jit_op2(c, SLJIT_ADD, JIT_B, JIT_FRAME, JIT_IMM(jit_slot(first - 2).word));
	jit_move(c, JIT_C, JIT_IMM(count));
	again = sljit_emit_label(c->out);
	sljit_emit_simd_mov(c->out, pair, SLJIT_VR0, JIT_INDEXED(JIT_B, JIT_C, 3).kind, 3);
	jit_op2(c, SLJIT_SUB | SLJIT_SET_Z, JIT_C, JIT_C, JIT_IMM(2));
	sljit_set_label(jit_jump(c, SLJIT_NOT_ZERO), again);
}

static void jit_refuse_if(struct jit *c, struct sljit_jump *jump)
{
	sljit_set_target(jump, (sljit_uw)c->stubs->refused);
}

/* As js_push_usual_call(). Returns the jump for another number of arguments than it has parameters. */
static struct sljit_jump *jit_emit_prologue(struct jit *c, struct sljit_label **filled)
{
	JSFunctionBytecode *b = c->b;
	struct sljit_jump *odd;

	sljit_emit_op_dst(c->out, SLJIT_FAST_ENTER, JIT_RETURN_ADDRESS.kind, 0);
	jit_refuse_if(c, jit_if_poll_is_due(c));
	jit_op2(c, SLJIT_ADD, JIT_E, JIT_D, JIT_IMM(b->frame_size));
	jit_refuse_if(c, jit_if(c, JIT_E, SLJIT_GREATER, JIT_IN_RT(frames_end)));
	odd = jit_if32(c, JIT_C, SLJIT_NOT_EQUAL, JIT_IMM(b->arg_count));
	*filled = sljit_emit_label(c->out);
	jit_move(c, JIT_IN_RT(frames_top), JIT_E);
	jit_move(c, JIT_AT(JIT_D, JIT_SLOTS(b->arg_count) + offsetof(JSStackFrame, prev_frame)),
		 JIT_FRAME);
	jit_op2(c, SLJIT_ADD, JIT_FRAME, JIT_D, JIT_IMM(JIT_SLOTS(b->arg_count)));
	jit_move(c, JIT_IN_RT(current_stack_frame), JIT_FRAME);
	jit_move(c, JIT_IN_FRAME(cur_func), JIT_A);
	jit_move(c, JIT_IN_FRAME(code), JIT_IMM(b));
	jit_op1(c, SLJIT_MOV32, JIT_IN_FRAME(is_constructor),
		JIT_IMM(jit_frame_word(JS_FRAME_LENT)));
	jit_op1(c, SLJIT_MOV32, JIT_IN_FRAME(argc), JIT_C);
	jit_move(c, JIT_IN_FRAME(this_val), JIT_B);
	if (b->closure_var_count) {
		jit_pointer_of(c, JIT_A, JIT_A);
		jit_move(c, JIT_IN_FRAME(closure), JIT_IN_OBJECT(JIT_A, u.func.var_refs));
	}
	jit_move(c, JIT_IN_FRAME(base), JIT_D);
	jit_move(c, JIT_IN_FRAME(cur_pc), JIT_IMM(b->byte_code_buf));
	jit_move(c, JIT_IN_FRAME(resume), JIT_RETURN_ADDRESS);
	jit_fill_slots(c, 0, b->var_count, JS_UNDEFINED.bits);
	jit_fill_slots(c, b->var_count + b->stack_size + JS_FRAME_SPARE, b->var_ref_count, 0);
	return odd;
}

static void jit_release_arguments(JSRuntime *rt, uint32_t argc, uint32_t kept)
{
	while (argc > kept)
		js_release(rt, rt->frames_top[--argc]);
}

static void jit_drop_extra_arguments(struct jit *c, struct sljit_label *filled)
{
	struct sljit_jump *has_too_few = jit_if32(c, JIT_C, SLJIT_LESS, JIT_IMM(c->b->arg_count));

	jit_move(c, JIT_VALUE(2), JIT_A);
	jit_move(c, JIT_VALUE(3), JIT_B);
	jit_move(c, JIT_A, JIT_RT);
	jit_move(c, JIT_B, JIT_C);
	jit_move(c, JIT_C, JIT_IMM(c->b->arg_count));
	jit_call_c(c, jit_release_arguments, SLJIT_ARGS3V(P, 32, 32));
	jit_move(c, JIT_A, JIT_VALUE(2));
	jit_move(c, JIT_B, JIT_VALUE(3));
	jit_move(c, JIT_C, JIT_IMM(c->b->arg_count));
	jit_move(c, JIT_D, JIT_IN_RT(frames_top));
	jit_op2(c, SLJIT_ADD, JIT_E, JIT_D, JIT_IMM(c->b->frame_size));
	sljit_set_label(jit_jump(c, SLJIT_JUMP), filled);
	jit_land(c, has_too_few);
}

static void jit_emit_odd_arguments(struct jit *c, struct sljit_jump *odd,
				   struct sljit_label *filled)
{
	struct sljit_label *again;

	jit_land(c, odd);
	if (c->b->ignores_extra_arguments && c->b->warm->has_extra_arguments)
		jit_drop_extra_arguments(c, filled);
	else
		jit_refuse_if(c, jit_if32(c, JIT_C, SLJIT_GREATER, JIT_IMM(c->b->arg_count)));
	jit_move(c, JIT_TEMP, JIT_C);
	again = sljit_emit_label(c->out);
	jit_move(c, JIT_INDEXED(JIT_D, JIT_TEMP, 3), JIT_BITS(JS_UNDEFINED));
	jit_op2(c, SLJIT_ADD, JIT_TEMP, JIT_TEMP, JIT_IMM(1));
	sljit_set_label(jit_if(c, JIT_TEMP, SLJIT_LESS, JIT_IMM(c->b->arg_count)), again);
	sljit_set_label(jit_jump(c, SLJIT_JUMP), filled);
}

static void jit_release_further_slots(JSStackFrame *sf)
{
	JSFunctionBytecode *b = sf->code;

	for (int i = JIT_MAX_FACTS; i <= b->arg_count + b->var_count; i++)
		js_release(b->realm->rt, js_frame_locals(sf)[jit_slot_of_fact(b, i)]);
}

static void jit_release_slots(struct jit *c)
{
	int count = 0, last = 0;

	for (int i = 1; i < c->fact_count; i++) {
		if (c->state->facts[i].types & JIT_COUNTED) {
			last = i;
			count++;
		}
	}
	if (c->fact_count <= c->b->arg_count + c->b->var_count) {
		last = JIT_MAX_FACTS;
	} else if (count <= JIT_INLINE_RELEASES) {
		for (int i = last; i > 0; i--)
			jit_release(c, jit_slot(jit_slot_of_fact(c->b, i)),
				    c->state->facts[i].types);
		jit_jump_to(c, SLJIT_JUMP, JIT_IMM(c->stubs->pop_frame));
		return;
	}
	for (int i = 1; i < c->fact_count; i++)
		c->rungs[i].types |= i <= last ? c->state->facts[i].types : 0;
	jit_add_jump(c, &c->rungs[last].jumps, jit_jump(c, SLJIT_JUMP));
}

/* A ladder that releases the slots from the last to the first, and is entered at the rung needed. */
static void jit_emit_returns(struct jit *c)
{
	bool is_used = c->rungs[JIT_MAX_FACTS].jumps;

	c->state->depth = c->state->floats = 0;
	if (is_used) {
		jit_land_all(c, c->rungs[JIT_MAX_FACTS].jumps);
		jit_move(c, JIT_A, JIT_FRAME);
		jit_call_c(c, jit_release_further_slots, SLJIT_ARGS1V(P));
	}
	for (int i = c->fact_count - 1; i > 0; i--) {
		is_used |= !!c->rungs[i].jumps;
		jit_land_all(c, c->rungs[i].jumps);
		jit_release(c, jit_slot(jit_slot_of_fact(c->b, i)), c->rungs[i].types);
	}
	if (is_used)
		jit_jump_to(c, SLJIT_JUMP, JIT_IMM(c->stubs->pop_frame));
}

static void jit_return(struct jit *c)
{
	struct jit_value *result;
	struct jit_fact *fact;

	if (c->inlining.callee) {
		jit_return_inlined(c);
		return;
	}
	jit_drop(c, c->state->depth - 1, 1);
	result = jit_top(c, 0);
	fact = result->place == JIT_IN_SLOT && result->slot != JS_HEADER_SLOT(this_val) &&
			       !jit_is_captured(c, result->slot) ?
		       jit_fact_of(c, result->slot) :
		       NULL;
	if (fact && (fact->types & JIT_COUNTED)) {
		/* The variable's own reference goes with the result. */
		jit_copy(c, JIT_RESULT, result);
		jit_move(c, jit_slot(result->slot), JIT_BITS(JS_UNDEFINED));
		fact->types = JIT_TYPE(UNDEFINED);
	} else {
		jit_store(c, JIT_RESULT, result);
	}
	c->state->depth = c->state->floats = 0;
	if (c->b->var_ref_count) {
		jit_move(c, JIT_A, JIT_RT);
		jit_move(c, JIT_B, JIT_FRAME);
		jit_call_c(c, close_var_refs, SLJIT_ARGS2V(P, P));
	}
	jit_release_slots(c);
	c->is_reached = false;
}
