/* Lists of arguments: `arguments`, rest parameters, and what apply() and bind() pass on. */

static JSValue js_throw_too_many_arguments(JSContext *ctx)
{
	return JS_ThrowRangeError(ctx, "too many arguments in function call (only %d allowed)",
				  JS_MAX_ARGUMENTS);
}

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
	if (!p->shape->prop_count || length->atom != JS_ATOM_length ||
	    (length->flags & JS_PROP_TMASK) || JS_VALUE_GET_TAG(p->prop[0].u.value) != JS_TAG_INT ||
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

/* Returns how many there are from @first on. */
static force_inline uint32_t js_copy_arguments(JSValue *to, JSStackFrame *sf, uint32_t first)
{
	uint32_t argc = sf->argc, declared = sf->code->arg_count, i = first;
	JSValueConst *parameters = js_frame_parameters(sf), *extra = js_frame_extra_arguments(sf);

	for (; i < argc && i < declared; i++)
		*to++ = js_dup(parameters[i]);
	for (; i < argc; i++)
		*to++ = js_dup(extra[i - declared]);
	return i - first;
}

static no_inline JSValue js_new_rest(JSContext *ctx, JSStackFrame *sf, uint32_t first)
{
	JSObject *rest = js_new_array(ctx, sf->argc > first ? sf->argc - first : 0);

	if (unlikely(!rest))
		return JS_EXCEPTION;
	return js_finish_array(rest, js_copy_arguments(rest->u.array.u.values, sf, first));
}

/* The `arguments` that does not alias the parameters. */
static no_inline JSValue js_new_arguments(JSContext *ctx, JSStackFrame *sf)
{
	struct js_accessors *callee = js_new_accessors(ctx);
	JSObject *p;

	if (unlikely(!callee))
		return JS_EXCEPTION;
	p = js_new_object_of_class(ctx, js_dup_shape(ctx->arguments_shape), JS_CLASS_ARGUMENTS, 3,
				   sf->argc * sizeof(JSValue));
	if (unlikely(!p)) {
		js_free_accessors(ctx->rt, callee);
		return JS_EXCEPTION;
	}
	callee->getter = JS_VALUE_GET_OBJ(js_dup(ctx->throw_type_error));
	callee->setter = JS_VALUE_GET_OBJ(js_dup(ctx->throw_type_error));
	p->prop[0].u.value = js_int32(sf->argc);
	p->prop[1].u.value = js_dup(ctx->array_proto_values);
	p->prop[2].u.getset = callee;
	p->is_exotic = p->fast_array = p->has_inner_elements = true;
	p->u.array.u.values = js_object_extra(p);
	p->u.array.count = js_copy_arguments(p->u.array.u.values, sf, 0);
	p->u.array.u1.size = p->u.array.count;
	return JS_MKPTR(JS_TAG_OBJECT, p);
}
