/* The names of outcomes, as operators see them. */
#include "host/run/outcome.h"

const char *outcome_name(enum outcome outcome)
{
	static const char *const names[OUTCOMES] = {
		[OUTCOME_PENDING] = "pending",	       [OUTCOME_OK] = "ok",
		[OUTCOME_EXCEPTION] = "exception",     [OUTCOME_STUCK] = "stuck",
		[OUTCOME_CANCELLED] = "cancelled",     [OUTCOME_OVER_CPU] = "over_cpu",
		[OUTCOME_OVER_MEMORY] = "over_memory", [OUTCOME_OVER_WALL] = "over_wall",
		[OUTCOME_OVERLOADED] = "overloaded",   [OUTCOME_UNAVAILABLE] = "unavailable",
		[OUTCOME_BROKEN] = "broken",	       [OUTCOME_NO_TENANT] = "no_tenant",
	};

	return names[outcome];
}
