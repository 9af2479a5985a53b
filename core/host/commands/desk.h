/* The desk takes commands from the admin address and sees them through. For the control thread. */
#ifndef WEFT_HOST_COMMANDS_DESK_H
#define WEFT_HOST_COMMANDS_DESK_H

#include <weft/http_server.h>

#include "host/commands/command.h"
#include "host/commands/tokens.h"

/* The room that the desk needs in each exchange. */
#define DESK_USER_SIZE sizeof(struct command *)

/**
 * struct command_desk - its user sets the first group of fields, and zeroes the rest
 * @tokens: if there are none, commands are off
 * @closed: why no command is taken at present, or NULL
 * @idle:   optional; called whenever the last command has ended and its client has been told
 * @count:  how many commands have not got that far
 * @quiet_until: no wrong token is logged before this time
 */
struct command_desk {
	const struct folder *folder;
	const struct shard_set *shards;
	const struct token_set *tokens;
	const char *closed;
	void (*idle)(struct command_desk *desk);

	unsigned int count;
	uint64_t quiet_until;
	ck_epoch_record_t reader;
};

/** desk_start() - Context: once, before desk_take(). The folder's epoch refers to @desk from then on. */
void desk_start(struct command_desk *desk);

/** desk_take() - Return: whether @exchange asks for a command; it is then the desk's to release. */
bool desk_take(struct command_desk *desk, struct weft_exchange *exchange);

/** desk_exchange_done() - for &weft_http_server_ops.done */
void desk_exchange_done(struct weft_exchange *exchange);

/**
 * command_open() - begin a command that has been admitted
 * @query: what follows the "?" of the request's target
 *
 * Return: false without memory, and then @exchange is as it was.
 */
bool command_open(struct command_desk *desk, const struct command_type *type,
		  struct deployment *deployment, struct vault *vault,
		  struct weft_exchange *exchange, struct weft_str query);

#endif
