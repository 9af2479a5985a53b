/* Caches for the properties that C code looks at. */

static no_inline JSProperty *js_fill_probe(JSRuntime *rt, JSFieldSite *site, JSObject *p,
					   JSAtom atom, uint64_t kind)
{
	uint64_t id = js_guard_if_common(rt, p);
	struct js_place place;

	if (!js_locate(rt, p, atom, &place) ||
	    (place.flags & JS_PROP_TMASK) != (kind == JS_FIELD_ACCESSOR ? JS_PROP_GETSET : 0))
		return NULL;
	if (id) {
		site->id = id + kind;
		site->where = place.holder == p ? ~((char *)place.property - (char *)p->prop) :
						  (intptr_t)place.property;
	}
	return place.property;
}

static force_inline JSProperty *js_probe(JSRuntime *rt, JSFieldSite *site, JSObject *p, JSAtom atom,
					 uint64_t kind)
{
	return likely(p->shape->id + kind == site->id) ? js_site_property(site, p) :
							 js_fill_probe(rt, site, p, atom, kind);
}

static force_inline bool js_is_own_species(JSRuntime *rt, JSFieldSite *site, JSValueConst function)
{
	JSProperty *species = js_probe(rt, site, JS_VALUE_GET_OBJ(function), JS_ATOM_Symbol_species,
				       JS_FIELD_ACCESSOR);

	return species && js_is_c_getter(species->u.getset->getter, js_get_this);
}
