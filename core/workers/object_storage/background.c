/* What an object's storage does between requests: its own tasks, and jobs on the index of alarms. */
#include "js/bulk.h"
#include "js/module.h"
#include "js/op.h"
#include "store/alarms.h"
#include "workers/object_storage/internal.h"

struct later {
	struct js_op op;
	JSValue callback;
};

static void run_later(struct js_op *op)
{
	js_callback(op->ctx, container_of(op, struct later, op)->callback, JS_UNDEFINED, 0, NULL);
	js_op_end(op);
}

static void drop_later(struct js_op *op)
{
	JS_FreeValue(op->ctx, container_of(op, struct later, op)->callback);
}

static const struct js_op_type later_type = {
	.size = sizeof(struct later),
	.source = WEFT_SOURCE_HOST,
	.lasting = true,
	.run = run_later,
	.drop = drop_later,
};

static JSValue later(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct later *later = js_op_new(ctx, &later_type);

	if (!later)
		return JS_EXCEPTION;
	later->callback = JS_DupValue(ctx, argv[0]);
	js_assign(ctx, &later->op.context, JS_UNDEFINED);
	js_op_wake(&later->op);
	return JS_UNDEFINED;
}

static void run_wait(struct js_op *op)
{
	js_promise_settle(op->ctx, &op->promise, JS_UNDEFINED);
	js_op_end(op);
}

static const struct js_op_type wait_type = {
	.size = sizeof(struct js_op),
	.source = WEFT_SOURCE_HOST,
	.run = run_wait,
};

static void on_settled(JSContext *ctx, JSValueConst result, bool rejected, JSValueConst data)
{
	struct js_op *op = js_value_to_pointer(data);

	js_op_wake(op);
	js_op_unpin(op);
}

/* Commits end in tasks that the input gate does not hold, so the object's code must not go on there. */
static JSValue resume_after(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct js_op *op = js_op_new(ctx, &wait_type);
	JS_AUTO JSValue promise = op ? js_promise_new(ctx, &op->promise) : JS_EXCEPTION;

	if (!op)
		return JS_EXCEPTION;
	js_op_pin(op);
	if (!JS_IsException(promise) &&
	    !js_await(ctx, argv[0], on_settled, js_value_from_pointer(op)))
		return js_take(&promise);
	js_op_end(op);
	js_op_unpin(op);
	return JS_EXCEPTION;
}

static JSValue finish_index_job(JSContext *ctx, struct store_job *job)
{
	return job->error ? storage_throw(ctx, job, STORAGE_FAILED) :
			    values_read(ctx, weft_buf_str(&job->result));
}

#define JOB_TYPE(...)                                                         \
	{                                                                     \
		.job = { .store = STORE_OBJECTS,                              \
			 .database = &alarms_database,                        \
			 .run = alarms_run,                                   \
			 __VA_ARGS__ },                                       \
		.size = sizeof(struct alarms_job), .finish = finish_index_job \
	}

static const struct storage_type lowering_type = JOB_TYPE(.mode = STORE_WRITE);

/* If one of these is lost the entry is only too early, so nobody waits for the disk. */
static const struct storage_type tidying_type = JOB_TYPE(.mode = STORE_RAW, .optional = true);

static JSValue change_index(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			    int step)
{
	WEFT_AUTO_BUF struct weft_buf input = { .ledger = js_ledger(ctx) };
	struct alarms_job *job;
	STORAGE_HOLD(hold);

	if (values_pack(ctx, &input, argv[0]))
		return JS_EXCEPTION;
	job = storage_job_new(ctx, &hold, step == ALARMS_LOWER ? &lowering_type : &tidying_type,
			      ALARMS_PATH, input.len);
	if (!job)
		return JS_EXCEPTION;
	job->step = step;
	job->input = (struct weft_str){ js_bulk_memcpy(job + 1, input.data, input.len), input.len };
	return storage_start(ctx, &hold);
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("later", 1, later),
	JS_METHOD("resumeAfter", 1, resume_after),
	JS_METHOD_MAGIC("lowerEntry", 1, change_index, ALARMS_LOWER),
	JS_METHOD_MAGIC("setEntry", 1, change_index, ALARMS_SET),
	JS_METHOD_MAGIC("removeEntry", 1, change_index, ALARMS_REMOVE),
};

JS_MODULE("native:object-background", JS_EXPORTS(functions));
