/* Bindings to Durable Object classes, and what their namespaces need of C. */
#include "workers/binding.h"

#include <errno.h>

#include "js/module.h"
#include "workers/function_internal.h"
#include "workers/objects/classes.h"

BINDING_TYPE(object_binding);

static JSValue make_binding(JSContext *ctx, struct weft_str config)
{
	JS_AUTO JSValue entry = JS_ParseJSON(ctx, config.data, config.len, OBJECT_FIELD);

	if (JS_IsException(entry))
		return JS_EXCEPTION;
	return js_builtin_call(ctx, OBJECTS_MODULE("namespace"), "makeBinding", 1, &entry);
}

static const struct binding_type object_binding = {
	.field = OBJECT_FIELD,
	.member = "bindings",
	.keys =
		(const struct binding_key[]){
			{ "name", .required = true },
			{ "class_name", .required = true },
			{ .name = "script_name" },
			{ .name = "environment" },
			{ 0 },
		},
	.make = make_binding,
};

static JSValue class_at(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	const struct function *function = function_if_any(ctx);
	struct object_class class;
	JSValue fields[2];
	uint32_t index;
	size_t at = 0;

	if (JS_ToUint32(ctx, &index, argv[0]))
		return JS_EXCEPTION;
	do {
		if (!function || !object_classes_next(function->source.classes, &at, &class))
			return JS_UNDEFINED;
	} while (index--);
	fields[0] = js_from_utf8(ctx, class.name);
	fields[1] = js_from_utf8(ctx, class.space);
	if (!JS_IsException(fields[0]) && !JS_IsException(fields[1]))
		return JS_NewArrayFrom(ctx, ARRAY_SIZE(fields), fields);
	JS_FreeValue(ctx, fields[0]);
	JS_FreeValue(ctx, fields[1]);
	return JS_EXCEPTION;
}

static JSValue id_from_name(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str space = js_to_usv_string(ctx, argv[0]);
	JS_AUTO_STR struct weft_str jurisdiction = js_to_usv_string(ctx, argv[1]);
	JS_AUTO_STR struct weft_str name = js_to_dom_string(ctx, argv[2]);
	char id[OBJECT_ID_LEN + 1];

	if (!space.data || !jurisdiction.data || !name.data)
		return JS_EXCEPTION;
	/* Hashing cannot be preempted. */
	if (name.len > MIB)
		return JS_ThrowRangeError(ctx, "a Durable Object's name may take at most 1 MiB");
	object_id_from_name(space, jurisdiction, name, id);
	return JS_NewStringLen(ctx, id, OBJECT_ID_LEN);
}

static JSValue random_id(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str space = js_to_usv_string(ctx, argv[0]);
	char id[OBJECT_ID_LEN + 1];

	if (!space.data)
		return JS_EXCEPTION;
	if (object_id_random(space, id))
		return JS_ThrowPlainError(ctx, "the system has no random bytes to give");
	return JS_NewStringLen(ctx, id, OBJECT_ID_LEN);
}

static JSValue is_id_of(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str space = js_to_usv_string(ctx, argv[0]);
	JS_AUTO_STR struct weft_str id = js_to_usv_string(ctx, argv[1]);

	if (!space.data || !id.data)
		return JS_EXCEPTION;
	return JS_NewBool(ctx, object_id_is_well_formed(id) && object_id_is_of(space, id.data));
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("classAt", 1, class_at),
	JS_METHOD("idFromName", 3, id_from_name),
	JS_METHOD("randomId", 1, random_id),
	JS_METHOD("isIdOf", 2, is_id_of),
};

JS_MODULE("native:object-classes", JS_EXPORTS(functions));
