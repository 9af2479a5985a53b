/* Blob and File. */
#include <math.h>
#include <weft/clock.h>

#include "js/bulk.h"
#include "web/encoding/encoding.h"
#include "web/files/files.h"
#include "web/files/multipart.h"
#include "web/messaging/clone.h"
#include "web/streams/streams.h"

/* Bytes that never change, shared by a blob, its slices and the files made of it. */
struct store {
	size_t users;
	char bytes[];
};

struct blob {
	struct store *store;
	struct weft_str bytes;
	struct weft_buf type;
};

struct file {
	struct blob blob;
	JSValue name;
	int64_t last_modified;
};

static int64_t now_ms(void)
{
	return (int64_t)(weft_clock_read(CLOCK_REALTIME) / WEFT_MSEC);
}

static bool is_printable(struct weft_str text)
{
	for (size_t i = 0; i < text.len; i++) {
		if (text.data[i] < ' ' || text.data[i] > '~')
			return false;
		js_bulk_step(i);
	}
	return true;
}

static int set_type(JSContext *ctx, struct blob *blob, struct weft_str type)
{
	if (!type.len)
		return 0;
	blob->type.ledger = js_ledger(ctx);
	js_bulk_add(&blob->type, type);
	if (!blob->type.failed)
		return 0;
	JS_ThrowOutOfMemory(ctx);
	return -1;
}

/* A type from a script is lower-cased, and dropped unless it is printable ASCII. */
static int convert_type(JSContext *ctx, struct blob *blob, JSValueConst value)
{
	JS_AUTO_STR struct weft_str type = { 0 };

	if (JS_IsUndefined(value))
		return 0;
	type = js_to_dom_string(ctx, value);
	if (!type.data || (is_printable(type) && set_type(ctx, blob, type)))
		return -1;
	for (size_t i = 0; i < blob->type.len; i++) {
		if (blob->type.data[i] >= 'A' && blob->type.data[i] <= 'Z')
			blob->type.data[i] |= 0x20;
		js_bulk_step(i);
	}
	return 0;
}

/* Return: where to write @len bytes, or NULL. */
static char *allocate(JSContext *ctx, struct blob *blob, size_t len)
{
	blob->store = js_malloc(ctx, sizeof(*blob->store) + len);
	if (!blob->store)
		return NULL;
	blob->store->users = 1;
	blob->bytes = (struct weft_str){ blob->store->bytes, len };
	return blob->store->bytes;
}

static int set_bytes(JSContext *ctx, struct blob *blob, struct weft_str bytes)
{
	char *room = allocate(ctx, blob, bytes.len);

	if (room && bytes.len)
		js_bulk_memcpy(room, bytes.data, bytes.len);
	return room ? 0 : -1;
}

static void share(struct blob *blob, const struct blob *from, size_t start, size_t len)
{
	blob->store = from->store;
	blob->store->users++;
	blob->bytes = (struct weft_str){ from->bytes.data + start, len };
}

static JSValue make(JSContext *ctx, const struct js_class *class, struct weft_str bytes,
		    struct weft_str type)
{
	struct blob *blob;
	JS_AUTO JSValue object = js_new(ctx, class, JS_UNDEFINED, &blob);

	if (JS_IsException(object) || set_bytes(ctx, blob, bytes) || set_type(ctx, blob, type))
		return JS_EXCEPTION;
	return js_take(&object);
}

bool web_blob_get(JSValueConst value, struct weft_str *bytes, struct weft_str *type)
{
	const struct blob *blob = js_unwrap(value, &web_blob_class);

	if (!blob)
		return false;
	*bytes = blob->bytes;
	if (type)
		*type = weft_buf_str(&blob->type);
	return true;
}

JSValue web_blob_new(JSContext *ctx, struct weft_str bytes, struct weft_str type)
{
	return make(ctx, &web_blob_class, bytes, type);
}

JSValue web_file_new(JSContext *ctx, struct weft_str bytes, struct weft_str type, JSValueConst name)
{
	JSValue object =
		make(ctx, &web_file_class, bytes, is_printable(type) ? type : WEFT_STR(""));
	struct file *file = js_unwrap(object, &web_file_class);

	if (file) {
		file->name = JS_DupValue(ctx, name);
		file->last_modified = now_ms();
	}
	return object;
}

