/* The order in which Headers are iterated: the standard's "sort and combine". */
#include <stdlib.h>

#include "web/fetch/headers.h"

static int compare_entries(const void *left, const void *right, void *items)
{
	uint32_t i = *(const uint32_t *)left, j = *(const uint32_t *)right;
	struct weft_str a = ((struct weft_http_header *)items)[i].name;
	struct weft_str b = ((struct weft_http_header *)items)[j].name;
	int order = strncasecmp(a.data, b.data, min(a.len, b.len));

	if (order)
		return order;
	if (a.len != b.len)
		return a.len < b.len ? -1 : 1;
	return i < j ? -1 : 1;
}

static bool sort_entries(struct weft_ledger *ledger, struct web_headers *headers)
{
	struct weft_http_header *items = headers->list.items;
	size_t count = headers->list.count;
	uint32_t *order = weft_ledger_alloc(ledger, (2 * count + 1) * sizeof(*order)), *starts;

	if (!order)
		return false;
	for (uint32_t i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), compare_entries, items);

	starts = order + count;
	headers->order = order;
	headers->pairs = 0;
	for (uint32_t i = 0; i < count; i++) {
		struct weft_str name = items[order[i]].name;

		if (!i || !weft_str_iequal(name, items[order[i - 1]].name) ||
		    weft_str_iequal(name, WEFT_STR("set-cookie")))
			starts[headers->pairs++] = i;
	}
	starts[headers->pairs] = count;
	return true;
}

static JSValue text_of(JSContext *ctx, const struct weft_buf *text)
{
	return text->failed ? JS_ThrowOutOfMemory(ctx) : web_header_text(ctx, weft_buf_str(text));
}

bool web_headers_pair(JSContext *ctx, void *data, size_t index, JSValue pair[2])
{
	char room[256];
	WEFT_AUTO_BUF struct weft_buf text = WEFT_BUF_IN(room, js_ledger(ctx));
	struct web_headers *headers = data;
	const struct weft_http_header *items = headers->list.items;
	const uint32_t *starts;

	if (!headers->order && !sort_entries(text.ledger, headers)) {
		pair[0] = pair[1] = JS_ThrowOutOfMemory(ctx);
		return true;
	}
	if (index >= headers->pairs)
		return false;
	starts = headers->order + headers->list.count + index;

	web_add_lowercase(&text, items[headers->order[starts[0]]].name);
	pair[0] = text_of(ctx, &text);
	text.len = 0;
	for (uint32_t i = starts[0]; i < starts[1]; i++) {
		if (i > starts[0])
			weft_buf_puts(&text, ", ");
		weft_buf_add_str(&text, items[headers->order[i]].value);
	}
	pair[1] = text_of(ctx, &text);
	return true;
}
