/* Reading and writing `object[index]` where the index is an integer. */

/* An element of a sparse array or a plain object, if it is a value with all of @flags. */
static force_inline JSValue *js_sparse_element(JSObject *p, int32_t index, int flags)
{
	JSProperty *property;
	JSShapeProperty *entry;

	if (index < 0)
		return NULL;
	entry = find_own_property(&property, p, __JS_AtomFromUInt32(index));
	return entry && (entry->flags & (JS_PROP_TMASK | flags)) == flags ? &property->u.value :
									    NULL;
}

/* These two return JS_UNINITIALIZED for a case that they leave to the general code. */

static no_inline JSValue js_other_element(JSContext *ctx, JSObject *p, int32_t index)
{
	const JSValue *element;

	if (!p->fast_array) {
		element = p->class_id <= JS_CLASS_ARRAY ? js_sparse_element(p, index, 0) : NULL;
		return element ? js_dup(*element) : JS_UNINITIALIZED;
	}
	if ((uint32_t)index >= p->u.array.count) {
		if (is_typed_array(p->class_id) || (p->class_id == JS_CLASS_ARRAY && index >= 0 &&
						    js_has_plain_array_proto(ctx, p)))
			return JS_UNDEFINED;
		return JS_UNINITIALIZED;
	}
	switch (p->class_id) {
	case JS_CLASS_ARGUMENTS:
		return js_dup(p->u.array.u.values[index]);
	case JS_CLASS_MAPPED_ARGUMENTS:
		return js_dup(*p->u.array.u.var_refs[index]->pvalue);
	case JS_CLASS_UINT8C_ARRAY:
		return js_int32(p->u.array.u.uint8_ptr[index]);
	case JS_CLASS_INT8_ARRAY:
		return js_int32(p->u.array.u.int8_ptr[index]);
	case JS_CLASS_INT16_ARRAY:
		return js_int32(p->u.array.u.int16_ptr[index]);
	case JS_CLASS_UINT16_ARRAY:
		return js_int32(p->u.array.u.uint16_ptr[index]);
	case JS_CLASS_UINT32_ARRAY:
		return js_uint32(p->u.array.u.uint32_ptr[index]);
	case JS_CLASS_FLOAT32_ARRAY:
		return js_float64(p->u.array.u.float_ptr[index]);
	case JS_CLASS_FLOAT64_ARRAY:
		return js_float64(p->u.array.u.double_ptr[index]);
	default:
		return JS_UNINITIALIZED;
	}
}

static no_inline JSValue js_known_character(JSRuntime *rt, JSValueConst value, uint32_t index)
{
	JSString *string = js_flat_or_null(value);
	int unit;

	if (!string || index >= (uint32_t)string->len || !rt->char_strings)
		return JS_UNINITIALIZED;
	unit = string_get(string, index);
	return unit <= 0xff && rt->char_strings[unit] ? js_dup_string(rt->char_strings[unit]) :
							JS_UNINITIALIZED;
}

js_operator bool js_quick_element(JSContext *ctx, JSValueConst object, JSValueConst key,
				  JSValue *element)
{
	uint32_t index = JS_VALUE_GET_INT(key);
	JSObject *p = JS_VALUE_GET_OBJ(object);

	if (!js_is_int(key))
		return false;
	if (unlikely(!JS_IsObject(object))) {
		*element = js_known_character(ctx->rt, object, index);
	} else if (likely(p->class_id == JS_CLASS_ARRAY && index < p->u.array.count)) {
		*element = js_dup(p->u.array.u.values[index]);
		return true;
	} else if (p->class_id == JS_CLASS_UINT8_ARRAY && index < p->u.array.count) {
		*element = js_int32(p->u.array.u.uint8_ptr[index]);
		return true;
	} else if (p->class_id == JS_CLASS_INT32_ARRAY && index < p->u.array.count) {
		*element = js_int32(p->u.array.u.int32_ptr[index]);
		return true;
	} else {
		*element = js_other_element(ctx, p, index);
	}
	return !JS_IsUninitialized(*element);
}

