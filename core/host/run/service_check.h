/* Which tenant a service binding names, and whether it may reach that one. */
#ifndef WEFT_HOST_RUN_SERVICE_CHECK_H
#define WEFT_HOST_RUN_SERVICE_CHECK_H

#include "host/deploy/deployment.h"

/** service_is_self() - @service is the name of @deployment, or the one in the config of its @code */
static inline bool service_is_self(const struct deployment *deployment, const struct code *code,
				   struct weft_str service)
{
	return weft_str_iequal(service, weft_str_of(deployment->name)) ||
	       (code->name && weft_str_iequal(service, weft_str_of(code->name)));
}

/**
 * services_check() - log an error for each service binding of @deployment that cannot be used
 *
 * It looks at the latest build, whether that has loaded or not.
 *
 * Context: the control thread.
 * Return: how many there are.
 */
size_t services_check(const struct roster *roster, const struct deployment *deployment);

#endif
