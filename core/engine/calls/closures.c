/* Function objects, each made in one block from a ready shape. */

enum {
	JS_FUNCTION_LENGTH,
	JS_FUNCTION_NAME,
	JS_FUNCTION_PROTOTYPE
};

static no_inline JSShape *js_make_function_shape(JSContext *ctx, int index)
{
	JSShapeProperty properties[] = {
		{ .atom = JS_ATOM_length, .flags = JS_PROP_CONFIGURABLE },
		{ .atom = JS_ATOM_name, .flags = JS_PROP_CONFIGURABLE },
		{ .atom = JS_ATOM_prototype, .flags = JS_PROP_WRITABLE },
	};
	JSValueConst proto = ctx->function_proto;
	bool has_prototype = index == JS_CONSTRUCTOR_SHAPE || (index & JS_FUNC_GENERATOR);

	if (index == JS_CONSTRUCTOR_SHAPE)
		properties[JS_FUNCTION_PROTOTYPE].flags |= JS_PROP_AUTOINIT;
	else if (index != JS_FUNC_NORMAL)
		proto = js_class_proto(ctx, func_kind_to_class_id[index]);
	if (JS_IsException(proto))
		return NULL;
	/* Making a prototype on first use may have needed this very shape. */
	if (!ctx->ready_shapes[index])
		ctx->ready_shapes[index] = js_new_shape_with2(ctx, object_or_null(proto),
							      2 + has_prototype, properties);
	if (ctx->ready_shapes[index])
		ctx->ready_shapes[index]->has_special = false; /* see JS_LAZY_PROTOTYPE */
	return ctx->ready_shapes[index];
}

/* The caller fills in the prototype, if there are three properties. */
static force_inline JSObject *js_allocate_function(JSContext *ctx, JSClassID class_id, int index,
						   uint32_t count, int length, JSAtom name,
						   size_t extra_size)
{
	JSShape *shape = ctx->ready_shapes[index];
	JSValue text;
	JSObject *p;

	if (unlikely(!shape) && !(shape = js_make_function_shape(ctx, index)))
		return NULL;
	text = name ? JS_AtomToString(ctx, name) : js_empty_string(ctx->rt);
	if (unlikely(JS_IsException(text)))
		return NULL;
	p = js_new_object_of_class(ctx, js_dup_shape(shape), class_id, count, extra_size);
	if (unlikely(!p)) {
		JS_FreeValue(ctx, text);
		return NULL;
	}
	p->prop[JS_FUNCTION_LENGTH].u.value = js_int32(length);
	p->prop[JS_FUNCTION_NAME].u.value = text;
	return p;
}

static JSObject *js_new_native_function(JSContext *ctx, JSClassID class_id, int length,
					size_t data_size)
{
	JSObject *p = js_allocate_function(ctx, class_id, JS_FUNC_NORMAL, 2, length, JS_ATOM_NULL,
					   data_size);

	if (p)
		p->u.opaque = js_object_extra(p);
	return p;
}

/* Gives @func its code and its variables, which go in @variables. On failure it frees @func. */
static force_inline JSValue js_capture(JSContext *ctx, JSObject *func, JSFunctionBytecode *b,
				       JSVarRef **variables, JSVarRef **closure, JSStackFrame *sf)
{
	const JSClosureVar *wanted = b->closure_var;
	int count = b->closure_var_count;

	func->u.func.function_bytecode = b;
	func->u.func.var_refs = variables;
	for (int i = 0; i < count; i++) {
		int type = wanted[i].closure_type;

		if (type != JS_CLOSURE_LOCAL && type != JS_CLOSURE_ARG) {
			assert(type == JS_CLOSURE_REF || type == JS_CLOSURE_GLOBAL_REF);
			variables[i] = closure[wanted[i].var_idx];
			JS_REF_COUNT(variables[i])++;
			continue;
		}
		variables[i] = get_var_ref(ctx, sf, wanted[i].var_idx, type == JS_CLOSURE_ARG);
		if (unlikely(!variables[i])) {
			memset(variables + i, 0, (count - i) * sizeof(JSVarRef *));
			JS_FreeValue(ctx, JS_MKPTR(JS_TAG_OBJECT, func));
			return JS_EXCEPTION;
		}
	}
	return JS_MKPTR(JS_TAG_OBJECT, func);
}

