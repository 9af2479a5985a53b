/* `for (key in object)`: listing the keys, and stepping through them. */

struct js_key_list {
	uint64_t id;		/* of the shape that it was made for, or 0 */
	uint32_t element_count; /* the keys are these indexes, or else those below */
	uint32_t count;
	JSPropertyEnum *keys;
};

static void js_key_list_finalizer(JSRuntime *rt, JSValueConst value)
{
	struct js_key_list *list = JS_VALUE_GET_OBJ(value)->u.opaque;

	if (!list)
		return;
	for (uint32_t i = 0; i < list->count; i++)
		JS_FreeAtomRT(rt, list->keys[i].atom);
	js_free_rt(rt, list->keys);
	js_free_rt(rt, list);
}

static bool js_inherits_no_keys(JSRuntime *rt, const JSObject *p)
{
	if (p->class_id == JS_CLASS_PROXY)
		return false;
	while ((p = p->shape->proto)) {
		if ((p->is_exotic && (!p->fast_array || p->u.array.count)) ||
		    (js_shape_traits(rt, p->shape) & JS_TRAIT_ENUMERABLE))
			return false;
	}
	return true;
}

/*
 * Adds @p's keys to @seen. One that is not enumerable still hides those further up the chain. As in
 * V8, a proxy is asked whether a key is enumerable only when its turn comes.
 */
static int js_note_keys(JSContext *ctx, JSObject *seen, JSObject *p)
{
	bool is_proxy = p->class_id == JS_CLASS_PROXY;
	JSPropertyEnum *keys;
	uint32_t count, i;

	if (JS_GetOwnPropertyNamesInternal(ctx, &keys, &count, p,
					   JS_GPN_STRING_MASK | (is_proxy ? 0 : JS_GPN_SET_ENUM)))
		return -1;
	for (i = 0; i < count; i++) {
		if (!find_own_property1(seen, keys[i].atom) &&
		    js_append_value(ctx, seen, keys[i].atom,
				    js_bool(is_proxy || keys[i].is_enumerable)))
			break;
	}
	js_free_prop_enum(ctx, keys, count);
	return i < count ? -1 : 0;
}

static int js_list_inherited_keys(JSContext *ctx, struct js_key_list *list, JSValueConst object)
{
	JSValue seen = JS_NewObjectProto(ctx, JS_NULL), link = js_dup(object);
	JSObject *p = object_or_null(seen);
	int result = -1;

	while (p && JS_IsObject(link) && !js_note_keys(ctx, p, JS_VALUE_GET_OBJ(link)) &&
	       !js_poll_interrupts(ctx))
		link = JS_GetPrototypeFree(ctx, link);
	if (p && JS_IsNull(link))
		list->keys = js_malloc(ctx, (p->shape->prop_count + 1) * sizeof(*list->keys));
	if (p && list->keys) {
		for (int i = 0; i < p->shape->prop_count; i++) {
			if (JS_VALUE_GET_BOOL(p->prop[i].u.value))
				list->keys[list->count++].atom =
					JS_DupAtom(ctx, get_shape_prop(p->shape)[i].atom);
		}
		result = 0;
	}
	JS_FreeValue(ctx, link);
	JS_FreeValue(ctx, seen);
	return result;
}

static int js_fill_key_list(JSContext *ctx, struct js_key_list *list, JSValueConst object)
{
	JSObject *p = JS_VALUE_GET_OBJ(object);

	if (!js_inherits_no_keys(ctx->rt, p))
		return js_list_inherited_keys(ctx, list, object);
	if (!p->fast_array || (js_shape_traits(ctx->rt, p->shape) & JS_TRAIT_ENUMERABLE))
		return JS_GetOwnPropertyNamesInternal(ctx, &list->keys, &list->count, p,
						      JS_GPN_STRING_MASK | JS_GPN_ENUM_ONLY);
	list->element_count = p->u.array.count;
	return 0;
}

/* An id says nothing of elements. */
static bool js_keys_follow_id(const JSObject *p)
{
	while (p && !p->is_exotic)
		p = p->shape->proto;
	return !p;
}

static void js_keep_key_list(JSRuntime *rt, JSObject *p, JSObject *holder)
{
	struct js_key_list *list = holder->u.opaque;
	JSObject *old;

	if (!js_guard_if_common(rt, p))
		return;
	for (uint32_t i = 0; i < list->count; i++) {
		if (__JS_AtomIsTaggedInt(list->keys[i].atom))
			return;
	}
	list->id = p->shape->id;
	old = js_guard_of(rt, p->shape)->keys;
	js_guard_of(rt, p->shape)->keys = holder;
	js_dup(JS_MKPTR(JS_TAG_OBJECT, holder));
	if (old)
		JS_FreeValueRT(rt, JS_MKPTR(JS_TAG_OBJECT, old));
}

