/*
 * Freeing a value whose last reference has gone.
 *
 * Only one object is freed at a time. Those that it was the last to hold wait their turn, so a long
 * chain needs no stack, and a finalizer never runs inside another.
 */

/* What a block that waits is, in the low bits of the pointer to it. */
enum js_deferred_kind {
	JS_DEFERRED_OBJECT,
	JS_DEFERRED_CODE,
	JS_DEFERRED_ZOMBIE
};

#define JS_DEFERRED_KIND_MASK ((uintptr_t)3)
#define JS_DEFERRED_SHIFT 16

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "js_block.offset must be the low bits");

/* Nothing points to it any more, so its header can hold the link, above the offset. */
static JS_ALWAYS_INLINE void js_defer_free(JSRuntime *rt, void *pointer, enum js_deferred_kind kind)
{
	struct js_block *block = js_block_of(pointer);

	block->word = block->offset | rt->collector.deferred << JS_DEFERRED_SHIFT;
	rt->collector.deferred = (uintptr_t)pointer | kind;
}

static JS_ALWAYS_INLINE void js_free_finalized(JSRuntime *rt, JSGCObjectHeader *header)
{
	struct js_block *block = js_block_of(header);

	if (unlikely(block->ref_count) && block->gc_state == JS_GC_SUSPECT) {
		block->gc_state = JS_GC_ZOMBIE;
		return;
	}
	remove_gc_object(header);
	js_give_block(rt, header);
}

static JS_ALWAYS_INLINE void js_drop_value(JSRuntime *rt, JSValue value)
{
	if (JS_VALUE_HAS_REF_COUNT(value) && --JS_REF_COUNT(JS_VALUE_GET_PTR(value)) == 0)
		js_free_value_rt(rt, value);
}

/* For when the last reference goes while something else is being freed. */
static JS_ALWAYS_INLINE void js_wait_for_turn(JSRuntime *rt, void *pointer,
					      enum js_deferred_kind kind)
{
	if (likely(js_block_of(pointer)->gc_state & (JS_GC_YOUNG | JS_GC_OLD)))
		js_defer_free(rt, pointer, kind);
	else if (js_block_of(pointer)->gc_state == JS_GC_ZOMBIE)
		js_defer_free(rt, pointer, JS_DEFERRED_ZOMBIE);
	/* Otherwise it is being finalized, or is garbage that the collector will come to. */
}

static JS_ALWAYS_INLINE void js_drop_child(JSRuntime *rt, JSValue value)
{
	assert(rt->gc_phase != JS_GC_PHASE_NONE);
	if (!JS_VALUE_HAS_REF_COUNT(value) || --JS_REF_COUNT(JS_VALUE_GET_PTR(value)))
		return;
	if (JS_IsObject(value))
		js_wait_for_turn(rt, JS_VALUE_GET_PTR(value), JS_DEFERRED_OBJECT);
	else
		js_free_value_rt(rt, value);
}

static JS_ALWAYS_INLINE void js_drop_children(JSRuntime *rt, const JSValue *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		js_drop_child(rt, values[i]);
}

static no_inline void js_free_special_properties(JSRuntime *rt, JSObject *object)
{
	const JSShapeProperty *keys = get_shape_prop(object->shape);

	for (int i = 0; i < object->shape->prop_count; i++)
		free_property(rt, &object->prop[i], keys[i].flags);
}

/* Whether each property can be taken for a value, as JS_LAZY_PROTOTYPE can. */
static inline bool js_has_only_values(const JSObject *object)
{
	for (int i = 0; i < object->shape->prop_count; i++) {
		int type = get_shape_prop(object->shape)[i].flags & JS_PROP_TMASK;

		if (type && (type != JS_PROP_AUTOINIT || !js_is_lazy_prototype(&object->prop[i])))
			return false;
	}
	return true;
}

static JS_ALWAYS_INLINE void js_free_properties(JSRuntime *rt, JSObject *object)
{
	JSShape *shape = object->shape;

	assert(shape->has_special || js_has_only_values(object));
	if (unlikely(shape->has_special))
		js_free_special_properties(rt, object);
	else
		js_drop_children(rt, &object->prop->u.value, shape->prop_count);
	if (unlikely(object->has_outer_properties))
		js_give_block(rt, object->prop);
	if (unlikely(--JS_REF_COUNT(shape) <= 0))
		js_free_shape0(rt, shape);
	object->shape = NULL;
}

