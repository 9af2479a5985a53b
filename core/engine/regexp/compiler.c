/* The pattern compiler's entry points, and the memory and tables that its passes share. */
#include "engine/regexp/tree.h"

#define ARENA_BLOCK_SIZE 8192

struct arena_block {
	struct arena_block *next;
	char space[];
};

static void *fail(struct compiler *c, enum regexp_status status)
{
	if (!c->status)
		c->status = status;
	return NULL;
}

static void *syntax_error(struct compiler *c, const char *reason)
{
	if (!c->status)
		c->reason = reason;
	return fail(c, REGEXP_BAD_SYNTAX);
}

static bool may_recurse(struct compiler *c)
{
	if (lre_check_stack_overflow(c->opaque, 0))
		fail(c, REGEXP_TOO_DEEP);
	return !c->status;
}

/* The memory is not cleared, and lasts as long as the compiler. */
static void *allocate(struct compiler *c, size_t size)
{
	size = (size + 7) & ~(size_t)7;
	if (size > c->free_size) {
		size_t block_size = size > ARENA_BLOCK_SIZE / 4 ? size : ARENA_BLOCK_SIZE - 64;
		struct arena_block *block =
			lre_realloc(c->opaque, NULL, sizeof(*block) + block_size);

		if (!block)
			return fail(c, REGEXP_NO_MEMORY);
		block->next = c->blocks;
		c->blocks = block;
		if (block_size == size)
			return block->space;
		c->free_space = block->space;
		c->free_size = block_size;
	}
	c->free_size -= size;
	return c->free_space + c->free_size;
}

static void *duplicate(struct compiler *c, const void *bytes, size_t size)
{
	void *copy = allocate(c, size);

	return copy && size ? memcpy(copy, bytes, size) : copy;
}

static bool append(struct compiler *c, DynBuf *buffer, const void *bytes, size_t size)
{
	/* Offsets and addresses must fit in 31 bits. */
	if (buffer->size + size > INT32_MAX / 4 || dbuf_put(buffer, bytes, size))
		return fail(c, REGEXP_NO_MEMORY);
	return true;
}

static struct regexp_node *new_node(struct compiler *c, enum node_kind kind,
				    struct regexp_node *child)
{
	struct regexp_node *node = allocate(c, sizeof(*node));

	if (node)
		*node = (struct regexp_node){ .kind = kind,
					      .child = child,
					      .ignores_case = c->flags & REGEXP_IGNORE_CASE };
	return node;
}

static uint32_t hash_key(const char *key, uint32_t size)
{
	uint64_t hash = size;
	uint32_t i = 0;

	for (; i + 8 <= size; i += 8) {
		hash = (hash ^ get_u64((const uint8_t *)key + i)) * 0x9e3779b97f4a7c15;
		hash ^= hash >> 32;
	}
	for (; i < size; i++)
		hash = hash * 263 + (uint8_t)key[i];
	return hash * 0x9e3779b97f4a7c15 >> 32;
}

static struct table_entry *table_probe(const struct table *table, const void *key, uint32_t size,
				       uint32_t hash)
{
	for (uint32_t i = hash;; i++) {
		struct table_entry *entry = &table->entries[i & (table->capacity - 1)];

		if (!entry->key ||
		    (entry->hash == hash && entry->size == size && !memcmp(entry->key, key, size)))
			return entry;
	}
}

static bool table_grow(struct compiler *c, struct table *table)
{
	struct table old = *table;
	uint32_t capacity = old.capacity ? 2 * old.capacity : 8;
	struct table_entry *entries = allocate(c, capacity * sizeof(*entries));

	if (!entries)
		return false;
	table->entries = memset(entries, 0, capacity * sizeof(*entries));
	table->capacity = capacity;
	for (uint32_t i = 0; i < old.capacity; i++) {
		const struct table_entry *entry = &old.entries[i];

		if (entry->key)
			*table_probe(table, entry->key, entry->size, entry->hash) = *entry;
	}
	return true;
}