js_operator bool js_store_number(JSObject *p, uint32_t index, JSValueConst value)
{
	double number;
	int32_t bits;

	if (index >= p->u.array.count || typed_array_is_immutable(p))
		return false;
	if (p->class_id >= JS_CLASS_FLOAT32_ARRAY) {
		if (!js_quick_double(value, &number))
			return false;
		if (p->class_id == JS_CLASS_FLOAT32_ARRAY)
			p->u.array.u.float_ptr[index] = number;
		else
			p->u.array.u.double_ptr[index] = number;
		return true;
	}
	if (!js_quick_int32(value, &bits))
		return false;
	switch (p->class_id) {
	case JS_CLASS_INT8_ARRAY:
	case JS_CLASS_UINT8_ARRAY:
		p->u.array.u.uint8_ptr[index] = bits;
		return true;
	case JS_CLASS_INT16_ARRAY:
	case JS_CLASS_UINT16_ARRAY:
		p->u.array.u.uint16_ptr[index] = bits;
		return true;
	case JS_CLASS_INT32_ARRAY:
	case JS_CLASS_UINT32_ARRAY:
		p->u.array.u.uint32_ptr[index] = bits;
		return true;
	default:
		return false;
	}
}

static no_inline bool js_store_other(JSContext *ctx, JSObject *p, int32_t index, JSValue value)
{
	JSValue *element;

	if (is_typed_array(p->class_id))
		return js_store_number(p, index, value);
	if (p->class_id > JS_CLASS_ARRAY)
		return false;
	if (p->fast_array)
		return (uint32_t)index == p->u.array.count && js_append_in_place(ctx, p, value);
	element = js_sparse_element(p, index, JS_PROP_WRITABLE);
	if (element)
		js_replace(ctx->rt, element, value);
	return element;
}

js_operator bool js_quick_store(JSContext *ctx, JSRuntime *rt, JSValueConst object,
				JSValueConst key, JSValue value)
{
	uint32_t index = JS_VALUE_GET_INT(key);
	JSObject *p = JS_VALUE_GET_OBJ(object);

	if (!js_is_int(key) || unlikely(!JS_IsObject(object)))
		return false;
	if (likely(p->class_id == JS_CLASS_ARRAY && index < p->u.array.count)) {
		js_replace(rt, &p->u.array.u.values[index], value);
		return true;
	}
	if (p->class_id == JS_CLASS_UINT8_ARRAY && js_is_int(value) && index < p->u.array.count &&
	    !typed_array_is_immutable(p)) {
		p->u.array.u.uint8_ptr[index] = JS_VALUE_GET_INT(value);
		return true;
	}
	return js_store_other(ctx, p, index, value);
}

/* Arithmetic on doubles gives doubles, also when the result is whole. -0 names element 0. */
static JSValue js_index_as_int(JSValue key)
{
	double number;

	if (!JS_TAG_IS_FLOAT64(JS_VALUE_GET_TAG(key)))
		return key;
	number = JS_VALUE_GET_FLOAT64(key);
	return number >= 0 && number <= INT32_MAX && number == (int32_t)number ? js_int32(number) :
										 key;
}

static force_inline bool js_is_index(JSValueConst key)
{
	return js_is_int(key) && JS_VALUE_GET_INT(key) >= 0;
}

static force_inline bool js_is_plain_sparse_array(JSContext *ctx, JSObject *p)
{
	return p->class_id == JS_CLASS_ARRAY && !p->fast_array && js_has_plain_array_proto(ctx, p);
}

static no_inline JSValue js_get_element_slowly(JSContext *ctx, JSValueConst object, JSValue key)
{
	JSProperty *property;

	key = js_index_as_int(key);
	if (js_is_index(key) && JS_IsObject(object)) {
		JSAtom atom = __JS_AtomFromUInt32(JS_VALUE_GET_INT(key));
		JSObject *p = JS_VALUE_GET_OBJ(object);

		if (p->class_id == JS_CLASS_OBJECT)
			return JS_GetProperty(ctx, object, atom);
		if (js_is_plain_sparse_array(ctx, p) && !find_own_property1(p, atom))
			return JS_UNDEFINED;
	}
	property = js_search_keyed(ctx->rt, object, key);
	if (!property)
		return JS_GetPropertyValue(ctx, object, key);
	js_release(ctx->rt, key);
	return js_dup(property->u.value);
}