/* All but the block itself. */
static JS_ALWAYS_INLINE void js_finalize_object(JSRuntime *rt, JSObject *object)
{
	object->free_mark = true;
	js_free_properties(rt, object);
	if (unlikely(object->has_weak_records))
		js_reset_weak_records(rt, object);
	if (object->class_id == JS_CLASS_OBJECT)
		return;
	if (object->class_id == JS_CLASS_ARRAY) {
		js_drop_children(rt, object->u.array.u.values, object->u.array.count);
		object->u.array.count = 0;
		if (!object->has_inner_elements)
			js_free_elements(rt, object);
	} else if (object->class_id == JS_CLASS_BYTECODE_FUNCTION) {
		js_finalize_closure(rt, object);
	} else if (rt->class_array[object->class_id].finalizer) {
		rt->class_array[object->class_id].finalizer(rt, JS_MKPTR(JS_TAG_OBJECT, object));
	}
}

static JS_ALWAYS_INLINE uintptr_t js_take_deferred(JSRuntime *rt)
{
	uintptr_t next = rt->collector.deferred;
	struct js_block *block = js_block_of(next & ~JS_DEFERRED_KIND_MASK);

	rt->collector.deferred = block->word >> JS_DEFERRED_SHIFT;
	block->word = block->offset;
	return next;
}

/* Frees @next, a pointer with its kind, which is not tracked, and all that has to wait for it. */
static no_inline void js_free_in_turn(JSRuntime *rt, uintptr_t next, JSGCPhaseEnum phase_after)
{
	for (;; next = js_take_deferred(rt)) {
		if (likely(!(next & JS_DEFERRED_KIND_MASK))) {
			js_finalize_object(rt, (JSObject *)next);
			js_give_block(rt, (JSObject *)next);
		} else if (next & JS_DEFERRED_ZOMBIE) {
			js_give_block(rt, (void *)(next - JS_DEFERRED_ZOMBIE));
		} else {
			free_function_bytecode(rt, (void *)(next - JS_DEFERRED_CODE));
		}
		if (!rt->collector.deferred)
			break;
	}
	rt->gc_phase = phase_after;
}

static JS_ALWAYS_INLINE void js_free_deferred(JSRuntime *rt)
{
	while (rt->collector.deferred & JS_DEFERRED_ZOMBIE)
		js_give_block(rt, (void *)(js_take_deferred(rt) - JS_DEFERRED_ZOMBIE));
	if (unlikely(rt->collector.deferred))
		js_free_in_turn(rt, js_take_deferred(rt), JS_GC_PHASE_REMOVE_CYCLES);
}

static JS_ALWAYS_INLINE void js_free_garbage(JSRuntime *rt, JSGCObjectHeader *header)
{
	if (likely(JS_GC_TYPE(header) == JS_GC_OBJ_TYPE_JS_OBJECT)) {
		js_finalize_object(rt, (JSObject *)header);
		/* Another finalizer that finds a zombie must not take it for one of its class. */
		((JSObject *)header)->class_id = JS_INVALID_CLASS_ID;
		js_free_finalized(rt, header);
	} else {
		free_function_bytecode(rt, (JSFunctionBytecode *)header);
	}
	js_free_deferred(rt);
}

static JS_ALWAYS_INLINE void js_free_tracked(JSRuntime *rt, void *pointer,
					     enum js_deferred_kind kind)
{
	if (unlikely(rt->gc_phase != JS_GC_PHASE_NONE)) {
		js_wait_for_turn(rt, pointer, kind);
		return;
	}
	rt->gc_phase = JS_GC_PHASE_DECREF;
	remove_gc_object(pointer);
	js_free_in_turn(rt, (uintptr_t)pointer | kind, JS_GC_PHASE_NONE);
}

static no_inline void js_free_rare_value(JSRuntime *rt, JSValue value)
{
	void *pointer = JS_VALUE_GET_PTR(value);

	switch (JS_VALUE_GET_TAG(value)) {
	case JS_TAG_STRING_ROPE:
		js_free_rope(rt, pointer);
		break;
	case JS_TAG_FUNCTION_BYTECODE:
		js_free_tracked(rt, pointer, JS_DEFERRED_CODE);
		break;
	case JS_TAG_BIG_INT:
		js_give_block(rt, pointer);
		break;
	case JS_TAG_SYMBOL:
		JS_FreeAtomStruct(rt, pointer);
		break;
	default: /* A module is held by its realm to the end. */
		abort();
	}
}

static no_inline void js_free_value_rt(JSRuntime *rt, JSValue value)
{
	if (JS_IsObject(value))
		js_free_tracked(rt, JS_VALUE_GET_PTR(value), JS_DEFERRED_OBJECT);
	else if (likely(JS_VALUE_GET_TAG(value) == JS_TAG_STRING))
		js_free_string0(rt, JS_VALUE_GET_STRING(value));
	else
		js_free_rare_value(rt, value);
}

inline void JS_FreeValueRT(JSRuntime *rt, JSValue value)
{
	js_drop_value(rt, value);
}

inline void JS_FreeValue(JSContext *ctx, JSValue value)
{
	if (JS_VALUE_HAS_REF_COUNT(value) && --JS_REF_COUNT(JS_VALUE_GET_PTR(value)) == 0)
		js_free_value_rt(ctx->rt, value);
}
