/* Implements URLSearchParams. */
#include "js/atoms.h"
#include "js/bulk.h"
#include "web/pairs.h"
#include "web/url/url_internal.h"

/* @text is the name and then the value, in UTF-8. */
struct param {
	uint32_t name_len, value_len;
	char text[];
};

/**
 * struct search_params
 * @list: an array of pointers to &struct param
 * @url:  the URL object whose query this is, if any
 */
struct search_params {
	struct weft_buf list;
	JSValue url;
};

static struct param **items(const struct search_params *params)
{
	return (struct param **)params->list.data;
}

static size_t count(const struct search_params *params)
{
	return params->list.len / sizeof(struct param *);
}

static struct weft_str name_of(const struct param *param)
{
	return (struct weft_str){ param->text, param->name_len };
}

static struct weft_str value_of(const struct param *param)
{
	return (struct weft_str){ param->text + param->name_len, param->value_len };
}

static bool same(struct weft_str a, struct weft_str b)
{
	return a.len == b.len && (!a.len || !js_bulk_memcmp(a.data, b.data, a.len));
}

/* A @value whose data is NULL matches any. */
static bool matches(const struct param *param, struct weft_str name, struct weft_str value)
{
	return same(name_of(param), name) && (!value.data || same(value_of(param), value));
}

static size_t find(const struct search_params *params, size_t from, struct weft_str name,
		   struct weft_str value)
{
	while (from < count(params) && !matches(items(params)[from], name, value))
		js_bulk_slow_step(from++);
	return from;
}

static int append(JSContext *ctx, struct search_params *params, struct weft_str name,
		  struct weft_str value)
{
	struct param *param = NULL;

	if (js_bulk_reserve(&params->list, sizeof(struct param *)))
		param = weft_ledger_alloc(params->list.ledger,
					  sizeof(*param) + name.len + value.len);
	if (!param) {
		params->list.failed = false;
		JS_ThrowOutOfMemory(ctx);
		return -1;
	}
	*param = (struct param){ name.len, value.len };
	js_bulk_memcpy(param->text, name.data, name.len);
	js_bulk_memcpy(param->text + name.len, value.data, value.len);
	weft_buf_add(&params->list, &param, sizeof(struct param *));
	return 0;
}

static void remove_from(struct search_params *params, size_t from, struct weft_str name,
			struct weft_str value)
{
	size_t kept = from;

	for (size_t i = from; i < count(params); i++) {
		if (matches(items(params)[i], name, value))
			weft_ledger_free(params->list.ledger, items(params)[i]);
		else
			items(params)[kept++] = items(params)[i];
		js_bulk_slow_step(i);
	}
	params->list.len = kept * sizeof(struct param *);
}

static void clear(struct search_params *params)
{
	for (size_t i = 0; i < count(params); i++) {
		weft_ledger_free(params->list.ledger, items(params)[i]);
		js_bulk_slow_step(i);
	}
	weft_buf_free(&params->list);
}

static JSValue updated(struct search_params *params)
{
	struct web_url *url = js_unwrap(params->url, &web_url_class);

	if (url)
		url->stale = true;
	return JS_UNDEFINED;
}

static int append_encoded(JSContext *ctx, struct search_params *params, struct weft_str encoded)
{
	WEFT_AUTO_BUF struct weft_buf name = { .ledger = js_ledger(ctx) };
	WEFT_AUTO_BUF struct weft_buf value = { .ledger = js_ledger(ctx) };

	while (web_urlencoded_next(&encoded, &name, &value)) {
		if (name.failed || value.failed) {
			JS_ThrowOutOfMemory(ctx);
			return -1;
		}
		if (append(ctx, params, weft_buf_str(&name), weft_buf_str(&value)))
			return -1;
	}
	return 0;
}

static struct weft_str without_question_mark(struct weft_str search)
{
	if (!search.len || search.data[0] != '?')
		return search;
	return (struct weft_str){ search.data + 1, search.len - 1 };
}

static JSValue create(JSContext *ctx, JSValueConst new_target, struct weft_str encoded,
		      struct search_params **params)
{
	JS_AUTO JSValue self = js_new(ctx, &web_search_params_class, new_target, params);

