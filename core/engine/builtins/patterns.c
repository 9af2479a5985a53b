/* The runtime's table of patterns, and the pools that keep those that were used lately. */

#define JS_QUOTED_SOURCE_MAX 120

static const struct {
	uint32_t count, size;
} js_pattern_pool_limits[JS_PATTERN_ORIGINS] = {
	[JS_PATTERN_LITERAL] = { 4096, 8 << 20 },
	[JS_PATTERN_CONSTRUCTED] = { 256, 1 << 20 },
};

/* A queue, whose oldest pattern is dropped unless it has been used since it joined. */
struct js_pattern_pool {
	struct js_pattern *oldest, *newest;
	size_t count, size;
};

struct js_patterns {
	struct js_pattern_pool pools[JS_PATTERN_ORIGINS];
	uint32_t count, bucket_count;
	struct js_pattern *buckets[];
};

/* Or 0, if the letter is no flag's. */
static int js_regexp_flag_of(unsigned letter)
{
	static const uint8_t flags['z'] = {
		['d'] = REGEXP_HAS_INDICES,  ['g'] = REGEXP_GLOBAL,  ['i'] = REGEXP_IGNORE_CASE,
		['m'] = REGEXP_MULTILINE,    ['s'] = REGEXP_DOT_ALL, ['u'] = REGEXP_UNICODE,
		['v'] = REGEXP_UNICODE_SETS, ['y'] = REGEXP_STICKY,
	};

	return letter < countof(flags) ? flags[letter] : 0;
}

static int js_parse_regexp_flags(JSContext *ctx, JSValueConst flags)
{
	JSValue text;
	JSString *letters;
	int found = 0;

	if (JS_IsUndefined(flags))
		return 0;
	text = JS_ToString(ctx, flags);
	if (JS_IsException(text))
		return -1;
	letters = JS_VALUE_GET_STRING(text);
	for (int i = 0; i < letters->len && found >= 0; i++) {
		int flag = js_regexp_flag_of(string_get(letters, i));

		found = !flag || found & flag ? -1 : found | flag;
	}
	JS_FreeValue(ctx, text);
	if (found >= 0 && (found & REGEXP_EITHER_UNICODE) != REGEXP_EITHER_UNICODE)
		return found;
	JS_ThrowSyntaxError(ctx, "Invalid regular expression flags");
	return -1;
}

static int js_spell_regexp_flags(char *letters, unsigned flags)
{
	int count = 0;

	for (; flags; flags &= flags - 1)
		letters[count++] = REGEXP_FLAG_LETTERS[ctz32(flags)];
	letters[count] = '\0';
	return count;
}

static struct regexp_text js_regexp_text(JSString *string)
{
	return (struct regexp_text){ strv(string), string->len, string->is_wide_char };
}

/* For any failure but bad syntax. Returns -1. */
static int js_throw_regexp_status(JSContext *ctx, enum regexp_status status)
{
	if (status == REGEXP_TOO_DEEP)
		JS_ThrowStackOverflow(ctx);
	else if (status == REGEXP_INTERRUPTED)
		JS_ThrowInterrupted(ctx);
	else if (status == REGEXP_STACK_FULL)
		JS_ThrowRangeError(ctx,
				   "a regular expression needs more than %d MiB to backtrack; "
				   "give it less text, or fewer choices inside its loops",
				   REGEXP_MAX_STACK_MIB);
	else
		JS_ThrowOutOfMemory(ctx);
	return -1;
}

static int js_check_pattern(JSContext *ctx, JSString *source, unsigned flags)
{
	const char *reason, *quoted;
	enum regexp_status status = regexp_check(js_regexp_text(source), flags, &reason, ctx);
	char letters[sizeof(REGEXP_FLAG_LETTERS)];
	JSValue start;

	if (status != REGEXP_BAD_SYNTAX)
		return status ? js_throw_regexp_status(ctx, status) : 0;
	start = js_sub_string(ctx, source, 0, min_int(source->len, JS_QUOTED_SOURCE_MAX));
	quoted = JS_IsException(start) ? NULL : JS_ToCString(ctx, start);
	JS_FreeValue(ctx, start);
	if (!quoted)
		return -1;
	js_spell_regexp_flags(letters, flags);
	JS_ThrowSyntaxError(ctx, "Invalid regular expression: /%s%s/%s: %s", quoted,
			    source->len > JS_QUOTED_SOURCE_MAX ? "..." : "", letters, reason);
	JS_FreeCString(ctx, quoted);
	return -1;
}

