/* weft-load: from the command line to a plan, and from its results to an exit status. */
#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "engine.h"
#include "report.h"

#define EXIT_SIGNALLED 128

struct kept {
	struct kept *earlier;
	_Alignas(16) char bytes[];
};

/* @overrides are the job options that come before any --name, the last first. */
struct settings {
	enum {
		FORMAT_NORMAL,
		FORMAT_JSON,
		FORMAT_HTML
	} format;
	enum {
		ETA_AUTO,
		ETA_ALWAYS,
		ETA_NEVER
	} eta;
	enum weft_io_backend io;
	const char *output, *html;
	const struct setting *sections, *overrides;
	bool parse_only;
	struct plan plan;
};

static _Noreturn PRINTF_LIKE(1, 2) void die(const char *format, ...)
{
	va_list args;

	fputs("weft-load: ", stderr);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	exit(EXIT_FAILURE);
}

/* The list keeps every block reachable, so that a leak checker reports only real leaks. */
void *keep(size_t size)
{
	static struct kept *newest;
	struct kept *block = calloc(1, sizeof(*block) + size);

	if (!block)
		die("%s", strerror(ENOMEM));
	block->earlier = __atomic_exchange_n(&newest, block, __ATOMIC_RELAXED);
	return block->bytes;
}

char *keep_printf(const char *format, ...)
{
	WEFT_AUTO_BUF struct weft_buf text = {};
	va_list args;

	va_start(args, format);
	weft_buf_vprintf(&text, format, args);
	va_end(args);
	if (!weft_buf_cstr(&text))
		die("%s", strerror(ENOMEM));
	return memcpy(keep(text.len + 1), text.data, text.len);
}

static void push(const struct setting **list, const char *name, const char *value)
{
	struct setting *setting = keep(sizeof(*setting));

	*setting = (struct setting){ *list, name, value };
	*list = setting;
}

static int parse_section(void *field, const char *text, struct weft_buf *why)
{
	push(field, text, NULL);
	return 0;
}

static int take_job_option(void *target, const struct weft_option *option, const char *text,
			   struct weft_buf *error)
{
	struct settings *settings = target;
	struct plan *plan = &settings->plan;

	if (!strcmp(option->name, "name") && text) {
		if (!strcmp(text, "global") && !plan->count)
			return 0;
		return plan_add(plan, text, NULL, error) ? 0 : -E2BIG;
	}
	if (plan->count)
		return job_set(plan->jobs[plan->count - 1], option, text, error);
	push(&settings->overrides, option->name, text);
	return job_set(&plan->global, option, text, error);
}

/* clang-format off */
static const struct weft_option options[] = {
	{ .name = "output-format", .type = WEFT_OPTION_CHOICE, .initial = "normal",
	  .choices = (const char *const[]){ "normal", "json", "html", NULL },
	  .offset = offsetof(struct settings, format), .help = "the report's form" },
	{ .name = "output", .value = "FILE", .type = WEFT_OPTION_STRING,
	  .offset = offsetof(struct settings, output), .help = "write the report to FILE" },
	{ .name = "html", .value = "FILE", .type = WEFT_OPTION_STRING,
	  .offset = offsetof(struct settings, html), .help = "write a report with plots too" },
	{ .name = "section", .value = "NAME", .type = WEFT_OPTION_CUSTOM, .parse = parse_section,
	  .offset = offsetof(struct settings, sections), .help = "run only this job; may be repeated" },
	{ .name = "eta", .type = WEFT_OPTION_CHOICE, .initial = "auto",
	  .choices = (const char *const[]){ "auto", "always", "never", NULL },
	  .offset = offsetof(struct settings, eta), .help = "when to show the status line" },
	{ .name = "parse-only", .offset = offsetof(struct settings, parse_only),
	  .help = "check the jobs, and run nothing" },
	{ .name = "io", .type = WEFT_OPTION_CHOICE, .offset = offsetof(struct settings, io),
	  .choices = (const char *const[]){ "", "uring", "epoll", NULL },
	  .help = "use this I/O back end, and no other" },
	{},
};
/* clang-format on */

static const struct weft_command command = {
	.name = "weft-load",
	.usage = "[--OPTION=VALUE]... [JOBFILE]...",
	.about =
		"Run load tests from fio-style job files (- is standard input), or from options alone:\n"
		"\n"
		"  weft-load --url=http://127.0.0.1:8080/ --iodepth=64 --runtime=10s\n"
		"\n"
		"The options from --name on are a job's. Here they override those in the file.",
	.options = options,
	.passed = job_options,
	.pass = take_job_option,
};

static void refuse_fio_options(char **argv)
{
	WEFT_AUTO_BUF struct weft_buf error = {};

	for (; *argv && strcmp(*argv, "--") != 0; argv++) {
		if (!strncmp(*argv, "--", 2) &&
		    job_option_refused(keep_printf("%.*s", (int)strcspn(*argv + 2, "="), *argv + 2),
				       &error))
			weft_command_fail(&command, "%s", weft_buf_cstr(&error) ?: *argv);
	}
}

static int override(struct job *job, const struct setting *setting, struct weft_buf *error)
{
	if (!setting)
		return 0;
	return override(job, setting->earlier, error) ?:
		       job_set(job, weft_option_find(job_options, setting->name, error),
			       setting->value, error);
}

