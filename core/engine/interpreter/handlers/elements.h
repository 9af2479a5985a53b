/* The interpreter's handlers for elements and for iteration. */

HANDLER(OP_get_array_el)
{
	JSValue element;

	sp--;
	if (unlikely(!js_quick_element(ctx, sp[-1], sp[0], &element))) {
		sf->cur_pc = pc;
		element = js_get_element(ctx, sp[-1], sp[0]);
		if (unlikely(JS_IsException(element)))
			goto exception;
	}
	js_replace(rt, &sp[-1], element);
	BREAK;
}

HANDLER(OP_get_array_el2)
{
	JSValue element;

	if (unlikely(!js_quick_element(ctx, sp[-2], sp[-1], &element))) {
		sf->cur_pc = pc;
		element = js_get_element(ctx, sp[-2], sp[-1]);
		if (unlikely(JS_IsException(element))) {
			sp--;
			goto exception;
		}
	}
	sp[-1] = element;
	BREAK;
}

HANDLER(OP_put_array_el)
{
	sp -= 2;
	if (unlikely(!js_quick_store(ctx, rt, sp[-1], sp[0], sp[1]))) {
		sf->cur_pc = pc;
		if (unlikely(js_put_element(ctx, sp[-1], sp[0], sp[1]) < 0))
			goto exception;
	}
	js_release(rt, *--sp);
	BREAK;
}

HANDLER(OP_append)
{
	sf->cur_pc = pc;
	if (js_spread(ctx, sp[-3], &sp[-2], sp[-1]))
		goto exception;
	js_release(rt, *--sp);
	BREAK;
}

HANDLER(OP_for_of_start)
{
	if (js_iterates_plainly(ctx, sp[-1])) {
		sp[0] = JS_ARRAY_CURSOR(0);
	} else {
		sf->cur_pc = pc;
		if (js_for_of_start(ctx, sp, false))
			goto exception;
	}
	sp[1] = JS_NewCatchOffset(ctx, 0);
	sp += 2;
	BREAK;
}

HANDLER(OP_iterator_close)
{
	/* The catch offset goes first, so that an exception does not close the iterator again. */
	sp--;
	sf->cur_pc = pc;
	if (js_close_record(ctx, sp - 2, false))
		goto exception;
	sp -= 2;
	js_release(rt, sp[0]);
	js_release(rt, sp[1]);
	BREAK;
}
