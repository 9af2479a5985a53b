/* StructuredDeserializeWithTransfer. Nothing in the bytes is trusted. */
#include "js/atoms.h"
#include "js/bulk.h"
#include "js/shared.h"
#include "web/messaging/port.h"
#include "web/messaging/store.h"

JS_REGISTRY(web_serializable);

/**
 * struct web_reader
 * @clone:   NULL for bare bytes
 * @reviver: undefined, unless the bytes may have replacements
 * @objects: a JSValue for each object so far; undefined while one that cannot be in a cycle is read
 */
struct web_reader {
	JSContext *ctx;
	struct web_clone *clone;
	JSValueConst reviver;
	const uint8_t *at, *end;
	struct weft_buf objects;
	unsigned int depth;
};

JSValue web_read_malformed(struct web_reader *reader)
{
	return web_clone_error(reader->ctx, "the serialized value is malformed");
}

static int malformed(struct web_reader *reader)
{
	web_read_malformed(reader);
	return -1;
}

static const void *take(struct web_reader *reader, uint64_t len)
{
	const uint8_t *start = reader->at;

	if (len > (size_t)(reader->end - start)) {
		malformed(reader);
		return NULL;
	}
	reader->at += len;
	return start;
}

/* True if TAG_END is next, which it then skips. */
static bool take_end(struct web_reader *reader)
{
	return reader->at < reader->end && *reader->at == TAG_END && take(reader, 1);
}

int web_read_uint(struct web_reader *reader, uint64_t *number)
{
	*number = 0;
	for (int shift = 0; shift < 64 && reader->at < reader->end; shift += 7) {
		uint8_t byte = *reader->at++;

		*number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return 0;
	}
	return malformed(reader);
}

static int read_below(struct web_reader *reader, uint64_t limit, uint64_t *number)
{
	if (web_read_uint(reader, number))
		return -1;
	return *number < limit ? 0 : malformed(reader);
}

int web_read_bytes(struct web_reader *reader, struct weft_str *bytes)
{
	uint64_t len;

	if (web_read_uint(reader, &len))
		return -1;
	*bytes = (struct weft_str){ take(reader, len), len };
	return bytes->data ? 0 : -1;
}

static const void *read_units(struct web_reader *reader, size_t *len, bool *wide)
{
	uint64_t head;

	if (web_read_uint(reader, &head))
		return NULL;
	*len = head / 2;
	*wide = head & 1;
	return take(reader, *len << *wide);
}

static JSValue read_string(struct web_reader *reader)
{
	size_t len;
	bool wide;
	const void *units = read_units(reader, &len, &wide);

	return units ? JS_NewStringUnits(reader->ctx, units, len, wide) : JS_EXCEPTION;
}

static JSValue read_double(struct web_reader *reader, bool is_date)
{
	const void *bytes = take(reader, sizeof(double));
	double number;

	if (!bytes)
		return JS_EXCEPTION;
	memcpy(&number, bytes, sizeof(number));
	return is_date ? JS_NewDate(reader->ctx, number) : JS_NewFloat64(reader->ctx, number);
}

static JSValue read_bigint(struct web_reader *reader)
{
	JS_AUTO JSValue digits = read_string(reader);
	JSSlots slots = { .kind = JS_SLOTS_BIG_INT, .value = digits };

	return JS_IsException(digits) ? JS_EXCEPTION : JS_NewFromSlots(reader->ctx, &slots);
}

static size_t object_count(const struct web_reader *reader)
{
	return reader->objects.len / sizeof(JSValue);
}

static JSValue *object_at(const struct web_reader *reader, size_t number)
{
	return (JSValue *)reader->objects.data + number;
}

/* Gives the next number to @object, which is consumed. */
static int number_object(struct web_reader *reader, JSValue object)
{
	if (JS_IsException(object))
		return -1;
	if (js_bulk_reserve(&reader->objects, sizeof(object)))
		weft_buf_add(&reader->objects, &object, sizeof(object));
	if (!reader->objects.failed)
		return 0;
	JS_FreeValue(reader->ctx, object);
	JS_ThrowOutOfMemory(reader->ctx);
	return -1;
}

