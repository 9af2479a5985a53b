/* Reading the file of tokens, and checking a token against it. */
#include "host/commands/tokens.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>
#include <unistd.h>

#include "lib/compiler.h"
#include "net/fields.h"

#define MAX_FILE_SIZE MIB

static bool is_space(char c)
{
	return weft_is_blank(c) || c == '\r' || c == '\n';
}

struct weft_str token_trimmed(struct weft_str text)
{
	weft_skip_prefix(&text, WEFT_STR("\xef\xbb\xbf"));
	while (text.len && is_space(text.data[0]))
		weft_advance(&text, 1);
	while (text.len && is_space(text.data[text.len - 1]))
		text.len--;
	return text;
}

bool token_is_well_formed(struct weft_str token)
{
	for (size_t i = 0; i < token.len; i++) {
		if (weft_is_control(token.data[i]))
			return false;
	}
	return token.len && token.len <= MAX_TOKEN_LENGTH;
}

static bool digest_of(struct weft_str token, unsigned char digest[SHA256_DIGEST_LENGTH])
{
	return SHA256((const unsigned char *)token.data, token.len, digest);
}

static const char *add_token(struct token_set *set, struct weft_str token)
{
	unsigned char digest[SHA256_DIGEST_LENGTH];

	if (token.len > MAX_TOKEN_LENGTH)
		return "is too long for a token";
	if (!token_is_well_formed(token))
		return "has a control character; save the file as UTF-8 text";
	if (set->digests.len == MAX_TOKENS * sizeof(digest))
		return "is one token too many";
	if (!digest_of(token, digest))
		return "cannot be kept: out of memory";
	weft_buf_add(&set->digests, digest, sizeof(digest));
	return set->digests.failed ? "cannot be kept: out of memory" : NULL;
}

bool tokens_parse(struct token_set *set, struct weft_str text, struct weft_buf *error)
{
	for (int number = 1; text.len; number++) {
		const char *end = memchr(text.data, '\n', text.len), *fault;
		size_t len = end ? (size_t)(end + 1 - text.data) : text.len;
		struct weft_str token = token_trimmed((struct weft_str){ text.data, len });

		weft_advance(&text, len);
		fault = token.len && token.data[0] != '#' ? add_token(set, token) : NULL;
		if (fault) {
			weft_buf_printf(error, "line %d %s", number, fault);
			return false;
		}
	}
	if (!set->digests.len)
		weft_buf_puts(error, "it has no token; make one with `openssl rand -hex 32`");
	return set->digests.len;
}

bool tokens_read(struct token_set *set, const char *path, struct weft_buf *error)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 }, cause = { 0 };
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	int err = fd < 0 ? -errno : weft_buf_read_fd(&text, fd, MAX_FILE_SIZE);
	bool parsed = !err && tokens_parse(set, weft_buf_str(&text), &cause);

	if (fd >= 0)
		close(fd);
	OPENSSL_cleanse(text.data, text.len);
	if (!parsed)
		weft_buf_printf(error, "cannot use the token file %s: %s", path,
				err		      ? strerror(-err) :
				weft_buf_cstr(&cause) ?:
							"out of memory");
	return parsed;
}

/* Digests have one length, so not even a token's length shows in the time that this takes. */
bool tokens_have(const struct token_set *set, struct weft_str token)
{
	unsigned char digest[SHA256_DIGEST_LENGTH];
	bool found = false;

	if (!digest_of(token, digest))
		return false;
	for (size_t at = 0; at < set->digests.len; at += sizeof(digest))
		found |= !CRYPTO_memcmp(set->digests.data + at, digest, sizeof(digest));
	return found;
}
