/* Changing dense arrays in bulk. */

/* 'obj', if it is an array that may grow and has just 'count' elements, without holes between */
static inline JSObject *js_dense_array(JSValueConst obj, int64_t count)
{
	JSObject *p = JS_VALUE_GET_OBJ(obj);

	return JS_VALUE_GET_TAG(obj) == JS_TAG_OBJECT && p->class_id == JS_CLASS_ARRAY &&
			       p->fast_array && p->extensible && p->u.array.count == count &&
			       JS_VALUE_GET_TAG(p->prop[0].u.value) == JS_TAG_INT &&
			       (get_shape_prop(p->shape)->flags & JS_PROP_WRITABLE) ?
		       p :
		       NULL;
}

/* In such an array, put copies of 'items' in place of 'del_count' elements from
   'start'. 'items' must not be its own elements. */
static int js_dense_splice(JSContext *ctx, JSObject *p, uint32_t start, uint32_t del_count,
			   JSValueConst *items, uint32_t item_count)
{
	uint32_t i, tail = p->u.array.count - start - del_count;
	uint32_t count = start + item_count + tail;
	JSValue *at;

	if (!del_count && !item_count)
		return 0;
	if (count > p->u.array.u1.size && expand_fast_array(ctx, p, count))
		return -1;
	at = p->u.array.u.values + start;
	for (i = 0; i < del_count; i++)
		set_value(ctx, &at[i], JS_UNDEFINED);
	if (tail && item_count != del_count)
		memmove(at + item_count, at + del_count, tail * sizeof(*at));
	for (i = 0; i < item_count; i++)
		at[i] = js_dup(items[i]);
	p->u.array.count = count;
	if (count > (uint32_t)JS_VALUE_GET_INT(p->prop[0].u.value))
		p->prop[0].u.value = js_int32(count);
	return 0;
}

static no_inline void js_distrust_array_prototype(JSRuntime *rt, const JSObject *changed)
{
	JSValue value = JS_MKPTR(JS_TAG_OBJECT, changed);
	struct list_head *link;

	list_for_each(link, &rt->context_list) {
		JSContext *realm = list_entry(link, JSContext, link);

		if (JS_VALUE_IS_SAME(value, realm->class_proto[JS_CLASS_ARRAY]) ||
		    JS_VALUE_IS_SAME(value, realm->class_proto[JS_CLASS_OBJECT]))
			realm->std_array_prototype = false;
	}
}

/* Whether the prototypes of the array have no elements, and so no setters for them either. */
static force_inline bool js_has_plain_array_proto(JSContext *ctx, JSObject *p)
{
	return p->shape->proto == JS_VALUE_GET_OBJ(ctx->class_proto[JS_CLASS_ARRAY]) &&
	       ctx->std_array_prototype && !p->shape->proto->u.array.count;
}

static force_inline JSObject *js_packed_array(JSValueConst value)
{
	JSObject *p = JS_VALUE_GET_OBJ(value);

	return JS_IsObject(value) && p->class_id == JS_CLASS_ARRAY && p->fast_array &&
			       JS_VALUE_IS_SAME(p->prop[0].u.value, js_int32(p->u.array.count)) ?
		       p :
		       NULL;
}

/* Put @value after the dense elements of @p, if nothing of its own forbids it and there is room. */
static force_inline bool js_fill_spare_element(JSObject *p, JSValue value)
{
	uint32_t count = p->u.array.count;

	if (count >= p->u.array.u1.size || !p->extensible ||
	    !(get_shape_prop(p->shape)->flags & JS_PROP_WRITABLE))
		return false;
	if (JS_VALUE_IS_SAME(p->prop[0].u.value, js_int32(count)))
		p->prop[0].u.value = js_int32(count + 1);
	p->u.array.u.values[count] = value;
	p->u.array.count = count + 1;
	return true;
}

static force_inline bool js_append_in_place(JSContext *ctx, JSObject *p, JSValue value)
{
	return js_has_plain_array_proto(ctx, p) && js_fill_spare_element(p, value);
}

static force_inline bool js_quick_define(JSValueConst array, int64_t index, JSValue value)
{
	JSObject *p = JS_VALUE_GET_OBJ(array);

	return JS_IsObject(array) && p->class_id == JS_CLASS_ARRAY && p->fast_array &&
	       index == p->u.array.count && js_fill_spare_element(p, value);
}

static no_inline int js_define_other_element(JSContext *ctx, JSValueConst array, int64_t index,
					     JSValue value)
{
	JSObject *p = js_dense_array(array, index);
	int flags = JS_PROP_C_W_E | JS_PROP_THROW;

	if (!p || index >= INT32_MAX)
		return JS_DefinePropertyValueValue(ctx, array, js_int64(index), value, flags) < 0 ?
			       -1 :
			       0;
	if (!expand_fast_array(ctx, p, index + 1) && js_fill_spare_element(p, value))
		return 0;
	JS_FreeValue(ctx, value);
	return -1;
}

static force_inline int js_define_element(JSContext *ctx, JSValueConst array, int64_t index,
					  JSValue value)
{
	if (likely(js_quick_define(array, index, value)))
		return 0;
	return js_define_other_element(ctx, array, index, value);
}

/* Whether all the properties of @shape after `length` are ordinary elements, from 0 without a gap. */
static bool js_has_only_elements(JSShape *shape)
{
	const JSShapeProperty *entries = get_shape_prop(shape);

	for (int i = 1; i < shape->prop_count; i++) {
		if (!__JS_AtomIsTaggedInt(entries[i].atom) || entries[i].flags != JS_PROP_C_W_E ||
		    __JS_AtomToUInt32(entries[i].atom) >= (uint32_t)shape->prop_count - 1)
			return false;
	}
	return entries[0].flags & JS_PROP_WRITABLE;
}

static void js_make_dense_if_full(JSContext *ctx, JSObject *array)
{
	JSShape *shape = array->shape;
	int count = shape->prop_count - 1;
	JSValue *elements;

	if (!count || !JS_VALUE_IS_SAME(array->prop[0].u.value, js_int32(count)) ||
	    array->was_made_dense || array->is_prototype || shape->proto != ctx->array_shape->proto)
		return;
	array->was_made_dense = true;
	if (!js_has_only_elements(shape))
		return;
	elements = js_malloc_rt(ctx->rt, count * sizeof(*elements));
	if (!elements)
		return;

	for (int i = 1; i <= count; i++)
		elements[__JS_AtomToUInt32(get_shape_prop(shape)[i].atom)] = array->prop[i].u.value;
	array->shape = js_dup_shape(ctx->array_shape);
	array->u.array.u.values = elements;
	array->u.array.u1.size = array->u.array.count = count;
	array->fast_array = true;
	js_free_shape(ctx->rt, shape);
	js_shrink_properties(ctx->rt, array, 1);
}
