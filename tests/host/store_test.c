/* The store's databases and files, through jobs, in a data folder of each test's own. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/database.h"
#include "store/files.h"
#include "store/store.h"
#include "support/tree.h"
#include "test.h"

#define DATABASE "data/tenants/shop/a.sqlite"
#define FILL(bytes) "INSERT INTO t VALUES (zeroblob(" #bytes "))"
#define COUNT "SELECT count(*) FROM t"

static char data[64];
static struct vault *vault;

struct sql_job {
	struct store_job job;
	const char *sql;
	char path[32];
};

static int add_row(void *job, int count, char **values, char **names)
{
	return store_add(job, values[0], strlen(values[0]));
}

static int run_sql(struct store_job *job)
{
	const char *sql = container_of(job, struct sql_job, job)->sql;
	int code;

	if (!strcmp(sql, "remove"))
		return database_remove(job);
	code = sqlite3_exec(job->database->sql, sql, add_row, job, NULL);
	return code ? database_fail(job, code) : 0;
}

static const struct database_kind kind = { .tables = "CREATE TABLE t (x)" };
static const struct store_job_type types[] = {
	[STORE_READ] = { .database = &kind, .mode = STORE_READ, .run = run_sql },
	[STORE_WRITE] = { .database = &kind, .mode = STORE_WRITE, .run = run_sql },
	[STORE_RAW] = { .database = &kind, .mode = STORE_RAW, .run = run_sql },
};

static struct {
	struct sql_job *jobs;
	size_t count, left;
} batch;

static void on_done(struct store_job *job)
{
	if (!--batch.left)
		weft_runtime_stop(weft_thread_runtime(weft_thread_self));
}

static int submit_batch(struct weft_thread *thread, void *user)
{
	for (size_t i = 0; i < batch.count; i++)
		store_submit(&batch.jobs[i].job);
	return 0;
}

static void run_batch(struct sql_job *jobs, size_t count)
{
	const struct weft_runtime_config config = {
		.threads = 1, .io = WEFT_IO_EPOLL, .unpinned = true, .enter = submit_batch
	};
	struct weft_runtime *runtime;

	batch.jobs = jobs;
	batch.count = batch.left = count;
	assert_int_equal(weft_runtime_create(&config, &runtime), 0);
	assert_int_equal(weft_runtime_run(runtime), 0);
	weft_runtime_destroy(runtime);
}

static void prepare(struct sql_job *job, enum store_mode mode, const char *name, const char *sql)
{
	*job = (struct sql_job){
		.job = { .type = &types[mode], .vault = vault, .path = job->path, .done = on_done },
		.sql = sql
	};
	snprintf(job->path, sizeof(job->path), "%s.sqlite", name);
}

/* Return: the first column of each row, "absent", or the cause of its failure. */
static const char *ask_of(const char *name, enum store_mode mode, const char *sql)
{
	static char answer[256];
	struct sql_job job;

	prepare(&job, mode, name, sql);
	run_batch(&job, 1);
	snprintf(answer, sizeof(answer), "%s",
		 job.job.error	? store_cause(&job.job) :
		 job.job.absent ? "absent" :
				  weft_buf_cstr(&job.job.result));
	store_job_clear(&job.job);
	return answer;
}

#define assert_answers(mode, sql, answer) assert_string_equal(ask_of("a", mode, sql), answer)

static const char *try_to_open(void)
{
	static char cause[256];
	WEFT_AUTO_BUF struct weft_buf why = { 0 };
	bool opened = store_open(&(struct store_config){ .path = data, .memory = 64 * MIB }, &why);

	vault = vault_get("shop", (struct vault_limits){ MIB, 8 * MIB });
	snprintf(cause, sizeof(cause), "%s", opened ? "ok" : strstr(weft_buf_cstr(&why), ": ") + 2);
	return cause;
}

static void reopen(void)
{
	store_close();
	assert_string_equal(try_to_open(), "ok");
}

static struct vault_usage usage(void)
{
	WEFT_AUTO_BUF struct weft_buf list = { 0 };

	vault_list_usage(&list);
	return *(struct vault_usage *)list.data;
}

