/* Worker and SharedWorker, as their creator has them. */
#include "web/messaging/worker.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "js/module.h"
#include "web/timing/timing.h"

/* At the cap, a new worker waits this often and this long for the threads of terminated ones. */
#define THREAD_RETRIES 2000
#define THREAD_RETRY_US 100

/* @handle: a dedicated worker, which ends when this lets go. @port: a SharedWorker's attribute. */
struct worker_object {
	struct web_port channel;
	struct js_native handle;
	JSValue port;
};

struct options {
	struct weft_buf path;
	struct weft_str name;
	bool is_module;
};

extern struct js_class web_worker_class, web_shared_worker_class;

/* Only constructors and a worker's end take this lock; no message does. */
static pthread_mutex_t shared_lock = PTHREAD_MUTEX_INITIALIZER;
static struct weft_list shared_workers = { &shared_workers, &shared_workers };

/* Atomic: the workers that have been told to end, and may still have their threads. */
static unsigned int terminating;

static void worker_free(struct web_worker *worker)
{
	free(worker->path);
	free(worker->name);
	free(worker);
}

static void worker_put(struct web_worker *worker)
{
	if (__atomic_sub_fetch(&worker->refs, 1, __ATOMIC_ACQ_REL))
		return;
	if (!worker->is_shared)
		__atomic_sub_fetch(&terminating, 1, __ATOMIC_RELAXED);
	worker_free(worker);
}

void web_shared_worker_retire(struct web_worker *worker)
{
	pthread_mutex_lock(&shared_lock);
	weft_list_del(&worker->link);
	pthread_mutex_unlock(&shared_lock);
}

static void worker_ended(struct weft_agent *agent, enum weft_end why)
{
	struct web_worker *worker = container_of(agent, struct web_worker, agent.agent);

	worker->ended = true;
	web_end_close(worker->inside);
	if (worker->is_shared) {
		web_shared_worker_retire(worker);
		web_clones_free(web_inbox_drain(&worker->connections, NULL));
	}
	worker_put(worker);
}

static void deliver_kill(struct weft_message *message)
{
	struct web_worker *worker = container_of(message, struct web_worker, kill);

	if (!worker->ended)
		weft_agent_kill(&worker->agent.agent, WEFT_END_KILLED);
	worker_put(worker);
}

static void terminate(void *handle)
{
	struct web_worker *worker = handle;

	__atomic_add_fetch(&terminating, 1, __ATOMIC_RELAXED);
	weft_thread_post(worker->thread, &worker->kill);
}

static struct weft_thread *find_thread(struct web_worker *worker)
{
	static const struct weft_agent_ops ops = {
		.long_task = web_long_task,
		.closing = js_agent_closing,
		.ended = worker_ended,
	};
	struct weft_agent_config config = {
		.kind = worker->is_shared ? WEFT_AGENT_SHARED_WORKER : WEFT_AGENT_DEDICATED_WORKER,
		.ops = &ops,
		.creator = weft_agent_self,
		.cluster.isolated = weft_agent_self->cluster.isolated,
		.ledgered = true,
	};

	for (int retries = THREAD_RETRIES;; retries--) {
		bool hopeful = retries && __atomic_load_n(&terminating, __ATOMIC_RELAXED);
		struct weft_thread *thread =
			weft_agent_spawn(weft_thread_runtime(weft_thread_self),
					 &worker->agent.agent, &config, &worker->start);

		if (thread || errno != EAGAIN || !hopeful)
			return thread;
		usleep(THREAD_RETRY_US);
	}
}

/* It calls no engine. Return: NULL, with errno set and @inside still the caller's, if it failed. */
static struct web_worker *worker_spawn(JSContext *ctx, const struct options *options,
				       struct web_end *inside, bool is_shared)
{
	const struct weft_realm *creator = &js_realm(ctx)->settings;
	struct web_worker *worker = calloc(1, sizeof(*worker));
	struct weft_thread *thread = NULL;

	if (!worker)
		return NULL;
	worker->path = strdup(options->path.data);
	worker->name = strdup(options->name.data);
	worker->is_module = options->is_module;
	worker->is_shared = is_shared;
	worker->has_origin = creator->origin;
	if (creator->origin)
		worker->origin = *creator->origin;
	worker->policy = creator->policy;
	worker->program = weft_agent_self->liveness;
	worker->refs = is_shared ? 1 : 2;
	worker->kill.deliver = deliver_kill;
	worker->inside = inside;
	weft_list_init(&worker->link);
	weft_task_init(&worker->start, WEFT_SOURCE_HOST, web_worker_start);
	if (worker->path && worker->name)
		thread = find_thread(worker);
	if (!thread) {
		worker_free(worker);
		return NULL;
	}
	worker->thread = thread;
	return worker;
}

