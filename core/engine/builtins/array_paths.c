/* The usual cases of the methods of arrays. */

/* Whether the methods of @array make plain arrays. */
static force_inline bool js_has_plain_species(JSContext *ctx, JSObject *array)
{
	JSProperty *constructor = js_probe(ctx->rt, &ctx->array_probes.constructor, array,
					   JS_ATOM_constructor, JS_FIELD_VALUE);

	return constructor && JS_IsObject(ctx->array_ctor) &&
	       JS_VALUE_IS_SAME(constructor->u.value, ctx->array_ctor) &&
	       js_is_own_species(ctx->rt, &ctx->array_probes.species, ctx->array_ctor);
}

static JSValue js_quick_species_array(JSContext *ctx, JSValueConst array, JSValueConst length)
{
	if (!JS_IsArray(array) || !js_is_int(length) || JS_VALUE_GET_INT(length) < 0 ||
	    !js_has_plain_species(ctx, JS_VALUE_GET_OBJ(array)))
		return JS_UNINITIALIZED;
	return js_new_array_of_length(ctx, JS_VALUE_GET_INT(length));
}

/* @value, if it is a packed array whose length may be changed; otherwise NULL. */
static force_inline JSObject *js_resizable_array(JSValueConst value)
{
	JSObject *p = js_packed_array(value);

	return p && (get_shape_prop(p->shape)->flags & JS_PROP_WRITABLE) ? p : NULL;
}

static force_inline void js_set_count(JSObject *array, uint32_t count)
{
	array->u.array.count = count;
	array->prop[0].u.value = js_int32(count);
}

static force_inline JSValue js_quick_push(JSContext *ctx, JSValueConst array, JSValueConst value)
{
	JSObject *p = js_packed_array(array);

	if (!p || !js_append_in_place(ctx, p, value))
		return JS_UNINITIALIZED;
	js_dup(value);
	return p->prop[0].u.value;
}

static force_inline JSValue js_push_into_room(JSObject *array, int argc, JSValueConst *argv)
{
	JSValue *end = array->u.array.u.values + array->u.array.count;

	for (int i = 0; i < argc; i++)
		end[i] = js_dup(argv[i]);
	js_set_count(array, array->u.array.count + argc);
	return array->prop[0].u.value;
}

static no_inline JSValue js_grow_and_push(JSContext *ctx, JSValueConst array, int argc,
					  JSValueConst *argv)
{
	JSObject *p = JS_VALUE_GET_OBJ(array);

	if (expand_fast_array(ctx, p, p->u.array.count + argc))
		return JS_EXCEPTION;
	return js_push_into_room(p, argc, argv);
}

static JSValue js_array_push(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv,
			     int is_unshift)
{
	JSObject *p = is_unshift ? NULL : js_resizable_array(this_val);

	if (unlikely(!p || !p->extensible || !js_has_plain_array_proto(ctx, p) ||
		     p->u.array.count + argc > INT32_MAX))
		return js_array_push_any(ctx, this_val, argc, argv, is_unshift);
	if (p->u.array.count + argc > p->u.array.u1.size)
		return js_grow_and_push(ctx, this_val, argc, argv);
	return js_push_into_room(p, argc, argv);
}

static no_inline JSValue js_any_at(JSContext *ctx, JSValueConst this_val, JSValueConst position)
{
	int64_t length, at;
	JSValue object = js_array_like(ctx, this_val, false, &length), result = JS_EXCEPTION;

	if (!JS_IsException(object) && !JS_ToInt64Sat(ctx, &at, position)) {
		at += at < 0 ? length : 0;
		result = at >= 0 && at < length ? JS_GetPropertyInt64(ctx, object, at) :
						  JS_UNDEFINED;
	}
	JS_FreeValue(ctx, object);
	return result;
}

static JSValue js_array_at(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv)
{
	const JSObject *p = js_packed_array(this_val);
	uint32_t at = JS_VALUE_GET_INT(argv[0]);

	if (!p || !js_is_int(argv[0]))
		return js_any_at(ctx, this_val, argv[0]);
	if ((int32_t)at < 0)
		at += p->u.array.count;
	return at < p->u.array.count ? js_dup(p->u.array.u.values[at]) : JS_UNDEFINED;
}

static force_inline JSValue js_quick_pop(JSValueConst array)
{
	JSObject *p = js_resizable_array(array);

	if (!p)
		return JS_UNINITIALIZED;
	if (!p->u.array.count)
		return JS_UNDEFINED;
	js_set_count(p, p->u.array.count - 1);
	return p->u.array.u.values[p->u.array.count];
}

static JSValue js_quick_shift(JSValueConst array)
{
	JSObject *p = js_resizable_array(array);
	JSValue first;

	if (!p)
		return JS_UNINITIALIZED;
	if (!p->u.array.count)
		return JS_UNDEFINED;
	first = p->u.array.u.values[0];
	js_remove_first_element(p);
	p->prop[0].u.value = js_int32(p->u.array.count);
	return first;
}

/* An index into @count elements, from the end if it is negative. */
static force_inline bool js_quick_position(JSValueConst value, int count, int otherwise,
					   int *position)
{
	int index = JS_VALUE_GET_INT(value);

	if (js_is_int(value))
		*position = index < 0 ? max_int(count + index, 0) : min_int(index, count);
	else
		*position = otherwise;
	return js_is_int(value) || JS_IsUndefined(value);
}

static JSValue js_quick_slice(JSContext *ctx, JSValueConst array, JSValueConst *argv)
{
	JSObject *p = js_dense_argument_list(array);
	int start, end;

	if (!p || !js_quick_position(argv[0], p->u.array.count, 0, &start) ||
	    !js_quick_position(argv[1], p->u.array.count, p->u.array.count, &end) ||
	    (p->class_id == JS_CLASS_ARRAY && !js_has_plain_species(ctx, p)))
		return JS_UNINITIALIZED;
	return start < end ? js_create_array(ctx, end - start, p->u.array.u.values + start) :
			     JS_NewArray(ctx);
}

