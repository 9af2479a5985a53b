/* A resolver that checks its files on a background thread. None of these asks a name server. */
#include <weft/dns.h>

#include "sched/support.h"

/* RFC 7686 keeps these names away from DNS, and c-ares refuses them at once. */
static const char *const names[] = { "first.onion.", "second.onion.", "third.onion." };
static struct weft_dns_query queries[ARRAY_SIZE(names)];
static struct weft_dns *dns;
static struct weft_defer next_step;
static const char *servers;

static void destroy(struct weft_defer *defer)
{
	weft_dns_destroy(dns);
	note("destroyed");
	weft_liveness_put(&liveness);
}

/* After what the resolver has deferred so far, and before any message from a background thread. */
static void then(void (*run)(struct weft_defer *))
{
	weft_defer_init(&next_step, run);
	weft_defer(weft_thread_io(weft_thread_self), &next_step);
}

static void answered(struct weft_dns_query *query, const struct weft_dns_answer *answer, int error,
		     const char *cause)
{
	note(query->name);
	note(strerrorname_np(-error));
	if (query == &queries[2])
		then(destroy);
}

static void look_up(size_t index)
{
	queries[index].done = answered;
	if (weft_dns_resolve(dns, names[index], &queries[index]))
		note("refused");
}

static void begin(void)
{
	weft_liveness_get(&liveness);
	dns = weft_dns_create(weft_thread_io(weft_thread_self), servers);
	weft_dns_read_in_background(dns);
	look_up(0);
}

static void ask_more(struct weft_defer *defer)
{
	look_up(1);
	look_up(2);
	weft_dns_cancel(&queries[1]);
}

static void begin_and_ask_more(void)
{
	begin();
	then(ask_more);
}

static void queries_that_come_during_a_check_follow_it_unless_cancelled(void **state)
{
	servers = "127.0.0.1:9";
	run_program(begin_and_ask_more);
	assert_trace("start first.onion. ENOENT third.onion. ENOENT destroyed");
}

static void a_check_that_fails_fails_its_queries(void **state)
{
	servers = "nonsense";
	run_program(begin_and_ask_more);
	assert_trace("start first.onion. EINVAL third.onion. EINVAL destroyed");
}

static void begin_and_give_up(void)
{
	begin();
	weft_dns_cancel(&queries[0]);
	then(destroy);
}

static void a_resolver_may_be_destroyed_during_a_check(void **state)
{
	servers = "127.0.0.1:9";
	run_program(begin_and_give_up);
	assert_trace("start destroyed");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(queries_that_come_during_a_check_follow_it_unless_cancelled),
		cmocka_unit_test(a_check_that_fails_fails_its_queries),
		cmocka_unit_test(a_resolver_may_be_destroyed_during_a_check),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
