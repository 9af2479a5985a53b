/*
 * Concatenates strings, in time and memory that grow with what is added.
 *
 * A node for each short piece would take many times the memory of its text. So a rope's right part
 * may be a buffer, to which short pieces are copied. Only the rope that ends where the buffer does
 * may add to it, which leaves the text of older ropes as it was.
 */

/* A result of up to this many characters is copied, and so is a longer one that is not shared. */
#define FLAT_MAX 192
#define UNSHARED_FLAT_MAX (64 * 1024)
/* Two neighbours in a rope that are together no longer than this are merged. */
#define MERGE_MAX 128
/* A rope's buffers double up to BUFFER_MAX, and a piece longer than PIECE_MAX starts none. */
#define BUFFER_MAX 8192
#define PIECE_MAX 512

static force_inline void add_characters(JSString *to, JSString *from)
{
	bool wide = to->is_wide_char;
	uint8_t *end = (uint8_t *)(to + 1) + ((size_t)to->len << wide);
	size_t len = from->len;

	to->len += len;
	end[len << wide] = '\0';
	js_copy_units(end, wide, strv(from), from->is_wide_char, len);
}

static force_inline bool is_unshared(JSString *p)
{
	return JS_REF_COUNT(p) == 1 && !p->atom && p->kind == JS_STRING_KIND_NORMAL;
}

/* A string that is not shared is in the making, so more is likely to follow. */
static force_inline int spare_room(int len)
{
	return len / 2 + 16;
}

static force_inline bool has_room_for(JSString *to, JSString *from)
{
	return to->len + from->len <= to->capacity && to->is_wide_char >= from->is_wide_char;
}

/* An empty string with room for at least @capacity characters. */
static force_inline JSString *new_growing_string(JSContext *ctx, int capacity, bool wide)
{
	JSString *p = js_alloc_string_rt(ctx->rt, capacity, wide);

	if (unlikely(!p)) {
		JS_ThrowOutOfMemory(ctx);
		return NULL;
	}
	p->len = 0;
	p->capacity = (js_string_size(capacity, wide) - sizeof(*p) - 1) >> wide;
	return p;
}

static JSString *copy_both(JSContext *ctx, JSString *a, JSString *b, int spare)
{
	JSString *p =
		new_growing_string(ctx, a->len + b->len + spare, a->is_wide_char | b->is_wide_char);

	if (likely(p)) {
		add_characters(p, a);
		add_characters(p, b);
	}
	return p;
}

static force_inline bool is_wide_string(JSValueConst string)
{
	if (JS_VALUE_GET_TAG(string) == JS_TAG_STRING)
		return JS_VALUE_GET_STRING(string)->is_wide_char;
	return ((JSStringRope *)JS_VALUE_GET_PTR(string))->is_wide_char;
}

/* Its parts are left to the caller. */
static force_inline JSStringRope *new_rope(JSContext *ctx, int len, bool wide)
{
	JSStringRope *rope = js_take_block(ctx->rt, sizeof(*rope));

	if (unlikely(!rope)) {
		JS_ThrowOutOfMemory(ctx);
		return NULL;
	}
	JS_REF_COUNT(rope) = 1;
	rope->len = len;
	rope->is_wide_char = wide;
	return rope;
}

/* Replaces *@string with a rope of it and @right, which is freed on failure. */
static int join_parts(JSContext *ctx, JSValue *string, JSValue right)
{
	JSStringRope *rope = new_rope(ctx, js_string_length(*string) + js_string_length(right),
				      is_wide_string(*string) | is_wide_string(right));

	if (unlikely(!rope)) {
		JS_FreeValue(ctx, right);
		return -1;
	}
	rope->left = *string;
	rope->right = right;
	*string = JS_MKPTR(JS_TAG_STRING_ROPE, rope);
	return 0;
}

