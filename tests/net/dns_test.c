/* The resolver against a name server whose every answer the test gives or withholds. */
#include <weft/dns.h>

#include "client_rig.h"

#define A 1
#define AAAA 28
#define NO_SUCH_NAME 3
#define SHARE 64
#define DNS_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

struct question {
	char name[64];
	int type;
	bool answered;
	union weft_addr from;
	size_t len;
	uint8_t packet[128];
};

struct lookup {
	struct weft_dns_query query;
	char name[32], text[128];
};

static struct weft_dns *dns;
static struct question questions[1024];
static size_t question_count;

static void take_questions(void *user, unsigned int events)
{
	for (;; question_count++) {
		struct question *question = &questions[question_count];
		socklen_t from_len = sizeof(question->from);
		uint8_t *packet = question->packet;
		size_t at = 12;

		assert_in_range(question_count, 0, 1023);
		*question = (struct question){};
		if (recvfrom(rig.dns_fd, packet, sizeof(question->packet), MSG_DONTWAIT,
			     &question->from.any, &from_len) < 0)
			return;
		for (; packet[at]; at += packet[at] + 1)
			sprintf(strchr(question->name, 0), "%s%.*s", at > 12 ? "." : "", packet[at],
				packet + at + 1);
		question->type = packet[at + 2];
		question->len = at + 5;
	}
}

static struct question *open_question(const char *name, int type)
{
	for (struct question *one = questions; one < questions + question_count; one++) {
		if (!one->answered && one->type == type && !strcasecmp(one->name, name))
			return one;
	}
	return NULL;
}

/* Waits for the question. A refusal lets itself be cached for an hour, as real ones do. */
static void reply(const char *name, int type, int code, const char *addr)
{
	static const uint8_t authority[33] = { 0, 0, 6, 0, 1, 0, 0, 14, 16, 0, 22, [31] = 14, 16 };
	WEFT_AUTO_BUF struct weft_buf packet = {};
	struct question *question;

	RUN_UNTIL((question = open_question(name, type)));
	question->answered = true;
	weft_buf_add(&packet, question->packet, question->len);
	memcpy(packet.data + 2, "\x81\x80\0\1\0\0\0\0\0\0", 10);
	packet.data[3] = (char)(0x80 | code);
	dns_add_answer(&packet, addr, type, 60);
	if (!addr) {
		packet.data[9] = 1;
		weft_buf_add(&packet, authority, sizeof(authority));
	}
	sendto(rig.dns_fd, packet.data, packet.len, 0, &question->from.any, sizeof(question->from));
}

static void reply_to_both(const char *name, int code, const char *v4)
{
	reply(name, A, code, v4);
	reply(name, AAAA, code, NULL);
}

static void note(struct weft_dns_query *query, const struct weft_dns_answer *answer, int error,
		 const char *cause)
{
	struct lookup *lookup = weft_container_of(query, struct lookup, query);
	char text[WEFT_ADDR_TEXT_SIZE];

	if (!answer)
		strcpy(lookup->text, strerrorname_np(-error));
	for (size_t i = 0; answer && i < answer->count; i++)
		sprintf(strchr(lookup->text, 0), "%s ", weft_addr_format(&answer->addrs[i], text));
	if (answer && answer->partial)
		strcat(lookup->text, "so far");
}

static void look_up(struct lookup *lookup, const void *owner, const char *format, int number)
{
	*lookup = (struct lookup){ .query.done = note };
	snprintf(lookup->name, sizeof(lookup->name), format, number);
	assert_int_equal(weft_dns_resolve_for(dns, lookup->name, &lookup->query, owner, false), 0);
}

static void expect(struct lookup *lookup, const char *text)
{
	RUN_UNTIL(*lookup->text);
	assert_string_equal(lookup->text, text);
}

static int set_up(void **state)
{
	setenv("LOCALDOMAIN", "one.test two.test", 1);
	setenv("RES_OPTIONS", "ndots:1", 1);
	rig_up(state);
	weft_watch_close(rig.dns_watch);
	rig.dns_watch = weft_watch_open(rig.io, rig.dns_fd, POLLIN, take_questions, NULL);
	question_count = 0;
	dns = weft_dns_create(rig.io, rig.dns_servers);
	return 0;
}

static int tear_down(void **state)
{
	weft_dns_destroy(dns);
	return rig_down(state);
}

