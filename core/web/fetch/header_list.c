/* A header list, and its storage. */
#include "web/fetch/header_list.h"

#include <errno.h>

#include "net/fields.h"

/* Room for the few headers that are usually added after the first. */
#define SPARE_ENTRIES 4
#define SPARE_TEXT 96

static struct weft_str store(struct web_header_list *list, struct weft_str text)
{
	struct weft_str stored = { list->text, text.len };

	if (text.len)
		memcpy(list->text, text.data, text.len);
	list->text += text.len;
	return stored;
}

static size_t size_of(const struct weft_http_header *entry)
{
	return sizeof(*entry) + entry->name.len + entry->value.len;
}

static void push(struct web_header_list *list, struct weft_str name, struct weft_str value)
{
	struct weft_http_header *entry = &list->items[list->count++];

	entry->name = store(list, name);
	entry->value = store(list, value);
	list->size += size_of(entry);
}

/* Moves the live entries to a new block, which has room for one more with @extra bytes of text. */
static int rebuild(struct weft_ledger *ledger, struct web_header_list *list, size_t extra)
{
	struct web_header_list old = *list;
	size_t capacity = old.count + old.count / 2 + SPARE_ENTRIES, text = extra;
	struct weft_http_header *items;

	for (uint32_t i = 0; i < old.count; i++)
		text += old.items[i].name.len + old.items[i].value.len;
	text += text / 2 + SPARE_TEXT;

	items = weft_ledger_alloc(ledger, capacity * sizeof(*items) + text);
	if (!items)
		return -ENOMEM;
	list->items = items;
	list->count = 0;
	list->size = 0;
	list->capacity = capacity;
	list->text = (char *)(items + capacity);
	list->end = list->text + text;
	for (uint32_t i = 0; i < old.count; i++)
		push(list, old.items[i].name, old.items[i].value);
	web_headers_free(ledger, &old);
	return 0;
}

static int make_room(struct weft_ledger *ledger, struct web_header_list *list, size_t extra)
{
	if (list->size + sizeof(*list->items) + extra > WEB_HEADERS_MAX_SIZE)
		return -E2BIG;
	if (list->count < list->capacity && extra <= (size_t)(list->end - list->text))
		return 0;
	return rebuild(ledger, list, extra);
}

static void remove_from(struct web_header_list *list, uint32_t first, struct weft_str name)
{
	uint32_t kept = first;

	for (uint32_t i = first; i < list->count; i++) {
		if (weft_str_iequal(list->items[i].name, name))
			list->size -= size_of(&list->items[i]);
		else
			list->items[kept++] = list->items[i];
	}
	list->count = kept;
}

struct weft_str web_headers_get(const struct web_header_list *list, struct weft_str name,
				struct weft_buf *scratch)
{
	const struct weft_http_header *first = web_headers_find(list, name);

	if (!first)
		return (struct weft_str){ 0 };
	for (const struct weft_http_header *at = first + 1; at < list->items + list->count; at++) {
		if (!weft_str_iequal(at->name, name))
			continue;
		if (!scratch->len)
			weft_buf_add_str(scratch, first->value);
		weft_buf_puts(scratch, ", ");
		weft_buf_add_str(scratch, at->value);
	}
	if (scratch->len)
		return weft_buf_str(scratch);
	return first->value.len ? first->value : WEFT_STR("");
}

int web_headers_append(struct weft_ledger *ledger, struct web_header_list *list,
		       struct weft_str name, struct weft_str value)
{
	int err = make_room(ledger, list, name.len + value.len);

	if (!err)
		push(list, name, value);
	return err;
}

int web_headers_set(struct weft_ledger *ledger, struct web_header_list *list, struct weft_str name,
		    struct weft_str value)
{
	const struct weft_http_header *found = web_headers_find(list, name);
	uint32_t index;
	int err;

	if (!found)
		return web_headers_append(ledger, list, name, value);
	index = found - list->items;
	err = make_room(ledger, list, value.len);
	if (err)
		return err;
	list->size += value.len - list->items[index].value.len;
	list->items[index].value = store(list, value);
	remove_from(list, index + 1, name);
	return 0;
}

int web_headers_delete(struct weft_ledger *ledger, struct web_header_list *list,
		       struct weft_str name)
{
	int err = 0;

	if (!web_headers_find(list, name))
		return 0;
	if (!list->capacity)
		err = rebuild(ledger, list, 0);
	if (!err)
		remove_from(list, 0, name);
	return err;
}

int web_headers_end_hop(struct weft_ledger *ledger, struct web_header_list *list)
{
	struct weft_connection_options options;
	uint32_t kept = 0;

	if (!web_headers_find(list, WEFT_STR("connection")))
		return 0;
	if (!list->capacity && rebuild(ledger, list, 0))
		return -ENOMEM;
	weft_connection_options_read(&options, list->items, list->count);
	for (uint32_t i = 0; i < list->count; i++) {
		const struct weft_http_header *entry = &list->items[i];

		if (weft_is_named(entry, "connection") ||
		    weft_connection_names(&options, entry->name))
			list->size -= size_of(entry);
		else
			list->items[kept++] = *entry;
	}
	list->count = kept;
	return 0;
}

int web_headers_default(struct weft_ledger *ledger, struct web_header_list *list,
			struct weft_str name, struct weft_str value)
{
	return web_headers_find(list, name) ? 0 : web_headers_append(ledger, list, name, value);
}

int web_headers_own(struct weft_ledger *ledger, struct web_header_list *list)
{
	int err = list->capacity || !list->count ? 0 : rebuild(ledger, list, 0);

	if (err)
		list->count = 0;
	return err;
}

int web_headers_copy(struct weft_ledger *ledger, struct web_header_list *list,
		     const struct web_header_list *from)
{
	web_headers_borrow(list, from->items, from->count);
	return web_headers_own(ledger, list);
}

bool web_is_token(struct weft_str text)
{
	return weft_is_token(text);
}

bool web_is_header_value(struct weft_str text)
{
	for (size_t i = 0; i < text.len; i++) {
		unsigned char c = text.data[i];

		if (unlikely(c <= '\r') && (!c || c == '\n' || c == '\r'))
			return false;
	}
	return true;
}

void web_add_escaped(struct weft_buf *out, struct weft_str bytes)
{
	static const char digits[] = "0123456789ABCDEF";

	for (size_t i = 0; i < bytes.len; i++) {
		unsigned char c = bytes.data[i];

		if (c < 0x80)
			weft_buf_putc(out, (char)c);
		else
			weft_buf_add(out, (char[]){ '%', digits[c / 16], digits[c % 16] }, 3);
	}
}

void web_add_lowercase(struct weft_buf *out, struct weft_str text)
{
	char *room = weft_buf_reserve(out, text.len);

	if (!room)
		return;
	for (size_t i = 0; i < text.len; i++) {
		char c = text.data[i];

		room[i] = c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c;
	}
	out->len += text.len;
}
