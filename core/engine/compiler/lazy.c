/* Leaving stubs for functions, and compiling them when they are called. */

static void js_parse_end(JSParseState *s)
{
	if (!s->borrows_source)
		js_release_source(s->ctx->rt, s->kept_text, s->base);
	js_free_spans(s->ctx, &s->spans);
	js_free_checker(s->ctx, s->checker);
}

static bool js_is_private_name(JSContext *ctx, JSAtom name)
{
	return string_get(ctx->rt->atom_array[name], 0) == '#';
}

/* Gives @fd its stub, whose closure so far only lists the free names. */
static int js_start_stub(struct js_checker *c, const struct js_checked *checked, JSFunctionDef *fd)
{
	const int *names = c->free.all;
	int first = checked->first_free, end = first + checked->free_count, room = end - first;
	JSContext *ctx = fd->ctx;
	JSFunctionBytecode *b;

	for (int i = first; i < end; i++) {
		struct js_name *name = &c->names.all[names[i]];

		if (!name->atom)
			name->atom = JS_NewAtomLen(ctx, (const char *)name->text, name->length);
		if (!name->atom)
			return -1;
		/* A private name may bring its setter along. */
		room += (uint8_t)name->head == '#';
	}
	b = fd->stub = js_mallocz(ctx, sizeof(*b) + room * sizeof(JSClosureVar));
	if (!b)
		return -1;
	JS_REF_COUNT(b) = 1;
	b->is_stub = true;
	b->realm = JS_DupContext(ctx);
	b->closure_var = (JSClosureVar *)(b + 1);
	for (int i = first; i < end; i++) {
		JSAtom name = c->names.all[names[i]].atom;

		if (!fd->is_func_expr || name != fd->func_name)
			b->closure_var[b->closure_var_count++].var_name = JS_DupAtom(ctx, name);
	}
	add_gc_object(ctx->rt, &b->header, JS_GC_OBJ_TYPE_FUNCTION_BYTECODE);
	return 0;
}

/* Moves to the stub all that describes the function. */
static void js_describe_stub(JSFunctionDef *fd, JSFunctionBytecode *b)
{
	b->borrows_source = fd->borrows_source;
	/* Only now is it sure where the source starts: a constructor gets that of its class. */
	b->resume.offset -= fd->source_pos;
	b->func_name = fd->func_name;
	b->func_kind = fd->func_kind;
	b->defined_arg_count = fd->defined_arg_count;
	b->has_prototype = fd->has_prototype;
	b->has_simple_parameter_list = fd->has_simple_parameter_list;
	b->is_strict_mode = fd->is_strict_mode;
	b->is_derived_class_constructor = fd->is_derived_class_constructor;
	b->need_home_object = fd->need_home_object;
	b->new_target_allowed = fd->new_target_allowed;
	b->super_call_allowed = fd->super_call_allowed;
	b->super_allowed = fd->super_allowed;
	b->arguments_allowed = fd->arguments_allowed;
	b->filename = fd->filename;
	b->line_num = fd->line_num;
	b->col_num = fd->col_num;
	b->source = fd->source;
	b->source_len = fd->source_len;
	b->position = fd->source_pos;
	fd->func_name = fd->filename = JS_ATOM_NULL;
	fd->source = NULL;
}

/* Puts the stub among its parent's constants, and frees @fd, which is three times as large. */
static int js_shelve_stub(JSFunctionDef *fd)
{
	JSFunctionDef *parent = fd->parent;

	if (js_resize_array(fd->ctx, (void **)&parent->stubs, sizeof(*parent->stubs),
			    &parent->stub_size, parent->stub_count + 1))
		return -1;
	parent->stubs[parent->stub_count++] =
		(struct js_stub_place){ fd->parent_cpool_idx, fd->parent_scope_level };
	js_describe_stub(fd, fd->stub);
	parent->cpool[fd->parent_cpool_idx] = JS_MKPTR(JS_TAG_FUNCTION_BYTECODE, fd->stub);
	fd->stub = NULL;
	js_free_function_def(fd->ctx, fd);
	return 0;
}

