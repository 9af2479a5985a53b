/* A loop, a client, a scripted HTTP peer and a mock DNS server, all on loopback. */
#ifndef WEFT_TESTS_CLIENT_RIG_H
#define WEFT_TESTS_CLIENT_RIG_H

#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <weft/http_client.h>
#include <weft/transport.h>

#include "test.h"

#define MAX_PEERS 16
#define RIG_TEST(name) cmocka_unit_test_setup_teardown(name, rig_up, rig_down)
#define RUN_UNTIL(condition)         \
	do {                         \
		while (!(condition)) \
			rig_poll();  \
	} while (0)

/* The server's end of one connection. */
struct peer {
	struct weft_transport transport;
	struct weft_buf input;
	bool ended;
	int error;
};

/* What came of one call. @text is "STATUS REASON|NAME=VALUE|...|" or the failure's message. */
struct outcome {
	bool done;
	int error;
	struct weft_buf text, body;
	struct weft_pipe *pipe;
};

/* A name that the mock DNS server knows. With no addresses, it stays silent. */
struct record {
	const char *name;
	uint8_t ttl;
	const char *addrs[3];
};

static struct {
	struct weft_io *io;
	struct weft_timer watchdog;
	struct weft_http_client *client;
	struct weft_listener *listener;
	struct weft_tls_context *tls;
	struct weft_watch *dns_watch;
	int listen_fd, dns_fd, dns_questions;
	char dns_servers[WEFT_ADDR_TEXT_SIZE];
	const struct record *records;
	struct weft_http_hop hop;
	struct peer peers[MAX_PEERS];
	struct outcome outcomes[MAX_PEERS];
	size_t peer_count, outcome_count;
} rig;

static void rig_wake(struct weft_timer *timer)
{
}

static void rig_poll(void)
{
	if (!weft_timer_pending(&rig.watchdog))
		fail_msg("what the test waits for never happened");
	weft_io_poll(rig.io, true);
}

static void rig_sleep(uint64_t duration)
{
	struct weft_timer timer;

	weft_timer_init(&timer, rig_wake);
	weft_timer_start(rig.io, &timer, weft_now() + duration);
	RUN_UNTIL(!weft_timer_pending(&timer));
}

static void peer_received(void *user, const char *data, size_t len)
{
	weft_buf_add(&((struct peer *)user)->input, data, len);
}

static void peer_ended(void *user, int error)
{
	struct peer *peer = user;

	if (!peer->ended)
		peer->error = error;
	peer->ended = true;
}

/* Asking to hear of this wakes the loop when a send is done. */
static void peer_drained(void *user)
{
}

static void peer_accepted(void *user, int fd)
{
	static const struct weft_socket_ops ops = { .received = peer_received,
						    .drained = peer_drained,
						    .ended = peer_ended };
	struct peer *peer = &rig.peers[rig.peer_count++];

	assert_in_range(rig.peer_count, 1, MAX_PEERS);
	assert_int_equal(weft_transport_adopt(&peer->transport, rig.io, fd, rig.tls, &ops, peer),
			 0);
}

/* Waits for connection number @n to send as much as @expected, which it must equal. */
static struct peer *peer_expect(size_t n, const char *expected)
{
	struct peer *peer = &rig.peers[n];

	RUN_UNTIL(peer->input.len >= strlen(expected));
	assert_string_equal(weft_buf_cstr(&peer->input), expected);
	peer->input.len = 0;
	return peer;
}

/* Waits for a request's head on connection number @n, and drops it. */
static struct peer *peer_await(size_t n)
{
	struct peer *peer = &rig.peers[n];

	RUN_UNTIL(strstr(weft_buf_cstr(&peer->input), "\r\n\r\n"));
	peer->input.len = 0;
	return peer;
}

static void peer_send(struct peer *peer, const char *text)
{
	weft_buf_puts(weft_transport_output(&peer->transport), text);
}

static void peer_hang_up(struct peer *peer)
{
	RUN_UNTIL(!weft_transport_unsent(&peer->transport));
	weft_transport_close(&peer->transport);
}

