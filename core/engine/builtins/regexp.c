/* Makes RegExp objects, and tells whether script has changed how their methods behave. */

/* The getter of each flag, from the lowest bit. */
static const char *const js_regexp_flag_names[] = {
	"hasIndices", "global",	 "ignoreCase",	"multiline",
	"dotAll",     "unicode", "unicodeSets", "sticky",
};

/* The object has no pattern yet, so script must not see it. */
static JSValue js_allocate_regexp(JSContext *ctx, JSValueConst new_target)
{
	JSValue object;

	if (JS_IsUndefined(new_target) || JS_VALUE_IS_SAME(new_target, ctx->regexp_ctor)) {
		JSObject *regexp = NULL;

		if (!JS_IsException(js_class_proto(ctx, JS_CLASS_REGEXP)))
			regexp = js_new_object_of_class(ctx, js_dup_shape(ctx->regexp_shape),
							JS_CLASS_REGEXP, 1, 0);
		if (!regexp)
			return JS_EXCEPTION;
		regexp->prop[0].u.value = js_int32(0);
		return JS_MKPTR(JS_TAG_OBJECT, regexp);
	}
	object = js_create_from_ctor(ctx, new_target, JS_CLASS_REGEXP);
	if (JS_IsException(object) || JS_DefinePropertyValue(ctx, object, JS_ATOM_lastIndex,
							     js_int32(0), JS_PROP_WRITABLE) >= 0)
		return object;
	JS_FreeValue(ctx, object);
	return JS_EXCEPTION;
}

/* Takes both over. A NULL @pattern means that an error has been thrown. */
static JSValue js_finish_regexp(JSContext *ctx, JSValue object, struct js_pattern *pattern)
{
	if (!pattern) {
		JS_FreeValue(ctx, object);
		return JS_EXCEPTION;
	}
	JS_VALUE_GET_OBJ(object)->u.regexp = pattern;
	return object;
}

static JSValue js_new_regexp(JSContext *ctx, JSString *source, unsigned flags,
			     enum js_pattern_origin origin)
{
	JSValue object = js_allocate_regexp(ctx, JS_UNDEFINED);

	if (JS_IsException(object))
		return object;
	return js_finish_regexp(ctx, object, js_find_pattern(ctx, source, flags, origin));
}

static struct js_pattern *js_pattern_from_values(JSContext *ctx, JSValueConst source,
						 JSValueConst flags)
{
	JSValue text = JS_IsUndefined(source) ? js_empty_string(ctx->rt) : JS_ToString(ctx, source);
	int bits = JS_IsException(text) ? -1 : js_parse_regexp_flags(ctx, flags);
	struct js_pattern *pattern = NULL;

	if (bits >= 0)
		pattern = js_find_pattern(ctx, JS_VALUE_GET_STRING(text), bits,
					  JS_PATTERN_CONSTRUCTED);
	JS_FreeValue(ctx, text);
	return pattern;
}

static JSValue js_construct_regexp(JSContext *ctx, JSValueConst new_target, JSValueConst source,
				   JSValueConst flags)
{
	JSValue object = js_allocate_regexp(ctx, new_target);

	if (JS_IsException(object))
		return object;
	return js_finish_regexp(ctx, object, js_pattern_from_values(ctx, source, flags));
}

static JSValue js_copy_regexp(JSContext *ctx, JSValueConst new_target, struct js_pattern *pattern,
			      JSValueConst flags)
{
	JSValue object;

	pattern->references++;
	if (!JS_IsUndefined(flags)) {
		object = js_construct_regexp(ctx, new_target,
					     JS_MKPTR(JS_TAG_STRING, pattern->source), flags);
	} else {
		object = js_allocate_regexp(ctx, new_target);
		if (!JS_IsException(object))
			return js_finish_regexp(ctx, object, pattern);
	}
	js_release_pattern(ctx->rt, pattern);
	return object;
}

/* For an object that is no RegExp, but says by its Symbol.match that it is one. */
static JSValue js_imitate_regexp(JSContext *ctx, JSValueConst new_target, JSValueConst model,
				 JSValueConst given_flags)
{
	JSValue source = JS_GetProperty(ctx, model, JS_ATOM_source), flags, object = JS_EXCEPTION;

	if (JS_IsException(source))
		return source;
	flags = JS_IsUndefined(given_flags) ? JS_GetProperty(ctx, model, JS_ATOM_flags) :
					      js_dup(given_flags);
	if (!JS_IsException(flags))
		object = js_construct_regexp(ctx, new_target, source, flags);
	JS_FreeValue(ctx, source);
	JS_FreeValue(ctx, flags);
	return object;
}

