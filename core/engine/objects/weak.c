/* Keeping a WeakRef's target, holding unregister tokens, and freeing weak records. */

/* return 'result', which is freed on failure */
static JSValue js_weakref_keep(JSContext *ctx, JSWeakRefData *wrd, JSValue result)
{
	const JSJobHooks *hooks = ctx->rt->job_hooks;

	if (!hooks || !hooks->keep(ctx, wrd->target, &wrd->stamp))
		return result;
	JS_FreeValue(ctx, result);
	return JS_EXCEPTION;
}

/* the entries, of all registries, that have this unregister token */
static struct list_head *js_finrec_find_token(JSRuntime *rt, JSValueConst token)
{
	JSWeakRefRecord *wr = *js_weak_records(rt, token);

	while (wr && (wr->kind != JS_WEAK_REF_KIND_UNREGISTER_TOKEN ||
		      wr->target != JS_VALUE_GET_PTR(token)))
		wr = wr->next_weak_ref;
	return wr ? wr->u.token_entries : NULL;
}

static struct list_head *js_finrec_add_token(JSContext *ctx, JSValueConst token)
{
	struct {
		JSWeakRefRecord record; /* must come first */
		struct list_head entries;
	} *p = js_malloc(ctx, sizeof(*p));

	if (!p)
		return NULL;
	init_list_head(&p->entries);
	p->record.kind = JS_WEAK_REF_KIND_UNREGISTER_TOKEN;
	p->record.u.token_entries = &p->entries;
	js_add_weak_record(ctx->rt, token, &p->record);
	return &p->entries;
}

/* The value may be a symbol that is the key of another record, and so on, so the
   outermost call frees them all. */
static void free_weak_map_record(JSRuntime *rt, JSMapRecord *mr)
{
	bool is_nested = !list_empty(&rt->dead_map_records);

	list_add_tail(&mr->link, &rt->dead_map_records);
	while (!is_nested && !list_empty(&rt->dead_map_records)) {
		mr = list_entry(rt->dead_map_records.next, JSMapRecord, link);
		JS_FreeValueRT(rt, mr->value);
		list_del(&mr->link);
		js_free_rt(rt, mr);
	}
}
