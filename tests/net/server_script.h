/*
 * Plays any bytes as a script against one server connection, for seeded tests and for a fuzzer.
 *
 * A byte below 128 is text for the client to send. The others are moves: the client's, the user's
 * or a poll. Whatever they are, the answers must be well-formed, in order and as long as the user
 * made them, and the connection must end without a timer once both sides have finished.
 */
#ifndef WEFT_TEST_SERVER_SCRIPT_H
#define WEFT_TEST_SERVER_SCRIPT_H

#include <errno.h>
#include <llhttp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <weft/http_server.h>

#include "lib/compiler.h"
#include "net/response_parser.h"

#define MAX_ANSWERS 256

#define require(condition)       \
	((condition) ? (void)0 : \
		       (fprintf(stderr, "line %d: not %s\n", __LINE__, #condition), abort()))

/* @written is how much body the user gave, or -1 if that came from the request. */
struct scripted_answer {
	bool to_head, whole;
	ssize_t written;
};

/* @exchange, @upload and @download are of the latest request; a newer one has them given up. */
struct script {
	struct weft_io *io;
	struct weft_http_server *server;
	int client;
	struct weft_buf unsent, received;
	struct weft_exchange *exchange;
	struct weft_pipe *upload, *download;
	struct weft_server_connection *detached;
	bool answered, told, drafts;
	int count;
	struct scripted_answer answers[MAX_ANSWERS];
};

static char filler[100 * KIB];

static void close_upload(struct script *script)
{
	if (script->upload)
		weft_pipe_close(script->upload);
	script->upload = NULL;
}

static void end_download(struct script *script, int error)
{
	if (!script->download)
		return;
	script->answers[script->count - 1].whole = !error;
	if (error)
		weft_pipe_fail(script->download, error, "scripted");
	else
		weft_pipe_finish(script->download);
	script->download = NULL;
}

static void release(struct script *script)
{
	if (script->exchange)
		weft_exchange_release(script->exchange);
	script->exchange = NULL;
}

static void script_request(void *user, struct weft_exchange *exchange)
{
	struct script *script = user;

	require(!script->exchange || script->told);
	require(exchange->request.target.data[0] == '/');
	close_upload(script);
	end_download(script, 0);
	release(script);
	script->exchange = exchange;
	script->upload = exchange->request.content.pipe;
	script->answered = script->told = false;
	if (script->count == MAX_ANSWERS)
		release(script);
	else
		script->answers[script->count++] = (struct scripted_answer){
			.to_head = weft_str_equal(exchange->request.method, WEFT_STR("HEAD")),
		};
}

static void script_done(void *user, struct weft_exchange *exchange, int error)
{
	struct script *script = user;

	require(exchange == script->exchange && !script->told && (error || script->answered));
	script->told = true;
}

static void script_detached(void *user, struct weft_server_connection *connection,
			    void *destination)
{
	struct script *script = user;

	require(destination == script && !script->detached);
	script->detached = connection;
}

/* A connection stays away for one poll, and then comes back to the same server. */
static void poll_server(struct script *script)
{
	struct weft_server_connection *connection = script->detached;

	script->detached = NULL;
	weft_io_poll(script->io, false);
	if (connection)
		require(!weft_http_server_attach(script->server, connection));
}

enum answer_kind {
	SHORT,
	LONG,
	STREAM,
	SIZED_STREAM,
	ECHO
};

/* The status tells which request is being answered. */
static void answer_as(struct script *script, enum answer_kind kind)
{
	struct weft_http_response response = { .status = 600 + script->count };
	struct scripted_answer *answer;

	if (!script->exchange || script->answered)
		return;
	script->answered = true;
	answer = &script->answers[script->count - 1];
	if (kind == ECHO && script->upload) {
		response.content.pipe = script->upload;
		script->upload = NULL;
		answer->written = -1;
	} else if (kind == STREAM || kind == SIZED_STREAM) {
		script->download =
			weft_pipe_create(script->io, kind == STREAM ? WEFT_LENGTH_UNKNOWN : 6);
		response.content.pipe = script->download;
	} else {
		answer->written = kind == LONG ? sizeof(filler) : 3;
		response.content.bytes = (struct weft_str){ filler, answer->written };
	}
	if (script->drafts) {
		require(!weft_exchange_draft(script->exchange, &response));
		weft_exchange_send_draft(script->exchange, response.content.pipe);
	} else {
		weft_exchange_respond(script->exchange, &response);
	}
}

static void write_download(struct script *script, size_t len)
{
	if (script->download && !weft_pipe_full(script->download) &&
	    !weft_pipe_write(script->download, filler, len))
		script->answers[script->count - 1].written += len;
}

static void client_send(struct script *script)
{
	struct weft_buf *unsent = &script->unsent;
	ssize_t sent;

	if (!unsent->len)
		return;
	sent = send(script->client, unsent->data, unsent->len, MSG_NOSIGNAL);
	if (sent < 0)
		sent = errno == EAGAIN ? 0 : unsent->len;
	unsent->len -= sent;
	memmove(unsent->data, unsent->data + sent, unsent->len);
}

static void client_read(struct script *script)
{
	weft_buf_read_fd(&script->received, script->client, SIZE_MAX);
}

#define SCRIPT_HEAD(method, headers) method " / HTTP/1.1\r\nHost: a\r\n" headers "\r\n"

static const char *const phrases[] = {
	SCRIPT_HEAD("GET", ""),
	SCRIPT_HEAD("HEAD", ""),
	SCRIPT_HEAD("POST", "Content-Length: 3\r\n"),
	SCRIPT_HEAD("POST", "Content-Length: 3\r\nExpect: 100-continue\r\n"),
	SCRIPT_HEAD("POST", "Content-Length: 307200\r\n"),
	SCRIPT_HEAD("POST", "Transfer-Encoding: chunked\r\n"),
	SCRIPT_HEAD("GET", "Connection: close\r\n"),
	"GET http://a?b HTTP/1.0\r\nConnection: keep-alive\r\n\r\n",
	"3\r\nabc\r\n",
	"0\r\n\r\n",
};

enum move {
	MOVE_PHRASE = 128,
	MOVE_FILLER = MOVE_PHRASE + ARRAY_SIZE(phrases),
	/* Moves that the server must bear at any moment, and go on. */
	MOVE_POLL,
	MOVE_READ,
	MOVE_ANSWER,
	MOVE_WRITE = MOVE_ANSWER + ECHO + 1,
	MOVE_WRITE_MUCH,
	MOVE_FINISH,
	MOVE_CONSUME,
	MOVE_CLOSE_UPLOAD,
	MOVE_RELEASE_ANSWERED,
	MOVE_HAND_OVER,
	MOVE_TOGGLE_DRAFTS,
	/* Moves that end the connection. */
	MOVE_RELEASE,
	MOVE_FAIL,
	MOVE_ABORT,
	MOVE_HALF_CLOSE,
	MOVE_LEAVE,
	MOVE_DRAIN,
	MOVE_END,
};

static void play_move(struct script *script, int move)
{
	switch (move) {
	case MOVE_PHRASE ... MOVE_FILLER - 1:
		weft_buf_puts(&script->unsent, phrases[move - MOVE_PHRASE]);
		break;
	case MOVE_FILLER:
		if (script->unsent.len < MIB)
			weft_buf_add(&script->unsent, filler, sizeof(filler));
		break;
	case MOVE_READ:
		client_read(script);
		break;
	case MOVE_ANSWER ... MOVE_WRITE - 1:
		answer_as(script, move - MOVE_ANSWER);
		break;
	case MOVE_WRITE:
	case MOVE_WRITE_MUCH:
		write_download(script, move == MOVE_WRITE ? 3 : sizeof(filler));
		break;
	case MOVE_FINISH:
	case MOVE_FAIL:
		end_download(script, move == MOVE_FAIL ? -EIO : 0);
		break;
	case MOVE_CONSUME:
		if (script->upload)
			weft_pipe_consume(script->upload, weft_pipe_peek(script->upload).len);
		break;
	case MOVE_CLOSE_UPLOAD:
		close_upload(script);
		break;
	case MOVE_RELEASE_ANSWERED:
	case MOVE_RELEASE:
		if (script->answered || move == MOVE_RELEASE)
			release(script);
		break;
	case MOVE_HAND_OVER:
		if (script->exchange)
			weft_exchange_hand_over(script->exchange, script);
		break;
	case MOVE_TOGGLE_DRAFTS:
		script->drafts = !script->drafts;
		break;
	case MOVE_ABORT:
		if (script->exchange)
			weft_exchange_abort(script->exchange);
		break;
	case MOVE_HALF_CLOSE:
	case MOVE_LEAVE:
		shutdown(script->client, move == MOVE_LEAVE ? SHUT_RDWR : SHUT_WR);
		break;
	case MOVE_DRAIN:
		weft_http_server_drain(script->server);
		break;
	default:
		client_send(script);
		poll_server(script);
	}
}

static void finish_both_sides(struct script *script)
{
	for (int polls = 0; script->detached || weft_http_server_connections(script->server);
	     polls++) {
		require(polls < 20000);
		answer_as(script, SHORT);
		end_download(script, 0);
		close_upload(script);
		if (!script->unsent.len)
			shutdown(script->client, SHUT_WR);
		play_move(script, MOVE_POLL);
		client_read(script);
	}
}

static int count_body(void *user, const char *data, size_t len)
{
	*(ssize_t *)user += len;
	return 0;
}

/* The client's parser forgives much, so llhttp judges each answer's syntax. */
static bool is_tidy(const char *start, const char *end)
{
	static const llhttp_settings_t settings;
	llhttp_t strict;

	llhttp_init(&strict, HTTP_RESPONSE, &settings);
	return llhttp_execute(&strict, start, end - start) == HPE_OK;
}

/* Returns how many of the user's answers arrived whole. */
static int check_answers(struct script *script)
{
	struct weft_str input = weft_buf_str(&script->received);
	struct weft_head head = {};
	struct weft_response_parser parser = {};
	int result, whole = 0;

	for (;;) {
		struct scripted_answer *answer = &script->answers[whole % MAX_ANSWERS];
		const char *start = input.data;
		ssize_t length = 0;

		parser.bodiless = whole < script->count && answer->to_head;
		result = weft_response_head(&parser, &head, &input) ?:
				 weft_response_body(&parser, &input, count_body, &length);
		require(is_tidy(start, input.data));
		if (result || (head.status >= 400 && head.status < 600))
			break;
		if (head.status == 100)
			continue;
		require(head.status == 600 + ++whole);
		if (answer->to_head || answer->written < 0)
			continue;
		/* A stream may go on past its length, or fail, after the client has all of it. */
		require(head.length == 6 ? answer->written >= 6 : length == answer->written);
		require(head.length >= 0 || answer->whole);
	}
	require(!result || result == -EAGAIN);
	weft_head_free(&head);
	return whole;
}

/** play_script() - abort if the server breaks a rule; return how many answers arrived whole */
static int play_script(struct weft_io *io, const uint8_t *moves, size_t count)
{
	static const struct weft_http_server_ops ops = { script_request, script_done, NULL,
							 script_detached };
	struct script script = { .io = io };
	int fds[2], size = 8 * KIB, whole;

	require(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds));
	setsockopt(fds[0], SOL_SOCKET, SO_SNDBUF, &size, sizeof(size));
	script.client = fds[1];
	script.server =
		weft_http_server_create(io, &(struct weft_http_server_options){}, &ops, &script);
	require(script.server && !weft_http_server_adopt(script.server, fds[0]));

	for (size_t i = 0; i < count; i++) {
		if (moves[i] < MOVE_PHRASE)
			weft_buf_putc(&script.unsent, moves[i]);
		else
			play_move(&script, moves[i]);
	}
	finish_both_sides(&script);
	client_read(&script);
	end_download(&script, 0);
	whole = check_answers(&script);

	close_upload(&script);
	release(&script);
	weft_http_server_destroy(script.server);
	close(script.client);
	weft_buf_free(&script.unsent);
	weft_buf_free(&script.received);
	weft_io_poll(io, false);
	return whole;
}

#endif
