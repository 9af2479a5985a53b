/* Running files of SQL on a D1 database, with one job for each. */
#include "host/commands/d1_script.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "host/config/tree.h"
#include "store/d1.h"

const char *const d1_script_verbs[] = { "apply", "list", "run", NULL };

static struct d1_script *script_of(struct store_job *job)
{
	return container_of(job, struct d1_script, job);
}

/* Rows, as JSON. */

static void put_value(struct weft_buf *out, struct sql_value value)
{
	struct tree_value json = { .type = TREE_NULL };

	if (value.type == SQL_INTEGER) {
		weft_buf_printf(out, "%" PRId64, value.integer);
		return;
	}
	if (value.type == SQL_BLOB) {
		weft_buf_putc(out, '[');
		for (size_t i = 0; i < value.bytes.len; i++)
			weft_buf_printf(out, "%s%u", i ? "," : "", (uint8_t)value.bytes.data[i]);
		weft_buf_putc(out, ']');
		return;
	}
	if (value.type == SQL_TEXT)
		json = (struct tree_value){ .type = TREE_STRING,
					    .text = value.bytes.data,
					    .len = value.bytes.len };
	else if (value.type == SQL_REAL && isfinite(value.real))
		json = (struct tree_value){ .type = TREE_NUMBER, .number = value.real };
	tree_put_json(&json, out);
}

static int put_result(struct store_job *job, const char *at, struct weft_buf *out)
{
	struct sql_result result = sql_take_result(&at);
	const char *names = at;

	for (uint32_t column = 0; column < result.columns; column++)
		sql_take_value(&at);
	for (uint64_t row = 0; row < result.rows && !store_poll(job); row++) {
		const char *name = names;

		for (uint32_t column = 0; column < result.columns; column++) {
			weft_buf_putc(out, column ? ',' : '{');
			put_value(out, sql_take_value(&name));
			weft_buf_putc(out, ':');
			put_value(out, sql_take_value(&at));
		}
		weft_buf_puts(out, "}\n");
	}
	if (!result.columns)
		weft_buf_printf(out, "changed %" PRIu64 " row%s\n", result.changes,
				result.changes == 1 ? "" : "s");
	return out->failed ? database_fail(job, SQLITE_NOMEM) : job->error;
}

/* The job. */

/* @format has "%w" for the table, and may have a parameter. Return: its rows, or a negative errno. */
static int ask(struct store_job *job, const char *format, const char *parameter)
{
	WEFT_AUTO_BUF struct weft_buf values = { 0 };
	char *sql = sqlite3_mprintf(format, script_of(job)->table);
	size_t head = job->result.len;
	const char *at;
	int err;

	if (parameter)
		sql_put_value(&values,
			      &(struct sql_value){ SQL_TEXT, .bytes = weft_str_of(parameter) });
	err = !sql || values.failed ?
		      database_fail(job, SQLITE_NOMEM) :
		      sql_exec(job, &(struct sql_query){ D1_QUERY, .text = weft_str_of(sql),
							 .values = weft_buf_str(&values) });
	sqlite3_free(sql);
	if (err)
		return err;
	at = job->result.data + head;
	return (int)sql_take_result(&at).rows;
}

static int look_up(struct store_job *job)
{
	struct d1_script *script = script_of(job);
	int found = ask(job, "SELECT 1 FROM sqlite_schema WHERE name = %Q COLLATE NOCASE", NULL);

	if (found > 0)
		found = ask(job, "SELECT 1 FROM \"%w\" WHERE name = ?", script->name);
	script->was_applied = found > 0;
	return min(found, 0);
}

static int run_text(struct store_job *job)
{
	struct d1_script *script = script_of(job);
	size_t failed_at, head = job->result.len;

	if (!sql_exec(job, &(struct sql_query){ D1_QUERY, .text = script->text, .script = true,
						.failed_at = &failed_at }))
		return script->verb == D1_SCRIPT_RUN ?
			       put_result(job, job->result.data + head, &script->output) :
			       0;
	script->line = failed_at < script->text.len;
	for (size_t i = 0; script->line && i < failed_at; i++)
		script->line += script->text.data[i] == '\n';
	return job->error;
}

