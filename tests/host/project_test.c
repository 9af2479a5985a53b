#include <errno.h>

#include "host/config/project.h"
#include "test.h"
#include "workers/binding.h"

#define MAIN "\"main\": \"a.js\", \"compatibility_date\": \"2026-01-01\""
#define TOML_MAIN "main = 'a.js'\ncompatibility_date = '2026-01-01'\n"

static const struct binding_key thing_keys[] = {
	{ .name = "binding", .required = true },
	{ .name = "id", .required = true },
	{ .name = "options", .any = true },
	{ 0 },
};

BINDING_TYPE(thing);
static const struct binding_type thing = { .field = "artifacts", .keys = thing_keys };

static struct project project;
static struct project_source source;

/* A path below /p and then its text, for each file. */
static const char *const *files;

static int read_file(const struct project_source *from, const char *path, size_t limit,
		     struct weft_buf *out, const char **why)
{
	for (const char *const *file = files; *file; file += 2) {
		if (strncmp(path, "/p/", 3) != 0 || strcmp(path + 3, file[0]) != 0)
			continue;
		*why = "it is locked";
		weft_buf_puts(out, file[1] ?: "");
		return !file[1] ? -EACCES : (out->len > limit ? -EFBIG : 0);
	}
	return -ENOENT;
}

static int load_files(const char *const *list)
{
	files = list;
	project_clear(&project);
	return project_read(&project, &source);
}

#define load(...) load_files((const char *const[]){ __VA_ARGS__, NULL })

static int reset(void **state)
{
	project_clear(&project);
	source = (struct project_source){ .folder = "/p", .shown = "shop", .read = read_file };
	return 0;
}

static void assert_clean(int err)
{
	assert_string_equal(project.errors ?: "", "");
	assert_string_equal(project.warnings ?: "", "");
	assert_int_equal(err, 0);
}

static void assert_errors(int err, const char *expected)
{
	assert_string_equal(project.errors ?: "", expected);
	assert_int_equal(err, -EINVAL);
}

/* Each binding as "NAME=CONFIG;", in order. */
static void assert_bindings(const char *expected)
{
	WEFT_AUTO_BUF struct weft_buf all = { 0 };
	struct weft_str name, config;

	for (size_t at = 0; bindings_next(&project.bindings, &at, &name, &config);)
		weft_buf_printf(&all, "%.*s=%s;", (int)name.len, name.data, config.data);
	assert_string_equal(weft_buf_cstr(&all), expected);
}

