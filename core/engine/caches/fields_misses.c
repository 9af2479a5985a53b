/* Caches for properties with a constant name: finishing an instruction that missed, and learning. */

static force_inline bool js_is_accessor(const struct js_place *place)
{
	return (place->flags & JS_PROP_TMASK) == JS_PROP_GETSET;
}

/* An object with elements may share its shape with @p, so an index is cached only if it is own. */
static no_inline bool js_learn_field(JSRuntime *rt, JSFieldSite *site, JSObject *p, JSAtom atom,
				     enum js_access access, const struct js_place *place)
{
	JSFieldSite found = {
		.id = p->shape->id + (js_is_accessor(place) ? JS_FIELD_ACCESSOR : JS_FIELD_VALUE),
		.where = (intptr_t)place->property,
	};

	if (place->holder == p)
		found.where = ~((char *)place->property - (char *)p->prop);
	else if (js_may_be_index(rt, atom))
		return false;
	js_remember_field(rt, site, js_field_key(atom, access), found);
	return true;
}

/* Where the search for @atom in a primitive starts, or NULL if it needs the general path. */
static JSObject *js_primitive_holder(JSContext *ctx, JSValueConst value, JSAtom atom)
{
	int class_id;

	if (tag_is_string(JS_VALUE_GET_TAG(value)) && atom != JS_ATOM_length &&
	    !__JS_AtomIsTaggedInt(atom))
		class_id = JS_CLASS_STRING;
	else if (JS_IsNumber(value))
		class_id = JS_CLASS_NUMBER;
	else if (JS_IsBool(value))
		class_id = JS_CLASS_BOOLEAN;
	else
		return NULL;
	/* It may not have been made yet. */
	return object_or_null(ctx->class_proto[class_id]);
}

static force_inline JSObject *js_finish_get(JSRuntime *rt, JSValue *top, JSValue value)
{
	js_replace(rt, top, value);
	return NULL;
}

static force_inline JSObject *js_finish_accessor(JSContext *ctx, JSValue *top, JSObject *getter)
{
	if (!getter)
		return js_finish_get(ctx->rt, top, JS_UNDEFINED);
	return js_run_simple_getter(ctx, getter, top) ? NULL : getter;
}

/* For a string the test in line starts from String.prototype, whose length is not the string's. */
static force_inline void js_set_site(JSFieldSite *site, JSFieldSite known, JSValueConst receiver)
{
	if (JS_IsString(receiver) && !(known.id & JS_FIELD_ACCESSOR))
		known.id += JS_FIELD_OF_STRING;
	*site = known;
}

static no_inline JSObject *js_search_field(JSContext *ctx, JSFieldSite *site, JSObject *p,
					   JSAtom atom, JSValue *top)
{
	JSRuntime *rt = ctx->rt;
	struct js_place place;

	if (!p || !js_locate(rt, p, atom, &place) ||
	    ((place.flags & JS_PROP_TMASK) && !js_is_accessor(&place)))
		return js_finish_get(rt, top, JS_GetPropertyInternal(ctx, *top, atom, *top, false));
	if (site && js_guard_if_common(rt, p) &&
	    js_learn_field(rt, site, p, atom, JS_ACCESS_GET, &place))
		js_set_site(site, *site, *top);
	if (js_is_accessor(&place))
		return js_finish_accessor(ctx, top, place.property->u.getset->getter);
	return js_finish_get(rt, top, js_dup(place.property->u.value));
}

static no_inline JSObject *js_get_field(JSContext *ctx, JSFunctionBytecode *b, const uint8_t *pc,
					JSAtom atom, JSValue *sp)
{
	JSObject *p = object_or_null(sp[-1]) ?: js_primitive_holder(ctx, sp[-1], atom);
	uint64_t key = js_field_key(atom, JS_ACCESS_GET);
	JSRuntime *rt = ctx->rt;
	JSFieldSite *site = js_site_to_fill(rt, b, pc);
	const JSFieldSite *known = site && p ? js_recall_field(rt, site, p, key) : NULL;
	JSProperty *pr;

	if (!known)
		return js_search_field(ctx, site, p, atom, sp - 1);
	js_set_site(site, *known, sp[-1]);
	pr = js_site_property(site, p);
	if (site->id & JS_FIELD_ACCESSOR)
		return js_finish_accessor(ctx, sp - 1, pr->u.getset->getter);
	return js_finish_get(rt, sp - 1, js_dup(pr->u.value));
}

