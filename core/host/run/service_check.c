/* Finding the service bindings that would fail, for `weft check`. */
#include "host/run/service_check.h"

#include <json-c/json.h>

#include "host/config/callers.h"
#include "lib/log.h"
#include "workers/binding.h"
#include "workers/services/service.h"

static void explain(const struct roster *roster, const struct deployment *caller,
		    const char *service, struct weft_buf *why)
{
	const struct deployment *target = roster_find(roster, service);

	if (!target)
		callers_explain_absence(why, weft_str_of(service), caller->source.alone);
	else if (!callers_include(&target->settings->callers, caller->name))
		callers_explain_refusal(why, target->name, caller->name);
}

static bool report(const struct roster *roster, const struct deployment *deployment,
		   struct weft_str config)
{
	WEFT_AUTO_BUF struct weft_buf why = { 0 };
	struct json_object *entry = json_tokener_parse(config.data);
	const char *name = json_object_get_string(json_object_object_get(entry, "binding"));
	const char *service = json_object_get_string(json_object_object_get(entry, "service"));

	if (service && !service_is_self(deployment, deployment->watched, weft_str_of(service)))
		explain(roster, deployment, service, &why);
	if (why.len)
		log_printf(LOG_LEVEL_ERROR, deployment->name,
			   "%s: the service binding '%s' cannot be used: %.*s",
			   deployment->source.alone ? deployment->watched->shown : deployment->name,
			   name, (int)why.len, why.data);
	json_object_put(entry);
	return why.len;
}

size_t services_check(const struct roster *roster, const struct deployment *deployment)
{
	const struct code *code = deployment->watched;
	struct weft_str name, config;
	size_t count = 0, at = 0;

	while (code && at < code->bindings.len) {
		const char *field = bindings_type_at(&code->bindings, at)->field;

		bindings_next(&code->bindings, &at, &name, &config);
		if (field && !strcmp(field, SERVICE_FIELD))
			count += report(roster, deployment, config);
	}
	return count;
}
