/* One version of a project's static assets. It never changes once it is made, so any thread may read it. */
#ifndef WEFT_WORKERS_ASSETS_SNAPSHOT_H
#define WEFT_WORKERS_ASSETS_SNAPSHOT_H

#include "workers/assets/config.h"
#include "workers/assets/content.h"
#include "workers/assets/rules.h"

#define ASSET_MAX_PATH 1024

/* @path begins with a slash, and is not percent-encoded. @type is empty if it is not known. */
struct asset {
	struct weft_str path, type;
	struct asset_content *content;
};

/* One of the patterns of run_worker_first. */
struct asset_route {
	struct asset_pattern pattern;
	bool negated;
};

/**
 * struct assets
 * @files:      sorted by path
 * @base:       the base path, without its last slash; so it is empty by default
 * @navigation: a browser's navigation gets not_found_handling in place of the script
 */
struct assets {
	struct asset *files;
	size_t count;
	struct weft_str base;
	enum assets_html_handling html_handling;
	enum assets_not_found_handling not_found_handling;
	bool has_script, run_worker_first, navigation;
	struct asset_route *routes;
	size_t route_count;
	struct redirect_rules redirects;
	struct header_rules headers;
};

/**
 * struct asset_page - what is at a path; there is nothing unless it has a @file
 * @stem:   if the file's address is another, it is this followed by @ending
 * @ending: NULL if the path is the file's address
 */
struct asset_page {
	const struct asset *file;
	struct weft_str stem;
	const char *ending;
};

/** assets_find_page() - what the decoded @path, below the base, stands for by html_handling */
struct asset_page assets_find_page(const struct assets *assets, struct weft_str path);

/** assets_find_fallback() - what not_found_handling has for that @path, or NULL */
const struct asset *assets_find_fallback(const struct assets *assets, struct weft_str path);

/** assets_add_binding() - append the binding called @name to @list; 0 or -ENOMEM */
int assets_add_binding(struct weft_buf *list, const char *name);

#endif
