/* What the engine leaves to the host: waiters, locales, dates, sorting and seeds. */

bool JS_IsCompiling(JSRuntime *rt)
{
	return rt->in_compiler;
}

void JS_SetAtomicsHooks(JSRuntime *rt, const JSAtomicsHooks *hooks)
{
	rt->atomics_hooks = hooks;
}

void JS_SetLocaleHook(JSRuntime *rt, JSLocaleHook *hook)
{
	rt->locale_hook = hook;
}

static JSValue js_locale_method(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv,
				int method)
{
	if (!ctx->rt->locale_hook)
		return JS_ThrowTypeError(ctx, "no locale data");
	return ctx->rt->locale_hook(ctx, this_val, argc, argv, method);
}

void JS_SetSortFuncs(JSRuntime *rt, JSSortFunc *for_arrays, JSSortFunc *for_typed_arrays)
{
	rt->sort_array = for_arrays;
	rt->sort_typed_array = for_typed_arrays;
}

/* the indices below 'count' in sorted order, or NULL if out of memory */
static uint32_t *js_sorted_indices(JSContext *ctx, JSSortFunc *sort, size_t count,
				   JSSortCompare *compare, void *opaque)
{
	uint32_t *order;
	size_t i;

	if (count > UINT32_MAX) {
		JS_ThrowOutOfMemory(ctx);
		return NULL;
	}
	order = js_malloc(ctx, (count + count / 2 + 1) * sizeof(*order));
	if (!order)
		return NULL;
	for (i = 0; i < count; i++)
		order[i] = i;
	sort(order, count, order + count, compare, opaque);
	return order;
}

void JS_SetDateHooks(JSRuntime *rt, const JSDateHooks *hooks)
{
	rt->date_hooks = hooks;
}

/* local time minus UTC, in ms */
static int js_local_offset(JSContext *ctx, double time, bool is_local)
{
	const JSDateHooks *hooks = ctx->rt->date_hooks;

	/* no offset would bring such a time into range */
	if (!hooks || !(fabs(time) <= 8.64e15 + 86400000))
		return 0;
	return hooks->local_offset(time, is_local) * 1000;
}

int JS_PollInterrupt(JSContext *ctx)
{
	return js_poll_interrupts(ctx) ? -1 : 0;
}
