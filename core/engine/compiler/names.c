/* Finding a name among a function's variables or a module's exports, in constant time. */

static void js_free_name_indexes(JSContext *ctx, struct js_name_indexes *indexes)
{
	js_index_free(ctx, &indexes->vars);
	js_index_free(ctx, &indexes->args);
	js_index_free(ctx, &indexes->globals);
	js_index_free(ctx, &indexes->closure_names);
	js_index_free(ctx, &indexes->closure_sources);
}

static inline uint64_t js_key_pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static uint64_t js_var_key(const void *vars, int i)
{
	const JSVarDef *vd = (const JSVarDef *)vars + i;

	/* A function expression's own name is outside all its scopes, so a `var` hides it. */
	return js_key_pair(vd->var_kind == JS_VAR_FUNCTION_NAME ? -1 : vd->scope_level,
			   vd->var_name);
}

static int find_var_in_scope(JSContext *ctx, JSFunctionDef *fd, JSAtom name, int scope_level)
{
	return js_index_find(ctx, &fd->indexes.vars, fd->vars, fd->var_count, js_var_key,
			     js_key_pair(scope_level, name), JS_INDEX_LAST);
}

static int find_arg(JSContext *ctx, JSFunctionDef *fd, JSAtom name)
{
	int i = js_index_find(ctx, &fd->indexes.args, fd->args, fd->arg_count, js_var_key, name,
			      JS_INDEX_LAST);

	return i < 0 ? -1 : i | ARGUMENT_VAR_OFFSET;
}

static int find_var(JSContext *ctx, JSFunctionDef *fd, JSAtom name)
{
	int i = find_var_in_scope(ctx, fd, name, 0);

	return i < 0 ? find_arg(ctx, fd, name) : i;
}

/* A search cannot fail, so the answer is dropped. A host that wants an exception asks again. */
static void js_poll_in_search(JSContext *ctx, int steps)
{
	JSRuntime *rt = ctx->rt;

	if (likely(rt->interrupt_counter >= steps)) {
		rt->interrupt_counter -= steps;
		return;
	}
	rt->interrupt_counter = JS_INTERRUPT_COUNTER_INIT;
	if (rt->interrupt_handler)
		rt->interrupt_handler(ctx, rt->interrupt_opaque);
}

static int js_skip_scopes(JSFunctionDef *fd, int var_idx, JSAtom name)
{
	int steps = 0;

	for (; var_idx >= 0; steps++) {
		const JSVarDef *vd = &fd->vars[var_idx];
		int oldest = fd->scopes[vd->scope_level].oldest;

		if (vd->var_name == name || vd->var_name == JS_ATOM__with_)
			break;
		/* Within a scope the chain runs from the newest variable to the oldest. */
		if (oldest >= 0 && var_idx - oldest > JS_INDEX_MIN_COUNT) {
			int found = find_var_in_scope(fd->ctx, fd, name, vd->scope_level);

			if (found >= 0 && found < var_idx) {
				var_idx = found;
				break;
			}
			/* The hidden `arguments` is not in the chain, but may have a namesake that is. */
			if (found < 0)
				vd = &fd->vars[oldest];
		}
		var_idx = vd->scope_next;
	}
	js_poll_in_search(fd->ctx, steps);
	return var_idx;
}

static uint64_t js_global_key(const void *globals, int i)
{
	return ((const JSGlobalVar *)globals)[i].var_name;
}

static JSGlobalVar *find_global_var(JSFunctionDef *fd, JSAtom name)
{
	int i = js_index_find(fd->ctx, &fd->indexes.globals, fd->global_vars, fd->global_var_count,
			      js_global_key, name, JS_INDEX_FIRST);

	return i < 0 ? NULL : &fd->global_vars[i];
}

static uint64_t js_closure_name_key(const void *closure, int i)
{
	return ((const JSClosureVar *)closure)[i].var_name;
}

static int find_closure_var(JSContext *ctx, JSFunctionDef *fd, JSAtom name)
{
	return js_index_find(ctx, &fd->indexes.closure_names, fd->closure_var,
			     fd->closure_var_count, js_closure_name_key, name, JS_INDEX_FIRST);
}

static uint64_t js_closure_source_key(const void *closure, int i)
{
	const JSClosureVar *cv = (const JSClosureVar *)closure + i;

	return js_key_pair(cv->closure_type, cv->var_idx);
}

static int js_find_captured(JSFunctionDef *fd, int closure_type, int var_idx)
{
	return js_index_find(fd->ctx, &fd->indexes.closure_sources, fd->closure_var,
			     fd->closure_var_count, js_closure_source_key,
			     js_key_pair(closure_type, var_idx), JS_INDEX_FIRST);
}

static int js_skip_closure(JSFunctionDef *fd, JSAtom name)
{
	static const JSAtom objects[] = { JS_ATOM__var_, JS_ATOM__arg_var_, JS_ATOM__with_ };
	unsigned int first = find_closure_var(fd->ctx, fd, name);

	/* Only the closure of a direct eval has objects, in which any name may turn up. */
	for (size_t i = 0; fd->eval_type == JS_EVAL_TYPE_DIRECT && i < countof(objects); i++)
		first = min_uint32(first, find_closure_var(fd->ctx, fd, objects[i]));
	return min_uint32(first, fd->closure_var_count);
}

static uint64_t js_export_key(const void *exports, int i)
{
	return ((const JSExportEntry *)exports)[i].export_name;
}

static JSExportEntry *find_export_entry(JSContext *ctx, JSModuleDef *m, JSAtom name)
{
	int i = js_index_find(ctx, &m->export_index, m->export_entries, m->export_entries_count,
			      js_export_key, name, JS_INDEX_FIRST);

	return i < 0 ? NULL : &m->export_entries[i];
}

static uint64_t js_request_key(const void *requests, int i)
{
	return ((const JSReqModuleEntry *)requests)[i].module_name;
}

static int js_first_request(JSContext *ctx, JSModuleDef *m, JSAtom specifier)
{
	return js_index_find(ctx, &m->request_index, m->req_module_entries,
			     m->req_module_entries_count, js_request_key, specifier,
			     JS_INDEX_FIRST);
}

static uint64_t js_exported_name_key(const void *names, int i)
{
	return ((const ExportedNameEntry *)names)[i].export_name;
}

static int find_exported_name(JSContext *ctx, GetExportNamesState *s, JSAtom name)
{
	return js_index_find(ctx, &s->index, s->exported_names, s->exported_names_count,
			     js_exported_name_key, name, JS_INDEX_FIRST);
}

static bool js_lacks_private_name(JSFunctionDef *fd, const uint8_t *pc)
{
	JSAtom name;
	int scope;

	if (*pc != OP_scope_get_private_field && *pc != OP_scope_get_private_field2 &&
	    *pc != OP_scope_put_private_field && *pc != OP_scope_in_private_field)
		return false;
	name = get_u32(pc + 1);
	for (scope = get_u32(pc + 5);; scope = fd->parent_scope_level, fd = fd->parent) {
		int index = js_skip_scopes(fd, fd->scopes[scope].first, name);

		while (index >= 0 && fd->vars[index].var_name != name)
			index = js_skip_scopes(fd, fd->vars[index].scope_next, name);
		if (index >= 0)
			return false;
		if (!fd->parent)
			break;
	}
	for (int i = js_skip_closure(fd, name); fd->is_eval && i < fd->closure_var_count; i++) {
		if (fd->closure_var[i].var_name == name)
			return false;
	}
	return true;
}
