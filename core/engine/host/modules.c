/* The names that a module imports and exports, and the error for a cycle through require(). */

void JS_VisitModuleNames(JSModuleDef *m, JSModuleNameVisitor *visit, void *opaque)
{
	JSReqModuleEntry *from = m->req_module_entries;
	int i;

	for (i = 0; i < m->import_entries_count; i++) {
		JSImportEntry *mi = &m->import_entries[i];
		if (mi->import_name != JS_ATOM__star_)
			visit(opaque, from[mi->req_module_idx].module_name, mi->import_name);
	}
	for (i = 0; i < m->export_entries_count; i++) {
		JSExportEntry *me = &m->export_entries[i];
		if (me->export_type == JS_EXPORT_TYPE_INDIRECT && me->local_name != JS_ATOM__star_)
			visit(opaque, from[me->u.req_module_idx].module_name, me->local_name);
		visit(opaque, JS_ATOM_NULL, me->export_name);
	}
	for (i = 0; i < m->star_export_entries_count; i++)
		visit(opaque, from[m->star_export_entries[i].req_module_idx].module_name,
		      JS_ATOM_NULL);
}

/* spec: InnerModuleEvaluation. Return (index, JS_UNDEFINED) or (-1,
   exception) */
static JSValue js_throw_module_cycle(JSContext *ctx, JSModuleDef *m)
{
	const char *name = JS_AtomToCString(ctx, m->module_name);

	if (name)
		JS_ThrowTypeError(ctx, "cannot require %s: it is still being evaluated", name);
	JS_FreeCString(ctx, name);
	return JS_EXCEPTION;
}
