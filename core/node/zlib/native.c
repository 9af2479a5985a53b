/* "native:zlib": runs coders in slices or off the thread, and charges for them; see native.d.ts. */
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "js/bulk.h"
#include "js/module.h"
#include "js/work.h"
#include "node/zlib/coder.h"

#define MAX_SETTINGS 32
#define INPUT_SLICE (16 * KIB)
#define OUTPUT_SLICE (64 * KIB)

/**
 * struct job - a coder, with what a call of it needs
 * @config:  until it has started
 * @staging: a slow step's copy of its input, and its output, since a kill frees the script's buffers
 * @more:    what the last call returned
 */
struct job {
	struct coder coder;
	const struct coder_config *config;
	struct coder_window window;
	uint8_t *staging;
	bool more;
};

/*
 * Brotli's encoder exits the process if it is given NULL, so a refusal leaves the library at once.
 * This is also the only place at which a slow step can be charged, give way, or learn of a kill.
 */
void *coder_alloc(void *opaque, size_t size)
{
	struct coder *coder = opaque;
	void *block = weft_work_poll() ? weft_ledger_alloc(&coder->memory, size) : NULL;

	if (block)
		return block;
	coder->wanted = size + 1;
	longjmp(coder->escape, 1);
}

void coder_free(void *coder, void *block)
{
	weft_ledger_free(&((struct coder *)coder)->memory, block);
}

bool coder_fail(struct coder *coder, const char *message, int number, const char *prefix,
		const char *name)
{
	coder->message = message;
	coder->number = number;
	snprintf(coder->code, sizeof(coder->code), "%s%s", prefix, name);
	return false;
}

bool coder_cut_short(struct coder *coder)
{
	return coder_fail(coder, "unexpected end of file", Z_BUF_ERROR, "", "Z_BUF_ERROR");
}

static void job_free(void *job)
{
	weft_ledger_release(&((struct job *)job)->coder.memory);
	free(job);
}

static void job_run(void *data)
{
	struct job *job = data;
	struct coder *coder = &job->coder;

	if (setjmp(coder->escape))
		return;
	job->more = job->config ? coder->ops->start(coder, job->config) :
				  coder->ops->step(coder, &job->window);
}

static void handle_finalize(JSRuntime *rt, void *handle)
{
	js_native_drop(handle);
}

JS_CLASS(node_coder_class) = {
	.name = "Coder",
	.size = sizeof(struct js_native),
	.finalize = handle_finalize,
};

/* Lets the coder take what its instance has left. */
static void allow_memory(struct js_native *handle)
{
	struct job *job = handle->ptr;
	size_t room = SIZE_MAX / 2;

	for (struct weft_ledger *ledger = handle->ledger; ledger; ledger = ledger->parent)
		room = min(room, ledger->limit - min(ledger->used, ledger->limit));
	job->coder.memory.limit = job->coder.memory.used + room;
}

/* What was refused is charged too, so that the instance meets its limit as with any allocation. */
static int settle_memory(JSContext *ctx, struct js_native *handle)
{
	struct job *job = handle->ptr;
	size_t size = sizeof(*job) + job->coder.memory.used + job->coder.wanted;
	bool refused =
		size > handle->size && weft_ledger_charge(handle->ledger, size - handle->size);

	if (size < handle->size)
		weft_ledger_refund(handle->ledger, handle->size - size);
	if (!refused)
		handle->size = size;
	if (!refused && !job->coder.wanted)
		return 0;
	js_native_drop(handle);
	JS_ThrowOutOfMemory(ctx);
	return -1;
}

/* Memory for the job's own use. Return: NULL if settle_memory() is going to throw. */
static void *job_alloc(struct job *job, size_t size)
{
	void *block = weft_ledger_alloc(&job->coder.memory, size);

	if (!block)
		job->coder.wanted = size;
	return block;
}

