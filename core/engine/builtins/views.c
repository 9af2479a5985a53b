/* Making views of buffers, and filling typed arrays from other arrays. */

/* An object whose class's data, of @size bytes, is inside it and is left to the caller. */
static force_inline JSObject *js_new_holder(JSContext *ctx, JSValueConst proto, JSClassID class_id,
					    size_t size)
{
	JSShape *shape = JS_IsException(proto) ? NULL : js_empty_shape(ctx, object_or_null(proto));
	JSObject *p = shape ? js_new_object_of_class(ctx, shape, class_id, 0, size) : NULL;

	if (likely(p)) {
		p->has_inner_elements = true;
		p->u.opaque = js_object_extra(p);
	}
	return p;
}

/* @length is at most INT32_MAX. */
static force_inline JSObject *js_new_buffer(JSContext *ctx, size_t length, bool is_zeroed)
{
	uint8_t *data = is_zeroed ? js_mallocz(ctx, length ?: 1) : js_malloc(ctx, length ?: 1);
	JSObject *p;

	if (unlikely(!data))
		return NULL;
	p = js_new_holder(ctx, js_class_proto(ctx, JS_CLASS_ARRAY_BUFFER), JS_CLASS_ARRAY_BUFFER,
			  sizeof(JSArrayBuffer));
	if (unlikely(!p)) {
		js_free(ctx, data);
		return NULL;
	}
	*p->u.array_buffer = (JSArrayBuffer){
		.byte_length = (int)length,
		.max_byte_length = -1,
		.data = data,
		.realloc_func = js_array_buffer_realloc,
	};
	init_list_head(&p->u.array_buffer->array_list);
	return p;
}

/* A view of a fixed @length in bytes, which must be inside @buffer. It takes a new reference. */
static JSValue js_new_view(JSContext *ctx, JSValueConst proto, JSClassID class_id, JSObject *buffer,
			   uint32_t offset, uint32_t length)
{
	JSObject *p = js_new_holder(ctx, proto, class_id, sizeof(JSTypedArray));
	JSTypedArray *view;

	if (unlikely(!p))
		return JS_EXCEPTION;
	JS_REF_COUNT(buffer)++;
	view = p->u.typed_array;
	view->obj = p;
	view->buffer = buffer;
	view->offset = offset;
	view->length = length;
	view->track_rab = false;
	list_add_tail(&view->link, &buffer->u.array_buffer->array_list);
	if (class_id != JS_CLASS_DATAVIEW) {
		p->is_exotic = true;
		p->fast_array = true;
		p->u.array.count = length >> typed_array_size_log2(class_id);
		p->u.array.u.ptr = buffer->u.array_buffer->data + offset;
	}
	return JS_MKPTR(JS_TAG_OBJECT, p);
}

static JSValue js_new_typed_array(JSContext *ctx, JSValueConst proto, JSClassID class_id,
				  uint64_t count, bool is_zeroed)
{
	JSObject *buffer;
	JSValue array;

	if (count > (uint32_t)INT32_MAX >> typed_array_size_log2(class_id))
		return JS_ThrowRangeError(ctx, "invalid array buffer length");
	buffer = js_new_buffer(ctx, count << typed_array_size_log2(class_id), is_zeroed);
	if (unlikely(!buffer))
		return JS_EXCEPTION;
	array = js_new_view(ctx, proto, class_id, buffer, 0, buffer->u.array_buffer->byte_length);
	JS_FreeValue(ctx, JS_MKPTR(JS_TAG_OBJECT, buffer));
	return array;
}

static JSValue js_new_bytes(JSContext *ctx, size_t length, bool is_zeroed)
{
	return js_new_typed_array(ctx, js_class_proto(ctx, JS_CLASS_UINT8_ARRAY),
				  JS_CLASS_UINT8_ARRAY, length, is_zeroed);
}

JSValue JS_NewUint8ArrayCopy(JSContext *ctx, const uint8_t *bytes, size_t length)
{
	JSValue array = js_new_bytes(ctx, length, !bytes);

	if (bytes && !JS_IsException(array))
		js_copy_bytes(JS_VALUE_GET_OBJ(array)->u.array.u.ptr, bytes, length);
	return array;
}

static force_inline bool js_quick_index(JSValueConst value, uint64_t otherwise, uint64_t *index)
{
	*index = js_is_int(value) ? (uint64_t)JS_VALUE_GET_INT(value) : otherwise;
	return js_is_int(value) ? JS_VALUE_GET_INT(value) >= 0 : JS_IsUndefined(value);
}

