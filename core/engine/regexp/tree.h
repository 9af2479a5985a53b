/*
 * A pattern's syntax tree, and the state of its compiler.
 *
 * parse*.c build the tree, lower.c reduces it to the few kinds of node that emit.c knows, and
 * classes.c works out which characters a class has. A function that fails records why in the
 * compiler's status, and returns NULL or false.
 */
#ifndef WEFT_ENGINE_REGEXP_TREE_H
#define WEFT_ENGINE_REGEXP_TREE_H

#include <cutils.h>

#include "engine/regexp/program.h"

#define END_OF_SOURCE (-1)

enum node_kind {
	NODE_SEQUENCE, /* its children are listed last first, as are a disjunction's */
	NODE_DISJUNCTION,
	NODE_GROUP,
	NODE_LOOK,
	NODE_REPEAT,
	NODE_ASSERTION,
	NODE_REFERENCE,
	/* Only before lowering. */
	NODE_TEXT,
	NODE_RANGE,
	NODE_ESCAPE,
	NODE_PROPERTY,
	NODE_UNION,
	NODE_INTERSECTION,
	NODE_SUBTRACTION,
	/* Only after it. */
	NODE_UNITS,
	NODE_CLASS,
};

/* A name without a key may be of any kind from CATEGORY on. */
enum property_kind {
	SCRIPT,
	SCRIPT_EXTENSIONS,
	CATEGORY,
	BINARY_PROPERTY,
	STRING_PROPERTY
};

struct byte_set {
	uint64_t bits[4];
};

struct char_class {
	struct byte_set bytes;
	uint32_t others; /* as in program.h; 0 if there are none */
};

struct name {
	const uint16_t *units;
	uint32_t length;
	uint32_t group;	   /* the last that has it, or 0 */
	uint32_t position; /* of that group in the source */
};

struct named_group {
	const struct name *name;
	uint32_t group, namesake;
};

struct property {
	struct property *next;
	enum property_kind kind;
	CharRange chars; /* empty until it is needed */
	char name[];
};

struct regexp_node {
	struct regexp_node *next, *child;
	uint8_t kind;
	bool ignores_case : 1;
	bool is_negated : 1;
	bool is_backward : 1;
	bool is_lazy : 1;
	bool may_have_strings : 1;
	bool may_be_empty : 1; /* of a loop's body */
	bool is_exclusive : 1; /* no other alternative starts as this class does */
	bool takes_run : 1;    /* this class takes all that it can, and gives nothing back */
	bool is_leading : 1;
	union {
		struct {
			uint32_t *chars; /* code points, or the tests of NODE_UNITS */
			uint32_t length;
		};
		struct {
			uint32_t min, max; /* also a range's ends */
			uint16_t first_group, end_group;
			struct byte_set *first; /* what the body may start by consuming */
		};
		struct {
			uint32_t group;
			struct name *name;
		};
		uint32_t instruction; /* of an assertion */
		char letter;	      /* of an escape: d, s, w, n for line ends, or 0 for nothing */
		struct property *property;
		struct char_class *class;
	};
};

/* Finds a value by a key of bytes, which must live as long as the compiler. */
struct table {
	struct table_entry {
		const void *key;
		uint32_t size, hash;
		union {
			uint32_t number;
			struct name *name;
		};
	} * entries;
	uint32_t count, capacity;
};

/* A disjunction whose end has not been reached. */
struct open_disjunction {
	const struct open_disjunction *outer;
	uint32_t start, alternative_start;
};

struct compiler {
	void *opaque;
	enum regexp_status status;
	const char *reason;

	/* Memory that lasts until the end. */
	struct arena_block *blocks;
	char *free_space;
	size_t free_size;

	/* Parsing. */
	struct regexp_text source;
	uint32_t position;
	unsigned flags; /* as the enclosing modifiers leave them */
	bool is_unicode, has_sets;
	uint32_t *free_chars; /* room for every character that is left in the source */
	uint32_t group_count;
	uint32_t total_groups; /* 0 until the source has been scanned for them */
	bool has_names, has_references;
	uint32_t undefined_names;
	struct table names;
	DynBuf named_groups;
	struct property *properties;
	const struct open_disjunction *disjunction;

	/* Lowering and emitting. */
	enum encoding encoding;
	CharRange latin1_folds, all_folds;
	struct table byte_sets, point_lists;
	DynBuf code, data, tables;
	uint32_t slot_count;
	uint32_t look_depth;
};

/* What lowering learns of a node. */
struct summary {
	struct byte_set first; /* a guard for the first character that it consumes */
	uint32_t max_length;
	bool may_be_empty;
	bool reaches_end; /* it matches only up to the text's end */
};

