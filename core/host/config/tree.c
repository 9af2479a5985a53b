/* Building a tree of a config's values, looking into it, and writing a part of it as JSON. */
#include "host/config/tree.h"

#include <json-c/json_object.h>
#include <weft/buf.h>

/* It needs <stdint.h> first. */
#include <dtoa.h>

static void *allocate(struct tree *tree, size_t size)
{
	void *block = weft_ledger_zalloc(tree->arena, size);

	tree->out_of_memory |= !block;
	return block;
}

bool tree_fail(struct tree *tree, int line, const char *format, ...)
{
	struct weft_buf fault = { .ledger = tree->arena };
	va_list args;

	va_start(args, format);
	weft_buf_vprintf(&fault, format, args);
	va_end(args);
	tree->line = line;
	tree->fault = weft_buf_cstr(&fault);
	tree->out_of_memory |= !tree->fault;
	return false;
}

static bool may_add(struct tree *tree, const struct tree_value *parent, struct weft_str name,
		    int line)
{
	if (parent && parent->depth == TREE_MAX_DEPTH)
		return tree_fail(tree, line, "values are nested more than %d deep", TREE_MAX_DEPTH);
	if (++tree->count > TREE_MAX_VALUES)
		return tree_fail(tree, line, "there are more than %d values", TREE_MAX_VALUES);
	if (name.len && memchr(name.data, '\0', name.len))
		return tree_fail(tree, line, "a name cannot have \\u0000 in it");
	return true;
}

struct tree_value *tree_add(struct tree *tree, struct tree_value *parent, const char *name,
			    size_t name_len, int line)
{
	struct tree_value *value;

	if (!may_add(tree, parent, (struct weft_str){ name, name_len }, line))
		return NULL;
	value = allocate(tree, sizeof(*value) + name_len + 1);
	if (!value)
		return NULL;
	value->name = name ? memcpy(value + 1, name, name_len) : NULL;
	value->line = line;
	if (!parent)
		return tree->root = value;
	value->parent = parent;
	value->depth = parent->depth + 1;
	value->index = parent->count++;
	*(parent->last ? &parent->last->next : &parent->first) = value;
	return parent->last = value;
}

bool tree_set_text(struct tree *tree, struct tree_value *value, const char *text, size_t len)
{
	char *copy = allocate(tree, len + 1);

	if (!copy)
		return false;
	value->type = TREE_STRING;
	value->text = memcpy(copy, text, len);
	value->len = len;
	return true;
}

const struct tree_value *tree_member(const struct tree_value *object, const char *name)
{
	const struct tree_value *found = NULL;

	tree_for_each(member, object) {
		if (member->name && !strcmp(member->name, name))
			found = member;
	}
	return found && found->type != TREE_NULL ? found : NULL;
}

bool tree_is_empty(const struct tree_value *value)
{
	if (!value)
		return true;
	tree_for_each(child, value) {
		if (!tree_is_empty(child))
			return false;
	}
	return value->type != TREE_NUMBER && value->type != TREE_FOREIGN && !value->len &&
	       !value->number;
}

void tree_put_path(const struct tree_value *value, struct weft_buf *out)
{
	if (!value->parent)
		return;
	tree_put_path(value->parent, out);
	if (value->name)
		weft_buf_printf(out, "%s%s", value->depth > 1 ? "." : "", value->name);
	else
		weft_buf_printf(out, "[%d]", value->index);
}

/* process.env shows this text, so it is the one that JSON.stringify() would give. */
static void put_number(double number, struct weft_buf *out)
{
	char *room = weft_buf_reserve(out, js_dtoa_max_len(number, 10, 0, JS_DTOA_FORMAT_FREE) + 1);
	JSDTOATempMem scratch;

	if (room)
		out->len += js_dtoa(room, number, 10, 0, JS_DTOA_FORMAT_FREE, &scratch);
}

static void put_string(struct weft_str text, struct weft_buf *out)
{
	struct json_object *string = json_object_new_string_len(text.data, (int)text.len);
	const char *json =
		string ? json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE) :
			 NULL;

	if (json)
		weft_buf_puts(out, json);
	else
		out->failed = true;
	json_object_put(string);
}

static const struct tree_value *put_children(const struct tree_value *value, struct weft_buf *out)
{
	weft_buf_putc(out, value->type == TREE_ARRAY ? '[' : '{');
	tree_for_each(child, value) {
		const struct tree_value *foreign;

		if (child->index)
			weft_buf_putc(out, ',');
		if (child->name) {
			put_string(weft_str_of(child->name), out);
			weft_buf_putc(out, ':');
		}
		foreign = tree_put_json(child, out);
		if (foreign)
			return foreign;
	}
	weft_buf_putc(out, value->type == TREE_ARRAY ? ']' : '}');
	return NULL;
}

const struct tree_value *tree_put_json(const struct tree_value *value, struct weft_buf *out)
{
	switch (value->type) {
	case TREE_NULL:
		weft_buf_puts(out, "null");
		return NULL;
	case TREE_BOOL:
		weft_buf_puts(out, value->number ? "true" : "false");
		return NULL;
	case TREE_NUMBER:
		put_number(value->number, out);
		return NULL;
	case TREE_STRING:
		put_string((struct weft_str){ value->text, value->len }, out);
		return NULL;
	case TREE_FOREIGN:
		return value;
	default:
		return put_children(value, out);
	}
}
