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