static JSValue read_seen(struct web_reader *reader)
{
	uint64_t number;

	if (read_below(reader, object_count(reader), &number))
		return JS_EXCEPTION;
	if (!JS_IsObject(*object_at(reader, number)))
		return web_read_malformed(reader);
	return JS_DupValue(reader->ctx, *object_at(reader, number));
}

static bool is_ascii(const char *text, size_t len)
{
	while (len && !(text[len - 1] & 0x80))
		len--;
	return !len;
}

/* Most keys are ASCII and have an atom already, which is then found without making a string. */
static JSAtom read_key(struct web_reader *reader)
{
	const uint8_t *tag = take(reader, 1);
	JS_AUTO JSValue name = JS_UNDEFINED;
	const char *units;
	size_t len;
	bool wide;

	if (!tag || (*tag != TAG_STRING && malformed(reader)))
		return JS_ATOM_NULL;
	units = read_units(reader, &len, &wide);
	if (!units)
		return JS_ATOM_NULL;
	if (len && !wide && is_ascii(units, len))
		return JS_NewAtomLen(reader->ctx, units, len);
	name = JS_NewStringUnits(reader->ctx, units, len, wide);
	return JS_IsException(name) ? JS_ATOM_NULL : JS_ValueToAtom(reader->ctx, name);
}

static int read_properties(struct web_reader *reader, JSValueConst object, int flags)
{
	JSContext *ctx = reader->ctx;

	while (!take_end(reader)) {
		JSAtom key = read_key(reader);
		JSValue value;
		int err;

		if (!key)
			return -1;
		/* An array's length would be converted, which could call script. */
		value = key == JS_ATOM_length && JS_IsArray(object) ? web_read_malformed(reader) :
								      web_read_value(reader);
		err = JS_IsException(value) ? -1 :
					      JS_AddPlainProperty(ctx, object, key, value, flags);
		JS_FreeAtom(ctx, key);
		if (err < 0)
			return -1;
	}
	return 0;
}

static int read_array(struct web_reader *reader, JSValueConst array, bool dense)
{
	bool whole = dense;
	uint64_t length;

	if (read_below(reader, UINT64_C(1) << (dense ? 31 : 32), &length))
		return -1;
	for (uint32_t i = 0; dense && i < length; i++) {
		JSValue value;

		if (take_end(reader)) {
			whole = false;
			continue;
		}
		value = web_read_value(reader);
		if (JS_IsException(value) ||
		    JS_AddPlainProperty(reader->ctx, array, JS_NewAtomUInt32(reader->ctx, i), value,
					JS_PROP_C_W_E) < 0)
			return -1;
	}
	if (whole)
		return 0;
	if (!dense && read_properties(reader, array, JS_PROP_C_W_E))
		return -1;
	return JS_SetLength(reader->ctx, array, (int64_t)length) < 0 ? -1 : 0;
}

static int read_entries(struct web_reader *reader, JSValueConst collection, bool is_map)
{
	while (!take_end(reader)) {
		JS_AUTO JSValue key = web_read_value(reader);
		JS_AUTO JSValue value =
			is_map && !JS_IsException(key) ? web_read_value(reader) : JS_UNDEFINED;

		if (JS_IsException(key) || JS_IsException(value) ||
		    JS_AddMapEntry(reader->ctx, collection, (JSValueConst[]){ key, value }))
			return -1;
	}
	return 0;
}

static JSValue read_boxed(struct web_reader *reader)
{
	JS_AUTO JSValue value = web_read_value(reader);

	if (JS_IsException(value))
		return JS_EXCEPTION;
	if (JS_IsObject(value) || js_is_nullish(value))
		return web_read_malformed(reader);
	return JS_ToObject(reader->ctx, value);
}