JSValue web_file_from(JSContext *ctx, JSValueConst source, JSValueConst name)
{
	const struct blob *blob = js_unwrap(source, &web_blob_class);
	const struct file *original = js_unwrap(source, &web_file_class);
	JS_AUTO JSValue object = JS_UNDEFINED;
	struct file *file;

	if (original && JS_IsUndefined(name))
		return JS_DupValue(ctx, source);
	object = js_new(ctx, &web_file_class, JS_UNDEFINED, &file);
	if (JS_IsException(object) || set_type(ctx, &file->blob, weft_buf_str(&blob->type)))
		return JS_EXCEPTION;
	share(&file->blob, blob, 0, blob->bytes.len);
	file->last_modified = original ? original->last_modified : now_ms();
	file->name = JS_IsUndefined(name) ? JS_NewString(ctx, "blob") : JS_DupValue(ctx, name);
	return JS_IsException(file->name) ? JS_EXCEPTION : js_take(&object);
}

JSValueConst web_file_name(JSValueConst object)
{
	const struct file *file = js_unwrap(object, &web_file_class);

	return file->name;
}

/* Constructors. Every argument is converted before any part's bytes are read. */

/* @text is a string part's UTF-8, and @value any other part. */
struct part {
	JSValue value;
	struct weft_str text;
};

#define for_each_part(part, parts)                             \
	for (struct part *part = (struct part *)(parts)->data; \
	     (parts)->len && (char *)part < (parts)->data + (parts)->len; part++)

static void free_parts(struct weft_buf *parts)
{
	for_each_part(part, parts) {
		js_value_release(&part->value);
		js_str_release(&part->text);
	}
	weft_buf_free(parts);
}

static int collect_part(JSContext *ctx, JSValueConst item, void *arg)
{
	struct part part = { .value = JS_UNDEFINED };

	if (!weft_buf_reserve(arg, sizeof(part))) {
		JS_ThrowOutOfMemory(ctx);
		return -1;
	}
	if (js_is_buffer_source(item) || js_unwrap(item, &web_blob_class)) {
		part.value = JS_DupValue(ctx, item);
	} else {
		part.text = js_to_usv_string(ctx, item);
		if (!part.text.data)
			return -1;
	}
	weft_buf_add(arg, &part, sizeof(part));
	return 0;
}

static int part_bytes(JSContext *ctx, const struct part *part, struct weft_str *bytes)
{
	*bytes = part->text;
	if (bytes->data || web_blob_get(part->value, bytes, NULL))
		return 0;
	return js_to_bytes(ctx, part->value, bytes);
}

static int join_parts(JSContext *ctx, struct blob *blob, const struct weft_buf *parts)
{
	struct weft_str bytes;
	size_t left = 0;
	char *room;

	for_each_part(part, parts) {
		if (part_bytes(ctx, part, &bytes))
			return -1;
		left += bytes.len;
	}
	room = allocate(ctx, blob, left);
	if (!room)
		return -1;
	for_each_part(part, parts) {
		if (part_bytes(ctx, part, &bytes))
			return -1;
		/* Another thread may have grown a shared buffer meanwhile. */
		bytes.len = min(bytes.len, left);
		if (bytes.len)
			room = (char *)js_bulk_memcpy(room, bytes.data, bytes.len) + bytes.len;
		left -= bytes.len;
	}
	return 0;
}

static int use_native_endings(JSContext *ctx, struct weft_buf *parts)
{
	for_each_part(part, parts) {
		WEFT_AUTO_BUF struct weft_buf text = { .ledger = js_ledger(ctx) };
		JS_AUTO JSValue string = JS_UNDEFINED;

		if (!part->text.data)
			continue;
		web_replace_newlines(&text, part->text, "\n");
		string = js_from_buf(ctx, &text);
		if (JS_IsException(string))
			return -1;
		js_str_release(&part->text);
		part->text = js_to_usv_string(ctx, string);
		if (!part->text.data)
			return -1;
	}
	return 0;
}

static int read_options(JSContext *ctx, struct blob *blob, struct weft_buf *parts,
			JSValueConst options)
{
	static const char *const names[] = { "transparent", "native", NULL };
	JS_AUTO JSValue endings = js_member(ctx, options, "endings");
	JS_AUTO JSValue type = JS_UNDEFINED;
	int native = 0;

	if (JS_IsException(endings))
		return -1;
	if (!JS_IsUndefined(endings))
		native = js_to_enum(ctx, endings, names, "endings");
	if (native < 0 || (native && use_native_endings(ctx, parts)))
		return -1;
	type = js_member(ctx, options, "type");
	return JS_IsException(type) ? -1 : convert_type(ctx, blob, type);
}

static JSValue blob_construct(JSContext *ctx, JSValueConst new_target, int argc, JSValueConst *argv)
{
	__attribute__((cleanup(free_parts))) struct weft_buf parts = { .ledger = js_ledger(ctx) };
	struct blob *blob;
	JS_AUTO JSValue object = js_new(ctx, &web_blob_class, new_target, &blob);

	if (JS_IsException(object))
		return JS_EXCEPTION;
	if (argc && !JS_IsUndefined(argv[0]) && js_iterate(ctx, argv[0], collect_part, &parts))
		return JS_EXCEPTION;
	if (read_options(ctx, blob, &parts, js_arg(argc, argv, 1)) || join_parts(ctx, blob, &parts))
		return JS_EXCEPTION;
	return js_take(&object);
}

