/* Runs a RegExp on a string and makes the result: exec() and test(). */

/* Unless it fails, js_search_end() must follow. */
static force_inline int js_search_begin(struct js_search *search, JSContext *ctx, JSObject *regexp,
					JSString *subject)
{
	struct js_pattern *pattern = regexp->u.regexp;
	const struct regexp_program *program = pattern->programs[subject->is_wide_char];

	if (unlikely(!program)) {
		program = js_compile_pattern(ctx, pattern, subject->is_wide_char);
		if (!program)
			return -1;
	}
	search->captures = search->inline_captures;
	if (unlikely(program->group_count > JS_SEARCH_INLINE_GROUPS)) {
		search->captures = js_malloc(ctx, 2 * sizeof(int32_t) * program->group_count);
		if (!search->captures)
			return -1;
	}
	pattern->references++;
	search->ctx = ctx;
	search->pattern = pattern;
	search->program = program;
	search->subject = subject;
	return 0;
}

static force_inline void js_search_end(struct js_search *search)
{
	if (unlikely(search->captures != search->inline_captures))
		js_free(search->ctx, search->captures);
	js_release_pattern(search->ctx->rt, search->pattern);
}

/* Returns whether there is a match, or -1. @start may be beyond the end. */
static force_inline int js_search_at(struct js_search *search, int64_t start, bool is_sticky)
{
	JSString *subject = search->subject;
	enum regexp_status status;

	if (start > subject->len)
		return 0;
	/* The matcher polls only within one long match, and a method may ask for millions. */
	if (js_poll_interrupts(search->ctx))
		return -1;
	status = js_match_pattern(search->ctx, search->pattern, subject, start, is_sticky,
				  search->captures);
	return likely(status >= 0) ? (int)status : js_throw_regexp_status(search->ctx, status);
}

/* Where to look for the match after this one. */
static force_inline int64_t js_search_next_start(const struct js_search *search)
{
	if (search->captures[0] != search->captures[1])
		return search->captures[1];
	return string_advance_index(search->subject, search->captures[1],
				    search->pattern->flags & REGEXP_EITHER_UNICODE);
}

static int js_search_publish(const struct js_search *search)
{
	return js_set_last_match(search->ctx, search->subject, search->captures,
				 search->program->group_count);
}

/* lastIndex cannot be deleted or made an accessor, so it is always the first property. */
static force_inline int js_set_last_index(JSContext *ctx, JSObject *regexp, int32_t index)
{
	if (likely(get_shape_prop(regexp->shape)->flags & JS_PROP_WRITABLE)) {
		set_value(ctx, &regexp->prop[0].u.value, js_int32(index));
		return 0;
	}
	return JS_SetProperty(ctx, JS_MKPTR(JS_TAG_OBJECT, regexp), JS_ATOM_lastIndex,
			      js_int32(index));
}

static force_inline int js_get_last_index(JSContext *ctx, JSObject *regexp, int64_t *index)
{
	JSValueConst value = regexp->prop[0].u.value;
	int64_t converted;

	if (likely(JS_VALUE_GET_TAG(value) == JS_TAG_INT)) {
		*index = max_int(JS_VALUE_GET_INT(value), 0);
		return 0;
	}
	if (JS_ToLengthFree(ctx, &converted, js_dup(value)))
		return -1;
	*index = converted;
	return 0;
}

/* RegExpBuiltinExec, from having read lastIndex to just before making the result. */
static force_inline int js_search_once(struct js_search *search, JSObject *regexp,
				       int64_t last_index)
{
	unsigned flags = search->pattern->flags;
	bool uses_index = flags & (REGEXP_GLOBAL | REGEXP_STICKY);
	int found = js_search_at(search, uses_index ? last_index : 0, flags & REGEXP_STICKY);

	if (found >= 0 && uses_index &&
	    js_set_last_index(search->ctx, regexp, found ? search->captures[1] : 0) < 0)
		return -1;
	return found > 0 && js_search_publish(search) ? -1 : found;
}

