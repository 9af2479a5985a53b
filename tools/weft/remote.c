/* The client's end of a command: one request to the admin address, and the frames of its answer. */
#include "remote.h"

#include <ada_c.h>
#include <ctype.h>
#include <endian.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <weft/http_client.h>

#include "host/commands/tokens.h"
#include "host/commands/wire.h"
#include "net/fields.h"

#define SILENCE (6 * COMMAND_PULSE)
#define MAX_REFUSAL 1024
#define UNSURE "; the command may or may not have taken effect"

/* @path is what comes before COMMAND_PATH, as a proxy in front of the host may need. */
struct address {
	bool https;
	uint16_t port;
	struct weft_buf host, path;
};

/**
 * struct session
 * @pending: the call, until it has been answered
 * @refusal: the status of an answer that is no stream of frames, or 0
 * @text:    what has come of that answer's body
 * @status:  the exit status, once it is @over
 */
struct session {
	struct remote_call *call;
	struct weft_io *io;
	struct weft_http_call *pending;
	struct weft_pipe *upload, *answer;
	struct weft_timer silence;
	int refusal, status;
	struct weft_buf text;
	bool over;
};

int remote_fail(const struct remote_call *call, const char *format, ...)
{
	WEFT_AUTO_BUF struct weft_buf cause = { 0 };
	va_list args;

	va_start(args, format);
	weft_buf_vprintf(&cause, format, args);
	va_end(args);
	fprintf(stderr, "weft %s: %s\n", call->command, weft_buf_cstr(&cause) ?: "out of memory");
	return -1;
}

/* The address and the token. */

static struct weft_str str_of(ada_string string)
{
	return (struct weft_str){ string.data, string.length };
}

static void clear_address(struct address *address)
{
	weft_buf_free(&address->host);
	weft_buf_free(&address->path);
}

static bool read_url(struct address *address, ada_url url)
{
	struct weft_str scheme = str_of(ada_get_protocol(url)), port = str_of(ada_get_port(url));
	struct weft_str path = str_of(ada_get_pathname(url));

	address->https = weft_str_equal(scheme, WEFT_STR("https:"));
	address->port = port.len ? weft_parse_length(port) : address->https ? 443 : 80;
	weft_buf_add_str(&address->host, str_of(ada_get_hostname(url)));
	while (path.len && path.data[path.len - 1] == '/')
		path.len--;
	weft_buf_add_str(&address->path, path);
	return (address->https || weft_str_equal(scheme, WEFT_STR("http:"))) &&
	       !ada_has_credentials(url) && !ada_has_search(url) && !address->host.failed &&
	       !address->path.failed;
}

/* "HOST:PORT" will do, since that is how the host's --admin is written. */
static bool parse_address(struct address *address, const char *to)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };
	ada_url url;
	bool valid;

	weft_buf_printf(&text, "%s%s", strstr(to, "://") ? "" : "http://", to);
	url = ada_parse(weft_buf_str(&text).data, text.len);
	valid = ada_is_valid(url) && read_url(address, url);
	ada_free(url);
	return valid;
}

static struct weft_str own_token(void)
{
	return token_trimmed(weft_str_of(getenv("WEFT_TOKEN") ?: ""));
}

void remote_check(const struct weft_command *command, const char *to)
{
	struct address address = { 0 };
	bool valid = to && parse_address(&address, to);

	clear_address(&address);
	if (!to)
		weft_command_fail(command, "--to is needed, with the host's admin address");
	if (!valid)
		weft_command_fail(command, "bad value for --to: expected a URL such as "
					   "http://127.0.0.1:9090, with no password or query");
	if (!own_token().len)
		weft_command_fail(command,
				  "set WEFT_TOKEN to a token from the host's --deploy-token-file");
	if (!token_is_well_formed(own_token()))
		weft_command_fail(command, "WEFT_TOKEN must hold one token, on one line");
}

/* The answer. */

static void finish(struct session *session, int status)
{
	session->over = true;
	session->status = status;
}

#define give_up(session, ...) \
	(remote_fail((session)->call, __VA_ARGS__), finish(session, EXIT_FAILURE))

