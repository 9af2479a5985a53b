/* Implements StructuredSerializeWithTransfer. */
#include <stdlib.h>

#include "js/atoms.h"
#include "js/bulk.h"
#include "js/shared.h"
#include "web/messaging/port.h"
#include "web/messaging/store.h"

#define INLINE_SEEN 16
#define PLAIN_PROPERTIES 16

JS_REGISTRY(web_serializable);

/* It holds a reference, or a getter's temporary could be taken for another at the same address. */
struct seen {
	void *object;
	uint32_t number;
};

/* An object whose replacement is being written. It is revived only after that, so it cannot recur. */
struct replacing {
	void *object;
	const struct replacing *outer;
};

/**
 * struct web_writer
 * @seen:      an open-addressed table of the objects so far; NULL until there is one
 * @transfers: the transfer list, as borrowed JSValues
 * @ran_script: it may have called a getter, so that objects may have changed under it
 * @stored:    the bytes are to be kept on disk
 * @full:      the clone could not grow; @too_large, because of @max_size
 */
struct web_writer {
	JSContext *ctx;
	struct web_clone *clone;
	struct seen *seen;
	uint32_t seen_count, seen_mask;
	struct weft_buf transfers;
	JSValueConst replacer;
	const struct replacing *replacing;
	size_t max_size;
	unsigned int depth;
	bool ran_script, stored, full, too_large;
	struct seen inline_seen[INLINE_SEEN];
};

static int refuse(struct web_writer *writer, const char *what)
{
	web_clone_error(writer->ctx, "%s cannot be cloned", what);
	return -1;
}

/* realloc(), with preemption points. Whichever block the clone does not have is held for a kill. */
static char *move_data(struct web_writer *writer, size_t capacity)
{
	__attribute__((cleanup(js_native_drop))) struct js_native spare = { 0 };
	struct web_clone *clone = writer->clone;
	char *data = malloc(capacity);

	if (!data || js_native_hold(writer->ctx, &spare, data, weft_free, 0))
		return NULL;
	js_bulk_memcpy(data, clone->data, clone->len);
	spare.ptr = clone->data;
	return clone->data = data;
}

static bool grow(struct web_writer *writer, size_t extra)
{
	struct web_clone *clone = writer->clone;
	size_t capacity = min(max(2 * clone->capacity, clone->len + extra + 64), writer->max_size);
	bool was_inline = clone->data == clone->inline_data;
	char *data = NULL;

	writer->too_large |= extra > writer->max_size - clone->len;
	if (!writer->full && !writer->too_large &&
	    !web_clone_charge(clone, capacity - clone->capacity))
		data = clone->len > JS_BULK_PIECE ?
			       move_data(writer, capacity) :
			       realloc(was_inline ? NULL : clone->data, capacity);
	if (!data) {
		writer->full = true;
		return false;
	}
	if (was_inline)
		memcpy(data, clone->inline_data, clone->len);
	clone->data = data;
	clone->capacity = capacity;
	return true;
}

static inline void put(struct web_writer *writer, const void *data, size_t len)
{
	struct web_clone *clone = writer->clone;

	if (!len || (unlikely(len > clone->capacity - clone->len) && !grow(writer, len)))
		return;
	if (likely(len < 4 * KIB))
		memcpy(clone->data + clone->len, data, len);
	else
		js_bulk_memcpy(clone->data + clone->len, data, len);
	clone->len += len;
}

static inline void put_byte(struct web_writer *writer, uint8_t byte)
{
	put(writer, &byte, 1);
}

void web_write_uint(struct web_writer *writer, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		put_byte(writer, number | 0x80);
	put_byte(writer, number);
}

void web_write_bytes(struct web_writer *writer, struct weft_str bytes)
{
	web_write_uint(writer, bytes.len);
	put(writer, bytes.data, bytes.len);
}

static void put_flat_string(struct web_writer *writer, JSValueConst flat)
{
	size_t len;
	bool wide;
	const void *units = JS_GetStringUnits(flat, &len, &wide);

	web_write_uint(writer, 2 * len + wide);
	put(writer, units, len << wide);
}

static int put_string(struct web_writer *writer, JSValueConst value)
{
	JS_AUTO JSValue flat = JS_ToString(writer->ctx, value);

	if (JS_IsException(flat))
		return -1;
	put_flat_string(writer, flat);
	return 0;
}

