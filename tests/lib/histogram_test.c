#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <weft/histogram.h>

#include "test.h"

#define COUNT 100000

static struct weft_histogram whole, halves[2];

static int compare(const void *a, const void *b)
{
	return (*(uint64_t *)a > *(uint64_t *)b) - (*(uint64_t *)a < *(uint64_t *)b);
}

static void percentiles_are_within_0_4_percent_of_exact_ones(void **state)
{
	static uint64_t values[COUNT];
	uint64_t seed = 3;

	/* Every magnitude; a narrow band; and a fast mode with a rare slow one. */
	for (int shape = 0; shape < 3; shape++) {
		memset(&whole, 0, sizeof(whole));
		for (size_t i = 0; i < COUNT; i++) {
			uint64_t r = test_random(&seed);
			uint64_t choices[] = { r >> r % 64, 1048576 + r % 9000,
					       i % 500 ? 40000 + r % 20000 :
							 1000000000 + r % 1000 };

			values[i] = choices[shape];
			weft_histogram_add(&whole, values[i]);
		}
		qsort(values, COUNT, sizeof(*values), compare);
		for (size_t rank = 10; rank <= COUNT; rank += 10) {
			double exact = values[rank - 1];
			double got = weft_histogram_percentile(&whole, 100.0 * rank / COUNT);

			assert_true(fabs(got - exact) <= exact * 0.004);
		}
		assert_int_equal(weft_histogram_percentile(&whole, 0), values[0]);
		assert_int_equal(weft_histogram_percentile(&whole, 100), values[COUNT - 1]);
	}
}

static void merged_halves_equal_the_whole(void **state)
{
	static struct weft_histogram merged;

	memset(&whole, 0, sizeof(whole));
	for (uint64_t value = 1; value <= 99; value++) {
		weft_histogram_add(&whole, value);
		weft_histogram_add(&halves[value % 2], value);
	}
	weft_histogram_merge(&merged, &halves[0]);
	weft_histogram_merge(&merged, &halves[1]);
	assert_memory_equal(&merged, &whole, sizeof(whole));
	assert_int_equal(weft_histogram_percentile(&merged, 50), 50);
	assert_float_equal(weft_histogram_mean(&merged), 50, 1e-6);
	assert_float_equal(weft_histogram_stddev(&merged), sqrt(825), 1e-4);
}

static void empty_and_extreme_values_are_defined(void **state)
{
	memset(&whole, 0, sizeof(whole));
	assert_int_equal(weft_histogram_percentile(&whole, 99), 0);
	assert_true(weft_histogram_mean(&whole) == 0 && weft_histogram_stddev(&whole) == 0);
	weft_histogram_add(&whole, 0);
	weft_histogram_add(&whole, UINT64_MAX);
	assert_int_equal(weft_histogram_percentile(&whole, 50), 0);
	assert_int_equal(weft_histogram_percentile(&whole, 51), UINT64_MAX);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(percentiles_are_within_0_4_percent_of_exact_ones),
		cmocka_unit_test(merged_halves_equal_the_whole),
		cmocka_unit_test(empty_and_extreme_values_are_defined),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
