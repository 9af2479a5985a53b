/* How the client finds a connection: the pool, DNS, the policy, and each address in turn. */
#include <sys/resource.h>
#include <weft/dns.h>

#include "client_rig.h"

#define REFUSED "not a public address, and the outbound policy does not allow it"

static const struct record records[] = {
	{ "one.test", 60, { "127.0.0.1" } },
	{ "brief.test", 0, { "127.0.0.1" } },
	{ "two.test", 60, { "127.0.0.2", "127.0.0.1" } },
	{ "mixed.test", 60, { "127.0.0.2", "127.0.0.1", "::1" } },
	{ "silent.test" },
	{},
};

struct lookup {
	struct weft_dns_query query;
	char text[128];
};

static void use_host(const char *name)
{
	rig.records = records;
	rig.hop.host = weft_str_of(name);
}

/* Owns the server's port on 127.0.0.2, where connections are then refused. */
static int block_second_address(void)
{
	union weft_addr addr;

	weft_addr_parse(with_port("127.0.0.2:%d"), &addr);
	return bind_only(SOCK_STREAM, &addr);
}

static void connection_is_reused_for_its_origin_only(void **state)
{
	get_on(0);
	get_on(0);
	use_host("one.test");
	get_on(1);
	use_host("ONE.test");
	get_on(1);
	use_host("127.0.0.1");
	get_on(0);
}

static void connection_that_must_close_is_not_reused(void **state)
{
	const char *last[] = {
		"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\nok",
		"HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\nok",
		OK_RESPONSE "HTTP/1.1 200 Unasked\r\nContent-Length: 0\r\n\r\n"
	};

	for (size_t i = 0; i < 3; i++) {
		struct outcome *outcome = send_simple("GET", "/");

		peer_send(peer_await(i), last[i]);
		expect_body(outcome, "ok");
		RUN_UNTIL(rig.peers[i].ended);
	}
}

static void idle_connection_that_closes_or_speaks_leaves_the_pool(void **state)
{
	weft_transport_shutdown(&get_on(0)->transport);
	RUN_UNTIL(rig.peers[0].ended);
	peer_send(get_on(1), "HTTP/1.1 408 Request Timeout\r\n\r\n");
	RUN_UNTIL(rig.peers[1].ended);
	get_on(2);
}

static void idle_connection_expires(void **state)
{
	rig_configure((struct weft_http_client_options){ .idle_timeout = 20 * WEFT_MSEC });
	get_on(0);
	RUN_UNTIL(rig.peers[0].ended);
}

static void servers_keep_alive_timeout_is_obeyed(void **state)
{
	struct outcome *outcome = send_simple("GET", "/");

	peer_send(peer_await(0), "HTTP/1.1 204 No Content\r\nKeep-Alive: timeout=0\r\n\r\n");
	expect_body(outcome, "");
	get_on(1);
}

static void full_pool_drops_the_longest_idle(void **state)
{
	rig_configure((struct weft_http_client_options){ .max_idle = 2 });
	get_on(0);
	use_host("one.test");
	get_on(1);
	use_host("brief.test");
	get_on(2);
	RUN_UNTIL(rig.peers[0].ended);
	use_host("one.test");
	get_on(1);
}

static void line_keeps_its_own_connection(void **state)
{
	static struct weft_http_line lines[2];

	get_on(0);
	for (size_t i = 0; i < 4; i++) {
		rig.hop.line = &lines[i % 2];
		get_on(1 + i % 2);
	}
	rig.hop.line = NULL;
	get_on(0);
}

static void get_is_sent_again_once_if_its_pooled_connection_was_stale(void **state)
{
	struct outcome *outcome;

	get_on(0);
	outcome = send_simple("GET", "/again");
	peer_hang_up(peer_await(0));
	peer_send(peer_expect(1, with_port("GET /again HTTP/1.1\r\nHost: 127.0.0.1:%d\r\n\r\n")),
		  OK_RESPONSE);
	expect_body(outcome, "ok");

	outcome = send_simple("GET", "/");
	peer_hang_up(peer_await(1));
	peer_hang_up(peer_await(2));
	expect_failure(outcome, -ECONNRESET, "127.0.0.1:%d: connection closed before a response");
}

