/* Caches for properties with a constant name: their hits, and the shared table. */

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
