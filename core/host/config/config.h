/*
 * weft.ini and the command line, merged. Later layers win: the defaults, [global], the flags, and
 * a tenant's own section. Bindings and allowed ranges add up.
 *
 * Parsing is a pure function of its arguments, for any thread.
 */
#ifndef WEFT_HOST_CONFIG_CONFIG_H
#define WEFT_HOST_CONFIG_CONFIG_H

#include "host/config/settings.h"

#define CONFIG_FILE "weft.ini"
#define CONFIG_MAX_SIZE (16 * MIB)
#define CONFIG_MAX_LINE 16384

#define MAX_TENANT_NAME 63
#define MAX_HOST_NAME 253

/* A flag that has been checked. @text must outlive each config that is made with it. */
struct config_flag {
	const struct weft_option *option;
	const char *text;
};

/* Names are in lower case. */
struct config_section {
	const char *name;
	int line;
	struct settings *settings;
};

struct config_host {
	const char *name, *tenant;
	int line;
};

/*
 * @sections is sorted by name. @arena holds both arrays and every string. A @blank one was made
 * of no text, or only of blanks.
 */
struct config {
	struct server_settings server;
	struct settings *defaults;
	struct config_section *sections;
	struct config_host *hosts;
	size_t section_count, host_count;
	bool blank;
	struct weft_ledger arena;
};

/**
 * config_parse() - make a config of weft.ini's @text, which may be empty
 * @folder: where the file is, for messages and for the paths in it
 * @flags:  an array of &struct config_flag
 *
 * Return: the config; or NULL, with "FILE:LINE: cause" in @error.
 */
struct config *config_parse(const char *folder, struct weft_str text, const struct weft_buf *flags,
			    struct weft_buf *error);
void config_free(struct config *config);

/** config_settings() - those of the tenant called @name; take a reference to keep them */
struct settings *config_settings(const struct config *config, const char *name);

/** config_jit() - JS_JIT_OFF only if it is off for every tenant that there could be */
enum js_jit config_jit(const struct config *config);

/** config_add_flag() - check a flag and append it to @flags; suits &weft_command.pass */
int config_add_flag(void *flags, const struct weft_option *option, const char *text,
		    struct weft_buf *error);

/** is_tenant_name() - it could be the first label of a host name */
bool is_tenant_name(struct weft_str name);

#endif
