/*
 * Lines, keys, quotes and comments in weft.ini.
 *
 * inih cannot read it: as its makers build it, a line ends after 200 bytes, a section's name after
 * 50, and a value at a ';' even within quotes.
 */
#include "host/config/ini.h"

#include <ctype.h>
#include <unicode/utf8.h>

/* Text that was pasted from a web page has no-break spaces. */
#define NBSP "\u00a0"
#define NBSP_LEN (sizeof(NBSP) - 1)

/* The length of the blank that the text starts with, or 0. */
static size_t first_blank(const char *start, const char *end)
{
	if ((size_t)(end - start) >= NBSP_LEN && !memcmp(start, NBSP, NBSP_LEN))
		return NBSP_LEN;
	return start < end && isspace((unsigned char)*start);
}

static size_t last_blank(const char *start, const char *end)
{
	if ((size_t)(end - start) >= NBSP_LEN && !memcmp(end - NBSP_LEN, NBSP, NBSP_LEN))
		return NBSP_LEN;
	return start < end && isspace((unsigned char)end[-1]);
}

static bool is_mark(char c)
{
	return c == ';' || c == '#';
}

static const char *skip_blanks(const char *at, const char *end)
{
	while (first_blank(at, end))
		at += first_blank(at, end);
	return at;
}

static struct weft_str trimmed(const char *start, const char *end)
{
	start = skip_blanks(start, end);
	while (last_blank(start, end))
		end -= last_blank(start, end);
	return (struct weft_str){ start, end - start };
}

bool is_utf8_text(struct weft_str text)
{
	UChar32 c = 1;

	for (int32_t at = 0; at < (int32_t)text.len && c > 0;)
		U8_NEXT((const uint8_t *)text.data, at, (int32_t)text.len, c);
	return c > 0;
}

struct weft_str ini_take_line(struct weft_str *text)
{
	struct weft_str line = { text->data, 0 };
	size_t used;

	while (line.len < text->len && line.data[line.len] != '\n' && line.data[line.len] != '\r')
		line.len++;
	used = line.len + (line.len < text->len);
	used += used < text->len && line.data[line.len] == '\r' && line.data[used] == '\n';
	*text = (struct weft_str){ text->data + used, text->len - used };
	return line;
}

static const char *parse_section(const char *start, const char *end, struct ini_line *line)
{
	const char *bracket = memchr(start, ']', end - start), *after;

	if (!bracket)
		return "a section's name must end with ']'";
	after = skip_blanks(bracket + 1, end);
	if (after < end && !is_mark(*after))
		return "a section's name must be on a line of its own";
	line->kind = INI_SECTION;
	line->name = trimmed(start + 1, bracket);
	return NULL;
}

/* A '#' needs a blank on each side, so that "#fff" and "issue #5" are values. */
static bool starts_comment(const char *start, const char *at, const char *end)
{
	return is_mark(*at) && last_blank(start, at) &&
	       (*at == ';' || at + 1 == end || first_blank(at + 1, end));
}

/* Appends what the quotes at @start hold. Return: the closing one, or @end. */
static const char *unquote(const char *start, const char *end, struct weft_buf *value)
{
	const char *at;

	for (at = start + 1; at < end; weft_buf_putc(value, *at++)) {
		if (*at != *start)
			continue;
		if (at + 1 == end || at[1] != *start)
			break;
		at++;
	}
	return at;
}

static const char *parse_value(const char *sign, const char *end, struct ini_line *line)
{
	const char *start = skip_blanks(sign + 1, end), *at;

	if (start < end && (*start == '"' || *start == '\'')) {
		const char *closing = unquote(start, end, &line->value);
		bool ends_in_quote = end - start > 1 && end[-1] == *start;

		at = closing < end ? skip_blanks(closing + 1, end) : end;
		if (closing + 1 == end ||
		    (at < end && starts_comment(sign, at, end) && !ends_in_quote))
			return NULL;
		if (ends_in_quote || (at < end && is_mark(*at)))
			return "it is not clear where the value ends; put all of it in the other "
			       "kind of quotes, or write each quote inside it twice";
		/* It only begins with a quote, as "Ada" <ada@example.com> does. */
		line->value.len = 0;
	}
	for (at = start; at < end && !starts_comment(sign, at, end);)
		at++;
	weft_buf_add_str(&line->value, trimmed(start, at));
	line->maybe_cut = at < end;
	return NULL;
}

static const char *parse_key(const char *start, const char *end, struct ini_line *line)
{
	const char *equals = memchr(start, '=', end - start);
	const char *colon = memchr(start, ':', (equals ?: end) - start);
	const char *sign = colon ?: equals;

	if (!sign)
		return "expected 'key = value' or '[section]'; a value cannot go on from the line above";
	if (colon && equals && !first_blank(colon + 1, end))
		return "it is not clear whether the key ends at ':' or at '='; "
		       "for a variable with ':' in its name, write 'env = NAME=value'";
	line->kind = INI_KEY;
	line->name = trimmed(start, sign);
	return parse_value(sign, end, line);
}

const char *ini_parse_line(struct weft_str text, struct ini_line *line)
{
	text = trimmed(text.data, text.data + text.len);
	/* A comment may be in any encoding. */
	if (!text.len || is_mark(*text.data))
		return NULL;
	if (!is_utf8_text(text))
		return "this is not UTF-8 text; save the file as UTF-8";
	if (*text.data == '[')
		return parse_section(text.data, text.data + text.len, line);
	return parse_key(text.data, text.data + text.len, line);
}
