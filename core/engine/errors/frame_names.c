/* Finds the names in a frame of a stack trace, as V8 does: the function's, its receiver's, the method's. */

/* A receiver may be a huge dictionary, and an error must not cost as much as it is large. */
#define JS_MAX_METHOD_CANDIDATES 2048
#define JS_MAX_ASSIGNED_NAME 256

/* NULL unless the frame is a call of script. */
static JSFunctionBytecode *js_frame_code(const union js_trace_frame *frame)
{
	const JSObject *function = object_or_null(frame->call.function);

	if (!function || !js_class_has_bytecode(function->class_id))
		return NULL;
	return function->u.func.function_bytecode;
}

static unsigned js_frame_flags(const union js_trace_frame *frame)
{
	return JS_IsObject(frame->call.function) ? JS_VALUE_GET_INT(frame->call.place) : 0;
}

static bool js_frame_is_toplevel(JSContext *ctx, const union js_trace_frame *frame)
{
	JSValueConst receiver = frame->call.receiver;

	return !JS_IsObject(frame->call.function) || JS_IsUndefined(receiver) ||
	       JS_IsNull(receiver) || JS_IsUninitialized(receiver) ||
	       JS_VALUE_IS_SAME(receiver, ctx->global_obj);
}

/* The value of an own data property, or undefined. One of a built-in's table is made if need be. */
static JSValueConst js_peek_own(JSContext *ctx, JSObject *object, JSAtom key)
{
	JSProperty *property;
	JSShapeProperty *entry = find_own_property(&property, object, key);

	if (entry && (entry->flags & JS_PROP_TMASK) == JS_PROP_AUTOINIT &&
	    js_read_lazy_property(ctx->rt, property).id == JS_AUTOINIT_ID_PROP) {
		if (JS_AutoInitProperty(ctx, object, key, property, entry))
			JS_FreeValue(ctx, JS_GetException(ctx));
		entry = find_own_property(&property, object, key);
	}
	return entry && !(entry->flags & JS_PROP_TMASK) ? property->u.value : JS_UNDEFINED;
}

static bool js_is_name_byte(unsigned char byte)
{
	return byte >= 128 || lre_is_id_continue_byte(byte);
}

static const char *js_skip_blanks_back(const char *start, const char *at)
{
	while (at > start && (at[-1] == ' ' || (at[-1] >= '\t' && at[-1] <= '\r')))
		at--;
	return at;
}

static bool js_is_word(const char *start, const char *end, const char *word)
{
	return (size_t)(end - start) == strlen(word) && !memcmp(start, word, end - start);
}

/*
 * A function that is assigned to a property has no name, and V8 calls it by the target, as in
 * "exports.parse". That is read from the text before the function, of which @position bytes exist.
 */
static size_t js_read_assigned_name(char name[JS_MAX_ASSIGNED_NAME], const char *source,
				    size_t position)
{
	const char *limit = source - min_int64(position, JS_MAX_ASSIGNED_NAME);
	const char *at = js_skip_blanks_back(limit, source);
	char *end = name + JS_MAX_ASSIGNED_NAME, *start = end;

	if (at == limit || *--at != '=')
		return 0;
	at = js_skip_blanks_back(limit, at);
	do {
		const char *word_end = at;

		while (at > limit && js_is_name_byte(at[-1]))
			at--;
		if (at == word_end)
			break;
		if (js_is_word(at, word_end, "prototype") || js_is_word(at, word_end, "this"))
			continue;
		if (start != end)
			*--start = '.';
		start -= word_end - at;
		memcpy(start, at, word_end - at);
	} while (at > limit && *--at == '.');
	memmove(name, start, end - start);
	return end - start;
}

static JSValue js_assigned_name(JSContext *ctx, const JSFunctionBytecode *b)
{
	char name[JS_MAX_ASSIGNED_NAME];
	struct js_excerpt source;
	size_t length;

	js_read_excerpt(ctx->rt, b, JS_MAX_ASSIGNED_NAME, 0, &source);
	length = source.text ? js_read_assigned_name(name, source.text, source.before) : 0;
	js_free(ctx, source.block);
	return length ? JS_NewStringLen(ctx, name, length) : JS_NULL;
}

