/* Lists of bindings, and the `env` object that is made of one. */
#include "workers/binding.h"

#include <errno.h>

/* @text has the name, then the config, then zeroes up to the next binding. */
struct binding {
	const struct binding_type *type;
	size_t name_len, config_len;
	char text[];
};

static size_t size_of(const struct binding *binding)
{
	size_t align = _Alignof(struct binding);

	return sizeof(*binding) + (binding->name_len + binding->config_len + align) / align * align;
}

static const struct binding *binding_at(const struct weft_buf *list, size_t offset)
{
	return (const struct binding *)(list->data + offset);
}

static struct weft_str config_of(const struct binding *binding)
{
	return (struct weft_str){ binding->text + binding->name_len, binding->config_len };
}

int bindings_add(struct weft_buf *list, const struct binding_type *type, struct weft_str name,
		 struct weft_str config)
{
	struct binding head = { type, name.len, config.len };
	size_t size = size_of(&head);
	char *room = weft_buf_reserve(list, size);

	if (!room)
		return -ENOMEM;
	memset(room, 0, size);
	room = mempcpy(room, &head, sizeof(head));
	room = mempcpy(room, name.data, name.len);
	memcpy(room, config.data, config.len);
	list->len += size;
	return 0;
}

bool bindings_next(const struct weft_buf *list, size_t *at, struct weft_str *name,
		   struct weft_str *config)
{
	const struct binding *binding;

	if (*at >= list->len)
		return false;
	binding = binding_at(list, *at);
	*name = (struct weft_str){ binding->text, binding->name_len };
	*config = config_of(binding);
	*at += size_of(binding);
	return true;
}

const struct binding_type *bindings_type_at(const struct weft_buf *list, size_t at)
{
	return binding_at(list, at)->type;
}

bool bindings_have(const struct weft_buf *list, struct weft_str name)
{
	struct weft_str found, config;

	for (size_t at = 0; bindings_next(list, &at, &found, &config);) {
		if (weft_str_equal(found, name))
			return true;
	}
	return false;
}

static JSValue make_value(JSContext *ctx, const void *opaque)
{
	const struct binding *binding = opaque;

	return binding->type->make(ctx, config_of(binding));
}

static int define(JSContext *ctx, JSValueConst env, const struct binding *binding)
{
	JSAtom key = JS_NewAtomLen(ctx, binding->text, binding->name_len);
	int result;

	if (key == JS_ATOM_NULL)
		return -1;
	result = JS_DefineLazyProperty(ctx, env, key, make_value, binding, JS_PROP_C_W_E);
	JS_FreeAtom(ctx, key);
	return result;
}

int bindings_define(JSContext *ctx, JSValueConst env, const struct weft_buf *list)
{
	for (size_t at = 0; at < list->len; at += size_of(binding_at(list, at))) {
		if (define(ctx, env, binding_at(list, at)) < 0)
			return -1;
	}
	return 0;
}