/* Adds a property that @p is free to take, and takes over @value. @site may be NULL. */
static int js_add_field(JSContext *ctx, JSFieldSite *site, JSObject *p, JSAtom atom,
			enum js_access access, JSValue value)
{
	JSRuntime *rt = ctx->rt;
	uint64_t from = 0, to;

	if (site && p->shape->is_hashed && p->shape->prop_count < JS_SHARED_MAX_PROPS)
		from = js_guard_if_common(rt, p);
	if (js_append_value(ctx, p, atom, value))
		return -1;
	if (!from || !p->shape->is_hashed || js_may_be_index(rt, atom))
		return 0;
	to = js_guard_object(rt, p);
	if (to && (site->id != from + JS_FIELD_ADDED || site->where != (int64_t)to))
		js_remember_field(rt, site, js_field_key(atom, access),
				  (JSFieldSite){ from + JS_FIELD_ADDED, to });
	return 0;
}

/*
 * Stores as the site says, which knows @p's shape, and makes room if it must. Returns 1 when done,
 * 0 if it cannot be done so, and -1 for an exception. Unless it returns 0 it takes over @value.
 */
static int js_put_known(JSContext *ctx, const JSFieldSite *site, JSObject *p, JSValue value)
{
	JSValue object = JS_MKPTR(JS_TAG_OBJECT, p);

	if (js_cached_put(ctx->rt, site, object, value))
		return 1;
	if (site->id != p->shape->id + JS_FIELD_ADDED || !p->extensible ||
	    !js_shape_of_id(ctx->rt, site->where))
		return 0;
	if (js_reserve_properties(ctx, p, p->shape->prop_count + 1)) {
		JS_FreeValue(ctx, value);
		return -1;
	}
	js_cached_add(ctx->rt, site, object, value);
	js_note_instance_size(ctx->rt, p, p->shape->prop_count);
	return 1;
}

static force_inline JSObject *js_finish_put(JSRuntime *rt, JSValue *sp, int result)
{
	js_replace(rt, &sp[-2], result < 0 ? JS_EXCEPTION : JS_UNDEFINED);
	return NULL;
}

static no_inline JSObject *js_put_field_slowly(JSContext *ctx, JSFunctionBytecode *b,
					       const uint8_t *pc, JSAtom atom, JSValue *sp)
{
	JSRuntime *rt = ctx->rt;
	JSFieldSite *site = js_site_to_fill(rt, b, pc);
	JSObject *p = object_or_null(sp[-2]);
	const JSFieldSite *known;
	struct js_place place;
	int done;

	known = p && site ? js_recall_field(rt, site, p, js_field_key(atom, JS_ACCESS_PUT)) : NULL;
	if (known) {
		*site = *known;
		if (known->id == p->shape->id + JS_FIELD_ACCESSOR &&
		    js_site_property(known, p)->u.getset->setter)
			return js_site_property(known, p)->u.getset->setter;
		done = js_put_known(ctx, site, p, sp[-1]);
		if (done)
			return js_finish_put(rt, sp, done);
	}
	if (!p || !js_locate(rt, p, atom, &place))
		goto general;
	if (js_is_accessor(&place) ? !!place.property->u.getset->setter :
				     place.holder == p && js_is_writable_value(place.flags)) {
		if (site && js_guard_if_common(rt, p))
			js_learn_field(rt, site, p, atom, JS_ACCESS_PUT, &place);
		if (js_is_accessor(&place))
			return place.property->u.getset->setter;
		js_replace(rt, &place.property->u.value, sp[-1]);
		return js_finish_put(rt, sp, 0);
	}
	if (js_put_adds(rt, p, atom, &place))
		return js_finish_put(rt, sp,
				     js_add_field(ctx, site, p, atom, JS_ACCESS_PUT, sp[-1]));
general:
	return js_finish_put(
		rt, sp, JS_SetPropertyInternal(ctx, sp[-2], atom, sp[-1], JS_PROP_THROW_STRICT));
}

/* The rest of js_put_field(), for a site that has just been set from the shared table. */
static no_inline JSObject *js_put_recalled(JSContext *ctx, JSFunctionBytecode *b, const uint8_t *pc,
					   JSAtom atom, JSValue *sp)
{
	if (!js_cached_put(ctx->rt, js_site(b, pc), sp[-2], sp[-1]))
		return js_put_field_slowly(ctx, b, pc, atom, sp);
	return js_finish_put(ctx->rt, sp, 0);
}

