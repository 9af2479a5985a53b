/* Surveys: reading the cron triggers of tenants that have not been loaded. */
#include "host/deploy/timetable.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "host/deploy/paths.h"
#include "lib/log.h"

/**
 * struct finding - what is asked about one deployment, and what is found
 * @changed:  its config has to be read
 * @mentions: a file that was read has the word "crons"
 * @again:    it could not be read for now
 * @errors:   those of a config that @mentions triggers, as nothing else may ever load it
 */
struct finding {
	struct deployment *deployment;
	struct settings *settings;
	struct project_source source;
	int dir_fd;
	bool changed, mentions, again;
	struct weft_buf crons, inputs;
	char *errors;
};

/* One survey takes only so many tenants, so that its first results come soon. */
#define SURVEY_SIZE 256

struct survey {
	struct weft_work work;
	struct folder *folder;
	void (*done)(void *user);
	void *user;
	size_t count;
	struct finding findings[SURVEY_SIZE];
};

/* Replaced versions are freed by the control thread, so it needs no reference to one. */
static const struct code *version_of(const struct deployment *deployment)
{
	return __atomic_load_n(&deployment->code, __ATOMIC_ACQUIRE);
}

bool timetable_get(const struct deployment *deployment, const struct cron **crons, size_t *count)
{
	const struct code *code = version_of(deployment);
	const struct weft_buf *array = code ? &code->crons : &deployment->timetable.crons;

	*crons = (const struct cron *)array->data;
	*count = array->len / sizeof(**crons);
	return code || (!deployment->timetable.outdated && !deployment->timetable.surveying);
}

void timetable_doubt(struct folder *folder)
{
	for (size_t i = 0; i < folder->roster->count; i++) {
		struct deployment *deployment = folder->roster->deployments[i];

		if (deployment->timetable.inputs.len && !version_of(deployment))
			folder->needs_survey = deployment->timetable.outdated = true;
	}
}

/* On a background thread. */

/* Return: whether there is a file at the absolute @path. */
static bool note_input(struct finding *finding, const char *path)
{
	const struct code_source *source = &finding->deployment->source;
	const char *relative = path + strlen(source->root) + 1;
	struct file_stamp stamp = file_stamp(source->root_fd, relative);

	weft_buf_add(&finding->inputs, &stamp, sizeof(stamp));
	weft_buf_add(&finding->inputs, relative, strlen(relative) + 1);
	return stamp.inode;
}

static bool inputs_have_changed(const struct deployment *deployment)
{
	const struct weft_buf *inputs = &deployment->timetable.inputs;
	struct file_stamp stamp;

	for (size_t at = 0; at < inputs->len; at += strlen(inputs->data + at) + 1) {
		memcpy(&stamp, inputs->data + at, sizeof(stamp));
		at += sizeof(stamp);
		if (file_has_changed(deployment->source.root_fd, inputs->data + at, &stamp))
			return true;
	}
	return false;
}

static int read_file(const struct project_source *source, const char *path, size_t limit,
		     struct weft_buf *out, const char **why)
{
	struct finding *finding = container_of(source, struct finding, source);
	const char *relative = path_below(path, source->folder);
	enum file_state state;
	int err = relative ? -ENOENT : -EXDEV;

	if (relative && !is_file_of_variables(strrchr(path, '/') + 1) && note_input(finding, path))
		err = file_read_beneath(finding->dir_fd, relative, limit, out, &state);
	finding->again |= is_transient(err) || err == -ETXTBSY;
	finding->mentions |= out->len && memmem(out->data, out->len, "crons", strlen("crons"));
	*why = file_error(err);
	return err == -ENOTDIR ? -ENOENT : err;
}

static void read_project(struct finding *finding, const char *home)
{
	const struct environment *chosen = &finding->settings->environment;
	WEFT_AUTO_BUF struct weft_buf index = { 0 };
	struct project project = { 0 };

	finding->source = (struct project_source){
		.folder = home,
		.shown = home,
		.environment = *chosen->name ? chosen->name : NULL,
		.lenient = chosen->for_all,
		.read = read_file,
	};
	weft_buf_printf(&index, "%s/index.js", home);
	finding->again |= project_read(&project, &finding->source) == -ENOMEM;
	finding->again |= !weft_buf_cstr(&index);
	if (!finding->again && finding->mentions &&
	    !(project_yields_to(&project, index.data) && note_input(finding, index.data))) {
		weft_buf_add(&finding->crons, project.crons,
			     project.cron_count * sizeof(*project.crons));
		finding->errors = project.errors ? strdup(project.errors) : NULL;
	}
	project_clear(&project);
}

