/* Starting and stopping the threads, and the pool of dedicated ones. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "sched/internal.h"

/* The kernel's limit, with the NUL. */
#define THREAD_NAME_SIZE 16

unsigned int weft_runtime_threads(const struct weft_runtime *runtime)
{
	return runtime->config.threads;
}

struct weft_thread *weft_runtime_thread(struct weft_runtime *runtime, unsigned int index)
{
	return runtime->threads[index];
}

/* Starting from the CPU that the kernel chose keeps several small processes off the same one. */
static void assign_cpus(struct weft_runtime *runtime)
{
	int cpu = max(sched_getcpu(), 0);

	for (unsigned int i = 0; i < runtime->config.threads; i++, cpu++) {
		while (!CPU_ISSET(cpu % CPU_SETSIZE, &runtime->cpus))
			cpu++;
		runtime->threads[i]->cpu = cpu % CPU_SETSIZE;
	}
}

int weft_runtime_create(const struct weft_runtime_config *config, struct weft_runtime **result)
{
	struct weft_runtime *runtime;
	int err = -ENOMEM;

	if (config->threads > WEFT_MAX_THREADS)
		return -EINVAL;
	runtime = calloc(1, sizeof(*runtime));
	if (!runtime)
		return -ENOMEM;
	runtime->config = *config;
	if (!config->threads)
		runtime->config.threads = weft_cpu_count();
	pthread_mutex_init(&runtime->lock, NULL);
	pthread_cond_init(&runtime->changed, NULL);
	weft_list_init(&runtime->idle);

	if (sched_getaffinity(0, sizeof(runtime->cpus), &runtime->cpus)) {
		err = -errno;
		goto destroy;
	}
	runtime->work = weft_work_pool_new(runtime, false);
	runtime->prompt_work = weft_work_pool_new(runtime, true);
	if (!runtime->work || !runtime->prompt_work)
		goto destroy;
	for (; runtime->count < runtime->config.threads; runtime->count++) {
		runtime->threads[runtime->count] = weft_thread_new(runtime, runtime->count);
		if (!runtime->threads[runtime->count])
			goto destroy;
	}
	if (!config->unpinned)
		assign_cpus(runtime);
	*result = runtime;
	return 0;
destroy:
	weft_runtime_destroy(runtime);
	return err;
}

void weft_runtime_destroy(struct weft_runtime *runtime)
{
	for (unsigned int i = 0; i < runtime->count; i++)
		free(runtime->threads[i]);
	weft_work_pool_free(runtime->work);
	weft_work_pool_free(runtime->prompt_work);
	pthread_cond_destroy(&runtime->changed);
	pthread_mutex_destroy(&runtime->lock);
	free(runtime);
}

static void stop_with(struct weft_runtime *runtime, int error)
{
	pthread_mutex_lock(&runtime->lock);
	if (!runtime->stopping) {
		runtime->stopping = true;
		runtime->error = error;
		for (unsigned int i = 0; i < runtime->count; i++)
			weft_thread_post(runtime->threads[i], &runtime->threads[i]->stop);
	}
	pthread_mutex_unlock(&runtime->lock);
}

void weft_runtime_stop(struct weft_runtime *runtime)
{
	stop_with(runtime, 0);
}

static bool any_mail(struct weft_runtime *runtime)
{
	for (unsigned int i = 0; i < runtime->count; i++) {
		if (runtime->threads[i]->launched && !mailbox_empty(&runtime->threads[i]->mailbox))
			return true;
	}
	return false;
}

/*
 * Waits until every thread is here and no message is left. Only then may a thread free what its
 * messages use, or the ring by which others would wake it.
 */
static void quiesce(struct weft_thread *thread)
{
	struct weft_runtime *runtime = thread->runtime;
	unsigned int round;

	weft_thread_settle(thread);
	pthread_mutex_lock(&runtime->lock);
	round = runtime->quiet_rounds;
	runtime->active--;
	pthread_cond_broadcast(&runtime->changed);
	while (runtime->quiet_rounds == round) {
		if (!mailbox_empty(&thread->mailbox)) {
			runtime->active++;
			pthread_mutex_unlock(&runtime->lock);
			weft_thread_settle(thread);
			pthread_mutex_lock(&runtime->lock);
			runtime->active--;
		} else if (!runtime->active && !any_mail(runtime)) {
			runtime->quiet_rounds++;
			for (unsigned int i = 0; i < runtime->count; i++)
				runtime->active += runtime->threads[i]->launched;
		} else {
			pthread_cond_wait(&runtime->changed, &runtime->lock);
			continue;
		}
		pthread_cond_broadcast(&runtime->changed);
	}
	pthread_mutex_unlock(&runtime->lock);
}

