/* A call on the wrong thread or stack ends a debug build, and says which function needed what. */
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sched/support.h"

/* Runs a program that begins with @start in a child process. */
static void assert_dies(void (*start)(void), const char *message)
{
	char said[256] = "";
	int ends[2], status;
	pid_t child;

	if (!WEFT_DEBUG)
		skip();
	assert_int_equal(pipe(ends), 0);
	child = fork();
	if (!child) {
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
		dup2(ends[1], STDERR_FILENO);
		run_program(start);
		_exit(0);
	}
	close(ends[1]);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(read(ends[0], said, sizeof(said) - 1) >= 0);
	close(ends[0]);
	assert_string_equal(said, message);
	assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
}

static void on_another_thread(void *(*function)(void *))
{
	pthread_t thread;

	pthread_create(&thread, NULL, function, NULL);
	pthread_join(thread, NULL);
}

static void on_scheduler_stack(void (*function)(struct weft_message *))
{
	static struct weft_message message;

	message.deliver = function;
	weft_thread_post(weft_thread_self, &message);
}

static void *kill_first_agent(void *unused)
{
	weft_agent_kill(agents, WEFT_END_KILLED);
	return NULL;
}

static void kill_from_another_thread(void)
{
	on_another_thread(kill_first_agent);
}

static void an_agent_is_for_its_own_thread(void **state)
{
	assert_dies(kill_from_another_thread,
		    "weft: weft_agent_kill() must be called on the thread that owns its object\n");
}

static void *submit_work(void *unused)
{
	static struct weft_work work;

	weft_work_submit(&work);
	return NULL;
}

static void submit_from_another_thread(void)
{
	on_another_thread(submit_work);
}

static void work_is_submitted_by_a_runtimes_thread(void **state)
{
	assert_dies(submit_from_another_thread,
		    "weft: weft_work_submit() must be called on a runtime's thread\n");
}

static void charge_in_a_task(void)
{
	weft_agent_charge_task(weft_agent_self, 1);
}

static void background_time_is_charged_on_the_scheduler_stack(void **state)
{
	assert_dies(charge_in_a_task,
		    "weft: weft_agent_charge_task() must be called on the scheduler stack\n");
}

static void pause_here(struct weft_message *message)
{
	weft_pause(&(struct weft_gate){ .open = true });
}

static void pause_in_a_message(void)
{
	on_scheduler_stack(pause_here);
}

static void only_an_agent_can_pause(void **state)
{
	assert_dies(pause_in_a_message, "weft: weft_pause() must be called on an agent's stack\n");
}

static struct weft_activity activity;

static void end_activity(void)
{
	weft_activity_end(&activity);
}

static void end_from_another_agent(void)
{
	static struct weft_op op;

	weft_activity_begin(weft_agent_self, &activity, WEFT_NEVER);
	weft_task_init(&op.task, WEFT_SOURCE_HOST, NULL);
	weft_op_begin(&op, &activity, NULL);
	start_neighbour("neighbour", end_activity);
}

static void operations_are_cancelled_on_their_own_agents_stack(void **state)
{
	assert_dies(end_from_another_agent,
		    "weft: weft_activity_end() must be called on its agent's stack\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_agent_is_for_its_own_thread),
		cmocka_unit_test(work_is_submitted_by_a_runtimes_thread),
		cmocka_unit_test(background_time_is_charged_on_the_scheduler_stack),
		cmocka_unit_test(only_an_agent_can_pause),
		cmocka_unit_test(operations_are_cancelled_on_their_own_agents_stack),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
