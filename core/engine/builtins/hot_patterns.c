/* Decides when a pattern gets native code, and matches with that or with the matcher. */

/* The matcher runs for about as long as a translation would take. */
#define JS_PATIENCE_FOR_PATTERN 2000
#define JS_PATIENCE_FOR_WORD 32
/* After a failure, so many more steps pass that the next try costs nothing beside them. */
#define JS_PATIENCE_AFTER_FAILURE (1 << 24)
#define JS_PATTERN_NAME_SIZE 80

static int64_t js_first_patience(JSRuntime *rt, const struct regexp_program *program)
{
	switch (js_native_mode(rt)) {
	case JS_NATIVE_ON:
		return JS_PATIENCE_FOR_PATTERN +
		       (int64_t)JS_PATIENCE_FOR_WORD * program->code_length;
	case JS_NATIVE_EARLY:
		return 0;
	case JS_NATIVE_EAGER:
		return -1;
	default:
		return INT64_MAX;
	}
}

/* The start of the source between slashes, and the flags. */
static void js_name_pattern(char *name, const struct js_pattern *pattern)
{
	int room = JS_PATTERN_NAME_SIZE - 2 - sizeof(REGEXP_FLAG_LETTERS);

	*name++ = '/';
	for (int i = 0; i < min_int(pattern->source->len, room); i++) {
		int unit = string_get(pattern->source, i);

		*name++ = unit >= ' ' && unit <= '~' ? unit : '?';
	}
	*name++ = '/';
	js_spell_regexp_flags(name, pattern->flags);
}

/* Throws nothing. */
static no_inline void js_translate_pattern(JSContext *ctx, struct js_pattern *pattern, bool is_wide)
{
	struct sljit_compiler *compiler = js_native_begin(ctx->rt);
	char name[JS_PATTERN_NAME_SIZE];
	struct regexp_native *native;
	JSRuntime *rt = ctx->rt;
	void *code;

	pattern->patience[is_wide] = JS_PATIENCE_AFTER_FAILURE;
	if (!compiler)
		return;
	js_name_pattern(name, pattern);
	native = regexp_translate(pattern->programs[is_wide], pattern->flags & REGEXP_STICKY,
				  compiler);
	code = native ? js_native_finish(rt, compiler, name) : NULL;
	if (code)
		regexp_link(native, compiler, code);
	sljit_free_compiler(compiler);
	if (!code) {
		js_free_rt(rt, native);
		return;
	}
	js_native_counts(rt)->patterns++;
	pattern->natives[is_wide] = native;
	js_pattern_has_grown(rt, pattern, native->size);
}

/* Native code is only as sticky as the pattern's flags say. split() now and then asks otherwise. */
static force_inline bool js_is_as_sticky(const struct js_pattern *pattern, bool is_sticky)
{
	return is_sticky == !!(pattern->flags & REGEXP_STICKY);
}

static no_inline enum regexp_status js_match_cold_pattern(JSContext *ctx,
							  struct js_pattern *pattern,
							  JSString *subject, uint32_t start,
							  bool is_sticky, int32_t *captures)
{
	bool is_wide = subject->is_wide_char, may_translate = js_is_as_sticky(pattern, is_sticky);
	int64_t endless = INT64_MAX;
	int64_t *patience = may_translate ? &pattern->patience[is_wide] : &endless;
	enum regexp_status status;

	if (*patience >= 0) {
		status = regexp_match(pattern->programs[is_wide], strv(subject), subject->len,
				      start, is_sticky, captures, patience, ctx);
		if (status != REGEXP_OUT_OF_PATIENCE)
			return status;
	}
	/* A poll may have let another stack make the code. */
	if (!pattern->natives[is_wide])
		js_translate_pattern(ctx, pattern, is_wide);
	if (pattern->natives[is_wide])
		return regexp_run(pattern->natives[is_wide], strv(subject), subject->len, start,
				  captures, ctx);
	status = regexp_match(pattern->programs[is_wide], strv(subject), subject->len, start,
			      is_sticky, captures, &endless, ctx);
	*patience -= INT64_MAX - endless;
	return status;
}

static force_inline enum regexp_status js_match_pattern(JSContext *ctx, struct js_pattern *pattern,
							JSString *subject, uint32_t start,
							bool is_sticky, int32_t *captures)
{
	const struct regexp_native *native = pattern->natives[subject->is_wide_char];

	if (likely(native && js_is_as_sticky(pattern, is_sticky)))
		return regexp_run(native, strv(subject), subject->len, start, captures, ctx);
	return js_match_cold_pattern(ctx, pattern, subject, start, is_sticky, captures);
}
