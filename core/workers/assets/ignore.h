/* .assetsignore, which has the syntax of .gitignore. As in wrangler, letter case does not count. */
#ifndef WEFT_WORKERS_ASSETS_IGNORE_H
#define WEFT_WORKERS_ASSETS_IGNORE_H

#include <weft/buf.h>

#define IGNORE_MAX_PATTERNS 10000

/* All zeroes ignores nothing. @patterns is an array, whose globs are in @globs. */
struct ignore_list {
	struct weft_buf patterns, globs;
};

/** ignore_add() - add the lines of @text, which has no NUL; 0, -E2BIG or -ENOMEM */
int ignore_add(struct ignore_list *list, struct weft_str text);

/**
 * ignore_matches() - whether the last pattern that matches @path ignores it
 * @path: relative, and shorter than PATH_MAX. The caller has asked about the folders above it.
 */
bool ignore_matches(const struct ignore_list *list, const char *path, bool is_folder);

void ignore_free(struct ignore_list *list);

#endif
