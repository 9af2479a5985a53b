/* Making the host's objects, and looking at its arguments without running script. */

JSValue JS_NewHostObject(JSContext *ctx, JSValueConst proto, JSClassID class_id, size_t size,
			 void **data)
{
	JSObject *parent = object_or_null(JS_IsObject(proto) ? proto : ctx->class_proto[class_id]);
	bool has_hooks = js_has_hooks(ctx->rt, class_id);
	JSShape *shape = has_hooks ?
				 js_new_shape_nohash(ctx, parent, JS_PROP_INITIAL_HASH_SIZE, 0) :
				 js_empty_shape(ctx, parent);
	JSObject *object;

	assert(class_id >= JS_CLASS_INIT_COUNT);
	/* With no room for properties inside, the first one goes elsewhere and the data stays. */
	object = shape ? js_new_object_of_class(ctx, shape, class_id, 0, size) : NULL;
	if (unlikely(!object))
		return JS_EXCEPTION;
	object->is_exotic = has_hooks;
	object->u.opaque = *data = memset(js_object_extra(object), 0, size);
	return JS_MKPTR(JS_TAG_OBJECT, object);
}

JSValueConst JS_PeekProperty(JSContext *ctx, JSValueConst object, JSAtom atom)
{
	struct js_place place;

	if (!JS_IsObject(object) || !js_locate(ctx->rt, JS_VALUE_GET_OBJ(object), atom, &place) ||
	    (place.flags & JS_PROP_TMASK))
		return JS_UNINITIALIZED;
	return place.property->u.value;
}

bool JS_PeekElements(JSContext *ctx, JSValueConst value, const JSValueConst **elements,
		     uint32_t *count)
{
	const JSObject *array = js_packed_array(value);

	if (!array || !js_iterates_plainly(ctx, value))
		return false;
	*elements = array->u.array.u.values;
	*count = array->u.array.count;
	return true;
}

JSValue JS_GetCStringHolder(const char *text)
{
	return JS_MKPTR(JS_TAG_STRING, (JSString *)text - 1);
}
