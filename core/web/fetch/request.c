/* The Request class. incoming.c makes those that come from a client. */
#include "web/fetch/request.h"

#include <errno.h>

#include "web/events/abort.h"
#include "web/fetch/guard.h"
#include "web/streams/streams.h"
#include "web/words.h"
#include "web/workerd.h"

enum request_mode {
	MODE_CORS,
	MODE_NO_CORS,
	MODE_SAME_ORIGIN,
	MODE_NAVIGATE
};

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const struct {
	enum web_word word;
	const char *const *names;
} options[WEB_REQUEST_OPTIONS] = {
	[WEB_CACHE] = { WEB_WORD_cache, NAMES("default", "no-store", "reload", "no-cache",
					      "force-cache", "only-if-cached") },
	[WEB_CREDENTIALS] = { WEB_WORD_credentials, NAMES("same-origin", "omit", "include") },
	[WEB_DUPLEX] = { WEB_WORD_duplex, NAMES("half") },
	[WEB_RESPONSE_ENCODING] = { WEB_WORD_encodeResponseBody, NAMES("automatic", "manual") },
	[WEB_MODE] = { WEB_WORD_mode, NAMES("cors", "no-cors", "same-origin", "navigate") },
	[WEB_PRIORITY] = { WEB_WORD_priority, NAMES("auto", "high", "low") },
	[WEB_REDIRECT] = { WEB_WORD_redirect, NAMES("follow", "manual", "error") },
	[WEB_REFERRER_POLICY] = { WEB_WORD_referrerPolicy,
				  NAMES("", "no-referrer", "no-referrer-when-downgrade",
					"same-origin", "origin", "strict-origin",
					"origin-when-cross-origin",
					"strict-origin-when-cross-origin", "unsafe-url") },
};

/* These are put in upper case. The standard leaves out PATCH, which no server takes otherwise. */
static const struct weft_str usual_methods[] = {
	WEB_LITERAL("GET"),    WEB_LITERAL("POST"),    WEB_LITERAL("HEAD"),  WEB_LITERAL("PUT"),
	WEB_LITERAL("DELETE"), WEB_LITERAL("OPTIONS"), WEB_LITERAL("PATCH"),
};

_Static_assert(WEB_WORD_PATCH - WEB_WORD_GET + 1 == ARRAY_SIZE(usual_methods), "in the same order");

static int throw_type_error(JSContext *ctx, const char *message)
{
	JS_ThrowTypeError(ctx, "%s", message);
	return -1;
}

static const struct weft_str *find_usual_method(struct weft_str method)
{
	for (size_t i = 0; i < ARRAY_SIZE(usual_methods); i++) {
		if (weft_str_iequal(method, usual_methods[i]))
			return &usual_methods[i];
	}
	return NULL;
}

int web_request_set_method(struct weft_ledger *ledger, struct web_request *request,
			   struct weft_str method)
{
	const struct weft_str *usual = find_usual_method(method);
	char *block;

	if (usual && weft_str_equal(*usual, method)) {
		request->method = *usual;
		return 0;
	}
	block = weft_ledger_alloc(ledger, method.len);
	if (!block)
		return -ENOMEM;
	memcpy(block, method.data, method.len);
	weft_ledger_free(ledger, request->method_block);
	request->method_block = block;
	request->method = (struct weft_str){ block, method.len };
	return 0;
}

JSValueConst web_request_url(JSContext *ctx, struct web_request *request)
{
	if (!JS_IsString(request->url)) {
		JSValue url =
			request->incoming ? web_incoming_url(ctx, request) : JS_NewString(ctx, "");

		if (JS_IsException(url))
			return url;
		request->url = url;
	}
	return request->url;
}

