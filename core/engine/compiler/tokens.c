/* Parts of the parser's tokenizer. */

static inline int js_copy_unquoted(StringBuffer *out, const uint8_t **pp)
{
	const uint8_t *start = *pp;

	*pp = js_skip_to(start, JS_CHAR_QUOTING);
	return *pp == start ? 0 : string_buffer_write8(out, start, *pp - start);
}

static inline bool js_parse_small_integer(JSParseState *s, const uint8_t **pp)
{
	const int max_digits = 9;
	const uint8_t *p = *pp;
	int value = *p++ - '0';

	while (value && is_digit(*p) && p - *pp < max_digits)
		value = value * 10 + (*p++ - '0');
	if (*p == '.' || (js_char_kinds[*p] & (JS_CHAR_WORD | JS_CHAR_QUOTING)))
		return false;
	s->token.val = TOK_NUMBER;
	s->token.u.num.val = js_int32(value);
	*pp = p;
	return true;
}

static int js_place_error(JSFunctionDef *fd, int line, int column)
{
	JSContext *ctx = fd->ctx;
	JSValue error = ctx->rt->current_exception;
	const char *filename;

	if (!JS_IsError(error) ||
	    JS_VALUE_GET_OBJ(error)->shape->proto !=
		    JS_VALUE_GET_OBJ(ctx->native_error_proto[JS_SYNTAX_ERROR]))
		return -1;
	filename = JS_AtomToCString(ctx, fd->filename);
	if (filename)
		build_backtrace(ctx, error, JS_UNDEFINED, filename, line, column,
				fd->backtrace_barrier ? JS_BACKTRACE_FLAG_SINGLE_LEVEL : 0);
	JS_FreeCString(ctx, filename);
	return -1;
}
