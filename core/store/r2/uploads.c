/* R2's multipart uploads. The parts stay in their own files, so completing one copies nothing. */
#include <errno.h>
#include <inttypes.h>
#include <openssl/evp.h>
#include <stdio.h>

#include "store/r2/internal.h"

#define SMALLEST_PART ((int64_t)(5 * MIB))
#define MD5_SIZE (R2_NAME_LEN / 2)
/* What `start` is in a part that is being completed and has not been chosen. */
#define NOT_CHOSEN "-1"

/* Return: its row, with the metadata; or NULL, and then the job has failed or has its verdict. */
static sqlite3_stmt *find_upload(struct r2_request *request)
{
	sqlite3_stmt *row = r2_query(
		&request->job,
		"SELECT metadata FROM uploads WHERE id = ? AND bucket = ? AND key = ? AND started > ?",
		"tbbn", request->upload, request->bucket, request->key,
		r2_now() - R2_UPLOAD_LIFE_MS);
	int found = r2_step(&request->job, row);

	if (!found)
		request->verdict = R2_NO_UPLOAD;
	return found > 0 ? row : NULL;
}

static int end_upload(struct r2_request *request)
{
	return r2_step(&request->job, r2_query(&request->job, "DELETE FROM uploads WHERE id = ?",
					       "t", request->upload));
}

int r2_create_upload(struct store_job *job)
{
	struct r2_request *request = r2_request_of(job);
	struct r2_name id;

	if (r2_name_random(job, &id) ||
	    r2_step(job, r2_query(job, "INSERT INTO uploads VALUES (?, ?, ?, ?, ?)", "tbbnt",
				  r2_name_str(&id), request->bucket, request->key, r2_now(),
				  request->metadata)))
		return job->error;
	return r2_give_text(job, r2_name_str(&id));
}

static int put_part(struct r2_request *request)
{
	struct store_job *job = &request->job;

	if (request->number < 1 || request->number > R2_MAX_PARTS)
		return store_fail(job, -EINVAL, "a part's number is out of range");
	if (!find_upload(request) ||
	    r2_drop_parts(
		    request,
		    r2_query(job, "DELETE FROM parts WHERE owner = ? AND number = ? RETURNING file",
			     "tn", request->upload, request->number)) ||
	    r2_store_part(request, request->upload, request->number))
		return job->error;
	return r2_give_text(job, r2_name_str(&request->intake->etag));
}

int r2_put_part(struct store_job *job)
{
	return r2_end_writing(r2_request_of(job), put_part(r2_request_of(job)));
}

int r2_list_parts(struct store_job *job)
{
	struct r2_request *request = r2_request_of(job);
	sqlite3_stmt *part;

	if (!find_upload(request))
		return job->error;
	part = r2_query(
		job, "SELECT number, etag, size FROM parts WHERE owner = ? ORDER BY number LIMIT ?",
		"tn", request->upload, request->limit);
	while (r2_step(job, part) > 0 && !r2_give_row(job, part, 3))
		;
	return job->error;
}

/* Return: the part's size, or -1 if the job has failed or has its verdict. */
static int64_t size_of_part(struct r2_request *request, struct weft_str number,
			    struct weft_str etag)
{
	sqlite3_stmt *part = r2_query(
		&request->job, "SELECT size FROM parts WHERE owner = ? AND number = ? AND etag = ?",
		"ttt", request->upload, number, etag);
	int found = r2_step(&request->job, part);
	int64_t size = found > 0 ? sqlite3_column_int64(part, 0) : -1;

	sqlite3_reset(part);
	if (!found)
		request->verdict = R2_NO_PART;
	return size;
}

/* Checks that the parts are there, and makes the etag: the MD5 of their MD5s, and their count. */
static int make_etag(struct r2_request *request, struct weft_buf *etag)
{
	struct weft_str items = request->items, number, md5;
	WEFT_AUTO_BUF struct weft_buf digests = { 0 };
	unsigned char digest[EVP_MAX_MD_SIZE];
	struct r2_name name;

	while (r2_next_item(&items, &number) && r2_next_item(&items, &md5)) {
		if (size_of_part(request, number, md5) < 0)
			return request->job.error;
		if (!r2_name_parse(&name, md5) ||
		    !OPENSSL_hexstr2buf_ex(digest, MD5_SIZE, NULL, name.text, '\0'))
			return store_fail_file(&request->job, -EBADMSG, R2_INDEX);
		weft_buf_add(&digests, digest, MD5_SIZE);
	}
	if (!EVP_Digest(weft_buf_str(&digests).data, digests.len, digest, NULL, EVP_md5(), NULL))
		return r2_fail_md5(&request->job);
	r2_name_of_bytes(&name, digest);
	weft_buf_puts(etag, name.text);
	if (digests.len)
		weft_buf_printf(etag, "-%zu", digests.len / MD5_SIZE);
	return digests.failed || etag->failed ? store_fail_memory(&request->job) : 0;
}

static int arrange_parts(struct r2_request *request, int64_t *total)
{
	struct weft_str items = request->items, number, md5;
	struct store_job *job = &request->job;

	if (r2_step(job, r2_query(job, "UPDATE parts SET start = " NOT_CHOSEN " WHERE owner = ?",
				  "t", request->upload)))
		return job->error;
	while (r2_next_item(&items, &number) && r2_next_item(&items, &md5)) {
		int64_t size = size_of_part(request, number, md5);

		/* A reader keeps a list of its parts, which only this rule and the quota bound. */
		if (size >= 0 && size < SMALLEST_PART && items.len)
			return store_fail(job, -EINVAL, "a part that is not the last is too small");
		if (size < 0 ||
		    r2_step(job,
			    r2_query(job,
				     "UPDATE parts SET start = ? WHERE owner = ? AND number = ?",
				     "ntt", *total, request->upload, number)))
			return job->error;
		*total += size;
	}
	return r2_drop_parts(request,
			     r2_query(job,
				      "DELETE FROM parts WHERE owner = ? AND start = " NOT_CHOSEN
				      " RETURNING file",
				      "t", request->upload));
}

static int complete(struct r2_request *request)
{
	WEFT_AUTO_BUF struct weft_buf etag = { 0 };
	sqlite3_stmt *upload = find_upload(request);
	struct store_job *job = &request->job;
	struct r2_object object = { 0 };

	if (!upload || make_etag(request, &etag) || request->verdict ||
	    arrange_parts(request, &object.size))
		return job->error;
	if (!r2_name_parse(&object.version, request->upload))
		return store_fail_file(job, -EBADMSG, R2_INDEX);
	object.etag = weft_buf_str(&etag);
	object.metadata = r2_column(upload, 0);
	return r2_store_object(request, &object) ?: end_upload(request);
}

int r2_complete_upload(struct store_job *job)
{
	return r2_end_writing(r2_request_of(job), complete(r2_request_of(job)));
}

int r2_abort_upload(struct store_job *job)
{
	struct r2_request *request = r2_request_of(job);

	if (find_upload(request) && !end_upload(request))
		r2_drop_parts(request,
			      r2_query(job, "DELETE FROM parts WHERE owner = ? RETURNING file", "t",
				       request->upload));
	return r2_end_writing(request, job->error);
}
