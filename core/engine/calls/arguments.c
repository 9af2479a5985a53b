/* Lists of arguments: `arguments`, rest parameters, and what apply() and bind() pass on. */

static JSValue js_throw_too_many_arguments(JSContext *ctx)
{
	return JS_ThrowRangeError(ctx, "too many arguments in function call (only %d allowed)",
				  JS_MAX_ARGUMENTS);
}

/* @list, if it is an array or an `arguments` whose length and elements can be read as they lie. */
static JSObject *js_dense_argument_list(JSValueConst list)
{
	const JSShapeProperty *length;
	JSObject *p;

	if (!JS_IsObject(list))
		return NULL;
	p = JS_VALUE_GET_OBJ(list);
	if ((p->class_id != JS_CLASS_ARRAY && p->class_id != JS_CLASS_ARGUMENTS) || !p->fast_array)
		return NULL;
	length = get_shape_prop(p->shape);
	if (length->atom != JS_ATOM_length || (length->flags & JS_PROP_TMASK) ||
	    JS_VALUE_GET_TAG(p->prop[0].u.value) != JS_TAG_INT ||
	    (uint32_t)JS_VALUE_GET_INT(p->prop[0].u.value) != p->u.array.count)
		return NULL;
	return p;
}

/* Fills @joined with borrowed values, and returns it. */
static JSValueConst *js_join_arguments(JSValueConst *joined, const JSBoundFunction *bound,
				       size_t argc, JSValueConst *argv)
{
	for (int i = 0; i < bound->argc; i++)
		joined[i] = bound->argv[i];
	for (size_t i = 0; i < argc; i++)
		joined[bound->argc + i] = argv[i];
	return joined;
}

static inline JSValueConst js_argument(JSStackFrame *sf, uint32_t index)
{
	uint32_t declared = sf->code->arg_count;

	return index < declared ? js_frame_parameters(sf)[index] :
				  js_frame_extra_arguments(sf)[index - declared];
}

static no_inline JSValue js_new_rest(JSContext *ctx, JSStackFrame *sf, uint32_t first)
{
	uint32_t count = sf->argc > first ? sf->argc - first : 0;
	JSValue rest = JS_NewArray(ctx);
	JSObject *p;

	if (JS_IsException(rest) || !count)
		return rest;
	p = JS_VALUE_GET_OBJ(rest);
	if (expand_fast_array(ctx, p, count)) {
		JS_FreeValue(ctx, rest);
		return JS_EXCEPTION;
	}
	for (uint32_t i = 0; i < count; i++)
		p->u.array.u.values[i] = js_dup(js_argument(sf, first + i));
	p->u.array.count = count;
	p->prop[0].u.value = js_int32(count);
	return rest;
}
