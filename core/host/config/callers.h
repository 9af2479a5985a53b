/* The tenants whose service bindings may reach one tenant. These are pure functions. */
#ifndef WEFT_HOST_CONFIG_CALLERS_H
#define WEFT_HOST_CONFIG_CALLERS_H

#include "host/config/config.h"

#define CALLERS_KEY "callers"

/** callers_parse() - for &weft_option.parse: add the names in @text to @list, a &struct weft_buf */
int callers_parse(void *list, const char *text, struct weft_buf *why);

/** callers_sort() - make @list ready for callers_include() */
void callers_sort(struct weft_buf *list);

bool callers_include(const struct weft_buf *list, const char *tenant);

/* These append why a call cannot be made, and what to do about it. */
void callers_explain_refusal(struct weft_buf *out, const char *target, const char *caller);
void callers_explain_absence(struct weft_buf *out, struct weft_str target, bool alone);

#endif
