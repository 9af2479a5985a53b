/*
 * Parses resolv.conf, the hosts file and nsswitch.conf. c-ares reads them only by their paths,
 * which a process that has locked itself down loses when they are replaced.
 */
#include "net/dns_config.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/compiler.h"

#define DNS_PORT 53
#define MAX_NDOTS 15

struct host_name {
	struct weft_str name;
	union weft_addr addr;
};

static bool is_one_of(char c, const char *set)
{
	return c && strchr(set, c);
}

static void skip(struct weft_str *text, size_t len)
{
	text->data += len;
	text->len -= len;
}

static bool take_prefix(struct weft_str *text, struct weft_str prefix)
{
	if (text->len < prefix.len || memcmp(text->data, prefix.data, prefix.len) != 0)
		return false;
	skip(text, prefix.len);
	return true;
}

/* Takes all before the first of @stops, and drops that. */
static struct weft_str take_until(struct weft_str *text, const char *stops)
{
	struct weft_str taken = { text->data, 0 };

	while (taken.len < text->len && !is_one_of(taken.data[taken.len], stops))
		taken.len++;
	skip(text, min(taken.len + 1, text->len));
	return taken;
}

/* Empty at the line's end. */
static struct weft_str take_word(struct weft_str *line)
{
	struct weft_str word = { line->data, 0 };

	while (line->len && !word.len)
		word = take_until(line, " \t\r,");
	return word;
}

/* Without its comment, and without the mark that some editors begin a file with. */
static struct weft_str take_line(struct weft_str *text)
{
	struct weft_str line = take_until(text, "\n");

	take_prefix(&line, WEFT_STR("\uFEFF"));
	return take_until(&line, "#;");
}

static bool is_word(struct weft_str word, const char *name)
{
	return weft_str_iequal(word, weft_str_of(name));
}

static struct weft_str without_final_dot(struct weft_str name)
{
	name.len -= name.len && name.data[name.len - 1] == '.';
	return name;
}

static bool copy_word(struct weft_str word, char *to, size_t size)
{
	if (word.len >= size)
		return false;
	*(char *)mempcpy(to, word.data, word.len) = '\0';
	return true;
}

bool weft_dns_parse_ip(struct weft_str text, union weft_addr *addr)
{
	char copy[INET6_ADDRSTRLEN];

	memset(addr, 0, sizeof(*addr));
	if (!copy_word(text, copy, sizeof(copy)))
		return false;
	if (inet_pton(AF_INET, copy, &addr->v4.sin_addr) == 1)
		addr->any.sa_family = AF_INET;
	else if (inet_pton(AF_INET6, copy, &addr->v6.sin6_addr) == 1)
		addr->any.sa_family = AF_INET6;
	return addr->any.sa_family;
}

/* resolv.conf */

/* ADDRESS, ADDRESS%ZONE or ADDRESS:PORT. */
static bool add_server(struct dns_config *config, struct weft_str word)
{
	struct weft_str address = take_until(&word, "%");
	struct dns_server server = { 0 };
	char text[WEFT_ADDR_TEXT_SIZE];

	/* The port is at the same place in both families. */
	if (weft_dns_parse_ip(address, &server.addr))
		server.addr.v4.sin_port = htons(DNS_PORT);
	else if (!copy_word(address, text, sizeof(text)) || weft_addr_parse(text, &server.addr))
		return false;
	if (server.addr.any.sa_family == AF_INET6 &&
	    IN6_IS_ADDR_LINKLOCAL(&server.addr.v6.sin6_addr) &&
	    (!word.len || !copy_word(word, server.zone, sizeof(server.zone))))
		return false;
	if (config->server_count == DNS_MAX_SERVERS)
		return false;
	config->servers[config->server_count++] = server;
	return true;
}

/* Returns whether it could use every one. */
static bool add_servers(struct dns_config *config, struct weft_str line)
{
	bool all = true;

	for (struct weft_str word; (word = take_word(&line)).len;)
		all &= add_server(config, word);
	return all;
}

static void set_search(struct dns_config *config, struct weft_str line)
{
	config->search.len = 0;
	for (struct weft_str domain; (domain = take_word(&line)).len;) {
		take_prefix(&domain, WEFT_STR("."));
		domain = without_final_dot(domain);
		if (domain.len)
			weft_buf_add(&config->search, &domain, sizeof(domain));
	}
}

static void set_options(struct dns_config *config, struct weft_str line)
{
	char digits[8];

	for (struct weft_str word; (word = take_word(&line)).len;) {
		config->rotate |= is_word(word, "rotate");
		config->tcp_only |= is_word(word, "use-vc");
		if (take_prefix(&word, WEFT_STR("ndots:")) &&
		    copy_word(word, digits, sizeof(digits)))
			config->ndots = min(strtoul(digits, NULL, 10), (unsigned long)MAX_NDOTS);
	}
}

