#include "format.h"

#include <string.h>
#include <unicode/utf8.h>

static struct human human(double value, const char *const units[4], double step)
{
	struct human result;
	size_t unit = 0;

	for (; unit < 3 && value >= 999.5; unit++)
		value /= step;
	snprintf(result.text, sizeof(result.text), value >= 999.5 ? "%.0f%s" : "%.3g%s", value,
		 units[unit]);
	return result;
}

struct human human_count(double count)
{
	return human(count, (const char *const[]){ "", "k", "M", "G" }, 1000);
}

struct human human_time(double ns)
{
	return ns > 0 ? human(ns, (const char *const[]){ "ns", "us", "ms", "s" }, 1000) :
			human_count(0);
}

struct human human_bytes(double bytes)
{
	return human(bytes, (const char *const[]){ "B", "KiB", "MiB", "GiB" }, 1024);
}

void put_text(const char *text, enum markup markup, FILE *out)
{
	for (int32_t at = 0; text[at];) {
		int32_t start = at;
		UChar32 c;

		U8_NEXT((const uint8_t *)text, at, -1, c);
		if (c < 0)
			fputs("\uFFFD", out);
		else if (c < ' ' || (c >= 0x7f && c <= 0x9f))
			fprintf(out, markup == AS_JSON ? "\\u%04x" : " ", c);
		else if (markup == AS_JSON && (c == '"' || c == '\\'))
			fprintf(out, "\\%c", c);
		else if (markup == AS_HTML && c < 0x7f && strchr("<>&\"'", c))
			fprintf(out, "&#%d;", c);
		else
			fwrite(text + start, 1, at - start, out);
	}
}