static JSValue throw_spawn_error(JSContext *ctx, int err)
{
	if (err != EAGAIN)
		return JS_ThrowPlainError(ctx, "cannot start a worker: %s", strerror(err));
	return JS_ThrowDOMException(
		ctx, "QuotaExceededError",
		"cannot start a worker: no thread is left, of at most %d; terminate() another first",
		WEFT_MAX_DEDICATED_THREADS);
}

static void fire_load_error(JSContext *ctx, JSValueConst object, JSValueConst report)
{
	JS_AUTO JSValue message = JS_GetPropertyUint32(ctx, report, WEB_ERROR_MESSAGE);
	struct web_event *data;
	JS_AUTO JSValue event = web_event_new(ctx, &web_event_class, WEB_ERROR, 0, &data);

	/* The standard's event says nothing of the cause. */
	if (JS_IsException(event) ||
	    JS_DefinePropertyValueStr(ctx, event, "message", js_take(&message), JS_PROP_C_W_E) < 0)
		js_report_exception(ctx);
	else
		web_dispatch(ctx, object, event);
}

/* True if it was cancelled, at the Worker object or else at the global. */
static bool fire_script_error(JSContext *ctx, JSValueConst object, JSValueConst report)
{
	JSValue fields[WEB_EVENT_FIELDS] = { [WEB_ERROR_ERROR] = JS_NULL };
	bool cancelled;

	for (int i = 0; i < WEB_ERROR_ERROR; i++)
		fields[i] = JS_GetPropertyUint32(ctx, report, i);
	cancelled =
		web_fire_error(ctx, object, fields) || web_fire_error(ctx, JS_UNDEFINED, fields);
	for (int i = 0; i < WEB_ERROR_ERROR; i++)
		JS_FreeValue(ctx, fields[i]);
	return cancelled;
}

static void receive(JSContext *ctx, JSValueConst object, struct web_clone *clone)
{
	JS_AUTO JSValue report = JS_UNDEFINED;

	if (clone->purpose == WEB_FOR_MESSAGE) {
		web_fire_message(ctx, object, clone);
		return;
	}
	report = web_deserialize(ctx, clone, NULL);
	if (JS_IsException(report))
		js_report_exception(ctx);
	else if (clone->purpose == WEB_FOR_LOAD_ERROR && web_has_listener(ctx, object, WEB_ERROR))
		fire_load_error(ctx, object, report);
	else if (clone->purpose != WEB_FOR_ERROR)
		web_worker_pass_on(ctx, report, WEB_FOR_UNCAUGHT);
	else if (!fire_script_error(ctx, object, report))
		web_worker_pass_on(ctx, report, WEB_FOR_ERROR);
}

static void options_free(struct options *options)
{
	weft_buf_free(&options->path);
	js_str_release(&options->name);
}

static int read_dictionary(JSContext *ctx, JSValueConst dictionary, JSValue *name,
			   struct options *options)
{
	static const char *const types[] = { "classic", "module", NULL };
	JS_AUTO JSValue type = JS_UNDEFINED;
	int index;

	*name = js_member(ctx, dictionary, "name");
	type = JS_IsException(*name) ? JS_EXCEPTION : js_member(ctx, dictionary, "type");
	if (JS_IsException(type))
		return -1;
	index = JS_IsUndefined(type) ? 0 : js_to_enum(ctx, type, types, "a worker's type");
	options->is_module = index;
	return min(index, 0);
}

static int read_options(JSContext *ctx, const struct js_class *class, int argc, JSValueConst *argv,
			struct options *options)
{
	JSValueConst second = js_arg(argc, argv, 1);
	JS_AUTO_STR struct weft_str url = {};
	JS_AUTO JSValue name = JS_UNDEFINED;