static no_inline JSValue js_free_key(JSRuntime *rt, JSValue key, JSValue result)
{
	js_free_value_rt(rt, key);
	return result;
}

static no_inline JSValue js_get_element(JSContext *ctx, JSValueConst object, JSValue key)
{
	JSProperty *property = js_recall_keyed(ctx->rt, object, key);
	JSValue value;

	if (unlikely(!property))
		return js_get_element_slowly(ctx, object, key);
	value = js_dup(property->u.value);
	return likely(--JS_REF_COUNT(JS_VALUE_GET_PTR(key))) ? value :
							       js_free_key(ctx->rt, key, value);
}

/* Fills a hole, or adds an element past the end. It returns as js_put_plain() does. */
static int js_add_sparse_element(JSContext *ctx, JSObject *array, int32_t index, JSValueConst value)
{
	JSAtom atom = __JS_AtomFromUInt32(index);
	JSValueConst length = array->prop[0].u.value;
	JSProperty *element;

	if (!array->extensible || !(get_shape_prop(array->shape)->flags & JS_PROP_WRITABLE) ||
	    !js_is_int(length) || index == INT32_MAX || find_own_property1(array, atom))
		return 0;
	element = add_property(ctx, array, atom, JS_PROP_C_W_E);
	if (unlikely(!element))
		return -1;
	element->u.value = js_dup(value);
	if (index >= JS_VALUE_GET_INT(length))
		array->prop[0].u.value = js_int32(index + 1);
	return 1;
}

/* An object that has this many properties when it is assigned a new index is taken for a map. */
#define JS_SHARED_MAX_BEFORE_INDEX 16

static int js_put_plain_index(JSContext *ctx, JSObject *p, int32_t index, JSValueConst value)
{
	JSAtom atom = __JS_AtomFromUInt32(index);

	if (p->shape->is_hashed && p->shape->prop_count >= JS_SHARED_MAX_BEFORE_INDEX &&
	    !find_own_property1(p, atom) && js_shape_prepare_update(ctx, p, NULL))
		return -1;
	return js_put_plain(ctx, p, atom, value);
}

static no_inline int js_put_element_slowly(JSContext *ctx, JSValueConst object, JSValue key,
					   JSValue value)
{
	JSObject *p = object_or_null(object);
	int done = 0;

	key = js_index_as_int(key);
	if (!p || !js_is_index(key))
		done = js_put_keyed(ctx, object, key, value);
	else if (p->class_id == JS_CLASS_OBJECT)
		done = js_put_plain_index(ctx, p, JS_VALUE_GET_INT(key), value);
	else if (js_is_plain_sparse_array(ctx, p))
		done = js_add_sparse_element(ctx, p, JS_VALUE_GET_INT(key), value);
	if (done) {
		js_release(ctx->rt, key);
		js_release(ctx->rt, value);
	} else {
		done = JS_SetPropertyValue(ctx, object, key, value, JS_PROP_THROW_STRICT);
	}
	if (p && p->class_id == JS_CLASS_ARRAY && !p->fast_array)
		js_make_dense_if_full(ctx, p);
	return done;
}

static no_inline int js_release_both(JSRuntime *rt, JSValue key, JSValue old)
{
	js_release(rt, key);
	js_release(rt, old);
	return true;
}

static no_inline int js_put_element(JSContext *ctx, JSValueConst object, JSValue key, JSValue value)
{
	if (js_is_int(key) || !js_recall_keyed_store(ctx->rt, object, key, &value))
		return js_put_element_slowly(ctx, object, key, value);
	if (JS_VALUE_HAS_REF_COUNT(value) || unlikely(JS_REF_COUNT(JS_VALUE_GET_PTR(key)) == 1))
		return js_release_both(ctx->rt, key, value);
	JS_REF_COUNT(JS_VALUE_GET_PTR(key))--;
	return true;
}