static JSValue js_regexp_constructor(JSContext *ctx, JSValueConst new_target, int argc,
				     JSValueConst *argv)
{
	int is_regexp = js_is_regexp(ctx, argv[0]);
	struct js_pattern *pattern;

	if (is_regexp < 0)
		return JS_EXCEPTION;
	if (JS_IsUndefined(new_target) && is_regexp && JS_IsUndefined(argv[1])) {
		JSValue constructor = JS_GetProperty(ctx, argv[0], JS_ATOM_constructor);
		bool is_ours = JS_VALUE_IS_SAME(constructor, ctx->regexp_ctor);

		if (JS_IsException(constructor))
			return constructor;
		JS_FreeValue(ctx, constructor);
		if (is_ours)
			return js_dup(argv[0]);
	}
	pattern = js_get_regexp(ctx, argv[0], false);
	if (pattern)
		return js_copy_regexp(ctx, new_target, pattern, argv[1]);
	if (is_regexp)
		return js_imitate_regexp(ctx, new_target, argv[0], argv[1]);
	return js_construct_regexp(ctx, new_target, argv[0], argv[1]);
}

static JSValue js_regexp_compile(JSContext *ctx, JSValueConst this_val, int argc,
				 JSValueConst *argv)
{
	struct js_pattern *pattern = js_get_regexp(ctx, argv[0], false);
	JSObject *regexp;

	if (!js_get_regexp(ctx, this_val, true))
		return JS_EXCEPTION;
	if (pattern && !JS_IsUndefined(argv[1]))
		return JS_ThrowTypeError(ctx, "flags must be undefined");
	if (pattern)
		pattern->references++;
	else
		pattern = js_pattern_from_values(ctx, argv[0], argv[1]);
	if (!pattern)
		return JS_EXCEPTION;
	regexp = JS_VALUE_GET_OBJ(this_val);
	js_release_pattern(ctx->rt, regexp->u.regexp);
	regexp->u.regexp = pattern;
	if (JS_SetProperty(ctx, this_val, JS_ATOM_lastIndex, js_int32(0)) < 0)
		return JS_EXCEPTION;
	return js_dup(this_val);
}

static JSValue js_regexp_get_flags(JSContext *ctx, JSValueConst this_val)
{
	char letters[sizeof(REGEXP_FLAG_LETTERS)];
	JSAtom *atoms = ctx->rt->regexp_flag_atoms;
	unsigned flags = 0;

	if (!JS_IsObject(this_val))
		return JS_ThrowTypeErrorNotAnObject(ctx);
	if (js_regexp_flags_are_untouched(ctx, this_val)) {
		flags = JS_VALUE_GET_OBJ(this_val)->u.regexp->flags;
		return js_new_string8_len(ctx, letters, js_spell_regexp_flags(letters, flags));
	}
	for (size_t i = 0; i < countof(js_regexp_flag_names); i++) {
		int is_set = JS_ToBoolFree(ctx, JS_GetProperty(ctx, this_val, atoms[i]));

		if (is_set < 0)
			return JS_EXCEPTION;
		flags |= is_set << i;
	}
	return js_new_string8_len(ctx, letters, js_spell_regexp_flags(letters, flags));
}

/* Makes the flags' atoms, and the two methods that the checks look at, which would be made lazily. */
static int js_prepare_regexp_checks(JSContext *ctx)
{
	static const JSAtom methods[] = { JS_ATOM_exec, JS_ATOM_Symbol_match };
	JSAtom *atoms = ctx->rt->regexp_flag_atoms;

	for (size_t i = 0; i < countof(js_regexp_flag_names); i++) {
		atoms[i] = atoms[i] ?: JS_NewAtom(ctx, js_regexp_flag_names[i]);
		if (atoms[i] == JS_ATOM_NULL)
			return -1;
	}
	for (size_t i = 0; i < countof(methods); i++) {
		JSValue method = JS_GetProperty(ctx, ctx->class_proto[JS_CLASS_REGEXP], methods[i]);

		if (JS_IsException(method))
			return -1;
		JS_FreeValue(ctx, method);
	}
	return 0;
}

/* The value of an own data property, or undefined. */
static force_inline JSValueConst js_own_data(JSObject *object, JSAtom key)
{
	JSProperty *property;
	JSShapeProperty *entry = find_own_property(&property, object, key);

	return entry && !(entry->flags & JS_PROP_TMASK) ? property->u.value : JS_UNDEFINED;
}

