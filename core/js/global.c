/* The global object's lazy properties. */
#include "js/js_internal.h"
#include "js/module.h"

JS_REGISTRY(js_global);

static JSValue make_global(JSContext *ctx, const void *opaque)
{
	const struct js_global *global = opaque;

	if (global->class)
		return js_constructor(ctx, global->class);
	if (global->function)
		return JS_NewCFunction(ctx, global->function, global->name, global->length);
	if (global->module)
		return js_builtin(ctx, global->module, global->name);
	return global->make(ctx);
}

static int define_accessor(JSContext *ctx, JSValueConst object, JSAtom name,
			   const struct js_global *global)
{
	JSCFunctionType get = { .getter_magic = global->get },
			set = { .setter_magic = global->set };
	JS_AUTO JSValue getter = JS_NewCFunction2(ctx, get.generic, global->name, 0,
						  JS_CFUNC_getter_magic, global->magic);
	JS_AUTO JSValue setter = global->set ?
					 JS_NewCFunction2(ctx, set.generic, global->name, 1,
							  JS_CFUNC_setter_magic, global->magic) :
					 JS_UNDEFINED;

	if (JS_IsException(getter) || JS_IsException(setter))
		return -1;
	return JS_DefinePropertyGetSet(ctx, object, name, js_take(&getter), js_take(&setter),
				       JS_ACCESSOR_FLAGS);
}

int js_define_lazy(JSContext *ctx, JSValueConst object, const struct js_global *global)
{
	JSAtom name = JS_NewAtom(ctx, global->name);
	int flags = JS_PROP_CONFIGURABLE | JS_PROP_WRITABLE, result;

	if (name == JS_ATOM_NULL)
		return -1;
	if (global->function)
		flags |= JS_PROP_ENUMERABLE;
	if (global->get)
		result = define_accessor(ctx, object, name, global);
	else
		result = JS_DefineLazyProperty(ctx, object, name, make_global, global, flags);
	JS_FreeAtom(ctx, name);
	return result < 0 ? -1 : 0;
}

static int hide_shared_memory(JSContext *ctx, JSValueConst global)
{
	JSAtom name = JS_NewAtom(ctx, "SharedArrayBuffer");
	int result = JS_DeleteProperty(ctx, global, name, 0);

	JS_FreeAtom(ctx, name);
	return result < 0 ? -1 : 0;
}

int js_globals_define(JSContext *ctx)
{
	JS_AUTO JSValue object = JS_GetGlobalObject(ctx);
	struct js_realm *realm = js_realm(ctx);

	for_each_registered(entry, js_global) {
		const struct js_global *global = *entry;

		if (!(global->exposure & realm->exposure))
			continue;
		if (global->setup ? global->setup(ctx) : js_define_lazy(ctx, object, global))
			return -1;
	}
	return realm->settings.isolated ? 0 : hide_shared_memory(ctx, object);
}
