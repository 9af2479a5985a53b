#include "host/observe/log_queue.h"

#include <pthread.h>

#include "test.h"

#define QUEUES 5
#define LINES 20000

static struct log_queue queues[QUEUES];
static char kilobyte[1000];

static int reset(void **state)
{
	memset(queues, 0, sizeof(queues));
	return 0;
}

static bool push(struct log_queue *queue, struct log_share *share, uint64_t id)
{
	struct log_line line = { LOG_LEVEL_INFO, "t", id, { kilobyte, sizeof(kilobyte) }, share };
	uint64_t dropped = queue->dropped;

	log_queue_push(queue, &line, LOG_TEXT);
	return queue->dropped == dropped;
}

static size_t flood(struct log_share *share)
{
	size_t before = queues->pushed;

	while (push(queues, share, 0))
		;
	return queues->pushed - before;
}

static void write_all(struct log_record *record)
{
	while (record)
		record = log_record_free(record);
	log_queues_end_round(queues, QUEUES);
}

static void hold_round(void)
{
	write_all(log_queues_take(queues, QUEUES, NULL));
}

#define assert_about(bytes, expected) \
	assert_in_range(bytes, (expected)-4 * KIB, (expected) + 4 * KIB)

static void tenants_that_flood_get_equal_parts_and_leave_room(void **state)
{
	struct log_share noisy[3] = { 0 }, quiet = { 0 };

	for (bool any = true; any;)
		any = push(queues, &noisy[0], 0) + push(queues, &noisy[1], 0) +
		      push(queues, &noisy[2], 0);
	for (int i = 0; i < 3; i++)
		assert_about(noisy[i].bytes, LOG_QUEUE_SIZE / 4);
	assert_about(flood(&quiet), LOG_QUEUE_SIZE / 8);
	assert_about(flood(NULL), LOG_QUEUE_SIZE / 8);
	assert_true(push(&queues[1], NULL, 0));
	hold_round();
}

static void lines_count_against_their_share_until_they_are_written(void **state)
{
	struct log_share share = { 0 };
	struct log_record *taken;

	assert_about(flood(&share), LOG_QUEUE_SIZE / 2);
	taken = log_queues_take(queues, QUEUES, NULL);
	assert_int_equal(flood(&share), 0);
	write_all(taken);
	hold_round();
	assert_about(flood(&share), LOG_QUEUE_SIZE / 2);
	hold_round();
}

static void only_the_first_line_wakes_a_writer_and_only_if_it_sleeps(void **state)
{
	struct log_line line = { .text = WEFT_STR("x") };

	assert_false(log_queue_push(queues, &line, LOG_TEXT));
	hold_round();
	assert_true(mailbox_sleep(&queues->mailbox));
	assert_true(log_queue_push(queues, &line, LOG_TEXT));
	assert_false(log_queue_push(queues, &line, LOG_TEXT));
	hold_round();
}

static void lines_of_all_queues_are_merged_in_the_order_of_their_making(void **state)
{
	struct log_record *record;
	uint64_t seed = 1, id = 0;

	for (int i = 0; i < 1000; i++) {
		for (uint64_t then = weft_now(); weft_now() == then;)
			;
		assert_true(push(&queues[test_random(&seed) % QUEUES], NULL, i));
	}
	for (record = log_queues_take(queues, QUEUES, NULL); record;
	     record = log_record_free(record))
		assert_int_equal(record->line.request, id++);
	assert_int_equal(id, 1000);
}

static void *produce(void *queue)
{
	struct log_share share = { 0 };

	for (uint64_t id = 0; id < LINES;)
		id += push(queue, &share, id);
	return NULL;
}

static void each_threads_lines_arrive_once_and_in_order(void **state)
{
	uint64_t next[QUEUES] = { 0 };
	pthread_t threads[QUEUES];
	int total = 0;

	for (int i = 0; i < QUEUES; i++)
		pthread_create(&threads[i], NULL, produce, &queues[i]);
	while (total < QUEUES * LINES) {
		for (struct log_record *record = log_queues_take(queues, QUEUES, NULL); record;
		     record = log_record_free(record), total++)
			assert_int_equal(record->line.request, next[record->queue - queues]++);
		log_queues_end_round(queues, QUEUES);
	}
	for (int i = 0; i < QUEUES; i++) {
		pthread_join(threads[i], NULL);
		assert_int_equal(queues[i].freed, queues[i].pushed);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(tenants_that_flood_get_equal_parts_and_leave_room, reset),
		cmocka_unit_test_setup(lines_count_against_their_share_until_they_are_written,
				       reset),
		cmocka_unit_test_setup(only_the_first_line_wakes_a_writer_and_only_if_it_sleeps,
				       reset),
		cmocka_unit_test_setup(lines_of_all_queues_are_merged_in_the_order_of_their_making,
				       reset),
		cmocka_unit_test_setup(each_threads_lines_arrive_once_and_in_order, reset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
