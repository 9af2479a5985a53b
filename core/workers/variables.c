/* Variables: bindings whose value is a string. */
#include <errno.h>

#include "workers/binding.h"

BINDING_TYPE(variable);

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
