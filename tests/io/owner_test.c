/* Debug builds refuse the use of a completion queue from another thread. Each case is a child. */
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "io/backends.h"

static struct weft_socket *end;

static void *start_timer(void *unused)
{
	static struct weft_timer timer;

	weft_timer_init(&timer, ignore_timer);
	weft_timer_start(io, &timer, 0);
	return NULL;
}

static void *defer_call(void *unused)
{
	static struct weft_defer defer;

	weft_defer_init(&defer, NULL);
	weft_defer(io, &defer);
	return NULL;
}

static void *write_output(void *unused)
{
	return weft_socket_output(end);
}

static _Noreturn void run_on_another_thread(void *(*use)(void *))
{
	static const struct weft_socket_ops ops;
	pthread_t thread;
	int fds[2];

	setrlimit(RLIMIT_CORE, &(struct rlimit){});
	if (weft_io_create(backend, &io) || socketpair(AF_UNIX, SOCK_STREAM, 0, fds))
		_exit(1);
	end = weft_socket_adopt(io, fds[0], &ops, NULL);
	pthread_create(&thread, NULL, use, NULL);
	pthread_join(thread, NULL);
	_exit(0);
}

/* Other builds have no check, so their child ends in silence. */
static void assert_caught(void *(*use)(void *), const char *function)
{
	WEFT_AUTO_BUF struct weft_buf said = {}, expected = {};
	int fds[2], status;
	pid_t child;

	assert_int_equal(pipe(fds), 0);
	child = fork();
	if (!child) {
		dup2(fds[1], STDERR_FILENO);
		run_on_another_thread(use);
	}
	close(fds[1]);
	weft_buf_read_fd(&said, fds[0], MIB);
	close(fds[0]);
	waitpid(child, &status, 0);
	if (WEFT_DEBUG)
		weft_buf_printf(&expected,
				"weft: %s() must be called on the thread that owns its weft_io\n",
				function);
	assert_string_equal(weft_buf_cstr(&said), weft_buf_cstr(&expected));
	assert_int_equal(WTERMSIG(status), WEFT_DEBUG ? SIGABRT : 0);
}

static void use_from_another_thread_aborts_a_debug_build(void **state)
{
	assert_caught(start_timer, "weft_timer_start");
	assert_caught(defer_call, "weft_defer");
	assert_caught(write_output, "weft_socket_output");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(use_from_another_thread_aborts_a_debug_build),
	};

	return run_on_each_backend(tests);
}
