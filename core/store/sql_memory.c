/* SQLite's allocator, which charges each block to the vault whose connection asks for it. */
#include <stdlib.h>

#include "store/internal.h"
#include "store/sql_guard.h"

/* What SQLite allocates for the whole process has no @vault. */
struct sql_block {
	struct vault *vault;
	size_t size;
};

static struct sql_block *block_of(void *data)
{
	return (struct sql_block *)data - 1;
}

static void refund(struct vault *vault, size_t size)
{
	if (vault)
		store_add_to(&vault->sql_memory, -size);
}

static void *resize(void *data, int wanted)
{
	struct sql_block *block = data ? block_of(data) : NULL;
	struct vault *vault = block	      ? block->vault :
			      connection_self ? connection_self->vault :
						NULL;
	size_t size = sizeof(*block) + wanted, before = block ? block->size : 0;
	size_t more = size - min(before, size);

	if (more && !sql_may_allocate(size))
		return NULL;
	if (vault && more && !vault_take_memory(vault, &vault->sql_memory, more))
		return NULL;
	block = realloc(block, size);
	if (!block) {
		refund(vault, more);
		return NULL;
	}
	if (before > size)
		refund(vault, before - size);
	*block = (struct sql_block){ vault, size };
	return block + 1;
}

static void *allocate(int size)
{
	return resize(NULL, size);
}

static void release(void *data)
{
	refund(block_of(data)->vault, block_of(data)->size);
	free(block_of(data));
}

static int size_of(void *data)
{
	return (int)(block_of(data)->size - sizeof(struct sql_block));
}

static int round_up(int size)
{
	return (size + 7) & ~7;
}

static int start(void *unused)
{
	return SQLITE_OK;
}

int sql_memory_register(void)
{
	static const sqlite3_mem_methods methods = {
		allocate, release, resize, size_of, round_up, start, NULL, NULL,
	};

	/* Its statistics take a lock for each block, and its cache would begin with 20 pages. */
	return sqlite3_config(SQLITE_CONFIG_MALLOC, &methods)		   ?:
		       sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0)	   ?:
		       sqlite3_config(SQLITE_CONFIG_PAGECACHE, NULL, 0, 0) ?:
		       sqlite3_config(SQLITE_CONFIG_LOOKASIDE, 0, 0)	   ?:
		       sqlite3_config(SQLITE_CONFIG_URI, 0);
}
