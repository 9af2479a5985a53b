/* A script's storage jobs, as computations that have a queue of their own. */
#include "workers/storage/job.h"

#include <stdlib.h>

#include "js/work.h"
#include "workers/function_internal.h"

/**
 * struct envelope - what is before each job, in one block with its input and its path
 * @work: that of whoever waits for it
 */
struct envelope {
	struct weft_work *work;
	_Alignas(max_align_t) struct store_job job;
};

static struct envelope *envelope_of(struct store_job *job)
{
	return container_of(job, struct envelope, job);
}

static const struct storage_type *type_of(const struct store_job *job)
{
	return container_of(job->type, const struct storage_type, job);
}

struct vault *storage_vault(JSContext *ctx)
{
	struct function *function = function_of(ctx);

	if (unlikely(!function->vault))
		function->vault =
			vault_get(function->source.data_name, function->source.data_limits);
	if (!function->vault)
		JS_ThrowOutOfMemory(ctx);
	return function->vault;
}

void storage_job_free(void *job)
{
	if (type_of(job)->free)
		type_of(job)->free(job);
	store_job_clear(job);
	weft_free(envelope_of(job));
}

void *storage_job_new(JSContext *ctx, struct js_native *hold, const struct storage_type *type,
		      const char *path, size_t extra)
{
	size_t head = offsetof(struct envelope, job) + type->size;
	size_t path_size = path ? strlen(path) + 1 : 0, size = head + extra + path_size;
	struct vault *vault = storage_vault(ctx);
	struct envelope *envelope = vault ? malloc(size) : NULL;

	if (!vault)
		return NULL;
	if (envelope) {
		memset(envelope, 0, head);
		envelope->job.type = &type->job;
		envelope->job.vault = vault;
		if (path)
			envelope->job.path =
				memcpy((char *)envelope + head + extra, path, path_size);
	}
	return js_native_hold(ctx, hold, envelope ? &envelope->job : NULL, storage_job_free, size) ?
		       NULL :
		       hold->ptr;
}

static void on_progress(struct store_job *job)
{
	struct weft_work *work = envelope_of(job)->work;

	work->cpu_ns = job->cpu_ns;
	work->progress(work);
}

static void on_done(struct store_job *job)
{
	struct weft_work *work = envelope_of(job)->work;

	work->cpu_ns = job->cpu_ns;
	work->done(work);
}

static void submit(void *data, struct weft_work *work)
{
	struct store_job *job = data;

	envelope_of(job)->work = work;
	job->progress = on_progress;
	job->done = on_done;
	store_submit(job);
}

static void cancel(void *job)
{
	store_cancel(job);
}

static JSValue finish(JSContext *ctx, void *job)
{
	return type_of(job)->finish(ctx, job);
}

static const struct js_work_type work_type = {
	.finish = finish,
	.free = storage_job_free,
	.submit = submit,
	.cancel = cancel,
};

/* To a Durable Object, every store but its own is a part of the outside world. */
static const struct js_work_type output_type = {
	.finish = finish,
	.free = storage_job_free,
	.submit = submit,
	.cancel = cancel,
	.is_output = true,
};

static bool is_output(const struct store_job *job)
{
	return job->type->store != STORE_OBJECTS;
}

JSValue storage_start(JSContext *ctx, struct js_native *hold)
{
	return js_work(ctx, is_output(hold->ptr) ? &output_type : &work_type, hold);
}

JSValue storage_wait(JSContext *ctx, struct js_native *hold)
{
	weft_expect(!is_output(hold->ptr), "a job that passes no output gate");
	weft_thread_expect_reply();
	return hold->ptr && js_work_wait(&work_type, hold) ? finish(ctx, hold->ptr) :
							     JS_ThrowOutOfMemory(ctx);
}

static void free_when_done(struct store_job *job)
{
	storage_job_free(job);
}

void storage_release(void *data)
{
	struct store_job *job = data;

	job->progress = NULL;
	job->done = free_when_done;
	store_submit(job);
}

JSValue storage_throw(JSContext *ctx, struct store_job *job, const char *prefix)
{
	WEFT_AUTO_BUF struct weft_buf text = { .ledger = js_ledger(ctx) };
	JS_AUTO JSValue message = JS_UNDEFINED;
	JS_AUTO JSValue error = JS_NewError(ctx);

	weft_buf_printf(&text, "%s%s", prefix, store_cause(job));
	message = js_from_buf(ctx, &text);
	if (JS_IsException(error) || JS_IsException(message) ||
	    JS_DefinePropertyValueStr(ctx, error, "message", js_take(&message),
				      JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE) < 0)
		return JS_EXCEPTION;
	return JS_Throw(ctx, js_take(&error));
}
