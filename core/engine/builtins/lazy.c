/* Built-ins and the host's properties that are made on first use. */

/* ctx->class_proto[], for a class that may be lazy; JS_EXCEPTION on failure */
static inline JSValueConst js_class_proto(JSContext *ctx, JSClassID class_id)
{
	if (unlikely(JS_IsUninitialized(ctx->class_proto[class_id])))
		return js_build_class_proto(ctx, class_id);
	return ctx->class_proto[class_id];
}

int JS_DefineLazyProperty(JSContext *ctx, JSValueConst obj, JSAtom prop, JSLazyFunc *make,
			  const void *opaque, int flags)
{
	JSRuntime *rt = ctx->rt;
	JSShapeProperty *prs;
	JSLazyFunc **makers;
	JSProperty *pr;
	JSObject *p;
	int i;

	if (!JS_IsObject(obj))
		return false;
	for (i = 0; i < rt->lazy_maker_count && rt->lazy_makers[i] != make; i++)
		continue;
	if (i == rt->lazy_maker_count) {
		assert(JS_AUTOINIT_ID_HOST + i <= UINT8_MAX);
		makers = js_realloc(ctx, rt->lazy_makers, (i + 1) * sizeof(*makers));
		if (!makers)
			return -1;
		rt->lazy_makers = makers;
		rt->lazy_makers[rt->lazy_maker_count++] = make;
	}
	p = JS_VALUE_GET_OBJ(obj);
	prs = find_own_property(&pr, p, prop);
	if (!prs)
		return JS_DefineAutoInitProperty(ctx, obj, prop, JS_AUTOINIT_ID_HOST + i,
						 (void *)opaque, flags);
	if (js_shape_prepare_update(ctx, p, &prs))
		return -1;
	JSProperty old = *pr;
	int old_flags = prs->flags;
	if (js_init_lazy_property(ctx, pr, JS_AUTOINIT_ID_HOST + i, (void *)opaque))
		return -1;
	prs->flags = (flags & JS_PROP_C_W_E) | JS_PROP_AUTOINIT;
	p->shape->has_special = true;
	free_property(rt, &old, old_flags);
	return true;
}

typedef struct JSBuiltinGroup {
	int (*build)(JSContext *ctx);
	bool needs_iterator;
	uint8_t classes[2][2]; /* two ranges */
	const char *globals;   /* each ends with a space */
} JSBuiltinGroup;

static const JSBuiltinGroup js_builtin_groups[] = {
	{ js_add_native_errors,
	  false,
	  { { 0 } },
	  "EvalError RangeError ReferenceError SyntaxError TypeError URIError "
	  "InternalError AggregateError SuppressedError " },
	{ js_add_call_site_class, false, { { JS_CLASS_CALL_SITE } }, "" },
	{ js_add_iterator, false, { { JS_CLASS_ITERATOR, JS_CLASS_ITERATOR_WRAP } }, "Iterator " },
	{ js_add_array_iterator, true, { { JS_CLASS_ARRAY_ITERATOR } }, "" },
	{ js_add_string_iterator, true, { { JS_CLASS_STRING_ITERATOR } }, "" },
	{ js_add_number, false, { { JS_CLASS_NUMBER } }, "Number " },
	{ js_add_boolean, false, { { JS_CLASS_BOOLEAN } }, "Boolean " },
	{ js_add_symbol, false, { { JS_CLASS_SYMBOL } }, "Symbol " },
	{ js_add_generators,
	  true,
	  { { JS_CLASS_GENERATOR }, { JS_CLASS_GENERATOR_FUNCTION } },
	  "" },
	{ js_add_disposable_stack, false, { { JS_CLASS_DISPOSABLE_STACK } }, "DisposableStack " },
	{ JS_AddIntrinsicBigInt, false, { { JS_CLASS_BIG_INT } }, "BigInt " },
	{ JS_AddIntrinsicDate, false, { { JS_CLASS_DATE } }, "Date " },
	{ JS_AddIntrinsicRegExp,
	  true,
	  { { JS_CLASS_REGEXP }, { JS_CLASS_REGEXP_STRING_ITERATOR } },
	  "RegExp " },
	{ JS_AddIntrinsicProxy, false, { { JS_CLASS_PROXY } }, "Proxy " },
	{ JS_AddIntrinsicMapSet,
	  true,
	  { { JS_CLASS_MAP, JS_CLASS_WEAKSET }, { JS_CLASS_MAP_ITERATOR, JS_CLASS_SET_ITERATOR } },
	  "Map Set WeakMap WeakSet " },
	{ JS_AddIntrinsicTypedArrays,
	  false,
	  { { JS_CLASS_ARRAY_BUFFER, JS_CLASS_DATAVIEW } },
	  "ArrayBuffer SharedArrayBuffer Uint8ClampedArray Int8Array Uint8Array Int16Array "
	  "Uint16Array Int32Array Uint32Array BigInt64Array BigUint64Array Float16Array "
	  "Float32Array Float64Array DataView " },
	{ js_add_async_iterators,
	  false,
	  { { JS_CLASS_ASYNC_FROM_SYNC_ITERATOR, JS_CLASS_ASYNC_GENERATOR } },
	  "" },
	{ js_add_async_disposable_stack,
	  false,
	  { { JS_CLASS_ASYNC_DISPOSABLE_STACK } },
	  "AsyncDisposableStack " },
	{ JS_AddIntrinsicWeakRef,
	  false,
	  { { JS_CLASS_WEAK_REF, JS_CLASS_FINALIZATION_REGISTRY } },
	  "WeakRef FinalizationRegistry " },
	{ JS_AddIntrinsicDOMException, false, { { JS_CLASS_DOM_EXCEPTION } }, "DOMException " },
};

