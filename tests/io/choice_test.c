/* Which back end is chosen. Each case runs in a child, which limits only itself. */
#include <liburing.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "io/backends.h"

/* Makes two queues, proves that each works, and prints its name or the error. */
static void report_choices(enum weft_io_backend wanted)
{
	for (int i = 0; i < 2; i++) {
		int error = weft_io_create(wanted, &io);

		if (!error)
			poll_for(WEFT_MSEC);
		fprintf(stderr, "%s;", error ? strerror(-error) : weft_io_name(io));
		if (!error)
			weft_io_destroy(io);
	}
}

static void assert_child_says(void (*prepare)(void), enum weft_io_backend wanted, const char *text)
{
	WEFT_AUTO_BUF struct weft_buf said = {};
	int fds[2], status;
	pid_t child;

	assert_int_equal(pipe(fds), 0);
	child = fork();
	if (!child) {
		alarm(60);
		dup2(fds[1], STDERR_FILENO);
		unsetenv("WEFT_IO");
		prepare();
		report_choices(wanted);
		_exit(0);
	}
	close(fds[1]);
	weft_buf_read_fd(&said, fds[0], MIB);
	close(fds[0]);
	waitpid(child, &status, 0);
	assert_string_equal(weft_buf_cstr(&said), text);
	assert_int_equal(status, 0);
}

static void refuse_new_calls(int error)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_io_uring_setup, 1, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_epoll_pwait2, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { ARRAY_SIZE(filter), filter };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
		perror("seccomp");
}

/* As an old container profile does. */
static void forbid_new_calls(void)
{
	refuse_new_calls(EPERM);
}

static void seccomp_filter_gives_epoll_and_says_so_once(void **state)
{
	assert_child_says(forbid_new_calls, WEFT_IO_AUTO,
			  "weft: using epoll, because io_uring is refused: Operation not permitted "
			  "(a seccomp profile or kernel.io_uring_disabled may forbid it)\n"
			  "epoll;epoll;");
}

static void forced_uring_does_not_fall_back(void **state)
{
	assert_child_says(forbid_new_calls, WEFT_IO_URING,
			  "Operation not permitted;Operation not permitted;");
}

/* Root is exempt from the limit until it drops its capabilities. */
static void forbid_locked_memory(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[2] = {};

	if (syscall(SYS_capset, &header, none) || setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){}))
		perror("memlock");
}

static void refuse_for_lack_of_memory(void)
{
	refuse_new_calls(ENOMEM);
}

/* Not every kernel counts rings against the limit. On the others, a filter gives the same error. */
static bool memlock_limits_rings(void)
{
	struct io_uring ring;
	int status;

	if (!fork()) {
		forbid_locked_memory();
		_exit(io_uring_queue_init(8, &ring, 0) == -ENOMEM);
	}
	wait(&status);
	return WEXITSTATUS(status);
}

static void low_memlock_limit_gives_epoll(void **state)
{
	assert_child_says(memlock_limits_rings() ? forbid_locked_memory : refuse_for_lack_of_memory,
			  WEFT_IO_AUTO,
			  "weft: using epoll, because io_uring is refused: Cannot allocate memory "
			  "(the locked-memory limit, ulimit -l, may be too low)\nepoll;epoll;");
}

static void ask_for_epoll(void)
{
	setenv("WEFT_IO", "epoll", 1);
}

static void ask_for_kqueue(void)
{
	setenv("WEFT_IO", "kqueue", 1);
}

static void environment_chooses(void **state)
{
#define REFUSED "weft: WEFT_IO=kqueue: the choices are uring and epoll\nInvalid argument;"
	assert_child_says(ask_for_epoll, WEFT_IO_AUTO, "epoll;epoll;");
	assert_child_says(ask_for_kqueue, WEFT_IO_AUTO, REFUSED REFUSED);
	assert_child_says(ask_for_kqueue, WEFT_IO_EPOLL, "epoll;epoll;");
}

static void ring_is_restricted(void **state)
{
	int ring_fd;

	if (!uring_is_allowed())
		skip();
	/* The ring will take the lowest free descriptor. */
	ring_fd = dup(STDERR_FILENO);
	close(ring_fd);
	assert_int_equal(weft_io_create(WEFT_IO_URING, &io), 0);
	assert_int_equal(io_uring_register(ring_fd, IORING_REGISTER_PERSONALITY, NULL, 0), -EACCES);
	weft_io_destroy(io);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(seccomp_filter_gives_epoll_and_says_so_once),
		cmocka_unit_test(forced_uring_does_not_fall_back),
		cmocka_unit_test(low_memlock_limit_gives_epoll),
		cmocka_unit_test(environment_chooses),
		cmocka_unit_test(ring_is_restricted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
