/* Job files. inih cannot read them: they have bare flags, includes, and sections with no keys. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <weft/thread.h>

#include "job.h"

#define MAX_FILE_SIZE MIB
#define MAX_FILES 256
#define MAX_INCLUDE_DEPTH 16
#define BOM "\xef\xbb\xbf"
#define NBSP "\xc2\xa0"

/* A file that is being read, which @includer's current line asked for. */
struct source {
	const struct source *includer;
	const char *path;
	struct file_id id;
	unsigned int line, depth;
};

/* @section takes the options that follow; NULL before the first. */
struct reader {
	struct plan *plan;
	struct job *section;
	struct weft_buf *error;
	unsigned int files;
};

static int read_source(struct reader *reader, const struct source *includer, const char *path);

static PRINTF_LIKE(3, 4) int fail(struct reader *reader, const struct source *source,
				  const char *format, ...)
{
	va_list args;

	if (source)
		weft_buf_printf(reader->error, "%s:%u: ", source->path, source->line);
	va_start(args, format);
	weft_buf_vprintf(reader->error, format, args);
	va_end(args);
	return -EINVAL;
}

/* Text that was pasted from a web page has no-break spaces. */
static size_t space_length(const char *text)
{
	return strncmp(text, NBSP, strlen(NBSP)) ? !!isspace((unsigned char)*text) : strlen(NBSP);
}

static char *trim(char *text)
{
	char *end;

	while (space_length(text))
		text += space_length(text);
	end = text;
	for (char *c = text; *c; c += space_length(c) ?: 1) {
		if (!space_length(c))
			end = c + 1;
	}
	*end = '\0';
	return text;
}

/* Text keeps the marks in "text/html;q=1" and "/#top", and any within double quotes. */
static char *strip_comment(char *value, bool is_text)
{
	bool quoted = false;
	size_t len;

	for (char *c = value, *after_space = NULL; *c; c++) {
		if (space_length(c))
			after_space = c + space_length(c);
		quoted ^= *c == '"' && (c == value || c[-1] != '\\');
		if ((*c == ';' || *c == '#') && !quoted && (!is_text || c == after_space)) {
			*c = '\0';
			break;
		}
	}
	value = trim(value);
	len = strlen(value);
	if (len < 2 || *value != '"' || strchr(value + 1, '"') != value + len - 1)
		return value;
	value[len - 1] = '\0';
	return value + 1;
}

/* Replaces ${NAME} and $ncpus, and returns a lasting copy; or NULL. */
static const char *expand(struct reader *reader, const struct source *source, char *text)
{
	WEFT_AUTO_BUF struct weft_buf out = {};

	while (*text && out.len <= MAX_FILE_SIZE && !out.failed) {
		char *end = text[0] == '$' && text[1] == '{' ? strchrnul(text, '}') : NULL;
		const char *value;

		if (!strncmp(text, "$ncpus", strlen("$ncpus"))) {
			weft_buf_printf(&out, "%u", weft_cpu_count());
			text += strlen("$ncpus");
		} else if (!end) {
			weft_buf_putc(&out, *text++);
		} else if (!*end) {
			fail(reader, source, "'%.40s' lacks its '}'", text);
			return NULL;
		} else {
			*end = '\0';
			value = getenv(text + 2);
			if (!value) {
				fail(reader, source, "the environment variable %s is not set",
				     text + 2);
				return NULL;
			}
			weft_buf_puts(&out, value);
			text = end + 1;
		}
	}
	if (!*text && weft_buf_cstr(&out))
		return keep_printf("%s", out.data);
	fail(reader, source, "the value expands to more than 1 MiB");
	return NULL;
}

