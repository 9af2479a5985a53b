/* Implements FormData. */
#include <inttypes.h>
#include <stdio.h>

#include "js/bulk.h"
#include "lib/random.h"
#include "web/encoding/encoding.h"
#include "web/files/files.h"
#include "web/files/multipart.h"
#include "web/pairs.h"
#include "web/url/url.h"
#include "web/workerd.h"

/* @name is a string, and @value a string or a File. */
struct entry {
	JSValue name, value;
};

struct form {
	struct entry *entries;
	size_t count, capacity;
};

static void free_entry(JSRuntime *rt, const struct entry *entry)
{
	JS_FreeValueRT(rt, entry->name);
	JS_FreeValueRT(rt, entry->value);
}

static int append(JSContext *ctx, JSValueConst name, JSValueConst value, void *data)
{
	struct form *form = data;

	if (form->count == form->capacity) {
		size_t capacity = form->capacity * 2 + 4;
		struct entry *entries = js_realloc(ctx, form->entries, capacity * sizeof(*entries));

		if (!entries)
			return -1;
		form->entries = entries;
		form->capacity = capacity;
	}
	form->entries[form->count] =
		(struct entry){ JS_DupValue(ctx, name), JS_DupValue(ctx, value) };
	form->count++;
	return 0;
}

/* Return: the index of the first entry of @name from @start on, or the count. */
static size_t find(JSContext *ctx, const struct form *form, JSValueConst name, size_t start)
{
	while (start < form->count && !JS_IsStrictEqual(ctx, form->entries[start].name, name))
		js_bulk_slow_step(start++);
	return start;
}

static void remove_from(JSContext *ctx, struct form *form, JSValueConst name, size_t start)
{
	size_t kept = start;

	for (size_t i = start; i < form->count; i++) {
		if (JS_IsStrictEqual(ctx, form->entries[i].name, name))
			free_entry(JS_GetRuntime(ctx), &form->entries[i]);
		else
			form->entries[kept++] = form->entries[i];
	}
	form->count = kept;
}

static JSValue form_construct(JSContext *ctx, JSValueConst new_target, int argc, JSValueConst *argv)
{
	struct form *form;

	if (argc && !JS_IsUndefined(argv[0]))
		return JS_ThrowTypeError(ctx, "FormData takes no argument: there is no DOM");
	return js_new(ctx, &web_form_data_class, new_target, &form);
}

static JSValue convert_value(JSContext *ctx, JSValueConst name, int argc, JSValueConst *argv)
{
	JS_AUTO JSValue filename = JS_UNDEFINED;

	if (!js_unwrap(argv[1], &web_blob_class)) {
		if (argc > 2)
			return JS_ThrowTypeError(ctx, "only a Blob can be given a file name");
		return web_usv_value(ctx, argv[1]);
	}
	if (argc > 2 && !JS_IsUndefined(argv[2]))
		filename = web_usv_value(ctx, argv[2]);
	else if (web_like_workerd(ctx) && !js_unwrap(argv[1], &web_file_class))
		filename = JS_DupValue(ctx, name);
	return JS_IsException(filename) ? JS_EXCEPTION : web_file_from(ctx, argv[1], filename);
}

static JSValue put(JSContext *ctx, struct form *form, JSValueConst name, JSValue converted,
		   bool replace)
{
	JS_AUTO JSValue value = converted;
	size_t index = replace ? find(ctx, form, name, 0) : form->count;

	if (JS_IsException(value))
		return JS_EXCEPTION;
	if (index == form->count)
		return append(ctx, name, value, form) ? JS_EXCEPTION : JS_UNDEFINED;
	js_assign(ctx, &form->entries[index].value, js_take(&value));
	remove_from(ctx, form, name, index + 1);
	return JS_UNDEFINED;
}

