/* Making a runtime's modules and functions from an image, no sooner than they are needed. */
#include "engine/image/read.h"

#include "engine/image/format.h"

static uint64_t read_number(const uint8_t **at)
{
	uint64_t number = 0;

	for (int shift = 0;; shift += 7) {
		uint8_t byte = *(*at)++;

		number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return number;
	}
}

static const uint8_t *read_bytes(const uint8_t **at, size_t size)
{
	*at += size;
	return *at - size;
}

static const struct stored_head *read_place_of_head(const uint8_t **at)
{
	const uint8_t *from = *at;

	return (const struct stored_head *)(from - read_number(at));
}

/* @header is the number that the string begins with, which has been read. */
static JSString *read_chars(JSContext *ctx, const uint8_t **at, uint64_t header)
{
	bool is_wide = header & 2;
	size_t size = header >> 2 << is_wide;
	JSString *string = js_alloc_string(ctx, header >> 2, is_wide);

	if (!string)
		return NULL;
	memcpy(str8(string), read_bytes(at, size), size);
	if (!is_wide)
		str8(string)[size] = '\0';
	return string;
}

static int read_atom(JSContext *ctx, const uint8_t **at, uint64_t header, JSAtom *atom)
{
	JSString *string;

	if (header & 2) {
		string = read_chars(ctx, at, header);
		*atom = string ? JS_NewAtomStr(ctx, string) : JS_ATOM_NULL;
	} else {
		*atom = js_new_atom_latin1(ctx->rt, (const char *)read_bytes(at, header >> 2),
					   header >> 2);
	}
	if (*atom != JS_ATOM_NULL)
		return 0;
	JS_ThrowOutOfMemory(ctx);
	return -1;
}

static int follow_reference(JSContext *ctx, const void *place, uint32_t reference, JSAtom *atom)
{
	const uint8_t *at = place;

	if (is_universal_atom(reference)) {
		*atom = reference;
		return 0;
	}
	at -= reference - JS_ATOM_END;
	return read_atom(ctx, &at, read_number(&at), atom);
}

static int read_reference(JSContext *ctx, const uint32_t *reference, JSAtom *atom)
{
	return follow_reference(ctx, reference, *reference, atom);
}

static int read_name(JSContext *ctx, const uint8_t **at, JSAtom *atom)
{
	const uint8_t *place = *at;
	uint64_t number = read_number(at);

	return number & 1 ? read_atom(ctx, at, number, atom) :
			    follow_reference(ctx, place, number >> 1, atom);
}

/* Constants. */

static JSValue read_constant(JSContext *ctx, const uint8_t **at, enum stored_constant kind);

static int read_property(JSContext *ctx, const uint8_t **at, JSValueConst object, JSAtom key,
			 int flags)
{
	JSValue value = read_constant(ctx, at, read_number(at));

	if (JS_IsException(value))
		return -1;
	return JS_DefinePropertyValue(ctx, object, key, value, flags) < 0 ? -1 : 0;
}

static JSValue read_template(JSContext *ctx, const uint8_t **at)
{
	JSValue cooked = JS_NewArray(ctx), raw = JS_NewArray(ctx);
	uint32_t count = read_number(at);
	bool failed = JS_IsException(cooked) || JS_IsException(raw) ||
		      JS_DefinePropertyValue(ctx, cooked, JS_ATOM_raw, js_dup(raw), 0) < 0;

	for (uint32_t i = 0; i < count && !failed; i++)
		failed = read_property(ctx, at, cooked, __JS_AtomFromUInt32(i),
				       JS_PROP_ENUMERABLE) ||
			 read_property(ctx, at, raw, __JS_AtomFromUInt32(i), JS_PROP_ENUMERABLE);
	failed = failed || seal_template_obj(ctx, raw) || seal_template_obj(ctx, cooked);
	JS_FreeValue(ctx, raw);
	if (!failed)
		return cooked;
	JS_FreeValue(ctx, cooked);
	return JS_EXCEPTION;
}

