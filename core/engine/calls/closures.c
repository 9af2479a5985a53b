/* Function objects that are made from ready shapes. */

/* an object of Function or AsyncFunction, with all its properties */
static JSValue js_new_function_object(JSContext *ctx, JSClassID class_id, JSAtom name, int len,
				      bool has_prototype)
{
	static const JSShapeProperty props[] = {
		{ .atom = JS_ATOM_length, .flags = JS_PROP_CONFIGURABLE },
		{ .atom = JS_ATOM_name, .flags = JS_PROP_CONFIGURABLE },
		{ .atom = JS_ATOM_prototype, .flags = JS_PROP_WRITABLE | JS_PROP_AUTOINIT },
	};
	bool is_async = class_id == JS_CLASS_ASYNC_FUNCTION;
	JSShape **psh = &ctx->function_shapes[is_async ? 2 : has_prototype];
	JSProperty values[3];
	JSValue obj;

	if (unlikely(!*psh) &&
	    js_new_shape_with(ctx, psh, is_async ? ctx->class_proto[class_id] : ctx->function_proto,
			      2 + has_prototype, props))
		return JS_EXCEPTION;
	values[0].u.value = js_int32(len);
	values[1].u.value = JS_AtomToString(ctx, name);
	if (JS_IsException(values[1].u.value))
		return JS_EXCEPTION;
	values[2].u.lazy = JS_LAZY_PROTOTYPE;
	obj = JS_NewObjectFromShape(ctx, js_dup_shape(*psh), class_id, values);
	if (has_prototype)
		JS_SetConstructorBit(ctx, obj, true);
	return obj;
}
