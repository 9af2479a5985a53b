#include <errno.h>
#include <malloc.h>
#include <weft/buf.h>

#include "lib/compiler.h"
#include "lib/handle.h"
#include "test.h"

static int refusals;
static struct weft_resource *released[4];
static int release_count;

static void count_refusal(struct weft_ledger *ledger)
{
	refusals++;
}

static void note_release(struct weft_resource *resource)
{
	released[release_count++] = resource;
}

static void limit_refuses_and_keeps_what_was_there(void **state)
{
	struct weft_ledger ledger;
	char *block;

	weft_ledger_init(&ledger, NULL, 4096);
	ledger.exceeded = count_refusal;
	block = weft_ledger_zalloc(&ledger, 1000);
	block[999] = 'x';
	assert_null(weft_ledger_realloc(&ledger, block, 5000));
	assert_null(weft_ledger_alloc(&ledger, SIZE_MAX));
	assert_int_equal(weft_ledger_charge(&ledger, 4000), -ENOMEM);
	assert_int_equal(refusals, 3);
	block = weft_ledger_realloc(&ledger, block, 2000);
	assert_int_equal(block[999], 'x');
	weft_ledger_free(&ledger, block);
	assert_int_equal(ledger.used, 0);
}

static void release_takes_resources_newest_first_and_child_ledgers(void **state)
{
	struct weft_resource first, disowned, in_child;
	struct weft_ledger parent, child;

	weft_ledger_init(&parent, NULL, 8192);
	weft_ledger_own(&parent, &first, note_release);
	weft_ledger_own(&parent, &disowned, note_release);
	weft_ledger_disown(&disowned);
	weft_ledger_init(&child, &parent, SIZE_MAX);
	weft_ledger_own(&child, &in_child, note_release);
	assert_non_null(weft_ledger_alloc(&child, 5000));
	assert_null(weft_ledger_alloc(&child, 5000));
	assert_int_equal(parent.used, child.used);

	weft_ledger_release(&parent);
	assert_int_equal(release_count, 2);
	assert_ptr_equal(released[0], &in_child);
	assert_ptr_equal(released[1], &first);
	assert_int_equal(parent.used, 0);
}

static void buffer_remembers_a_failed_append(void **state)
{
	struct weft_ledger ledger;
	struct weft_buf buf = { .ledger = &ledger };

	weft_ledger_init(&ledger, NULL, 1024);
	weft_buf_printf(&buf, "%s %d", "kept", 1);
	assert_string_equal(weft_buf_cstr(&buf), "kept 1");
	weft_buf_printf(&buf, "%2000s", "");
	weft_buf_putc(&buf, '!');
	assert_true(buf.failed);
	assert_int_equal(buf.len, 6);
	assert_null(weft_buf_cstr(&buf));
	weft_buf_free(&buf);
	assert_int_equal(ledger.used, 0);
}

static void buffer_allocates_only_when_it_outgrows_its_array(void **state)
{
	struct weft_ledger ledger;
	char room[8];
	struct weft_buf buf = WEFT_BUF_IN(room, &ledger);

	weft_ledger_init(&ledger, NULL, SIZE_MAX);
	weft_buf_puts(&buf, "1234567");
	assert_ptr_equal(weft_buf_cstr(&buf), room);
	assert_int_equal(ledger.used, 0);
	weft_buf_putc(&buf, '8');
	assert_string_equal(weft_buf_cstr(&buf), "12345678");
	assert_int_not_equal(ledger.used, 0);
	weft_buf_free(&buf);
	assert_int_equal(ledger.used, 0);
}

static void refused_buffer_does_not_free_its_array(void **state)
{
	struct weft_ledger ledger;
	char room[8];
	struct weft_buf buf = WEFT_BUF_IN(room, &ledger);

	weft_ledger_init(&ledger, NULL, 0);
	weft_buf_puts(&buf, "12345678");
	assert_null(weft_buf_cstr(&buf));
	weft_buf_free(&buf);
	assert_int_equal(ledger.used, 0);
}

