/* RegExp.$1, RegExp.lastMatch and the other legacy properties. */

static inline void js_free_last_match(JSContext *ctx)
{
	JSLastMatch *m = &ctx->last_match;

	js_free(ctx, m->capture);
	if (m->subject)
		js_free_string(ctx->rt, m->subject);
	if (m->input)
		js_free_string(ctx->rt, m->input);
}

/* true under a function of the host's own, which script takes to be native */
static bool js_in_host_library(JSRuntime *rt)
{
	for (JSStackFrame *sf = rt->current_stack_frame; sf; sf = sf->prev_frame) {
		JSObject *p = JS_VALUE_GET_OBJ(sf->cur_func);
		JSAtom filename;
		JSString *name;

		if (!js_class_has_bytecode(p->class_id))
			continue;
		filename = p->u.func.function_bytecode->filename;
		if (!filename || __JS_AtomIsTaggedInt(filename))
			return false;
		name = rt->atom_array[filename];
		return name->len > 5 && !memcmp(str8(name), "weft:", 5);
	}
	return false;
}

/* takes 'capture' over */
static void js_set_last_match(JSContext *ctx, JSString *subject, uint8_t **capture,
			      int capture_count)
{
	if (js_in_host_library(ctx->rt)) {
		js_free(ctx, capture);
		return;
	}
	js_dup(JS_MKPTR(JS_TAG_STRING, subject));
	js_free_last_match(ctx);
	ctx->last_match = (JSLastMatch){ capture, str8(subject), capture_count, subject, NULL };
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
	if (group >= m->capture_count || !m->capture[2 * group] || !m->capture[2 * group + 1])
		return js_empty_string(ctx->rt);
	start = (m->capture[2 * group] - m->base) >> m->subject->is_wide_char;
	end = (m->capture[2 * group + 1] - m->base) >> m->subject->is_wide_char;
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
