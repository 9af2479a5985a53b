/* The methods and iterators of Map and Set. */

static force_inline struct js_table *js_table_of(JSContext *ctx, JSValueConst value, int is_set)
{
	if (likely(JS_IsObject(value) &&
		   JS_VALUE_GET_OBJ(value)->class_id == JS_CLASS_MAP + is_set))
		return JS_VALUE_GET_OBJ(value)->u.opaque;
	JS_ThrowTypeErrorInvalidClass(ctx, JS_CLASS_MAP + is_set);
	return NULL;
}

/* The table of the receiver, with the first argument as its *@key. NULL if it has thrown. */
static force_inline struct js_table *table_and_key(JSContext *ctx, JSValueConst this_val,
						   int is_set, JSValueConst *argv,
						   JSValueConst *key)
{
	struct js_table *table = js_table_of(ctx, this_val, is_set);

	*key = table ? js_table_key(ctx, argv[0]) : JS_EXCEPTION;
	return JS_IsException(*key) ? NULL : table;
}

static JSValue js_collection_get(JSContext *ctx, JSValueConst this_val, int argc,
				 JSValueConst *argv, int is_set)
{
	JSValueConst key;
	struct js_table *table = table_and_key(ctx, this_val, false, argv, &key);
	struct js_table_entry *entry;

	if (!table)
		return JS_EXCEPTION;
	entry = js_table_find(ctx, table, key);
	return entry ? js_dup(entry->value) : JS_UNDEFINED;
}

static JSValue js_collection_has(JSContext *ctx, JSValueConst this_val, int argc,
				 JSValueConst *argv, int is_set)
{
	JSValueConst key;
	struct js_table *table = table_and_key(ctx, this_val, is_set, argv, &key);

	return table ? js_bool(js_table_find(ctx, table, key)) : JS_EXCEPTION;
}

static JSValue js_collection_set(JSContext *ctx, JSValueConst this_val, int argc,
				 JSValueConst *argv, int is_set)
{
	JSValueConst key;
	struct js_table *table = table_and_key(ctx, this_val, is_set, argv, &key);
	struct js_table_entry *entry = table ? js_table_add(ctx, table, key) : NULL;

	if (!entry)
		return JS_EXCEPTION;
	if (!is_set)
		set_value(ctx, &entry->value, js_dup(argv[1]));
	return js_dup(this_val);
}

static JSValue js_collection_get_or_insert(JSContext *ctx, JSValueConst this_val, int argc,
					   JSValueConst *argv, int is_computed)
{
	JSValueConst key;
	struct js_table *table = table_and_key(ctx, this_val, false, argv, &key);
	struct js_table_entry *entry;
	JSValue value;

	if (!table || (is_computed && check_function(ctx, argv[1])))
		return JS_EXCEPTION;
	entry = js_table_find(ctx, table, key);
	if (entry)
		return js_dup(entry->value);
	value = is_computed ? JS_Call(ctx, argv[1], JS_UNDEFINED, 1, &key) : js_dup(argv[1]);
	entry = JS_IsException(value) ? NULL : js_table_add(ctx, table, key);
	if (!entry) {
		JS_FreeValue(ctx, value);
		return JS_EXCEPTION;
	}
	set_value(ctx, &entry->value, js_dup(value));
	return value;
}

static JSValue js_collection_delete(JSContext *ctx, JSValueConst this_val, int argc,
				    JSValueConst *argv, int is_set)
{
	JSValueConst key;
	struct js_table *table = table_and_key(ctx, this_val, is_set, argv, &key);

	return table ? js_bool(js_table_delete(ctx, table, key)) : JS_EXCEPTION;
}

static JSValue js_collection_clear(JSContext *ctx, JSValueConst this_val, int argc,
				   JSValueConst *argv, int is_set)
{
	struct js_table *table = js_table_of(ctx, this_val, is_set);

	if (!table)
		return JS_EXCEPTION;
	js_table_clear(ctx->rt, table);
	return JS_UNDEFINED;
}

static JSValue js_collection_size(JSContext *ctx, JSValueConst this_val, int is_set)
{
	struct js_table *table = js_table_of(ctx, this_val, is_set);

	return table ? js_int32(table->count) : JS_EXCEPTION;
}

static int js_table_visit(JSContext *ctx, struct js_table *table,
			  int (*visit)(JSContext *ctx, JSValueConst key, JSValueConst value,
				       void *arg),
			  void *arg)
{
	/* Not on the stack, which may be given up while the table lives on. */
	struct js_table_cursor *cursor = js_mallocz(ctx, sizeof(*cursor));
	struct js_table_entry *entry;
	int result = 0;

	if (!cursor)
		return -1;
	while (!result && (entry = js_table_step(table, cursor))) {
		JSValue key = js_dup(entry->key), value = js_dup(entry->value);

		result = visit(ctx, key, value, arg);
		JS_FreeValue(ctx, key);
		JS_FreeValue(ctx, value);
	}
	js_table_detach(cursor);
	js_free(ctx, cursor);
	return result;
}