static void post_or_half_answered_request_is_never_sent_again(void **state)
{
	struct outcome *outcome;

	get_on(0);
	outcome = send_simple("POST", "/");
	peer_hang_up(peer_await(0));
	expect_failure(outcome, -ECONNRESET, "127.0.0.1:%d: connection closed before a response");

	get_on(1);
	outcome = send_simple("GET", "/");
	peer_send(peer_await(1), "HTTP/1.1 2");
	peer_hang_up(&rig.peers[1]);
	expect_failure(outcome, -ECONNRESET, "127.0.0.1:%d: connection closed before a response");
	assert_int_equal(rig.peer_count, 2);
}

static void pooled_connection_does_not_bypass_the_policy(void **state)
{
	struct weft_policy policy = {};
	struct weft_cidr cidr;

	use_host("one.test");
	get_on(0);
	rig.hop.policy = &policy;
	expect_failure(send_simple("GET", "/"), -EACCES, "one.test:%d: " REFUSED);
	use_host("[::ffff:127.0.0.1]");
	expect_failure(send_simple("GET", "/"), -EACCES, "[::ffff:127.0.0.1]:%d: " REFUSED);
	assert_int_equal(rig.peer_count, 1);
	assert_int_equal(rig.peers[0].input.len, 0);

	weft_cidr_parse("127.0.0.1", &cidr);
	policy = (struct weft_policy){ &cidr, 1 };
	use_host("one.test");
	get_on(0);
}

static void only_the_allowed_addresses_of_a_name_are_tried(void **state)
{
	int blocker = block_second_address();
	struct weft_cidr cidr;

	weft_cidr_parse("127.0.0.2", &cidr);
	rig.hop.policy = &(struct weft_policy){ &cidr, 1 };
	use_host("two.test");
	expect_failure(send_simple("GET", "/"), -ECONNREFUSED,
		       "two.test:%d (127.0.0.2:%d): Connection refused");
	assert_int_equal(rig.peer_count, 0);
	close(blocker);
}

static void refused_address_gives_way_to_the_next(void **state)
{
	int blocker = block_second_address();

	use_host("two.test");
	get_on(0);
	close(blocker);
}

static void ipv6_literal_is_bracketed_in_host(void **state)
{
	struct outcome *outcome;

	if (!rig_listen("[::1]:0"))
		skip();
	use_host("::1");
	outcome = send_simple("GET", "/");
	peer_send(peer_expect(0, with_port("GET / HTTP/1.1\r\nHost: [::1]:%d\r\n\r\n")),
		  OK_RESPONSE);
	expect_body(outcome, "ok");
}

static void lack_of_descriptors_fails_the_call_and_not_the_next(void **state)
{
	struct outcome *outcome;
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, limit.rlim_max });
	outcome = send_simple("GET", "/");
	expect_failure(outcome, -EMFILE, "127.0.0.1:%d: Too many open files");
	setrlimit(RLIMIT_NOFILE, &limit);
	get_on(0);
}

static void unknown_host_is_named(void **state)
{
	use_host("nobody.test");
	expect_failure(send_simple("GET", "/"), -ENOENT, "nobody.test:%d: Domain name not found");
}

static void connect_timeout_covers_dns_and_the_handshake(void **state)
{
	rig_configure((struct weft_http_client_options){ .connect_timeout = 50 * WEFT_MSEC });
	use_host("silent.test");
	expect_failure(send_simple("GET", "/"), -ETIMEDOUT, "silent.test:%d: DNS lookup timed out");
	use_host("127.0.0.1");
	rig.hop.https = true;
	expect_failure(send_simple("GET", "/"), -ETIMEDOUT,
		       "127.0.0.1:%d: timed out while connecting");
}

