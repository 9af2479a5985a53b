/* "native:r2-files": the jobs of R2's local store, for files.js. See native.d.ts. */
#include "js/bulk.h"
#include "js/module.h"
#include "store/r2/index.h"
#include "web/streams/streams.h"
#include "workers/r2/fields.h"
#include "workers/storage/job.h"

static struct r2_shelf *own_shelf(JSContext *ctx)
{
	struct vault *vault = storage_vault(ctx);
	struct r2_shelf *shelf = vault ? r2_shelf_of(vault) : NULL;

	if (vault && !shelf)
		JS_ThrowOutOfMemory(ctx);
	return shelf;
}

/* Files. */

static void intake_finalize(JSRuntime *rt, void *data)
{
	js_native_drop(data);
}

JS_CLASS(r2_intake_class) = {
	.name = "R2Intake",
	.size = sizeof(struct js_native),
	.finalize = intake_finalize,
};

static JSValue open_intake(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct js_native *hold;
	JS_AUTO JSValue handle = js_new(ctx, &r2_intake_class, JS_UNDEFINED, &hold);
	struct r2_shelf *shelf = JS_IsException(handle) ? NULL : own_shelf(ctx);
	uint64_t size;

	/* OpenSSL's state is charged too. */
	if (!shelf || JS_ToIndex(ctx, &size, argv[0]) ||
	    js_native_hold(ctx, hold, r2_intake_new(shelf, size), ref_put, KIB))
		return JS_EXCEPTION;
	return js_take(&handle);
}

static JSValue close_intake(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct js_native *hold = js_this(ctx, argv[0], &r2_intake_class);

	if (hold)
		js_native_drop(hold);
	return hold ? JS_UNDEFINED : JS_EXCEPTION;
}

/* Return: a reference, for a job that must clear &r2_intake.busy; NULL if it threw. */
static struct r2_intake *claim_intake(JSContext *ctx, JSValueConst handle)
{
	struct js_native *hold = js_this(ctx, handle, &r2_intake_class);
	struct r2_intake *intake = hold ? hold->ptr : NULL;

	if (intake && !intake->busy) {
		intake->busy = true;
		return ref_get(intake);
	}
	if (hold)
		JS_ThrowTypeError(ctx, "the upload is in use, or has ended");
	return NULL;
}

struct write_job {
	struct store_job job;
	struct r2_intake *intake;
	struct weft_str bytes;
};

static int run_write(struct store_job *job)
{
	struct write_job *write = container_of(job, struct write_job, job);

	return r2_intake_write(job, write->intake, write->bytes);
}

static void release_write(struct store_job *job)
{
	struct write_job *write = container_of(job, struct write_job, job);

	if (write->intake)
		write->intake->busy = false;
	ref_put(write->intake);
	write->intake = NULL;
}

static JSValue finish_write(JSContext *ctx, struct store_job *job)
{
	release_write(job);
	if (!job->error)
		return JS_UNDEFINED;
	vault_count(job->vault, STORE_R2, true, true);
	return storage_throw(ctx, job, "");
}

static const struct storage_type write_type = {
	.job = { .store = STORE_R2, .uncounted = true, .run = run_write },
	.size = sizeof(struct write_job),
	.finish = finish_write,
	.free = release_write,
};

static JSValue write_piece(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	STORAGE_HOLD(hold);
	struct write_job *write;
	struct weft_str bytes;

	if (r2_borrow_piece(ctx, argv[1], &bytes))
		return JS_EXCEPTION;
	write = storage_job_new(ctx, &hold, &write_type, NULL, bytes.len);
	if (!write)
		return JS_EXCEPTION;
	write->bytes =
		(struct weft_str){ js_bulk_memcpy(write + 1, bytes.data, bytes.len), bytes.len };
	write->intake = claim_intake(ctx, argv[0]);
	return write->intake ? storage_start(ctx, &hold) : JS_EXCEPTION;
}

static int run_reap(struct store_job *job)
{
	struct r2_shelf *shelf = r2_shelf_of(job->vault);

	return shelf ? r2_reap(job, shelf) : 0;
}

/* What it leaves is removed later, so its failure is none of the script's. */
static JSValue finish_reap(JSContext *ctx, struct store_job *job)
{
	return JS_UNDEFINED;
}

static const struct storage_type reap_type = {
	.job = { .store = STORE_R2, .uncounted = true, .run = run_reap },
	.size = sizeof(struct store_job),
	.finish = finish_reap,
};

