/* What the keys of weft.ini mean, and how they combine with the flags. */
#include "host/config/config.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "host/config/callers.h"
#include "host/config/ini.h"

#define BLANKS " \t\r\n"
#define GLOBAL "global"

/* One line of the file: a key, or with no @option the start of a section. */
struct entry {
	const char *section, *text;
	const struct weft_option *option;
	int line;
};

/* @entries and @hosts are arrays. The first failure sets @failed, and ends the reading. */
struct parser {
	struct config *config;
	const char *folder, *section;
	int line;
	struct weft_buf entries, hosts, *error;
	bool failed;
};

bool is_tenant_name(struct weft_str name)
{
	for (size_t i = 0; i < name.len; i++) {
		if (!isalnum((unsigned char)name.data[i]) && name.data[i] != '-' &&
		    name.data[i] != '_')
			return false;
	}
	return name.len && name.len <= MAX_TENANT_NAME;
}

static bool is_host_name(struct weft_str name)
{
	const char *dot;

	if (name.len > MAX_HOST_NAME)
		return false;
	while ((dot = memchr(name.data, '.', name.len))) {
		if (!is_tenant_name((struct weft_str){ name.data, dot - name.data }))
			return false;
		name.len -= dot + 1 - name.data;
		name.data = dot + 1;
	}
	return is_tenant_name(name);
}

static PRINTF_LIKE(2, 3) bool fail(struct parser *parser, const char *format, ...)
{
	va_list args;

	if (parser->failed)
		return false;
	parser->failed = true;
	weft_buf_printf(parser->error, "%s/" CONFIG_FILE ":%d: ", parser->folder, parser->line);
	va_start(args, format);
	weft_buf_vprintf(parser->error, format, args);
	va_end(args);
	return false;
}

static PRINTF_LIKE(2, 3) char *keep(struct parser *parser, const char *format, ...)
{
	struct weft_buf text = { .ledger = &parser->config->arena };
	va_list args;

	va_start(args, format);
	weft_buf_vprintf(&text, format, args);
	va_end(args);
	if (!weft_buf_cstr(&text))
		fail(parser, "out of memory");
	return weft_buf_cstr(&text);
}

static char *keep_lower_case(struct parser *parser, struct weft_str name)
{
	char *copy = keep(parser, "%.*s", (int)name.len, name.data);

	for (char *c = copy; c && *c; c++)
		*c = (char)tolower((unsigned char)*c);
	return copy;
}

static bool add_entry(struct parser *parser, const struct weft_option *option, const char *text)
{
	struct entry entry = { parser->section, text, option, parser->line };

	weft_buf_add(&parser->entries, &entry, sizeof(entry));
	return !parser->entries.failed || fail(parser, "out of memory");
}

static void begin_section(struct parser *parser, struct weft_str name)
{
	if (!is_tenant_name(name))
		fail(parser, "'%.*s' is not a tenant's name: use up to %d letters, digits, - and _",
		     (int)name.len, name.data, MAX_TENANT_NAME);
	else if ((parser->section = keep_lower_case(parser, name)))
		add_entry(parser, NULL, NULL);
}

static bool add_hosts(struct parser *parser, const char *text)
{
	if (!strcmp(parser->section, GLOBAL))
		return fail(parser, "'host' belongs in a tenant's section");
	do {
		struct weft_str name = { text, strcspn(text, "," BLANKS) };
		struct config_host host = { .tenant = parser->section, .line = parser->line };

		if (!is_host_name(name))
			return fail(parser,
				    "bad value '%.*s' for 'host': expected a name such as "
				    "shop.example.com, with no scheme or port",
				    (int)name.len, name.data);
		host.name = keep_lower_case(parser, name);
		weft_buf_add(&parser->hosts, &host, sizeof(host));
		text += name.len + strspn(text + name.len, "," BLANKS);
	} while (*text);
	return !parser->hosts.failed || fail(parser, "out of memory");
}

static int try_option(const struct weft_option *option, const char *text, struct weft_buf *why)
{
	struct all_settings scratch = { 0 };
	int err = weft_option_apply(option, &scratch, text, why);

	settings_clear(&scratch.tenant);
	return err;
}

/* It is no flag, and not for [global], as that would let a tenant call all the others unawares. */
static bool add_callers(struct parser *parser, const char *text)
{
	static const struct weft_option option = {
		.name = CALLERS_KEY,
		.type = WEFT_OPTION_CUSTOM,
		.offset = offsetof(struct all_settings, tenant.callers),
		.parse = callers_parse,
	};
	WEFT_AUTO_BUF struct weft_buf why = { 0 };

	if (!strcmp(parser->section, GLOBAL))
		return fail(parser, "'" CALLERS_KEY
				    "' belongs in the section of the tenant that is called");
	if (try_option(&option, text, &why))
		return fail(parser, "%s", weft_buf_cstr(&why) ?: "out of memory");
	return add_entry(parser, &option, text);
}

