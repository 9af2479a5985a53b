/* The controller, on thread 0: it starts each wave's workers, shows progress and takes signals. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>
#include <weft/socket.h>

#include "engine.h"
#include "report.h"

#define STATUS_INTERVAL (500 * WEFT_MSEC)

struct clone {
	struct worker *worker;
	struct weft_message finished;
	bool done;
};

/* Only thread 0 writes this. The current wave is @clones[@first] to @clones[@started - 1]. */
static struct {
	struct weft_runtime *runtime;
	struct report *report;
	struct clone clones[MAX_CLONES];
	size_t count, first, started, running;
	int signal_fd;
	struct weft_watch *signals;
	struct weft_timer status;
	bool live;
	uint64_t shown_at, shown_progress;
} control;

static void tell_controller(struct worker *worker)
{
	weft_thread_post(weft_runtime_thread(control.runtime, 0),
			 &control.clones[worker->number - 1].finished);
}

static bool in_wave(size_t index, size_t first)
{
	return index < control.count &&
	       control.clones[index].worker->job->wave == control.clones[first].worker->job->wave;
}

static void start_wave(void)
{
	unsigned int thread = 1;

	control.first = control.started;
	control.shown_at = weft_now();
	control.shown_progress = 0;
	for (; in_wave(control.started, control.first); control.started++) {
		struct worker *worker = control.clones[control.started].worker;

		worker->thread = weft_runtime_thread(control.runtime, thread++);
		if (worker->job->engine->needs_peer)
			worker->peer = weft_runtime_thread(control.runtime, thread++);
		worker->epoch = control.shown_at;
		worker->result.offset = worker->epoch - control.clones[0].worker->epoch;
		worker->finished = tell_controller;
		control.running++;
		worker_start(worker);
	}
}

static void worker_finished(struct weft_message *message)
{
	struct clone *clone = container_of(message, struct clone, finished);
	const struct job *job = clone->worker->job;

	clone->done = true;
	for (size_t i = control.first; i < control.started && job->exitall; i++) {
		if (!control.clones[i].done && control.clones[i].worker->job->group == job->group)
			worker_interrupt(control.clones[i].worker);
	}
	if (--control.running)
		return;
	if (control.started < control.count && !control.report->signal)
		start_wave();
	else
		weft_runtime_stop(control.runtime);
}

static void interrupt_wave(void)
{
	for (size_t i = control.first; i < control.started; i++)
		worker_interrupt(control.clones[i].worker);
}

static void take_signal(void *user, unsigned int events)
{
	struct signalfd_siginfo info;

	if (read(control.signal_fd, &info, sizeof(info)) < 0 || control.report->signal)
		return;
	control.report->signal = (int)info.ssi_signo;
	interrupt_wave();
}

/* From 0 to 1, by whichever limit is nearer. A search with no runtime stays at 0. */
static double progress_of(const struct worker *worker, uint64_t ended, uint64_t elapsed)
{
	const struct job *job = worker->job;
	double by_time = 0, by_count = 0;

	if (job->runtime)
		by_time = (double)elapsed /
			  (double)(job->startdelay.most + job->ramp_time + job->runtime);
	if (job_count(job))
		by_count = (double)ended / (double)job->number_ios;
	by_time = max(by_time, by_count);
	return min(by_time, 1.0);
}

