/*
 * Scheduler tests write down what happens, and assert the whole trace at the end: a failed assertion
 * could not jump out of an agent's stack.
 */
#ifndef WEFT_TESTS_SCHED_SUPPORT_H
#define WEFT_TESTS_SCHED_SUPPORT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/agent.h>
#include <weft/engine.h>

#include "lib/compiler.h"
#include "test.h"

static char trace[8192];

static inline void note(const char *word)
{
	size_t len = strlen(trace);

	snprintf(trace + len, sizeof(trace) - len, "%s%s", len ? " " : "", word);
}

#define assert_trace(expected)                        \
	do {                                          \
		assert_string_equal(trace, expected); \
		trace[0] = '\0';                      \
	} while (0)

/* A job notes its name, or "-name" if it is discarded, and then calls its function if it has one. */
static inline void run_named_job(union weft_word name, union weft_word b, union weft_word c)
{
	void (*then)(void) = b.ptr;

	note(name.ptr);
	if (then)
		then();
}

static inline void note_discard(const char *name)
{
	char word[64];

	snprintf(word, sizeof(word), "-%s", name);
	note(word);
}

static inline void discard_named_job(union weft_word name, union weft_word b, union weft_word c)
{
	note_discard(name.ptr);
}

static inline struct weft_job named_job(const char *name, void (*then)(void))
{
	static const struct weft_job_ops ops = { run_named_job, discard_named_job };

	return (struct weft_job){ &ops, { { .ptr = (void *)name }, { .ptr = then } } };
}

static inline void enqueue(const char *name)
{
	weft_job_enqueue(named_job(name, NULL));
}

/* A step is a task, or an operation, that does the same. */
struct step {
	struct weft_op op;
	const char *name;
	void (*then)(void);
};

static struct step steps[256];
static unsigned int step_count;

static inline void run_step(struct weft_task *task)
{
	struct step *step = container_of(task, struct step, op.task);

	weft_op_end(&step->op);
	note(step->name);
	if (step->then)
		step->then();
}

static inline void discard_step(struct weft_task *task)
{
	struct step *step = container_of(task, struct step, op.task);

	weft_op_end(&step->op);
	note_discard(step->name);
}

static inline void cancel_step(struct weft_op *op)
{
	discard_step(&op->task);
}

static inline struct weft_task *new_task(enum weft_task_source source, const char *name,
					 void (*then)(void))
{
	struct step *step = &steps[step_count++];

	*step = (struct step){ .name = name, .then = then };
	weft_task_init(&step->op.task, source, run_step);
	step->op.task.discard = discard_step;
	return &step->op.task;
}

static inline void post(enum weft_task_source source, const char *name, void (*then)(void))
{
	weft_task_post(weft_agent_self, new_task(source, name, then));
}

static inline struct weft_op *new_op(enum weft_task_source source, const char *name,
				     void (*then)(void))
{
	struct weft_op *op = container_of(new_task(source, name, then), struct weft_op, task);

	weft_op_begin(op, weft_activity_current(weft_scope_current()), cancel_step);
	return op;
}

static inline struct weft_op *after_ms(unsigned int ms, const char *name, void (*then)(void))
{
	struct weft_op *op = new_op(WEFT_SOURCE_TIMER, name, then);

	weft_op_wake_at(op, weft_now() + ms * WEFT_MSEC);
	return op;
}

/* A program is a runtime with one shared thread, which stops when no agent has anything to do. */
static struct weft_runtime *runtime;
static struct weft_agent agents[8];
static struct weft_agent_config first_config;
static struct weft_liveness liveness;

static inline void stop_runtime(struct weft_liveness *quiet)
{
	weft_runtime_stop(runtime);
}

static inline int start_first_agent(struct weft_thread *thread, void *first)
{
	first_config.liveness = &liveness;
	return weft_agent_spawn(runtime, &agents[0], &first_config, first) ? 0 : -1;
}

static inline void run_program_with(struct weft_agent_config config, void (*start)(void))
{
	struct weft_runtime_config runtime_config = {
		.threads = 1,
		.unpinned = true,
		.enter = start_first_agent,
	};

	step_count = 0;
	trace[0] = '\0';
	first_config = config;
	liveness = (struct weft_liveness){ .quiet = stop_runtime };
	runtime_config.user = new_task(WEFT_SOURCE_HOST, "start", start);
	assert_int_equal(weft_runtime_create(&runtime_config, &runtime), 0);
	assert_int_equal(weft_runtime_run(runtime), 0);
	weft_runtime_destroy(runtime);
}

static inline void run_program(void (*start)(void))
{
	run_program_with((struct weft_agent_config){ .kind = WEFT_AGENT_WINDOW }, start);
}

/* Another window agent on this thread, with a first task. */
static inline void start_neighbour(const char *name, void (*then)(void))
{
	weft_agent_init(&agents[1], &(struct weft_agent_config){ .creator = &agents[0] });
	weft_task_post(&agents[1], new_task(WEFT_SOURCE_HOST, name, then));
}

#endif