JSValue web_usv_value(JSContext *ctx, JSValueConst value)
{
	JS_AUTO_STR struct weft_str text = js_to_usv_string(ctx, value);

	return text.data ? js_from_utf8(ctx, text) : JS_EXCEPTION;
}

static JSValue file_construct(JSContext *ctx, JSValueConst new_target, int argc, JSValueConst *argv)
{
	__attribute__((cleanup(free_parts))) struct weft_buf parts = { .ledger = js_ledger(ctx) };
	JSValueConst options = js_arg(argc, argv, 2);
	JS_AUTO JSValue object = JS_UNDEFINED;
	JS_AUTO JSValue modified = JS_UNDEFINED;
	struct file *file;

	if (js_need_args(ctx, argc, 2, "File"))
		return JS_EXCEPTION;
	object = js_new(ctx, &web_file_class, new_target, &file);
	if (JS_IsException(object) || js_iterate(ctx, argv[0], collect_part, &parts))
		return JS_EXCEPTION;
	file->name = web_usv_value(ctx, argv[1]);
	if (JS_IsException(file->name) || read_options(ctx, &file->blob, &parts, options))
		return JS_EXCEPTION;
	modified = js_member(ctx, options, "lastModified");
	if (JS_IsUndefined(modified))
		file->last_modified = now_ms();
	else if (JS_IsException(modified) || JS_ToInt64(ctx, &file->last_modified, modified))
		return JS_EXCEPTION;
	return join_parts(ctx, &file->blob, &parts) ? JS_EXCEPTION : js_take(&object);
}

/* Members. */

static JSValue blob_size(JSContext *ctx, JSValueConst self)
{
	const struct blob *blob = js_this(ctx, self, &web_blob_class);

	return blob ? JS_NewInt64(ctx, (int64_t)blob->bytes.len) : JS_EXCEPTION;
}

static JSValue blob_type(JSContext *ctx, JSValueConst self)
{
	const struct blob *blob = js_this(ctx, self, &web_blob_class);

	return blob ? js_from_latin1(ctx, weft_buf_str(&blob->type)) : JS_EXCEPTION;
}

/* A [Clamp] long long, counted from the end if it is negative. */
static int to_position(JSContext *ctx, JSValueConst value, size_t size, size_t *position)
{
	double number;

	if (JS_IsUndefined(value))
		return 0;
	if (JS_ToFloat64(ctx, &number, value))
		return -1;
	number = isnan(number) ? 0 : rint(number);
	*position =
		(size_t)(number < 0 ? fmax((double)size + number, 0) : fmin(number, (double)size));
	return 0;
}

static JSValue blob_slice(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct blob *blob = js_this(ctx, self, &web_blob_class), *slice;
	JS_AUTO JSValue object = JS_UNDEFINED;
	size_t start = 0, end;

	if (!blob)
		return JS_EXCEPTION;
	end = blob->bytes.len;
	if (to_position(ctx, js_arg(argc, argv, 0), blob->bytes.len, &start) ||
	    to_position(ctx, js_arg(argc, argv, 1), blob->bytes.len, &end))
		return JS_EXCEPTION;
	object = js_new(ctx, &web_blob_class, JS_UNDEFINED, &slice);
	if (JS_IsException(object) || convert_type(ctx, slice, js_arg(argc, argv, 2)))
		return JS_EXCEPTION;
	share(slice, blob, start, end > start ? end - start : 0);
	return js_take(&object);
}

static JSValue blob_stream(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	const struct blob *blob = js_this(ctx, self, &web_blob_class);

	return blob ? web_stream_from_bytes(ctx, blob->bytes, self) : JS_EXCEPTION;
}

enum reading {
	AS_TEXT,
	AS_ARRAY_BUFFER,
	AS_BYTES
};

static JSValue read_as(JSContext *ctx, struct weft_str bytes, enum reading reading)
{
	if (reading == AS_TEXT)
		return web_utf8_decode(ctx, bytes);
	if (reading == AS_BYTES)
		return JS_NewUint8ArrayCopy(ctx, (const uint8_t *)bytes.data, bytes.len);
	return JS_NewArrayBufferCopy(ctx, (const uint8_t *)bytes.data, bytes.len);
}

