/* A serving thread's start and end, and the orders that take it from one to the other. */
#include "host/control.h"
#include "host/front/service_call.h"
#include "host/observe/log_writer.h"
#include "host/run/objects.h"
#include "host/run/sockets.h"

static __thread struct serving *serving_self;

static void deliver_answer(struct weft_message *message)
{
	struct host *host = container_of(message, struct serving, answer)->host;

	host->answered(host);
}

static bool has_obeyed(enum serving_order order)
{
	switch (order) {
	case SERVING_LEAVE:
		return !front_accepts(front_self);
	case SERVING_CLOSE:
		return !front_has_clients(front_self);
	case SERVING_SETTLE:
		return !shard_self->work;
	default:
		return true;
	}
}

static void answer_if_done(void)
{
	struct serving *serving = serving_self;

	if (!serving->owes_answer || !has_obeyed(serving->order))
		return;
	serving->owes_answer = false;
	serving->answer.deliver = deliver_answer;
	weft_thread_post(serving->host->folder.control, &serving->answer);
}

static void on_front_progress(struct front *front)
{
	answer_if_done();
}

static void on_shard_settled(struct shard *shard)
{
	answer_if_done();
}

static void obey(struct weft_message *message)
{
	struct serving *serving = container_of(message, struct serving, ordered);

	if (serving->order == SERVING_ACCEPT) {
		front_accept(front_self);
	} else if (serving->order == SERVING_LEAVE) {
		front_self->progress = on_front_progress;
		shard_self->settled = on_shard_settled;
		front_leave(front_self);
		sockets_drain(shard_self);
	} else if (serving->order == SERVING_SETTLE) {
		objects_settle(shard_self);
	}
	serving->owes_answer = true;
	answer_if_done();
}

void serving_order(struct host *host, unsigned int index, enum serving_order order)
{
	struct serving *serving = &host->servings[index];

	expect_scheduler_stack(host->folder.control);
	serving->order = order;
	serving->ordered.deliver = obey;
	weft_thread_post(host->shards.shards[index].thread, &serving->ordered);
}

int serving_enter(struct weft_thread *thread, void *user)
{
	struct host *host = user;
	int err;

	log_use_own_queue(weft_thread_index(thread));
	err = front_start(&host->fronts, shard_start(&host->shards));
	if (err)
		return err;
	shard_self->services = &service_ops;
	serving_self = &host->servings[weft_thread_index(thread)];
	*serving_self =
		(struct serving){ .host = host, .order = SERVING_START, .owes_answer = true };
	answer_if_done();
	return 0;
}

void serving_leave(struct weft_thread *thread, void *user)
{
	front_stop(front_self);
	shard_stop(shard_self);
}
