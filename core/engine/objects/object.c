/* Making objects. */

#define JS_OBJECT_HEAD_SIZE offsetof(JSObject, u)
#define JS_CLASS_DATA_SIZE(member) sizeof(((JSObject *)NULL)->u.member)

_Static_assert(sizeof(JSProperty) == sizeof(JSValue), "a property is one word");

#define JS_WHOLE_CLASS_DATA (sizeof(JSObject) - JS_OBJECT_HEAD_SIZE)

_Static_assert(JS_CLASS_DATA_SIZE(object_data) == sizeof(void *) &&
		       JS_CLASS_DATA_SIZE(promise_data) == sizeof(void *),
	       "these classes are given one word");

/* How much of JSObject.u an object has: none, one word or all. Its properties start there. */
static JS_ALWAYS_INLINE size_t js_class_data_size(JSClassID class_id)
{
	if (class_id == JS_CLASS_OBJECT)
		return 0;
	if (class_id >= JS_CLASS_INIT_COUNT || class_id == JS_CLASS_PROMISE ||
	    class_id == JS_CLASS_ERROR || class_id == JS_CLASS_DATE)
		return sizeof(void *);
	return JS_WHOLE_CLASS_DATA;
}

static no_inline JSObject *js_fail_to_make_object(JSContext *ctx, JSShape *shape)
{
	js_free_shape(ctx->rt, shape);
	JS_ThrowOutOfMemory(ctx);
	return NULL;
}

/* Sets the common fields, but for the properties' place. */
static JS_ALWAYS_INLINE void js_init_object(JSObject *object, JSShape *shape, JSClassID class_id)
{
	/* This is add_gc_object(), for a block whose arena is known to be young. */
	js_block_of(object)->gc_type = JS_GC_OBJ_TYPE_JS_OBJECT;
	js_block_of(object)->gc_state = JS_GC_YOUNG;
	JS_REF_COUNT(object) = 1;
	object->shape = shape;
	object->class_id = class_id;
	object->flags = 0;
	object->extensible = true;
}

static JS_ALWAYS_INLINE JSObject *js_allocate_object(JSContext *ctx, JSShape *shape,
						     JSClassID class_id, size_t size)
{
	JSObject *object;

	js_collect_if_due(ctx->rt);
	object = js_take_block(ctx->rt, size);
	if (unlikely(!object))
		return js_fail_to_make_object(ctx, shape);
	js_init_object(object, shape, class_id);
	return object;
}

/* The block for an object, if neither the collector nor another arena is needed first. */
static JS_ALWAYS_INLINE JSObject *js_take_object_at_hand(JSRuntime *rt, size_t size)
{
	return js_collection_is_due(rt) ? NULL : js_take_ready_block(rt, size);
}

static no_inline JSObject *js_new_wide_object(JSContext *ctx, JSShape *shape, JSClassID class_id,
					      uint32_t capacity, size_t size)
{
	JSProperty *properties = js_malloc(ctx, capacity * sizeof(*properties));
	JSObject *object;

	if (!properties) {
		js_free_shape(ctx->rt, shape);
		return NULL;
	}
	object = js_allocate_object(ctx, shape, class_id, size);
	if (!object) {
		js_free(ctx, properties);
		return NULL;
	}
	object->prop = properties;
	object->prop_capacity = capacity;
	object->has_outer_properties = true;
	return object;
}

static JS_ALWAYS_INLINE JSObject *js_new_object_of_class(JSContext *ctx, JSShape *shape,
							 JSClassID class_id, uint32_t capacity,
							 size_t extra_size)
{
	size_t data_size = js_class_data_size(class_id), start = JS_OBJECT_HEAD_SIZE + data_size;
	JSObject *object;

	assert(capacity >= (uint32_t)shape->prop_count);
	if (unlikely(capacity > JS_MAX_INNER_CAPACITY)) {
		assert(!extra_size);
		object = js_new_wide_object(ctx, shape, class_id, capacity, start);
	} else {
		object = js_allocate_object(ctx, shape, class_id,
					    start + capacity * sizeof(JSProperty) + extra_size);
		if (likely(object)) {
			object->prop = (JSProperty *)((char *)object + start);
			object->prop_capacity = capacity;
		}
	}
	if (likely(object) && data_size == JS_WHOLE_CLASS_DATA)
		memset(&object->u, 0, JS_WHOLE_CLASS_DATA);
	else if (likely(object) && data_size)
		object->u.opaque = NULL;
	return object;
}

static JS_ALWAYS_INLINE JSObject *js_new_object(JSContext *ctx, JSShape *shape, uint32_t capacity)
{
	return js_new_object_of_class(ctx, shape, JS_CLASS_OBJECT, capacity, 0);
}

static JS_ALWAYS_INLINE JSObject *js_new_object_at_hand(JSRuntime *rt, JSShape *shape,
							uint32_t capacity)
{
	JSObject *object;

	assert(capacity >= (uint32_t)shape->prop_count && capacity <= JS_MAX_INNER_CAPACITY);
	object = js_take_object_at_hand(rt, JS_OBJECT_HEAD_SIZE + capacity * sizeof(JSProperty));
	if (likely(object)) {
		js_init_object(object, js_dup_shape(shape), JS_CLASS_OBJECT);
		object->prop = (JSProperty *)&object->u;
		object->prop_capacity = capacity;
	}
	return object;
}

