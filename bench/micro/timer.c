/* Timers, with a million pending at random times from one to two minutes ahead. */
#include <stdlib.h>
#include <uv.h>

#include "micro.h"

#define PENDING MILLION
#define LEAST_MS 60000

static uint32_t next_random(uint64_t *state, uint32_t below)
{
	*state = *state * 6364136223846793005 + 1442695040888963407;
	return (*state >> 32) * below >> 32;
}

static uint64_t delay_ms(uint64_t *state)
{
	return LEAST_MS + next_random(state, LEAST_MS);
}

static void weft_fired(struct weft_timer *timer)
{
	require(false, "no timer fires");
}

static void uv_fired(uv_timer_t *timer)
{
	require(false, "no timer fires");
}

/* Either a new timer is armed and cancelled, or a random pending one is cancelled and armed. */
static void weft_timers(struct sample *sample, bool moving)
{
	struct weft_timer *timers = allocate(PENDING + 1, sizeof(*timers));
	struct weft_io *io = weft_thread_io(weft_thread_self);
	uint64_t now = weft_now(), random = 1;

	for (size_t i = 0; i <= PENDING; i++)
		weft_timer_init(&timers[i], weft_fired);
	for (size_t i = 0; i < PENDING; i++)
		weft_timer_start(io, &timers[i], now + delay_ms(&random) * WEFT_MSEC);
	sample_begin(sample);
	for (uint64_t i = sample->count; i; i--) {
		struct weft_timer *timer =
			&timers[moving ? next_random(&random, PENDING) : PENDING];

		if (moving)
			weft_timer_stop(io, timer);
		weft_timer_start(io, timer, now + delay_ms(&random) * WEFT_MSEC);
		if (!moving)
			weft_timer_stop(io, timer);
	}
	sample_end(sample);
	for (size_t i = 0; i < PENDING; i++)
		weft_timer_stop(io, &timers[i]);
	free(timers);
}

static void uv_timers(struct sample *sample, bool moving)
{
	uv_timer_t *timers = allocate(PENDING + 1, sizeof(*timers));
	uint64_t random = 1;
	uv_loop_t loop;

	require(!uv_loop_init(&loop), "starting libuv");
	for (size_t i = 0; i <= PENDING; i++)
		uv_timer_init(&loop, &timers[i]);
	for (size_t i = 0; i < PENDING; i++)
		uv_timer_start(&timers[i], uv_fired, delay_ms(&random), 0);
	sample_begin(sample);
	for (uint64_t i = sample->count; i; i--) {
		uv_timer_t *timer = &timers[moving ? next_random(&random, PENDING) : PENDING];

		if (moving)
			uv_timer_stop(timer);
		uv_timer_start(timer, uv_fired, delay_ms(&random), 0);
		if (!moving)
			uv_timer_stop(timer);
	}
	sample_end(sample);
	for (size_t i = 0; i <= PENDING; i++)
		uv_close((uv_handle_t *)&timers[i], NULL);
	uv_run(&loop, UV_RUN_DEFAULT);
	uv_loop_close(&loop);
	free(timers);
}

static void weft_arm(struct sample *sample)
{
	weft_timers(sample, false);
}

static void weft_move(struct sample *sample)
{
	weft_timers(sample, true);
}

static void uv_arm(struct sample *sample)
{
	uv_timers(sample, false);
}

static void uv_move(struct sample *sample)
{
	uv_timers(sample, true);
}

const struct micro timer_micros[] = {
	{ "timer: arm and cancel, 1M pending", "weft", weft_arm, 8 * MILLION, false },
	{ "timer: arm and cancel, 1M pending", "libuv", uv_arm, MILLION, false },
	{ "timer: move one of 1M pending", "weft", weft_move, 2 * MILLION, false },
	{ "timer: move one of 1M pending", "libuv", uv_move, MILLION / 4, false },
	{},
};