JSValueConst web_request_signal(JSContext *ctx, struct web_request *request)
{
	struct web_request *original = js_unwrap(request->follows, &web_request_class);
	JSValueConst source = request->follows;
	JSValue signal;

	if (JS_IsObject(request->message.signal))
		return request->message.signal;
	if (original)
		source = web_request_signal(ctx, original);
	if (JS_IsException(source))
		return source;
	signal = JS_IsObject(source) ? web_signal_dependent(ctx, 1, &source) : web_signal_new(ctx);
	if (JS_IsException(signal))
		return signal;
	request->message.signal = signal;
	if (request->client_left)
		web_signal_abort(ctx, signal, JS_UNDEFINED);
	return signal;
}

/* As on workerd, each Request has a copy of its own, made as JSON would make it. */
static int copy_cf(JSContext *ctx, struct web_request *request, JSValueConst cf)
{
	JS_AUTO JSValue json = JS_JSONStringify(ctx, cf, JS_UNDEFINED, JS_UNDEFINED);
	JS_AUTO_STR struct weft_str text = { 0 };
	JSValue copy = JS_UNDEFINED;

	if (JS_IsException(json))
		return -1;
	if (JS_IsString(json)) {
		text = js_to_usv_string(ctx, json);
		copy = text.data ? JS_ParseJSON(ctx, text.data, text.len, "cf") : JS_EXCEPTION;
	}
	if (JS_IsException(copy))
		return -1;
	js_assign(ctx, &request->cf, copy);
	request->has_cf = true;
	return 0;
}

static int inherit_cf(JSContext *ctx, struct web_request *request, JSValueConst source)
{
	const struct web_request *from = js_unwrap(source, &web_request_class);
	JS_AUTO JSValue cf =
		JS_DupValue(ctx, from->from_client && !from->has_cf ? source : from->cf);

	if (from->has_cf)
		return copy_cf(ctx, request, cf);
	js_assign(ctx, &request->cf, js_take(&cf));
	request->has_cf = false;
	return 0;
}

/* Takes all but the URL, the headers and the body from the Request @source. */
static int inherit(JSContext *ctx, struct web_request *request, JSValueConst source)
{
	const struct web_request *from = js_unwrap(source, &web_request_class);

	memcpy(request->options, from->options, sizeof(from->options));
	request->keepalive = from->keepalive;
	js_assign(ctx, &request->follows,
		  JS_DupValue(ctx, from->from_client ? source : from->follows));
	js_assign(ctx, &request->referrer, JS_DupValue(ctx, from->referrer));
	js_assign(ctx, &request->integrity, JS_DupValue(ctx, from->integrity));
	if (inherit_cf(ctx, request, source))
		return -1;
	return web_check(ctx, web_request_set_method(js_ledger(ctx), request, from->method));
}

static int read_method(JSContext *ctx, struct web_request *request, JSValueConst value)
{
	JS_AUTO_STR struct weft_str method = js_to_byte_string(ctx, value);
	const struct weft_str *usual = find_usual_method(method);

	if (!method.data)
		return -1;
	if (usual) {
		request->method = *usual;
		return 0;
	}
	if (!web_is_token(method))
		return throw_type_error(ctx, "the method is not a valid HTTP token");
	if (web_like_workerd(ctx) ? weft_str_iequal(method, WEFT_STR("CONNECT")) :
				    web_is_forbidden_method(method)) {
		JS_ThrowTypeError(ctx, "the method %s is forbidden", method.data);
		return -1;
	}
	if (web_check(ctx, web_request_set_method(js_ledger(ctx), request, method)))
		return -1;
	for (size_t i = 0; i < method.len && web_like_workerd(ctx); i++) {
		if (method.data[i] >= 'a' && method.data[i] <= 'z')
			request->method_block[i] -= 'a' - 'A';
	}
	return 0;
}

static int set_string(JSContext *ctx, JSValue *field, JSValue string)
{
	if (JS_IsException(string))
		return -1;
	js_assign(ctx, field, string);
	return 0;
}