static void one_family_is_given_while_the_other_is_still_asked_for(void **state)
{
	struct lookup lookup;

	look_up(&lookup, NULL, "four.test", 0);
	reply("four.test", A, 0, "127.0.0.4");
	expect(&lookup, "127.0.0.4:0 so far");
	look_up(&lookup, NULL, "six.test", 0);
	reply("six.test", AAAA, 0, "::1");
	expect(&lookup, "[::1]:0 so far");
	look_up(&lookup, NULL, "six.test", 0);
	expect(&lookup, "[::1]:0 so far");

	*lookup.text = '\0';
	assert_int_equal(weft_dns_resolve_for(dns, "six.test", &lookup.query, NULL, true), 0);
	rig_sleep(WEFT_MSEC);
	reply("six.test", A, 0, "127.0.0.6");
	expect(&lookup, "127.0.0.6:0 [::1]:0 ");
}

static void ipv4_is_waited_for_longer_than_ipv6(void **state)
{
	struct lookup four, both;

	look_up(&both, NULL, "both.test", 0);
	look_up(&four, NULL, "four.test", 0);
	RUN_UNTIL(question_count == 4);
	reply("both.test", AAAA, 0, "::1");
	reply("four.test", A, 0, "127.0.0.4");
	expect(&four, "127.0.0.4:0 so far");
	reply("both.test", A, 0, "127.0.0.6");
	expect(&both, "127.0.0.6:0 [::1]:0 ");
}

static void both_questions_leave_a_stopped_server_at_once(void **state)
{
	char servers[2 * WEFT_ADDR_TEXT_SIZE], stopped[WEFT_ADDR_TEXT_SIZE];
	union weft_addr addr;
	struct lookup lookup;
	int fd;

	/* A socket that is connected to itself keeps its port, and refuses everybody else. */
	weft_addr_parse("127.0.0.1:0", &addr);
	fd = bind_only(SOCK_DGRAM, &addr);
	assert_int_equal(connect(fd, &addr.any, sizeof(addr.v4)), 0);
	snprintf(servers, sizeof(servers), "%s,%s", weft_addr_format(&addr, stopped),
		 rig.dns_servers);
	weft_dns_destroy(dns);
	dns = weft_dns_create(rig.io, servers);

	look_up(&lookup, NULL, "api.test", 0);
	RUN_UNTIL(question_count);
	rig_sleep(10 * WEFT_MSEC);
	assert_int_equal(question_count, 2);
	reply_to_both("api.test", 0, "127.0.0.4");
	expect(&lookup, "127.0.0.4:0 ");
	close(fd);
}

static void call_connects_without_the_lost_answer(void **state)
{
	struct outcome *outcome;

	rig.hop.host = WEFT_STR("four.test");
	outcome = send_simple("GET", "/");
	reply("four.test", A, 0, "127.0.0.1");
	peer_send(peer_await(0), OK_RESPONSE);
	expect_body(outcome, "ok");
	/* It did not take c-ares to give up, which asks again first. */
	open_question("four.test", AAAA)->answered = true;
	assert_null(open_question("four.test", AAAA));
}

static void call_that_cannot_use_the_first_family_waits_for_the_second(void **state)
{
	struct weft_cidr only;
	struct weft_policy policy = { &only, 1 };
	union weft_addr blocked;
	struct outcome *outcome;
	int fd;

	/* First the policy refuses the early address, and then a socket of the test's does. */
	weft_cidr_parse("127.0.0.1", &only);
	weft_addr_parse(with_port("127.0.0.2:%d"), &blocked);
	fd = bind_only(SOCK_STREAM, &blocked);
	for (int i = 0; i < 2; i++) {
		const char *name = i ? "refused.test" : "forbidden.test";

		rig.hop.host = weft_str_of(name);
		rig.hop.policy = i ? NULL : &policy;
		outcome = send_simple("GET", "/");
		reply(name, AAAA, 0, "::ffff:127.0.0.2");
		rig_sleep(550 * WEFT_MSEC);
		reply(name, A, 0, "127.0.0.1");
		peer_send(peer_await(i), OK_RESPONSE);
		expect_body(outcome, "ok");
	}
	rig.hop.host = WEFT_STR("shut.test");
	outcome = send_simple("GET", "/");
	reply("shut.test", A, 0, "127.0.0.2");
	rig_sleep(100 * WEFT_MSEC);
	reply("shut.test", AAAA, 0, NULL);
	expect_failure(outcome, -ECONNREFUSED, "shut.test:%d (127.0.0.2:%d): Connection refused");

	/* If the late family fails too, the error is still that of the first address. */
	rig.hop.host = WEFT_STR("both.test");
	outcome = send_simple("GET", "/");
	reply("both.test", A, 0, "127.0.0.2");
	rig_sleep(100 * WEFT_MSEC);
	reply("both.test", AAAA, 0, "::ffff:127.0.0.2");
	expect_failure(outcome, -ECONNREFUSED, "both.test:%d (127.0.0.2:%d): Connection refused");
	close(fd);
}

