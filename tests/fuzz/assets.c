/* Any text as the three rule files, and its first lines as a request, give a sound response. */
#include "fuzz.h"
#include "web/fetch/header_list.h"
#include "workers/assets/answer.h"
#include "workers/assets/ignore.h"
#include "workers/assets/text.h"

static struct asset_content content = {
	.size = 10,
	.bytes = "0123456789",
	.etag = "\"0123456789abcdef0123456789abcdef\"",
	.length = "10",
};

static struct asset files[] = {
	{ .path = WEB_LITERAL("/404.html"), .content = &content },
	{ .path = WEB_LITERAL("/a b.txt"), .content = &content },
	{ .path = WEB_LITERAL("/a.html"), .content = &content },
	{ .path = WEB_LITERAL("/a/index.html"), .content = &content },
	{ .path = WEB_LITERAL("/index.html"), .content = &content },
};

static void check_response(const struct weft_http_response *response)
{
	const struct weft_http_content *sent = &response->content;

	assert(response->status >= 200 && response->status < 500);
	assert(!sent->bytes.len || (sent->bytes.data >= content.bytes &&
				    sent->bytes.data + sent->bytes.len <= content.bytes + 10));
	for (size_t i = 0; i < sent->header_count; i++)
		assert(weft_is_token(sent->headers[i].name) &&
		       web_is_header_value(sent->headers[i].value));
}

static void ask(const struct assets *assets, struct weft_str lines)
{
	struct weft_str target = text_next_line(&lines), value = text_next_line(&lines);
	const struct weft_http_header headers[] = {
		{ WEFT_STR("Range"), value },
		{ WEFT_STR("If-None-Match"), value },
	};
	struct weft_http_request http = { WEFT_STR("GET"),
					  target,
					  { .headers = headers, .header_count = 2 } };
	struct asset_answer answer;

	asset_answer_init(&answer, NULL);
	if (assets_route(assets,
			 &(struct fetch_input){ .http = &http, .host = WEFT_STR("A.test:1") },
			 &answer))
		check_response(&answer.response);
	asset_answer_free(&answer);
}

static void ignore(struct weft_str text)
{
	struct ignore_list list = { 0 };

	if (!ignore_add(&list, text)) {
		ignore_matches(&list, "a/b/c.txt", false);
		ignore_matches(&list, "a", true);
	}
	ignore_free(&list);
}

static void fuzz(struct weft_str input)
{
	WEFT_AUTO_BUF struct weft_buf warnings = { 0 };
	struct weft_ledger arena;
	struct rule_file redirects = { .name = "file",
				       .text = weft_str_of(input.data),
				       .arena = &arena,
				       .warnings = &warnings },
			 headers = redirects;
	struct assets assets = {
		.files = files,
		.count = ARRAY_SIZE(files),
		.base = input.len % 5 ? WEFT_STR("") : WEFT_STR("/a"),
		.html_handling = input.len % 4,
		.not_found_handling = input.len % 3,
	};
	int err;

	weft_ledger_init(&arena, NULL, SIZE_MAX);
	err = redirect_rules_parse(&assets.redirects, &redirects) ?:
		      header_rules_parse(&assets.headers, &headers);
	assert(!err);
	ask(&assets, input);
	ignore(weft_str_of(input.data));
	weft_ledger_release(&arena);
}
