/*
 * "native:dns": questions to the thread's resolver; see native.d.ts.
 *
 * What a private name stands for is private too, so a function learns no address that its policy
 * keeps it from, and cannot ask for the name of one.
 */
#include "node/net/dns.h"

#include <arpa/inet.h>
#include <arpa/nameser.h>
#include <errno.h>

#include "js/module.h"
#include "js/op.h"
#include "net/dns_channel.h"
#include "web/fetch/network.h"

/**
 * struct pending_answer
 * @type:   of the records that it asks for; 0 for a host's addresses, as a connection finds them
 * @answer: the server's reply, or an array of those addresses
 * @status: of c-ares; or a negative errno, with its @cause
 */
struct pending_answer {
	struct js_op op;
	struct weft_dns_record_query query;
	int type, status;
	const char *cause;
	struct weft_buf answer;
	char name[WEFT_DNS_MAX_NAME + 1];
};

static void on_resolved(struct weft_dns_query *query, const struct weft_dns_answer *answer,
			int error, const char *cause)
{
	struct pending_answer *question = container_of(query, struct pending_answer, query.query);

	question->status = error;
	question->cause = cause;
	if (answer)
		weft_buf_add(&question->answer, answer->addrs,
			     answer->count * sizeof(*answer->addrs));
	js_op_wake(&question->op);
}

static void on_answered(struct weft_dns_record_query *query, int status, struct weft_str reply)
{
	struct pending_answer *question = container_of(query, struct pending_answer, query);

	question->status = status;
	weft_buf_add_str(&question->answer, reply);
	js_op_wake(&question->op);
}

static JSValue addresses(struct pending_answer *question)
{
	const union weft_addr *addrs = (const union weft_addr *)question->answer.data;
	JSContext *ctx = question->op.ctx;
	const struct weft_policy *policy = js_realm(ctx)->settings.policy;
	JS_AUTO JSValue list = JS_NewArray(ctx);
	bool found = false;

	for (size_t i = 0; i < question->answer.len / sizeof(*addrs); i++) {
		if (!weft_policy_allows_a_port(policy, question->name, &addrs[i]))
			continue;
		if (JS_IsException(list) || node_push(ctx, list, node_ip_text(ctx, &addrs[i])))
			return JS_EXCEPTION;
		found = true;
	}
	return found ? js_take(&list) : node_net_throw(ctx, "EACCES", WEFT_POLICY_REFUSAL);
}

static JSValue result_of(struct pending_answer *question)
{
	JSContext *ctx = question->op.ctx;

	if (question->answer.failed)
		return JS_ThrowOutOfMemory(ctx);
	if (question->status < 0)
		return node_net_throw(ctx, node_errno_code(question->status),
				      question->cause ?: strerror(-question->status));
	if (question->status)
		return node_dns_throw(ctx, question->status);
	if (!question->type)
		return addresses(question);
	return node_dns_records(ctx, question->name, question->type,
				weft_buf_str(&question->answer));
}

static void question_run(struct js_op *op)
{
	js_promise_settle(op->ctx, &op->promise,
			  result_of(container_of(op, struct pending_answer, op)));
	js_op_end(op);
}

static void question_stop(struct js_op *op)
{
	weft_dns_cancel(&container_of(op, struct pending_answer, op)->query.query);
}

static void question_drop(struct js_op *op)
{
	weft_buf_free(&container_of(op, struct pending_answer, op)->answer);
}

static const struct js_op_type question_type = {
	.size = sizeof(struct pending_answer),
	.source = WEFT_SOURCE_PUMP,
	.run = question_run,
	.stop = question_stop,
	.drop = question_drop,
};