static void dns_add_answer(struct weft_buf *reply, const char *addr, uint8_t type, uint8_t ttl)
{
	uint8_t size = type == 1 ? 4 : 16;
	uint8_t answer[28] = { 0xc0, 12, 0, type, 0, 1, 0, 0, 0, ttl, 0, size };

	if (!addr || inet_pton(type == 1 ? AF_INET : AF_INET6, addr, answer + 12) != 1)
		return;
	weft_buf_add(reply, answer, 12 + size);
	reply->data[7]++;
}

static void dns_serve(void *user, unsigned int events)
{
	WEFT_AUTO_BUF struct weft_buf name = {}, reply = {};
	const struct record *record = rig.records;
	socklen_t from_len = sizeof(union weft_addr);
	union weft_addr from;
	uint8_t query[512];
	size_t at = 12;

	if (recvfrom(rig.dns_fd, query, sizeof(query), MSG_DONTWAIT, &from.any, &from_len) < 0)
		return;
	for (; query[at]; at += query[at] + 1)
		weft_buf_printf(&name, "%s%.*s", name.len ? "." : "", query[at], query + at + 1);
	while (record && record->name && strcasecmp(record->name, weft_buf_cstr(&name)) != 0)
		record++;
	rig.dns_questions += query[at + 2] == 1;
	if (record && record->name && !record->addrs[0])
		return;

	/* The header, with one question and no other section, then that question. */
	memcpy(query + 2, "\x81\x80\0\1\0\0\0\0\0\0", 10);
	weft_buf_add(&reply, query, at + 5);
	if (!record || !record->name)
		reply.data[3] |= 3;
	for (int i = 0; record && record->name && i < 3; i++)
		dns_add_answer(&reply, record->addrs[i], query[at + 2], record->ttl);
	sendto(rig.dns_fd, reply.data, reply.len, 0, &from.any, from_len);
}

/* Binds a socket that the test owns, and that refuses connections. Updates @addr. */
static int bind_only(int type, union weft_addr *addr)
{
	int fd = socket(addr->any.sa_family, type | SOCK_CLOEXEC, 0);
	socklen_t len = sizeof(*addr);

	assert_int_equal(bind(fd, &addr->any, len), 0);
	assert_int_equal(getsockname(fd, &addr->any, &len), 0);
	return fd;
}

static bool rig_listen(const char *address)
{
	union weft_addr addr;
	int fd;

	assert_int_equal(weft_addr_parse(address, &addr), 0);
	fd = weft_listen_fd(&addr);
	if (fd < 0)
		return false;
	if (rig.listener) {
		weft_listener_close(rig.listener);
		close(rig.listen_fd);
	}
	rig.listen_fd = fd;
	rig.listener = weft_listener_open(rig.io, fd, peer_accepted, NULL);
	rig.hop.port = ntohs(addr.v4.sin_port);
	return true;
}

static void rig_configure(struct weft_http_client_options options)
{
	weft_http_client_destroy(rig.client);
	options.dns_servers = rig.dns_servers;
	rig.client = weft_http_client_create(rig.io, &options);
}

static int rig_up(void **state)
{
	union weft_addr addr;

	memset(&rig, 0, sizeof(rig));
	assert_int_equal(weft_io_create(WEFT_IO_AUTO, &rig.io), 0);
	weft_timer_init(&rig.watchdog, rig_wake);
	weft_timer_start(rig.io, &rig.watchdog, weft_now() + 30 * WEFT_SEC);
	weft_addr_parse("127.0.0.1:0", &addr);
	rig.dns_fd = bind_only(SOCK_DGRAM, &addr);
	weft_addr_format(&addr, rig.dns_servers);
	rig.dns_watch = weft_watch_open(rig.io, rig.dns_fd, POLLIN, dns_serve, NULL);
	rig.hop.host = WEFT_STR("127.0.0.1");
	assert_true(rig_listen("127.0.0.1:0"));
	rig_configure((struct weft_http_client_options){});
	return 0;
}

