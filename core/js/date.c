/* Gives the engine's Date its parser and its local time. */
#include "js/bind.h"
#include "js/date_parse.h"
#include "js/zones.h"
#include "lib/civil.h"

static int local_offset(int64_t time, bool is_local)
{
	const struct tz_rules *rules = js_local_rules();
	int64_t seconds = floor_divide(time, 1000);

	if (!rules)
		return 0;
	return is_local ? tz_offset_of_local(rules, seconds) : tz_clock_at(rules, seconds)->offset;
}

static int set_hooks(JSContext *ctx)
{
	static const JSDateHooks hooks = { .parse = js_date_parse, .local_offset = local_offset };

	JS_SetDateHooks(JS_GetRuntime(ctx), &hooks);
	return 0;
}

JS_GLOBAL("Date", JS_IN_ALL, .setup = set_hooks);
