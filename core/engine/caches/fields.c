/* Caches for properties with a constant name: their hits, their misses and the shared table. */

/* The shared table is made, and doubled, after as many evictions as it would have entries. */
#define JS_SHARED_FIELDS_MIN 128
#define JS_SHARED_FIELDS_MAX 2048

enum js_access {
	JS_ACCESS_GET,
	JS_ACCESS_PUT,
	JS_ACCESS_DEFINE,
};

/* Hits. */

/* Without a branch, which all sites would share and so mispredict. */
static force_inline JSProperty *js_site_property(const JSFieldSite *site, const JSObject *p)
{
	int64_t own = site->where >> 63;

	return (JSProperty *)(((uintptr_t)p->prop & own) + (site->where ^ own));
}

static force_inline JSProperty *js_cached_field(const JSFieldSite *site, JSValueConst object)
{
	JSProperty *pr;

	if (unlikely(!JS_IsObject(object) || JS_VALUE_GET_OBJ(object)->shape->id != site->id))
		return NULL;
	pr = js_site_property(site, JS_VALUE_GET_OBJ(object));
	if (!pr)
		__builtin_unreachable();
	return pr;
}

static force_inline JSProperty *js_cached_method(JSContext *ctx, const JSFieldSite *site,
						 JSValueConst object)
{
	JSObject *p;

	if (likely(JS_IsObject(object)))
		return js_cached_field(site, object);
	if (!tag_is_string(JS_VALUE_GET_TAG(object)))
		return NULL;
	p = JS_VALUE_GET_OBJ(ctx->class_proto[JS_CLASS_STRING]);
	return p->shape->id + JS_FIELD_OF_STRING == site->id ? js_site_property(site, p) : NULL;
}

static force_inline JSProperty *js_cached_global(JSContext *ctx, const JSFieldSite *site)
{
	if (unlikely(JS_VALUE_GET_OBJ(ctx->global_obj)->shape->id != site->id))
		return NULL;
	if (!site->where)
		__builtin_unreachable();
	return (JSProperty *)site->where;
}

static force_inline bool js_is_c_getter(const JSObject *getter,
					JSValue (*function)(JSContext *, JSValueConst))
{
	return getter && getter->class_id == JS_CLASS_C_FUNCTION &&
	       getter->u.cfunc.c_function.getter == function;
}

static force_inline JSObject *js_cached_getter(const JSFieldSite *site, JSValueConst object)
{
	if (!JS_IsObject(object) ||
	    JS_VALUE_GET_OBJ(object)->shape->id + JS_FIELD_ACCESSOR != site->id)
		return NULL;
	return js_site_property(site, JS_VALUE_GET_OBJ(object))->u.getset->getter;
}

/* What the C function @getter gives for @p, if it is one that cannot fail; or JS_UNINITIALIZED. */
static force_inline JSValue js_simple_getter_value(const JSObject *getter, JSObject *p)
{
	JSCFunctionType code = getter->u.cfunc.c_function;

	if (is_typed_array(p->class_id)) {
		if (code.getter == js_typed_array_get_byteLength)
			return js_int32(p->u.array.count << typed_array_size_log2(p->class_id));
		if (code.getter == js_typed_array_get_buffer ||
		    code.getter == js_typed_array_get_byteOffset ||
		    code.getter == js_typed_array_get_length)
			return code.getter(getter->u.cfunc.realm, JS_MKPTR(JS_TAG_OBJECT, p));
	} else if (p->class_id == JS_CLASS_DATAVIEW) {
		if (code.getter == js_dataview_get_byteLength && !p->u.typed_array->track_rab &&
		    !dataview_is_oob(p))
			return js_int32(p->u.typed_array->length);
	} else if (code.getter_magic == js_collection_size &&
		   p->class_id == JS_CLASS_MAP + getter->u.cfunc.magic) {
		return js_int32(((struct js_table *)p->u.opaque)->count);
	}
	return JS_UNINITIALIZED;
}

/* Such a getter needs no frame. */
static force_inline bool js_run_simple_getter(JSContext *ctx, const JSObject *getter, JSValue *top)
{
	JSValue value;

	if (getter->class_id != JS_CLASS_C_FUNCTION || !JS_IsObject(*top))
		return false;
	value = js_simple_getter_value(getter, JS_VALUE_GET_OBJ(*top));
	if (JS_IsUninitialized(value))
		return false;
	js_replace(ctx->rt, top, value);
	return true;
}

static force_inline bool js_cached_length(const JSFieldSite *site, JSValueConst object,
					  JSValue *length)
{
	JSObject *p;

	if (tag_is_string(JS_VALUE_GET_TAG(object))) {
		*length = js_int32(js_string_length(object));
		return true;
	}
	if (unlikely(!JS_IsObject(object)))
		return false;
	p = JS_VALUE_GET_OBJ(object);
	if (likely(p->class_id == JS_CLASS_ARRAY))
		*length = p->prop[0].u.value;
	else if (p->shape->id == site->id)
		*length = js_dup(js_site_property(site, p)->u.value);
	else if (p->shape->id + JS_FIELD_ACCESSOR == site->id && is_typed_array(p->class_id) &&
		 js_is_c_getter(js_site_property(site, p)->u.getset->getter,
				js_typed_array_get_length))
		*length = js_int32(p->u.array.count);
	else
		return false;
	return true;
}