static bool js_has_builtin_getter(JSObject *object, JSAtom key, JSCFunctionType function, int magic)
{
	JSProperty *property;
	JSShapeProperty *entry = find_own_property(&property, object, key);
	JSObject *getter;

	if (!entry || (entry->flags & JS_PROP_TMASK) != JS_PROP_GETSET)
		return false;
	getter = property->u.getset->getter;
	return getter && getter->class_id == JS_CLASS_C_FUNCTION &&
	       getter->u.cfunc.c_function.generic == function.generic &&
	       getter->u.cfunc.magic == magic;
}

/* Its only own property is then lastIndex, which is writable. */
static force_inline bool js_is_plain_regexp(JSContext *ctx, const JSObject *object)
{
	return object->shape == ctx->regexp_shape && object->class_id == JS_CLASS_REGEXP;
}

/* Its lastIndex then holds an integer too. */
static force_inline bool js_regexp_exec_is_untouched(JSContext *ctx, JSValueConst regexp)
{
	JSObject *p = JS_VALUE_GET_OBJ(regexp);

	return js_is_plain_regexp(ctx, p) && JS_VALUE_GET_TAG(p->prop[0].u.value) == JS_TAG_INT &&
	       JS_IsCFunction(ctx, js_own_data(p->shape->proto, JS_ATOM_exec), js_regexp_exec, 0);
}

static force_inline bool js_regexp_has_method(JSContext *ctx, JSValueConst object, JSAtom key,
					      JSCFunction *function)
{
	JSObject *p = JS_VALUE_GET_OBJ(object);
	JSValueConst method;

	if (!js_is_plain_regexp(ctx, p))
		return false;
	method = js_own_data(p->shape->proto, key);
	return JS_IsCFunction(ctx, method, function, 0) &&
	       JS_VALUE_GET_OBJ(method)->u.cfunc.realm == ctx;
}

static no_inline bool js_check_regexp_getters(JSContext *ctx, JSObject *regexp)
{
	static const JSCFunctionType flag = { .getter_magic = js_regexp_get_flag };
	static const JSCFunctionType flags = { .getter = js_regexp_get_flags };
	JSObject *prototype = regexp->shape->proto;

	for (size_t i = 0; i < countof(js_regexp_flag_names); i++) {
		if (!js_has_builtin_getter(prototype, ctx->rt->regexp_flag_atoms[i], flag, 1 << i))
			return false;
	}
	if (!js_has_builtin_getter(prototype, JS_ATOM_flags, flags, 0))
		return false;
	ctx->untouched_regexp_id = js_guard_if_common(ctx->rt, regexp);
	return true;
}

/* The getters are looked at again only when the shape's id has changed. */
static force_inline bool js_regexp_flags_are_untouched(JSContext *ctx, JSValueConst regexp)
{
	return js_regexp_exec_is_untouched(ctx, regexp) &&
	       (ctx->regexp_shape->id == ctx->untouched_regexp_id ||
		js_check_regexp_getters(ctx, JS_VALUE_GET_OBJ(regexp)));
}

static bool js_is_untouched_global_regexp(JSContext *ctx, JSValueConst value)
{
	return JS_IsObject(value) && js_regexp_flags_are_untouched(ctx, value) &&
	       JS_VALUE_GET_OBJ(value)->u.regexp->flags & REGEXP_GLOBAL &&
	       JS_IsObject(
		       js_own_data(JS_VALUE_GET_OBJ(value)->shape->proto, JS_ATOM_Symbol_match));
}

/* Whether a copy would be made by this realm's RegExp, which reads Symbol.match on the way. */
static bool js_regexp_species_is_untouched(JSContext *ctx, JSValueConst regexp)
{
	JSObject *prototype = JS_VALUE_GET_OBJ(regexp)->shape->proto;

	return js_regexp_flags_are_untouched(ctx, regexp) &&
	       JS_IsObject(js_own_data(prototype, JS_ATOM_Symbol_match)) &&
	       JS_VALUE_IS_SAME(js_own_data(prototype, JS_ATOM_constructor), ctx->regexp_ctor) &&
	       js_has_builtin_getter(JS_VALUE_GET_OBJ(ctx->regexp_ctor), JS_ATOM_Symbol_species,
				     (JSCFunctionType){ .getter = js_get_this }, 0);
}