	if (js_need_args(ctx, argc, 1, class->name) || !(url = js_to_usv_string(ctx, argv[0])).data)
		return -1;
	if (class == &web_shared_worker_class && !JS_IsObject(second) && !JS_IsNull(second))
		name = JS_DupValue(ctx, second);
	else if (read_dictionary(ctx, second, &name, options))
		return -1;
	if (JS_IsUndefined(name))
		name = JS_NewString(ctx, "");
	options->name = js_to_dom_string(ctx, name);
	if (!options->name.data)
		return -1;
	options->path.ledger = js_ledger(ctx);
	if (strlen(url.data) == url.len &&
	    !js_name_resolve(js_realm(ctx)->settings.base_url, url.data, &options->path))
		return 0;
	JS_ThrowDOMException(ctx, "SyntaxError", "%s: '%.100s' is not a path or a local file: URL",
			     class->name, url.data);
	return -1;
}

/* Gives @object a channel that it listens to. Return: the other end, which nothing holds yet. */
static struct web_end *open_channel(JSContext *ctx, JSValueConst object, struct web_port *port)
{
	struct web_end *end = web_channel_new(), *inside = end ? end->peer : NULL;

	if (!end) {
		JS_ThrowOutOfMemory(ctx);
		return NULL;
	}
	web_port_attach(ctx, port, end);
	if (!web_port_start(ctx, object, receive))
		return inside;
	web_end_close(inside);
	return NULL;
}

static JSValue worker_construct(JSContext *ctx, JSValueConst new_target, int argc,
				JSValueConst *argv)
{
	__attribute__((cleanup(options_free))) struct options options = {};
	JS_AUTO JSValue object = JS_UNDEFINED;
	struct web_worker *worker = NULL;
	struct worker_object *data;
	struct web_end *inside;
	int err;

	if (read_options(ctx, &web_worker_class, argc, argv, &options))
		return JS_EXCEPTION;
	object = js_new(ctx, &web_worker_class, new_target, &data);
	if (JS_IsException(object))
		return JS_EXCEPTION;
	weft_preempt_disable();
	inside = open_channel(ctx, object, &data->channel);
	if (inside)
		worker = worker_spawn(ctx, &options, inside, false);
	err = errno;
	weft_preempt_enable();
	if (!worker) {
		web_end_close(inside);
		return inside ? throw_spawn_error(ctx, err) : JS_EXCEPTION;
	}
	if (js_native_hold(ctx, &data->handle, worker, terminate, sizeof(*worker)))
		return JS_EXCEPTION;
	return js_take(&object);
}

static JSValue worker_post(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return js_this(ctx, self, &web_worker_class) ? web_port_post(ctx, self, argc, argv) :
						       JS_EXCEPTION;
}

static JSValue worker_terminate(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct worker_object *data = js_this(ctx, self, &web_worker_class);

	if (!data)
		return JS_EXCEPTION;
	js_native_drop(&data->handle);
	web_port_detach(&data->channel, NULL);
	return JS_UNDEFINED;
}

static void object_finalize(JSRuntime *rt, void *data)
{
	struct worker_object *object = data;

	js_native_drop(&object->handle);
	web_port_finalize(rt, &object->channel);
	JS_FreeValueRT(rt, object->port);
}

static void object_mark(JSRuntime *rt, void *data, JS_MarkFunc *mark)
{
	JS_MarkValue(rt, ((struct worker_object *)data)->port, mark);
}

static const JSCFunctionListEntry worker_members[] = {
	JS_METHOD("postMessage", 1, worker_post), JS_METHOD("terminate", 0, worker_terminate),
	WEB_HANDLER("onmessage", WEB_MESSAGE),	  WEB_HANDLER("onmessageerror", WEB_MESSAGEERROR),
	WEB_HANDLER("onerror", WEB_ERROR),
};

JS_CLASS(web_worker_class) = {
	.name = "Worker",
	.parent = &web_target_class,
	.size = sizeof(struct worker_object),
	.construct = worker_construct,
	.length = 1,
	JS_MEMBERS(worker_members),
	.finalize = object_finalize,
};
JS_GLOBAL("Worker", JS_IN_PROGRAM, .class = &web_worker_class);

static struct web_worker *find_shared(JSContext *ctx, const struct options *options)
{
	const struct weft_origin *origin = js_realm(ctx)->settings.origin;
	struct web_worker *each;

	weft_list_for_each(each, &shared_workers, link) {
		if (each->program == weft_agent_self->liveness && each->has_origin == !!origin &&
		    (!origin || weft_same_origin(origin, &each->origin)) &&
		    !strcmp(each->path, options->path.data) &&
		    !strcmp(each->name, options->name.data))
			return each;
	}
	return NULL;
}

