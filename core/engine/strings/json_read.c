/*
 * Reads well-formed JSON, with no tokens and no record of lines.
 *
 * The elements of an array mostly have the same keys. So a value is read with a model: what stands
 * in its place in the element before, or undefined. An object starts with its model's shape.
 */

#define MALFORMED JS_UNINITIALIZED

struct json_reader {
	JSContext *ctx;
	const uint8_t *at;
	const uint8_t *end; /* at a zero, which stops every scan */
};

static JSValue read_json_value(struct json_reader *r, JSValueConst model);

static inline bool json_failed(JSValueConst value)
{
	return JS_IsException(value) || JS_IsUninitialized(value);
}

/* The next byte that is not white space, which is left unread. */
static force_inline uint8_t json_peek(struct json_reader *r)
{
	const uint8_t *at = r->at;

	while (unlikely(*at <= ' ') && (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r'))
		at++;
	r->at = at;
	return *at;
}

static force_inline bool json_take(struct json_reader *r, uint8_t wanted)
{
	if (json_peek(r) != wanted)
		return false;
	r->at++;
	return true;
}

/* The code point of an escape or of a sequence of UTF-8, or -1. */
static int read_json_character(struct json_reader *r)
{
	const uint8_t *at = r->at;
	int c = 0;

	if (*at >= 0x80) {
		c = utf8_decode_len(at, r->end - at, &r->at);
		return r->at == at + 1 ? -1 : c;
	}
	if (*at != '\\' || !at[1])
		return -1;
	r->at += 2;
	switch (at[1]) {
	case '"':
	case '\\':
	case '/':
		return at[1];
	case 'b':
		return '\b';
	case 'f':
		return '\f';
	case 'n':
		return '\n';
	case 'r':
		return '\r';
	case 't':
		return '\t';
	case 'u':
		for (int i = 0; i < 4; i++, r->at++) {
			if (from_hex(*r->at) < 0)
				return -1;
			c = c << 4 | from_hex(*r->at);
		}
		return c;
	default:
		return -1;
	}
}

static force_inline size_t json_ascii_run(struct json_reader *r)
{
	return js_json_plain_run(r->at, r->end - r->at, 0x7f);
}

/* The first @run bytes are plain ASCII. */
static no_inline JSValue read_mixed_string(struct json_reader *r, size_t run)
{
	StringBuffer b;

	for (string_buffer_init(r->ctx, &b, min_int64(run + 24, JS_STRING_LEN_MAX));;
	     run = json_ascii_run(r)) {
		int c;

		if (string_buffer_write8(&b, r->at, run))
			return JS_EXCEPTION;
		r->at += run;
		if (*r->at == '"')
			break;
		c = read_json_character(r);
		if (c < 0) {
			string_buffer_free(&b);
			return MALFORMED;
		}
		string_buffer_putc(&b, c);
	}
	r->at++;
	return string_buffer_end(&b);
}

/* After the opening quote. */
static JSValue read_json_string(struct json_reader *r)
{
	const char *start = (const char *)r->at;
	size_t run = json_ascii_run(r);

	if (start[run] != '"')
		return read_mixed_string(r, run);
	r->at += run + 1;
	if (run <= 1)
		return run ? js_new_string_char(r->ctx, *start) : js_empty_string(r->ctx->rt);
	return js_new_string8_len(r->ctx, start, run);
}

/* After the opening quote. Returns undefined, or how it failed. */
static force_inline JSValue read_json_key(struct json_reader *r, JSAtom *key)
{
	const char *start = (const char *)r->at;
	size_t run = json_ascii_run(r);
	JSValue string;

	if (likely(start[run] == '"')) {
		r->at += run + 1;
		*key = js_new_atom_latin1(r->ctx->rt, start, run);
		return *key ? JS_UNDEFINED : JS_ThrowOutOfMemory(r->ctx);
	}
	string = read_mixed_string(r, run);
	if (json_failed(string))
		return string;
	*key = JS_NewAtomStr(r->ctx, JS_VALUE_GET_STRING(string));
	return *key ? JS_UNDEFINED : JS_EXCEPTION;
}

static const uint8_t *skip_json_digits(const uint8_t *at)
{
	if (!is_digit(*at))
		return NULL;
	while (is_digit(*at))
		at++;
	return at;
}

static no_inline JSValue read_long_number(struct json_reader *r, const uint8_t *digits)
{
	const char *start = (const char *)r->at;
	const uint8_t *at = skip_json_digits(digits);
	JSATODTempMem scratch;

	if (at && *at == '.')
		at = skip_json_digits(at + 1);
	if (at && (*at | 0x20) == 'e')
		at = skip_json_digits(at + 1 + (at[1] == '+' || at[1] == '-'));
	if (!at)
		return MALFORMED;
	r->at = at;
	return js_number(js_atod(start, NULL, 10, 0, &scratch));
}

static inline JSValue read_json_number(struct json_reader *r)
{
	bool negative = *r->at == '-';
	const uint8_t *digits = r->at + negative, *end;
	double value;

	if (digits[0] == '0' && is_digit(digits[1]))
		return MALFORMED;
	end = js_read_short_decimal(digits, r->end, &value);
	if (!end || (*end | 0x20) == 'e')
		return read_long_number(r, digits);
	r->at = end;
	return js_number(negative ? -value : value);
}

static force_inline JSValue read_json_word(struct json_reader *r, const char *word, JSValue value)
{
	size_t len = strlen(word);

	if ((size_t)(r->end - r->at) < len || !js_same_bytes(r->at, word, len))
		return MALFORMED;
	r->at += len;
	return value;
}

/* Returns undefined, or how it failed. */
static force_inline JSValue read_json_member(struct json_reader *r, JSObject *object)
{
	JSContext *ctx = r->ctx;
	JSValue value;
	JSProperty *pr;
	JSAtom key = JS_ATOM_NULL;

	value = json_take(r, '"') ? read_json_key(r, &key) : MALFORMED;
	if (json_failed(value))
		return value;
	value = json_take(r, ':') ? read_json_value(r, JS_UNDEFINED) : MALFORMED;
	if (json_failed(value)) {
		JS_FreeAtom(ctx, key);
		return value;
	}
	if (find_own_property(&pr, object, key))
		JS_FreeValue(ctx, pr->u.value);
	else
		pr = add_property(ctx, object, key, JS_PROP_C_W_E);
	JS_FreeAtom(ctx, key);
	if (unlikely(!pr)) {
		JS_FreeValue(ctx, value);
		return JS_EXCEPTION;
	}
	pr->u.value = value;
	return JS_UNDEFINED;
}

/* Frees @container. */
static no_inline JSValue give_up(struct json_reader *r, JSValue container, JSValueConst outcome)
{
	JS_FreeValue(r->ctx, container);
	return json_failed(outcome) ? outcome : MALFORMED;
}

/* Reads the members of @object from the next key on. */
static JSValue read_other_members(struct json_reader *r, JSValue object)
{
	JSValue outcome;

	if (JS_IsException(object))
		return object;
	do {
		outcome = read_json_member(r, JS_VALUE_GET_OBJ(object));
	} while (!json_failed(outcome) && json_take(r, ','));
	return !json_failed(outcome) && json_take(r, '}') ? object : give_up(r, object, outcome);
}

/* Reads the next key only if it is @atom, written plainly. */
static force_inline bool take_json_key(struct json_reader *r, JSAtom atom)
{
	const uint8_t *start;
	JSString *key;
	size_t len;

	if (__JS_AtomIsTaggedInt(atom) || json_peek(r) != '"')
		return false;
	key = r->ctx->rt->atom_array[atom];
	start = r->at + 1;
	len = js_json_plain_run(start, r->end - start, 0x7f);
	if (start[len] != '"' || len != (size_t)key->len || key->is_wide_char ||
	    !js_same_bytes(start, key + 1, len))
		return false;
	r->at = start + len + 1;
	return true;
}

/* An object with only the first @count properties of @object, which is freed. */
static no_inline JSValue first_members(JSContext *ctx, JSObject *object, int count)
{
	JSValue shorter = JS_NewObject(ctx);

	for (int i = 0; i < count && !JS_IsException(shorter); i++) {
		JSProperty *pr = add_property(ctx, JS_VALUE_GET_OBJ(shorter),
					      get_shape_prop(object->shape)[i].atom, JS_PROP_C_W_E);

		if (pr)
			pr->u.value = js_dup(object->prop[i].u.value);
		else
			set_value(ctx, &shorter, JS_EXCEPTION);
	}
	JS_FreeValue(ctx, JS_MKPTR(JS_TAG_OBJECT, object));
	return shorter;
}

static JSValue read_like_model(struct json_reader *r, JSObject *model)
{
	int count = model->shape->prop_count;
	JSObject *object = js_new_object(r->ctx, js_dup_shape(model->shape), count);
	JSValue whole;

	if (!object)
		return JS_EXCEPTION;
	whole = JS_MKPTR(JS_TAG_OBJECT, object);
	for (int i = 0; i < count; i++)
		object->prop[i].u.value = JS_UNDEFINED;
	for (int i = 0; i < count; i++) {
		JSValue value;

		if (!take_json_key(r, get_shape_prop(model->shape)[i].atom))
			return read_other_members(r, first_members(r->ctx, object, i));
		value = json_take(r, ':') ? read_json_value(r, model->prop[i].u.value) : MALFORMED;
		if (json_failed(value))
			return give_up(r, whole, value);
		object->prop[i].u.value = value;
		if (json_take(r, ','))
			continue;
		if (!json_take(r, '}'))
			return give_up(r, whole, MALFORMED);
		return i + 1 == count ? whole : first_members(r->ctx, object, i + 1);
	}
	return read_other_members(r, whole);
}

/* After the opening bracket. */
static no_inline JSValue read_json_object(struct json_reader *r, JSValueConst model)
{
	JSObject *p = object_or_null(model);

	if (js_check_stack_overflow(r->ctx->rt, 0))
		return JS_ThrowStackOverflow(r->ctx);
	if (json_take(r, '}'))
		return JS_NewObject(r->ctx);
	if (p && p->class_id == JS_CLASS_OBJECT && p->shape->is_hashed && p->shape->prop_count)
		return read_like_model(r, p);
	return read_other_members(r, JS_NewObject(r->ctx));
}

/* After the opening bracket. */
static no_inline JSValue read_json_array(struct json_reader *r, JSValueConst model)
{
	JSObject *p = object_or_null(model);
	JSValue array, element = JS_UNDEFINED;

	if (js_check_stack_overflow(r->ctx->rt, 0))
		return JS_ThrowStackOverflow(r->ctx);
	array = JS_NewArray(r->ctx);
	if (JS_IsException(array) || json_take(r, ']'))
		return array;
	if (p && p->class_id == JS_CLASS_ARRAY && p->u.array.count)
		element = p->u.array.u.values[0];
	do {
		element = read_json_value(r, element);
		if (json_failed(element))
			return give_up(r, array, element);
		if (add_fast_array_element(r->ctx, JS_VALUE_GET_OBJ(array), element, 0) < 0)
			return give_up(r, array, JS_EXCEPTION);
	} while (json_take(r, ','));
	return json_take(r, ']') ? array : give_up(r, array, MALFORMED);
}

static JSValue read_json_value(struct json_reader *r, JSValueConst model)
{
	switch (json_peek(r)) {
	case '"':
		r->at++;
		return read_json_string(r);
	case '[':
		r->at++;
		return read_json_array(r, model);
	case '{':
		r->at++;
		return read_json_object(r, model);
	case 't':
		return read_json_word(r, "true", JS_TRUE);
	case 'f':
		return read_json_word(r, "false", JS_FALSE);
	case 'n':
		return read_json_word(r, "null", JS_NULL);
	case '-':
	case '0' ... '9':
		return read_json_number(r);
	default:
		return MALFORMED;
	}
}

static JSValue js_read_json(JSContext *ctx, const char *text, size_t len)
{
	struct json_reader r = { ctx, (const uint8_t *)text, (const uint8_t *)text + len };
	JSValue value;

	/* In a longer text, one string might be too long. */
	if (len > JS_STRING_LEN_MAX)
		return MALFORMED;
	value = read_json_value(&r, JS_UNDEFINED);
	if (json_failed(value))
		return value;
	json_peek(&r);
	if (r.at == r.end)
		return value;
	JS_FreeValue(ctx, value);
	return MALFORMED;
}
