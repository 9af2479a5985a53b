/* Scopes, and their rings of jobs. */
#include <errno.h>

#include "lib/handle.h"
#include "sched/internal.h"

/* A ring that a burst grew past this many jobs is given back once it is empty. */
#define KEPT_JOBS 256

__thread struct weft_scope *weft_scope_top;

static __thread struct weft_handles scopes;
static __thread struct weft_scope thread_scope;

static void use_inline_ring(struct weft_scope *scope)
{
	scope->ring = scope->inline_ring;
	scope->mask = WEFT_SCOPE_INLINE_JOBS - 1;
}

static void free_ring(struct weft_scope *scope)
{
	if (scope->ring != scope->inline_ring)
		weft_ledger_free(scope->ledger, scope->ring);
	use_inline_ring(scope);
}

/* The scope can be ended even if this fails. */
int weft_scope_init(struct weft_scope *scope, struct weft_agent *agent)
{
	memset(scope, 0, offsetof(struct weft_scope, own));
	use_inline_ring(scope);
	scope->agent = agent;
	scope->ledger = agent ? &agent->ledger : NULL;
	weft_activity_init(&scope->own, scope);
	scope->id = weft_handle_add(&scopes, scope);
	return scope->id ? 0 : -ENOMEM;
}

static void discard_jobs(struct weft_scope *scope)
{
	while (scope->head != scope->tail) {
		struct weft_job job = scope->ring[scope->head++ & scope->mask];

		if (job.ops->discard)
			job.ops->discard(job.data[0], job.data[1], job.data[2]);
	}
}

/* Whatever a callback queues here meanwhile is dropped too. */
void weft_scope_end(struct weft_scope *scope, bool call_back)
{
	scope->stopped = true;
	do {
		weft_activity_drop(&scope->own, call_back);
		weft_tasks_drop(scope, call_back);
		if (call_back)
			discard_jobs(scope);
	} while (scope->queued || !weft_list_empty(&scope->own.ops));
	scope->head = scope->tail;
	free_ring(scope);
	if (scope->id)
		weft_handle_remove(&scopes, scope->id);
	scope->id = 0;
}

struct weft_scope *weft_queue_start(void)
{
	/* The first identifier of a thread needs no memory, and agents start the queue first. */
	weft_scope_init(&thread_scope, NULL);
	weft_scope_top = &thread_scope;
	return weft_scope_top;
}

void weft_queue_release(void)
{
	if (weft_scope_top)
		weft_scope_end(&thread_scope, true);
	weft_scope_top = NULL;
	weft_handles_free(&scopes);
	weft_activities_free();
}

static void set_top(struct weft_agent *agent, struct weft_scope *scope)
{
	weft_scope_top = scope;
	if (agent)
		agent->top = scope;
}

int weft_scope_enter(struct weft_scope *scope)
{
	struct weft_scope *outer = weft_scope_current();
	int err = weft_scope_init(scope, outer->agent);

	if (err)
		return err;
	scope->outer = outer;
	scope->engine = outer->engine;
	scope->stopped = outer->stopped;
	set_top(scope->agent, scope);
	return 0;
}

void weft_scope_leave(void)
{
	struct weft_scope *scope = weft_scope_top;

	weft_scope_end(scope, true);
	set_top(scope->agent, scope->outer);
}

struct weft_scope *weft_scope_find(weft_id id)
{
	return weft_handle_find(&scopes, id);
}

void weft_scope_stop(struct weft_scope *scope)
{
	scope->stopped = true;
	if (scope->agent)
		weft_agent_wake(scope->agent);
}

int weft_scope_grow(struct weft_scope *scope)
{
	uint32_t count = scope->mask + 1, first = scope->head & scope->mask;
	struct weft_job *ring;

	if (count > UINT32_MAX / 4)
		return -ENOMEM;
	ring = weft_ledger_alloc(scope->ledger, sizeof(*ring) * count * 2);
	if (!ring)
		return -ENOMEM;
	memcpy(ring, scope->ring + first, sizeof(*ring) * (count - first));
	memcpy(ring + count - first, scope->ring, sizeof(*ring) * first);
	free_ring(scope);
	scope->ring = ring;
	scope->mask = count * 2 - 1;
	scope->head = 0;
	scope->tail = count;
	return 0;
}

static bool can_run_job(const struct weft_scope *scope)
{
	return scope->head != scope->tail && likely(!scope->stopped);
}

static void run_job(struct weft_scope *scope)
{
	const struct weft_job *job = &scope->ring[scope->head++ & scope->mask];

	job->ops->run(job->data[0], job->data[1], job->data[2]);
}

static void trim_ring(struct weft_scope *scope)
{
	if (unlikely(scope->mask >= KEPT_JOBS) && scope->head == scope->tail)
		free_ring(scope);
}

void weft_jobs_drain(void)
{
	struct weft_scope *scope = weft_scope_current();

	while (can_run_job(scope))
		run_job(scope);
	trim_ring(scope);
}

void weft_jobs_clear(void)
{
	struct weft_scope *scope = weft_scope_current();

	discard_jobs(scope);
	trim_ring(scope);
}

void weft_checkpoint(void)
{
	struct weft_scope *scope = weft_scope_current();
	weft_id activity = scope->activity;

	if (!can_run_job(scope) || scope->checkpointing)
		return;
	do {
		/* Each time, because a job that spins goes on as an ordinary task. */
		scope->checkpointing = true;
		run_job(scope);
	} while (can_run_job(scope));
	scope->checkpointing = false;
	scope->activity = activity;
	trim_ring(scope);
}