static void put_double(struct web_writer *writer, enum web_tag tag, JSValueConst value)
{
	double number;

	JS_ToFloat64(writer->ctx, &number, value);
	put_byte(writer, tag);
	put(writer, &number, sizeof(number));
}

static struct seen *seen_place(struct seen *table, uint32_t mask, const void *object)
{
	uint32_t index = (uintptr_t)object * UINT64_C(0x9e3779b97f4a7c15) >> 32;

	while (table[index & mask].object && table[index & mask].object != object)
		index++;
	return &table[index & mask];
}

static int seen_grow(struct web_writer *writer)
{
	uint32_t mask = 2 * writer->seen_mask + 1;
	struct seen *table = js_calloc(writer->ctx, (size_t)mask + 1, sizeof(*table));

	if (!table)
		return -1;
	for (uint32_t i = 0; i <= writer->seen_mask; i++) {
		if (writer->seen[i].object)
			*seen_place(table, mask, writer->seen[i].object) = writer->seen[i];
		js_bulk_slow_step(i);
	}
	if (writer->seen != writer->inline_seen)
		js_free(writer->ctx, writer->seen);
	writer->seen = table;
	writer->seen_mask = mask;
	return 0;
}

/* Return: 0 if @object is new, and has now been numbered; 1 if it has *@number already; or -1. */
static int remember(struct web_writer *writer, JSValueConst object, uint32_t *number)
{
	struct seen *seen;

	if (!writer->seen) {
		writer->seen = memset(writer->inline_seen, 0, sizeof(writer->inline_seen));
		writer->seen_mask = INLINE_SEEN - 1;
	}
	if (writer->seen_count > writer->seen_mask / 2 && seen_grow(writer))
		return -1;
	seen = seen_place(writer->seen, writer->seen_mask, JS_VALUE_GET_PTR(object));
	*number = seen->number;
	if (seen->object)
		return 1;
	seen->object = JS_VALUE_GET_PTR(JS_DupValue(writer->ctx, object));
	seen->number = writer->seen_count++;
	return 0;
}

static void forget_all(struct web_writer *writer)
{
	if (!writer->seen)
		return;
	for (uint32_t i = 0; i <= writer->seen_mask; i++) {
		if (writer->seen[i].object)
			JS_FreeValue(writer->ctx, JS_MKPTR(JS_TAG_OBJECT, writer->seen[i].object));
		js_bulk_slow_step(i);
	}
	if (writer->seen != writer->inline_seen)
		js_free(writer->ctx, writer->seen);
}

/* Return: 1 with *@value; 0 if a getter has deleted the property, or it is a getter and not wanted. */
static int get_own(struct web_writer *writer, JSValueConst object, JSAtom key, bool getters,
		   JSValue *value)
{
	JSContext *ctx = writer->ctx;
	JSPropertyDescriptor own;
	int found = JS_GetOwnProperty(ctx, &own, object, key);

	if (found <= 0)
		return found;
	*value = own.value;
	if (!(own.flags & JS_PROP_GETSET))
		return 1;
	JS_FreeValue(ctx, own.getter);
	JS_FreeValue(ctx, own.setter);
	if (!getters)
		return 0;
	writer->ran_script = true;
	*value = JS_GetProperty(ctx, object, key);
	return JS_IsException(*value) ? -1 : 1;
}

static int put_property(struct web_writer *writer, JSAtom key, JSValueConst value)
{
	JSValue name = JS_AtomToString(writer->ctx, key);

	if (JS_IsException(name))
		return -1;
	put_byte(writer, TAG_STRING);
	put_flat_string(writer, name);
	JS_FreeValue(writer->ctx, name);
	return web_write_value(writer, value);
}

static int put_own(struct web_writer *writer, JSValueConst object, JSAtom key)
{
	JS_AUTO JSValue value = JS_UNDEFINED;
	int found = get_own(writer, object, key, true, &value);

	return found <= 0 ? found : put_property(writer, key, value);
}

static int put_any_properties(struct web_writer *writer, JSValueConst object)
{
	JSPropertyEnum *keys;
	uint32_t count;
	int err = 0;

	if (JS_GetOwnPropertyNames(writer->ctx, &keys, &count, object,
				   JS_GPN_STRING_MASK | JS_GPN_ENUM_ONLY))
		return -1;
	for (uint32_t i = 0; i < count && !err; i++)
		err = put_own(writer, object, keys[i].atom);
	JS_FreePropertyEnum(writer->ctx, keys, count);
	return err;
}