static void step_off_thread(struct js_native *handle)
{
	static const struct js_work_type type = { .run = job_run, .free = job_free };
	struct job *job = handle->ptr;
	struct coder_window *window = &job->window, real = *window;

	if (!job->staging)
		job->staging = job_alloc(job, OUTPUT_SLICE + job->coder.slice);
	if (!job->staging)
		return;
	window->out = job->staging;
	window->in = job->staging + OUTPUT_SLICE;
	if (real.in_len)
		memcpy(job->staging + OUTPUT_SLICE, real.in, real.in_len);
	js_work_wait(&type, handle);
	memcpy(real.out, job->staging, real.out_len - window->out_len);
}

static const struct coder_ops *ops_of(enum coder_mode mode)
{
	switch (mode) {
	case CODER_BROTLI_DECODE:
		return &coder_brotli_decoder;
	case CODER_BROTLI_ENCODE:
		return &coder_brotli_encoder;
	case CODER_ZSTD_ENCODE:
		return &coder_zstd_encoder;
	case CODER_ZSTD_DECODE:
		return &coder_zstd_decoder;
	default:
		return &coder_zlib;
	}
}

static int keep_dictionary(JSContext *ctx, struct js_native *handle, JSValueConst value)
{
	struct job *job = handle->ptr;
	struct weft_str bytes;
	char *copy;

	if (JS_IsUndefined(value))
		return 0;
	if (js_to_bytes(ctx, value, &bytes))
		return -1;
	allow_memory(handle);
	copy = job_alloc(job, bytes.len + 1);
	if (settle_memory(ctx, handle))
		return -1;
	if (bytes.len)
		js_bulk_memcpy(copy, bytes.data, bytes.len);
	job->coder.dictionary = (struct weft_str){ copy, bytes.len };
	return 0;
}

static JSValue open_coder(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct coder_setting settings[MAX_SETTINGS];
	struct coder_config config = { .settings = settings };
	struct js_native *handle;
	JS_AUTO JSValue object = js_new(ctx, &node_coder_class, JS_UNDEFINED, &handle);
	struct weft_str pairs;
	struct job *job;
	int mode;

	if (JS_IsException(object) || JS_ToInt32(ctx, &mode, argv[0]) ||
	    JS_ToInt64(ctx, &config.length, argv[3]) || js_to_bytes(ctx, argv[1], &pairs))
		return JS_EXCEPTION;
	config.count = min(pairs.len, sizeof(settings)) / sizeof(*settings);
	if (config.count)
		memcpy(settings, pairs.data, config.count * sizeof(*settings));
	job = malloc(sizeof(*job));
	if (!job)
		return JS_ThrowOutOfMemory(ctx);
	*job = (struct job){ .coder = { .ops = ops_of(mode), .mode = mode, .slice = INPUT_SLICE } };
	weft_ledger_init(&job->coder.memory, NULL, 0);
	if (js_native_hold(ctx, handle, job, job_free, sizeof(*job)) ||
	    keep_dictionary(ctx, handle, argv[2]))
		return JS_EXCEPTION;

	allow_memory(handle);
	job->config = &config;
	job_run(job);
	job->config = NULL;
	if (settle_memory(ctx, handle))
		return JS_EXCEPTION;
	return job->more ? js_take(&object) : JS_UNDEFINED;
}

static struct js_native *open_handle(JSContext *ctx, JSValueConst value)
{
	struct js_native *handle = js_this(ctx, value, &node_coder_class);

	if (handle && !handle->ptr)
		JS_ThrowTypeError(ctx, "zlib binding closed");
	return handle && handle->ptr ? handle : NULL;
}

