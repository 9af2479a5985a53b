/* A download writes one piece whenever its pipe has room. It frees itself at the end. */
#include "workers/assets/download.h"

#include <errno.h>
#include <stdlib.h>
#include <weft/thread.h>

/**
 * struct download
 * @piece:  while it is read from the spool. A background thread then has it, @offset and @result.
 * @result: as asset_content_read() returns
 */
struct download {
	struct asset_content *content;
	size_t offset, end;
	struct weft_pipe *pipe;
	struct weft_payer *payer;
	unsigned int *count;
	struct weft_work work;
	char *piece;
	ssize_t result;
};

static size_t piece_len(const struct download *download)
{
	return min(download->end - download->offset, ASSET_PIECE);
}

static void finish(struct download *download, int error)
{
	if (error)
		weft_pipe_fail(download->pipe, error, NULL);
	else
		weft_pipe_finish(download->pipe);
	if (download->count)
		--*download->count;
	if (download->payer)
		download->payer->ops->release(download->payer, 0);
	ref_put(download->content);
	free(download);
}

static int write_piece(struct download *download, const char *bytes, size_t len)
{
	download->offset += len;
	return weft_pipe_write(download->pipe, bytes, len);
}

static void read_piece(struct download *download, bool may_block)
{
	download->result = asset_content_read(download->content, download->offset, download->piece,
					      piece_len(download), may_block);
}

static int pass_piece_on(struct download *download)
{
	int err = download->result < 0 ? (int)download->result :
					 write_piece(download, download->piece, download->result);

	free(download->piece);
	download->piece = NULL;
	return err;
}

/* Return: 0, -EINPROGRESS if a background thread has taken over, or another negative errno. */
static int next_piece(struct download *download)
{
	if (download->content->bytes)
		return write_piece(download, download->content->bytes + download->offset,
				   piece_len(download));
	download->piece = malloc(piece_len(download));
	if (!download->piece)
		return -ENOMEM;
	read_piece(download, false);
	if (download->result < 0 && !weft_work_submit(&download->work))
		return -EINPROGRESS;
	return pass_piece_on(download);
}

static void feed(void *user)
{
	struct download *download = user;
	int err = 0;

	if (download->piece)
		return;
	while (!err && download->offset < download->end && !weft_pipe_cancelled(download->pipe)) {
		if (weft_pipe_full(download->pipe))
			return;
		err = next_piece(download);
	}
	if (err != -EINPROGRESS)
		finish(download, err);
}

static void read_in_background(struct weft_work *work)
{
	read_piece(container_of(work, struct download, work), true);
}

static void take_read(struct weft_work *work)
{
	struct download *download = container_of(work, struct download, work);
	int err = pass_piece_on(download);

	if (download->payer)
		download->payer->ops->charge(download->payer, work->cpu_ns);
	if (err)
		finish(download, err);
	else
		feed(download);
}

struct weft_pipe *asset_download(struct asset_content *content, size_t offset, size_t len,
				 struct weft_payer *payer, unsigned int *count)
{
	struct download *download = malloc(sizeof(*download));
	struct weft_pipe *pipe =
		download ? weft_pipe_create(weft_thread_io(weft_thread_self), (int64_t)len) : NULL;

	if (!pipe) {
		free(download);
		return NULL;
	}
	*download = (struct download){
		.content = ref_get(content),
		.offset = offset,
		.end = offset + len,
		.pipe = pipe,
		.payer = payer,
		.count = count,
		.work = { .run = read_in_background, .done = take_read, .owner = payer },
	};
	if (payer)
		payer->ops->hold(payer);
	if (count)
		++*count;
	weft_pipe_on_writable(pipe, feed, download);
	feed(download);
	return pipe;
}
