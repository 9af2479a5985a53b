/* Making and freeing a tenant. */
#include <ctype.h>
#include <stdlib.h>

#include "host/host.h"
#include "host/site.h"

static void tenant_destroy(void *object)
{
	struct tenant *tenant = object;

	for (unsigned int i = 0; i < tenant->host->threads; i++)
		site_free(tenant->sites[i]);
	shared_put(tenant->settings);
	shared_put(tenant->code);
	shared_put(tenant->watched);
	weft_buf_free(&tenant->trail);
	free((char *)tenant->source.name);
	free(tenant);
}

struct tenant *tenant_new(struct host *host, const char *stem, struct settings *settings)
{
	size_t size = sizeof(struct tenant) + host->threads * sizeof(struct site *);
	const char *slash = strrchr(stem, '/'), *name = slash ? slash + 1 : stem;
	const char *suffix = strrchr(name, '.');
	size_t len = suffix && suffix != name ? (size_t)(suffix - name) : strlen(name);
	struct tenant *tenant;

	if (posix_memalign((void **)&tenant, _Alignof(struct tenant), size))
		return NULL;
	memset(tenant, 0, size);
	shared_init(&tenant->shared, tenant_destroy);
	for (size_t i = 0; i < min(len, (size_t)MAX_TENANT_NAME); i++)
		tenant->name[i] = (char)tolower((unsigned char)name[i]);
	tenant->host = host;
	tenant->settings = shared_get(settings);
	tenant->home = host->next_home++ % host->threads;
	tenant->spread = 1;
	if (host->file)
		tenant->spread = min(settings->limits.spread ?: host->threads, host->threads);
	tenant->source =
		(struct code_source){ host->root_fd, host->root, strdup(stem), host->file };
	if (tenant->source.name)
		return tenant;
	shared_put(tenant);
	return NULL;
}