static void a_config_reads_the_same_however_it_was_saved(void **state)
{
	static const char *const saved[][2] = {
		{ "wrangler.json",
		  "{" MAIN ",\"vars\":{\"Z\":\"é//\",\"A\":{\"y\":[1.5,true],\"b\":\"\\\"\"}}}" },
		{ "wrangler.json",
		  "\uFEFF// a\r\n{ /* b\r\n */ " MAIN
		  ",\r\n\t\"vars\": { \"Z\": \"\\u00e9\\//\", // c\r\n"
		  "\"A\": { \"y\": [15e-1, true,], \"b\": \"\\\"\", }, },\r\n} // d" },
		{ "wrangler.jsonc",
		  "// a\r{" MAIN
		  ",\r\"vars\":{\"Z\":\"é//\",\"A\":{\"y\":[1.5,true],\"b\":\"\\\"\"}}}" },
		{ "wrangler.toml",
		  TOML_MAIN "[vars]\nZ = 'é//'\nA = { y = [1.5, true], b = '\"' }" },
		{ "wrangler.toml",
		  "\uFEFF# é\r\nmain = '.\\a.js'\r\ncompatibility_date = \"2026-01-01\"\r\n"
		  "vars.Z = \"\"\"\r\né//\"\"\"\r\nvars.A = {\r\ny = [1.5, true,],\r\nb = \"\\\"\",\r\n}\r\n" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(saved); i++) {
		assert_clean(load(saved[i][0], saved[i][1]));
		assert_string_equal(project.main.path, "/p/a.js");
		assert_bindings("Z=é//;A={\"y\":[1.5,true],\"b\":\"\\\"\"};");
	}
}

static void json_beats_jsonc_which_beats_toml(void **state)
{
	assert_int_equal(load("other.toml", ""), -ENOENT);
	assert_clean(
		load("wrangler.toml", "[", "wrangler.jsonc", "{", "wrangler.json", ("{" MAIN "}")));
	assert_clean(load("wrangler.toml", "[", "wrangler.jsonc", ("{" MAIN "}")));
	source.config = "other.toml";
	assert_clean(load("wrangler.json", "{", PROJECT_POINTER, "{", "other.toml", TOML_MAIN));
}

static void bad_syntax_is_reported_with_its_line(void **state)
{
	static const char *const cases[][2] = {
		{ "", "1: expected a value, such as a string in double quotes, but the file ends" },
		{ "\n[]", "2: expected an object, between '{' and '}'" },
		{ "{\n\"a\": 1\n\"b\": 2}", "3: expected ',' or '}' after the last value" },
		{ "{\r\nmain: 1}", "2: expected a name in double quotes, or '}', not 'main'" },
		{ "{\"a\" = 1}", "1: expected ':' after the name, not '='" },
		{ "{\"a\": 'b'}",
		  "1: expected a value, such as a string in double quotes, not ''b''" },
		{ "{\"a\": True}",
		  "1: expected a value, such as a string in double quotes, not 'True'" },
		{ "{\"a\": [1,,]}",
		  "1: expected a value, such as a string in double quotes, not ','" },
		{ "{\"a\": 1x}",
		  "1: expected a value, such as a string in double quotes, not '1x'" },
		{ "{\"a\": 1e999}", "1: a number must be finite" },
		{ "{\"a\": \"b\n}", "1: this string has no closing quote on its line" },
		{ "{\"a\": \"src\\a\"}",
		  "1: this string has a bad escape; write '\\\\' for a backslash" },
		{ "{\n/* a\n}", "2: this comment has no '*/'" },
		{ "{}\n}", "2: expected the end of the file, not '}'" },
		{ "{\n\"caf\xe9\": 1}", "2: this is not UTF-8 text; save the file as UTF-8" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(load("wrangler.json", cases[i][0]), -EINVAL);
		assert_memory_equal(project.errors, "shop/wrangler.json:", 19);
		assert_string_equal(project.errors + 19, cases[i][1]);
	}
	assert_int_equal(load("wrangler.toml", TOML_MAIN "[=\n"), -EINVAL);
	assert_memory_equal(project.errors, "shop/wrangler.toml:3: ", 22);
}

static void every_fault_is_listed_at_once(void **state)
{
	const char *const expected =
		"shop/wrangler.%1$s:1: 'main' must be a string, not a number; put it in quotes\n"
		"shop/wrangler.%1$s:2: 'compatibility_date' must be a date in the form YYYY-MM-DD, not '2026-02-30'\n"
		"shop/wrangler.%1$s:4: 'compatibility_flags[0]' is 'nodejs_compt', which is no flag; did you mean 'nodejs_compat'?\n"
		"shop/wrangler.%1$s:5: 'vectorize' is not supported; remove it, or see docs/projects.md\n"
		"shop/wrangler.%1$s:6: 'artifacts[0]' needs 'id'\n"
		"shop/wrangler.%1$s:6: 'artifacts[0].binding' binds the name 'A', as does 'vars.A' on line 7; rename one of them\n"
		"shop/wrangler.%1$s:8: 'assets' needs 'directory'\n"
		"shop/wrangler.%1$s:9: 'assets.not_found_handling' must be 'none', '404-page' or 'single-page-application', not 'a\\x0ab'";
	char text[1024];

	snprintf(text, sizeof(text), expected, "json");
	assert_errors(
		load("wrangler.json",
		     "{\"main\": 1,\n\"compatibility_date\": \"2026-02-30\",\n\"compatibility_flags\": [\n"
		     "\"nodejs_compt\"],\n\"vectorize\": [{\"binding\": \"V\"}],\n\"artifacts\": [{\"binding\": \"A\"}],\n"
		     "\"vars\": {\"A\": 1},\n\"assets\": {\n\"not_found_handling\": \"a\\nb\"}}"),
		text);
	snprintf(text, sizeof(text), expected, "toml");
	assert_errors(
		load("wrangler.toml",
		     "main = 1\ncompatibility_date = '2026-02-30'\ncompatibility_flags = [\n'nodejs_compt']\n"
		     "vectorize = [{binding = 'V'}]\nartifacts = [{binding = 'A'}]\nvars.A = 1\n"
		     "[assets]\nnot_found_handling = \"a\\nb\""),
		text);
	assert_errors(
		load("wrangler.toml", TOML_MAIN "[vars]\nA = [2026-01-01]"),
		"shop/wrangler.toml:4: 'vars.A[0]' is a TOML date or time, which JSON lacks; put it in quotes");
}

static void what_is_empty_or_for_tools_passes_and_what_is_unknown_is_warned_of(void **state)
{
	assert_clean(load(
		"wrangler.json",
		"{" MAIN
		", \"queues\": {\"producers\": []}, \"cache\": {\"enabled\": false}, \"ai\": null,"
		"\"limits\": {\"cpu_ms\": 300000}, \"routes\": [\"a.test/*\"], \"triggers\": {\"crons\": []}}"));
	assert_int_equal(
		load("wrangler.json", "{" MAIN ",\n\"var\": {},\n\"zzz\": 1,\n\"main\": \"b.js\"}"),
		0);
	assert_string_equal(
		project.warnings,
		"shop/wrangler.json:1: 'main' is ignored, as line 4 has it again\n"
		"shop/wrangler.json:2: 'var' is unknown, and is ignored; did you mean 'vars'?\n"
		"shop/wrangler.json:3: 'zzz' is unknown, and is ignored");
	assert_string_equal(project.main.path, "/p/b.js");
}

static void a_registered_binding_gets_its_own_keys_as_json(void **state)
{
	assert_clean(load("wrangler.toml",
			  TOML_MAIN "[[artifacts]]\nid = '1'\nbinding = 'A'\nremote = true\n"
				    "[[artifacts]]\nbinding = 'B'\nid = '2'\noptions.x = [1]"));
	assert_bindings(
		"A={\"binding\":\"A\",\"id\":\"1\"};B={\"binding\":\"B\",\"id\":\"2\",\"options\":{\"x\":[1]}};");
}

static void an_environment_inherits_all_but_bindings(void **state)
{
	const char *config =
		TOML_MAIN "name = 'shop'\nai.binding = 'AI'\nvars.A = 'top'\n"
			  "[env.test]\nvars.B = 'test'\nminify = true\n[env.live]\nname = 'own'";

	source.environment = "test";
	assert_int_equal(load("wrangler.toml", config), 0);
	assert_string_equal(
		project.warnings,
		"shop/wrangler.toml:4: 'ai' is not inherited; repeat it in 'env.test' to have it there");
	assert_string_equal(project.name, "shop-test");
	assert_string_equal(project.main.path, "/p/a.js");
	assert_true(project.bundling.minify);
	assert_bindings("B=test;");
	source.environment = "live";
	assert_int_equal(load("wrangler.toml", config), 0);
	assert_string_equal(project.name, "own");
	assert_bindings("");
	source.environment = "tset";
	assert_errors(
		load("wrangler.toml", TOML_MAIN "[env.test]\n[env.live]"),
		"shop/wrangler.toml:3: 'env' has no 'tset'; add it, or choose one of 'test', 'live'");
	source.lenient = true;
	assert_clean(load("wrangler.toml", TOML_MAIN "vars.A = 'top'\n[env.test]"));
	assert_bindings("A=top;");
}

static void a_pointer_leads_to_the_generated_config(void **state)
{
	const char *pointer =
		"{\"configPath\":\"../../build/server/wrangler.json\",\"auxiliaryWorkers\":[]}";
	const char *generated =
		"{" MAIN ",\"configPath\":\"/x\",\"targetEnvironment\":\"test\",\"no_bundle\":true,"
		"\"assets\":{\"directory\":\"../client\"},\"durable_objects\":{\"bindings\":[]}}";

	assert_clean(load("wrangler.toml", "", PROJECT_POINTER, pointer,
			  "build/server/wrangler.json", generated, ".dev.vars.test", "A=1"));
	assert_string_equal(project.main.path, "/p/build/server/a.js");
	assert_string_equal(project.user_config, "/p/wrangler.toml");
	assert_true(project.find_modules && project.assets_dir.path);
	assert_bindings("A=1;");
	assert_errors(load(PROJECT_POINTER, pointer),
		      "shop/" PROJECT_POINTER
		      ":1: 'configPath' leads to shop/build/server/wrangler.json, "
		      "which is missing; build the project again, or remove this file");
	source.environment = "live";
	assert_errors(
		load(PROJECT_POINTER, pointer, "build/server/wrangler.json", generated),
		"shop/build/server/wrangler.json:1: 'targetEnvironment' says that this was built for "
		"'test'; build it again with CLOUDFLARE_ENV=live");
}

static void dev_vars_has_the_syntax_of_dotenv(void **state)
{
	assert_clean(load(
		"wrangler.toml", TOML_MAIN, ".env", "NOT=read", ".dev.vars",
		("\uFEFF# note\r\nA=old\r\n export B = a b  # note\r\nC=\"x\\ny # z\" # note\r\nD='1\r\n\\n2'\r\n"
		 "E=\r\nF: `'\"`\r\nG={\"a\": \"b\"}\r\nH=\"open\r\nexport=$A\r\nI=\"a\\\"b\"\r\nA=new")));
	assert_bindings(
		"A=new;B=a b;C=x\ny # z;D=1\n\\n2;E=;F='\";G={\"a\": \"b\"};H=\"open;export=$A;I=a\\\"b;");
	assert_int_equal(load("wrangler.toml", TOML_MAIN, ".dev.vars", "\nsecret\nA=b#c"), 0);
	assert_string_equal(
		project.warnings,
		"shop/.dev.vars:2: this line is not NAME=VALUE, and is ignored\n"
		"shop/.dev.vars:3: the value of 'A' ends at its '#'; put it in quotes to keep the rest");
	assert_int_equal(load("wrangler.toml", TOML_MAIN, ".dev.vars", NULL), -EACCES);
	assert_string_equal(project.errors, "shop/.dev.vars: cannot read it: it is locked");
}

static void env_files_add_up_and_expand(void **state)
{
	source.environment = "test";
	assert_clean(load("wrangler.toml", (TOML_MAIN "[env.test]"), ".env",
			  "A=1\nB=$A/${A}x/\\$A/$\nC=${NO:-${A}-d}${A:+yes}${NO+no}${A-no}",
			  ".env.local", "A=2\nD=local", ".env.test", "A=3", ".env.test.local",
			  "A=4"));
	assert_bindings("A=4;B=4/4x/$A/$;C=4-dyes4;D=local;");
	assert_int_equal(load("wrangler.toml", (TOML_MAIN "[env.test]"), ".env", "A=x$PATH"), 0);
	assert_bindings("A=x;");
	assert_non_null(strstr(project.warnings, ".env:1: 'A' uses a variable that is not set"));
}

static void a_list_of_secrets_limits_what_the_files_give(void **state)
{
	assert_clean(load("wrangler.toml",
			  (TOML_MAIN "vars.V = 'a'\nsecrets.required = ['S', 'T']"), ".dev.vars",
			  "V=b\nS=c\nOTHER=d"));
	assert_bindings("V=a;V=b;S=c;");
	assert_int_equal(project.secret_count, 1);
	assert_string_equal(project.secrets[0], "T");
	assert_errors(
		load("wrangler.toml", (TOML_MAIN "assets = { directory = '.', binding = 'A' }"),
		     ".dev.vars", "A=1"),
		"shop/.dev.vars:1: 'A' is also the name of a binding, at shop/wrangler.toml:3; rename one of them");
}

static void rules_give_each_file_its_kind(void **state)
{
	static const struct {
		const char *path;
		enum js_module_kind kind;
		bool found;
	} cases[] = {
		{ "/p/a.md", JS_MODULE_TEXT, true },
		{ "/p/x/y/a.md", JS_MODULE_TEXT, true },
		{ "/p/a.txt", JS_MODULE_TEXT, true },
		{ "/elsewhere/a.sql", JS_MODULE_TEXT, true },
		{ "/p/data/x/raw/a.b.png", JS_MODULE_DATA, true },
		{ "/p/data/raw/x/a.png", JS_MODULE_DATA, false },
		{ "/p/x/data/raw/a.png", JS_MODULE_ES, false },
		{ "/p/a.bin", JS_MODULE_ES, false },
		{ "/p/a.wasm", JS_MODULE_WASM, true },
		{ "/p/a.json", JS_MODULE_JSON, false },
		{ "/p/a.cjs", JS_MODULE_COMMONJS, false },
		{ "/p/a.mjs", JS_MODULE_ES, false },
	};

	assert_clean(load("wrangler.toml", TOML_MAIN
			  "rules = [{ type = 'Text', globs = ['**/*.md'], fallthrough = true },\n"
			  "{ type = 'Data', globs = ['data/**/raw/*.png'] }]"));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(project_module_kind(&project, cases[i].path), cases[i].kind);
		assert_int_equal(!!project_find_rule(&project, cases[i].path), cases[i].found);
	}
}

static void the_date_and_flags_decide_what_node_gives(void **state)
{
	static const struct {
		const char *date, *flags;
		bool globals, env;
	} cases[] = {
		{ "2026-01-01", "", false, false },
		{ "2026-01-01", "'nodejs_als'", false, false },
		{ "2024-09-22", "'nodejs_compat'", false, false },
		{ "2024-09-23", "'nodejs_compat'", true, false },
		{ "2025-04-01", "'nodejs_compat', 'experimental'", true, true },
		{ "2025-01-01", "'nodejs_compat', 'nodejs_compat_populate_process_env'", true,
		  true },
		{ "2026-01-01", "'nodejs_compat', 'nodejs_compat_do_not_populate_process_env'",
		  true, false },
		{ "2026-08-04", "", true, true },
		{ "2026-08-04", "'no_nodejs_compat', 'no_nodejs_compat_v2'", false, false },
	};
	char text[200];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct compatibility *got = &project.compatibility;

		snprintf(text, sizeof(text),
			 "main = 'a.js'\ncompatibility_date = '%s'\ncompatibility_flags = [%s]",
			 cases[i].date, cases[i].flags);
		assert_clean(load("wrangler.toml", text));
		assert_int_equal(compatibility_has(got, COMPATIBILITY_NODE_GLOBALS),
				 cases[i].globals);
		assert_int_equal(compatibility_has(got, COMPATIBILITY_PROCESS_ENV), cases[i].env);
	}
	assert_errors(
		load("wrangler.toml", TOML_MAIN "compatibility_flags = ['rpc', 'no_rpc']"),
		"shop/wrangler.toml:3: 'compatibility_flags[1]' is 'no_rpc', the opposite of 'rpc'; remove one of them");
}

