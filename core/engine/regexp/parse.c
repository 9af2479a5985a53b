/* Parses a pattern's structure: alternatives, groups, assertions, references and quantifiers. */
#include "engine/regexp/tree.h"

#define QUOTE(text) #text
#define QUOTE_VALUE(macro) QUOTE(macro)

static struct regexp_node *parse_disjunction(struct compiler *c);

/* What \2 and \k mean depends on groups that may come later. */
static void scan_groups(struct compiler *c)
{
	uint32_t position = c->position;
	bool in_class = false;

	if (c->total_groups)
		return;
	c->total_groups = 1;
	for (c->position = 0; c->position < c->source.length; c->position++) {
		int unit = peek_source(c, 0);

		if (unit == '\\') {
			c->position++;
		} else if (unit == '[' || unit == ']') {
			in_class = unit == '[';
		} else if (unit == '(' && !in_class) {
			bool is_named = peek_source(c, 1) == '?' && peek_source(c, 2) == '<' &&
					!is_one_of(peek_source(c, 3), "=!");

			c->has_names |= is_named;
			c->total_groups += is_named || peek_source(c, 1) != '?';
		}
	}
	c->position = position;
}

static bool source_has_names(struct compiler *c)
{
	scan_groups(c);
	return c->has_names;
}

/* No text is as long as UNBOUNDED, so that stands for any larger number too. */
static uint32_t parse_decimal(struct compiler *c)
{
	uint64_t value = 0;

	for (; is_decimal(peek_source(c, 0)); c->position++)
		value = min_int64(value * 10 + peek_source(c, 0) - '0', UNBOUNDED);
	return value;
}

/* Returns false, having consumed nothing, if there is none. */
static bool parse_quantifier(struct compiler *c, uint32_t *min, uint32_t *max)
{
	uint32_t start = c->position;
	int unit = peek_source(c, 0);

	if (unit == '*' || unit == '+' || unit == '?') {
		c->position++;
		*min = unit == '+';
		*max = unit == '?' ? 1 : UNBOUNDED;
		return true;
	}
	if (unit != '{' || !is_decimal(peek_source(c, 1)))
		return false;
	c->position++;
	*min = *max = parse_decimal(c);
	if (accept_unit(c, ','))
		*max = is_decimal(peek_source(c, 0)) ? parse_decimal(c) : UNBOUNDED;
	if (accept_unit(c, '}'))
		return true;
	c->position = start;
	return false;
}

static struct regexp_node *new_assertion(struct compiler *c, uint32_t instruction)
{
	struct regexp_node *node = new_node(c, NODE_ASSERTION, NULL);

	if (node)
		node->instruction = instruction;
	return node;
}

static struct regexp_node *parse_group_body(struct compiler *c)
{
	struct regexp_node *body = parse_disjunction(c);

	return !body || accept_unit(c, ')') ? body : syntax_error(c, "Unterminated group");
}

/*
 * Groups may share a name if they are in different alternatives. It is enough to compare each with
 * the one before, in the innermost disjunction that holds both.
 */
static bool name_group(struct compiler *c, struct name *name, uint32_t group)
{
	struct named_group entry = { name, group, name->group };
	const struct open_disjunction *common = c->disjunction;

	if (name->group) {
		while (common->start > name->position)
			common = common->outer;
		if (common->alternative_start <= name->position)
			return syntax_error(c, "Duplicate capture group name");
	} else {
		c->undefined_names--;
	}
	name->group = group;
	name->position = c->position - 1;
	return append(c, &c->named_groups, &entry, sizeof(entry));
}

static struct regexp_node *parse_capture(struct compiler *c, struct name *name)
{
	struct regexp_node *node = new_node(c, NODE_GROUP, NULL);

	if (!node)
		return NULL;
	if (c->group_count > REGEXP_MAX_GROUPS)
		return syntax_error(
			c, "Too many captures; the limit is " QUOTE_VALUE(REGEXP_MAX_GROUPS));
	node->group = c->group_count++;
	if (name && !name_group(c, name, node->group))
		return NULL;
	node->child = parse_group_body(c);
	return node->child ? node : NULL;
}

static struct regexp_node *parse_look(struct compiler *c, bool is_backward, bool is_negated)
{
	struct regexp_node *node = new_node(c, NODE_LOOK, NULL);

	if (!node)
		return NULL;
	node->is_backward = is_backward;
	node->is_negated = is_negated;
	node->child = parse_group_body(c);
	return node->child ? node : NULL;
}

