/* The status, the headers and the extent of the body of an asset's response. */
#include "web/fetch/header_list.h"
#include "workers/assets/conditions.h"
#include "workers/assets/lookup.h"
#include "workers/assets/paths.h"
#include "workers/assets/text.h"

#define HEADER_BYTES_PER_STEP 16

static size_t *header_count(struct asset_lookup *lookup)
{
	return &lookup->answer->response.content.header_count;
}

/* Growing once is enough: no response has more than its defaults and all that _headers sets. */
static bool grow_headers(struct asset_lookup *lookup)
{
	struct asset_answer *answer = lookup->answer;
	size_t capacity = answer->capacity + lookup->assets->headers.edit_count;
	struct weft_http_header *headers =
		weft_ledger_alloc(&answer->scratch, capacity * sizeof(*headers));

	if (!headers)
		return false;
	memcpy(headers, answer->headers, answer->capacity * sizeof(*headers));
	answer->response.content.headers = answer->headers = headers;
	answer->capacity = capacity;
	return true;
}

static void add_header(struct asset_lookup *lookup, struct weft_str name, struct weft_str value)
{
	if (unlikely(*header_count(lookup) == lookup->answer->capacity) && !grow_headers(lookup))
		lookup->failed = true;
	else
		lookup->answer->headers[(*header_count(lookup))++] =
			(struct weft_http_header){ name, value };
}

static PRINTF_LIKE(3, 4) void add_formatted(struct asset_lookup *lookup, const char *name,
					    const char *format, ...)
{
	struct weft_buf value = lookup_buf(lookup);
	va_list args;

	va_start(args, format);
	weft_buf_vprintf(&value, format, args);
	va_end(args);
	add_header(lookup, weft_str_of(name), lookup_check(lookup, path_of_buf(&value)));
}

static void begin(struct asset_answer *answer, int status)
{
	answer->response =
		(struct weft_http_response){ .status = status, .content.headers = answer->headers };
	answer->content = NULL;
}

void respond_bare(struct asset_lookup *lookup, int status, const char *name, struct weft_str value)
{
	begin(lookup->answer, status);
	if (name)
		add_header(lookup, weft_str_of(name), value);
}

/* Files */

/* What the request's headers say. Each is NULL, or false, if it has none of that name. */
struct asset_wishes {
	const struct weft_str *range, *if_range;
	bool has_it, authorised;
};

static struct asset_wishes read_wishes(const struct weft_http_content *request,
				       struct weft_str etag)
{
	struct asset_wishes wishes = { 0 };

	for (size_t i = 0; i < request->header_count; i++) {
		const struct weft_http_header *header = &request->headers[i];

		if (weft_is_named(header, "if-none-match"))
			wishes.has_it |= etag_is_listed(header->value, etag);
		else if (weft_is_named(header, "range"))
			wishes.range = &header->value;
		else if (weft_is_named(header, "if-range"))
			wishes.if_range = &header->value;
		else if (weft_is_named(header, "authorization"))
			wishes.authorised = true;
	}
	return wishes;
}

static void set_body(struct asset_answer *answer, struct asset_content *content)
{
	if (likely(content->bytes && answer->len <= ASSET_PIECE))
		answer->response.content.bytes =
			(struct weft_str){ content->bytes + answer->offset, answer->len };
	else
		answer->content = content;
}

