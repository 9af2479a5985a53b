/*
 * Simulates tenants on threads, and asserts the placement controller's rules.
 *
 * PLACEMENT_SEEDS=N runs N times as many seeds, and prints the worst figures instead of stopping.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/run/placement.h"
#include "lib/compiler.h"
#include "test.h"

#define SECOND ((int)(WEFT_SEC / PLACEMENT_ROUND_NS))
#define WINDOW (12 * SECOND) /* a tenant's need is its highest demand in this long */
#define TENANTS 10000
#define NOISE 0.2     /* the standard deviation of a round's load, over its mean */
#define REQUEST 0.004 /* the load of one request of 1 ms */

struct tenant {
	struct controller controller;
	struct placement running; /* where its load is, which follows a change one round late */
	struct placement next;
	bool tracked;
	double demand;	    /* without noise */
	double drawn, load; /* this round's demand with noise, and what was measured */
	int changes;
};

static struct {
	struct thread_loads loads;
	struct tenant tenants[TENANTS];
	float needs[WINDOW][TENANTS];
	int threads, count, most, round;
	uint64_t random;
	double noise, capacity;
	bool noisy_meter; /* the noise is in the measuring, after the cap, and not in the demand */
	char name[96];
} sim;

static const int thread_counts[] = { 2, 3, 7, 16, 32, 61, 128, 256 };
static int seeds = 1;

static struct figure {
	const char *what;
	double worst;
	int count, failures;
} figures[64];

static void assert_at_most(const char *what, double value, double limit)
{
	struct figure *figure = figures;

	while (figure->what && strcmp(figure->what, what) != 0)
		figure++;
	figure->worst = figure->count++ ? fmax(figure->worst, value) : value;
	figure->what = what;
	if (value <= limit)
		return;
	if (figure->failures++ < 12)
		print_error("%s: %s is %g, over %g\n", sim.name, what, value, limit);
	if (seeds == 1)
		fail();
}

static double uniform(void)
{
	return (test_random(&sim.random) >> 11) * 0x1p-53;
}

/* Nearly normal, as the sum of four uniform numbers. */
static double noisy(double load)
{
	uint64_t r = test_random(&sim.random);
	double sum = (r & 0xffff) + (r >> 16 & 0xffff) + (r >> 32 & 0xffff) + (r >> 48);

	return load * (1 + sim.noise * (sum / 0x10000 - 2) * sqrt(3));
}

/* A small tenant gets a Poisson number of requests, which is noisier than NOISE. */
static double draw(double demand)
{
	double mean = demand / REQUEST, chance, left;
	int requests = 0;

	if (!sim.noise || mean > 1 / (NOISE * NOISE))
		return sim.noisy_meter ? demand : noisy(demand);
	left = uniform();
	if (left < 1 - mean)
		return 0;
	for (chance = exp(-mean); left > chance && requests < 100; chance *= mean / ++requests)
		left -= chance;
	return requests * REQUEST;
}

static void place(struct tenant *t, int home, int spread)
{
	t->running = t->next = (struct placement){ home, spread };
	t->controller = controller_start(t->running);
	t->tracked = spread > 1;
}

static void start(int threads, int count, int seed, double a, double b)
{
	memset(&sim.loads, 0, sizeof(sim.loads));
	memset(sim.tenants, 0, count * sizeof(*sim.tenants));
	sim.loads.threads = sim.most = sim.threads = threads;
	sim.count = count;
	sim.round = 0;
	sim.random = seed * 1000003ull + threads * 1009ull + (uint64_t)(a * 7919 + b * 104729);
	sim.noise = NOISE;
	sim.noisy_meter = seed & 1;
	sim.capacity = 1;
	snprintf(sim.name, sizeof(sim.name), "%d threads, seed %d, case %g/%g", threads, seed, a,
		 b);
	for (int i = 0; i < count; i++)
		place(&sim.tenants[i], i % threads, 1);
}

static int thread_at(struct placement at, int offset)
{
	int thread = at.home + offset;

	return thread < sim.threads ? thread : thread - sim.threads;
}