static int rig_down(void **state)
{
	weft_http_client_destroy(rig.client);
	for (size_t i = 0; i < MAX_PEERS; i++) {
		weft_transport_close(&rig.peers[i].transport);
		weft_buf_free(&rig.peers[i].input);
		weft_buf_free(&rig.outcomes[i].text);
		weft_buf_free(&rig.outcomes[i].body);
		if (rig.outcomes[i].pipe)
			weft_pipe_close(rig.outcomes[i].pipe);
	}
	weft_listener_close(rig.listener);
	weft_watch_close(rig.dns_watch);
	weft_timer_stop(rig.io, &rig.watchdog);
	weft_io_destroy(rig.io);
	weft_tls_context_free(rig.tls);
	close(rig.listen_fd);
	close(rig.dns_fd);
	return 0;
}

static void note_response(void *user, const struct weft_http_response *response)
{
	const struct weft_http_content *content = &response->content;
	struct outcome *outcome = user;

	assert_false(outcome->done);
	outcome->done = true;
	outcome->pipe = content->pipe;
	weft_buf_add_str(&outcome->body, content->bytes);
	weft_buf_printf(&outcome->text, "%d %.*s|", response->status, (int)response->reason.len,
			response->reason.data);
	for (size_t i = 0; i < content->header_count; i++) {
		weft_buf_add_str(&outcome->text, content->headers[i].name);
		weft_buf_putc(&outcome->text, '=');
		weft_buf_add_str(&outcome->text, content->headers[i].value);
		weft_buf_putc(&outcome->text, '|');
	}
}

static void note_failure(void *user, int error, const char *message)
{
	struct outcome *outcome = user;

	assert_false(outcome->done);
	outcome->done = true;
	outcome->error = error;
	weft_buf_puts(&outcome->text, message);
}

static const struct weft_http_call_ops note_ops = { note_response, note_failure };

static struct outcome *send_request(struct weft_http_request request)
{
	struct outcome *outcome = &rig.outcomes[rig.outcome_count++];

	assert_in_range(rig.outcome_count, 1, MAX_PEERS);
	assert_non_null(weft_http_call_start(rig.client, &rig.hop, &request, &note_ops, outcome));
	assert_false(outcome->done);
	return outcome;
}

static struct outcome *send_simple(const char *method, const char *target)
{
	return send_request((struct weft_http_request){ weft_str_of(method), weft_str_of(target) });
}

static void ignore_readable(void *user)
{
}

/* Waits for the response and reads its body to the end; returns how the body ended. */
static int read_body(struct outcome *outcome)
{
	RUN_UNTIL(outcome->done);
	if (outcome->error)
		fail_msg("the call failed: %s", weft_buf_cstr(&outcome->text));
	if (!outcome->pipe)
		return 0;
	weft_pipe_on_readable(outcome->pipe, ignore_readable, NULL);
	for (;; rig_poll()) {
		struct weft_str bytes = weft_pipe_peek(outcome->pipe);

		weft_buf_add_str(&outcome->body, bytes);
		weft_pipe_consume(outcome->pipe, bytes.len);
		if (weft_pipe_status(outcome->pipe) != -EAGAIN)
			return weft_pipe_status(outcome->pipe);
	}
}

static void expect_body(struct outcome *outcome, const char *body)
{
	assert_int_equal(read_body(outcome), 0);
	assert_string_equal(weft_buf_cstr(&outcome->body), body);
}

/* Formats with the server's port. The result lasts until the next call. */
static const char *with_port(const char *format)
{
	static char text[512];

	snprintf(text, sizeof(text), format, rig.hop.port, rig.hop.port);
	return text;
}

static void expect_failure(struct outcome *outcome, int error, const char *format)
{
	RUN_UNTIL(outcome->done);
	assert_string_equal(weft_buf_cstr(&outcome->text), with_port(format));
	assert_int_equal(outcome->error, error);
}

#define OK_RESPONSE "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"

/* A whole GET, which must travel on connection number @n. */
static struct peer *get_on(size_t n)
{
	struct outcome *outcome = send_simple("GET", "/");

	peer_send(peer_await(n), OK_RESPONSE);
	expect_body(outcome, "ok");
	return &rig.peers[n];
}

#endif
