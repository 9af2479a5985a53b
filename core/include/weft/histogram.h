/*
 * A histogram of 64-bit values in constant memory (58 KiB), whose percentiles are within 0.4% of
 * the exact ones. Each power of two is cut into 128 equal buckets.
 *
 * All zeroes is an empty histogram. One belongs to one thread; merge them to combine threads.
 */
#ifndef WEFT_HISTOGRAM_H
#define WEFT_HISTOGRAM_H

#include <stdint.h>

#define WEFT_HISTOGRAM_BITS 7
#define WEFT_HISTOGRAM_BUCKETS ((64 - WEFT_HISTOGRAM_BITS + 1) << WEFT_HISTOGRAM_BITS)

/* @min and @max are exact, and 0 while @count is. */
struct weft_histogram {
	uint64_t count, min, max;
	double sum, squares;
	uint64_t buckets[WEFT_HISTOGRAM_BUCKETS];
};

static inline void weft_histogram_add(struct weft_histogram *histogram, uint64_t value)
{
	int shift = 63 - WEFT_HISTOGRAM_BITS - __builtin_clzll(value | 1 << WEFT_HISTOGRAM_BITS);

	histogram->buckets[((uint64_t)shift << WEFT_HISTOGRAM_BITS) + (value >> shift)]++;
	if (!histogram->count++ || value < histogram->min)
		histogram->min = value;
	if (value > histogram->max)
		histogram->max = value;
	histogram->sum += (double)value;
	histogram->squares += (double)value * (double)value;
}

void weft_histogram_merge(struct weft_histogram *into, const struct weft_histogram *from);

/* These three give 0 for an empty histogram. */

/** weft_histogram_percentile() - the least value that @percent of all values do not exceed */
uint64_t weft_histogram_percentile(const struct weft_histogram *histogram, double percent);
double weft_histogram_mean(const struct weft_histogram *histogram);
double weft_histogram_stddev(const struct weft_histogram *histogram);

#endif
