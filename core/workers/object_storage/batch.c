/* A batch of a query's rows, which become values only when the script asks for them. */
#include "js/bulk.h"
#include "js/module.h"
#include "workers/object_storage/internal.h"
#include "workers/storage/sql.h"

enum batch_count {
	ROWS,
	ROWS_READ,
	ROWS_WRITTEN,
	HAS_MORE
};

extern struct js_class batch_class;

void batch_forget_cursor(struct batch *batch)
{
	batch->session = NULL;
	weft_list_del(&batch->link);
}

/* Without memory for this, the cursor stays open until its session ends. */
static void close_cursor(struct session *session, uint64_t cursor)
{
	if (session && cursor)
		weft_buf_add(&session->closed, &cursor, sizeof(cursor));
}

static void abandon(struct batch *batch)
{
	close_cursor(batch->session, batch->result.cursor);
	batch_forget_cursor(batch);
}

static void finalize(JSRuntime *rt, void *data)
{
	struct batch *batch = data;

	abandon(batch);
	js_free_rt(rt, batch->bytes);
}

JSValue batch_new(JSContext *ctx, struct session *session, const char *at)
{
	struct sql_result result = sql_take_result(&at);
	struct batch *batch;
	JS_AUTO JSValue object = js_new(ctx, &batch_class, JS_UNDEFINED, &batch);

	if (JS_IsException(object)) {
		close_cursor(session, result.cursor);
		return JS_EXCEPTION;
	}
	batch->result = result;
	weft_list_init(&batch->link);
	if (result.cursor) {
		batch->session = session;
		weft_list_add(&batch->link, &session->batches);
	}
	batch->bytes = js_malloc(ctx, result.size + 1);
	if (!batch->bytes)
		return JS_EXCEPTION;
	js_bulk_memcpy(batch->bytes, at, result.size);
	return js_take(&object);
}

static JSValue get_count(JSContext *ctx, JSValueConst self, int which)
{
	struct batch *batch = js_this(ctx, self, &batch_class);

	if (!batch)
		return JS_EXCEPTION;
	if (which == HAS_MORE)
		return JS_NewBool(ctx, batch->result.cursor);
	if (which == ROWS)
		return JS_NewInt64(ctx, (int64_t)batch->result.rows);
	return JS_NewInt64(ctx, (int64_t)(which == ROWS_READ ? batch->result.rows_read :
							       batch->result.rows_written));
}

static JSValue get_names(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct batch *batch = js_this(ctx, self, &batch_class);

	return batch ? sql_names(ctx, &batch->result, batch->bytes) : JS_EXCEPTION;
}

static JSValue get_rows(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int shape)
{
	struct batch *batch = js_this(ctx, self, &batch_class);

	return batch ? sql_rows(ctx, &batch->result, batch->bytes, shape) : JS_EXCEPTION;
}

static JSValue close_batch(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct batch *batch = js_this(ctx, self, &batch_class);

	if (!batch)
		return JS_EXCEPTION;
	abandon(batch);
	return JS_UNDEFINED;
}

static const JSCFunctionListEntry members[] = {
	JS_ATTRIBUTE_MAGIC("length", get_count, NULL, ROWS),
	JS_ATTRIBUTE_MAGIC("rowsRead", get_count, NULL, ROWS_READ),
	JS_ATTRIBUTE_MAGIC("rowsWritten", get_count, NULL, ROWS_WRITTEN),
	JS_ATTRIBUTE_MAGIC("hasMore", get_count, NULL, HAS_MORE),
	JS_METHOD("names", 0, get_names),
	JS_METHOD_MAGIC("objects", 0, get_rows, SQL_OBJECTS),
	JS_METHOD_MAGIC("arrays", 0, get_rows, 0),
	JS_METHOD("close", 0, close_batch),
};

JS_CLASS(batch_class) = {
	.name = "SqlBatch",
	.size = sizeof(struct batch),
	JS_MEMBERS(members),
	.finalize = finalize,
};

static JSValue fetch_next(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct session *session = session_of(ctx, argv[0]);
	struct batch *batch = session ? js_this(ctx, argv[1], &batch_class) : NULL;
	char room[16];
	WEFT_AUTO_BUF struct weft_buf input = WEFT_BUF_IN(room, js_ledger(ctx));

	if (!batch)
		return JS_EXCEPTION;
	/* Rows may have been taken from it and lost, so it must not go on after them. */
	if (batch->session != session)
		return JS_ThrowPlainError(ctx, "the SQL cursor was closed by an earlier error");
	sql_put_value(&input,
		      &(struct sql_value){ SQL_INTEGER, .integer = (int64_t)batch->result.cursor });
	batch_forget_cursor(batch);
	return session_step(ctx, session, OBJECT_FETCH, &input);
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("fetchNext", 2, fetch_next),
};

JS_MODULE("native:object-rows", JS_EXPORTS(functions));
