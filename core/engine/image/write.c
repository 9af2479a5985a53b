/* Writing compiled code as an image. */
#include <lz4.h>

#include "engine/image/format.h"
#include "engine/image/late.h"

#define FIRST_NAME_SLOTS 64

/**
 * struct written_name - what the writer knows of an atom
 * @string: where its text is, or 0 if that has not been written
 * @body:   the last body that had it as an operand, counting from 1
 * @index:  its place among the atoms of that body
 */
struct written_name {
	JSAtom atom;
	uint32_t string, body, index;
};

/**
 * struct image_writer - a failure is noted in @out, and thrown at the end
 * @names:      a hash table of @name_slots, a power of two. It has none until it is first used.
 * @places:     a stack of the places of heads that their parents have yet to refer to;
 *              and at the end, a list of those of the blocks of source
 * @source_end: of the function that ends last
 */
struct image_writer {
	JSContext *ctx;
	DynBuf out, places;
	struct written_name *names, spare_name;
	uint32_t name_slots, name_count, bodies;
	size_t source_end;
	bool too_deep;
};

static void write_number(struct image_writer *w, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		dbuf_putc(&w->out, number | 0x80);
	dbuf_putc(&w->out, number);
}

static void write_padding(struct image_writer *w, size_t alignment)
{
	dbuf_put(&w->out, &(uint64_t){ 0 }, -w->out.size & (alignment - 1));
}

static void write_string(struct image_writer *w, JSString *string)
{
	write_number(w, (uint64_t)string->len << 2 | string->is_wide_char << 1 | 1);
	dbuf_put(&w->out, str8(string), (size_t)string->len << string->is_wide_char);
}

/* Names. */

static struct written_name *probe_names(struct written_name *names, uint32_t slots, JSAtom atom)
{
	/* Atoms are mostly met in order, which the first probe keeps, to spare the cache. */
	uint32_t i = atom & (slots - 1), step = (uint64_t)(atom * 0x9e3779b1u) * slots >> 32 | 1;

	while (names[i].atom && names[i].atom != atom)
		i = (i + step) & (slots - 1);
	return &names[i];
}

static int grow_names(struct image_writer *w)
{
	uint32_t slots = w->name_slots ? 2 * w->name_slots : FIRST_NAME_SLOTS;
	struct written_name *names = js_calloc_rt(w->ctx->rt, slots, sizeof(*names));

	if (!names)
		return -1;
	for (uint32_t i = 0; i < w->name_slots; i++) {
		if (w->names[i].atom)
			*probe_names(names, slots, w->names[i].atom) = w->names[i];
	}
	js_free(w->ctx, w->names);
	w->names = names;
	w->name_slots = slots;
	return 0;
}

/* The result lasts until the next call. */
static struct written_name *note_name(struct image_writer *w, JSAtom atom)
{
	struct written_name *name;

	if (w->name_count >= w->name_slots / 4 * 3 && grow_names(w))
		dbuf_set_error(&w->out);
	/* The null atom marks a free slot. */
	if (atom == JS_ATOM_NULL || dbuf_error(&w->out))
		return &w->spare_name;
	name = probe_names(w->names, w->name_slots, atom);
	w->name_count += !name->atom;
	name->atom = atom;
	return name;
}

/* Return: whether this wrote the text of @atom, which needs no more than one copy. */
static bool write_text_once(struct image_writer *w, JSAtom atom)
{
	struct written_name *name = is_universal_atom(atom) ? NULL : note_name(w, atom);

	if (!name || name->string)
		return false;
	assert(w->ctx->rt->atom_array[atom]->atom_type == JS_ATOM_TYPE_STRING);
	name->string = w->out.size;
	write_string(w, w->ctx->rt->atom_array[atom]);
	return true;
}

/* The reference that will be @offset bytes after what is written so far. */
static uint32_t refer_to_name(struct image_writer *w, JSAtom atom, size_t offset)
{
	if (is_universal_atom(atom))
		return atom;
	return JS_ATOM_END + w->out.size + offset - note_name(w, atom)->string;
}

static void write_name(struct image_writer *w, JSAtom atom)
{
	if (!write_text_once(w, atom))
		write_number(w, (uint64_t)refer_to_name(w, atom, 0) << 1);
}

/* Constants. */