/* Each count of threads gets two seeds in a row, for the two kinds of noise. */
static int threads_for(int seed)
{
	return thread_counts[seed / 2 % ARRAY_SIZE(thread_counts)];
}

static void step(struct tenant *t)
{
	struct controller before = t->controller;
	struct placement from = before.placement, to;

	t->controller = controller_step(before, t->load, sim.most, &sim.loads);
	to = t->controller.placement;
	if (to.home >= sim.threads || to.spread < 1 || to.spread > sim.most)
		fail_msg("%s: home %d and spread %d are not valid", sim.name, to.home, to.spread);
	if (to.home != from.home || to.spread != from.spread) {
		struct controller again = controller_step(before, t->load, sim.most, &sim.loads);
		struct placement wide = to.spread > from.spread ? to : from;
		struct placement narrow = to.spread > from.spread ? from : to;
		int offset = (narrow.home + sim.threads - wide.home) % sim.threads;

		assert_memory_equal(&again, &t->controller,
				    offsetof(struct controller, gambles) + 1);
		/* Growing keeps all of its threads, and shrinking keeps a subset. */
		if (to.spread != from.spread && wide.spread < sim.threads)
			assert_true(offset + narrow.spread <= wide.spread);
		thread_loads_move(&sim.loads, &before, &t->controller);
		t->changes++;
	}
	t->tracked = !controller_is_idle(&t->controller);
}

static void check_spread(struct tenant *t)
{
	int spread = t->controller.placement.spread;
	double need = 0;

	sim.needs[sim.round % WINDOW][t - sim.tenants] = max(t->drawn, t->load);
	if (spread <= 2)
		return;
	for (int i = 0; i < WINDOW && i <= sim.round; i++)
		need = max(need, sim.needs[i][t - sim.tenants]);
	assert_at_most("spread over 2 * need + 2", spread / (2 * need + 2), 1);
}

static void run_round(void)
{
	double wanted[256] = { 0 }, measured[256] = { 0 };

	for (struct tenant *t = sim.tenants; t < sim.tenants + sim.count; t++) {
		t->drawn = draw(t->demand);
		for (int i = 0; i < t->running.spread; i++)
			wanted[thread_at(t->running, i)] += t->drawn / t->running.spread;
	}
	for (struct tenant *t = sim.tenants; t < sim.tenants + sim.count; t++) {
		double share = t->drawn / t->running.spread;

		if (sim.noisy_meter && t->demand > REQUEST / (NOISE * NOISE))
			share = noisy(share);
		t->load = 0;
		if (!share)
			continue;
		for (int i = 0; i < t->running.spread; i++) {
			int thread = thread_at(t->running, i);
			double got = wanted[thread] > sim.capacity ?
					     share * sim.capacity / wanted[thread] :
					     share;

			t->load += got;
			measured[thread] += got;
		}
	}
	thread_loads_update(&sim.loads, measured);
	for (struct tenant *t = sim.tenants; t < sim.tenants + sim.count; t++) {
		if (!t->tracked && t->load >= PLACEMENT_MIN_LOAD) {
			t->controller = controller_start(t->controller.placement);
			t->tracked = true;
		}
		if (t->tracked)
			step(t);
		t->running = t->next;
		t->next = t->controller.placement;
		check_spread(t);
	}
	sim.round++;
}

/* Returns the number of changes of placement; each tenant's own counts start again too. */
static int run(int rounds)
{
	int changes = 0;

	for (struct tenant *t = sim.tenants; t < sim.tenants + sim.count; t++)
		t->changes = 0;
	while (rounds--)
		run_round();
	for (struct tenant *t = sim.tenants; t < sim.tenants + sim.count; t++)
		changes += t->changes;
	return changes;
}

static int spread_of(int tenant)
{
	return sim.tenants[tenant].controller.placement.spread;
}

struct balance {
	double lowest, highest;
};

/* Also asserts that each tenant has neither too many threads for its steady demand, nor too few. */
static struct balance settled_balance(void)
{
	struct balance balance = { INFINITY, 0 };
	double demand[256] = { 0 }, excess = 0, share = 0;

