/* A command's life: its arguments and body, the frames of its answer, and its end. */
#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <weft/thread.h>

#include "host/commands/desk.h"
#include "host/commands/wire.h"
#include "lib/log.h"
#include "web/url/url.h"

static struct weft_io *io_of(const struct command *command)
{
	return weft_thread_io(command->folder->control);
}

static struct command **slot_of(struct weft_exchange *exchange)
{
	return (struct command **)exchange->user;
}

/* Output. */

static void on_writable(void *user)
{
	struct command *command = user;

	if (command->started && !command->cancelled && command->type->writable)
		command->type->writable(command);
}

/* The head waits for the first frame, as a proxy may stop passing an upload on once it sees one. */
static bool open_output(struct command *command)
{
	const struct weft_http_header type = { WEFT_STR("Content-Type"),
					       WEFT_STR(COMMAND_CONTENT_TYPE) };
	struct weft_http_response response = { .status = 200,
					       .content = { .headers = &type, .header_count = 1 } };

	command->output = weft_pipe_create(io_of(command), WEFT_LENGTH_UNKNOWN);
	if (!command->output)
		return false;
	weft_pipe_on_writable(command->output, on_writable, command);
	response.content.pipe = command->output;
	return !weft_exchange_respond(command->exchange, &response);
}

static void send_frame(struct command *command, enum command_frame kind, const void *data,
		       size_t size)
{
	uint32_t length = htobe32(size);
	char head[COMMAND_FRAME_HEAD] = { (char)kind };

	if (command->cancelled || command->output_failed)
		return;
	memcpy(head + 1, &length, sizeof(length));
	command->output_failed = (!command->output && !open_output(command)) ||
				 weft_pipe_write(command->output, head, sizeof(head)) ||
				 weft_pipe_write(command->output, data, size);
}

void command_write(struct command *command, const void *data, size_t size)
{
	for (size_t at = 0; at < size; at += COMMAND_MAX_FRAME)
		send_frame(command, FRAME_DATA, (const char *)data + at,
			   min(size - at, COMMAND_MAX_FRAME));
}

bool command_output_full(const struct command *command)
{
	return command->output && weft_pipe_full(command->output);
}

static void send_text(struct command *command, enum command_frame kind, struct weft_buf *text)
{
	command->output_failed |= text->failed;
	send_frame(command, kind, weft_buf_str(text).data, min(text->len, COMMAND_MAX_FRAME));
}

void command_say(struct command *command, const char *format, ...)
{
	WEFT_AUTO_BUF struct weft_buf line = { 0 };
	va_list args;

	va_start(args, format);
	weft_buf_vprintf(&line, format, args);
	va_end(args);
	send_text(command, FRAME_LINE, &line);
}

/* A client that is getting its upload through knows that the host is there. */
static void on_pulse(struct weft_timer *timer)
{
	struct command *command = container_of(timer, struct command, pulse);
	const struct weft_pipe *upload = command->upload;

	if (!upload || weft_pipe_status(upload) != -EAGAIN || weft_pipe_full(upload))
		send_frame(command, FRAME_PULSE, "", 0);
	weft_timer_start(io_of(command), timer, weft_now() + COMMAND_PULSE);
}

/* Its end. It is freed once it has ended and the server has let go of its exchange. */

static void on_release(struct weft_defer *defer)
{
	struct command *command = container_of(defer, struct command, release);
	struct command_desk *desk = command->desk;

	ref_put(command->deployment);
	weft_buf_free(&command->body);
	weft_buf_free(&command->arguments);
	free(command);
	if (!--desk->count && desk->idle)
		desk->idle(desk);
}

static void release_exchange(struct command *command)
{
	weft_exchange_release(command->exchange);
	command->exchange = NULL;
}

static void end(struct command *command)
{
	command->ended = true;
	weft_timer_stop(io_of(command), &command->pulse);
	if (command->upload)
		weft_pipe_close(command->upload);
	if (command->output)
		weft_pipe_finish(command->output);
	command->upload = command->output = NULL;
	if (command->output_failed && command->exchange) {
		weft_exchange_abort(command->exchange);
		release_exchange(command);
	}
	if (!command->exchange)
		weft_defer(io_of(command), &command->release);
}

void command_succeed(struct command *command)
{
	log_printf(LOG_LEVEL_INFO, command->deployment->name, "%s is done", command->type->name);
	send_frame(command, FRAME_DONE, "", 0);
	end(command);
}

