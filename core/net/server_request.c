/* What a request must be beyond well-formed: one host, one framing, and a target that we serve. */
#include "net/fields.h"
#include "net/server.h"

enum {
	IN_NAME = 1,
	IN_IPV6 = 2,
	IN_PORT = 4
};

static const uint8_t allowed[256] = {
	['0' ... '9'] = IN_NAME | IN_IPV6 | IN_PORT,
	['a' ... 'f'] = IN_NAME | IN_IPV6,
	['A' ... 'F'] = IN_NAME | IN_IPV6,
	['.'] = IN_NAME | IN_IPV6,
	['g' ... 'z'] = IN_NAME,
	['G' ... 'Z'] = IN_NAME,
	['-'] = IN_NAME,
	['_'] = IN_NAME,
	['~'] = IN_NAME,
	[':'] = IN_IPV6,
};

static const char *skip(const char *p, int where)
{
	while (allowed[(uint8_t)*p] & where)
		p++;
	return p;
}

/* In a head, @text is always followed by a space, a slash or the like, which ends each scan. */
static bool is_authority(struct weft_str text)
{
	const char *p = text.data, *end = p + text.len, *port;

	p = *p == '[' ? skip(p + 1, IN_IPV6) : skip(p, IN_NAME);
	if (p == text.data || (*text.data == '[' && *p++ != ']'))
		return false;
	if (*p != ':')
		return p == end;
	port = p + 1;
	return skip(port, IN_PORT) == end &&
	       (end - port < 5 || (end - port == 5 && memcmp(port, "65535", 5) <= 0));
}

/* Splits "http://host/path?query" in place. */
static bool split_absolute_target(struct weft_exchange *public)
{
	struct weft_str rest = public->request.target;
	char *host;
	size_t len = 0;

	if (!weft_skip_prefix(&rest, WEFT_STR("http://")) &&
	    !weft_skip_prefix(&rest, WEFT_STR("https://")))
		return false;
	host = (char *)rest.data;
	while (len < rest.len && host[len] != '/' && host[len] != '?')
		len++;
	if (len == rest.len || host[len] == '?') {
		host = memmove(host - 1, host, len);
		host[len] = '/';
		rest.len++;
	}
	public->host = (struct weft_str){ host, len };
	public->request.target = (struct weft_str){ host + len, rest.len - len };
	return is_authority(public->host);
}

static int refuse(const char **cause, int status, const char *text)
{
	*cause = text;
	return status;
}

static int check_target(struct weft_exchange *public, struct weft_http_header *host,
			const char **cause)
{
	struct weft_http_request *request = &public->request;

	if (weft_str_equal(request->method, WEFT_STR("CONNECT")))
		return refuse(cause, 501, "CONNECT is not supported");
	if (likely(request->target.len && request->target.data[0] == '/'))
		return 0;
	if (weft_str_equal(request->target, WEFT_STR("*")) &&
	    weft_str_equal(request->method, WEFT_STR("OPTIONS"))) {
		request->target = WEFT_STR("/");
		return 0;
	}
	if (!split_absolute_target(public))
		return refuse(cause, 400, "Invalid request target");
	if (host)
		host->value = public->host;
	return 0;
}

/* Rewrites a Connection header's value in place, without the names of other headers. */
static void keep_standard_options(struct weft_str *value)
{
	struct weft_str list = *value, item;
	char *start = (char *)value->data, *end = start;

	while (weft_next_item(&list, &item)) {
		if (!weft_is_hop_by_hop(item) && !weft_str_iequal(item, WEFT_STR("close")))
			continue;
		if (end > start)
			*end++ = ',';
		memmove(end, item.data, item.len);
		end += item.len;
	}
	value->len = end - start;
}

/*
 * The headers that Connection names end here, and so do the names. If that waited until the request
 * is passed on, a client could have a header removed that the user had added in between.
 */
static void drop_named_headers(struct weft_head *head)
{
	struct weft_connection_options options;
	size_t kept = 0;

	weft_connection_options_read(&options, head->headers, head->header_count);
	if (likely(!options.count))
		return;
	for (size_t i = 0; i < head->header_count; i++) {
		if (!weft_connection_names(&options, head->headers[i].name))
			head->headers[kept++] = head->headers[i];
	}
	head->header_count = kept;
	for (size_t i = 0; i < kept; i++) {
		if (weft_is_named(&head->headers[i], "connection"))
			keep_standard_options(&head->headers[i].value);
	}
}

int weft_server_check_request(struct exchange *exchange, const char **cause)
{
	struct weft_exchange *public = &exchange->public;
	struct weft_head *head = &exchange->head;
	struct weft_http_header *host = NULL;
	bool chunked = false;

	drop_named_headers(head);
	public->route = WEFT_STR("");
	if (exchange->server->options.client_header.len)
		weft_server_name_client(exchange);
	if (head->fields.failed)
		return refuse(cause, 503, "Out of memory");

	for (size_t i = 0; i < head->header_count; i++) {
		struct weft_http_header *header = &head->headers[i];

		if (weft_is_named(header, "host")) {
			if (host)
				return refuse(cause, 400, "More than one Host header");
			host = header;
		} else if (weft_is_named(header, "transfer-encoding")) {
			if (chunked || !head->minor || head->length != WEFT_LENGTH_UNKNOWN ||
			    !weft_str_iequal(header->value, WEFT_STR("chunked")))
				return refuse(cause, 400, "Invalid Transfer-Encoding");
			chunked = true;
		} else if (weft_is_named(header, "expect") && head->minor) {
			if (!weft_str_iequal(header->value, WEFT_STR("100-continue")))
				return refuse(cause, 417, "Only 100-continue can be expected");
			exchange->state.owes_continue = true;
		}
	}
	if (!host && head->minor)
		return refuse(cause, 400, "Missing Host header");
	if (host && !is_authority(host->value))
		return refuse(cause, 400, "Invalid Host header");

	exchange->state.keep_alive = head->keep_alive;
	public->host = host ? host->value : WEFT_STR("");
	public->request = (struct weft_http_request){
		.method = head->method,
		.target = head->target,
		.content = { .headers = head->headers, .header_count = head->header_count },
	};
	return check_target(public, host, cause);
}