/* `new View(buffer, offset, count)`, for a buffer whose length is fixed. */
static JSValue js_quick_view(JSContext *ctx, JSValueConst proto, JSClassID class_id,
			     JSObject *buffer, JSValueConst offset_value, JSValueConst count_value)
{
	const JSArrayBuffer *bytes = buffer->u.array_buffer;
	int shift = class_id == JS_CLASS_DATAVIEW ? 0 : typed_array_size_log2(class_id);
	uint64_t offset, count, size = bytes->byte_length, length;

	if (bytes->detached || array_buffer_is_resizable(bytes) ||
	    !js_quick_index(offset_value, 0, &offset) || offset > size ||
	    !js_quick_index(count_value, 0, &count))
		return JS_UNINITIALIZED;
	length = JS_IsUndefined(count_value) ? size - offset : count << shift;
	if (length > size - offset || ((offset | length) & ((1 << shift) - 1)))
		return JS_UNINITIALIZED;
	return js_new_view(ctx, proto, class_id, buffer, offset, length);
}

/* Stops, and returns false, at the first element that does not fit or needs the general code. */
static bool js_store_numbers(JSObject *to, uint32_t start, const JSObject *from)
{
	for (uint32_t i = 0; i < from->u.array.count; i++) {
		if (!js_store_number(to, start + i, from->u.array.u.values[i]))
			return false;
	}
	return true;
}

static JSValue js_quick_numbers(JSContext *ctx, JSValueConst proto, JSClassID class_id,
				JSValueConst items)
{
	const JSObject *from = js_packed_array(items);
	JSValue array;

	if (!from || !js_iterates_plainly(ctx, items))
		return JS_UNINITIALIZED;
	array = js_new_typed_array(ctx, proto, class_id, from->u.array.count, false);
	if (JS_IsException(array) || js_store_numbers(JS_VALUE_GET_OBJ(array), 0, from))
		return array;
	JS_FreeValue(ctx, array);
	return JS_UNINITIALIZED;
}

static JSValue js_quick_typed_array(JSContext *ctx, JSValueConst new_target, JSValueConst *argv,
				    JSClassID class_id)
{
	JSValueConst proto = JS_IsUndefined(new_target) ? js_class_proto(ctx, class_id) :
							  js_own_prototype(new_target);
	JSObject *source = object_or_null(argv[0]);
	uint64_t count;

	if (!JS_IsObject(proto))
		return JS_IsException(proto) ? JS_EXCEPTION : JS_UNINITIALIZED;
	if (js_quick_index(argv[0], 0, &count))
		return js_new_typed_array(ctx, proto, class_id, count, true);
	if (source && source->class_id == JS_CLASS_ARRAY_BUFFER)
		return js_quick_view(ctx, proto, class_id, source, argv[1], argv[2]);
	return js_quick_numbers(ctx, proto, class_id, argv[0]);
}

static JSValue js_quick_data_view(JSContext *ctx, JSValueConst new_target, int argc,
				  JSValueConst *argv)
{
	JSValueConst proto = js_own_prototype(new_target);
	JSObject *buffer = object_or_null(argv[0]);

	if (!JS_IsObject(proto) || !buffer || buffer->class_id != JS_CLASS_ARRAY_BUFFER)
		return JS_UNINITIALIZED;
	return js_quick_view(ctx, proto, JS_CLASS_DATAVIEW, buffer,
			     argc > 1 ? argv[1] : JS_UNDEFINED, argc > 2 ? argv[2] : JS_UNDEFINED);
}

/* The class that @value makes, if it is one of this realm's constructors of typed arrays; or 0. */
static force_inline JSClassID js_typed_class_of(JSContext *ctx, JSValueConst value)
{
	const JSObject *p = JS_VALUE_GET_OBJ(value);

	return JS_IsObject(value) && p->class_id == JS_CLASS_C_FUNCTION &&
			       p->u.cfunc.c_function.generic_magic == js_typed_array_constructor &&
			       p->u.cfunc.realm == ctx ?
		       p->u.cfunc.magic :
		       0;
}

static JSValue js_quick_typed_from(JSContext *ctx, JSValueConst constructor, JSValueConst items)
{
	JSClassID class_id = js_typed_class_of(ctx, constructor);

	return class_id ? js_quick_numbers(ctx, js_class_proto(ctx, class_id), class_id, items) :
			  JS_UNINITIALIZED;
}

/* Whether the methods of the typed array @p make arrays of its class with the usual prototype. */
static force_inline bool js_has_typed_species(JSContext *ctx, JSObject *p)
{
	JSProperty *constructor = js_probe(ctx->rt, &ctx->array_probes.typed_constructor, p,
					   JS_ATOM_constructor, JS_FIELD_VALUE);

	return constructor && js_typed_class_of(ctx, constructor->u.value) == p->class_id &&
	       js_is_own_species(ctx->rt, &ctx->array_probes.typed_species, constructor->u.value);
}

