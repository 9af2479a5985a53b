/* The operations on R2's objects. */
#include <errno.h>
#include <openssl/evp.h>

#include "store/r2/internal.h"

#define OBJECT_COLUMNS "key, version, size, etag, uploaded, metadata"
/* A page of a listing ends early past this, which only long keys or much metadata reach. */
#define LARGEST_PAGE (2 * MIB)

enum {
	COLUMN_KEY,
	COLUMN_VERSION,
	COLUMN_SIZE,
	COLUMN_COUNT = 6,
	COLUMN_CONTENT = COLUMN_COUNT
};
enum {
	ENTRY_OBJECT,
	ENTRY_PREFIX,
	ENTRY_MORE
};

static sqlite3_stmt *query_head(struct r2_request *request)
{
	return r2_query(&request->job,
			"SELECT " OBJECT_COLUMNS " FROM objects WHERE bucket = ? AND key = ?", "bb",
			request->bucket, request->key);
}

int r2_head(struct store_job *job)
{
	sqlite3_stmt *row = query_head(r2_request_of(job));
	int found = r2_step(job, row);

	return found > 0 ? r2_give_row(job, row, COLUMN_COUNT) : found;
}

static int pin_parts(struct r2_request *request, struct weft_str version, int64_t at, int64_t end)
{
	struct store_job *job = &request->job;
	sqlite3_stmt *part = r2_query(
		job,
		"SELECT file, start, size FROM parts WHERE owner = ?1 AND start < ?3 AND start >= "
		"(SELECT max(start) FROM parts WHERE owner = ?1 AND start <= ?2) ORDER BY start",
		"tnn", version, at, end);

	while (at < end) {
		int found = r2_step(job, part);
		int64_t start = found > 0 ? sqlite3_column_int64(part, 1) : 0;
		int64_t size = found > 0 ? sqlite3_column_int64(part, 2) : 0;
		struct r2_stretch stretch;

		if (found < 0)
			return found;
		if (start < 0 || start > at || size <= at - start)
			return store_fail_file(job, -EBADMSG, R2_INDEX);
		stretch = (struct r2_stretch){ .size = size,
					       .offset = at - start,
					       .end = min(end - start, size) };
		if (r2_column_name(job, part, 0, &stretch.name) ||
		    r2_reader_add(job, request->shelf, &request->reader, &stretch))
			return job->error;
		at = start + (int64_t)stretch.end;
	}
	return 0;
}

int r2_get(struct store_job *job)
{
	struct r2_request *request = r2_request_of(job);
	sqlite3_stmt *row = r2_query(
		job, "SELECT " OBJECT_COLUMNS ", content FROM objects WHERE bucket = ? AND key = ?",
		"bb", request->bucket, request->key);
	int found = r2_step(job, row);
	struct weft_str content;
	int64_t size, start, len;

	if (found <= 0 || r2_give_row(job, row, COLUMN_COUNT))
		return job->error;
	size = max(sqlite3_column_int64(row, COLUMN_SIZE), 0);
	start = request->offset < 0 ? max(size + request->offset, 0) : min(request->offset, size);
	len = min(max(request->length, 0), size - start);
	if (sqlite3_column_type(row, COLUMN_CONTENT) == SQLITE_NULL)
		return pin_parts(request, r2_column(row, COLUMN_VERSION), start, start + len);
	content = r2_column(row, COLUMN_CONTENT);
	if ((int64_t)content.len != size)
		return store_fail_file(job, -EBADMSG, R2_INDEX);
	request->content.len = len;
	return store_add(job, content.data + start, len);
}

static int remove_object(struct r2_request *request, struct weft_str key)
{
	struct store_job *job = &request->job;
	sqlite3_stmt *row = r2_query(
		job,
		"SELECT rowid, version, typeof(content) FROM objects WHERE bucket = ? AND key = ?",
		"bb", request->bucket, key);
	int found = r2_step(job, row);
	struct r2_name version;
	int64_t rowid;
	bool has_parts;

	if (found <= 0 || r2_column_name(job, row, 1, &version))
		return job->error;
	rowid = sqlite3_column_int64(row, 0);
	has_parts = weft_str_equal(r2_column(row, 2), WEFT_STR("null"));
	sqlite3_reset(row);
	if (has_parts &&
	    r2_drop_parts(request, r2_query(job, "DELETE FROM parts WHERE owner = ? RETURNING file",
					    "t", r2_name_str(&version))))
		return job->error;
	return r2_step(job, r2_query(job, "DELETE FROM objects WHERE rowid = ?", "n", rowid));
}

int r2_store_object(struct r2_request *request, const struct r2_object *object)
{
	struct weft_str version = r2_name_str(&object->version);
	struct store_job *job = &request->job;
	int64_t now = r2_now();

	if (remove_object(request, request->key) ||
	    r2_step(job, r2_query(job, "INSERT INTO objects VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
				  "bbtntntb", request->bucket, request->key, version, object->size,
				  object->etag, now, object->metadata, object->content)))
		return job->error;
	if (r2_give_text(job, request->key) || r2_give_text(job, version) ||
	    r2_give_number(job, object->size) || r2_give_text(job, object->etag) ||
	    r2_give_number(job, now))
		return job->error;
	return r2_give_text(job, object->metadata);
}

