/* Deciding when a function is watched and compiled, and entering and freeing its native code. */

/* Calls and turns of loops before a function is watched. */
#define JIT_WARM_UP 400
/* A runtime lets that pass so many times, so that a first answer does not wait for the compiler. */
#define JIT_POSTPONEMENTS 1024
/* An exit from an inlined call teaches only the callee, so it counts after so many compiles. */
#define JIT_COMPILES_FOR_CALLEES 4

/* Compiling an instruction takes about as long as watching it so often. */
#define JIT_DEBT_PER_INSTRUCTION 24
/* The same for what every compile costs, as a number of instructions. */
#define JIT_FIXED_INSTRUCTIONS 16
/* Past so many compiles, the debt for the next doubles each time. */
#define JIT_USUAL_COMPILES 6

/* So many frames are searched for one that may return into old code. */
#define JIT_FRAMES_SEARCHED 4096

static void *jit_allocate(JSRuntime *rt, size_t size)
{
	void *block = js_backend_realloc(rt, NULL, size);

	return block ? memset(block, 0, size) : NULL;
}

static void js_init_tier(JSRuntime *rt, JSFunctionBytecode *b)
{
	b->tier = JS_TIER_COLD;
	b->heat = js_native_mode(rt) > JS_NATIVE_ON ? 0 : JIT_WARM_UP;
	b->warm = NULL;
}

static void jit_set_tier(JSRuntime *rt, JSFunctionBytecode *b, enum js_tier tier)
{
	b->tier = tier;
	b->warm->entry = tier == JS_TIER_NATIVE ? b->entry : rt->tiers.slow_entry;
}

static force_inline void js_forget_closure(JSFunctionBytecode *b, JSObject *func)
{
	if (!b->is_stub && b->warm &&
	    unlikely(JS_VALUE_IS_SAME(b->warm->closure, JS_MKPTR(JS_TAG_OBJECT, func)))) {
		b->warm->closure = JS_EXCEPTION;
		b->warm->has_many_closures = true;
	}
}

static no_inline void js_warm_up(JSRuntime *rt, JSFunctionBytecode *b)
{
	b->heat = INT32_MAX;
	if (b->tier != JS_TIER_COLD || js_native_mode(rt) == JS_NATIVE_OFF)
		return;
	if (js_native_mode(rt) == JS_NATIVE_ON && rt->tiers.postponements < JIT_POSTPONEMENTS) {
		rt->tiers.postponements++;
		b->heat = JIT_WARM_UP;
		return;
	}
	if (!b->warm) {
		b->warm = jit_new_hints(rt, b);
		if (!b->warm)
			return;
		if (!rt->tiers.warm.next)
			init_list_head(&rt->tiers.warm);
		list_add(&b->warm->link, &rt->tiers.warm);
		b->warm->function = b;
	}
	jit_set_tier(rt, b, JS_TIER_WATCHED);
}

static force_inline void js_heat(JSRuntime *rt, JSFunctionBytecode *b)
{
	if (unlikely(--b->heat < 0))
		js_warm_up(rt, b);
}

static bool jit_is_due(JSRuntime *rt, const JSWarmCode *warm)
{
	uint64_t price = JIT_DEBT_PER_INSTRUCTION * (warm->seen + JIT_FIXED_INSTRUCTIONS);
	enum js_native_mode mode = js_native_mode(rt);

	if (unlikely(mode != JS_NATIVE_ON))
		price = warm->compiles ? 1 + warm->seen / 4 : mode == JS_NATIVE_EARLY;
	price *= min_int(warm->compiles + 1, JIT_USUAL_COMPILES);
	return warm->debt >= price << min_int(max_int(warm->compiles - JIT_USUAL_COMPILES, 0), 16);
}

static void jit_free_code(JSRuntime *rt, struct jit_code *code)
{
	while (code) {
		struct jit_code *older = code->older;

		if (code->text)
			js_native_free(rt, code->text);
		js_free_rt(rt, code);
		code = older;
	}
}

