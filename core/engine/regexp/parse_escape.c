/* Parses a pattern's single characters, their escapes, and the names of groups. */
#include "engine/regexp/tree.h"

static int bad_character(struct compiler *c, const char *reason)
{
	syntax_error(c, reason);
	return -1;
}

/* There must be a unit left. */
static int parse_source_character(struct compiler *c, bool joins_pairs)
{
	int unit = peek_source(c, 0), next = peek_source(c, 1);

	c->position++;
	if (!joins_pairs || !is_hi_surrogate(unit) || !is_lo_surrogate(next))
		return unit;
	c->position++;
	return from_surrogate(unit, next);
}

/* The value of the @count digits that are @ahead, or -1. */
static int peek_hex(const struct compiler *c, uint32_t ahead, uint32_t count)
{
	int value = 0;

	for (uint32_t i = 0; i < count; i++) {
		int digit = from_hex(peek_source(c, ahead + i));

		if (digit < 0)
			return -1;
		value = value * 16 + digit;
	}
	return value;
}

/* After "\u". Returns -1 if it is malformed, and has then consumed nothing unless @is_unicode. */
static int parse_unicode_escape(struct compiler *c, bool is_unicode)
{
	int value = 0, low;

	if (is_unicode && accept_unit(c, '{')) {
		do {
			int digit = peek_hex(c, 0, 1);

			value = value * 16 + digit;
			if (digit < 0 || value > 0x10ffff)
				return -1;
			c->position++;
		} while (!accept_unit(c, '}'));
		return value;
	}
	value = peek_hex(c, 0, 4);
	if (value < 0)
		return -1;
	c->position += 4;
	if (!is_unicode || !is_hi_surrogate(value) || peek_source(c, 0) != '\\' ||
	    peek_source(c, 1) != 'u')
		return value;
	low = peek_hex(c, 2, 4);
	if (!is_lo_surrogate(low))
		return value;
	c->position += 6;
	return from_surrogate(value, low);
}

/* After "\c". */
static int parse_control_escape(struct compiler *c, bool in_class)
{
	int unit = peek_source(c, 0);

	if (is_ascii_letter(unit) ||
	    (in_class && !c->is_unicode && (is_decimal(unit) || unit == '_'))) {
		c->position++;
		return unit % 32;
	}
	if (c->is_unicode)
		return bad_character(c, "Invalid unicode escape");
	c->position--;
	return '\\';
}

/* After the first digit, whose value is @value. */
static int parse_octal_escape(struct compiler *c, int value)
{
	if (c->is_unicode && (value || is_decimal(peek_source(c, 0))))
		return bad_character(c, "Invalid decimal escape");
	for (int i = 0; i < 2 && value < 32 && is_one_of(peek_source(c, 0), "01234567"); i++) {
		value = value * 8 + peek_source(c, 0) - '0';
		c->position++;
	}
	return value;
}

static bool is_identity_escape(struct compiler *c, int unit, bool in_class)
{
	if (!c->is_unicode)
		return unit != 'k' || !source_has_names(c);
	return is_one_of(unit, "^$\\.*+?()[]{}|/") ||
	       (in_class && is_one_of(unit, c->has_sets ? "&-!#%,:;<=>@`~" : "-"));
}

/* Returns -1 if it fails. There must be a unit left. */
static int parse_character(struct compiler *c, bool in_class)
{
	int unit, value;

	if (!accept_unit(c, '\\'))
		return parse_source_character(c, c->is_unicode);
	unit = peek_source(c, 0);
	if (unit == END_OF_SOURCE)
		return bad_character(c, "\\ at end of pattern");
	c->position++;
	switch (unit) {
	case 'b':
		return '\b';
	case 'f':
		return '\f';
	case 'n':
		return '\n';
	case 'r':
		return '\r';
	case 't':
		return '\t';
	case 'v':
		return '\v';
	case 'c':
		return parse_control_escape(c, in_class);
	case '0' ... '7':
		return parse_octal_escape(c, unit - '0');
	case 'x':
		value = peek_hex(c, 0, 2);
		if (value < 0)
			break;
		c->position += 2;
		return value;
	case 'u':
		value = parse_unicode_escape(c, c->is_unicode);
		if (value >= 0)
			return value;
		return c->is_unicode ? bad_character(c, "Invalid Unicode escape") : unit;
	default:
		break;
	}
	return is_identity_escape(c, unit, in_class) ? unit : bad_character(c, "Invalid escape");
}

/* After "<". Equal names give the same structure. */
static struct name *parse_name(struct compiler *c)
{
	/* The room for the characters of the rest of the source is not in use yet. */
	uint8_t *units = (uint8_t *)c->free_chars;
	struct table_entry *entry;
	uint32_t size = 0;

	do {
		int character = -1;

		if (accept_pair(c, '\\', 'u'))
			character = parse_unicode_escape(c, true);
		else if (peek_source(c, 0) != END_OF_SOURCE)
			character = parse_source_character(c, true);
		if (character < 0 ||
		    !(size ? lre_js_is_ident_next(character) : lre_js_is_ident_first(character)))
			return syntax_error(c, "Invalid capture group name");
		if (character > 0xffff) {
			put_u16(units + size, get_hi_surrogate(character));
			size += 2;
			character = get_lo_surrogate(character);
		}
		put_u16(units + size, character);
		size += 2;
	} while (!accept_unit(c, '>'));

	entry = table_find(c, &c->names, units, size);
	if (!entry)
		return NULL;
	if (!entry->name) {
		struct name name = { .units = entry->key, .length = size / 2 };

		entry->name = duplicate(c, &name, sizeof(name));
		c->undefined_names++;
	}
	return entry->name;
}