#define for_each_group_class(id, g)                   \
	for (int range = 0; range < 2; range++)       \
		for (int id = (g)->classes[range][0]; \
		     id && id <= max_int((g)->classes[range][0], (g)->classes[range][1]); id++)

static void js_swap_globals(JSContext *ctx)
{
	JSValue global_obj = ctx->global_obj;

	ctx->global_obj = ctx->lazy_globals;
	ctx->lazy_globals = global_obj;
}

static int js_build_group(JSContext *ctx, int index)
{
	const JSBuiltinGroup *g = &js_builtin_groups[index];
	JSRuntime *rt = ctx->rt;
	uintptr_t stack_limit = rt->stack_limit;
	uint32_t bit = 1U << index;
	int ret = -1;

	if (ctx->built_groups & bit)
		return 0;
	if (g->needs_iterator && JS_IsException(js_class_proto(ctx, JS_CLASS_ITERATOR)))
		return -1;
	if (!(ctx->failed_groups & bit)) {
		/* It cannot be tried twice, so only want of memory may stop it. It does
           not recurse, and fits in the margin below the stack limit. */
		rt->stack_limit = 0;
		ctx->failed_groups |= bit;
		js_swap_globals(ctx);
		ret = g->build(ctx);
		js_swap_globals(ctx);
		rt->stack_limit = stack_limit;
	}
	for_each_group_class(id, g) {
		if (ret)
			set_value(ctx, &ctx->class_proto[id], JS_UNINITIALIZED);
		else if (JS_IsUninitialized(ctx->class_proto[id]))
			ctx->class_proto[id] = JS_NULL;
	}
	if (ret)
		JS_ThrowOutOfMemory(ctx);
	else
		ctx->built_groups |= bit;
	return ret;
}

static JSValueConst js_build_class_proto(JSContext *ctx, JSClassID class_id)
{
	for (int i = 0;; i++) {
		for_each_group_class(id, &js_builtin_groups[i]) {
			if ((JSClassID)id == class_id)
				return js_build_group(ctx, i) ? JS_EXCEPTION : ctx->class_proto[id];
		}
	}
}

/* 'opaque' points into a group's list of globals */
static JSValue js_make_lazy_global(JSContext *ctx, const void *opaque)
{
	const char *name = opaque, *list;
	JSValue val;
	JSAtom atom;
	int i = 0;

	while (list = js_builtin_groups[i].globals,
	       (uintptr_t)name - (uintptr_t)list >= strlen(list))
		i++;
	if (js_build_group(ctx, i))
		return JS_EXCEPTION;
	atom = JS_NewAtomLen(ctx, name, strchr(name, ' ') - name);
	if (atom == JS_ATOM_NULL)
		return JS_EXCEPTION;
	val = JS_GetProperty(ctx, ctx->lazy_globals, atom);
	JS_FreeAtom(ctx, atom);
	return val;
}

static int js_add_lazy_builtins(JSContext *ctx)
{
	static const char *const originals[] = { "toString", "parseInt", "parseFloat" };
	const int flags = JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE;
	const char *name, *end;
	JSValue val;
	JSAtom atom;
	int i, n, ret;

	/* groups that share a function with an eager built-in find it here */
	ctx->lazy_globals = JS_NewObjectProtoClassAlloc(ctx, JS_NULL, JS_CLASS_OBJECT, 4);
	if (JS_IsException(ctx->lazy_globals))
		return -1;
	for (i = 0; i < (int)countof(originals); i++) {
		val = JS_GetPropertyStr(ctx, i ? ctx->global_obj : ctx->class_proto[JS_CLASS_ARRAY],
					originals[i]);
		if (JS_IsException(val) ||
		    JS_DefinePropertyValueStr(ctx, ctx->lazy_globals, originals[i], val, 0) < 0)
			return -1;
	}
	for (i = 0; i < (int)countof(js_builtin_groups); i++) {
		const JSBuiltinGroup *g = &js_builtin_groups[i];

		for_each_group_class(id, g)
			ctx->class_proto[id] = JS_UNINITIALIZED;
		for (name = g->globals, n = 0; (end = strchr(name, ' ')); name = end + 1, n++) {
			atom = JS_NewAtomLen(ctx, name, end - name);
			ret = atom ? JS_DefineLazyProperty(ctx, ctx->global_obj, atom,
							   js_make_lazy_global, name, flags) :
				     -1;
			JS_FreeAtom(ctx, atom);
			if (ret < 0)
				return -1;
			if (g->build == js_add_native_errors &&
			    JS_DefineLazyProperty(ctx, ctx->native_error_proto[n],
						  JS_ATOM_constructor, js_make_lazy_global, name,
						  flags) < 0)
				return -1;
		}
	}
#ifdef CONFIG_ATOMICS
	if (JS_AddIntrinsicAtomics(ctx))
		return -1;
#endif
	return JS_SetPropertyFunctionList(ctx, ctx->global_obj, js_base64_funcs,
					  countof(js_base64_funcs));
}