static JSValue read_constant(JSContext *ctx, const uint8_t **at, enum stored_constant kind)
{
	JSString *string;
	JSBigInt *big;
	JSValue plain;
	size_t size;

	switch (kind) {
	case STORED_STRING:
		string = read_chars(ctx, at, read_number(at));
		return string ? JS_MKPTR(JS_TAG_STRING, string) : JS_EXCEPTION;
	case STORED_BIG_INT:
		big = js_bigint_new(ctx, read_number(at));
		if (!big)
			return JS_EXCEPTION;
		size = big->len * sizeof(big->tab[0]);
		memcpy(big->tab, read_bytes(at, size), size);
		return JS_MKPTR(JS_TAG_BIG_INT, big);
	case STORED_TEMPLATE:
		return read_template(ctx, at);
	default:
		memcpy(&plain, read_bytes(at, sizeof(plain)), sizeof(plain));
		return plain;
	}
}

/* Functions. */

static void hold_references(JSFunctionBytecode *b)
{
	JSContext *ctx = JS_DupContext(b->realm);

	JS_REF_COUNT(b) = 1;
	JS_DupAtom(ctx, b->filename);
	JS_DupAtom(ctx, b->func_name);
	add_gc_object(ctx->rt, &b->header, JS_GC_OBJ_TYPE_FUNCTION_BYTECODE);
}

static const uint8_t *numbers_of_head(const JSFunctionBytecode *stub)
{
	return (const uint8_t *)(stub->closure_var + stub->closure_var_count);
}

static JSValue read_stub(JSContext *ctx, const JSImage *image, JSAtom filename,
			 const struct stored_head *head)
{
	JSFunctionBytecode *stub = js_mallocz(ctx, IMAGE_STUB_SIZE);
	const uint8_t *at;
	uint32_t flags;

	if (!stub)
		return JS_EXCEPTION;
	stub->is_stub = true;
	stub->realm = ctx;
	stub->image = image;
	stub->filename = filename;
	stub->closure_var = (JSClosureVar *)(head + 1);
	stub->closure_var_count = head->closure_var_count;
	at = numbers_of_head(stub);
	flags = read_number(&at);
#define UNPACK_FLAG(field, width) stub->field = flags & ((1 << (width)) - 1), flags >>= (width);
	HEAD_FLAGS(UNPACK_FLAG)
#undef UNPACK_FLAG
	stub->defined_arg_count = read_number(&at);
	hold_references(stub);
	if (!read_reference(ctx, &head->name, &stub->func_name))
		return JS_MKPTR(JS_TAG_FUNCTION_BYTECODE, stub);
	JS_FreeValue(ctx, JS_MKPTR(JS_TAG_FUNCTION_BYTECODE, stub));
	return JS_EXCEPTION;
}

static const JSFunctionBytecode *js_with_place(const JSFunctionBytecode *b,
					       JSFunctionBytecode *room)
{
	const uint8_t *at;

	if (!b->is_stub || !b->image)
		return b;
	*room = (JSFunctionBytecode){};
	memcpy(room, b, IMAGE_STUB_SIZE);
	at = numbers_of_head(b);
	read_number(&at);
	read_number(&at);
#define READ_NUMBER(field) room->field = read_number(&at);
	PLACE_NUMBERS(READ_NUMBER)
#undef READ_NUMBER
	return room;
}

/* A function with the fields of @model, and room for its atoms and constants, which are blank. */
static JSFunctionBytecode *new_whole_function(const JSFunctionBytecode *model)
{
	size_t cpool = (sizeof(*model) + model->atom_count * sizeof(JSAtom) + 7) & ~(size_t)7;
	JSFunctionBytecode *b =
		js_mallocz(model->realm, cpool + model->cpool_count * sizeof(JSValue));

	if (!b)
		return NULL;
	*b = *model;
	b->is_stub = false;
	b->whole = NULL;
	b->cpool = (JSValue *)((char *)b + cpool);
	js_init_sites(b);
	js_init_tier(b->realm->rt, b);
	hold_references(b);
	return b;
}

static int read_atoms_and_constants(const uint8_t *at, JSFunctionBytecode *b)
{
	JSContext *ctx = b->realm;

	for (uint32_t i = 0; i < b->atom_count; i++) {
		if (read_name(ctx, &at, &js_function_atoms(b)[i]))
			return -1;
	}
	for (int i = 0; i < b->cpool_count; i++) {
		enum stored_constant kind = read_number(&at);

		b->cpool[i] = kind == STORED_FUNCTION ? read_stub(ctx, b->image, b->filename,
								  read_place_of_head(&at)) :
							read_constant(ctx, &at, kind);
		if (JS_IsException(b->cpool[i]))
			return -1;
	}
	return 0;
}

