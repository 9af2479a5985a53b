/*
 * Rewrites a pattern's tree, in place, for one encoding of the text. Literals become tests of units
 * and classes become sets of characters. Each loop learns how its body starts.
 */
#include "engine/regexp/tree.h"

static void replace_node(struct regexp_node *node, const struct regexp_node *replacement)
{
	struct regexp_node *next = node->next;

	*node = *replacement;
	node->next = next;
}

static bool replace_with_class(struct compiler *c, struct regexp_node *node)
{
	struct regexp_node *class = lower_class(c, node);

	if (class)
		replace_node(node, class);
	return class;
}

/* The test for a character, or 0 if it needs a class. The low byte of a test is spare. */
static uint32_t test_for_character(const struct compiler *c, uint32_t character, bool ignores_case)
{
	uint32_t ignored = 0;

	if (character > 0xffff || (c->is_unicode && is_surrogate(character)))
		return 0;
	if (ignores_case && character > 127)
		return 0;
	if (ignores_case && is_ascii_letter(character)) {
		/* Unicode gives these a third case. */
		if (c->encoding == CODE_POINTS && is_one_of(character | 0x20, "ks"))
			return 0;
		ignored = 0x20;
	}
	return UNIT_TEST(character, ignored) | 1;
}

/* Makes a sequence of runs of tests, and of ranges of one character for what a test cannot express. */
static bool split_text(struct compiler *c, struct regexp_node *node)
{
	struct regexp_node *last = NULL, *part;

	for (uint32_t i = 0; i < node->length; i++) {
		uint32_t *character = &node->chars[i];
		uint32_t test = test_for_character(c, *character, node->ignores_case);

		if (test)
			*character = test & ~1u;
		if (test && last && last->kind == NODE_UNITS) {
			last->length++;
			continue;
		}
		part = new_node(c, test ? NODE_UNITS : NODE_RANGE, NULL);
		if (!part)
			return false;
		if (test) {
			part->chars = character;
			part->length = 1;
		} else {
			part->min = part->max = *character;
			part->ignores_case = node->ignores_case;
		}
		part->next = last;
		last = part;
	}
	if (last && !last->next)
		replace_node(node, last);
	else
		replace_node(node, &(struct regexp_node){ .kind = NODE_SEQUENCE, .child = last });
	return true;
}

static uint32_t bounded(uint64_t length)
{
	return length < UNBOUNDED ? length : UNBOUNDED;
}

static bool lower_sequence(struct compiler *c, struct regexp_node *node, bool is_backward,
			   struct summary *summary)
{
	struct regexp_node *reversed = NULL, *next;
	struct summary part;

	for (struct regexp_node *child = node->child; child; child = child->next) {
		if (!lower(c, child, is_backward, &part))
			return false;
		if (part.may_be_empty)
			add_bytes(&summary->first, &part.first);
		else
			summary->first = part.first;
		summary->may_be_empty &= part.may_be_empty;
		summary->max_length = bounded((uint64_t)summary->max_length + part.max_length);
		summary->reaches_end |= part.reaches_end;
	}
	if (!is_backward)
		return true;
	for (struct regexp_node *child = node->child; child; child = next) {
		next = child->next;
		child->next = reversed;
		reversed = child;
	}
	node->child = reversed;
	return true;
}

static bool lower_disjunction(struct compiler *c, struct regexp_node *node, bool is_backward,
			      struct summary *summary)
{
	struct byte_set contested = { 0 };
	struct summary part;

	summary->may_be_empty = false;
	summary->reaches_end = true;
	for (struct regexp_node *child = node->child; child; child = child->next) {
		struct byte_set shared = summary->first;

		if (!lower(c, child, is_backward, &part))
			return false;
		keep_bytes(&shared, &part.first);
		add_bytes(&contested, &shared);
		add_bytes(&summary->first, &part.first);
		summary->may_be_empty |= part.may_be_empty;
		summary->max_length = max_uint32(summary->max_length, part.max_length);
		summary->reaches_end &= part.reaches_end;
	}
	for (struct regexp_node *child = node->child; child; child = child->next) {
		if (child->kind == NODE_CLASS && !summary->may_be_empty) {
			struct byte_set guard = class_guard(child->class);

			child->is_exclusive = !bytes_overlap(&guard, &contested);
		}
	}
	return true;
}

/* Only the last turn's capture is kept, so (x)+ is x*(x), whose loop keeps no state for each turn. */
static bool peel_last_turn(struct compiler *c, struct regexp_node *node)
{
	struct regexp_node *group = node->child, *class, *span, *both;

	if (!replace_with_class(c, group->child))
		return false;
	class = duplicate(c, group->child, sizeof(*class));
	span = new_node(c, NODE_REPEAT, class);
	both = new_node(c, NODE_SEQUENCE, group);
	if (!class || !span || !both)
		return false;
	span->min = node->min ? node->min - 1 : 0;
	span->max = node->max == UNBOUNDED ? UNBOUNDED : node->max - 1;
	span->is_lazy = node->is_lazy;
	group->next = span;
	node->child = both;
	node->min = node->min > 0;
	node->max = 1;
	return true;
}

static bool lower_repeat(struct compiler *c, struct regexp_node *node, bool is_backward,
			 struct summary *summary)
{
	struct regexp_node *body = node->child;

	if (!is_backward && node->max > 1 && body->kind == NODE_GROUP &&
	    is_one_character(body->child) && !peel_last_turn(c, node))
		return false;
	if (is_one_character(node->child) && !replace_with_class(c, node->child))
		return false;
	if (!lower(c, node->child, is_backward, summary))
		return false;
	node->may_be_empty = summary->may_be_empty;
	node->first = duplicate(c, &summary->first, sizeof(summary->first));
	summary->may_be_empty |= !node->min;
	summary->reaches_end &= node->min > 0;
	summary->max_length = bounded((uint64_t)summary->max_length * node->max);
	return node->first;
}

static bool lower_look(struct compiler *c, struct regexp_node *node)
{
	struct summary unused;

	if (is_one_character(node->child) && !replace_with_class(c, node->child))
		return false;
	return lower(c, node->child, node->is_backward, &unused);
}

/* Inside a lookbehind, only a summary's may_be_empty means anything. */
static bool lower(struct compiler *c, struct regexp_node *node, bool is_backward,
		  struct summary *summary)
{
	if (!may_recurse(c))
		return false;
	if (node->kind == NODE_TEXT && !split_text(c, node))
		return false;
	if (node->kind > NODE_TEXT && node->kind <= NODE_SUBTRACTION &&
	    !replace_with_class(c, node))
		return false;

	*summary = (struct summary){ .may_be_empty = true };
	switch (node->kind) {
	case NODE_SEQUENCE:
		return lower_sequence(c, node, is_backward, summary);
	case NODE_DISJUNCTION:
		return lower_disjunction(c, node, is_backward, summary);
	case NODE_GROUP:
		return lower(c, node->child, is_backward, summary);
	case NODE_LOOK:
		return lower_look(c, node);
	case NODE_REPEAT:
		return lower_repeat(c, node, is_backward, summary);
	case NODE_ASSERTION:
		summary->reaches_end = node->instruction == OP_TEXT_END;
		return true;
	case NODE_REFERENCE:
		summary->first = ALL_BYTES;
		summary->max_length = UNBOUNDED;
		return true;
	case NODE_UNITS:
		*summary =
			(struct summary){ unit_guard(node->chars[0]), .max_length = node->length };
		return true;
	default:
		*summary = (struct summary){ class_guard(node->class),
					     .max_length = c->encoding == CODE_POINTS ? 2 : 1 };
		return true;
	}
}