/* Return: 0 if an answer is to come, or what &pending_answer.status is to be. */
static int send_question(struct pending_answer *question, struct weft_str name)
{
	struct js_realm *realm = js_realm(question->op.ctx);
	const void *owner = realm->settings.policy ? realm->settings.policy->owner : NULL;
	struct weft_http_client *client = web_http_client();

	if (!node_is_host_name(name))
		return question->type ? ARES_EBADNAME : -ENOENT;
	if (realm->offline) {
		question->cause = "a sandbox has no network";
		return -EACCES;
	}
	if (!client)
		return -ENOMEM;
	/* It is about to be rejected, so no server should hear of it. */
	if (js_abandoning())
		return 0;
	memcpy(question->name, name.data, name.len);
	if (question->type)
		return weft_dns_query_records(weft_http_client_dns(client), question->name,
					      question->type, &question->query, owner);
	return weft_dns_resolve_for(weft_http_client_dns(client), question->name,
				    &question->query.query, owner, true);
}

static JSValue ask(JSContext *ctx, struct weft_str name, int type)
{
	struct pending_answer *question = js_op_new(ctx, &question_type);
	JSValue promise;
	int status;

	if (!question)
		return JS_EXCEPTION;
	question->type = type;
	question->answer.ledger = js_ledger(ctx);
	question->query.query.done = on_resolved;
	question->query.answered = on_answered;
	weft_list_init(&question->query.query.link);
	promise = js_promise_new(ctx, &question->op.promise);
	if (JS_IsException(promise)) {
		js_op_end(&question->op);
		return JS_EXCEPTION;
	}
	status = send_question(question, name);
	if (status) {
		question->status = status;
		js_op_wake(&question->op);
	}
	return promise;
}

static bool is_under_arpa(struct weft_str name)
{
	const struct weft_str suffix = WEFT_STR(".arpa");

	name.len -= name.len && name.data[name.len - 1] == '.';
	return name.len >= suffix.len &&
	       weft_str_iequal((struct weft_str){ name.data + name.len - suffix.len, suffix.len },
			       suffix);
}

static JSValue dns_query(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str name = js_to_usv_string(ctx, argv[0]);
	int32_t type;

	if (!name.data || JS_ToInt32(ctx, &type, argv[1]))
		return JS_EXCEPTION;
	if (js_realm(ctx)->settings.policy && type == ns_t_ptr && is_under_arpa(name))
		return js_promise_of(ctx, node_net_throw(ctx, "EACCES", "use dns.reverse()"));
	return ask(ctx, name, (uint16_t)type);
}

static JSValue dns_reverse(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	WEFT_AUTO_BUF struct weft_buf name = { .ledger = js_ledger(ctx) };
	JS_AUTO_STR struct weft_str text = js_to_usv_string(ctx, argv[0]);
	union weft_addr addr = { .v6.sin6_family = AF_INET6 };
	const uint8_t *bytes = addr.v6.sin6_addr.s6_addr;

	if (!text.data)
		return JS_EXCEPTION;
	if (weft_ip_parse(text, &addr.v6.sin6_addr))
		return js_promise_of(ctx, node_net_throw(ctx, "EINVAL", "not an IP address"));
	if (!weft_policy_allows_a_port(js_realm(ctx)->settings.policy, "", &addr))
		return js_promise_of(ctx, node_net_throw(ctx, "EACCES", WEFT_POLICY_REFUSAL));
	if (IN6_IS_ADDR_V4MAPPED(&addr.v6.sin6_addr)) {
		weft_buf_printf(&name, "%u.%u.%u.%u.in-addr.arpa", bytes[15], bytes[14], bytes[13],
				bytes[12]);
	} else {
		for (int i = 15; i >= 0; i--)
			weft_buf_printf(&name, "%x.%x.", bytes[i] & 0xf, bytes[i] >> 4);
		weft_buf_puts(&name, "ip6.arpa");
	}
	return name.failed ? JS_ThrowOutOfMemory(ctx) : ask(ctx, weft_buf_str(&name), ns_t_ptr);
}

static const JSCFunctionListEntry functions[] = {
	JS_CFUNC_DEF("query", 2, dns_query),
	JS_CFUNC_DEF("reverse", 1, dns_reverse),
};

JS_MODULE("native:dns", JS_EXPORTS(functions));
