/* Writing values as text, for JSON.stringify(). */

/* The search for a cycle is quadratic in the depth. V8 runs out of stack a little sooner. */
#define JSON_MAX_WRITTEN_DEPTH 5000

#define JSON_MAX_GAP 10
/* An object with no more keys than this has them noted on the stack. */
#define JSON_STACK_KEYS 16

/* An object or array that is being written. */
struct json_level {
	JSValueConst holder;
	const struct json_level *outer;
	int depth;
};

struct json_writer {
	JSContext *ctx;
	StringBuffer out;
	JSValueConst replacer; /* a function, or undefined */
	JSString *gap;	       /* NULL for none */
	bool has_key_list;
	uint32_t key_count;
	JSPropertyEnum *keys;
};

static int write_json_value(struct json_writer *w, const struct json_level *level,
			    JSValueConst value);

static no_inline int write_indentation(struct json_writer *w, int depth)
{
	if (js_json_put(&w->out, '\n'))
		return -1;
	while (depth--) {
		if (string_buffer_concat(&w->out, w->gap, 0, w->gap->len))
			return -1;
	}
	return 0;
}

static force_inline int write_json_break(struct json_writer *w, int depth)
{
	return w->gap ? write_indentation(w, depth) : 0;
}

/* False only if shapes show that reading `toJSON` would find nothing. */
static force_inline bool may_have_to_json(JSObject *p)
{
	for (; p; p = p->shape->proto) {
		if ((p->is_exotic && p->class_id != JS_CLASS_ARRAY) ||
		    find_own_property1(p, JS_ATOM_toJSON))
			return true;
	}
	return false;
}

/* Applies `toJSON` and the replacer. Frees @value. */
static no_inline JSValue call_json_hooks(struct json_writer *w, JSValueConst holder, JSAtom key,
					 JSValue value)
{
	JSContext *ctx = w->ctx;
	JSValue args[2] = { JS_AtomToString(ctx, key), value }, method = JS_UNDEFINED;

	if (JS_IsException(args[0]))
		method = JS_EXCEPTION;
	else if (JS_IsObject(value) || JS_IsBigInt(value))
		method = JS_GetProperty(ctx, value, JS_ATOM_toJSON);
	if (JS_IsException(method))
		set_value(ctx, &args[1], JS_EXCEPTION);
	else if (JS_IsFunction(ctx, method))
		set_value(ctx, &args[1], JS_Call(ctx, method, value, 1, vc(args)));
	JS_FreeValue(ctx, method);
	if (!JS_IsException(args[1]) && !JS_IsUndefined(w->replacer))
		set_value(ctx, &args[1], JS_Call(ctx, w->replacer, holder, 2, vc(args)));
	JS_FreeValue(ctx, args[0]);
	return args[1];
}

/* What is to be written for @value, which is freed: undefined for nothing, or JS_EXCEPTION. */
static force_inline JSValue json_form_of(struct json_writer *w, JSValueConst holder, JSAtom key,
					 JSValue value)
{
	if (unlikely(JS_IsException(value)))
		return value;
	if (!JS_IsUndefined(w->replacer) ||
	    (JS_IsObject(value) ? may_have_to_json(JS_VALUE_GET_OBJ(value)) : JS_IsBigInt(value)))
		value = call_json_hooks(w, holder, key, value);
	if (JS_IsObject(value) ? !JS_IsFunction(w->ctx, value) : !JS_IsSymbol(value))
		return value;
	JS_FreeValue(w->ctx, value);
	return JS_UNDEFINED;
}

static int write_json_array(struct json_writer *w, const struct json_level *level)
{
	JSContext *ctx = w->ctx;
	int64_t count;

	if (js_get_length64(ctx, &count, level->holder) || js_json_put(&w->out, '['))
		return -1;
	/* Each element adds to the text, so its limit comes before that of an integer atom. */
	for (uint32_t i = 0; i < count; i++) {
		JSValue value = json_form_of(w, level->holder, __JS_AtomFromUInt32(i),
					     JS_GetPropertyUint32(ctx, level->holder, i));
		bool failed = JS_IsException(value) || (i && js_json_put(&w->out, ',')) ||
			      write_json_break(w, level->depth) ||
			      write_json_value(w, level, value);

		JS_FreeValue(ctx, value);
		if (failed || js_poll_interrupts(ctx))
			return -1;
	}
	return count && write_json_break(w, level->depth - 1) ? -1 : js_json_put(&w->out, ']');
}

