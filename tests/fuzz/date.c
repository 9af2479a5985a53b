/* The input is a date, which must mean the same in Latin-1 and in UTF-16; and is also UTF-16. */
#include <math.h>

#include "fuzz.h"
#include "js/date_parse.h"

static void fuzz(struct weft_str input)
{
	uint16_t *wide = calloc(input.len + 1, sizeof(*wide));
	bool is_local[2];
	double times[2];

	for (size_t i = 0; i < input.len; i++)
		wide[i] = (uint8_t)input.data[i];
	times[0] = js_date_parse(input.data, input.len, false, &is_local[0]);
	times[1] = js_date_parse(wide, input.len, true, &is_local[1]);
	assert(isnan(times[0]) ? isnan(times[1]) : times[0] == times[1]);
	assert(is_local[0] == is_local[1]);
	js_date_parse(input.data, input.len / 2, true, &is_local[0]);
	free(wide);
}
