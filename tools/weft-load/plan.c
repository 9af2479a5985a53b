/* The list of jobs: what goes into it, and which of them run or are reported together. */
#include <errno.h>

#include "job.h"

struct job *plan_add(struct plan *plan, const char *name, const char *where, struct weft_buf *error)
{
	struct job *job;

	if (plan->count == MAX_CLONES) {
		weft_buf_printf(error, "more than %d jobs", MAX_CLONES);
		return NULL;
	}
	job = keep(sizeof(*job));
	*job = plan->global;
	job->name = job->section = name;
	job->where = where;
	plan->jobs[plan->count++] = job;
	return job;
}

static int override(struct job *job, const struct setting *setting, struct weft_buf *error)
{
	if (!setting)
		return 0;
	return override(job, setting->earlier, error) ?:
		       job_set(job, weft_option_find(job_options, setting->name, error),
			       setting->value, error);
}

int plan_read(struct plan *plan, const char *path, const struct setting *overrides,
	      struct weft_buf *error)
{
	struct job defaults = plan->global;
	size_t first = plan->count;
	int err = jobfile_read(plan, path, error);

	plan->global = defaults;
	for (size_t i = first; i < plan->count && !err; i++)
		err = override(plan->jobs[i], overrides, error);
	if (err)
		return err;
	if (plan->count == first) {
		weft_buf_printf(error, "%s: there is no job; add a section such as [myjob]", path);
		return -EINVAL;
	}
	plan->jobs[first]->stonewall = true;
	return 0;
}

static bool is_called(const struct job *job, const char *name)
{
	return !strcmp(job->section, name) || !strcmp(job->name, name);
}

static bool is_wanted(const struct job *job, const struct setting *section)
{
	while (section && !is_called(job, section->name))
		section = section->earlier;
	return section;
}

const char *plan_pick(struct plan *plan, const struct setting *sections)
{
	size_t kept = 0;

	for (const struct setting *section = sections; section; section = section->earlier) {
		size_t i = 0;

		while (i < plan->count && !is_called(plan->jobs[i], section->name))
			i++;
		if (i == plan->count)
			return section->name;
	}
	for (size_t i = 0; i < plan->count; i++) {
		if (!sections || is_wanted(plan->jobs[i], sections))
			plan->jobs[kept++] = plan->jobs[i];
	}
	plan->count = kept;
	return NULL;
}

const struct job *plan_arrange(struct plan *plan, struct weft_buf *why)
{
	uint64_t clones = 0;

	for (size_t i = 0; i < plan->count; i++) {
		struct job *job = plan->jobs[i];

		if (i) {
			job->wave = plan->jobs[i - 1]->wave + job->stonewall;
			job->group = plan->jobs[i - 1]->group + (job->stonewall || job->new_group);
		}
		clones += job->numjobs;
		if (clones > MAX_CLONES)
			weft_buf_printf(why, "more than %d clones in all", MAX_CLONES);
		if (clones > MAX_CLONES || job_check(job, why))
			return job;
	}
	return NULL;
}
