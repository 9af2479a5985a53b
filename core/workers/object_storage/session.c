/* Gathers an object's changes, and sends them to its database with each job. */
#include <errno.h>

#include "js/bulk.h"
#include "js/module.h"
#include "workers/function_internal.h"
#include "workers/object_storage/internal.h"
#include "workers/storage/sql.h"

/* Changes are sent without waiting for another job once they take this many bytes. */
#define MAX_GATHERED MIB

/**
 * struct session_job
 * @waiter: the session, while it waits for the job and so cannot be collected
 * @needed: for the closing job: it may have something to undo, close or remove
 */
struct session_job {
	struct object_job object;
	struct session *waiter;
	bool needed;
	char bytes[];
};

extern struct js_class session_class;

static struct session_job *job_of(struct store_job *base)
{
	return container_of(base, struct session_job, object.base);
}

static struct session_job *closing_job(struct session *session)
{
	return session->closing.ptr;
}

static void free_job(struct store_job *base)
{
	ref_put(job_of(base)->object.session);
}

static JSValue finish_step(JSContext *ctx, struct store_job *base)
{
	struct object_job *job = &job_of(base)->object;
	struct session *session = job_of(base)->waiter;

	/* One that could not even start has harmed nothing, unless it carried changes. */
	session->failed = base->error && !job->refused && (job->started || object_job_writes(job));
	if (job->started)
		session->in_transaction = job->in_transaction;
	if (base->error)
		return storage_throw(ctx, base,
				     base->error == -EINVAL && job->refused ? "" : STORAGE_FAILED);
	if (job->step != OBJECT_EXEC && job->step != OBJECT_FETCH)
		return values_read(ctx, weft_buf_str(&base->result));
	return batch_new(ctx, session, base->result.data);
}

static JSValue finish_commit(JSContext *ctx, struct store_job *base)
{
	if (base->error == -EINVAL)
		return storage_throw(
			ctx, base,
			"Durable Object was reset and rolled back to its last known good state because the application left the database in a state where constraints were violated: ");
	return base->error ? storage_throw(ctx, base, STORAGE_FAILED) : JS_UNDEFINED;
}

#define JOB_TYPE(finish_, ...)                                                            \
	{                                                                                 \
		.job = { .store = STORE_OBJECTS,                                          \
			 .database = &object_database,                                    \
			 .mode = STORE_RAW,                                               \
			 .run = object_job_run,                                           \
			 __VA_ARGS__ },                                                   \
		.size = sizeof(struct session_job), .finish = (finish_), .free = free_job \
	}

static const struct storage_type reading_type = JOB_TYPE(finish_step, .optional = true);
static const struct storage_type writing_type = JOB_TYPE(finish_step);
static const struct storage_type commit_type = JOB_TYPE(finish_commit);
static const struct storage_type syncing_type = JOB_TYPE(finish_commit, .optional = true);
static const struct storage_type closing_type = JOB_TYPE(NULL, .optional = true, .lasting = true);

static struct weft_str copy_to(char **room, const char *data, size_t len)
{
	struct weft_str copy = { *room, len };

	if (len)
		js_bulk_memcpy(*room, data, len);
	*room += len;
	return copy;
}

/* Return: a job that has taken over all that @session has gathered, or NULL if it threw. */
static struct session_job *make_job(JSContext *ctx, struct js_native *hold,
				    const struct storage_type *type, struct session *session,
				    struct weft_str input)
{
	struct session_job *closing = closing_job(session), *job;
	/* Making the job may collect garbage, and so add to these. */
	size_t closed = session->closed.len;
	char *room;

	job = storage_job_new(ctx, hold, type, closing->object.base.path,
			      session->changes.len + closed + input.len);
	if (!job)
		return NULL;
	room = job->bytes;
	job->object.session = ref_get(closing->object.session);
	job->object.follows = session->written;
	job->object.changes = copy_to(&room, session->changes.data, session->changes.len);
	job->object.closed = copy_to(&room, session->closed.data, closed);
	job->object.input = copy_to(&room, input.data, input.len);
	weft_buf_free(&session->changes);
	if (closed) {
		session->closed.len -= closed;
		memmove(session->closed.data, session->closed.data + closed, session->closed.len);
	}
	return job;
}

static void note_what_is_open(struct session *session)
{
	closing_job(session)->needed = session->failed || session->in_transaction ||
				       session->emptied || session->committing ||
				       session->closed.len || !weft_list_empty(&session->batches);
}

