/* The checks and conversions that built-ins start with, whose usual case is inlined. */

static no_inline int check_other_function(JSContext *ctx, JSValueConst value)
{
	if (JS_IsFunction(ctx, value))
		return 0;
	JS_ThrowTypeErrorNotAFunction(ctx);
	return -1;
}

static force_inline int check_function(JSContext *ctx, JSValueConst value)
{
	if (likely(JS_IsObject(value) &&
		   JS_VALUE_GET_OBJ(value)->class_id == JS_CLASS_BYTECODE_FUNCTION))
		return 0;
	return check_other_function(ctx, value);
}

JS_ALWAYS_INLINE int JS_ToInt32(JSContext *ctx, int32_t *number, JSValueConst value)
{
	if (unlikely(!js_is_int(value)))
		return JS_ToInt32Free(ctx, number, js_dup(value));
	*number = JS_VALUE_GET_INT(value);
	return 0;
}

JS_ALWAYS_INLINE int JS_ToFloat64(JSContext *ctx, double *number, JSValueConst value)
{
	if (likely(js_quick_double(value, number)))
		return 0;
	return JS_ToFloat64Free(ctx, number, js_dup(value));
}

JS_ALWAYS_INLINE void *JS_GetOpaque2(JSContext *ctx, JSValueConst object, JSClassID class_id)
{
	const JSObject *p = JS_VALUE_GET_OBJ(object);

	if (likely(JS_IsObject(object) && p->class_id == class_id && p->u.opaque))
		return p->u.opaque;
	JS_ThrowTypeErrorInvalidClass(ctx, class_id);
	return NULL;
}