/* The parser is done with a function when the next begins, unless that was a constructor. */
static int js_shelve_previous(JSFunctionDef *fd)
{
	JSFunctionDef *previous;

	if (fd->link.prev == &fd->parent->child_list)
		return 0;
	previous = list_entry(fd->link.prev, JSFunctionDef, link);
	if (!previous->stub || previous->func_type >= JS_PARSE_FUNC_CLASS_CONSTRUCTOR)
		return 0;
	return js_shelve_stub(previous);
}

static int js_skip_function(JSParseState *s, JSFunctionDef *fd, const uint8_t *start)
{
	bool is_wanted = s->is_resuming || start == s->wanted_function;
	const struct js_checked *checked;

	s->is_resuming = false;
	if (!s->is_lazy || is_wanted || fd->scopes[0].in_with ||
	    fd->func_type == JS_PARSE_FUNC_CLASS_STATIC_INIT ||
	    js_invalid_strict_name(fd->func_name))
		return 0;
	checked = js_check(s, fd);
	if (!checked)
		return -1;
	if (!checked->end || checked->is_eager)
		return 0;
	if (js_shelve_previous(fd) || js_start_stub(s->checker, checked, fd) ||
	    js_keep_source(s, fd, start, s->buf_start + checked->end))
		return -1;
	fd->stub->resume = (struct js_resume){
		.offset = s->base + checked->start,
		.lines = s->token.line_num - fd->line_num,
		.column = s->token.ptr - s->token.line_start,
		.kind = fd->func_type | (s->is_module ? JS_RESUME_IN_MODULE : 0) |
			(s->eol == s->line_start ? JS_RESUME_ON_FIRST_LINE : 0),
	};
	fd->defined_arg_count = checked->length;
	fd->has_simple_parameter_list = checked->has_simple_parameters;
	fd->is_strict_mode |= checked->has_use_strict;
	fd->need_home_object = checked->uses_home_object;

	if (checked->end_line != s->line_num) {
		s->line_start = checked->end_line_start;
		s->eol = s->line_start - 1;
	}
	s->token.line_num = s->line_num = checked->end_line;
	s->buf_ptr = s->buf_start + checked->end;
	s->mark = s->buf_ptr - 1;
	s->cur_func = fd->parent;
	return next_token(s) ? -1 : 1;
}

/* Stands for all the code around @stub. */
static JSFunctionDef *js_new_surroundings(JSContext *ctx, const JSFunctionBytecode *stub)
{
	JSFunctionDef *outer = js_new_function_def(ctx, NULL, true, false, NULL, 0, 0);

	if (!outer)
		return NULL;
	outer->filename = JS_DupAtom(ctx, stub->filename);
	outer->eval_type = JS_EVAL_TYPE_GLOBAL;
	outer->is_strict_mode = stub->is_strict_mode;
	outer->new_target_allowed = stub->new_target_allowed;
	outer->super_call_allowed = stub->super_call_allowed;
	outer->super_allowed = stub->super_allowed;
	outer->arguments_allowed = stub->arguments_allowed;
	return outer;
}