static void show_status(struct weft_timer *timer)
{
	uint64_t now = weft_now(), elapsed = now - control.clones[control.first].worker->epoch;
	uint64_t ended = 0, failures = 0;
	double progress = 1, rate;

	for (size_t i = control.first; i < control.started; i++) {
		const struct worker *worker = control.clones[i].worker;
		uint64_t own = __atomic_load_n(&worker->progress, __ATOMIC_RELAXED);

		ended += own;
		failures += __atomic_load_n(&worker->failures, __ATOMIC_RELAXED);
		if (!control.clones[i].done)
			progress = min(progress, progress_of(worker, own, elapsed));
	}
	rate = (double)(ended - control.shown_progress) * WEFT_SEC /
	       (double)(now - control.shown_at);
	fprintf(stderr, "Jobs: %zu of %zu: [%.1f%%][r=%s IOPS][errors=%" PRIu64 "]",
		control.running, control.count, 100 * progress, human_count(rate).text, failures);
	if (progress > 0) {
		uint64_t left = (uint64_t)((double)elapsed * (1 / progress - 1) / WEFT_SEC + 0.5);

		fprintf(stderr, "[eta %02" PRIu64 "m:%02" PRIu64 "s]", left / 60, left % 60);
	}
	fputs(isatty(STDERR_FILENO) ? "\033[K\r" : "\n", stderr);
	control.shown_at = now;
	control.shown_progress = ended;
	weft_timer_start(weft_thread_io(weft_thread_self), timer, now + STATUS_INTERVAL);
}

static void begin(struct weft_message *message)
{
	start_wave();
	if (control.report->signal)
		interrupt_wave();
	if (control.live)
		weft_timer_start(weft_thread_io(weft_thread_self), &control.status,
				 weft_now() + STATUS_INTERVAL);
}

static int enter(struct weft_thread *thread, void *user)
{
	static struct weft_message message = { .deliver = begin };
	static unsigned int entered;

	if (!weft_thread_index(thread)) {
		control.signals = weft_watch_open(weft_thread_io(thread), control.signal_fd, POLLIN,
						  take_signal, NULL);
		if (!control.signals)
			return -ENOMEM;
	}
	/* The clock starts once every thread is up. */
	if (__atomic_add_fetch(&entered, 1, __ATOMIC_ACQ_REL) ==
	    weft_runtime_threads(control.runtime))
		weft_thread_post(weft_runtime_thread(control.runtime, 0), &message);
	return 0;
}

static void leave(struct weft_thread *thread, void *user)
{
	if (weft_thread_index(thread))
		return;
	weft_watch_close(control.signals);
	weft_timer_stop(weft_thread_io(thread), &control.status);
	if (control.live && isatty(STDERR_FILENO))
		fputs("\033[K", stderr);
}

/* Returns how many threads the largest wave needs. */
static unsigned int create_workers(const struct plan *plan)
{
	unsigned int threads = 0, most = 0;

	for (size_t i = 0; i < plan->count; i++) {
		const struct job *job = plan->jobs[i];

		if (i && job->wave != plan->jobs[i - 1]->wave)
			threads = 0;
		threads += job->numjobs * (1 + job->engine->needs_peer);
		most = max(most, threads);
		for (unsigned int clone = 0; clone < job->numjobs; clone++, control.count++)
			control.clones[control.count] = (struct clone){
				.worker = worker_create(job, clone, control.count + 1),
				.finished.deliver = worker_finished,
			};
	}
	return most;
}

/* As in fio, a clone with group_reporting joins the entry before it, if that is of its group. */
static void collect_results(struct report *report)
{
	struct result *last = NULL;

	for (size_t i = 0; i < control.started; i++) {
		struct result *result = &control.clones[i].worker->result;

		if (last && result->job->group_reporting && last->job->group == result->job->group)
			result_merge(last, result);
		else
			last = report->results[report->count++] = result;
	}
}

int plan_run(const struct plan *plan, enum weft_io_backend io, bool live, struct report *report)
{
	struct weft_runtime_config config = {
		.threads = 1 + create_workers(plan),
		.io = io,
		.unpinned = true,
		.enter = enter,
		.leave = leave,
	};
	sigset_t signals;
	int err;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	control.signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	if (control.signal_fd < 0)
		return -errno;
	control.report = report;
	control.live = live;
	report->began = time(NULL);
	weft_timer_init(&control.status, show_status);

	err = weft_runtime_create(&config, &control.runtime);
	if (!err) {
		err = weft_runtime_run(control.runtime);
		weft_runtime_destroy(control.runtime);
	}
	close(control.signal_fd);
	collect_results(report);
	return err;
}