static JSValue js_function_debug_name(JSContext *ctx, JSObject *function)
{
	JSValueConst name = js_peek_own(ctx, function, JS_ATOM_name);
	const JSFunctionBytecode *b = js_class_has_bytecode(function->class_id) ?
					      function->u.func.function_bytecode :
					      NULL;

	if (b && b->func_name == JS_ATOM__eval_)
		return JS_NULL;
	if (JS_IsString(name) && !JS_IsEmptyString(name))
		return JS_ToString(ctx, name);
	if (!b)
		return JS_NULL;
	if (!JS_IsString(name) && b->func_name && b->func_name != JS_ATOM_empty_string)
		return JS_AtomToString(ctx, b->func_name);
	return js_assigned_name(ctx, b);
}

static JSValue js_name_or_null(JSContext *ctx, JSValue name)
{
	if (!JS_IsException(name))
		return name;
	JS_FreeValue(ctx, JS_GetException(ctx));
	return JS_NULL;
}

static bool js_is_class_constructor(const JSObject *object)
{
	return object && object->class_id == JS_CLASS_BYTECODE_FUNCTION && object->is_constructor &&
	       !object->u.func.function_bytecode->has_prototype;
}

/* Whether the compiler made this function for a class's fields or its static block. */
static bool js_initializes_class(JSContext *ctx, const JSFunctionBytecode *b)
{
	struct js_excerpt source;
	bool is_made;

	if (!b || b->arguments_allowed || b->func_name == JS_ATOM__eval_)
		return false;
	js_read_excerpt(ctx->rt, b, 0, 1, &source);
	is_made = !source.size || (source.text && source.text[0] == '{');
	js_free(ctx, source.block);
	return is_made;
}

static JSValue js_frame_function_name(JSContext *ctx, const union js_trace_frame *frame)
{
	static const char *const combinators[] = { [PROMISE_MAGIC_all] = "all",
						   [PROMISE_MAGIC_allSettled] = "allSettled",
						   [PROMISE_MAGIC_any] = "any" };
	JSValueConst function = frame->call.function;

	if (JS_IsString(function))
		return JS_NULL;
	if (js_initializes_class(ctx, js_frame_code(frame)))
		return js_name_or_null(
			ctx, JS_NewString(ctx, js_is_class_constructor(
						       object_or_null(frame->call.receiver)) ?
						       "<static_initializer>" :
						       "<instance_members_initializer>"));
	return js_name_or_null(ctx,
			       JS_IsObject(function) ?
				       js_function_debug_name(ctx, JS_VALUE_GET_OBJ(function)) :
				       JS_NewString(ctx, combinators[JS_VALUE_GET_INT(function)]));
}

static JSValue js_object_type_name(JSContext *ctx, JSObject *object)
{
	if (object->class_id == JS_CLASS_PROXY)
		return JS_AtomToString(ctx, JS_ATOM_Proxy);
	if (js_is_class_constructor(object))
		return js_function_debug_name(ctx, object);
	for (JSObject *p = object; p; p = p->shape->proto) {
		JSObject *constructor = object_or_null(js_peek_own(ctx, p, JS_ATOM_constructor));
		JSValueConst tag;

		/* A prototype is not an instance of its own `constructor`. */
		if (constructor && p != object) {
			JSValue name = js_function_debug_name(ctx, constructor);

			if (!JS_IsNull(name))
				return name;
		}
		tag = js_peek_own(ctx, p, JS_ATOM_Symbol_toStringTag);
		if (JS_IsString(tag))
			return JS_ToString(ctx, tag);
	}
	return JS_AtomToString(ctx, JS_ATOM_Object);
}