/* Points *@string, a rope that is shared, at a copy of it in the new block @copy. */
static force_inline JSStringRope *move_to_copy(JSValue *string, JSStringRope *copy)
{
	JSStringRope *rope = JS_VALUE_GET_PTR(*string);

	*copy = *rope;
	JS_REF_COUNT(copy) = 1;
	JS_REF_COUNT(JS_VALUE_GET_PTR(rope->left))++;
	JS_REF_COUNT(JS_VALUE_GET_PTR(rope->right))++;
	JS_REF_COUNT(rope)--;
	*string = JS_MKPTR(JS_TAG_STRING_ROPE, copy);
	return copy;
}

/* Makes the rope *@string one that nothing else refers to, so that it may be changed. */
static force_inline JSStringRope *unshare_rope(JSContext *ctx, JSValue *string)
{
	JSStringRope *rope = JS_VALUE_GET_PTR(*string), *copy;

	if (JS_REF_COUNT(rope) == 1)
		return rope;
	copy = js_malloc(ctx, sizeof(*copy));
	return copy ? move_to_copy(string, copy) : NULL;
}

static no_inline int append_past_buffer(JSContext *ctx, JSValue *string, JSString *full,
					JSString *piece)
{
	JSString *next;

	if (piece->len > PIECE_MAX || !full->capacity)
		return join_parts(ctx, string, js_dup_string(piece));
	next = new_growing_string(ctx, min_int(2 * full->len, BUFFER_MAX) + piece->len,
				  full->is_wide_char | piece->is_wide_char);
	if (!next)
		return -1;
	/* Or every string that is made from this one would get a large buffer of its own. */
	full->capacity = 0;
	next->kind = JS_STRING_KIND_BUFFER;
	add_characters(next, piece);
	return join_parts(ctx, string, JS_MKPTR(JS_TAG_STRING, next));
}

static no_inline int start_buffer(JSContext *ctx, JSValue *string, JSString *last, JSString *piece)
{
	JSStringRope *rope = unshare_rope(ctx, string);
	JSString *buffer = rope ? copy_both(ctx, last, piece, last->len + piece->len + 32) : NULL;

	if (!buffer)
		return -1;
	buffer->kind = JS_STRING_KIND_BUFFER;
	rope->len += piece->len;
	rope->is_wide_char |= piece->is_wide_char;
	rope->right = JS_MKPTR(JS_TAG_STRING, buffer);
	js_free_string(ctx->rt, last);
	return 0;
}

static force_inline int append_to_rope(JSContext *ctx, JSValue *string, JSString *piece)
{
	JSStringRope *rope = JS_VALUE_GET_PTR(*string);
	JSString *last = JS_VALUE_GET_PTR(rope->right);

	if (JS_VALUE_GET_TAG(rope->right) != JS_TAG_STRING)
		return join_parts(ctx, string, js_dup_string(piece));
	if (last->kind != JS_STRING_KIND_BUFFER) {
		if (last->len + piece->len <= MERGE_MAX)
			return start_buffer(ctx, string, last, piece);
		return join_parts(ctx, string, js_dup_string(piece));
	}
	if (js_string_length(rope->left) + last->len != rope->len)
		return join_parts(ctx, string, js_dup_string(piece));
	if (!has_room_for(last, piece))
		return append_past_buffer(ctx, string, last, piece);
	rope = unshare_rope(ctx, string);
	if (unlikely(!rope))
		return -1;
	rope->len += piece->len;
	add_characters(last, piece);
	return 0;
}

static force_inline int append_to_flat(JSContext *ctx, JSValue *string, JSString *piece)
{
	JSString *p = JS_VALUE_GET_STRING(*string), *both;
	bool unshared = is_unshared(p);
	int len = p->len + piece->len;

	if (unshared && has_room_for(p, piece)) {
		p->hash = 0;
		add_characters(p, piece);
		return 0;
	}
	if (!p->len) {
		both = piece;
		JS_REF_COUNT(both)++;
	} else if (len <= FLAT_MAX ||
		   (unshared && piece->len <= p->len && len <= UNSHARED_FLAT_MAX)) {
		both = copy_both(ctx, p, piece, unshared ? spare_room(len) : 0);
		if (unlikely(!both))
			return -1;
	} else {
		return join_parts(ctx, string, js_dup_string(piece));
	}
	*string = JS_MKPTR(JS_TAG_STRING, both);
	js_free_string(ctx->rt, p);
	return 0;
}

