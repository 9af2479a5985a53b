/* A cache of the shapes that short-lived objects pass through. */

#define JS_TRANSITION_BITS 9

#define JS_TRANSITION_MAX_PROPS 48

#define JS_TRANSITION_WARM_UP 4096 /* misses before there is a cache */

static inline uint32_t transition_hash(JSShape *from, JSAtom atom, int flags)
{
	return shape_hash(shape_hash(from->hash, atom), flags);
}

static inline JSTransition *get_transition(JSRuntime *rt, uint32_t hash)
{
	return &rt->transitions[get_shape_hash(hash, JS_TRANSITION_BITS)];
}

/* After a miss: the entry to keep the transition in, if it is worth keeping.
   It is not the first time, so that objects used as maps keep nothing. */
static JSTransition *admit_transition(JSRuntime *rt, JSShape *from, uint32_t hash)
{
	JSTransition *t;

	if (from->prop_count >= JS_TRANSITION_MAX_PROPS)
		return NULL;
	if (!rt->transitions) {
		if (++rt->transition_misses % JS_TRANSITION_WARM_UP == 0)
			rt->transitions = js_mallocz_rt(rt, sizeof(*t) << JS_TRANSITION_BITS);
		return NULL;
	}
	t = get_transition(rt, hash);
	if (t->last_miss == (uint16_t)hash)
		return t;
	t->last_miss = hash;
	return NULL;
}

/* Takes over the references. An old shape may be the last to hold a prototype,
   so this can run finalizers. */
static void set_transition(JSRuntime *rt, JSTransition *t, JSShape *from, JSShape *to, JSAtom atom,
			   int flags)
{
	JSTransition old = *t;

	*t = (JSTransition){ from, to, atom, flags, 0 };
	js_free_shape_null(rt, old.from);
	js_free_shape_null(rt, old.to);
}

static void clear_transitions(JSRuntime *rt)
{
	for (int i = 0; rt->transitions && i < 1 << JS_TRANSITION_BITS; i++)
		set_transition(rt, &rt->transitions[i], NULL, NULL, JS_ATOM_NULL, 0);
}

static no_inline JSShape *js_new_empty_shape(JSContext *ctx, JSObject *proto)
{
	JSShape *sh = js_new_shape(ctx, proto);
	JSTransition *t = sh ? admit_transition(ctx->rt, sh, sh->hash) : NULL;

	if (t)
		set_transition(ctx->rt, t, NULL, js_dup_shape(sh), JS_ATOM_NULL, 0);
	return sh;
}

static force_inline JSShape **js_empty_shape_slot(JSRuntime *rt, const JSObject *proto)
{
	return &rt->empty_shapes[(uintptr_t)proto * 0x9e3779b97f4a7c15 >>
				 (64 - JS_EMPTY_SHAPE_BITS)];
}

static inline void js_forget_empty_shape(JSRuntime *rt, const JSShape *sh)
{
	if (!sh->prop_count && *js_empty_shape_slot(rt, sh->proto) == sh)
		*js_empty_shape_slot(rt, sh->proto) = NULL;
}

static no_inline JSShape *js_search_empty_shape(JSRuntime *rt, JSObject *proto)
{
	JSShape *sh = find_hashed_shape_proto(rt, proto);

	if (sh)
		*js_empty_shape_slot(rt, proto) = sh;
	return sh;
}

static force_inline JSShape *js_recall_empty_shape(JSRuntime *rt, const JSObject *proto)
{
	JSShape *sh = *js_empty_shape_slot(rt, proto);

	return likely(sh && sh->proto == proto) ? sh : NULL;
}

static force_inline JSShape *js_find_empty_shape(JSRuntime *rt, JSObject *proto)
{
	return js_recall_empty_shape(rt, proto) ?: js_search_empty_shape(rt, proto);
}

static force_inline JSShape *js_empty_shape(JSContext *ctx, JSObject *proto)
{
	JSShape *sh = js_find_empty_shape(ctx->rt, proto);

	return likely(sh) ? js_dup_shape(sh) : js_new_empty_shape(ctx, proto);
}

static no_inline JSProperty *add_property_missed(JSContext *ctx, JSObject *p, JSAtom prop,
						 int prop_flags)
{
	JSRuntime *rt = ctx->rt;
	JSShape *sh = p->shape;
	JSTransition *t = NULL;
	JSProperty *pr;

	if (!__JS_AtomIsTaggedInt(prop))
		t = admit_transition(rt, sh, transition_hash(sh, prop, prop_flags));
	if (!t)
		return add_property_uncached(ctx, p, prop, prop_flags);
	/* first, because 'p' is not fit for a finalizer's eyes afterwards */
	set_transition(rt, t, NULL, NULL, JS_ATOM_NULL, 0);
	js_dup_shape(sh);
	pr = add_property_uncached(ctx, p, prop, prop_flags);
	if (pr)
		set_transition(rt, t, sh, js_dup_shape(p->shape), prop, prop_flags);
	else
		js_free_shape(rt, sh);
	return pr;
}

static JSProperty *add_property(JSContext *ctx, JSObject *p, JSAtom prop, int prop_flags)
{
	JSShape *sh = p->shape;
	JSTransition *t;

	if (unlikely(!sh->is_hashed))
		return add_property_uncached(ctx, p, prop, prop_flags);
	if (!ctx->rt->transitions)
		return add_property_missed(ctx, p, prop, prop_flags);
	t = get_transition(ctx->rt, transition_hash(sh, prop, prop_flags));
	if (unlikely(t->from != sh || t->atom != prop || t->flags != prop_flags))
		return add_property_missed(ctx, p, prop, prop_flags);
	if (js_reserve_properties(ctx, p, sh->prop_count + 1))
		return NULL;
	JS_REF_COUNT(sh)--; /* the cache still holds it */
	p->shape = js_dup_shape(t->to);
	return &p->prop[sh->prop_count];
}
