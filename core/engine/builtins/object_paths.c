/* The usual cases of the methods of Object. */

/* The text is an atom, so that comparing it with a constant reads no characters. */
static JSValue js_tag_text(JSContext *ctx, const char *text, size_t len)
{
	JSAtom atom = js_new_atom_latin1(ctx->rt, text, len);

	return atom ? JS_MKPTR(JS_TAG_STRING, ctx->rt->atom_array[atom]) : JS_ThrowOutOfMemory(ctx);
}

#define TAG_TEXT(name) js_tag_text(ctx, "[object " name "]", sizeof("[object " name "]") - 1)

/* The class of @value or of its wrapper, if that may have no tag; or 0. */
static force_inline JSClassID js_untagged_class(JSValueConst value)
{
	if (JS_IsObject(value))
		return JS_VALUE_GET_OBJ(value)->class_id;
	if (JS_IsString(value))
		return JS_CLASS_STRING;
	return JS_IsNumber(value) ? JS_CLASS_NUMBER : JS_IsBool(value) ? JS_CLASS_BOOLEAN : 0;
}

static JSValue js_quick_object_tag(JSContext *ctx, JSValueConst value)
{
	JSClassID class_id = js_untagged_class(value);
	JSValueConst holder = value;
	struct js_place tag;

	if (!class_id)
		return JS_IsUndefined(value) ? TAG_TEXT("Undefined") :
		       JS_IsNull(value)	     ? TAG_TEXT("Null") :
					       JS_UNINITIALIZED;
	if (!JS_IsObject(value))
		holder = ctx->class_proto[class_id];
	if (!JS_IsObject(holder) ||
	    !js_locate(ctx->rt, JS_VALUE_GET_OBJ(holder), JS_ATOM_Symbol_toStringTag, &tag) ||
	    tag.holder)
		return JS_UNINITIALIZED;

	switch (class_id) {
	case JS_CLASS_OBJECT:
		return TAG_TEXT("Object");
	case JS_CLASS_ARRAY:
		return TAG_TEXT("Array");
	case JS_CLASS_STRING:
		return TAG_TEXT("String");
	case JS_CLASS_NUMBER:
		return TAG_TEXT("Number");
	case JS_CLASS_BOOLEAN:
		return TAG_TEXT("Boolean");
	case JS_CLASS_BYTECODE_FUNCTION:
		return TAG_TEXT("Function");
	case JS_CLASS_DATE:
		return TAG_TEXT("Date");
	case JS_CLASS_REGEXP:
		return TAG_TEXT("RegExp");
	default:
		return JS_UNINITIALIZED;
	}
}

/* HasProperty() and then Get(). An absent field is JS_UNINITIALIZED. */
static force_inline JSValue js_descriptor_field(JSContext *ctx, JSValueConst object, JSAtom key)
{
	struct js_place place;
	int is_present;

	if (js_locate(ctx->rt, JS_VALUE_GET_OBJ(object), key, &place) &&
	    !(place.flags & JS_PROP_TMASK))
		return place.holder ? js_dup(place.property->u.value) : JS_UNINITIALIZED;
	is_present = JS_HasProperty(ctx, object, key);
	if (is_present <= 0)
		return is_present ? JS_EXCEPTION : JS_UNINITIALIZED;
	return JS_GetProperty(ctx, object, key);
}

/* In the order in which they are read. Those with an @attribute are booleans. */
static const struct {
	JSAtom key;
	int has, attribute;
} js_descriptor_fields[] = {
	{ JS_ATOM_enumerable, JS_PROP_HAS_ENUMERABLE, JS_PROP_ENUMERABLE },
	{ JS_ATOM_configurable, JS_PROP_HAS_CONFIGURABLE, JS_PROP_CONFIGURABLE },
	{ JS_ATOM_value, JS_PROP_HAS_VALUE, 0 },
	{ JS_ATOM_writable, JS_PROP_HAS_WRITABLE, JS_PROP_WRITABLE },
	{ JS_ATOM_get, JS_PROP_HAS_GET, 0 },
	{ JS_ATOM_set, JS_PROP_HAS_SET, 0 },
};

static int js_read_descriptor(JSContext *ctx, JSPropertyDescriptor *descriptor, JSValueConst object)
{
	for (size_t i = 0; i < countof(js_descriptor_fields); i++) {
		JSAtom key = js_descriptor_fields[i].key;
		JSValue value = js_descriptor_field(ctx, object, key);

		if (JS_IsUninitialized(value))
			continue;
		if (JS_IsException(value))
			return -1;
		descriptor->flags |= js_descriptor_fields[i].has;
		if (js_descriptor_fields[i].attribute) {
			if (js_take_truth(ctx, ctx->rt, value))
				descriptor->flags |= js_descriptor_fields[i].attribute;
		} else if (key == JS_ATOM_value) {
			descriptor->value = value;
		} else {
			*(key == JS_ATOM_get ? &descriptor->getter : &descriptor->setter) = value;
			if (!JS_IsUndefined(value) && !JS_IsFunction(ctx, value)) {
				JS_ThrowTypeError(ctx, "%s must be a function",
						  key == JS_ATOM_get ? "Getter" : "Setter");
				return -1;
			}
		}
	}
	if (!(descriptor->flags & (JS_PROP_HAS_GET | JS_PROP_HAS_SET)) ||
	    !(descriptor->flags & (JS_PROP_HAS_VALUE | JS_PROP_HAS_WRITABLE)))
		return 0;
	JS_ThrowTypeError(
		ctx,
		"Invalid property descriptor. Cannot both specify accessors and a value or writable attribute");
	return -1;
}

static int js_obj_to_desc(JSContext *ctx, JSPropertyDescriptor *descriptor, JSValueConst object)
{
	*descriptor = (JSPropertyDescriptor){ 0, JS_UNDEFINED, JS_UNDEFINED, JS_UNDEFINED };
	if (!JS_IsObject(object))
		JS_ThrowTypeError(ctx, "Property description must be an object");
	else if (!js_read_descriptor(ctx, descriptor, object))
		return 0;
	js_free_desc(ctx, descriptor);
	return -1;
}
