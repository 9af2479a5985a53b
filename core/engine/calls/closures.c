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
		{ .atom = JS_ATOM_prototype, .flags = JS_PROP_WRITABLE | JS_PROP_AUTOINIT },
	};
	JSValueConst proto = ctx->function_proto;
	bool has_prototype = index == JS_CONSTRUCTOR_SHAPE || (index & JS_FUNC_GENERATOR);

	if (index != JS_CONSTRUCTOR_SHAPE && index != JS_FUNC_NORMAL)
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

/* The string that @name lends, or NULL if it is an index or a symbol. */
static force_inline JSString *js_plain_name(JSRuntime *rt, JSAtom name)
{
	JSString *text;

	if (unlikely(__JS_AtomIsTaggedInt(name)))
		return NULL;
	text = rt->atom_array[name ?: JS_ATOM_empty_string];
	return likely(text->atom_type == JS_ATOM_TYPE_STRING) ? text : NULL;
}

/* The caller fills in the prototype, if there are three properties. */
static force_inline JSObject *js_allocate_function(JSContext *ctx, JSClassID class_id, int index,
						   uint32_t count, int length, JSAtom name,
						   size_t extra_size)
{
	JSShape *shape = ctx->ready_shapes[index];
	JSString *plain;
	JSValue text;
	JSObject *p;

	if (unlikely(!shape) && !(shape = js_make_function_shape(ctx, index)))
		return NULL;
	plain = js_plain_name(ctx->rt, name);
	text = likely(plain) ? js_dup_string(plain) : JS_AtomToString(ctx, name);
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

/* Captures the variables of @func from the one at @first on. On failure it frees @func. */
static no_inline JSValue js_capture_from(JSContext *ctx, JSObject *func, size_t first,
					 JSVarRef **closure, JSStackFrame *sf)
{
	const JSFunctionBytecode *b = func->u.func.function_bytecode;
	JSVarRef **variables = func->u.func.var_refs;
	size_t count = b->closure_var_count;

	/* Making the error for a failure may run the collector, which reads them all. */
	for (size_t i = first; i < count; i++)
		variables[i] = NULL;
	for (size_t i = first; i < count; i++) {
		int type = b->closure_var[i].closure_type, index = b->closure_var[i].var_idx;

		if (type != JS_CLOSURE_LOCAL && type != JS_CLOSURE_ARG) {
			variables[i] = closure[index];
			JS_REF_COUNT(variables[i])++;
			continue;
		}
		variables[i] = get_var_ref(ctx, sf, index, type == JS_CLOSURE_ARG);
		if (unlikely(!variables[i])) {
			JS_FreeValue(ctx, JS_MKPTR(JS_TAG_OBJECT, func));
			return JS_EXCEPTION;
		}
	}
	return JS_MKPTR(JS_TAG_OBJECT, func);
}

/* Gives @func its code and its variables, which go in @variables. On failure it frees @func. */
static force_inline JSValue js_capture(JSContext *ctx, JSObject *func, JSFunctionBytecode *b,
				       JSVarRef **variables, JSVarRef **closure, JSStackFrame *sf)
{
	const JSClosureVar *wanted = b->closure_var;
	size_t count = b->closure_var_count;

	func->u.func.function_bytecode = b;
	func->u.func.var_refs = variables;
	for (size_t i = 0; i < count; i++) {
		int type = wanted[i].closure_type;

		if (type == JS_CLOSURE_LOCAL || type == JS_CLOSURE_ARG) {
			variables[i] = js_capture_at_hand(ctx->rt, sf, wanted[i].var_idx,
							  type == JS_CLOSURE_ARG);
			if (unlikely(!variables[i]))
				return js_capture_from(ctx, func, i, closure, sf);
		} else {
			assert(type == JS_CLOSURE_REF || type == JS_CLOSURE_GLOBAL_REF);
			variables[i] = closure[wanted[i].var_idx];
			JS_REF_COUNT(variables[i])++;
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
	p->u.func.var_refs = variables;
	return js_capture_from(ctx, p, 0, closure, sf);
}

/* A generator function has a word between its properties and its variables. */
static inline JSObject **js_waiting_generator(JSObject *func)
{
	assert(func->class_id == JS_CLASS_GENERATOR_FUNCTION && func->has_inner_elements);
	return (JSObject **)((JSProperty *)(func + 1) + JS_FUNCTION_PROTOTYPE + 1);
}

static no_inline JSValue js_closure_slowly(JSContext *ctx, JSValue code, JSVarRef **closure,
					   JSStackFrame *sf)
{
	JSFunctionBytecode *b = JS_VALUE_GET_PTR(code);
	bool is_generator = b->func_kind & JS_FUNC_GENERATOR;
	bool is_constructor = b->has_prototype && !is_generator;
	size_t spare = b->func_kind == JS_FUNC_GENERATOR;
	JSObject *p = js_allocate_function(ctx, JS_CLASS_BYTECODE_FUNCTION,
					   is_constructor ? JS_CONSTRUCTOR_SHAPE : b->func_kind,
					   2 + (is_constructor || is_generator),
					   b->defined_arg_count, b->func_name,
					   (spare + b->closure_var_count) * sizeof(JSVarRef *));

	if (unlikely(!p)) {
		JS_FreeValue(ctx, code);
		return JS_EXCEPTION;
	}
	p->class_id = func_kind_to_class_id[b->func_kind];
	p->is_constructor = is_constructor;
	p->has_inner_elements = true;
	if (is_constructor || is_generator)
		p->prop[JS_FUNCTION_PROTOTYPE].u.lazy = JS_LAZY_PROTOTYPE;
	if (spare)
		*js_waiting_generator(p) = NULL;
	return js_capture(ctx, p, b, (JSVarRef **)js_object_extra(p) + spare, closure, sf);
}

/* A function that is neither a generator nor async, and lacks only its code and its variables. */
static force_inline JSObject *js_function_at_hand(JSContext *ctx, const JSFunctionBytecode *b,
						  bool is_constructor)
{
	JSShape *shape = ctx->ready_shapes[is_constructor ? JS_CONSTRUCTOR_SHAPE : JS_FUNC_NORMAL];
	JSString *name = js_plain_name(ctx->rt, b->func_name);
	size_t count = 2 + is_constructor;
	JSProperty *properties;
	JSObject *p;

	if (unlikely(!shape || !name))
		return NULL;
	p = js_take_object_at_hand(ctx->rt, sizeof(*p) + count * sizeof(JSProperty) +
						    b->closure_var_count * sizeof(JSVarRef *));
	if (unlikely(!p))
		return NULL;
	js_init_object(p, js_dup_shape(shape), JS_CLASS_BYTECODE_FUNCTION);
	p->is_constructor = is_constructor;
	p->has_inner_elements = true;
	p->prop_capacity = count;
	p->prop = properties = (JSProperty *)(p + 1);
	p->u.func.home_object = NULL;
	properties[JS_FUNCTION_LENGTH].u.value = js_int32(b->defined_arg_count);
	properties[JS_FUNCTION_NAME].u.value = js_dup_string(name);
	if (is_constructor)
		properties[JS_FUNCTION_PROTOTYPE].u.lazy = JS_LAZY_PROTOTYPE;
	return p;
}

static no_inline JSValue js_closure(JSContext *ctx, JSValue code, JSVarRef **closure,
				    JSStackFrame *sf)
{
	JSFunctionBytecode *b = JS_VALUE_GET_PTR(code);
	JSObject *p = NULL;

	/* A stub keeps its whole function, once some closure of it has been called. */
	if (b->whole && likely(JS_REF_COUNT(b) > 1)) {
		JS_REF_COUNT(b)--;
		b = b->whole;
		JS_REF_COUNT(b)++;
	}
	if (likely(b->func_kind == JS_FUNC_NORMAL))
		p = b->has_prototype ? js_function_at_hand(ctx, b, true) :
				       js_function_at_hand(ctx, b, false);
	if (unlikely(!p))
		return js_closure_slowly(ctx, JS_MKPTR(JS_TAG_FUNCTION_BYTECODE, b), closure, sf);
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

static force_inline bool js_name_function(JSContext *ctx, JSValueConst func, JSAtom name)
{
	JSString *empty = ctx->rt->atom_array[JS_ATOM_empty_string];
	JSString *text = js_plain_name(ctx->rt, name);
	JSValue *slot = js_name_slot(ctx, func);

	if (!text || !slot || !JS_VALUE_IS_SAME(*slot, JS_MKPTR(JS_TAG_STRING, empty)))
		return false;
	*slot = js_dup_string(text);
	JS_REF_COUNT(empty)--; /* the table of atoms holds it to the end */
	return true;
}

static force_inline JSValue js_prefix_name(JSContext *ctx, const char *prefix, JSValue name)
{
	JSString *text = JS_VALUE_GET_STRING(name), *joined;
	int length = (int)strlen(prefix);

	if (JS_VALUE_GET_TAG(name) != JS_TAG_STRING || text->is_wide_char ||
	    text->len > JS_STRING_LEN_MAX - length)
		return JS_ConcatString3(ctx, prefix, name, "");
	joined = js_alloc_string(ctx, length + text->len, false);
	if (joined) {
		memcpy(str8(joined), prefix, length);
		memcpy(str8(joined) + length, str8(text), text->len);
		str8(joined)[joined->len] = '\0';
	}
	js_release(ctx->rt, name);
	return joined ? JS_MKPTR(JS_TAG_STRING, joined) : JS_EXCEPTION;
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

	name = js_prefix_name(ctx, "bound ", js_dup(target->prop[JS_FUNCTION_NAME].u.value));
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
	js_forget_closure(b, p);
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