static int read_referrer(JSContext *ctx, struct web_request *request, JSValueConst value)
{
	WEFT_AUTO_BUF struct weft_buf url = { .ledger = js_ledger(ctx) };
	JS_AUTO_STR struct weft_str text = { 0 };

	if (set_string(ctx, &request->referrer, JS_ToString(ctx, value)))
		return -1;
	text = js_to_usv_string(ctx, request->referrer);
	if (!text.len)
		return text.data ? 0 : -1;
	if (web_url_resolve(ctx, request->referrer, &url, NULL))
		return -1;
	return set_string(ctx, &request->referrer, js_from_buf(ctx, &url));
}

static int read_option(JSContext *ctx, struct web_request *request, enum web_word word,
		       JSValueConst value)
{
	size_t option = 0;
	int index;

	while (options[option].word != word)
		option++;
	index = js_to_enum(ctx, value, options[option].names, web_word_text(word));
	if (index < 0)
		return -1;
	request->options[option] = index;
	return 0;
}

/**
 * struct request_init
 * @body:        waits for the rest, as it cannot be taken back
 * @body_of_get: @body is that of a GET or HEAD request, which only a client can have made
 */
struct request_init {
	JSValue body;
	bool has_headers, has_duplex, body_of_get;
};

/* These mean something only to a browser, and workerd does not even read them. */
static bool is_for_browsers(enum web_word word)
{
	return word == WEB_WORD_credentials || word == WEB_WORD_duplex || word == WEB_WORD_mode ||
	       word == WEB_WORD_priority || word == WEB_WORD_referrer ||
	       word == WEB_WORD_referrerPolicy || word == WEB_WORD_window;
}

static bool has_effect(JSContext *ctx, enum web_word word)
{
	if (word == WEB_WORD_cf)
		return web_like_workerd(ctx);
	return !is_for_browsers(word) || !web_like_workerd(ctx);
}

static int read_member(JSContext *ctx, struct web_request *request, struct request_init *init,
		       enum web_word word, JSValueConst value)
{
	switch (word) {
	case WEB_WORD_body:
		init->body = JS_DupValue(ctx, value);
		return 0;
	case WEB_WORD_cf:
		if (!JS_IsObject(value) && !JS_IsNull(value))
			return throw_type_error(ctx, "cf must be an object");
		return JS_IsNull(value) ? 0 : copy_cf(ctx, request, value);
	case WEB_WORD_duplex:
		init->has_duplex = true;
		return read_option(ctx, request, word, value);
	case WEB_WORD_headers:
		init->has_headers = true;
		return web_headers_fill(ctx, &request->message.list, value);
	case WEB_WORD_integrity:
		return set_string(ctx, &request->integrity, JS_ToString(ctx, value));
	case WEB_WORD_keepalive:
		request->keepalive = JS_ToBool(ctx, value);
		return 0;
	case WEB_WORD_method:
		return read_method(ctx, request, value);
	case WEB_WORD_referrer:
		return read_referrer(ctx, request, value);
	case WEB_WORD_signal:
		if (!JS_IsNull(value) && !web_is_signal(value))
			return throw_type_error(ctx, "signal must be an AbortSignal or null");
		js_assign(ctx, &request->follows, JS_DupValue(ctx, value));
		return 0;
	case WEB_WORD_window:
		return JS_IsNull(value) ? 0 : throw_type_error(ctx, "window can only be null");
	default:
		return read_option(ctx, request, word, value);
	}
}

static int read_dictionary(JSContext *ctx, struct web_request *request, struct request_init *init,
			   JSValueConst dictionary)
{
	if (!JS_IsObject(dictionary))
		return throw_type_error(ctx, "a Request's options must be an object");
	for (enum web_word word = 0; word <= WEB_WORD_window; word++) {
		JS_AUTO JSValue value = JS_UNDEFINED;
		bool counts = has_effect(ctx, word);

		/* Libraries learn that a body may be a stream from a getter for `duplex`. */
		if (counts || (word == WEB_WORD_duplex && web_is_stream(init->body)))
			value = web_word_get(ctx, dictionary, word);
		if (JS_IsException(value))
			return -1;
		if (counts && !JS_IsUndefined(value) &&
		    read_member(ctx, request, init, word, value))
			return -1;
	}
	return 0;
}

