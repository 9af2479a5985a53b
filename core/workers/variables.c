/* Variables: bindings whose value is a string, or any JSON. */
#include "workers/variables.h"

#include <errno.h>

#include "workers/binding.h"

BINDING_TYPE(variable);

static JSValue parse_json(JSContext *ctx, struct weft_str json)
{
	return JS_ParseJSON(ctx, json.data, json.len, "vars");
}

/* No option and no field of its own leads to it, so it is not registered. */
static const struct binding_type json_variable = { .make = parse_json };

int variables_add_text(struct weft_buf *list, const char *name, struct weft_str text)
{
	return bindings_add(list, &variable, weft_str_of(name), text);
}

int variables_add_json(struct weft_buf *list, const char *name, struct weft_str json)
{
	return bindings_add(list, &json_variable, weft_str_of(name), json);
}

bool variables_have_type(const struct binding_type *type)
{
	return type == &variable || type == &json_variable;
}

static int parse_variable(void *list, const char *text, struct weft_buf *why)
{
	const char *equals = strchr(text, '=');

	if (!equals || equals == text) {
		weft_buf_puts(why, "expected KEY=VALUE");
		return -EINVAL;
	}
	return bindings_add(list, &variable, (struct weft_str){ text, equals - text },
			    weft_str_of(equals + 1));
}

static const struct binding_type variable = {
	.option = {
		.name = "env",
		.value = "K=V",
		.help = "a variable in the handler's env; may be repeated",
		.parse = parse_variable,
	},
	.make = js_from_utf8,
};
