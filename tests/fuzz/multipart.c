/* The first line is the boundary. Each part lies within the rest, and survives being sent again. */
#include "web/files/multipart.h"
#include "fuzz.h"

static void check_round_trip(const struct web_part *part)
{
	WEFT_AUTO_BUF struct weft_buf body = { 0 };
	struct weft_str boundary = WEFT_STR("0c5e3b9a71d84f26");
	static struct web_multipart parser;
	struct web_part again;

	if (!part->filename.data || part->name.len + part->filename.len + part->type.len > 1000 ||
	    memmem(part->body.data, part->body.len, boundary.data, boundary.len))
		return;
	web_multipart_add(&body, boundary, part);
	web_multipart_finish(&body, boundary);
	assert(!web_multipart_start(&parser, weft_buf_str(&body), boundary));
	assert(web_multipart_next(&parser, &again) == 1 && weft_str_equal(again.body, part->body));
	assert(!web_multipart_next(&parser, &again));
}

static void fuzz(struct weft_str input)
{
	const char *newline = memchr(input.data, '\n', input.len), *end = input.data + input.len;
	static struct web_multipart parser;
	struct web_part part;
	int result;

	if (!newline)
		return;
	result = web_multipart_start(&parser, (struct weft_str){ newline + 1, end - newline - 1 },
				     (struct weft_str){ input.data, newline - input.data });
	while (result >= 0 && (result = web_multipart_next(&parser, &part)) > 0) {
		assert(part.body.data > newline && part.body.data + part.body.len <= end);
		part.type = (struct weft_str){ 0 };
		check_round_trip(&part);
	}
	assert(!result || parser.error);
}
