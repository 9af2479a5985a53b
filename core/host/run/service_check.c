/* Finding the bindings to other tenants that would fail, for `weft check`. */
#include "host/run/service_check.h"

#include <json-c/json.h>

#include "host/config/callers.h"
#include "lib/log.h"
#include "workers/binding.h"
#include "workers/objects/classes.h"
#include "workers/services/service.h"

static void explain(const struct roster *roster, const struct deployment *caller,
		    const char *service, const char *class_name, struct weft_buf *why)
{
	struct object_address address = { .class_name = weft_str_of(class_name ?: "") };
	const struct deployment *target = roster_find(roster, service);
	struct object_class class;

	if (!target)
		callers_explain_absence(why, weft_str_of(service), caller->source.alone);
	else if (!callers_include(&target->settings->callers, caller->name))
		callers_explain_refusal(why, target->name, caller->name);
	else if (class_name && target->watched && !target->watched->status &&
		 !object_class_find(&target->watched->classes, &address, &class))
		weft_buf_printf(why, "'%s' declares no Durable Object class '%s'", target->name,
				class_name);
}

static const char *text_of(struct json_object *entry, const char *key)
{
	return json_object_get_string(json_object_object_get(entry, key));
}

static bool report(const struct roster *roster, const struct deployment *deployment,
		   struct weft_str config)
{
	WEFT_AUTO_BUF struct weft_buf why = { 0 };
	struct json_object *entry = json_tokener_parse(config.data);
	const char *class_name = text_of(entry, "class_name");
	const char *name = text_of(entry, class_name ? "name" : "binding");
	const char *service = text_of(entry, class_name ? "script_name" : "service");

	if (service && *service &&
	    !service_is_self(deployment, deployment->watched, weft_str_of(service)))
		explain(roster, deployment, service, class_name, &why);
	if (why.len)
		log_printf(LOG_LEVEL_ERROR, deployment->name,
			   "%s: the %s binding '%s' cannot be used: %.*s",
			   deployment->source.alone ? deployment->watched->shown : deployment->name,
			   class_name ? "Durable Object" : "service", name, (int)why.len, why.data);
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
		if (field && (!strcmp(field, SERVICE_FIELD) || !strcmp(field, OBJECT_FIELD)))
			count += report(roster, deployment, config);
	}
	return count;
}