	if (JS_IsException(self))
		return JS_EXCEPTION;
	(*params)->list.ledger = js_ledger(ctx);
	return append_encoded(ctx, *params, encoded) ? JS_EXCEPTION : js_take(&self);
}

JSValue web_search_params_new(JSContext *ctx, struct weft_str encoded)
{
	struct search_params *params;

	return create(ctx, JS_UNDEFINED, encoded, &params);
}

JSValue web_search_params_of(JSContext *ctx, JSValueConst url, struct weft_str search)
{
	struct search_params *params;
	JSValue self = create(ctx, JS_UNDEFINED, without_question_mark(search), &params);

	if (!JS_IsException(self))
		params->url = JS_DupValue(ctx, url);
	return self;
}

int web_search_params_reset(JSContext *ctx, JSValueConst self, struct weft_str search)
{
	struct search_params *params = js_unwrap(self, &web_search_params_class);

	clear(params);
	return append_encoded(ctx, params, without_question_mark(search));
}

bool web_search_params_serialize(JSValueConst value, struct weft_buf *out)
{
	struct search_params *params = js_unwrap(value, &web_search_params_class);

	for (size_t i = 0; params && i < count(params); i++) {
		if (i)
			js_bulk_putc(out, '&');
		web_urlencoded_add(out, name_of(items(params)[i]));
		js_bulk_putc(out, '=');
		web_urlencoded_add(out, value_of(items(params)[i]));
		js_bulk_slow_step(i);
	}
	return params;
}

/* Replaces the first of that name, and removes the others. */
static int set(JSContext *ctx, struct search_params *params, struct weft_str name,
	       struct weft_str value)
{
	const struct weft_str any = { 0 };
	struct param *replaced;
	size_t first, last;

	if (append(ctx, params, name, value))
		return -1;
	first = find(params, 0, name, any);
	last = count(params) - 1;
	replaced = items(params)[first];
	items(params)[first] = items(params)[last];
	items(params)[last] = replaced;
	remove_from(params, first + 1, name, any);
	return 0;
}

struct pair_strings {
	struct weft_str strings[2];
	size_t count;
};

static void pair_strings_release(struct pair_strings *pair)
{
	js_str_release(&pair->strings[0]);
	js_str_release(&pair->strings[1]);
}

#define AUTO_PAIR __attribute__((cleanup(pair_strings_release)))

static int add_string(JSContext *ctx, JSValueConst item, void *arg)
{
	struct pair_strings *pair = arg;

	if (pair->count++ >= 2)
		return 1;
	pair->strings[pair->count - 1] = js_to_usv_string(ctx, item);
	return pair->strings[pair->count - 1].data ? 0 : -1;
}

static int append_sequence(JSContext *ctx, JSValueConst item, void *params)
{
	AUTO_PAIR struct pair_strings pair = { 0 };

	if (JS_IsObject(item) && js_iterate(ctx, item, add_string, &pair) < 0)
		return -1;
	if (pair.count == 2)
		return append(ctx, params, pair.strings[0], pair.strings[1]);
	JS_ThrowTypeError(ctx, "URLSearchParams: each item must be a [name, value] pair");
	return -1;
}

static int append_property(JSContext *ctx, struct search_params *params, JSValueConst record,
			   JSAtom key)
{
	AUTO_PAIR struct pair_strings pair = { 0 };
	JS_AUTO JSValue name = JS_AtomToValue(ctx, key);
	JS_AUTO JSValue value = JS_UNDEFINED;
	JSPropertyDescriptor property;
	int found = JS_GetOwnProperty(ctx, &property, record, key);

	if (found <= 0)
		return found;
	JS_FreeValue(ctx, property.value);
	JS_FreeValue(ctx, property.getter);
	JS_FreeValue(ctx, property.setter);
	if (!(property.flags & JS_PROP_ENUMERABLE))
		return 0;
	if (JS_IsException(name) || add_string(ctx, name, &pair))
		return -1;
	value = JS_GetProperty(ctx, record, key);
	if (JS_IsException(value) || add_string(ctx, value, &pair))
		return -1;

	/* Two keys are one name only if their lone surrogates were replaced. */
	if (js_bulk_memmem(pair.strings[0].data, pair.strings[0].len, "\xef\xbf\xbd", 3))
		return set(ctx, params, pair.strings[0], pair.strings[1]);
	return append(ctx, params, pair.strings[0], pair.strings[1]);
}

