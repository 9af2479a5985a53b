/*
 * Messages bounce between thread 0 and the last thread, which with one thread is itself. The count
 * is of deliveries. With one message in flight, each delivery to another thread is a wake-up.
 */
#include <pthread.h>
#include <uv.h>

#include "arch.h"
#include "micro.h"

#define WINDOW 1024

struct ball {
	struct weft_message message;
	struct ball *next;
};

/* Thread 0's. */
static struct {
	struct sample *sample;
	uint64_t unsent, in_flight;
} game;

static struct ball balls[WINDOW];

static void begin_game(struct sample *sample, uint64_t window)
{
	uint64_t trips = (sample->count + 1) / 2;

	game.sample = sample;
	game.in_flight = min(window, trips);
	game.unsent = trips - game.in_flight;
}

/* A ball is back. Returns whether to send it again. */
static bool play_on(void)
{
	if (game.unsent) {
		game.unsent--;
		return true;
	}
	if (!--game.in_flight)
		sample_end(game.sample);
	return false;
}

static void weft_serve(struct weft_message *message);

static void weft_returned(struct weft_message *message)
{
	if (play_on())
		weft_serve(message);
}

static void weft_return(struct weft_message *message)
{
	message->deliver = weft_returned;
	weft_thread_post(weft_runtime_thread(weft_thread_runtime(weft_thread_self), 0), message);
}

static void weft_serve(struct weft_message *message)
{
	message->deliver = weft_return;
	weft_thread_post(weft_runtime_thread(game.sample->runtime, game.sample->threads - 1),
			 message);
}

static void weft_game(struct sample *sample, uint64_t window)
{
	sample_begin(sample);
	if (sample->index) {
		sample_end(sample);
		return;
	}
	begin_game(sample, window);
	for (uint64_t i = 0; i < game.in_flight; i++)
		weft_serve(&balls[i].message);
}

/* libuv's handle only wakes a loop, so the messages go in the usual list under a mutex. */
static struct box {
	uv_async_t async;
	pthread_mutex_t lock;
	struct ball *first, **last;
} __attribute__((aligned(ARCH_CACHE_LINE))) home, away;

/* The handle may be closed once the last ball is taken, so the wake-up is under the lock too. */
static void uv_post(struct box *box, struct ball *ball)
{
	ball->next = NULL;
	pthread_mutex_lock(&box->lock);
	*box->last = ball;
	box->last = &ball->next;
	uv_async_send(&box->async);
	pthread_mutex_unlock(&box->lock);
}

static void uv_deliver(uv_async_t *async)
{
	static struct ball game_over;
	struct box *box = container_of(async, struct box, async);
	struct ball *ball, *next;

	pthread_mutex_lock(&box->lock);
	ball = box->first;
	box->first = NULL;
	box->last = &box->first;
	pthread_mutex_unlock(&box->lock);
	for (; ball; ball = next) {
		next = ball->next;
		if (ball == &game_over) {
			uv_close((uv_handle_t *)async, NULL);
		} else if (box == &away) {
			uv_post(&home, ball);
		} else if (play_on()) {
			uv_post(&away, ball);
		} else if (!game.in_flight) {
			uv_post(&away, &game_over);
			uv_close((uv_handle_t *)async, NULL);
		}
	}
}

static void open_box(struct box *box, uv_loop_t *loop)
{
	*box = (struct box){ .lock = PTHREAD_MUTEX_INITIALIZER, .last = &box->first };
	require(!uv_async_init(loop, &box->async, uv_deliver), "making an async handle");
}

static void uv_game(struct sample *sample, uint64_t window)
{
	uv_loop_t loop;

	require(!uv_loop_init(&loop), "starting libuv");
	if (!sample->index)
		open_box(&home, &loop);
	if (sample->index == sample->threads - 1)
		open_box(&away, &loop);
	sample_begin(sample);
	if (sample->index) {
		sample_end(sample);
	} else {
		begin_game(sample, window);
		for (uint64_t i = 0; i < game.in_flight; i++)
			uv_post(&away, &balls[i]);
	}
	uv_run(&loop, UV_RUN_DEFAULT);
	uv_loop_close(&loop);
}

static void weft_throughput(struct sample *sample)
{
	weft_game(sample, WINDOW);
}

static void weft_latency(struct sample *sample)
{
	weft_game(sample, 1);
}

static void uv_throughput(struct sample *sample)
{
	uv_game(sample, WINDOW);
}

static void uv_latency(struct sample *sample)
{
	uv_game(sample, 1);
}

const struct micro mailbox_micros[] = {
	{ "mailbox: message, 1,024 in flight", "weft", weft_throughput, 2 * MILLION, true },
	{ "mailbox: message, 1,024 in flight", "libuv", uv_throughput, MILLION, true },
	{ "mailbox: wake-up, 1 in flight", "weft", weft_latency, 10000, true },
	{ "mailbox: wake-up, 1 in flight", "libuv", uv_latency, 10000, true },
	{},
};