static JSValue reap(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	STORAGE_HOLD(hold);

	return storage_job_new(ctx, &hold, &reap_type, NULL, 0) ? storage_start(ctx, &hold) :
								  JS_EXCEPTION;
}

/* The index: what comes of a request. */

static JSValue to_values(JSContext *ctx, struct weft_str result)
{
	JS_AUTO JSValue values = JS_NewArray(ctx);
	struct r2_value head;

	for (uint32_t i = 0, at = 0; at < result.len && !JS_IsException(values); i++) {
		JSValue value;

		memcpy(&head, result.data + at, sizeof(head));
		at += sizeof(head);
		value = head.len < 0 ? JS_NewInt64(ctx, head.number) :
				       JS_NewStringLen(ctx, result.data + at, head.len);
		at += max(head.len, 0);
		if (JS_IsException(value) ||
		    JS_DefinePropertyValueUint32(ctx, values, i, value, JS_PROP_C_W_E) < 0)
			return JS_EXCEPTION;
		js_bulk_slow_step(i);
	}
	return js_take(&values);
}

static JSValue to_body(JSContext *ctx, struct r2_request *request, struct weft_str small)
{
	struct r2_reader *reader = request->reader;
	struct weft_pipe *pipe;

	if (!reader)
		return web_stream_from_bytes(ctx, small, JS_UNDEFINED);
	request->reader = NULL;
	pipe = r2_reader_start(reader, js_agent_self()->agent.payer,
			       weft_activity_current(weft_scope_top)->id);
	return pipe ? web_stream_from_pipe(ctx, pipe) : JS_ThrowOutOfMemory(ctx);
}

static JSValue finish_request(JSContext *ctx, struct store_job *job)
{
	struct r2_request *request = container_of(job, struct r2_request, job);
	bool dropped = r2_request_settle(request), gets = job->type->run == r2_get;
	struct weft_str values = weft_buf_str(&job->result), small;
	JS_AUTO JSValue reply = JS_UNDEFINED;

	if (job->error)
		return storage_throw(ctx, job, "");
	small.len = gets ? request->content.len : 0;
	values.len -= small.len;
	small.data = values.data + values.len;
	reply = JS_NewObjectProto(ctx, JS_NULL);
	if (JS_IsException(reply) ||
	    r2_set_field(ctx, reply, "verdict",
			 JS_NewInt32(ctx, (int)(job->absent ? R2_NO_UPLOAD : request->verdict))) ||
	    r2_set_field(ctx, reply, "dropped", JS_NewBool(ctx, dropped)) ||
	    r2_set_field(ctx, reply, "values", to_values(ctx, values)) ||
	    (gets && values.len && r2_set_field(ctx, reply, "body", to_body(ctx, request, small))))
		return JS_EXCEPTION;
	return js_take(&reply);
}

static void free_request(struct store_job *job)
{
	struct r2_request *request = container_of(job, struct r2_request, job);

	r2_request_settle(request);
	r2_reader_free(request->reader);
}

/* The index: making a request. */

#define OPERATION(function, ...)                                                                  \
	{                                                                                         \
		.job = { .store = STORE_R2,                                                       \
			 .database = &r2_index_kind,                                              \
			 .run = (function),                                                       \
			 __VA_ARGS__ },                                                           \
		.size = sizeof(struct r2_request), .finish = finish_request, .free = free_request \
	}

/* clang-format off */
static const char *const operation_names[] = {
	"head", "get", "list", "listParts", "prepare", "put", "createUpload",
	"delete", "putPart", "complete", "abort", NULL,
};
/* clang-format on */

static const struct storage_type operations[ARRAY_SIZE(operation_names) - 1] = {
	OPERATION(r2_head, .mode = STORE_READ),
	OPERATION(r2_get, .mode = STORE_READ),
	OPERATION(r2_list, .mode = STORE_READ),
	OPERATION(r2_list_parts, .mode = STORE_READ, .uncounted = true),
	OPERATION(r2_head, .mode = STORE_WRITE, .uncounted = true),
	OPERATION(r2_put, .mode = STORE_WRITE),
	OPERATION(r2_create_upload, .mode = STORE_WRITE),
	OPERATION(r2_delete, .mode = STORE_WRITE, .optional = true),
	OPERATION(r2_put_part, .mode = STORE_WRITE, .optional = true),
	OPERATION(r2_complete_upload, .mode = STORE_WRITE, .optional = true),
	OPERATION(r2_abort_upload, .mode = STORE_WRITE, .optional = true),
};

#define TEXT(name, limit)                                         \
	{                                                         \
#name, offsetof(struct r2_request, name), (limit) \
	}

