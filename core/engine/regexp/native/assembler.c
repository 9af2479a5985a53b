/* Joins jumps to their targets, and gathers the data that the code reads. */
#include "engine/regexp/native/translator.h"

#define MAX_IMMEDIATE 0xffff
#define TABLE_SIZE (256 * sizeof(uint32_t))

_Static_assert(sizeof(((struct translator *)0)->spare) <= 128,
	       "more than sljit_alloc_memory() gives");

/* The memory is cleared, and lasts as long as sljit's compiler. */
static void *allocate_small(struct translator *t, size_t size)
{
	return memset(sljit_alloc_memory(t->compiler, size) ?: &t->spare, 0, size);
}

static bool extend(struct translator *t, DynBuf *buffer, const void *bytes, size_t size)
{
	if (!dbuf_put(buffer, bytes, size))
		return true;
	sljit_set_compiler_memory_error(t->compiler);
	return false;
}

static struct target *new_target(struct translator *t)
{
	return allocate_small(t, sizeof(struct target));
}

static void place(struct translator *t, struct target *target)
{
	struct sljit_label *label = sljit_emit_label(t->compiler);

	t->is_loaded = false;
	if (!label)
		return;
	target->label = label;
	for (struct waiting_jump *each = target->waiting; each; each = each->next)
		sljit_set_label(each->jump, label);
}

static void aim(struct translator *t, struct sljit_jump *jump, struct target *target)
{
	struct waiting_jump *waiting;

	if (!jump)
		return;
	if (target->label) {
		sljit_set_label(jump, target->label);
		return;
	}
	waiting = sljit_alloc_memory(t->compiler, sizeof(*waiting));
	if (!waiting)
		return;
	*waiting = (struct waiting_jump){ target->waiting, jump };
	target->waiting = waiting;
}

/* Addresses count from 1, since an entry of the stack with a lower one is no choice. */
static uint32_t address_of(struct translator *t, struct target *target)
{
	if (!target->address && extend(t, &t->addresses, (void *)&target, sizeof(void *)))
		target->address = t->addresses.size / sizeof(void *);
	return target->address;
}

static struct detour *new_detour(struct translator *t, int kind)
{
	struct detour *detour = allocate_small(t, sizeof(*detour));

	detour->kind = kind;
	detour->next = t->detours;
	t->detours = detour;
	return detour;
}

/* Returns their offset from R_DATA. The constants grow downwards, so the buffer has them reversed. */
static sljit_sw add_constants(struct translator *t, const uint64_t *cells, size_t count)
{
	while (count--)
		extend(t, &t->constants, &cells[count], sizeof(*cells));
	return -(sljit_sw)t->constants.size;
}

/* For any number that the pattern's author chose. */
static struct operand constant(struct translator *t, uint64_t value)
{
	return value <= MAX_IMMEDIATE ? NUMBER(value) : AT(R_DATA, add_constants(t, &value, 1));
}

/* A table has 32 bits for each byte. Returns its entries, which the next table may move, or NULL. */
static uint32_t *add_table(struct translator *t, uint32_t *number)
{
	static const uint8_t empty[TABLE_SIZE];

	*number = t->tables.size / TABLE_SIZE;
	if (!extend(t, &t->tables, empty, TABLE_SIZE))
		return NULL;
	return (uint32_t *)(t->tables.buf + t->tables.size - TABLE_SIZE);
}

/* May use R_A. */
static struct operand table_entry_for_char(struct translator *t, uint32_t table)
{
	if (!table)
		return INDEXED(R_DATA, R_CHAR, 2);
	compute(t, SLJIT_ADD, R_A, R_CHAR, NUMBER(256 * table));
	return INDEXED(R_DATA, R_A, 2);
}

/* Until regexp_link(), the cell of each address holds its label. */
static struct regexp_native *collect_data(struct translator *t, void *rt)
{
	size_t size = t->constants.size + t->tables.size + t->addresses.size;
	size_t constants = t->constants.size / sizeof(uint64_t);
	struct target *const *targets = (struct target **)t->addresses.buf;
	struct regexp_native *native;

	if (sljit_get_compiler_error(t->compiler))
		return NULL;
	native = js_backend_realloc(rt, NULL, sizeof(*native) + size);
	if (!native)
		return NULL;
	*native = (struct regexp_native){
		.data = native->cells + constants,
		.size = sizeof(*native) + size,
		.first_address = constants + t->tables.size / sizeof(uint64_t),
		.cell_count = size / sizeof(uint64_t),
	};
	for (size_t i = 0; i < constants; i++)
		native->cells[constants - 1 - i] = ((uint64_t *)t->constants.buf)[i];
	if (t->tables.size)
		memcpy(native->cells + constants, t->tables.buf, t->tables.size);
	for (uint32_t i = native->first_address; i < native->cell_count; i++)
		native->cells[i] = (uintptr_t)(*targets++)->label;
	return native;
}

void regexp_link(struct regexp_native *native, struct sljit_compiler *compiler, void *code)
{
	native->code = code;
	native->size += sljit_get_generated_code_size(compiler);
	for (uint32_t i = native->first_address; i < native->cell_count; i++)
		native->cells[i] = sljit_get_label_addr((struct sljit_label *)native->cells[i]);
}
