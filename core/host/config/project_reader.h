/*
 * What the files that read a project's config share.
 *
 * A fault never ends the reading: it is noted, and the value counts as absent, so that one run
 * lists them all. A lack of memory is noted too, and nothing that was read counts after it.
 */
#ifndef WEFT_HOST_CONFIG_PROJECT_READER_H
#define WEFT_HOST_CONFIG_PROJECT_READER_H

#include "host/config/project.h"
#include "host/config/tree.h"

#define PROJECT_MANUAL "docs/projects.md"

/* @notes is an array that stops at PROJECT_MAX_FAULTS, and @count goes on. */
struct project_notes {
	struct weft_buf notes;
	size_t count;
};

/**
 * struct project_reader
 * @folder:      that of the config in effect, from which its paths start
 * @top:         its top level
 * @environment: its "env.NAME" that is in effect, or else @top
 * @names:       a tsearch() tree with the name of each binding
 * @status:      the first error of reading a file, or -ENOMEM
 */
struct project_reader {
	struct project *project;
	const struct project_source *source;
	const char *folder;
	const struct tree_value *top, *environment;
	void *names;
	size_t binding_count;
	struct project_notes errors, warnings;
	int status;
};

/* project_reader.c */

/* Memory from the project's arena. Without any, the first gives NULL and the others "". */
void *reader_alloc(struct project_reader *reader, size_t count, size_t size);
const char *reader_keep(struct project_reader *reader, const char *format, ...) PRINTF_LIKE(2, 3);

/** reader_path() - the normal form of @path, which starts from @folder unless it is absolute */
const char *reader_path(struct project_reader *reader, const char *folder, const char *path);

/** reader_shown() - what messages call the file at @path */
const char *reader_shown(struct project_reader *reader, const char *path);

/**
 * reader_read() - a file's text, with no BOM, and with "\n" as its only line ending
 *
 * Return: NULL if there is no such file, which is no fault; "" after a fault.
 */
const char *reader_read(struct project_reader *reader, const char *path);

/** reader_note() - add "@file:@line: " and the rest to @notes; a @line of 0 is left out */
void reader_note(struct project_reader *reader, struct project_notes *notes, const char *file,
		 int line, const char *format, ...) PRINTF_LIKE(5, 6);

/* A note on a @value of the config. It begins with the value's name in quotes, and a blank. */
void reader_note_on(struct project_reader *reader, struct project_notes *notes,
		    const struct tree_value *value, const char *format, ...) PRINTF_LIKE(4, 5);
#define reader_fail(reader, ...) reader_note_on(reader, &(reader)->errors, __VA_ARGS__)
#define reader_warn(reader, ...) reader_note_on(reader, &(reader)->warnings, __VA_ARGS__)

/** reader_join() - the lines of @notes, in the order of their files and places; or NULL */
const char *reader_join(struct project_reader *reader, struct project_notes *notes);

/* Each of these takes NULL for a value that is absent, and treats one of the wrong type as that. */
const struct tree_value *reader_expect(struct project_reader *reader,
				       const struct tree_value *value, enum tree_type type);
const char *reader_string(struct project_reader *reader, const struct tree_value *value);
bool reader_bool(struct project_reader *reader, const struct tree_value *value, bool absent);

/** reader_strings() - the @count strings of an array */
const char **reader_strings(struct project_reader *reader, const struct tree_value *array,
			    size_t *count);

/** reader_choice() - the index of the string @value in the NULL-ended @choices, or -1 */
int reader_choice(struct project_reader *reader, const struct tree_value *value,
		  const char *const *choices);

/** reader_required() - tree_member(), with a fault if there is none */
const struct tree_value *reader_required(struct project_reader *reader,
					 const struct tree_value *object, const char *name);

/** reader_check_names() - warn of each member that is repeated, or not in the NULL-ended @known */
void reader_check_names(struct project_reader *reader, const struct tree_value *object,
			const char *const *known);

/** reader_object() - reader_expect() for an object, and then reader_check_names() */
const struct tree_value *reader_object(struct project_reader *reader,
				       const struct tree_value *value, const char *const *known);

/* project_fields.c */

/** reader_field() - the value in effect of a field, by the rules of inheritance; or NULL */
const struct tree_value *reader_field(const struct project_reader *reader, const char *name);

/** reader_check_fields() - refuse those that weft cannot honour, and warn of unknown ones */
void reader_check_fields(struct project_reader *reader);

/* project_modules.c, project_assets.c, project_objects.c and project_bindings.c, in that order. */

void reader_take_modules(struct project_reader *reader);
void reader_take_assets(struct project_reader *reader);
void reader_take_classes(struct project_reader *reader);
void reader_take_bindings(struct project_reader *reader);

/* project_triggers.c */

void reader_take_triggers(struct project_reader *reader);

/* project_dotenv.c */

/* A variable of .dev.vars or .env; @file is for messages. */
struct dotenv_variable {
	const char *name, *value, *file;
	int line;
	struct dotenv_variable *next;
};

/** reader_dotenv() - the list of them, from the files that wrangler would read; no name is repeated */
const struct dotenv_variable *reader_dotenv(struct project_reader *reader);

/* For tsearch() and tdestroy(), on structs in the arena whose first member is their name. */
int reader_compare_names(const void *a, const void *b);
void reader_free_nothing(void *node);

#endif