static int copy_headers(JSContext *ctx, struct web_request *request, struct web_request *from)
{
	return web_check(ctx, web_headers_copy(js_ledger(ctx), &request->message.list,
					       web_message_list(&from->message)));
}

/* A Request as the options: what its getters would give, without making those values. */
static int read_request(JSContext *ctx, struct web_request *request, struct request_init *init,
			JSValueConst source)
{
	struct web_request *from = js_unwrap(source, &web_request_class);

	init->has_headers = init->has_duplex = true;
	init->body_of_get = web_is_get_or_head(from->method);
	init->body = web_message_get_body(ctx, source, WEB_OF_REQUEST);
	if (JS_IsException(init->body) || inherit(ctx, request, source))
		return -1;
	return copy_headers(ctx, request, from);
}

static int check_options(JSContext *ctx, const struct web_request *request)
{
	enum request_mode mode = request->options[WEB_MODE];

	if (mode == MODE_NAVIGATE)
		return throw_type_error(ctx, "a Request cannot be made with the mode \"navigate\"");
	if (mode != MODE_SAME_ORIGIN && request->options[WEB_CACHE] == WEB_CACHE_ONLY_IF_CACHED)
		return throw_type_error(ctx, "\"only-if-cached\" needs the mode \"same-origin\"");
	if (mode == MODE_NO_CORS && !web_is_get_or_head(request->method) &&
	    !weft_str_equal(request->method, WEFT_STR("POST")))
		return throw_type_error(ctx, "the mode \"no-cors\" allows only GET, HEAD and POST");
	return 0;
}

static int apply_browser_rules(JSContext *ctx, struct web_request *request,
			       const struct request_init *init)
{
	enum web_guard guard =
		request->options[WEB_MODE] == MODE_NO_CORS ? WEB_GUARD_NO_CORS : WEB_GUARD_REQUEST;

	if (web_is_stream(init->body) && !init->has_duplex)
		return throw_type_error(ctx, "a body that is a stream needs duplex: \"half\"");
	return web_check(ctx, web_guard_apply(js_ledger(ctx), &request->message.list, guard));
}

static int take_body(JSContext *ctx, struct web_request *request, const struct request_init *init,
		     struct web_request *input)
{
	JSValueConst given = init->body;
	bool inherits = input && input->message.body.state && js_is_nullish(given);
	bool body_of_get = inherits ? web_is_get_or_head(input->method) : init->body_of_get;

	if (js_is_nullish(given) && (!inherits || (JS_IsNull(given) && web_like_workerd(ctx))))
		return 0;
	if (web_is_get_or_head(request->method) && !body_of_get)
		return throw_type_error(ctx, "a GET or HEAD request cannot have a body");
	if (inherits) {
		if (web_body_check_usable(ctx, &input->message.body))
			return -1;
		return web_body_move(ctx, &request->message.body, &input->message.body);
	}
	if (web_message_extract(ctx, &request->message, given))
		return -1;
	if (request->keepalive && request->message.body.state == WEB_BODY_STREAM)
		return throw_type_error(ctx, "a keepalive request's body cannot be a stream");
	return 0;
}

static int inherit_with_url(JSContext *ctx, struct web_request *request, JSValueConst source)
{
	JSValueConst url = web_request_url(ctx, js_unwrap(source, &web_request_class));

	return set_string(ctx, &request->url, JS_DupValue(ctx, url)) ?:
								       inherit(ctx, request, source);
}

static int read_url(JSContext *ctx, struct web_request *request, JSValueConst input,
		    struct web_parsed_url *url)
{
	request->method = usual_methods[0];
	if (web_url_resolve(ctx, input, &url->text, &url->parts))
		return -1;
	if ((url->parts.username.len || url->parts.password.len) && !web_like_workerd(ctx))
		return throw_type_error(ctx, "a Request's URL cannot hold a user name or password; "
					     "send an Authorization header");
	return 0;
}

