/* The shared native code: entering and leaving, returning, and the calls that C makes for a script. */

enum {
	JIT_STUB_FINISH = JIT_CALLER_COUNT,
	JIT_STUB_FAIL,
	JIT_STUB_LEAVE,
	JIT_STUB_POP_FRAME,
	JIT_STUB_SLOW_ENTRY,
	JIT_STUB_REFUSED,
	JIT_STUB_COUNT
};

static uint32_t jit_frame_word(enum js_frame_kind kind)
{
	JSStackFrame sf = { .is_constructor = kind == JS_FRAME_NEW,
			    .kind = kind,
			    .returns_to = JS_TO_NATIVE };
	uint32_t word;

	memcpy(&word, (char *)&sf + offsetof(JSStackFrame, is_constructor), sizeof(word));
	return word;
}

static void jit_go_back(struct jit *c)
{
	sljit_emit_op_src(c->out, SLJIT_FAST_RETURN, JIT_RETURN_ADDRESS.kind, 0);
}

static void jit_emit_run(struct jit *c, struct sljit_label **labels)
{
	/* The first three arguments arrive in JIT_FRAME, JIT_RT and JIT_RESULT. */
	sljit_emit_enter(c->out, JIT_MACHINE_FRAME);
	jit_jump_to(c, SLJIT_JUMP, JIT_D);

	labels[JIT_STUB_LEAVE] = sljit_emit_label(c->out);
	for (int i = 0; i < JIT_VALUE_REGISTERS; i++)
		jit_move(c, JIT_SAVED(values, i), JIT_VALUE(i));
	for (int i = 0; i < JIT_FLOATS; i++)
		jit_float_op1(c, SLJIT_MOV_F64, JIT_SAVED(floats, i), JIT_REG(JIT_FLOAT(i)));
	jit_move(c, JIT_A, JIT_FRAME);
	jit_call_c(c, jit_complete_frame, SLJIT_ARGS3(W, P, P, 32));
	labels[JIT_STUB_FINISH] = sljit_emit_label(c->out);
	sljit_emit_return(c->out, SLJIT_MOV, JIT_A.kind, 0);

	labels[JIT_STUB_FAIL] = sljit_emit_label(c->out);
	sljit_emit_return(c->out, SLJIT_MOV, SLJIT_IMM, JS_EXCEPTION.bits);
}

/* As js_frame_unlink(). */
static void jit_emit_unlink(struct jit *c)
{
	jit_move(c, JIT_IN_RT(frames_top), JIT_IN_FRAME(base));
	jit_move(c, JIT_FRAME, JIT_IN_FRAME(prev_frame));
	jit_move(c, JIT_IN_RT(current_stack_frame), JIT_FRAME);
}

static void jit_emit_pop_frame(struct jit *c, struct sljit_label **labels)
{
	struct jit_operand word = JIT_IN_FRAME(is_constructor), func = JIT_VALUE(2);
	struct sljit_jump *not_lent, *not_call, *is_last, *not_new, *not_entry;
	struct jit_jumps *to_pop = NULL;
	struct sljit_label *pop;

	labels[JIT_STUB_POP_FRAME] = sljit_emit_label(c->out);
	not_lent = jit_if32(c, word, SLJIT_NOT_EQUAL, JIT_IMM(jit_frame_word(JS_FRAME_LENT)));
	jit_move(c, JIT_RETURN_ADDRESS, JIT_IN_FRAME(resume));
	jit_emit_unlink(c);
	jit_go_back(c);

	jit_land(c, not_lent);
	jit_op1(c, SLJIT_MOV_U8, JIT_A, JIT_IN_FRAME(kind));
	not_entry = jit_if(c, JIT_A, SLJIT_NOT_EQUAL, JIT_IMM(JS_FRAME_ENTRY));
	jit_emit_unlink(c);
	sljit_emit_return(c->out, SLJIT_MOV, JIT_RESULT.kind, 0);

	jit_land(c, not_entry);
	not_call = jit_if32(c, word, SLJIT_NOT_EQUAL, JIT_IMM(jit_frame_word(JS_FRAME_CALL)));
	pop = sljit_emit_label(c->out);
	jit_release(c, JIT_IN_FRAME(this_val), JIT_ANY);
	jit_move(c, JIT_RETURN_ADDRESS, JIT_IN_FRAME(resume));
	jit_pointer_of(c, func, JIT_IN_FRAME(cur_func));
	jit_emit_unlink(c);
	jit_op2(c, SLJIT_SUB32 | SLJIT_SET_Z, JIT_REF_COUNT(func), JIT_REF_COUNT(func), JIT_IMM(1));
	is_last = jit_jump(c, SLJIT_ZERO);
	jit_go_back(c);

	/* This may free the code that has just returned. */
	jit_land(c, is_last);
	jit_move(c, JIT_A, JIT_RT);
	jit_box_pointer(c, JIT_B, func, JS_TAG_OBJECT);
	jit_call_c(c, js_free_value_rt, SLJIT_ARGS2V(P, W));
	jit_go_back(c);

	/* As js_frame_finish_new(). */
	jit_land(c, not_call);
	not_new = jit_if32(c, word, SLJIT_NOT_EQUAL, JIT_IMM(jit_frame_word(JS_FRAME_NEW)));
	jit_release(c, JIT_IN_FRAME(new_target), JIT_TYPE(OBJECT));
	jit_if_types(c, JIT_RESULT, JIT_ANY, JIT_TYPE(OBJECT), true, &to_pop);
	jit_move(c, JIT_A, JIT_IN_FRAME(this_val));
	jit_move(c, JIT_IN_FRAME(this_val), JIT_RESULT);
	jit_move(c, JIT_RESULT, JIT_A);
	jit_add_jump(c, &to_pop, jit_jump(c, SLJIT_JUMP));
	jit_aim(to_pop, pop);

	jit_land(c, not_new);
	jit_move(c, JIT_RETURN_ADDRESS, JIT_IN_FRAME(resume));
	jit_move(c, JIT_A, JIT_FRAME);
	jit_move(c, JIT_B, JIT_RESULT);
	jit_call_c(c, jit_pop_other_frame, SLJIT_ARGS2(W, P, W));
	sljit_set_label(jit_if(c, JIT_A, SLJIT_EQUAL, JIT_BITS(JS_LEFT_NATIVE)),
			labels[JIT_STUB_FINISH]);
	jit_move(c, JIT_RESULT, JIT_A);
	jit_move(c, JIT_FRAME, JIT_IN_RT(current_stack_frame));
	jit_go_back(c);
}

