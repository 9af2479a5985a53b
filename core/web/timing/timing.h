/* A realm's clock, and what it learns of its agent's tasks. */
#ifndef WEFT_WEB_TIMING_H
#define WEFT_WEB_TIMING_H

#include <math.h>
#include <weft/clock.h>

#include "js/bind.h"

/** web_time() - a moment as milliseconds since the realm's time origin */
static inline double web_time(JSContext *ctx, uint64_t moment)
{
	return (double)(int64_t)(moment - js_realm(ctx)->settings.time_origin) / WEFT_MSEC;
}

static inline double web_now(JSContext *ctx)
{
	return web_time(ctx, weft_now());
}

/** web_deadline() - the moment @ms from now; anything past a century is a century */
static inline uint64_t web_deadline(double ms)
{
	return weft_now() + (uint64_t)(fmin(fmax(ms, 0), 3.2e12) * WEFT_MSEC);
}

/** web_long_task() - for &weft_agent_ops.long_task: tells each realm's PerformanceObservers */
void web_long_task(struct weft_agent *agent, const struct weft_task_report *report);

#endif
