/*
 * The near side sends each piece as soon as it has it, for as long as it has credit. The far side
 * writes them as its pipe has room, and gives credit back half a window at a time. So neither waits
 * for the other unless the reader is the slower one.
 *
 * The last message out says how the body ended, and its return frees the bridge.
 */
#include "host/front/bridge.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "host/run/shard.h"

/* What may be on its way. The rest stays in the source, where it counts against whoever wrote it. */
#define WINDOW (256 * KIB)
#define CREDITS 2
#define CREDIT_SIZE (WINDOW / CREDITS)
/* As much as one read of a socket brings, so that a full pipe overshoots no more than it does there. */
#define MAX_PIECE (16 * KIB)

struct piece {
	struct weft_message message;
	struct bridge *bridge;
	struct weft_list link;
	size_t len;
	char bytes[];
};

/* Two of these take turns. One cannot be due again before the near side has received and spent it. */
struct credit {
	struct weft_message message;
	struct bridge *bridge;
};

/**
 * struct bridge
 * @source: the near side's, as is @credit; NULL once the end has been sent
 * @spent:  the credit that has not come back, if the near side pays
 * @end:    carries @status and @cause
 * @sink:   the far side's, as are the fields after it; NULL once it is closed
 * @held:   pieces that wait for room in @sink, which would count them against its reader's memory
 * @kept:   what those take, if the far side pays
 * @ended:  @end has arrived, and waits behind those
 * @owed:   how much has been written that no credit has been given for
 * @cancel: sent at most once, if the far reader leaves, and before @end returns
 */
struct bridge {
	struct weft_thread *near, *far;
	int64_t length;

	struct weft_pipe *source;
	size_t credit;
	struct toll spent;
	struct weft_message end;
	int status;
	char cause[128];

	struct weft_pipe *sink;
	struct weft_list held;
	struct toll kept;
	bool ended;
	size_t owed;
	unsigned int credits_given;
	struct credit credits[CREDITS];
	struct weft_message cancel;
};

static void take_piece(struct weft_message *message);
static void take_end(struct weft_message *message);

/* Even the smallest piece takes memory, so its header counts too. */
static size_t cost_of(size_t len)
{
	return sizeof(struct piece) + len;
}

/* The near side. */

static void send_end(struct bridge *bridge, int status, const char *cause)
{
	bridge->status = status;
	snprintf(bridge->cause, sizeof(bridge->cause), "%s", cause);
	weft_pipe_close(bridge->source);
	bridge->source = NULL;
	bridge->end.deliver = take_end;
	weft_thread_post_batched(bridge->far, &bridge->end);
}

static bool send_piece(struct bridge *bridge, struct weft_str bytes)
{
	size_t len = min(min(bytes.len, MAX_PIECE), bridge->credit - cost_of(0));
	struct piece *piece = malloc(cost_of(len));

	if (!piece || toll_charge(&bridge->spent, cost_of(len))) {
		free(piece);
		return false;
	}
	*piece = (struct piece){ .message.deliver = take_piece, .bridge = bridge, .len = len };
	memcpy(piece->bytes, bytes.data, len);
	weft_pipe_consume(bridge->source, len);
	bridge->credit -= cost_of(len);
	weft_thread_post_batched(bridge->far, &piece->message);
	return true;
}

static void send_what_fits(void *user)
{
	struct bridge *bridge = user;
	struct weft_str bytes;
	int status;

	expect_scheduler_stack(bridge->near);
	while ((bytes = weft_pipe_peek(bridge->source)).len) {
		if (bridge->credit <= cost_of(0))
			return;
		if (!send_piece(bridge, bytes)) {
			send_end(bridge, -ENOMEM, "");
			return;
		}
	}
	status = weft_pipe_status(bridge->source);
	if (status != -EAGAIN)
		send_end(bridge, status, status ? weft_pipe_cause(bridge->source) : "");
}

static void take_credit(struct weft_message *message)
{
	struct bridge *bridge = container_of(message, struct credit, message)->bridge;

	bridge->credit += CREDIT_SIZE;
	toll_refund(&bridge->spent, CREDIT_SIZE);
	if (bridge->source)
		send_what_fits(bridge);
}

static void take_cancel(struct weft_message *message)
{
	struct bridge *bridge = container_of(message, struct bridge, cancel);

	if (bridge->source)
		send_end(bridge, -EPIPE, "");
}