/* @sf itself is in the interpreter, and a suspended frame has no address of native code. */
static bool jit_may_be_running(JSRuntime *rt, const JSStackFrame *sf)
{
	const JSStackFrame *caller = sf->prev_frame;

	for (int i = 0; caller && caller->code != sf->code && i < JIT_FRAMES_SEARCHED; i++)
		caller = caller->prev_frame;
	return caller || rt->tiers.saved_stacks;
}

static no_inline void jit_compile_frame(JSRuntime *rt, JSStackFrame *sf, uint32_t offset,
					JSValue *sp)
{
	JSFunctionBytecode *b = sf->code;
	JSWarmCode *warm = b->warm;
	struct jit_code *code;

	jit_settle_hints(rt, b);
	code = jit_compile(sf, offset, sp);
	warm->debt = 0;
	warm->compiles++;
	/* So that a build which is not preempted by a signal polls soon. */
	rt->interrupt_counter = 0;
	if (code) {
		code->older = warm->code;
		warm->code = code;
		warm->body = code->body;
		b->entry = code->entry;
		js_native_counts(rt)->functions++;
	}
	if (!warm->code) {
		jit_set_tier(rt, b, JS_TIER_COLD);
		b->heat = JIT_WARM_UP << min_int(warm->compiles + 2, 16);
		return;
	}
	jit_set_tier(rt, b, JS_TIER_NATIVE);
	if (warm->code->older && !jit_may_be_running(rt, sf)) {
		code = warm->code->older;
		warm->code->older = NULL;
		jit_free_code(rt, code);
	}
}

/* Where the code can go on with @sf, which is at @offset; NULL unless all that it assumes there holds. */
static force_inline void *jit_find_entry(const struct jit_code *code, JSStackFrame *sf,
					 uint32_t offset, const JSValue *sp)
{
	const struct jit_entry *entry = code->entries;
	const JSValue *locals = js_frame_locals(sf);

	for (uint32_t count = code->entry_count; count > 1; count -= count / 2) {
		if (entry[count / 2].offset <= offset)
			entry += count / 2;
	}
	if (entry->offset != offset || locals + sf->code->var_count + entry->depth != sp ||
	    (code->is_for_one_closure && !JS_VALUE_IS_SAME(sf->cur_func, sf->code->warm->closure)))
		return NULL;
	for (int i = 0; i < entry->check_count; i++) {
		const struct jit_check *check = &code->checks[entry->first_check + i];

		if (!(jit_type_of(locals[check->slot]) & check->types))
			return NULL;
	}
	return entry->address;
}

static no_inline void *js_watch(JSStackFrame *sf, const uint8_t *pc, JSValue *sp)
{
	JSFunctionBytecode *b = sf->code;
	uint32_t offset = pc - b->byte_code_buf;
	JSRuntime *rt = b->realm->rt;
	JSWarmCode *warm = b->warm;

	if (warm->hints[offset].flags & JIT_ENTRY)
		jit_observe_frame(sf);
	/* The instruction that native code has just refused is the interpreter's. */
	if ((warm->hints[offset].flags & JIT_ENTRY) && !rt->tiers.has_just_left) {
		void *address;

		if (jit_is_due(rt, warm))
			jit_compile_frame(rt, sf, offset, sp);
		address = warm->code ? jit_find_entry(warm->code, sf, offset, sp) : NULL;
		if (address)
			return address;
	}
	rt->tiers.has_just_left = false;
	warm->debt += warm->debt < UINT32_MAX;
	jit_observe(sf, pc, sp);
	return NULL;
}

static void jit_note_exit(JSRuntime *rt, JSFunctionBytecode *b, uint32_t offset,
			  enum js_native_exit reason, bool is_inlined)
{
	union jit_hint *hint = &b->warm->hints[offset];

