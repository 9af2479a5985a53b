/* Makes, cuts, compares and frees flat strings. */

/*
 * A slice keeps the whole of its owner alive, so a piece is shared only if it is a fair part of it.
 * A long piece may be a smaller part: a parser that takes the rest of its input at every token must
 * not copy much each time.
 */
#define SLICE_MIN_BYTES 64
#define SLICE_MAX_PIN 4
#define LONG_SLICE_BYTES 1024
#define LONG_SLICE_MAX_PIN 1024

static force_inline JSString *js_alloc_string_rt(JSRuntime *rt, int len, int wide)
{
	JSString *p = js_take_block(rt, js_string_size(len, wide));

	if (unlikely(!p))
		return NULL;
	JS_REF_COUNT(p) = 1;
	*p = (JSString){ .len = len, .is_wide_char = wide };
	return p;
}

static JSString *js_alloc_string(JSContext *ctx, int len, int wide)
{
	JSString *p = js_alloc_string_rt(ctx->rt, len, wide);

	if (unlikely(!p))
		JS_ThrowOutOfMemory(ctx);
	return p;
}

static JSValue js_throw_string_too_long(JSContext *ctx)
{
	return JS_ThrowRangeError(ctx, "invalid string length");
}

static no_inline void free_string_with_references(JSRuntime *rt, JSString *p)
{
	if (p->atom_type) {
		JS_FreeAtomStruct(rt, p);
		return;
	}
	JS_FreeAtomRT(rt, p->atom);
	if (p->kind == JS_STRING_KIND_SLICE)
		js_free_string(rt, js_string_owner(p));
	js_free_rt(rt, p);
}

static inline void js_free_string0(JSRuntime *rt, JSString *p)
{
	if (p->atom || (p->kind & JS_STRING_KIND_SLICE))
		free_string_with_references(rt, p);
	else
		js_give_block(rt, p);
}

static inline void js_free_string(JSRuntime *rt, JSString *p)
{
	if (--JS_REF_COUNT(p) <= 0)
		js_free_string0(rt, p);
}

static inline JSValue js_dup_string(JSString *p)
{
	JS_REF_COUNT(p)++;
	return JS_MKPTR(JS_TAG_STRING, p);
}

static no_inline JSValue new_narrow_string(JSContext *ctx, const char *chars, int len)
{
	JSString *p = js_alloc_string_rt(ctx->rt, len, false);

	if (unlikely(!p))
		return JS_ThrowOutOfMemory(ctx);
	((char *)(p + 1))[len] = '\0';
	js_copy_bytes(p + 1, chars, len);
	return JS_MKPTR(JS_TAG_STRING, p);
}

/* A short one is made without a call, so no register is saved. */
static no_inline JSValue js_new_string8_len(JSContext *ctx, const char *chars, int len)
{
	JSString *p = (uint32_t)len <= 32 ?
			      js_take_ready_block(ctx->rt, js_string_size(len, false)) :
			      NULL;

	if (unlikely(!p))
		return new_narrow_string(ctx, chars, len);
	JS_REF_COUNT(p) = 1;
	*p = (JSString){ .len = len };
	((char *)(p + 1))[len] = '\0';
	js_copy_bytes(p + 1, chars, len);
	return JS_MKPTR(JS_TAG_STRING, p);
}

static JSValue js_new_string16_len(JSContext *ctx, const uint16_t *chars, int len)
{
	JSString *p = js_alloc_string_rt(ctx->rt, len, true);

	if (unlikely(!p))
		return JS_ThrowOutOfMemory(ctx);
	js_copy_bytes(p + 1, chars, (size_t)len * 2);
	return JS_MKPTR(JS_TAG_STRING, p);
}

static no_inline JSValue js_new_string_fitted(JSContext *ctx, const uint16_t *chars, int len)
{
	JSString *p;

	if (!js_fits_latin1(chars, len))
		return js_new_string16_len(ctx, chars, len);
	p = js_alloc_string_rt(ctx->rt, len, false);
	if (unlikely(!p))
		return JS_ThrowOutOfMemory(ctx);
	((char *)(p + 1))[len] = '\0';
	js_narrow((uint8_t *)(p + 1), chars, len);
	return JS_MKPTR(JS_TAG_STRING, p);
}

