/* Sharing a shape again after a change. */

/* Past either of these an object is taken for a map, whose changes must not cost its length. */
#define JS_RESHARE_MAX_PROPS 32
#define JS_RESHARE_MAX_HOLES 2

static bool js_same_layout(JSShape *a, JSShape *b)
{
	const JSShapeProperty *of_a = get_shape_prop(a), *of_b = get_shape_prop(b);

	if (a->hash != b->hash || a->proto != b->proto || a->prop_count != b->prop_count)
		return false;
	for (int i = 0; i < a->prop_count; i++) {
		if (of_a[i].atom != of_b[i].atom || of_a[i].flags != of_b[i].flags)
			return false;
	}
	return true;
}

static void js_share_shape_again(JSRuntime *rt, JSObject *p)
{
	JSShape *sh = p->shape, *other;
	const JSShapeProperty *props = get_shape_prop(sh);

	if (sh->is_hashed || JS_ID_INDEX(sh->id) || sh->prop_count > JS_RESHARE_MAX_PROPS ||
	    sh->deleted_prop_count > JS_RESHARE_MAX_HOLES)
		return;
	while (sh->prop_count && props[sh->prop_count - 1].atom == JS_ATOM_NULL) {
		sh->prop_count--;
		sh->deleted_prop_count--;
	}
	sh->traits = 0;
	sh->instance_size = 0;
	sh->hash = shape_initial_hash(sh->proto);
	for (int i = 0; i < sh->prop_count; i++)
		sh->hash = shape_hash(shape_hash(sh->hash, props[i].atom), props[i].flags);
	other = rt->shape_hash[get_shape_hash(sh->hash, rt->shape_hash_bits)];
	while (other && !js_same_layout(sh, other))
		other = other->shape_hash_next;
	if (other) {
		p->shape = js_dup_shape(other);
		js_free_shape(rt, sh);
	} else {
		sh->is_hashed = true;
		js_shape_hash_link(rt, sh);
	}
}

static int js_seal_plain_data(JSContext *ctx, JSObject *p, bool freeze)
{
	int lost = JS_PROP_CONFIGURABLE | (freeze ? JS_PROP_WRITABLE : 0), present = 0;
	bool was_shared = p->shape->is_hashed;

	for (int i = 0; i < p->shape->prop_count; i++)
		present |= get_shape_prop(p->shape)[i].flags;
	if (!(present & lost))
		return 0;
	if (js_shape_prepare_update(ctx, p, NULL))
		return -1;
	for (int i = 0; i < p->shape->prop_count; i++)
		get_shape_prop(p->shape)[i].flags &= ~lost;
	if (was_shared)
		js_share_shape_again(ctx->rt, p);
	return 0;
}