/* Steps until the input is used and flushed, the output is full, or the stream ends or fails. */
static int run_steps(JSContext *ctx, struct js_native *handle, struct coder_window *all)
{
	struct job *job = handle->ptr;
	struct coder *coder = &job->coder;

	while (all->out_len && !coder->ended && !coder->message) {
		size_t in = min(all->in_len, coder->slice), out = min(all->out_len, OUTPUT_SLICE);

		/* In each of the libraries, 0 stands for no flush. */
		job->window = (struct coder_window){ all->in, all->out, in, out,
						     in == all->in_len ? all->flush : 0 };
		allow_memory(handle);
		if (coder->slow)
			step_off_thread(handle);
		else
			job_run(job);
		if (settle_memory(ctx, handle))
			return -1;
		in -= job->window.in_len;
		out -= job->window.out_len;
		*all = (struct coder_window){ all->in + in, all->out + out, all->in_len - in,
					      all->out_len - out, all->flush };
		coder->taken += in;
		weft_preempt_point();
		if (!job->more && !all->in_len)
			break;
	}
	return 0;
}

static JSValue run_coder(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct coder_window all;
	struct weft_str in, out;
	struct js_native *handle;
	struct coder *coder;
	JSValue result[5];

	if (JS_ToInt32(ctx, &all.flush, argv[1]) || js_to_bytes(ctx, argv[2], &in) ||
	    js_to_bytes(ctx, argv[3], &out))
		return JS_EXCEPTION;
	all = (struct coder_window){ (const uint8_t *)(in.len ? in.data : ""), (uint8_t *)out.data,
				     in.len, out.len, all.flush };
	handle = open_handle(ctx, argv[0]);
	if (!handle || run_steps(ctx, handle, &all))
		return JS_EXCEPTION;
	coder = &((struct job *)handle->ptr)->coder;
	result[0] = JS_NewInt64(ctx, (int64_t)all.out_len);
	result[1] = JS_NewInt64(ctx, (int64_t)all.in_len);
	if (!coder->message)
		return JS_NewArrayFrom(ctx, 2, result);
	result[2] = JS_NewInt32(ctx, coder->number);
	result[3] = JS_NewString(ctx, coder->message);
	result[4] = JS_NewString(ctx, coder->code);
	if (!JS_IsException(result[3]) && !JS_IsException(result[4]))
		return JS_NewArrayFrom(ctx, ARRAY_SIZE(result), result);
	JS_FreeValue(ctx, result[3]);
	JS_FreeValue(ctx, result[4]);
	return JS_EXCEPTION;
}

static JSValue tune_coder(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct js_native *handle;
	int level, strategy;

	if (JS_ToInt32(ctx, &level, argv[1]) || JS_ToInt32(ctx, &strategy, argv[2]))
		return JS_EXCEPTION;
	handle = open_handle(ctx, argv[0]);
	if (!handle)
		return JS_EXCEPTION;
	return JS_NewBool(ctx,
			  coder_zlib_tune(&((struct job *)handle->ptr)->coder, level, strategy));
}

static JSValue close_coder(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct js_native *handle = js_unwrap(argv[0], &node_coder_class);

	if (handle)
		js_native_drop(handle);
	return JS_UNDEFINED;
}

static JSValue checksum(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct weft_str bytes;
	uint32_t sum;

	if (JS_ToUint32(ctx, &sum, argv[1]) || js_to_bytes(ctx, argv[0], &bytes))
		return JS_EXCEPTION;
	for (size_t done = 0; done < bytes.len; done += JS_BULK_PIECE) {
		sum = crc32(sum, (const Bytef *)bytes.data + done,
			    min(bytes.len - done, JS_BULK_PIECE));
		weft_preempt_point();
	}
	return JS_NewUint32(ctx, sum);
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("openCoder", 4, open_coder), JS_METHOD("runCoder", 4, run_coder),
	JS_METHOD("tuneCoder", 3, tune_coder), JS_METHOD("closeCoder", 1, close_coder),
	JS_METHOD("checksum", 2, checksum),    JS_PROP_INT32_DEF("zlibVersion", ZLIB_VERNUM, 0),
};

JS_MODULE("native:zlib", JS_EXPORTS(functions));
