/* Making and freeing a deployment. */
#include <ctype.h>
#include <stdlib.h>

#include "host/deploy/folder.h"
#include "host/deploy/rollout.h"

struct deployment *deployment_new(struct folder *folder, const char *stem)
{
	struct settings *settings = config_settings(folder->config, stem);
	const char *path = folder->project ? folder->project->folder : stem;
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	const char *suffix = folder->project ? NULL : strrchr(name, '.');
	size_t len = suffix && suffix != name ? (size_t)(suffix - name) : strlen(name);
	char lower[MAX_TENANT_NAME + 1] = "";
	struct deployment *deployment;

	for (size_t i = 0; i < min(len, (size_t)MAX_TENANT_NAME); i++)
		lower[i] = (char)tolower((unsigned char)name[i]);
	deployment = folder->ops->create(folder, lower, settings);
	if (!deployment)
		return NULL;
	memcpy(deployment->name, lower, sizeof(lower));
	deployment->folder = folder;
	deployment->settings = ref_get(settings);
	deployment->source = (struct code_source){
		.root_fd = folder->root_fd,
		.root = folder->root,
		.name = strdup(stem),
		.data_dir = folder->data_dir,
		.project = folder->project,
		.alone = folder->file,
		.checking = folder->checking,
	};
	if (deployment->source.name)
		return deployment;
	ref_put(deployment);
	return NULL;
}

void deployment_clear(struct deployment *deployment)
{
	rollout_free(deployment->rollout);
	ref_put(deployment->settings);
	ref_put(deployment->code);
	ref_put(deployment->watched);
	weft_buf_free(&deployment->trail);
	weft_buf_free(&deployment->timetable.crons);
	weft_buf_free(&deployment->timetable.inputs);
	free((char *)deployment->source.name);
}
