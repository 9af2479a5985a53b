/* Object literals: what the parser emits for them, and making them. */

static void js_literal_free(JSContext *ctx, struct js_literal *literal)
{
	while (literal->key_count)
		JS_FreeAtom(ctx, literal->keys[--literal->key_count]);
	js_free(ctx, literal->keys);
	literal->keys = NULL;
}

static void js_literal_emit_spare(JSParseState *s, struct js_literal *literal, int spare)
{
	literal->spare_at = s->cur_func->byte_code.size;
	emit_u16(s, spare);
}

static void js_literal_emit(JSParseState *s, struct js_literal *literal, int spare)
{
	if (literal->spare_at)
		return;
	emit_op(s, OP_literal);
	emit_u16(s, literal->key_count);
	js_literal_emit_spare(s, literal, spare);
	for (int i = 0; i < literal->key_count; i++) {
		emit_op(s, OP_literal_key);
		emit_atom(s, literal->keys[i]);
	}
	js_literal_free(s->ctx, literal);
}

static void js_literal_before_name(JSParseState *s, struct js_literal *literal)
{
	int next;

	if (literal->spare_at)
		return;
	if (token_is_pseudo_keyword(s, JS_ATOM_get) || token_is_pseudo_keyword(s, JS_ATOM_set) ||
	    token_is_pseudo_keyword(s, JS_ATOM_async)) {
		next = *s->buf_ptr;
		if (next == ':' || next == ',')
			return;
	} else if (s->token.val != '[' && s->token.val != '*') {
		return;
	}
	js_literal_emit(s, literal, 0);
}

static void js_literal_add(JSParseState *s, struct js_literal *literal)
{
	DynBuf *code = &s->cur_func->byte_code;

	js_literal_emit(s, literal, 0);
	if (literal->spare_at > 0 && !dbuf_error(code) &&
	    get_u16(code->buf + literal->spare_at) < JS_LITERAL_MAX_KEYS)
		put_u16(code->buf + literal->spare_at, get_u16(code->buf + literal->spare_at) + 1);
}

static int js_literal_defer(JSParseState *s, struct js_literal *literal, JSAtom name)
{
	bool defer = !literal->spare_at && literal->key_count < JS_LITERAL_MAX_KEYS;

	for (int i = 0; defer && i < literal->key_count; i++)
		defer = literal->keys[i] != name;
	if (!defer) {
		js_literal_add(s, literal);
		return false;
	}
	if (!literal->keys)
		literal->keys = js_malloc(s->ctx, JS_LITERAL_MAX_KEYS * sizeof(*literal->keys));
	if (!literal->keys)
		return -1;
	literal->keys[literal->key_count++] = JS_DupAtom(s->ctx, name);
	return true;
}

/* The last pass turns OP_object and a null prototype into one instruction. */
static void js_literal_before_proto(JSParseState *s, struct js_literal *literal)
{
	if (js_literal_is_empty(literal)) {
		emit_op(s, OP_object);
		literal->spare_at = -1;
	}
	js_literal_emit(s, literal, 0);
}

static bool js_literal_is_empty(const struct js_literal *literal)
{
	return !literal->spare_at && !literal->key_count;
}

static void js_literal_spread(JSParseState *s, struct js_literal *literal)
{
	emit_op(s, OP_spread_object);
	js_literal_emit_spare(s, literal, 0);
}

/* An empty literal is about to be filled. */
static void js_literal_finish(JSParseState *s, struct js_literal *literal)
{
	js_literal_emit(s, literal, literal->key_count ? 0 : JS_DEFAULT_CAPACITY);
}

static no_inline JSValue js_build_literal(JSContext *ctx, JSFunctionBytecode *b, const uint8_t *pc,
					  JSValue *values, int count, int spare)
{
	JSShape *empty = js_empty_shape(ctx, JS_VALUE_GET_OBJ(ctx->class_proto[JS_CLASS_OBJECT]));
	JSObject *p = empty ? js_new_object(ctx, empty, count + spare) : NULL;
	bool failed = !p;
	uint64_t *site;

	for (int i = 0; i < count; i++) {
		JSAtom key = js_operand_atom(b, pc + i * JS_LITERAL_KEY_SIZE + 1);

		if (failed)
			JS_FreeValue(ctx, values[i]);
		else
			failed = js_append_value(ctx, p, key, values[i]);
	}
	if (failed) {
		if (p)
			JS_FreeValue(ctx, JS_MKPTR(JS_TAG_OBJECT, p));
		return JS_EXCEPTION;
	}
	site = js_site_to_fill(ctx->rt, b, pc);
	if (site && p->shape->is_hashed)
		*site = js_guard_object(ctx->rt, p);
	return JS_MKPTR(JS_TAG_OBJECT, p);
}

static force_inline JSShape *js_literal_shape(JSRuntime *rt, JSFunctionBytecode *b,
					      const uint8_t *pc)
{
	uint64_t id = *(const uint64_t *)js_site(b, pc);

	return likely(id) ? js_shape_of_id(rt, id) : NULL;
}

static force_inline JSValue js_fill_literal(JSObject *p, const JSValue *values, int count)
{
	JSProperty *properties = p->prop;

	for (int i = 0; i < count; i++)
		properties[i].u.value = values[i];
	return JS_MKPTR(JS_TAG_OBJECT, p);
}

static no_inline JSValue js_make_literal_slowly(JSContext *ctx, JSFunctionBytecode *b,
						const uint8_t *pc, JSValue *values, int count,
						int spare)
{
	JSShape *sh = js_literal_shape(ctx->rt, b, pc);
	JSObject *p;

	if (!sh)
		return js_build_literal(ctx, b, pc, values, count, spare);
	p = js_new_object(ctx, js_dup_shape(sh), count + spare);
	if (likely(p))
		return js_fill_literal(p, values, count);
	while (count)
		JS_FreeValue(ctx, values[--count]);
	return JS_EXCEPTION;
}

static force_inline JSValue js_make_literal(JSContext *ctx, JSFunctionBytecode *b,
					    const uint8_t *pc, JSValue *values, int count,
					    int spare)
{
	JSShape *sh = js_literal_shape(ctx->rt, b, pc);
	JSObject *p = NULL;

	if (likely(sh && count + spare <= JS_MAX_INNER_CAPACITY))
		p = js_new_object_at_hand(ctx->rt, sh, count + spare);
	return likely(p) ? js_fill_literal(p, values, count) :
			   js_make_literal_slowly(ctx, b, pc, values, count, spare);
}
