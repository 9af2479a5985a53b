/* What the parsers of _redirects and _headers share: lines, warnings and patterns. */
#include <errno.h>

#include "web/fetch/header_list.h"
#include "web/url/url.h"
#include "workers/assets/rules.h"
#include "workers/assets/text.h"

#define MAX_LINE 2000
#define MAX_WARNINGS 20

bool rule_file_warn(struct rule_file *file, const char *format, ...)
{
	va_list args;

	if (++file->warned > MAX_WARNINGS) {
		if (file->warned == MAX_WARNINGS + 1)
			weft_buf_printf(file->warnings, "%s: more lines are ignored\n", file->name);
		return false;
	}
	weft_buf_printf(file->warnings, "%s:%u: ignoring this line: ", file->name, file->line);
	va_start(args, format);
	weft_buf_vprintf(file->warnings, format, args);
	va_end(args);
	weft_buf_putc(file->warnings, '\n');
	return false;
}

static bool has_control(struct weft_str line)
{
	for (size_t i = 0; i < line.len; i++) {
		if (weft_is_control(line.data[i]) && line.data[i] != '\t')
			return true;
	}
	return false;
}

bool rule_file_next(struct rule_file *file, struct weft_str *line)
{
	while (file->text.len && !file->out_of_memory) {
		*line = web_http_trim(text_next_line(&file->text));
		file->line++;
		if (!line->len || *line->data == '#')
			continue;
		if (line->len > MAX_LINE)
			rule_file_warn(file, "it is longer than %d characters", MAX_LINE);
		else if (has_control(*line))
			rule_file_warn(file, "it has a control character");
		else
			return true;
	}
	return false;
}

/* A placeholder's name keeps its case, but a request's host is compared in lower case. */
static void add_host(struct weft_buf *out, struct weft_str host)
{
	weft_buf_puts(out, "https://");
	while (host.len) {
		struct weft_str label = text_cut(&host, '.');

		if (text_has(label, ':'))
			weft_buf_add_str(out, label);
		else
			web_add_lowercase(out, label);
		if (host.len)
			weft_buf_putc(out, '.');
	}
}

static int add_path(struct weft_buf *out, struct weft_str path)
{
	WEFT_AUTO_BUF struct weft_buf raw = { 0 }, parsed = { 0 };
	struct web_url_parts parts;
	int err;

	weft_buf_puts(&raw, text_starts(path, WEFT_STR("/")) ? "https://h" : "https://h/");
	web_add_escaped(&raw, path);
	err = raw.failed ? -ENOMEM : web_url_parse(weft_buf_str(&raw), NULL, &parsed, &parts);
	if (!err)
		weft_buf_add_str(out, parts.pathname);
	return err;
}

bool rule_file_pattern(struct rule_file *file, struct weft_str host, struct weft_str path,
		       struct weft_str *text, struct asset_pattern *pattern)
{
	struct weft_buf kept = { .ledger = file->arena };
	int err;

	if (host.len)
		add_host(&kept, host);
	err = add_path(&kept, path);
	*text = weft_buf_str(&kept);
	err = err ?: kept.failed ? -ENOMEM : pattern_compile(pattern, *text, true, file->arena);
	if (!err)
		return true;
	weft_buf_free(&kept);
	if (err == -EEXIST)
		return rule_file_warn(file, "a pattern may have one * and each :name once");
	if (err == -E2BIG)
		return rule_file_warn(file, "it has more than %d placeholders",
				      PATTERN_MAX_WILDCARDS);
	file->out_of_memory = true;
	return false;
}
