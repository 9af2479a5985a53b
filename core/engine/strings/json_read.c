/* Reads well-formed JSON, with no tokens and no record of lines. */

#define MALFORMED JS_UNINITIALIZED

struct json_reader {
	JSContext *ctx;
	const uint8_t *at;
	const uint8_t *end; /* at a zero, which stops every scan */
};

static JSValue read_json_value(struct json_reader *r);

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
	value = json_take(r, ':') ? read_json_value(r) : MALFORMED;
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

static force_inline JSValue read_json_element(struct json_reader *r, JSObject *array)
{
	JSValue value = read_json_value(r);

	if (json_failed(value))
		return value;
	return add_fast_array_element(r->ctx, array, value, 0) < 0 ? JS_EXCEPTION : JS_UNDEFINED;
}

/* At the opening bracket. */
static no_inline JSValue read_json_container(struct json_reader *r)
{
	bool is_array = *r->at++ == '[';
	uint8_t close = is_array ? ']' : '}';
	JSValue container, outcome;

	if (js_check_stack_overflow(r->ctx->rt, 0))
		return JS_ThrowStackOverflow(r->ctx);
	container = is_array ? JS_NewArray(r->ctx) : JS_NewObject(r->ctx);
	if (JS_IsException(container) || json_take(r, close))
		return container;
	do {
		outcome = is_array ? read_json_element(r, JS_VALUE_GET_OBJ(container)) :
				     read_json_member(r, JS_VALUE_GET_OBJ(container));
	} while (!json_failed(outcome) && json_take(r, ','));
	if (!json_failed(outcome) && json_take(r, close))
		return container;
	JS_FreeValue(r->ctx, container);
	return json_failed(outcome) ? outcome : MALFORMED;
}

static JSValue read_json_value(struct json_reader *r)
{
	switch (json_peek(r)) {
	case '"':
		r->at++;
		return read_json_string(r);
	case '[':
	case '{':
		return read_json_container(r);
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
	value = read_json_value(&r);
	if (json_failed(value))
		return value;
	json_peek(&r);
	if (r.at == r.end)
		return value;
	JS_FreeValue(ctx, value);
	return MALFORMED;
}
