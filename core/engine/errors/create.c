/* Makes the usual error, which has a message, in one step from a ready shape. */

/* Only the shape of the last prototype is kept, since errors tend to come in runs of one kind. */
static JSShape *js_error_shape(JSContext *ctx, JSValueConst prototype)
{
	static const JSShapeProperty properties[] = {
		{ .atom = JS_ATOM_stack,
		  .flags = JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE | JS_PROP_AUTOINIT },
		{ .atom = JS_ATOM_message, .flags = JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE },
	};
	JSShape **kept = &ctx->ready_shapes[JS_ERROR_SHAPE], *old = *kept, *shape = NULL;
	int count = 1 + ctx->own_error_stacks;

	if (old && old->proto == JS_VALUE_GET_OBJ(prototype) && old->prop_count == count)
		return js_dup_shape(old);
	if (js_new_shape_with(ctx, &shape, prototype, count, properties + 2 - count))
		return NULL;
	*kept = js_dup_shape(shape);
	js_free_shape_null(ctx->rt, old);
	return shape;
}

static JSValue js_new_error_with_message(JSContext *ctx, JSValueConst prototype,
					 JSValueConst message)
{
	JSShape *shape = js_error_shape(ctx, prototype);
	JSProperty stack;
	JSObject *error;

	if (!shape)
		return JS_EXCEPTION;
	if (js_init_lazy_property(ctx, &stack, JS_AUTOINIT_ID_STACK, NULL)) {
		js_free_shape(ctx->rt, shape);
		return JS_EXCEPTION;
	}
	error = js_new_object_of_class(ctx, shape, JS_CLASS_ERROR, JS_DEFAULT_CAPACITY, 0);
	if (error && ctx->own_error_stacks)
		error->prop[0] = stack;
	else
		js_free_lazy_property(ctx->rt, &stack);
	if (!error)
		return JS_EXCEPTION;
	error->prop[ctx->own_error_stacks].u.value = js_dup(message);
	error->u.object_data = JS_UNDEFINED;
	return JS_MKPTR(JS_TAG_OBJECT, error);
}
