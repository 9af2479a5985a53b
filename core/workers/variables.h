/* Adding variables to a list of bindings, on any thread. Both return as bindings_add() does. */
#ifndef WEFT_WORKERS_VARIABLES_H
#define WEFT_WORKERS_VARIABLES_H

#include <weft/buf.h>

int variables_add_text(struct weft_buf *list, const char *name, struct weft_str text);

/** variables_add_json() - one whose value is what @json, which is valid, stands for */
int variables_add_json(struct weft_buf *list, const char *name, struct weft_str json);

#endif
