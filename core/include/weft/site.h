/* Origins and sites, as the HTML Standard has them. These are plain values, for any thread. */
#ifndef WEFT_SITE_H
#define WEFT_SITE_H

#include <stdbool.h>
#include <stdint.h>

#define WEFT_HOST_SIZE 256
#define WEFT_KEY_SIZE (WEFT_HOST_SIZE + 32)

/**
 * struct weft_origin
 * @opaque: 0 for a tuple; otherwise the identity of an opaque origin, and the rest is empty
 * @port:   -1 for the scheme's default
 * @domain: empty until weft_origin_relax() sets it
 */
struct weft_origin {
	uint64_t opaque;
	char scheme[16], host[WEFT_HOST_SIZE];
	int port;
	char domain[WEFT_HOST_SIZE];
};

/**
 * weft_origin_init() - a tuple origin
 * @host: as a URL parser leaves it: ASCII, with an IPv6 address in brackets
 *
 * Return: 0, or -EINVAL if a part is empty or too long.
 */
int weft_origin_init(struct weft_origin *origin, const char *scheme, const char *host, int port);
void weft_origin_init_opaque(struct weft_origin *origin);

/* Texts that are equal exactly when the origins, or their sites, are the same. */
char *weft_origin_key(const struct weft_origin *origin, char key[WEFT_KEY_SIZE]);
char *weft_site_key(const struct weft_origin *origin, char key[WEFT_KEY_SIZE]);

bool weft_same_origin(const struct weft_origin *a, const struct weft_origin *b);
bool weft_same_site(const struct weft_origin *a, const struct weft_origin *b);

/** weft_same_origin_domain() - whether their realms may reach each other's objects */
bool weft_same_origin_domain(const struct weft_origin *a, const struct weft_origin *b);

/** weft_origin_is_trustworthy() - whether it makes a secure context: TLS, or this machine */
bool weft_origin_is_trustworthy(const struct weft_origin *origin);

/**
 * weft_origin_relax() - set document.domain
 * @origin_keyed: its agent was chosen by origin, so that a valid @domain has no effect
 *
 * Return: 0, or -EPERM unless @domain is its own or a parent, up to the registrable domain.
 */
int weft_origin_relax(struct weft_origin *origin, const char *domain, bool origin_keyed);

#endif
