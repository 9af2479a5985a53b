/* Percent-encoding and application/x-www-form-urlencoded. */
#include <ctype.h>

#include "js/bulk.h"
#include "web/encoding/encoding.h"
#include "web/url/url_internal.h"

static int hex_value(char digit)
{
	return digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10;
}

static void decode(struct weft_str input, char plus, struct weft_buf *out)
{
	char *start = js_bulk_reserve(out, input.len), *to = start;
	const char *from = input.data, *end = from + input.len;

	if (!start)
		return;
	for (; from < end; from++) {
		js_bulk_step(to - start);
		if (*from == '%' && end - from > 2 && isxdigit((uint8_t)from[1]) &&
		    isxdigit((uint8_t)from[2])) {
			*to++ = (char)(hex_value(from[1]) << 4 | hex_value(from[2]));
			from += 2;
		} else {
			*to++ = (char)(*from == '+' ? plus : *from);
		}
	}
	out->len += to - start;
}

void web_percent_decode(struct weft_str input, struct weft_buf *out)
{
	decode(input, '+', out);
}

static void decode_text(struct weft_str input, struct weft_buf *out)
{
	struct weft_buf invalid;

	out->len = 0;
	decode(input, ' ', out);
	if (out->failed || web_utf8_valid(weft_buf_str(out)))
		return;
	invalid = *out;
	*out = (struct weft_buf){ .ledger = out->ledger };
	web_utf8_repair(weft_buf_str(&invalid), out);
	weft_buf_free(&invalid);
}

/* Return: what precedes @separator, or all of @text; @text is left with what follows. */
static struct weft_str cut(struct weft_str *text, char separator)
{
	const char *found = js_bulk_memchr(text->data, separator, text->len);
	struct weft_str head = { text->data, found ? (size_t)(found - text->data) : text->len };

	text->data += head.len + !!found;
	text->len -= head.len + !!found;
	return head;
}

bool web_urlencoded_next(struct weft_str *rest, struct weft_buf *name, struct weft_buf *value)
{
	while (rest->len) {
		struct weft_str field = cut(rest, '&');

		weft_preempt_point();
		if (!field.len)
			continue;
		decode_text(cut(&field, '='), name);
		decode_text(field, value);
		return true;
	}
	return false;
}

int web_urlencoded_parse(JSContext *ctx, struct weft_str encoded,
			 int (*each)(JSContext *ctx, JSValueConst name, JSValueConst value,
				     void *arg),
			 void *arg)
{
	WEFT_AUTO_BUF struct weft_buf name = { .ledger = js_ledger(ctx) };
	WEFT_AUTO_BUF struct weft_buf value = { .ledger = js_ledger(ctx) };
	int result = 0;

	while (!result && web_urlencoded_next(&encoded, &name, &value)) {
		JS_AUTO JSValue name_string = js_from_buf(ctx, &name);
		JS_AUTO JSValue value_string = js_from_buf(ctx, &value);

		if (JS_IsException(name_string) || JS_IsException(value_string))
			return -1;
		result = each(ctx, name_string, value_string, arg);
	}
	return result;
}

void web_urlencoded_add(struct weft_buf *out, struct weft_str text)
{
	static const char digits[] = "0123456789ABCDEF";

	for (size_t i = 0; i < text.len && !out->failed; i++) {
		uint8_t c = text.data[i];

		if (isalnum(c) || c == '*' || c == '-' || c == '.' || c == '_')
			js_bulk_putc(out, (char)c);
		else if (c == ' ')
			js_bulk_putc(out, '+');
		else if (js_bulk_reserve(out, 3))
			weft_buf_add(out, (char[]){ '%', digits[c >> 4], digits[c & 15] }, 3);
		if (i % (64 * KIB) == 0)
			weft_preempt_point();
	}
}
