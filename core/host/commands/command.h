/*
 * A command for a running host, as the file that carries it out sees it. For the control thread.
 *
 * A file registers its type with REGISTER_COMMAND(), and its client is a file in tools/weft. By the time
 * that a command starts, its token has been checked and its tenant found. It may not block or compute
 * for long, as its thread also answers /readyz: it submits jobs, and goes on when they are done.
 */
#ifndef WEFT_HOST_COMMANDS_COMMAND_H
#define WEFT_HOST_COMMANDS_COMMAND_H

#include <weft/pipe.h>

#include "host/deploy/folder.h"
#include "js/registry.h"

struct command;
struct shard_set;
struct vault;

/**
 * struct command_type
 * @size:     of the struct that begins with its &struct command; the rest of that starts zeroed
 * @max_body: the request's body is gathered before @start, and is refused if it is larger
 * @streams:  instead of that, the body is left in &command.upload
 * @start:    leads, now or later, to one call of command_succeed() or command_fail()
 * @writable: optional; the client has caught up after command_output_full()
 * @cancel:   optional; the client has left. The command must still end, and its output is dropped.
 */
struct command_type {
	const char *name;
	size_t size, max_body;
	bool streams;
	void (*start)(struct command *command);
	void (*writable)(struct command *command);
	void (*cancel)(struct command *command);
};

JS_REGISTRY(command_type);
#define REGISTER_COMMAND(variable) JS_REGISTER(command_type, &variable)

/**
 * struct command - all that it points to lasts until it ends
 * @deployment: the tenant's, which may be removed from the folder meanwhile
 * @vault:      the tenant's, whose vault_name() is its tenant_data_name()
 * @body:       of a type that does not stream
 * @upload:     of one that does; the command reads it, but does not close it
 * @cancelled:  the client has left
 */
struct command {
	const struct command_type *type;
	const struct folder *folder;
	const struct shard_set *shards;
	struct deployment *deployment;
	struct vault *vault;
	struct weft_buf body;
	struct weft_pipe *upload;
	bool cancelled;

	struct command_desk *desk;
	struct weft_exchange *exchange;
	struct weft_pipe *output;
	struct weft_buf arguments;
	struct weft_timer pulse;
	struct weft_defer release;
	bool started, ended, output_failed;
};

/** command_argument() - the value that the client gave for @key, or NULL */
const char *command_argument(const struct command *command, const char *key);

/** command_write() - add to the command's output. Without memory, the command fails when it ends. */
void command_write(struct command *command, const void *data, size_t size);

/** command_output_full() - whether to wait for &command_type.writable before writing more */
bool command_output_full(const struct command *command);

/** command_say() - have the client print a line */
void command_say(struct command *command, const char *format, ...) PRINTF_LIKE(2, 3);

/* These end it, and log that. It is freed at a later poll, so no job may still refer to it. */
void command_succeed(struct command *command);
void command_fail(struct command *command, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
