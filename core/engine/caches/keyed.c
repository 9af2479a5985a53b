/* The cache for computed keys: its hits, and learning from its misses. */

/* The table is made, and doubled, after as many evictions as it would have entries. */
#define JS_KNOWN_KEYS_MIN 64
#define JS_KNOWN_KEYS_MAX 512

/* One miss in this many is learnt from, so that keys which never come again cost little. */
#define JS_KNOWN_KEYS_ODDS 8

static const struct js_known_key js_no_known_keys[1];

static void js_init_known_keys(JSRuntime *rt)
{
	rt->keys.table = js_no_known_keys;
}

static void js_free_known_keys(JSRuntime *rt)
{
	if (rt->keys.mask)
		js_free_rt(rt, (void *)rt->keys.table);
}

static force_inline size_t js_known_key_index(JSRuntime *rt, uint64_t id, JSAtom atom)
{
	return (id + ((uint64_t)atom << 12)) * 0x9e3779b97f4a7c15 >> 55 & rt->keys.mask;
}

/* An entry is at its index, or has been pushed aside to the neighbouring one. */
static force_inline const struct js_known_key *js_find_known_key(JSRuntime *rt, uint64_t id,
								 JSAtom atom)
{
	size_t index = js_known_key_index(rt, id, atom);
	const struct js_known_key *known = &rt->keys.table[index];

	if (likely(known->site.id == id && known->atom == atom))
		return known;
	known = &rt->keys.table[(index ^ 1) & rt->keys.mask];
	return known->site.id == id && known->atom == atom ? known : NULL;
}

/* JS_ATOM_NULL unless it is a symbol, or a flat string that has been used as a key. */
static force_inline JSAtom js_ready_atom(JSValueConst key)
{
	if (JS_VALUE_GET_TAG(key) != JS_TAG_STRING && !JS_IsSymbol(key))
		return JS_ATOM_NULL;
	return ((JSString *)JS_VALUE_GET_PTR(key))->atom;
}

static force_inline bool js_may_have_known_keys(const JSShape *sh)
{
	return js_has_id(sh) && sh->is_hashed;
}

static force_inline JSProperty *js_recall_keyed(JSRuntime *rt, JSValueConst object,
						JSValueConst key)
{
	JSAtom atom = js_ready_atom(key);
	JSObject *p = JS_VALUE_GET_OBJ(object);
	const struct js_known_key *known;
	JSShapeProperty *prs;
	JSProperty *pr;

	if (unlikely(!atom || !JS_IsObject(object)))
		return NULL;
	if (js_may_have_known_keys(p->shape)) {
		known = js_find_known_key(rt, p->shape->id, atom);
		return likely(known) ? js_site_property(&known->site, p) : NULL;
	}
	prs = find_own_property(&pr, p, atom);
	return prs && !(prs->flags & JS_PROP_TMASK) ? pr : NULL;
}

static force_inline bool js_recall_keyed_store(JSRuntime *rt, JSValueConst object, JSValueConst key,
					       JSValue *value)
{
	JSObject *p = JS_VALUE_GET_OBJ(object);
	const struct js_known_key *known;
	JSValue stored = *value;
	JSProperty *pr;

	if (unlikely(!JS_IsObject(object)) || !js_may_have_known_keys(p->shape))
		return false;
	known = js_find_known_key(rt, p->shape->id, js_ready_atom(key));
	if (!known)
		return false;
	if (known->is_writable) {
		pr = js_site_property(&known->site, p);
		*value = pr->u.value;
		pr->u.value = stored;
		return true;
	}
	if (!known->added || !js_add_as_known(rt, p, known->added, stored))
		return false;
	*value = JS_UNDEFINED;
	return true;
}

static void js_count_key_eviction(JSRuntime *rt)
{
	struct js_known_keys *keys = &rt->keys;
	uint32_t size = keys->mask ? 2 * (keys->mask + 1) : JS_KNOWN_KEYS_MIN;
	struct js_known_key *table;

	if (size > JS_KNOWN_KEYS_MAX || ++keys->evictions < size)
		return;
	keys->evictions = 0;
	table = js_mallocz_rt(rt, size * sizeof(*table));
	if (!table)
		return;
	js_free_known_keys(rt);
	keys->table = table;
	keys->mask = size - 1;
}

static inline bool js_is_live_key(JSRuntime *rt, const struct js_known_key *known)
{
	return known->site.id && js_shape_of_id(rt, known->site.id);
}

static void js_remember_key(JSRuntime *rt, const struct js_known_key *learnt)
{
	struct js_known_key *table = (struct js_known_key *)rt->keys.table;
	size_t index = js_known_key_index(rt, learnt->site.id, learnt->atom);
	bool evicts = !rt->keys.mask;

	if (!evicts) {
		if (js_is_live_key(rt, &table[index])) {
			evicts = js_is_live_key(rt, &table[index ^ 1]);
			table[index ^ 1] = table[index];
		}
		table[index] = *learnt;
	}
	if (evicts)
		js_count_key_eviction(rt);
}

