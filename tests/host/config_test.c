#include "host/config/config.h"
#include "test.h"
#include "workers/binding.h"

static struct config *parse(struct weft_str text, struct weft_buf *error)
{
	return config_parse("dir", text, &(struct weft_buf){ 0 }, error);
}

static void assert_only_variable(const struct settings *settings, const char *name,
				 const char *value)
{
	WEFT_AUTO_BUF struct weft_buf expected = { 0 };

	for_each_registered(type, binding_type) {
		if ((*type)->option.name && !strcmp((*type)->option.name, "env"))
			bindings_add(&expected, *type, weft_str_of(name), weft_str_of(value));
	}
	assert_int_not_equal(expected.len, 0);
	assert_int_equal(settings->bindings.len, expected.len);
	assert_memory_equal(settings->bindings.data, expected.data, expected.len);
}

static void a_file_reads_the_same_however_it_was_saved(void **state)
{
	static const char *const files[] = {
		"[global]\ncpu-ms=7\n[shop]\nenv.Key=a b\nhost=a.test b.test\nwall-ms=9",
		"\uFEFF[global]\r\ncpu-ms=7\r\n[shop]\r\nenv.Key=a b\r\nhost=a.test b.test\r\nwall-ms=9\r\n",
		"[global]\rcpu-ms=7\r[shop]\renv.Key=a b\rhost=a.test b.test\rwall-ms=9\r",
		("# note\n [ Shop ] ; note\n\tENV.Key = \"a b\"  \n\tHost: B.test,A.TEST\n\tWALL_MS = 9 ; note\n\n"
		 "[GLOBAL]\n  cpu-ms = 6\n  cpu-ms = 7\n"),
		"[global]\ncpu-ms\u00a0=\u00a07\u00a0; note\n[shop]\nenv.Key=a b\nhost=a.test b.test\nwall-ms=9",
		"[shop]\nhost=b.test\nenv=Key=a b\n[global]\ncpu-ms=7\n[shop]\nhost=a.test\nwall-ms=9\n",
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		struct config *config = parse(weft_str_of(files[i]), &(struct weft_buf){ 0 });
		const struct settings *shop;

		assert_non_null(config);
		shop = config_settings(config, "shop");
		assert_int_equal(shop->limits.cpu_ms, 7);
		assert_int_equal(shop->limits.wall_ms, 9);
		assert_only_variable(shop, "Key", "a b");
		assert_int_equal(config_settings(config, "other")->limits.wall_ms, 30000);
		assert_int_equal(config->host_count, 2);
		assert_string_equal(config->hosts[0].name, "a.test");
		assert_string_equal(config->hosts[1].tenant, "shop");
		config_free(config);
	}
}

