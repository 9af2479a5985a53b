/* env.DB: its part of a config, and the job that runs its statements. */
#include "workers/d1/binding.h"

#include <errno.h>

#include "js/bulk.h"
#include "js/module.h"
#include "store/d1.h"
#include "workers/storage/job.h"
#include "workers/storage/sql.h"

/* The config. */

static JSValue name_of(JSContext *ctx, JSValueConst entry)
{
	static const char *const keys[] = { D1_NAMING_KEYS };
	JSValue name = JS_UNDEFINED;

	for (size_t i = 0; i < ARRAY_SIZE(keys) && !JS_IsException(name) && !JS_ToBool(ctx, name);
	     i++)
		js_assign(ctx, &name, JS_GetPropertyStr(ctx, entry, keys[i]));
	return name;
}

static JSValue make_binding(JSContext *ctx, struct weft_str config)
{
	JS_AUTO JSValue entry = JS_ParseJSON(ctx, config.data, config.len, D1_FIELD);
	JS_AUTO JSValue name = JS_UNDEFINED;

	/* What a script has put on Object.prototype does not choose the database. */
	if (JS_IsException(entry) || JS_SetPrototype(ctx, entry, JS_NULL) < 0)
		return JS_EXCEPTION;
	name = name_of(ctx, entry);
	if (JS_IsException(name))
		return JS_EXCEPTION;
	return js_builtin_call(ctx, "workers/d1/database.js", "makeBinding", 2,
			       (JSValueConst[]){ entry, name });
}

BINDING_TYPE(d1_binding);

static const struct binding_type d1_binding = {
	.field = D1_FIELD,
	.keys =
		(const struct binding_key[]){
			{ "binding", .required = true },
			{ .name = "database_name" },
			{ .name = "database_id" },
			{ .name = "migrations_dir" },
			{ .name = "migrations_pattern" },
			{ .name = "migrations_table" },
			/* These matter only to Cloudflare. */
			{ .name = "preview_database_id" },
			{ .name = "database_internal_env" },
			{ .name = "jurisdiction" },
			{ 0 },
		},
	.make = make_binding,
};

/* The job. */

/* What is wanted of each statement; native.d.ts has the same list. */
enum d1_want {
	D1_OBJECTS,
	D1_ARRAYS,
	D1_FIRST,
	D1_NOTHING
};

/**
 * struct d1_job - its result has a &struct d1_timing and then a &struct sql_result for each statement
 * @finished:   how many statements have succeeded
 * @unmigrated: a table is missing, in a database that is empty or has had migrations
 * @input:      for each statement a &struct d1_input, its text and its values
 */
struct d1_job {
	struct store_job job;
	enum d1_want want;
	uint32_t count, finished;
	bool unmigrated;
	const char *input;
};

struct d1_input {
	size_t text, values;
};

struct d1_timing {
	uint64_t ns;
	int64_t size_before, size_after;
};

static int run_statement(struct d1_job *d1, const char **at, int64_t *size)
{
	struct store_job *job = &d1->job;
	struct d1_timing timing = { .ns = weft_now(), .size_before = *size };
	struct sql_query query = { D1_QUERY, .batch = d1->want >= D1_FIRST };
	size_t head = job->result.len;
	struct sql_result result;
	struct d1_input input;

	memcpy(&input, *at, sizeof(input));
	query.text = (struct weft_str){ *at + sizeof(input), input.text };
	query.values = (struct weft_str){ query.text.data + input.text, input.values };
	*at = query.values.data + input.values;
	if (!store_reserve(job, sizeof(timing)) || sql_exec(job, &query))
		return job->error;
	memcpy(&result, job->result.data + head + sizeof(timing), sizeof(result));
	if (result.cursor)
		sql_close_cursor(job, result.cursor);
	if (result.wrote && d1->want < D1_FIRST)
		*size = database_size(job);
	timing.ns = weft_now() - timing.ns;
	timing.size_after = *size;
	memcpy(job->result.data + head, &timing, sizeof(timing));
	return job->error;
}

static int run_statements(struct store_job *job)
{
	struct d1_job *d1 = container_of(job, struct d1_job, job);
	int64_t size = database_size(job);
	const char *at = d1->input;

	for (d1->finished = 0; !job->error && d1->finished < d1->count; d1->finished++) {
		if (run_statement(d1, &at, &size))
			break;
	}
	return job->error;
}

static int note_unmigrated(void *d1, int count, char **values, char **names)
{
	((struct d1_job *)d1)->unmigrated = true;
	return 0;
}

static int run(struct store_job *job)
{
	int err = d1_transact(job, run_statements);

	if (err == -EINVAL && strstr(store_cause(job), "no such table: "))
		sqlite3_exec(job->database->sql,
			     "SELECT count(*) FROM sqlite_schema"
			     " HAVING NOT count(*) OR sum(name = 'd1_migrations')",
			     note_unmigrated, job, NULL);
	return err;
}

/* What the script gets. */