/* A small object of plain values needs no look-ups, for as long as no script has run. */
static int put_properties(struct web_writer *writer, JSValueConst object)
{
	JSValue values[PLAIN_PROPERTIES];
	JSAtom keys[PLAIN_PROPERTIES];
	int count = JS_GetPlainProperties(writer->ctx, object, keys, values, PLAIN_PROPERTIES);
	int err = count < 0 ? put_any_properties(writer, object) : 0;

	for (int i = 0; i < count; i++) {
		if (!err)
			err = writer->ran_script ? put_own(writer, object, keys[i]) :
						   put_property(writer, keys[i], values[i]);
		JS_FreeAtom(writer->ctx, keys[i]);
		JS_FreeValue(writer->ctx, values[i]);
	}
	put_byte(writer, TAG_END);
	return err;
}

static int put_elements(struct web_writer *writer, JSValueConst array, uint32_t length)
{
	for (uint32_t i = 0; i < length; i++) {
		JS_AUTO JSValue value = JS_UNDEFINED;
		int found = 1;

		/* A dense array's indices are small, and such atoms need no freeing. */
		if (writer->ran_script)
			found = get_own(writer, array, JS_NewAtomUInt32(writer->ctx, i), true,
					&value);
		else
			value = JS_GetPropertyUint32(writer->ctx, array, i);
		if (found < 0 || (found && web_write_value(writer, value)))
			return -1;
		if (!found)
			put_byte(writer, TAG_END);
	}
	return 0;
}

static int put_collection(struct web_writer *writer, JSValueConst collection)
{
	JS_AUTO JSValue contents = JS_GetMapContents(writer->ctx, collection);
	int64_t length;

	if (JS_IsException(contents) || JS_GetLength(writer->ctx, contents, &length) ||
	    put_elements(writer, contents, length))
		return -1;
	put_byte(writer, TAG_END);
	return 0;
}

static int put_error_name(struct web_writer *writer, JSValueConst error)
{
	JS_AUTO JSValue name = JS_GetProperty(writer->ctx, error, JS_ATOM_name);
	JS_AUTO_STR struct weft_str text = {};
	size_t index = JS_IsString(name) ? ARRAY_SIZE(web_error_names) - 1 : 0;

	if (JS_IsException(name) || (index && !(text = js_to_dom_string(writer->ctx, name)).data))
		return -1;
	while (index && !weft_str_equal(text, weft_str_of(web_error_names[index])))
		index--;
	web_write_uint(writer, index);
	return 0;
}

/* Its own `message` and `cause`, unless they are getters, and its stack. */
static int put_error_properties(struct web_writer *writer, JSValueConst error)
{
	JSContext *ctx = writer->ctx;
	JS_AUTO JSValue message = JS_UNDEFINED, stack = JS_UNDEFINED, cause = JS_UNDEFINED;
	int found = get_own(writer, error, JS_ATOM_message, false, &message);

	if (found > 0)
		js_assign(ctx, &message, JS_ToString(ctx, message));
	if (found < 0 || JS_IsException(message) ||
	    (found && put_property(writer, JS_ATOM_message, message)))
		return -1;
	stack = JS_GetProperty(ctx, error, JS_ATOM_stack);
	if (JS_IsException(stack) ||
	    (JS_IsString(stack) && put_property(writer, JS_ATOM_stack, stack)))
		return -1;
	found = get_own(writer, error, JS_ATOM_cause, false, &cause);
	if (found < 0 || (found && put_property(writer, JS_ATOM_cause, cause)))
		return -1;
	put_byte(writer, TAG_END);
	return 0;
}

/* @size is what it costs outside the clone. */
static int attach(struct web_writer *writer, struct web_attachment attachment, size_t size)
{
	if (!web_clone_charge(writer->clone, size + 2 * sizeof(attachment))) {
		weft_buf_add(&writer->clone->attachments, &attachment, sizeof(attachment));
		if (!writer->clone->attachments.failed)
			return 0;
	}
	JS_ThrowOutOfMemory(writer->ctx);
	return -1;
}

static int put_shared(struct web_writer *writer, const JSSlots *slots)
{
	struct web_attachment shared = { ATTACHED_SHARED, slots->data, slots->length,
					 slots->max_length };

	if (writer->stored)
		return refuse(writer, "for storage a SharedArrayBuffer");
	if (!writer->clone->cluster.isolated)
		return refuse(writer, "without cross-origin isolation a SharedArrayBuffer");
	put_byte(writer, TAG_SHARED);
	web_write_uint(writer, web_attachment_count(writer->clone));
	if (attach(writer, shared, 0))
		return -1;
	js_shared_get(slots->data);
	return 0;
}