static void note_life(struct session *session)
{
	weft_timer_start(session->io, &session->silence, weft_now() + SILENCE);
}

static void on_silence(struct weft_timer *timer)
{
	struct session *session = container_of(timer, struct session, silence);

	if (!session->over)
		give_up(session, "%s has been silent for %d s" UNSURE, session->call->to,
			(int)(SILENCE / WEFT_SEC));
}

/* The host's words may quote a tenant's, which must not steer the terminal. */
static const char *printable(struct session *session, struct weft_str text)
{
	session->text.len = 0;
	for (size_t i = 0; i < text.len; i++) {
		char c = text.data[i];

		weft_buf_putc(&session->text, weft_is_control(c) && c != '\n' ? ' ' : c);
	}
	return weft_buf_cstr(&session->text) ?: "out of memory";
}

static void take_frame(struct session *session, char kind, struct weft_str rest)
{
	struct remote_call *call = session->call;

	if (kind == FRAME_DATA && call->write && call->write(call, rest)) {
		finish(session, EXIT_FAILURE);
	} else if (kind == FRAME_LINE) {
		puts(printable(session, rest));
		fflush(stdout);
	} else if (kind == FRAME_DONE) {
		finish(session, EXIT_SUCCESS);
	} else if (kind == FRAME_FAILED) {
		give_up(session, "%s", printable(session, rest));
	}
}

/* Return: how many of @bytes were whole frames. */
static size_t take_frames(struct session *session, struct weft_str bytes)
{
	size_t at = 0;

	while (!session->over && bytes.len - at >= COMMAND_FRAME_HEAD) {
		const char *frame = bytes.data + at;
		uint32_t length;

		memcpy(&length, frame + 1, sizeof(length));
		length = be32toh(length);
		if (length > COMMAND_MAX_FRAME)
			give_up(session, "%s sent a malformed answer" UNSURE, session->call->to);
		if (session->over || bytes.len - at - COMMAND_FRAME_HEAD < length)
			break;
		take_frame(session, *frame,
			   (struct weft_str){ frame + COMMAND_FRAME_HEAD, length });
		at += COMMAND_FRAME_HEAD + length;
	}
	return at;
}

static void report_refusal(struct session *session, struct weft_str body)
{
	body.len = min(body.len, (size_t)MAX_REFUSAL);
	body = token_trimmed(body);
	if (session->refusal >= 400 && body.len)
		give_up(session, "%s (HTTP %d)", printable(session, body), session->refusal);
	else
		give_up(session, "%s is not a weft host's admin address: it answered HTTP %d",
			session->call->to, session->refusal);
}

/* @status is as from weft_pipe_status(). Return: how many of @bytes have been dealt with. */
static size_t take_answer(struct session *session, struct weft_str bytes, int status)
{
	size_t taken = 0;

	if (!session->refusal)
		taken = take_frames(session, bytes);
	else if (status != -EAGAIN || bytes.len >= MAX_REFUSAL)
		report_refusal(session, bytes);
	if (!session->over && status != -EAGAIN)
		give_up(session, "lost the connection to %s" UNSURE, session->call->to);
	note_life(session);
	return taken;
}

static void on_readable(void *user)
{
	struct session *session = user;
	struct weft_pipe *answer = session->answer;

	if (!session->over)
		weft_pipe_consume(answer, take_answer(session, weft_pipe_peek(answer),
						      weft_pipe_status(answer)));
}

static void on_responded(void *user, const struct weft_http_response *response)
{
	const struct weft_http_header *type =
		weft_http_find(&response->content, WEFT_STR("content-type"));
	struct session *session = user;

	session->pending = NULL;
	if (response->status != 200 || !type ||
	    !weft_str_equal(type->value, WEFT_STR(COMMAND_CONTENT_TYPE)))
		session->refusal = response->status;
	session->answer = response->content.pipe;
	if (session->answer)
		weft_pipe_on_readable(session->answer, on_readable, session);
	else if (!session->over)
		take_answer(session, response->content.bytes, 0);
}

static void on_failed(void *user, int error, const char *message)
{
	struct session *session = user;

	session->pending = NULL;
	if (!session->over)
		give_up(session, "%s%s", message, error == -ECONNRESET ? UNSURE : "");
}

