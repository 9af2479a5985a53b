/* The tokens that may give commands. Only their digests are kept. For any thread. */
#ifndef WEFT_HOST_COMMANDS_TOKENS_H
#define WEFT_HOST_COMMANDS_TOKENS_H

#include <weft/buf.h>

#define MAX_TOKENS 1024
#define MAX_TOKEN_LENGTH 4096

/* All zeroes is an empty set. */
struct token_set {
	struct weft_buf digests;
};

/**
 * tokens_parse() - add the token on each line of @text that is not blank or a comment
 *
 * Return: false, with a cause in @error that quotes nothing of @text.
 */
bool tokens_parse(struct token_set *set, struct weft_str text, struct weft_buf *error);

/** tokens_read() - the same for the file at @path, which the cause names */
bool tokens_read(struct token_set *set, const char *path, struct weft_buf *error);

/** tokens_have() - its time tells nothing of how much of @token is right */
bool tokens_have(const struct token_set *set, struct weft_str token);

/** token_trimmed() - @text without a byte order mark before it or white space around it */
struct weft_str token_trimmed(struct weft_str text);

/** token_is_well_formed() - it is short enough, and a header can carry it */
bool token_is_well_formed(struct weft_str token);

#endif
