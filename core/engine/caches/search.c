/* Searching an object's shape, and those of its prototypes. */

static bool js_may_be_index(JSRuntime *rt, JSAtom atom)
{
	JSString *key;
	int first;

	if (__JS_AtomIsTaggedInt(atom))
		return true;
	key = rt->atom_array[atom];
	if (key->atom_type != JS_ATOM_TYPE_STRING || !key->len)
		return false;
	first = string_get(key, 0);
	return is_digit(first) || first == '-' ||
	       (first == 'I' && key->len == strlen("Infinity")) ||
	       (first == 'N' && key->len == strlen("NaN"));
}

static force_inline bool js_shape_tells(JSRuntime *rt, const JSObject *p, JSAtom atom)
{
	if (likely(!p->is_exotic))
		return true;
	if (p->class_id == JS_CLASS_ARRAY)
		return !__JS_AtomIsTaggedInt(atom);
	return !js_has_hooks(rt, p->class_id) && !js_may_be_index(rt, atom);
}

static force_inline bool js_locate(JSRuntime *rt, JSObject *p, JSAtom atom, struct js_place *place)
{
	do {
		JSShapeProperty *prs = find_own_property(&place->property, p, atom);

		if (prs) {
			place->holder = p;
			place->flags = prs->flags;
			return true;
		}
		if (!js_shape_tells(rt, p, atom))
			return false;
		p = p->shape->proto;
	} while (p);
	*place = (struct js_place){ .property = (JSProperty *)&rt->fields.absent };
	return true;
}

no_inline JSValue JS_GetProperty(JSContext *ctx, JSValueConst object, JSAtom atom)
{
	struct js_place place;

	if (unlikely(!JS_IsObject(object) ||
		     !js_locate(ctx->rt, JS_VALUE_GET_OBJ(object), atom, &place)))
		return JS_GetPropertyInternal(ctx, object, atom, object, false);
	if (likely(!(place.flags & JS_PROP_TMASK)))
		return js_dup(place.property->u.value);
	return JS_GetPropertyInternal(ctx,
				      (place.flags & JS_PROP_TMASK) == JS_PROP_GETSET ?
					      JS_MKPTR(JS_TAG_OBJECT, place.holder) :
					      object,
				      atom, object, false);
}

static force_inline bool js_is_writable_value(int flags)
{
	return (flags & (JS_PROP_TMASK | JS_PROP_WRITABLE | JS_PROP_LENGTH)) == JS_PROP_WRITABLE;
}

static force_inline bool js_put_adds(JSRuntime *rt, JSObject *p, JSAtom atom,
				     const struct js_place *place)
{
	return p->extensible && (!p->is_exotic || !js_may_be_index(rt, atom)) &&
	       (!place->holder || (place->holder != p && js_is_writable_value(place->flags)));
}

static force_inline int js_append_value(JSContext *ctx, JSObject *p, JSAtom atom, JSValue value)
{
	bool is_full = (uint32_t)p->shape->prop_count == p->prop_capacity;
	JSProperty *pr = add_property(ctx, p, atom, JS_PROP_C_W_E);

	if (unlikely(!pr)) {
		JS_FreeValue(ctx, value);
		return -1;
	}
	pr->u.value = value;
	if (unlikely(is_full))
		js_note_instance_size(ctx->rt, p, p->shape->prop_count);
	return 0;
}

static force_inline JSAtom js_key_atom(JSRuntime *rt, JSValueConst key)
{
	if (JS_VALUE_GET_TAG(key) != JS_TAG_STRING && !JS_IsSymbol(key))
		return JS_ATOM_NULL;
	return js_string_atom(rt, JS_VALUE_GET_PTR(key));
}

static int js_put_plain(JSContext *ctx, JSObject *p, JSAtom atom, JSValueConst value)
{
	struct js_place place;

	if (!js_locate(ctx->rt, p, atom, &place))
		return 0;
	if (place.holder == p && js_is_writable_value(place.flags)) {
		js_replace(ctx->rt, &place.property->u.value, js_dup(value));
		return 1;
	}
	if (!js_put_adds(ctx->rt, p, atom, &place))
		return 0;
	return js_append_value(ctx, p, atom, js_dup(value)) ?: 1;
}

static int js_define_plain(JSContext *ctx, JSObject *p, JSAtom atom, JSValueConst value)
{
	JSProperty *pr;
	JSShapeProperty *prs = find_own_property(&pr, p, atom);

	if (!prs)
		return js_append_value(ctx, p, atom, js_dup(value)) ?: 1;
	if (prs->flags != JS_PROP_C_W_E)
		return 0;
	js_replace(ctx->rt, &pr->u.value, js_dup(value));
	return 1;
}

static int js_define_keyed(JSContext *ctx, JSValueConst object, JSValueConst key, JSValue value)
{
	JSAtom atom = js_key_atom(ctx->rt, key);
	JSObject *p = object_or_null(object);
	int done = 0;

	if (atom && p && !p->is_exotic && p->extensible)
		done = js_define_plain(ctx, p, atom, value);
	if (!done)
		return JS_DefinePropertyValueValue(ctx, object, js_dup(key), value,
						   JS_PROP_C_W_E | JS_PROP_THROW);
	JS_FreeValue(ctx, value);
	return done;
}

static force_inline int js_has_own_keyed(JSRuntime *rt, JSValueConst object, JSValueConst key)
{
	JSAtom atom = JS_IsObject(object) ? js_key_atom(rt, key) : JS_ATOM_NULL;

	if (!atom || JS_VALUE_GET_OBJ(object)->is_exotic)
		return -1;
	return find_own_property1(JS_VALUE_GET_OBJ(object), atom) != NULL;
}