/* As for a build, NAME.js comes before NAME/. */
static void look_at(struct finding *finding)
{
	const struct code_source *source = &finding->deployment->source;
	WEFT_AUTO_BUF struct weft_buf home = { 0 };

	finding->changed = finding->changed || inputs_have_changed(finding->deployment);
	if (!finding->changed)
		return;
	weft_buf_printf(&home, "%s/%s.js", source->root, source->name);
	finding->again = !weft_buf_cstr(&home);
	if (finding->again ||
	    file_stamp(source->root_fd, home.data + strlen(source->root) + 1).inode)
		return;
	home.data[home.len - strlen(".js")] = '\0';
	finding->dir_fd = file_open_beneath(source->root_fd, source->name, O_DIRECTORY);
	finding->again = finding->dir_fd < 0 && is_transient(finding->dir_fd);
	if (finding->dir_fd < 0)
		return;
	read_project(finding, home.data);
	close(finding->dir_fd);
}

static void run_survey(struct weft_work *work)
{
	struct survey *survey = container_of(work, struct survey, work);

	for (size_t i = 0; i < survey->count; i++) {
		if (counter_read(&survey->folder->deploys_ended))
			survey->findings[i].again = true;
		else
			look_at(&survey->findings[i]);
		weft_work_poll();
	}
}

/* On the control thread. */

static void take_finding(struct finding *finding)
{
	struct deployment *deployment = finding->deployment;
	struct timetable *timetable = &deployment->timetable;

	timetable->surveying = false;
	if (finding->again || finding->crons.failed || finding->inputs.failed) {
		timetable_outdate(deployment);
		timetable->deferred = true;
		weft_buf_free(&finding->crons);
		weft_buf_free(&finding->inputs);
	} else if (finding->changed) {
		weft_buf_free(&timetable->crons);
		weft_buf_free(&timetable->inputs);
		timetable->crons = finding->crons;
		timetable->inputs = finding->inputs;
	}
	if (finding->errors && !version_of(deployment))
		log_printf(LOG_LEVEL_ERROR, deployment->name, "%s", finding->errors);
	free(finding->errors);
	ref_put(finding->settings);
	ref_put(deployment);
}

static void begin_survey(struct folder *folder, void (*done)(void *user), void *user);

static void end_survey(struct weft_work *work)
{
	struct survey *survey = container_of(work, struct survey, work);

	survey->folder->surveying = false;
	for (size_t i = 0; i < survey->count; i++)
		take_finding(&survey->findings[i]);
	survey->done(survey->user);
	if (survey->count == SURVEY_SIZE && !counter_read(&survey->folder->deploys_ended))
		begin_survey(survey->folder, survey->done, survey->user);
	free(survey);
}

static void begin_survey(struct folder *folder, void (*done)(void *user), void *user)
{
	struct survey *survey = calloc(1, sizeof(*survey));

	if (!survey)
		return;
	folder->needs_survey = false;
	for (size_t i = 0; i < folder->roster->count; i++) {
		struct deployment *deployment = folder->roster->deployments[i];
		struct timetable *timetable = &deployment->timetable;

		if (!timetable->outdated || version_of(deployment))
			continue;
		if (timetable->deferred || survey->count == SURVEY_SIZE) {
			folder->needs_survey = true;
			continue;
		}
		survey->findings[survey->count].changed = timetable->changed;
		timetable->outdated = timetable->changed = false;
		timetable->surveying = true;
		survey->findings[survey->count].deployment = ref_get(deployment);
		survey->findings[survey->count++].settings = ref_get(deployment->settings);
	}
	survey->work = (struct weft_work){ run_survey, end_survey, .owner = &folder->surveying };
	survey->folder = folder;
	survey->done = done;
	survey->user = user;
	folder->surveying = survey->count && !weft_work_submit(&survey->work);
	if (folder->surveying)
		return;
	for (size_t i = 0; i < survey->count; i++) {
		survey->findings[i].again = true;
		take_finding(&survey->findings[i]);
	}
	free(survey);
}

void timetable_survey(struct folder *folder, void (*done)(void *user), void *user)
{
	if (!folder->needs_survey || folder->surveying || folder->file)
		return;
	for (size_t i = 0; i < folder->roster->count; i++)
		folder->roster->deployments[i]->timetable.deferred = false;
	begin_survey(folder, done, user);
}
