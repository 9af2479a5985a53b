/* Fails each allocation along a connection's life in turn, and counts those of a warm request. */
#include <dlfcn.h>

#include "net/server_fixture.h"

/* The allocation that takes this to zero fails. */
static long countdown;
static long allocations;

static bool fails(void)
{
	allocations++;
	if (--countdown)
		return false;
	errno = ENOMEM;
	return true;
}

/* Sanitizers call the allocator before they can run instrumented code. */
#define INTERPOSE(name, parameters, arguments)                                               \
	__attribute__((no_sanitize("address", "thread", "undefined"))) void *name parameters \
	{                                                                                    \
		static __typeof__(name) *real;                                               \
                                                                                             \
		if (!real)                                                                   \
			real = dlsym(RTLD_NEXT, #name);                                      \
		return countdown > 0 && fails() ? NULL : real arguments;                     \
	}

INTERPOSE(malloc, (size_t size), (size))
INTERPOSE(calloc, (size_t count, size_t size), (count, size))
INTERPOSE(realloc, (void *block, size_t size), (block, size))

static void echo(struct weft_exchange *exchange)
{
	struct weft_http_response response = { 200, .content = exchange->request.content };
	int result;

	response.content.header_count = 0;
	result = weft_exchange_respond(exchange, &response);
	assert_true(!result || result == -ENOMEM || result == -EPIPE);
	weft_exchange_release(exchange);
}

/* Returns what the client got before the connection ended. */
static const char *converse(void)
{
	static const char *const pieces[] = {
		POST("Content-Length: 3") "one" POST("Content-Length: 3") "two" POST(
			"Content-Length: 5") "th",
		"ree",
	};
	static char text[1024];
	size_t len = 0, next = 0;
	int fds[2], error;
	ssize_t got = -1;

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds), 0);
	error = weft_http_server_adopt(server, fds[0]);
	assert_true(!error || error == -ENOMEM);
	for (int polls = 0; got && (got > 0 || errno == EAGAIN || polls == 0); polls++) {
		if (polls % 10 == 0 && next < ARRAY_SIZE(pieces))
			send(fds[1], pieces[next], strlen(pieces[next]), MSG_NOSIGNAL), next++;
		else if (polls == 20)
			shutdown(fds[1], SHUT_WR);
		assert_true(polls < 100);
		weft_io_poll(io, false);
		if (arrived)
			echo(next_request());
		got = recv(fds[1], text + len, sizeof(text) - 1 - len, 0);
		len += max(got, 0);
	}
	close(fds[1]);
	poll_until(weft_http_server_connections(server) == 1);
	text[len] = '\0';
	return text;
}

static bool is_whole(const char *text)
{
	return strstr(text, "\r\n\r\none") && strstr(text, "\r\n\r\ntwo") &&
	       strstr(text, "\r\n\r\nthree");
}

static void each_failed_allocation_ends_only_its_connection(void **state)
{
	bool reached = true;
	long nth = 0;

	while (reached) {
		const char *text;

		start();
		countdown = ++nth;
		text = converse();
		reached = !countdown;
		countdown = 0;
		assert_int_equal(is_whole(text), !reached);

		assert_true(is_whole(converse()));
		answer(ask(GET), "fine");
		expect(OK(4) "fine");
		if (reached) {
			weft_http_server_destroy(server);
			close(client);
		}
	}
	assert_in_range(nth, 10, 100);
}

static void warm_request_allocates_nothing(void **state)
{
	start();
	if (WEFT_SANITIZE)
		skip();
	for (int i = 0; i < 10; i++) {
		allocations = 0;
		countdown = 1000;
		answer(ask(POST("Content-Length: 2") "hi"), "Hello");
		weft_io_poll(io, false);
		countdown = 0;
		assert_true(i ? !allocations : allocations);
		expect(OK(5) "Hello");
	}
}

static int draft(struct weft_exchange *exchange, struct weft_str body)
{
	return weft_exchange_draft(exchange,
				   &(struct weft_http_response){ 200, .content.bytes = body });
}

static void send_draft(struct weft_exchange *exchange)
{
	assert_int_equal(weft_exchange_send_draft(exchange, NULL), 0);
	weft_exchange_release(exchange);
}

/* The exchange and the socket trade buffers, so it takes two requests until each has one. */
static void warm_draft_allocates_nothing(void **state)
{
	start();
	if (WEFT_SANITIZE)
		skip();
	for (int i = 0; i < 10; i++) {
		struct weft_exchange *exchange;

		allocations = 0;
		countdown = 1000;
		exchange = ask(GET);
		assert_int_equal(draft(exchange, WEFT_STR("Hello")), 0);
		send_draft(exchange);
		weft_io_poll(io, false);
		countdown = 0;
		assert_int_equal(!allocations, i >= 2);
		expect(OK(5) "Hello");
	}
}

static void draft_may_fail_for_memory_but_sending_it_needs_none(void **state)
{
	struct weft_exchange *exchange;

	start();
	exchange = ask(GET);
	countdown = 1;
	assert_int_equal(draft(exchange, WEFT_STR("lost")), -ENOMEM);
	assert_int_equal(draft(exchange, WEFT_STR("kept")), 0);
	countdown = 1;
	send_draft(exchange);
	assert_int_equal(countdown, 1);
	countdown = 0;
	expect(OK(4) "kept");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		server_test(each_failed_allocation_ends_only_its_connection),
		server_test(warm_request_allocates_nothing),
		server_test(warm_draft_allocates_nothing),
		server_test(draft_may_fail_for_memory_but_sending_it_needs_none),
	};

	return run_on_each_backend(tests);
}
