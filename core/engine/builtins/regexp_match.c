/* The direct ways of match(), matchAll(), search() and split(). */

static JSValue js_regexp_match_directly(JSContext *ctx, JSObject *regexp, JSString *subject)
{
	unsigned flags = regexp->u.regexp->flags;
	JSValue matches = JS_NULL;
	struct js_search search;
	int64_t start = 0;
	int found;

	if (!(flags & REGEXP_GLOBAL))
		return js_fails_at_once(regexp, subject) ? JS_NULL :
							   js_exec_on_string(ctx, regexp, subject);
	regexp->prop[0].u.value = js_int32(0);
	if (js_search_begin(&search, ctx, regexp, subject))
		return JS_EXCEPTION;
	while ((found = js_search_at(&search, start, flags & REGEXP_STICKY)) > 0) {
		if (JS_IsNull(matches))
			matches = JS_NewArray(ctx);
		if (JS_IsException(matches) ||
		    js_append_result(ctx, matches, js_capture_text(&search, search.captures)))
			return js_search_return(&search, matches, true);
		start = js_search_next_start(&search);
	}
	return js_search_return(&search, matches,
				found < 0 || (!JS_IsNull(matches) && js_search_publish(&search)));
}

static JSValue js_regexp_search_directly(JSContext *ctx, JSObject *regexp, JSString *subject)
{
	struct js_search search;
	int found;

	if (js_search_begin(&search, ctx, regexp, subject))
		return JS_EXCEPTION;
	found = js_search_at(&search, 0, search.pattern->flags & REGEXP_STICKY);
	return js_search_return(&search, js_int32(found > 0 ? search.captures[0] : -1),
				found < 0 || (found && js_search_publish(&search)));
}

/* The standard tries a sticky copy at each position but the last, which finds what a search does. */
static int js_split_into(struct js_search *search, JSValueConst pieces, uint32_t limit)
{
	const JSObject *array = JS_VALUE_GET_OBJ(pieces);
	int length = search->subject->len, piece = 0, last_match = -1, found = 0;
	const int32_t *captures = search->captures;
	JSContext *ctx = search->ctx;

	for (int64_t start = 0; start < length && array->u.array.count < limit;) {
		found = js_search_at(search, start, false);
		if (found > 0 && captures[0] == length && last_match >= 0)
			found = js_search_at(search, last_match, true) < 0 ? -1 : 0;
		if (found <= 0 || captures[0] == length)
			break;
		last_match = captures[0];
		if (captures[1] == piece) {
			start = js_search_next_start(search);
			continue;
		}
		if (js_append_result(ctx, pieces,
				     js_sub_string(ctx, search->subject, piece, captures[0])))
			return -1;
		for (size_t i = 1; i < search->program->group_count && array->u.array.count < limit;
		     i++) {
			if (js_append_result(ctx, pieces,
					     js_capture_text(search, &captures[2 * i])))
				return -1;
		}
		start = piece = captures[1];
	}
	if (found < 0 || (last_match >= 0 && js_search_publish(search)))
		return -1;
	if (array->u.array.count == limit)
		return 0;
	return js_append_result(ctx, pieces, js_sub_string(ctx, search->subject, piece, length));
}

static JSValue js_regexp_split_directly(JSContext *ctx, JSObject *regexp, JSString *subject,
					uint32_t limit)
{
	struct js_search search;
	JSValue pieces;
	int found = 0;

	if (js_search_begin(&search, ctx, regexp, subject))
		return JS_EXCEPTION;
	pieces = JS_NewArray(ctx);
	if (JS_IsException(pieces))
		return js_search_return(&search, pieces, true);
	if (!subject->len && limit)
		found = js_search_at(&search, 0, true);
	if (found)
		return js_search_return(&search, pieces, found < 0 || js_search_publish(&search));
	return js_search_return(&search, pieces, js_split_into(&search, pieces, limit));
}

/* @subject is a flat string. */
static JSValue js_regexp_match_all_directly(JSContext *ctx, JSObject *regexp, JSValueConst subject)
{
	struct js_pattern *pattern = regexp->u.regexp;
	JSValue copy = js_copy_regexp(ctx, JS_UNDEFINED, pattern, JS_UNDEFINED), iterator;
	JSRegExpStringIteratorData *state;

	if (JS_IsException(copy))
		return copy;
	JS_VALUE_GET_OBJ(copy)->prop[0].u.value =
		js_int32(max_int(JS_VALUE_GET_INT(regexp->prop[0].u.value), 0));
	iterator = JS_NewObjectClass(ctx, JS_CLASS_REGEXP_STRING_ITERATOR);
	state = JS_IsException(iterator) ? NULL : js_malloc(ctx, sizeof(*state));
	if (!state) {
		JS_FreeValue(ctx, iterator);
		JS_FreeValue(ctx, copy);
		return JS_EXCEPTION;
	}
	*state = (JSRegExpStringIteratorData){
		.iterating_regexp = copy,
		.iterated_string = js_dup(subject),
		.global = !!(pattern->flags & REGEXP_GLOBAL),
		.unicode = !!(pattern->flags & REGEXP_EITHER_UNICODE),
	};
	JS_SetOpaqueInternal(iterator, state);
	return iterator;
}
