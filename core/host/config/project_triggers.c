/* The "triggers" field of a project's config. */
#include "host/config/project_reader.h"

static bool is_listed(const struct project *project, const struct cron *cron)
{
	for (size_t i = 0; i < project->cron_count; i++) {
		if (!strcmp(project->crons[i].text, cron->text))
			return true;
	}
	return false;
}

static void take_cron(struct project_reader *reader, const struct tree_value *item)
{
	WEFT_AUTO_BUF struct weft_buf why = { 0 };
	struct project *project = reader->project;
	struct cron *cron = &project->crons[project->cron_count];

	if (!reader_expect(reader, item, TREE_STRING))
		return;
	if (!cron_parse(cron, (struct weft_str){ item->text, item->len }, &why))
		reader_fail(reader, item, "is no cron expression: %s", weft_buf_cstr(&why) ?: "");
	else if (is_listed(project, cron))
		reader_warn(reader, item, "is ignored, as it repeats an earlier one");
	else
		project->cron_count++;
}

void reader_take_triggers(struct project_reader *reader)
{
	static const char *const known[] = { "crons", "events", NULL };
	const struct tree_value *triggers =
		reader_object(reader, reader_field(reader, "triggers"), known);
	const struct tree_value *crons =
		reader_expect(reader, tree_member(triggers, "crons"), TREE_ARRAY);
	const struct tree_value *events = tree_member(triggers, "events");
	struct project *project = reader->project;

	if (!tree_is_empty(events))
		reader_fail(reader, events, "is not supported; remove it, or see " PROJECT_MANUAL);
	if (!crons || !crons->count)
		return;
	if (!reader_field(reader, "main"))
		reader_fail(reader, crons, "needs code; add 'main', or remove it");
	if (crons->count > PROJECT_MAX_CRONS) {
		reader_fail(reader, crons, "has more than %d expressions", PROJECT_MAX_CRONS);
		return;
	}
	project->crons = reader_alloc(reader, crons->count, sizeof(*project->crons));
	tree_for_each(item, project->crons ? crons : NULL)
		take_cron(reader, item);
}