static JSFunctionBytecode *read_body(const JSFunctionBytecode *stub, const uint8_t *body)
{
	JSFunctionBytecode whole, *b;
	const uint8_t *at = body;

	js_with_place(stub, &whole);
#define READ_NUMBER(field) whole.field = read_number(&at);
	BODY_NUMBERS(READ_NUMBER)
#undef READ_NUMBER
	whole.vardefs = (JSVarDef *)body - (whole.arg_count + whole.var_count);
	whole.byte_code_buf = (uint8_t *)read_bytes(&at, whole.byte_code_len);
	whole.pc2line_buf = (uint8_t *)read_bytes(&at, whole.pc2line_len);
	b = new_whole_function(&whole);
	if (!b || !read_atoms_and_constants(at, b))
		return b;
	JS_FreeValue(b->realm, JS_MKPTR(JS_TAG_FUNCTION_BYTECODE, b));
	return NULL;
}

/* Modules. */

/* Return: that many blank entries, of which there is at least room for one; NULL if that threw. */
static void *read_table(JSContext *ctx, const uint8_t **at, size_t entry_size, int *count)
{
	size_t wanted = read_number(at);
	void *table = js_mallocz(ctx, wanted * entry_size ?: 1);

	*count = table ? wanted : 0;
	return table;
}

static int read_request(JSContext *ctx, const uint8_t **at, JSReqModuleEntry *request)
{
	uint32_t count;

	if (read_name(ctx, at, &request->module_name))
		return -1;
	count = read_number(at);
	request->attributes = count ? JS_NewObjectProto(ctx, JS_NULL) : JS_UNDEFINED;
	if (JS_IsException(request->attributes))
		return -1;
	while (count--) {
		JSAtom key;
		int err = read_name(ctx, at, &key) ?:
				  read_property(ctx, at, request->attributes, key, JS_PROP_C_W_E);

		JS_FreeAtom(ctx, key);
		if (err)
			return -1;
	}
	return 0;
}

static int read_export(JSContext *ctx, const uint8_t **at, JSExportEntry *export)
{
	export->export_type = read_number(at);
	if (export->export_type == JS_EXPORT_TYPE_LOCAL)
		export->u.local.var_idx = read_number(at);
	else
		export->u.req_module_idx = read_number(at);
	return read_name(ctx, at, &export->local_name) ?: read_name(ctx, at, &export->export_name);
}

static int read_star_export(JSContext *ctx, const uint8_t **at, JSStarExportEntry *export)
{
	export->req_module_idx = read_number(at);
	return 0;
}

static int read_import(JSContext *ctx, const uint8_t **at, JSImportEntry *import)
{
	import->var_idx = read_number(at);
	import->req_module_idx = read_number(at);
	return read_name(ctx, at, &import->import_name);
}

static int read_module(JSContext *ctx, const uint8_t *at, JSModuleDef *m)
{
	m->has_tla = read_number(&at);
#define READ_TABLE(table, read_entry)                                          \
	m->table = read_table(ctx, &at, sizeof(*m->table), &m->table##_count); \
	if (!m->table)                                                         \
		return -1;                                                     \
	m->table##_size = m->table##_count;                                    \
	for (int i = 0; i < m->table##_count; i++) {                           \
		if (read_entry(ctx, &at, &m->table[i]))                        \
			return -1;                                             \
	}
	READ_TABLE(req_module_entries, read_request)
	READ_TABLE(export_entries, read_export)
	READ_TABLE(star_export_entries, read_star_export)
	READ_TABLE(import_entries, read_import)
#undef READ_TABLE
	return 0;
}

JSValue JS_ReadImage(JSContext *ctx, const JSImage *image)
{
	const uint8_t *at = image->code;
	JSAtom filename;
	JSModuleDef *m;
	JSValue code;

	at += ((const struct stored_image *)image->code)->root;
	if (read_name(ctx, &at, &filename))
		return JS_EXCEPTION;
	code = read_stub(ctx, image, filename, read_place_of_head(&at));
	if (JS_IsException(code) || !read_number(&at)) {
		JS_FreeAtom(ctx, filename);
		return code;
	}
	m = js_new_module_def(ctx, filename);
	if (!m) {
		JS_FreeValue(ctx, code);
		return JS_EXCEPTION;
	}
	m->func_obj = code;
	if (!read_module(ctx, at, m))
		return JS_NewModuleValue(ctx, m);
	js_free_module_def(ctx, m);
	return JS_EXCEPTION;
}