static JSValue get_all(JSContext *ctx, const struct form *form, JSValueConst name)
{
	JS_AUTO JSValue values = JS_NewArray(ctx);
	uint32_t count = 0;

	if (JS_IsException(values))
		return JS_EXCEPTION;
	for (size_t i = 0; (i = find(ctx, form, name, i)) < form->count; i++)
		if (JS_DefinePropertyValueUint32(ctx, values, count++,
						 JS_DupValue(ctx, form->entries[i].value),
						 JS_PROP_C_W_E) < 0)
			return JS_EXCEPTION;
	return js_take(&values);
}

enum method {
	APPEND,
	DELETE,
	GET,
	GET_ALL,
	HAS,
	SET
};

static JSValue form_method(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			   int method);

static const JSCFunctionListEntry form_members[] = {
	[APPEND] = JS_METHOD_MAGIC("append", 2, form_method, APPEND),
	[DELETE] = JS_METHOD_MAGIC("delete", 1, form_method, DELETE),
	[GET] = JS_METHOD_MAGIC("get", 1, form_method, GET),
	[GET_ALL] = JS_METHOD_MAGIC("getAll", 1, form_method, GET_ALL),
	[HAS] = JS_METHOD_MAGIC("has", 1, form_method, HAS),
	[SET] = JS_METHOD_MAGIC("set", 2, form_method, SET),
};

static JSValue form_method(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			   int method)
{
	const JSCFunctionListEntry *member = &form_members[method];
	struct form *form = js_this(ctx, self, &web_form_data_class);
	JS_AUTO JSValue name = JS_UNDEFINED;
	size_t index;

	if (!form || js_need_args(ctx, argc, member->u.func.length, member->name))
		return JS_EXCEPTION;
	name = web_usv_value(ctx, argv[0]);
	if (JS_IsException(name))
		return JS_EXCEPTION;
	switch (method) {
	case DELETE:
		remove_from(ctx, form, name, 0);
		return JS_UNDEFINED;
	case GET:
		index = find(ctx, form, name, 0);
		return index < form->count ? JS_DupValue(ctx, form->entries[index].value) : JS_NULL;
	case GET_ALL:
		return get_all(ctx, form, name);
	case HAS:
		return JS_NewBool(ctx, find(ctx, form, name, 0) < form->count);
	default:
		return put(ctx, form, name, convert_value(ctx, name, argc, argv), method == SET);
	}
}

static bool form_pair(JSContext *ctx, void *data, size_t index, JSValue pair[2])
{
	const struct form *form = data;

	if (index >= form->count)
		return false;
	pair[0] = JS_DupValue(ctx, form->entries[index].name);
	pair[1] = JS_DupValue(ctx, form->entries[index].value);
	return true;
}

WEB_PAIRS(form_pairs, "FormData", &web_form_data_class, form_pair);

static int form_setup(JSContext *ctx, JSValueConst constructor, JSValueConst prototype)
{
	return web_pairs_setup(ctx, prototype, &form_pairs);
}

static void form_finalize(JSRuntime *rt, void *data)
{
	const struct form *form = data;

	for (size_t i = 0; i < form->count; i++)
		free_entry(rt, &form->entries[i]);
	js_free_rt(rt, form->entries);
}

static void form_mark(JSRuntime *rt, void *data, JS_MarkFunc *mark)
{
	const struct form *form = data;

	for (size_t i = 0; i < form->count; i++)
		JS_MarkValue(rt, form->entries[i].value, mark);
}

JS_CLASS(web_form_data_class) = {
	.name = "FormData",
	.size = sizeof(struct form),
	.construct = form_construct,
	JS_MEMBERS(form_members),
	.finalize = form_finalize,
	.mark = form_mark,
	.setup = form_setup,
};

JS_GLOBAL("FormData", JS_IN_MOST, .class = &web_form_data_class);

/* Bodies. */

static int encode_entry(JSContext *ctx, const struct entry *entry, struct weft_str boundary,
			struct weft_buf *out)
{
	JS_AUTO_STR struct weft_str name = js_to_usv_string(ctx, entry->name);
	JS_AUTO_STR struct weft_str text = { 0 };
	struct web_part part = { .name = name, .verbatim = web_like_workerd(ctx) };