/* Frees @right, a rope that has not been flattened. */
static int append_rope(JSContext *ctx, JSValue *string, JSValue right)
{
	JSString *p = js_flat_or_null(*string), *both;
	JSStringRope *rope = JS_VALUE_GET_PTR(right);
	JSString *first = js_flat_or_null(rope->left);

	if (p && !p->len) {
		set_value(ctx, string, right);
		return 0;
	}
	if (!p || !first || p->len + first->len > MERGE_MAX)
		return join_parts(ctx, string, right);
	rope = unshare_rope(ctx, &right);
	both = rope ? copy_both(ctx, p, first, 0) : NULL;
	if (!both) {
		JS_FreeValue(ctx, right);
		return -1;
	}
	rope->len += p->len;
	rope->is_wide_char |= p->is_wide_char;
	set_value(ctx, &rope->left, JS_MKPTR(JS_TAG_STRING, both));
	set_value(ctx, string, right);
	return 0;
}

/* For a @value that is not a flat string. */
static no_inline int append_converted(JSContext *ctx, JSValue *string, JSValue value)
{
	if (JS_VALUE_GET_TAG(value) != JS_TAG_STRING_ROPE || js_flat_or_null(value)) {
		value = js_is_int(value) ? js_int_to_string(ctx, JS_VALUE_GET_INT(value)) :
					   JS_ToStringFree(ctx, value);
		return JS_IsException(value) ? -1 : js_append(ctx, string, value);
	}
	if (js_string_length(*string) + js_string_length(value) <= JS_STRING_LEN_MAX)
		return append_rope(ctx, string, value);
	JS_FreeValue(ctx, value);
	js_throw_string_too_long(ctx);
	return -1;
}

static no_inline int append_any(JSContext *ctx, JSValue *string, JSString *piece)
{
	JSString *flat = js_flat_or_null(*string);
	int result = -1;

	if (unlikely(js_string_length(*string) + piece->len > JS_STRING_LEN_MAX)) {
		js_throw_string_too_long(ctx);
	} else {
		if (unlikely(flat && JS_VALUE_GET_TAG(*string) != JS_TAG_STRING))
			set_value(ctx, string, js_dup_string(flat));
		result = flat ? append_to_flat(ctx, string, piece) :
				append_to_rope(ctx, string, piece);
	}
	js_free_string(ctx->rt, piece);
	return result;
}

/*
 * Most pieces are short and narrow, and the rest of this file is for those. They are copied in whole
 * words, since branches on their exact lengths are seldom predicted. A string's block has whole words
 * to read, and the target must have WORD_SLACK more characters of room than it needs. These functions
 * call others only as their last step, so they save no registers.
 */
#define WORD_SLACK 7

static force_inline void copy_words(uint8_t *to, const uint8_t *from, size_t len)
{
	size_t last = (len - 9) & ~(size_t)7;

	if (len <= 8) {
		memcpy(to, from, 8);
		return;
	}
	for (size_t at = 0; at < last; at += 16)
		memcpy(to + at, from + at, 16);
	memcpy(to + last, from + last, 16);
}

static force_inline bool has_room_for_words(const JSString *to, const JSString *piece)
{
	return to->len + piece->len + WORD_SLACK <= to->capacity;
}

static force_inline void add_words(JSString *to, const JSString *piece)
{
	const uint8_t *from = (const uint8_t *)(piece + 1);
	size_t before = to->len, added = piece->len, at = 0;

	to->len = before + added;
	if (!to->is_wide_char) {
		uint8_t *end = (uint8_t *)(to + 1) + before;

		copy_words(end, from, added);
		end[added] = '\0';
		return;
	}
	do {
		js_u8x16 wide = js_widen8(js_load64(from + at));

		memcpy((uint16_t *)(to + 1) + before + at, &wide, sizeof(wide));
		at += 8;
	} while (at < added);
}

static no_inline int free_last(JSContext *ctx, JSString *p)
{
	js_free_string0(ctx->rt, p);
	return 0;
}

