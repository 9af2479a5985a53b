/* RegExp.$1, RegExp.lastMatch and the other legacy properties. */

static inline void js_free_last_match(JSContext *ctx)
{
	JSLastMatch *m = &ctx->last_match;

	js_free(ctx, m->captures);
	if (m->subject)
		js_free_string(ctx->rt, m->subject);
	if (m->input)
		js_free_string(ctx->rt, m->input);
}

/* true under a function of the host's own, which script takes to be native */
static force_inline bool js_in_host_library(JSRuntime *rt)
{
	for (JSStackFrame *sf = rt->current_stack_frame; sf; sf = sf->prev_frame) {
		JSAtom filename;
		JSString *name;

		if (!sf->code)
			continue;
		filename = sf->code->filename;
		if (!filename || __JS_AtomIsTaggedInt(filename))
			return false;
		name = rt->atom_array[filename];
		return name->len > 5 && !name->is_wide_char && !memcmp(str8(name), "weft:", 5);
	}
	return false;
}

static no_inline int js_grow_last_match(JSContext *ctx, int count)
{
	JSLastMatch *m = &ctx->last_match;
	int32_t *larger = js_realloc(ctx, m->captures, 2 * sizeof(*larger) * count);

	if (!larger)
		return -1;
	m->captures = larger;
	m->capacity = count;
	return 0;
}

static force_inline int js_set_last_match(JSContext *ctx, JSString *subject,
					  const int32_t *captures, int count)
{
	JSLastMatch *m = &ctx->last_match;
	JSString *old;
	int32_t *copy;

	if (js_in_host_library(ctx->rt))
		return 0;
	if (unlikely(count > m->capacity) && js_grow_last_match(ctx, count))
		return -1;
	m->capture_count = count;
	for (copy = m->captures; count--; copy += 2, captures += 2)
		memcpy(copy, captures, 2 * sizeof(*copy));
	old = m->subject;
	if (old != subject) {
		js_dup(JS_MKPTR(JS_TAG_STRING, subject));
		m->subject = subject;
		if (old)
			js_free_string(ctx->rt, old);
	}
	if (unlikely(m->input)) {
		js_free_string(ctx->rt, m->input);
		m->input = NULL;
	}
	return 0;
}

static int js_check_regexp_ctor(JSContext *ctx, JSValueConst this_val)
{
	if (js_same_value(ctx, this_val, ctx->regexp_ctor))
		return 0;
	JS_ThrowTypeError(ctx, "only RegExp itself has the last match");
	return -1;
}

static JSValue js_regexp_get_last_match(JSContext *ctx, JSValueConst this_val, int magic)
{
	JSLastMatch *m = &ctx->last_match;
	int group = magic < JS_MATCH_LAST_PAREN ? magic : 0, start, end;

	if (js_check_regexp_ctor(ctx, this_val))
		return JS_EXCEPTION;
	if (magic == JS_MATCH_INPUT && (m->input || m->subject))
		return js_dup(JS_MKPTR(JS_TAG_STRING, m->input ?: m->subject));
	if (magic == JS_MATCH_LAST_PAREN)
		group = max_int(m->capture_count - 1, 1);
	if (group >= m->capture_count || m->captures[2 * group] < 0)
		return js_empty_string(ctx->rt);
	start = m->captures[2 * group];
	end = m->captures[2 * group + 1];
	if (magic == JS_MATCH_LEFT)
		return js_sub_string(ctx, m->subject, 0, start);
	if (magic == JS_MATCH_RIGHT)
		return js_sub_string(ctx, m->subject, end, m->subject->len);
	return js_sub_string(ctx, m->subject, start, end);
}

static JSValue js_regexp_set_input(JSContext *ctx, JSValueConst this_val, JSValueConst val,
				   int magic)
{
	JSValue input;

	if (js_check_regexp_ctor(ctx, this_val))
		return JS_EXCEPTION;
	input = JS_ToString(ctx, val);
	if (JS_IsException(input))
		return input;
	if (ctx->last_match.input)
		js_free_string(ctx->rt, ctx->last_match.input);
	ctx->last_match.input = JS_VALUE_GET_STRING(input);
	return JS_UNDEFINED;
}
