/* The table behind a Map or a Set. */

#define TABLE_MIN_CAPACITY 4
/* A string's hash has no more bits. */
#define TABLE_MAX_CAPACITY (1u << JS_STRING_HASH_BITS)

static no_inline JSValueConst convert_table_key(JSContext *ctx, JSValueConst key)
{
	JSString *flat;
	double d;

	if (JS_VALUE_GET_TAG(key) == JS_TAG_STRING_ROPE) {
		flat = js_flatten(ctx, key);
		return flat ? JS_MKPTR(JS_TAG_STRING, flat) : JS_EXCEPTION;
	}
	d = JS_VALUE_GET_FLOAT64(key);
	return d == 0 ? js_int32(0) : js_number(d);
}

static force_inline JSValueConst js_table_key(JSContext *ctx, JSValueConst key)
{
	int tag = JS_VALUE_GET_TAG(key);

	if (unlikely(tag == JS_TAG_STRING_ROPE || JS_TAG_IS_FLOAT64(tag)))
		return convert_table_key(ctx, key);
	return key;
}

static force_inline uint32_t hash_table_key(JSRuntime *rt, JSValueConst key)
{
	JSBigInt *big;

	if (JS_VALUE_GET_TAG(key) == JS_TAG_STRING)
		return js_string_hash(rt, JS_VALUE_GET_STRING(key));
	if (likely(JS_VALUE_GET_TAG(key) != JS_TAG_BIG_INT))
		return js_hash_word(rt, key.bits);
	big = JS_VALUE_GET_PTR(key);
	return js_hash_bytes(rt, big->tab, big->len * sizeof(*big->tab));
}

static inline uint32_t *table_bucket(struct js_table *table, uint32_t hash)
{
	return (uint32_t *)(table->entries + table->capacity) + (hash & (table->capacity - 1));
}

/* For keys with one hash but different bits. */
static no_inline bool same_table_key(JSContext *ctx, JSValueConst a, JSValueConst b)
{
	if (JS_VALUE_GET_TAG(a) == JS_TAG_STRING && JS_VALUE_GET_TAG(b) == JS_TAG_STRING)
		return js_string_eq(JS_VALUE_GET_STRING(a), JS_VALUE_GET_STRING(b));
	return js_same_value_zero(ctx, a, b);
}

/* The link to the entry of @key, or the zero at the end of its chain. The table has a block. */
static force_inline uint32_t *table_link(JSContext *ctx, struct js_table *table, JSValueConst key,
					 uint32_t hash)
{
	uint32_t *link = table_bucket(table, hash);

	while (*link) {
		struct js_table_entry *entry = &table->entries[*link - 1];

		if (JS_VALUE_IS_SAME(entry->key, key) ||
		    (entry->hash == hash && same_table_key(ctx, entry->key, key)))
			break;
		link = &entry->next;
	}
	return link;
}

static force_inline struct js_table_entry *js_table_find(JSContext *ctx, struct js_table *table,
							 JSValueConst key)
{
	uint32_t at = table->count ? *table_link(ctx, table, key, hash_table_key(ctx->rt, key)) : 0;

	return at ? &table->entries[at - 1] : NULL;
}

/* Leaves the chains broken. */
static void close_holes(struct js_table *table)
{
	struct js_table_entry *entries = table->entries;
	uint32_t kept = 0;

	for (uint32_t i = 0; i < table->used; i++) {
		entries[i].next = kept;
		kept += !JS_IsUninitialized(entries[i].key);
	}
	table->cursors_moved = 0;
	for (struct js_table_cursor *cursor = table->cursors; cursor; cursor = cursor->next) {
		cursor->index = cursor->index < table->used ? entries[cursor->index].next : kept;
		table->cursors_moved++;
	}
	for (uint32_t i = 0; i < table->used; i++) {
		if (!JS_IsUninitialized(entries[i].key))
			entries[entries[i].next] = entries[i];
	}
	table->used = kept;
}

static inline void chain_entry(struct js_table *table, uint32_t index)
{
	uint32_t *bucket = table_bucket(table, table->entries[index].hash);

	table->entries[index].next = *bucket;
	*bucket = index + 1;
}

/* Without memory, the table is compacted in the block that it has. */
static no_inline void resize_table(JSRuntime *rt, struct js_table *table, uint32_t capacity)
{
	struct js_table_entry *entries;

	if (table->count < table->used)
		close_holes(table);
	entries =
		js_realloc_rt(rt, table->entries, capacity * (sizeof(*entries) + sizeof(uint32_t)));
	if (entries) {
		table->entries = entries;
		table->capacity = capacity;
	}
	if (table->capacity)
		memset(table_bucket(table, 0), 0, table->capacity * sizeof(uint32_t));
	for (uint32_t i = 0; i < table->used; i++)
		chain_entry(table, i);
}