static struct js_pattern **js_pattern_bucket(struct js_patterns *table, JSAtom key)
{
	return &table->buckets[(key * 0x9e3779b97f4a7c15 >> 32) & (table->bucket_count - 1)];
}

static void js_link_pattern(struct js_patterns *table, struct js_pattern *pattern)
{
	struct js_pattern **bucket = js_pattern_bucket(table, pattern->key);

	pattern->next_in_bucket = *bucket;
	*bucket = pattern;
}

static int js_grow_patterns(JSContext *ctx)
{
	struct js_patterns *old = ctx->rt->patterns, *table;
	uint32_t bucket_count = old ? 2 * old->bucket_count : 16;

	table = js_mallocz(ctx, sizeof(*table) + bucket_count * sizeof(table->buckets[0]));
	if (!table)
		return -1;
	if (old)
		*table = *old;
	table->bucket_count = bucket_count;
	for (uint32_t i = 0; old && i < old->bucket_count; i++) {
		for (struct js_pattern *each = old->buckets[i], *next; each; each = next) {
			next = each->next_in_bucket;
			js_link_pattern(table, each);
		}
	}
	js_free(ctx, old);
	ctx->rt->patterns = table;
	return 0;
}

static no_inline void js_free_pattern(JSRuntime *rt, struct js_pattern *pattern)
{
	const struct regexp_program *either = pattern->programs[0] ?: pattern->programs[1];
	struct js_pattern **link = js_pattern_bucket(rt->patterns, pattern->key);

	while (*link != pattern)
		link = &(*link)->next_in_bucket;
	*link = pattern->next_in_bucket;
	rt->patterns->count--;
	for (uint32_t i = 0; pattern->group_names && i < either->group_count; i++)
		JS_FreeAtomRT(rt, pattern->group_names[i]);
	js_free_rt(rt, pattern->group_names);
	for (int i = 0; i < 2; i++) {
		if (pattern->natives[i])
			js_native_free(rt, pattern->natives[i]->code);
		js_free_rt(rt, pattern->natives[i]);
		js_free_rt(rt, pattern->programs[i]);
	}
	js_free_string(rt, pattern->source);
	JS_FreeAtomRT(rt, pattern->key);
	js_free_rt(rt, pattern);
}

static inline void js_release_pattern(JSRuntime *rt, struct js_pattern *pattern)
{
	if (!--pattern->references)
		js_free_pattern(rt, pattern);
}

static size_t js_pattern_size(const struct js_pattern *pattern)
{
	size_t size =
		sizeof(*pattern) + ((size_t)pattern->source->len << pattern->source->is_wide_char);

	for (int i = 0; i < 2; i++) {
		size += pattern->programs[i] ? pattern->programs[i]->size : 0;
		size += pattern->natives[i] ? pattern->natives[i]->size : 0;
	}
	return size;
}

static void js_pool_add(struct js_pattern_pool *pool, struct js_pattern *pattern)
{
	*(pool->count++ ? &pool->newest->next_in_pool : &pool->oldest) = pattern;
	pool->newest = pattern;
	pool->size += js_pattern_size(pattern);
	pattern->is_kept = true;
	pattern->was_used = false;
}

static struct js_pattern *js_pool_take(struct js_pattern_pool *pool)
{
	struct js_pattern *pattern = pool->oldest;

	pool->oldest = pattern->next_in_pool;
	pool->count--;
	pool->size -= js_pattern_size(pattern);
	pattern->is_kept = false;
	return pattern;
}

static void js_trim_pool(JSRuntime *rt, enum js_pattern_origin origin)
{
	struct js_pattern_pool *pool = &rt->patterns->pools[origin];

	while (pool->count > js_pattern_pool_limits[origin].count ||
	       pool->size > js_pattern_pool_limits[origin].size) {
		struct js_pattern *pattern = js_pool_take(pool);

		if (pattern->was_used)
			js_pool_add(pool, pattern);
		else
			js_release_pattern(rt, pattern);
	}
}

static no_inline void js_keep_pattern(JSRuntime *rt, struct js_pattern *pattern,
				      enum js_pattern_origin origin)
{
	if (js_pattern_size(pattern) > js_pattern_pool_limits[origin].size)
		return;
	pattern->references++;
	pattern->origin = origin;
	js_pool_add(&rt->patterns->pools[origin], pattern);
	js_trim_pool(rt, origin);
}

