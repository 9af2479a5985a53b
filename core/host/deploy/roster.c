/* The list of deployments, which never changes once it is made. */
#include <stdlib.h>

#include "host/deploy/deployment.h"

static void free_deployments(struct deployment **deployments, size_t count)
{
	for (size_t i = 0; i < count; i++)
		ref_put(deployments[i]);
	free(deployments);
}

static void roster_destroy(void *object)
{
	struct roster *roster = object;

	free_deployments(roster->deployments, roster->count);
	free(roster);
}

struct roster *roster_new(struct weft_buf *deployments)
{
	struct roster *roster = deployments->failed ? NULL : malloc(sizeof(*roster));
	struct deployment **array = (struct deployment **)deployments->data;
	size_t count = deployments->len / sizeof(struct deployment *);

	if (!roster) {
		free_deployments(array, count);
		return NULL;
	}
	*roster = (struct roster){ .deployments = array, .count = count };
	ref_init(&roster->ref, roster_destroy);
	return roster;
}

static int compare_name_with_deployment(const void *name, const void *deployment)
{
	return strcasecmp(name, (*(struct deployment *const *)deployment)->name);
}

struct deployment *roster_find(const struct roster *roster, const char *name)
{
	struct deployment **found = NULL;

	if (roster && roster->count)
		found = bsearch(name, roster->deployments, roster->count,
				sizeof(struct deployment *), compare_name_with_deployment);
	return found ? *found : NULL;
}