static int put_other(struct web_writer *writer, JSValueConst object)
{
	const struct js_class *class = js_class_of(object);
	JSContext *ctx = writer->ctx;
	const char *name;
	JSAtom atom;

	for_each_registered(entry, web_serializable) {
		if ((*entry)->class != class || (writer->stored && !(*entry)->stored))
			continue;
		put_byte(writer, TAG_PLATFORM);
		web_write_bytes(writer, weft_str_of(class->name));
		return (*entry)->write(ctx, writer, object);
	}
	if (js_unwrap(object, &web_port_class))
		return refuse(writer, "a MessagePort that is not in the transfer list");
	if (JS_IsFunction(ctx, object) || JS_IsProxy(object))
		return refuse(writer, JS_IsProxy(object) ? "a Proxy" : "a function");
	atom = JS_GetClassName(JS_GetRuntime(ctx), JS_GetClassID(object));
	name = JS_AtomToCString(ctx, atom);
	JS_FreeAtom(ctx, atom);
	if (name)
		web_clone_error(ctx, "%s objects cannot be cloned", name);
	JS_FreeCString(ctx, name);
	return -1;
}

static bool is_replaceable(JSContext *ctx, JSValueConst object, const JSSlots *slots)
{
	JS_AUTO JSValue prototype = JS_UNDEFINED, plain = JS_UNDEFINED;

	if (slots->kind != JS_SLOTS_OBJECT)
		return slots->kind == JS_SLOTS_ERROR || slots->kind == JS_SLOTS_DOM_EXCEPTION ||
		       slots->kind == JS_SLOTS_OTHER;
	prototype = JS_GetPrototype(ctx, object);
	plain = JS_GetClassProto(ctx, JS_GetClassID(object));
	return JS_IsObject(prototype) && !JS_IsStrictEqual(ctx, prototype, plain);
}

/* Return: 1 if a replacement has been written, 0 if @object has none, or -1. */
static int put_replacement(struct web_writer *writer, JSValueConst object)
{
	struct replacing entry = { JS_VALUE_GET_PTR(object), writer->replacing };
	JS_AUTO JSValue value = JS_Call(writer->ctx, writer->replacer, JS_UNDEFINED, 1, &object);
	int err;

	writer->ran_script = true;
	if (JS_IsException(value) || JS_IsUndefined(value))
		return JS_IsException(value) ? -1 : 0;
	put_byte(writer, TAG_REPLACED);
	writer->replacing = &entry;
	err = web_write_value(writer, value);
	writer->replacing = entry.outer;
	return err ? -1 : 1;
}

static bool is_being_replaced(const struct web_writer *writer, JSValueConst object)
{
	const struct replacing *entry = writer->replacing;

	while (entry && entry->object != JS_VALUE_GET_PTR(object))
		entry = entry->outer;
	return entry;
}

static size_t view_index(int type)
{
	size_t index = 0;

	while (web_view_types[index] != type)
		index++;
	return index;
}

