/* The timer wheel against a model that sorts. */
#include <stdlib.h>

#include "io/wheel.h"
#include "lib/compiler.h"
#include "test.h"

#define TIMERS 300

struct model_timer {
	struct weft_timer timer;
	uint64_t order;
	bool pending;
};

static struct model_timer timers[TIMERS];
static struct weft_wheel wheel;

static int by_deadline_then_order(const void *left, const void *right)
{
	const struct model_timer *a = *(void *const *)left, *b = *(void *const *)right;

	if (a->timer.deadline != b->timer.deadline)
		return a->timer.deadline < b->timer.deadline ? -1 : 1;
	return a->order < b->order ? -1 : 1;
}

static void expire_both(uint64_t now)
{
	struct model_timer *due[TIMERS];
	uint64_t earliest = WEFT_NEVER;
	struct weft_list fired;
	size_t count = 0;

	for (size_t i = 0; i < TIMERS; i++) {
		if (timers[i].pending && timers[i].timer.deadline <= now)
			due[count++] = &timers[i];
		else if (timers[i].pending)
			earliest = min(earliest, timers[i].timer.deadline);
	}
	qsort(due, count, sizeof(due[0]), by_deadline_then_order);

	weft_list_init(&fired);
	weft_wheel_expire(&wheel, now, &fired);
	for (size_t i = 0; i < count; i++) {
		assert_ptr_equal(fired.next, &due[i]->timer.link);
		weft_list_del(fired.next);
		due[i]->pending = false;
	}
	assert_true(weft_list_empty(&fired));
	assert_in_range(weft_wheel_next(&wheel), now + 1, earliest);
}

/* Spans of every magnitude up to 2^@bits. */
static uint64_t random_span(uint64_t *seed, unsigned int bits)
{
	return test_random(seed) % (UINT64_C(1) << test_random(seed) % bits);
}

static uint64_t random_deadline(uint64_t *seed, uint64_t now, unsigned int bits)
{
	switch (test_random(seed) % 16) {
	case 0:
		return now - min(now, random_span(seed, bits));
	case 1:
		return WEFT_NEVER;
	case 2 ... 6:
		return timers[test_random(seed) % TIMERS].timer.deadline;
	default:
		return now + random_span(seed, bits);
	}
}

static void timers_expire_by_deadline_then_start_order(void **state)
{
	for (uint64_t run = 0; run < 60; run++) {
		uint64_t seed = run, now = test_random(&seed) >> (2 + run);
		unsigned int bits = 4 + run % 45;

		weft_wheel_init(&wheel);
		for (size_t i = 0; i < TIMERS; i++) {
			timers[i] = (struct model_timer){};
			weft_timer_init(&timers[i].timer, NULL);
		}
		for (uint64_t step = 0; step < 8000; step++) {
			struct model_timer *one = &timers[test_random(&seed) % TIMERS];
			unsigned int action = test_random(&seed) % 20;

			if (!action) {
				now += random_span(&seed, bits);
				expire_both(now);
				continue;
			}
			weft_list_del(&one->timer.link);
			one->pending = action > 4;
			if (!one->pending)
				continue;
			one->timer.deadline = random_deadline(&seed, now, bits);
			one->order = step;
			weft_wheel_add(&wheel, &one->timer);
		}
		expire_both(WEFT_NEVER - 1);
	}
}

static void next_is_exact_until_a_timer_stops(void **state)
{
	struct weft_timer timer = { .deadline = 123456789012 };

	weft_wheel_init(&wheel);
	assert_int_equal(weft_wheel_next(&wheel), WEFT_NEVER);
	weft_wheel_add(&wheel, &timer);
	assert_int_equal(weft_wheel_next(&wheel), timer.deadline);
	weft_list_del(&timer.link);
	assert_int_equal(weft_wheel_next(&wheel), WEFT_NEVER);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(timers_expire_by_deadline_then_start_order),
		cmocka_unit_test(next_is_exact_until_a_timer_stops),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
