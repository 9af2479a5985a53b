/* A server whose requests the test answers itself, and one client on a plain descriptor. */
#ifndef WEFT_TEST_SERVER_FIXTURE_H
#define WEFT_TEST_SERVER_FIXTURE_H

#include <weft/http_server.h>

#include "io/backends.h"

#define NOT_DONE 1

static struct weft_http_server *server;
static struct weft_exchange *arrived;
static int requests, done_error, drained, client;

static void on_request(void *user, struct weft_exchange *exchange)
{
	assert_null(arrived);
	arrived = exchange;
	done_error = NOT_DONE;
	requests++;
}

static void on_done(void *user, struct weft_exchange *exchange, int error)
{
	assert_int_equal(done_error, NOT_DONE);
	done_error = error;
}

static void on_drained(void *user)
{
	drained++;
}

static inline void new_client(void)
{
	int fds[2];

	tcp_pair(fds);
	assert_int_equal(weft_http_server_adopt(server, fds[0]), 0);
	client = fds[1];
}

static inline void start_with(struct weft_http_server_options options)
{
	static const struct weft_http_server_ops ops = { on_request, on_done, on_drained };

	server = weft_http_server_create(io, &options, &ops, NULL);
	arrived = NULL;
	requests = drained = 0;
	new_client();
}

static inline void start(void)
{
	start_with((struct weft_http_server_options){});
}

static inline int stop(void **state)
{
	weft_http_server_destroy(server);
	close(client);
	return close_io(state);
}

#define server_test(name) cmocka_unit_test_setup_teardown(name, open_io, stop)

static inline void send_bytes(const char *data, size_t len)
{
	while (len) {
		ssize_t sent = send(client, data, len, MSG_DONTWAIT | MSG_NOSIGNAL);

		if (sent < 0) {
			assert_int_equal(errno, EAGAIN);
			poll_for(WEFT_MSEC / 10);
			continue;
		}
		data += sent;
		len -= sent;
	}
}

static inline void send_text(const char *text)
{
	send_bytes(text, strlen(text));
}

static inline struct weft_exchange *next_request(void)
{
	struct weft_exchange *exchange;

	poll_until(arrived);
	exchange = arrived;
	arrived = NULL;
	return exchange;
}

static inline struct weft_exchange *ask(const char *text)
{
	send_text(text);
	return next_request();
}

static inline void answer_with(struct weft_exchange *exchange, struct weft_http_response response)
{
	assert_int_equal(weft_exchange_respond(exchange, &response), 0);
	weft_exchange_release(exchange);
}

static inline void answer(struct weft_exchange *exchange, const char *body)
{
	answer_with(exchange,
		    (struct weft_http_response){ 200, .content.bytes = weft_str_of(body) });
}

/* Returns the writing end. The exchange is not released. */
static inline struct weft_pipe *answer_by_pipe(struct weft_exchange *exchange, int64_t length)
{
	struct weft_http_response response = { 200, .content.pipe = weft_pipe_create(io, length) };

	assert_int_equal(weft_exchange_respond(exchange, &response), 0);
	return response.content.pipe;
}

/* As recv(), or a negative errno. */
static inline ssize_t receive(char *data, size_t len)
{
	ssize_t got;

	spin_until((got = recv(client, data, len, MSG_DONTWAIT)) >= 0 || errno != EAGAIN);
	return got < 0 ? -errno : got;
}

#define DATE "Date: ???, ?? ??? 20?? ??:??:?? GMT\r\n"
#define OK_WITH(framing) "HTTP/1.1 200 OK\r\n" DATE framing "\r\n"
#define OK(length) OK_WITH("Content-Length: " #length "\r\n")
#define OK_CHUNKED OK_WITH("Transfer-Encoding: chunked\r\n")
#define OK_CLOSING(length) OK_WITH("Content-Length: " #length "\r\nConnection: close\r\n")
#define GET "GET / HTTP/1.1\r\nHost: a\r\n\r\n"
#define POST(headers) "POST / HTTP/1.1\r\nHost: a\r\n" headers "\r\n\r\n"

/* A question mark in @pattern stands for any byte. */
static inline void expect(const char *pattern)
{
	char text[1024] = "";
	size_t len = 0;
	ssize_t got;

	while (pattern[len] && (got = receive(text + len, strlen(pattern) - len)) > 0)
		len += got;
	for (size_t i = 0; i < len; i++)
		text[i] = pattern[i] == '?' ? '?' : text[i];
	assert_string_equal(text, pattern);
}

static inline void expect_end(void)
{
	assert_int_equal(receive(&(char){ 0 }, 1), 0);
}

static inline void expect_silence(void)
{
	poll_for(3 * WEFT_MSEC);
	assert_int_equal(recv(client, &(char){ 0 }, 1, MSG_DONTWAIT), -1);
	assert_int_equal(errno, EAGAIN);
}

static inline void expect_refusal(int status, const char *cause)
{
	WEFT_AUTO_BUF struct weft_buf text = {};

	weft_buf_printf(&text,
			"HTTP/1.1 %d %s\r\nContent-Type: text/plain\r\n" DATE
			"Content-Length: %zu\r\nConnection: close\r\n\r\n%s\n",
			status, weft_http_reason(status).data, strlen(cause) + 1, cause);
	expect(weft_buf_cstr(&text));
	expect_end();
}

static inline void assert_text(struct weft_str text, const char *expected)
{
	WEFT_AUTO_BUF struct weft_buf copy = {};

	weft_buf_add_str(&copy, text);
	assert_string_equal(weft_buf_cstr(&copy), expected);
}

#endif
