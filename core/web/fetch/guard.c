/* Decides which headers each guard of the Fetch Standard forbids. */
#include "web/fetch/guard.h"

#include "web/fetch/fetch.h"
#include "web/files/mime.h"

#define MAX_SAFELISTED_VALUE 128

bool web_fetch_as_browser;

/* @names is a list of words, with a space after each. */
static bool is_one_of(struct weft_str name, const char *names)
{
	for (const char *end; (end = strchr(names, ' ')); names = end + 1) {
		if (weft_str_iequal(name, (struct weft_str){ names, end - names }))
			return true;
	}
	return false;
}

static bool has_prefix(struct weft_str name, struct weft_str prefix)
{
	return name.len >= prefix.len &&
	       weft_str_iequal((struct weft_str){ name.data, prefix.len }, prefix);
}

bool web_is_forbidden_method(struct weft_str method)
{
	return is_one_of(method, "CONNECT TRACE TRACK ");
}

static bool lists_forbidden_method(struct weft_str list)
{
	do {
		if (web_is_forbidden_method(web_http_trim(web_mime_take_until(&list, ","))))
			return true;
	} while (web_mime_skip(&list, WEFT_STR(",")));
	return false;
}

static bool is_forbidden_in_request(struct weft_str name, struct weft_str value)
{
	if (is_one_of(name, "x-http-method x-http-method-override x-method-override "))
		return lists_forbidden_method(value);
	return has_prefix(name, WEFT_STR("proxy-")) || has_prefix(name, WEFT_STR("sec-")) ||
	       is_one_of(name, "accept-charset accept-encoding access-control-request-headers "
			       "access-control-request-method connection content-length cookie "
			       "cookie2 date dnt expect host keep-alive origin referer set-cookie "
			       "te trailer transfer-encoding upgrade via ");
}

static bool has_unsafe_byte(struct weft_str value)
{
	for (size_t i = 0; i < value.len; i++) {
		unsigned char c = value.data[i];

		if ((c < ' ' && c != '\t') || strchr("\"():<>?@[\\]{}\x7f", c))
			return true;
	}
	return false;
}

static bool is_language_list(struct weft_str value)
{
	for (size_t i = 0; i < value.len; i++) {
		char c = value.data[i], lower = (char)(c | 0x20);

		if ((lower < 'a' || lower > 'z') && !strchr("0123456789 *,-.;=", c))
			return false;
	}
	return true;
}

static bool is_no_cors_safelisted(struct weft_str name, struct weft_str value)
{
	if (value.len > MAX_SAFELISTED_VALUE || has_unsafe_byte(value))
		return false;
	if (is_one_of(name, "accept-language content-language "))
		return is_language_list(value);
	if (is_one_of(name, "content-type "))
		return is_one_of(
			web_http_trim(web_mime_take_until(&value, ";")),
			"application/x-www-form-urlencoded multipart/form-data text/plain ");
	return is_one_of(name, "accept ");
}

/* The guard judges the value that get() would then return. */
static bool stays_safelisted(const struct web_header_list *list, struct weft_str name,
			     struct weft_str value)
{
	WEFT_AUTO_BUF struct weft_buf joined = { 0 };

	if (value.len > MAX_SAFELISTED_VALUE)
		return false;
	for (uint32_t i = 0; i < list->count; i++) {
		if (!weft_str_iequal(list->items[i].name, name))
			continue;
		weft_buf_add_str(&joined, list->items[i].value);
		weft_buf_puts(&joined, ", ");
	}
	weft_buf_add_str(&joined, value);
	return !joined.failed && is_no_cors_safelisted(name, weft_buf_str(&joined));
}

bool web_guard_allows(const struct web_header_list *list, struct weft_str name,
		      struct weft_str value, bool appends)
{
	switch (list->guard) {
	case WEB_GUARD_REQUEST:
		return !is_forbidden_in_request(name, value);
	case WEB_GUARD_NO_CORS:
		return appends ? stays_safelisted(list, name, value) :
				 is_no_cors_safelisted(name, value);
	case WEB_GUARD_RESPONSE:
		return !is_one_of(name, "set-cookie set-cookie2 ");
	default:
		return true;
	}
}

int web_guard_apply(struct weft_ledger *ledger, struct web_header_list *list, enum web_guard guard)
{
	struct web_header_list given = *list;
	int err = 0;

	*list = (struct web_header_list){ .rt = given.rt, .guard = guard };
	for (uint32_t i = 0; i < given.count && !err; i++) {
		const struct weft_http_header *entry = &given.items[i];

		if (web_guard_allows(list, entry->name, entry->value, true))
			err = web_headers_append(ledger, list, entry->name, entry->value);
	}
	web_headers_free(ledger, &given);
	return err;
}