JSValue session_step(JSContext *ctx, struct session *session, enum object_step step,
		     const struct weft_buf *input)
{
	bool writes = session->changes.len || step == OBJECT_EXEC || step == OBJECT_FETCH;
	struct session_job *job;
	STORAGE_HOLD(hold);
	JSValue result;

	if (input->failed)
		return JS_ThrowOutOfMemory(ctx);
	job = make_job(ctx, &hold, writes ? &writing_type : &reading_type, session,
		       weft_buf_str(input));
	if (!job)
		return JS_EXCEPTION;
	job->object.step = step;
	job->waiter = session;
	session->emptied |= step == OBJECT_DELETE_ALL;
	session->written += object_job_writes(&job->object);
	/* Until the job is known to have gone well. */
	session->failed = true;
	note_what_is_open(session);
	result = storage_wait(ctx, &hold);
	note_what_is_open(session);
	return result;
}

struct session *session_of(JSContext *ctx, JSValueConst value)
{
	struct session *session = js_this(ctx, value, &session_class);

	if (!session || !session->failed)
		return session;
	JS_ThrowPlainError(ctx, STORAGE_FAILED "an earlier write has failed");
	return NULL;
}

static void send_closing_job(void *job)
{
	if (((struct session_job *)job)->needed)
		storage_release(job);
	else
		storage_job_free(job);
}

static void end_session(JSRuntime *rt, void *data)
{
	struct session *session = data;

	session->failed = true;
	while (!weft_list_empty(&session->batches))
		batch_forget_cursor(weft_list_first(&session->batches, struct batch, link));
	js_native_drop(&session->closing);
	weft_buf_free(&session->changes);
	weft_buf_free(&session->closed);
}

JS_CLASS(session_class) = {
	.name = "StorageSession",
	.size = sizeof(struct session),
	.finalize = end_session,
};

static JSValue open_session(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str class_name = js_to_usv_string(ctx, argv[0]);
	JS_AUTO_STR struct weft_str id = js_to_usv_string(ctx, argv[1]);
	WEFT_AUTO_BUF struct weft_buf path = { .ledger = js_ledger(ctx) };
	JS_AUTO JSValue object = JS_UNDEFINED;
	struct session *session;
	struct session_job *job;

	if (!class_name.data || !id.data)
		return JS_EXCEPTION;
	weft_buf_puts(&path, "objects/");
	vault_put_name(&path, class_name);
	weft_buf_putc(&path, '/');
	vault_put_name(&path, id);
	weft_buf_puts(&path, ".sqlite");
	if (!weft_buf_cstr(&path))
		return JS_ThrowOutOfMemory(ctx);
	object = js_new(ctx, &session_class, JS_UNDEFINED, &session);
	if (JS_IsException(object))
		return JS_EXCEPTION;
	weft_list_init(&session->batches);
	session->changes.ledger = session->closed.ledger = js_ledger(ctx);
	job = storage_job_new(ctx, &session->closing, &closing_type, path.data, 0);
	if (!job)
		return JS_EXCEPTION;
	session->closing.free = send_closing_job;
	job->object.step = OBJECT_CLOSE;
	job->object.session = object_session_new();
	return job->object.session ? js_take(&object) : JS_ThrowOutOfMemory(ctx);
}

static JSValue close_session(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct session *session = js_this(ctx, argv[0], &session_class);

	if (!session)
		return JS_EXCEPTION;
	end_session(JS_GetRuntime(ctx), session);
	return JS_UNDEFINED;
}

static JSValue has_failed(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct session *session = js_this(ctx, argv[0], &session_class);

	return session ? JS_NewBool(ctx, session->failed) : JS_EXCEPTION;
}

static JSValue is_uncommitted(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct session *session = js_this(ctx, argv[0], &session_class);

	return session ? JS_NewBool(ctx, session->changes.len || session->in_transaction) :
			 JS_EXCEPTION;
}

static int put_blob(JSContext *ctx, struct weft_buf *to, JSValueConst bytes)
{
	struct sql_value blob = { .type = SQL_BLOB };

	if (!js_peek_latin1(bytes, &blob.bytes)) {
		JS_ThrowTypeError(ctx, "the value has not been encoded");
		return -1;
	}
	sql_put_value(to, &blob);
	return 0;
}