static JSValue js_frame_type_name(JSContext *ctx, const union js_trace_frame *frame)
{
	JSValueConst receiver = frame->call.receiver;

	if (js_frame_is_toplevel(ctx, frame))
		return JS_NULL;
	if (JS_IsObject(receiver))
		return js_name_or_null(ctx, js_object_type_name(ctx, JS_VALUE_GET_OBJ(receiver)));
	return js_name_or_null(ctx, JS_AtomToString(ctx, JS_IsString(receiver) ? JS_ATOM_String :
							 JS_IsNumber(receiver) ? JS_ATOM_Number :
							 JS_IsBool(receiver)   ? JS_ATOM_Boolean :
							 JS_IsSymbol(receiver) ? JS_ATOM_Symbol :
										 JS_ATOM_BigInt));
}

static bool js_property_runs(const JSShapeProperty *entry, const JSProperty *property,
			     const JSObject *function)
{
	if ((entry->flags & JS_PROP_TMASK) == JS_PROP_GETSET)
		return property->u.getset->getter == function ||
		       property->u.getset->setter == function;
	return !(entry->flags & JS_PROP_TMASK) && object_or_null(property->u.value) == function;
}

/* The key that the function's own name suggests, if the receiver has the function there. */
static JSAtom js_method_by_name(JSContext *ctx, JSObject *receiver, JSObject *function)
{
	JSValueConst name = js_peek_own(ctx, function, JS_ATOM_name);
	JSAtom key = JS_ATOM_NULL;
	JSString *text;

	if (JS_VALUE_GET_TAG(name) != JS_TAG_STRING)
		return JS_ATOM_NULL;
	text = JS_VALUE_GET_STRING(name);
	if (text->len > 4 && !text->is_wide_char &&
	    (!memcmp(str8(text), "get ", 4) || !memcmp(str8(text), "set ", 4)))
		key = js_new_atom_latin1(ctx->rt, (const char *)str8(text) + 4, text->len - 4);
	else
		key = JS_DupAtom(ctx, js_string_known_atom(ctx->rt, text));
	for (JSObject *p = receiver; p && key; p = p->shape->proto) {
		JSProperty *property;
		JSShapeProperty *entry = find_own_property(&property, p, key);

		if (entry && js_property_runs(entry, property, function))
			return key;
		if (entry)
			break;
	}
	JS_FreeAtom(ctx, key);
	return JS_ATOM_NULL;
}

/* The only enumerable string key under which the receiver has the function. */
static JSAtom js_method_by_value(JSContext *ctx, const JSObject *receiver, const JSObject *function)
{
	int budget = JS_MAX_METHOD_CANDIDATES;
	JSAtom found = JS_ATOM_NULL;

	for (const JSObject *p = receiver; p && budget-- > 0; p = p->shape->proto) {
		const JSShapeProperty *entries = get_shape_prop(p->shape);

		for (int i = 0; i < p->shape->prop_count && budget-- > 0; i++) {
			JSAtom key = entries[i].atom;

			if (!key || !(entries[i].flags & JS_PROP_ENUMERABLE) ||
			    !js_property_runs(&entries[i], &p->prop[i], function) ||
			    JS_AtomGetKind(ctx, key) != JS_ATOM_KIND_STRING)
				continue;
			if (found && found != key)
				return JS_ATOM_NULL;
			found = key;
		}
	}
	return JS_DupAtom(ctx, found);
}

static JSValue js_frame_method_name(JSContext *ctx, const union js_trace_frame *frame)
{
	JSObject *receiver = object_or_null(frame->call.receiver);
	JSObject *function = object_or_null(frame->call.function);
	JSValue name;
	JSAtom key;

	if (!function || !receiver || js_frame_is_toplevel(ctx, frame))
		return JS_NULL;
	key = js_method_by_name(ctx, receiver, function) ?:
		      js_method_by_value(ctx, receiver, function);
	name = key ? js_name_or_null(ctx, JS_AtomToString(ctx, key)) : JS_NULL;
	JS_FreeAtom(ctx, key);
	return name;
}
