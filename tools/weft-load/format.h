/* Numbers for people, and outside text made safe for each form of report. */
#ifndef WEFT_LOAD_FORMAT_H
#define WEFT_LOAD_FORMAT_H

#include <stdio.h>

/* Short text that is returned by value: printf("%s", human_time(ns).text). */
struct human {
	char text[32];
};

/* With three digits and a unit: "12.3k", "1.5ms", "4KiB". */
struct human human_count(double count);
struct human human_time(double ns);
struct human human_bytes(double bytes);

enum markup {
	AS_LINE,
	AS_JSON,
	AS_HTML
};

/** put_text() - write @text as valid UTF-8 with no control character, escaped for @markup */
void put_text(const char *text, enum markup markup, FILE *out);

#endif
