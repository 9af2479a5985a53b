/* The weak references to objects, in a hash table by their target. */

#define JS_WEAK_TABLE_MIN_SIZE 8

static JSWeakRefRecord **js_weak_bucket(struct js_weak_table *table, const void *target)
{
	if (!table->buckets)
		return &table->only_bucket;
	return &table->buckets[((uintptr_t)target * 0x9e3779b97f4a7c15 >> 32) & table->mask];
}

static JSWeakRefRecord **js_weak_records(JSRuntime *rt, JSValueConst target)
{
	if (JS_IsObject(target))
		return js_weak_bucket(&rt->weak_table, JS_VALUE_GET_OBJ(target));
	assert(JS_IsSymbol(target));
	return js_symbol_weak_refs(JS_VALUE_GET_PTR(target));
}

static void js_push_weak_record(JSWeakRefRecord **list, JSWeakRefRecord *record)
{
	record->next_weak_ref = *list;
	record->link = list;
	if (*list)
		(*list)->link = &record->next_weak_ref;
	*list = record;
}

static void js_remove_weak_record(JSWeakRefRecord *record)
{
	*record->link = record->next_weak_ref;
	if (record->next_weak_ref)
		record->next_weak_ref->link = record->link;
}

/* Each record moves twice, which leaves those of one target in the order that they had. */
static void js_resize_weak_table(JSRuntime *rt)
{
	struct js_weak_table *table = &rt->weak_table;
	JSWeakRefRecord **old = table->buckets ?: &table->only_bucket, **buckets;
	JSWeakRefRecord *all = NULL, *record;
	size_t count = 0, size = JS_WEAK_TABLE_MIN_SIZE;

	for (size_t i = 0; i <= table->mask; i++) {
		for (; (record = old[i]); count++) {
			old[i] = record->next_weak_ref;
			js_push_weak_record(&all, record);
		}
	}
	while (size < 2 * count)
		size *= 2;
	buckets = js_mallocz_rt(rt, size * sizeof(*buckets));
	if (buckets) {
		js_free_rt(rt, table->buckets);
		table->buckets = buckets;
		table->mask = size - 1;
	}
	table->added = buckets ? count : 0;
	while ((record = all)) {
		all = record->next_weak_ref;
		js_push_weak_record(js_weak_bucket(table, record->target), record);
	}
}

static void js_add_weak_record(JSRuntime *rt, JSValueConst target, JSWeakRefRecord *record)
{
	struct js_weak_table *table = &rt->weak_table;

	if (JS_IsObject(target)) {
		JS_VALUE_GET_OBJ(target)->has_weak_records = true;
		if (++table->added > (table->mask | (JS_WEAK_TABLE_MIN_SIZE - 1)))
			js_resize_weak_table(rt);
	}
	record->target = JS_VALUE_GET_PTR(target);
	js_push_weak_record(js_weak_records(rt, target), record);
}

static void js_reset_weak_records(JSRuntime *rt, JSObject *target)
{
	JSWeakRefRecord **link = js_weak_bucket(&rt->weak_table, target), *record;
	JSWeakRefRecord *own = NULL, **end = &own;

	while ((record = *link)) {
		if (record->target == target) {
			js_remove_weak_record(record);
			*end = record;
			end = &record->next_weak_ref;
		} else {
			link = &record->next_weak_ref;
		}
	}
	*end = NULL;
	reset_weak_ref(rt, &own);
}

static void js_mark_weak_values(JSRuntime *rt, JSObject *key, JS_MarkFunc *mark)
{
	JSWeakRefRecord *record = *js_weak_bucket(&rt->weak_table, key);

	for (; record; record = record->next_weak_ref) {
		if (record->target == key && record->kind == JS_WEAK_REF_KIND_MAP)
			JS_MarkValue(rt, record->u.map_record->value, mark);
	}
}

static void js_weak_map_mark(JSRuntime *rt, JSValueConst map, JS_MarkFunc *mark)
{
	JSMapState *state = JS_VALUE_GET_OBJ(map)->u.map_state;
	struct list_head *link;

	if (!state || !state->has_symbol_keys)
		return;
	list_for_each(link, &state->records) {
		JSMapRecord *record = list_entry(link, JSMapRecord, link);

		if (JS_IsSymbol(record->key))
			JS_MarkValue(rt, record->value, mark);
	}
}
