#include "host/front/affinity.h"
#include "test.h"

#define THREADS 8

static const char tenants[64];

/* Tenant n lives on thread n. Return: the thread that the connection is on afterwards. */
static int ask(struct affinity *affinity, int here, unsigned int tenant)
{
	struct placement placement = { tenant % THREADS, 1 };
	int wanted = affinity_note(affinity, &tenants[tenant], placement, THREADS);

	return wanted == AFFINITY_STAY ? here : wanted;
}

static void assert_path(const char *asked, const char *expected)
{
	struct affinity affinity = { .ticket = 2 * THREADS + 7 };
	char path[64] = "";
	int here = 7;

	for (size_t i = 0; asked[i]; i++) {
		here = ask(&affinity, here, asked[i] - '0');
		path[i] = (char)('0' + here);
	}
	assert_string_equal(path, expected);
}

static void connection_follows_its_first_tenant_at_once(void **state)
{
	assert_path("3333", "3333");
}

static void connection_that_mixes_tenants_goes_back_to_where_it_was_dealt(void **state)
{
	assert_path("31425314", "37777777");
}

static void odd_request_for_another_tenant_moves_nothing(void **state)
{
	assert_path("33333333133333233333", "33333333333333333333");
}

static void connection_that_turns_to_another_tenant_follows_that(void **state)
{
	assert_path("3333333333333333555555555555", "3333333333333333333777777755");
}

static void random_mixes_seldom_move(void **state)
{
	for (unsigned int kinds = 2; kinds <= 64; kinds *= 2) {
		struct affinity affinity = { .ticket = 7 };
		uint64_t seed = kinds;
		int here = 7, moves = 0;

		for (int i = 0; i < 100000; i++) {
			int next = ask(&affinity, here, test_random(&seed) % kinds);

			moves += next != here;
			here = next;
		}
		assert_in_range(moves, 0, kinds == 2 ? 1000 : 20);
	}
}

static void consecutive_connections_share_a_tenants_threads_evenly(void **state)
{
	for (uint16_t home = 0; home < THREADS; home++) {
		for (uint16_t spread = 1; spread <= THREADS; spread++) {
			unsigned int counts[THREADS] = { 0 };

			for (uint32_t ticket = 5; ticket < 5 + 3U * spread; ticket++)
				counts[affinity_share(ticket, (struct placement){ home, spread },
						      THREADS)]++;
			for (unsigned int i = 0; i < THREADS; i++)
				assert_int_equal(counts[(home + i) % THREADS], i < spread ? 3 : 0);
		}
	}
}

static void tenant_on_every_thread_moves_no_connection(void **state)
{
	for (uint32_t ticket = 0; ticket < 3 * THREADS; ticket++)
		assert_int_equal(affinity_share(ticket, (struct placement){ 3, THREADS }, THREADS),
				 ticket % THREADS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(connection_follows_its_first_tenant_at_once),
		cmocka_unit_test(connection_that_mixes_tenants_goes_back_to_where_it_was_dealt),
		cmocka_unit_test(odd_request_for_another_tenant_moves_nothing),
		cmocka_unit_test(connection_that_turns_to_another_tenant_follows_that),
		cmocka_unit_test(random_mixes_seldom_move),
		cmocka_unit_test(consecutive_connections_share_a_tenants_threads_evenly),
		cmocka_unit_test(tenant_on_every_thread_moves_no_connection),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