int r2_store_part(struct r2_request *request, struct weft_str owner, int64_t number)
{
	const struct r2_intake *intake = request->intake;
	struct store_job *job = &request->job;

	if (!intake || intake->state != R2_INTAKE_SEALED)
		return store_fail(job, -EINVAL, "the value is shorter than its stated length");
	if (intake->era != r2_era(request->shelf))
		return r2_fail_replaced(job);
	if (r2_stamp_advance(job))
		return job->error;
	return r2_step(job, r2_query(job, "INSERT INTO parts VALUES (?, ?, ?, 0, ?, ?)", "tntnt",
				     owner, number, r2_name_str(&intake->name),
				     (int64_t)intake->size, r2_name_str(&intake->etag)));
}

static int check_version(struct r2_request *request)
{
	sqlite3_stmt *row = query_head(request);
	int found = r2_step(&request->job, row);

	if (found < 0)
		return found;
	if (weft_str_equal(found ? r2_column(row, COLUMN_VERSION) : WEFT_STR(""),
			   request->expected)) {
		sqlite3_reset(row);
		return 0;
	}
	request->verdict = R2_CHANGED;
	return found ? r2_give_row(&request->job, row, COLUMN_COUNT) : 0;
}

static int put(struct r2_request *request)
{
	struct r2_object object = { .metadata = request->metadata };
	const struct r2_intake *intake = request->intake;
	unsigned char digest[EVP_MAX_MD_SIZE];
	struct store_job *job = &request->job;
	struct r2_name etag;

	if (request->expected.data && (check_version(request) || request->verdict))
		return job->error;
	if (intake) {
		object.version = intake->name;
		object.size = (int64_t)intake->size;
		etag = intake->etag;
		if (r2_store_part(request, r2_name_str(&intake->name), 1))
			return job->error;
	} else {
		object.content = request->content;
		object.size = (int64_t)request->content.len;
		if (!EVP_Digest(object.content.data, object.content.len, digest, NULL, EVP_md5(),
				NULL))
			return r2_fail_md5(job);
		r2_name_of_bytes(&etag, digest);
		if (r2_name_random(job, &object.version))
			return job->error;
	}
	object.etag = r2_name_str(&etag);
	return r2_store_object(request, &object);
}

int r2_put(struct store_job *job)
{
	return r2_end_writing(r2_request_of(job), put(r2_request_of(job)));
}

int r2_delete(struct store_job *job)
{
	struct r2_request *request = r2_request_of(job);
	struct weft_str keys = request->items, key;
	int err = 0;

	while (!err && r2_next_item(&keys, &key))
		err = remove_object(request, key);
	return r2_end_writing(request, err);
}

/* Listing. */

static int compare(struct weft_str a, struct weft_str b)
{
	return memcmp(a.data, b.data, min(a.len, b.len)) ?: (a.len > b.len) - (a.len < b.len);
}

static sqlite3_stmt *query_from(struct r2_request *request, struct weft_str key)
{
	return r2_query(&request->job,
			"SELECT " OBJECT_COLUMNS
			" FROM objects WHERE bucket = ? AND key >= ? ORDER BY key",
			"bb", request->bucket, key);
}

/* Return: the length of the prefix that @key is folded into, or 0. */
static size_t folded_len(const struct r2_request *request, struct weft_str key)
{
	struct weft_str delimiter = request->delimiter;
	const char *found;

	if (!delimiter.len)
		return 0;
	found = memmem(key.data + request->key.len, key.len - request->key.len, delimiter.data,
		       delimiter.len);
	return found ? found - key.data + delimiter.len : 0;
}

static int give_entry(struct store_job *job, sqlite3_stmt *row, struct weft_str prefix)
{
	if (prefix.len)
		return r2_give_number(job, ENTRY_PREFIX) ?: r2_give_text(job, prefix);
	return r2_give_number(job, ENTRY_OBJECT) ?: r2_give_row(job, row, COLUMN_COUNT);
}

int r2_list(struct store_job *job)
{
	struct r2_request *request = r2_request_of(job);
	struct weft_str prefix = request->key, after = request->after;
	sqlite3_stmt *row =
		query_from(request, after.data && compare(after, prefix) > 0 ? after : prefix);
	char beyond[R2_MAX_KEY + 1];
	int64_t count = 0;

	while (r2_step(job, row) > 0) {
		struct weft_str key = r2_column(row, COLUMN_KEY), folded;

		if (key.len < prefix.len || memcmp(key.data, prefix.data, prefix.len) != 0)
			break;
		if (key.len > R2_MAX_KEY)
			return store_fail_file(job, -EBADMSG, R2_INDEX);
		folded = (struct weft_str){ key.data, folded_len(request, key) };
		if (!after.data || compare(folded.len ? folded : key, after) > 0) {
			if (count++ >= request->limit || job->result.len > LARGEST_PAGE)
				return r2_give_number(job, ENTRY_MORE);
			if (give_entry(job, row, folded))
				break;
		}
		if (!folded.len)
			continue;
		/* UTF-8 has no byte 0xff, so this follows every key that begins with the prefix. */
		*(char *)mempcpy(beyond, folded.data, folded.len) = (char)0xff;
		row = query_from(request, (struct weft_str){ beyond, folded.len + 1 });
	}
	return job->error;
}