static int write_json_key(struct json_writer *w, JSAtom key)
{
	char text[JS_SHORT_NUMBER_SIZE];
	bool failed;

	if (likely(!__JS_AtomIsTaggedInt(key)))
		failed = js_json_quote(&w->out, w->ctx->rt->atom_array[key]);
	else
		failed = js_json_put(&w->out, '"') ||
			 string_buffer_write8(&w->out, (uint8_t *)text,
					      js_format_int(text, __JS_AtomToUInt32(key))) ||
			 js_json_put(&w->out, '"');
	return failed || js_json_put(&w->out, ':') || (w->gap && js_json_put(&w->out, ' ')) ? -1 :
											      0;
}

/* The property is most likely still the object's own at @index. */
static force_inline JSValue read_member(JSContext *ctx, JSValueConst holder, JSAtom key,
					uint32_t index)
{
	JSObject *p = JS_VALUE_GET_OBJ(holder);

	if (index < (uint32_t)p->shape->prop_count && !p->is_exotic) {
		JSShapeProperty *prs = &get_shape_prop(p->shape)[index];

		if (prs->atom == key && !(prs->flags & JS_PROP_TMASK))
			return js_dup(p->prop[index].u.value);
	}
	return JS_GetProperty(ctx, holder, key);
}

static int write_json_members(struct json_writer *w, const struct json_level *level,
			      const JSPropertyEnum *keys, uint32_t count)
{
	bool any = false;

	if (js_json_put(&w->out, '{'))
		return -1;
	for (uint32_t i = 0; i < count; i++) {
		JSValue value = json_form_of(w, level->holder, keys[i].atom,
					     read_member(w->ctx, level->holder, keys[i].atom, i));
		bool failed;

		if (JS_IsUndefined(value))
			continue;
		failed = JS_IsException(value) || (any && js_json_put(&w->out, ',')) ||
			 write_json_break(w, level->depth) || write_json_key(w, keys[i].atom) ||
			 write_json_value(w, level, value);
		JS_FreeValue(w->ctx, value);
		if (failed)
			return -1;
		any = true;
	}
	return any && write_json_break(w, level->depth - 1) ? -1 : js_json_put(&w->out, '}');
}

/* Borrows the enumerable keys of a small ordinary object that has no index. Or returns -1. */
static force_inline int keys_from_shape(JSRuntime *rt, JSObject *p, JSPropertyEnum *keys)
{
	JSShapeProperty *prs = get_shape_prop(p->shape);
	int count = 0;

	if (p->class_id != JS_CLASS_OBJECT || p->shape->prop_count > JSON_STACK_KEYS)
		return -1;
	for (int i = 0; i < p->shape->prop_count; i++, prs++) {
		JSString *key;

		if (!(prs->flags & JS_PROP_ENUMERABLE))
			continue;
		if (__JS_AtomIsTaggedInt(prs->atom))
			return -1;
		key = rt->atom_array[prs->atom];
		if (key->atom_type != JS_ATOM_TYPE_STRING)
			continue;
		/* An index that is too large for an integer atom has ten digits. */
		if (key->len == 10 && is_digit(string_get(key, 0)))
			return -1;
		keys[count++].atom = prs->atom;
	}
	return count;
}

static int write_json_object(struct json_writer *w, const struct json_level *level)
{
	JSObject *p = JS_VALUE_GET_OBJ(level->holder);
	JSPropertyEnum few[JSON_STACK_KEYS], *many;
	JSContext *ctx = w->ctx;
	uint32_t many_count;
	int count, result;

	if (w->has_key_list)
		return write_json_members(w, level, w->keys, w->key_count);
	count = keys_from_shape(ctx->rt, p, few);
	if (count < 0) {
		if (JS_GetOwnPropertyNamesInternal(ctx, &many, &many_count, p,
						   JS_GPN_STRING_MASK | JS_GPN_ENUM_ONLY))
			return -1;
		result = write_json_members(w, level, many, many_count);
		js_free_prop_enum(ctx, many, many_count);
		return result;
	}
	for (int i = 0; i < count; i++)
		JS_DupAtom(ctx, few[i].atom);
	result = write_json_members(w, level, few, count);
	for (int i = 0; i < count; i++)
		JS_FreeAtom(ctx, few[i].atom);
	return result;
}

