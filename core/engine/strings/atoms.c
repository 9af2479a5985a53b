/* Hashes strings, and keeps the table of atoms. */

/* Room for the predefined atoms and those of a small script. */
#define FIRST_ATOM_SLOTS 800
#define FIRST_ATOM_BUCKETS 1024
/* In a table this large each link of a chain misses the cache, so it is kept emptier. */
#define MANY_ATOM_BUCKETS 16384

static inline uint64_t fold_product(uint64_t a, uint64_t b)
{
	unsigned __int128 product = (unsigned __int128)a * b;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint32_t js_hash_word(JSRuntime *rt, uint64_t word)
{
	return (fold_product(word ^ rt->hash_key, GOLDEN_RATIO) * GOLDEN_RATIO) >> 32;
}

static force_inline uint64_t eight_characters(const void *chars, bool wide, size_t at)
{
	return wide ? js_narrow8(js_load128((const uint16_t *)chars + at)) :
		      js_load64((const uint8_t *)chars + at);
}

/*
 * The characters must all be Latin-1. The key goes into both sides of every product, so nobody who
 * lacks it can choose texts that collide.
 */
static force_inline uint32_t hash_latin1(uint64_t key, const void *chars, bool wide, size_t len)
{
	uint64_t state = (key + len) * GOLDEN_RATIO, last = 0;

	if (len >= 8) {
		for (size_t at = 0; at < len - 8; at += 8)
			state += fold_product(eight_characters(chars, wide, at) ^ key, state);
		last = eight_characters(chars, wide, len - 8);
	} else if (wide) {
		uint8_t narrow[8] = { 0 };

		js_narrow(narrow, chars, len);
		last = js_load64(narrow);
	} else if (len >= 4) {
		last = js_load32(chars) | (uint64_t)js_load32((const uint8_t *)chars + len - 4)
						  << 8 * (len - 4);
	} else {
		for (size_t at = 0; at < len; at++)
			last |= (uint64_t)js_unit_at(chars, false, at) << 8 * at;
	}
	return (fold_product(last ^ key, state) * GOLDEN_RATIO) >> (64 - JS_STRING_HASH_BITS) ?: 1;
}

static uint32_t js_hash_bytes(JSRuntime *rt, const void *bytes, size_t len)
{
	return hash_latin1(rt->hash_key, bytes, false, len);
}

static no_inline uint32_t compute_hash(JSRuntime *rt, JSString *p)
{
	if (p->is_wide_char && js_fits_latin1(str16(p), p->len))
		p->hash = hash_latin1(rt->hash_key, strv(p), true, p->len);
	else
		p->hash = js_hash_bytes(rt, strv(p), (size_t)p->len << p->is_wide_char);
	return p->hash;
}

static inline uint32_t js_string_hash(JSRuntime *rt, JSString *p)
{
	return p->hash ?: compute_hash(rt, p);
}

static inline uint32_t *atom_bucket(JSRuntime *rt, uint32_t hash)
{
	return &rt->atom_hash[hash & (rt->atom_hash_size - 1)];
}

static inline void link_atom(JSRuntime *rt, JSString *p)
{
	uint32_t *bucket = atom_bucket(rt, p->hash);

	p->hash_next = *bucket;
	*bucket = p->atom;
}

/* The atom in slot @index, if it is one that is found by its text. */
static JSString *hashed_atom(JSRuntime *rt, int index)
{
	JSString *p = rt->atom_array[index];

	return atom_is_free(p) || p->atom_type == JS_ATOM_TYPE_SYMBOL ? NULL : p;
}

/* If this fails, the chains only get longer. */
static no_inline void grow_atom_buckets(JSRuntime *rt)
{
	int factor = rt->atom_hash_size < MANY_ATOM_BUCKETS ? 2 : 4;
	uint32_t *buckets = js_mallocz_rt(rt, factor * sizeof(*buckets) * rt->atom_hash_size);

	if (!buckets)
		return;
	js_free_rt(rt, rt->atom_hash);
	rt->atom_hash = buckets;
	rt->atom_hash_size *= factor;
	for (int i = 0; i < rt->atom_size; i++) {
		if (hashed_atom(rt, i))
			link_atom(rt, rt->atom_array[i]);
	}
}

void JS_SetHashSeed(JSRuntime *rt, uint32_t seed)
{
	rt->hash_key = fold_product(seed ^ GOLDEN_RATIO, GOLDEN_RATIO);
	memset(rt->atom_hash, 0, sizeof(*rt->atom_hash) * rt->atom_hash_size);
	for (int i = 0; i < rt->atom_size; i++) {
		JSString *p = hashed_atom(rt, i);

		if (p) {
			compute_hash(rt, p);
			link_atom(rt, p);
		}
	}
}

static no_inline int grow_atom_slots(JSRuntime *rt)
{
	int size = max_int(FIRST_ATOM_SLOTS, rt->atom_size + rt->atom_size / 2);
	JSString **slots;

	if ((uint32_t)size > JS_ATOM_MAX)
		return -1;
	slots = js_realloc_rt(rt, rt->atom_array, sizeof(*slots) * size);
	if (!slots)
		return -1;
	for (int i = rt->atom_size; i < size; i++)
		slots[i] = atom_set_free(i + 1 < size ? i + 1 : 0);
	rt->atom_free_index = rt->atom_size;
	rt->atom_array = slots;
	rt->atom_size = size;
	return 0;
}

/* Gives @p the first free slot, which must exist. */
static inline JSAtom take_atom_slot(JSRuntime *rt, JSString *p, int atom_type)
{
	p->atom = rt->atom_free_index;
	p->atom_type = atom_type;
	rt->atom_free_index = atom_get_free(rt->atom_array[p->atom]);
	rt->atom_array[p->atom] = p;
	rt->atom_count++;
	if (atom_type != JS_ATOM_TYPE_SYMBOL) {
		link_atom(rt, p);
		if (unlikely(rt->atom_count > (rt->atom_hash_size < MANY_ATOM_BUCKETS ? 3 : 1) *
						      (rt->atom_hash_size / 2)))
			grow_atom_buckets(rt);
	}
	return p->atom;
}

static inline bool has_atom_slot(JSRuntime *rt)
{
	return likely(rt->atom_free_index) || !grow_atom_slots(rt);
}

/* A symbol's list of weak references is in a word after its characters. */
static inline JSWeakRefRecord **js_symbol_weak_refs(JSString *symbol)
{
	return (void *)((char *)symbol + js_string_size(symbol->len, symbol->is_wide_char));
}

/* A copy of the characters, in the form that the table keeps. */
static JSString *new_atom_text(JSRuntime *rt, const void *chars, bool wide, int len, int atom_type)
{
	bool is_symbol = atom_type != JS_ATOM_TYPE_STRING;
	JSString *p = js_malloc_rt(rt, js_string_size(len, wide) + is_symbol * sizeof(void *));

	if (!p)
		return NULL;
	JS_REF_COUNT(p) = 1;
	*p = (JSString){ .len = len, .is_wide_char = wide };
	((char *)(p + 1))[(size_t)len << wide] = '\0';
	js_copy_bytes(p + 1, chars, (size_t)len << wide);
	if (is_symbol)
		*js_symbol_weak_refs(p) = NULL;
	return p;
}

static JSAtom add_atom(JSRuntime *rt, const void *chars, bool wide, int len, uint32_t hash,
		       int atom_type)
{
	JSString *p = has_atom_slot(rt) ? new_atom_text(rt, chars, wide, len, atom_type) : NULL;

	if (!p)
		return JS_ATOM_NULL;
	p->hash = hash;
	return take_atom_slot(rt, p, atom_type);
}

static force_inline JSAtom atom_with_text(JSRuntime *rt, const void *chars, bool wide, int len,
					  uint32_t hash, int atom_type)
{
	JSString *p;

	for (JSAtom atom = *atom_bucket(rt, hash); atom; atom = p->hash_next) {
		p = rt->atom_array[atom];
		if (p->hash != hash || p->len != len || p->atom_type != atom_type)
			continue;
		if (p->is_wide_char == wide ?
			    js_same_bytes(p + 1, chars, (size_t)len << wide) :
			    !js_compare_units(p + 1, p->is_wide_char, chars, wide, len))
			return atom;
	}
	return JS_ATOM_NULL;
}

/* The integer atom that the text spells, if any. */
static force_inline JSAtom integer_atom(const void *chars, bool wide, size_t len)
{
	uint64_t value = 0;

	if (len - 1 >= 10)
		return JS_ATOM_NULL;
	for (size_t i = 0; i < len; i++) {
		uint32_t digit = js_unit_at(chars, wide, i) - '0';

		if (digit > 9 || (i && !value))
			return JS_ATOM_NULL;
		value = value * 10 + digit;
	}
	return value <= JS_ATOM_MAX_INT ? __JS_AtomFromUInt32(value) : JS_ATOM_NULL;
}

static no_inline JSAtom look_up_string(JSRuntime *rt, JSString *p)
{
	const void *chars = strv(p);
	JSAtom atom = integer_atom(chars, p->is_wide_char, p->len);

	if (!atom)
		atom = atom_with_text(rt, chars, p->is_wide_char, p->len, js_string_hash(rt, p),
				      JS_ATOM_TYPE_STRING);
	p->atom = JS_DupAtomRT(rt, atom);
	return atom;
}

static inline JSAtom js_string_known_atom(JSRuntime *rt, JSString *p)
{
	return p->atom ?: look_up_string(rt, p);
}

static no_inline JSAtom intern_string(JSRuntime *rt, JSString *p)
{
	if (look_up_string(rt, p))
		return p->atom;
	/* A key may live long, so it must not keep the owner of a slice alive. */
	if (p->kind != JS_STRING_KIND_NORMAL)
		p->atom = add_atom(rt, strv(p), p->is_wide_char, p->len, p->hash,
				   JS_ATOM_TYPE_STRING);
	else if (has_atom_slot(rt))
		take_atom_slot(rt, p, JS_ATOM_TYPE_STRING);
	return p->atom;
}

static inline JSAtom js_string_atom(JSRuntime *rt, JSString *p)
{
	return p->atom ?: intern_string(rt, p);
}

static force_inline JSValue js_atom_value(JSRuntime *rt, JSAtom atom)
{
	JSString *p = rt->atom_array[atom];

	JS_REF_COUNT(p)++;
	return JS_MKPTR(JS_TAG_STRING, p);
}

static inline JSAtom js_get_atom_index(JSRuntime *rt, JSString *p)
{
	return p->atom;
}

static JSAtom new_symbol(JSRuntime *rt, const void *chars, bool wide, int len, int atom_type)
{
	return add_atom(rt, chars, wide, len,
			atom_type == JS_ATOM_TYPE_PRIVATE ? JS_ATOM_HASH_PRIVATE :
							    JS_ATOM_HASH_SYMBOL,
			JS_ATOM_TYPE_SYMBOL);
}

static JSAtom registered_symbol(JSRuntime *rt, JSString *key)
{
	uint32_t hash = js_string_hash(rt, key);
	JSAtom atom = atom_with_text(rt, strv(key), key->is_wide_char, key->len, hash,
				     JS_ATOM_TYPE_GLOBAL_SYMBOL);

	if (atom)
		return JS_DupAtomRT(rt, atom);
	return add_atom(rt, strv(key), key->is_wide_char && key->len, key->len, hash,
			JS_ATOM_TYPE_GLOBAL_SYMBOL);
}

/* @p is NULL for a symbol without a description, which is kept as an empty wide text. */
static JSAtom __JS_NewAtom(JSRuntime *rt, JSString *p, int atom_type)
{
	JSAtom atom;

	if (!p)
		return new_symbol(rt, "", true, 0, atom_type);
	if (atom_type == JS_ATOM_TYPE_STRING)
		atom = JS_DupAtomRT(rt, js_string_atom(rt, p));
	else if (atom_type == JS_ATOM_TYPE_GLOBAL_SYMBOL)
		atom = registered_symbol(rt, p);
	else
		atom = new_symbol(rt, strv(p), p->is_wide_char, p->len, atom_type);
	js_free_string(rt, p);
	return atom;
}

static JSAtom JS_NewAtomStr(JSContext *ctx, JSString *p)
{
	JSAtom atom = JS_DupAtom(ctx, js_string_atom(ctx->rt, p));

	js_free_string(ctx->rt, p);
	if (unlikely(!atom))
		JS_ThrowOutOfMemory(ctx);
	return atom;
}

static JSAtom js_new_atom_latin1(JSRuntime *rt, const char *chars, size_t len)
{
	JSAtom atom = integer_atom(chars, false, len);
	uint32_t hash;

	if (atom)
		return atom;
	hash = hash_latin1(rt->hash_key, chars, false, len);
	atom = atom_with_text(rt, chars, false, len, hash, JS_ATOM_TYPE_STRING);
	if (atom)
		return JS_DupAtomRT(rt, atom);
	return add_atom(rt, chars, false, len, hash, JS_ATOM_TYPE_STRING);
}

JSAtom JS_NewAtomLen(JSContext *ctx, const char *utf8, size_t len)
{
	JSValue string;
	JSAtom atom;

	if (len <= JS_STRING_LEN_MAX && js_ascii_prefix8((const uint8_t *)utf8, len) == len) {
		atom = js_new_atom_latin1(ctx->rt, utf8, len);
		if (unlikely(!atom))
			JS_ThrowOutOfMemory(ctx);
		return atom;
	}
	string = JS_NewStringLen(ctx, utf8, len);
	if (JS_IsException(string))
		return JS_ATOM_NULL;
	return JS_NewAtomStr(ctx, JS_VALUE_GET_STRING(string));
}

static JSValue js_symbol_text(JSContext *ctx, JSString *symbol)
{
	if (!symbol->len)
		return js_empty_string(ctx->rt);
	return symbol->is_wide_char ? js_new_string16_len(ctx, str16(symbol), symbol->len) :
				      js_new_string8_len(ctx, strv(symbol), symbol->len);
}

static void JS_FreeAtomStruct(JSRuntime *rt, JSString *p)
{
	if (p->atom_type != JS_ATOM_TYPE_SYMBOL) {
		uint32_t *link = atom_bucket(rt, p->hash);

		while (*link != p->atom)
			link = &rt->atom_array[*link]->hash_next;
		*link = p->hash_next;
	}
	rt->atom_array[p->atom] = atom_set_free(rt->atom_free_index);
	rt->atom_free_index = p->atom;
	rt->atom_count--;
	if (p->atom_type == JS_ATOM_TYPE_SYMBOL && *js_symbol_weak_refs(p))
		reset_weak_ref(rt, js_symbol_weak_refs(p));
	js_free_rt(rt, p);
}

static int JS_InitAtoms(JSRuntime *rt)
{
	const char *name = js_atom_init;
	JSString *null;

	rt->hash_key = GOLDEN_RATIO;
	rt->atom_hash_size = FIRST_ATOM_BUCKETS;
	rt->atom_hash = js_mallocz_rt(rt, sizeof(*rt->atom_hash) * FIRST_ATOM_BUCKETS);
	if (!rt->atom_hash || grow_atom_slots(rt))
		return -1;
	null = new_atom_text(rt, "", false, 0, JS_ATOM_TYPE_SYMBOL);
	if (!null)
		return -1;
	take_atom_slot(rt, null, JS_ATOM_TYPE_SYMBOL);
	for (JSAtom wanted = 1; wanted < JS_ATOM_END; wanted++) {
		size_t len = strlen(name);
		JSAtom atom;

		if (wanted == JS_ATOM_Private_brand)
			atom = new_symbol(rt, name, false, len, JS_ATOM_TYPE_PRIVATE);
		else if (wanted >= JS_ATOM_Symbol_toPrimitive)
			atom = new_symbol(rt, name, false, len, JS_ATOM_TYPE_SYMBOL);
		else
			atom = js_new_atom_latin1(rt, name, len);
		if (atom != wanted)
			return -1;
		name += len + 1;
	}
	return 0;
}
