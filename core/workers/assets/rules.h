/* The rules of _redirects and _headers. Once they are parsed, any thread may read them. */
#ifndef WEFT_WORKERS_ASSETS_RULES_H
#define WEFT_WORKERS_ASSETS_RULES_H

#include "lib/compiler.h"
#include "workers/assets/pattern.h"

/* With a @status of 200, the request gets what is at @to. That is ASCII, and may have names in it. */
struct redirect_rule {
	struct weft_str from, to;
	struct asset_pattern pattern;
	int status;
	unsigned int line;
};

/* @exact has no wildcards, and is sorted by &redirect_rule.from. @dynamic is in the file's order. */
struct redirect_rules {
	const struct redirect_rule *exact, *dynamic;
	size_t exact_count, dynamic_count;
};

/* Without a @value, the header is taken away. */
struct header_edit {
	struct weft_str name, value;
};

/* It has the @count edits from @first on. */
struct header_rule {
	struct asset_pattern pattern;
	size_t first, count;
};

/* With @hosted, some pattern is. */
struct header_rules {
	const struct header_rule *rules;
	const struct header_edit *edits;
	size_t count, edit_count;
	bool hosted;
};

/**
 * struct rule_file - its user sets the first five fields, and zeroes the rest
 * @text:     what is still to be parsed. It has no NUL, and the rules point into it.
 * @arena:    has whatever else they need
 * @warnings: gets a line for each of the first few lines that are ignored
 * @handles_html: html_handling is not "none"
 */
struct rule_file {
	const char *name;
	struct weft_str text;
	struct weft_ledger *arena;
	struct weft_buf *warnings;
	bool handles_html;

	unsigned int line, warned;
	bool out_of_memory;
};

/* Both return 0 or -ENOMEM. */
int redirect_rules_parse(struct redirect_rules *rules, struct rule_file *file);
int header_rules_parse(struct header_rules *rules, struct rule_file *file);

/** redirect_rules_find() - the first rule that @path matches, or NULL */
const struct redirect_rule *redirect_rules_find(const struct redirect_rules *rules,
						struct weft_str path, struct pattern_match *match);

/* rule_file.c: for the two parsers. */

/** rule_file_next() - the next line that is not blank, a comment or too long; false at the end */
bool rule_file_next(struct rule_file *file, struct weft_str *line);

/** rule_file_warn() - say why the current line is ignored; returns false */
bool rule_file_warn(struct rule_file *file, const char *format, ...) PRINTF_LIKE(2, 3);

/**
 * rule_file_pattern() - compile @host, which may be empty, and @path as a client would send that
 * @text: gets what was compiled
 *
 * Return: false, with a warning or without memory, if the line is to be ignored.
 */
bool rule_file_pattern(struct rule_file *file, struct weft_str host, struct weft_str path,
		       struct weft_str *text, struct asset_pattern *pattern);

#endif