static void overwrite(const char *path, off_t offset, const char *text)
{
	int fd = open(path, O_WRONLY);

	assert_int_equal(pwrite(fd, text, strlen(text), offset), strlen(text));
	close(fd);
}

static int set_up(void **state)
{
	tree_make();
	snprintf(data, sizeof(data), "%s/data", tree);
	return chdir(tree) || strcmp(try_to_open(), "ok") != 0;
}

static int tear_down(void **state)
{
	store_close();
	tree_remove();
	return 0;
}

static void nothing_is_made_until_something_is_written(void **state)
{
	assert_answers(STORE_READ, COUNT, "absent");
	assert_int_equal(access("data", F_OK), -1);
	assert_answers(STORE_WRITE, FILL(1), "");
	assert_string_equal(ask_of("b", STORE_READ, COUNT), "absent");
	reopen();
	assert_int_equal(access(DATABASE "-log", F_OK), -1);
	assert_answers(STORE_READ, COUNT, "1");
}

static void a_write_that_fails_is_undone(void **state)
{
	assert_answers(STORE_WRITE, FILL(1) "; SELECT * FROM u", "no such table: u");
	assert_answers(STORE_READ, COUNT, "0");
}

static void jobs_keep_their_order(void **state)
{
	static struct sql_job jobs[400];

	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
		prepare(&jobs[i], STORE_WRITE, "a", FILL(1) ";" COUNT);
	run_batch(jobs, ARRAY_SIZE(jobs));
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++) {
		assert_int_equal(strtol(weft_buf_cstr(&jobs[i].job.result), NULL, 10), i + 1);
		store_job_clear(&jobs[i].job);
	}
	assert_int_equal(usage().writes[STORE_KV], ARRAY_SIZE(jobs));
}

#define QUOTA_FULL "the storage quota of 1 MiB is full; delete data, or raise storage-mb"

static void the_quota_covers_all_databases_and_deleting_frees_it(void **state)
{
	uint64_t bytes;

	assert_answers(STORE_WRITE, FILL(600000), "");
	assert_string_equal(ask_of("b", STORE_WRITE, FILL(600000)), QUOTA_FULL);
	assert_string_equal(ask_of("b", STORE_RAW, FILL(600000)), QUOTA_FULL);
	bytes = usage().bytes;
	reopen();
	assert_answers(STORE_WRITE, FILL(450000), QUOTA_FULL);
	assert_int_equal(usage().bytes, bytes);
	assert_answers(STORE_WRITE, "DELETE FROM t", "");
	assert_string_equal(ask_of("b", STORE_WRITE, FILL(600000)), "");
	assert_int_equal(usage().bytes, bytes);
	assert_string_equal(ask_of("b", STORE_RAW, "remove"), "");
	assert_string_equal(ask_of("b", STORE_READ, COUNT), "absent");
	assert_int_equal(usage().bytes, 3 * 4096);
}

static void what_is_deleted_is_free_only_once_that_is_committed(void **state)
{
	assert_answers(STORE_WRITE, FILL(600000), "");
	assert_answers(STORE_RAW, "BEGIN; DELETE FROM t", "");
	assert_string_equal(ask_of("b", STORE_WRITE, FILL(600000)), QUOTA_FULL);
	assert_answers(STORE_RAW, FILL(600000), "");
	assert_answers(STORE_RAW, "DELETE FROM t; COMMIT", "");
	assert_string_equal(ask_of("b", STORE_WRITE, FILL(600000)), "");
}

static void a_large_transaction_leaves_no_large_log(void **state)
{
	struct stat st;

	vault_get("shop", (struct vault_limits){ 16 * MIB, 32 * MIB });
	assert_answers(STORE_WRITE, FILL(1), "");
	assert_answers(STORE_WRITE, FILL(12000000) "; SELECT * FROM u", "no such table: u");
	assert_int_equal(stat(DATABASE "-log", &st), 0);
	assert_int_equal(st.st_size, 0);
	assert_answers(STORE_WRITE, FILL(1) ";" COUNT, "2");
}

