/* error.stack and call sites in the form that V8 gives them. */

void JS_UseOwnErrorStacks(JSContext *ctx)
{
	ctx->own_error_stacks = true;
}

/* An error's name or message if that is a string, or else undefined. No getter
   is called, since errors are made where no script may run. */
static JSValueConst js_peek_error_text(JSValueConst error, JSAtom atom)
{
	JSSlots slots;
	JSShapeProperty *prs;
	JSProperty *pr;
	JSObject *p = JS_VALUE_GET_OBJ(error);

	if (p->class_id == JS_CLASS_DOM_EXCEPTION && p->u.opaque) {
		JS_GetSlots(error, &slots);
		return atom == JS_ATOM_name ? slots.value : slots.message;
	}
	for (; p; p = p->shape->proto) {
		prs = find_own_property(&pr, p, atom);
		if (prs && !(prs->flags & JS_PROP_TMASK))
			return JS_IsString(pr->u.value) ? pr->u.value : JS_UNDEFINED;
	}
	return JS_UNDEFINED;
}

/* "Name: message", then the frames, each of which ends in a newline */
static JSValue js_format_stack(JSContext *ctx, JSValueConst error, DynBuf *frames)
{
	JSValueConst name = js_peek_error_text(error, JS_ATOM_name);
	JSValueConst message = js_peek_error_text(error, JS_ATOM_message);
	StringBuffer b;

	string_buffer_init(ctx, &b, frames->size + 64);
	if (JS_IsUndefined(name))
		string_buffer_puts8(&b, "Error");
	else
		string_buffer_concat_value(&b, name);
	if (!JS_IsUndefined(message) && !JS_IsEmptyString(message)) {
		if (b.len)
			string_buffer_puts8(&b, ": ");
		string_buffer_concat_value(&b, message);
	}
	if (frames->size) {
		string_buffer_putc8(&b, '\n');
		string_buffer_concat_value_free(
			&b, JS_NewStringLen(ctx, (char *)frames->buf, frames->size - 1));
	}
	return string_buffer_end(&b);
}

/* for what a frame does not record; the magic is the tag of the answer */
static JSValue js_callsite_unknown(JSContext *ctx, JSValueConst this_val, int argc,
				   JSValueConst *argv, int magic)
{
	if (!JS_GetOpaque2(ctx, this_val, JS_CLASS_CALL_SITE))
		return JS_EXCEPTION;
	return JS_MKVAL(magic, 0);
}

static JSValue js_callsite_toString(JSContext *ctx, JSValueConst this_val, int argc,
				    JSValueConst *argv)
{
	JSCallSiteData *csd = JS_GetOpaque2(ctx, this_val, JS_CLASS_CALL_SITE);
	StringBuffer b;
	char place[32];

	if (!csd)
		return JS_EXCEPTION;
	string_buffer_init(ctx, &b, 0);
	if (JS_IsString(csd->func_name))
		string_buffer_concat_value(&b, csd->func_name);
	else
		string_buffer_puts8(&b, "<anonymous>");
	if (csd->native) {
		string_buffer_puts8(&b, " (native)");
	} else {
		string_buffer_puts8(&b, " (");
		string_buffer_concat_value(&b, csd->filename);
		snprintf(place, sizeof(place), ":%d:%d)", csd->line_num, csd->col_num);
		string_buffer_puts8(&b, place);
	}
	return string_buffer_end(&b);
}
