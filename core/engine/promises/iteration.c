/* Closing an iterator from asynchronous code. */

/* iter_obj next exception: close the iterator, wait, and throw the exception
   again whatever came of that */
static void emit_async_iterator_throw(JSParseState *s)
{
	int label_closed, label_no_return;

	emit_op(s, OP_nip);
	emit_op(s, OP_swap);
	label_closed = emit_goto(s, OP_catch, -1);
	emit_op(s, OP_dup2);
	emit_op(s, OP_drop);
	/* exception iter_obj catch_offset iter_obj; each path ends in the handler */
	emit_op(s, OP_get_field2);
	emit_atom(s, JS_ATOM_return);
	emit_op(s, OP_dup);
	emit_op(s, OP_is_undefined_or_null);
	label_no_return = emit_goto(s, OP_if_true, -1);
	emit_op(s, OP_call_method);
	emit_u16(s, 0);
	emit_op(s, OP_await);
	emit_op(s, OP_throw);
	emit_label(s, label_no_return);
	emit_op(s, OP_throw);

	emit_label(s, label_closed);
	emit_op(s, OP_drop);
	emit_op(s, OP_drop);
	emit_op(s, OP_throw);
}

static JSValue js_async_from_sync_iterator_close(JSContext *ctx, JSValueConst this_val, int argc,
						 JSValueConst *argv, int magic,
						 JSValueConst *func_data)
{
	JS_Throw(ctx, js_dup(argv[0]));
	JS_IteratorClose(ctx, func_data[0], true);
	return JS_EXCEPTION;
}
