/*
 * Works out which characters and strings a class has.
 *
 * Where case is ignored, a class is given every case of its members here, so that the matcher
 * never folds. A program for Latin-1 needs to be right only about the first 256 characters.
 */
#include "engine/regexp/tree.h"

#define LONG_S 0x17f
#define KELVIN_SIGN 0x212a
#define ANGSTROM_SIGN 0x212b

/* All the characters beyond Latin-1 that are a case of one within it. */
static const uint16_t latin1_relatives[] = {
	0x178, LONG_S, 0x39c, 0x3bc, 0x1e9e, KELVIN_SIGN, ANGSTROM_SIGN,
};

struct members {
	struct compiler *compiler;
	CharRange chars;    /* while they are gathered, neither sorted nor disjoint */
	CharRange unfolded; /* characters whose other cases are yet to be added */
	DynBuf strings;	    /* pointers to text nodes whose length is not 1 */
};

static bool find_members(struct members *m, const struct regexp_node *node);

static void members_init(struct members *m, struct compiler *c)
{
	m->compiler = c;
	cr_init(&m->chars, c->opaque, lre_realloc);
	cr_init(&m->unfolded, c->opaque, lre_realloc);
	dbuf_init2(&m->strings, c->opaque, lre_realloc);
}

static void members_free(struct members *m)
{
	cr_free(&m->chars);
	cr_free(&m->unfolded);
	dbuf_free(&m->strings);
}

/* Turns what a function of libunicode returns into our convention. */
static bool succeeded(struct compiler *c, int error)
{
	return !error || fail(c, REGEXP_NO_MEMORY);
}

static bool add_range(struct compiler *c, CharRange *chars, uint32_t min, uint32_t max)
{
	return succeeded(c, cr_add_interval(chars, min, max + 1));
}

static bool add_ranges(struct compiler *c, CharRange *chars, const CharRange *more)
{
	for (int i = 0; i < more->len; i += 2) {
		if (!add_range(c, chars, more->points[i], more->points[i + 1] - 1))
			return false;
	}
	return true;
}

/* Where the ranges from @start stop rising. Indexes count points. */
static int end_of_run(const uint32_t *points, int start, int count)
{
	while (start + 2 < count && points[start] <= points[start + 2])
		start += 2;
	return min_int(start + 2, count);
}

/* Merges each two neighbouring runs, which suits a union of a few long, sorted lists. */
static void merge_runs(uint32_t *to, const uint32_t *from, int count)
{
	for (int i = 0, end; i < count; i = end) {
		int middle = end_of_run(from, i, count), j = middle;

		for (end = end_of_run(from, middle, count); i < middle || j < end; to += 2) {
			int *next = j == end || (i < middle && from[i] <= from[j]) ? &i : &j;

			to[0] = from[(*next)++];
			to[1] = from[(*next)++];
		}
	}
}

/* Also joins those that touch or overlap. All the slow work on classes comes by here, so it polls. */
static bool sort_ranges(struct compiler *c, CharRange *chars)
{
	uint32_t *points = chars->points;
	int count = chars->len, kept = 0;

	if (lre_check_timeout(c->opaque))
		return fail(c, REGEXP_INTERRUPTED);
	if (end_of_run(points, 0, count) < count) {
		if (!succeeded(c, cr_realloc(chars, 2 * count)))
			return false;
		points = chars->points;
		do {
			uint32_t *other = points == chars->points ? points + count : chars->points;

			merge_runs(other, points, count);
			points = other;
		} while (end_of_run(points, 0, count) < count);
	}
	for (int i = 0; i < count; i += 2) {
		if (kept && points[i] <= chars->points[kept - 1]) {
			chars->points[kept - 1] =
				max_uint32(chars->points[kept - 1], points[i + 1]);
		} else {
			chars->points[kept++] = points[i];
			chars->points[kept++] = points[i + 1];
		}
	}
	chars->len = kept;
	return true;
}

static bool list_latin1_folds(struct compiler *c)
{
	for (uint32_t i = 'A'; i < 256 + countof(latin1_relatives); i++) {
		uint32_t character = i < 256 ? i : latin1_relatives[i - 256];
		uint32_t folded = lre_canonicalize(character, c->is_unicode);

		if (folded != character &&
		    !succeeded(c, cr_add_interval(&c->latin1_folds, character, folded)))
			return false;
	}
	return true;
}