static void handle_whose_serial_has_run_out_is_retired(void **state)
{
	static struct weft_handles table = { .serial_floor = UINT32_MAX - 2 };
	uint64_t ids[4];

	for (int i = 0; i < 4; i++) {
		ids[i] = weft_handle_add(&table, &ids[i]);
		for (int j = 0; j < i; j++)
			assert_null(weft_handle_find(&table, ids[j]));
		assert_ptr_equal(weft_handle_find(&table, ids[i]), &ids[i]);
		weft_handle_remove(&table, ids[i]);
	}
	assert_int_equal(table.count, 2);
}

static struct weft_ledger moving;
static size_t used_during_copy;

static void *copy_and_look(void *to, const void *from, size_t len)
{
	used_during_copy = moving.used;
	return memcpy(to, from, len);
}

static void big_block_is_moved_by_its_owner_and_never_charged_twice(void **state)
{
	char *block;

	weft_ledger_init(&moving, NULL, 6 * MIB);
	block = weft_ledger_alloc(&moving, 3 * MIB);
	block[3 * MIB - 1] = 'x';
	block = weft_ledger_realloc_with(&moving, block, 5 * MIB - KIB, copy_and_look);
	assert_int_equal(block[3 * MIB - 1], 'x');
	assert_int_equal(used_during_copy, weft_ledger_block_size(block) + WEFT_LEDGER_OVERHEAD);
	assert_null(weft_ledger_realloc_with(&moving, block, 7 * MIB, copy_and_look));
	weft_ledger_free(&moving, block);
	assert_int_equal(moving.used, 0);
	assert_true(weft_list_empty(&moving.blocks));
}

static void big_block_costs_what_was_asked_for_and_keeps_all_of_it(void **state)
{
	static const size_t sizes[] = { MIB, 256 * KIB - 24, 256 * KIB, 3 * MIB + 1, MIB - 16 };
	struct weft_ledger ledger;
	char *block = NULL;

	weft_ledger_init(&ledger, NULL, SIZE_MAX);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		block = weft_ledger_realloc(&ledger, block, sizes[i]);
		if (i)
			assert_int_equal(block[min(sizes[i], sizes[i - 1]) - 1], 'x');
		memset(block, 'x', sizes[i]);
		assert_int_equal(weft_ledger_block_size(block), sizes[i]);
		assert_int_equal(ledger.used, sizes[i] + WEFT_LEDGER_OVERHEAD);
	}
	weft_ledger_free(&ledger, block);
	assert_int_equal(ledger.used, 0);
}

static void big_block_is_not_copied_while_the_allocator_has_room_for_it(void **state)
{
	size_t room;
	char *block;

	weft_ledger_init(&moving, NULL, SIZE_MAX);
	block = weft_ledger_alloc(&moving, 2 * MIB);
	room = malloc_usable_size(block - WEFT_LEDGER_OVERHEAD) - WEFT_LEDGER_OVERHEAD;
	used_during_copy = 0;
	for (size_t size = 2 * MIB; size + sizeof(size_t) <= room; size += 1000) {
		block = weft_ledger_realloc_with(&moving, block, size, copy_and_look);
		block[size - 1] = 'x';
		assert_int_equal(moving.used, size + WEFT_LEDGER_OVERHEAD);
	}
	assert_int_equal(used_during_copy, 0);
	weft_ledger_free(&moving, block);
	assert_int_equal(moving.used, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(limit_refuses_and_keeps_what_was_there),
		cmocka_unit_test(release_takes_resources_newest_first_and_child_ledgers),
		cmocka_unit_test(big_block_is_moved_by_its_owner_and_never_charged_twice),
		cmocka_unit_test(big_block_costs_what_was_asked_for_and_keeps_all_of_it),
		cmocka_unit_test(big_block_is_not_copied_while_the_allocator_has_room_for_it),
		cmocka_unit_test(buffer_remembers_a_failed_append),
		cmocka_unit_test(buffer_allocates_only_when_it_outgrows_its_array),
		cmocka_unit_test(refused_buffer_does_not_free_its_array),
		cmocka_unit_test(handle_whose_serial_has_run_out_is_retired),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
