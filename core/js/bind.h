/*
 * What every binding needs: releasing values, converting arguments, classes and globals.
 *
 * A function that can fail throws, and returns JS_EXCEPTION, NULL or -1. Nothing that is declared
 * here costs a realm more than a property until a script uses it.
 */
#ifndef WEFT_JS_BIND_H
#define WEFT_JS_BIND_H

#include "js/realm.h"
#include "js/registry.h"

/* Values. */

static inline void js_value_release(JSValue *value)
{
	if (JS_VALUE_HAS_REF_COUNT(*value))
		JS_FreeValueRT(js_agent_self()->current_heap->rt, *value);
}

/* Frees a JSValue, which must be initialised, when its variable goes out of scope. */
#define JS_AUTO __attribute__((cleanup(js_value_release)))

/** js_take() - move a value out of a variable or a field, leaving undefined */
static inline JSValue js_take(JSValue *value)
{
	JSValue taken = *value;

	*value = JS_UNDEFINED;
	return taken;
}

/** js_assign() - store @value, which is consumed, and free what was there */
static inline void js_assign(JSContext *ctx, JSValue *field, JSValue value)
{
	JSValue old = *field;

	*field = value;
	JS_FreeValue(ctx, old);
}

/* A pointer as a number, for values that script never sees. User addresses fit in a double. */
static inline JSValue js_value_from_pointer(const void *pointer)
{
	return JS_NewFloat64(NULL, (double)(uintptr_t)pointer);
}

static inline void *js_value_to_pointer(JSValueConst value)
{
	return (void *)(uintptr_t)JS_VALUE_GET_FLOAT64(value);
}

static inline bool js_is_nullish(JSValueConst value)
{
	return JS_IsUndefined(value) || JS_IsNull(value);
}

/* Arguments. The engine pads argv with undefined only up to a function's declared length. */

static inline JSValueConst js_arg(int argc, JSValueConst *argv, int index)
{
	return index < argc ? argv[index] : JS_UNDEFINED;
}

void js_throw_missing_args(JSContext *ctx, int argc, int needed, const char *function);

/** js_need_args() - a TypeError that names @function if @argc is below @needed */
static inline int js_need_args(JSContext *ctx, int argc, int needed, const char *function)
{
	if (likely(argc >= needed))
		return 0;
	js_throw_missing_args(ctx, argc, needed, function);
	return -1;
}

/** js_member() - a member of a dictionary argument, which may be undefined or null */
JSValue js_member(JSContext *ctx, JSValueConst dictionary, const char *name);

/** js_member_bool() - the same as 0 or 1, or -1 */
int js_member_bool(JSContext *ctx, JSValueConst dictionary, const char *name);

/** js_to_enum() - the index of @value in the NULL-ended @names; a TypeError names @what */
int js_to_enum(JSContext *ctx, JSValueConst value, const char *const *names, const char *what);

typedef int js_item_fn(JSContext *ctx, JSValueConst item, void *arg);

/** js_iterate() - call @each for every item of an iterable object, until it returns non-zero */
int js_iterate(JSContext *ctx, JSValueConst iterable, js_item_fn *each, void *arg);

/** js_copy_properties() - define on @to each own, enumerable, string-keyed property of @from */
int js_copy_properties(JSContext *ctx, JSValueConst to, JSValueConst from);

static inline void js_str_release(struct weft_str *str)
{
	if (str->data)
		JS_FreeCStringRT(js_agent_self()->current_heap->rt, str->data);
}

/* Frees the result of one of the next three when its variable goes out of scope. */
#define JS_AUTO_STR __attribute__((cleanup(js_str_release)))

/* WebIDL's three strings, with a NUL after them; @data is NULL if they threw. ASCII is not copied. */
struct weft_str js_to_dom_string(JSContext *ctx, JSValueConst value);  /* WTF-8 */
struct weft_str js_to_usv_string(JSContext *ctx, JSValueConst value);  /* UTF-8 */
struct weft_str js_to_byte_string(JSContext *ctx, JSValueConst value); /* Latin-1 */

/**
 * js_peek_latin1() - borrow the characters of @value, which need not have a NUL after them
 *
 * Return: false, with no throw, unless it is a flat string that has a byte for each.
 */
static inline bool js_peek_latin1(JSValueConst value, struct weft_str *text)
{
	bool wide;

	if (JS_VALUE_GET_TAG(value) != JS_TAG_STRING)
		return false;
	text->data = JS_GetStringUnits(value, &text->len, &wide);
	return !wide;
}

