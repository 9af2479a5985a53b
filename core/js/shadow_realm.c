/* ShadowRealm: a second realm of the agent, which only primitives and functions get in or out of. */
#include <math.h>

#include "js/atoms.h"
#include "js/module.h"

/* A realm is held by its Function.prototype, since a value can be marked and a context cannot. */
struct shadow_realm {
	JSValue anchor, eval;
};

extern struct js_class js_shadow_realm_class;

/* In a shadow realm, its creator's anchor: they share a document, which is the creator's. */
JS_SLOT(creator_anchor);

enum {
	WRAPPED_TARGET,
	WRAPPED_REALM,
	WRAPPED_VALUES
};

/* The text of a string, or of an error's own message, read without running script. */
static struct weft_str describe(JSContext *ctx, JSValueConst error)
{
	JS_AUTO JSValue message = JS_UNDEFINED;
	JSPropertyDescriptor own;

	if (JS_IsError(error) && JS_GetOwnProperty(ctx, &own, error, JS_ATOM_message) > 0) {
		message = own.value;
		JS_FreeValue(ctx, own.getter);
		JS_FreeValue(ctx, own.setter);
		error = message;
	}
	return JS_IsString(error) ? js_to_usv_string(ctx, error) : (struct weft_str){ 0 };
}

/* No error crosses the boundary, so a TypeError of @ctx takes the pending exception's place. */
static JSValue throw_copy(JSContext *ctx, const char *what)
{
	JS_AUTO JSValue error = JS_GetException(ctx);
	JS_AUTO_STR struct weft_str text = { 0 };

	if (JS_IsUncatchableError(error))
		return JS_Throw(ctx, js_take(&error));
	text = describe(ctx, error);
	if (!text.len)
		return JS_ThrowTypeError(ctx, "ShadowRealm: %s", what);
	return JS_ThrowTypeError(ctx, "ShadowRealm: %s: %s", what, text.data);
}

static JSValue length_of(JSContext *ctx, JSValueConst target)
{
	int own = JS_GetOwnProperty(ctx, NULL, target, JS_ATOM_length);
	JS_AUTO JSValue length =
		own > 0 ? JS_GetProperty(ctx, target, JS_ATOM_length) : JS_UNDEFINED;
	double number = 0;

	if (own < 0 || JS_IsException(length))
		return JS_EXCEPTION;
	if (JS_IsNumber(length))
		JS_ToFloat64(ctx, &number, length);
	return JS_NewNumber(ctx, number >= 1 ? trunc(number) : 0);
}

static int copy_name_and_length(JSContext *ctx, JSValueConst wrapper, JSValueConst target)
{
	JSValue length = length_of(ctx, target), name;

	if (JS_IsException(length) ||
	    JS_DefinePropertyValue(ctx, wrapper, JS_ATOM_length, length, JS_PROP_CONFIGURABLE) < 0)
		return -1;
	name = JS_GetProperty(ctx, target, JS_ATOM_name);
	if (JS_IsString(name))
		return JS_DefinePropertyValue(ctx, wrapper, JS_ATOM_name, name,
					      JS_PROP_CONFIGURABLE);
	JS_FreeValue(ctx, name);
	return JS_IsException(name) ? -1 : 0;
}

static JSCFunctionData call_wrapped;

/* @value as @realm may see it. Errors are those of @ctx. */
static JSValue wrap(JSContext *ctx, JSContext *realm, JSValueConst value)
{
	JS_AUTO JSValue anchor = JS_GetFunctionProto(realm);
	JSValueConst data[] = { [WRAPPED_TARGET] = value, [WRAPPED_REALM] = anchor };
	JS_AUTO JSValue wrapper = JS_UNDEFINED;

	if (!JS_IsObject(value))
		return JS_DupValue(ctx, value);
	if (!JS_IsFunction(ctx, value))
		return JS_ThrowTypeError(
			ctx, "ShadowRealm: only primitives and functions can cross, not objects");
	wrapper = JS_NewCFunctionData(realm, call_wrapped, 0, 0, WRAPPED_VALUES, data);
	if (JS_IsException(wrapper) || copy_name_and_length(ctx, wrapper, value) < 0)
		return throw_copy(ctx, "cannot read the function's name and length");
	return js_take(&wrapper);
}