/* Gives @p the shape with the id @to_id, which has one property more, and takes over @value. */
static force_inline bool js_add_as_known(JSRuntime *rt, JSObject *p, uint64_t to_id, JSValue value)
{
	JSShape *from = p->shape, *to = js_shape_of_id(rt, to_id);

	if (unlikely(!p->extensible || !to || (uint32_t)to->prop_count > p->prop_capacity))
		return false;
	p->prop[from->prop_count].u.value = value;
	p->shape = js_dup_shape(to);
	JS_REF_COUNT(from)--; /* its guard still holds it */
	return true;
}

static force_inline bool js_cached_add(JSRuntime *rt, const JSFieldSite *site, JSValueConst object,
				       JSValue value)
{
	return likely(JS_IsObject(object) &&
		      JS_VALUE_GET_OBJ(object)->shape->id + JS_FIELD_ADDED == site->id) &&
	       js_add_as_known(rt, JS_VALUE_GET_OBJ(object), site->where, value);
}

static force_inline bool js_cached_put(JSRuntime *rt, const JSFieldSite *site, JSValueConst object,
				       JSValue value)
{
	JSProperty *pr;

	if (unlikely(!JS_IsObject(object)))
		return false;
	if (JS_VALUE_GET_OBJ(object)->shape->id != site->id)
		return js_cached_add(rt, site, object, value);
	pr = (JSProperty *)((char *)JS_VALUE_GET_OBJ(object)->prop + ~site->where);
	js_replace(rt, &pr->u.value, value);
	return true;
}

/* The shared table. */

static force_inline uint64_t js_field_key(JSAtom atom, enum js_access access)
{
	return (uint64_t)atom * 4 + access;
}

static force_inline JSSharedField *js_shared_field(JSRuntime *rt, uint64_t id, uint64_t key)
{
	uint64_t hash = (JS_ID_INDEX(id) + (key << 14)) * 0x9e3779b97f4a7c15;

	return &rt->fields.shared[hash >> 53 & rt->fields.mask];
}

/* A site that is not empty has been written, so it may be written again. */
static force_inline JSProperty *js_polymorphic_field(JSRuntime *rt, const JSFieldSite *site,
						     JSValueConst object, JSAtom atom)
{
	uint64_t key = js_field_key(atom, JS_ACCESS_GET), id;
	const JSSharedField *shared;

	if (!JS_IsObject(object) || !site->id || !rt->fields.shared)
		return NULL;
	id = JS_VALUE_GET_OBJ(object)->shape->id;
	shared = js_shared_field(rt, id, key);
	if (shared->site.id != id || shared->key != key)
		return NULL;
	*(JSFieldSite *)site = shared->site;
	return js_site_property(site, JS_VALUE_GET_OBJ(object));
}

/* What the site or the shared table knows of @p, if anything. */
static force_inline const JSFieldSite *js_recall_field(JSRuntime *rt, const JSFieldSite *site,
						       const JSObject *p, uint64_t key)
{
	uint64_t id = p->shape->id;
	const JSSharedField *shared;

	if (site->id == id + JS_FIELD_ACCESSOR || site->id == id + JS_FIELD_ADDED)
		return site;
	if (!rt->fields.shared)
		return NULL;
	shared = js_shared_field(rt, id, key);
	if ((shared->site.id & ~JS_ID_KIND(3)) != id || shared->key != key)
		return NULL;
	return &shared->site;
}

static void js_count_eviction(JSRuntime *rt)
{
	JSFields *fields = &rt->fields;
	uint32_t size = fields->shared ? 2 * (fields->mask + 1) : JS_SHARED_FIELDS_MIN;
	JSSharedField *shared;

	if (size > JS_SHARED_FIELDS_MAX || ++fields->evictions < size)
		return;
	fields->evictions = 0;
	shared = js_mallocz_rt(rt, size * sizeof(*shared));
	if (!shared)
		return;
	js_free_rt(rt, fields->shared);
	fields->shared = shared;
	fields->mask = size - 1;
}

/* A site that has only ever seen one shape takes no room in the shared table. */
static void js_remember_field(JSRuntime *rt, JSFieldSite *site, uint64_t key, JSFieldSite found)
{
	if (site->id) {
		JSSharedField *shared =
			rt->fields.shared ? js_shared_field(rt, found.id, key) : NULL;
		bool evicts = !shared || ((shared->site.id != found.id || shared->key != key) &&
					  js_shape_of_id(rt, shared->site.id & ~JS_ID_KIND(3)));

		if (shared)
			*shared = (JSSharedField){ found, key };
		if (evicts)
			js_count_eviction(rt);
	}
	*site = found;
}

/* Misses. */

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
