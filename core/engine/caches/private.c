/* Caches for private fields. */

/* JS_ATOM_NULL while the class is still being defined, and the name has not been made. */
static force_inline JSAtom js_private_atom(JSValueConst name)
{
	return likely(JS_IsSymbol(name)) ? ((JSAtomStruct *)JS_VALUE_GET_PTR(name))->atom :
					   JS_ATOM_NULL;
}

static bool js_check_private_operands(JSContext *ctx, JSValueConst object, JSValueConst name)
{
	if (!JS_IsObject(object))
		JS_ThrowTypeErrorNotAnObject(ctx);
	else if (!JS_IsSymbol(name))
		JS_ThrowTypeErrorNotASymbol(ctx);
	else
		return true;
	return false;
}

static no_inline JSProperty *js_search_private(JSContext *ctx, uint64_t *site, JSValueConst object,
					       JSValueConst name)
{
	JSProperty *pr;

	if (!js_check_private_operands(ctx, object, name))
		return NULL;
	if (!find_own_property(&pr, JS_VALUE_GET_OBJ(object), js_private_atom(name)))
		JS_ThrowTypeErrorAtom(ctx, "private class field '%s' does not exist",
				      js_private_atom(name));
	else if (site)
		*site = pr - JS_VALUE_GET_OBJ(object)->prop;
	return pr;
}

static force_inline JSProperty *js_private_field(JSContext *ctx, JSFunctionBytecode *b,
						 const uint8_t *pc, JSValueConst object,
						 JSValueConst name)
{
	uint64_t index = *(const uint64_t *)js_site(b, pc);

	if (likely(JS_IsObject(object) && JS_IsSymbol(name))) {
		JSObject *p = JS_VALUE_GET_OBJ(object);

		if (likely(index < (uint32_t)p->shape->prop_count &&
			   get_shape_prop(p->shape)[index].atom == js_private_atom(name)))
			return &p->prop[index];
	}
	return js_search_private(ctx, js_site_to_fill(ctx->rt, b, pc), object, name);
}

/* The site of a definition: what it adds is a matter of the name as well as of the shape. */
struct js_private_site {
	JSFieldSite field;
	JSAtom atom;
};

/* A proxy's own object stays extensible whatever its target does, so it always takes a field. */
static no_inline int js_add_private(JSContext *ctx, struct js_private_site *site,
				    JSValueConst object, JSValueConst name, JSValue value)
{
	JSFieldSite *field = site ? &site->field : NULL;
	JSAtom atom = js_private_atom(name);
	JSObject *p = object_or_null(object);
	int done;

	if (!js_check_private_operands(ctx, object, name))
		goto fail;
	if (site && site->atom != atom)
		*site = (struct js_private_site){ .atom = atom };
	done = js_recall_definition(ctx, field, p, atom, value);
	if (done)
		return done;
	if (!p->extensible)
		JS_ThrowTypeError(ctx, "object is not extensible");
	else if (find_own_property1(p, atom))
		JS_ThrowTypeErrorAtom(ctx, "private class field '%s' already exists", atom);
	else
		return js_add_field(ctx, field, p, atom, JS_ACCESS_DEFINE, value);
fail:
	JS_FreeValue(ctx, value);
	return -1;
}

static force_inline int js_define_private(JSContext *ctx, JSFunctionBytecode *b, const uint8_t *pc,
					  JSValueConst object, JSValueConst name, JSValue value)
{
	const struct js_private_site *site = js_site(b, pc);

	if (likely(site->atom == js_private_atom(name) &&
		   js_cached_add(ctx->rt, &site->field, object, value)))
		return 0;
	return js_add_private(ctx, js_site_to_fill(ctx->rt, b, pc), object, name, value);
}