static void write_constant(struct image_writer *w, JSValueConst value);

static void write_property(struct image_writer *w, JSValueConst object, JSAtom key)
{
	JSValue value = JS_GetProperty(w->ctx, object, key);

	write_constant(w, value);
	JS_FreeValue(w->ctx, value);
}

static void write_template(struct image_writer *w, JSValueConst cooked)
{
	JSValue raw = JS_GetProperty(w->ctx, cooked, JS_ATOM_raw);
	uint32_t count = 0;

	if (js_get_length32(w->ctx, &count, cooked))
		dbuf_set_error(&w->out);
	write_number(w, count);
	for (uint32_t i = 0; i < count; i++) {
		write_property(w, cooked, __JS_AtomFromUInt32(i));
		write_property(w, raw, __JS_AtomFromUInt32(i));
	}
	JS_FreeValue(w->ctx, raw);
}

static void write_constant(struct image_writer *w, JSValueConst value)
{
	JSBigInt *big;

	switch (JS_VALUE_GET_NORM_TAG(value)) {
	case JS_TAG_STRING:
		write_number(w, STORED_STRING);
		write_string(w, JS_VALUE_GET_STRING(value));
		break;
	case JS_TAG_BIG_INT:
		big = JS_VALUE_GET_PTR(value);
		write_number(w, STORED_BIG_INT);
		write_number(w, big->len);
		dbuf_put(&w->out, big->tab, big->len * sizeof(big->tab[0]));
		break;
	case JS_TAG_OBJECT:
		assert(JS_VALUE_GET_OBJ(value)->class_id == JS_CLASS_ARRAY);
		write_number(w, STORED_TEMPLATE);
		write_template(w, value);
		break;
	default:
		if (JS_VALUE_HAS_REF_COUNT(value))
			abort();
		write_number(w, STORED_PLAIN);
		dbuf_put(&w->out, &value, sizeof(value));
	}
}

/* Functions. */

static size_t write_function(struct image_writer *w, JSFunctionBytecode *b);

static bool is_function_constant(JSValueConst value)
{
	return JS_VALUE_GET_TAG(value) == JS_TAG_FUNCTION_BYTECODE;
}

static void write_inner_functions(struct image_writer *w, JSFunctionBytecode *b)
{
	w->too_deep |= js_check_stack_overflow(w->ctx->rt, 0);
	/* Backwards, so that the first is on top of the stack. */
	for (int i = b->cpool_count - 1; i >= 0 && !w->too_deep; i--) {
		if (is_function_constant(b->cpool[i]))
			dbuf_put_u32(&w->places, write_function(w, JS_VALUE_GET_PTR(b->cpool[i])));
	}
	if (w->too_deep || dbuf_error(&w->places))
		dbuf_set_error(&w->out);
}

static void write_constants(struct image_writer *w, JSFunctionBytecode *b)
{
	for (int i = 0; i < b->cpool_count && !dbuf_error(&w->out); i++) {
		if (!is_function_constant(b->cpool[i])) {
			write_constant(w, b->cpool[i]);
			continue;
		}
		w->places.size -= sizeof(uint32_t);
		write_number(w, STORED_FUNCTION);
		write_number(w, w->out.size - get_u32(w->places.buf + w->places.size));
	}
}

static void write_variables(struct image_writer *w, JSFunctionBytecode *b)
{
	int count = b->arg_count + b->var_count;

	for (int i = 0; i < count; i++)
		write_text_once(w, b->vardefs[i].var_name);
	write_padding(w, _Alignof(JSVarDef));
	for (int i = 0; i < count; i++) {
		JSVarDef variable = b->vardefs[i];

		variable.var_name =
			refer_to_name(w, variable.var_name, offsetof(JSVarDef, var_name));
		dbuf_put(&w->out, &variable, sizeof(variable));
	}
}

/* The compiler gives each operand an index of its own. Return: how many atoms are distinct. */
static uint32_t number_atoms(struct image_writer *w, JSFunctionBytecode *b)
{
	uint32_t count = 0;

	w->bodies++;
	for (uint32_t i = 0; i < b->atom_count; i++) {
		struct written_name *name = note_name(w, js_function_atoms(b)[i]);

		if (name->body != w->bodies) {
			name->body = w->bodies;
			name->index = count++;
		}
	}
	return count;
}

