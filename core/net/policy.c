/* Ranges of addresses, and which addresses are public. */
#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <weft/policy.h>

#include "lib/compiler.h"

#define MAPPED_BITS 96
#define V4(a, b, c, length)                                        \
	{                                                          \
		(uint32_t)(a) << 24 | (b) << 16 | (c) << 8, length \
	}

/* A range of at most 32 bits, in host order. */
struct prefix {
	uint32_t base;
	unsigned int bits;
};

/* IANA's special-purpose ranges that are not globally reachable, and multicast. */
static const struct prefix special_v4[] = {
	V4(0, 0, 0, 8),	      /* "this network": Linux takes 0.0.0.0 for loopback */
	V4(10, 0, 0, 8),      /* private */
	V4(100, 64, 0, 10),   /* carrier-grade NAT */
	V4(127, 0, 0, 8),     /* loopback */
	V4(169, 254, 0, 16),  /* link-local, where clouds keep their metadata */
	V4(172, 16, 0, 12),   /* private */
	V4(192, 0, 0, 24),    /* protocol assignments */
	V4(192, 0, 2, 24),    /* documentation */
	V4(192, 88, 99, 24),  /* 6to4 relays */
	V4(192, 168, 0, 16),  /* private */
	V4(198, 18, 0, 15),   /* benchmarking */
	V4(198, 51, 100, 24), /* documentation */
	V4(203, 0, 113, 24),  /* documentation */
	V4(224, 0, 0, 3),     /* multicast, reserved and broadcast */
};

/* Loopback, unique-local, link-local and multicast addresses all lie outside this range. */
static const struct prefix global_unicast = { 0x20000000, 3 };
static const struct prefix six_to_four = { 0x20020000, 16 };
static const struct weft_cidr nat64 = { .base.s6_addr = { 0, 0x64, 0xff, 0x9b }, .bits = 96 };

static const struct prefix special_v6[] = {
	{ 0x20010000, 23 }, /* protocol assignments: Teredo, benchmarking, ORCHID */
	{ 0x20010db8, 32 }, /* documentation */
	{ 0x3fff0000, 20 }, /* documentation */
};

static uint32_t word_at(const struct in6_addr *ip, size_t offset)
{
	uint32_t word;

	memcpy(&word, ip->s6_addr + offset, sizeof(word));
	return ntohl(word);
}

static bool in_any(uint32_t word, const struct prefix *prefixes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (!((word ^ prefixes[i].base) >> (32 - prefixes[i].bits)))
			return true;
	}
	return false;
}

static bool in_cidr(const struct in6_addr *ip, const struct weft_cidr *cidr)
{
	unsigned int bytes = cidr->bits / 8, rest = cidr->bits % 8;

	if (IN6_IS_ADDR_V4MAPPED(ip) && cidr->bits < MAPPED_BITS)
		return false;
	if (memcmp(ip, &cidr->base, bytes) != 0)
		return false;
	return !rest || !((ip->s6_addr[bytes] ^ cidr->base.s6_addr[bytes]) >> (8 - rest));
}

static bool is_public_v4(uint32_t word)
{
	return !in_any(word, special_v4, ARRAY_SIZE(special_v4));
}

static bool is_public(const struct in6_addr *ip)
{
	uint32_t top = word_at(ip, 0);

	if (IN6_IS_ADDR_V4MAPPED(ip) || in_cidr(ip, &nat64))
		return is_public_v4(word_at(ip, 12));
	if (in_any(top, &six_to_four, 1))
		return is_public_v4(word_at(ip, 2));
	return in_any(top, &global_unicast, 1) && !in_any(top, special_v6, ARRAY_SIZE(special_v6));
}

bool weft_cidrs_contain(const struct weft_cidr *cidrs, size_t count, const struct in6_addr *ip)
{
	for (size_t i = 0; i < count; i++) {
		if (in_cidr(ip, &cidrs[i]))
			return true;
	}
	return false;
}

bool weft_policy_allows(const struct weft_policy *policy, const union weft_addr *addr)
{
	struct in6_addr ip;

	if (!policy)
		return true;
	return weft_addr_ip(addr, &ip) &&
	       (weft_cidrs_contain(policy->allowed, policy->allowed_count, &ip) || is_public(&ip));
}

int weft_cidr_parse(const char *text, struct weft_cidr *cidr)
{
	const char *slash = strchrnul(text, '/');
	unsigned long offset = strchr(text, ':') ? 0 : MAPPED_BITS, bits;
	char *end;

	if (weft_ip_parse((struct weft_str){ text, slash - text }, &cidr->base))
		return -EINVAL;
	cidr->bits = 128;
	if (!*slash)
		return 0;
	bits = strtoul(slash + 1, &end, 10);
	if (slash[1] < '0' || slash[1] > '9' || *end || bits > 128 - offset)
		return -EINVAL;
	cidr->bits = offset + bits;
	return 0;
}