static int append_object(JSContext *ctx, struct search_params *params, JSValueConst init)
{
	JS_AUTO JSValue iterator = JS_GetProperty(ctx, init, JS_ATOM_Symbol_iterator);
	JSPropertyEnum *keys;
	uint32_t key_count;
	int error = 0;

	if (JS_IsException(iterator))
		return -1;
	if (!js_is_nullish(iterator))
		return js_iterate(ctx, init, append_sequence, params);
	if (JS_GetOwnPropertyNames(ctx, &keys, &key_count, init,
				   JS_GPN_STRING_MASK | JS_GPN_SYMBOL_MASK))
		return -1;
	for (uint32_t i = 0; i < key_count && !error; i++)
		error = append_property(ctx, params, init, keys[i].atom);
	JS_FreePropertyEnum(ctx, keys, key_count);
	return error;
}

static JSValue params_construct(JSContext *ctx, JSValueConst new_target, int argc,
				JSValueConst *argv)
{
	JSValueConst init = js_arg(argc, argv, 0);
	JS_AUTO_STR struct weft_str search = { 0 };
	JS_AUTO JSValue self = JS_UNDEFINED;
	struct search_params *params;

	if (!JS_IsObject(init) && !JS_IsUndefined(init)) {
		search = js_to_usv_string(ctx, init);
		if (!search.data)
			return JS_EXCEPTION;
	}
	self = create(ctx, new_target, without_question_mark(search), &params);
	if (JS_IsException(self) || (JS_IsObject(init) && append_object(ctx, params, init)))
		return JS_EXCEPTION;
	return js_take(&self);
}

static void params_finalize(JSRuntime *rt, void *data)
{
	struct search_params *params = data;

	clear(params);
	JS_FreeValueRT(rt, params->url);
}

static void params_mark(JSRuntime *rt, void *data, JS_MarkFunc *mark)
{
	JS_MarkValue(rt, ((struct search_params *)data)->url, mark);
}

static JSValue get_all(JSContext *ctx, const struct search_params *params, struct weft_str name)
{
	JS_AUTO JSValue values = JS_NewArray(ctx);
	uint32_t found = 0;

	for (size_t i = 0; i < count(params) && !JS_IsException(values); i++) {
		JSValue value;

		js_bulk_slow_step(i);
		if (!same(name_of(items(params)[i]), name))
			continue;
		value = js_from_utf8(ctx, value_of(items(params)[i]));
		if (JS_IsException(value) ||
		    JS_DefinePropertyValueUint32(ctx, values, found++, value, JS_PROP_C_W_E) < 0)
			return JS_EXCEPTION;
	}
	return js_take(&values);
}

enum method {
	APPEND,
	SET,
	DELETE,
	HAS,
	GET,
	GET_ALL
};

/* All the methods that take a name, and perhaps a value. */
static JSValue params_call(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			   int method)
{
	static const char *const names[] = { "append", "set", "delete", "has", "get", "getAll" };
	struct search_params *params = js_this(ctx, self, &web_search_params_class);
	bool needs_value = method <= SET;
	bool has_value = needs_value || (method <= HAS && !JS_IsUndefined(js_arg(argc, argv, 1)));
	AUTO_PAIR struct pair_strings pair = { 0 };
	struct weft_str name, value;
	size_t index;

	if (!params || js_need_args(ctx, argc, 1 + needs_value, names[method]) ||
	    add_string(ctx, argv[0], &pair) || (has_value && add_string(ctx, argv[1], &pair)))
		return JS_EXCEPTION;
	name = pair.strings[0];
	value = pair.strings[1];

	switch (method) {
	case APPEND:
		return append(ctx, params, name, value) ? JS_EXCEPTION : updated(params);
	case SET:
		return set(ctx, params, name, value) ? JS_EXCEPTION : updated(params);
	case DELETE:
		remove_from(params, 0, name, value);
		return updated(params);
	case HAS:
		return JS_NewBool(ctx, find(params, 0, name, value) < count(params));
	case GET:
		index = find(params, 0, name, value);
		return index < count(params) ? js_from_utf8(ctx, value_of(items(params)[index])) :
					       JS_NULL;
	default:
		return get_all(ctx, params, name);
	}
}