	for (struct tenant *t = sim.tenants; t < sim.tenants + sim.count; t++) {
		struct placement at = t->controller.placement;

		excess = fmax(excess, at.spread / (2 * t->demand + 2));
		if (at.spread < sim.most)
			share = fmax(share, t->demand / at.spread);
		for (int i = 0; i < at.spread; i++)
			demand[thread_at(at, i)] += t->demand / at.spread;
	}
	assert_at_most("settled spread over 2 * demand + 2", excess, 1);
	assert_at_most("settled demand for each thread", share, 1);
	for (int i = 0; i < sim.threads; i++) {
		balance.lowest = fmin(balance.lowest, demand[i]);
		balance.highest = fmax(balance.highest, demand[i]);
	}
	return balance;
}

static void spread_follows_steps_and_then_rests(void **state)
{
	for (int seed = 0; seed < 32 * seeds; seed++) {
		int threads = threads_for(seed);
		int changes = 0;

		start(threads, 1, seed, 0, 0);
		for (int i = 0; i < 6; i++) {
			sim.tenants->demand = 0.05 * pow(threads / 0.04, uniform());
			run(90 * SECOND);
			settled_balance();
			changes = max(changes, run(60 * SECOND));
		}
		assert_at_most("changes in a steady minute", changes, 2);
	}
}

static void tenant_that_wants_40_threads_has_them_in_seconds(void **state)
{
	for (int seed = 0; seed < 40 * seeds; seed++) {
		start(seed & 2 ? 61 : 256, 1, seed, 40, 0);
		sim.tenants->demand = 40;
		while (spread_of(0) < 40 && sim.round < 60 * SECOND)
			run_round();
		if (sim.noisy_meter)
			assert_at_most("seconds to 40, noisy meter", 1.0 * sim.round / SECOND, 15);
		else
			assert_at_most("seconds to 40", 1.0 * sim.round / SECOND, 6);
	}
}

static void tenant_grows_on_an_oversubscribed_machine(void **state)
{
	for (int seed = 0; seed < 20 * seeds; seed++) {
		start(32, 1, seed, 8, 0);
		sim.capacity = 0.7;
		sim.tenants->demand = 8;
		run(60 * SECOND);
		assert_at_most("demand over scarce capacity", 8 / (0.7 * spread_of(0)), 1);
	}
}

/* Counts how often a tenant grows after it has shrunk, in the 40 periods that follow the first 10. */
static int count_swings(int threads, int seed, int on, int period, double base)
{
	bool has_shrunk = false;
	int swings = 0;
	double peak;

	start(threads, 1, seed, on + base, period);
	peak = 0.5 * pow(threads, uniform());
	while (sim.round < 50 * period) {
		int before = spread_of(0);

		sim.tenants->demand = sim.round % period < on ? peak : base * peak;
		run_round();
		if (spread_of(0) == before || sim.round < 10 * period)
			continue;
		swings += has_shrunk && spread_of(0) > before;
		has_shrunk = spread_of(0) < before;
	}
	return swings;
}

static void bursts_do_not_resize_with_each_period(void **state)
{
	/* In rounds: the burst, and the gap after it. */
	static const int cycles[][2] = { { 1, 1 },  { 1, 7 },  { 2, 2 },   { 2, 18 }, { 4, 4 },
					 { 4, 28 }, { 8, 32 }, { 20, 20 }, { 36, 4 }, { 80, 32 } };
	double all_swings = 0, periods = 0;

	for (int seed = 0; seed < 16 * seeds; seed++) {
		int threads = threads_for(seed);

		for (size_t i = 0; i < 2 * ARRAY_SIZE(cycles); i++) {
			int on = cycles[i / 2][0], period = on + cycles[i / 2][1];
			int swings = count_swings(threads, seed, on, period, i & 1 ? 0.25 : 0);

			assert_at_most("swings in 40 periods", swings, 6);
			all_swings += swings;
			periods += 40;
		}
	}
	assert_at_most("swings for each period", all_swings / periods, 0.005);
}