static void parse_resolv_conf(struct dns_config *config, struct weft_str text)
{
	const char *domains = getenv("LOCALDOMAIN");

	config->ndots = 1;
	if (!gethostname(config->own_name, WEFT_DNS_MAX_NAME))
		set_search(config, weft_str_of(strchrnul(config->own_name, '.')));
	while (text.len) {
		struct weft_str line = take_line(&text), key = take_word(&line);

		if (is_word(key, "nameserver"))
			add_servers(config, line);
		else if (is_word(key, "search") || is_word(key, "domain"))
			set_search(config, line);
		else if (is_word(key, "options"))
			set_options(config, line);
	}
	if (domains)
		set_search(config, weft_str_of(domains));
	set_options(config, weft_str_of(getenv("RES_OPTIONS") ?: ""));
}

bool weft_dns_config_candidate(const struct dns_config *config, const char *name, size_t turn,
			       struct weft_buf *candidate)
{
	const struct weft_str *domains = (const struct weft_str *)config->search.data;
	struct weft_str stem = without_final_dot(weft_str_of(name));
	size_t count = name[stem.len] ? 0 : config->search.len / sizeof(*domains);
	size_t dots = 0, plain_turn;

	if (turn > count)
		return false;
	for (size_t i = 0; i < stem.len; i++)
		dots += name[i] == '.';
	plain_turn = dots >= config->ndots ? 0 : count;
	weft_buf_add_str(candidate, stem);
	weft_buf_putc(candidate, '.');
	if (turn != plain_turn) {
		weft_buf_add_str(candidate, domains[turn - (turn > plain_turn)]);
		weft_buf_putc(candidate, '.');
	}
	return true;
}

/* nsswitch.conf, of whose sources only these two can be had without libc's modules. */

static void parse_nsswitch(struct dns_config *config, struct weft_str text)
{
	while (text.len) {
		struct weft_str line = take_line(&text), key = take_until(&line, ":");

		if (!is_word(take_word(&key), "hosts"))
			continue;
		for (struct weft_str word; (word = take_word(&line)).len;) {
			config->use_dns |= is_word(word, "dns");
			/* systemd-resolved, which answers from the hosts file first. */
			if (is_word(word, "resolve")) {
				config->hosts_first |= !config->use_dns;
				config->use_dns = true;
			}
			if (is_word(word, "files"))
				*(config->use_dns ? &config->hosts_last : &config->hosts_first) =
					true;
		}
	}
	if (!config->use_dns && !config->hosts_first)
		config->use_dns = config->hosts_first = true;
}

/* The hosts file */

static int compare_names(struct weft_str a, struct weft_str b)
{
	return a.len != b.len ? (a.len < b.len ? -1 : 1) : strncasecmp(a.data, b.data, a.len);
}

/* A name's addresses keep the order of their lines. */
static int compare_hosts(const void *first, const void *second)
{
	const struct host_name *a = first, *b = second;

	return compare_names(a->name, b->name) ?:
		       (a->name.data > b->name.data) - (a->name.data < b->name.data);
}

static void parse_hosts(struct dns_config *config, struct weft_str text)
{
	struct host_name host;

	while (text.len) {
		struct weft_str line = take_line(&text);

		if (!weft_dns_parse_ip(take_word(&line), &host.addr))
			continue;
		while ((host.name = without_final_dot(take_word(&line))).len)
			weft_buf_add(&config->hosts, &host, sizeof(host));
	}
	if (config->hosts.len)
		qsort(config->hosts.data, config->hosts.len / sizeof(host), sizeof(host),
		      compare_hosts);
}

void weft_dns_config_hosts(const struct dns_config *config, const char *name,
			   struct weft_dns_answer *found)
{
	const struct host_name *hosts = (const struct host_name *)config->hosts.data;
	struct weft_str wanted = without_final_dot(weft_str_of(name));
	size_t count = config->hosts.len / sizeof(*hosts), first = 0;

	/* bsearch() would find any of a name's lines, and this finds the first. */
	for (size_t end = count; first < end;) {
		size_t middle = (first + end) / 2;

		if (compare_names(hosts[middle].name, wanted) < 0)
			first = middle + 1;
		else
			end = middle;
	}
	for (; first < count && !compare_names(hosts[first].name, wanted); first++)
		weft_dns_add_found(found, &hosts[first].addr);
}

int weft_dns_config_parse(struct dns_config *config, const struct weft_buf texts[DNS_FILE_COUNT],
			  const char *servers)
{
	int error = 0;

	/* Not inside @config, which may be moved while @search points here. */
	config->own_name = calloc(1, WEFT_DNS_MAX_NAME + 1);
	if (!config->own_name)
		return -ENOMEM;
	parse_resolv_conf(config, weft_buf_str(&texts[DNS_RESOLV_CONF]));
	parse_nsswitch(config, weft_buf_str(&texts[DNS_NSSWITCH]));
	parse_hosts(config, weft_buf_str(&texts[DNS_HOSTS]));
	if (servers) {
		config->server_count = 0;
		if (!add_servers(config, weft_str_of(servers)) || !config->server_count)
			error = -EINVAL;
	}
	if (!config->server_count)
		add_server(config, WEFT_STR("127.0.0.1"));
	if (config->search.failed || config->hosts.failed)
		error = -ENOMEM;
	if (error)
		weft_dns_config_free(config);
	return error;
}

void weft_dns_config_free(struct dns_config *config)
{
	weft_buf_free(&config->search);
	weft_buf_free(&config->hosts);
	free(config->own_name);
	memset(config, 0, sizeof(*config));
}