/* Each has its own jump to the callee, which is then better predicted. */
static void jit_emit_caller(struct jit *c, struct sljit_label **labels, sljit_sw function)
{
	struct sljit_jump *has_pushed;

	jit_call_address(c, function, SLJIT_ARGS4(W, W, W, W, W));
	has_pushed = jit_if(c, JIT_A, SLJIT_EQUAL, JIT_BITS(JS_LEFT_NATIVE));
	sljit_set_label(jit_if(c, JIT_A, SLJIT_EQUAL, JIT_BITS(JS_EXCEPTION)),
			labels[JIT_STUB_FINISH]);
	jit_move(c, JIT_RESULT, JIT_A);
	jit_go_back(c);

	jit_land(c, has_pushed);
	jit_move(c, JIT_FRAME, JIT_IN_RT(current_stack_frame));
	jit_move(c, JIT_IN_FRAME(resume), JIT_RETURN_ADDRESS);
	jit_move(c, JIT_E, JIT_IN_FRAME(code));
	sljit_set_label(jit_if_native(c, JIT_E, false), labels[JIT_STUB_FINISH]);
	jit_move(c, JIT_E, JIT_MEMBER(JIT_E, JSFunctionBytecode, warm));
	jit_jump_to(c, SLJIT_JUMP, JIT_MEMBER(JIT_E, JSWarmCode, body));
}

static void jit_emit_callers(struct jit *c, struct sljit_label **labels)
{
	static JSValue (*const callers[JIT_CALLER_COUNT])(JSStackFrame *, JSValue *,
							  const uint8_t *, uint32_t) = {
		[JIT_CALL_ANY] = jit_call_any,	     [JIT_CALL_NEW] = jit_call_new,
		[JIT_CALL_SPREAD] = jit_call_spread, [JIT_CALL_SUPER] = jit_call_super,
		[JIT_CALL_GET] = jit_call_get,	     [JIT_CALL_PUT] = jit_call_put,
	};

	for (int i = 0; i < JIT_CALLER_COUNT; i++) {
		labels[i] = sljit_emit_label(c->out);
		sljit_emit_op_dst(c->out, SLJIT_FAST_ENTER, JIT_RETURN_ADDRESS.kind, 0);
		jit_move(c, JIT_A, JIT_FRAME);
		jit_emit_caller(c, labels, SLJIT_FUNC_ADDR(callers[i]));
	}
	labels[JIT_STUB_SLOW_ENTRY] = sljit_emit_label(c->out);
	sljit_emit_op_dst(c->out, SLJIT_FAST_ENTER, JIT_RETURN_ADDRESS.kind, 0);
	labels[JIT_STUB_REFUSED] = sljit_emit_label(c->out);
	jit_move(c, JIT_D, JIT_FRAME);
	jit_emit_caller(c, labels, SLJIT_FUNC_ADDR(jit_call_slowly));
}

static bool jit_make_stubs(struct jit *c, struct jit_stubs *stubs)
{
	struct sljit_label *labels[JIT_STUB_COUNT];

	jit_emit_run(c, labels);
	jit_emit_pop_frame(c, labels);
	jit_emit_callers(c, labels);
	stubs->text = js_native_finish(c->rt, c->out, "(calls and returns)");
	if (!stubs->text)
		return false;
	stubs->run = stubs->text;
	for (int i = 0; i < JIT_CALLER_COUNT; i++)
		stubs->callers[i] = jit_address(labels[i]);
	stubs->finish = jit_address(labels[JIT_STUB_FINISH]);
	stubs->fail = jit_address(labels[JIT_STUB_FAIL]);
	stubs->leave = jit_address(labels[JIT_STUB_LEAVE]);
	stubs->pop_frame = jit_address(labels[JIT_STUB_POP_FRAME]);
	stubs->refused = jit_address(labels[JIT_STUB_REFUSED]);
	c->rt->tiers.slow_entry = jit_address(labels[JIT_STUB_SLOW_ENTRY]);
	return true;
}

static const struct jit_stubs *jit_get_stubs(JSRuntime *rt)
{
	struct jit_stubs *stubs;
	struct jit *c;

	if (rt->tiers.stubs)
		return rt->tiers.stubs;
	c = jit_allocate(rt, sizeof(*c));
	if (!c)
		return NULL;
	c->rt = rt;
	c->out = js_native_begin(rt);
	stubs = jit_allocate(rt, sizeof(*stubs));
	if (c->out && stubs && jit_make_stubs(c, stubs))
		rt->tiers.stubs = stubs;
	else
		js_free_rt(rt, stubs);
	if (c->out)
		sljit_free_compiler(c->out);
	js_free_rt(rt, c);
	return rt->tiers.stubs;
}
