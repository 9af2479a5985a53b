#include <weft/pipe.h>

#include "io/backends.h"

static char block[64 * KIB];

static void count(void *user)
{
	++*(int *)user;
}

static void assert_holds(struct weft_pipe *pipe, const char *text)
{
	assert_true(weft_str_equal(weft_pipe_peek(pipe), weft_str_of(text)));
}

static void reader_hears_from_the_poll_and_sees_bytes_before_the_end(void **state)
{
	struct weft_pipe *pipe = weft_pipe_create(io, 6);
	int calls = 0;

	weft_pipe_write(pipe, "abc", 3);
	weft_pipe_on_readable(pipe, count, &calls);
	weft_pipe_write(pipe, "def", 3);
	assert_int_equal(calls, 0);
	weft_io_poll(io, true);
	weft_io_poll(io, false);
	assert_int_equal(calls, 1);
	assert_int_equal(weft_pipe_status(pipe), -EAGAIN);
	weft_pipe_consume(pipe, 1);
	assert_holds(pipe, "bcdef");
	weft_pipe_consume(pipe, 3);

	weft_pipe_fail(pipe, -ECONNRESET, "upstream left");
	weft_io_poll(io, true);
	assert_int_equal(calls, 2);
	assert_holds(pipe, "ef");
	assert_int_equal(weft_pipe_status(pipe), -ECONNRESET);
	assert_string_equal(weft_pipe_cause(pipe), "upstream left");
	assert_int_equal(weft_pipe_length(pipe), 6);
	weft_pipe_close(pipe);
}

static void writer_hears_of_room_and_of_the_reader_leaving(void **state)
{
	struct weft_pipe *pipe = weft_pipe_create(io, WEFT_LENGTH_UNKNOWN);
	int writes = 0, reads = 0;

	weft_pipe_on_writable(pipe, count, &writes);
	weft_pipe_write(pipe, block, sizeof(block));
	weft_pipe_write(pipe, block, 1);
	weft_pipe_consume(pipe, 1);
	weft_io_poll(io, false);
	assert_true(weft_pipe_full(pipe) && !writes);
	weft_pipe_consume(pipe, 1);
	weft_io_poll(io, true);
	assert_true(!weft_pipe_full(pipe) && writes == 1);

	weft_pipe_on_readable(pipe, count, &reads);
	weft_pipe_close(pipe);
	weft_io_poll(io, true);
	assert_true(weft_pipe_cancelled(pipe) && writes == 2 && !reads);
	assert_int_equal(weft_pipe_write(pipe, block, 1), -EPIPE);
	weft_pipe_finish(pipe);
}

static void bytes_count_against_a_ledger_while_both_exist(void **state)
{
	struct weft_pipe *pipe = weft_pipe_create(io, WEFT_LENGTH_UNKNOWN);
	struct weft_ledger ledger;

	weft_ledger_init(&ledger, NULL, 10);
	weft_pipe_write(pipe, "abc", 3);
	weft_pipe_charge_to(pipe, &ledger);
	assert_int_equal(weft_pipe_write(pipe, "defg", 4), 0);
	assert_int_equal(weft_pipe_write(pipe, "hijk", 4), -ENOMEM);
	weft_pipe_consume(pipe, 2);
	assert_int_equal(ledger.used, 5);

	weft_ledger_release(&ledger);
	assert_int_equal(weft_pipe_write(pipe, "0123456789", 10), 0);
	assert_int_equal(ledger.used, 0);
	assert_holds(pipe, "cdefg0123456789");

	weft_ledger_init(&ledger, NULL, 100);
	weft_pipe_charge_to(pipe, &ledger);
	weft_pipe_finish(pipe);
	weft_pipe_close(pipe);
	assert_int_equal(ledger.used, 0);
	weft_ledger_release(&ledger);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		io_test(reader_hears_from_the_poll_and_sees_bytes_before_the_end),
		io_test(writer_hears_of_room_and_of_the_reader_leaving),
		io_test(bytes_count_against_a_ledger_while_both_exist),
	};

	backend = WEFT_IO_EPOLL;
	return cmocka_run_group_tests(tests, NULL, NULL);
}
