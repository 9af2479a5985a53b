/* A request's head from a trusted proxy. One that is accepted names exactly one client. */
#include <errno.h>

#include "fuzz.h"
#include "net/fields.h"
#include "net/server.h"

static int read_head(struct weft_head *head, struct weft_str text, size_t piece)
{
	struct weft_parser parser;
	int result = -EAGAIN;

	weft_parser_init(&parser);
	for (size_t at = 0; at < text.len && result == -EAGAIN; at += piece) {
		struct weft_str input = { text.data + at, min(piece, text.len - at) };

		result = weft_parser_head(&parser, head, &input);
	}
	return result;
}

static void check_accepted(const struct weft_http_request *request)
{
	const struct weft_http_content *content = &request->content;
	struct weft_connection_options options;
	struct in6_addr ip;
	int clients = 0;

	assert(weft_is_token(request->method) && request->target.data[0] == '/');
	for (size_t i = 0; i < request->target.len; i++)
		assert(!weft_is_control(request->target.data[i]) && request->target.data[i] != ' ');
	for (size_t i = 0; i < content->header_count; i++) {
		if (weft_is_named(&content->headers[i], "client")) {
			assert(!weft_ip_parse(content->headers[i].value, &ip));
			clients++;
		}
	}
	assert(clients == 1);
	weft_connection_options_read(&options, content->headers, content->header_count);
	assert(!options.count);
}

static void fuzz(struct weft_str input)
{
	struct weft_cidr proxies;
	struct weft_http_server server = {
		.options = { .client_header = WEFT_STR("Client"),
			     .proxies = &proxies,
			     .proxy_count = 1 },
	};
	struct connection connection = { &server, .trusted = true, .peer = { 8, "10.0.0.1" } };
	struct exchange exchange = { .server = &server, .connection = &connection };
	int result = read_head(&exchange.head, input, input.len);
	const char *cause;

	weft_head_free(&exchange.head);
	assert(read_head(&exchange.head, input, 1 + input.len % 7) == result);
	assert(!weft_cidr_parse("10.0.0.0/8", &proxies));
	if (!result && !weft_server_check_request(&exchange, &cause))
		check_accepted(&exchange.public.request);
	weft_head_free(&exchange.head);
}