static void serve(struct weft_thread *thread, int err)
{
	const struct weft_runtime_config *config = &thread->runtime->config;

	if (!err && !thread->dedicated && config->enter)
		err = config->enter(thread, config->user);
	if (err)
		stop_with(thread->runtime, err);
	else
		weft_thread_loop(thread);

	weft_thread_settle(thread);
	if (!thread->index) {
		weft_work_pool_stop(thread->runtime->work);
		weft_work_pool_stop(thread->runtime->prompt_work);
	}
	quiesce(thread);
	if (!err && !thread->dedicated && config->leave)
		config->leave(thread, config->user);
	quiesce(thread);
	weft_thread_teardown(thread);
}

/* For top, perf and debuggers. The first thread's name is the process's, and so is left alone. */
static void set_name(const struct weft_thread *thread)
{
	char name[THREAD_NAME_SIZE];

	if (gettid() == getpid())
		return;
	snprintf(name, sizeof(name), "weft-%s-%u", thread->dedicated ? "agent" : "loop",
		 thread->index - (thread->dedicated ? thread->runtime->config.threads : 0));
	pthread_setname_np(pthread_self(), name);
}

static void *shared_main(void *thread)
{
	set_name(thread);
	serve(thread, weft_thread_setup(thread));
	return NULL;
}

/* Its creator holds the lock and waits for @ready, so a failure can still be its to report. */
static void *dedicated_main(void *arg)
{
	struct weft_thread *thread = arg;

	set_name(thread);
	thread->error = weft_thread_setup(thread);
	if (thread->error) {
		weft_thread_teardown(thread);
		sem_post(&thread->ready);
	} else {
		sem_post(&thread->ready);
		serve(thread, 0);
	}
	return NULL;
}

/* With the lock held. */
static int launch(struct weft_thread *thread, void *(*main)(void *))
{
	int err = thread->index ? pthread_create(&thread->pthread, NULL, main, thread) : 0;

	if (err)
		return -err;
	thread->launched = true;
	thread->runtime->active++;
	return 0;
}

int weft_runtime_run(struct weft_runtime *runtime)
{
	char callers_name[THREAD_NAME_SIZE] = "";
	int err = 0;

	pthread_getname_np(pthread_self(), callers_name, sizeof(callers_name));
	/* Before this thread is pinned, as the one that it starts takes its mask. */
	weft_reclaim_setup();
	pthread_mutex_lock(&runtime->lock);
	for (unsigned int i = 0; i < runtime->config.threads && !err; i++)
		err = launch(runtime->threads[i], shared_main);
	pthread_mutex_unlock(&runtime->lock);
	if (err)
		stop_with(runtime, err);

	shared_main(runtime->threads[0]);
	if (*callers_name)
		pthread_setname_np(pthread_self(), callers_name);
	for (unsigned int i = 1; i < runtime->count; i++) {
		if (runtime->threads[i]->launched)
			pthread_join(runtime->threads[i]->pthread, NULL);
	}
	return runtime->error;
}

/* With the lock held. The new thread is left on the idle list. */
static int add_dedicated_thread(struct weft_runtime *runtime)
{
	struct weft_thread *thread;
	int err;

	if (runtime->count - runtime->config.threads == WEFT_MAX_DEDICATED_THREADS)
		return -EAGAIN;
	thread = weft_thread_new(runtime, runtime->count);
	if (!thread)
		return -ENOMEM;
	sem_init(&thread->ready, 0, 0);
	err = launch(thread, dedicated_main);
	if (err)
		goto free;
	while (sem_wait(&thread->ready))
		; /* a tick interrupted it */
	err = thread->error;
	if (err)
		goto join;
	runtime->threads[runtime->count++] = thread;
	weft_list_add(&thread->link, &runtime->idle);
	return 0;
join:
	pthread_join(thread->pthread, NULL);
	runtime->active--;
free:
	free(thread);
	return err;
}

struct weft_thread *weft_runtime_lend_thread(struct weft_runtime *runtime)
{
	struct weft_thread *thread = NULL;
	int err = 0;

	pthread_mutex_lock(&runtime->lock);
	if (runtime->stopping)
		err = -ESHUTDOWN;
	else if (weft_list_empty(&runtime->idle))
		err = add_dedicated_thread(runtime);
	if (!err) {
		thread = weft_list_first(&runtime->idle, struct weft_thread, link);
		weft_list_del(&thread->link);
	}
	pthread_mutex_unlock(&runtime->lock);
	errno = -err;
	return thread;
}

void weft_runtime_return_thread(struct weft_thread *thread)
{
	pthread_mutex_lock(&thread->runtime->lock);
	weft_list_add(&thread->link, &thread->runtime->idle);
	pthread_mutex_unlock(&thread->runtime->lock);
}
