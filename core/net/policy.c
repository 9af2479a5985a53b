/* Ranges of addresses, and which addresses are public. */
#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft/policy.h>

#include "lib/compiler.h"

#define MAPPED_BITS 96
#define MAX_RANGE_TEXT 64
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

static bool is_loopback_host(const struct in6_addr *ip)
{
	return IN6_IS_ADDR_LOOPBACK(ip) ||
	       (IN6_IS_ADDR_V4MAPPED(ip) && word_at(ip, 12) == INADDR_LOOPBACK);
}

static bool is_endpoint(const struct weft_endpoint *endpoint, const char *host,
			const struct in6_addr *ip)
{
	size_t len = strlen(endpoint->host);

	if (!len)
		return in_cidr(ip, &endpoint->range);
	if (!strcmp(endpoint->host, "localhost"))
		return is_loopback_host(ip);
	return !strncasecmp(host, endpoint->host, len) && (!host[len] || !strcmp(host + len, "."));
}

static bool allows(const struct weft_policy *policy, const char *host, const union weft_addr *addr,
		   bool any_port)
{
	struct in6_addr ip;

	if (!policy)
		return true;
	if (!weft_addr_ip(addr, &ip))
		return false;
	for (size_t i = 0; i < policy->endpoint_count; i++) {
		const struct weft_endpoint *endpoint = &policy->endpoints[i];

		/* The port is at the same place in both families. */
		if ((any_port || !endpoint->port || endpoint->port == ntohs(addr->v4.sin_port)) &&
		    is_endpoint(endpoint, host, &ip))
			return true;
	}
	return weft_cidrs_contain(policy->allowed, policy->allowed_count, &ip) || is_public(&ip);
}

bool weft_policy_allows(const struct weft_policy *policy, const union weft_addr *addr)
{
	return allows(policy, "", addr, false);
}

bool weft_policy_allows_host(const struct weft_policy *policy, const char *host,
			     const union weft_addr *addr)
{
	return allows(policy, host, addr, false);
}

bool weft_policy_allows_a_port(const struct weft_policy *policy, const char *host,
			       const union weft_addr *addr)
{
	return allows(policy, host, addr, true);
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

static int parse_port(const char *text, uint16_t *port)
{
	char *end;
	unsigned long number = strtoul(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || !number || number > UINT16_MAX)
		return -EINVAL;
	*port = number;
	return 0;
}

/* A last label that begins with a digit belongs to a mistyped address. */
static int parse_name(struct weft_str name, struct weft_endpoint *endpoint)
{
	const char *label = endpoint->host;

	name.len -= name.len && name.data[name.len - 1] == '.';
	if (name.len >= sizeof(endpoint->host))
		return -EINVAL;
	for (size_t i = 0; i < name.len; i++) {
		unsigned char c = name.data[i];

		if (c == '.' && *label)
			label = endpoint->host + i + 1;
		else if (!isalnum(c) && c != '-' && c != '_')
			return -EINVAL;
		endpoint->host[i] = (char)tolower(c);
	}
	if (!*label || isdigit((unsigned char)*label))
		return -EINVAL;
	if (label == endpoint->host && !endpoint->port && strcmp(label, "localhost") != 0)
		return -EINVAL;
	return 0;
}

/* @text has no port, and begins with a bracket. */
static int parse_bracketed(struct weft_str text, struct weft_cidr *cidr)
{
	const char *close = memchr(text.data, ']', text.len), *end = text.data + text.len;
	char range[MAX_RANGE_TEXT];

	if (!close || text.len >= sizeof(range) || (close + 1 < end && close[1] != '/'))
		return -EINVAL;
	snprintf(range, sizeof(range), "%.*s%.*s", (int)(close - text.data - 1), text.data + 1,
		 (int)(end - close - 1), close + 1);
	return strchr(range, ':') ? weft_cidr_parse(range, cidr) : -EINVAL;
}

int weft_endpoint_parse(const char *text, struct weft_endpoint *endpoint)
{
	const char *colon = strchrnul(*text == '[' ? strchrnul(text, ']') : text, ':');
	struct weft_str host = { text, colon - text };
	char range[MAX_RANGE_TEXT];

	memset(endpoint, 0, sizeof(*endpoint));
	if (!weft_cidr_parse(text, &endpoint->range))
		return 0;
	if (*colon && parse_port(colon + 1, &endpoint->port))
		return -EINVAL;
	if (*text == '[')
		return parse_bracketed(host, &endpoint->range);
	snprintf(range, sizeof(range), "%.*s", (int)min(host.len, sizeof(range)), text);
	if (host.len < sizeof(range) && !weft_cidr_parse(range, &endpoint->range))
		return 0;
	endpoint->range = (struct weft_cidr){ 0 };
	return parse_name(host, endpoint);
}