static force_inline JSValue js_capture_text(const struct js_search *search, const int32_t *capture)
{
	if (capture[0] < 0)
		return JS_UNDEFINED;
	return js_sub_string(search->ctx, search->subject, capture[0], capture[1]);
}

static JSValue js_capture_indices(JSContext *ctx, const int32_t *capture)
{
	JSValue ends[] = { js_int32(capture[0]), js_int32(capture[1]) };

	return capture[0] < 0 ? JS_UNDEFINED : JS_NewArrayFrom(ctx, 2, ends);
}

static no_inline const JSAtom *js_make_group_names(const struct js_search *search)
{
	uint32_t count = search->program->group_count;
	JSContext *ctx = search->ctx;
	JSAtom *names = js_mallocz(ctx, count * sizeof(*names));

	for (uint32_t i = 0; names && i < count; i++) {
		struct regexp_text name = regexp_group_name(search->program, i);
		JSValue text;

		if (!name.length)
			continue;
		text = JS_NewStringUTF16(ctx, name.units, name.length);
		if (!JS_IsException(text))
			names[i] = JS_ValueToAtom(ctx, text);
		JS_FreeValue(ctx, text);
		if (names[i] == JS_ATOM_NULL) {
			while (i--)
				JS_FreeAtom(ctx, names[i]);
			js_free(ctx, names);
			return NULL;
		}
	}
	search->pattern->group_names = names;
	return names;
}

static no_inline JSValue js_make_named_groups(const struct js_search *search, const JSValue *values)
{
	JSContext *ctx = search->ctx;
	const JSAtom *names;
	JSValue groups;

	names = search->pattern->group_names ?: js_make_group_names(search);
	if (!names)
		return JS_EXCEPTION;
	groups = JS_NewObjectProto(ctx, JS_NULL);
	for (uint32_t i = 1; i < search->program->group_count && !JS_IsException(groups); i++) {
		JSObject *object = JS_VALUE_GET_OBJ(groups);
		JSProperty *property;

		if (!names[i])
			continue;
		/* Of the groups that share a name, at most one took part. */
		if (find_own_property(&property, object, names[i])) {
			if (JS_IsUndefined(property->u.value))
				property->u.value = js_dup(values[i]);
			continue;
		}
		property = add_property(ctx, object, names[i], JS_PROP_C_W_E);
		if (!property) {
			JS_FreeValue(ctx, groups);
			return JS_EXCEPTION;
		}
		property->u.value = js_dup(values[i]);
	}
	return groups;
}

/* The `groups` object for the groups' @values, or undefined if no group has a name. */
static force_inline JSValue js_named_groups(const struct js_search *search, const JSValue *values)
{
	return search->program->names ? js_make_named_groups(search, values) : JS_UNDEFINED;
}

/* Takes @value over, which may be an exception. */
static int js_append_result(JSContext *ctx, JSValueConst array, JSValue value)
{
	if (JS_IsException(value))
		return -1;
	return add_fast_array_element(ctx, JS_VALUE_GET_OBJ(array), value, 0) < 0 ? -1 : 0;
}

static no_inline int js_add_match_indices(const struct js_search *search, JSValueConst result)
{
	JSContext *ctx = search->ctx;
	JSValue indices = JS_NewArray(ctx), groups;

	if (JS_IsException(indices))
		return -1;
	for (size_t i = 0; i < search->program->group_count; i++) {
		if (js_append_result(ctx, indices,
				     js_capture_indices(ctx, &search->captures[2 * i])))
			goto fail;
	}
	groups = js_named_groups(search, JS_VALUE_GET_OBJ(indices)->u.array.u.values);
	if (JS_IsException(groups) ||
	    JS_DefinePropertyValue(ctx, indices, JS_ATOM_groups, groups, JS_PROP_C_W_E) < 0)
		goto fail;
	return JS_DefinePropertyValue(ctx, result, JS_ATOM_indices, indices, JS_PROP_C_W_E);
fail:
	JS_FreeValue(ctx, indices);
	return -1;
}