/* A new entry has a copy of the key, and zero for its value. */
static struct table_entry *table_find(struct compiler *c, struct table *table, const void *key,
				      uint32_t size)
{
	uint32_t hash = hash_key(key, size);
	struct table_entry *entry;

	if (4 * table->count >= 3 * table->capacity && !table_grow(c, table))
		return NULL;
	entry = table_probe(table, key, size, hash);
	if (entry->key)
		return entry;
	entry->key = duplicate(c, key, size);
	entry->size = size;
	entry->hash = hash;
	table->count++;
	return entry->key ? entry : NULL;
}

/* Enough for a short pattern to be checked without a call of the allocator. */
struct first_block {
	uint64_t space[192];
};

static void compiler_init(struct compiler *c, struct first_block *block, struct regexp_text source,
			  unsigned flags, void *opaque)
{
	*c = (struct compiler){
		.opaque = opaque,
		.free_space = (char *)block->space,
		.free_size = sizeof(block->space),
		.source = source,
		.flags = flags,
		.is_unicode = flags & REGEXP_EITHER_UNICODE,
		.has_sets = flags & REGEXP_UNICODE_SETS,
		.group_count = 1,
	};
	dbuf_init2(&c->named_groups, opaque, lre_realloc);
}

static void free_buffer(DynBuf *buffer)
{
	if (buffer->buf)
		dbuf_free(buffer);
}

static void free_chars(CharRange *chars)
{
	if (chars->points)
		cr_free(chars);
}

static enum regexp_status compiler_finish(struct compiler *c)
{
	for (struct property *property = c->properties; property; property = property->next)
		free_chars(&property->chars);
	free_buffer(&c->named_groups);
	while (c->blocks) {
		struct arena_block *block = c->blocks;

		c->blocks = block->next;
		lre_realloc(c->opaque, block, 0);
	}
	return c->status;
}

enum regexp_status regexp_check(struct regexp_text source, unsigned flags, const char **reason,
				void *opaque)
{
	struct first_block block;
	struct compiler c;

	compiler_init(&c, &block, source, flags, opaque);
	parse_pattern(&c);
	*reason = c.reason;
	return compiler_finish(&c);
}

enum regexp_status regexp_compile(struct regexp_text source, unsigned flags, bool for_wide,
				  struct regexp_program **program, void *opaque)
{
	static const uint32_t no_points = 0;
	struct first_block block;
	struct summary summary;
	struct compiler c;
	struct regexp_node *root;

	compiler_init(&c, &block, source, flags, opaque);
	c.encoding = !for_wide ? LATIN1 : c.is_unicode ? CODE_POINTS : CODE_UNITS;
	cr_init(&c.latin1_folds, opaque, lre_realloc);
	cr_init(&c.all_folds, opaque, lre_realloc);
	dbuf_init2(&c.code, opaque, lre_realloc);
	dbuf_init2(&c.data, opaque, lre_realloc);
	dbuf_init2(&c.tables, opaque, lre_realloc);

	*program = NULL;
	root = parse_pattern(&c);
	if (root && append(&c, &c.data, &no_points, sizeof(no_points)) &&
	    lower(&c, root, false, &summary))
		*program = emit_program(&c, root, &summary);

	free_chars(&c.latin1_folds);
	free_chars(&c.all_folds);
	free_buffer(&c.code);
	free_buffer(&c.data);
	free_buffer(&c.tables);
	return compiler_finish(&c);
}

struct regexp_text regexp_group_name(const struct regexp_program *program, uint32_t group)
{
	const uint32_t *data = program->words + program->code_length;
	const struct group_name *name = (const struct group_name *)(data + program->names) + group;

	if (!program->names)
		return (struct regexp_text){ 0 };
	return (struct regexp_text){ data + name->units, name->length, true };
}
