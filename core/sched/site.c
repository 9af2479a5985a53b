/* Origins and sites, and the agent cluster keys that come of them. */
#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <libpsl.h>
#include <stdio.h>
#include <weft/site.h>

#include "sched/internal.h"

static bool copy_lower(char *to, size_t size, const char *from)
{
	size_t len = strlen(from);

	if (!len || len >= size)
		return false;
	for (size_t i = 0; i <= len; i++)
		to[i] = (char)tolower((unsigned char)from[i]);
	return true;
}

static bool is_default_port(const char *scheme, int port)
{
	return (port == 80 && !strcmp(scheme, "http")) || (port == 443 && !strcmp(scheme, "https"));
}

int weft_origin_init(struct weft_origin *origin, const char *scheme, const char *host, int port)
{
	*origin = (struct weft_origin){ 0 };
	if (!copy_lower(origin->scheme, sizeof(origin->scheme), scheme) ||
	    !copy_lower(origin->host, sizeof(origin->host), host) || port > UINT16_MAX)
		return -EINVAL;
	origin->port = port < 0 || is_default_port(origin->scheme, port) ? -1 : port;
	return 0;
}

void weft_origin_init_opaque(struct weft_origin *origin)
{
	*origin = (struct weft_origin){ .opaque = weft_unique_number() };
}

static bool is_address(const char *host)
{
	struct in_addr address;

	return host[0] == '[' || inet_pton(AF_INET, host, &address) == 1;
}

/* A tail of @host, or all of it if it has no registrable domain. */
static const char *registrable_domain(const char *host)
{
	char name[WEFT_HOST_SIZE];
	const char *domain;
	size_t len = strlen(host);

	if (is_address(host))
		return host;
	/* The list has no trailing dots, but a site keeps its own. */
	snprintf(name, sizeof(name), "%.*s", (int)(len - (host[len - 1] == '.')), host);
	domain = psl_registrable_domain(psl_builtin(), name);
	return domain ? host + (domain - name) : host;
}

static char *make_key(const struct weft_origin *origin, const char *host, int port, char *key)
{
	if (origin->opaque)
		snprintf(key, WEFT_KEY_SIZE, "opaque:%" PRIu64, origin->opaque);
	else if (port < 0)
		snprintf(key, WEFT_KEY_SIZE, "%s://%s", origin->scheme, host);
	else
		snprintf(key, WEFT_KEY_SIZE, "%s://%s:%d", origin->scheme, host, port);
	return key;
}

char *weft_origin_key(const struct weft_origin *origin, char key[WEFT_KEY_SIZE])
{
	return make_key(origin, origin->host, origin->port, key);
}

char *weft_site_key(const struct weft_origin *origin, char key[WEFT_KEY_SIZE])
{
	return make_key(origin, origin->opaque ? "" : registrable_domain(origin->host), -1, key);
}

bool weft_same_origin(const struct weft_origin *a, const struct weft_origin *b)
{
	return a->opaque == b->opaque && a->port == b->port && !strcmp(a->scheme, b->scheme) &&
	       !strcmp(a->host, b->host);
}

bool weft_same_site(const struct weft_origin *a, const struct weft_origin *b)
{
	char key_a[WEFT_KEY_SIZE], key_b[WEFT_KEY_SIZE];

	return !strcmp(weft_site_key(a, key_a), weft_site_key(b, key_b));
}

bool weft_same_origin_domain(const struct weft_origin *a, const struct weft_origin *b)
{
	if (!a->domain[0] && !b->domain[0])
		return weft_same_origin(a, b);
	return !strcmp(a->scheme, b->scheme) && !strcmp(a->domain, b->domain);
}

static bool is_subdomain(const char *host, const char *parent)
{
	size_t len = strlen(host), parent_len = strlen(parent);

	return len > parent_len && host[len - parent_len - 1] == '.' &&
	       !strcmp(host + len - parent_len, parent);
}

bool weft_origin_is_trustworthy(const struct weft_origin *origin)
{
	const char *host = origin->host;

	if (!strcmp(origin->scheme, "https") || !strcmp(origin->scheme, "wss"))
		return true;
	if (is_address(host))
		return !strncmp(host, "127.", strlen("127.")) || !strcmp(host, "[::1]");
	return !strcmp(host, "localhost") || is_subdomain(host, "localhost");
}

int weft_origin_relax(struct weft_origin *origin, const char *domain, bool origin_keyed)
{
	const char *effective = origin->domain[0] ? origin->domain : origin->host;
	char wanted[WEFT_HOST_SIZE];

	if (origin->opaque || !copy_lower(wanted, sizeof(wanted), domain))
		return -EPERM;
	if (strcmp(wanted, effective) != 0 &&
	    (!is_subdomain(effective, wanted) ||
	     strlen(wanted) < strlen(registrable_domain(effective))))
		return -EPERM;
	if (!origin_keyed)
		memcpy(origin->domain, wanted, strlen(wanted) + 1);
	return 0;
}