static JSValue js_quick_splice(JSContext *ctx, JSValueConst array, int argc, JSValueConst *argv)
{
	JSObject *p = js_resizable_array(array);
	int start, count;
	JSValue removed;

	if (!p || !argc || (argc > 1 && !js_is_int(argv[1])) || !p->extensible ||
	    !js_quick_position(argv[0], p->u.array.count, 0, &start) ||
	    !js_has_plain_array_proto(ctx, p) || !js_has_plain_species(ctx, p))
		return JS_UNINITIALIZED;
	count = p->u.array.count - start;
	if (argc > 1)
		count = max_int(min_int(JS_VALUE_GET_INT(argv[1]), count), 0);

	removed =
		count ? js_create_array(ctx, count, p->u.array.u.values + start) : JS_NewArray(ctx);
	if (JS_IsException(removed))
		return removed;
	if (js_dense_splice(ctx, p, start, count, argv + 2, max_int(argc - 2, 0))) {
		JS_FreeValue(ctx, removed);
		return JS_EXCEPTION;
	}
	p->prop[0].u.value = js_int32(p->u.array.count);
	return removed;
}

/* How many elements concat takes from @value, or -1 if that needs the general code. */
static int js_concat_count(JSContext *ctx, JSValueConst value)
{
	JSObject *p = JS_VALUE_GET_OBJ(value);
	JSProperty *spreadable;

	if (!JS_IsObject(value))
		return 1;
	if (p->class_id == JS_CLASS_PROXY)
		return -1;
	spreadable = js_probe(ctx->rt, &ctx->array_probes.spreadable, p,
			      JS_ATOM_Symbol_isConcatSpreadable, JS_FIELD_VALUE);
	if (!spreadable || !JS_IsUndefined(spreadable->u.value))
		return -1;
	if (p->class_id != JS_CLASS_ARRAY)
		return 1;
	return js_packed_array(value) ? (int)p->u.array.count : -1;
}

static JSValue js_quick_concat(JSContext *ctx, JSValueConst array, int argc, JSValueConst *argv)
{
	int64_t total = 0;
	JSObject *result;
	JSValue *to;

	if (!js_packed_array(array) || !js_has_plain_species(ctx, JS_VALUE_GET_OBJ(array)))
		return JS_UNINITIALIZED;
	for (int i = -1; i < argc; i++) {
		int count = js_concat_count(ctx, i < 0 ? array : argv[i]);

		total += count;
		if (count < 0 || total > INT32_MAX)
			return JS_UNINITIALIZED;
	}

	result = js_new_array(ctx, total ?: JS_DEFAULT_CAPACITY);
	if (!result)
		return JS_EXCEPTION;
	to = result->u.array.u.values;
	for (int i = -1; i < argc; i++) {
		JSValueConst item = i < 0 ? array : argv[i];
		const JSObject *from = js_packed_array(item);

		if (!from)
			*to++ = js_dup(item);
		for (uint32_t k = 0; from && k < from->u.array.count; k++)
			*to++ = js_dup(from->u.array.u.values[k]);
	}
	return js_finish_array(result, total);
}

static JSValue js_quick_fill(JSContext *ctx, JSValueConst array, int argc, JSValueConst *argv)
{
	JSObject *p = JS_VALUE_GET_OBJ(array);
	int length, start, end;

	if (!JS_IsArray(array) || !p->fast_array || !js_is_int(p->prop[0].u.value))
		return JS_UNINITIALIZED;
	length = JS_VALUE_GET_INT(p->prop[0].u.value);
	if (!js_quick_position(argc > 1 ? argv[1] : JS_UNDEFINED, length, 0, &start) ||
	    !js_quick_position(argc > 2 ? argv[2] : JS_UNDEFINED, length, length, &end))
		return JS_UNINITIALIZED;

	if (start < end && (uint32_t)end > p->u.array.count) {
		if ((uint32_t)start > p->u.array.count || !p->extensible ||
		    !js_has_plain_array_proto(ctx, p))
			return JS_UNINITIALIZED;
		if (expand_fast_array(ctx, p, end))
			return JS_EXCEPTION;
		for (int i = p->u.array.count; i < end; i++)
			p->u.array.u.values[i] = JS_UNDEFINED;
		p->u.array.count = end;
	}
	for (int i = start; i < end; i++)
		js_replace(ctx->rt, &p->u.array.u.values[i], js_dup(argv[0]));
	return js_dup(array);
}

static JSValue js_quick_search(JSContext *ctx, JSValueConst array, int argc, JSValueConst *argv,
			       bool is_includes)
{
	const JSObject *p = js_packed_array(array);
	JSValueConst sought = argv[0];
	int count, at;

	if (!p || JS_VALUE_IS_NAN(sought) ||
	    !js_quick_position(argc > 1 ? argv[1] : JS_UNDEFINED, p->u.array.count, 0, &at))
		return JS_UNINITIALIZED;
	count = p->u.array.count;

	if (JS_IsObject(sought)) {
		while (at < count && !JS_VALUE_IS_SAME(p->u.array.u.values[at], sought))
			at++;
	} else {
		for (; at < count; at++) {
			JSValueConst element = p->u.array.u.values[at];
			int is_equal = js_quick_equal(element, sought, OP_strict_eq);

			if (is_equal < 0 ? js_strict_eq(ctx, element, sought) : is_equal)
				break;
		}
	}
	return is_includes ? js_bool(at < count) : js_int32(at < count ? at : -1);
}
