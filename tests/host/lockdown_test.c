/* Each test locks a child process down, and has it report what it can still do. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/lockdown.h"
#include "test.h"

#define UNSUPPORTED 77

static char *report;

static void note(const char *what, long result)
{
	sprintf(report + strlen(report), "%s %s; ", what,
		result < 0 ? strerrorname_np(errno) : "ok");
}

static int in_child(int (*steps)(int), int arg)
{
	pid_t child;
	int status;

	report = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	child = fork();
	if (!child)
		_exit(steps(arg));
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(WIFEXITED(status));
	return WEXITSTATUS(status);
}

static int try_files(int top)
{
	int err;

	if (fchdir(top) || setenv("SSL_CERT_DIR", "missing::certs", 1))
		return 1;
	err = lockdown_files(openat(top, "served", O_PATH), openat(top, "served/data", O_PATH));
	if (err)
		return err == -ENOSYS || err == -EOPNOTSUPP ? UNSUPPORTED : 1;
	note("read", openat(top, "served/file", O_RDONLY));
	note("list", openat(top, "served", O_RDONLY | O_DIRECTORY));
	note("write", openat(top, "served/file", O_WRONLY));
	note("create", openat(top, "served/new", O_WRONLY | O_CREAT, 0600));
	note("remove", unlinkat(top, "served/file", 0));
	note("outside", openat(top, "served/../file", O_RDONLY));
	note("authorities", openat(top, "certs", O_RDONLY | O_DIRECTORY));
	note("linked", openat(top, "certs/0123abcd.0", O_RDONLY));
	note("store", openat(top, "served/data/file", O_RDWR | O_CREAT, 0600));
	note("move out", renameat(top, "served/data/file", top, "served/moved"));
	note("link", symlinkat("../file", top, "served/data/link"));
	note("delete", unlinkat(top, "served/data/file", 0));
	note("etc", open("/etc/passwd", O_RDONLY));
	return 0;
}

static void only_the_served_folder_can_be_read_and_only_data_written(void **state)
{
	char path[] = "/tmp/weft-test-XXXXXX";
	int top = open(mkdtemp(path), O_PATH), status;

	assert_int_equal(mkdirat(top, "served", 0700), 0);
	assert_int_equal(mkdirat(top, "served/data", 0700), 0);
	assert_int_equal(mknodat(top, "served/file", S_IFREG | 0600, 0), 0);
	assert_int_equal(mknodat(top, "file", S_IFREG | 0600, 0), 0);
	assert_int_equal(mkdirat(top, "certs", 0700), 0);
	assert_int_equal(symlinkat("../file", top, "certs/0123abcd.0"), 0);
	status = in_child(try_files, top);
	unlinkat(top, "certs/0123abcd.0", 0);
	unlinkat(top, "certs", AT_REMOVEDIR);
	unlinkat(top, "file", 0);
	unlinkat(top, "served/file", 0);
	unlinkat(top, "served/data", AT_REMOVEDIR);
	unlinkat(top, "served", AT_REMOVEDIR);
	rmdir(path);
	if (status == UNSUPPORTED)
		skip();
	assert_int_equal(status, 0);
	assert_string_equal(report, "read ok; list ok; write EACCES; create EACCES; remove EACCES; "
				    "outside EACCES; authorities ok; linked EACCES; store ok; "
				    "move out EACCES; link EACCES; delete ok; etc EACCES; ");
}

static int try_calls(int unused)
{
	if (lockdown_system_calls())
		return 1;
	note("inet", socket(AF_INET, SOCK_STREAM, 0));
	note("listen", listen(-1, 0));
	note("unix", socket(AF_UNIX, SOCK_STREAM, 0));
	note("exec", syscall(SYS_execve, "", NULL, NULL));
	note("kill", kill(getpid(), 0));
	note("ring", syscall(SYS_io_uring_setup, 0, NULL));
	/* A sanitizer needs these two for itself. */
	if (!WEFT_SANITIZE) {
		note("code", (long)mmap(NULL, 4096, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
		note("fork", fork());
	}
	return 0;
}

#define REFUSED "inet ok; listen ENOSYS; unix ENOSYS; exec ENOSYS; kill ENOSYS; ring ENOSYS; "

static void calls_that_a_host_never_makes_are_refused(void **state)
{
	assert_int_equal(in_child(try_calls, 0), 0);
	assert_string_equal(report, WEFT_SANITIZE ? REFUSED : REFUSED "code ENOSYS; fork ENOSYS; ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_served_folder_can_be_read_and_only_data_written),
		cmocka_unit_test(calls_that_a_host_never_makes_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