/* It has no reference yet. */
static no_inline struct js_pattern *js_new_pattern(JSContext *ctx, JSAtom key, unsigned flags)
{
	struct js_patterns *table = ctx->rt->patterns;
	struct js_pattern *pattern;
	JSValue source;

	if ((!table || table->count == table->bucket_count) && js_grow_patterns(ctx))
		return NULL;
	source = JS_AtomToString(ctx, key);
	pattern = JS_IsException(source) ? NULL : js_malloc(ctx, sizeof(*pattern));
	if (!pattern) {
		JS_FreeValue(ctx, source);
		return NULL;
	}
	*pattern = (struct js_pattern){ .source = JS_VALUE_GET_STRING(source),
					.key = JS_DupAtom(ctx, key),
					.flags = flags };
	js_link_pattern(ctx->rt->patterns, pattern);
	ctx->rt->patterns->count++;
	return pattern;
}

static struct js_pattern *js_find_pattern(JSContext *ctx, JSString *source, unsigned flags,
					  enum js_pattern_origin origin)
{
	JSAtom key = js_string_atom(ctx->rt, source);
	struct js_pattern *pattern = NULL;
	JSRuntime *rt = ctx->rt;

	if (key == JS_ATOM_NULL) {
		JS_ThrowOutOfMemory(ctx);
		return NULL;
	}
	if (rt->patterns)
		pattern = *js_pattern_bucket(rt->patterns, key);
	while (pattern && (pattern->key != key || pattern->flags != flags))
		pattern = pattern->next_in_bucket;
	if (!pattern && (origin == JS_PATTERN_LITERAL || !js_check_pattern(ctx, source, flags)))
		pattern = js_new_pattern(ctx, key, flags);
	if (!pattern)
		return NULL;
	pattern->references++;
	pattern->was_used = true;
	if (!pattern->is_kept)
		js_keep_pattern(rt, pattern, origin);
	return pattern;
}

/* The caller has a reference of its own, since the pool may drop the pattern. */
static void js_pattern_has_grown(JSRuntime *rt, struct js_pattern *pattern, size_t size)
{
	if (!pattern->is_kept)
		return;
	rt->patterns->pools[pattern->origin].size += size;
	js_trim_pool(rt, pattern->origin);
}

static no_inline const struct regexp_program *
js_compile_pattern(JSContext *ctx, struct js_pattern *pattern, bool for_wide)
{
	struct regexp_program *program;
	enum regexp_status status = regexp_compile(js_regexp_text(pattern->source), pattern->flags,
						   for_wide, &program, ctx);

	if (status) {
		js_throw_regexp_status(ctx, status);
		return NULL;
	}
	pattern->programs[for_wide] = program;
	pattern->patience[for_wide] = js_first_patience(ctx->rt, program);
	js_pattern_has_grown(ctx->rt, pattern, program->size);
	return program;
}

static void js_drop_native_pattern(JSRuntime *rt, struct js_pattern *pattern, bool is_wide)
{
	struct regexp_native *native = pattern->natives[is_wide];

	if (!native)
		return;
	if (pattern->is_kept)
		rt->patterns->pools[pattern->origin].size -= native->size;
	js_native_free(rt, native->code);
	js_free_rt(rt, native);
	pattern->natives[is_wide] = NULL;
	pattern->patience[is_wide] = js_first_patience(rt, pattern->programs[is_wide]);
}

static void js_drop_native_patterns(JSRuntime *rt)
{
	for (uint32_t i = 0; rt->patterns && i < rt->patterns->bucket_count; i++) {
		for (struct js_pattern *each = rt->patterns->buckets[i]; each;
		     each = each->next_in_bucket) {
			js_drop_native_pattern(rt, each, false);
			js_drop_native_pattern(rt, each, true);
		}
	}
}

/* After the last object has been freed. */
static void js_free_patterns(JSRuntime *rt)
{
	for (int origin = 0; rt->patterns && origin < JS_PATTERN_ORIGINS; origin++) {
		while (rt->patterns->pools[origin].count)
			js_release_pattern(rt, js_pool_take(&rt->patterns->pools[origin]));
	}
	js_free_rt(rt, rt->patterns);
}
