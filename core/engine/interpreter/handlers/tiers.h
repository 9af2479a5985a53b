/* The interpreter's side of watching a warm function, and of handing a frame over (jit/tiers.h). */

{
enter_warm:
	if (b->tier == JS_TIER_NATIVE) {
		native = js_native_body(b);
		ret_val = JS_UNDEFINED;
		goto run_native;
	}
warm_up:
	js_warm_up(rt, b);
	handlers = dispatch_tables[b->tier];
	BREAK;

/* Every opcode of a warm function leads here. */
watch:
	native = js_watch(sf, pc, sp);
	ret_val = JS_UNDEFINED;
	if (native)
		goto run_native;
	handlers = dispatch_tables[b->tier];
run_plain_opcode:
	goto *dispatch_tables[JS_TIER_COLD][js_plain_opcode(*pc)];

stepped:
	return JS_UNDEFINED;

/* The frame has been popped. */
return_to_native:
	native = sf->resume;
	sf = sf->prev_frame;
run_native:
	ret_val = js_run_native(rt, sf, native, ret_val);
	if (!JS_IsException(ret_val) && !JS_VALUE_IS_SAME(ret_val, JS_LEFT_NATIVE))
		return ret_val;
	RESUME_CALLER(rt->current_stack_frame);
	if (JS_IsException(ret_val)) {
		js_native_counts(rt)->exits[JS_EXIT_EXCEPTION]++;
		goto exception;
	}
	BREAK;
}
