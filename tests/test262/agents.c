/*
 * $262.agent, on dedicated workers. Its calls block their thread, which is harmless because each
 * agent here has one to itself.
 */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "host.h"
#include "js/shared.h"

#define MAX_AGENTS 16
#define MAX_REPORTS 256

struct worker {
	struct js_agent agent;
	struct weft_task start;
	struct weft_message kill;
	struct weft_thread *thread;
	char *source;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

/* All under @lock, across which the engine is never called. */
static struct {
	struct worker *workers[MAX_AGENTS];
	unsigned int count, running, received, ended;
	bool ending;
	void *memory;
	size_t size;
	int64_t number;
	bool is_bigint;
	char *reports[MAX_REPORTS];
	unsigned int reported, read;
} test;

JS_SLOT(receiver);

#define wait_until(condition)                               \
	do {                                                \
		pthread_mutex_lock(&lock);                  \
		while (!(condition))                        \
			pthread_cond_wait(&changed, &lock); \
		pthread_mutex_unlock(&lock);                \
	} while (0)

#define announce(change)                          \
	do {                                      \
		pthread_mutex_lock(&lock);        \
		change;                           \
		pthread_cond_broadcast(&changed); \
		pthread_mutex_unlock(&lock);      \
	} while (0)

static void receive(JSContext *ctx, JSValueConst callback)
{
	JSValue args[2];

	wait_until(test.memory || test.ending);
	if (!test.memory)
		return;
	args[0] = js_shared_wrap(ctx, test.memory, test.size, 0);
	args[1] = test.is_bigint ? JS_NewBigInt64(ctx, test.number) : JS_NewInt64(ctx, test.number);
	announce(test.received++);
	js_callback(ctx, callback, JS_UNDEFINED, ARRAY_SIZE(args), args);
	JS_FreeValue(ctx, args[0]);
	JS_FreeValue(ctx, args[1]);
}

static void run_worker(struct weft_task *task)
{
	struct worker *worker = container_of(task, struct worker, start);
	struct js_realm_config config = { .exposure = JS_IN_WORKLET };
	JSContext *ctx = js_agent_boot(&worker->agent, &config);
	JSValue result;

	announce(test.running++);
	JS_FreeValue(ctx, host_define(ctx));
	result = JS_Eval(ctx, worker->source, strlen(worker->source), "<agent>", 0);
	if (JS_IsException(result))
		js_report_exception(ctx);
	JS_FreeValue(ctx, result);
	if (JS_IsObject(*js_slot(ctx, &receiver)))
		receive(ctx, *js_slot(ctx, &receiver));
}

static void kill_worker(struct weft_message *message)
{
	weft_agent_kill(&container_of(message, struct worker, kill)->agent.agent, WEFT_END_KILLED);
}

static void worker_ended(struct weft_agent *agent, enum weft_end why)
{
	struct worker *worker = container_of(agent, struct worker, agent.agent);

	free(worker->source);
	free(worker);
	announce(test.ended++);
}

static JSValue start(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	static const struct weft_agent_ops ops = { .ended = worker_ended };
	struct weft_agent_config config = {
		.kind = WEFT_AGENT_DEDICATED_WORKER,
		.ops = &ops,
		.creator = weft_agent_self,
		.ledgered = true,
	};
	JS_AUTO_STR struct weft_str source = js_to_usv_string(ctx, argv[0]);
	struct worker *worker;

	if (!source.data)
		return JS_EXCEPTION;
	worker = calloc(1, sizeof(*worker));
	if (test.count == MAX_AGENTS || !worker || !(worker->source = strdup(source.data)))
		abort();
	worker->kill.deliver = kill_worker;
	weft_task_init(&worker->start, WEFT_SOURCE_HOST, run_worker);
	worker->thread = weft_agent_spawn(weft_thread_runtime(weft_thread_self),
					  &worker->agent.agent, &config, &worker->start);
	if (!worker->thread)
		abort();
	test.workers[test.count++] = worker;
	wait_until(test.running == test.count);
	return JS_UNDEFINED;
}

static JSValue broadcast(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	void *memory = JS_GetArrayBuffer(ctx, &test.size, argv[0]);

	if (!memory || JS_ToInt64Ext(ctx, &test.number, argv[1]))
		return JS_EXCEPTION;
	test.is_bigint = JS_IsBigInt(argv[1]);
	announce(test.memory = memory);
	wait_until(test.received == test.count);
	return JS_UNDEFINED;
}

static JSValue receive_broadcast(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	js_assign(ctx, js_slot(ctx, &receiver), JS_DupValue(ctx, argv[0]));
	return JS_UNDEFINED;
}

static JSValue report(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str text = js_to_usv_string(ctx, argv[0]);

	if (!text.data)
		return JS_EXCEPTION;
	announce(if (test.reported < MAX_REPORTS) test.reports[test.reported++] =
			 strdup(text.data));
	return JS_UNDEFINED;
}

static JSValue get_report(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	const char *text;

	announce(text = test.read < test.reported ? test.reports[test.read++] : NULL);
	return text ? JS_NewString(ctx, text) : JS_NULL;
}

static JSValue sleep_for(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct timespec left;
	uint32_t ms;

	if (JS_ToUint32(ctx, &ms, argv[0]))
		return JS_EXCEPTION;
	left = (struct timespec){ ms / 1000, ms % 1000 * WEFT_MSEC };
	while (nanosleep(&left, &left))
		continue;
	return JS_UNDEFINED;
}

static JSValue monotonic_now(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return JS_NewFloat64(ctx, (double)weft_now() / WEFT_MSEC);
}

/* Each is killed when its test ends. */
static JSValue leaving(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return JS_UNDEFINED;
}

JSValue agents_object(JSContext *ctx)
{
	static const JSCFunctionListEntry members[] = {
		JS_METHOD("start", 1, start),
		JS_METHOD("broadcast", 2, broadcast),
		JS_METHOD("receiveBroadcast", 1, receive_broadcast),
		JS_METHOD("report", 1, report),
		JS_METHOD("getReport", 0, get_report),
		JS_METHOD("sleep", 1, sleep_for),
		JS_METHOD("monotonicNow", 0, monotonic_now),
		JS_METHOD("leaving", 0, leaving),
	};
	JSValue object = JS_NewObject(ctx);

	JS_SetPropertyFunctionList(ctx, object, members, ARRAY_SIZE(members));
	return object;
}

void agents_end(void)
{
	announce(test.ending = true);
	for (unsigned int i = 0; i < test.count; i++)
		weft_thread_post(test.workers[i]->thread, &test.workers[i]->kill);
	wait_until(test.ended == test.count);
	while (test.reported)
		free(test.reports[--test.reported]);
	memset(&test, 0, sizeof(test));
}
