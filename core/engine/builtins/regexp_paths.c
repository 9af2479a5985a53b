/* Short ways through RegExp's methods while its prototype is untouched. */

/* ToBoolean(obj[atom]), without a call if that would run the built-in getter */
static int js_regexp_has_flag(JSContext *ctx, JSValueConst obj, JSAtom atom)
{
	JSObject *p = JS_VALUE_GET_OBJ(obj), *getter;
	JSShapeProperty *prs;
	JSProperty *pr;

	if (p->class_id == JS_CLASS_REGEXP && p->shape == ctx->regexp_shape) {
		prs = find_own_property(&pr, p->shape->proto, atom);
		if (prs && (prs->flags & JS_PROP_TMASK) == JS_PROP_GETSET &&
		    (getter = pr->u.getset->getter) && getter->class_id == JS_CLASS_C_FUNCTION &&
		    getter->u.cfunc.c_function.getter_magic == js_regexp_get_flag)
			return !!(lre_get_flags(str8(p->u.regexp.bytecode)) &
				  getter->u.cfunc.magic);
	}
	return JS_ToBoolFree(ctx, JS_GetProperty(ctx, obj, atom));
}

/* Whether matching 'rx' runs no script, and 'flags', which were read from it,
   are those that it was compiled with. */
static bool js_is_standard_regexp(JSContext *ctx, JSValueConst rx, JSString *flags)
{
	static const int masks[] = {
		LRE_FLAG_INDICES, LRE_FLAG_GLOBAL,  LRE_FLAG_IGNORECASE,   LRE_FLAG_MULTILINE,
		LRE_FLAG_DOTALL,  LRE_FLAG_UNICODE, LRE_FLAG_UNICODE_SETS, LRE_FLAG_STICKY,
	};
	JSObject *p = JS_VALUE_GET_OBJ(rx);
	JSShapeProperty *prs;
	JSProperty *pr;
	int n = 0;

	if (p->class_id != JS_CLASS_REGEXP || p->shape != ctx->regexp_shape)
		return false;
	for (size_t i = 0; i < countof(masks); i++) {
		if ((lre_get_flags(str8(p->u.regexp.bytecode)) & masks[i]) &&
		    (n == flags->len || string_get(flags, n++) != "dgimsuvy"[i]))
			return false;
	}
	prs = find_own_property(&pr, p->shape->proto, JS_ATOM_Symbol_match);
	if (n != flags->len || !prs || (prs->flags & JS_PROP_TMASK) == JS_PROP_GETSET)
		return false;
	prs = find_own_property(&pr, p->shape->proto, JS_ATOM_exec);
	return prs && !(prs->flags & JS_PROP_TMASK) &&
	       JS_IsCFunction(ctx, pr->u.value, js_regexp_exec, 0);
}

static int js_append_substring(JSContext *ctx, JSValueConst array, JSString *str,
			       const uint8_t *start, const uint8_t *end)
{
	JSValue sub = JS_UNDEFINED;

	if (start && end)
		sub = js_sub_string(ctx, str, (start - str8(str)) >> str->is_wide_char,
				    (end - str8(str)) >> str->is_wide_char);
	return JS_IsException(sub) ||
			       add_fast_array_element(ctx, JS_VALUE_GET_OBJ(array), sub, 0) < 0 ?
		       -1 :
		       0;
}

/* Split a string that is not empty by searching it. The general path compiles a
   sticky pattern, and calls its exec() at each position. */
static JSValue js_regexp_split_by_search(JSContext *ctx, const uint8_t *bytecode, JSString *str,
					 bool unicode)
{
	int count = lre_get_capture_count(bytecode), shift = str->is_wide_char, found;
	size_t size = sizeof(uint8_t *) * lre_get_alloc_count(bytecode);
	uint8_t **capture = js_malloc(ctx, size), **last = NULL;
	uint8_t *text = str8(str), *piece = text, *end = text + (str->len << shift);
	JSValue array = JS_NewArray(ctx);

	if (!capture || JS_IsException(array))
		goto fail;
	for (int64_t from = 0; from < str->len;) {
		found = lre_exec(capture, bytecode, text, from, str->len, shift, ctx);
		if (found == LRE_RET_TIMEOUT)
			JS_ThrowInterrupted(ctx);
		else if (found < 0)
			JS_ThrowOutOfMemory(ctx);
		if (found < 0)
			goto fail;
		if (!found || capture[0] == end)
			break;
		if (!last && !(last = js_malloc(ctx, size)))
			goto fail;
		memcpy(last, capture, size);
		if (capture[1] == piece) {
			from = string_advance_index(str, from, unicode);
			continue;
		}
		if (js_append_substring(ctx, array, str, piece, capture[0]))
			goto fail;
		for (int i = 1; i < count; i++) {
			if (js_append_substring(ctx, array, str, capture[2 * i],
						capture[2 * i + 1]))
				goto fail;
		}
		piece = capture[1];
		from = (piece - text) >> shift;
	}
	if (js_append_substring(ctx, array, str, piece, end))
		goto fail;
	if (last)
		js_set_last_match(ctx, str, last, count);
	js_free(ctx, capture);
	return array;
fail:
	js_free(ctx, last);
	js_free(ctx, capture);
	JS_FreeValue(ctx, array);
	return JS_EXCEPTION;
}