/* Returns the demand of the heaviest tenant. */
static double shuffle_zipf(double exponent, double mean)
{
	double sum = 0;

	for (int i = 0; i < sim.count; i++) {
		int other = uniform() * (i + 1);

		sim.tenants[i].demand = sim.tenants[other].demand;
		sim.tenants[other].demand = pow(i + 1, -exponent);
		sum += sim.tenants[other].demand;
	}
	for (struct tenant *t = sim.tenants; t < sim.tenants + sim.count; t++)
		t->demand *= mean * sim.threads / sum;
	return mean * sim.threads / sum;
}

static void check_zipf(int threads, double exponent, double mean, int seed)
{
	struct balance balance;
	double heaviest;

	start(threads, TENANTS, seed, exponent, mean);
	shuffle_zipf(exponent, mean);
	run(30 * SECOND);
	heaviest = shuffle_zipf(exponent, mean);
	run(180 * SECOND);
	balance = settled_balance();
	/* A wide tenant puts about half a thread of load on each, which is too much for a lower mean. */
	if (mean >= 0.5 || (mean >= 0.4 && heaviest <= 1.5)) {
		assert_at_most("busiest thread over the mean", balance.highest / mean - 1, 0.2);
		assert_at_most("idlest thread under the mean", 1 - balance.lowest / mean, 0.2);
	} else {
		assert_at_most("busiest thread of a light machine", balance.highest, 0.85);
	}
	assert_at_most("changes among 10,000 in 30 settled seconds", run(30 * SECOND),
		       2 + threads / 4.0);
}

static void zipf_loads_balance_and_then_rest(void **state)
{
	static const double means[] = { 0.1, 0.25, 0.35, 0.4, 0.5, 0.6, 0.7, 0.8 };

	check_zipf(256, 1.3, 0.8, 0);
	check_zipf(128, 1.1, 0.2, 1);
	check_zipf(61, 1.05, 0.5, 1);
	check_zipf(32, 0.8, 0.4, 0);
	check_zipf(7, 1.3, 0.6, 1);
	check_zipf(2, 1.2, 0.7, 0);
	for (int seed = 2; seed < 2 + 8 * (seeds - 1); seed++) {
		uint64_t random = seed, pick = test_random(&random);

		check_zipf(thread_counts[pick % 8], 0.8 + 0.1 * (pick / 64 % 6),
			   means[pick / 8 % 8], seed);
	}
}

static void nothing_moves_on_a_very_light_machine(void **state)
{
	for (int seed = 0; seed < 16 * seeds; seed++) {
		int threads = threads_for(seed);

		start(threads, 500, seed, 1, 0);
		shuffle_zipf(1, fmin(0.1, 2.0 / threads));
		assert_int_equal(run(60 * SECOND), 0);
	}
}

static void bursts_do_not_keep_moving_their_neighbours(void **state)
{
	for (int seed = 0; seed < 4 * seeds; seed++) {
		int period = (1 + seed % 8) * SECOND, changes = 0;

		start(16, 300, seed, period, 0);
		shuffle_zipf(0.8, 0.45);
		while (sim.round < 300 * SECOND) {
			sim.tenants->demand = sim.round % period < period / 2 ? 3 : 0;
			changes += run(1) * (sim.round > 180 * SECOND);
		}
		assert_at_most("changes among 300 in two minutes of bursts", changes, 20);
	}
}

static void two_busy_tenants_part_while_other_threads_idle(void **state)
{
	static const double demands[] = { 0.3, 0.45, 0.7, 1, 3 };

	for (int seed = 0; seed < 16 * seeds; seed++) {
		int threads = threads_for(seed);

		for (size_t i = 0; i < ARRAY_SIZE(demands); i++) {
			/* Tenants that spread need room to keep apart. */
			if (demands[i] > 0.5 && 4 * demands[i] + 4 > threads)
				continue;
			start(threads, 2, seed, demands[i], 0);
			for (struct tenant *t = sim.tenants; t < sim.tenants + sim.count; t++) {
				place(t, 0, 1);
				t->demand = demands[i];
			}
			run(40 * SECOND);
			assert_at_most("busiest thread of a pair", settled_balance().highest,
				       demands[i] < 0.5 ? 0.5 : 0.65);
		}
	}
}

