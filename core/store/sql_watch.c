/*
 * Watching a tenant's statement where SQLite's progress handler is not called: that is only in loops
 * of opcodes. Long computations call the allocator, or else a timer signal finds them.
 */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "store/internal.h"
#include "store/sql_guard.h"

/* Views, triggers and common tables nest without limit, and SQLite recurses through them. */
#define MAX_STACK MIB
#define TICK_SIGNAL SIGVTALRM
#define TICK_NS (10 * WEFT_MSEC)
/* After this many, the limits have failed to end a statement. A search with NEAR may take hours. */
#define HOPELESS_TICKS 20

static __thread struct sql_guard *volatile entered;
static __thread timer_t timer;
static __thread bool has_timer;
static pthread_key_t timer_key;
static bool has_key;

/*
 * A statement with no loop can still hold thousands of calls of LIKE on megabytes. Nothing stops it
 * there, but SQLite consults these limits at each such call, and for each text that it makes.
 */
static void on_tick(int signal)
{
	struct sql_guard *guard = entered;
	int saved_errno = errno;

	if (guard && job_report_stall(guard->database->job)) {
		if (++guard->choked == HOPELESS_TICKS)
			weft_work_sink();
		sqlite3_limit(guard->database->sql, SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 0);
		sqlite3_limit(guard->database->sql, SQLITE_LIMIT_LENGTH, 1);
	}
	errno = saved_errno;
}

static void delete_timer(void *own)
{
	timer_delete(*(timer_t *)own);
}

static void take_signal(void)
{
	sigaction(TICK_SIGNAL, &(struct sigaction){ .sa_handler = on_tick, .sa_flags = SA_RESTART },
		  NULL);
	has_key = !pthread_key_create(&timer_key, delete_timer);
}

/* It counts this thread's CPU time, so it costs nothing while that is idle. It is not essential. */
static void start_timer(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK_SIGNAL };
	struct timespec period = { .tv_nsec = TICK_NS };
	sigset_t set;

	has_timer = true;
	pthread_once(&once, take_signal);
	event._sigev_un._tid = gettid();
	if (!has_key || timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer))
		return;
	if (pthread_setspecific(timer_key, &timer)) {
		timer_delete(timer);
		return;
	}
	sigemptyset(&set);
	sigaddset(&set, TICK_SIGNAL);
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	timer_settime(timer, 0, &(struct itimerspec){ period, period }, NULL);
}

void sql_enter(struct sql_guard *guard)
{
	if (unlikely(!has_timer))
		start_timer();
	guard->judging = true;
	guard->refusal = NULL;
	guard->now_ms = 0;
	guard->floor = (uintptr_t)__builtin_frame_address(0) - MAX_STACK;
	entered = guard;
}

void sql_leave(struct sql_guard *guard)
{
	entered = NULL;
	guard->judging = false;
	if (likely(!guard->choked))
		return;
	guard->choked = 0;
	sql_set_limits(guard->database->sql);
	/* The job fails for its cancellation, and not for what the limits made of the statement. */
	store_poll(guard->database->job);
}

/* SQLite gives up cleanly wherever an allocation fails, also where it has no other way to stop. */
bool sql_may_allocate(size_t size)
{
	struct sql_guard *guard = entered;

	if (!guard)
		return true;
	if (unlikely((uintptr_t)__builtin_frame_address(0) < guard->floor)) {
		guard->refusal = "the statement is nested too deeply: SQLITE_TOOBIG";
		return false;
	}
	return (size < 8 * KIB && ++guard->allocations % 16) || !store_poll(guard->database->job);
}

struct sql_guard *sql_current_guard(void)
{
	return connection_self->database.state;
}

bool sql_interrupted(sqlite3_context *call)
{
	if (!store_poll(connection_self->database.job))
		return false;
	sqlite3_result_error_code(call, SQLITE_INTERRUPT);
	return true;
}