/* Frees @value, which may be JS_EXCEPTION. */
static int write_unwrapped(struct json_writer *w, JSValue value, bool is_raw)
{
	int result = -1;

	if (!JS_IsException(value))
		result = is_raw ? string_buffer_concat_value(&w->out, value) :
				  write_json_value(w, NULL, value);
	JS_FreeValue(w->ctx, value);
	return result;
}

static no_inline int write_json_holder(struct json_writer *w, const struct json_level *outer,
				       JSValueConst value)
{
	struct json_level level = { value, outer, outer ? outer->depth + 1 : 1 };
	JSObject *p = JS_VALUE_GET_OBJ(value);
	JSContext *ctx = w->ctx;
	int is_array;

	switch (p->class_id) {
	case JS_CLASS_STRING:
		return write_unwrapped(w, JS_ToString(ctx, value), false);
	case JS_CLASS_NUMBER:
		return write_unwrapped(w, JS_ToNumber(ctx, value), false);
	case JS_CLASS_BOOLEAN:
	case JS_CLASS_BIG_INT:
		return write_unwrapped(w, js_dup(p->u.object_data), false);
	case JS_CLASS_RAWJSON:
		return write_unwrapped(w, JS_GetProperty(ctx, value, JS_ATOM_rawJSON), true);
	default:
		break;
	}
	if (js_check_stack_overflow(ctx->rt, 0)) {
		JS_ThrowStackOverflow(ctx);
		return -1;
	}
	for (int depth = 1; outer; outer = outer->outer, depth++) {
		if (depth == JSON_MAX_WRITTEN_DEPTH) {
			JS_ThrowRangeError(ctx, "JSON.stringify: objects nest over %d deep",
					   JSON_MAX_WRITTEN_DEPTH);
			return -1;
		}
		if (JS_VALUE_GET_OBJ(outer->holder) == p) {
			JS_ThrowTypeError(ctx, "circular reference");
			return -1;
		}
	}
	is_array = p->class_id == JS_CLASS_OBJECT ? 0 : js_is_array(ctx, value);
	if (is_array < 0)
		return -1;
	return is_array ? write_json_array(w, &level) : write_json_object(w, &level);
}

static int write_json_value(struct json_writer *w, const struct json_level *level,
			    JSValueConst value)
{
	char text[JS_SHORT_NUMBER_SIZE];
	JSString *string;
	int len;

	switch (JS_VALUE_GET_NORM_TAG(value)) {
	case JS_TAG_STRING:
	case JS_TAG_STRING_ROPE:
		string = js_flatten(w->ctx, value);
		return string ? js_json_quote(&w->out, string) : -1;
	case JS_TAG_OBJECT:
		return write_json_holder(w, level, value);
	case JS_TAG_INT:
		len = js_format_int(text, JS_VALUE_GET_INT(value));
		break;
	case JS_TAG_FLOAT64:
		if (!isfinite(JS_VALUE_GET_FLOAT64(value)))
			return string_buffer_puts8(&w->out, "null");
		len = js_format_short_number(text, JS_VALUE_GET_FLOAT64(value));
		if (!len)
			return string_buffer_concat_value(&w->out, value);
		break;
	case JS_TAG_BOOL:
		return JS_VALUE_GET_BOOL(value) ? string_buffer_puts8(&w->out, "true") :
						  string_buffer_puts8(&w->out, "false");
	case JS_TAG_SHORT_BIG_INT:
	case JS_TAG_BIG_INT:
		JS_ThrowTypeError(w->ctx, "BigInt are forbidden in JSON.stringify");
		return -1;
	default:
		return string_buffer_puts8(&w->out, "null");
	}
	return string_buffer_write8(&w->out, (uint8_t *)text, len);
}

static bool is_boxed(JSValueConst value, int class_id)
{
	return JS_IsObject(value) && JS_VALUE_GET_OBJ(value)->class_id == class_id;
}

