/* Objects whose properties can be read straight from their shapes. */

static bool js_may_have_enumerable(JSObject *p)
{
	JSShapeProperty *prs = get_shape_prop(p->shape);
	int flags = 0;

	for (int i = 0; i < p->shape->prop_count; i++)
		flags |= prs[i].flags;
	return p->is_exotic || (flags & JS_PROP_ENUMERABLE);
}

/* An ordinary object with only data properties, whose keys are strings that do
   not start with a digit: its shape then has them in their order. */
static bool js_is_plain_data(JSRuntime *rt, JSObject *p)
{
	JSShapeProperty *prs = get_shape_prop(p->shape);
	JSString *key;

	if (p->class_id != JS_CLASS_OBJECT)
		return false;
	for (int i = 0; i < p->shape->prop_count; i++, prs++) {
		if (prs->atom == JS_ATOM_NULL)
			continue;
		if ((prs->flags & JS_PROP_TMASK) || __JS_AtomIsTaggedInt(prs->atom))
			return false;
		key = rt->atom_array[prs->atom];
		if (key->atom_type != JS_ATOM_TYPE_STRING ||
		    (key->len && is_digit(string_get(key, 0))))
			return false;
	}
	return true;
}

/* Object.keys(), values() or entries() of what js_is_plain_data() accepts */
static JSValue js_list_plain_data(JSContext *ctx, JSObject *p, int kind)
{
	JSValue list = JS_NewArray(ctx), pair[2], item;
	int count = p->shape->prop_count;

	if (JS_IsException(list) ||
	    (count && expand_fast_array(ctx, JS_VALUE_GET_OBJ(list), count)))
		goto fail;
	for (int i = 0; i < count; i++) {
		JSShapeProperty *prs = &get_shape_prop(p->shape)[i];

		if (!(prs->flags & JS_PROP_ENUMERABLE))
			continue;
		if (kind == JS_ITERATOR_KIND_VALUE) {
			item = js_dup(p->prop[i].u.value);
		} else if (kind == JS_ITERATOR_KIND_KEY) {
			item = JS_AtomToValue(ctx, prs->atom);
		} else {
			pair[0] = JS_AtomToValue(ctx, prs->atom);
			pair[1] = js_dup(p->prop[i].u.value);
			item = JS_NewArrayFrom(ctx, 2, pair);
		}
		if (JS_IsException(item))
			goto fail;
		add_fast_array_element(ctx, JS_VALUE_GET_OBJ(list), item, 0);
	}
	return list;
fail:
	JS_FreeValue(ctx, list);
	return JS_EXCEPTION;
}