/* The properties of ctx->regexp_result_shape. */
enum {
	JS_RESULT_LENGTH,
	JS_RESULT_INDEX,
	JS_RESULT_INPUT,
	JS_RESULT_GROUPS,
	JS_RESULT_PROPERTIES
};

/* One block, with room for the groups unless they are very many. */
static JSObject *js_new_match_array(const struct js_search *search)
{
	uint32_t count = search->program->group_count;
	uint32_t inner = count <= JS_MAX_INNER_CAPACITY ? count : 0;
	JSContext *ctx = search->ctx;
	JSObject *array =
		js_new_object_of_class(ctx, js_dup_shape(ctx->regexp_result_shape), JS_CLASS_ARRAY,
				       JS_RESULT_PROPERTIES, inner * sizeof(JSValue));

	if (!array)
		return NULL;
	array->is_exotic = true;
	array->fast_array = true;
	array->has_inner_elements = true;
	array->u.array.u.values = js_object_extra(array);
	array->u.array.u1.size = inner;
	array->prop[JS_RESULT_LENGTH].u.value = js_int32(count);
	array->prop[JS_RESULT_INDEX].u.value = js_int32(search->captures[0]);
	array->prop[JS_RESULT_INPUT].u.value = js_dup(JS_MKPTR(JS_TAG_STRING, search->subject));
	array->prop[JS_RESULT_GROUPS].u.value = JS_UNDEFINED;
	return array;
}

static JSValue js_match_result(const struct js_search *search)
{
	uint32_t count = search->program->group_count;
	JSObject *array = js_new_match_array(search);
	JSContext *ctx = search->ctx;
	JSValue result;

	if (!array)
		return JS_EXCEPTION;
	result = JS_MKPTR(JS_TAG_OBJECT, array);
	if (count > array->u.array.u1.size && expand_fast_array(ctx, array, count))
		goto fail;
	for (size_t i = 0; i < count; i++) {
		const int32_t *capture = &search->captures[2 * i];
		JSValue *values = array->u.array.u.values;

		/* A group is often the whole match, or the whole of the group around it. */
		if (i && !memcmp(capture, capture - 2, 2 * sizeof(*capture)))
			values[i] = js_dup(values[i - 1]);
		else
			values[i] = js_capture_text(search, capture);
		if (JS_IsException(values[i]))
			goto fail;
		array->u.array.count = i + 1;
	}
	if (search->program->names) {
		JSValue groups = js_named_groups(search, array->u.array.u.values);

		if (JS_IsException(groups))
			goto fail;
		array->prop[JS_RESULT_GROUPS].u.value = groups;
	}
	if (!(search->pattern->flags & REGEXP_HAS_INDICES) ||
	    js_add_match_indices(search, result) >= 0)
		return result;
fail:
	JS_FreeValue(ctx, result);
	return JS_EXCEPTION;
}

/* RegExpBuiltinExec. Unless it @needs_result, it gives only whether there was a match. */
static force_inline JSValue js_builtin_exec(JSContext *ctx, JSObject *regexp, JSString *subject,
					    bool needs_result)
{
	struct js_search search;
	int64_t last_index;
	JSValue result;
	int found;

	if (js_get_last_index(ctx, regexp, &last_index) ||
	    js_search_begin(&search, ctx, regexp, subject))
		return JS_EXCEPTION;
	found = js_search_once(&search, regexp, last_index);
	if (found < 0)
		result = JS_EXCEPTION;
	else if (!needs_result)
		result = js_bool(found);
	else
		result = found ? js_match_result(&search) : JS_NULL;
	js_search_end(&search);
	return result;
}

static force_inline JSValue js_subject_string(JSContext *ctx, JSValueConst value)
{
	return likely(JS_VALUE_GET_TAG(value) == JS_TAG_STRING) ? js_dup(value) :
								  JS_ToString(ctx, value);
}

/*
 * A parser tries many patterns at each position, and most fail on the first character. This finds
 * that out before anything is set up. @regexp has the shape that it was made with.
 */