static JSValue read_regexp(struct web_reader *reader)
{
	JS_AUTO JSValue source = read_string(reader);
	JSSlots slots = { .kind = JS_SLOTS_REGEXP, .value = source };
	struct weft_str flags;

	if (JS_IsException(source) || web_read_bytes(reader, &flags))
		return JS_EXCEPTION;
	if (flags.len >= sizeof(slots.flags))
		return web_read_malformed(reader);
	memcpy(slots.flags, flags.data, flags.len);
	return JS_NewFromSlots(reader->ctx, &slots);
}

static JSValue read_buffer(struct web_reader *reader)
{
	JSSlots slots = { .kind = JS_SLOTS_BUFFER };
	struct weft_str bytes;
	uint64_t max_length;

	if (read_below(reader, INT32_MAX + UINT64_C(2), &max_length) ||
	    web_read_bytes(reader, &bytes))
		return JS_EXCEPTION;
	if (max_length && max_length <= bytes.len)
		return web_read_malformed(reader);
	slots.data = (uint8_t *)bytes.data;
	slots.length = (int64_t)bytes.len;
	slots.max_length = (int64_t)max_length - 1;
	return JS_NewFromSlots(reader->ctx, &slots);
}

static JSValue read_shared(struct web_reader *reader)
{
	struct web_clone *clone = reader->clone;
	struct web_attachment *shared;
	uint64_t index;

	if (!clone)
		return web_read_malformed(reader);
	if (read_below(reader, web_attachment_count(clone), &index))
		return JS_EXCEPTION;
	shared = web_attachment(clone, index);
	if (shared->kind != ATTACHED_SHARED)
		return web_read_malformed(reader);
	if (!weft_cluster_may_share_memory(clone->cluster, js_realm(reader->ctx)->heap->cluster))
		return web_clone_error(reader->ctx,
				       "a SharedArrayBuffer cannot leave its agent cluster");
	return js_shared_wrap(reader->ctx, shared->ptr, shared->length, max(shared->max_length, 0));
}

static JSValue read_view(struct web_reader *reader)
{
	JS_AUTO JSValue buffer = JS_UNDEFINED;
	uint64_t type, offset, length;
	JSSlots slots = {};

	if (read_below(reader, ARRAY_SIZE(web_view_types), &type) ||
	    read_below(reader, UINT32_MAX, &offset) || read_below(reader, UINT32_MAX, &length))
		return JS_EXCEPTION;
	buffer = web_read_value(reader);
	if (JS_IsObject(buffer))
		JS_GetSlots(buffer, &slots);
	if (slots.kind != JS_SLOTS_BUFFER && slots.kind != JS_SLOTS_SHARED_BUFFER)
		return JS_IsException(buffer) ? JS_EXCEPTION : web_read_malformed(reader);
	slots = (JSSlots){ .kind = JS_SLOTS_VIEW,
			   .value = buffer,
			   .type = web_view_types[type],
			   .offset = offset,
			   .length = (int64_t)length - 1 };
	return JS_NewFromSlots(reader->ctx, &slots);
}

static JSValue read_error(struct web_reader *reader)
{
	JSSlots slots = { .kind = JS_SLOTS_ERROR };
	uint64_t name;

	if (read_below(reader, ARRAY_SIZE(web_error_names), &name))
		return JS_EXCEPTION;
	slots.type = (int)name - 1;
	return JS_NewFromSlots(reader->ctx, &slots);
}

static JSValue read_dom_exception(struct web_reader *reader)
{
	JS_AUTO JSValue name = read_string(reader);
	JS_AUTO JSValue message = JS_IsException(name) ? JS_EXCEPTION : read_string(reader);
	JSSlots slots = { .kind = JS_SLOTS_DOM_EXCEPTION, .value = name, .message = message };

	return JS_IsException(message) ? JS_EXCEPTION : JS_NewFromSlots(reader->ctx, &slots);
}

