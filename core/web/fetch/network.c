/* Each thread's HTTP client, and the errors that come of it. */
#include "web/fetch/network.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft/tls.h>

static __thread struct weft_http_client *client;
static __thread struct weft_defer at_exit;

int web_fetch_setup(void)
{
	WEFT_AUTO_BUF struct weft_buf error = { 0 };
	const char *ca_file = getenv("WEFT_CA_FILE");
	int err = ca_file && *ca_file ? weft_tls_trust(ca_file, &error) : 0;

	if (err)
		fprintf(stderr, "weft: WEFT_CA_FILE: %s\n",
			weft_buf_cstr(&error) ?: strerror(ENOMEM));
	return err;
}

static void destroy_client(struct weft_defer *defer)
{
	weft_http_client_destroy(client);
	client = NULL;
}

struct weft_http_client *web_http_client(void)
{
	static const struct weft_http_client_options options = { .background_files = true };

	if (client)
		return client;
	client = weft_http_client_create(js_io(), &options);
	if (client) {
		weft_defer_init(&at_exit, destroy_client);
		weft_thread_at_exit(&at_exit);
	}
	return client;
}

/* Libraries look for the codes that Node gives. */
static const char *code_of(int error)
{
	return error == -ENOENT ? "ENOTFOUND" : strerrorname_np(-error);
}

static int define(JSContext *ctx, JSValueConst object, const char *name, JSValue value, int flags)
{
	if (JS_IsException(value))
		return -1;
	return JS_DefinePropertyValueStr(ctx, object, name, value, flags) < 0 ? -1 : 0;
}

int web_throw_fetch_error(JSContext *ctx, int error, const char *format, ...)
{
	const int hidden = JS_PROP_CONFIGURABLE | JS_PROP_WRITABLE;
	WEFT_AUTO_BUF struct weft_buf why = { .ledger = js_ledger(ctx) };
	JS_AUTO JSValue cause = JS_NewError(ctx), failure = JS_UNDEFINED;
	const char *code = error ? code_of(error) : NULL;
	va_list args;

	va_start(args, format);
	weft_buf_vprintf(&why, format, args);
	va_end(args);
	if (JS_IsException(cause) ||
	    define(ctx, cause, "message", js_from_buf(ctx, &why), hidden) ||
	    (code && define(ctx, cause, "code", JS_NewString(ctx, code), JS_PROP_C_W_E)))
		return -1;

	/* Browsers' wording, by which libraries tell a failure that is worth retrying from a bug. */
	failure = JS_NewTypeError(ctx, "Failed to fetch (%.*s)", (int)min(why.len, (size_t)230),
				  why.data);
	if (!JS_IsException(failure) && !define(ctx, failure, "cause", js_take(&cause), hidden))
		JS_Throw(ctx, js_take(&failure));
	return -1;
}