static JSValue call_wrapped(JSContext *caller, JSValueConst self, int argc, JSValueConst *argv,
			    int magic, JSValueConst *data)
{
	JSContext *ctx = JS_GetObjectRealm(caller, data[WRAPPED_REALM]);
	JSContext *realm = JS_GetObjectRealm(ctx, data[WRAPPED_TARGET]);
	JSValue *wrapped = js_malloc(ctx, (argc + 1) * sizeof(*wrapped));
	JS_AUTO JSValue result = JS_EXCEPTION;
	int count;

	if (!wrapped)
		return JS_EXCEPTION;
	for (count = 0; count <= argc; count++) {
		wrapped[count] = wrap(ctx, realm, count < argc ? argv[count] : self);
		if (JS_IsException(wrapped[count]))
			goto free;
	}
	result = JS_Call(realm, data[WRAPPED_TARGET], wrapped[argc], argc, wrapped);
	if (JS_IsException(result))
		throw_copy(ctx, "the function threw");
free:
	while (count--)
		JS_FreeValue(ctx, wrapped[count]);
	js_free(ctx, wrapped);
	return JS_IsException(result) ? JS_EXCEPTION : wrap(ctx, ctx, result);
}

static JSValue construct(JSContext *ctx, JSValueConst new_target, int argc, JSValueConst *argv)
{
	struct js_realm *creator = js_realm(ctx);
	struct js_realm_config config = {
		.exposure = JS_IN_SHADOW_REALM,
		.ops = creator->ops,
		.base_url = creator->settings.base_url,
		.policy = creator->settings.policy,
		.offline = creator->offline,
		.user = creator->user,
	};
	struct shadow_realm *shadow;
	JS_AUTO JSValue object = js_new(ctx, &js_shadow_realm_class, new_target, &shadow);
	JS_AUTO JSValue global = JS_UNDEFINED;
	JSContext *realm;

	if (JS_IsException(object))
		return JS_EXCEPTION;
	realm = js_realm_new(creator->heap, &config);
	if (!realm)
		return JS_ThrowOutOfMemory(ctx);
	js_realm(realm)->scope = creator->scope;
	js_realm(realm)->settings.document = creator->settings.document;
	js_realm(realm)->settings.origin = creator->settings.origin;
	*js_slot(realm, &creator_anchor) = JS_GetFunctionProto(ctx);
	global = JS_GetGlobalObject(realm);
	shadow->anchor = JS_GetFunctionProto(realm);
	shadow->eval = JS_GetProperty(realm, global, JS_ATOM_eval);
	JS_FreeContext(realm);
	return js_take(&object);
}

/* A syntax error is the caller's own to see. Parsing again to tell costs only those who fail. */
static JSValue throw_for_source(JSContext *ctx, JSValueConst source)
{
	JS_AUTO JSValue error = JS_GetException(ctx);
	JS_AUTO_STR struct weft_str text = js_to_dom_string(ctx, source);
	JS_AUTO JSValue code = JS_UNDEFINED;

	if (!text.data)
		return JS_EXCEPTION;
	if (!JS_IsUncatchableError(error))
		code = JS_Eval(ctx, text.data, text.len, "<ShadowRealm>",
			       JS_EVAL_TYPE_GLOBAL | JS_EVAL_FLAG_COMPILE_ONLY);
	if (JS_IsException(code))
		return JS_EXCEPTION;
	JS_Throw(ctx, js_take(&error));
	return throw_copy(ctx, "the script threw");
}

static JSValue evaluate(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct shadow_realm *shadow = js_this(ctx, self, &js_shadow_realm_class);
	JS_AUTO JSValue result = JS_UNDEFINED;

	if (!shadow)
		return JS_EXCEPTION;
	if (!JS_IsString(argv[0]))
		return JS_ThrowTypeError(ctx, "ShadowRealm.evaluate: the source is not a string");
	result = JS_Call(ctx, shadow->eval, JS_UNDEFINED, 1, argv);
	return JS_IsException(result) ? throw_for_source(ctx, argv[0]) : wrap(ctx, ctx, result);
}

