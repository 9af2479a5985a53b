/* The path and the query of a request to S3, which keep it inside its bucket's folder. */
#include <errno.h>
#include <inttypes.h>

#include "lib/compiler.h"
#include "store/s3/exchange.h"
#include "store/s3/names.h"

/* Some servers make a file's path of it. */
static bool is_upload_id(struct weft_str id)
{
	for (size_t i = 0; i < id.len; i++) {
		char c = id.data[i];

		if ((c < '0' || c > '9') && ((c | 0x20) < 'a' || (c | 0x20) > 'z') &&
		    !(c && strchr(i ? "-_~+=." : "-_~+=", c)))
			return false;
	}
	return id.len;
}

static bool is_visible(struct weft_str text)
{
	for (size_t i = 0; i < text.len; i++) {
		if ((unsigned char)text.data[i] <= ' ' || (unsigned char)text.data[i] > '~')
			return false;
	}
	return true;
}

static void put_listing(struct s3_exchange *exchange, const struct s3_target *target,
			struct weft_str prefix)
{
	WEFT_AUTO_BUF struct weft_buf after = { 0 };
	struct weft_buf *query = &exchange->query;

	weft_buf_printf(query, "list-type=2&max-keys=%" PRId64 "&prefix=", target->number);
	sigv4_escape(query, prefix, false);
	if (!target->after.data)
		return;
	weft_buf_add_str(&after, weft_buf_str(&exchange->folder));
	s3_put_key(&after, target->after, target->beyond);
	query->failed |= !weft_buf_cstr(&after);
	if (query->failed || strncmp(after.data, prefix.data, prefix.len) < 0)
		return;
	weft_buf_puts(query, "&start-after=");
	/* No name is longer, so the rest decides nothing. */
	sigv4_escape(query, (struct weft_str){ after.data, min(after.len, (size_t)S3_MAX_NAME) },
		     false);
}

static int put_query(struct s3_exchange *exchange, const struct s3_target *target,
		     struct weft_str name)
{
	struct weft_buf *query = &exchange->query;

	switch (target->action) {
	case S3_LIST:
		put_listing(exchange, target, name);
		return 0;
	case S3_CREATE_UPLOAD:
		weft_buf_puts(query, "uploads=");
		return 0;
	case S3_LIST_PARTS:
		weft_buf_printf(query, "part-number-marker=%" PRId64 "&", target->number);
		break;
	case S3_PUT_PART:
		weft_buf_printf(query, "partNumber=%" PRId64 "&", target->number);
		break;
	case S3_COMPLETE:
	case S3_ABORT:
		break;
	default:
		return 0;
	}
	weft_buf_puts(query, "uploadId=");
	sigv4_escape(query, target->upload, false);
	return is_upload_id(target->upload) ? 0 : -ENOENT;
}

int s3_exchange_aim(struct s3_exchange *exchange, const struct s3_target *target)
{
	WEFT_AUTO_BUF struct weft_buf name = { 0 };
	struct weft_buf *path = &exchange->path;
	int err;

	for (int i = 0; i < S3_SENT_HEADERS; i++) {
		if (!is_visible(weft_buf_str(&exchange->sent[i])))
			return -EINVAL;
	}
	if (!target->tenant.len || !target->bucket.len)
		return -EINVAL;
	exchange->action = target->action;
	weft_buf_puts(&exchange->folder, exchange->address->root);
	s3_put_folder(&exchange->folder, target->tenant, target->bucket);
	weft_buf_add_str(&name, weft_buf_str(&exchange->folder));
	s3_put_key(&name, target->key, false);
	if (name.len > S3_MAX_NAME)
		return -ENAMETOOLONG;
	weft_buf_puts(path, exchange->address->base);
	if (target->action != S3_LIST || !path->len)
		weft_buf_putc(path, '/');
	if (target->action != S3_LIST)
		sigv4_escape(path, weft_buf_str(&name), true);
	err = put_query(exchange, target, weft_buf_str(&name));
	if (exchange->folder.failed || name.failed || path->failed || exchange->query.failed)
		return -ENOMEM;
	return err;
}