/* After "(?": the flags to add and to remove, of which there may be none, and a colon. */
static bool parse_modifiers(struct compiler *c)
{
	bool removes = false;
	unsigned seen = 0;

	while (!accept_unit(c, ':')) {
		int unit = peek_source(c, 0);
		unsigned flag = unit == 'i' ? REGEXP_IGNORE_CASE :
				unit == 'm' ? REGEXP_MULTILINE :
				unit == 's' ? REGEXP_DOT_ALL :
					      0;

		if (unit == '-' && !removes)
			removes = true;
		else if (!flag)
			return syntax_error(c, "Invalid group");
		if (seen & flag)
			return syntax_error(c, "Repeated flag in flag group");
		seen |= flag;
		c->flags = removes ? c->flags & ~flag : c->flags | flag;
		c->position++;
	}
	return removes && !seen ? syntax_error(c, "Invalid flag group") != NULL : true;
}

/* After "(". */
static struct regexp_node *parse_group(struct compiler *c, bool *may_repeat)
{
	unsigned flags = c->flags;
	struct regexp_node *node;
	struct name *name;
	bool is_backward;

	if (!accept_unit(c, '?'))
		return parse_capture(c, NULL);
	is_backward = accept_unit(c, '<');
	if (is_one_of(peek_source(c, 0), "=!")) {
		bool is_negated = peek_source(c, 0) == '!';

		c->position++;
		*may_repeat = !is_backward && !c->is_unicode;
		return parse_look(c, is_backward, is_negated);
	}
	if (is_backward) {
		name = parse_name(c);
		return name ? parse_capture(c, name) : NULL;
	}
	node = parse_modifiers(c) ? parse_group_body(c) : NULL;
	c->flags = flags;
	return node;
}

static struct regexp_node *new_reference(struct compiler *c, uint32_t group, struct name *name)
{
	struct regexp_node *node = new_node(c, NODE_REFERENCE, NULL);

	if (!node)
		return NULL;
	node->group = group;
	node->name = name;
	c->has_references = true;
	return node;
}

static struct regexp_node *parse_literal(struct compiler *c)
{
	int character = parse_character(c, false);
	struct regexp_node *node = character < 0 ? NULL : new_node(c, NODE_TEXT, NULL);

	if (!node)
		return NULL;
	node->chars = c->free_chars++;
	node->chars[0] = character;
	node->length = 1;
	return node;
}

/* At a backslash. */
static struct regexp_node *parse_atom_escape(struct compiler *c, bool *may_repeat)
{
	uint32_t start = c->position, group;
	int unit = peek_source(c, 1);
	struct name *name;

	if (unit == 'b' || unit == 'B') {
		bool folds = c->is_unicode && c->flags & REGEXP_IGNORE_CASE;

		c->position += 2;
		*may_repeat = false;
		return new_assertion(c, OP_BOUNDARY | (unit == 'B' ? IS_NEGATED : 0) |
						(folds ? IGNORES_CASE : 0));
	}
	if (unit == 'k' && (c->is_unicode || source_has_names(c))) {
		c->position += 2;
		if (!accept_unit(c, '<'))
			return syntax_error(c, "Invalid named reference");
		name = parse_name(c);
		return name ? new_reference(c, 0, name) : NULL;
	}
	if (unit >= '1' && unit <= '9') {
		c->position++;
		group = parse_decimal(c);
		if (group >= c->group_count)
			scan_groups(c);
		if (group < c->group_count || group < c->total_groups)
			return new_reference(c, group, NULL);
		c->position = start;
	}
	return at_class_escape(c) ? parse_class_escape(c) : parse_literal(c);
}

static struct regexp_node *parse_atom(struct compiler *c, bool *may_repeat)
{
	bool is_multiline = c->flags & REGEXP_MULTILINE;
	int unit = peek_source(c, 0);
	struct regexp_node *node;
	uint32_t min, max;

	switch (unit) {
	case '^':
	case '$':
		c->position++;
		*may_repeat = false;
		if (unit == '^')
			return new_assertion(c, is_multiline ? OP_LINE_START : OP_TEXT_START);
		return new_assertion(c, is_multiline ? OP_LINE_END : OP_TEXT_END);
	case '.':
		c->position++;
		node = new_node(c, NODE_ESCAPE, NULL);
		if (node) {
			node->letter = c->flags & REGEXP_DOT_ALL ? 0 : 'n';
			node->is_negated = true;
		}
		return node;
	case '(':
		c->position++;
		return parse_group(c, may_repeat);
	case '[':
		return parse_class(c);
	case '\\':
		return parse_atom_escape(c, may_repeat);
	case '*':
	case '+':
	case '?':
	case '{':
	case '}':
	case ']':
		if (parse_quantifier(c, &min, &max))
			return syntax_error(c, "Nothing to repeat");
		if (c->is_unicode)
			return syntax_error(c, "Lone quantifier brackets");
		return parse_literal(c);
	default:
		return parse_literal(c);
	}
}