static void a_variable_arrives_whole(void **state)
{
	static const char *const cases[][2] = {
		{ " a;b#c", "a;b#c" },
		{ ";a", ";a" },
		{ "# a", "# a" },
		{ " #fff", "#fff" },
		{ " issue #5", "issue #5" },
		{ " http://a/?b=c:d", "http://a/?b=c:d" },
		{ " C:\\dir\\", "C:\\dir\\" },
		{ " \" a ; b # c \" ; note", " a ; b # c " },
		{ " '{\"a\":\"x ; y\"}'\t# note", "{\"a\":\"x ; y\"}" },
		{ " 'it''s \"a\" ; b'", "it's \"a\" ; b" },
		{ " \"a\" and \"b", "\"a\" and \"b" },
		{ " \"", "\"" },
		{ " \"\"", "" },
		{ "", "" },
		{ " \u00e9\n; caf\xe9", "\u00e9" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		WEFT_AUTO_BUF struct weft_buf text = { 0 };
		struct config *config;

		weft_buf_printf(&text, "[a]\nenv.K =%s", cases[i][0]);
		config = parse(weft_buf_str(&text), &(struct weft_buf){ 0 });
		assert_non_null(config);
		assert_only_variable(config_settings(config, "a"), "K", cases[i][1]);
		config_free(config);
	}
}

static void assert_refused(struct weft_str text, const char *start)
{
	WEFT_AUTO_BUF struct weft_buf error = { 0 };

	assert_null(parse(text, &error));
	error.len = min(error.len, strlen(start));
	assert_string_equal(weft_buf_cstr(&error), start);
}

static void a_variable_that_could_be_cut_is_refused(void **state)
{
	static const char *const cases[][2] = {
		{ "env.K = {\"a\":\"x ; y\"}", "2: the ';' or '#' in 'env.K' may be part of" },
		{ "env.K = Server=a ;Password=b", "2: the ';' or '#'" },
		{ "env.K = a\t# b", "2: the ';' or '#'" },
		{ "env.K = ;a", "2: the ';' or '#'" },
		{ "env.K = \"a ; b", "2: the ';' or '#'" },
		{ "env = K=a ; b", "2: the ';' or '#'" },
		{ "env.K = \"a\";b", "2: it is not clear where the value ends" },
		{ "env.K = \"a\" #b", "2: it is not clear where the value ends" },
		{ "env.K = \"a\" ; \"b\"", "2: it is not clear where the value ends" },
		{ "env.K = \"a\", \"b\"", "2: it is not clear where the value ends" },
		{ "env.K = \"a\\\" ; b\"", "2: it is not clear where the value ends" },
		{ "env.Log:Level = 1", "2: it is not clear whether the key ends at ':'" },
		{ "env.K = a \\\n  b", "3: expected 'key = value' or '[section]'; a value cannot" },
		{ "env.K = \"a\nMIIB==\"", "3: unknown option 'MIIB'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		WEFT_AUTO_BUF struct weft_buf text = { 0 }, start = { 0 };

		weft_buf_printf(&text, "[a]\n%s\n", cases[i][0]);
		weft_buf_printf(&start, "dir/weft.ini:%s", cases[i][1]);
		assert_refused(weft_buf_str(&text), weft_buf_cstr(&start));
	}
	assert_refused(WEFT_STR("[a]\nenv.K = a\0b"), "dir/weft.ini:2: this is not UTF-8 text");
}

static void the_first_error_is_reported_with_its_line(void **state)
{
	static const char *const cases[][2] = {
		{ "cpu-ms=1", "dir/weft.ini:1: 'cpu-ms' comes before any section" },
		{ "[a]\r\n\r\nwhat\r\nbad=1", "dir/weft.ini:3: expected 'key = value'" },
		{ "[a]\nbad=1\nwhat", "dir/weft.ini:2: unknown option 'bad'" },
		{ "[a]\nhosts=x", "dir/weft.ini:2: unknown option 'hosts'; did you mean 'host'?" },
		{ "[a]\nmemory-mb=1G", "dir/weft.ini:2: bad value '1G' for 'memory-mb'" },
		{ "[a]\ncpu-ms=", "dir/weft.ini:2: bad value '' for 'cpu-ms'" },
		{ "[a]\nallow-net=10.0.0.0/8,x", "dir/weft.ini:2: bad value '10.0.0.0/8,x'" },
		{ "[a]\nenv.=1", "dir/weft.ini:2: bad value '=1' for 'env'" },
		{ "[a]\nthreads=2", "dir/weft.ini:2: 'threads' is the whole server's" },
		{ "[global]\nhost=x", "dir/weft.ini:2: 'host' belongs in a tenant's section" },
		{ "[a]\nhost=http://x", "dir/weft.ini:2: bad value 'http://x' for 'host'" },
		{ "[b]\nhost=x\n[a]\nhost=X",
		  "dir/weft.ini:4: line 2 has already given the host 'x' to [b]" },
		{ "[a]\nenv.K=caf\xe9", "dir/weft.ini:2: this is not UTF-8 text" },
		{ "[a", "dir/weft.ini:1: a section's name must end with ']'" },
		{ "[ ]", "dir/weft.ini:1: '' is not a tenant's name" },
		{ "[a.js]", "dir/weft.ini:1: 'a.js' is not a tenant's name" },
		{ "[a] cpu-ms=1", "dir/weft.ini:1: a section's name must be on a line of its own" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(weft_str_of(cases[i][0]), cases[i][1]);
	assert_refused(WEFT_STR("\xff\xfe[\0a\0]\0"), "dir/weft.ini:1: this is not UTF-8 text");
}

static void long_names_and_values_are_kept_whole_or_refused(void **state)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 }, key = { 0 }, value = { 0 };
	char name[MAX_TENANT_NAME + 1] = "";
	struct config *config;

	memset(name, 'n', MAX_TENANT_NAME);
	weft_buf_printf(&key, "K%0999d", 0);
	weft_buf_printf(&value, "%0*d", CONFIG_MAX_LINE - 1005, 0);
	weft_buf_printf(&text, "[%s]\nenv.%s=%s", name, weft_buf_cstr(&key), weft_buf_cstr(&value));
	config = parse(weft_buf_str(&text), &(struct weft_buf){ 0 });
	assert_non_null(config);
	assert_only_variable(config_settings(config, name), key.data, value.data);
	config_free(config);
	weft_buf_putc(&text, '0');
	assert_refused(weft_buf_str(&text), "dir/weft.ini:2: the line is longer than 16384 bytes");
}

static void ranges_add_up_and_paths_start_from_the_folder(void **state)
{
	struct config *config =
		parse(WEFT_STR("[global]\nallow-net=10.0.0.0/8\ntls-key=k.pem\ntls-cert=/c.pem\n"
			       "[a]\nallow-net=::1, 127.0.0.1"),
		      &(struct weft_buf){ 0 });

	assert_int_equal(config_settings(config, "a")->policy.endpoint_count, 3);
	assert_int_equal(config_settings(config, "b")->policy.endpoint_count, 1);
	assert_string_equal(config->server.tls_key, "dir/k.pem");
	assert_string_equal(config->server.tls_cert, "/c.pem");
	config_free(config);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_reads_the_same_however_it_was_saved),
		cmocka_unit_test(a_variable_arrives_whole),
		cmocka_unit_test(a_variable_that_could_be_cut_is_refused),
		cmocka_unit_test(the_first_error_is_reported_with_its_line),
		cmocka_unit_test(long_names_and_values_are_kept_whole_or_refused),
		cmocka_unit_test(ranges_add_up_and_paths_start_from_the_folder),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
