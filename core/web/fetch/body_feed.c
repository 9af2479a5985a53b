/* Giving a body that is all in memory to a pipe, a piece at a time. */
#include <errno.h>
#include <weft/pipe.h>

#include "js/op.h"
#include "web/fetch/body.h"

/* Each slow reader has one waiting in its pipe, and up to two in its connection. */
#define PIECE (64 * KIB)

/* @body.bytes is what the pipe has yet to get. */
struct feed {
	struct js_op op;
	struct web_body body;
	struct weft_pipe *pipe;
};

static void feed_run(struct js_op *op)
{
	struct feed *feed = container_of(op, struct feed, op);
	struct weft_str *rest = &feed->body.bytes;
	size_t len = min(rest->len, PIECE);

	if (weft_pipe_full(feed->pipe))
		return;
	if (!weft_pipe_write(feed->pipe, rest->data, len)) {
		*rest = (struct weft_str){ rest->data + len, rest->len - len };
		if (rest->len)
			return;
		weft_pipe_finish(feed->pipe);
		feed->pipe = NULL;
	}
	js_op_end(op);
}

static void feed_stop(struct js_op *op)
{
	struct feed *feed = container_of(op, struct feed, op);

	if (feed->pipe)
		weft_pipe_fail(feed->pipe, -ECANCELED, NULL);
}

static void feed_drop(struct js_op *op)
{
	web_body_free(JS_GetRuntime(op->ctx), &container_of(op, struct feed, op)->body);
}

static void wake_feed(void *feed)
{
	js_op_wake(feed);
}

struct weft_pipe *web_body_feed(JSContext *ctx, struct web_body *body)
{
	static const struct js_op_type type = {
		.size = sizeof(struct feed),
		.source = WEFT_SOURCE_PUMP,
		.run = feed_run,
		.stop = feed_stop,
		.drop = feed_drop,
	};
	struct feed *feed = js_op_new(ctx, &type);

	if (!feed)
		return NULL;
	if (web_body_flatten(ctx, body) || web_body_move(ctx, &feed->body, body))
		goto end_feed;
	feed->op.output = feed->body.bytes.len;
	feed->pipe = weft_pipe_create(js_io(), (int64_t)feed->body.bytes.len);
	if (web_check(ctx, feed->pipe ? 0 : -ENOMEM))
		goto end_feed;
	weft_pipe_on_writable(feed->pipe, wake_feed, feed);
	js_op_wake(&feed->op);
	return feed->pipe;

end_feed:
	js_op_end(&feed->op);
	return NULL;
}