static int put_object(struct web_writer *writer, JSValueConst object)
{
	JSSlots slots;

	JS_GetSlots(object, &slots);
	if (unlikely(JS_IsObject(writer->replacer)) &&
	    is_replaceable(writer->ctx, object, &slots)) {
		int replaced = put_replacement(writer, object);

		if (replaced)
			return replaced < 0 ? -1 : 0;
	}
	writer->ran_script |= slots.kind == JS_SLOTS_ERROR ||
			      slots.kind == JS_SLOTS_DOM_EXCEPTION || slots.kind == JS_SLOTS_OTHER;
	if (slots.unusable)
		return refuse(writer, slots.kind == JS_SLOTS_VIEW ?
					      "a view that is detached or out of bounds" :
					      "a detached ArrayBuffer");
	switch (slots.kind) {
	case JS_SLOTS_OBJECT:
		put_byte(writer, TAG_OBJECT);
		return put_properties(writer, object);
	case JS_SLOTS_ARRAY:
		put_byte(writer, slots.dense ? TAG_DENSE : TAG_ARRAY);
		web_write_uint(writer, slots.length);
		return slots.dense ? put_elements(writer, object, slots.length) :
				     put_properties(writer, object);
	case JS_SLOTS_BOXED:
		put_byte(writer, TAG_BOXED);
		return web_write_value(writer, slots.value);
	case JS_SLOTS_DATE:
		put_double(writer, TAG_DATE, slots.value);
		return 0;
	case JS_SLOTS_REGEXP:
		put_byte(writer, TAG_REGEXP);
		if (put_string(writer, slots.value))
			return -1;
		web_write_bytes(writer, weft_str_of(slots.flags));
		return 0;
	case JS_SLOTS_BUFFER:
		put_byte(writer, TAG_BUFFER);
		web_write_uint(writer, slots.max_length + 1);
		web_write_bytes(writer, (struct weft_str){ (char *)slots.data, slots.length });
		return 0;
	case JS_SLOTS_SHARED_BUFFER:
		return put_shared(writer, &slots);
	case JS_SLOTS_VIEW:
		put_byte(writer, TAG_VIEW);
		web_write_uint(writer, view_index(slots.type));
		web_write_uint(writer, slots.offset);
		web_write_uint(writer, slots.length + 1);
		return web_write_value(writer, slots.value);
	case JS_SLOTS_MAP:
	case JS_SLOTS_SET:
		put_byte(writer, slots.kind == JS_SLOTS_MAP ? TAG_MAP : TAG_SET);
		return put_collection(writer, object);
	case JS_SLOTS_ERROR:
		put_byte(writer, TAG_ERROR);
		return put_error_name(writer, object) ? -1 : put_error_properties(writer, object);
	case JS_SLOTS_DOM_EXCEPTION:
		put_byte(writer, TAG_DOM_EXCEPTION);
		return put_string(writer, slots.value) || put_string(writer, slots.message) ?
			       -1 :
			       put_error_properties(writer, object);
	default:
		return put_other(writer, object);
	}
}

static int check_room(struct web_writer *writer)
{
	if (writer->too_large)
		web_clone_error(writer->ctx, "a value of over %zu MiB cannot be cloned",
				writer->max_size / MIB);
	else if (writer->full)
		JS_ThrowOutOfMemory(writer->ctx);
	return writer->full ? -1 : 0;
}

static int put_reference(struct web_writer *writer, JSValueConst object)
{
	uint32_t number;
	int err = remember(writer, object, &number);

	if (err < 0 || check_room(writer))
		return -1;
	if (err && is_being_replaced(writer, object))
		return refuse(writer, "an error that refers to itself");
	if (err) {
		put_byte(writer, TAG_SEEN);
		web_write_uint(writer, number);
		return 0;
	}
	if (web_check_depth(writer->ctx, writer->depth))
		return -1;
	writer->depth++;
	err = put_object(writer, object);
	writer->depth--;
	return err;
}

int web_write_value(struct web_writer *writer, JSValueConst value)
{
	int32_t integer = JS_VALUE_GET_INT(value);

	switch (JS_VALUE_GET_NORM_TAG(value)) {
	case JS_TAG_UNDEFINED:
		put_byte(writer, TAG_UNDEFINED);
		return 0;
	case JS_TAG_NULL:
		put_byte(writer, TAG_NULL);
		return 0;
	case JS_TAG_BOOL:
		put_byte(writer, integer ? TAG_TRUE : TAG_FALSE);
		return 0;
	case JS_TAG_INT:
		put_byte(writer, TAG_INT);
		web_write_uint(writer, (uint32_t)integer << 1 ^ (uint32_t)(integer >> 31));
		return 0;
	case JS_TAG_FLOAT64:
		put_double(writer, TAG_DOUBLE, value);
		return 0;
	case JS_TAG_STRING:
		put_byte(writer, TAG_STRING);
		put_flat_string(writer, value);
		return 0;
	case JS_TAG_SYMBOL:
		return refuse(writer, "a symbol");
	case JS_TAG_OBJECT:
		return put_reference(writer, value);
	default:
		put_byte(writer, JS_IsBigInt(value) ? TAG_BIGINT : TAG_STRING);
		return put_string(writer, value);
	}
}

static int refuse_transfer(JSContext *ctx, const char *what)
{
	web_clone_error(ctx, "%s cannot be transferred", what);
	return -1;
}

