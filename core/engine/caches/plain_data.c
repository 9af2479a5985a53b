/* Objects whose properties can be read straight from their shapes, to list them or to copy them. */

static no_inline int js_find_traits(JSRuntime *rt, JSShape *sh)
{
	int traits = JS_TRAITS_KNOWN | JS_TRAIT_PLAIN | JS_TRAIT_COPYABLE;
	const JSShapeProperty *prs = get_shape_prop(sh);

	for (int i = 0; i < sh->prop_count; i++, prs++) {
		JSString *key = __JS_AtomIsTaggedInt(prs->atom) ? NULL : rt->atom_array[prs->atom];

		if (prs->flags != JS_PROP_C_W_E)
			traits &= ~JS_TRAIT_COPYABLE;
		if (prs->atom == JS_ATOM_NULL)
			continue;
		if (prs->flags & JS_PROP_ENUMERABLE)
			traits |= JS_TRAIT_ENUMERABLE;
		if (key && key->atom_type == JS_ATOM_TYPE_SYMBOL &&
		    key->hash == JS_ATOM_HASH_PRIVATE)
			traits &= ~JS_TRAIT_COPYABLE;
		if ((prs->flags & JS_PROP_TMASK) || !key || key->atom_type != JS_ATOM_TYPE_STRING ||
		    (key->len && is_digit(string_get(key, 0))))
			traits &= ~JS_TRAIT_PLAIN;
	}
	sh->traits = traits;
	return traits;
}

static force_inline int js_shape_traits(JSRuntime *rt, JSShape *sh)
{
	return likely(sh->traits) ? sh->traits : js_find_traits(rt, sh);
}

static force_inline bool js_is_plain_data(JSRuntime *rt, JSObject *p)
{
	return p->class_id == JS_CLASS_OBJECT && (js_shape_traits(rt, p->shape) & JS_TRAIT_PLAIN);
}

static JSValue js_list_plain_data(JSContext *ctx, JSObject *p, int kind)
{
	JSObject *list = js_new_array(ctx, p->shape->prop_count), *pair;
	JSValue *items;

	if (!list)
		return JS_EXCEPTION;
	items = list->u.array.u.values;
	for (int i = 0; i < p->shape->prop_count; i++) {
		JSShapeProperty prs = get_shape_prop(p->shape)[i];

		if (!(prs.flags & JS_PROP_ENUMERABLE))
			continue;
		if (kind == JS_ITERATOR_KIND_KEY) {
			items[list->u.array.count++] = js_atom_value(ctx->rt, prs.atom);
		} else if (kind == JS_ITERATOR_KIND_VALUE) {
			items[list->u.array.count++] = js_dup(p->prop[i].u.value);
		} else {
			pair = js_new_array(ctx, 2);
			if (!pair) {
				JS_FreeValue(ctx, JS_MKPTR(JS_TAG_OBJECT, list));
				return JS_EXCEPTION;
			}
			pair->u.array.u.values[0] = js_atom_value(ctx->rt, prs.atom);
			pair->u.array.u.values[1] = js_dup(p->prop[i].u.value);
			items[list->u.array.count++] = js_finish_array(pair, 2);
		}
	}
	return js_finish_array(list, list->u.array.count);
}

static bool js_copy_may_share_shape(JSRuntime *rt, JSObject *source, const JSObject *proto)
{
	return source->class_id == JS_CLASS_OBJECT && source->shape->is_hashed &&
	       source->shape->proto == proto &&
	       (js_shape_traits(rt, source->shape) & JS_TRAIT_COPYABLE);
}

static force_inline void js_copy_values(JSObject *target, const JSObject *source)
{
	int count = source->shape->prop_count;

	for (int i = 0; i < count; i++)
		target->prop[i].u.value = js_dup(source->prop[i].u.value);
}

/* Whether assigning each key of @sh to an empty object would just add it. */
static bool js_inherits_no_obstacle(JSRuntime *rt, JSShape *sh)
{
	struct js_place place;

	for (int i = 0; sh->proto && i < sh->prop_count; i++) {
		if (!js_locate(rt, sh->proto, get_shape_prop(sh)[i].atom, &place) ||
		    (place.holder && !js_is_writable_value(place.flags)))
			return false;
	}
	return true;
}

static int js_copy_plain_data(JSContext *ctx, JSObject *target, JSObject *source,
			      JSObject *excluded, bool assign)
{
	JSShape *empty = target->shape;
	JSRuntime *rt = ctx->rt;
	int done = 1;

	if (target->is_exotic || !target->extensible)
		return 0;
	if (!excluded && !empty->prop_count && empty->is_hashed &&
	    js_copy_may_share_shape(rt, source, empty->proto) &&
	    (!assign || js_inherits_no_obstacle(rt, source->shape))) {
		if (js_reserve_properties(ctx, target, source->shape->prop_count))
			return -1;
		js_copy_values(target, source);
		target->shape = js_dup_shape(source->shape);
		js_free_shape(rt, empty);
		return 1;
	}
	if (!js_is_plain_data(rt, source))
		return 0;
	/* An assignment often replaces what is there, so only a literal is grown in one step. */
	if (!assign && source->shape->prop_count <= JS_SHARED_MAX_PROPS &&
	    js_reserve_properties(ctx, target, empty->prop_count + source->shape->prop_count))
		return -1;
	for (int i = 0; done > 0 && i < source->shape->prop_count; i++) {
		JSShapeProperty prs = get_shape_prop(source->shape)[i];

		if (!(prs.flags & JS_PROP_ENUMERABLE) ||
		    (excluded && find_own_property1(excluded, prs.atom)))
			continue;
		done = assign ? js_put_plain(ctx, target, prs.atom, source->prop[i].u.value) :
				js_define_plain(ctx, target, prs.atom, source->prop[i].u.value);
	}
	return done;
}

static JSValue js_spread_object(JSContext *ctx, JSValue source, int spare)
{
	JSObject *proto = JS_VALUE_GET_OBJ(ctx->class_proto[JS_CLASS_OBJECT]);
	JSObject *p = object_or_null(source), *copy;
	JSValue result;

	if (p && js_copy_may_share_shape(ctx->rt, p, proto)) {
		copy = js_new_object(ctx, js_dup_shape(p->shape), p->shape->prop_count + spare);
		if (!copy)
			return JS_EXCEPTION;
		js_copy_values(copy, p);
		return JS_MKPTR(JS_TAG_OBJECT, copy);
	}
	result = JS_NewObject(ctx);
	if (JS_IsException(result) || !JS_CopyDataProperties(ctx, result, source, JS_NULL, false))
		return result;
	JS_FreeValue(ctx, result);
	return JS_EXCEPTION;
}