static force_inline JSObject *js_kept_key_list(JSRuntime *rt, const JSObject *p)
{
	JSObject *kept = js_has_id(p->shape) ? js_guard_of(rt, p->shape)->keys : NULL;

	if (kept && ((struct js_key_list *)kept->u.opaque)->id == p->shape->id && !p->is_exotic)
		return kept;
	return NULL;
}

static JSValue js_new_key_list(JSContext *ctx, JSValueConst object)
{
	JSObject *p = JS_VALUE_GET_OBJ(object);
	struct js_key_list *list;
	JSValue holder;
	bool may_keep;

	holder = JS_NewObjectProtoClass(ctx, JS_NULL, JS_CLASS_FOR_IN_ITERATOR);
	if (JS_IsException(holder))
		return holder;
	list = JS_VALUE_GET_OBJ(holder)->u.opaque = js_mallocz(ctx, sizeof(*list));
	/* This is asked first, as a proxy's traps may take it out of the chain. */
	may_keep = js_keys_follow_id(p);
	if (!list || js_fill_key_list(ctx, list, object)) {
		JS_FreeValue(ctx, holder);
		return JS_EXCEPTION;
	}
	if (may_keep)
		js_keep_key_list(ctx->rt, p, JS_VALUE_GET_OBJ(holder));
	return holder;
}

static no_inline int js_for_in_start_slowly(JSContext *ctx, JSValue *sp)
{
	sp[0] = JS_UNDEFINED;
	if (unlikely(!JS_IsObject(sp[-1]))) {
		if (JS_IsNull(sp[-1]) || JS_IsUndefined(sp[-1]))
			return 0;
		sp[-1] = JS_ToObjectFree(ctx, sp[-1]);
		if (JS_IsException(sp[-1]))
			return -1;
	}
	sp[0] = js_new_key_list(ctx, sp[-1]);
	return JS_IsException(sp[0]) ? -1 : 0;
}

static no_inline int js_for_in_start(JSContext *ctx, JSValue *sp)
{
	JSObject *kept =
		JS_IsObject(sp[-1]) ? js_kept_key_list(ctx->rt, JS_VALUE_GET_OBJ(sp[-1])) : NULL;

	sp[1] = js_int32(0);
	if (unlikely(!kept))
		return js_for_in_start_slowly(ctx, sp);
	sp[0] = js_dup(JS_MKPTR(JS_TAG_OBJECT, kept));
	return 0;
}

/* Whether a listed key is still there to visit, or -1. A proxy's `has` trap is not asked. */
static int js_still_has_key(JSContext *ctx, JSValueConst object, JSAtom key)
{
	JSValue link = js_dup(object);
	int found = 0, flags;

	while (!found && JS_IsObject(link)) {
		JSObject *p = JS_VALUE_GET_OBJ(link);

		found = JS_GetOwnPropertyFlagsInternal(ctx, &flags, p, key) ?:
									      js_poll_interrupts(ctx);
		if (!found) {
			link = JS_GetPrototypeFree(ctx, link);
		} else if (found > 0 && p->class_id == JS_CLASS_PROXY &&
			   !(flags & JS_PROP_ENUMERABLE)) {
			found = 0;
			break;
		}
	}
	JS_FreeValue(ctx, link);
	return JS_IsException(link) ? -1 : found;
}

/* Skips the keys that have been deleted. */
static no_inline int js_for_in_next_checked(JSContext *ctx, const struct js_key_list *list,
					    JSValue *sp)
{
	uint32_t at = JS_VALUE_GET_INT(sp[-1]);
	const JSObject *p = JS_VALUE_GET_OBJ(sp[-3]);
	int present = false;
	JSAtom key = JS_ATOM_NULL;

	while (!present && at < list->element_count + list->count) {
		key = list->element_count ? __JS_AtomFromUInt32(at) : list->keys[at].atom;
		sp[-1] = js_int32(++at);
		if (list->element_count && p->fast_array && at <= p->u.array.count)
			present = true;
		else
			present = js_still_has_key(ctx, sp[-3], key);
	}
	if (present < 0)
		return -1;
	sp[0] = present ? JS_AtomToValue(ctx, key) : JS_UNDEFINED;
	sp[1] = js_bool(!present);
	return JS_IsException(sp[0]) ? -1 : 0;
}

static force_inline int js_for_in_next(JSContext *ctx, JSValue *sp)
{
	uint32_t at = JS_VALUE_GET_INT(sp[-1]);

	if (likely(JS_IsObject(sp[-2]))) {
		const struct js_key_list *list = JS_VALUE_GET_OBJ(sp[-2])->u.opaque;

		if (unlikely(JS_VALUE_GET_OBJ(sp[-3])->shape->id != list->id))
			return js_for_in_next_checked(ctx, list, sp);
		if (likely(at < list->count)) {
			sp[-1] = js_int32(at + 1);
			sp[0] = js_atom_value(ctx->rt, list->keys[at].atom);
			sp[1] = JS_FALSE;
			return 0;
		}
	}
	sp[0] = JS_UNDEFINED;
	sp[1] = JS_TRUE;
	return 0;
}
