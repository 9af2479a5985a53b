/* From a name server's reply, as c-ares reads it, to Node's records. */
#include <arpa/inet.h>
#include <arpa/nameser.h>
#include <netdb.h>

#include "net/dns_channel.h"
#include "node/net/dns.h"

#define TYPE_CAA 257
#define MAX_ADDRESSES 256

#define CODE(name) [ARES_##name] = #name

JSValue node_dns_throw(JSContext *ctx, int status)
{
	static const char *const codes[] = {
		CODE(ENODATA),	CODE(EFORMERR), CODE(ESERVFAIL),    CODE(ENOTFOUND),
		CODE(ENOTIMP),	CODE(EREFUSED), CODE(EBADQUERY),    CODE(EBADNAME),
		CODE(EBADRESP), CODE(ETIMEOUT), CODE(ECONNREFUSED), CODE(ENOMEM),
	};
	const char *code = (size_t)status < ARRAY_SIZE(codes) ? codes[status] : NULL;

	return node_net_throw(ctx, code ?: "ESERVFAIL", ares_strerror(status));
}

/* @status is c-ares's, and @parsed holds what it has allocated. */
struct reading {
	JSContext *ctx;
	const char *name;
	const unsigned char *reply;
	int len, status;
	struct js_native parsed;
	JSValue list;
};

static void free_host(void *host)
{
	ares_free_hostent(host);
}

/* Return: 0 if there is something to read, or else -1. */
static int hold(struct reading *reading, void *parsed, void (*free)(void *))
{
	if (reading->status)
		return -1;
	if (!parsed) {
		reading->status = ARES_ENODATA;
		return -1;
	}
	return js_native_hold(reading->ctx, &reading->parsed, parsed, free, reading->len);
}

static JSValue text(struct reading *reading, const void *chars)
{
	return js_from_latin1(reading->ctx, weft_str_of(chars));
}

struct field {
	const char *name;
	const void *text;
	uint32_t number;
};

/* A field's value is its @text, or if that is NULL its @number. The last has no name. */
static int add_record(struct reading *reading, const struct field *field)
{
	JSContext *ctx = reading->ctx;
	JS_AUTO JSValue record = JS_NewObject(ctx);

	for (; field->name && !JS_IsException(record); field++) {
		if (node_set(ctx, record, field->name,
			     field->text ? text(reading, field->text) :
					   JS_NewUint32(ctx, field->number)))
			return -1;
	}
	return node_push(ctx, reading->list, js_take(&record));
}

#define ADD_RECORD(reading, ...) add_record(reading, (const struct field[]){ __VA_ARGS__, { 0 } })

static int add_address(struct reading *reading, union weft_addr addr, const void *ip, int ttl)
{
	char address[INET6_ADDRSTRLEN];

	if (!weft_policy_allows_a_port(js_realm(reading->ctx)->settings.policy, reading->name,
				       &addr))
		return 0;
	inet_ntop(addr.any.sa_family, ip, address, sizeof(address));
	return ADD_RECORD(reading, { "address", .text = address }, { "ttl", .number = ttl });
}

static int read_a(struct reading *reading)
{
	struct ares_addrttl found[MAX_ADDRESSES];
	int count = MAX_ADDRESSES, err;

	err = reading->status =
		ares_parse_a_reply(reading->reply, reading->len, NULL, found, &count);
	for (int i = 0; !err && i < count; i++) {
		union weft_addr addr = { .v4 = { AF_INET, .sin_addr = found[i].ipaddr } };

		err = add_address(reading, addr, &found[i].ipaddr, found[i].ttl);
	}
	return err;
}

static int read_aaaa(struct reading *reading)
{
	struct ares_addr6ttl found[MAX_ADDRESSES];
	int count = MAX_ADDRESSES, err;

	err = reading->status =
		ares_parse_aaaa_reply(reading->reply, reading->len, NULL, found, &count);
	for (int i = 0; !err && i < count; i++) {
		union weft_addr addr = { .v6.sin6_family = AF_INET6 };

		memcpy(&addr.v6.sin6_addr, &found[i].ip6addr, sizeof(addr.v6.sin6_addr));
		err = add_address(reading, addr, &found[i].ip6addr, found[i].ttl);
	}
	return err;
}

static int read_names(struct reading *reading, int type)
{
	struct hostent *host = NULL;
	int err;

	if (type == ns_t_cname)
		reading->status =
			ares_parse_a_reply(reading->reply, reading->len, &host, NULL, NULL);
	else if (type == ns_t_ns)
		reading->status = ares_parse_ns_reply(reading->reply, reading->len, &host);
	else
		reading->status =
			ares_parse_ptr_reply(reading->reply, reading->len, NULL, 0, AF_INET, &host);
	err = hold(reading, host, free_host);
	if (!err && type == ns_t_cname)
		return node_push(reading->ctx, reading->list, text(reading, host->h_name));
	for (size_t i = 0; !err && host->h_aliases[i]; i++)
		err = node_push(reading->ctx, reading->list, text(reading, host->h_aliases[i]));
	return err;
}