static bool add_option(struct parser *parser, const char *key, const char *text)
{
	WEFT_AUTO_BUF struct weft_buf why = { 0 };
	const struct weft_option *option = weft_option_find(settings_options(), key, &why);

	if (!option && weft_is_nearer(key, "host", &(unsigned int){ 2 }))
		return fail(parser, "unknown option '%s'; did you mean 'host'?", key);
	if (!option && weft_is_nearer(key, CALLERS_KEY, &(unsigned int){ 2 }))
		return fail(parser, "unknown option '%s'; did you mean '" CALLERS_KEY "'?", key);
	if (!option || try_option(option, text, &why))
		return fail(parser, "%s", weft_buf_cstr(&why) ?: "out of memory");
	if ((option->flags & SETTING_OF_SERVER) && strcmp(parser->section, GLOBAL) != 0)
		return fail(parser, "'%s' is the whole server's, so it belongs in [global]", key);
	if ((option->flags & SETTING_IS_PATH) && *text != '/')
		text = keep(parser, "%s/%s", parser->folder, text);
	return text && add_entry(parser, option, text);
}

/* The type of binding that a key such as "env" or "env.NAME" stands for, or NULL. */
static const struct weft_option *binding_option(const char *key)
{
	struct weft_str name = { key, strcspn(key, ".") };

	for (const struct weft_option *option = settings_options(); option->name; option++) {
		if ((option->flags & SETTING_IS_BINDING) &&
		    weft_str_iequal(name, weft_str_of(option->name)))
			return option;
	}
	return NULL;
}

static bool take_key(struct parser *parser, struct ini_line *line)
{
	const char *key = keep(parser, "%.*s", (int)line->name.len, line->name.data);
	const char *value = weft_buf_cstr(&line->value), *text, *dot;
	const struct weft_option *binding;

	if (!key || !value)
		return fail(parser, "out of memory");
	if (!parser->section)
		return fail(parser, "'%s' comes before any section; put [global] above it", key);
	binding = binding_option(key);
	dot = binding ? strchr(key, '.') : NULL;
	/* A binding may hold any text, so nothing else would show that it had been cut. */
	if (line->maybe_cut && binding)
		return fail(parser,
			    "the ';' or '#' in '%s' may be part of its value or start a comment; "
			    "put the value in quotes",
			    key);
	text = dot ? keep(parser, "%s=%s", dot + 1, value) : keep(parser, "%s", value);
	if (!text)
		return false;
	if (!strcasecmp(key, "host"))
		return add_hosts(parser, text);
	if (!strcasecmp(key, CALLERS_KEY))
		return add_callers(parser, text);
	return add_option(parser, dot ? binding->name : key, text);
}

static void read_line(struct parser *parser, struct weft_str text)
{
	struct ini_line line = { 0 };
	const char *fault = ini_parse_line(text, &line);

	if (text.len > CONFIG_MAX_LINE)
		fail(parser, "the line is longer than %d bytes", CONFIG_MAX_LINE);
	else if (fault)
		fail(parser, "%s", fault);
	else if (line.kind == INI_SECTION)
		begin_section(parser, line.name);
	else if (line.kind == INI_KEY)
		take_key(parser, &line);
	weft_buf_free(&line.value);
}

static bool read_entries(struct parser *parser, struct weft_str text)
{
	struct weft_str bom = WEFT_STR("\uFEFF");

	if (text.len >= bom.len && !memcmp(text.data, bom.data, bom.len))
		text = (struct weft_str){ text.data + bom.len, text.len - bom.len };
	while (text.len && !parser->failed) {
		parser->line++;
		read_line(parser, ini_take_line(&text));
	}
	return !parser->failed;
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return strcmp(a->section, b->section) ?: a->line - b->line;
}

static int compare_hosts(const void *left, const void *right)
{
	const struct config_host *a = left, *b = right;

	return strcmp(a->name, b->name) ?: a->line - b->line;
}

static bool resolve_hosts(struct parser *parser)
{
	struct config_host *hosts = (struct config_host *)parser->hosts.data;
	size_t count = parser->hosts.len / sizeof(*hosts);

	if (count)
		qsort(hosts, count, sizeof(*hosts), compare_hosts);
	for (size_t i = 1; i < count; i++) {
		parser->line = hosts[i].line;
		if (!strcmp(hosts[i].name, hosts[i - 1].name) &&
		    strcmp(hosts[i].tenant, hosts[i - 1].tenant) != 0)
			return fail(parser, "line %d has already given the host '%s' to [%s]",
				    hosts[i - 1].line, hosts[i].name, hosts[i - 1].tenant);
	}
	parser->config->hosts = hosts;
	parser->config->host_count = count;
	return true;
}

/* Every value has been tried, so only memory can fail. */
static bool apply(const struct weft_option *option, const char *text, struct all_settings *all)
{
	WEFT_AUTO_BUF struct weft_buf unused = { 0 };

	return !option || !weft_option_apply(option, all, text, &unused);
}