/*
 * A shape that only one object has may be that of a map. An id would have it kept, and copied for the
 * next key. An object with elements may share a shape with one that has none, so an index is left out.
 */
static no_inline void js_learn_key(JSRuntime *rt, JSObject *p, JSAtom atom)
{
	struct js_known_key learnt = { .atom = atom };
	struct js_place place;

	if (JS_REF_COUNT(p->shape) == 1 || js_may_be_index(rt, atom))
		return;
	learnt.site.id = js_guard_if_common(rt, p);
	if (!learnt.site.id || !js_locate(rt, p, atom, &place) || (place.flags & JS_PROP_TMASK) ||
	    (place.holder && js_has_hooks(rt, place.holder->class_id)))
		return;
	learnt.site.where = place.holder == p ? ~((char *)place.property - (char *)p->prop) :
						(intptr_t)place.property;
	learnt.is_present = place.holder;
	learnt.is_writable = place.holder == p && js_is_writable_value(place.flags);
	if (!js_find_known_key(rt, learnt.site.id, atom))
		js_remember_key(rt, &learnt);
}

/* It may free garbage, so it comes before a search. */
static force_inline void js_count_key_miss(JSRuntime *rt, JSObject *p, JSAtom atom)
{
	if (p->shape->is_hashed && unlikely(++rt->keys.misses % JS_KNOWN_KEYS_ODDS == 0))
		js_learn_key(rt, p, atom);
}

static no_inline JSProperty *js_search_named(JSRuntime *rt, JSObject *p, JSAtom atom)
{
	struct js_place place;

	js_count_key_miss(rt, p, atom);
	if (!js_locate(rt, p, atom, &place) || (place.flags & JS_PROP_TMASK))
		return NULL;
	return place.property;
}

static force_inline JSProperty *js_get_named(JSRuntime *rt, JSObject *p, JSAtom atom)
{
	const struct js_known_key *known = js_find_known_key(rt, p->shape->id, atom);

	return likely(known) ? js_site_property(&known->site, p) : js_search_named(rt, p, atom);
}

static no_inline JSProperty *js_search_keyed(JSRuntime *rt, JSValueConst object, JSValueConst key)
{
	JSAtom atom = JS_IsObject(object) ? js_key_atom(rt, key) : JS_ATOM_NULL;

	return atom ? js_search_named(rt, JS_VALUE_GET_OBJ(object), atom) : NULL;
}

static force_inline JSProperty *js_get_keyed(JSRuntime *rt, JSValueConst object, JSValueConst key)
{
	return js_recall_keyed(rt, object, key) ?: js_search_keyed(rt, object, key);
}

static no_inline int js_search_has_keyed(JSRuntime *rt, JSObject *p, JSValueConst key)
{
	JSAtom atom = js_key_atom(rt, key);
	struct js_place place;

	if (!atom)
		return -1;
	js_count_key_miss(rt, p, atom);
	if (!js_locate(rt, p, atom, &place) ||
	    (place.holder && js_has_hooks(rt, place.holder->class_id)))
		return -1;
	return place.holder != NULL;
}

static force_inline int js_has_keyed(JSRuntime *rt, JSValueConst object, JSValueConst key)
{
	const struct js_known_key *known;

	if (unlikely(!JS_IsObject(object)))
		return -1;
	known = js_find_known_key(rt, JS_VALUE_GET_OBJ(object)->shape->id, js_ready_atom(key));
	return likely(known) ? known->is_present :
			       js_search_has_keyed(rt, JS_VALUE_GET_OBJ(object), key);
}

/* An assignment of @atom has turned the shape whose id is @from into that of @p. */
static no_inline void js_learn_addition(JSRuntime *rt, uint64_t from, JSObject *p, JSAtom atom)
{
	struct js_known_key *known = (struct js_known_key *)js_find_known_key(rt, from, atom);
	uint64_t to;

	if (!known || JS_REF_COUNT(p->shape) == 1 || js_may_be_index(rt, atom))
		return;
	to = js_guard_object(rt, p);
	/* A finalizer may have replaced the table. */
	known = (struct js_known_key *)js_find_known_key(rt, from, atom);
	if (known)
		known->added = to;
}

static int js_put_keyed(JSContext *ctx, JSValueConst object, JSValueConst key, JSValueConst value)
{
	JSAtom atom = JS_IsObject(object) ? js_key_atom(ctx->rt, key) : JS_ATOM_NULL;
	JSObject *p = JS_VALUE_GET_OBJ(object);
	uint64_t from;
	int done;

	if (!atom)
		return 0;
	js_count_key_miss(ctx->rt, p, atom);
	if (!js_may_have_known_keys(p->shape))
		return js_put_plain(ctx, p, atom, value);
	from = p->shape->id;
	done = js_put_plain(ctx, p, atom, value);
	if (done > 0 && p->shape->id != from && p->shape->is_hashed)
		js_learn_addition(ctx->rt, from, p, atom);
	return done;
}
