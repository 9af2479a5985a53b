/* The Landlock rules and the seccomp filter. */
#include "host/lockdown.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <sched.h>
#include <seccomp.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <weft/dns.h>
#include <weft/tls.h>

#include "lib/compiler.h"

/* What libraries read on first use: name resolution, time zones, authorities, their own parts. */
static const char *const readable[] = {
	WEFT_DNS_FILES,
	"/etc/localtime",
	"/etc/timezone",
	"/usr/share/zoneinfo",
	"/etc/ssl/certs",
	"/usr/share/ca-certificates",
	"/usr/local/share/ca-certificates",
	"/etc/ld.so.cache",
	"/usr/lib",
	"/lib",
	"/sys/devices/system/cpu",
};

/* For a sanitizer's leak check, and to put names to its reports. */
static const char *const readable_by_sanitizers[] = { "/proc", "/proc/self/exe" };

/* Every right over files that version @abi of Landlock knows. Each version added the next bit. */
static uint64_t all_rights(long abi)
{
	static const unsigned int counts[] = { 0, 13, 14, 15, 15, 16 };

	return (UINT64_C(1) << counts[min((size_t)abi, ARRAY_SIZE(counts) - 1)]) - 1;
}

/* The data folder holds only plain files and folders, none of which is run. */
#define NOT_FOR_DATA                                                   \
	(LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_MAKE_CHAR |   \
	 LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO | \
	 LANDLOCK_ACCESS_FS_MAKE_BLOCK | LANDLOCK_ACCESS_FS_MAKE_SYM)

static int allow(int ruleset, int fd, uint64_t rights)
{
	struct landlock_path_beneath_attr rule = { .allowed_access = rights, .parent_fd = fd };

	return syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) ?
		       -errno :
		       0;
}

static int allow_reading(int ruleset, int fd)
{
	struct stat st;
	bool is_folder = !fstat(fd, &st) && S_ISDIR(st.st_mode);

	return allow(ruleset, fd,
		     LANDLOCK_ACCESS_FS_READ_FILE | (is_folder ? LANDLOCK_ACCESS_FS_READ_DIR : 0));
}

/* A system may well lack some of these. */
static void allow_path(int ruleset, const char *path)
{
	int fd = open(path, O_PATH | O_CLOEXEC);

	if (fd < 0)
		return;
	allow_reading(ruleset, fd);
	close(fd);
}

/* For those that are added later; weft_tls_client_context() has read the others by now. */
static void allow_authority_folders(int ruleset)
{
	char *list = strdupa(weft_tls_authority_folders());

	for (const char *path; (path = strsep(&list, ":"));)
		allow_path(ruleset, path);
}

int lockdown_files(int root_fd, int data_fd)
{
	long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
	struct landlock_ruleset_attr attr = { 0 };
	int ruleset, err;

	if (abi < 0)
		return -errno;
	attr.handled_access_fs = all_rights(abi);
	ruleset = (int)syscall(SYS_landlock_create_ruleset, &attr, sizeof(attr), 0);
	if (ruleset < 0)
		return -errno;
	for (size_t i = 0; i < ARRAY_SIZE(readable); i++)
		allow_path(ruleset, readable[i]);
	for (size_t i = 0; WEFT_SANITIZE && i < ARRAY_SIZE(readable_by_sanitizers); i++)
		allow_path(ruleset, readable_by_sanitizers[i]);
	allow_authority_folders(ruleset);
	err = allow_reading(ruleset, root_fd);
	if (!err && data_fd >= 0)
		err = allow(ruleset, data_fd, all_rights(abi) & ~NOT_FOR_DATA);
	if (!err && (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
		     syscall(SYS_landlock_restrict_self, ruleset, 0)))
		err = -errno;
	close(ruleset);
	return err;
}

