/* The table of Debian's media-types is built in, as the machine that serves may well lack it. */
#include "workers/assets/media_types.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "workers/assets/text.h"

__asm__(".pushsection .rodata\n"
	"weft_debian_types: .incbin \"/etc/mime.types\"\n"
	".byte 0\n"
	".popsection");
extern const char weft_debian_types[] __attribute__((visibility("hidden")));

/* Where the Web means something else by an extension than that table, or it has none. */
static const char web_types[] = "text/javascript js mjs cjs\n"
				"application/json map\n"
				"application/rss+xml rss\n"
				"application/toml toml\n"
				"audio/wav wav\n"
				"text/jsx jsx\n"
				"text/mdx mdx\n"
				"text/plain log\n"
				"text/yaml yaml yml\n"
				"video/mp2t ts\n";

/* Its type is the @len bytes at @start in the table's text. Of two, the earlier counts. */
struct extension {
	struct weft_str name;
	size_t start, len;
};

static struct {
	struct weft_buf extensions, text;
} table;

static int compare_names(const void *a, const void *b)
{
	struct weft_str x = ((const struct extension *)a)->name;
	struct weft_str y = ((const struct extension *)b)->name;

	return strncasecmp(x.data, y.data, min(x.len, y.len)) ?: (x.len > y.len) - (x.len < y.len);
}

static int compare_extensions(const void *a, const void *b)
{
	return compare_names(a, b) ?:
				     (int)((const struct extension *)a)->start -
			       (int)((const struct extension *)b)->start;
}

static void add_types(struct weft_str text)
{
	while (text.len) {
		struct weft_str line = text_before(text_next_line(&text), '#');
		struct weft_str type = text_next_word(&line);
		struct extension extension = { .start = table.text.len };

		if (!line.len)
			continue;
		weft_buf_add_str(&table.text, type);
		if (text_starts(type, WEFT_STR("text/")))
			weft_buf_puts(&table.text, "; charset=utf-8");
		extension.len = table.text.len - extension.start;
		while ((extension.name = text_next_word(&line)).len)
			weft_buf_add(&table.extensions, &extension, sizeof(extension));
	}
}

static size_t extension_count(void)
{
	return table.extensions.len / sizeof(struct extension);
}

static void make_table(void)
{
	add_types(weft_str_of(web_types));
	add_types(weft_str_of(weft_debian_types));
	if (!table.extensions.failed)
		qsort(table.extensions.data, extension_count(), sizeof(struct extension),
		      compare_extensions);
}

int media_type_of(const char *path, struct weft_str *type)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const char *dot = strrchr(path, '.');
	struct extension key = { .name = weft_str_of(dot ? dot + 1 : "") };
	const struct extension *first, *found;

	pthread_once(&once, make_table);
	if (table.extensions.failed || table.text.failed)
		return -ENOMEM;
	first = (const struct extension *)table.extensions.data;
	found = bsearch(&key, first, extension_count(), sizeof(key), compare_names);
	while (found && found > first && !compare_names(found - 1, &key))
		found--;
	*type = found ? (struct weft_str){ table.text.data + found->start, found->len } :
			WEFT_STR("");
	return 0;
}