static JSValue blob_read_as(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			    int reading)
{
	const struct blob *blob = js_this(ctx, self, &web_blob_class);

	return js_promise_of(ctx, blob ? read_as(ctx, blob->bytes, reading) : JS_EXCEPTION);
}

static JSValue file_name(JSContext *ctx, JSValueConst self)
{
	const struct file *file = js_this(ctx, self, &web_file_class);

	return file ? JS_DupValue(ctx, file->name) : JS_EXCEPTION;
}

static JSValue file_last_modified(JSContext *ctx, JSValueConst self)
{
	const struct file *file = js_this(ctx, self, &web_file_class);

	return file ? JS_NewInt64(ctx, file->last_modified) : JS_EXCEPTION;
}

static void blob_finalize(JSRuntime *rt, void *data)
{
	struct blob *blob = data;

	if (blob->store && !--blob->store->users)
		js_free_rt(rt, blob->store);
	weft_buf_free(&blob->type);
}

static void file_finalize(JSRuntime *rt, void *data)
{
	const struct file *file = data;

	JS_FreeValueRT(rt, file->name);
}

static const JSCFunctionListEntry blob_members[] = {
	JS_ATTRIBUTE("size", blob_size, NULL),
	JS_ATTRIBUTE("type", blob_type, NULL),
	JS_METHOD("slice", 0, blob_slice),
	JS_METHOD("stream", 0, blob_stream),
	JS_METHOD_MAGIC("text", 0, blob_read_as, AS_TEXT),
	JS_METHOD_MAGIC("arrayBuffer", 0, blob_read_as, AS_ARRAY_BUFFER),
	JS_METHOD_MAGIC("bytes", 0, blob_read_as, AS_BYTES),
};

static const JSCFunctionListEntry file_members[] = {
	JS_ATTRIBUTE("name", file_name, NULL),
	JS_ATTRIBUTE("lastModified", file_last_modified, NULL),
};

JS_CLASS(web_blob_class) = {
	.name = "Blob",
	.size = sizeof(struct blob),
	.construct = blob_construct,
	JS_MEMBERS(blob_members),
	.finalize = blob_finalize,
};

JS_CLASS(web_file_class) = {
	.name = "File",
	.parent = &web_blob_class,
	.size = sizeof(struct file),
	.construct = file_construct,
	.length = 2,
	JS_MEMBERS(file_members),
	.finalize = file_finalize,
};

JS_GLOBAL("Blob", JS_IN_MOST, .class = &web_blob_class);
JS_GLOBAL("File", JS_IN_MOST, .class = &web_file_class);

/* Structured clones. */

static int blob_write(JSContext *ctx, struct web_writer *writer, JSValueConst object)
{
	const struct blob *blob = js_unwrap(object, &web_blob_class);

	web_write_bytes(writer, blob->bytes);
	web_write_bytes(writer, weft_buf_str(&blob->type));
	return 0;
}

static JSValue read_contents(JSContext *ctx, struct web_reader *reader,
			     const struct js_class *class)
{
	struct weft_str bytes, type;

	if (web_read_bytes(reader, &bytes) || web_read_bytes(reader, &type))
		return JS_EXCEPTION;
	/* The type may become a header. */
	for (size_t i = 0; i < type.len; i++)
		if ((unsigned char)type.data[i] < ' ' && type.data[i] != '\t')
			return web_read_malformed(reader);
	return make(ctx, class, bytes, type);
}

static JSValue blob_read(JSContext *ctx, struct web_reader *reader)
{
	return read_contents(ctx, reader, &web_blob_class);
}

static int file_write(JSContext *ctx, struct web_writer *writer, JSValueConst object)
{
	const struct file *file = js_unwrap(object, &web_file_class);
	JS_AUTO_STR struct weft_str name = js_to_usv_string(ctx, file->name);

	if (!name.data)
		return -1;
	blob_write(ctx, writer, object);
	web_write_bytes(writer, name);
	web_write_uint(writer, file->last_modified);
	return 0;
}

static JSValue file_read(JSContext *ctx, struct web_reader *reader)
{
	JS_AUTO JSValue object = read_contents(ctx, reader, &web_file_class);
	struct file *file = js_unwrap(object, &web_file_class);
	struct weft_str name;
	uint64_t modified;

	if (!file || web_read_bytes(reader, &name) || web_read_uint(reader, &modified))
		return JS_EXCEPTION;
	file->last_modified = (int64_t)modified;
	file->name = web_utf8_decode_keep_bom(ctx, name);
	return JS_IsException(file->name) ? JS_EXCEPTION : js_take(&object);
}

WEB_SERIALIZABLE(&web_blob_class, blob_write, blob_read, .stored = true);
WEB_SERIALIZABLE(&web_file_class, file_write, file_read, .stored = true);
