/* Making arrays, with their length and their first elements inside. */

/* `new Array(length)` reserves no more than this, as the array may be meant to be sparse. */
#define JS_MAX_RESERVED_LENGTH 65536

#define JS_ARRAY_HEAD_SIZE (JS_OBJECT_HEAD_SIZE + JS_CLASS_DATA_SIZE(array))

/* An array has no use for the first word of u.array, so its length is kept there. */
static JS_ALWAYS_INLINE void js_init_array(JSObject *array, uint32_t inner_capacity)
{
	array->is_exotic = true;
	array->fast_array = true;
	array->has_inner_elements = true;
	array->prop = &array->u.array.length;
	array->prop_capacity = 1;
	array->u.array.length.u.value = js_int32(0);
	array->u.array.u.values = (JSValue *)((char *)array + JS_ARRAY_HEAD_SIZE);
	array->u.array.count = 0;
	array->u.array.u1.size = inner_capacity;
}

static JS_ALWAYS_INLINE JSObject *js_new_array_at_hand(JSContext *ctx, uint32_t capacity)
{
	JSObject *array;

	if (unlikely(capacity > JS_MAX_INNER_CAPACITY))
		return NULL;
	array = js_take_object_at_hand(ctx->rt, JS_ARRAY_HEAD_SIZE + capacity * sizeof(JSValue));
	if (likely(array)) {
		js_init_object(array, js_dup_shape(ctx->array_shape), JS_CLASS_ARRAY);
		js_init_array(array, capacity);
	}
	return array;
}

static no_inline JSObject *js_new_array_slowly(JSContext *ctx, uint32_t capacity)
{
	uint32_t inner = capacity <= JS_MAX_INNER_CAPACITY ? capacity : 0;
	JSObject *array = js_allocate_object(ctx, js_dup_shape(ctx->array_shape), JS_CLASS_ARRAY,
					     JS_ARRAY_HEAD_SIZE + inner * sizeof(JSValue));

	if (unlikely(!array))
		return NULL;
	js_init_array(array, inner);
	if (inner != capacity && expand_fast_array(ctx, array, capacity)) {
		JS_FreeValue(ctx, JS_MKPTR(JS_TAG_OBJECT, array));
		return NULL;
	}
	return array;
}

static no_inline JSObject *js_new_array(JSContext *ctx, uint32_t capacity)
{
	return js_new_array_at_hand(ctx, capacity) ?: js_new_array_slowly(ctx, capacity);
}

static inline JSValue js_finish_array(JSObject *array, uint32_t count)
{
	assert(count <= array->u.array.u1.size);
	array->u.array.count = count;
	array->prop[0].u.value = js_int32(count);
	return JS_MKPTR(JS_TAG_OBJECT, array);
}

JSValue JS_NewArray(JSContext *ctx)
{
	JSObject *array = js_new_array(ctx, JS_DEFAULT_CAPACITY);

	return likely(array) ? JS_MKPTR(JS_TAG_OBJECT, array) : JS_EXCEPTION;
}

static JS_ALWAYS_INLINE JSValue js_fill_new_array(JSObject *array, int count, const JSValue *values)
{
	for (int i = 0; i < count; i++)
		array->u.array.u.values[i] = values[i];
	return js_finish_array(array, count);
}

static no_inline JSValue js_array_from_slowly(JSContext *ctx, int count, const JSValue *values)
{
	JSObject *array = js_new_array_slowly(ctx, count ?: JS_DEFAULT_CAPACITY);

	if (likely(array))
		return js_fill_new_array(array, count, values);
	for (int i = 0; i < count; i++)
		JS_FreeValue(ctx, values[i]);
	return JS_EXCEPTION;
}

/* It takes over @values. */
no_inline JSValue JS_NewArrayFrom(JSContext *ctx, int count, const JSValue *values)
{
	JSObject *array = js_new_array_at_hand(ctx, count ?: JS_DEFAULT_CAPACITY);

	return likely(array) ? js_fill_new_array(array, count, values) :
			       js_array_from_slowly(ctx, count, values);
}

static JSValue js_create_array(JSContext *ctx, int count, JSValueConst *values)
{
	JSObject *array = js_new_array(ctx, count);

	if (unlikely(!array))
		return JS_EXCEPTION;
	for (int i = 0; i < count; i++)
		array->u.array.u.values[i] = js_dup(values[i]);
	return js_finish_array(array, count);
}

static JSValue js_new_array_of_length(JSContext *ctx, uint32_t length)
{
	bool reserve = length && length <= JS_MAX_RESERVED_LENGTH;
	JSObject *array = js_new_array(ctx, reserve ? length : JS_DEFAULT_CAPACITY);

	if (unlikely(!array))
		return JS_EXCEPTION;
	array->prop[0].u.value = js_uint32(length);
	return JS_MKPTR(JS_TAG_OBJECT, array);
}

/* Its elements are all undefined. */
static JSValue js_allocate_fast_array(JSContext *ctx, int64_t length)
{
	JSObject *array;

	if (length > INT32_MAX)
		return JS_ThrowRangeError(ctx, "invalid array length");
	length = max_int64(length, 0);
	array = js_new_array(ctx, length);
	if (unlikely(!array))
		return JS_EXCEPTION;
	for (int64_t i = 0; i < length; i++)
		array->u.array.u.values[i] = JS_UNDEFINED;
	return js_finish_array(array, length);
}
