/*
 * Running files of SQL on a D1 database, each in a transaction of its own: for `weft migrate` and
 * `weft sql`, whether a host runs them or the command does. For one thread of a runtime.
 */
#ifndef WEFT_HOST_COMMANDS_D1_SCRIPT_H
#define WEFT_HOST_COMMANDS_D1_SCRIPT_H

#include "store/job.h"

#define D1_SCRIPT_MAX_SIZE (256 * MIB)

enum d1_script_verb {
	D1_SCRIPT_APPLY,
	D1_SCRIPT_LIST,
	D1_SCRIPT_RUN
};

/* Their names for a running host. It ends with NULL. */
extern const char *const d1_script_verbs[];

/**
 * struct d1_script - its user provides the memory, zeroed, and sets the first group of fields
 * @table: records the migrations that have been applied; unused by D1_SCRIPT_RUN
 * @files: for each its name in @table, its path for messages and its text, each with a NUL after it
 * @print: takes whole lines
 * @end:   called once, with the cause of a failure or NULL; it may free the script
 */
struct d1_script {
	enum d1_script_verb verb;
	struct vault *vault;
	const char *database, *table;
	struct weft_str files;
	void (*print)(struct d1_script *script, struct weft_str lines);
	void (*end)(struct d1_script *script, const char *failure);

	struct store_job job;
	struct weft_buf path, output;
	const char *name, *shown;
	struct weft_str text;
	size_t pending, line;
	bool was_applied;
};

void d1_script_start(struct d1_script *script);

/** d1_script_cancel() - undo the file that is being run, and end soon */
void d1_script_cancel(struct d1_script *script);

#endif