static JSValue js_closure2(JSContext *ctx, JSValue func, JSFunctionBytecode *b, JSVarRef **closure,
			   JSStackFrame *sf)
{
	JSObject *p = JS_VALUE_GET_OBJ(func);
	JSVarRef **variables = NULL;

	p->u.func.function_bytecode = b;
	if (b->closure_var_count) {
		variables = js_malloc(ctx, b->closure_var_count * sizeof(JSVarRef *));
		if (!variables) {
			JS_FreeValue(ctx, func);
			return JS_EXCEPTION;
		}
	}
	return js_capture(ctx, p, b, variables, closure, sf);
}

/* Its `prototype` is what the generators that it makes inherit from. */
static no_inline JSObject *js_allocate_generator_function(JSContext *ctx,
							  const JSFunctionBytecode *b, size_t size)
{
	bool is_async = b->func_kind & JS_FUNC_ASYNC;
	JSValue proto = JS_NewObjectProto(
		ctx, js_class_proto(ctx, is_async ? JS_CLASS_ASYNC_GENERATOR : JS_CLASS_GENERATOR));
	JSObject *p;

	if (JS_IsException(proto))
		return NULL;
	p = js_allocate_function(ctx, func_kind_to_class_id[b->func_kind], b->func_kind, 3,
				 b->defined_arg_count, b->func_name, size);
	if (p)
		p->prop[JS_FUNCTION_PROTOTYPE].u.value = proto;
	else
		JS_FreeValue(ctx, proto);
	return p;
}

static no_inline JSValue js_closure(JSContext *ctx, JSValue code, JSVarRef **closure,
				    JSStackFrame *sf)
{
	JSFunctionBytecode *b = JS_VALUE_GET_PTR(code);
	JSObject *p;
	size_t size;

	/* A stub keeps its whole function, once some closure of it has been called. */
	if (b->whole) {
		js_replace(ctx->rt, &code, js_dup(JS_MKPTR(JS_TAG_FUNCTION_BYTECODE, b->whole)));
		b = JS_VALUE_GET_PTR(code);
	}
	size = b->closure_var_count * sizeof(JSVarRef *);
	if (unlikely(b->func_kind & JS_FUNC_GENERATOR)) {
		p = js_allocate_generator_function(ctx, b, size);
	} else if (b->has_prototype) {
		p = js_allocate_function(ctx, JS_CLASS_BYTECODE_FUNCTION, JS_CONSTRUCTOR_SHAPE, 3,
					 b->defined_arg_count, b->func_name, size);
		if (likely(p)) {
			p->prop[JS_FUNCTION_PROTOTYPE].u.lazy = JS_LAZY_PROTOTYPE;
			p->is_constructor = true;
		}
	} else {
		p = js_allocate_function(ctx, JS_CLASS_BYTECODE_FUNCTION, b->func_kind, 2,
					 b->defined_arg_count, b->func_name, size);
		if (likely(p) && b->func_kind == JS_FUNC_ASYNC)
			p->class_id = JS_CLASS_ASYNC_FUNCTION;
	}
	if (unlikely(!p)) {
		JS_FreeValue(ctx, code);
		return JS_EXCEPTION;
	}
	p->has_inner_elements = true;
	return js_capture(ctx, p, b, js_object_extra(p), closure, sf);
}

static inline JSValue *js_name_slot(JSContext *ctx, JSValueConst func)
{
	JSObject *p = object_or_null(func);

	if (p && (p->shape == ctx->ready_shapes[JS_FUNC_NORMAL] ||
		  p->shape == ctx->ready_shapes[JS_CONSTRUCTOR_SHAPE] ||
		  p->shape == ctx->ready_shapes[JS_FUNC_ASYNC]))
		return &p->prop[JS_FUNCTION_NAME].u.value;
	return NULL;
}