static JSValue outcome_of(JSContext *ctx, enum d1_want want, const char **at)
{
	unsigned int shape = SQL_BYTE_ARRAYS | (want == D1_ARRAYS ? 0 : SQL_OBJECTS);
	JS_AUTO JSValue rows = JS_UNDEFINED;
	JS_AUTO JSValue names = JS_UNDEFINED;
	struct d1_timing timing;
	struct sql_result result;

	memcpy(&timing, *at, sizeof(timing));
	*at += sizeof(timing);
	result = sql_take_result(at);
	if (want != D1_NOTHING)
		rows = sql_rows(ctx, &result, *at, shape);
	if (want == D1_ARRAYS && !JS_IsException(rows))
		names = sql_names(ctx, &result, *at);
	*at += result.size;
	if (JS_IsException(rows) || JS_IsException(names))
		return JS_EXCEPTION;
	return JS_NewArrayFrom(
		ctx, 9,
		(JSValue[]){
			js_take(&rows),
			js_take(&names),
			JS_NewFloat64(ctx, (double)timing.ns / WEFT_MSEC),
			JS_NewInt64(ctx, (int64_t)result.changes),
			JS_NewInt64(ctx, result.last_row_id),
			JS_NewBool(ctx, result.changes || timing.size_after != timing.size_before),
			JS_NewInt64(ctx, timing.size_after),
			JS_NewInt64(ctx, (int64_t)result.rows_read),
			JS_NewInt64(ctx, (int64_t)result.rows_written),
		});
}

static JSValue throw_failure(JSContext *ctx, struct d1_job *d1)
{
	JS_AUTO JSValue cause = JS_NewString(ctx, store_cause(&d1->job));
	JSValue failure;

	if (JS_IsException(cause))
		return JS_EXCEPTION;
	failure = JS_NewArrayFrom(ctx, 3,
				  (JSValue[]){ js_take(&cause), JS_NewUint32(ctx, d1->finished),
					       JS_NewBool(ctx, d1->unmigrated) });
	return JS_IsException(failure) ? failure : JS_Throw(ctx, failure);
}

static JSValue finish(JSContext *ctx, struct store_job *job)
{
	struct d1_job *d1 = container_of(job, struct d1_job, job);
	JS_AUTO JSValue outcomes = job->error ? throw_failure(ctx, d1) : JS_NewArray(ctx);
	const char *at = job->result.data;

	for (uint32_t i = 0; !JS_IsException(outcomes) && i < d1->count; i++) {
		JSValue outcome = outcome_of(ctx, d1->want, &at);

		if (JS_IsException(outcome) ||
		    JS_DefinePropertyValueUint32(ctx, outcomes, i, outcome,
						 JS_PROP_C_W_E | JS_PROP_THROW) < 0)
			return JS_EXCEPTION;
		weft_preempt_point();
	}
	return js_take(&outcomes);
}

static const struct storage_type d1_type = {
	.job = { D1_JOB, .run = run },
	.size = sizeof(struct d1_job),
	.finish = finish,
};

/* What the script gives. */

static int put_values(JSContext *ctx, struct weft_buf *to, JSValueConst values)
{
	int64_t count;

	if (JS_GetLength(ctx, values, &count))
		return -1;
	/* One too many is enough to make the statement fail. */
	for (uint32_t i = 0; i < min(count, (int64_t)SQL_MAX_PARAMETERS + 1); i++) {
		JS_AUTO JSValue value = JS_GetPropertyUint32(ctx, values, i);

		if (JS_IsException(value) || sql_put_parameter(ctx, to, value))
			return -1;
	}
	return 0;
}

static int put_statement(JSContext *ctx, struct weft_buf *to, JSValueConst list, uint32_t index)
{
	JS_AUTO JSValue sql = JS_GetPropertyUint32(ctx, list, 2 * index);
	JS_AUTO JSValue values = JS_GetPropertyUint32(ctx, list, 2 * index + 1);
	JS_AUTO_STR struct weft_str text = { 0 };
	struct d1_input input = { 0 };
	size_t head = to->len;

	if (JS_IsException(sql) || JS_IsException(values))
		return -1;
	text = js_to_usv_string(ctx, sql);
	if (!text.data)
		return -1;
	js_bulk_add(to, (struct weft_str){ (const char *)&input, sizeof(input) });
	js_bulk_add(to, text);
	if (put_values(ctx, to, values))
		return -1;
	if (to->failed) {
		JS_ThrowOutOfMemory(ctx);
		return -1;
	}
	input = (struct d1_input){ text.len, to->len - head - sizeof(input) - text.len };
	memcpy(to->data + head, &input, sizeof(input));
	return 0;
}

/* It takes a name and not a path, as a script can tamper with what the module holds. */
static JSValue query(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	char room[KIB], path_room[256];
	WEFT_AUTO_BUF struct weft_buf path = WEFT_BUF_IN(path_room, js_ledger(ctx));
	WEFT_AUTO_BUF struct weft_buf input = WEFT_BUF_IN(room, js_ledger(ctx));
	JS_AUTO_STR struct weft_str name = js_to_usv_string(ctx, argv[0]);
	STORAGE_HOLD(hold);
	struct d1_job *d1;
	uint32_t want;
	int64_t length;

	if (!name.data || JS_GetLength(ctx, argv[1], &length) || JS_ToUint32(ctx, &want, argv[2]))
		return JS_EXCEPTION;
	for (uint32_t i = 0; i < length / 2; i++) {
		if (put_statement(ctx, &input, argv[1], i))
			return JS_EXCEPTION;
		weft_preempt_point();
	}
	d1_put_path(&path, name);
	if (!weft_buf_cstr(&path))
		return JS_ThrowOutOfMemory(ctx);
	d1 = storage_job_new(ctx, &hold, &d1_type, path.data, input.len);
	if (!d1)
		return JS_EXCEPTION;
	d1->want = want;
	d1->count = length / 2;
	d1->input = js_bulk_memcpy(d1 + 1, input.data, input.len);
	return storage_start(ctx, &hold);
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("query", 3, query),
};

JS_MODULE("native:d1", JS_EXPORTS(functions));
