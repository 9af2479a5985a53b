/*
 * Which addresses outbound requests may reach: public ones, and any in its ranges and endpoints.
 *
 * These are pure functions of their arguments, for any thread.
 */
#ifndef WEFT_POLICY_H
#define WEFT_POLICY_H

#include <weft/dns.h>

/* An IPv4 range is held in its IPv4-mapped form, with 96 added to @bits. */
struct weft_cidr {
	struct in6_addr base;
	unsigned int bits;
};

/** weft_cidr_parse() - read "10.0.0.0/8", "fd00::/8" or a single address; 0 or -EINVAL */
int weft_cidr_parse(const char *text, struct weft_cidr *cidr);

/** weft_cidrs_contain() - whether @ip is in one of the @count ranges; an IPv6 one holds no IPv4 */
bool weft_cidrs_contain(const struct weft_cidr *cidrs, size_t count, const struct in6_addr *ip);

/**
 * struct weft_endpoint - a host or a range that may be reached, perhaps on one port only
 * @host: a name in lower case and without a final dot; or, if that is empty, @range
 * @port: 0 for all
 *
 * A name allows whatever it resolves to, but only to a connection that is made to that name.
 * "localhost" also allows 127.0.0.1 and ::1 however they are named.
 */
struct weft_endpoint {
	struct weft_cidr range;
	uint16_t port;
	char host[WEFT_DNS_MAX_NAME];
};

/**
 * weft_endpoint_parse() - read a range or a name, such as "db.internal"; or either with a port:
 * "db:5432", "10.0.0.0/8:5432", "[::1]:5432", "[fd00::/8]:5432" or "[fd00::]/8:5432"
 *
 * A name without a port needs a dot, or to be "localhost", so that a stray word is not taken for one.
 *
 * Return: 0, with every byte of @endpoint set; or -EINVAL.
 */
int weft_endpoint_parse(const char *text, struct weft_endpoint *endpoint);

/* All zeroes allows public addresses only. */
struct weft_policy {
	const struct weft_cidr *allowed;
	size_t allowed_count;
	const void *owner; /* whose share of DNS its lookups take; see weft_dns_resolve_for() */
	const struct weft_endpoint *endpoints;
	size_t endpoint_count;
};

#define WEFT_POLICY_REFUSAL "not a public address, and the outbound policy does not allow it"

/**
 * weft_policy_allows() - judge an address and its port, which is to say a name after DNS
 * @policy: NULL allows every address
 *
 * An IPv4-mapped address is judged as its IPv4 address. A NAT64 or 6to4 address is public only if
 * the IPv4 address inside it is. An IPv6 range, even ::/0, allows no IPv4 address.
 */
bool weft_policy_allows(const struct weft_policy *policy, const union weft_addr *addr);

/** weft_policy_allows_host() - the same, for an address that @host has resolved to */
bool weft_policy_allows_host(const struct weft_policy *policy, const char *host,
			     const union weft_addr *addr);

/** weft_policy_allows_a_port() - whether weft_policy_allows_host() holds for any port of @addr */
bool weft_policy_allows_a_port(const struct weft_policy *policy, const char *host,
			       const union weft_addr *addr);

#endif
