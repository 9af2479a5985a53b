/* From an invocation's outcome to a status, a response and a line of the access log. */
#include "host/front/http_caller.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "host/run/seat.h"

/* What the logs and the metrics say of a client that left first. It is never sent. */
#define STATUS_DEPARTED 499

static int status_of(const struct conclusion *conclusion)
{
	if (likely(conclusion->answer))
		return ((const struct weft_http_response *)conclusion->answer->value)->status;
	switch (conclusion->outcome) {
	case OUTCOME_NO_TENANT:
		return 404;
	case OUTCOME_CANCELLED:
		return STATUS_DEPARTED;
	case OUTCOME_OVER_CPU:
	case OUTCOME_OVER_MEMORY:
	case OUTCOME_OVERLOADED:
	case OUTCOME_UNAVAILABLE:
		return 503;
	case OUTCOME_OVER_WALL:
		return 504;
	case OUTCOME_EXCEPTION:
	case OUTCOME_STUCK:
	case OUTCOME_BROKEN:
	case OUTCOME_OK:
	case OUTCOME_PENDING:
	case OUTCOMES:
		break;
	}
	return 500;
}

static void log_access(struct http_caller *http, const struct conclusion *conclusion, int status)
{
	const struct weft_http_request *request = http->input.http;
	WEFT_AUTO_BUF struct weft_buf text = { 0 };

	weft_buf_printf(&text, "%.*s %.*s %d %.1f ms", (int)request->method.len,
			request->method.data, (int)request->target.len, request->target.data,
			status, (double)(weft_now() - http->caller.arrived) / WEFT_MSEC);
	seat_log_exempt(conclusion->seat, LOG_LEVEL_INFO, conclusion->id, weft_buf_str(&text));
}

static int respond_with_reason(struct http_caller *http, int status, uint64_t id,
			       http_respond_fn *respond)
{
	struct weft_str reason = weft_http_reason(status);
	char body[64], id_text[17];
	const struct weft_http_header headers[] = {
		{ WEFT_STR("Content-Type"), WEFT_STR("text/plain; charset=utf-8") },
		{ WEFT_STR("X-Request-Id"), { id_text, sizeof(id_text) - 1 } },
	};
	struct weft_http_response response = {
		.status = status,
		.content = { .headers = headers, .header_count = id ? 2 : 1 },
	};

	snprintf(id_text, sizeof(id_text), "%016" PRIx64, id);
	snprintf(body, sizeof(body), "%.*s\n", (int)reason.len, reason.data);
	response.content.bytes = weft_str_of(body);
	return respond(http_exchange(http), &response);
}

static uint64_t body_size(const struct http_caller *http, const struct answer *answer)
{
	uint64_t size =
		answer->pipe ? (uint64_t)max(weft_pipe_length(answer->pipe), 0) : answer->size;

	return size < KIB || weft_str_equal(http->input.http->method, WEFT_STR("HEAD")) ? 0 : size;
}

int http_conclude(struct http_caller *http, const struct conclusion *conclusion,
		  http_respond_fn *respond)
{
	struct seat *seat = conclusion->seat;
	int status = status_of(conclusion);

	if (likely(seat)) {
		/* A 101 is counted with the WebSockets. */
		if (likely(status >= 200))
			counter_add(&seat->counters.responses[min(status / 100, 5) - 2], 1);
		if (unlikely(seat->shard->set->server->access_log))
			log_access(http, conclusion, status);
	}
	if (likely(conclusion->answer)) {
		http->caller.size = body_size(http, conclusion->answer);
		return respond(http_exchange(http), conclusion->answer->value);
	}
	if (conclusion->outcome == OUTCOME_CANCELLED)
		return 0;
	return respond_with_reason(http, status, conclusion->id, respond);
}

unsigned int http_hops(struct caller *caller, struct weft_str authority)
{
	const struct fetch_input *input = caller->input;
	const struct routes *routes = front_routes(front_self);
	const struct weft_http_header *header;

	if (!weft_str_iequal(authority, input->host) &&
	    (routes->only || !routes_find(routes, authority)))
		return 0;
	header = weft_http_find(&input->http->content, WEFT_STR(JS_HOPS_HEADER));
	if (!header || !header->value.len || !isdigit((unsigned char)*header->value.data))
		return 1;
	return *header->value.data - '0' + 1;
}

void http_drop_body(struct http_caller *http)
{
	struct weft_http_content *content = &http->input.http->content;

	if (likely(!content->pipe))
		return;
	weft_pipe_close(content->pipe);
	content->pipe = NULL;
}

/* A caller on its connection's own thread. */

static int conclude(struct caller *caller, const struct conclusion *conclusion)
{
	return http_conclude(http_caller_of(caller), conclusion, weft_exchange_respond);
}

static void abort_exchange(struct caller *caller)
{
	weft_exchange_abort(http_exchange(http_caller_of(caller)));
}

static void release(struct caller *caller)
{
	http_drop_body(http_caller_of(caller));
	weft_exchange_release(http_exchange(http_caller_of(caller)));
}

static const struct caller_ops local_ops = {
	.conclude = conclude,
	.abort = abort_exchange,
	.release = release,
	.hops = http_hops,
};

struct http_caller *http_caller_init(struct weft_exchange *exchange, uint64_t arrived)
{
	struct http_caller *http = (struct http_caller *)exchange->user;

	http->caller = (struct caller){
		.ops = &local_ops,
		.trigger = &fetch_trigger,
		.input = &http->input,
		.arrived = arrived,
	};
	http->input = (struct fetch_input){
		.http = &exchange->request,
		.host = likely(exchange->host.len) ? exchange->host : WEFT_STR("localhost"),
		.secure = exchange->secure,
	};
	http->forwarded = false;
	return http;
}

void http_caller_refuse(struct http_caller *http, enum outcome outcome)
{
	conclude(&http->caller, &(struct conclusion){ .outcome = outcome });
	release(&http->caller);
}

void http_caller_misdirected(struct http_caller *http)
{
	respond_with_reason(http, 421, 0, weft_exchange_respond);
	release(&http->caller);
}
