/* Growing and shrinking the storage of an object's properties and elements. */

/* Room for properties or elements doubles up to this many, and then grows by half. */
#define JS_DOUBLING_LIMIT 64

/*
 * Gives room for at least @needed words in place of the @capacity at @words, which have a block of
 * their own if @is_outer. On success @capacity is updated.
 */
static void *js_grow_words(JSContext *ctx, void *words, bool is_outer, uint32_t *capacity,
			   uint32_t needed)
{
	size_t had = *capacity;
	size_t wanted =
		had + max_uint32(had < JS_DOUBLING_LIMIT ? had : had / 2, JS_DEFAULT_CAPACITY);
	void *moved;

	if (unlikely(needed > INT32_MAX)) {
		JS_ThrowOutOfMemory(ctx);
		return NULL;
	}
	wanted = max_uint32(needed, min_int64(wanted, INT32_MAX));
	moved = is_outer ? js_realloc_rt(ctx->rt, words, wanted * sizeof(JSValue)) :
			   js_take_block(ctx->rt, wanted * sizeof(JSValue));
	if (unlikely(!moved)) {
		JS_ThrowOutOfMemory(ctx);
		return NULL;
	}
	for (size_t i = 0; !is_outer && i < had; i++)
		memcpy((JSValue *)moved + i, (JSValue *)words + i, sizeof(JSValue));
	*capacity =
		min_int64(js_malloc_usable_size_rt(ctx->rt, moved) / sizeof(JSValue), INT32_MAX);
	return moved;
}

static no_inline int js_grow_properties(JSContext *ctx, JSObject *object, uint32_t count)
{
	JSProperty *moved = js_grow_words(ctx, object->prop, object->has_outer_properties,
					  &object->prop_capacity, count);

	if (unlikely(!moved))
		return -1;
	object->prop = moved;
	object->has_outer_properties = true;
	return 0;
}

static JS_ALWAYS_INLINE int js_reserve_properties(JSContext *ctx, JSObject *object, uint32_t count)
{
	return likely(count <= object->prop_capacity) ? 0 : js_grow_properties(ctx, object, count);
}

static void js_shrink_properties(JSRuntime *rt, JSObject *object, uint32_t count)
{
	JSProperty *moved;

	if (!object->has_outer_properties || count >= object->prop_capacity)
		return;
	moved = js_realloc_rt(rt, object->prop, count * sizeof(*moved));
	if (!moved)
		return;
	object->prop = moved;
	object->prop_capacity = count;
}

/* The storage of a long queue starts further and further in. The word before it says how far. */
static uint32_t js_skipped_elements(const JSObject *array)
{
	return array->has_skipped_elements ? JS_VALUE_GET_INT(array->u.array.u.values[-1]) : 0;
}

static void js_remove_first_element(JSObject *array)
{
	JSValue *values = array->u.array.u.values;
	uint32_t count = --array->u.array.count;

	if (count < JS_MAX_INNER_CAPACITY || array->has_inner_elements) {
		for (uint32_t i = 0; i < count; i++)
			values[i] = values[i + 1];
		return;
	}
	values[0] = js_int32(js_skipped_elements(array) + 1);
	array->has_skipped_elements = true;
	array->u.array.u.values++;
	array->u.array.u1.size--;
}

/* Returns whether that has made enough room to pay for the copy. */
static no_inline bool js_reuse_skipped_elements(JSObject *array)
{
	uint32_t skipped = js_skipped_elements(array);
	JSValue *values = array->u.array.u.values;

	array->u.array.u.values =
		memmove(values - skipped, values, array->u.array.count * sizeof(*values));
	array->u.array.u1.size += skipped;
	array->has_skipped_elements = false;
	return skipped >= array->u.array.count / 2;
}

static int expand_fast_array(JSContext *ctx, JSObject *array, uint32_t count)
{
	JSValue *moved;

	if (count <= array->u.array.u1.size)
		return 0;
	if (unlikely(array->has_skipped_elements) && js_reuse_skipped_elements(array) &&
	    count <= array->u.array.u1.size)
		return 0;
	moved = js_grow_words(ctx, array->u.array.u.values, !array->has_inner_elements,
			      &array->u.array.u1.size, count);
	if (unlikely(!moved))
		return -1;
	array->u.array.u.values = moved;
	array->has_inner_elements = false;
	return 0;
}

static inline void js_free_elements(JSRuntime *rt, JSObject *array)
{
	if (unlikely(array->has_skipped_elements))
		array->u.array.u.values -= js_skipped_elements(array);
	if (!array->has_inner_elements)
		js_free_rt(rt, array->u.array.u.values);
	array->has_inner_elements = array->has_skipped_elements = false;
	array->u.array.u.values = NULL;
	array->u.array.u1.size = 0;
	array->u.array.count = 0;
}