static force_inline int finish_append(JSContext *ctx, JSString *piece)
{
	return --JS_REF_COUNT(piece) ? 0 : free_last(ctx, piece);
}

static no_inline int free_last_and_finish(JSContext *ctx, JSString *p, JSString *piece)
{
	js_free_string0(ctx->rt, p);
	return finish_append(ctx, piece);
}

static no_inline int append_short_to_rope(JSContext *ctx, JSValue *string, JSString *piece)
{
	JSStringRope *rope = JS_VALUE_GET_PTR(*string), *copy;
	JSString *last = JS_VALUE_GET_PTR(rope->right);

	if (JS_VALUE_GET_TAG(rope->right) != JS_TAG_STRING || last->kind != JS_STRING_KIND_BUFFER ||
	    js_string_length(rope->left) + last->len != rope->len ||
	    !has_room_for_words(last, piece) || rope->len + piece->len > JS_STRING_LEN_MAX)
		return append_any(ctx, string, piece);
	if (JS_REF_COUNT(rope) > 1) {
		copy = js_take_ready_block(ctx->rt, sizeof(*copy));
		if (unlikely(!copy))
			return append_any(ctx, string, piece);
		rope = move_to_copy(string, copy);
	}
	rope->len += piece->len;
	add_words(last, piece);
	return finish_append(ctx, piece);
}

static no_inline int copy_short_pair(JSContext *ctx, JSValue *string, JSString *piece)
{
	JSString *p = JS_VALUE_GET_STRING(*string), *both;
	size_t len = (size_t)p->len + piece->len, size;

	if (p->is_wide_char || len > FLAT_MAX)
		return append_any(ctx, string, piece);
	if (!p->len) {
		*string = JS_MKPTR(JS_TAG_STRING, piece);
		return finish_append(ctx, p);
	}
	size = js_string_size(len + (is_unshared(p) ? spare_room(len) : WORD_SLACK), false);
	both = js_take_ready_block(ctx->rt, size);
	if (unlikely(!both))
		return append_any(ctx, string, piece);
	*string = JS_MKPTR(JS_TAG_STRING, both);
	JS_REF_COUNT(both) = 1;
	*both = (JSString){ .len = p->len, .capacity = size - sizeof(*both) - 1 };
	copy_words((uint8_t *)(both + 1), (uint8_t *)(p + 1), p->len);
	add_words(both, piece);
	return --JS_REF_COUNT(p) ? finish_append(ctx, piece) : free_last_and_finish(ctx, p, piece);
}

static no_inline int js_append(JSContext *ctx, JSValue *string, JSValue value)
{
	JSString *p = JS_VALUE_GET_PTR(*string), *piece = JS_VALUE_GET_PTR(value);

	if (unlikely(JS_VALUE_GET_TAG(value) != JS_TAG_STRING))
		return append_converted(ctx, string, value);
	if (!piece->len)
		return finish_append(ctx, piece);
	if (unlikely(piece->is_wide_char || piece->kind != JS_STRING_KIND_NORMAL ||
		     piece->len > PIECE_MAX))
		return append_any(ctx, string, piece);
	if (JS_VALUE_GET_TAG(*string) != JS_TAG_STRING)
		return append_short_to_rope(ctx, string, piece);
	if (unlikely(p->kind != JS_STRING_KIND_NORMAL))
		return append_any(ctx, string, piece);
	if (!is_unshared(p) || !has_room_for_words(p, piece))
		return copy_short_pair(ctx, string, piece);
	p->hash = 0;
	add_words(p, piece);
	return finish_append(ctx, piece);
}

static JSValue JS_ConcatString(JSContext *ctx, JSValue a, JSValue b)
{
	if (unlikely(!tag_is_string(JS_VALUE_GET_TAG(a)))) {
		a = JS_ToStringFree(ctx, a);
		if (JS_IsException(a)) {
			JS_FreeValue(ctx, b);
			return a;
		}
	}
	if (likely(!js_append(ctx, &a, b)))
		return a;
	JS_FreeValue(ctx, a);
	return JS_EXCEPTION;
}