/* Parses @stub's text into a child of @outer. */
static JSFunctionDef *js_parse_stub(JSFunctionDef *outer, const JSFunctionBytecode *stub,
				    bool is_lazy)
{
	const struct js_resume *resume = &stub->resume;
	size_t head = resume->offset, length = stub->source_len - head;
	JSContext *ctx = outer->ctx;
	/* The tokenizer needs a NUL at the end. */
	char *text = js_strndup(ctx, stub->source + head, length);
	const char *filename = JS_AtomToCString(ctx, stub->filename);
	/* A declaration is parsed as an expression, since its name has been declared. */
	int type = resume->kind & JS_RESUME_TYPE, parsed_type = max_int(type, JS_PARSE_FUNC_EXPR);
	JSFunctionDef *fd = NULL;
	JSParseState state, *s = &state;

	js_parse_init(ctx, s, text ?: "", text ? length : 0, filename,
		      stub->line_num + resume->lines);
	s->line_start -= resume->column;
	s->eol = s->line_start - !(resume->kind & JS_RESUME_ON_FIRST_LINE);
	s->mark = s->buf_start;
	s->cur_func = outer;
	s->is_module = resume->kind & JS_RESUME_IN_MODULE;
	s->allow_html_comments = !s->is_module;
	s->is_lazy = is_lazy;
	s->is_resuming = true;
	s->kept_text = stub->source + head;
	s->base = stub->position + head;
	s->borrows_source = stub->borrows_source;
	if (!s->borrows_source)
		js_hold_source(s->kept_text, s->base);
	if (text && filename && !next_token(s) &&
	    !js_parse_function_decl2(s, parsed_type, stub->func_kind, stub->func_name, s->buf_start,
				     stub->line_num, stub->col_num, JS_PARSE_EXPORT_NONE, &fd)) {
		fd->is_func_expr = type == parsed_type;
		fd->need_home_object = stub->need_home_object;
		fd->source = stub->source;
		fd->source_len = stub->source_len;
		fd->source_pos = stub->position;
	}
	free_token(s, &s->token);
	js_parse_end(s);
	JS_FreeCString(ctx, filename);
	js_free(ctx, text);
	return fd;
}

/* A sloppy direct eval may declare any name at run time, which a stub's closure cannot express. */
static bool js_is_under_eval(const JSFunctionDef *fd)
{
	while (fd && fd->var_object_idx < 0)
		fd = fd->parent;
	return fd;
}

/* Parses a skipped function after all: the eval that affects it, say, may have come after it. */
static no_inline int js_replace_stub(JSFunctionDef *parent, struct js_stub_place place)
{
	JSValue *constant = &parent->cpool[place.constant], function = JS_EXCEPTION;
	JSContext *ctx = parent->ctx;
	JSFunctionDef *outer = js_new_surroundings(ctx, JS_VALUE_GET_PTR(*constant)), *fd;

	if (!outer)
		return -1;
	fd = js_parse_stub(outer, JS_VALUE_GET_PTR(*constant), false);
	if (fd) {
		fd->parent = parent;
		fd->parent_scope_level = place.scope_level;
		function = js_create_function(ctx, fd);
	}
	js_free_function_def(ctx, outer);
	if (JS_IsException(function))
		return -1;
	set_value(ctx, constant, function);
	return 0;
}

static int js_capture_private(JSContext *ctx, JSFunctionDef *fd, JSAtom name)
{
	JSAtom setter;
	bool is_ref;
	int kind, index = resolve_scope_private_field1(ctx, &is_ref, &kind, fd, name, 0);

	if (index < 0 || (kind != JS_VAR_PRIVATE_SETTER && kind != JS_VAR_PRIVATE_GETTER_SETTER))
		return index;
	setter = get_private_setter_name(ctx, name);
	if (!setter)
		return -1;
	index = resolve_scope_private_field1(ctx, &is_ref, &kind, fd, setter, 0);
	JS_FreeAtom(ctx, setter);
	return index;
}

/*
 * @probe is an empty function in the stub's place. Resolving a read in it captures a variable.
 * Return: true if all were resolved, and the captured ones fit in @b.
 */
static bool js_probe_free_names(JSContext *ctx, JSFunctionDef *probe, const JSFunctionBytecode *b)
{
	int room = b->closure_var_count;

	for (int i = 0; i < b->closure_var_count; i++) {
		JSAtom name = b->closure_var[i].var_name;

		if (!js_is_private_name(ctx, name)) {
			resolve_scope_var(ctx, probe, name, 0, OP_scope_get_var, &probe->byte_code,
					  NULL, NULL, 0);
		} else if (js_capture_private(ctx, probe, name) >= 0) {
			room++;
		} else {
			JS_FreeValue(ctx, JS_GetException(ctx));
			return false;
		}
	}
	return !dbuf_error(&probe->byte_code) && probe->closure_var_count <= room;
}