static int read_section(struct reader *reader, const struct source *source, char *line)
{
	WEFT_AUTO_BUF struct weft_buf why = {};
	char *end = strchrnul(line, ']');
	const char *name;

	if (!*end || *strip_comment(end + 1, false))
		return fail(reader, source, "expected [NAME], alone on its line");
	*end = '\0';
	name = expand(reader, source, trim(line + 1));
	if (!name)
		return -EINVAL;
	if (!*name)
		return fail(reader, source, "a section needs a name");
	if (!strcasecmp(name, "global"))
		reader->section = &reader->plan->global;
	else
		reader->section = plan_add(reader->plan, name,
					   keep_printf("%s:%u", source->path, source->line), &why);
	return reader->section ? 0 : fail(reader, source, "%s", weft_buf_cstr(&why) ?: "");
}

static int read_include(struct reader *reader, const struct source *source, char *operand)
{
	const char *path = expand(reader, source, strip_comment(operand, true));
	const char *slash = strrchr(source->path, '/');

	if (!path)
		return -EINVAL;
	if (*path != '/' && slash)
		path = keep_printf("%.*s/%s", (int)(slash - source->path), source->path, path);
	return read_source(reader, source, path);
}

static int read_option(struct reader *reader, const struct source *source, char *line)
{
	WEFT_AUTO_BUF struct weft_buf why = {};
	char *end = line + strcspn(line, "=;#");
	const struct weft_option *option;
	bool has_value = *end == '=';
	const char *value = NULL;

	*end = '\0';
	line = trim(line);
	option = job_option_refused(line, &why) ? NULL : weft_option_find(job_options, line, &why);
	if (option && !reader->section)
		return fail(reader, source, "option '%s' comes before any [section]", line);
	if (option && has_value) {
		value = expand(reader, source, strip_comment(end + 1, option->flags & OPTION_TEXT));
		if (!value)
			return -EINVAL;
	}
	if (!option || job_set(reader->section, option, value, &why))
		return fail(reader, source, "%s", weft_buf_cstr(&why) ?: strerror(ENOMEM));
	return 0;
}

static int read_line(struct reader *reader, const struct source *source, char *line)
{
	size_t keyword = strlen("include");

	if (!*line || *line == ';' || *line == '#')
		return 0;
	if (*line == '[')
		return read_section(reader, source, line);
	if (!strncasecmp(line, "include", keyword) && space_length(line + keyword))
		return read_include(reader, source, line + keyword);
	return read_option(reader, source, line);
}

static int check_nesting(struct reader *reader, const struct source *source)
{
	for (const struct source *outer = source->includer; outer; outer = outer->includer) {
		if (outer->id.device == source->id.device && outer->id.inode == source->id.inode)
			return fail(reader, source->includer, "include cycle: %s includes itself",
				    outer->path);
	}
	if (source->depth > MAX_INCLUDE_DEPTH || ++reader->files > MAX_FILES)
		return fail(reader, source->includer, "more than %d includes, or more than %d deep",
			    MAX_FILES, MAX_INCLUDE_DEPTH);
	return 0;
}

static int read_source(struct reader *reader, const struct source *includer, const char *path)
{
	struct source source = { includer, path, .depth = includer ? includer->depth + 1 : 0 };
	WEFT_AUTO_BUF struct weft_buf content = {};
	int err = read_file(path, MAX_FILE_SIZE, &content, &source.id);
	char *text = weft_buf_cstr(&content);

	if (err || !text)
		return fail(reader, includer, "%s: %s", path,
			    err == -EFBIG ? "larger than 1 MiB" : strerror(err ? -err : ENOMEM));
	if (strlen(text) != content.len)
		return fail(reader, includer, "%s: holds NUL bytes; save it as UTF-8 text", path);
	err = check_nesting(reader, &source);

	if (!strncmp(text, BOM, strlen(BOM)))
		text += strlen(BOM);
	while (*text && !err) {
		char *line = text, *end = text + strcspn(text, "\r\n");

		text = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
		*end = '\0';
		source.line++;
		err = read_line(reader, &source, trim(line));
	}
	return err;
}

int jobfile_read(struct plan *plan, const char *path, struct weft_buf *error)
{
	struct reader reader = { .plan = plan, .error = error };

	return read_source(&reader, NULL, path);
}
