/*
 * For a target that needs the engine, and so an agent: inputs go to a runtime on another thread.
 * The agent is closed now and then, which finds leaks.
 */
#ifndef WEFT_FUZZ_IN_AGENT_H
#define WEFT_FUZZ_IN_AGENT_H

#include <pthread.h>
#include <semaphore.h>

#include "fuzz.h"
#include "js/bind.h"

#define INPUTS_PER_AGENT 256

static struct weft_runtime *runtime;
static struct js_agent *agent;
static struct weft_str bytes;
static unsigned int inputs;
static sem_t done;

/* The target defines this. */
static void fuzz_in_agent(JSContext *ctx, struct weft_str input);

static void take_input(struct weft_task *task)
{
	JSContext *ctx = agent->realm ?
				 agent->realm->ctx :
				 js_agent_boot(agent, &(struct js_realm_config){ JS_IN_WINDOW });

	fuzz_in_agent(ctx, bytes);
	if (++inputs % INPUTS_PER_AGENT == 0)
		weft_agent_close(&agent->agent);
}

static void finish_input(struct weft_agent *idle)
{
	sem_post(&done);
}

static void free_agent(struct weft_agent *ended, enum weft_end why)
{
	free(agent);
	agent = NULL;
	sem_post(&done);
}

static void deliver(struct weft_message *message)
{
	static const struct weft_agent_ops ops = { finish_input, NULL, js_agent_closing,
						   free_agent };
	struct weft_agent_config config = { .ops = &ops,
					    .memory_limit = 256 * MIB,
					    .ledgered = true };
	static struct weft_task task;

	if (!agent) {
		agent = calloc(1, sizeof(*agent));
		weft_agent_init(&agent->agent, &config);
	}
	weft_task_init(&task, WEFT_SOURCE_HOST, take_input);
	weft_task_post(&agent->agent, &task);
}

static void *run_runtime(void *unused)
{
	weft_runtime_run(runtime);
	return NULL;
}

static void fuzz(struct weft_str input)
{
	static struct weft_message message = { .deliver = deliver };
	pthread_t thread;

	if (!runtime) {
		js_setup(JS_JIT_ON);
		sem_init(&done, 0, 0);
		weft_runtime_create(&(struct weft_runtime_config){ .threads = 1, .unpinned = true },
				    &runtime);
		pthread_create(&thread, NULL, run_runtime, NULL);
	}
	bytes = input;
	weft_thread_post(weft_runtime_thread(runtime, 0), &message);
	while (sem_wait(&done))
		;
}

#endif
