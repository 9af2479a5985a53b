/* A list of callers is a sorted array of names, each in a field of one size. */
#include "host/config/callers.h"

#include <errno.h>
#include <stdlib.h>

#define SEPARATORS ", \t"
#define FIELD_SIZE (MAX_TENANT_NAME + 1)

int callers_parse(void *field, const char *text, struct weft_buf *why)
{
	struct weft_buf *list = field;

	while (*(text += strspn(text, SEPARATORS))) {
		struct weft_str name = { text, strcspn(text, SEPARATORS) };
		char entry[FIELD_SIZE] = { 0 };

		if (!is_tenant_name(name)) {
			weft_buf_puts(why, "expected names of tenants, such as shop, billing");
			return -EINVAL;
		}
		memcpy(entry, name.data, name.len);
		weft_buf_add(list, entry, sizeof(entry));
		text += name.len;
	}
	return list->failed ? -ENOMEM : 0;
}

static int compare_names(const void *a, const void *b)
{
	return strcasecmp(a, b);
}

void callers_sort(struct weft_buf *list)
{
	if (list->len)
		qsort(list->data, list->len / FIELD_SIZE, FIELD_SIZE, compare_names);
}

bool callers_include(const struct weft_buf *list, const char *tenant)
{
	return list->len &&
	       bsearch(tenant, list->data, list->len / FIELD_SIZE, FIELD_SIZE, compare_names);
}

void callers_explain_refusal(struct weft_buf *out, const char *target, const char *caller)
{
	weft_buf_printf(out,
			"the tenant '%s' takes no calls from '%s'; add \"" CALLERS_KEY
			" = %s\" under [%s] in " CONFIG_FILE,
			target, caller, caller, target);
}

void callers_explain_absence(struct weft_buf *out, struct weft_str target, bool alone)
{
	weft_buf_printf(out, "there is no tenant '%.*s'%s",
			(int)min(target.len, (size_t)MAX_HOST_NAME), target.data,
			alone ? "; to bind to another project, serve a folder that has both" : "");
}
