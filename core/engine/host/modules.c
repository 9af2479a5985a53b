/* The names that a module imports and exports, and what happens when loading one fails. */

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

/* After a failure, any module that is not linked may lead to one without a function. */
static int js_create_module_functions(JSContext *ctx, JSModuleDef *root)
{
	struct list_head *link;

	if (!js_create_module_function(ctx, root))
		return 0;
	list_for_each(link, &ctx->loaded_modules) {
		JSModuleDef *m = list_entry(link, JSModuleDef, link);

		if (m->status == JS_MODULE_STATUS_UNLINKED)
			m->func_created = false;
	}
	return -1;
}
