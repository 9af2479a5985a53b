/* Merges histograms, and reads percentiles and other statistics from them. */
#include <math.h>
#include <weft/histogram.h>

#include "lib/compiler.h"

/* 99.9% of 1,000 comes out a little over 999 in binary, which must not round up to 1,000. */
#define RANK_SLACK 1e-12

void weft_histogram_merge(struct weft_histogram *into, const struct weft_histogram *from)
{
	if (!from->count)
		return;
	into->min = into->count ? min(into->min, from->min) : from->min;
	into->max = max(into->max, from->max);
	into->count += from->count;
	into->sum += from->sum;
	into->squares += from->squares;
	for (size_t i = 0; i < WEFT_HISTOGRAM_BUCKETS; i++)
		into->buckets[i] += from->buckets[i];
}

static uint64_t middle_of(size_t bucket)
{
	size_t shift = max(bucket >> WEFT_HISTOGRAM_BITS, (size_t)1) - 1;

	return ((bucket - (shift << WEFT_HISTOGRAM_BITS)) << shift) + (UINT64_C(1) << shift) / 2;
}

uint64_t weft_histogram_percentile(const struct weft_histogram *histogram, double percent)
{
	double rank = ceil(percent / 100 * (double)histogram->count * (1 - RANK_SLACK));
	uint64_t seen = histogram->buckets[0], value;
	size_t bucket = 0;

	if (rank >= (double)histogram->count)
		return histogram->max;
	if (rank <= 1)
		return histogram->min;
	while ((double)seen < rank)
		seen += histogram->buckets[++bucket];
	value = max(middle_of(bucket), histogram->min);
	return min(value, histogram->max);
}

double weft_histogram_mean(const struct weft_histogram *histogram)
{
	return histogram->count ? histogram->sum / (double)histogram->count : 0;
}

double weft_histogram_stddev(const struct weft_histogram *histogram)
{
	double spread = histogram->squares - histogram->sum * weft_histogram_mean(histogram);

	return histogram->count > 1 && spread > 0 ? sqrt(spread / (double)(histogram->count - 1)) :
						    0;
}
