/* _redirects: each line is "FROM TO [STATUS]". */
#include <errno.h>
#include <stdlib.h>

#include "web/fetch/header_list.h"
#include "workers/assets/rules.h"
#include "workers/assets/text.h"

/* Cloudflare's limits. */
#define MAX_EXACT 2000
#define MAX_DYNAMIC 100
/* Each rule is compared with those before it, so even ignored ones must have an end. */
#define MAX_LINES 10000

/* @exact and @dynamic are arrays of rules. */
struct redirects_parser {
	struct rule_file *file;
	struct weft_buf exact, dynamic;
};

static size_t count_of(const struct weft_buf *array)
{
	return array->len / sizeof(struct redirect_rule);
}

static bool is_absolute(struct weft_str url)
{
	return weft_skip_prefix(&url, WEFT_STR("https://")) ||
	       weft_skip_prefix(&url, WEFT_STR("http://"));
}

static bool parse_status(struct rule_file *file, struct weft_str word, int *status)
{
	int64_t number = word.len ? weft_parse_length(word) : 302;

	if (number != 200 && (number < 301 || number > 303) && number != 307 && number != 308)
		return rule_file_warn(file, "the status must be 200, 301, 302, 303, 307 or 308");
	*status = (int)number;
	return true;
}

/* The address of an index page is its folder's, which would match the rule again. */
static bool is_loop(const struct rule_file *file, struct weft_str from, struct weft_str to)
{
	return !is_absolute(to) &&
	       (text_ends(from, WEFT_STR("/*")) ||
		(text_ends(from, WEFT_STR("/")) && file->handles_html)) &&
	       (text_ends(to, WEFT_STR("/index")) || text_ends(to, WEFT_STR("/index.html")));
}

static bool check_ends(struct rule_file *file, struct weft_str from, struct weft_str to, int status)
{
	if (is_absolute(from))
		return rule_file_warn(file, "the source must be a path, without a host");
	if (*to.data != '/' && !is_absolute(to))
		return rule_file_warn(file, "the destination must begin with / or https://");
	if (status == 200 && *to.data != '/')
		return rule_file_warn(file, "with 200, the destination must be a path");
	if (is_loop(file, from, to))
		return rule_file_warn(file,
				      "it would loop, as an index page redirects to its folder; "
				      "see not_found_handling for a single-page application");
	return true;
}

static bool has_room(struct rule_file *file, const struct weft_buf *array,
		     const struct redirect_rule *rule)
{
	const struct redirect_rule *others = (const struct redirect_rule *)array->data;

	if (rule->pattern.wildcards && count_of(array) == MAX_DYNAMIC)
		return rule_file_warn(file, "there may be %d rules with * or :name", MAX_DYNAMIC);
	if (count_of(array) == MAX_EXACT)
		return rule_file_warn(file, "there may be %d rules without * or :name", MAX_EXACT);
	for (size_t i = 0; i < count_of(array); i++) {
		if (weft_str_equal(others[i].from, rule->from))
			return rule_file_warn(file, "line %u has the same source", others[i].line);
	}
	return true;
}

/* A "#" inside a word begins a fragment. One that begins a word begins a comment. */
static struct weft_str next_field(struct weft_str *line)
{
	struct weft_str word = text_next_word(line);

	if (text_starts(word, WEFT_STR("#")))
		word.len = line->len = 0;
	return word;
}

static void parse_line(struct redirects_parser *parser, struct weft_str line)
{
	struct rule_file *file = parser->file;
	struct weft_buf escaped = { .ledger = file->arena }, *array;
	struct redirect_rule rule = { .line = file->line };
	struct weft_str from = next_field(&line);
	struct weft_str to = next_field(&line);
	struct weft_str status = next_field(&line);

	if (!to.len || next_field(&line).len) {
		rule_file_warn(file, "expected a source, a destination and perhaps a status");
		return;
	}
	if (!parse_status(file, status, &rule.status) || !check_ends(file, from, to, rule.status) ||
	    !rule_file_pattern(file, WEFT_STR(""), from, &rule.from, &rule.pattern))
		return;
	array = rule.pattern.wildcards ? &parser->dynamic : &parser->exact;
	if (!has_room(file, array, &rule)) {
		weft_ledger_free(file->arena, (void *)rule.from.data);
		weft_ledger_free(file->arena, (void *)rule.pattern.parts);
		return;
	}
	web_add_escaped(&escaped, to);
	rule.to = weft_buf_str(&escaped);
	weft_buf_add(array, &rule, sizeof(rule));
	file->out_of_memory |= escaped.failed || array->failed;
}

static int compare_rules(const void *a, const void *b)
{
	return text_compare(((const struct redirect_rule *)a)->from,
			    ((const struct redirect_rule *)b)->from);
}

int redirect_rules_parse(struct redirect_rules *rules, struct rule_file *file)
{
	struct redirects_parser parser = { file,
					   { .ledger = file->arena },
					   { .ledger = file->arena } };
	struct weft_str line;

	for (size_t count = 0; rule_file_next(file, &line); count++) {
		if (count == MAX_LINES) {
			rule_file_warn(file, "only %d rules are read", MAX_LINES);
			break;
		}
		parse_line(&parser, line);
	}
	if (parser.exact.len)
		qsort(parser.exact.data, count_of(&parser.exact), sizeof(*rules->exact),
		      compare_rules);
	*rules = (struct redirect_rules){
		.exact = (const struct redirect_rule *)parser.exact.data,
		.dynamic = (const struct redirect_rule *)parser.dynamic.data,
		.exact_count = count_of(&parser.exact),
		.dynamic_count = count_of(&parser.dynamic),
	};
	return file->out_of_memory ? -ENOMEM : 0;
}

const struct redirect_rule *redirect_rules_find(const struct redirect_rules *rules,
						struct weft_str path, struct pattern_match *match)
{
	const struct redirect_rule *exact = NULL;

	if (rules->exact_count)
		exact = bsearch(&(struct redirect_rule){ .from = path }, rules->exact,
				rules->exact_count, sizeof(*exact), compare_rules);
	for (size_t i = 0; i < rules->dynamic_count; i++) {
		const struct redirect_rule *rule = &rules->dynamic[i];

		if (exact && exact->line < rule->line)
			break;
		if (pattern_matches(&rule->pattern, path, match))
			return rule;
	}
	return exact;
}
