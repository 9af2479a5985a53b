/*
 * A job file gives either a plan whose values are within their limits, or an error.
 *
 * Form feeds cut the input into the files "0", "1" and so on, of which the first is the job file.
 * They are all that there is: neither the real read_file() nor any engine's code is linked in.
 */
#include <errno.h>
#include <unistd.h>

#include "../../tools/weft-load/engine.h"
#include "fuzz.h"

const struct engine http_engine = { .name = "http" }, js_engine = { .name = "js" },
		    microtask_engine = { .name = "microtask" }, scope_engine = { .name = "scope" },
		    timer_engine = { .name = "timer" }, mailbox_engine = { .name = "mailbox" };

static struct weft_str files;

/* A path's last character says which file it is, so that each has many names. */
int read_file(const char *path, size_t limit, struct weft_buf *out, struct file_id *id)
{
	const char *start = files.data, *end = files.data + files.len, *stop;
	int number = *path ? path[strlen(path) - 1] - '0' : -1;

	if (number < 0)
		return -ENOENT;
	for (int i = 0; (stop = memchr(start, '\f', end - start)) && i < number; i++)
		start = stop + 1;
	if (id)
		*id = (struct file_id){ .inode = start - files.data };
	weft_buf_add(out, start, (stop ?: end) - start);
	return 0;
}

static void check(const struct job *job)
{
	const struct percentiles *list = &job->percentile_list;

	assert(job->numjobs && job->iodepth && job->request_timeout);
	assert(job->runtime || job_count(job) || job->latency_target);
	assert(job->startdelay.least <= job->startdelay.most);
	assert(!job->host.digits || job->host.count);
	assert(list->count && list->count <= MAX_PERCENTILES);
	for (size_t i = 0; i < list->count; i++)
		assert(list->values[i] > (i ? list->values[i - 1] : 0) && list->values[i] <= 100);
	for (const struct setting *header = job->headers; header; header = header->earlier)
		assert(!strpbrk(header->name, ":\r\n") && !strpbrk(header->value, "\r\n"));
}

static void fuzz(struct weft_str input)
{
	static char *variables[] = { "N=4", "EMPTY=", "LINES=a: b\r\nc: ${N}", NULL };
	WEFT_AUTO_BUF struct weft_buf error = { 0 };
	char **real_variables = environ;
	struct plan plan = { 0 };
	bool failed;

	files = input;
	environ = variables;
	weft_options_init(job_options, &plan.global);
	failed = plan_read(&plan, "0", NULL, &error) || plan_arrange(&plan, &error);
	environ = real_variables;
	assert(failed == !!error.len);
	for (size_t i = 0; i < plan.count && !failed; i++)
		check(plan.jobs[i]);
	keep_release();
}
