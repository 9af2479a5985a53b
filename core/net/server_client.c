/* Who a request is from: the connection's peer, or the client that a trusted proxy speaks for. */
#include <arpa/inet.h>

#include "net/fields.h"
#include "net/server.h"

/* Goes backwards through the items of the headers called @name, as each proxy appends its own. */
struct backwards {
	const struct weft_head *head;
	struct weft_str name, list;
	size_t index;
};

static struct backwards from_the_end(const struct weft_head *head, struct weft_str name)
{
	return (struct backwards){ .head = head, .name = name, .index = head->header_count };
}

static bool previous_item(struct backwards *walk, struct weft_str *item)
{
	struct weft_str *list = &walk->list;

	while (list->len || walk->index) {
		const char *comma, *end;

		if (!list->len) {
			const struct weft_http_header *header = &walk->head->headers[--walk->index];

			if (weft_str_iequal(header->name, walk->name))
				*list = header->value;
			continue;
		}
		end = list->data + list->len;
		comma = memrchr(list->data, ',', list->len);
		*item = weft_trimmed(comma ? comma + 1 : list->data, end);
		list->len = comma ? comma - list->data : 0;
		if (item->len)
			return true;
	}
	return false;
}

/* Proxies write "192.0.2.1", "2001:db8::1", or either with a port; IPv6 then has brackets. */
static bool parse_forwarded(struct weft_str item, struct in6_addr *ip)
{
	const char *colon = memrchr(item.data, ':', item.len), *end = item.data + item.len;

	if (colon && (memchr(item.data, ':', item.len) == colon || colon[-1] == ']')) {
		int64_t port = weft_parse_length((struct weft_str){ colon + 1, end - colon - 1 });

		if (port < 0 || port > UINT16_MAX)
			return false;
		item.len = colon - item.data;
	}
	if (item.len > 2 && item.data[0] == '[' && item.data[item.len - 1] == ']')
		item = (struct weft_str){ item.data + 1, item.len - 2 };
	return !weft_ip_parse(item, ip);
}

static bool is_trusted(const struct weft_http_server *server, const struct in6_addr *ip)
{
	return weft_cidrs_contain(server->options.proxies, server->options.proxy_count, ip);
}

/*
 * Returns how many trusted proxies stand between the client and the peer. An item that is no
 * address ends the search, because whatever comes before it may be the client's own invention.
 */
static size_t find_client(struct exchange *exchange)
{
	struct backwards walk = from_the_end(&exchange->head, WEFT_STR("x-forwarded-for"));
	struct weft_str item;
	struct in6_addr ip;
	size_t proxies = 0;

	for (; previous_item(&walk, &item) && parse_forwarded(item, &ip); proxies++) {
		if (!is_trusted(exchange->server, &ip)) {
			exchange->client.len = weft_ip_format(&ip, exchange->client.text);
			break;
		}
	}
	return proxies;
}

/* In a list, the scheme that counts is from the proxy that the client spoke to. */
static void find_scheme(struct exchange *exchange, size_t proxies)
{
	struct backwards walk = from_the_end(&exchange->head, WEFT_STR("x-forwarded-proto"));
	struct weft_str scheme = WEFT_STR(""), item;

	for (size_t i = 0; i <= proxies && previous_item(&walk, &item); i++)
		scheme = item;
	if (weft_str_iequal(scheme, WEFT_STR("https")) || weft_str_iequal(scheme, WEFT_STR("wss")))
		exchange->public.secure = true;
	else if (weft_str_iequal(scheme, WEFT_STR("http")) ||
		 weft_str_iequal(scheme, WEFT_STR("ws")))
		exchange->public.secure = false;
}

void weft_server_note_peer(struct connection *connection, int fd)
{
	union weft_addr addr = {};
	struct in6_addr ip;

	if (getpeername(fd, &addr.any, &(socklen_t){ sizeof(addr) }) || !weft_addr_ip(&addr, &ip))
		return;
	connection->peer.len = weft_ip_format(&ip, connection->peer.text);
	connection->trusted = is_trusted(connection->server, &ip);
}

void weft_server_name_client(struct exchange *exchange)
{
	struct weft_str name = exchange->server->options.client_header;
	const struct connection *connection = exchange->connection;
	struct weft_head *head = &exchange->head;
	bool forwarded = false;
	size_t kept = 0;

	for (size_t i = 0; i < head->header_count; i++) {
		const struct weft_http_header *header = &head->headers[i];

		forwarded |= weft_is_named(header, "x-forwarded-for") ||
			     weft_is_named(header, "x-forwarded-proto");
		if (unlikely(weft_str_iequal(header->name, exchange->server->options.route_header)))
			exchange->public.route = header->value;
		else if (likely(!weft_str_iequal(header->name, name)))
			head->headers[kept++] = *header;
	}
	head->header_count = kept;

	exchange->client = connection->peer;
	if (forwarded && connection->trusted)
		find_scheme(exchange, find_client(exchange));
	if (exchange->client.len)
		weft_head_add(head, name,
			      (struct weft_str){ exchange->client.text, exchange->client.len });
}
