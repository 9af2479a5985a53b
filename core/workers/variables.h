/* Adding variables to a list of bindings, on any thread. Both return as bindings_add() does. */
#ifndef WEFT_WORKERS_VARIABLES_H
#define WEFT_WORKERS_VARIABLES_H

#include <weft/buf.h>

struct binding_type;

int variables_add_text(struct weft_buf *list, const char *name, struct weft_str text);

/** variables_add_json() - one whose value is what @json, which is valid, stands for */
int variables_add_json(struct weft_buf *list, const char *name, struct weft_str json);

/** variables_have_type() - whether a binding of @type is a variable, whose config is its text or JSON */
bool variables_have_type(const struct binding_type *type);

#endif
