/* What can be told from a path's text alone. Any thread may use these. */
#ifndef WEFT_HOST_DEPLOY_PATHS_H
#define WEFT_HOST_DEPLOY_PATHS_H

#include <weft/buf.h>

/* For a list of paths, or other strings, that each have a NUL after them. */
#define for_each_string(string, buf)                                                        \
	for (const char *string = (buf)->data; string && string < (buf)->data + (buf)->len; \
	     string += strlen(string) + 1)

/** path_below() - the rest of @path after @folder, which has no final slash; NULL if it is outside */
const char *path_below(const char *path, const char *folder);

/** path_join() - append where @path leads from the absolute @folder, with no "." or ".." and a NUL */
const char *path_join(const char *folder, const char *path, struct weft_buf *out);

/** path_folder() - append the folder that @path is in, and a NUL. Both return NULL without memory. */
const char *path_folder(const char *path, struct weft_buf *out);

bool path_ends_with(const char *path, const char *suffix);

/** path_is_script() - it is JavaScript as it runs */
bool path_is_script(const char *path);

/** path_needs_bundler() - it is TypeScript or JSX */
bool path_needs_bundler(const char *path);

/** is_file_of_variables() - .dev.vars, .env, or one of those for an environment */
bool is_file_of_variables(const char *name);

#endif
