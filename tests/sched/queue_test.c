#include <errno.h>

#include "support.h"

static void enter_hides_jobs_and_leave_shows_them_in_order(void **state)
{
	struct weft_scope scope;

	enqueue("a");
	enqueue("b");
	assert_int_equal(weft_scope_enter(&scope), 0);
	assert_false(weft_jobs_pending());
	enqueue("left");
	weft_scope_leave();
	enqueue("c");
	weft_jobs_drain();
	assert_trace("-left a b c");
}

static void drain_pending_and_clear_see_the_current_scope_alone(void **state)
{
	struct weft_scope scope;

	enqueue("hidden");
	weft_scope_enter(&scope);
	enqueue("drained");
	weft_jobs_drain();
	assert_false(weft_jobs_pending());
	enqueue("cleared");
	assert_true(weft_jobs_pending());
	weft_jobs_clear();
	weft_scope_leave();
	assert_true(weft_jobs_pending());
	weft_jobs_drain();
	assert_trace("drained -cleared hidden");
}

static void job_for_a_hidden_owner_waits_behind_those_there(void **state)
{
	weft_id owner = weft_scope_current()->id;
	struct weft_scope scope;

	enqueue("first");
	weft_scope_enter(&scope);
	weft_job_enqueue_in(owner, named_job("sent", NULL));
	weft_jobs_drain();
	weft_scope_leave();
	note("left");
	weft_jobs_drain();
	assert_trace("left first sent");
}

static void job_of_an_ended_scope_goes_to_the_current_one_not_to_its_successor(void **state)
{
	struct weft_scope scope, inner;
	weft_id ended;

	weft_scope_enter(&scope);
	ended = scope.id;
	weft_scope_leave();
	weft_scope_enter(&scope);
	assert_int_not_equal(scope.id, ended);
	assert_null(weft_scope_find(ended));
	weft_scope_enter(&inner);
	weft_job_enqueue_in(ended, named_job("orphan", NULL));
	weft_jobs_drain();
	note("drained");
	weft_scope_leave();
	weft_scope_leave();
	assert_trace("orphan drained");
}

static void add_one_and_check_again(void)
{
	enqueue("added");
	weft_checkpoint();
	note("returned");
}

static void checkpoint_runs_added_jobs_and_is_not_reentrant(void **state)
{
	weft_job_enqueue(named_job("a", add_one_and_check_again));
	enqueue("b");
	weft_checkpoint();
	assert_trace("a returned b added");
}

static void do_nothing(union weft_word a, union weft_word b, union weft_word c)
{
}

static void ring_grows_on_its_ledger_and_gives_the_memory_back(void **state)
{
	static const struct weft_job_ops ops = { do_nothing };
	struct weft_ledger ledger;
	struct weft_scope scope;
	int queued = 0;

	weft_ledger_init(&ledger, NULL, MIB);
	weft_scope_enter(&scope);
	scope.ledger = &ledger;
	while (weft_job_enqueue((struct weft_job){ &ops }) != -ENOMEM)
		queued++;
	assert_int_equal(queued, 16384);
	weft_jobs_drain();
	assert_int_equal(ledger.used, 0);
	weft_scope_leave();
}

/* The model: a stack of plain arrays, with every scope that there has ever been. */
enum {
	DEPTH = 6,
	MOVES = 4000
};

static struct model_scope {
	weft_id id;
	int jobs[2 * MOVES], count;
} model[DEPTH];
static int depth, expected[2 * MOVES], expected_count, actual[2 * MOVES], actual_count;

static const struct weft_job_ops numbered;

static bool has_child(int number)
{
	return number < MOVES && number % 5 == 0;
}

static void run_numbered(union weft_word a, union weft_word b, union weft_word c)
{
	int number = (int)a.u64;

	actual[actual_count++] = number;
	if (has_child(number))
		weft_job_enqueue((struct weft_job){ &numbered, { { .u64 = number + MOVES } } });
}

static void discard_numbered(union weft_word a, union weft_word b, union weft_word c)
{
	actual[actual_count++] = -(int)a.u64;
}

static const struct weft_job_ops numbered = { run_numbered, discard_numbered };

static void model_empty(int sign)
{
	struct model_scope *top = &model[depth];

	for (int i = 0; i < top->count; i++) {
		expected[expected_count++] = sign * top->jobs[i];
		if (sign > 0 && has_child(top->jobs[i]))
			top->jobs[top->count++] = top->jobs[i] + MOVES;
	}
	top->count = 0;
}

static void enqueue_in_both(weft_id owner, int number)
{
	struct model_scope *scope = &model[depth];

	for (int i = 0; i <= depth; i++) {
		if (model[i].id == owner)
			scope = &model[i];
	}
	scope->jobs[scope->count++] = number;
	weft_job_enqueue_in(owner, (struct weft_job){ &numbered, { { .u64 = number } } });
}

static void leave_both(void)
{
	model_empty(-1);
	depth--;
	weft_scope_leave();
}

static void check_one_program(uint64_t seed)
{
	static struct weft_scope scopes[DEPTH];
	static weft_id ids[MOVES];
	int id_count = 1;

	depth = expected_count = actual_count = 0;
	ids[0] = model[0].id = weft_scope_current()->id;
	for (int move = 1; move < MOVES; move++) {
		unsigned int choice = test_random(&seed) % 100;

		if (choice < 6 && depth + 1 < DEPTH) {
			weft_scope_enter(&scopes[++depth]);
			for (int i = 0; i < id_count; i++)
				assert_true(ids[i] != scopes[depth].id);
			ids[id_count++] = model[depth].id = scopes[depth].id;
		} else if (choice < 12 && depth) {
			leave_both();
		} else if (choice < 15) {
			model_empty(1);
			weft_jobs_drain();
		} else if (choice < 16) {
			model_empty(-1);
			weft_jobs_clear();
		} else if (choice < 70) {
			enqueue_in_both(model[test_random(&seed) % (depth + 1)].id, move);
		} else {
			enqueue_in_both(ids[test_random(&seed) % id_count], move);
		}
		assert_int_equal(weft_jobs_pending(), model[depth].count > 0);
	}
	while (depth)
		leave_both();
	model_empty(1);
	weft_jobs_drain();
	assert_int_equal(actual_count, expected_count);
	assert_memory_equal(actual, expected, expected_count * sizeof(int));
}

static void random_programs_match_a_naive_model(void **state)
{
	for (uint64_t seed = 1; seed <= 40; seed++)
		check_one_program(seed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(enter_hides_jobs_and_leave_shows_them_in_order),
		cmocka_unit_test(drain_pending_and_clear_see_the_current_scope_alone),
		cmocka_unit_test(job_for_a_hidden_owner_waits_behind_those_there),
		cmocka_unit_test(
			job_of_an_ended_scope_goes_to_the_current_one_not_to_its_successor),
		cmocka_unit_test(checkpoint_runs_added_jobs_and_is_not_reentrant),
		cmocka_unit_test(ring_grows_on_its_ledger_and_gives_the_memory_back),
		cmocka_unit_test(random_programs_match_a_naive_model),
	};
	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	weft_queue_release();
	return failed;
}