/* As in fio, each file starts afresh, and waits for the one before it. */
static void read_files(struct settings *settings, char **paths)
{
	WEFT_AUTO_BUF struct weft_buf error = {};
	struct plan *plan = &settings->plan;
	struct job defaults = plan->global;

	for (; *paths; paths++) {
		size_t first = plan->count;
		int err;

		plan->global = defaults;
		err = jobfile_read(plan, *paths, &error);
		for (size_t i = first; i < plan->count && !err; i++)
			err = override(plan->jobs[i], settings->overrides, &error);
		if (err)
			die("%s", weft_buf_cstr(&error) ?: strerror(ENOMEM));
		if (plan->count == first)
			die("%s: there is no job; add a section such as [myjob]", *paths);
		plan->jobs[first]->stonewall = true;
	}
}

static bool is_wanted(const struct job *job, const struct setting *section)
{
	while (section && strcmp(section->name, job->name) != 0)
		section = section->earlier;
	return section;
}

static void pick_sections(struct plan *plan, const struct setting *sections)
{
	size_t kept = 0;

	for (const struct setting *section = sections; section; section = section->earlier) {
		size_t i = 0;

		while (i < plan->count && strcmp(plan->jobs[i]->name, section->name) != 0)
			i++;
		if (i == plan->count)
			weft_command_fail(&command, "--section: no job is named '%s'",
					  section->name);
	}
	for (size_t i = 0; i < plan->count; i++) {
		if (!sections || is_wanted(plan->jobs[i], sections))
			plan->jobs[kept++] = plan->jobs[i];
	}
	plan->count = kept;
}

static void check_jobs(struct plan *plan)
{
	WEFT_AUTO_BUF struct weft_buf error = {};
	uint64_t clones = 0;

	for (size_t i = 0; i < plan->count; i++) {
		struct job *job = plan->jobs[i];

		if (i) {
			job->wave = plan->jobs[i - 1]->wave + job->stonewall;
			job->group = plan->jobs[i - 1]->group + (job->stonewall || job->new_group);
		}
		clones += job->numjobs;
		if (clones > MAX_CLONES)
			weft_buf_printf(&error, "more than %d clones in all", MAX_CLONES);
		else if (!job_check(job, &error))
			continue;
		if (job->where)
			die("%s: job '%s': %s", job->where, job->name, weft_buf_cstr(&error) ?: "");
		weft_command_fail(&command, "job '%s': %s", job->name, weft_buf_cstr(&error) ?: "");
	}
}

static void make_plan(struct settings *settings, int argc, char **argv)
{
	struct plan *plan = &settings->plan;

	weft_options_init(job_options, &plan->global);
	refuse_fio_options(argv + 1);
	weft_command_parse(&command, settings, argc, argv);
	read_files(settings, argv + 1);
	if (!plan->count && !settings->overrides)
		weft_command_fail(&command, "a JOBFILE is needed, or a job's options");
	if (!plan->count)
		plan_add(plan, plan->global.engine->name, NULL, NULL);
	pick_sections(plan, settings->sections);
	check_jobs(plan);
}

static FILE *open_output(const char *path)
{
	FILE *file = fopen(path, "we");

	if (!file)
		die("%s: %s", path, strerror(errno));
	return file;
}

static void close_output(FILE *file, const char *name)
{
	if (ferror(file) | fclose(file))
		die("%s: %s", name, strerror(errno));
}

static void raise_file_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static void complain(const struct result *result, const char *text)
{
	if (!text)
		return;
	put_line(keep_printf("weft-load: %s: %s", result->job->name, text), stderr);
	fputc('\n', stderr);
}

static int conclude(const struct report *report)
{
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < report->count; i++) {
		const struct result *result = report->results[i];

		complain(result, result_warning(result));
		for (size_t kind = 0; kind < ERROR_KINDS; kind++)
			complain(result, stats_describe_errors(&result->stats, kind));
		if (stats_errors(&result->stats))
			status = EXIT_FAILURE;
	}
	return report->signal ? EXIT_SIGNALLED + report->signal : status;
}

int main(int argc, char **argv)
{
	static void (*const writers[])(const struct report *,
				       FILE *) = { [FORMAT_NORMAL] = report_text,
						   [FORMAT_JSON] = report_json,
						   [FORMAT_HTML] = report_html };
	static struct settings settings;
	static struct report report;
	FILE *out, *html;
	bool live;
	int err;

	make_plan(&settings, argc, argv);
	if (settings.parse_only)
		return EXIT_SUCCESS;
	/* Before the run, so that a bad path does not cost its results. */
	out = settings.output ? open_output(settings.output) : stdout;
	html = settings.html ? open_output(settings.html) : NULL;
	live = settings.eta == ETA_AUTO ? isatty(STDERR_FILENO) : settings.eta == ETA_ALWAYS;

	raise_file_limit();
	err = plan_run(&settings.plan, settings.io, live, &report);
	if (err)
		die("cannot start the threads: %s", strerror(-err));
	writers[settings.format](&report, out);
	close_output(out, settings.output ?: "standard output");
	if (html) {
		report_html(&report, html);
		close_output(html, settings.html);
	}
	return conclude(&report);
}
