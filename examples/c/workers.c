/* A runtime with two agents: a window, and a worker that blocks and then sends it a message. */
#include <stdio.h>
#include <unistd.h>
#include <weft/agent.h>

static struct weft_runtime *runtime;
static struct weft_agent window, worker;
static struct weft_task start, work, answer;
static struct weft_message reply;

/* No agent has a task or waits for anything, and no message is in flight. */
static void stop(struct weft_liveness *liveness)
{
	weft_runtime_stop(runtime);
}

static struct weft_liveness liveness = { .quiet = stop };

static void hear_answer(struct weft_task *task)
{
	puts("window: the worker is done");
}

/* On the window's thread, but not on its stack: so it posts a task. */
static void deliver_reply(struct weft_message *message)
{
	weft_task_init(&answer, WEFT_SOURCE_MESSAGE, hear_answer);
	weft_task_post(&window, &answer);
	weft_liveness_put(&liveness);
}

static void block_a_while(struct weft_task *task)
{
	usleep(1000);
	reply.deliver = deliver_reply;
	weft_liveness_get(&liveness);
	weft_thread_post(window.thread, &reply);
}

static void start_worker(struct weft_task *task)
{
	struct weft_agent_config config = { .kind = WEFT_AGENT_DEDICATED_WORKER,
					    .creator = &window };

	weft_task_init(&work, WEFT_SOURCE_HOST, block_a_while);
	if (weft_agent_spawn(runtime, &worker, &config, &work))
		puts("window: the worker has a thread of its own");
	else
		perror("worker");
}

int main(void)
{
	struct weft_agent_config config = { .kind = WEFT_AGENT_WINDOW, .liveness = &liveness };
	int err = weft_runtime_create(&(struct weft_runtime_config){ .threads = 1 }, &runtime);

	if (err)
		return 1;
	weft_task_init(&start, WEFT_SOURCE_HOST, start_worker);
	err = weft_agent_spawn(runtime, &window, &config, &start) ? weft_runtime_run(runtime) : -1;
	weft_runtime_destroy(runtime);
	return err ? 1 : 0;
}