int web_request_init(JSContext *ctx, struct web_request *request, JSValueConst input,
		     JSValueConst dictionary, struct web_parsed_url *url)
{
	struct web_request *from = js_unwrap(input, &web_request_class);
	struct request_init init = { .body = JS_UNDEFINED };
	int err = from ? inherit_with_url(ctx, request, input) : read_url(ctx, request, input, url);

	if (!err && js_unwrap(dictionary, &web_request_class))
		err = read_request(ctx, request, &init, dictionary);
	else if (!err && !js_is_nullish(dictionary))
		err = read_dictionary(ctx, request, &init, dictionary);
	if (!err && from && !init.has_headers)
		err = copy_headers(ctx, request, from);
	if (!err && unlikely(web_fetch_as_browser))
		err = apply_browser_rules(ctx, request, &init);
	if (!err)
		err = check_options(ctx, request) ?: take_body(ctx, request, &init, from);
	JS_FreeValue(ctx, init.body);
	return err;
}

static JSValue request_construct(JSContext *ctx, JSValueConst target, int argc, JSValueConst *argv)
{
	struct web_parsed_url url = { .text.ledger = js_ledger(ctx) };
	struct web_request *request;
	JS_AUTO JSValue object = js_new(ctx, &web_request_class, target, &request);
	int err;

	if (JS_IsException(object) || js_need_args(ctx, argc, 1, "Request"))
		return JS_EXCEPTION;
	request->message.list.rt = JS_GetRuntime(ctx);
	err = web_request_init(ctx, request, argv[0], js_arg(argc, argv, 1), &url);
	if (!err && url.text.len)
		err = set_string(ctx, &request->url, js_from_buf(ctx, &url.text));
	weft_buf_free(&url.text);
	return err ? JS_EXCEPTION : js_take(&object);
}

static JSValue request_clone(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_request *copy, *request = js_this(ctx, self, &web_request_class);
	JS_AUTO JSValue object =
		request ? js_new(ctx, &web_request_class, JS_UNDEFINED, &copy) : JS_EXCEPTION;

	if (JS_IsException(object) || inherit_with_url(ctx, copy, self) ||
	    web_message_clone(ctx, &copy->message, &request->message))
		return JS_EXCEPTION;
	return js_take(&object);
}

static JSValue string_or(JSContext *ctx, JSValueConst value, const char *fallback)
{
	return JS_IsString(value) ? JS_DupValue(ctx, value) : JS_NewString(ctx, fallback);
}

/* Routers compare the method and use it as a key, for which a word needs no hashing. */
static JSValue method_string(JSContext *ctx, struct weft_str method)
{
	for (size_t i = 0; i < ARRAY_SIZE(usual_methods); i++) {
		if (weft_str_equal(method, usual_methods[i]))
			return web_word_string(ctx, WEB_WORD_GET + i);
	}
	return js_from_utf8(ctx, method);
}

enum attribute {
	METHOD = WEB_REQUEST_OPTIONS,
	URL,
	DESTINATION,
	REFERRER,
	INTEGRITY,
	KEEPALIVE,
	IS_NAVIGATION,
	SIGNAL,
};

static JSValue request_get(JSContext *ctx, JSValueConst self, int attribute)
{
	struct web_request *request = js_this(ctx, self, &web_request_class);

	if (!request)
		return JS_EXCEPTION;
	switch (attribute) {
	case METHOD:
		return method_string(ctx, request->method);
	case URL:
		return JS_DupValue(ctx, web_request_url(ctx, request));
	case DESTINATION:
		return JS_NewString(ctx, "");
	case REFERRER:
		return string_or(ctx, request->referrer, "about:client");
	case INTEGRITY:
		return string_or(ctx, request->integrity, "");
	case KEEPALIVE:
		return JS_NewBool(ctx, request->keepalive);
	case IS_NAVIGATION:
		return JS_FALSE;
	case SIGNAL:
		return JS_DupValue(ctx, web_request_signal(ctx, request));
	default:
		return JS_NewString(ctx, options[attribute].names[request->options[attribute]]);
	}
}

