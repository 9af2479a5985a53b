/*
 * Telling of stored objects that no class of a version reaches. That is right after a class has been
 * deleted, but it is also all that shows of a rename that has been dropped from the config.
 */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "host/run/object_life.h"
#include "store/files.h"
#include "workers/objects/classes.h"

#define FOLDER "objects"
#define MAX_SHOWN (2 * KIB)

/* Its result is the names of the folders, for a message. It holds @seat and @code. */
struct survey {
	struct store_job job;
	struct seat *seat;
	struct code *code;
};

/* Return: a slash, and each class's folder with a slash after it. */
static const char *list_known(const struct code *code, struct weft_buf *known)
{
	struct object_class class;

	weft_buf_putc(known, '/');
	for (size_t at = 0; object_classes_next(&code->classes, &at, &class);) {
		vault_put_name(known, class.space);
		weft_buf_putc(known, '/');
	}
	return weft_buf_cstr(known);
}

static void note_if_stray(struct store_job *job, const char *known, const char *name)
{
	char wanted[NAME_MAX + 3];

	snprintf(wanted, sizeof(wanted), "/%s/", name);
	if (name[0] == '.' || strstr(known, wanted) || job->result.len > MAX_SHOWN)
		return;
	if (job->result.len)
		store_add(job, ", ", 2);
	store_add(job, FOLDER, strlen(FOLDER));
	store_add(job, wanted, strlen(wanted) - 1);
}

static int look(struct store_job *job)
{
	WEFT_AUTO_BUF struct weft_buf names = { 0 };
	const char *known = list_known(container_of(job, struct survey, job)->code, &names);
	int fd = known ? store_open_file(job, FOLDER, O_RDONLY | O_DIRECTORY) : -ENOMEM;
	_Alignas(struct dirent64) char entries[4 * KIB];
	ssize_t len;

	if (fd < 0)
		return 0;
	while ((len = getdents64(fd, entries, sizeof(entries))) > 0) {
		for (ssize_t at = 0; at < len; at += ((struct dirent64 *)(entries + at))->d_reclen)
			note_if_stray(job, known, ((struct dirent64 *)(entries + at))->d_name);
	}
	store_close_file(job->vault, fd);
	return 0;
}

static void report(struct store_job *job)
{
	struct survey *survey = container_of(job, struct survey, job);
	WEFT_AUTO_BUF struct weft_buf text = { 0 };
	struct shard *shard = survey->seat->shard;

	if (job->result.len) {
		weft_buf_printf(
			&text,
			"no Durable Object class has the data in %.*s; unless its class was "
			"deleted, put back the config's record of how that was renamed",
			(int)job->result.len, job->result.data);
		seat_log(survey->seat, NULL, LOG_LEVEL_WARN, 0, weft_buf_str(&text));
	}
	store_job_clear(job);
	ref_put(survey->code);
	seat_release(survey->seat);
	free(survey);
	shard_work_done(shard);
}

void objects_look_for_strays(struct instance *instance)
{
	static const struct store_job_type type = { .store = STORE_OBJECTS, .run = look };
	const struct function_source *source = &instance->function.source;
	struct seat *seat = instance->seat;
	struct survey *survey;
	struct vault *vault;

	if (seat->surveyed == instance->code->digest)
		return;
	vault = vault_get(source->data_name, source->data_limits);
	survey = vault ? calloc(1, sizeof(*survey)) : NULL;
	if (!survey)
		return;
	seat->surveyed = instance->code->digest;
	survey->job = (struct store_job){ .type = &type, .vault = vault, .done = report };
	survey->seat = seat;
	survey->code = ref_get(instance->code);
	seat_hold(seat);
	shard_work_begin(seat->shard);
	store_submit(&survey->job);
}
