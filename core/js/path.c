/* Between module specifiers, absolute paths and file: URLs. */
#include <ada_c.h>
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "js/module.h"

void js_path_to_url(const char *path, struct weft_buf *out)
{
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

int js_path_resolve(const char *base, const char *specifier, struct weft_buf *out)
{
	WEFT_AUTO_BUF struct weft_buf base_url = { 0 };
	ada_url url;
	int err;

	if (base && base[0] != '/')
		weft_buf_puts(&base_url, base);
	else
		js_path_to_url(base ? base : "/", &base_url);
	if (base_url.failed)
		return -ENOMEM;
	url = ada_parse_with_base(specifier, strlen(specifier), base_url.data, base_url.len);
	err = is_local_file(url) ? add_unescaped(ada_get_pathname(url), out) : -EINVAL;
	ada_free(url);
	return err;
}