/* One that is left out has NULL for its data, unless it is among the first NEEDED_TEXTS. */
static const struct text_field {
	const char *name;
	size_t offset, limit;
} text_fields[] = {
	TEXT(bucket, R2_MAX_TEXT),    TEXT(key, R2_MAX_KEY),	 TEXT(metadata, R2_MAX_TEXT),
	TEXT(expected, R2_NAME_LEN),  TEXT(upload, R2_MAX_TEXT), TEXT(after, R2_MAX_TEXT),
	TEXT(delimiter, R2_MAX_TEXT),
};

#define NEEDED_TEXTS 2

static int add_item(JSContext *ctx, JSValueConst item, void *arg)
{
	struct weft_buf *input = arg;
	size_t at = input->len;
	uint32_t len = 0;

	weft_buf_add(input, &len, sizeof(len));
	if (r2_append_text(ctx, item, R2_MAX_KEY, input))
		return -1;
	len = input->len - at - sizeof(len);
	memcpy(input->data + at, &len, sizeof(len));
	return 0;
}

/* The job's input is the texts, whose @lens are -1 if they are left out, and then the items. */
static int gather_input(JSContext *ctx, JSValueConst given, JSValueConst items,
			struct weft_buf *input, ssize_t *lens)
{
	for (size_t i = 0; i < ARRAY_SIZE(text_fields); i++) {
		size_t at = input->len;
		int found =
			r2_text_field(ctx, given, text_fields[i].name, text_fields[i].limit, input);

		if (found < 0)
			return -1;
		lens[i] = found || i < NEEDED_TEXTS ? (ssize_t)(input->len - at) : -1;
	}
	return JS_IsArray(items) ? js_iterate(ctx, items, add_item, input) : 0;
}

static void place_input(struct r2_request *request, struct weft_str input, const ssize_t *lens,
			struct weft_str content)
{
	char *at = js_bulk_memcpy(request + 1, input.data, input.len), *end = at + input.len;

	for (size_t i = 0; i < ARRAY_SIZE(text_fields); i++) {
		if (lens[i] < 0)
			continue;
		*(struct weft_str *)((char *)request + text_fields[i].offset) =
			(struct weft_str){ at, lens[i] };
		at += lens[i];
	}
	request->items = (struct weft_str){ at, end - at };
	request->content = (struct weft_str){ memcpy(end, content.data, content.len), content.len };
}

static bool takes_intake(const struct store_job_type *type)
{
	return type->run == r2_put || type->run == r2_put_part;
}

static JSValue ask_index(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	int operation = js_to_enum(ctx, argv[0], operation_names, "the operation");
	JSValueConst given = argv[1], payload = argv[2];
	char room[512];
	WEFT_AUTO_BUF struct weft_buf input = WEFT_BUF_IN(room, js_ledger(ctx));
	ssize_t lens[ARRAY_SIZE(text_fields)];
	struct weft_str content = WEFT_STR("");
	struct r2_request *request;
	STORAGE_HOLD(hold);

	if (operation < 0 || gather_input(ctx, given, payload, &input, lens) ||
	    (operations[operation].job.run == r2_put && js_is_buffer_source(payload) &&
	     r2_borrow_piece(ctx, payload, &content)))
		return JS_EXCEPTION;
	request = storage_job_new(ctx, &hold, &operations[operation], R2_INDEX,
				  input.len + content.len);
	if (!request)
		return JS_EXCEPTION;
	place_input(request, weft_buf_str(&input), lens, content);
	request->shelf = own_shelf(ctx);
	if (!request->shelf || r2_number_field(ctx, given, "offset", &request->offset) ||
	    r2_number_field(ctx, given, "length", &request->length) ||
	    r2_number_field(ctx, given, "limit", &request->limit) ||
	    r2_number_field(ctx, given, "number", &request->number))
		return JS_EXCEPTION;
	if (takes_intake(request->job.type) && js_unwrap(payload, &r2_intake_class)) {
		request->intake = claim_intake(ctx, payload);
		if (!request->intake)
			return JS_EXCEPTION;
	}
	return storage_start(ctx, &hold);
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("askIndex", 3, ask_index),
	JS_METHOD("openIntake", 1, open_intake),
	JS_METHOD("writePiece", 2, write_piece),
	JS_METHOD("closeIntake", 1, close_intake),
	JS_METHOD("reap", 0, reap),
	JS_PROP_INT32_DEF("MAX_INLINE", R2_MAX_INLINE, JS_PROP_ENUMERABLE),
};

JS_MODULE("native:r2-files", JS_EXPORTS(functions));