static JSValue js_quick_typed_species(JSContext *ctx, JSObject *array, int argc, JSValueConst *argv)
{
	JSValueConst padded[3];

	if (!js_has_typed_species(ctx, array))
		return JS_UNINITIALIZED;
	for (int i = 0; i < 3; i++)
		padded[i] = i < argc ? argv[i] : JS_UNDEFINED;
	return js_typed_array_constructor(ctx, JS_UNDEFINED, argc, padded, array->class_id);
}

/*
 * @array, with the first byte and the length of the part that @argv names; or NULL. A view that is
 * detached or out of bounds has a count of 0.
 */
static force_inline JSObject *js_quick_part(JSContext *ctx, JSValueConst array, JSValueConst *argv,
					    uint32_t *first, uint32_t *length)
{
	JSObject *p = object_or_null(array);
	int start, end;

	if (!p || !is_typed_array(p->class_id) || !p->u.array.count ||
	    !js_quick_position(argv[0], p->u.array.count, 0, &start) ||
	    !js_quick_position(argv[1], p->u.array.count, p->u.array.count, &end) ||
	    !js_has_typed_species(ctx, p))
		return NULL;
	*first = start << typed_array_size_log2(p->class_id);
	*length = max_int(end - start, 0) << typed_array_size_log2(p->class_id);
	return p;
}

static JSValue js_quick_subarray(JSContext *ctx, JSValueConst array, JSValueConst *argv)
{
	uint32_t first, length;
	const JSObject *p = js_quick_part(ctx, array, argv, &first, &length);

	if (!p || p->u.typed_array->track_rab)
		return JS_UNINITIALIZED;
	return js_new_view(ctx, js_class_proto(ctx, p->class_id), p->class_id,
			   p->u.typed_array->buffer, p->u.typed_array->offset + first, length);
}

static JSValue js_quick_typed_slice(JSContext *ctx, JSValueConst array, JSValueConst *argv)
{
	uint32_t first, length;
	const JSObject *p = js_quick_part(ctx, array, argv, &first, &length);
	JSValue copy;

	if (!p)
		return JS_UNINITIALIZED;
	copy = js_new_typed_array(ctx, js_class_proto(ctx, p->class_id), p->class_id,
				  length >> typed_array_size_log2(p->class_id), false);
	if (!JS_IsException(copy))
		js_copy_bytes(JS_VALUE_GET_OBJ(copy)->u.array.u.ptr, p->u.array.u.uint8_ptr + first,
			      length);
	return copy;
}

static no_inline JSValue js_set_from_other(JSContext *ctx, JSValueConst array, JSValueConst source,
					   JSValueConst offset)
{
	JSObject *to = object_or_null(array);
	const JSObject *from = js_packed_array(source);
	uint64_t start;

	if (to && is_typed_array(to->class_id) && from && from->u.array.count &&
	    js_quick_index(offset, 0, &start) && start + from->u.array.count <= to->u.array.count &&
	    js_store_numbers(to, start, from))
		return JS_UNDEFINED;
	return js_typed_array_set_internal(ctx, array, source, offset);
}

static no_inline JSValue js_move_bytes(void *to, const void *from, size_t length)
{
	memmove(to, from, length);
	return JS_UNDEFINED;
}

static JSValue js_typed_array_set(JSContext *ctx, JSValueConst this_val, int argc,
				  JSValueConst *argv)
{
	JSObject *to = JS_VALUE_GET_OBJ(this_val), *from = JS_VALUE_GET_OBJ(argv[0]);
	JSValueConst offset = argc > 1 ? argv[1] : JS_UNDEFINED;
	uint64_t start;
	size_t length;
	uint8_t *at;

	if (unlikely(!JS_IsObject(this_val) || !JS_IsObject(argv[0]) ||
		     !is_typed_array(to->class_id) || from->class_id != to->class_id ||
		     !js_quick_index(offset, 0, &start) || !from->u.array.count ||
		     start + from->u.array.count > to->u.array.count ||
		     typed_array_is_immutable(to)))
		return js_set_from_other(ctx, this_val, argv[0], offset);
	at = to->u.array.u.uint8_ptr + (start << typed_array_size_log2(to->class_id));
	length = (size_t)from->u.array.count << typed_array_size_log2(to->class_id);
	/* js_copy_bytes() is for runs that do not overlap. */
	if (length > 32 || (uintptr_t)at - (uintptr_t)from->u.array.u.ptr + 32 < 64)
		return js_move_bytes(at, from->u.array.u.ptr, length);
	js_copy_bytes(at, from->u.array.u.ptr, length);
	return JS_UNDEFINED;
}