/* The table is wrangler's, so a database that is imported from Cloudflare carries on where it was. */
static int apply(struct store_job *job)
{
	static const char table[] =
		"CREATE TABLE IF NOT EXISTS \"%w\" (id INTEGER PRIMARY KEY AUTOINCREMENT,"
		" name TEXT UNIQUE, applied_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP NOT NULL)";

	if (look_up(job) || script_of(job)->was_applied)
		return job->error;
	return ask(job, table, NULL) ?:
		       run_text(job) ?:
		       ask(job, "INSERT INTO \"%w\" (name) VALUES (?)", script_of(job)->name);
}

static int run(struct store_job *job)
{
	static int (*const steps[])(struct store_job * job) = {
		[D1_SCRIPT_APPLY] = apply,
		[D1_SCRIPT_LIST] = look_up,
		[D1_SCRIPT_RUN] = run_text,
	};

	script_of(job)->line = 0;
	return d1_transact(job, steps[script_of(job)->verb]);
}

static const struct store_job_type script_type = { D1_JOB, .run = run };

/* From one file to the next. */

static void end(struct d1_script *script, const char *failure)
{
	weft_buf_free(&script->path);
	weft_buf_free(&script->output);
	script->end(script, failure);
}

static bool take_string(struct weft_str *list, struct weft_str *string)
{
	const char *nul = list->len ? memchr(list->data, '\0', list->len) : NULL;

	if (!nul)
		return false;
	*string = (struct weft_str){ list->data, nul - list->data };
	*list = (struct weft_str){ nul + 1, list->len - string->len - 1 };
	return true;
}

static void start_next(struct d1_script *script)
{
	struct weft_str name, shown;

	if (!script->files.len) {
		if (script->verb != D1_SCRIPT_RUN && !script->pending)
			script->print(script, WEFT_STR("no migration is pending\n"));
		end(script, NULL);
		return;
	}
	if (!take_string(&script->files, &name) || !take_string(&script->files, &shown) ||
	    !take_string(&script->files, &script->text)) {
		end(script, "the list of files is cut short");
		return;
	}
	script->name = name.data;
	script->shown = shown.data;
	script->was_applied = false;
	store_submit(&script->job);
}

static void fail(struct d1_script *script)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };

	weft_buf_puts(&text, script->shown);
	if (script->line)
		weft_buf_printf(&text, ":%zu", script->line);
	weft_buf_printf(&text, ": %s", store_cause(&script->job));
	if (script->verb == D1_SCRIPT_APPLY && script->job.error == -EINVAL)
		weft_buf_puts(&text, "; nothing of this file or of later ones was applied");
	store_job_clear(&script->job);
	end(script, weft_buf_cstr(&text) ?: "out of memory");
}

static void on_done(struct store_job *job)
{
	struct d1_script *script = script_of(job);

	if (job->error) {
		fail(script);
		return;
	}
	store_job_clear(job);
	if (script->verb != D1_SCRIPT_RUN && !script->was_applied) {
		weft_buf_printf(&script->output, "%s %s\n",
				script->verb == D1_SCRIPT_LIST ? "pending" : "applied",
				script->name);
		script->pending++;
	}
	if (script->output.len)
		script->print(script, weft_buf_str(&script->output));
	script->output.len = 0;
	start_next(script);
}

void d1_script_start(struct d1_script *script)
{
	d1_put_path(&script->path, weft_str_of(script->database));
	script->job.type = &script_type;
	script->job.vault = script->vault;
	script->job.path = weft_buf_cstr(&script->path);
	script->job.done = on_done;
	if (script->job.path)
		start_next(script);
	else
		end(script, "out of memory");
}

void d1_script_cancel(struct d1_script *script)
{
	store_cancel(&script->job);
}
