/*
 * What a command looks like between its client and the host. Both sides include this.
 *
 * The request is "POST /commands/COMMAND/TENANT?KEY=VALUE&...", percent-encoded, with a bearer token.
 * One that is refused has a status of 400 or more, and the cause as its body. Any other has a 200 and a
 * body of frames, so that the outcome can follow output of any length. A frame is one byte for its
 * kind, four for the length of the rest with the highest first, and that rest.
 */
#ifndef WEFT_HOST_COMMANDS_WIRE_H
#define WEFT_HOST_COMMANDS_WIRE_H

#include <weft/clock.h>

#include "lib/compiler.h"

#define COMMAND_PATH "/commands/"
#define COMMAND_CONTENT_TYPE "application/vnd.weft.frames"
#define COMMAND_FRAME_HEAD 5
/* It is less than a pipe holds, so a reader can wait for a whole frame without stalling the writer. */
#define COMMAND_MAX_FRAME (32 * KIB)
/* The host sends a frame this often, so that silence means that it is lost. */
#define COMMAND_PULSE (10 * WEFT_SEC)

/* A client skips frames of a kind that it does not know. */
enum command_frame {
	FRAME_DATA = 'd',  /* a piece of the command's output */
	FRAME_LINE = 'l',  /* a line for the user, without its end */
	FRAME_PULSE = 'p', /* empty */
	FRAME_DONE = 'k',  /* empty and last: the command has taken effect */
	FRAME_FAILED = 'e' /* last, with the cause */
};

#endif
