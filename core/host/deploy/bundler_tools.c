/* What wrangler is told to make a bundle, and what esbuild is told to make the same one. */
#include <errno.h>
#include <json-c/json.h>
#include <stdlib.h>
#include <unistd.h>

#include "host/deploy/bundler.h"

#define NODE_MODULES "weft:node/modules/"
/* The first compatibility date with a `navigator`. */
#define NAVIGATOR_DATE 20220321

/*
 * esbuild leaves a require() of an external module to whatever has that name in the bundle's scope.
 * It also counts "buffer/", which names the package that copies Node's module, as external.
 */
#define REQUIRE_BANNER                                                         \
	"import { createRequire as __weftCreateRequire } from 'node:module'; " \
	"const require = (id) => __weftCreateRequire(import.meta.url)(id.replace(/\\/$/, ''));"

#define GET_NODE "install a Node.js that wrangler accepts, as with `npm install -D node@22`"

JS_REGISTRY(js_module);

static bool judge(struct bundler_run *run, const char *tool, int result)
{
	const char *output = weft_buf_cstr(&run->output) ?: "";

	if (result == -ETIME)
		return bundler_fail(run, "%s did not finish in 10 minutes%s", tool, output);
	if (result < 0)
		return bundler_fail(run, "cannot run %s: %s", tool, strerror(-result));
	return !result || bundler_fail(run, "%s failed with status %d%s", tool, result, output);
}

static void warn(struct bundler_run *run, const char *text)
{
	run->warning = run->warning ? bundler_keep(run, "%s\n%s", run->warning, text) : text;
}

/* wrangler */

