/* Any text is refused with a cause, or is a cron expression that can be matched against any minute. */
#include "host/config/cron.h"
#include "fuzz.h"

static void fuzz(struct weft_str input)
{
	WEFT_AUTO_BUF struct weft_buf why = { 0 };
	struct cron cron;

	if (!cron_parse(&cron, input, &why)) {
		assert(why.len);
		return;
	}
	assert(!why.len && weft_str_equal(weft_str_of(cron.text), input));
	assert(cron.values[CRON_MINUTE] && !(cron.values[CRON_MINUTE] >> 60));
	assert(cron.values[CRON_WEEKDAY] && !(cron.values[CRON_WEEKDAY] & ~0xfe));
	for (int64_t day = 20000; day < 20062; day++)
		cron_matches(&cron, day * 24 * 60);
}
