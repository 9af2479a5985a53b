/* Parses a pattern's classes: brackets, the v flag's operations on sets, and \d, \p and their like. */
#include "engine/regexp/tree.h"

#define MAX_PROPERTY_NAME 63

static bool at_class_escape(const struct compiler *c)
{
	return peek_source(c, 0) == '\\' &&
	       is_one_of(peek_source(c, 1), c->is_unicode ? "dDsSwWpP" : "dDsSwW");
}

static void *refuse_memory(void *opaque, void *block, size_t size)
{
	return NULL;
}

/*
 * libunicode looks a name up before it decodes anything. Given no memory to decode into, it stops
 * there, and its error tells whether it knew the name.
 */
static bool property_exists(struct property *property)
{
	CharRange nowhere;

	cr_init(&nowhere, NULL, refuse_memory);
	return load_property(property, &nowhere) != -2;
}

/* Each property is kept once, so that it is decoded once. Returns NULL for an unknown one too. */
static struct property *find_property(struct compiler *c, enum property_kind first_kind,
				      enum property_kind last_kind, const char *name)
{
	struct property *property;

	for (property = c->properties; property; property = property->next) {
		if (property->kind >= first_kind && property->kind <= last_kind &&
		    !strcmp(property->name, name))
			return property;
	}
	property = allocate(c, sizeof(*property) + strlen(name) + 1);
	if (!property)
		return NULL;
	memcpy(property->name, name, strlen(name) + 1);
	for (property->kind = first_kind; property->kind <= last_kind; property->kind++) {
		if (!property_exists(property))
			continue;
		cr_init(&property->chars, c->opaque, lre_realloc);
		property->next = c->properties;
		return c->properties = property;
	}
	return NULL;
}

static void parse_property_word(struct compiler *c, char word[MAX_PROPERTY_NAME + 1])
{
	int length = 0;

	for (; length < MAX_PROPERTY_NAME; c->position++) {
		int unit = peek_source(c, 0);

		if (!is_ascii_letter(unit) && !is_decimal(unit) && unit != '_')
			break;
		word[length++] = unit;
	}
	word[length] = '\0';
}

/* After "\p". */
static struct property *parse_property(struct compiler *c, bool may_have_strings)
{
	char word[MAX_PROPERTY_NAME + 1];
	enum property_kind kind;

	if (!accept_unit(c, '{'))
		return NULL;
	parse_property_word(c, word);
	if (accept_unit(c, '}'))
		return find_property(c, CATEGORY,
				     may_have_strings ? STRING_PROPERTY : BINARY_PROPERTY, word);
	if (!strcmp(word, "General_Category") || !strcmp(word, "gc"))
		kind = CATEGORY;
	else if (!strcmp(word, "Script") || !strcmp(word, "sc"))
		kind = SCRIPT;
	else if (!strcmp(word, "Script_Extensions") || !strcmp(word, "scx"))
		kind = SCRIPT_EXTENSIONS;
	else
		return NULL;
	if (!accept_unit(c, '='))
		return NULL;
	parse_property_word(c, word);
	return accept_unit(c, '}') ? find_property(c, kind, kind, word) : NULL;
}

static struct regexp_node *parse_class_escape(struct compiler *c)
{
	int unit = peek_source(c, 1), letter = unit | 0x20;
	struct regexp_node *node = new_node(c, letter == 'p' ? NODE_PROPERTY : NODE_ESCAPE, NULL);

	if (!node)
		return NULL;
	c->position += 2;
	node->is_negated = unit != letter;
	if (letter != 'p') {
		node->letter = letter;
		return node;
	}
	node->property = parse_property(c, c->has_sets && !node->is_negated);
	if (!node->property)
		return syntax_error(c, "Invalid property name");
	node->may_have_strings = node->property->kind == STRING_PROPERTY;
	return node;
}

static int parse_class_character(struct compiler *c)
{
	int unit = peek_source(c, 0);

	if (unit == END_OF_SOURCE)
		syntax_error(c, "Unterminated character class");
	else if (c->has_sets && is_one_of(unit, "()[]{}/-|"))
		syntax_error(c, "Invalid character in character class");
	else if (c->has_sets && unit == peek_source(c, 1) && is_one_of(unit, "&!#$%*+,.:;<=>?@^`~"))
		syntax_error(c, "Invalid set operation in character class");
	return c->status ? -1 : parse_character(c, true);
}