/* Return: false if the function has to be parsed, as it is to find where a private name is wrong. */
static bool js_capture_free_names(JSContext *ctx, JSFunctionDef *probe, JSFunctionBytecode *b)
{
	bool fits = js_probe_free_names(ctx, probe, b);
	DynBuf *code = &probe->byte_code;

	if (fits) {
		for (int i = 0; i < b->closure_var_count; i++)
			JS_FreeAtom(ctx, b->closure_var[i].var_name);
		b->closure_var_count = probe->closure_var_count;
	}
	for (int i = 0; i < probe->closure_var_count; i++) {
		if (fits)
			b->closure_var[i] = probe->closure_var[i];
		else
			JS_FreeAtom(ctx, probe->closure_var[i].var_name);
	}
	probe->closure_var_count = 0;
	js_index_free(ctx, &probe->indexes.closure_sources);
	free_bytecode_atoms(ctx->rt, code->buf, code->size, false);
	code->size = 0;
	return fits;
}

static int js_finish_stubs(JSContext *ctx, JSFunctionDef *fd)
{
	struct list_head *each, *next;
	JSFunctionDef *probe;
	bool is_under_eval;
	int err = 0;

	list_for_each_safe(each, next, &fd->child_list) {
		JSFunctionDef *child = list_entry(each, JSFunctionDef, link);

		if (child->stub && js_shelve_stub(child))
			return -1;
	}
	if (!fd->stub_count)
		return 0;
	probe = js_new_function_def(ctx, fd, false, false, NULL, 0, 0);
	if (!probe)
		return -1;
	is_under_eval = js_is_under_eval(fd);
	for (int i = 0; i < fd->stub_count && !err; i++) {
		struct js_stub_place place = fd->stubs[i];

		probe->parent_scope_level = place.scope_level;
		if (is_under_eval ||
		    !js_capture_free_names(ctx, probe, JS_VALUE_GET_PTR(fd->cpool[place.constant])))
			err = js_replace_stub(fd, place);
	}
	js_free_function_def(ctx, probe);
	js_free(ctx, fd->stubs);
	fd->stubs = NULL;
	return err;
}

/* @fd captures each of the stub's variables from @outer, where they can be found by name. */
static int js_restore_closure(JSFunctionDef *outer, JSFunctionDef *fd,
			      const JSFunctionBytecode *stub)
{
	size_t size = stub->closure_var_count * sizeof(JSClosureVar);

	for (JSFunctionDef *each = fd; each && size; each = each == fd ? outer : NULL) {
		each->closure_var = js_malloc(fd->ctx, size);
		if (!each->closure_var)
			return -1;
		each->closure_var_count = each->closure_var_size = stub->closure_var_count;
		for (int i = 0; i < stub->closure_var_count; i++) {
			JSClosureVar *cv = &each->closure_var[i];

			*cv = stub->closure_var[i];
			cv->closure_type = JS_CLOSURE_REF;
			cv->var_idx = i;
			JS_DupAtom(fd->ctx, cv->var_name);
		}
	}
	return 0;
}

static no_inline JSFunctionBytecode *js_compile_late(JSContext *realm,
						     const JSFunctionBytecode *stub)
{
	JSFunctionDef *outer = js_new_surroundings(realm, stub), *fd;
	bool was_in_compiler = realm->rt->in_compiler;
	JSValue function = JS_EXCEPTION;
	JSFunctionBytecode *b;

	if (!outer)
		return NULL;
	realm->rt->in_compiler = true;
	fd = js_parse_stub(outer, stub, true);
	if (fd && !js_restore_closure(outer, fd, stub))
		function = js_create_function(realm, fd);
	realm->rt->in_compiler = was_in_compiler;
	js_free_function_def(realm, outer);
	if (JS_IsException(function))
		return NULL;
	b = JS_VALUE_GET_PTR(function);
	assert(b->closure_var_count == stub->closure_var_count);
	for (int i = 0; i < stub->closure_var_count; i++)
		b->closure_var[i] = stub->closure_var[i];
	return b;
}
