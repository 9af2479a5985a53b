/* JSON.stringify() of plain data, straight from its shapes. */

#define JSON_PLAIN_DEPTH 32

static void js_json_put_string(JSContext *ctx, StringBuffer *b, JSValueConst val)
{
	JSString *p = JS_VALUE_GET_STRING(val);
	int i = 0;

	if (JS_VALUE_GET_TAG(val) == JS_TAG_STRING && !p->is_wide_char) {
		const uint8_t *s = str8(p);

		while (i < p->len && s[i] >= ' ' && s[i] != '"' && s[i] != '\\')
			i++;
		if (i == p->len) {
			if (!string_buffer_putc8(b, '"') && !string_buffer_write8(b, s, i))
				string_buffer_putc8(b, '"');
			return;
		}
	}
	JSValue quoted = JS_ToQuotedString(ctx, val);
	if (JS_IsException(quoted))
		string_buffer_set_error(b);
	else
		string_buffer_concat_value_free(b, quoted);
}

static bool js_may_have_to_json(JSObject *p)
{
	for (; p; p = p->shape->proto) {
		if (!js_is_ordinary_key(p, JS_ATOM_toJSON) || find_own_property1(p, JS_ATOM_toJSON))
			return true;
	}
	return false;
}

/* Write 'val' if that runs no script. On meeting anything else, return false
   with nothing done that the general path cannot do again. */
static bool js_json_put_plain(JSContext *ctx, StringBuffer *b, JSValueConst val, int depth)
{
	JSObject *p = JS_VALUE_GET_OBJ(val);
	JSShapeProperty *prs;
	uint32_t i, n = 0;
	char buf[16];

	switch (JS_VALUE_GET_NORM_TAG(val)) {
	case JS_TAG_STRING:
	case JS_TAG_STRING_ROPE:
		js_json_put_string(ctx, b, val);
		return !b->error_status;
	case JS_TAG_INT:
		return !string_buffer_write8(b, (uint8_t *)buf, i32toa(buf, JS_VALUE_GET_INT(val)));
	case JS_TAG_FLOAT64:
		return !string_buffer_concat_value(
			b, isfinite(JS_VALUE_GET_FLOAT64(val)) ? val : JS_NULL);
	case JS_TAG_BOOL:
	case JS_TAG_NULL:
		return !string_buffer_concat_value(b, val);
	case JS_TAG_OBJECT:
		break;
	default:
		return false;
	}
	if (depth == JSON_PLAIN_DEPTH || js_may_have_to_json(p))
		return false;
	if (p->class_id == JS_CLASS_ARRAY) {
		if (!p->fast_array || JS_VALUE_GET_TAG(p->prop[0].u.value) != JS_TAG_INT ||
		    (uint32_t)JS_VALUE_GET_INT(p->prop[0].u.value) != p->u.array.count)
			return false;
		if (string_buffer_putc8(b, '['))
			return false;
		for (i = 0; i < p->u.array.count; i++) {
			if (i > 0 && string_buffer_putc8(b, ','))
				return false;
			if (!js_json_put_plain(ctx, b, p->u.array.u.values[i], depth + 1))
				return false;
		}
		return !string_buffer_putc8(b, ']');
	}
	if (!js_is_plain_data(ctx->rt, p) || string_buffer_putc8(b, '{'))
		return false;
	for (i = 0, prs = get_shape_prop(p->shape); i < (uint32_t)p->shape->prop_count;
	     i++, prs++) {
		if (!(prs->flags & JS_PROP_ENUMERABLE) || JS_IsUndefined(p->prop[i].u.value))
			continue;
		if (n++ > 0 && string_buffer_putc8(b, ','))
			return false;
		js_json_put_string(ctx, b, JS_MKPTR(JS_TAG_STRING, ctx->rt->atom_array[prs->atom]));
		string_buffer_putc8(b, ':');
		/* an error may have run Error.prepareStackTrace */
		if (b->error_status || !js_json_put_plain(ctx, b, p->prop[i].u.value, depth + 1))
			return false;
	}
	return !string_buffer_putc8(b, '}');
}