	if (!name.data)
		return -1;
	if (web_blob_get(entry->value, &part.body, &part.type))
		part.filename = text = js_to_usv_string(ctx, web_file_name(entry->value));
	else
		part.body = text = js_to_usv_string(ctx, entry->value);
	if (!text.data)
		return -1;
	web_multipart_add(out, boundary, &part);
	return 0;
}

int web_form_data_encode(JSContext *ctx, JSValueConst object, struct weft_buf *body,
			 struct weft_buf *type)
{
	const struct form *form = js_unwrap(object, &web_form_data_class);
	uint64_t random[2];
	char boundary[64];

	/* Whoever could predict the boundary could add entries through a value. */
	if (weft_random_fill(random, sizeof(random))) {
		JS_ThrowInternalError(ctx, "no random bytes for a form's boundary");
		return -1;
	}
	snprintf(boundary, sizeof(boundary), "----weft%016" PRIx64 "%016" PRIx64, random[0],
		 random[1]);
	for (size_t i = 0; i < form->count; i++)
		if (encode_entry(ctx, &form->entries[i], weft_str_of(boundary), body))
			return -1;
	web_multipart_finish(body, weft_str_of(boundary));
	weft_buf_printf(type, "multipart/form-data; boundary=%s", boundary);
	if (!body->failed && !type->failed)
		return 0;
	JS_ThrowOutOfMemory(ctx);
	return -1;
}

static int append_part(JSContext *ctx, struct form *form, const struct web_part *part)
{
	JS_AUTO JSValue name = web_utf8_decode_keep_bom(ctx, part->name);
	JS_AUTO JSValue value = JS_UNDEFINED;

	if (JS_IsException(name))
		return -1;
	value = web_utf8_decode_keep_bom(ctx, part->filename.data ? part->filename : part->body);
	if (part->filename.data && !JS_IsException(value))
		js_assign(ctx, &value,
			  web_file_new(ctx, part->body,
				       part->type.data ? part->type : WEFT_STR("text/plain"),
				       value));
	return JS_IsException(value) ? -1 : append(ctx, name, value, form);
}

static int parse_multipart(JSContext *ctx, struct form *form, struct weft_str body,
			   struct weft_str type)
{
	WEFT_AUTO_BUF struct weft_buf boundary = { .ledger = js_ledger(ctx) };
	struct web_multipart *parser = js_malloc(ctx, sizeof(*parser));
	struct web_part part;
	int status;

	if (!parser)
		return -1;
	web_mime_parameter(type, "boundary", &boundary);
	status = web_multipart_start(parser, body, weft_buf_str(&boundary));
	while (status >= 0 && (status = web_multipart_next(parser, &part)) > 0)
		if (append_part(ctx, form, &part))
			break;
	if (status < 0)
		JS_ThrowTypeError(ctx, "cannot parse the multipart body: %s", parser->error);
	js_free(ctx, parser);
	return status ? -1 : 0;
}

JSValue web_form_data_parse(JSContext *ctx, struct weft_str body, struct weft_str content_type)
{
	WEFT_AUTO_BUF struct weft_buf type = { .ledger = js_ledger(ctx) };
	struct weft_str essence;
	struct form *form;
	JS_AUTO JSValue object = js_new(ctx, &web_form_data_class, JS_UNDEFINED, &form);
	int err;

	if (JS_IsException(object))
		return JS_EXCEPTION;
	web_mime_extract(content_type, &type);
	if (type.failed)
		return JS_ThrowOutOfMemory(ctx);
	essence = web_mime_essence(weft_buf_str(&type));
	if (weft_str_equal(essence, WEFT_STR("multipart/form-data")))
		err = parse_multipart(ctx, form, body, weft_buf_str(&type));
	else if (weft_str_equal(essence, WEFT_STR("application/x-www-form-urlencoded")))
		err = web_urlencoded_parse(ctx, body, append, form);
	else
		return JS_ThrowTypeError(
			ctx,
			"a form's Content-Type is multipart/form-data or application/x-www-form-urlencoded, not '%.*s'",
			(int)min(essence.len, (size_t)100), essence.data);
	return err ? JS_EXCEPTION : js_take(&object);
}
