/* weft migrate: finds a database's migrations, in wrangler's order, and has the new ones applied. */
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "commands.h"
#include "d1_target.h"
#include "host/deploy/paths.h"

#define DRIZZLE_PATTERN "*/migration.sql"

/* @names is an array of the paths below @dir that have been found. */
struct migrate {
	struct d1_target target;
	bool list;
	const char *dir;
	struct weft_buf names;
};

/* Finding. */

static bool find(struct migrate *migrate, const char *below, const char *pattern);

static bool try_entry(struct migrate *migrate, const char *below, const struct dirent *entry,
		      const char *pattern)
{
	const char *rest = strchrnul(pattern, '/'), *part = strndupa(pattern, rest - pattern);
	struct d1_target *target = &migrate->target;
	const char *name = d1_target_keep(target, "%s%s", below, entry->d_name);
	bool any_depth = !strcmp(part, "**");
	struct stat st;

	if (*entry->d_name == '.' || fnmatch(part, entry->d_name, FNM_CASEFOLD))
		return true;
	if (stat(d1_target_keep(target, "%s/%s", migrate->dir, name), &st))
		return d1_target_fail(target, "cannot read %s/%s: %s", migrate->dir, name,
				      strerror(errno));
	if (S_ISREG(st.st_mode) && !*rest)
		weft_buf_add(&migrate->names, &name, sizeof(name));
	/* A link may lead back up. */
	if (!S_ISDIR(st.st_mode) || (any_depth ? entry->d_type == DT_LNK : !*rest))
		return true;
	return find(migrate, d1_target_keep(target, "%s/", name), any_depth ? pattern : rest + 1);
}

/* @below is empty, or ends with a slash. */
static bool find(struct migrate *migrate, const char *below, const char *pattern)
{
	const char *path = d1_target_keep(&migrate->target, "%s/%s", migrate->dir, below);
	DIR *dir = opendir(path);
	struct dirent *entry;
	bool ok = dir;

	if (!dir)
		return d1_target_fail(
			&migrate->target, "cannot read %s: %s%s", path, strerror(errno),
			*below ? "" : "; set 'migrations_dir' to the migrations' folder");
	if (!strncmp(pattern, "**/", 3))
		ok = find(migrate, below, pattern + 3);
	while (ok && (entry = readdir(dir)))
		ok = try_entry(migrate, below, entry, pattern);
	closedir(dir);
	return ok;
}

/* Configs that were written on Windows may have backslashes. Return: an absolute path. */
static const char *resolve(struct d1_target *target, const char *path)
{
	WEFT_AUTO_BUF struct weft_buf joined = { 0 };
	char *text = d1_target_keep(target, "%s", path);

	for (char *c = text; (c = strchr(c, '\\'));)
		*c = '/';
	return d1_target_keep(target, "%s", path_join(target->base, text, &joined) ?: text);
}

static bool find_all(struct migrate *migrate)
{
	struct d1_target *target = &migrate->target;
	const char *given = d1_target_setting(target, "migrations_pattern"), *pattern = "*.sql";

	migrate->dir = resolve(target, d1_target_setting(target, "migrations_dir") ?: "migrations");
	if (given && !(pattern = path_below(resolve(target, given), migrate->dir)))
		return d1_target_fail(target,
				      "'migrations_pattern' must begin with 'migrations_dir'");
	if (!find(migrate, "", pattern))
		return false;
	if (migrate->names.len || given)
		return !migrate->names.failed || d1_target_fail(target, "out of memory");
	return find(migrate, "", DRIZZLE_PATTERN) &&
	       (!migrate->names.len ||
		d1_target_fail(target,
			       "%s has its migrations in folders; set 'migrations_pattern' to "
			       "\"%s/" DRIZZLE_PATTERN "\"",
			       migrate->dir,
			       d1_target_setting(target, "migrations_dir") ?: "migrations"));
}

/* Ordering. */

static double leading_number(const char *name)
{
	size_t digits = strspn(name, "0123456789");

	return digits ? strtod(strndupa(name, digits), NULL) : INFINITY;
}

/* Name by name along the path: by a leading number, with those that have none last, and then as text. */
static int compare_names(const void *left, const void *right)
{
	const char *a = *(const char *const *)left, *b = *(const char *const *)right;

	for (;;) {
		size_t a_len = strcspn(a, "/"), b_len = strcspn(b, "/");
		double a_number = leading_number(a), b_number = leading_number(b);
		int order = memcmp(a, b, min(a_len, b_len)) ?: (int)a_len - (int)b_len;

		if (a_number != b_number)
			return a_number < b_number ? -1 : 1;
		if (order || !a[a_len] || !b[b_len])
			return order ?: a[a_len] - b[b_len];
		a += a_len + 1;
		b += b_len + 1;
	}
}

static bool add_all(struct migrate *migrate)
{
	struct d1_target *target = &migrate->target;
	const char **names = (const char **)migrate->names.data;
	size_t count = migrate->names.len / sizeof(*names);

	if (count)
		qsort(names, count, sizeof(*names), compare_names);
	for (size_t i = 0; i < count; i++) {
		if (i && !strcmp(names[i], names[i - 1]))
			continue;
		if (!d1_target_add_file(target, names[i],
					d1_target_keep(target, "%s/%s", migrate->dir, names[i])))
			return false;
	}
	return true;
}

static const struct weft_option options[] = {
	{ .name = "list",
	  .type = WEFT_OPTION_FLAG,
	  .offset = offsetof(struct migrate, list),
	  .help = "only list those that are pending" },
	D1_TARGET_OPTIONS,
	{ 0 },
};

static int migrate_main(int argc, char **argv)
{
	struct weft_command command = {
		.name = "weft migrate",
		.usage = "PATH [DATABASE] [OPTION]...",
		.about =
			"Applies the files in a D1 database's migrations_dir that it has not had yet, each in one\n"
			"transaction. PATH is a wrangler project, and DATABASE a name or a binding in its config.\n"
			"With no server running, give it the --data-dir and --wrangler-env of `weft serve`; it takes\n"
			"all of those options. With --to, a running host applies them.",
		.options = options,
	};
	struct migrate migrate = { 0 };
	bool ok;

	d1_target_parse(&migrate.target, &command, argc, argv);
	ok = d1_target_find(&migrate.target, argv + 1) && find_all(&migrate) && add_all(&migrate) &&
	     d1_target_run(&migrate.target, migrate.list ? D1_SCRIPT_LIST : D1_SCRIPT_APPLY);
	weft_buf_free(&migrate.names);
	d1_target_clear(&migrate.target);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct subcommand migrate_command = {
	.name = "migrate",
	.operands = "PATH",
	.summary = "apply the migrations of a project's D1 database",
	.main = migrate_main,
};
REGISTER_SUBCOMMAND(migrate_command);
