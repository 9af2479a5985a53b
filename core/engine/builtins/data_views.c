/* The usual cases of a DataView's get and set methods. */

/* The element of @class_id at @offset in the DataView @value, if it is there; or NULL. */
static force_inline uint8_t *js_viewed_bytes(JSValueConst value, JSValueConst offset, int class_id,
					     bool is_for_writing)
{
	const JSObject *p = JS_VALUE_GET_OBJ(value);
	uint64_t at = (uint32_t)JS_VALUE_GET_INT(offset);
	const JSArrayBuffer *buffer;
	const JSTypedArray *view;

	if (unlikely(!JS_IsObject(value) || p->class_id != JS_CLASS_DATAVIEW || !js_is_int(offset)))
		return NULL;
	view = p->u.typed_array;
	buffer = view->buffer->u.array_buffer;
	/* A negative offset is past any length here, and a detached buffer has none. */
	if (unlikely(at + (1 << typed_array_size_log2(class_id)) > view->length ||
		     (int64_t)view->offset + view->length > buffer->byte_length ||
		     (is_for_writing && buffer->immutable)))
		return NULL;
	return buffer->data + view->offset + at;
}

static JSValue js_dataview_get(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv,
			       int class_id)
{
	const uint8_t *at = js_viewed_bytes(this_val, argv[0], class_id, false);
	JSValueConst order = argc > 1 ? argv[1] : JS_FALSE;
	bool is_little = JS_VALUE_GET_INT(order);

	if (unlikely(!at || !js_is_small(order)))
		return js_dataview_getValue(ctx, this_val, argc, argv, class_id);
	if (class_id == JS_CLASS_UINT8_ARRAY)
		return js_int32(*at);
	switch (class_id) {
	case JS_CLASS_INT8_ARRAY:
		return js_int32((int8_t)*at);
	case JS_CLASS_INT16_ARRAY:
		return js_int32((int16_t)(is_little ? get_u16(at) : bswap16(get_u16(at))));
	case JS_CLASS_UINT16_ARRAY:
		return js_int32(is_little ? get_u16(at) : bswap16(get_u16(at)));
	case JS_CLASS_INT32_ARRAY:
		return js_int32(is_little ? get_u32(at) : bswap32(get_u32(at)));
	case JS_CLASS_UINT32_ARRAY:
		return js_uint32(is_little ? get_u32(at) : bswap32(get_u32(at)));
	case JS_CLASS_FLOAT64_ARRAY:
		return js_float64(
			uint64_as_float64(is_little ? get_u64(at) : bswap64(get_u64(at))));
	default:
		return js_dataview_getValue(ctx, this_val, argc, argv, class_id);
	}
}

static JSValue js_dataview_set(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv,
			       int class_id)
{
	uint8_t *at = js_viewed_bytes(this_val, argv[0], class_id, true);
	JSValueConst order = argc > 2 ? argv[2] : JS_FALSE;
	bool is_little = JS_VALUE_GET_INT(order);
	double number;
	int32_t bits;

	if (unlikely(!at || !js_is_small(order)))
		return js_dataview_setValue(ctx, this_val, argc, argv, class_id);
	if (class_id <= JS_CLASS_UINT32_ARRAY && js_quick_int32(argv[1], &bits)) {
		if (class_id <= JS_CLASS_UINT8_ARRAY)
			*at = bits;
		else if (class_id <= JS_CLASS_UINT16_ARRAY)
			put_u16(at, is_little ? bits : bswap16(bits));
		else
			put_u32(at, is_little ? (uint32_t)bits : bswap32(bits));
	} else if (class_id == JS_CLASS_FLOAT64_ARRAY && js_quick_double(argv[1], &number)) {
		put_u64(at,
			is_little ? float64_as_uint64(number) : bswap64(float64_as_uint64(number)));
	} else {
		return js_dataview_setValue(ctx, this_val, argc, argv, class_id);
	}
	return JS_UNDEFINED;
}
