/* The engines that load the runtime's own parts. A latency here includes one read of the clock. */
#include <errno.h>
#include <weft/queue.h>

#include "engine.h"

/* microtask: iodepth jobs are queued, then drained. */

static void run_job(union weft_word request, union weft_word b, union weft_word c)
{
	request_done(request.ptr, 0, 0);
}

static void microtask_submit(struct request *request)
{
	static const struct weft_job_ops ops = { .run = run_job };
	int err = weft_job_enqueue((struct weft_job){ .ops = &ops, .data[0].ptr = request });

	if (err)
		request_failed(request, ERROR_LOCAL, err, strerror(-err));
}

static void microtask_commit(struct worker *worker)
{
	weft_jobs_drain();
}

const struct engine microtask_engine = {
	.name = "microtask",
	.request_size = sizeof(struct request),
	.submit = microtask_submit,
	.commit = microtask_commit,
};

/* scope: enter one, run a job in it, and leave. */

static void scope_submit(struct request *request)
{
	struct weft_scope scope;
	int err = weft_scope_enter(&scope);

	if (err) {
		request_failed(request, ERROR_LOCAL, err, strerror(-err));
		return;
	}
	microtask_submit(request);
	weft_jobs_drain();
	weft_scope_leave();
}

const struct engine scope_engine = {
	.name = "scope",
	.request_size = sizeof(struct request),
	.submit = scope_submit,
};

/* timer: wait for timer_delay. */

struct timer_request {
	struct request request;
	struct weft_timer timer;
};

static void timer_fired(struct weft_timer *timer)
{
	request_done(&container_of(timer, struct timer_request, timer)->request, 0, 0);
}

static void timer_submit(struct request *request)
{
	struct weft_timer *timer = &container_of(request, struct timer_request, request)->timer;

	weft_timer_init(timer, timer_fired);
	weft_timer_start(request->worker->io, timer,
			 request->sent + request->worker->job->timer_delay);
}

static void timer_cancel(struct request *request)
{
	weft_timer_stop(request->worker->io,
			&container_of(request, struct timer_request, request)->timer);
}

const struct engine timer_engine = {
	.name = "timer",
	.request_size = sizeof(struct timer_request),
	.submit = timer_submit,
	.cancel = timer_cancel,
};

/* mailbox: a message goes to another thread and back. */

struct mailbox_request {
	struct request request;
	struct weft_message message;
};

static struct request *request_of(struct weft_message *message)
{
	return &container_of(message, struct mailbox_request, message)->request;
}

static void came_back(struct weft_message *message)
{
	request_done(request_of(message), 0, 0);
}

static void send_back(struct weft_message *message)
{
	message->deliver = came_back;
	weft_thread_post(request_of(message)->worker->thread, message);
}

static void mailbox_submit(struct request *request)
{
	struct mailbox_request *mail = container_of(request, struct mailbox_request, request);

	mail->message.deliver = send_back;
	weft_thread_post(request->worker->peer, &mail->message);
}

const struct engine mailbox_engine = {
	.name = "mailbox",
	.request_size = sizeof(struct mailbox_request),
	.needs_peer = true,
	.submit = mailbox_submit,
};