static void load_of_0_7_stays_on_two_or_three_threads(void **state)
{
	for (int seed = 0; seed < 40 * seeds; seed++) {
		start(32, 1, seed, 0.7, 0);
		sim.noise = 0;
		while (sim.round < 300 * SECOND) {
			/* Even seeds hold each reading for a long time. */
			if (seed & 1 || sim.round % (20 * SECOND) == 0)
				sim.tenants->demand = 0.55 + 0.45 * uniform();
			run_round();
			if (sim.round >= SECOND)
				assert_in_range(spread_of(0), 2, 3);
		}
	}
}

static void idle_tenant_goes_home_by_halves(void **state)
{
	for (int spread = 2; spread <= 256; spread++) {
		start(256, 1, 0, spread, 0);
		sim.tenants->demand = spread;
		sim.most = spread;
		run(20 * SECOND);
		assert_int_equal(spread_of(0), spread);
		sim.tenants->demand = 0;
		while (sim.tenants->tracked && sim.round < 60 * SECOND) {
			int before = spread_of(0);

			run_round();
			assert_in_range(spread_of(0), (before + 1) / 2, before);
		}
		assert_int_equal(spread_of(0), 1);
		assert_at_most("seconds to go home", 1.0 * sim.round / SECOND - 20, 13);
	}
}

static void spike_or_light_tenant_never_spreads_or_moves(void **state)
{
	for (int seed = 0; seed < 16 * seeds; seed++) {
		int threads = threads_for(seed);

		start(threads, 3, seed, 0, 0);
		/* All three share a thread, which the first keeps nearly hot. */
		for (struct tenant *t = sim.tenants; t < sim.tenants + sim.count; t++)
			place(t, 0, 1);
		sim.tenants[0].demand = 0.4;
		sim.tenants[1].demand = 0.02;
		while (sim.round < 120 * SECOND) {
			sim.tenants[2].demand = sim.round % (30 * SECOND) == 20 * SECOND ? 0.4 : 0;
			run_round();
		}
		assert_int_equal(sim.tenants[1].changes + sim.tenants[2].changes, 0);

		/* Three quarters of a second at full load, as the first thing that it does. */
		start(threads, 1, seed, 1, 0);
		sim.tenants->demand = 1;
		assert_int_equal(run(3), 0);
		sim.tenants->demand = 0.01;
		assert_int_equal(run(60 * SECOND), 0);
	}
}

static void cap_binds_at_once(void **state)
{
	for (int seed = 0; seed < 16 * seeds; seed++) {
		int threads = threads_for(seed);

		start(threads, 5, seed, 0, 0);
		for (int i = 0; i < 40; i++) {
			sim.most = 1 + uniform() * threads;
			sim.tenants[i % 5].demand = threads * pow(uniform(), 4);
			run(1 + uniform() * 10 * SECOND); /* step() asserts the cap */
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(spread_follows_steps_and_then_rests),
		cmocka_unit_test(tenant_that_wants_40_threads_has_them_in_seconds),
		cmocka_unit_test(tenant_grows_on_an_oversubscribed_machine),
		cmocka_unit_test(bursts_do_not_resize_with_each_period),
		cmocka_unit_test(two_busy_tenants_part_while_other_threads_idle),
		cmocka_unit_test(load_of_0_7_stays_on_two_or_three_threads),
		cmocka_unit_test(idle_tenant_goes_home_by_halves),
		cmocka_unit_test(spike_or_light_tenant_never_spreads_or_moves),
		cmocka_unit_test(cap_binds_at_once),
		cmocka_unit_test(nothing_moves_on_a_very_light_machine),
		cmocka_unit_test(bursts_do_not_keep_moving_their_neighbours),
		cmocka_unit_test(zipf_loads_balance_and_then_rest),
	};
	const char *more = getenv("PLACEMENT_SEEDS");
	int failed;

	if (more)
		seeds = max(atoi(more), 1);
	failed = cmocka_run_group_tests(tests, NULL, NULL);
	for (struct figure *f = figures; more && f->what; f++) {
		printf("%s: worst %g; %d of %d failed\n", f->what, f->worst, f->failures, f->count);
		failed |= f->failures > 0;
	}
	return failed;
}