void respond_with_file(struct asset_lookup *lookup, int status, const struct asset *file)
{
	const struct weft_http_request *request = lookup->input->http;
	bool is_get = weft_str_equal(request->method, WEFT_STR("GET"));
	struct asset_answer *answer = lookup->answer;
	struct asset_content *content = file->content;
	struct weft_str etag = { content->etag, ASSET_ETAG_LEN };
	struct asset_wishes wishes = read_wishes(&request->content, etag);

	answer->offset = 0;
	answer->len = content->size;
	if (wishes.has_it)
		status = 304;
	else if (wishes.range && status == 200 && is_get &&
		 (!wishes.if_range || weft_str_equal(*wishes.if_range, etag)))
		status = range_parse(*wishes.range, content->size, &answer->offset, &answer->len);

	begin(answer, status);
	add_header(lookup, WEFT_STR("ETag"), etag);
	if (unlikely(status == 416)) {
		add_formatted(lookup, "Content-Range", "bytes */%zu", content->size);
		return;
	}
	if (file->type.len)
		add_header(lookup, WEFT_STR("Content-Type"), file->type);
	if (!wishes.range && !wishes.authorised)
		add_header(lookup, WEFT_STR("Cache-Control"),
			   WEFT_STR("public, max-age=0, must-revalidate"));
	if (status == 304)
		return;
	if (status == 200)
		add_header(lookup, WEFT_STR("Accept-Ranges"), WEFT_STR("bytes"));
	if (unlikely(status == 206)) {
		add_formatted(lookup, "Content-Range", "bytes %zu-%zu/%zu", answer->offset,
			      answer->offset + answer->len - 1, content->size);
		add_formatted(lookup, "Content-Length", "%zu", answer->len);
	} else {
		add_header(lookup, WEFT_STR("Content-Length"), weft_str_of(content->length));
	}
	if (is_get)
		set_body(answer, content);
}

/* _headers */

/* Only the first @among headers are looked at. */
static void remove_header(struct asset_lookup *lookup, struct weft_str name, size_t among)
{
	struct asset_answer *answer = lookup->answer;

	lookup->match.steps -= (long)among;
	for (size_t i = among; i--;) {
		if (!weft_str_iequal(answer->headers[i].name, name))
			continue;
		memmove(&answer->headers[i], &answer->headers[i + 1],
			(--*header_count(lookup) - i) * sizeof(*answer->headers));
		answer->defaults -= i < answer->defaults;
	}
}

/* A rule's value replaces a default, but goes beside what other rules have set. */
static void set_header(struct asset_lookup *lookup, const struct asset_pattern *pattern,
		       const struct header_edit *edit)
{
	struct weft_str value = edit->value;

	if (pattern->wildcards && text_has(value, ':')) {
		struct weft_buf filled = lookup_buf(lookup);

		pattern_fill(pattern, &lookup->match, value, &filled);
		value = web_http_trim(lookup_check(lookup, path_of_buf(&filled)));
	}
	/* This also bounds the size of the response's head. */
	lookup->match.steps -= (long)((edit->name.len + value.len) / HEADER_BYTES_PER_STEP);
	remove_header(lookup, edit->name, lookup->answer->defaults);
	add_header(lookup, edit->name, value);
}

static void apply_rule(struct asset_lookup *lookup, const struct header_rule *rule)
{
	const struct header_edit *edits = lookup->assets->headers.edits;
	size_t end = rule->first + rule->count;

	for (size_t i = rule->first; i < end; i++) {
		if (!edits[i].value.len)
			remove_header(lookup, edits[i].name, *header_count(lookup));
	}
	for (size_t i = rule->first; i < end; i++) {
		if (edits[i].value.len)
			set_header(lookup, &rule->pattern, &edits[i]);
	}
}

/* Patterns name no port, and say https whichever scheme the client used. */
static struct weft_str hosted_path(struct asset_lookup *lookup)
{
	struct weft_str host = lookup->input->host;
	const char *colon = memrchr(host.data, ':', host.len);
	struct weft_buf url = lookup_buf(lookup);

	if (colon && !text_ends(host, WEFT_STR("]")))
		host.len = colon - host.data;
	weft_buf_puts(&url, "https://");
	web_add_lowercase(&url, host);
	weft_buf_add_str(&url, lookup->path);
	return lookup_check(lookup, path_of_buf(&url));
}

void respond_by_rules(struct asset_lookup *lookup)
{
	const struct header_rules *rules = &lookup->assets->headers;
	struct weft_str url = rules->hosted ? hosted_path(lookup) : lookup->path;

	lookup->answer->defaults = *header_count(lookup);
	for (size_t i = 0; i < rules->count; i++) {
		const struct asset_pattern *pattern = &rules->rules[i].pattern;

		if (pattern_matches(pattern, pattern->hosted ? url : lookup->path, &lookup->match))
			apply_rule(lookup, &rules->rules[i]);
	}
}
