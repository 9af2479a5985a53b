/* resolv.conf, the hosts file and nsswitch.conf, as people and programs write them. */
#include <stdio.h>
#include <stdlib.h>

#include "net/dns_config.h"
#include "test.h"

static struct dns_config config;
static struct weft_buf texts[DNS_FILE_COUNT];

static void parse(enum dns_file file, const char *text)
{
	weft_dns_config_free(&config);
	texts[file] = (struct weft_buf){ .data = (char *)text, .len = strlen(text) };
	assert_int_equal(weft_dns_config_parse(&config, texts, NULL), 0);
}

static void expect_servers(const char *expected)
{
	WEFT_AUTO_BUF struct weft_buf all = { 0 };
	char text[WEFT_ADDR_TEXT_SIZE];

	for (size_t i = 0; i < config.server_count; i++)
		weft_buf_printf(&all, "%s%s ", weft_addr_format(&config.servers[i].addr, text),
				config.servers[i].zone);
	assert_string_equal(weft_buf_cstr(&all), expected);
}

static void expect_candidates(const char *name, const char *expected)
{
	WEFT_AUTO_BUF struct weft_buf all = { 0 };

	for (size_t turn = 0; weft_dns_config_candidate(&config, name, turn, &all); turn++)
		weft_buf_putc(&all, ' ');
	assert_string_equal(weft_buf_cstr(&all), expected);
}

static void expect_hosts(const char *name, const char *expected)
{
	WEFT_AUTO_BUF struct weft_buf all = { 0 };
	struct weft_dns_answer found[2] = { 0 };
	char text[WEFT_ADDR_TEXT_SIZE];

	weft_dns_config_hosts(&config, name, found);
	for (int family = 0; family < 2; family++) {
		for (size_t i = 0; i < found[family].count; i++)
			weft_buf_printf(&all, "%s ",
					weft_addr_format(&found[family].addrs[i], text));
	}
	assert_string_equal(weft_buf_cstr(&all), expected);
}

static void servers_keep_their_order_and_their_interface(void **state)
{
	parse(DNS_RESOLV_CONF,
	      "\uFEFFnameserver 127.0.0.2 # first\r\n; nameserver 127.0.0.3\r\n"
	      "nameserver nonsense\n  NameServer\tfe80::1%eth0\nnameserver fe80::2\n"
	      "nameserver\nnameserver [::1]:5353");
	expect_servers("127.0.0.2:53 [fe80::1]:53eth0 [::1]:5353 ");
	parse(DNS_RESOLV_CONF, "");
	expect_servers("127.0.0.1:53 ");
}

static void search_list_is_tried_before_or_after_the_name_by_its_dots(void **state)
{
	parse(DNS_RESOLV_CONF, "domain old\nsearch a.test b.test.\noptions edns0 ndots:2 rotate\n");
	expect_candidates("x.y", "x.y.a.test. x.y.b.test. x.y. ");
	expect_candidates("x.y.z", "x.y.z. x.y.z.a.test. x.y.z.b.test. ");
	expect_candidates("x.", "x. ");
	assert_true(config.rotate && !config.tcp_only);
	parse(DNS_RESOLV_CONF, "search .\n");
	expect_candidates("x", "x. ");
}

static void hosts_file_gives_every_line_of_a_name_in_order(void **state)
{
	parse(DNS_HOSTS, "::2 db\r\n127.0.0.9\tDB.test db # cache\r\n#127.0.0.3 db\nbad db\n"
			 "127.0.0.4\n 127.0.0.2 web. db");
	expect_hosts("db", "127.0.0.9:0 127.0.0.2:0 [::2]:0 ");
	expect_hosts("db.TEST.", "127.0.0.9:0 ");
	expect_hosts("web", "127.0.0.2:0 ");
	expect_hosts("cache", "");
}

static void nsswitch_orders_the_hosts_file_and_dns(void **state)
{
	static const char *const cases[][2] = {
		{ "passwd: files\n", "fd-" },
		{ "hosts:files mdns4_minimal [NOTFOUND=return] dns\n", "fd-" },
		{ "hosts: resolve [!UNAVAIL=return] files dns\n", "fdf" },
		{ "hosts: dns files\n", "-df" },
		{ "hosts: files # dns\n", "f--" },
	};
	char order[4];

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		parse(DNS_NSSWITCH, cases[i][0]);
		sprintf(order, "%c%c%c", config.hosts_first ? 'f' : '-', config.use_dns ? 'd' : '-',
			config.hosts_last ? 'f' : '-');
		assert_string_equal(order, cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(servers_keep_their_order_and_their_interface),
		cmocka_unit_test(search_list_is_tried_before_or_after_the_name_by_its_dots),
		cmocka_unit_test(hosts_file_gives_every_line_of_a_name_in_order),
		cmocka_unit_test(nsswitch_orders_the_hosts_file_and_dns),
	};

	unsetenv("LOCALDOMAIN");
	unsetenv("RES_OPTIONS");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