static struct regexp_node *parse_term(struct compiler *c)
{
	uint32_t first_group = c->group_count, min, max;
	bool may_repeat = true;
	struct regexp_node *node = parse_atom(c, &may_repeat);

	if (!node || !may_repeat)
		return node;
	if (!parse_quantifier(c, &min, &max))
		return c->is_unicode && peek_source(c, 0) == '{' ?
			       syntax_error(c, "Incomplete quantifier") :
			       node;
	if (min > max)
		return syntax_error(c, "numbers out of order in {} quantifier");
	node = new_node(c, NODE_REPEAT, node);
	if (!node)
		return NULL;
	node->min = min;
	node->max = max;
	node->is_lazy = accept_unit(c, '?');
	node->first_group = first_group;
	node->end_group = c->group_count;
	return node;
}

/* Whether what follows is a character that stands for itself, with no quantifier after it. */
static bool at_plain_character(const struct compiler *c)
{
	int unit = peek_source(c, 0), next = peek_source(c, 1);

	return (is_ascii_letter(unit) || is_decimal(unit) || unit == ' ') && next != '*' &&
	       next != '+' && next != '?' && next != '{';
}

static bool text_continues_at(const struct regexp_node *node, const uint32_t *chars,
			      bool ignores_case)
{
	return node->kind == NODE_TEXT && node->chars + node->length == chars &&
	       node->ignores_case == ignores_case;
}

static struct regexp_node *parse_alternative(struct compiler *c)
{
	struct regexp_node *last = NULL, *term;

	for (int unit; (unit = peek_source(c, 0)) != END_OF_SOURCE && unit != '|' && unit != ')';) {
		if (last && text_continues_at(last, c->free_chars, c->flags & REGEXP_IGNORE_CASE) &&
		    at_plain_character(c)) {
			*c->free_chars++ = unit;
			last->length++;
			c->position++;
			continue;
		}
		term = parse_term(c);
		if (!term)
			return NULL;
		if (last && term->kind == NODE_TEXT &&
		    text_continues_at(last, term->chars, term->ignores_case)) {
			last->length += term->length;
		} else {
			term->next = last;
			last = term;
		}
	}
	return last && !last->next ? last : new_node(c, NODE_SEQUENCE, last);
}

/* Neighbours of one character each become a class, which leaves no choice to come back to. */
static struct regexp_node *add_alternative(struct compiler *c, struct regexp_node *last,
					   struct regexp_node *added)
{
	struct regexp_node *class = last;

	if (!last || !is_one_character(last) || !is_one_character(added)) {
		added->next = last;
		return added;
	}
	if (last->kind != NODE_UNION || last->is_negated) {
		class = new_node(c, NODE_UNION, last);
		if (!class)
			return NULL;
		class->next = last->next;
		last->next = NULL;
	}
	added->next = class->child;
	class->child = added;
	return class;
}

static struct regexp_node *parse_disjunction(struct compiler *c)
{
	struct open_disjunction open = { .outer = c->disjunction, .start = c->position };
	struct regexp_node *last = NULL, *alternative;

	if (!may_recurse(c))
		return NULL;
	c->disjunction = &open;
	do {
		open.alternative_start = c->position;
		alternative = parse_alternative(c);
		last = alternative ? add_alternative(c, last, alternative) : NULL;
	} while (last && accept_unit(c, '|'));
	c->disjunction = open.outer;
	return last && last->next ? new_node(c, NODE_DISJUNCTION, last) : last;
}

static struct regexp_node *parse_pattern(struct compiler *c)
{
	struct regexp_node *root;

	c->free_chars = allocate(c, (size_t)c->source.length * sizeof(*c->free_chars));
	root = c->free_chars ? parse_disjunction(c) : NULL;
	if (!root)
		return NULL;
	if (c->position < c->source.length)
		return syntax_error(c, "Unmatched ')'");
	if (c->undefined_names)
		return syntax_error(c, "Invalid named capture referenced");
	/* The matcher trusts a reference's number, and that came from the scan. */
	if (c->total_groups > c->group_count)
		return syntax_error(c, "Invalid group");
	return root;
}
