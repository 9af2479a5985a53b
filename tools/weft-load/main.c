/* weft-load: from the command line to a plan, and from its results to an exit status. */
#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "engine.h"
#include "report.h"

#define EXIT_SIGNALLED 128

/**
 * struct settings
 * @overrides: the job options that follow no --name, or --name=global; the last is first
 * @named:     the job that the latest --name began
 */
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
	struct job *named;
	struct plan plan;
};

static void say(const char *text)
{
	fputs("weft-load: ", stderr);
	put_text(text, AS_LINE, stderr);
	fputc('\n', stderr);
}

static _Noreturn void die(const char *subject, const char *cause)
{
	say(subject ? keep_printf("%s: %s", subject, cause) : cause);
	exit(EXIT_FAILURE);
}

static const char *message_in(struct weft_buf *error)
{
	return weft_buf_cstr(error) ?: strerror(ENOMEM);
}

static int parse_section(void *field, const char *text, struct weft_buf *why)
{
	setting_push(field, text, NULL);
	return 0;
}

static int take_job_option(void *target, const struct weft_option *option, const char *text,
			   struct weft_buf *error)
{
	struct settings *settings = target;
	struct plan *plan = &settings->plan;

	if (!strcmp(option->name, "name") && text) {
		bool global = !strcasecmp(text, "global");

		settings->named = global ? NULL : plan_add(plan, text, NULL, error);
		return global || settings->named ? 0 : -E2BIG;
	}
	if (settings->named)
		return job_set(settings->named, option, text, error);
	setting_push(&settings->overrides, option->name, text);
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
			weft_command_fail(&command, "%s", message_in(&error));
	}
}

static void check_jobs(struct plan *plan)
{
	WEFT_AUTO_BUF struct weft_buf why = {};
	const struct job *job = plan_arrange(plan, &why);
	const char *fault;

	if (!job)
		return;
	fault = keep_printf("job '%s': %s", job->name, message_in(&why));
	if (job->where)
		die(job->where, fault);
	weft_command_fail(&command, "%s", fault);
}

static void make_plan(struct settings *settings, int argc, char **argv)
{
	WEFT_AUTO_BUF struct weft_buf error = {};
	struct plan *plan = &settings->plan;
	const char *missing;

	weft_options_init(job_options, &plan->global);
	refuse_fio_options(argv + 1);
	weft_command_parse(&command, settings, argc, argv);
	for (char **path = argv + 1; *path; path++) {
		if (plan_read(plan, *path, settings->overrides, &error))
			die(NULL, message_in(&error));
	}
	if (!plan->count && !settings->overrides)
		weft_command_fail(&command, "a JOBFILE is needed, or a job's options");
	if (!plan->count)
		plan_add(plan, plan->global.engine->name, NULL, &error);
	missing = plan_pick(plan, settings->sections);
	if (missing)
		weft_command_fail(&command, "--section: no job is named '%s'", missing);
	check_jobs(plan);
}

static FILE *open_output(const char *path)
{
	FILE *file = fopen(path, "we");

	if (!file)
		die(path, strerror(errno));
	return file;
}

static void close_output(FILE *file, const char *name)
{
	if (ferror(file) | fclose(file))
		die(name, strerror(errno));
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
	if (text)
		say(keep_printf("%s: %s", result->job->name, text));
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
		die("cannot start the threads", strerror(-err));
	writers[settings.format](&report, out);
	close_output(out, settings.output ?: "standard output");
	if (html) {
		report_html(&report, html);
		close_output(html, settings.html);
	}
	return conclude(&report);
}
