/*
 * The methods of Set that combine or compare it with another.
 *
 * Each either asks the other about its own keys, or asks itself about the other's, and then acts on
 * the answer in the same way.
 */

struct set_operation {
	enum js_set_method method;
	struct js_table *own;
	struct js_table *result; /* NULL for a comparison */
	JSValueConst other;
	JSValue has, keys;
	double size;
};

/* Returns 1 if it settles a comparison as false, 0 to go on, or -1. */
static int act_on_key(JSContext *ctx, struct set_operation *op, JSValueConst key, bool is_in_both)
{
	bool adds = false, deletes = false;

	switch (op->method) {
	case JS_SET_UNION:
		adds = true;
		break;
	case JS_SET_INTERSECTION:
		adds = is_in_both;
		break;
	case JS_SET_DIFFERENCE:
		deletes = is_in_both;
		break;
	case JS_SET_SYMMETRIC_DIFFERENCE:
		deletes = is_in_both;
		adds = !is_in_both;
		break;
	case JS_SET_IS_DISJOINT:
		return is_in_both;
	default:
		return !is_in_both;
	}
	if (deletes)
		js_table_delete(ctx, op->result, key);
	return adds && !js_table_add(ctx, op->result, key) ? -1 : 0;
}

static int ask_other(JSContext *ctx, JSValueConst key, JSValueConst value, void *arg)
{
	struct set_operation *op = arg;
	int has = JS_ToBoolFree(ctx, JS_Call(ctx, op->has, op->other, 1, &key));

	return has < 0 ? -1 : act_on_key(ctx, op, key, has);
}

static int copy_own_keys(JSContext *ctx, struct set_operation *op)
{
	struct js_table_entry *entry;

	for (uint32_t index = 0; (entry = js_table_next(op->own, &index));) {
		if (!js_table_add(ctx, op->result, entry->key))
			return -1;
	}
	return 0;
}

static int ask_self(JSContext *ctx, struct set_operation *op, JSValueConst item)
{
	JSValueConst key = JS_IsException(item) ? item : js_table_key(ctx, item);

	if (JS_IsException(key))
		return -1;
	return act_on_key(ctx, op, key,
			  op->method == JS_SET_DIFFERENCE || js_table_find(ctx, op->own, key));
}

static int walk_other_keys(JSContext *ctx, struct set_operation *op)
{
	JSValue iterator = JS_Call(ctx, op->keys, op->other, 0, NULL), next = iterator;
	int result = 0, done = false;

	if (JS_IsObject(iterator))
		next = JS_GetProperty(ctx, iterator, JS_ATOM_next);
	else if (!JS_IsException(iterator))
		next = JS_ThrowTypeErrorNotAnObject(ctx);
	if (JS_IsException(next))
		result = -1;
	else if (op->method == JS_SET_UNION || op->method == JS_SET_SYMMETRIC_DIFFERENCE)
		result = copy_own_keys(ctx, op);
	while (!result && !done) {
		JSValue item = JS_IteratorNext(ctx, iterator, next, 0, NULL, &done);

		if (!done || JS_IsException(item))
			result = ask_self(ctx, op, item);
		JS_FreeValue(ctx, item);
	}
	if (result > 0 && JS_IteratorClose(ctx, iterator, false))
		result = -1;
	JS_FreeValue(ctx, next);
	JS_FreeValue(ctx, iterator);
	return result;
}

static int run_set_operation(JSContext *ctx, struct set_operation *op)
{
	bool is_larger = op->own->count > op->size;

	switch (op->method) {
	case JS_SET_DIFFERENCE:
		if (copy_own_keys(ctx, op))
			return -1;
		return is_larger ? walk_other_keys(ctx, op) :
				   js_table_visit(ctx, op->result, ask_other, op);
	case JS_SET_INTERSECTION:
	case JS_SET_IS_DISJOINT:
		return is_larger ? walk_other_keys(ctx, op) :
				   js_table_visit(ctx, op->own, ask_other, op);
	case JS_SET_IS_SUBSET:
		return is_larger ? 1 : js_table_visit(ctx, op->own, ask_other, op);
	case JS_SET_IS_SUPERSET:
		return op->own->count < op->size ? 1 : walk_other_keys(ctx, op);
	default:
		return walk_other_keys(ctx, op);
	}
}

static int get_set_function(JSContext *ctx, JSValueConst other, JSAtom name, JSValue *function)
{
	*function = JS_GetProperty(ctx, other, name);
	if (JS_IsFunction(ctx, *function))
		return 0;
	if (!JS_IsException(*function))
		JS_ThrowTypeErrorAtom(ctx, ".%s is not a function", name);
	return -1;
}

/* The standard's GetSetRecord(). */
static int get_set_record(JSContext *ctx, struct set_operation *op)
{
	JSValue size = JS_IsObject(op->other) ? JS_GetProperty(ctx, op->other, JS_ATOM_size) :
						JS_ThrowTypeErrorNotAnObject(ctx);

	if (JS_IsException(size) || JS_ToFloat64Free(ctx, &op->size, size))
		return -1;
	op->size = trunc(op->size);
	if (isnan(op->size))
		JS_ThrowTypeError(ctx, ".size is not a legal size");
	else if (op->size < 0)
		JS_ThrowRangeError(ctx, ".size is not a legal size");
	else if (!get_set_function(ctx, op->other, JS_ATOM_has, &op->has))
		return get_set_function(ctx, op->other, JS_ATOM_keys, &op->keys);
	return -1;
}

static JSValue js_set_method(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv,
			     int method)
{
	struct set_operation op = {
		.method = method,
		.own = js_table_of(ctx, this_val, true),
		.other = argv[0],
		.has = JS_UNDEFINED,
		.keys = JS_UNDEFINED,
	};
	JSValue result = JS_TRUE;
	int outcome = op.own ? get_set_record(ctx, &op) : -1;

	if (!outcome && method < JS_SET_IS_SUBSET) {
		result = js_map_constructor(ctx, JS_UNDEFINED, 0, NULL, MAGIC_SET);
		op.result = JS_GetOpaque(result, JS_CLASS_SET);
		outcome = op.result ? 0 : -1;
	}
	if (!outcome)
		outcome = run_set_operation(ctx, &op);
	JS_FreeValue(ctx, op.has);
	JS_FreeValue(ctx, op.keys);
	if (outcome)
		set_value(ctx, &result, outcome < 0 ? JS_EXCEPTION : JS_FALSE);
	return result;
}