static void write_bytecode(struct image_writer *w, JSFunctionBytecode *b)
{
	uint8_t *end;

	if (dbuf_put(&w->out, b->byte_code_buf, b->byte_code_len) || !b->atom_count)
		return;
	end = w->out.buf + w->out.size;
	for (uint8_t *pc = end - b->byte_code_len; pc < end; pc += short_opcode_info(*pc).size) {
		if (js_format_has_atom(short_opcode_info(*pc).fmt))
			put_u32(pc + 1, note_name(w, js_operand_atom(b, pc + 1))->index);
	}
}

static void write_atoms(struct image_writer *w, JSFunctionBytecode *b)
{
	for (uint32_t i = 0, count = 0; i < b->atom_count; i++) {
		if (note_name(w, js_function_atoms(b)[i])->index == count) {
			write_name(w, js_function_atoms(b)[i]);
			count++;
		}
	}
}

/* Return: where the body is. */
static size_t write_body(struct image_writer *w, JSFunctionBytecode *b)
{
	JSFunctionBytecode numbers = *b;
	size_t body;

	write_inner_functions(w, b);
	write_variables(w, b);
	numbers.atom_count = number_atoms(w, b);
	body = w->out.size;
#define WRITE_NUMBER(field) write_number(w, (uint32_t)numbers.field);
	BODY_NUMBERS(WRITE_NUMBER)
#undef WRITE_NUMBER
	write_bytecode(w, b);
	dbuf_put(&w->out, b->pc2line_buf, b->pc2line_len);
	write_atoms(w, b);
	write_constants(w, b);
	return body;
}

static void write_head_fields(struct image_writer *w, JSFunctionBytecode *b)
{
	uint32_t flags = 0, shift = 0;

#define PACK_FLAG(field, width) flags |= (uint32_t)b->field << shift, shift += (width);
	HEAD_FLAGS(PACK_FLAG)
#undef PACK_FLAG
	write_number(w, flags);
	write_number(w, b->defined_arg_count);
#define WRITE_NUMBER(field) write_number(w, (uint32_t)b->field);
	PLACE_NUMBERS(WRITE_NUMBER)
#undef WRITE_NUMBER
}

/* Return: where its head is. */
static size_t write_function(struct image_writer *w, JSFunctionBytecode *b)
{
	size_t body = b->is_stub ? 0 : write_body(w, b), place;
	struct stored_head head = { .closure_var_count = b->closure_var_count };

	assert(!b->image);
	if (b->source_len && (size_t)b->position + b->source_len > w->source_end)
		w->source_end = (size_t)b->position + b->source_len;
	write_text_once(w, b->func_name);
	for (int i = 0; i < b->closure_var_count; i++)
		write_text_once(w, b->closure_var[i].var_name);
	write_padding(w, _Alignof(struct stored_head));
	place = w->out.size;
	head.body = body ? (int64_t)body - (int64_t)place : 0;
	head.name = refer_to_name(w, b->func_name, offsetof(struct stored_head, name));
	dbuf_put(&w->out, &head, sizeof(head));
	for (int i = 0; i < b->closure_var_count; i++) {
		JSClosureVar captured = b->closure_var[i];

		captured.var_name =
			refer_to_name(w, captured.var_name, offsetof(JSClosureVar, var_name));
		dbuf_put(&w->out, &captured, sizeof(captured));
	}
	write_head_fields(w, b);
	return place;
}

/* Modules. */

static void write_attributes(struct image_writer *w, JSValueConst attributes)
{
	JSPropertyEnum *keys = NULL;
	uint32_t count = 0;

	if (JS_IsObject(attributes) &&
	    JS_GetOwnPropertyNames(w->ctx, &keys, &count, attributes, JS_GPN_STRING_MASK))
		dbuf_set_error(&w->out);
	write_number(w, count);
	for (uint32_t i = 0; i < count; i++) {
		write_name(w, keys[i].atom);
		write_property(w, attributes, keys[i].atom);
	}
	JS_FreePropertyEnum(w->ctx, keys, count);
}

static void write_export(struct image_writer *w, const JSExportEntry *export)
{
	bool is_local = export->export_type == JS_EXPORT_TYPE_LOCAL;

	write_number(w, export->export_type);
	write_number(w, is_local ? export->u.local.var_idx : export->u.req_module_idx);
	write_name(w, is_local ? JS_ATOM_NULL : export->local_name);
	write_name(w, export->export_name);
}