/* Pairs of a character and the different one that it folds to: all that matter to @chars. */
static const CharRange *find_folds(struct compiler *c, const CharRange *chars)
{
	if (c->encoding == LATIN1 || chars->points[chars->len - 1] <= 256)
		return c->latin1_folds.len || list_latin1_folds(c) ? &c->latin1_folds : NULL;
	if (!c->all_folds.len && !succeeded(c, lre_list_folds(&c->all_folds, c->is_unicode)))
		return NULL;
	return &c->all_folds;
}

/* For each pair whose member at @side is among the sorted @chars, adds the other member. */
static bool add_partners(struct compiler *c, CharRange *chars, const CharRange *folds, int side)
{
	uint32_t count = chars->len, low = chars->points[0], high = chars->points[count - 1];

	for (int i = 0; i < folds->len; i += 2) {
		uint32_t known = folds->points[i + side], partner = folds->points[i + !side];

		if (known < low || known >= high ||
		    !(count_points(chars->points, count, known) & 1) ||
		    count_points(chars->points, count, partner) & 1)
			continue;
		if ((uint32_t)chars->len > count && chars->points[chars->len - 1] == partner)
			chars->points[chars->len - 1]++;
		else if (!add_range(c, chars, partner, partner))
			return false;
	}
	return sort_ranges(c, chars);
}

static bool add_other_cases(struct compiler *c, CharRange *chars)
{
	const CharRange *folds;

	if (!chars->len)
		return true;
	folds = sort_ranges(c, chars) ? find_folds(c, chars) : NULL;
	return folds && add_partners(c, chars, folds, 0) && add_partners(c, chars, folds, 1);
}

static bool add_text(struct members *m, const uint32_t *chars, uint32_t length, bool ignores_case)
{
	struct compiler *c = m->compiler;
	struct regexp_node *text;

	if (length == 1)
		return add_range(c, ignores_case ? &m->unfolded : &m->chars, *chars, *chars);
	text = new_node(c, NODE_TEXT, NULL);
	if (!text)
		return false;
	text->ignores_case = ignores_case;
	text->length = length;
	text->chars = duplicate(c, chars, length * sizeof(*chars));
	if (!text->chars)
		return false;
	for (uint32_t i = 0; ignores_case && i < length; i++)
		text->chars[i] = lre_canonicalize(chars[i], true);
	return append(c, &m->strings, &text, sizeof(text));
}

/* The longest come first, which is the order in which they must be tried. */
static int compare_strings(const void *a, const void *b, void *opaque)
{
	const struct regexp_node *first = *(struct regexp_node *const *)a,
				 *second = *(struct regexp_node *const *)b;

	if (first->length != second->length)
		return first->length > second->length ? -1 : 1;
	return memcmp(first->chars, second->chars, first->length * sizeof(*first->chars));
}

static size_t count_strings(const struct members *m)
{
	return m->strings.size / sizeof(struct regexp_node *);
}

/* Keeps the strings that @other has, or those that it lacks. Both lists are sorted. */
static void filter_strings(struct members *m, const struct members *other, bool keeps_shared)
{
	struct regexp_node **ours = (void *)m->strings.buf, **theirs = (void *)other->strings.buf;
	size_t kept = 0, j = 0;

	for (size_t i = 0; i < count_strings(m); i++) {
		int order = 1;

		while (j < count_strings(other) &&
		       (order = compare_strings(&ours[i], &theirs[j], NULL)) > 0)
			j++;
		if (!order == keeps_shared)
			ours[kept++] = ours[i];
	}
	m->strings.size = kept * sizeof(*ours);
}

static void skip_sequence(void *opaque, const uint32_t *chars, int length)
{
}

/* Returns 0, or -1 for want of memory, or -2 if there is no such property. */
static int load_property(struct property *property, CharRange *chars)
{
	switch (property->kind) {
	case CATEGORY:
		return unicode_general_category(chars, property->name);
	case BINARY_PROPERTY:
		return unicode_prop(chars, property->name);
	case STRING_PROPERTY:
		return unicode_sequence_prop(property->name, skip_sequence, NULL, chars);
	default:
		return unicode_script(chars, property->name, property->kind == SCRIPT_EXTENSIONS);
	}
}

struct sequence_sink {
	struct members *members;
	bool ignores_case;
};

