/*
 * Which addresses outbound requests may reach: public ones, and any in a list of ranges.
 *
 * These are pure functions of their arguments, for any thread.
 */
#ifndef WEFT_POLICY_H
#define WEFT_POLICY_H

#include <weft/socket.h>

/* An IPv4 range is held in its IPv4-mapped form, with 96 added to @bits. */
struct weft_cidr {
	struct in6_addr base;
	unsigned int bits;
};

/** weft_cidr_parse() - read "10.0.0.0/8", "fd00::/8" or a single address; 0 or -EINVAL */
int weft_cidr_parse(const char *text, struct weft_cidr *cidr);

/** weft_cidrs_contain() - whether @ip is in one of the @count ranges; an IPv6 one holds no IPv4 */
bool weft_cidrs_contain(const struct weft_cidr *cidrs, size_t count, const struct in6_addr *ip);

/* All zeroes allows public addresses only. */
struct weft_policy {
	const struct weft_cidr *allowed;
	size_t allowed_count;
	const void *owner; /* whose share of DNS its lookups take; see weft_dns_resolve_for() */
};

/**
 * weft_policy_allows() - judge an address, which is to say a name after DNS
 * @policy: NULL allows every address
 *
 * An IPv4-mapped address is judged as its IPv4 address. A NAT64 or 6to4 address is public only if
 * the IPv4 address inside it is. An IPv6 range, even ::/0, allows no IPv4 address.
 */
bool weft_policy_allows(const struct weft_policy *policy, const union weft_addr *addr);

#endif
