/* What the system's files say about names, and when they change. Each resolver has its own copy. */
#ifndef WEFT_NET_DNS_CONFIG_H
#define WEFT_NET_DNS_CONFIG_H

#include <net/if.h>
#include <sys/stat.h>
#include <weft/dns.h>

#define DNS_MAX_SERVERS 16

/* In the order of WEFT_DNS_FILES. */
enum dns_file {
	DNS_HOSTS,
	DNS_RESOLV_CONF,
	DNS_NSSWITCH,
	DNS_FILE_COUNT
};

/* @zone is the name or the number of a link-local address's interface, and otherwise empty. */
struct dns_server {
	union weft_addr addr;
	char zone[IF_NAMESIZE];
};

/**
 * struct dns_config - all zeroes is empty; it points into the texts that it was parsed from
 * @search: an array of &struct weft_str, the domains to try a name in
 * @ndots:  a name with this many dots is tried as it is first, and any other last
 * @hosts:  the hosts file, sorted by name
 * @own_name: the machine's, whose domain is the default for @search
 * @hosts_first, @use_dns, @hosts_last: the sources of addresses, in this order
 */
struct dns_config {
	struct dns_server servers[DNS_MAX_SERVERS];
	size_t server_count;
	struct weft_buf search, hosts;
	unsigned int ndots;
	bool rotate, tcp_only, hosts_first, use_dns, hosts_last;
	char *own_name;
};

/* dns_config.c. Wherever there is a @found, it is two answers: IPv4's, then IPv6's. */

/**
 * weft_dns_config_parse() - fill an empty @config; as in libc, a line that makes no sense is skipped
 * @servers: as for weft_dns_create()
 *
 * Return: 0; or -ENOMEM, or -EINVAL for @servers, and @config is empty again.
 */
int weft_dns_config_parse(struct dns_config *config, const struct weft_buf texts[DNS_FILE_COUNT],
			  const char *servers);
void weft_dns_config_free(struct dns_config *config);

/** weft_dns_config_hosts() - add @name's addresses in the hosts file to @found */
void weft_dns_config_hosts(const struct dns_config *config, const char *name,
			   struct weft_dns_answer *found);

/** weft_dns_config_candidate() - the full name, with a final dot, to try in @turn; false if none */
bool weft_dns_config_candidate(const struct dns_config *config, const char *name, size_t turn,
			       struct weft_buf *candidate);

/** weft_dns_parse_ip() - read an address without brackets or a port; @addr is zeroed first */
bool weft_dns_parse_ip(struct weft_str text, union weft_addr *addr);

static inline void weft_dns_add_found(struct weft_dns_answer *found, const union weft_addr *addr)
{
	struct weft_dns_answer *family = &found[addr->any.sa_family == AF_INET6];

	if (family->count < WEFT_DNS_MAX_ADDRS)
		family->addrs[family->count++] = *addr;
}

/* dns_files.c */

/*
 * All zeroes has read nothing. @stamps tell the files that @texts came from. @replaced has the texts
 * before those, which a &struct dns_config on another thread may still point into.
 */
struct dns_files {
	struct weft_buf texts[DNS_FILE_COUNT], replaced[DNS_FILE_COUNT];
	struct stat stamps[DNS_FILE_COUNT];
};

/**
 * weft_dns_files_refresh() - read the files that have changed; one that cannot be keeps its text
 * @changed: set if a text was replaced; weft_dns_files_free_replaced() is then due before the next call
 *
 * Return: 0, or a negative errno if a file was not read for a cause that will pass.
 */
int weft_dns_files_refresh(struct dns_files *files, bool *changed);
void weft_dns_files_free_replaced(struct dns_files *files);
void weft_dns_files_free(struct dns_files *files);

#endif
