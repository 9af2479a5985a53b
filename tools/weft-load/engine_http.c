/* HTTP and HTTPS, with a connection for each of a worker's slots. */
#include <errno.h>
#include <stdlib.h>
#include <weft/http_client.h>
#include <weft/tls.h>

#include "traffic.h"

struct http_state {
	struct weft_http_client *client;
	struct weft_http_hop hop;
	struct traffic traffic;
};

struct http_request {
	struct exchange exchange;
	struct weft_http_call *call;
	struct weft_http_line line;
};

static enum error_kind kind_of(int error)
{
	switch (-error) {
	case ENOENT:
	case EIO:
		return ERROR_DNS;
	case EKEYREJECTED:
	case EPROTO:
		return ERROR_TLS;
	case ECONNRESET:
	case ECONNABORTED:
	case EPIPE:
		return ERROR_CLOSED;
	case EBADMSG:
		return ERROR_PROTOCOL;
	case EINVAL:
	case ENOMEM:
		return ERROR_LOCAL;
	default:
		return ERROR_CONNECT;
	}
}

static void responded(void *user, const struct weft_http_response *response)
{
	struct http_request *http = user;

	http->call = NULL;
	exchange_take(&http->exchange, response);
	exchange_finish(&http->exchange);
}

static void failed(void *user, int error, const char *message)
{
	struct http_request *http = user;

	http->call = NULL;
	request_failed(&http->exchange.request, kind_of(error), error, message);
}

static int http_check(const struct job *job, struct weft_buf *error)
{
	const char *ca_file = job->ca_file ?: getenv("WEFT_CA_FILE");

	if (!job->url.host) {
		weft_buf_puts(error, "the http engine needs a url");
		return -EINVAL;
	}
	if (!job->url.https)
		return 0;
	/* Now, so that reading the system's authorities is no part of the first latency. */
	weft_tls_client_context();
	return ca_file && *ca_file ? weft_tls_trust(ca_file, error) : 0;
}

static void http_open(struct worker *worker)
{
	struct http_state *state = keep(sizeof(*state));
	const struct url *url = &worker->job->url;

	worker->engine_state = state;
	state->hop = (struct weft_http_hop){ .https = url->https,
					     .host = weft_str_of(url->host),
					     .port = url->port };
	state->client = weft_http_client_create(worker->io, NULL);
	traffic_init(&state->traffic, worker);
	if (state->client)
		worker_ready(worker);
	else
		worker_abort(worker, ERROR_LOCAL, -ENOMEM, strerror(ENOMEM));
}

static void http_submit(struct request *request)
{
	static const struct weft_http_call_ops ops = { responded, failed };
	struct http_request *http = container_of(request, struct http_request, exchange.request);
	struct http_state *state = request->worker->engine_state;

	state->hop.line = &http->line;
	http->call = weft_http_call_start(state->client, &state->hop, traffic_next(&state->traffic),
					  &ops, http);
	if (!http->call)
		failed(http, -ENOMEM, strerror(ENOMEM));
}

static void http_cancel(struct request *request)
{
	struct http_request *http = container_of(request, struct http_request, exchange.request);

	if (http->call)
		weft_http_call_cancel(http->call);
	http->call = NULL;
	exchange_cancel(&http->exchange);
}

static void http_close(struct worker *worker)
{
	struct http_state *state = worker->engine_state;

	weft_http_client_destroy(state->client);
}

const struct engine http_engine = {
	.name = "http",
	.request_size = sizeof(struct http_request),
	.check = http_check,
	.open = http_open,
	.submit = http_submit,
	.cancel = http_cancel,
	.close = http_close,
};