static inline void *js_object_extra(JSObject *object)
{
	return object->prop + object->prop_capacity;
}

/* How many properties an object of each class is likely to be given. */
static const uint8_t js_usual_capacity[JS_CLASS_INIT_COUNT] = {
	[JS_CLASS_OBJECT] = JS_DEFAULT_CAPACITY,
	[JS_CLASS_ARRAY] = 1,
	[JS_CLASS_ERROR] = 2,
	[JS_CLASS_STRING] = 1,
	[JS_CLASS_C_FUNCTION] = 2,
	[JS_CLASS_BYTECODE_FUNCTION] = 3,
	[JS_CLASS_BOUND_FUNCTION] = 2,
	[JS_CLASS_C_FUNCTION_DATA] = 2,
	[JS_CLASS_C_CLOSURE] = 2,
	[JS_CLASS_REGEXP] = 1,
};

static inline void js_init_class_data(JSRuntime *rt, JSObject *object)
{
	switch (object->class_id) {
	case JS_CLASS_ARRAY:
	case JS_CLASS_ARGUMENTS:
	case JS_CLASS_MAPPED_ARGUMENTS:
	case JS_CLASS_UINT8C_ARRAY ... JS_CLASS_FLOAT64_ARRAY:
		object->is_exotic = true;
		object->fast_array = true;
		return;
	case JS_CLASS_ERROR ... JS_CLASS_SYMBOL:
	case JS_CLASS_DATE:
	case JS_CLASS_BIG_INT:
		object->u.object_data = JS_UNDEFINED;
		break;
	default:
		break;
	}
	object->is_exotic = rt->class_array[object->class_id].exotic != NULL;
}

/* Every array's first property is its length. */
static JSValue js_add_array_length(JSContext *ctx, JSObject *array)
{
	JSProperty *length =
		add_property(ctx, array, JS_ATOM_length, JS_PROP_WRITABLE | JS_PROP_LENGTH);

	if (!length) {
		JS_FreeValue(ctx, JS_MKPTR(JS_TAG_OBJECT, array));
		return JS_EXCEPTION;
	}
	length->u.value = js_int32(0);
	return JS_MKPTR(JS_TAG_OBJECT, array);
}

static JSValue js_new_empty_object(JSContext *ctx, JSShape *shape, JSClassID class_id)
{
	uint32_t capacity = class_id < JS_CLASS_INIT_COUNT ? js_usual_capacity[class_id] : 0;
	JSObject *object;

	assert(!shape->prop_count);
	/* A shape that is not shared may have been made with a size in mind. */
	if (unlikely(!shape->is_hashed))
		capacity = max_uint32(capacity, shape->prop_size);
	if (class_id == JS_CLASS_OBJECT) {
		object = js_new_object(ctx, shape, capacity);
		return likely(object) ? JS_MKPTR(JS_TAG_OBJECT, object) : JS_EXCEPTION;
	}
	object = js_new_object_of_class(ctx, shape, class_id, capacity, 0);
	if (unlikely(!object))
		return JS_EXCEPTION;
	js_init_class_data(ctx->rt, object);
	if (class_id == JS_CLASS_ARRAY)
		return js_add_array_length(ctx, object);
	return JS_MKPTR(JS_TAG_OBJECT, object);
}

static no_inline JSValue js_new_object_with_proto(JSContext *ctx, JSObject *proto,
						  JSClassID class_id)
{
	JSShape *shape = unlikely(js_has_hooks(ctx->rt, class_id)) ?
				 js_new_shape_nohash(ctx, proto, JS_PROP_INITIAL_HASH_SIZE, 0) :
				 js_empty_shape(ctx, proto);

	return likely(shape) ? js_new_empty_object(ctx, shape, class_id) : JS_EXCEPTION;
}

/* @proto is an object, null, or an exception, which is passed on. */
JSValue JS_NewObjectProtoClass(JSContext *ctx, JSValueConst proto, JSClassID class_id)
{
	JSObject *object = NULL;
	JSShape *shape;

	if (unlikely(JS_IsException(proto)))
		return JS_EXCEPTION;
	if (class_id == JS_CLASS_OBJECT) {
		shape = js_recall_empty_shape(ctx->rt, object_or_null(proto));
		object = shape ? js_new_object_at_hand(ctx->rt, shape, JS_DEFAULT_CAPACITY) : NULL;
	}
	return object ? JS_MKPTR(JS_TAG_OBJECT, object) :
			js_new_object_with_proto(ctx, object_or_null(proto), class_id);
}

JSValue JS_NewObject(JSContext *ctx)
{
	JSShape **shape = &ctx->ready_shapes[JS_EMPTY_OBJECT_SHAPE];
	JSObject *object;
	JSValue first;

	if (likely(*shape)) {
		object = js_new_object(ctx, js_dup_shape(*shape), JS_DEFAULT_CAPACITY);
		return likely(object) ? JS_MKPTR(JS_TAG_OBJECT, object) : JS_EXCEPTION;
	}
	first = JS_NewObjectProto(ctx, ctx->class_proto[JS_CLASS_OBJECT]);
	if (JS_IsObject(first) && !*shape)
		*shape = js_dup_shape(JS_VALUE_GET_OBJ(first)->shape);
	return first;
}