/* compiler.c */
static void *fail(struct compiler *c, enum regexp_status status);
static void *syntax_error(struct compiler *c, const char *reason);
static bool may_recurse(struct compiler *c);
static void *allocate(struct compiler *c, size_t size);
static void *duplicate(struct compiler *c, const void *bytes, size_t size);
static bool append(struct compiler *c, DynBuf *buffer, const void *bytes, size_t size);
static struct regexp_node *new_node(struct compiler *c, enum node_kind kind,
				    struct regexp_node *child);
static struct table_entry *table_find(struct compiler *c, struct table *table, const void *key,
				      uint32_t size);

/* parse.c, parse_class.c and parse_escape.c */
static struct regexp_node *parse_pattern(struct compiler *c);
static bool source_has_names(struct compiler *c);
static struct regexp_node *parse_class(struct compiler *c);
static bool at_class_escape(const struct compiler *c);
static struct regexp_node *parse_class_escape(struct compiler *c);
static int parse_character(struct compiler *c, bool in_class);
static struct name *parse_name(struct compiler *c);

/* classes.c */
static int load_property(struct property *property, CharRange *chars);
static struct regexp_node *lower_class(struct compiler *c, struct regexp_node *node);

/* lower.c and emit.c */
static bool lower(struct compiler *c, struct regexp_node *node, bool is_backward,
		  struct summary *summary);
static struct regexp_program *emit_program(struct compiler *c, struct regexp_node *root,
					   const struct summary *summary);

/* The unit of the source that is @ahead of the position. */
static inline int peek_source(const struct compiler *c, uint32_t ahead)
{
	uint32_t index = c->position + ahead;

	if (index >= c->source.length)
		return END_OF_SOURCE;
	return c->source.is_wide ? ((const uint16_t *)c->source.units)[index] :
				   ((const uint8_t *)c->source.units)[index];
}

static inline bool accept_unit(struct compiler *c, int unit)
{
	if (peek_source(c, 0) != unit)
		return false;
	c->position++;
	return true;
}

static inline bool accept_pair(struct compiler *c, int first, int second)
{
	if (peek_source(c, 0) != first || peek_source(c, 1) != second)
		return false;
	c->position += 2;
	return true;
}

static inline bool is_one_of(int unit, const char *choices)
{
	while (*choices && *choices != unit)
		choices++;
	return *choices;
}

static inline bool is_decimal(int unit)
{
	return unit >= '0' && unit <= '9';
}

static inline bool is_ascii_letter(int unit)
{
	return (unit | 0x20) >= 'a' && (unit | 0x20) <= 'z';
}

/* Whether a node that is not yet lowered always matches exactly one character. */
static inline bool is_one_character(const struct regexp_node *node)
{
	if (node->kind == NODE_TEXT)
		return node->length == 1;
	return node->kind > NODE_TEXT && node->kind <= NODE_SUBTRACTION && !node->may_have_strings;
}

#define ALL_BYTES ((struct byte_set){ { ~0ull, ~0ull, ~0ull, ~0ull } })

static inline void add_byte(struct byte_set *set, unsigned byte)
{
	set->bits[byte / 64] |= 1ull << byte % 64;
}

static inline void add_bytes(struct byte_set *set, const struct byte_set *more)
{
	for (int i = 0; i < 4; i++)
		set->bits[i] |= more->bits[i];
}

static inline void keep_bytes(struct byte_set *set, const struct byte_set *kept)
{
	for (int i = 0; i < 4; i++)
		set->bits[i] &= kept->bits[i];
}

static inline bool bytes_overlap(const struct byte_set *a, const struct byte_set *b)
{
	return (a->bits[0] & b->bits[0]) | (a->bits[1] & b->bits[1]) | (a->bits[2] & b->bits[2]) |
	       (a->bits[3] & b->bits[3]);
}

static inline struct byte_set other_bytes(const struct byte_set *set)
{
	return (struct byte_set){ { ~set->bits[0], ~set->bits[1], ~set->bits[2], ~set->bits[3] } };
}

static inline struct byte_set class_guard(const struct char_class *class)
{
	struct byte_set guard = class->bytes;

	if (class->others)
		add_byte(&guard, GUARD_HIGH);
	return guard;
}

static inline struct byte_set unit_guard(uint32_t test)
{
	uint32_t unit = test >> 16, ignored = test >> 8 & 0xff;
	struct byte_set guard = { 0 };

	add_byte(&guard, min_uint32(unit, GUARD_HIGH));
	add_byte(&guard, min_uint32(unit & ~ignored, GUARD_HIGH));
	return guard;
}

/* How many of the sorted @points are at or below @value. If that is odd, their set has it. */
static inline uint32_t count_points(const uint32_t *points, uint32_t count, uint32_t value)
{
	uint32_t low = 0;

	while (low < count) {
		uint32_t middle = (low + count) / 2;

		if (points[middle] <= value)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

#endif
