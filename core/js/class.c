/* Web interfaces: one engine class each, and in each realm a constructor made on first use. */
#include <stdlib.h>

#include "js/atoms.h"
#include "js/js_internal.h"

JS_REGISTRY(js_class);
JS_REGISTRY(js_slot);

unsigned int js_slot_count;
static JSClassID first_id;
static unsigned int class_count;

/* Identifiers are the same in every runtime: they follow the engine's own. */
void js_classes_setup(void)
{
	JSRuntime *rt;

	if (first_id)
		return;
	rt = JS_NewRuntime();
	if (!rt)
		abort();
	JS_NewClassID(rt, &first_id);
	JS_FreeRuntime(rt);

	for_each_registered(class, js_class) {
		(*class)->id = first_id + class_count++;
		(*class)->tag = (JSCFunctionListEntry)JS_PROP_STRING_DEF(
			"[Symbol.toStringTag]", (*class)->name, JS_PROP_CONFIGURABLE);
	}
	js_slot_count = class_count;
	for_each_registered(slot, js_slot)
		(*slot)->index = js_slot_count++;
}

static const struct js_class *identify(JSValueConst value, void **data)
{
	JSClassID id;

	*data = JS_GetAnyOpaque(value, &id);
	return id - first_id < class_count && *data ? __start_weft_js_class[id - first_id] : NULL;
}

const struct js_class *js_class_of(JSValueConst value)
{
	void *data;

	return identify(value, &data);
}

void *js_unwrap(JSValueConst value, const struct js_class *class)
{
	void *data;

	for (const struct js_class *each = identify(value, &data); each; each = each->parent) {
		if (each == class)
			return data;
	}
	return NULL;
}

void *js_this_of_heir(JSContext *ctx, JSValueConst value, const struct js_class *class)
{
	void *data = js_unwrap(value, class);

	if (unlikely(!data))
		JS_ThrowTypeError(ctx, "expected an object of type %s", class->name);
	return data;
}

static void finalize(JSRuntime *rt, JSValueConst value)
{
	void *data;

	for (const struct js_class *each = identify(value, &data); each; each = each->parent) {
		if (each->finalize)
			each->finalize(rt, data);
	}
}

static void mark(JSRuntime *rt, JSValueConst value, JS_MarkFunc *mark_value)
{
	void *data;

	for (const struct js_class *each = identify(value, &data); each; each = each->parent) {
		if (each->mark)
			each->mark(rt, data, mark_value);
	}
}

int js_class_register(JSRuntime *rt, const struct js_class *class)
{
	JSClassDef def = { .class_name = class->name, .exotic = class->exotic };

	for (const struct js_class *each = class; each; each = each->parent) {
		if (each->finalize)
			def.finalizer = finalize;
		if (each->mark)
			def.gc_mark = mark;
	}
	return JS_IsRegisteredClass(rt, class->id) ? 0 : JS_NewClass(rt, class->id, &def);
}

static JSValue illegal_constructor(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return JS_ThrowTypeError(ctx, "illegal constructor");
}

static JSValue *constructor_slot(JSContext *ctx, const struct js_class *class)
{
	return &js_realm(ctx)->slots[class->id - first_id];
}

static int define_members(JSContext *ctx, const struct js_class *class, JSValueConst constructor,
			  JSValueConst prototype)
{
	if (JS_SetConstructor(ctx, constructor, prototype) ||
	    JS_SetPropertyFunctionList(ctx, prototype, class->members, class->member_count) ||
	    JS_SetPropertyFunctionList(ctx, constructor, class->statics, class->static_count))
		return -1;
	return JS_SetPropertyFunctionList(ctx, prototype, &class->tag, 1);
}

static int inherit(JSContext *ctx, const struct js_class *parent, JSValueConst constructor,
		   JSValueConst prototype)
{
	JS_AUTO JSValue parent_constructor = js_constructor(ctx, parent);
	JS_AUTO JSValue parent_prototype = JS_UNDEFINED;

	if (JS_IsException(parent_constructor))
		return -1;
	parent_prototype = JS_GetClassProto(ctx, parent->id);
	if (JS_SetPrototype(ctx, constructor, parent_constructor) < 0 ||
	    JS_SetPrototype(ctx, prototype, parent_prototype) < 0)
		return -1;
	return 0;
}

static int make_class(JSContext *ctx, const struct js_class *class)
{
	JS_AUTO JSValue prototype = JS_NewObject(ctx);
	JS_AUTO JSValue constructor =
		JS_NewCFunction2(ctx, class->construct ? class->construct : illegal_constructor,
				 class->name, class->length, JS_CFUNC_constructor, 0);

	if (JS_IsException(prototype) || JS_IsException(constructor))
		return -1;
	if (js_class_register(JS_GetRuntime(ctx), class)) {
		JS_ThrowOutOfMemory(ctx);
		return -1;
	}
	if ((class->parent && inherit(ctx, class->parent, constructor, prototype)) ||
	    define_members(ctx, class, constructor, prototype))
		return -1;

	/* Before the class's own set-up, which may make objects of it. */
	JS_SetClassProto(ctx, class->id, JS_DupValue(ctx, prototype));
	js_assign(ctx, constructor_slot(ctx, class), JS_DupValue(ctx, constructor));
	if (class->setup && class->setup(ctx, constructor, prototype)) {
		js_assign(ctx, constructor_slot(ctx, class), JS_UNDEFINED);
		return -1;
	}
	return 0;
}

JSValue js_constructor(JSContext *ctx, const struct js_class *class)
{
	JSValue *slot = constructor_slot(ctx, class);

	if (JS_IsUndefined(*slot) && make_class(ctx, class))
		return JS_EXCEPTION;
	return JS_DupValue(ctx, *slot);
}

JSValue js_new(JSContext *ctx, const struct js_class *class, JSValueConst new_target, void *data)
{
	JSValue *constructor = constructor_slot(ctx, class);
	JS_AUTO JSValue prototype = JS_UNDEFINED;
	JSValue object;
	void *memory;

	if (unlikely(JS_IsUndefined(*constructor)) && make_class(ctx, class))
		return JS_EXCEPTION;
	if (JS_IsObject(new_target) && unlikely(!JS_VALUE_IS_SAME(new_target, *constructor))) {
		prototype = JS_GetProperty(ctx, new_target, JS_ATOM_prototype);
		if (JS_IsException(prototype))
			return JS_EXCEPTION;
	}
	object = JS_NewHostObject(ctx, prototype, class->id, max(class->size, sizeof(void *)),
				  &memory);
	if (data && !JS_IsException(object))
		memcpy(data, &memory, sizeof(memory));
	return object;
}