struct for_each_call {
	JSValueConst function, receiver, collection;
	bool is_set;
};

static int call_for_entry(JSContext *ctx, JSValueConst key, JSValueConst value, void *arg)
{
	struct for_each_call *call = arg;
	JSValueConst args[] = { call->is_set ? key : value, key, call->collection };

	return -check_exception_free(ctx, JS_Call(ctx, call->function, call->receiver, 3, args));
}

static JSValue js_collection_for_each(JSContext *ctx, JSValueConst this_val, int argc,
				      JSValueConst *argv, int is_set)
{
	struct for_each_call call = { argv[0], argc > 1 ? argv[1] : JS_UNDEFINED, this_val,
				      is_set };
	struct js_table *table = js_table_of(ctx, this_val, is_set);

	if (!table || check_function(ctx, argv[0]) ||
	    js_table_visit(ctx, table, call_for_entry, &call))
		return JS_EXCEPTION;
	return JS_UNDEFINED;
}

static void js_collection_finalizer(JSRuntime *rt, JSValueConst collection)
{
	struct js_table *table = JS_VALUE_GET_OBJ(collection)->u.opaque;

	if (!table)
		return;
	/* This also detaches the iterators, which the collector may free later. */
	js_table_clear(rt, table);
	js_free_rt(rt, table);
}

static void js_collection_mark(JSRuntime *rt, JSValueConst collection, JS_MarkFunc *mark)
{
	struct js_table *table = JS_VALUE_GET_OBJ(collection)->u.opaque;

	for (uint32_t i = 0; table && i < table->used; i++) {
		JS_MarkValue(rt, table->entries[i].key, mark);
		JS_MarkValue(rt, table->entries[i].value, mark);
	}
}

struct js_map_iterator {
	JSValue collection; /* undefined once it has ended */
	struct js_table_cursor cursor;
	JSIteratorKindEnum kind;
};

static JSValue js_create_map_iterator(JSContext *ctx, JSValueConst this_val, int argc,
				      JSValueConst *argv, int magic)
{
	struct js_table *table = js_table_of(ctx, this_val, magic & MAGIC_SET);
	struct js_map_iterator *iterator;
	JSValue object;

	if (!table)
		return JS_EXCEPTION;
	object = JS_NewObjectClass(ctx, JS_CLASS_MAP_ITERATOR + (magic & MAGIC_SET));
	iterator = JS_IsException(object) ? NULL : js_malloc(ctx, sizeof(*iterator));
	if (!iterator) {
		JS_FreeValue(ctx, object);
		return JS_EXCEPTION;
	}
	iterator->collection = js_dup(this_val);
	iterator->kind = magic >> 2;
	iterator->cursor = (struct js_table_cursor){ 0 };
	JS_SetOpaqueInternal(object, iterator);
	return object;
}

static JSValue js_map_iterator_next(JSContext *ctx, JSValueConst this_val, int argc,
				    JSValueConst *argv, int *done, int is_set)
{
	struct js_map_iterator *iterator =
		JS_GetOpaque2(ctx, this_val, JS_CLASS_MAP_ITERATOR + is_set);
	struct js_table_entry *entry = NULL;
	JSValueConst pair[2];

	*done = false;
	if (!iterator)
		return JS_EXCEPTION;
	if (JS_IsObject(iterator->collection))
		entry = js_table_step(JS_VALUE_GET_OBJ(iterator->collection)->u.opaque,
				      &iterator->cursor);
	if (!entry) {
		js_table_detach(&iterator->cursor);
		set_value(ctx, &iterator->collection, JS_UNDEFINED);
		*done = true;
		return JS_UNDEFINED;
	}
	pair[0] = entry->key;
	pair[1] = is_set ? entry->key : entry->value;
	if (iterator->kind == JS_ITERATOR_KIND_KEY_AND_VALUE)
		return js_create_array(ctx, 2, pair);
	return js_dup(pair[iterator->kind == JS_ITERATOR_KIND_VALUE]);
}

static void js_map_iterator_finalizer(JSRuntime *rt, JSValueConst object)
{
	struct js_map_iterator *iterator = JS_VALUE_GET_OBJ(object)->u.opaque;

	if (!iterator)
		return;
	js_table_detach(&iterator->cursor);
	JS_FreeValueRT(rt, iterator->collection);
	js_free_rt(rt, iterator);
}

static void js_map_iterator_mark(JSRuntime *rt, JSValueConst object, JS_MarkFunc *mark)
{
	struct js_map_iterator *iterator = JS_VALUE_GET_OBJ(object)->u.opaque;

	if (iterator)
		JS_MarkValue(rt, iterator->collection, mark);
}