	js_native_counts(rt)->exits[reason]++;
	rt->tiers.has_just_left = true;
	/* At the start, it is the function itself that is another. */
	if (reason != JS_EXIT_UNSEEN && (offset || reason != JS_EXIT_CALLEE) &&
	    (!is_inlined || b->warm->compiles >= JIT_COMPILES_FOR_CALLEES))
		hint->flags |= JIT_LEFT;
	if (!is_inlined && (reason == JS_EXIT_OVERFLOW || reason == JS_EXIT_BOUNDS) &&
	    !(hint->flags & JIT_UNUSUAL))
		hint->flags |= JIT_UNUSUAL | JIT_LEARNED;
	/* Native callers then send the next call through js_watch(). */
	if (jit_is_due(rt, b->warm))
		jit_set_tier(rt, b, JS_TIER_WATCHED);
}

static force_inline JSValue js_run_native(JSRuntime *rt, JSStackFrame *sf, void *address,
					  JSValue value)
{
	return rt->tiers.stubs->run(sf, rt, value, address);
}

static force_inline void *js_native_body(const JSFunctionBytecode *b)
{
	return b->warm->body;
}

static force_inline JSValue jit_run_to_end(JSRuntime *rt, JSStackFrame *sf, void *address)
{
	JSValue result = js_run_native(rt, sf, address, JS_UNDEFINED);

	if (unlikely(JS_IsException(result))) {
		js_native_counts(rt)->exits[JS_EXIT_EXCEPTION]++;
		return js_interpret(rt->current_stack_frame, JS_START_THROWING);
	}
	if (unlikely(JS_VALUE_IS_SAME(result, JS_LEFT_NATIVE)))
		return js_interpret(rt->current_stack_frame, JS_START_RUNNING);
	return result;
}

static force_inline JSValue js_run_new_frame(JSRuntime *rt, JSStackFrame *sf)
{
	JSFunctionBytecode *b = sf->code;

	if (b->tier == JS_TIER_NATIVE)
		return jit_run_to_end(rt, sf, js_native_body(b));
	js_heat(rt, b);
	sf->cur_sp = js_frame_locals(sf) + b->var_count;
	return js_interpret(sf, JS_START_RUNNING);
}

static force_inline JSValue js_resume_frame(JSRuntime *rt, JSStackFrame *sf, bool is_throwing)
{
	JSFunctionBytecode *b = sf->code;

	if (b->tier == JS_TIER_NATIVE && !is_throwing) {
		void *address = jit_find_entry(b->warm->code, sf, sf->cur_pc - b->byte_code_buf,
					       sf->cur_sp);

		if (address)
			return jit_run_to_end(rt, sf, address);
	}
	js_heat(rt, b);
	return js_interpret(sf, is_throwing ? JS_START_THROWING : JS_START_RUNNING);
}

static void js_mark_tier(JSRuntime *rt, JSFunctionBytecode *b, JS_MarkFunc *mark)
{
	const JSWarmCode *warm = b->warm;

	if (!warm)
		return;
	for (uint32_t i = 1; i < warm->sighting_count; i++) {
		if (warm->sightings[i].is_value)
			JS_MarkValue(rt, (JSValue){ warm->sightings[i].what }, mark);
	}
}

static void js_free_tier(JSRuntime *rt, JSFunctionBytecode *b)
{
	JSWarmCode *warm = b->warm;

	if (!warm)
		return;
	js_init_tier(rt, b);
	list_del(&warm->link);
	for (uint32_t i = 1; i < warm->sighting_count; i++) {
		if (warm->sightings[i].is_value)
			JS_FreeValueRT(rt, (JSValue){ warm->sightings[i].what });
	}
	jit_free_code(rt, warm->code);
	js_free_rt(rt, warm->sightings);
	js_free_rt(rt, warm);
}

static void js_free_tiers(JSRuntime *rt)
{
	/* A nested run has set frames aside. */
	if (rt->tiers.saved_stacks && !rt->in_free)
		return;
	rt->tiers.postponements = 0;
	while (rt->tiers.warm.next && !list_empty(&rt->tiers.warm))
		js_free_tier(rt, list_entry(rt->tiers.warm.next, JSWarmCode, link)->function);
	if (!rt->tiers.stubs)
		return;
	js_native_free(rt, rt->tiers.stubs->text);
	js_free_rt(rt, rt->tiers.stubs);
	rt->tiers.stubs = NULL;
}