static JSValue read_platform(struct web_reader *reader)
{
	struct weft_str name;

	if (web_read_bytes(reader, &name))
		return JS_EXCEPTION;
	for_each_registered(entry, web_serializable)
		if (weft_str_equal(name, weft_str_of((*entry)->class->name)))
			return (*entry)->read(reader->ctx, reader);
	return web_read_malformed(reader);
}

static JSValue read_replaced(struct web_reader *reader)
{
	JS_AUTO JSValue value =
		JS_IsObject(reader->reviver) ? web_read_value(reader) : web_read_malformed(reader);

	if (JS_IsException(value))
		return JS_EXCEPTION;
	return JS_Call(reader->ctx, reader->reviver, JS_UNDEFINED, 1, &value);
}

/* The object, without the contents that could lead back to it. */
static JSValue read_shell(struct web_reader *reader, enum web_tag tag)
{
	switch (tag) {
	case TAG_OBJECT:
		return JS_NewObject(reader->ctx);
	case TAG_ARRAY:
	case TAG_DENSE:
		return JS_NewArray(reader->ctx);
	case TAG_MAP:
		return JS_NewFromSlots(reader->ctx, &(JSSlots){ .kind = JS_SLOTS_MAP });
	case TAG_SET:
		return JS_NewFromSlots(reader->ctx, &(JSSlots){ .kind = JS_SLOTS_SET });
	case TAG_BOXED:
		return read_boxed(reader);
	case TAG_DATE:
		return read_double(reader, true);
	case TAG_REGEXP:
		return read_regexp(reader);
	case TAG_BUFFER:
		return read_buffer(reader);
	case TAG_SHARED:
		return read_shared(reader);
	case TAG_VIEW:
		return read_view(reader);
	case TAG_ERROR:
		return read_error(reader);
	case TAG_DOM_EXCEPTION:
		return read_dom_exception(reader);
	case TAG_PLATFORM:
		return read_platform(reader);
	case TAG_REPLACED:
		return read_replaced(reader);
	default:
		return web_read_malformed(reader);
	}
}

static int read_contents(struct web_reader *reader, enum web_tag tag, JSValueConst object)
{
	switch (tag) {
	case TAG_OBJECT:
		return read_properties(reader, object, JS_PROP_C_W_E);
	case TAG_ARRAY:
	case TAG_DENSE:
		return read_array(reader, object, tag == TAG_DENSE);
	case TAG_MAP:
	case TAG_SET:
		return read_entries(reader, object, tag == TAG_MAP);
	case TAG_ERROR:
	case TAG_DOM_EXCEPTION:
		return read_properties(reader, object, JS_PROP_CONFIGURABLE | JS_PROP_WRITABLE);
	default:
		return 0;
	}
}

static JSValue read_object(struct web_reader *reader, enum web_tag tag)
{
	size_t number = object_count(reader);
	JSValue object;

	if (web_check_depth(reader->ctx, reader->depth) || number_object(reader, JS_UNDEFINED))
		return JS_EXCEPTION;
	reader->depth++;
	object = read_shell(reader, tag);
	if (JS_IsException(object))
		return JS_EXCEPTION;
	*object_at(reader, number) = object;
	if (read_contents(reader, tag, object))
		return JS_EXCEPTION;
	reader->depth--;
	return JS_DupValue(reader->ctx, object);
}

JSValue web_read_value(struct web_reader *reader)
{
	const uint8_t *tag = take(reader, 1);
	uint64_t zigzag;

	if (!tag)
		return JS_EXCEPTION;
	switch (*tag) {
	case TAG_UNDEFINED:
		return JS_UNDEFINED;
	case TAG_NULL:
		return JS_NULL;
	case TAG_FALSE:
	case TAG_TRUE:
		return JS_NewBool(reader->ctx, *tag == TAG_TRUE);
	case TAG_INT:
		if (read_below(reader, UINT64_C(1) << 32, &zigzag))
			return JS_EXCEPTION;
		return JS_NewInt32(reader->ctx, (int32_t)(zigzag >> 1) ^ -(int32_t)(zigzag & 1));
	case TAG_DOUBLE:
		return read_double(reader, false);
	case TAG_BIGINT:
		return read_bigint(reader);
	case TAG_STRING:
		return read_string(reader);
	case TAG_SEEN:
		return read_seen(reader);
	default:
		return read_object(reader, *tag);
	}
}