/* In UTF-16, U+E000 to U+FFFF, whose UTF-8 starts with 0xee or 0xef, come after all others. */
static int utf16_rank(uint8_t byte)
{
	return byte == 0xee || byte == 0xef ? byte + 0x100 : byte;
}

static bool sorts_before(const struct param *a, const struct param *b)
{
	size_t common = min(a->name_len, b->name_len);

	for (size_t i = 0; i < common; i++) {
		if (a->text[i] != b->text[i])
			return utf16_rank(a->text[i]) < utf16_rank(b->text[i]);
		js_bulk_step(i);
	}
	return a->name_len < b->name_len;
}

/* qsort() need not be stable, and cannot be preempted. @spare has room for half of @list. */
static void merge_sort(struct param **list, size_t len, struct param **spare)
{
	size_t half = len / 2, left = 0, right = half;

	if (!half)
		return;
	merge_sort(list, half, spare);
	merge_sort(list + half, len - half, spare);
	weft_preempt_point();
	js_bulk_memcpy(spare, list, half * sizeof(struct param *));
	for (size_t to = 0; left < half; to++) {
		list[to] = right < len && sorts_before(list[right], spare[left]) ? list[right++] :
										   spare[left++];
		js_bulk_slow_step(to);
	}
}

static JSValue params_sort(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct search_params *params = js_this(ctx, self, &web_search_params_class);
	WEFT_AUTO_BUF struct weft_buf spare = { .ledger = js_ledger(ctx) };

	if (!params)
		return JS_EXCEPTION;
	if (!weft_buf_reserve(&spare, params->list.len / 2))
		return JS_ThrowOutOfMemory(ctx);
	merge_sort(items(params), count(params), (struct param **)spare.data);
	return updated(params);
}

static JSValue params_size(JSContext *ctx, JSValueConst self)
{
	struct search_params *params = js_this(ctx, self, &web_search_params_class);

	return params ? JS_NewInt64(ctx, (int64_t)count(params)) : JS_EXCEPTION;
}

static JSValue params_to_string(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	WEFT_AUTO_BUF struct weft_buf text = { .ledger = js_ledger(ctx) };

	if (!js_this(ctx, self, &web_search_params_class))
		return JS_EXCEPTION;
	web_search_params_serialize(self, &text);
	return js_from_buf(ctx, &text);
}

static bool params_pair(JSContext *ctx, void *params, size_t index, JSValue pair[2])
{
	if (index >= count(params))
		return false;
	pair[0] = js_from_utf8(ctx, name_of(items(params)[index]));
	pair[1] = js_from_utf8(ctx, value_of(items(params)[index]));
	return true;
}

WEB_PAIRS(web_search_params_pairs, "URLSearchParams", &web_search_params_class, params_pair);

static int params_setup(JSContext *ctx, JSValueConst constructor, JSValueConst prototype)
{
	return web_pairs_setup(ctx, prototype, &web_search_params_pairs);
}

static const JSCFunctionListEntry params_members[] = {
	JS_ATTRIBUTE("size", params_size, NULL),
	JS_METHOD_MAGIC("append", 2, params_call, APPEND),
	JS_METHOD_MAGIC("delete", 1, params_call, DELETE),
	JS_METHOD_MAGIC("get", 1, params_call, GET),
	JS_METHOD_MAGIC("getAll", 1, params_call, GET_ALL),
	JS_METHOD_MAGIC("has", 1, params_call, HAS),
	JS_METHOD_MAGIC("set", 2, params_call, SET),
	JS_METHOD("sort", 0, params_sort),
	JS_METHOD("toString", 0, params_to_string),
};

JS_CLASS(web_search_params_class) = {
	.name = "URLSearchParams",
	.size = sizeof(struct search_params),
	.construct = params_construct,
	.finalize = params_finalize,
	.mark = params_mark,
	.setup = params_setup,
	JS_MEMBERS(params_members),
};

JS_GLOBAL("URLSearchParams", JS_IN_ALL, .class = &web_search_params_class);