static int read_mx(struct reading *reading)
{
	struct ares_mx_reply *mx = NULL;
	int err;

	reading->status = ares_parse_mx_reply(reading->reply, reading->len, &mx);
	for (err = hold(reading, mx, ares_free_data); !err && mx; mx = mx->next)
		err = ADD_RECORD(reading, { "exchange", .text = mx->host },
				 { "priority", .number = mx->priority });
	return err;
}

static int read_srv(struct reading *reading)
{
	struct ares_srv_reply *srv = NULL;
	int err;

	reading->status = ares_parse_srv_reply(reading->reply, reading->len, &srv);
	for (err = hold(reading, srv, ares_free_data); !err && srv; srv = srv->next)
		err = ADD_RECORD(reading, { "name", .text = srv->host },
				 { "port", .number = srv->port },
				 { "priority", .number = srv->priority },
				 { "weight", .number = srv->weight });
	return err;
}

static int read_naptr(struct reading *reading)
{
	struct ares_naptr_reply *rule = NULL;
	int err;

	reading->status = ares_parse_naptr_reply(reading->reply, reading->len, &rule);
	for (err = hold(reading, rule, ares_free_data); !err && rule; rule = rule->next)
		err = ADD_RECORD(reading, { "flags", .text = rule->flags },
				 { "service", .text = rule->service },
				 { "regexp", .text = rule->regexp },
				 { "replacement", .text = rule->replacement },
				 { "order", .number = rule->order },
				 { "preference", .number = rule->preference });
	return err;
}

static int read_caa(struct reading *reading)
{
	struct ares_caa_reply *caa = NULL;
	int err;

	reading->status = ares_parse_caa_reply(reading->reply, reading->len, &caa);
	for (err = hold(reading, caa, ares_free_data); !err && caa; caa = caa->next)
		err = ADD_RECORD(reading, { "critical", .number = caa->critical },
				 { (const char *)caa->property, .text = caa->value });
	return err;
}

static int read_soa(struct reading *reading)
{
	struct ares_soa_reply *soa = NULL;

	reading->status = ares_parse_soa_reply(reading->reply, reading->len, &soa);
	if (hold(reading, soa, ares_free_data))
		return -1;
	return ADD_RECORD(reading, { "nsname", .text = soa->nsname },
			  { "hostmaster", .text = soa->hostmaster },
			  { "serial", .number = soa->serial },
			  { "refresh", .number = soa->refresh }, { "retry", .number = soa->retry },
			  { "expire", .number = soa->expire }, { "minttl", .number = soa->minttl });
}

static int read_txt(struct reading *reading)
{
	JS_AUTO JSValue record = JS_UNDEFINED;
	JSContext *ctx = reading->ctx;
	struct ares_txt_ext *piece = NULL;
	int err;

	reading->status = ares_parse_txt_reply_ext(reading->reply, reading->len, &piece);
	for (err = hold(reading, piece, ares_free_data); !err && piece; piece = piece->next) {
		struct weft_str chars = { (const char *)piece->txt, piece->length };

		if (piece->record_start || JS_IsUndefined(record)) {
			js_assign(ctx, &record, JS_NewArray(ctx));
			err = node_push(ctx, reading->list, JS_DupValue(ctx, record));
		}
		err = err ?: node_push(ctx, record, js_from_latin1(ctx, chars));
	}
	return err;
}

static int read_records(struct reading *reading, int type)
{
	switch (type) {
	case ns_t_a:
		return read_a(reading);
	case ns_t_aaaa:
		return read_aaaa(reading);
	case ns_t_mx:
		return read_mx(reading);
	case ns_t_srv:
		return read_srv(reading);
	case ns_t_naptr:
		return read_naptr(reading);
	case ns_t_soa:
		return read_soa(reading);
	case ns_t_txt:
		return read_txt(reading);
	case TYPE_CAA:
		return read_caa(reading);
	default:
		return read_names(reading, type);
	}
}

JSValue node_dns_records(JSContext *ctx, const char *name, int type, struct weft_str reply)
{
	JS_AUTO JSValue list = JS_NewArray(ctx);
	struct reading reading = { ctx, name, (const unsigned char *)reply.data, (int)reply.len,
				   .list = list };
	int err = JS_IsException(list) ? -1 : read_records(&reading, type);
	int64_t count;

	js_native_drop(&reading.parsed);
	if (reading.status)
		return node_dns_throw(ctx, reading.status);
	if (err || JS_GetLength(ctx, list, &count))
		return JS_EXCEPTION;
	return count ? js_take(&list) : node_dns_throw(ctx, ARES_ENODATA);
}
