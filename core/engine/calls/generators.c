/* Making generators, and their prototypes. */

static void js_leave_maker(JSGeneratorData *data)
{
	if (data->maker)
		*js_waiting_generator(data->maker) = NULL;
	data->maker = NULL;
}

static void js_generator_finalizer(JSRuntime *rt, JSValueConst generator)
{
	JSGeneratorData *data = JS_VALUE_GET_OBJ(generator)->u.generator_data;

	js_leave_maker(data);
	free_generator_stack_rt(rt, data);
}

static void js_generator_function_finalizer(JSRuntime *rt, JSValueConst func)
{
	JSObject *waiting = *js_waiting_generator(JS_VALUE_GET_OBJ(func));

	if (waiting)
		js_leave_maker(waiting->u.generator_data);
	js_bytecode_function_finalizer(rt, func);
}

/*
 * To a script it has had this prototype all along, so it may have been made inextensible. It may also
 * be garbage, and is held because making the error for a failure may run the collector.
 */
static int js_insert_prototype(JSContext *ctx, JSObject *generator, JSValueConst proto)
{
	JSValue held = js_dup(JS_MKPTR(JS_TAG_OBJECT, generator));
	JSGeneratorData *data = generator->u.generator_data;
	bool was_extensible = generator->extensible, failed;

	generator->extensible = true;
	data->lacks_prototype = false;
	failed = JS_SetPrototypeInternal(ctx, held, proto, true) < 0;
	data->lacks_prototype = failed;
	generator->extensible = was_extensible;
	if (!failed)
		js_leave_maker(data);
	JS_FreeValue(ctx, held);
	return failed ? -1 : 0;
}

static JSValue js_new_generator_prototype(JSContext *ctx, JSObject *func)
{
	bool is_async = func->class_id != JS_CLASS_GENERATOR_FUNCTION;
	JSValue proto = JS_NewObjectProto(
		ctx, js_class_proto(ctx, is_async ? JS_CLASS_ASYNC_GENERATOR : JS_CLASS_GENERATOR));
	/* This is read afterwards, as the collector may have freed the generator meanwhile. */
	JSObject *waiting = is_async ? NULL : *js_waiting_generator(func);

	if (JS_IsException(proto) || !waiting || !js_insert_prototype(ctx, waiting, proto))
		return proto;
	JS_FreeValue(ctx, proto);
	return JS_EXCEPTION;
}

/* Reading `prototype` makes it. It cannot have become a getter, as it is not configurable. */
static no_inline int js_make_prototype_of(JSContext *ctx, JSObject *maker)
{
	JSValue func = js_dup(JS_MKPTR(JS_TAG_OBJECT, maker));
	JSValue proto = JS_GetProperty(ctx, func, JS_ATOM_prototype);

	JS_FreeValue(ctx, func);
	return check_exception_free(ctx, proto) ? -1 : 0;
}

static no_inline int js_end_wait(JSContext *ctx, JSObject *generator)
{
	JSValue proto;
	int result;

	if (generator->u.generator_data->maker)
		return js_make_prototype_of(ctx, generator->u.generator_data->maker);
	proto = JS_NewObjectProto(ctx, JS_MKPTR(JS_TAG_OBJECT, generator->shape->proto));
	result = JS_IsException(proto) ? -1 : js_insert_prototype(ctx, generator, proto);
	JS_FreeValue(ctx, proto);
	return result;
}

static inline int js_complete_prototype(JSContext *ctx, JSObject *p)
{
	if (likely(p->class_id != JS_CLASS_GENERATOR) || !p->u.generator_data->lacks_prototype)
		return 0;
	return js_end_wait(ctx, p);
}

/* Takes over @state if it succeeds. */
static JSObject *js_new_generator(JSContext *ctx, JSObject *func, const JSAsyncFunctionState *state)
{
	JSContext *realm = func->u.func.function_bytecode->realm;
	JSGeneratorData *data;
	JSProperty *property;
	JSValueConst proto;
	JSObject *generator;
	JSShape *shape;
	bool waits;

	if (*js_waiting_generator(func) && js_make_prototype_of(ctx, func))
		return NULL;
	waits = find_own_property(&property, func, JS_ATOM_prototype)->flags & JS_PROP_TMASK;
	proto = !waits && JS_IsObject(property->u.value) ?
			property->u.value :
			js_class_proto(realm, JS_CLASS_GENERATOR);
	shape = JS_IsException(proto) ? NULL : js_empty_shape(ctx, JS_VALUE_GET_OBJ(proto));
	if (unlikely(!shape))
		return NULL;
	generator = js_new_object_of_class(ctx, shape, JS_CLASS_GENERATOR, 0, sizeof(*data));
	if (unlikely(!generator))
		return NULL;
	generator->u.generator_data = data = js_object_extra(generator);
	*data = (JSGeneratorData){ .state = JS_GENERATOR_STATE_SUSPENDED_START,
				   .lacks_prototype = waits,
				   .maker = waits ? func : NULL,
				   .func_state = *state };
	if (waits)
		*js_waiting_generator(func) = generator;
	js_frame_set_owner(ctx->rt, state->frame, &generator->header);
	return generator;
}

/* The parameters are set first, by running up to OP_initial_yield, and may change `prototype`. */
static JSValue js_call_generator_function(JSContext *ctx, JSValueConst func, JSValueConst this_val,
					  int argc, JSValueConst *argv, int flags)
{
	JSAsyncFunctionState state;
	JSObject *generator = NULL;

	if (async_func_init(ctx, &state, func, this_val, argc, argv))
		return JS_EXCEPTION;
	if (!check_exception_free(ctx, async_func_resume(ctx, &state)))
		generator = js_new_generator(ctx, JS_VALUE_GET_OBJ(func), &state);
	if (likely(generator))
		return JS_MKPTR(JS_TAG_OBJECT, generator);
	async_func_free(ctx->rt, &state);
	return JS_EXCEPTION;
}