/** js_peek_is() - whether js_peek_latin1() finds just @wanted */
static inline bool js_peek_is(JSValueConst value, struct weft_str wanted)
{
	struct weft_str text;

	return js_peek_latin1(value, &text) && weft_str_equal(text, wanted);
}

static inline JSValue js_from_utf8(JSContext *ctx, struct weft_str str)
{
	return JS_NewStringLen(ctx, str.data, str.len);
}

JSValue js_from_latin1(JSContext *ctx, struct weft_str str);

/** js_from_buf() - js_from_utf8(), or an out-of-memory error if an append to @buf failed */
JSValue js_from_buf(JSContext *ctx, const struct weft_buf *buf);

/** js_is_buffer_source() - an ArrayBuffer, a SharedArrayBuffer or a view of one */
bool js_is_buffer_source(JSValueConst value);

/**
 * js_to_bytes() - borrow a buffer source's bytes, until script next runs; detached ones are empty
 *
 * Return: 0, or -1 with a TypeError.
 */
int js_to_bytes(JSContext *ctx, JSValueConst value, struct weft_str *bytes);

/* Promises. */

/* All zeroes, or settled, it holds nothing. */
struct js_promise {
	JSValue pending;
};

/** js_promise_new() - a pending promise that @promise can settle */
JSValue js_promise_new(JSContext *ctx, struct js_promise *promise);

/** js_promise_settle() - resolve with @result, or if it is JS_EXCEPTION reject; consumes it */
void js_promise_settle(JSContext *ctx, struct js_promise *promise, JSValue result);
void js_promise_free(JSRuntime *rt, struct js_promise *promise);
void js_promise_mark(JSRuntime *rt, const struct js_promise *promise, JS_MarkFunc *mark);

/** js_promise_of() - a promise that is settled as js_promise_settle() would */
JSValue js_promise_of(JSContext *ctx, JSValue result);

typedef void js_settled_fn(JSContext *ctx, JSValueConst result, bool rejected, JSValueConst data);

/** js_await() - call @settled in a job once @value, a promise or not, settles; @data is kept alive */
int js_await(JSContext *ctx, JSValueConst value, js_settled_fn *settled, JSValueConst data);

/* Native objects. */

/* Something from a library, which a kill must free although no finalizer runs. Zeroes hold nothing. */
struct js_native {
	struct weft_resource resource;
	struct weft_ledger *ledger;
	void *ptr;
	void (*free)(void *ptr);
	size_t size;
};

/**
 * js_native_hold() - own @ptr, and charge @size for it; call this before any call to the engine
 *
 * @native may be in an object's data or on the stack. If @ptr is NULL or the charge is refused, it
 * frees @ptr and throws.
 */
int js_native_hold(JSContext *ctx, struct js_native *native, void *ptr, void (*free)(void *),
		   size_t size);

/** js_native_drop() - free what @native holds, if anything; suits a finalizer or a cleanup */
void js_native_drop(struct js_native *native);

/* Classes. */

/**
 * struct js_class - a Web interface; define it with JS_CLASS()
 * @size:      of an object's data, which begins with its @parent's
 * @construct: is given new.target as `this`; without it, `new` throws
 * @length:    the constructor's
 * @members:   the prototype's; see JS_MEMBERS() and JS_STATICS()
 * @finalize:  optional; frees what the data holds, before the parent's does. It runs no script.
 * @mark:      optional; marks each value that the data holds, as does the parent's
 * @exotic:    optional; the engine's hooks for properties that an object does not have
 * @setup:     optional; whatever else a realm's constructor and prototype need
 */
struct js_class {
	const char *name;
	const struct js_class *parent;
	size_t size;
	JSCFunction *construct;
	int length;
	const JSCFunctionListEntry *members, *statics;
	int member_count, static_count;
	void (*finalize)(JSRuntime *rt, void *data);
	void (*mark)(JSRuntime *rt, void *data, JS_MarkFunc *mark);
	JSClassExoticMethods *exotic;
	int (*setup)(JSContext *ctx, JSValueConst constructor, JSValueConst prototype);

	/* Filled in at start-up. */
	JSClassID id;
	JSCFunctionListEntry tag;
};

/*
 * Declare `extern struct js_class web_thing_class;` above the methods, and below them:
 *
 *	JS_CLASS(web_thing_class) = { .name = "Thing", .size = ..., JS_MEMBERS(thing_members) };
 */
#define JS_CLASS(variable)                \
	extern struct js_class variable;  \
	JS_REGISTER(js_class, &variable); \
	struct js_class variable

#define JS_MEMBERS(table) .members = (table), .member_count = ARRAY_SIZE(table)
#define JS_STATICS(table) .statics = (table), .static_count = ARRAY_SIZE(table)