/*
 * Finds or starts the worker, which then has @connection and @errors. It calls no engine.
 * Return: 0, or a positive errno: EEXIST if the worker is of the other type.
 */
static int connect_shared(JSContext *ctx, const struct options *options,
			  struct web_clone *connection, struct web_end *errors)
{
	struct web_attachment waiting = { .kind = ATTACHED_PORT, .ptr = errors };
	struct web_worker *worker;
	int err = 0;

	pthread_mutex_lock(&shared_lock);
	worker = find_shared(ctx, options);
	if (!worker) {
		worker = worker_spawn(ctx, options, errors, true);
		err = worker ? 0 : errno;
		if (worker)
			weft_list_add(&worker->link, &shared_workers);
	} else if (worker->is_module != options->is_module) {
		err = EEXIST;
	} else {
		weft_buf_add(&connection->attachments, &waiting, sizeof(waiting));
		err = connection->attachments.failed ? ENOMEM : 0;
	}
	if (worker && !err) {
		web_clone_move(connection, NULL);
		web_inbox_push(&worker->connections, connection);
	}
	pthread_mutex_unlock(&shared_lock);
	return err;
}

/* A connection, whose other port is left in *@port. */
static struct web_clone *connection_new(JSContext *ctx, JSValue *port)
{
	JSValue ports[] = { JS_UNDEFINED, JS_UNDEFINED };
	int err = web_port_entangle(ctx, ports);
	JS_AUTO JSValue transfer = JS_NewArrayFrom(ctx, 1, &ports[1]);
	JS_AUTO JSValue data = JS_NewString(ctx, "");
	struct web_clone *connection = NULL;

	*port = ports[0];
	if (!err && !JS_IsException(transfer))
		connection = web_serialize_for(ctx, data, transfer, JS_UNDEFINED);
	if (connection)
		connection->purpose = WEB_FOR_CONNECT;
	return connection;
}

/* The error comes as an event, as if the worker had failed to load. */
static int refuse_other_type(JSContext *ctx, struct web_end *errors)
{
	JS_AUTO JSValue error = JS_NewTypeError(
		ctx, "a shared worker of this URL and name is running, but it has the other type");
	struct web_clone *report = JS_IsException(error) ? NULL : web_report_new(ctx, error, false);

	if (!report)
		return -1;
	report->purpose = WEB_FOR_LOAD_ERROR;
	web_clone_move(report, NULL);
	web_end_send(errors, report);
	return 0;
}

static JSValue shared_construct(JSContext *ctx, JSValueConst new_target, int argc,
				JSValueConst *argv)
{
	__attribute__((cleanup(options_free))) struct options options = {};
	JS_AUTO JSValue object = JS_UNDEFINED;
	struct web_clone *connection;
	struct worker_object *data;
	struct web_end *errors;
	int err;

	if (read_options(ctx, &web_shared_worker_class, argc, argv, &options))
		return JS_EXCEPTION;
	object = js_new(ctx, &web_shared_worker_class, new_target, &data);
	connection = JS_IsException(object) ? NULL : connection_new(ctx, &data->port);
	if (!connection)
		return JS_EXCEPTION;
	weft_preempt_disable();
	errors = open_channel(ctx, object, &data->channel);
	err = errors ? connect_shared(ctx, &options, connection, errors) : -1;
	if (err) {
		web_clone_free(connection);
		if (err == EEXIST)
			err = refuse_other_type(ctx, errors);
		web_end_close(errors);
	}
	weft_preempt_enable();
	if (err)
		return err < 0 ? JS_EXCEPTION : throw_spawn_error(ctx, err);
	return js_take(&object);
}

static JSValue shared_get_port(JSContext *ctx, JSValueConst self)
{
	struct worker_object *data = js_this(ctx, self, &web_shared_worker_class);

	return data ? JS_DupValue(ctx, data->port) : JS_EXCEPTION;
}

static const JSCFunctionListEntry shared_members[] = {
	JS_ATTRIBUTE("port", shared_get_port, NULL),
	WEB_HANDLER("onerror", WEB_ERROR),
};

JS_CLASS(web_shared_worker_class) = {
	.name = "SharedWorker",
	.parent = &web_target_class,
	.size = sizeof(struct worker_object),
	.construct = shared_construct,
	.length = 1,
	JS_MEMBERS(shared_members),
	.finalize = object_finalize,
	.mark = object_mark,
};
JS_GLOBAL("SharedWorker", JS_IN_WINDOW, .class = &web_shared_worker_class);
