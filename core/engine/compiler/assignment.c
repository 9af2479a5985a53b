/* Assignments to variables that must fail. */

static void js_refuse_assignment(JSFunctionDef *fd, DynBuf *code, JSAtom name, int get, int index)
{
	/* An import counts as initialised even when what it names is not. */
	if (get == OP_get_loc_check || fd->closure_var[index].var_kind != JS_VAR_IMPORT) {
		dbuf_putc(code, get);
		js_put_variable(code, index);
		dbuf_putc(code, OP_drop);
	}
	dbuf_putc(code, OP_throw_error);
	dbuf_put_u32(code, JS_DupAtom(fd->ctx, name));
	dbuf_putc(code, JS_THROW_VAR_RO);
}

static int js_reference_flags(const JSFunctionBytecode *b, int opcode, int index)
{
	bool is_const =
		opcode == OP_make_var_ref_ref ?
			b->closure_var[index].is_const :
			opcode == OP_make_loc_ref && b->vardefs[b->arg_count + index].is_const;

	return JS_PROP_VARREF | (is_const ? 0 : JS_PROP_WRITABLE);
}

/* The right side may have deleted the property that strict code found in the object of a `with`. */
static int js_check_still_bound(JSContext *ctx, JSValueConst holder, JSValueConst name)
{
	JSAtom atom = JS_ValueToAtom(ctx, name);
	int found = atom ? JS_HasProperty(ctx, holder, atom) : -1;

	if (!found)
		JS_ThrowReferenceErrorNotDefined(ctx, atom);
	JS_FreeAtom(ctx, atom);
	return found > 0 ? 0 : -1;
}

static int js_check_reference(JSContext *ctx, JSValueConst holder, JSValueConst name)
{
	const JSObject *p = JS_VALUE_GET_OBJ(holder);
	const JSShapeProperty *variable = get_shape_prop(p->shape);

	if (p->class_id != JS_CLASS_OBJECT || p->shape->prop_count != 1 ||
	    (variable->flags & JS_PROP_TMASK) != JS_PROP_VARREF)
		return is_strict_mode(ctx) ? js_check_still_bound(ctx, holder, name) : 0;
	if (JS_IsUninitialized(*p->prop[0].u.var_ref->pvalue)) {
		JS_ThrowReferenceErrorUninitialized(ctx, variable->atom);
		return -1;
	}
	if (variable->flags & JS_PROP_WRITABLE)
		return 0;
	return JS_ThrowTypeErrorReadOnly(ctx, JS_PROP_THROW, variable->atom);
}