/* The keys are gathered as properties of @seen, which finds those that come twice. */
static int add_listed_key(struct json_writer *w, JSValueConst seen, JSValueConst item, int *room)
{
	JSContext *ctx = w->ctx;
	JSAtom key;

	if (!JS_IsString(item) && !JS_IsNumber(item) && !is_boxed(item, JS_CLASS_STRING) &&
	    !is_boxed(item, JS_CLASS_NUMBER))
		return JS_IsException(item) ? -1 : 0;
	item = JS_ToString(ctx, item);
	key = JS_IsException(item) ? JS_ATOM_NULL : JS_NewAtomStr(ctx, JS_VALUE_GET_STRING(item));
	if (!key)
		return -1;
	if (find_own_property1(JS_VALUE_GET_OBJ(seen), key)) {
		JS_FreeAtom(ctx, key);
		return 0;
	}
	if (js_resize_array(ctx, (void **)&w->keys, sizeof(*w->keys), room, w->key_count + 1)) {
		JS_FreeAtom(ctx, key);
		return -1;
	}
	w->keys[w->key_count++].atom = key;
	return JS_DefinePropertyValue(ctx, seen, key, JS_TRUE, JS_PROP_C_W_E) < 0 ? -1 : 0;
}

static int take_json_replacer(struct json_writer *w, JSValueConst replacer)
{
	JSContext *ctx = w->ctx;
	int result, room = 0;
	int64_t count;
	JSValue seen;

	if (JS_IsFunction(ctx, replacer)) {
		w->replacer = replacer;
		return 0;
	}
	result = js_is_array(ctx, replacer);
	if (result <= 0)
		return result;
	w->has_key_list = true;
	seen = JS_NewObjectProto(ctx, JS_NULL);
	result = JS_IsException(seen) ? -1 : js_get_length64(ctx, &count, replacer);
	for (int64_t i = 0; !result && i < count; i++) {
		JSValue item = JS_GetPropertyInt64(ctx, replacer, i);

		result = add_listed_key(w, seen, item, &room) ?: js_poll_interrupts(ctx);
		JS_FreeValue(ctx, item);
	}
	JS_FreeValue(ctx, seen);
	return result;
}

static int take_json_gap(struct json_writer *w, JSValueConst space)
{
	JSContext *ctx = w->ctx;
	JSValue gap;
	int len;

	if (JS_IsNumber(space) || is_boxed(space, JS_CLASS_NUMBER)) {
		if (JS_ToInt32Clamp(ctx, &len, space, 0, JSON_MAX_GAP, 0))
			return -1;
		gap = JS_NewStringLen(ctx, "          ", len);
	} else if (JS_IsString(space) || is_boxed(space, JS_CLASS_STRING)) {
		gap = JS_ToString(ctx, space);
		if (!JS_IsException(gap) && js_string_length(gap) > JSON_MAX_GAP)
			set_value(ctx, &gap,
				  js_sub_string(ctx, JS_VALUE_GET_STRING(gap), 0, JSON_MAX_GAP));
	} else {
		return 0;
	}
	if (JS_IsException(gap))
		return -1;
	if (js_string_length(gap))
		w->gap = JS_VALUE_GET_STRING(gap);
	else
		JS_FreeValue(ctx, gap);
	return 0;
}

static JSValue write_json(struct json_writer *w, JSValueConst top)
{
	JSValue holder = JS_UNDEFINED, value;
	JSContext *ctx = w->ctx;
	bool failed;

	/* Only a replacer sees the holder. */
	if (!JS_IsUndefined(w->replacer)) {
		holder = JS_NewObject(ctx);
		if (JS_IsException(holder) ||
		    JS_DefinePropertyValue(ctx, holder, JS_ATOM_empty_string, js_dup(top),
					   JS_PROP_C_W_E) < 0) {
			JS_FreeValue(ctx, holder);
			return JS_EXCEPTION;
		}
	}
	value = json_form_of(w, holder, JS_ATOM_empty_string, js_dup(top));
	JS_FreeValue(ctx, holder);
	if (JS_IsException(value) || JS_IsUndefined(value))
		return value;
	failed = string_buffer_init(ctx, &w->out, 104) || write_json_value(w, NULL, value);
	JS_FreeValue(ctx, value);
	if (!failed)
		return string_buffer_end(&w->out);
	string_buffer_free(&w->out);
	return JS_EXCEPTION;
}

JSValue JS_JSONStringify(JSContext *ctx, JSValueConst value, JSValueConst replacer,
			 JSValueConst space)
{
	struct json_writer w = { .ctx = ctx, .replacer = JS_UNDEFINED };
	JSValue text = JS_EXCEPTION;

	if (!take_json_replacer(&w, replacer) && !take_json_gap(&w, space))
		text = write_json(&w, value);
	js_free_prop_enum(ctx, w.keys, w.key_count);
	if (w.gap)
		js_free_string(ctx->rt, w.gap);
	return text;
}
