/* Iterates over the pairs of a class that WebIDL declares iterable. */
#include "web/pairs.h"

#include "js/atoms.h"

enum {
	KEYS,
	VALUES,
	ENTRIES
};

void web_pair_iterator_finalize(JSRuntime *rt, void *data)
{
	JS_FreeValueRT(rt, ((struct web_pair_iterator *)data)->target);
}

void web_pair_iterator_mark(JSRuntime *rt, void *data, JS_MarkFunc *mark)
{
	JS_MarkValue(rt, ((struct web_pair_iterator *)data)->target, mark);
}

/* Return: 1 with @pair filled, 0 past the end, or -1. */
static int get_pair(JSContext *ctx, const struct web_pairs *pairs, JSValueConst target,
		    size_t index, JSValue pair[2])
{
	if (!pairs->get(ctx, js_unwrap(target, pairs->class), index, pair))
		return 0;
	if (!JS_IsException(pair[0]) && !JS_IsException(pair[1]))
		return 1;
	JS_FreeValue(ctx, pair[0]);
	JS_FreeValue(ctx, pair[1]);
	return -1;
}

/* @value is consumed. */
static JSValue iterator_result(JSContext *ctx, JSValue value, bool done)
{
	JS_AUTO JSValue held = value;
	JS_AUTO JSValue result = JS_IsException(value) ? value : JS_NewObject(ctx);

	if (JS_IsException(result) ||
	    JS_AddPlainProperty(ctx, result, JS_ATOM_value, js_take(&held), JS_PROP_C_W_E) < 0 ||
	    JS_AddPlainProperty(ctx, result, JS_ATOM_done, JS_NewBool(ctx, done), JS_PROP_C_W_E) <
		    0)
		return JS_EXCEPTION;
	return js_take(&result);
}

static JSValue next(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int magic,
		    void *opaque)
{
	const struct web_pairs *pairs = opaque;
	struct web_pair_iterator *iterator = js_this(ctx, self, pairs->iterator);
	JSValue pair[2];
	int found = iterator ? get_pair(ctx, pairs, iterator->target, iterator->index, pair) : -1;

	if (found <= 0)
		return found ? JS_EXCEPTION : iterator_result(ctx, JS_UNDEFINED, true);
	iterator->index++;
	if (iterator->kind == ENTRIES)
		return iterator_result(ctx, JS_NewArrayFrom(ctx, 2, pair), false);
	JS_FreeValue(ctx, pair[!iterator->kind]);
	return iterator_result(ctx, pair[iterator->kind], false);
}

static int define_method(JSContext *ctx, JSValueConst object, const char *name, int length,
			 JSCClosure *steps, int kind, const struct web_pairs *pairs)
{
	JS_AUTO JSValue method =
		JS_NewCClosure(ctx, steps, name, NULL, length, kind, (void *)pairs);

	if (JS_IsException(method))
		return -1;
	if (kind == ENTRIES &&
	    JS_DefinePropertyValue(ctx, object, JS_ATOM_Symbol_iterator, JS_DupValue(ctx, method),
				   JS_PROP_CONFIGURABLE | JS_PROP_WRITABLE) < 0)
		return -1;
	return JS_DefinePropertyValueStr(ctx, object, name, js_take(&method), JS_PROP_C_W_E) < 0 ?
		       -1 :
		       0;
}

/* An iterator's prototype has no constructor, and inherits from the language's own. */
static int finish_prototype(JSContext *ctx, JSValueConst iterator, const struct web_pairs *pairs)
{
	JS_AUTO JSValue prototype = JS_GetPrototype(ctx, iterator);
	JS_AUTO JSValue global = JS_UNDEFINED;
	JS_AUTO JSValue base = JS_UNDEFINED;
	int finished = JS_GetOwnProperty(ctx, NULL, prototype, JS_ATOM_next);

	if (finished)
		return min(finished, 0);
	global = JS_GetGlobalObject(ctx);
	base = JS_GetProperty(ctx, global, JS_ATOM_Iterator);
	if (JS_IsObject(base))
		js_assign(ctx, &base, JS_GetProperty(ctx, base, JS_ATOM_prototype));
	if (JS_IsException(base) ||
	    (JS_IsObject(base) && JS_SetPrototype(ctx, prototype, base) < 0))
		return -1;
	if (JS_DeleteProperty(ctx, prototype, JS_ATOM_constructor, 0) < 0)
		return -1;
	return define_method(ctx, prototype, "next", 0, next, KEYS, pairs);
}

static JSValue iterate(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int kind,
		       void *opaque)
{
	const struct web_pairs *pairs = opaque;
	JS_AUTO JSValue result = JS_UNDEFINED;
	struct web_pair_iterator *iterator;

	if (!js_this(ctx, self, pairs->class))
		return JS_EXCEPTION;
	result = js_new(ctx, pairs->iterator, JS_UNDEFINED, &iterator);
	if (JS_IsException(result) || finish_prototype(ctx, result, pairs))
		return JS_EXCEPTION;
	iterator->target = JS_DupValue(ctx, self);
	iterator->kind = kind;
	return js_take(&result);
}

static JSValue for_each(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int magic,
			void *opaque)
{
	const struct web_pairs *pairs = opaque;

	if (!js_this(ctx, self, pairs->class))
		return JS_EXCEPTION;
	if (!JS_IsFunction(ctx, js_arg(argc, argv, 0)))
		return JS_ThrowTypeError(ctx, "forEach: the callback is not a function");

	for (size_t i = 0;; i++) {
		JS_AUTO JSValue result = JS_UNDEFINED;
		JSValue pair[2];
		int found = get_pair(ctx, pairs, self, i, pair);

		if (found <= 0)
			return found ? JS_EXCEPTION : JS_UNDEFINED;
		result = JS_Call(ctx, argv[0], js_arg(argc, argv, 1), 3,
				 (JSValueConst[]){ pair[1], pair[0], self });
		JS_FreeValue(ctx, pair[0]);
		JS_FreeValue(ctx, pair[1]);
		if (JS_IsException(result))
			return JS_EXCEPTION;
	}
}

int web_pairs_setup(JSContext *ctx, JSValueConst prototype, const struct web_pairs *pairs)
{
	if (define_method(ctx, prototype, "entries", 0, iterate, ENTRIES, pairs) ||
	    define_method(ctx, prototype, "keys", 0, iterate, KEYS, pairs) ||
	    define_method(ctx, prototype, "values", 0, iterate, VALUES, pairs))
		return -1;
	return define_method(ctx, prototype, "forEach", 1, for_each, KEYS, pairs);
}