static void assets_are_checked_as_wrangler_does(void **state)
{
	assert_clean(load("wrangler.toml",
			  TOML_MAIN "[assets]\ndirectory = 'p'\nhtml_handling = 'none'\n"
				    "run_worker_first = ['/a/*', '!/a/b']"));
	assert_int_equal(project.assets.html_handling, ASSETS_HTML_NONE);
	assert_true(weft_str_equal(project.assets.patterns, WEFT_STR("/a/*\0!/a/b\0")));
	assert_clean(load("wrangler.toml", "assets.directory = 'p'"));
	assert_errors(
		load("wrangler.toml",
		     "[assets]\ndirectory = 'p'\nbinding = 'A'\nrun_worker_first = ['a']"),
		"shop/wrangler.toml:3: 'assets.binding' needs code; add 'main', or remove it\n"
		"shop/wrangler.toml:4: 'assets.run_worker_first[0]' must begin with '/' or '!/'\n"
		"shop/wrangler.toml:4: 'assets.run_worker_first' needs code; add 'main', or remove it");
}

static void assert_refused(const char *name, const char *start, const char *each, int count,
			   const char *cause)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };

	weft_buf_puts(&text, start);
	for (int i = 0; i < count; i++)
		weft_buf_printf(&text, each, i + 1, i, i);
	assert_int_not_equal(load(name, weft_buf_cstr(&text), "wrangler.toml", TOML_MAIN), 0);
	assert_non_null(strstr(project.errors, cause));
}