/* Table entries, enumerable as WebIDL has them. */
#define JS_ENTRY_(name_, type, flags, magic_) \
	.name = (name_), .def_type = (type), .prop_flags = (flags), .magic = (magic_)
#define JS_ACCESSOR_FLAGS (JS_PROP_CONFIGURABLE | JS_PROP_ENUMERABLE)
#define JS_METHOD(name, length, function)                                    \
	{                                                                    \
		JS_ENTRY_(name, JS_DEF_CFUNC, JS_PROP_C_W_E, 0), .u.func = { \
			length,                                              \
			JS_CFUNC_generic,                                    \
			{ .generic = (function) }                            \
		}                                                            \
	}
#define JS_METHOD_MAGIC(name, length, function, magic)                           \
	{                                                                        \
		JS_ENTRY_(name, JS_DEF_CFUNC, JS_PROP_C_W_E, magic), .u.func = { \
			length,                                                  \
			JS_CFUNC_generic_magic,                                  \
			{ .generic_magic = (function) }                          \
		}                                                                \
	}
#define JS_ATTRIBUTE(name, get, set)                                                 \
	{                                                                            \
		JS_ENTRY_(name, JS_DEF_CGETSET, JS_ACCESSOR_FLAGS, 0), .u.getset = { \
			{ .getter = (get) },                                         \
			{ .setter = (set) }                                          \
		}                                                                    \
	}
#define JS_ATTRIBUTE_MAGIC(name, get, set, magic)                                              \
	{                                                                                      \
		JS_ENTRY_(name, JS_DEF_CGETSET_MAGIC, JS_ACCESSOR_FLAGS, magic), .u.getset = { \
			{ .getter_magic = (get) },                                             \
			{ .setter_magic = (set) }                                              \
		}                                                                              \
	}

/**
 * js_new() - an object of @class
 * @new_target: a constructor's `this`, or undefined
 * @data:       the address of a pointer, which is set to the object's zeroed data. A zeroed JSValue
 *              is the number 0: safe to free and to mark.
 */
JSValue js_new(JSContext *ctx, const struct js_class *class, JSValueConst new_target, void *data);

/** js_unwrap() - the data of an object of @class or of a class below it; else NULL, with no throw */
void *js_unwrap(JSValueConst value, const struct js_class *class);

/* The slow path of js_this(). */
void *js_this_of_heir(JSContext *ctx, JSValueConst value, const struct js_class *class);

/** js_this() - js_unwrap(), with a TypeError */
static inline void *js_this(JSContext *ctx, JSValueConst value, const struct js_class *class)
{
	return JS_GetOpaque(value, class->id) ?: js_this_of_heir(ctx, value, class);
}

/** js_class_of() - the class of an object that js_new() made, or NULL */
const struct js_class *js_class_of(JSValueConst value);

/** js_constructor() - the realm's constructor of @class */
JSValue js_constructor(JSContext *ctx, const struct js_class *class);

/* A value that each realm keeps for itself. It starts undefined. */
struct js_slot {
	unsigned int index;
};

#define JS_SLOT(variable)               \
	static struct js_slot variable; \
	JS_REGISTER(js_slot, &variable)

static inline JSValue *js_slot(JSContext *ctx, const struct js_slot *slot)
{
	return &js_realm(ctx)->slots[slot->index];
}

/* Globals. */

/**
 * struct js_global - a property of the global object, made when it is first read
 * @class:    its constructor; or
 * @function: a function of @length arguments; or
 * @module:   the export of this name from a built-in module, such as "web/streams/index.js"; or
 * @make:     any value; or
 * @get:      an accessor, with @set, both given @magic; or
 * @setup:    no property, but steps that every new realm pays for
 */
struct js_global {
	const char *name;
	enum js_exposure exposure;
	const struct js_class *class;
	JSCFunction *function;
	int length, magic;
	const char *module;
	JSValue (*make)(JSContext *ctx);
	JSValue (*get)(JSContext *ctx, JSValueConst self, int magic);
	JSValue (*set)(JSContext *ctx, JSValueConst self, JSValueConst value, int magic);
	int (*setup)(JSContext *ctx);
};

/* JS_GLOBAL("Headers", JS_IN_MOST, .class = &web_headers_class); */
#define JS_GLOBAL(name_, exposure_, ...)                   \
	JS_REGISTER(js_global, (&(const struct js_global){ \
				       .name = (name_), .exposure = (exposure_), __VA_ARGS__ }))

/** js_define_lazy() - define @global, as described above, on any object */
int js_define_lazy(JSContext *ctx, JSValueConst object, const struct js_global *global);

#endif
