/* What a project's config says of its static assets. All zeroes has the defaults, and no assets. */
#ifndef WEFT_WORKERS_ASSETS_CONFIG_H
#define WEFT_WORKERS_ASSETS_CONFIG_H

#include <weft/buf.h>

/* Cloudflare's limits on the patterns of run_worker_first. */
#define ASSETS_MAX_PATTERNS 100
#define ASSETS_MAX_PATTERN_LEN 100

enum assets_html_handling {
	ASSETS_HTML_AUTO_TRAILING_SLASH,
	ASSETS_HTML_FORCE_TRAILING_SLASH,
	ASSETS_HTML_DROP_TRAILING_SLASH,
	ASSETS_HTML_NONE,
};

enum assets_not_found_handling {
	ASSETS_NOT_FOUND_NONE,
	ASSETS_NOT_FOUND_404_PAGE,
	ASSETS_NOT_FOUND_SINGLE_PAGE_APPLICATION,
};

/**
 * struct assets_config
 * @binding:          the name in `env`, or NULL
 * @base_path:        as it is written, or NULL; the snapshot checks it
 * @run_worker_first: it is `true`
 * @patterns:         or it is an array: its strings, each with a NUL after it. Each begins with "/"
 *                    or "!/", and at least one with "/".
 */
struct assets_config {
	const char *binding, *base_path;
	enum assets_html_handling html_handling;
	enum assets_not_found_handling not_found_handling;
	bool run_worker_first;
	struct weft_str patterns;
};

#endif