static bool resolve_defaults(struct config *config, const struct entry *entries, size_t count,
			     const struct weft_buf *flag_array)
{
	const struct config_flag *flags = (const struct config_flag *)flag_array->data;
	struct all_settings all;
	bool ok = true;

	memset(&all, 0, sizeof(all));
	weft_options_init(settings_options(), &all);
	for (size_t i = 0; i < count; i++) {
		if (!strcmp(entries[i].section, GLOBAL))
			ok &= apply(entries[i].option, entries[i].text, &all);
	}
	/* The flags' trusted proxies replace the file's. */
	all.server.proxies.listing = false;
	for (size_t i = 0; i < flag_array->len / sizeof(*flags); i++)
		ok &= apply(flags[i].option, flags[i].text, &all);
	all.tenant.environment.for_all = true;
	config->server = all.server;
	config->defaults = ok ? settings_copy(&all.tenant) : NULL;
	settings_clear(&all.tenant);
	return config->defaults;
}

static bool resolve_section(struct config *config, const struct entry *entries, size_t count)
{
	struct all_settings all = { .tenant.limits = config->defaults->limits };
	struct settings *settings;
	bool ok = true;

	all.tenant.environment = config->defaults->environment;
	all.tenant.jit = config->defaults->jit;
	weft_buf_add_str(&all.tenant.bindings, weft_buf_str(&config->defaults->bindings));
	weft_buf_add_str(&all.tenant.allowed, weft_buf_str(&config->defaults->allowed));
	for (size_t i = 0; i < count; i++)
		ok &= apply(entries[i].option, entries[i].text, &all);
	ok &= !all.tenant.bindings.failed && !all.tenant.allowed.failed;
	callers_sort(&all.tenant.callers);
	settings = ok ? settings_copy(&all.tenant) : NULL;
	settings_clear(&all.tenant);
	config->sections[config->section_count++] =
		(struct config_section){ entries->section, entries->line, settings };
	return settings;
}

static bool resolve(struct parser *parser, const struct weft_buf *flags)
{
	struct entry *entries = (struct entry *)parser->entries.data;
	size_t count = parser->entries.len / sizeof(*entries), end;
	struct config *config = parser->config;

	if (count)
		qsort(entries, count, sizeof(*entries), compare_entries);
	config->sections = weft_ledger_alloc(&config->arena, count * sizeof(*config->sections));
	if (!config->sections || !resolve_defaults(config, entries, count, flags))
		return fail(parser, "out of memory");
	for (size_t start = 0; start < count; start = end) {
		const char *name = entries[start].section;

		for (end = start; end < count && !strcmp(entries[end].section, name);)
			end++;
		if (strcmp(name, GLOBAL) != 0 &&
		    !resolve_section(config, entries + start, end - start))
			return fail(parser, "out of memory");
	}
	return true;
}

static bool is_blank(struct weft_str text)
{
	while (text.len && isspace((unsigned char)text.data[text.len - 1]))
		text.len--;
	return !text.len;
}

struct config *config_parse(const char *folder, struct weft_str text, const struct weft_buf *flags,
			    struct weft_buf *error)
{
	struct config *config = calloc(1, sizeof(*config));
	struct parser parser = { .config = config, .folder = folder, .error = error };

	if (!config) {
		fail(&parser, "out of memory");
		return NULL;
	}
	weft_ledger_init(&config->arena, NULL, SIZE_MAX);
	config->blank = is_blank(text);
	parser.hosts.ledger = &config->arena;
	if (!read_entries(&parser, text) || !resolve_hosts(&parser) || !resolve(&parser, flags)) {
		config_free(config);
		config = NULL;
	}
	weft_buf_free(&parser.entries);
	return config;
}

void config_free(struct config *config)
{
	if (!config)
		return;
	for (size_t i = 0; i < config->section_count; i++)
		ref_put(config->sections[i].settings);
	ref_put(config->defaults);
	weft_ledger_release(&config->arena);
	free(config);
}

static int compare_name_with_section(const void *name, const void *section)
{
	return strcasecmp(name, ((const struct config_section *)section)->name);
}

struct settings *config_settings(const struct config *config, const char *name)
{
	const struct config_section *section =
		bsearch(name, config->sections, config->section_count, sizeof(*section),
			compare_name_with_section);

	return section ? section->settings : config->defaults;
}

enum js_jit config_jit(const struct config *config)
{
	for (size_t i = 0; i < config->section_count; i++) {
		if (config->sections[i].settings->jit == JS_JIT_ON)
			return JS_JIT_ON;
	}
	return config->defaults->jit;
}

int config_add_flag(void *flags, const struct weft_option *option, const char *text,
		    struct weft_buf *error)
{
	struct config_flag flag = { option, text };
	struct weft_option as_typed = *option;
	struct weft_buf *array = flags;
	char name[64];
	int err;

	snprintf(name, sizeof(name), "--%s", option->name);
	as_typed.name = name;
	err = try_option(&as_typed, text, error);
	if (err)
		return err;
	weft_buf_add(array, &flag, sizeof(flag));
	return array->failed ? -ENOMEM : 0;
}
