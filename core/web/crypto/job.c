/* Runs an operation at once if it is quick, and otherwise on a background thread. */
#include <openssl/err.h>
#include <stdlib.h>

#include "js/bulk.h"
#include "js/work.h"
#include "web/crypto/crypto.h"

/* The slowest hash takes about a quarter of a time slice over this much. */
#define MAX_INLINE_INPUT (64 * KIB)
#define MAX_INPUT_LEN (1024 * MIB)

static void run(void *data)
{
	struct web_job *job = data;

	job->failed = !job->operation->run(job);
	if (job->failed)
		job->ssl_error = ERR_peek_error();
	/* TLS on this thread would take what is left in the queue for its own. */
	if (job->failed || job->operation->result == WEB_JOB_VERDICT || job->operation->api)
		ERR_clear_error();
}

static JSValue throw_operation_error(JSContext *ctx, const struct web_job *job)
{
	return JS_ThrowDOMException(ctx, "OperationError", "%s",
				    job->error ?: "the key does not suit these parameters");
}

static const struct web_job_api *api_of(const struct web_job *job)
{
	static const struct web_job_api web_crypto = { web_hash_named, throw_operation_error };

	return job->operation->api ?: &web_crypto;
}

static JSValue finish(JSContext *ctx, void *data)
{
	const struct web_job *job = data;

	if (job->out.failed)
		return JS_ThrowOutOfMemory(ctx);
	if (job->failed)
		return api_of(job)->fail(ctx, job);
	if (job->operation->result == WEB_JOB_VERDICT)
		return JS_NewBool(ctx, job->verified);
	if (job->operation->result == WEB_JOB_KEY)
		return web_key_new(ctx, job->generated, true);
	return JS_NewArrayBufferCopy(ctx, (const uint8_t *)job->out.data, job->out.len);
}

static void free_copy(void *data)
{
	struct web_job *job = data;

	for (size_t i = 0; i < ARRAY_SIZE(job->keys); i++)
		EVP_PKEY_free(job->keys[i]);
	EVP_PKEY_free(job->generated);
	if (!job->operation->in_place)
		weft_buf_free(&job->out);
	weft_free(job);
}

/* Script may change the inputs once this returns, so the job gets copies, which follow it. */
static JSValue start_work(JSContext *ctx, const struct web_job *job, size_t input_len, bool wait)
{
	static const struct js_work_type type = { .run = run, .finish = finish, .free = free_copy };
	__attribute__((cleanup(js_native_drop))) struct js_native held = { 0 };
	size_t size = sizeof(*job) + input_len + ARRAY_SIZE(job->in) * WEB_JOB_SLACK;
	struct web_job *copy = malloc(size);
	char *room;

	if (!copy)
		return JS_ThrowOutOfMemory(ctx);
	*copy = *job;
	for (size_t i = 0; i < ARRAY_SIZE(job->keys); i++)
		if (job->keys[i])
			EVP_PKEY_up_ref(job->keys[i]);
	if (job->operation->memory)
		size += job->operation->memory(job);
	if (js_native_hold(ctx, &held, copy, free_copy, size))
		return JS_EXCEPTION;
	room = (char *)(copy + 1);
	for (size_t i = 0; i < ARRAY_SIZE(job->in); i++) {
		copy->in[i].data = js_bulk_memcpy(room, job->in[i].data, job->in[i].len);
		room += job->in[i].len + WEB_JOB_SLACK;
	}
	if (job->operation->in_place)
		copy->out = (struct weft_buf){ .data = (char *)copy->in[1].data,
					       .capacity = copy->in[1].len + WEB_JOB_SLACK };
	if (!wait)
		return js_work(ctx, &type, &held);
	js_work_wait(&type, &held);
	return finish(ctx, held.ptr);
}

/* It runs no script, so the bytes that it borrows stay where they are. */
static bool read_arguments(JSContext *ctx, struct web_job *job, int argc, JSValueConst *argv)
{
	const char *letters = job->operation->arguments;
	struct weft_str *in = job->in;
	EVP_PKEY **keys = job->keys;
	uint32_t *numbers = job->numbers;
	bool ok = true;

	for (int i = 0; ok && letters[i]; i++) {
		JSValueConst value = js_arg(argc, argv, i);
		const struct web_key *key = js_unwrap(value, &web_key_class);
		JS_AUTO_STR struct weft_str name = { 0 };

		if (JS_IsString(value))
			name = js_to_dom_string(ctx, value);
		switch (letters[i]) {
		case 'b':
			ok = JS_IsUndefined(value) ||
			     (js_is_buffer_source(value) && !js_to_bytes(ctx, value, in));
			in++;
			break;
		case 's':
			ok = key && !key->pair.ptr;
			*in++ = ok ? weft_buf_str(&key->secret) : WEFT_STR("");
			break;
		case 'k':
			ok = key && (*keys++ = key->pair.ptr);
			break;
		case 'h':
		case 'H':
			job->hash = api_of(job)->hash_named(name);
			ok = job->hash || (letters[i] == 'H' && JS_IsUndefined(value));
			break;
		case 'c':
			job->kind = web_key_kind_named(name);
			ok = job->kind;
			break;
		default:
			ok = JS_IsNumber(value) && !JS_ToUint32(ctx, numbers++, value);
		}
	}
	return ok;
}

static JSValue start(JSContext *ctx, const struct web_operation *operation, int argc,
		     JSValueConst *argv, bool wait)
{
	struct web_job job = { .operation = operation };
	char room[2 * EVP_MAX_MD_SIZE];
	size_t input_len = 0;
	JSValue result;

	if (!read_arguments(ctx, &job, argc, argv))
		return JS_ThrowTypeError(ctx, "an argument does not suit this operation");
	for (size_t i = 0; i < ARRAY_SIZE(job.in); i++) {
		/* To OpenSSL, NULL often means "as before" rather than "empty". */
		if (!job.in[i].len)
			job.in[i].data = "";
		input_len += job.in[i].len;
	}
	if (input_len > MAX_INPUT_LEN) {
		job.error = "the input is over 1024 MiB";
		return api_of(&job)->fail(ctx, &job);
	}
	if (input_len > MAX_INLINE_INPUT || operation->result == WEB_JOB_KEY ||
	    (operation->is_slow && operation->is_slow(&job)))
		return start_work(ctx, &job, input_len, wait);

	job.out = (struct weft_buf)WEFT_BUF_IN(room, js_ledger(ctx));
	run(&job);
	result = finish(ctx, &job);
	weft_buf_free(&job.out);
	return result;
}

JSValue web_job_start(JSContext *ctx, const struct web_operation *operation, int argc,
		      JSValueConst *argv)
{
	return start(ctx, operation, argc, argv, false);
}

JSValue web_job_wait(JSContext *ctx, const struct web_operation *operation, int argc,
		     JSValueConst *argv)
{
	return start(ctx, operation, argc, argv, true);
}