static void add_sequence(void *opaque, const uint32_t *chars, int length)
{
	const struct sequence_sink *sink = opaque;

	add_text(sink->members, chars, length, sink->ignores_case);
}

static bool add_string_property(struct members *m, const struct regexp_node *node)
{
	struct sequence_sink sink = { m, node->ignores_case };
	struct compiler *c = m->compiler;
	CharRange scratch;

	cr_init(&scratch, c->opaque, lre_realloc);
	succeeded(c, unicode_sequence_prop(node->property->name, add_sequence, &sink, &scratch));
	cr_free(&scratch);
	return !c->status;
}

static bool add_property(struct members *m, const struct regexp_node *node)
{
	CharRange *chars = &node->property->chars;
	struct compiler *c = m->compiler;

	if (node->property->kind == STRING_PROPERTY)
		return add_string_property(m, node);
	if (c->encoding == LATIN1 && node->property->kind == CATEGORY) {
		uint32_t limit = node->ignores_case ? ANGSTROM_SIGN : 255;

		if (chars->limit != limit)
			chars->len = 0;
		chars->limit = limit;
	}
	if (!chars->len && !succeeded(c, load_property(node->property, chars)))
		return false;
	return add_ranges(c, node->ignores_case ? &m->unfolded : &m->chars, chars);
}

static bool add_escape(struct members *m, const struct regexp_node *node)
{
	static const struct {
		char letter;
		uint16_t min, max;
	} ranges[] = {
		{ 'd', '0', '9' },	 { 'w', '0', '9' },	  { 'w', 'A', 'Z' },
		{ 'w', '_', '_' },	 { 'w', 'a', 'z' },	  { 'n', '\n', '\n' },
		{ 'n', '\r', '\r' },	 { 'n', 0x2028, 0x2029 }, { 's', '\t', '\r' },
		{ 's', ' ', ' ' },	 { 's', 0xa0, 0xa0 },	  { 's', 0x1680, 0x1680 },
		{ 's', 0x2000, 0x200a }, { 's', 0x2028, 0x2029 }, { 's', 0x202f, 0x202f },
		{ 's', 0x205f, 0x205f }, { 's', 0x3000, 0x3000 }, { 's', 0xfeff, 0xfeff },
	};
	struct compiler *c = m->compiler;

	for (size_t i = 0; i < countof(ranges); i++) {
		if (ranges[i].letter == node->letter &&
		    !add_range(c, &m->chars, ranges[i].min, ranges[i].max))
			return false;
	}
	if (node->letter != 'w' || !node->ignores_case || !c->is_unicode)
		return true;
	return add_range(c, &m->chars, LONG_S, LONG_S) &&
	       add_range(c, &m->chars, KELVIN_SIGN, KELVIN_SIGN);
}

static bool add_members(struct members *m, const struct regexp_node *node);

/* Adds what the node has before it is negated. It is no intersection or subtraction. */
static bool add_contents(struct members *m, const struct regexp_node *node)
{
	switch (node->kind) {
	case NODE_TEXT:
		return add_text(m, node->chars, node->length, node->ignores_case);
	case NODE_RANGE:
		return add_range(m->compiler, node->ignores_case ? &m->unfolded : &m->chars,
				 node->min, node->max);
	case NODE_ESCAPE:
		return add_escape(m, node);
	case NODE_PROPERTY:
		return add_property(m, node);
	default:
		if (!may_recurse(m->compiler))
			return false;
		for (const struct regexp_node *child = node->child; child; child = child->next) {
			if (!add_members(m, child))
				return false;
		}
		return true;
	}
}

static bool add_members(struct members *m, const struct regexp_node *node)
{
	struct compiler *c = m->compiler;
	struct members own;

	if (!node->is_negated && node->kind <= NODE_UNION)
		return add_contents(m, node);
	members_init(&own, c);
	if (find_members(&own, node) && add_ranges(c, &m->chars, &own.chars))
		append(c, &m->strings, own.strings.buf, own.strings.size);
	members_free(&own);
	return !c->status;
}

