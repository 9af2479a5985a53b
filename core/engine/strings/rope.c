/* Flattens, compares and frees ropes. append.c makes them. */

/*
 * A rope may be of any depth. So each walk calls itself for the shorter part and loops on the
 * longer, which nests no deeper than a length has bits.
 */

static void js_write_string(void *to, bool wide, JSValueConst string, int len)
{
	JSString *p;

	while (JS_VALUE_GET_TAG(string) == JS_TAG_STRING_ROPE) {
		JSStringRope *rope = JS_VALUE_GET_PTR(string);
		int left_len = js_string_length(rope->left), right_len = len - left_len;
		void *right_to = (uint8_t *)to + ((size_t)left_len << wide);

		if (right_len > left_len) {
			js_write_string(to, wide, rope->left, left_len);
			to = right_to;
			string = rope->right;
			len = right_len;
		} else {
			if (right_len)
				js_write_string(right_to, wide, rope->right, right_len);
			string = rope->left;
			len = left_len;
		}
	}
	p = JS_VALUE_GET_STRING(string);
	/* They are the same when a rope is flattened into the buffer that holds its start. */
	if (to != strv(p))
		js_copy_units(to, wide, strv(p), p->is_wide_char, len);
}

/* Drops a reference to a part. Returns it if it is a rope that must be freed. */
static force_inline JSStringRope *release_part(JSRuntime *rt, JSValue part)
{
	if (JS_VALUE_GET_TAG(part) == JS_TAG_STRING)
		js_free_string(rt, JS_VALUE_GET_STRING(part));
	else if (!JS_IsUndefined(part) && --JS_REF_COUNT(JS_VALUE_GET_PTR(part)) <= 0)
		return JS_VALUE_GET_PTR(part);
	return NULL;
}

static no_inline void free_ropes(JSRuntime *rt, JSStringRope *rope)
{
	while (rope) {
		JSStringRope *left = release_part(rt, rope->left);
		JSStringRope *right = release_part(rt, rope->right);

		js_give_block(rt, rope);
		if (left && right) {
			rope = left->len > right->len ? left : right;
			free_ropes(rt, rope == left ? right : left);
		} else {
			rope = left ?: right;
		}
	}
}

/* An append to a shared rope copies its top, so most ropes that go leave both their parts in use. */
static inline void js_free_rope(JSRuntime *rt, JSStringRope *rope)
{
	void *left = JS_VALUE_GET_PTR(rope->left), *right = JS_VALUE_GET_PTR(rope->right);

	if (JS_IsUndefined(rope->right) || left == right || JS_REF_COUNT(left) == 1 ||
	    JS_REF_COUNT(right) == 1) {
		free_ropes(rt, rope);
		return;
	}
	JS_REF_COUNT(left)--;
	JS_REF_COUNT(right)--;
	js_give_block(rt, rope);
}

static JSString *first_leaf(JSValueConst string)
{
	while (JS_VALUE_GET_TAG(string) == JS_TAG_STRING_ROPE)
		string = ((JSStringRope *)JS_VALUE_GET_PTR(string))->left;
	return JS_VALUE_GET_STRING(string);
}

/*
 * The string that @rope is to be written to. A script that appends and reads by turns would copy
 * the whole each time. So a rope that mostly consists of an earlier one gets room to spare, and
 * the next is written after it.
 */
static JSString *place_for(JSRuntime *rt, JSStringRope *rope)
{
	JSString *first = first_leaf(rope->left), *owner = js_string_owner(first), *flat;
	int added = rope->len - first->len, capacity;
	bool wide = rope->is_wide_char;

	if (owner->kind == JS_STRING_KIND_BUFFER && owner->is_wide_char == wide &&
	    added <= owner->capacity - owner->len &&
	    js_string_chars_at(first, first->len) == js_string_chars_at(owner, owner->len)) {
		flat = js_new_slice(rt, owner, strv(first), rope->len);
		if (flat)
			owner->len += added;
		return flat;
	}
	if (!owner->was_rope || added > first->len) {
		flat = js_alloc_string_rt(rt, rope->len, wide);
		if (flat) {
			flat->was_rope = true;
			*(char *)js_string_chars_at(flat, flat->len) = '\0';
		}
		return flat;
	}
	capacity = min_int(rope->len + rope->len / 4, JS_STRING_LEN_MAX);
	owner = js_alloc_string_rt(rt, capacity, wide);
	if (!owner)
		return NULL;
	owner->kind = JS_STRING_KIND_BUFFER;
	owner->was_rope = true;
	owner->capacity = capacity;
	owner->len = rope->len;
	flat = js_new_slice(rt, owner, owner + 1, rope->len);
	js_free_string(rt, owner);
	return flat;
}

/* Throws nothing. */
static no_inline JSString *flatten_rope(JSRuntime *rt, JSValueConst string)
{
	JSStringRope *rope = JS_VALUE_GET_PTR(string);
	JSString *flat = place_for(rt, rope);
	JSValue left = rope->left, right = rope->right;

	if (!flat)
		return NULL;
	js_write_string(strv(flat), flat->is_wide_char, string, rope->len);
	rope->left = JS_MKPTR(JS_TAG_STRING, flat);
	rope->right = JS_UNDEFINED;
	free_ropes(rt, release_part(rt, left));
	free_ropes(rt, release_part(rt, right));
	return flat;
}

static inline JSString *js_flatten(JSContext *ctx, JSValueConst string)
{
	JSString *flat = js_flat_or_null(string) ?: flatten_rope(ctx->rt, string);

	if (unlikely(!flat))
		JS_ThrowOutOfMemory(ctx);
	return flat;
}

static JSValue js_linearize_string_rope(JSContext *ctx, JSValueConst rope)
{
	JSString *flat = js_flatten(ctx, rope);

	return flat ? js_dup_string(flat) : JS_EXCEPTION;
}

/* The leaf with character *@at, which becomes its place there. *@len is cut to what follows it. */
static JSString *leaf_at(JSValueConst string, int *at, int *len)
{
	while (JS_VALUE_GET_TAG(string) == JS_TAG_STRING_ROPE) {
		JSStringRope *rope = JS_VALUE_GET_PTR(string);
		int left_len = js_string_length(rope->left);

		if (*at < left_len) {
			*len = min_int(*len, left_len - *at);
			string = rope->left;
		} else {
			*at -= left_len;
			string = rope->right;
		}
	}
	return JS_VALUE_GET_STRING(string);
}

static int js_string_rope_compare(JSRuntime *rt, JSValueConst a, JSValueConst b, bool only_equality)
{
	int a_len = js_string_length(a), b_len = js_string_length(b);
	int common = min_int(a_len, b_len), len;

	if (!common || (only_equality && a_len != b_len) ||
	    JS_VALUE_GET_PTR(a) == JS_VALUE_GET_PTR(b))
		return a_len - b_len;
	/* If there is no memory to flatten one, it is compared leaf by leaf. */
	if (!js_flat_or_null(a))
		flatten_rope(rt, a);
	if (!js_flat_or_null(b))
		flatten_rope(rt, b);
	for (int at = 0; at < common; at += len) {
		int a_at = at, b_at = at, order;
		JSString *x, *y;

		len = common - at;
		x = leaf_at(a, &a_at, &len);
		y = leaf_at(b, &b_at, &len);
		order = js_compare_units(js_string_chars_at(x, a_at), x->is_wide_char,
					 js_string_chars_at(y, b_at), y->is_wide_char, len);
		if (order)
			return order;
	}
	return a_len - b_len;
}
