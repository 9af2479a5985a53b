/* Giving a command to a running host. Its other half is a file in core/host/commands. */
#ifndef WEFT_REMOTE_H
#define WEFT_REMOTE_H

#include "lib/compiler.h"
#include "lib/options.h"

/* The entry for --to in a table of options that fills in a @type, whose @field is a string. */
#define REMOTE_OPTION(type_, field)                                             \
	{                                                                       \
		.name = "to", .value = "ADMIN_URL", .type = WEFT_OPTION_STRING, \
		.offset = offsetof(type_, field),                               \
		.help = "the host's admin address; WEFT_TOKEN holds the token"  \
	}

/**
 * struct remote_call
 * @command:   its name at the host
 * @to:        the value of --to
 * @arguments: optional; keys and values in turn, then NULL. A key whose value is NULL is left out.
 * @body:      all of the request's body, unless there is @read
 * @read:      optional; puts up to @size bytes of the body in @buffer, and returns how many, or 0 at
 *             the end. It may block.
 * @write:     optional; takes the next piece of the command's output, and returns 0
 *
 * A callback that fails says why, and returns what remote_fail() does.
 */
struct remote_call {
	const char *command, *tenant, *to;
	const char *const *arguments;
	struct weft_str body;
	ssize_t (*read)(struct remote_call *call, void *buffer, size_t size);
	int (*write)(struct remote_call *call, struct weft_str data);
};

/** remote_check() - exit as weft_command_fail() does, unless @to is an address and there is a token */
void remote_check(const struct weft_command *command, const char *to);

/**
 * remote_run() - give the command, after remote_check(). The host's lines go to stdout, and the cause
 *                of a failure to stderr.
 *
 * Return: an exit status, which is 0 only if the host has said that the command has taken effect.
 */
int remote_run(struct remote_call *call);

/** remote_fail() - print "weft COMMAND: cause" on stderr. Return: -1. */
int remote_fail(const struct remote_call *call, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