static force_inline bool js_fails_at_once(JSObject *regexp, JSString *subject)
{
	const struct js_pattern *pattern = regexp->u.regexp;
	const struct regexp_program *program = pattern->programs[subject->is_wide_char];
	JSValue *last_index = &regexp->prop[0].u.value;
	int start = 0;

	if (!program || !(program->is_anchored || pattern->flags & REGEXP_STICKY) ||
	    JS_VALUE_GET_TAG(*last_index) != JS_TAG_INT)
		return false;
	if (pattern->flags & (REGEXP_GLOBAL | REGEXP_STICKY))
		start = max_int(JS_VALUE_GET_INT(*last_index), 0);
	if (regexp_may_start(program, start < subject->len ? string_get(subject, start) : 0))
		return false;
	if (pattern->flags & (REGEXP_GLOBAL | REGEXP_STICKY))
		*last_index = js_int32(0);
	return true;
}

static no_inline JSValue js_exec_on_string(JSContext *ctx, JSObject *regexp, JSString *subject)
{
	return js_builtin_exec(ctx, regexp, subject, true);
}

static no_inline JSValue js_test_on_string(JSContext *ctx, JSObject *regexp, JSString *subject)
{
	return js_builtin_exec(ctx, regexp, subject, false);
}

static no_inline JSValue js_exec_on_anything(JSContext *ctx, JSValueConst regexp, JSValueConst text)
{
	JSValue subject, result;

	if (!js_get_regexp(ctx, regexp, true))
		return JS_EXCEPTION;
	subject = js_subject_string(ctx, text);
	if (JS_IsException(subject))
		return subject;
	result = js_exec_on_string(ctx, JS_VALUE_GET_OBJ(regexp), JS_VALUE_GET_STRING(subject));
	JS_FreeValue(ctx, subject);
	return result;
}

static JSValue js_regexp_exec(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv)
{
	JSObject *regexp = JS_VALUE_GET_OBJ(this_val);
	JSString *subject = JS_VALUE_GET_STRING(argv[0]);

	if (unlikely(JS_VALUE_GET_TAG(argv[0]) != JS_TAG_STRING || !JS_IsObject(this_val) ||
		     !js_is_plain_regexp(ctx, regexp)))
		return js_exec_on_anything(ctx, this_val, argv[0]);
	return js_fails_at_once(regexp, subject) ? JS_NULL :
						   js_exec_on_string(ctx, regexp, subject);
}

static no_inline JSValue js_test_on_anything(JSContext *ctx, JSValueConst regexp, JSValueConst text)
{
	JSValue subject, result;

	if (!JS_IsObject(regexp))
		return JS_ThrowTypeErrorNotAnObject(ctx);
	subject = js_subject_string(ctx, text);
	if (JS_IsException(subject))
		return subject;
	if (js_regexp_exec_is_untouched(ctx, regexp)) {
		result = js_test_on_string(ctx, JS_VALUE_GET_OBJ(regexp),
					   JS_VALUE_GET_STRING(subject));
	} else {
		JSValue match = JS_RegExpExec(ctx, regexp, subject);

		result = JS_IsException(match) ? match : js_bool(!JS_IsNull(match));
		JS_FreeValue(ctx, match);
	}
	JS_FreeValue(ctx, subject);
	return result;
}

static JSValue js_regexp_test(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv)
{
	JSObject *regexp = JS_VALUE_GET_OBJ(this_val);
	JSString *subject = JS_VALUE_GET_STRING(argv[0]);

	if (unlikely(JS_VALUE_GET_TAG(argv[0]) != JS_TAG_STRING || !JS_IsObject(this_val) ||
		     !js_regexp_exec_is_untouched(ctx, this_val)))
		return js_test_on_anything(ctx, this_val, argv[0]);
	return js_fails_at_once(regexp, subject) ? JS_FALSE :
						   js_test_on_string(ctx, regexp, subject);
}

/* Ends the search, and returns @result unless @has_failed. */
static force_inline JSValue js_search_return(struct js_search *search, JSValue result,
					     bool has_failed)
{
	js_search_end(search);
	if (!has_failed)
		return result;
	JS_FreeValue(search->ctx, result);
	return JS_EXCEPTION;
}