/* What a compaction costs. The table keeps room in proportion, so that the changes pay for it. */
static inline uint32_t table_load(const struct js_table *table)
{
	return table->count + table->cursors_moved;
}

static no_inline int make_table_room(JSContext *ctx, struct js_table *table)
{
	uint32_t capacity = table->capacity;
	bool is_crowded = table->count >= capacity - capacity / 4;
	bool grows = table_load(table) >= capacity - capacity / 4 && capacity < TABLE_MAX_CAPACITY;

	if (is_crowded && capacity == TABLE_MAX_CAPACITY) {
		JS_ThrowRangeError(ctx, "a Map or Set of over %u entries cannot grow",
				   capacity - capacity / 4);
		return -1;
	}
	resize_table(ctx->rt, table,
		     grows ? max_uint32(2 * capacity, TABLE_MIN_CAPACITY) : capacity);
	if (!is_crowded || table->capacity > capacity)
		return 0;
	JS_ThrowOutOfMemory(ctx);
	return -1;
}

static struct js_table_entry *js_table_add(JSContext *ctx, struct js_table *table, JSValueConst key)
{
	uint32_t hash = hash_table_key(ctx->rt, key);
	uint32_t at = table->count ? *table_link(ctx, table, key, hash) : 0;

	if (at)
		return &table->entries[at - 1];
	if (unlikely(table->used == table->capacity) && make_table_room(ctx, table))
		return NULL;
	at = table->used++;
	table->count++;
	table->entries[at] = (struct js_table_entry){ js_dup(key), JS_UNDEFINED, hash, 0 };
	chain_entry(table, at);
	return &table->entries[at];
}

static bool js_table_delete(JSContext *ctx, struct js_table *table, JSValueConst key)
{
	struct js_table_entry *entry, gone;
	uint32_t *link;

	if (!table->count)
		return false;
	link = table_link(ctx, table, key, hash_table_key(ctx->rt, key));
	if (!*link)
		return false;
	entry = &table->entries[*link - 1];
	gone = *entry;
	*link = gone.next;
	entry->key = JS_UNINITIALIZED;
	entry->value = JS_UNDEFINED;
	entry->next = entry - table->entries + 1;
	table->count--;
	if (table_load(table) < table->capacity / 8 && table->capacity > 4 * TABLE_MIN_CAPACITY)
		resize_table(ctx->rt, table, table->capacity / 4);
	JS_FreeValue(ctx, gone.key);
	JS_FreeValue(ctx, gone.value);
	return true;
}

static void js_table_clear(JSRuntime *rt, struct js_table *table)
{
	struct js_table old = *table;

	while (table->cursors) {
		table->cursors->index = 0;
		js_table_detach(table->cursors);
	}
	*table = (struct js_table){ 0 };
	for (uint32_t i = 0; i < old.used; i++) {
		JS_FreeValueRT(rt, old.entries[i].key);
		JS_FreeValueRT(rt, old.entries[i].value);
	}
	js_free_rt(rt, old.entries);
}

/* A queue or a cache passes the same holes again and again, so each learns where they end. */
static no_inline uint32_t skip_holes(struct js_table *table, uint32_t start)
{
	struct js_table_entry *entries = table->entries;
	uint32_t end = start;

	while (end < table->used && JS_IsUninitialized(entries[end].key))
		end = entries[end].next;
	while (start < end) {
		struct js_table_entry *hole = &entries[start];

		start = hole->next;
		hole->next = end;
	}
	return end;
}

static inline struct js_table_entry *js_table_next(struct js_table *table, uint32_t *index)
{
	uint32_t at = *index;

	if (at < table->used && JS_IsUninitialized(table->entries[at].key))
		at = skip_holes(table, at);
	if (at >= table->used)
		return NULL;
	*index = at + 1;
	return &table->entries[at];
}

static inline struct js_table_entry *js_table_step(struct js_table *table,
						   struct js_table_cursor *cursor)
{
	if (!cursor->link) {
		cursor->next = table->cursors;
		cursor->link = &table->cursors;
		if (cursor->next)
			cursor->next->link = &cursor->next;
		table->cursors = cursor;
	}
	return js_table_next(table, &cursor->index);
}

static void js_table_detach(struct js_table_cursor *cursor)
{
	if (!cursor->link)
		return;
	*cursor->link = cursor->next;
	if (cursor->next)
		cursor->next->link = cursor->link;
	cursor->link = NULL;
}