void command_fail(struct command *command, const char *format, ...)
{
	WEFT_AUTO_BUF struct weft_buf cause = { 0 };
	va_list args;

	va_start(args, format);
	weft_buf_vprintf(&cause, format, args);
	va_end(args);
	log_printf(LOG_LEVEL_WARN, command->deployment->name, "%s failed: %s", command->type->name,
		   command->cancelled	 ? "its client left" :
		   weft_buf_cstr(&cause) ?:
					   "out of memory");
	send_text(command, FRAME_FAILED, &cause);
	end(command);
}

void desk_exchange_done(struct weft_exchange *exchange)
{
	struct command *command = *slot_of(exchange);

	release_exchange(command);
	if (command->ended) {
		weft_defer(io_of(command), &command->release);
		return;
	}
	command->cancelled = true;
	if (!command->started)
		command_fail(command, "its client left");
	else if (command->type->cancel)
		command->type->cancel(command);
}

/* Its start. */

/* Keys and values take turns in @arguments, and a NUL ends each. Return: whether none has one inside. */
static bool read_arguments(struct weft_buf *arguments, struct weft_str query)
{
	const char *at = query.data, *end = at + query.len;

	while (at < end) {
		const char *stop = memchr(at, '&', end - at) ?: end;
		const char *equals = memchr(at, '=', stop - at) ?: stop;
		const char *value = equals + (equals < stop);

		web_percent_decode((struct weft_str){ at, equals - at }, arguments);
		weft_buf_putc(arguments, '\0');
		web_percent_decode((struct weft_str){ value, stop - value }, arguments);
		weft_buf_putc(arguments, '\0');
		at = stop + (stop < end);
	}
	return !memmem(query.data, query.len, "%00", strlen("%00"));
}

const char *command_argument(const struct command *command, const char *key)
{
	struct weft_str all = weft_buf_str(&command->arguments);

	for (const char *at = all.data, *value; at < all.data + all.len;
	     at = value + strlen(value) + 1) {
		value = at + strlen(at) + 1;
		if (!strcmp(at, key))
			return value;
	}
	return NULL;
}

static void start(struct command *command)
{
	command->started = true;
	command->type->start(command);
}

static void gather_body(void *user)
{
	struct command *command = user;
	struct weft_pipe *upload = command->upload;
	struct weft_str bytes = weft_pipe_peek(upload);
	int status = weft_pipe_status(upload);

	if (command->body.len + bytes.len > command->type->max_body) {
		command_fail(command, "the host takes at most %zu bytes with this command",
			     command->type->max_body);
		return;
	}
	weft_buf_add_str(&command->body, bytes);
	weft_pipe_consume(upload, bytes.len);
	if (command->body.failed) {
		command_fail(command, "the host is out of memory");
	} else if (!status) {
		weft_pipe_close(upload);
		command->upload = NULL;
		start(command);
	} else if (status != -EAGAIN) {
		command_fail(command, "the upload failed: %s", weft_pipe_cause(upload));
	}
}

/* A small body comes as bytes, and is put in a pipe so that commands need know only one form. */
static struct weft_pipe *upload_of(struct weft_io *io, const struct weft_http_content *content)
{
	struct weft_pipe *pipe;
	int err;

	if (content->pipe)
		return content->pipe;
	pipe = weft_pipe_create(io, (int64_t)content->bytes.len);
	if (!pipe)
		return NULL;
	err = weft_pipe_write(pipe, content->bytes.data, content->bytes.len);
	weft_pipe_finish(pipe);
	if (err)
		weft_pipe_close(pipe);
	return err ? NULL : pipe;
}

bool command_open(struct command_desk *desk, const struct command_type *type,
		  struct deployment *deployment, struct vault *vault,
		  struct weft_exchange *exchange, struct weft_str query)
{
	struct weft_io *io = weft_thread_io(desk->folder->control);
	struct command *command = calloc(1, type->size);
	struct weft_pipe *upload = command ? upload_of(io, &exchange->request.content) : NULL;

	if (!upload) {
		free(command);
		return false;
	}
	*command = (struct command){
		.type = type,
		.folder = desk->folder,
		.shards = desk->shards,
		.deployment = ref_get(deployment),
		.vault = vault,
		.upload = upload,
		.desk = desk,
		.exchange = exchange,
	};
	*slot_of(exchange) = command;
	desk->count++;
	weft_defer_init(&command->release, on_release);
	weft_timer_init(&command->pulse, on_pulse);
	weft_timer_start(io, &command->pulse, weft_now() + COMMAND_PULSE);
	if (!read_arguments(&command->arguments, query))
		command_fail(command, "an argument has a NUL in it");
	else if (command->arguments.failed)
		command_fail(command, "the host is out of memory");
	else if (type->streams)
		start(command);
	else
		weft_pipe_on_readable(upload, gather_body, command);
	return true;
}