/* By name, as architectures differ in which they have. */
static const char *const allowed_calls[] = {
	/* Memory */
	"brk",
	"munmap",
	"mremap",
	"madvise",
	/* Threads, signals and time */
	"futex",
	"set_robust_list",
	"rseq",
	"exit",
	"exit_group",
	"wait4",
	"getpid",
	"gettid",
	"getcpu",
	"sched_yield",
	"sched_getaffinity",
	"sched_setaffinity",
	"sched_setscheduler",
	"getpriority",
	"setpriority",
	"rt_sigaction",
	"rt_sigprocmask",
	"rt_sigreturn",
	"sigaltstack",
	"restart_syscall",
	"timer_create",
	"timer_settime",
	"timer_delete",
	"clock_gettime",
	"clock_getres",
	"gettimeofday",
	"time",
	"nanosleep",
	"clock_nanosleep",
	/* Descriptors */
	"read",
	"readv",
	"pread64",
	"preadv2",
	"write",
	"writev",
	"pwrite64",
	"fallocate",
	"ftruncate",
	"fsync",
	"fdatasync",
	"syncfs",
	"flock",
	"close",
	"lseek",
	"fcntl",
	"poll",
	"ppoll",
	"epoll_ctl",
	"epoll_wait",
	"epoll_pwait",
	"epoll_pwait2",
	"io_uring_enter",
	"io_uring_register",
	/* Files, as far as Landlock allows */
	"openat",
	"openat2",
	"fstat",
	"fstatfs",
	"newfstatat",
	"statx",
	"getdents64",
	"readlink",
	"readlinkat",
	"mkdirat",
	"unlinkat",
	"renameat",
	"renameat2",
	"inotify_add_watch",
	"inotify_rm_watch",
	/* Sockets */
	"connect",
	"accept4",
	"shutdown",
	"sendto",
	"sendmsg",
	"recvfrom",
	"recvmsg",
	"getsockopt",
	"setsockopt",
	"getsockname",
	"getpeername",
	/* Facts about the process */
	"getrandom",
	"uname",
	"sysinfo",
	"getrusage",
	"getuid",
	"geteuid",
	"getgid",
	"getegid",
};

static const char *const sanitizer_calls[] = {
	"clone", "ptrace", "prctl", "getppid",	"getdents",  "open",	  "stat",
	"pipe",	 "pipe2",  "mmap",  "mprotect", "getrlimit", "prlimit64", "ioctl",
};

static int allow_calls(scmp_filter_ctx filter, const char *const *names, size_t count)
{
	int err = 0;

	for (size_t i = 0; i < count && !err; i++) {
		int number = seccomp_syscall_resolve_name(names[i]);

		if (number >= 0)
			err = seccomp_rule_add(filter, SCMP_ACT_ALLOW, number, 0);
	}
	return err;
}

static int allow_with_arguments(scmp_filter_ctx filter)
{
	const struct {
		int call;
		struct scmp_arg_cmp argument;
	} rules[] = {
		/* No new code, no new process, and no socket but the Internet's. */
		{ SCMP_SYS(mmap), SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0) },
		{ SCMP_SYS(mprotect), SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0) },
		{ SCMP_SYS(clone), SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD) },
		{ SCMP_SYS(socket), SCMP_A0(SCMP_CMP_EQ, AF_INET) },
		{ SCMP_SYS(socket), SCMP_A0(SCMP_CMP_EQ, AF_INET6) },
		{ SCMP_SYS(ioctl), SCMP_A1(SCMP_CMP_EQ, FIONREAD) },
		{ SCMP_SYS(ioctl), SCMP_A1(SCMP_CMP_EQ, SIOCGIFINDEX) },
		{ SCMP_SYS(tgkill), SCMP_A0(SCMP_CMP_EQ, getpid()) },
		{ SCMP_SYS(prctl), SCMP_A0(SCMP_CMP_EQ, PR_SET_NAME) },
	};
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(rules) && !err; i++)
		err = seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, rules[i].call, 1,
					     &rules[i].argument);
	return err;
}

int lockdown_system_calls(void)
{
	/* ENOSYS makes libc fall back from clone3(), whose flags a filter cannot see, to clone(). */
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
	int err;

	if (!filter)
		return -ENOMEM;
	err = seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1)		    ?:
		      seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1)	    ?:
		      allow_calls(filter, allowed_calls, ARRAY_SIZE(allowed_calls)) ?:
		      allow_with_arguments(filter);
	if (!err && WEFT_SANITIZE)
		err = allow_calls(filter, sanitizer_calls, ARRAY_SIZE(sanitizer_calls));
	err = err ?: seccomp_load(filter);
	seccomp_release(filter);
	return err;
}
