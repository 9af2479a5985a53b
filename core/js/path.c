/* Between module specifiers, absolute paths and file: URLs. */
#include <ada_c.h>
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "js/module.h"

void js_path_to_url(const char *path, struct weft_buf *out)
{
	if (path[0] != '/') {
		weft_buf_puts(out, path);
		return;
	}
	weft_buf_puts(out, "file://");
	for (; *path; path++) {
		if (isalnum((unsigned char)*path) || strchr("/!$&'()*+,-.:;=@[]_~", *path))
			weft_buf_putc(out, *path);
		else
			weft_buf_printf(out, "%%%02X", (unsigned char)*path);
	}
}

/* An escaped NUL or slash would name another file than the URL seems to. */
static int add_unescaped(ada_string path, struct weft_buf *out)
{
	for (size_t i = 0; i < path.length; i++) {
		char c = path.data[i];

		if (c == '%' && i + 2 < path.length && isxdigit((unsigned char)path.data[i + 1]) &&
		    isxdigit((unsigned char)path.data[i + 2])) {
			c = (char)strtoul((char[]){ path.data[i + 1], path.data[i + 2], 0 }, NULL,
					  16);
			if (c == '\0' || c == '/')
				return -EINVAL;
			i += 2;
		}
		weft_buf_putc(out, c);
	}
	return weft_buf_cstr(out) ? 0 : -ENOMEM;
}

static bool is_local_file(ada_url url)
{
	ada_string scheme = ada_get_protocol(url);

	return ada_is_valid(url) && !ada_get_host(url).length &&
	       weft_str_equal((struct weft_str){ scheme.data, scheme.length }, WEFT_STR("file:"));
}

static int add_path(ada_url url, struct weft_buf *out)
{
	return is_local_file(url) ? add_unescaped(ada_get_pathname(url), out) : -EINVAL;
}

static int add_href(ada_url url, struct weft_buf *out)
{
	ada_string href = ada_get_href(url);

	if (!ada_is_valid(url))
		return -EINVAL;
	weft_buf_add(out, href.data, href.length);
	return weft_buf_cstr(out) ? 0 : -ENOMEM;
}

static int add_name(ada_url url, struct weft_buf *out)
{
	bool is_more = is_local_file(url) && (ada_has_search(url) || ada_has_hash(url));

	return (is_more ? add_href : add_path)(url, out);
}

static int resolve(const char *base, const char *specifier, struct weft_buf *out,
		   int (*add)(ada_url url, struct weft_buf *out))
{
	WEFT_AUTO_BUF struct weft_buf base_url = { 0 };
	ada_url url;
	int err;

	js_path_to_url(base ? base : "/", &base_url);
	if (base_url.failed)
		return -ENOMEM;
	url = ada_parse_with_base(specifier, strlen(specifier), base_url.data, base_url.len);
	err = add(url, out);
	ada_free(url);
	return err;
}

int js_path_resolve(const char *base, const char *specifier, struct weft_buf *out)
{
	return resolve(base, specifier, out, add_path);
}

int js_name_resolve(const char *base, const char *specifier, struct weft_buf *out)
{
	return resolve(base, specifier, out, add_name);
}

int js_url_resolve(const char *base, const char *specifier, struct weft_buf *out)
{
	return resolve(base, specifier, out, add_href);
}
