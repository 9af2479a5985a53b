/* The policy as a pure function: nothing here opens a socket. */
#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <weft/policy.h>

#include "test.h"

/* Judges each of the space-separated addresses in @list. */
static void expect(const struct weft_policy *policy, bool allowed, const char *list)
{
	char text[64];

	for (int used; sscanf(list, "%63s%n", text, &used) == 1; list += used) {
		union weft_addr addr = { .any.sa_family = strchr(text, ':') ? AF_INET6 : AF_INET };
		void *ip = strchr(text, ':') ? (void *)&addr.v6.sin6_addr : &addr.v4.sin_addr;

		assert_int_equal(inet_pton(addr.any.sa_family, text, ip), 1);
		if (weft_policy_allows(policy, &addr) != allowed)
			fail_msg("%s is wrongly %s", text, allowed ? "refused" : "allowed");
	}
}

static const struct weft_policy public_only;

static void special_ipv4_ranges_are_refused_to_their_edges(void **state)
{
	expect(&public_only, false,
	       "0.0.0.0 0.255.255.255 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.0 "
	       "127.255.255.255 169.254.0.0 169.254.255.255 172.16.0.0 172.31.255.255 192.0.0.0 "
	       "192.0.0.255 192.0.2.1 192.88.99.1 192.168.0.0 192.168.255.255 198.18.0.0 "
	       "198.19.255.255 198.51.100.1 203.0.113.1 224.0.0.0 240.0.0.0 255.255.255.255");
	expect(&public_only, true,
	       "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 "
	       "169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.0.1.0 192.0.3.0 "
	       "192.167.255.255 192.169.0.0 198.17.255.255 198.20.0.0 223.255.255.255");
}

static void only_global_unicast_ipv6_is_public(void **state)
{
	expect(&public_only, false,
	       ":: ::1 100::1 1fff::1 2001::1 2001:1ff::1 2001:db8::1 3fff:fff::1 4000:: 5f00::1 "
	       "fc00::1 fd00::1 fe80::1 fec0::1 ff02::1");
	expect(&public_only, true, "2000::1 2001:200::1 2001:db9::1 2600::1 3fff:1000::1");
}

static void ipv4_inside_ipv6_is_judged_as_itself(void **state)
{
	expect(&public_only, false,
	       "::ffff:127.0.0.1 ::ffff:10.0.0.1 64:ff9b::127.0.0.1 64:ff9b::169.254.0.1 "
	       "2002:7f00:1:: 2002:c0a8:101::1");
	expect(&public_only, true, "::ffff:11.0.0.1 64:ff9b::11.0.0.1 2002:b00:1::");
	/* The compatible, translated and local NAT64 forms are never public. */
	expect(&public_only, false, "::11.0.0.1 ::ffff:0:11.0.0.1 64:ff9b:1::11.0.0.1");
}

static void allowed_ranges_add_exactly_themselves(void **state)
{
	const char *texts[] = { "127.0.0.1", "10.1.2.3/15", "fd00:8000::/17" };
	struct weft_cidr cidrs[3];
	struct weft_policy policy = { cidrs, 3 };

	for (size_t i = 0; i < 3; i++)
		assert_int_equal(weft_cidr_parse(texts[i], &cidrs[i]), 0);
	expect(&policy, true,
	       "127.0.0.1 ::ffff:127.0.0.1 10.0.0.0 10.1.255.255 fd00:ffff:: 11.0.0.1");
	expect(&policy, false, "127.0.0.2 ::1 64:ff9b::127.0.0.1 10.2.0.0 fd00:7fff::");
	expect(NULL, true, "127.0.0.2 ::1");
}

static void range_stays_within_its_family(void **state)
{
	struct weft_cidr cidr;
	struct weft_policy policy = { &cidr, 1 };

	assert_int_equal(weft_cidr_parse("::/0", &cidr), 0);
	expect(&policy, true, "::1");
	expect(&policy, false, "127.0.0.1 ::ffff:127.0.0.1");
	assert_int_equal(weft_cidr_parse("0.0.0.0/0", &cidr), 0);
	expect(&policy, true, "127.0.0.1");
	expect(&policy, false, "::1");
}

