/* _headers: a line with a pattern, and below it lines of "Name: value" or "! Name". */
#include <ctype.h>
#include <errno.h>

#include "workers/assets/rules.h"
#include "workers/assets/text.h"

/* The first is Cloudflare's limit. */
#define MAX_RULES 100
#define MAX_EDITS 1000

/**
 * struct headers_parser
 * @rules:    an array, as is @edits
 * @current:  the last of @rules, or NULL before the first
 * @skipping: the last pattern was ignored, so its headers are too
 */
struct headers_parser {
	struct rule_file *file;
	struct weft_buf rules, edits;
	struct header_rule *current;
	bool skipping, hosted;
};

/* One with another scheme than https is still meant as a pattern, and gets its own warning. */
static bool is_pattern(struct weft_str line)
{
	struct weft_str rest = line, scheme = text_cut(&rest, ':');

	return *line.data == '/' || (weft_is_token(scheme) && text_starts(rest, WEFT_STR("//")));
}

static bool has_port(struct weft_str host)
{
	size_t len = host.len;

	while (len && isdigit((unsigned char)host.data[len - 1]))
		len--;
	return len && len < host.len && host.data[len - 1] == ':';
}

static bool parse_pattern(struct headers_parser *parser, struct weft_str line)
{
	struct header_rule rule = { .first = parser->edits.len / sizeof(struct header_edit) };
	struct rule_file *file = parser->file;
	struct weft_str host = WEFT_STR(""), text;

	if (weft_skip_prefix(&line, WEFT_STR("https://"))) {
		host = text_before(line, '/');
		weft_advance(&line, host.len);
	}
	if (!host.len && !text_starts(line, WEFT_STR("/")))
		return rule_file_warn(file, "a pattern must begin with / or https://");
	if (has_port(host))
		return rule_file_warn(file, "a pattern cannot have a port");
	if (parser->rules.len / sizeof(rule) == MAX_RULES)
		return rule_file_warn(file, "there may be %d rules", MAX_RULES);
	if (!rule_file_pattern(file, host, line, &text, &rule.pattern))
		return false;
	weft_buf_add(&parser->rules, &rule, sizeof(rule));
	file->out_of_memory |= parser->rules.failed;
	if (file->out_of_memory)
		return false;
	parser->current = (struct header_rule *)(parser->rules.data + parser->rules.len) - 1;
	parser->hosted |= rule.pattern.hosted;
	return true;
}

static struct weft_str trimmed(struct weft_str text)
{
	return weft_trimmed(text.data, text.data + text.len);
}

static bool parse_edit(struct headers_parser *parser, struct weft_str line)
{
	struct rule_file *file = parser->file;
	struct header_edit edit = { 0 };

	if (!parser->current)
		return rule_file_warn(file, "expected a pattern that begins with / or https://");
	if (*line.data == '!' && !text_has(line, ':')) {
		weft_advance(&line, 1);
		edit.name = trimmed(line);
	} else {
		edit.name = trimmed(text_cut(&line, ':'));
		edit.value = trimmed(line);
		if (!edit.value.len)
			return rule_file_warn(file, "expected 'Name: value' or '! Name'");
	}
	if (!weft_is_token(edit.name))
		return rule_file_warn(file, "'%.*s' cannot be the name of a header",
				      (int)min(edit.name.len, (size_t)64), edit.name.data);
	if (weft_is_named(&edit, "content-length") || weft_is_hop_by_hop(edit.name))
		return rule_file_warn(file, "the server decides on %.*s", (int)edit.name.len,
				      edit.name.data);
	if (parser->edits.len / sizeof(edit) == MAX_EDITS)
		return rule_file_warn(file, "there may be %d headers", MAX_EDITS);
	weft_buf_add(&parser->edits, &edit, sizeof(edit));
	file->out_of_memory |= parser->edits.failed;
	parser->current->count++;
	return true;
}

int header_rules_parse(struct header_rules *rules, struct rule_file *file)
{
	struct headers_parser parser = {
		.file = file,
		.rules.ledger = file->arena,
		.edits.ledger = file->arena,
	};
	struct weft_str line;

	while (rule_file_next(file, &line)) {
		if (is_pattern(line))
			parser.skipping = !parse_pattern(&parser, line);
		else if (!parser.skipping)
			parse_edit(&parser, line);
	}
	*rules = (struct header_rules){
		.rules = (const struct header_rule *)parser.rules.data,
		.edits = (const struct header_edit *)parser.edits.data,
		.count = parser.rules.len / sizeof(struct header_rule),
		.edit_count = parser.edits.len / sizeof(struct header_edit),
		.hosted = parser.hosted,
	};
	return file->out_of_memory ? -ENOMEM : 0;
}