static int append_port(JSContext *ctx, JSValue *ports, uint32_t index, JSValueConst port)
{
	if (!index)
		*ports = JS_NewArray(ctx);
	if (JS_IsException(*ports))
		return -1;
	return JS_DefinePropertyValueUint32(ctx, *ports, index, JS_DupValue(ctx, port),
					    JS_PROP_C_W_E);
}

static int receive_transfers(struct web_reader *reader, JSValue *ports)
{
	JSContext *ctx = reader->ctx;
	uint32_t port_count = 0;

	for (size_t i = 0; reader->clone && i < reader->clone->transferred; i++) {
		struct web_attachment *each = web_attachment(reader->clone, i);
		void *data = each->ptr;

		if (each->kind == ATTACHED_PORT) {
			if (number_object(reader, web_port_new(ctx, &web_port_class, &each->ptr)) ||
			    append_port(ctx, ports, port_count++, *object_at(reader, i)) < 0)
				return -1;
			continue;
		}
		if (!data)
			return malformed(reader);
		each->ptr = NULL;
		web_clone_refund(reader->clone, each->length);
		if (number_object(reader,
				  web_store_wrap(ctx, data, each->length, each->max_length)))
			return -1;
	}
	return port_count && JS_FreezeObject(ctx, *ports) < 0 ? -1 : 0;
}

static JSValue read_all(JSContext *ctx, struct web_clone *clone, struct weft_str bytes,
			JSValueConst reviver, JSValue *ports)
{
	struct web_reader reader = { .ctx = ctx,
				     .clone = clone,
				     .reviver = reviver,
				     .at = (const uint8_t *)bytes.data,
				     .end = (const uint8_t *)bytes.data + bytes.len,
				     .objects.ledger = js_ledger(ctx) };
	JS_AUTO JSValue received = JS_UNDEFINED;
	JSValue value =
		receive_transfers(&reader, &received) ? JS_EXCEPTION : web_read_value(&reader);

	if (!JS_IsException(value) && reader.at != reader.end)
		js_assign(ctx, &value, web_read_malformed(&reader));
	if (ports)
		*ports = JS_IsException(value) ? JS_UNDEFINED : js_take(&received);
	for (size_t i = 0; i < object_count(&reader); i++) {
		JS_FreeValue(ctx, *object_at(&reader, i));
		js_bulk_slow_step(i);
	}
	weft_buf_free(&reader.objects);
	return value;
}

JSValue web_deserialize(JSContext *ctx, struct web_clone *clone, JSValue *ports)
{
	return read_all(ctx, clone, web_clone_bytes(clone), JS_UNDEFINED, ports);
}

JSValue web_clone_decode_reviving(JSContext *ctx, struct weft_str bytes, JSValueConst reviver)
{
	return read_all(ctx, NULL, bytes.len ? bytes : WEFT_STR(""), reviver, NULL);
}

JSValue web_clone_decode(JSContext *ctx, struct weft_str bytes)
{
	return web_clone_decode_reviving(ctx, bytes, JS_UNDEFINED);
}

JSValue web_clone_decode_stored(JSContext *ctx, struct weft_str bytes)
{
	unsigned int version = bytes.len ? (uint8_t)bytes.data[0] : 0;

	if (version > WEB_FORMAT_VERSION)
		return web_clone_error(
			ctx,
			"the value is in format %u, and this release of weft reads up to format %u",
			version, WEB_FORMAT_VERSION);
	return web_clone_decode(ctx, version ? (struct weft_str){ bytes.data + 1, bytes.len - 1 } :
					       WEFT_STR(""));
}