static void note_answer(struct weft_dns_query *query, const struct weft_dns_answer *answer,
			int error, const char *cause)
{
	struct lookup *lookup = weft_container_of(query, struct lookup, query);
	char text[WEFT_ADDR_TEXT_SIZE];

	assert_non_null(answer);
	for (size_t i = 0; i < answer->count; i++)
		sprintf(strchr(lookup->text, 0), "%s ", weft_addr_format(&answer->addrs[i], text));
}

static void expect_addresses(struct weft_dns *dns, const char *name, const char *expected)
{
	struct lookup lookups[3] = {};

	for (size_t i = 0; i < 3; i++) {
		lookups[i].query.done = note_answer;
		assert_int_equal(weft_dns_resolve(dns, name, &lookups[i].query), 0);
		assert_string_equal(lookups[i].text, "");
	}
	weft_dns_cancel(&lookups[1].query);
	RUN_UNTIL(*lookups[2].text);
	assert_string_equal(lookups[0].text, expected);
	assert_string_equal(lookups[1].text, "");
	assert_string_equal(lookups[2].text, expected);
}

static void lookups_are_shared_and_cached_for_their_ttl(void **state)
{
	struct weft_dns *dns = weft_dns_create(rig.io, rig.dns_servers);

	rig.records = records;
	expect_addresses(dns, "mixed.test", "127.0.0.2:0 [::1]:0 127.0.0.1:0 ");
	expect_addresses(dns, "brief.test", "127.0.0.1:0 ");
	assert_int_equal(rig.dns_questions, 2);
	rig_sleep(1010 * WEFT_MSEC);
	expect_addresses(dns, "MIXED.test", "127.0.0.2:0 [::1]:0 127.0.0.1:0 ");
	assert_int_equal(rig.dns_questions, 2);
	expect_addresses(dns, "brief.test", "127.0.0.1:0 ");
	assert_int_equal(rig.dns_questions, 3);
	weft_dns_destroy(dns);
}

static void literals_and_localhost_need_no_lookup(void **state)
{
	struct weft_dns *dns = weft_dns_create(rig.io, rig.dns_servers);
	char name[32], expected[32];

	expect_addresses(dns, "::1", "[::1]:0 ");
	expect_addresses(dns, "localhost", "127.0.0.1:0 [::1]:0 ");
	expect_addresses(dns, "shop.LOCALHOST.", "127.0.0.1:0 [::1]:0 ");
	/* More than the cache holds. */
	for (int i = 0; i < 600; i++) {
		sprintf(name, "127.0.%d.%d", i / 200, i % 200);
		sprintf(expected, "%.20s:0 ", name);
		expect_addresses(dns, name, expected);
	}
	assert_int_equal(rig.dns_questions, 0);
	weft_dns_destroy(dns);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(connection_is_reused_for_its_origin_only),
		RIG_TEST(connection_that_must_close_is_not_reused),
		RIG_TEST(idle_connection_that_closes_or_speaks_leaves_the_pool),
		RIG_TEST(idle_connection_expires),
		RIG_TEST(servers_keep_alive_timeout_is_obeyed),
		RIG_TEST(full_pool_drops_the_longest_idle),
		RIG_TEST(line_keeps_its_own_connection),
		RIG_TEST(get_is_sent_again_once_if_its_pooled_connection_was_stale),
		RIG_TEST(post_or_half_answered_request_is_never_sent_again),
		RIG_TEST(pooled_connection_does_not_bypass_the_policy),
		RIG_TEST(only_the_allowed_addresses_of_a_name_are_tried),
		RIG_TEST(refused_address_gives_way_to_the_next),
		RIG_TEST(ipv6_literal_is_bracketed_in_host),
		RIG_TEST(lack_of_descriptors_fails_the_call_and_not_the_next),
		RIG_TEST(unknown_host_is_named),
		RIG_TEST(connect_timeout_covers_dns_and_the_handshake),
		RIG_TEST(lookups_are_shared_and_cached_for_their_ttl),
		RIG_TEST(literals_and_localhost_need_no_lookup),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