/* Each has its atom, so that comparing it with a constant reads no characters. */
static no_inline JSValue make_char_string(JSContext *ctx, uint16_t c)
{
	JSRuntime *rt = ctx->rt;
	char narrow = (char)c;
	JSValue made;

	if (c > 0xff)
		return js_new_string16_len(ctx, &c, 1);
	made = js_new_string8_len(ctx, &narrow, 1);
	if (JS_IsException(made))
		return made;
	if (!rt->char_strings)
		rt->char_strings = js_mallocz_rt(rt, 256 * sizeof(JSString *));
	if (!rt->char_strings || !js_string_atom(rt, JS_VALUE_GET_STRING(made)))
		return made;
	rt->char_strings[c] = JS_VALUE_GET_STRING(made);
	return js_dup(made);
}

static inline JSValue js_new_string_char(JSContext *ctx, uint16_t c)
{
	JSString **made = ctx->rt->char_strings;

	if (likely(c <= 0xff && made && made[c]))
		return js_dup_string(made[c]);
	return make_char_string(ctx, c);
}

static void js_free_char_strings(JSRuntime *rt)
{
	for (int c = 0; rt->char_strings && c < 256; c++) {
		if (rt->char_strings[c])
			js_free_string(rt, rt->char_strings[c]);
	}
	js_free_rt(rt, rt->char_strings);
	rt->char_strings = NULL;
}

static JSString *js_new_slice(JSRuntime *rt, JSString *owner, void *chars, int len)
{
	JSString *p = js_take_block(rt, sizeof(*p) + sizeof(struct js_string_slice));

	if (unlikely(!p))
		return NULL;
	JS_REF_COUNT(p) = 1;
	JS_REF_COUNT(owner)++;
	*p = (JSString){
		.len = len,
		.is_wide_char = owner->is_wide_char,
		.kind = JS_STRING_KIND_SLICE,
	};
	*(struct js_string_slice *)(p + 1) = (struct js_string_slice){ chars, owner };
	return p;
}

static inline bool is_worth_sharing(JSString *p, size_t len)
{
	size_t bytes = len << p->is_wide_char;

	return bytes >= SLICE_MIN_BYTES &&
	       len * (bytes > LONG_SLICE_BYTES ? LONG_SLICE_MAX_PIN : SLICE_MAX_PIN) >=
		       (size_t)js_string_owner(p)->len;
}

static no_inline JSValue share_characters(JSContext *ctx, JSString *p, void *chars, int len)
{
	JSString *slice = js_new_slice(ctx->rt, js_string_owner(p), chars, len);

	return slice ? JS_MKPTR(JS_TAG_STRING, slice) : JS_ThrowOutOfMemory(ctx);
}

static JSValue js_sub_string(JSContext *ctx, JSString *p, int start, int end)
{
	int len = end - start;
	void *chars;

	if (len == p->len)
		return js_dup_string(p);
	if (len <= 0)
		return js_empty_string(ctx->rt);
	if (len == 1)
		return js_new_string_char(ctx, string_get(p, start));
	chars = js_string_chars_at(p, start);
	if (!is_worth_sharing(p, len))
		return p->is_wide_char ? js_new_string_fitted(ctx, chars, len) :
					 js_new_string8_len(ctx, chars, len);
	return share_characters(ctx, p, chars, len);
}

static no_inline bool same_units(const void *a, bool a_wide, const void *b, bool b_wide, size_t len)
{
	if (a_wide == b_wide)
		return js_same_bytes(a, b, len << a_wide);
	return !js_compare_units(a, a_wide, b, b_wide, len);
}

static force_inline bool js_string_part_eq(JSString *a, int a_at, JSString *b, int b_at, int len)
{
	if (likely(!a->is_wide_char && !b->is_wide_char && (uint32_t)len <= 16))
		return js_same_bytes(str8(a) + a_at, str8(b) + b_at, len);
	return same_units(js_string_chars_at(a, a_at), a->is_wide_char, js_string_chars_at(b, b_at),
			  b->is_wide_char, len);
}

static no_inline bool same_characters(JSString *a, JSString *b)
{
	if (a->hash && b->hash && a->hash != b->hash)
		return false;
	return js_string_part_eq(a, 0, b, 0, a->len);
}

static force_inline bool js_string_eq(JSString *a, JSString *b)
{
	if (a == b)
		return true;
	if (a->len != b->len)
		return false;
	if (a->atom && b->atom)
		return a->atom == b->atom;
	return same_characters(a, b);
}

static int js_string_compare(JSString *a, JSString *b)
{
	return js_compare_units(strv(a), a->is_wide_char, strv(b), b->is_wide_char, min_int(a->len, b->len)) ?:
		       a->len - b->len;
}