static bool reaches(const char *rule, const char *host, const char *address)
{
	struct weft_endpoint endpoint;
	struct weft_policy policy = { .endpoints = &endpoint, .endpoint_count = 1 };
	union weft_addr addr;

	assert_int_equal(weft_endpoint_parse(rule, &endpoint), 0);
	assert_int_equal(weft_addr_parse(address, &addr), 0);
	return weft_policy_allows_host(&policy, host, &addr);
}

static void endpoint_allows_only_its_hosts_and_its_port(void **state)
{
	const struct {
		const char *rule, *host, *address;
		bool allowed;
	} cases[] = {
		{ "10.0.0.0/8:5432", "", "10.1.2.3:5432", true },
		{ "10.0.0.0/8:5432", "", "10.1.2.3:5433", false },
		{ "10.0.0.0/8:5432", "", "192.168.0.1:5432", false },
		{ "10.0.0.0/8", "", "10.1.2.3:1", true },
		{ "[::1]:80", "", "[::1]:80", true },
		{ "[::1]:80", "", "127.0.0.1:80", false },
		{ "::1:80", "", "[::1]:80", false },
		{ "[fd00::/8]:80", "", "[fd12::1]:80", true },
		{ "[fd00::]/8:80", "", "[fd12::1]:81", false },
		{ "DB:5432", "db.", "10.1.2.3:5432", true },
		{ "db:5432", "db2", "10.1.2.3:5432", false },
		{ "db:5432", "db.example", "10.1.2.3:5432", false },
		{ "db:5432", "10.1.2.3", "10.1.2.3:5432", false },
		{ "db.internal.", "DB.Internal", "10.1.2.3:7", true },
		{ "localhost:80", "127.0.0.1", "127.0.0.1:80", true },
		{ "localhost", "localhost", "[::1]:80", true },
		{ "localhost", "localhost", "127.0.0.2:80", false },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		if (reaches(cases[i].rule, cases[i].host, cases[i].address) != cases[i].allowed)
			fail_msg("%s is wrong about %s", cases[i].rule, cases[i].address);
	}
}

static void malformed_endpoints_are_refused(void **state)
{
	const char *bad[] = {
		"",	    ":80",	  "none",	 "10.0.0",	    "10.0.0.256:80",
		"db:",	    "db:0",	  "db:65536",	 "db:+1",	    "a..b",
		"*.a.test", "[::1",	  "[::1]80",	 "[10.0.0.1]:80",   "[::1/8]/8:1",
		"a.b/8",    "http://a.b", "fd00::/8:80", "10.0.0.0/33:5432"
	};
	struct weft_endpoint endpoint;

	for (size_t i = 0; i < sizeof(bad) / sizeof(*bad); i++) {
		if (weft_endpoint_parse(bad[i], &endpoint) != -EINVAL)
			fail_msg("'%s' was accepted", bad[i]);
	}
}

static void malformed_ranges_are_refused(void **state)
{
	const char *bad[] = { "",
			      "/8",
			      "10/8",
			      "10.0.0.0/",
			      "10.0.0.0/33",
			      "10.0.0.0/-0",
			      "10.0.0.0/8x",
			      "::/129",
			      "localhost",
			      "010.0.0.1",
			      "::/18446744073709551624" };
	struct weft_cidr cidr;

	for (size_t i = 0; i < sizeof(bad) / sizeof(*bad); i++)
		assert_int_equal(weft_cidr_parse(bad[i], &cidr), -EINVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(special_ipv4_ranges_are_refused_to_their_edges),
		cmocka_unit_test(only_global_unicast_ipv6_is_public),
		cmocka_unit_test(ipv4_inside_ipv6_is_judged_as_itself),
		cmocka_unit_test(allowed_ranges_add_exactly_themselves),
		cmocka_unit_test(range_stays_within_its_family),
		cmocka_unit_test(malformed_ranges_are_refused),
		cmocka_unit_test(endpoint_allows_only_its_hosts_and_its_port),
		cmocka_unit_test(malformed_endpoints_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