static void both_families_come_from_one_domain_of_the_search_list(void **state)
{
	struct lookup lookup;

	/* The first AAAA is lost, and comes when it no longer counts. */
	look_up(&lookup, NULL, "db", 0);
	reply("db.one.test", A, NO_SUCH_NAME, NULL);
	reply("db.two.test", A, 0, NULL);
	reply("db.one.test", AAAA, 0, "::1");
	reply("db.two.test", AAAA, 0, "::2");
	expect(&lookup, "[::2]:0 ");
	assert_null(open_question("db", A));

	look_up(&lookup, NULL, "a.b", 0);
	reply("a.b", AAAA, NO_SUCH_NAME, NULL);
	rig_sleep(100 * WEFT_MSEC);
	assert_null(open_question("a.b.one.test", A));
	reply("a.b", A, 0, "127.0.0.3");
	expect(&lookup, "127.0.0.3:0 ");
}

static void name_that_did_not_exist_is_asked_for_again(void **state)
{
	struct lookup lookup;

	look_up(&lookup, NULL, "new.test.", 0);
	reply_to_both("new.test", NO_SUCH_NAME, NULL);
	expect(&lookup, "ENOENT");
	look_up(&lookup, NULL, "new.test.", 0);
	reply_to_both("new.test", 0, "127.0.0.5");
	expect(&lookup, "127.0.0.5:0 ");
}

static void dead_names_hold_up_only_their_owner_even_when_cancelled(void **state)
{
	static struct lookup dead[5000];
	struct lookup own, other, same;
	int greedy, modest;

	for (int i = 0; i < 5000; i++)
		look_up(&dead[i], &greedy, "dead%d.test", i);
	/* This name is in the first owner's queue, where the second must not wait for it. */
	look_up(&other, &modest, "dead%d.test", 4999);
	reply_to_both("dead4999.test", 0, "127.0.0.7");
	expect(&other, "127.0.0.7:0 ");
	assert_null(open_question("dead64.test", A));

	look_up(&same, &modest, "dead%d.test", 1);
	for (int i = 0; i < 5000; i++)
		weft_dns_cancel(&dead[i].query);
	look_up(&own, &greedy, "own.test", 0);
	look_up(&other, &greedy, "127.0.0.%d", 8);
	expect(&other, "127.0.0.8:0 ");
	reply_to_both("dead1.test", 0, "127.0.0.9");
	assert_null(open_question("own.test", A));
	expect(&same, "127.0.0.9:0 ");
	reply_to_both("own.test", 0, "127.0.0.10");
	expect(&own, "127.0.0.10:0 ");

	/* Nothing is asked for a cancelled query: not its queued name, nor its next domain. */
	reply_to_both("dead0.test", NO_SUCH_NAME, NULL);
	rig_sleep(10 * WEFT_MSEC);
	assert_null(open_question("dead0.test.one.test", A));
	assert_null(open_question("dead64.test", A));
}

static void lookups_past_a_share_wait_their_turn_but_not_for_lost_answers(void **state)
{
	static struct lookup lookups[3 * SHARE];
	int owner;

	for (int i = 0; i < 3 * SHARE; i++)
		look_up(&lookups[i], &owner, "host%d.test", i);
	for (int i = 0; i < 3 * SHARE; i++)
		reply(lookups[i].name, A, 0, "127.0.0.1");
	for (int i = 0; i < 3 * SHARE; i++)
		expect(&lookups[i], "127.0.0.1:0 so far");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		DNS_TEST(one_family_is_given_while_the_other_is_still_asked_for),
		DNS_TEST(ipv4_is_waited_for_longer_than_ipv6),
		DNS_TEST(both_questions_leave_a_stopped_server_at_once),
		DNS_TEST(call_connects_without_the_lost_answer),
		DNS_TEST(call_that_cannot_use_the_first_family_waits_for_the_second),
		DNS_TEST(both_families_come_from_one_domain_of_the_search_list),
		DNS_TEST(name_that_did_not_exist_is_asked_for_again),
		DNS_TEST(dead_names_hold_up_only_their_owner_even_when_cancelled),
		DNS_TEST(lookups_past_a_share_wait_their_turn_but_not_for_lost_answers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