static void quieten_wrangler(void)
{
	static const char *const variables[][2] = {
		{ "WRANGLER_SEND_METRICS", "false" },
		{ "WRANGLER_SEND_ERROR_REPORTS", "false" },
		/* The banner asks the npm registry for a newer version. */
		{ "WRANGLER_HIDE_BANNER", "true" },
		{ "WRANGLER_WRITE_LOGS", "false" },
		/* Without this, some versions hand an OpenNext project to a tool that deploys it. */
		{ "OPEN_NEXT_DEPLOY", "true" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		setenv(variables[i][0], variables[i][1], true);
	unsetenv("CLOUDFLARE_ENV");
}

static int spawn_wrangler(struct bundler_run *run, const char *wrangler, bool with_metafile)
{
	const struct project *project = &run->project;
	WEFT_AUTO_BUF struct weft_buf args = { 0 };
	bool is_generated = strcmp(project->config, project->user_config ?: "") != 0;

	bundler_add_arg(run, &args, "%s", wrangler);
	bundler_add_arg(run, &args, "deploy");
	bundler_add_arg(run, &args, "--dry-run");
	bundler_add_arg(run, &args, "--outdir=%s", run->out);
	bundler_add_arg(run, &args, "--config=%s", project->config);
	if (with_metafile)
		bundler_add_arg(run, &args, "--metafile=%s", run->metafile);
	if (project->environment && !is_generated)
		bundler_add_arg(run, &args, "--env=%s", project->environment);
	/* wrangler insists on these two, which the config may leave out. */
	bundler_add_arg(run, &args, "--compatibility-date=%s", project->compatibility_date);
	if (!project->name)
		bundler_add_arg(run, &args, "--name=worker");
	return bundler_spawn(run, run->source.folder, &args);
}

/* Return: as bundler_spawn(). */
static int run_wrangler(struct bundler_run *run, const char *wrangler)
{
	int result;

	quieten_wrangler();
	result = spawn_wrangler(run, wrangler, true);
	/* Older versions cannot say which files they read. */
	if (result > 0 && strstr(weft_buf_cstr(&run->output) ?: "", "Unknown argument: metafile"))
		result = spawn_wrangler(run, wrangler, false);
	return result;
}

/* The second is how a shell or env(1) says that there is no Node.js at all. */
static bool lacks_node(struct bundler_run *run, int result)
{
	const char *output = weft_buf_cstr(&run->output) ?: "";

	return (result == 1 && strstr(output, "Wrangler requires at least Node.js")) ||
	       (result == 127 && strstr(output, "node"));
}

/* esbuild */

static bool is_aliased(const struct project_bundling *bundling, const char *name)
{
	for (size_t i = 0; i < bundling->alias_count; i++) {
		if (!strcmp(bundling->alias[i].name, name))
			return true;
	}
	return false;
}

static void add_externals(struct bundler_run *run, struct weft_buf *args)
{
	bundler_add_arg(run, args, "--external:cloudflare:*");
	bundler_add_arg(run, args, "--external:node:*");
	if (!compatibility_has(&run->project.compatibility, COMPATIBILITY_NODE_MODULES))
		return;
	bundler_add_arg(run, args, "--banner:js=%s", REQUIRE_BANNER);
	for_each_registered(module, js_module) {
		char *name;

		if (strncmp((*module)->name, NODE_MODULES, strlen(NODE_MODULES)) != 0)
			continue;
		name = bundler_keep(run, "%s", (*module)->name + strlen(NODE_MODULES));
		name[strlen(name) - strlen(".js")] = '\0';
		if (js_module_find(name, JS_IN_FUNCTION) &&
		    !is_aliased(&run->project.bundling, name))
			bundler_add_arg(run, args, "--external:%s", name);
	}
}

/* esbuild knows a file's kind only by its suffix. It copies these, and the host applies the rules. */
static void add_loaders(struct bundler_run *run, struct weft_buf *args)
{
	for (size_t i = 0; i < run->project.rule_count; i++) {
		const char *suffix = strrchr(run->project.rules[i].glob, '.');

		if (suffix && suffix[1] && !strpbrk(suffix, "*?/=") && !path_is_script(suffix) &&
		    !path_needs_bundler(suffix))
			bundler_add_arg(run, args, "--loader:%s=copy", suffix);
	}
}

static void add_definitions(struct bundler_run *run, struct weft_buf *args)
{
	static const char *const prefixes[] = { "", "global.", "globalThis." };
	const struct project_bundling *bundling = &run->project.bundling;
	const char *given = getenv("NODE_ENV");
	struct json_object *mode = json_object_new_string(given && *given ? given : "production");

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		bundler_add_arg(run, args, "--define:%sprocess.env.NODE_ENV=%s", prefixes[i],
				json_object_to_json_string(mode));
	json_object_put(mode);
	if (run->project.compatibility.date >= NAVIGATOR_DATE)
		bundler_add_arg(run, args, "--define:navigator.userAgent=\"Cloudflare-Workers\"");
	for (size_t i = 0; i < bundling->define_count; i++)
		bundler_add_arg(run, args, "--define:%s=%s", bundling->define[i].name,
				bundling->define[i].value);
}

static void add_options(struct bundler_run *run, struct weft_buf *args)
{
	const struct project_bundling *bundling = &run->project.bundling;

	for (size_t i = 0; i < bundling->alias_count; i++)
		bundler_add_arg(run, args, "--alias:%s=%s", bundling->alias[i].name,
				bundling->alias[i].value);
	if (bundling->tsconfig)
		bundler_add_arg(run, args, "--tsconfig=%s", bundling->tsconfig);
	if (bundling->jsx_factory)
		bundler_add_arg(run, args, "--jsx-factory=%s", bundling->jsx_factory);
	if (bundling->jsx_fragment)
		bundler_add_arg(run, args, "--jsx-fragment=%s", bundling->jsx_fragment);
	if (bundling->minify)
		bundler_add_arg(run, args, "--minify");
	if (bundling->keep_names)
		bundler_add_arg(run, args, "--keep-names");
}

static bool run_esbuild(struct bundler_run *run, const char *esbuild)
{
	/* ES2022 is the newest target that Debian's esbuild knows. */
	static const char *const always[] = {
		"--bundle",
		"--format=esm",
		"--target=es2022",
		"--sourcemap",
		"--sources-content=false",
		"--conditions=workerd,worker,browser",
		"--loader:.js=jsx",
		"--loader:.mjs=jsx",
		"--loader:.cjs=jsx",
		"--asset-names=[hash]-[name]",
		"--log-level=warning",
		"--log-limit=0",
	};
	WEFT_AUTO_BUF struct weft_buf args = { 0 };
	int result;

	bundler_add_arg(run, &args, "%s", esbuild ?: "esbuild");
	/* An entry is NAME=PATH if it has an equals sign, so it gets a name in case its path has one. */
	bundler_add_arg(run, &args, "entry=%s", run->project.main.path);
	bundler_add_arg(run, &args, "--outfile=%s/%s", run->out, bundler_entry_name(run));
	bundler_add_arg(run, &args, "--metafile=%s", run->metafile);
	for (size_t i = 0; i < ARRAY_SIZE(always); i++)
		bundler_add_arg(run, &args, "%s", always[i]);
	add_externals(run, &args);
	add_loaders(run, &args);
	add_definitions(run, &args);
	add_options(run, &args);
	result = bundler_spawn(run, run->base, &args);
	if (result == -ENOENT)
		return bundler_fail(run, "%s, or install esbuild",
				    run->lacks_node ?
					    "there is no esbuild; " GET_NODE :
					    "the project has no wrangler and there is no esbuild; "
					    "run `npm install` there");
	if (!result && run->output.len)
		warn(run, bundler_keep(run, "esbuild warns:%s", weft_buf_cstr(&run->output)));
	if (!result && run->project.find_modules)
		bundler_add_additional_modules(run);
	return judge(run, "esbuild", result);
}

static bool run_command(struct bundler_run *run)
{
	const struct project_bundling *bundling = &run->project.bundling;
	WEFT_AUTO_BUF struct weft_buf args = { 0 };

	bundler_add_arg(run, &args, "/bin/sh");
	bundler_add_arg(run, &args, "-c");
	bundler_add_arg(run, &args, "%s", bundling->command);
	return judge(run, "'build.command'", bundler_spawn(run, bundling->cwd ?: run->base, &args));
}

static bool has_main(struct bundler_run *run)
{
	const struct project *project = &run->project;

	return !access(project->main.path, R_OK) ||
	       bundler_fail(run, "%s:%d: 'main': %s; if a framework makes it, run its build",
			    project->shown, project->main.line, strerror(errno));
}

bool bundler_run_tools(struct bundler_run *run)
{
	const char *wrangler = bundler_find_tool(run, "wrangler");
	const char *command = run->project.bundling.command;

	setenv("DO_NOT_TRACK", "1", true);
	setenv("NO_COLOR", "1", true);
	if (!command && !has_main(run))
		return false;
	/* wrangler runs the command itself. */
	if (wrangler) {
		int result = run_wrangler(run, wrangler);

		run->lacks_node = lacks_node(run, result);
		if (!run->lacks_node)
			return judge(run, "wrangler", result);
		warn(run,
		     bundler_keep(run, "wrangler cannot run, so esbuild is used; " GET_NODE "%s",
				  weft_buf_cstr(&run->output)));
	}
	if (command && !(run_command(run) && has_main(run)))
		return false;
	return run_esbuild(run, bundler_find_tool(run, "esbuild"));
}