static void a_large_deletion_is_counted_exactly(void **state)
{
	vault_get("shop", (struct vault_limits){ 16 * MIB, 32 * MIB });
	assert_answers(STORE_WRITE, FILL(12000000) "; DELETE FROM t", "");
	assert_answers(STORE_WRITE, FILL(9000) "; CREATE TABLE u (x); DROP TABLE u", "");
	assert_answers(STORE_WRITE, FILL(8000000) "; DELETE FROM t", "");
	assert_int_equal(usage().bytes, 3 * 4096);
}

static void a_removal_without_memory_leaves_the_database_whole(void **state)
{
	assert_answers(STORE_WRITE, FILL(1), "");
	assert_answers(STORE_RAW, COUNT, "1");
	vault_get("shop", (struct vault_limits){ MIB, 0 });
	assert_string_equal(
		ask_of("a", STORE_RAW, "remove"),
		"out of memory: the tenant's queries and their results may take 0 MiB at once");
	vault_get("shop", (struct vault_limits){ MIB, 8 * MIB });
	assert_answers(STORE_READ, COUNT, "1");
}

static void a_statement_cannot_pass_the_memory_limit(void **state)
{
	assert_answers(
		STORE_RAW, "SELECT length(randomblob(9000000))",
		"out of memory: the tenant's queries and their results may take 8 MiB at once");
	assert_answers(STORE_READ, "SELECT length(randomblob(7000000))", "7000000");
}

#define DAMAGED "the stored file 'a.sqlite' is damaged; restore a backup"

static void one_changed_byte_of_a_value_is_an_error(void **state)
{
	assert_answers(STORE_WRITE, FILL(20000), "");
	reopen();
	overwrite(DATABASE, 5 * 4096 + 100, "x");
	assert_answers(STORE_READ, "SELECT length(hex(x)) FROM t", DAMAGED);
	reopen();
	assert_int_equal(truncate(DATABASE, 0), 0);
	assert_answers(STORE_WRITE, FILL(1), DAMAGED);
}

static void write_and_die(void)
{
	pid_t child;

	store_close();
	child = fork();
	if (!child) {
		try_to_open();
		for (int i = 0; i < 3; i++)
			ask_of("a", STORE_WRITE, FILL(1));
		_exit(0);
	}
	assert_int_equal(waitpid(child, NULL, 0), child);
	assert_string_equal(try_to_open(), "ok");
}

static void a_log_outlives_a_crash_and_its_damage_is_an_error(void **state)
{
	write_and_die();
	assert_answers(STORE_READ, COUNT, "3");
	write_and_die();
	assert_int_equal(rename(DATABASE "-log", "log"), 0);
	assert_answers(STORE_READ, COUNT, DAMAGED);
	assert_int_equal(rename("log", DATABASE "-log"), 0);
	overwrite(DATABASE "-log", 9000, "x");
	assert_answers(STORE_WRITE, FILL(1), DAMAGED);
	assert_answers(STORE_READ, COUNT, DAMAGED);
}

static void a_log_from_before_is_moved_into_its_database_first(void **state)
{
	struct stat st;

	write_and_die();
	assert_answers(STORE_READ, COUNT, "3");
	assert_int_equal(stat(DATABASE "-log", &st), 0);
	assert_int_equal(st.st_size, 0);
}

static void other_programs_can_read_a_database_and_not_change_it(void **state)
{
	sqlite3 *sql;

	assert_answers(STORE_WRITE, FILL(1), "");
	assert_int_equal(sqlite3_open_v2(DATABASE, &sql, SQLITE_OPEN_READWRITE, "unix"), SQLITE_OK);
	assert_int_equal(sqlite3_exec(sql, COUNT, NULL, NULL, NULL), SQLITE_BUSY);
	sqlite3_close(sql);
	reopen();
	assert_int_equal(sqlite3_open_v2(DATABASE, &sql, SQLITE_OPEN_READWRITE, "unix"), SQLITE_OK);
	assert_int_equal(sqlite3_exec(sql, COUNT, NULL, NULL, NULL), SQLITE_OK);
	assert_int_equal(sqlite3_exec(sql, FILL(1), NULL, NULL, NULL), SQLITE_READONLY);
	sqlite3_close(sql);
	assert_answers(STORE_READ, COUNT, "1");
}

