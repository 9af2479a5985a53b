/*
 * Storage jobs that a script starts. Their time and memory are charged to its tenant, and they are
 * cancelled with its request or its instance. All is for the agent's stack.
 *
 *	STORAGE_HOLD(hold);
 *	struct my_job *job = storage_job_new(ctx, &hold, &my_type, path, key.len);
 *
 *	if (!job)
 *		return JS_EXCEPTION;
 *	memcpy(job->key, key.data, key.len);
 *	return storage_start(ctx, &hold);
 */
#ifndef WEFT_WORKERS_STORAGE_JOB_H
#define WEFT_WORKERS_STORAGE_JOB_H

#include "js/bind.h"
#include "store/job.h"

/**
 * struct storage_type
 * @size:   of the struct that begins with a &struct store_job
 * @finish: makes a value of the job, whether that has failed or not; see storage_throw()
 * @free:   optional; frees what else the job holds, however it ends. It touches no JS value.
 */
struct storage_type {
	struct store_job_type job;
	size_t size;
	JSValue (*finish)(JSContext *ctx, struct store_job *job);
	void (*free)(struct store_job *job);
};

/* Owns a job until it is started, so that a throw or a kill frees it. */
#define STORAGE_HOLD(name) __attribute__((cleanup(js_native_drop))) struct js_native name = { 0 }

/** storage_vault() - that of the running function; NULL if it threw */
struct vault *storage_vault(JSContext *ctx);

/**
 * storage_job_new() - a job that is zeroed but for its &struct store_job; NULL if it threw
 * @hold:  on the stack, or in an object's data
 * @path:  of its database, which is copied; or NULL
 * @extra: bytes for its input, which follow the type's @size and are not zeroed
 */
void *storage_job_new(JSContext *ctx, struct js_native *hold, const struct storage_type *type,
		      const char *path, size_t extra);

/** storage_start() - submit the job of @hold. Return: a promise for what its @finish gives. */
JSValue storage_start(JSContext *ctx, struct js_native *hold);

/** storage_wait() - submit it, and let only other agents run until it is done. Return: as @finish. */
JSValue storage_wait(JSContext *ctx, struct js_native *hold);

/**
 * storage_job_free() - free a job that was made by storage_job_new(), and is not under way
 *
 * storage_release() submits one that nobody waits for, and frees it afterwards. It suits what must be
 * undone after a kill, as &js_native.free of a hold. Neither needs the agent's stack.
 */
void storage_job_free(void *job);
void storage_release(void *job);

/** storage_throw() - throw an Error with @prefix and the cause of @job's failure */
JSValue storage_throw(JSContext *ctx, struct store_job *job, const char *prefix);

#endif