/* @data is the caller's anchor and the export's name. */
static JSValue take_export(JSContext *caller, JSValueConst self, int argc, JSValueConst *argv,
			   int failed, JSValueConst *data)
{
	JSContext *ctx = JS_GetObjectRealm(caller, data[0]);
	JSAtom name = failed ? JS_ATOM_NULL : JS_ValueToAtom(ctx, data[1]);
	int found = name ? JS_GetOwnProperty(ctx, NULL, argv[0], name) : -1;
	JS_AUTO JSValue value = found > 0 ? JS_GetProperty(ctx, argv[0], name) : JS_EXCEPTION;

	JS_FreeAtom(ctx, name);
	if (failed)
		JS_Throw(ctx, JS_DupValue(ctx, argv[0]));
	if (!found)
		JS_Throw(ctx, JS_DupValue(ctx, data[1]));
	if (JS_IsException(value))
		return throw_copy(ctx, found ? "the import failed" : "there is no such export");
	return wrap(ctx, ctx, value);
}

/* Specifiers are relative to the calling file, as those of import() are. */
static JSValue import_in(JSContext *ctx, JSContext *realm, const char *specifier)
{
	JSAtom file = JS_GetScriptOrModuleName(ctx, 1);
	const char *base = JS_AtomToCString(ctx, file ? file : JS_ATOM_empty_string);
	JSValue promise = base ? js_module_import_from(realm, base, specifier) : JS_EXCEPTION;

	JS_FreeCString(ctx, base);
	JS_FreeAtom(ctx, file);
	return promise;
}

static JSValue import_value(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct shadow_realm *shadow = js_this(ctx, self, &js_shadow_realm_class);
	JS_AUTO_STR struct weft_str specifier = { 0 };
	JS_AUTO JSValue anchor = JS_GetFunctionProto(ctx);
	JSValueConst data[] = { anchor, argv[1] };
	JS_AUTO JSValue loaded = JS_NewCFunctionData(ctx, take_export, 1, false, 2, data);
	JS_AUTO JSValue failed = JS_NewCFunctionData(ctx, take_export, 1, true, 2, data);
	JS_AUTO JSValue promise = JS_UNDEFINED;

	if (!shadow || JS_IsException(loaded) || JS_IsException(failed))
		return JS_EXCEPTION;
	specifier = js_to_usv_string(ctx, argv[0]);
	if (!specifier.data)
		return JS_EXCEPTION;
	if (!JS_IsString(argv[1]))
		return JS_ThrowTypeError(ctx, "ShadowRealm.importValue: the name is not a string");
	promise = import_in(ctx, JS_GetObjectRealm(ctx, shadow->anchor), specifier.data);
	return JS_IsException(promise) ? JS_EXCEPTION :
					 JS_PromiseThen(ctx, promise, loaded, failed);
}

static void finalize(JSRuntime *rt, void *data)
{
	struct shadow_realm *shadow = data;

	JS_FreeValueRT(rt, shadow->anchor);
	JS_FreeValueRT(rt, shadow->eval);
}

static void mark(JSRuntime *rt, void *data, JS_MarkFunc *mark_value)
{
	struct shadow_realm *shadow = data;

	JS_MarkValue(rt, shadow->anchor, mark_value);
	JS_MarkValue(rt, shadow->eval, mark_value);
}

/* ECMAScript's methods, unlike WebIDL's, are not enumerable. */
static const JSCFunctionListEntry members[] = {
	JS_CFUNC_DEF("evaluate", 1, evaluate),
	JS_CFUNC_DEF("importValue", 2, import_value),
};

JS_CLASS(js_shadow_realm_class) = {
	.name = "ShadowRealm",
	.size = sizeof(struct shadow_realm),
	.construct = construct,
	.finalize = finalize,
	.mark = mark,
	JS_MEMBERS(members),
};

JS_GLOBAL("ShadowRealm", JS_IN_ALL, .class = &js_shadow_realm_class);