static void take_end_back(struct weft_message *message)
{
	struct bridge *bridge = container_of(message, struct bridge, end);

	toll_close(&bridge->spent);
	free(bridge);
	shard_work_done(shard_self);
}

struct bridge *bridge_new(struct weft_pipe *source, struct weft_thread *far)
{
	struct bridge *bridge = malloc(sizeof(*bridge));

	if (!bridge) {
		weft_pipe_close(source);
		return NULL;
	}
	*bridge = (struct bridge){
		.near = weft_thread_self,
		.far = far,
		.length = weft_pipe_length(source),
		.source = source,
		.credit = WINDOW,
	};
	weft_list_init(&bridge->held);
	shard_work_begin(shard_self);
	weft_pipe_on_readable(source, send_what_fits, bridge);
	return bridge;
}

void bridge_charge_near(struct bridge *bridge, const struct toll *payer)
{
	toll_open(&bridge->spent, payer->seat, payer->ledger);
}

/* The far side. */

static void give_up(struct bridge *bridge, int error)
{
	if (bridge->sink)
		weft_pipe_fail(bridge->sink, error, NULL);
	bridge->sink = NULL;
	bridge->cancel.deliver = take_cancel;
	weft_thread_post_batched(bridge->near, &bridge->cancel);
}

/* Once the sink is closed, pieces are only freed. */
static void write_held(struct bridge *bridge)
{
	struct piece *piece, *next;

	weft_list_for_each_safe(piece, next, &bridge->held, link) {
		int err = 0;

		if (bridge->sink && weft_pipe_full(bridge->sink))
			return;
		if (bridge->sink)
			err = weft_pipe_write(bridge->sink, piece->bytes, piece->len);
		if (err)
			give_up(bridge, err);
		bridge->owed += cost_of(piece->len);
		toll_refund(&bridge->kept, cost_of(piece->len));
		weft_list_del(&piece->link);
		free(piece);
	}
}

static void give_credit(struct bridge *bridge)
{
	for (; bridge->owed >= CREDIT_SIZE; bridge->owed -= CREDIT_SIZE) {
		struct credit *credit = &bridge->credits[bridge->credits_given++ % CREDITS];

		*credit = (struct credit){ .message.deliver = take_credit, .bridge = bridge };
		weft_thread_post_batched(bridge->near, &credit->message);
	}
}

static void return_end(struct bridge *bridge)
{
	if (bridge->sink && bridge->status)
		weft_pipe_fail(bridge->sink, bridge->status, *bridge->cause ? bridge->cause : NULL);
	else if (bridge->sink)
		weft_pipe_finish(bridge->sink);
	toll_close(&bridge->kept);
	bridge->end.deliver = take_end_back;
	weft_thread_post_batched(bridge->near, &bridge->end);
}

static void pass_on(void *user)
{
	struct bridge *bridge = user;

	expect_scheduler_stack(bridge->far);
	if (bridge->sink && weft_pipe_cancelled(bridge->sink))
		give_up(bridge, -EPIPE);
	write_held(bridge);
	if (bridge->ended && weft_list_empty(&bridge->held))
		return_end(bridge);
	else if (bridge->sink && !bridge->ended)
		give_credit(bridge);
}

static void take_piece(struct weft_message *message)
{
	struct piece *piece = container_of(message, struct piece, message);
	struct bridge *bridge = piece->bridge;

	if (bridge->sink && toll_charge(&bridge->kept, cost_of(piece->len)))
		give_up(bridge, -ENOMEM);
	if (bridge->sink)
		weft_list_add_tail(&piece->link, &bridge->held);
	else
		free(piece);
	pass_on(bridge);
}

static void take_end(struct weft_message *message)
{
	struct bridge *bridge = container_of(message, struct bridge, end);

	bridge->ended = true;
	pass_on(bridge);
}

struct weft_pipe *bridge_land(struct bridge *bridge)
{
	expect_scheduler_stack(bridge->far);
	bridge->sink = weft_pipe_create(weft_thread_io(bridge->far), bridge->length);
	if (bridge->sink)
		weft_pipe_on_writable(bridge->sink, pass_on, bridge);
	else
		give_up(bridge, -ENOMEM);
	return bridge->sink;
}

void bridge_charge_far(struct bridge *bridge, const struct toll *payer)
{
	toll_open(&bridge->kept, payer->seat, payer->ledger);
	if (bridge->sink)
		weft_pipe_charge_to(bridge->sink, payer->ledger);
}
