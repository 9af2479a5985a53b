/* A pattern is a list of globs, one for each name in a path. fnmatch() matches those. */
#include "workers/assets/ignore.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>

#include "workers/assets/text.h"

#define ANY_FOLDERS "**"

/* Its globs, each with a NUL after it, are from @start to @end. Unless @anchored, it has one. */
struct ignore_pattern {
	size_t start, end;
	bool negated, anchored, folders_only;
};

static void add_glob(struct ignore_list *list, struct weft_str glob)
{
	weft_buf_add_str(&list->globs, glob);
	weft_buf_putc(&list->globs, '\0');
}

static void add_pattern(struct ignore_list *list, struct weft_str line)
{
	struct ignore_pattern pattern = { .start = list->globs.len };

	while (line.len && weft_is_blank(line.data[line.len - 1]) &&
	       !text_ends(line, WEFT_STR("\\ ")))
		line.len--;
	if (text_starts(line, WEFT_STR("#")))
		return;
	pattern.negated = weft_skip_prefix(&line, WEFT_STR("!"));
	pattern.folders_only = text_ends(line, WEFT_STR("/"));
	line.len -= pattern.folders_only;
	pattern.anchored = text_has(line, '/');
	weft_skip_prefix(&line, WEFT_STR("/"));
	if (!line.len)
		return;
	while (line.len) {
		struct weft_str glob = text_cut(&line, '/');

		/* At the end it stands for all that is inside a folder, but not for that itself. */
		if (pattern.anchored && !line.len && weft_str_equal(glob, WEFT_STR(ANY_FOLDERS)))
			add_glob(list, WEFT_STR("*"));
		add_glob(list, glob);
	}
	pattern.end = list->globs.len;
	weft_buf_add(&list->patterns, &pattern, sizeof(pattern));
}

int ignore_add(struct ignore_list *list, struct weft_str text)
{
	while (text.len) {
		add_pattern(list, text_next_line(&text));
		if (list->patterns.len / sizeof(struct ignore_pattern) > IGNORE_MAX_PATTERNS)
			return -E2BIG;
	}
	return list->patterns.failed || list->globs.failed ? -ENOMEM : 0;
}

static const char *next(const char *string)
{
	return string + strlen(string) + 1;
}

static bool name_matches(const char *glob, const char *name)
{
	return !fnmatch(glob, name, FNM_CASEFOLD);
}

/* After a mismatch, only the latest "**" need take one more name. */
static bool names_match(const char *glob, const char *globs_end, const char *name,
			const char *names_end)
{
	const char *retry_glob = NULL, *retry_name = NULL;

	while (name < names_end || glob < globs_end) {
		if (glob < globs_end && !strcmp(glob, ANY_FOLDERS)) {
			retry_glob = glob = next(glob);
			retry_name = name;
		} else if (glob < globs_end && name < names_end && name_matches(glob, name)) {
			glob = next(glob);
			name = next(name);
		} else if (retry_glob && retry_name < names_end) {
			glob = retry_glob;
			name = retry_name = next(retry_name);
		} else {
			return false;
		}
	}
	return true;
}

bool ignore_matches(const struct ignore_list *list, const char *path, bool is_folder)
{
	const struct ignore_pattern *patterns = (const struct ignore_pattern *)list->patterns.data;
	char names[PATH_MAX], *last = names;
	const char *end = names + snprintf(names, sizeof(names), "%s", path) + 1;

	for (char *slash; (slash = strchr(last, '/')); last = slash + 1)
		*slash = '\0';
	for (size_t i = list->patterns.len / sizeof(*patterns); i--;) {
		const char *globs = list->globs.data + patterns[i].start;

		if (patterns[i].folders_only && !is_folder)
			continue;
		if (patterns[i].anchored ?
			    names_match(globs, list->globs.data + patterns[i].end, names, end) :
			    name_matches(globs, last))
			return !patterns[i].negated;
	}
	return false;
}

void ignore_free(struct ignore_list *list)
{
	weft_buf_free(&list->patterns);
	weft_buf_free(&list->globs);
}
