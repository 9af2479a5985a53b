/* Native code for object and array literals. C finds the memory, and the values go straight there. */

static JSObject *jit_new_literal(JSContext *ctx, const uint64_t *site, uint32_t capacity)
{
	JSShape *shape = js_shape_of_id(ctx->rt, *site);
	JSObject *p;

	if (unlikely(!shape))
		return NULL;
	p = js_new_object(ctx, js_dup_shape(shape), capacity);
	if (unlikely(!p))
		JS_FreeValue(ctx, JS_GetException(ctx));
	return p;
}

static JSObject *jit_new_array(JSContext *ctx, uint32_t count)
{
	JSObject *p = js_new_array(ctx, count);

	if (likely(p))
		js_finish_array(p, count);
	else
		JS_FreeValue(ctx, JS_GetException(ctx));
	return p;
}

static bool jit_fill_literal(struct jit *c)
{
	int count = get_u16(c->pc + 1), reg;
	const uint64_t *site = c->op == OP_literal ? js_site(c->code, c->pc + 7) : NULL;
	JSShape *shape = site && *site ? js_shape_of_id(c->rt, *site) : NULL;

	if (jit_has_hint(c, JIT_GENERIC) ||
	    (site ? !shape : !count || count > JS_MAX_INNER_CAPACITY))
		return false;
	jit_move(c, JIT_A, JIT_IMM(c->ctx));
	if (site) {
		js_keep_shape(c->rt, shape);
		jit_move(c, JIT_B, JIT_IMM(site));
		jit_move(c, JIT_C, JIT_IMM(count + get_u16(c->pc + 3)));
		jit_call_c(c, jit_new_literal, SLJIT_ARGS3(P, P, P, 32));
	} else {
		jit_move(c, JIT_B, JIT_IMM(count));
		jit_call_c(c, jit_new_array, SLJIT_ARGS2(P, P, 32));
	}
	jit_leave_if(c, jit_if(c, JIT_A, SLJIT_EQUAL, JIT_IMM(0)), JS_EXIT_SHAPE);
	jit_move(c, JIT_D,
		 site ? JIT_IN_OBJECT(JIT_A, prop) : JIT_IN_OBJECT(JIT_A, u.array.u.values));
	for (int i = 0; i < count; i++)
		jit_store(c, JIT_AT(JIT_D, i * sizeof(JSValue)), jit_top(c, count - 1 - i));
	c->state->depth -= count;
	reg = jit_take_register(c);
	jit_box_pointer(c, JIT_VALUE(reg), JIT_A, JS_TAG_OBJECT);
	jit_push_owned(c, reg, JIT_TYPE(OBJECT));
	c->inlining.has_made_objects = true;
	return true;
}

static bool jit_literal(struct jit *c)
{
	return (c->op == OP_literal || c->op == OP_array_from) && jit_fill_literal(c);
}
