/* What constructors learn of their instances: how large they grow, and `instanceof`. */

/* An instance with more properties may be a map, and says nothing of the others. */
#define JS_MAX_INSTANCE_SIZE 64

static no_inline JSValue js_new_instance_slowly(JSContext *ctx, JSValueConst proto)
{
	JSShape *empty = js_empty_shape(ctx, JS_VALUE_GET_OBJ(proto));
	JSObject *p;

	if (unlikely(!empty))
		return JS_EXCEPTION;
	p = js_new_object(ctx, empty, empty->instance_size ?: JS_DEFAULT_CAPACITY);
	return likely(p) ? JS_MKPTR(JS_TAG_OBJECT, p) : JS_EXCEPTION;
}

static force_inline JSValue js_new_instance(JSContext *ctx, JSValueConst proto)
{
	JSShape *empty = js_recall_empty_shape(ctx->rt, JS_VALUE_GET_OBJ(proto));
	JSObject *p = NULL;

	if (likely(empty && empty->instance_size <= JS_MAX_INNER_CAPACITY))
		p = js_new_object_at_hand(ctx->rt, empty,
					  empty->instance_size ?: JS_DEFAULT_CAPACITY);
	return likely(p) ? JS_MKPTR(JS_TAG_OBJECT, p) : js_new_instance_slowly(ctx, proto);
}

static void js_note_instance_size(JSRuntime *rt, const JSObject *p, int size)
{
	JSShape *empty;

	if (size > JS_MAX_INSTANCE_SIZE)
		return;
	empty = js_find_empty_shape(rt, p->shape->proto);
	if (empty && empty->instance_size < size)
		empty->instance_size = size;
}

/* With this id a function inherits the built-in Symbol.hasInstance, which cannot be written. */
struct js_instanceof_site {
	uint64_t id;
	uint64_t prototype_index;
};

/* The function's `prototype` property, or NULL if `instanceof` does more than read it. */
static no_inline JSProperty *js_search_instanceof(JSRuntime *rt, struct js_instanceof_site *site,
						  JSObject *function)
{
	const JSObject *method;
	struct js_place place;
	JSShapeProperty *prs;
	JSProperty *prototype;

	if (!js_locate(rt, function, JS_ATOM_Symbol_hasInstance, &place) || !place.holder ||
	    place.holder == function || place.flags)
		return NULL;
	method = object_or_null(place.property->u.value);
	if (!method || method->class_id != JS_CLASS_C_FUNCTION ||
	    method->u.cfunc.c_function.generic != js_function_hasInstance)
		return NULL;
	prs = find_own_property(&prototype, function, JS_ATOM_prototype);
	if (!prs || (prs->flags & JS_PROP_TMASK))
		return NULL;
	if (site && js_guard_if_common(rt, function))
		*site = (struct js_instanceof_site){ function->shape->id,
						     prototype - function->prop };
	return prototype;
}

static force_inline int js_cached_instanceof(JSRuntime *rt, JSFunctionBytecode *b,
					     const uint8_t *pc, JSValueConst value,
					     JSValueConst constructor)
{
	const struct js_instanceof_site *site = js_site(b, pc);
	JSObject *function = object_or_null(constructor), *p;
	JSProperty *prototype;

	if (unlikely(!function || (function->class_id != JS_CLASS_BYTECODE_FUNCTION &&
				   function->class_id != JS_CLASS_C_FUNCTION)))
		return -1;
	if (likely(function->shape->id == site->id))
		prototype = &function->prop[site->prototype_index];
	else
		prototype = js_search_instanceof(rt, js_site_to_fill(rt, b, pc), function);
	if (unlikely(!prototype || !JS_IsObject(prototype->u.value)))
		return -1;
	if (!JS_IsObject(value))
		return false;
	for (p = JS_VALUE_GET_OBJ(value); p->shape->proto; p = p->shape->proto) {
		if (p->shape->proto == JS_VALUE_GET_OBJ(prototype->u.value))
			return true;
	}
	return p->class_id == JS_CLASS_PROXY ? -1 : false;
}