static void idle_databases_are_closed_but_not_one_in_a_transaction(void **state)
{
	static struct sql_job jobs[60];
	struct rlimit limit;
	char name[8];

	assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 64, limit.rlim_max }), 0);
	reopen();
	assert_answers(STORE_RAW, "BEGIN;" FILL(1), "");
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++) {
		snprintf(name, sizeof(name), "%zu", i);
		prepare(&jobs[i], STORE_WRITE, name, FILL(1));
	}
	run_batch(jobs, ARRAY_SIZE(jobs));
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
		assert_int_equal(jobs[i].job.error, 0);
	assert_in_range(usage().open_databases, 1, 12);
	assert_answers(STORE_RAW, "COMMIT;" COUNT, "1");
	assert_int_equal(usage().bytes, (ARRAY_SIZE(jobs) + 1) * 3 * 4096);
}

static void a_newer_or_missing_format_is_refused_by_name(void **state)
{
	assert_answers(STORE_WRITE, FILL(1), "");
	store_close();
	overwrite("data/format", 0, "weft data format 2");
	assert_string_equal(try_to_open(),
			    "it has data format 2, and this weft reads only up to format 1");
	store_close();
	assert_int_equal(unlink("data/format"), 0);
	assert_string_equal(try_to_open(), "its file 'format' is missing or damaged");
}

static void no_request_leads_out_of_the_folder(void **state)
{
	static const char *const ways[] = { "../outside", "link/outside", "/tmp",
					    "a/../../outside" };
	int folder = store_make_folder(data);

	assert_int_equal(mknod("outside", S_IFREG | 0600, 0), 0);
	assert_int_equal(symlink("..", "data/link"), 0);
	assert_int_equal(mkdir("data/a", 0700), 0);
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		struct store_request request = { .path = "a" };

		snprintf(request.to, sizeof(request.to), "%s/x", ways[i]);
		request.verb = STORE_RENAME;
		assert_true(store_perform(folder, &request) < 0);
		snprintf(request.path, sizeof(request.path), "%s", ways[i]);
		for (request.verb = STORE_OPEN; request.verb <= STORE_RENAME; request.verb++)
			assert_true(store_perform(folder, &request) < 0);
	}
	assert_int_equal(access("outside", F_OK), 0);
	close(folder);
}

static const char *name_of(const char *text)
{
	static char name[256];
	WEFT_AUTO_BUF struct weft_buf path = { 0 };

	vault_put_name(&path, weft_str_of(text));
	return strcpy(name, weft_buf_cstr(&path));
}

static void a_name_is_one_plain_file_name(void **state)
{
	char text[300] = "", first[256];

	assert_string_equal(name_of("my-db_2"), "my-db_2");
	assert_string_equal(name_of("../A%"), "%2e%2e%2f%41%25");
	assert_string_equal(name_of(""), "%");
	memset(text, 'a', 299);
	strcpy(first, name_of(text));
	text[298] = 'b';
	assert_int_equal(strlen(name_of(text)), 128);
	assert_string_not_equal(name_of(text), first);
}

#define in_folder(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		in_folder(nothing_is_made_until_something_is_written),
		in_folder(a_write_that_fails_is_undone),
		in_folder(jobs_keep_their_order),
		in_folder(the_quota_covers_all_databases_and_deleting_frees_it),
		in_folder(what_is_deleted_is_free_only_once_that_is_committed),
		in_folder(a_large_transaction_leaves_no_large_log),
		in_folder(a_large_deletion_is_counted_exactly),
		in_folder(a_removal_without_memory_leaves_the_database_whole),
		in_folder(a_statement_cannot_pass_the_memory_limit),
		in_folder(one_changed_byte_of_a_value_is_an_error),
		in_folder(a_log_outlives_a_crash_and_its_damage_is_an_error),
		in_folder(a_log_from_before_is_moved_into_its_database_first),
		in_folder(other_programs_can_read_a_database_and_not_change_it),
		in_folder(idle_databases_are_closed_but_not_one_in_a_transaction),
		in_folder(a_newer_or_missing_format_is_refused_by_name),
		in_folder(no_request_leads_out_of_the_folder),
		cmocka_unit_test(a_name_is_one_plain_file_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
