/* Any lines, as a response's Cache-Control, Expires, Date and Age, give a bounded lifetime. */
#include "workers/cache/freshness.h"
#include "fuzz.h"
#include "host/config/ini.h"
#include "lib/compiler.h"

static void fuzz(struct weft_str input)
{
	static const char *const names[] = { "Cache-Control", "Expires", "Date", "Age" };
	struct weft_http_header headers[ARRAY_SIZE(names)];
	struct weft_http_response response = { .status = 200, .content.headers = headers };
	struct freshness freshness;

	for (size_t i = 0; i < ARRAY_SIZE(names) && input.len; i++, response.content.header_count++)
		headers[i] =
			(struct weft_http_header){ weft_str_of(names[i]), ini_take_line(&input) };
	freshness_judge(&freshness, &response, false, 1800000000);
	assert(freshness.left <= 1U << 31 && (freshness.storable || !freshness.left));
	freshness_withholds(&freshness, WEFT_STR("set-cookie"));
}
