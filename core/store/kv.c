/* What KV's back ends share: the choice between them, and the form of a result. */
#include "store/kv.h"

#include <errno.h>

#include "store/redis.h"

/* The strings follow in this order, each with a NUL. It is not aligned. */
struct record {
	int64_t expiration;
	uint32_t found, key_len, metadata_len, value_len;
};

const struct kv_backend *kv_backend(void)
{
	return redis_is_used() ? &kv_on_redis : &kv_on_sqlite;
}

static char *put_string(char *room, struct weft_str text)
{
	if (text.data)
		memcpy(room, text.data, text.len);
	room[text.len] = '\0';
	return room + text.len + 1;
}

char *kv_add_entry(struct kv_request *request, const struct kv_entry *entry)
{
	struct record record = { entry->expiration, entry->found, entry->key.len,
				 entry->metadata.len, entry->value.len };
	char *room =
		store_reserve(&request->job, sizeof(record) + entry->key.len + entry->metadata.len +
						     entry->value.len + 3);

	if (!room)
		return NULL;
	room = mempcpy(room, &record, sizeof(record));
	room = put_string(put_string(room, entry->key), entry->metadata);
	put_string(room, entry->value);
	return room;
}

static struct weft_str take(struct weft_str *result, size_t len, size_t gap)
{
	struct weft_str taken = { result->data, len };

	result->data += len + gap;
	result->len -= len + gap;
	return taken;
}

bool kv_next_entry(struct weft_str *result, struct kv_entry *entry)
{
	struct record record;

	if (!result->len)
		return false;
	memcpy(&record, take(result, sizeof(record), 0).data, sizeof(record));
	entry->found = record.found;
	entry->expiration = record.expiration;
	entry->key = take(result, record.key_len, 1);
	entry->metadata = take(result, record.metadata_len, 1);
	entry->value = take(result, record.value_len, 1);
	return true;
}

int kv_count_value(struct kv_request *request, size_t *total, size_t len)
{
	*total += len;
	if (len <= KV_MAX_VALUE && *total <= KV_MAX_VALUE)
		return 0;
	return store_fail(&request->job, -EFBIG, "Total size of request exceeds the limit of %dMB",
			  (int)(KV_MAX_VALUE / MIB));
}