static void what_is_past_a_limit_is_refused(void **state)
{
	assert_refused("wrangler.json", "", "  ", MIB, "larger than 1 MiB");
	assert_refused("wrangler.json", "", "[", 100000, "nested more than 64 deep");
	assert_refused("wrangler.json", "[", "1,", 100000, "more than 65536 values");
	assert_refused("wrangler.toml", "a = ", "[", 100000, "nested more than 64 deep");
	assert_refused("wrangler.toml", "a", ".'a'", 100000, "nested more than 64 deep");
	assert_refused("wrangler.toml", "", "[a%d.b]\n", 10000, "more than 10000 tables");
	assert_refused("wrangler.toml", TOML_MAIN "[define]\n", "a%d = 1\n", 150, "(and 50 more)");
	assert_refused(".dev.vars", "", "A%d=1\n", 5000, "more than 4096 variables");
	assert_refused(".env", "A0=x\n", "A%d=$A%d$A%d\n", 60, "passes the limit of 1 MiB");
}

#define test(name) cmocka_unit_test_setup_teardown(name, reset, reset)

int main(void)
{
	const struct CMUnitTest tests[] = {
		test(a_config_reads_the_same_however_it_was_saved),
		test(json_beats_jsonc_which_beats_toml),
		test(bad_syntax_is_reported_with_its_line),
		test(every_fault_is_listed_at_once),
		test(what_is_empty_or_for_tools_passes_and_what_is_unknown_is_warned_of),
		test(a_registered_binding_gets_its_own_keys_as_json),
		test(an_environment_inherits_all_but_bindings),
		test(a_pointer_leads_to_the_generated_config),
		test(dev_vars_has_the_syntax_of_dotenv),
		test(env_files_add_up_and_expand),
		test(a_list_of_secrets_limits_what_the_files_give),
		test(rules_give_each_file_its_kind),
		test(the_date_and_flags_decide_what_node_gives),
		test(assets_are_checked_as_wrangler_does),
		test(what_is_past_a_limit_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
