/* Writes a stack trace as V8 does. A failure is kept in the buffer, and noticed at its end. */

static JSValue js_frame_file_name(JSContext *ctx, const union js_trace_frame *frame)
{
	const JSFunctionBytecode *b = js_frame_code(frame);

	if (JS_IsString(frame->syntax.file))
		return js_dup(frame->syntax.file);
	return b && b->filename ? js_name_or_null(ctx, JS_AtomToString(ctx, b->filename)) : JS_NULL;
}

/* Returns false if the frame has none. */
static bool js_frame_position(JSContext *ctx, const union js_trace_frame *frame, int *line,
			      int *column)
{
	JSFunctionBytecode *b = js_frame_code(frame);

	*line = *column = -1;
	if (b) {
		/* The recorded offset is that of the instruction's end. */
		uint32_t offset = js_frame_flags(frame) >> JS_TRACE_FLAG_BITS;

		*line = find_line_num(ctx, b, offset ? offset - 1 : 0, column);
	} else if (JS_IsString(frame->syntax.file)) {
		*line = JS_VALUE_GET_INT(frame->syntax.line);
		*column = JS_VALUE_GET_INT(frame->syntax.column);
	}
	return *line >= 0;
}

static void js_write_name(StringBuffer *b, JSValueConst name)
{
	if (JS_IsNull(name))
		string_buffer_puts8(b, "<anonymous>");
	else
		string_buffer_concat_value(b, name);
}

static void js_write_number(StringBuffer *b, char before, int number)
{
	char digits[16];

	string_buffer_putc8(b, before);
	string_buffer_write8(b, (const uint8_t *)digits, i32toa(digits, number));
}

static void js_write_place(StringBuffer *b, const union js_trace_frame *frame)
{
	JSValue file = js_frame_file_name(b->ctx, frame);
	int line, column;

	js_write_name(b, file);
	JS_FreeValue(b->ctx, file);
	if (js_frame_position(b->ctx, frame, &line, &column)) {
		js_write_number(b, ':', line);
		js_write_number(b, ':', column);
	}
}

static bool js_is_identifier(JSString *name)
{
	for (int i = 0; i < name->len;) {
		int is_first = !i, c = string_getc(name, &i);

		if (is_first ? !lre_js_is_ident_first(c) : !lre_js_is_ident_next(c))
			return false;
	}
	return true;
}

/* Whether @name is @method, or ends in a dot and @method. */
static bool js_names_method(JSString *name, JSString *method)
{
	int start = name->len - method->len;

	if (start < 0 || (start && string_get(name, start - 1) != '.'))
		return false;
	for (int i = 0; i < method->len; i++) {
		if (string_get(name, start + i) != string_get(method, i))
			return false;
	}
	return true;
}

/* "Type.name [as method]", less what is unknown or would be said twice. */
static void js_write_method_call(StringBuffer *b, const union js_trace_frame *frame,
				 JSValueConst name)
{
	JSValue type = js_frame_type_name(b->ctx, frame),
		method = js_frame_method_name(b->ctx, frame);
	JSString *text = JS_IsNull(name) ? NULL : JS_VALUE_GET_STRING(name);

	if (!JS_IsNull(type) && !JS_IsEmptyString(type) &&
	    (!text || (js_is_identifier(text) && !js_string_eq(text, JS_VALUE_GET_STRING(type))))) {
		string_buffer_concat_value(b, type);
		string_buffer_putc8(b, '.');
	}
	js_write_name(b, text ? name : method);
	if (text && !JS_IsNull(method) && !js_names_method(text, JS_VALUE_GET_STRING(method))) {
		string_buffer_puts8(b, " [as ");
		string_buffer_concat_value(b, method);
		string_buffer_putc8(b, ']');
	}
	JS_FreeValue(b->ctx, type);
	JS_FreeValue(b->ctx, method);
}

/* Returns false if nothing is known to say before the place. */
static bool js_write_callee(StringBuffer *b, const union js_trace_frame *frame, JSValueConst name)
{
	if (js_frame_flags(frame) & JS_TRACE_IS_CONSTRUCTOR) {
		string_buffer_puts8(b, "new ");
		js_write_name(b, name);
	} else if (!js_frame_is_toplevel(b->ctx, frame)) {
		js_write_method_call(b, frame, name);
	} else if (!JS_IsNull(name)) {
		js_write_name(b, name);
	} else {
		return false;
	}
	return true;
}

static void js_write_frame(StringBuffer *b, const union js_trace_frame *frame)
{
	JSValue name = js_frame_function_name(b->ctx, frame);

	if (js_frame_flags(frame) & JS_TRACE_IS_ASYNC)
		string_buffer_puts8(b, "async ");
	if (JS_VALUE_GET_TAG(frame->combinator.kind) == JS_TAG_INT) {
		string_buffer_puts8(b, "async Promise.");
		js_write_name(b, name);
		string_buffer_puts8(b, " (index");
		js_write_number(b, ' ', JS_VALUE_GET_INT(frame->combinator.index));
		string_buffer_putc8(b, ')');
	} else if (js_write_callee(b, frame, name)) {
		string_buffer_puts8(b, " (");
		js_write_place(b, frame);
		string_buffer_putc8(b, ')');
	} else {
		js_write_place(b, frame);
	}
	JS_FreeValue(b->ctx, name);
}

static JSValue js_format_trace(JSContext *ctx, const JSObject *trace)
{
	const JSValue *values = trace->u.array.u.values;
	StringBuffer b;

	string_buffer_init(ctx, &b, 64 + 24 * min_uint32(trace->u.array.count, 64));
	if (JS_IsUndefined(values[JS_TRACE_NAME]))
		string_buffer_puts8(&b, "Error");
	else
		string_buffer_concat_value(&b, values[JS_TRACE_NAME]);
	if (!JS_IsUndefined(values[JS_TRACE_MESSAGE]) &&
	    !JS_IsEmptyString(values[JS_TRACE_MESSAGE])) {
		if (b.len)
			string_buffer_puts8(&b, ": ");
		string_buffer_concat_value(&b, values[JS_TRACE_MESSAGE]);
	}
	for (uint32_t i = JS_TRACE_FRAMES; i < trace->u.array.count; i += JS_TRACE_FRAME_VALUES) {
		/* Looking up a frame's names may drop the exception of an earlier failure. */
		if (string_buffer_puts8(&b, "\n    at "))
			break;
		js_write_frame(&b, (const union js_trace_frame *)&values[i]);
	}
	return string_buffer_end(&b);
}