/* The request. */

static void feed(void *user)
{
	struct session *session = user;
	char buffer[64 * KIB];

	while (!session->over && session->upload && !weft_pipe_cancelled(session->upload) &&
	       !weft_pipe_full(session->upload)) {
		ssize_t got = session->call->read(session->call, buffer, sizeof(buffer));

		note_life(session);
		if (got < 0) {
			finish(session, EXIT_FAILURE);
		} else if (!got) {
			weft_pipe_finish(session->upload);
			session->upload = NULL;
		} else if (weft_pipe_write(session->upload, buffer, got)) {
			give_up(session, "out of memory");
		}
	}
}

static void put_encoded(struct weft_buf *out, const char *text)
{
	for (const unsigned char *p = (const unsigned char *)text; *p; p++) {
		if (isalnum(*p) || *p == '-' || *p == '_')
			weft_buf_putc(out, (char)*p);
		else
			weft_buf_printf(out, "%%%02X", *p);
	}
}

static void put_target(struct weft_buf *out, const struct remote_call *call)
{
	char separator = '?';

	weft_buf_printf(out, COMMAND_PATH "%s/", call->command);
	put_encoded(out, call->tenant);
	for (const char *const *pair = call->arguments; pair && pair[0]; pair += 2) {
		if (!pair[1])
			continue;
		weft_buf_printf(out, "%c%s=", separator, pair[0]);
		put_encoded(out, pair[1]);
		separator = '&';
	}
}

static bool send_request(struct session *session, struct weft_http_client *client,
			 struct address *address)
{
	static const struct weft_http_call_ops ops = { on_responded, on_failed };
	const struct weft_http_hop hop = {
		.https = address->https,
		.host = weft_buf_str(&address->host),
		.port = address->port,
	};
	struct weft_http_header header = { .name = WEFT_STR("Authorization") };
	struct weft_http_request request = { .method = WEFT_STR("POST"),
					     .content = { .headers = &header, .header_count = 1 } };
	WEFT_AUTO_BUF struct weft_buf bearer = { 0 };

	put_target(&address->path, session->call);
	weft_buf_puts(&bearer, "Bearer ");
	weft_buf_add_str(&bearer, own_token());
	if (bearer.failed || address->path.failed)
		return false;
	header.value = weft_buf_str(&bearer);
	request.target = weft_buf_str(&address->path);
	if (!session->call->read) {
		request.content.bytes = session->call->body;
	} else {
		session->upload = weft_pipe_create(session->io, WEFT_LENGTH_UNKNOWN);
		if (!session->upload)
			return false;
		request.content.pipe = session->upload;
		weft_pipe_on_writable(session->upload, feed, session);
		feed(session);
	}
	session->pending = weft_http_call_start(client, &hop, &request, &ops, session);
	return session->pending;
}

static void converse(struct session *session, struct weft_http_client *client)
{
	struct address address = { 0 };

	weft_timer_init(&session->silence, on_silence);
	note_life(session);
	if (!parse_address(&address, session->call->to) || !send_request(session, client, &address))
		give_up(session, "out of memory");
	clear_address(&address);
	while (!session->over)
		weft_io_poll(session->io, true);

	weft_timer_stop(session->io, &session->silence);
	if (session->pending)
		weft_http_call_cancel(session->pending);
	if (session->answer)
		weft_pipe_close(session->answer);
	if (session->upload)
		weft_pipe_fail(session->upload, -ECANCELED, NULL);
	weft_buf_free(&session->text);
}

int remote_run(struct remote_call *call)
{
	struct session session = { .call = call };
	int err = weft_io_create(WEFT_IO_EPOLL, &session.io);
	struct weft_http_client *client = err ? NULL : weft_http_client_create(session.io, NULL);

	/* A write that fails is reported, and what was begun is cleared away. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	if (client) {
		converse(&session, client);
		weft_http_client_destroy(client);
	} else {
		give_up(&session, "cannot start: %s", strerror(err ? -err : ENOMEM));
	}
	if (!err)
		weft_io_destroy(session.io);
	return session.status;
}