static JSValue request_set_cf(JSContext *ctx, JSValueConst self, JSValueConst value)
{
	struct web_request *request = js_this(ctx, self, &web_request_class);

	if (!request)
		return JS_EXCEPTION;
	js_assign(ctx, &request->cf, JS_DupValue(ctx, value));
	request->has_cf = true;
	return JS_UNDEFINED;
}

static JSValue request_get_cf(JSContext *ctx, JSValueConst self)
{
	struct web_request *original, *request = js_this(ctx, self, &web_request_class);
	JS_AUTO JSValue cf = JS_UNDEFINED;

	if (!request)
		return JS_EXCEPTION;
	if (request->has_cf)
		return JS_DupValue(ctx, request->cf);
	original = request->from_client ? request : js_unwrap(request->cf, &web_request_class);
	if (!original)
		return JS_UNDEFINED;
	cf = web_incoming_cf(ctx, original);
	if (!JS_IsException(cf))
		request_set_cf(ctx, self, cf);
	return js_take(&cf);
}

static void free_value(JSRuntime *rt, JSValue value)
{
	if (JS_VALUE_HAS_REF_COUNT(value))
		JS_FreeValueRT(rt, value);
}

void web_request_free(JSRuntime *rt, void *data)
{
	struct web_request *request = data;

	web_message_free(rt, &request->message);
	if (request->method_block) {
		struct js_heap *heap = JS_GetRuntimeOpaque(rt);

		weft_ledger_free(heap->ledger, request->method_block);
	}
	free_value(rt, request->url);
	free_value(rt, request->follows);
	free_value(rt, request->cf);
	free_value(rt, request->referrer);
	free_value(rt, request->integrity);
	if (request->freed)
		*request->freed = true;
}

static void request_mark(JSRuntime *rt, void *data, JS_MarkFunc *mark)
{
	struct web_request *request = data;

	web_message_mark(rt, &request->message, mark);
	JS_MarkValue(rt, request->follows, mark);
	JS_MarkValue(rt, request->cf, mark);
}

#define ATTRIBUTE(name, magic) JS_ATTRIBUTE_MAGIC(name, request_get, NULL, magic)

static const JSCFunctionListEntry request_members[] = {
	ATTRIBUTE("method", METHOD),
	ATTRIBUTE("url", URL),
	WEB_MESSAGE_MEMBERS(WEB_OF_REQUEST),
	ATTRIBUTE("destination", DESTINATION),
	ATTRIBUTE("referrer", REFERRER),
	ATTRIBUTE("referrerPolicy", WEB_REFERRER_POLICY),
	ATTRIBUTE("mode", WEB_MODE),
	ATTRIBUTE("credentials", WEB_CREDENTIALS),
	ATTRIBUTE("cache", WEB_CACHE),
	ATTRIBUTE("redirect", WEB_REDIRECT),
	ATTRIBUTE("integrity", INTEGRITY),
	ATTRIBUTE("keepalive", KEEPALIVE),
	ATTRIBUTE("isReloadNavigation", IS_NAVIGATION),
	ATTRIBUTE("isHistoryNavigation", IS_NAVIGATION),
	ATTRIBUTE("signal", SIGNAL),
	ATTRIBUTE("duplex", WEB_DUPLEX),
	JS_CGETSET_DEF("cf", request_get_cf, request_set_cf),
	JS_METHOD("clone", 0, request_clone),
};

JS_CLASS(web_request_class) = {
	.name = "Request",
	.size = sizeof(struct web_request),
	.construct = request_construct,
	.length = 1,
	JS_MEMBERS(request_members),
	.finalize = web_request_free,
	.mark = request_mark,
};

JS_GLOBAL("Request", JS_IN_MOST, .class = &web_request_class);