static no_inline JSObject *js_put_length(JSContext *ctx, JSObject *array, JSValue *sp)
{
	return js_finish_put(ctx->rt, sp,
			     set_array_length(ctx, array, sp[-1], JS_PROP_THROW_STRICT));
}

/* A site that is not empty has been written, so it may be written again. */
static no_inline JSObject *js_put_field(JSContext *ctx, JSFunctionBytecode *b, const uint8_t *pc,
					JSAtom atom, JSValue *sp)
{
	JSFieldSite *site = (JSFieldSite *)js_site(b, pc);
	uint64_t key = js_field_key(atom, JS_ACCESS_PUT);
	JSObject *p = JS_VALUE_GET_OBJ(sp[-2]);
	const JSSharedField *shared;

	if (unlikely(!JS_IsObject(sp[-2])))
		return js_put_field_slowly(ctx, b, pc, atom, sp);
	if (atom == JS_ATOM_length && p->class_id == JS_CLASS_ARRAY && js_is_int(sp[-1]) &&
	    (get_shape_prop(p->shape)->flags & JS_PROP_WRITABLE))
		return js_put_length(ctx, p, sp);
	if (!site->id || !ctx->rt->fields.shared)
		return js_put_field_slowly(ctx, b, pc, atom, sp);
	shared = js_shared_field(ctx->rt, p->shape->id, key);
	if ((shared->site.id & ~JS_ID_KIND(3)) != p->shape->id || shared->key != key)
		return js_put_field_slowly(ctx, b, pc, atom, sp);
	*site = shared->site;
	return js_put_recalled(ctx, b, pc, atom, sp);
}

/* js_put_known() for a definition, public or private. @site may be NULL. */
static int js_recall_definition(JSContext *ctx, JSFieldSite *site, JSObject *p, JSAtom atom,
				JSValue value)
{
	uint64_t key = js_field_key(atom, JS_ACCESS_DEFINE);
	const JSFieldSite *known = site ? js_recall_field(ctx->rt, site, p, key) : NULL;

	if (!known)
		return 0;
	*site = *known;
	return js_put_known(ctx, site, p, value);
}

static no_inline int js_define_field(JSContext *ctx, JSFunctionBytecode *b, const uint8_t *pc,
				     JSAtom atom, JSValueConst object, JSValue value)
{
	JSFieldSite *site = js_site_to_fill(ctx->rt, b, pc);
	JSObject *p = object_or_null(object);
	int done = p ? js_recall_definition(ctx, site, p, atom, value) : 0;
	struct js_place place = { .holder = p, .flags = JS_PROP_C_W_E };
	JSShapeProperty *prs;

	if (done)
		return done;
	if (p && !p->is_exotic) {
		prs = find_own_property(&place.property, p, atom);
		if (!prs && p->extensible)
			return js_add_field(ctx, site, p, atom, JS_ACCESS_DEFINE, value);
		if (prs && prs->flags == JS_PROP_C_W_E) {
			if (site && js_guard_if_common(ctx->rt, p))
				js_learn_field(ctx->rt, site, p, atom, JS_ACCESS_DEFINE, &place);
			js_replace(ctx->rt, &place.property->u.value, value);
			return 0;
		}
	}
	return JS_DefinePropertyValue(ctx, object, atom, value, JS_PROP_C_W_E | JS_PROP_THROW);
}

/*
 * The global object's id stands for the top-level `let` and `const` too, as declaring one takes it
 * back. Their values never become uninitialized again.
 */
static no_inline void js_learn_global(JSContext *ctx, JSFunctionBytecode *b, const uint8_t *pc,
				      JSAtom atom, int opcode)
{
	JSObject *global = JS_VALUE_GET_OBJ(ctx->global_obj);
	JSObject *lexicals = JS_VALUE_GET_OBJ(ctx->global_var_obj);
	JSRuntime *rt = ctx->rt;
	JSFieldSite *site = js_site_to_fill(rt, b, pc);
	struct js_place place;

	if (!site || !js_guard_if_common(rt, global))
		return;
	if (!js_locate(rt, find_own_property1(lexicals, atom) ? lexicals : global, atom, &place) ||
	    (place.flags & JS_PROP_TMASK) || JS_IsUninitialized(place.property->u.value))
		return;
	if (opcode == OP_get_var && !place.holder)
		return;
	if (opcode == OP_put_var && (!js_is_writable_value(place.flags) ||
				     (place.holder != global && place.holder != lexicals)))
		return;
	*site = (JSFieldSite){ global->shape->id, (intptr_t)place.property };
}