static void write_module(struct image_writer *w, const JSModuleDef *m)
{
	write_number(w, m->has_tla);
	write_number(w, m->req_module_entries_count);
	for (int i = 0; i < m->req_module_entries_count; i++) {
		write_name(w, m->req_module_entries[i].module_name);
		write_attributes(w, m->req_module_entries[i].attributes);
	}
	write_number(w, m->export_entries_count);
	for (int i = 0; i < m->export_entries_count; i++)
		write_export(w, &m->export_entries[i]);
	write_number(w, m->star_export_entries_count);
	for (int i = 0; i < m->star_export_entries_count; i++)
		write_number(w, m->star_export_entries[i].req_module_idx);
	write_number(w, m->import_entries_count);
	for (int i = 0; i < m->import_entries_count; i++) {
		write_number(w, m->import_entries[i].var_idx);
		write_number(w, m->import_entries[i].req_module_idx);
		write_name(w, m->import_entries[i].import_name);
	}
}

/* The whole. */

/* What follows the last function, such as a source map, is left out. Return: &stored_image.source. */
static size_t write_source(struct image_writer *w, const char *source)
{
	const int room = LZ4_COMPRESSBOUND(SOURCE_BLOCK_SIZE);
	size_t list;

	for (size_t done = 0; done < w->source_end; done += SOURCE_BLOCK_SIZE) {
		int size = min_int64(w->source_end - done, SOURCE_BLOCK_SIZE);

		if (dbuf_put_u32(&w->places, w->out.size) || dbuf_claim(&w->out, room)) {
			dbuf_set_error(&w->out);
			return 0;
		}
		/* With that much room it cannot fail. */
		w->out.size += LZ4_compress_default(source + done, (char *)w->out.buf + w->out.size,
						    size, room);
	}
	if (dbuf_put_u32(&w->places, w->out.size))
		dbuf_set_error(&w->out);
	write_padding(w, sizeof(uint32_t));
	list = w->out.size;
	dbuf_put(&w->out, w->places.buf, w->places.size);
	return list;
}

static void start_image(struct image_writer *w, JSContext *ctx)
{
	*w = (struct image_writer){ .ctx = ctx };
	js_dbuf_init(ctx, &w->out);
	js_dbuf_init(ctx, &w->places);
	dbuf_put(&w->out, &(struct stored_image){ 0 }, sizeof(struct stored_image));
}

static void *finish_image(struct image_writer *w, struct stored_image header, size_t *size)
{
	js_free(w->ctx, w->names);
	dbuf_free(&w->places);
	if (w->too_deep) {
		JS_ThrowStackOverflow(w->ctx);
	} else if (dbuf_error(&w->out)) {
		JS_ThrowOutOfMemory(w->ctx);
	} else if (w->out.size > MAX_IMAGE_SIZE) {
		JS_ThrowRangeError(w->ctx, "compiled code is over the limit of %d MiB",
				   MAX_IMAGE_SIZE >> 20);
	} else {
		memcpy(w->out.buf, &header, sizeof(header));
		*size = w->out.size;
		return w->out.buf;
	}
	dbuf_free(&w->out);
	return NULL;
}

void *JS_WriteImage(JSContext *ctx, JSValueConst compiled, const char *source, size_t *size)
{
	JSModuleDef *m = JS_IsModule(compiled) ? JS_VALUE_GET_PTR(compiled) : NULL;
	JSFunctionBytecode *b = JS_VALUE_GET_PTR(m ? m->func_obj : compiled);
	struct image_writer w;
	struct stored_image header;
	size_t head;

	start_image(&w, ctx);
	head = write_function(&w, b);
	header.root = w.out.size;
	write_name(&w, b->filename);
	write_number(&w, w.out.size - head);
	write_number(&w, !!m);
	if (m)
		write_module(&w, m);
	header.source = source ? write_source(&w, source) : 0;
	return finish_image(&w, header, size);
}

static void *write_late_image(JSContext *ctx, JSFunctionBytecode *b, size_t *size)
{
	struct image_writer w;

	start_image(&w, ctx);
	return finish_image(&w, (struct stored_image){ .root = write_body(&w, b) }, size);
}