static inline JSValueConst js_own_prototype(JSValueConst func)
{
	JSObject *p = object_or_null(func);
	JSShapeProperty *prs;
	JSProperty *pr;

	if (unlikely(!p || p->is_exotic))
		return JS_UNDEFINED;
	prs = find_own_property(&pr, p, JS_ATOM_prototype);
	return likely(prs && !(prs->flags & JS_PROP_TMASK)) ? pr->u.value : JS_UNDEFINED;
}

static bool js_is_easy_to_bind(JSContext *ctx, JSValueConst func)
{
	JSObject *p = JS_VALUE_GET_OBJ(func);

	return (p->shape == ctx->ready_shapes[JS_FUNC_NORMAL] ||
		p->shape == ctx->ready_shapes[JS_CONSTRUCTOR_SHAPE]) &&
	       JS_VALUE_GET_TAG(p->prop[JS_FUNCTION_LENGTH].u.value) == JS_TAG_INT &&
	       JS_IsString(p->prop[JS_FUNCTION_NAME].u.value);
}

static JSValue js_bind_easily(JSContext *ctx, JSValueConst func, int argc, JSValueConst *argv)
{
	JSObject *target = JS_VALUE_GET_OBJ(func), *p;
	int length = JS_VALUE_GET_INT(target->prop[JS_FUNCTION_LENGTH].u.value);
	int count = max_int(argc - 1, 0);
	JSBoundFunction *bound;
	JSValue name;

	name = JS_ConcatString3(ctx, "bound ", js_dup(target->prop[JS_FUNCTION_NAME].u.value), "");
	if (JS_IsException(name))
		return name;
	p = js_new_native_function(ctx, JS_CLASS_BOUND_FUNCTION,
				   length > count ? length - count : 0,
				   sizeof(*bound) + count * sizeof(JSValue));
	if (!p) {
		JS_FreeValue(ctx, name);
		return JS_EXCEPTION;
	}
	js_replace(ctx->rt, &p->prop[JS_FUNCTION_NAME].u.value, name);
	p->is_constructor = target->is_constructor;
	p->has_inner_elements = true;
	bound = p->u.bound_function;
	bound->func_obj = js_dup(func);
	bound->this_val = js_dup(argv[0]);
	bound->argc = count;
	for (int i = 0; i < count; i++)
		bound->argv[i] = js_dup(argv[i + 1]);
	return JS_MKPTR(JS_TAG_OBJECT, p);
}

static JS_ALWAYS_INLINE void js_finalize_closure(JSRuntime *rt, JSObject *p)
{
	JSFunctionBytecode *b = p->u.func.function_bytecode;
	JSVarRef **variables = p->u.func.var_refs;

	if (p->u.func.home_object)
		js_drop_child(rt, JS_MKPTR(JS_TAG_OBJECT, p->u.func.home_object));
	if (unlikely(!b))
		return;
	for (size_t i = likely(variables) ? b->closure_var_count : 0; i > 0; i--) {
		if (likely(variables[i - 1]))
			js_drop_variable(rt, variables[i - 1]);
	}
	if (unlikely(!p->has_inner_elements))
		js_free_rt(rt, variables);
	js_release(rt, JS_MKPTR(JS_TAG_FUNCTION_BYTECODE, b));
}

static void js_bytecode_function_finalizer(JSRuntime *rt, JSValueConst func)
{
	js_finalize_closure(rt, JS_VALUE_GET_OBJ(func));
}

/* An open variable of a frame on the stack is not tracked, so @mark ignores it. */
static JS_ALWAYS_INLINE void js_mark_closure(JSRuntime *rt, JSObject *p, JS_MarkFunc *mark)
{
	JSFunctionBytecode *b = p->u.func.function_bytecode;
	JSVarRef **variables = p->u.func.var_refs;

	if (p->u.func.home_object)
		mark(rt, &p->u.func.home_object->header);
	if (unlikely(!b))
		return;
	for (size_t i = likely(variables) ? b->closure_var_count : 0; i > 0; i--) {
		if (likely(variables[i - 1]))
			mark(rt, &variables[i - 1]->header);
	}
	mark(rt, &b->header);
}

static void js_bytecode_function_mark(JSRuntime *rt, JSValueConst func, JS_MarkFunc *mark)
{
	js_mark_closure(rt, JS_VALUE_GET_OBJ(func), mark);
}
