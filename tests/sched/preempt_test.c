#include <errno.h>
#include <signal.h>

#include "support.h"

extern const char __start_test_text[], __stop_test_text[];

static volatile sig_atomic_t released, interrupted;
static volatile double sum;

/* It polls nothing, and keeps values in registers of both kinds. */
__attribute__((section("test_text"), noinline, used)) static bool loop_in_engine(void)
{
	double halves = 0;
	uint64_t turns = 0;

	for (; !released; turns++)
		halves += 0.5;
	return halves == (double)turns / 2;
}

static void release(void)
{
	sum = sum * 1.5 + 3.25;
	errno = EDOM;
	released = true;
}

static void run_engine_loop(void)
{
	released = false;
	start_neighbour("neighbour", release);
	errno = ERANGE;
	if (loop_in_engine() && errno == ERANGE)
		note("intact");
}

static void tick_sets_aside_engine_code_that_never_polls(void **state)
{
	run_program(run_engine_loop);
	assert_trace("start neighbour intact");
}

static void interrupt(struct weft_engine *engine)
{
	interrupted = true;
}

static void run_host_loop(void)
{
	static const struct weft_engine_ops ops = { .interrupt = interrupt };
	static struct weft_engine engine = { &ops };

	weft_agent_set_engine(weft_agent_self, &engine);
	start_neighbour("neighbour", NULL);
	while (!interrupted)
		;
	note("interrupted");
	weft_preempt_point();
	note("polled");
}

static void tick_elsewhere_only_asks_the_engine_to_poll(void **state)
{
	run_program(run_host_loop);
	assert_trace("start interrupted neighbour polled");
}

/* The first call lasts for several ticks, unless the neighbour runs. */
__attribute__((section("test_text"), noinline)) static void linger(struct weft_engine *engine)
{
	if (interrupted)
		return;
	interrupted = true;
	for (volatile int turns = 0; !released && turns < 30000000; turns++)
		;
}

static void run_host_loop_with_slow_engine(void)
{
	static const struct weft_engine_ops ops = { .interrupt = linger };
	static struct weft_engine engine = { &ops };

	released = interrupted = false;
	weft_agent_set_engine(weft_agent_self, &engine);
	start_neighbour("neighbour", release);
	while (!interrupted)
		;
	note("interrupted");
	weft_preempt_point();
	note("polled");
}

static void tick_sets_nothing_aside_while_another_asks_the_engine_to_poll(void **state)
{
	run_program(run_host_loop_with_slow_engine);
	assert_trace("start interrupted neighbour polled");
}

static void run_with_preemption_off(void)
{
	uint64_t end = weft_now() + 5 * WEFT_SLICE_NS;

	start_neighbour("neighbour", NULL);
	weft_preempt_disable();
	while (weft_now() < end)
		weft_preempt_point();
	note("enabling");
	weft_preempt_enable();
	weft_preempt_point();
	note("polled");
}

static void no_agent_is_set_aside_while_preemption_is_disabled(void **state)
{
	run_program(run_with_preemption_off);
	assert_trace("start enabling neighbour polled");
}

int main(void)
{
	const struct CMUnitTest polling[] = {
		cmocka_unit_test(no_agent_is_set_aside_while_preemption_is_disabled),
	};
	const struct CMUnitTest ticking[] = {
		cmocka_unit_test(tick_sets_aside_engine_code_that_never_polls),
		cmocka_unit_test(tick_elsewhere_only_asks_the_engine_to_poll),
		cmocka_unit_test(tick_sets_nothing_aside_while_another_asks_the_engine_to_poll),
	};

	weft_preempt_setup(__start_test_text, __stop_test_text);
	/* Sanitizer builds have no tick. */
	return cmocka_run_group_tests(polling, NULL, NULL) ||
	       (!WEFT_SANITIZE && cmocka_run_group_tests(ticking, NULL, NULL));
}