static JSValue add_change(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			  int change)
{
	static const int operands[OBJECT_RELEASE + 1] = {
		[OBJECT_PUT] = 2, [OBJECT_DELETE] = 1, [OBJECT_SET_ALARM] = 4
	};
	struct session *session = session_of(ctx, argv[0]);
	struct weft_buf *changes;

	if (!session)
		return JS_EXCEPTION;
	/* Converting an object would run script while the change is half written. */
	for (int i = 1; i <= operands[change]; i++) {
		if (JS_IsObject(argv[i]))
			return JS_ThrowTypeError(ctx, "a key must be a string");
	}
	changes = &session->changes;
	session->failed = true;
	weft_buf_putc(changes, (char)change);
	for (int i = 1; i <= operands[change]; i++) {
		if (change == OBJECT_PUT && i == 2 ? put_blob(ctx, changes, argv[i]) :
						     sql_put_parameter(ctx, changes, argv[i]))
			return JS_EXCEPTION;
	}
	if (changes->failed)
		return JS_ThrowOutOfMemory(ctx);
	if (changes->len >= MAX_GATHERED)
		return session_step(ctx, session, OBJECT_APPLY, &(struct weft_buf){ 0 });
	session->failed = false;
	return JS_UNDEFINED;
}

static JSValue take_step(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int step)
{
	char room[256];
	WEFT_AUTO_BUF struct weft_buf input = WEFT_BUF_IN(room, js_ledger(ctx));
	struct session *session;

	if (step == OBJECT_DELETE_ALL) {
		bool alarm_too = compatibility_has(function_of(ctx)->source.compatibility,
						   COMPATIBILITY_DELETE_ALL_ALARM);

		sql_put_value(&input, &(struct sql_value){ SQL_INTEGER, .integer = alarm_too });
	}
	if (step == OBJECT_EXEC && sql_put_parameter(ctx, &input, argv[2]))
		return JS_EXCEPTION;
	/* This may run script, which may use the session. */
	if (JS_IsObject(argv[1]) && values_pack(ctx, &input, argv[1]))
		return JS_EXCEPTION;
	session = session_of(ctx, argv[0]);
	return session ? session_step(ctx, session, step, &input) : JS_EXCEPTION;
}

static JSValue commit(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct session *session = session_of(ctx, argv[0]);
	struct session_job *job;
	STORAGE_HOLD(hold);
	bool writes;

	if (!session)
		return JS_EXCEPTION;
	/* An alarm that wakes it in vain has nothing to commit, and must make no database. */
	writes = session->changes.len || session->in_transaction;
	job = make_job(ctx, &hold, writes ? &commit_type : &syncing_type, session, WEFT_STR(""));
	if (!job)
		return JS_EXCEPTION;
	job->object.step = writes ? OBJECT_COMMIT : OBJECT_SYNC;
	session->written += writes;
	session->committing++;
	session->in_transaction = false;
	note_what_is_open(session);
	return storage_start(ctx, &hold);
}

static JSValue note_committed(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct session *session = session_of(ctx, argv[0]);

	if (!session)
		return JS_EXCEPTION;
	session->committing--;
	note_what_is_open(session);
	return JS_UNDEFINED;
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("open", 2, open_session),
	JS_METHOD("close", 1, close_session),
	JS_METHOD("hasFailed", 1, has_failed),
	JS_METHOD("isUncommitted", 1, is_uncommitted),
	JS_METHOD_MAGIC("put", 3, add_change, OBJECT_PUT),
	JS_METHOD_MAGIC("remove", 2, add_change, OBJECT_DELETE),
	JS_METHOD_MAGIC("setAlarm", 5, add_change, OBJECT_SET_ALARM),
	JS_METHOD_MAGIC("deleteAlarm", 1, add_change, OBJECT_DELETE_ALARM),
	JS_METHOD_MAGIC("save", 1, add_change, OBJECT_SAVE),
	JS_METHOD_MAGIC("undo", 1, add_change, OBJECT_UNDO),
	JS_METHOD_MAGIC("release", 1, add_change, OBJECT_RELEASE),
	JS_METHOD_MAGIC("get", 2, take_step, OBJECT_GET),
	JS_METHOD_MAGIC("has", 2, take_step, OBJECT_HAS),
	JS_METHOD_MAGIC("list", 2, take_step, OBJECT_LIST),
	JS_METHOD_MAGIC("getAlarm", 2, take_step, OBJECT_GET_ALARM),
	JS_METHOD_MAGIC("size", 2, take_step, OBJECT_SIZE),
	JS_METHOD_MAGIC("deleteAll", 2, take_step, OBJECT_DELETE_ALL),
	JS_METHOD_MAGIC("exec", 3, take_step, OBJECT_EXEC),
	JS_METHOD("commit", 1, commit),
	JS_METHOD("noteCommitted", 1, note_committed),
};

JS_MODULE("native:object-session", JS_EXPORTS(functions));