static int list_transfer(JSContext *ctx, JSValueConst item, void *arg)
{
	struct web_writer *writer = arg;
	bool is_port = js_unwrap(item, &web_port_class);
	struct web_attachment empty = { .kind = is_port ? ATTACHED_PORT : ATTACHED_BUFFER };
	uint32_t number;
	int known;

	if (!JS_IsObject(item)) {
		JS_ThrowTypeError(ctx, "a transfer list may hold only objects");
		return -1;
	}
	if (!is_port && (!JS_IsArrayBuffer(item) || JS_IsImmutableArrayBuffer(item) > 0))
		return refuse_transfer(ctx, "anything but a mutable ArrayBuffer or a MessagePort");
	known = remember(writer, item, &number);
	if (known)
		return known < 0 ? -1 : refuse_transfer(ctx, "an object that is listed twice");
	weft_buf_add(&writer->transfers, &item, sizeof(item));
	writer->full |= writer->transfers.failed;
	return check_room(writer) ? -1 :
				    attach(writer, empty, is_port ? sizeof(struct web_end) : 0);
}

/* Getters may have detached something since it was listed. Nothing is taken unless all can be. */
static int check_transfers(struct web_writer *writer, JSValueConst sender)
{
	const JSValue *items = (const JSValue *)writer->transfers.data;

	for (size_t i = 0; i < writer->clone->transferred; i++) {
		struct web_port *port = js_unwrap(items[i], &web_port_class);
		JSSlots slots;

		JS_GetSlots(items[i], &slots);
		if (JS_IsStrictEqual(writer->ctx, items[i], sender))
			return refuse_transfer(writer->ctx, "the port that sends the message");
		if (port ? port->detached : slots.unusable)
			return refuse_transfer(writer->ctx, port ? "a closed or transferred port" :
								   "a detached ArrayBuffer");
	}
	return 0;
}

static int take_transfers(struct web_writer *writer)
{
	const JSValue *items = (const JSValue *)writer->transfers.data;

	for (size_t i = 0; i < writer->clone->transferred; i++) {
		struct web_attachment *attachment = web_attachment(writer->clone, i);
		JSSlots slots;

		if (attachment->kind == ATTACHED_PORT) {
			web_port_detach(js_unwrap(items[i], &web_port_class), &attachment->ptr);
			continue;
		}
		JS_GetSlots(items[i], &slots);
		attachment->length = slots.length;
		attachment->max_length = slots.max_length;
		web_store_of(&slots, &attachment->ptr);
		if (attachment->ptr)
			web_store_detach(writer->ctx, items[i], attachment->ptr);
		writer->full = !attachment->ptr || web_clone_charge(writer->clone, slots.length);
		if (check_room(writer))
			return -1;
	}
	return 0;
}

static struct web_clone *serialize(JSContext *ctx, JSValueConst value, JSValueConst transfer,
				   JSValueConst sender, JSValueConst replacer, size_t max_size,
				   bool stored)
{
	struct web_writer writer;
	int err;

	memset(&writer, 0, offsetof(struct web_writer, inline_seen));
	writer.ctx = ctx;
	writer.replacer = replacer;
	writer.max_size = max_size;
	writer.stored = stored;
	writer.transfers.ledger = js_ledger(ctx);
	writer.clone = web_clone_new(js_ledger(ctx));
	if (!writer.clone) {
		JS_ThrowOutOfMemory(ctx);
		return NULL;
	}
	writer.clone->cluster = js_realm(ctx)->heap->cluster;
	if (stored)
		put_byte(&writer, WEB_FORMAT_VERSION);
	err = !JS_IsUndefined(transfer) && js_iterate(ctx, transfer, list_transfer, &writer);
	writer.clone->transferred = web_attachment_count(writer.clone);
	err = err || web_write_value(&writer, value) || check_room(&writer) ||
	      check_transfers(&writer, sender) || take_transfers(&writer);
	forget_all(&writer);
	weft_buf_free(&writer.transfers);
	if (!err)
		return writer.clone;
	web_clone_free(writer.clone);
	return NULL;
}

struct web_clone *web_serialize_for(JSContext *ctx, JSValueConst value, JSValueConst transfer,
				    JSValueConst sender)
{
	return serialize(ctx, value, transfer, sender, JS_UNDEFINED, WEB_CLONE_MAX_SIZE, false);
}

struct web_clone *web_serialize_replacing(JSContext *ctx, JSValueConst value, JSValueConst replacer,
					  size_t max_size)
{
	return serialize(ctx, value, JS_UNDEFINED, JS_UNDEFINED, replacer, max_size, false);
}

struct web_clone *web_serialize_stored(JSContext *ctx, JSValueConst value)
{
	return serialize(ctx, value, JS_UNDEFINED, JS_UNDEFINED, JS_UNDEFINED, WEB_CLONE_MAX_SIZE,
			 true);
}
