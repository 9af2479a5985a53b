/* Any text as each of the resolver's files gives a server, a source of addresses and full names. */
#include "net/dns_config.h"
#include "fuzz.h"

static void fuzz(struct weft_str input)
{
	const struct weft_buf text = { .data = (char *)input.data, .len = input.len };
	const struct weft_buf texts[DNS_FILE_COUNT] = { text, text, text };
	WEFT_AUTO_BUF struct weft_buf candidates = { 0 };
	struct weft_dns_answer found[2] = { 0 };
	struct dns_config config = { 0 };
	int error = weft_dns_config_parse(&config, texts, NULL);

	assert(!error && config.server_count && (config.use_dns || config.hosts_first));
	for (size_t turn = 0; weft_dns_config_candidate(&config, "db", turn, &candidates); turn++)
		assert(candidates.data[candidates.len - 1] == '.');
	assert(candidates.len);
	weft_dns_config_hosts(&config, "db", found);
	weft_dns_config_free(&config);
}