static bool find_operation_members(struct members *m, const struct regexp_node *node)
{
	bool intersects = node->kind == NODE_INTERSECTION;
	struct compiler *c = m->compiler;

	if (!may_recurse(c) || !find_members(m, node->child))
		return false;
	for (node = node->child->next; node && !c->status; node = node->next) {
		struct members other;

		members_init(&other, c);
		if (find_members(&other, node)) {
			succeeded(c, cr_op1(&m->chars, other.chars.points, other.chars.len,
					    intersects ? CR_OP_INTER : CR_OP_SUB));
			filter_strings(m, &other, intersects);
		}
		members_free(&other);
	}
	return !c->status;
}

/* Fills @m, which is empty, and leaves it sorted and with nothing to fold. */
static bool find_members(struct members *m, const struct regexp_node *node)
{
	struct compiler *c = m->compiler;
	bool is_negated = node->is_negated;

	if (node->kind > NODE_UNION)
		return find_operation_members(m, node) &&
		       (!is_negated || succeeded(c, cr_invert(&m->chars)));
	if (!add_contents(m, node))
		return false;
	/* Without the v flag, \P is negated before it is folded. */
	if (is_negated && node->kind == NODE_PROPERTY && node->ignores_case && !c->has_sets) {
		if (!succeeded(c, cr_invert(&m->unfolded)))
			return false;
		is_negated = false;
	}
	if (!add_other_cases(c, &m->unfolded) || !add_ranges(c, &m->chars, &m->unfolded) ||
	    !sort_ranges(c, &m->chars))
		return false;
	if (m->strings.size)
		rqsort(m->strings.buf, count_strings(m), sizeof(struct regexp_node *),
		       compare_strings, NULL);
	return !is_negated || succeeded(c, cr_invert(&m->chars));
}

/* Puts the points that matter above 255 in the program's data, unless an equal list is there. */
static uint32_t store_others(struct compiler *c, CharRange *chars)
{
	uint32_t last = c->encoding == CODE_POINTS ? 0x10ffff : 0xffff;
	uint32_t start = count_points(chars->points, chars->len, 256);
	uint32_t count = count_points(chars->points, chars->len, last) - (start & ~1u);
	struct table_entry *entry;
	uint32_t *points;

	if (!count)
		return 0;
	points = chars->points + (start & ~1u);
	points[0] = max_uint32(points[0], 256);
	entry = table_find(c, &c->point_lists, points, count * sizeof(*points));
	if (!entry)
		return 0;
	if (!entry->number) {
		entry->number = c->data.size / sizeof(uint32_t);
		append(c, &c->data, &count, sizeof(count));
		append(c, &c->data, points, count * sizeof(*points));
	}
	return entry->number;
}

static struct regexp_node *new_class(struct compiler *c, CharRange *chars)
{
	struct regexp_node *node = new_node(c, NODE_CLASS, NULL);
	struct char_class class = { 0 };

	/* Each point flips every bit from its own upwards. */
	for (int i = 0; i < chars->len && chars->points[i] < 256; i++) {
		uint32_t word = chars->points[i] / 64;

		class.bytes.bits[word] ^= ~0ull << chars->points[i] % 64;
		while (++word < 4)
			class.bytes.bits[word] ^= ~0ull;
	}
	if (c->encoding != LATIN1)
		class.others = store_others(c, chars);
	if (node)
		node->class = duplicate(c, &class, sizeof(class));
	return c->status ? NULL : node;
}

/* The alternatives are the strings, longest first, with the single characters in their place. */
static struct regexp_node *add_string_alternatives(struct members *m, struct regexp_node *class)
{
	struct regexp_node **strings = (void *)m->strings.buf, *last = NULL;

	for (size_t i = 0; i < count_strings(m); i++) {
		if (i && !compare_strings(&strings[i - 1], &strings[i], NULL))
			continue;
		if (!strings[i]->length) {
			class->next = last;
			strings[i]->next = class;
			return new_node(m->compiler, NODE_DISJUNCTION, strings[i]);
		}
		strings[i]->next = last;
		last = strings[i];
	}
	class->next = last;
	return new_node(m->compiler, NODE_DISJUNCTION, class);
}

/* Returns a NODE_CLASS, or a disjunction of one and of texts. */
static struct regexp_node *lower_class(struct compiler *c, struct regexp_node *node)
{
	struct regexp_node *class = NULL;
	struct members m;

	members_init(&m, c);
	if (find_members(&m, node))
		class = new_class(c, &m.chars);
	if (class && m.strings.size)
		class = add_string_alternatives(&m, class);
	members_free(&m);
	return class;
}
