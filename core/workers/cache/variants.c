/*
 * Responses with a Vary header, of which one URL may have several (RFC 9111, 4.1).
 *
 * The URL's own entry is then an index, which has a random number and the names in Vary. Each
 * response is kept under a key of that number and of its request's values for those names. So
 * replacing or deleting the index puts all of them out of reach, and they are evicted in time.
 */
#include <ctype.h>
#include <weft/clock.h>

#include "lib/random.h"
#include "net/fields.h"
#include "workers/cache/internal.h"

/* Nothing is kept past these. */
#define MAX_NAMES 32
#define MAX_VALUES_SIZE (64 * KIB)

/* The names follow it, in lower case and with a comma after each. @record has a status of 0. */
struct index_head {
	struct cache_record record;
	uint64_t number;
};

bool cache_is_index(const struct cache_entry *entry)
{
	struct cache_record record;

	memcpy(&record, entry->value, sizeof(record));
	return !record.status;
}

static struct weft_str names_of(const struct cache_entry *index)
{
	return (struct weft_str){ index->value + sizeof(struct index_head),
				  index->size - sizeof(struct index_head) };
}

bool cache_variant_key(const struct cache_entry *index, const struct web_header_list *asked,
		       struct weft_buf *key)
{
	struct weft_str names = names_of(index), name;
	size_t size = 0;

	/* No key of a URL begins with this. */
	weft_buf_putc(key, '*');
	weft_buf_add(key, index->value + offsetof(struct index_head, number), sizeof(uint64_t));
	while (weft_next_item(&names, &name)) {
		for (size_t i = 0; i < asked->count; i++) {
			const struct weft_http_header *header = &asked->items[i];

			if (!weft_str_iequal(header->name, name))
				continue;
			size += header->value.len + 1;
			if (size > MAX_VALUES_SIZE)
				return false;
			/* No value has a line break, so these cannot run into each other. */
			weft_buf_add_str(key, header->value);
			weft_buf_putc(key, '\r');
		}
		weft_buf_putc(key, '\n');
	}
	return !key->failed;
}

/* A body with no encoding suits every client. Return: false if there are too many. */
static bool gather_names(const struct weft_http_response *response, struct weft_buf *names)
{
	bool encoded = weft_http_find(&response->content, WEFT_STR("content-encoding"));
	size_t count = 0;

	for (size_t i = 0; i < response->content.header_count; i++) {
		const struct weft_http_header *header = &response->content.headers[i];
		struct weft_str list = header->value, name;

		while (weft_is_named(header, "vary") && weft_next_item(&list, &name)) {
			if (!encoded && weft_str_iequal(name, WEFT_STR("accept-encoding")))
				continue;
			if (count++ == MAX_NAMES)
				return false;
			for (size_t at = 0; at < name.len; at++)
				weft_buf_putc(names, (char)tolower((unsigned char)name.data[at]));
			weft_buf_putc(names, ',');
		}
	}
	return !names->failed;
}

static struct cache_entry *open_index(const struct cache_query *query, struct weft_str names)
{
	struct weft_str key = weft_buf_str(&query->key);
	struct cache_entry *index = cache_find(query->cache, key);
	struct index_head head = { 0 };

	if (index && cache_is_index(index) && weft_str_equal(names_of(index), names))
		return index;
	ref_put(index);
	if (weft_random_fill(&head.number, sizeof(head.number)))
		return NULL;
	index = cache_entry_new(query->cache, query->limit, key, sizeof(head) + names.len);
	if (!index)
		return NULL;
	memcpy(mempcpy(index->value, &head, sizeof(head)), names.data, names.len);
	index->expires = WEFT_NEVER;
	cache_insert(index);
	return index;
}

bool cache_key_for_put(const struct cache_query *query, const struct weft_http_response *response,
		       struct weft_buf *key)
{
	WEFT_AUTO_BUF struct weft_buf names = { .ledger = key->ledger };
	struct cache_entry *index;
	bool has_key;

	if (!gather_names(response, &names))
		return false;
	if (!names.len) {
		weft_buf_add_str(key, weft_buf_str(&query->key));
		return !key->failed;
	}
	index = open_index(query, weft_buf_str(&names));
	has_key = index && cache_variant_key(index, cache_asked(query), key);
	ref_put(index);
	return has_key;
}