/* After "\q{". */
static struct regexp_node *parse_class_strings(struct compiler *c)
{
	struct regexp_node *strings = new_node(c, NODE_UNION, NULL), *text;

	do {
		text = strings ? new_node(c, NODE_TEXT, NULL) : NULL;
		if (!text)
			return NULL;
		for (text->chars = c->free_chars; !is_one_of(peek_source(c, 0), "|}");
		     text->length++) {
			int character = parse_class_character(c);

			if (character < 0)
				return NULL;
			*c->free_chars++ = character;
		}
		strings->may_have_strings |= text->length != 1;
		text->next = strings->child;
		strings->child = text;
	} while (accept_unit(c, '|'));
	c->position++;
	return strings;
}

static struct regexp_node *new_range(struct compiler *c, int character)
{
	struct regexp_node *node = character < 0 ? NULL : new_node(c, NODE_RANGE, NULL);

	if (node)
		node->min = node->max = character;
	return node;
}

static struct regexp_node *parse_class_operand(struct compiler *c)
{
	if (at_class_escape(c))
		return parse_class_escape(c);
	if (c->has_sets && peek_source(c, 0) == '[')
		return parse_class(c);
	if (c->has_sets && peek_source(c, 2) == '{' && accept_pair(c, '\\', 'q')) {
		c->position++;
		return parse_class_strings(c);
	}
	return new_range(c, parse_class_character(c));
}

static void add_to_union(struct regexp_node *class, struct regexp_node *member)
{
	class->may_have_strings |= member->may_have_strings;
	member->next = class->child;
	class->child = member;
}

/* Adds @first to the class, or the range that starts with it. */
static bool parse_class_range(struct compiler *c, struct regexp_node *class,
			      struct regexp_node *first)
{
	struct regexp_node *last, *dash;

	add_to_union(class, first);
	if (peek_source(c, 0) != '-' || peek_source(c, 1) == ']')
		return true;
	c->position++;
	last = parse_class_operand(c);
	if (!last)
		return false;
	if (first->kind == NODE_RANGE && last->kind == NODE_RANGE) {
		first->max = last->max;
		return first->min <= first->max ||
		       syntax_error(c, "Range out of order in character class");
	}
	if (c->is_unicode)
		return syntax_error(c, "Invalid character class");
	dash = new_range(c, '-');
	if (!dash)
		return false;
	add_to_union(class, dash);
	add_to_union(class, last);
	return true;
}

/* After the first operand, and before the first of the doubled @sign. */
static bool parse_set_operation(struct compiler *c, struct regexp_node *class,
				struct regexp_node *operand, int sign)
{
	class->kind = sign == '&' ? NODE_INTERSECTION : NODE_SUBTRACTION;
	class->child = operand;
	class->may_have_strings = operand->may_have_strings;
	while (!accept_unit(c, ']')) {
		if (!accept_pair(c, sign, sign) || peek_source(c, 0) == sign)
			return syntax_error(c, "Invalid set operation in character class");
		operand->next = parse_class_operand(c);
		operand = operand->next;
		if (!operand)
			return false;
		if (sign == '&')
			class->may_have_strings &= operand->may_have_strings;
	}
	return true;
}

static bool parse_class_contents(struct compiler *c, struct regexp_node *class)
{
	while (!accept_unit(c, ']')) {
		struct regexp_node *operand = parse_class_operand(c);
		int sign = peek_source(c, 0);

		if (!operand)
			return false;
		if (c->has_sets && !class->child && is_one_of(sign, "&-") &&
		    peek_source(c, 1) == sign)
			return parse_set_operation(c, class, operand, sign);
		if (!parse_class_range(c, class, operand))
			return false;
	}
	return true;
}

/* At "[". */
static struct regexp_node *parse_class(struct compiler *c)
{
	struct regexp_node *class = may_recurse(c) ? new_node(c, NODE_UNION, NULL) : NULL;

	if (!class)
		return NULL;
	c->position++;
	class->is_negated = accept_unit(c, '^');
	if (!parse_class_contents(c, class))
		return NULL;
	if (class->is_negated && class->may_have_strings)
		return syntax_error(c, "Negated character class may contain strings");
	return class;
}
