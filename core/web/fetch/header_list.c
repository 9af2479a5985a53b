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

/* The text that a block has been given, along with that of entries since replaced or deleted. */
static struct weft_str stored_text(const struct web_header_list *list)
{
	const char *start = (const char *)(list->items + list->capacity);

	return (struct weft_str){ start, list->text - start };
}

static size_t live_text_size(const struct web_header_list *list)
{
	size_t size = 0;

	if (list->capacity)
		return list->size - list->count * sizeof(*list->items);
	for (uint32_t i = 0; i < list->count; i++)
		size += list->items[i].name.len + list->items[i].value.len;
	return size;
}

static void copy_block(struct web_header_list *list, const struct web_header_list *from)
{
	struct weft_str old = stored_text(from);
	const char *text = store(list, old).data;

	for (uint32_t i = 0; i < from->count; i++) {
		struct weft_http_header entry = from->items[i];

		entry.name.data = text + (entry.name.data - old.data);
		entry.value.data = text + (entry.value.data - old.data);
		list->items[i] = entry;
	}
	list->count = from->count;
	list->size = from->size;
}

/*
 * Gives @list a new block with the entries of @from, and room for one more with @extra bytes of text.
 * It frees nothing.
 */
static int fill_new_block(struct weft_ledger *ledger, struct web_header_list *list,
			  const struct web_header_list *from, size_t extra)
{
	size_t capacity = from->count + from->count / 2 + SPARE_ENTRIES;
	size_t text = live_text_size(from), size;
	bool as_one = from->capacity && stored_text(from).len <= text + SPARE_TEXT;
	struct weft_http_header *items;

	text = (as_one ? stored_text(from).len : text) + extra;
	text += text / 2 + SPARE_TEXT;
	size = capacity * sizeof(*items) + text;
	items = list->rt ? js_malloc_rt(list->rt, size) : weft_ledger_alloc(ledger, size);
	if (!items)
		return -ENOMEM;
	list->items = items;
	list->count = 0;
	list->size = 0;
	list->capacity = capacity;
	list->text = (char *)(items + capacity);
	list->end = list->text + text;
	if (as_one)
		copy_block(list, from);
	for (uint32_t i = 0; !as_one && i < from->count; i++)
		push(list, from->items[i].name, from->items[i].value);
	return 0;
}

static int rebuild(struct weft_ledger *ledger, struct web_header_list *list, size_t extra)
{
	struct web_header_list old = *list;
	int err = fill_new_block(ledger, list, &old, extra);

	if (!err)
		web_headers_free(ledger, &old);
	return err;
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
	return from->count ? fill_new_block(ledger, list, from, 0) : 0;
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

bool web_is_plain_header_text(struct weft_str text)
{
	const uint64_t each_byte = UINT64_MAX / 0xff;
	uint64_t seen = 0, word;

	/* A byte that is below the space borrows, which sets its high bit. */
	for (size_t i = 0; text.len < sizeof(word) && i < text.len; i++) {
		word = (unsigned char)text.data[i];
		seen |= word | (word - ' ');
	}
	for (size_t i = 0; text.len >= sizeof(word) && i < text.len; i += sizeof(word)) {
		memcpy(&word, text.data + min(i, text.len - sizeof(word)), sizeof(word));
		seen |= word | (word - each_byte * ' ');
	}
	return !(seen & each_byte * 0x80);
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
