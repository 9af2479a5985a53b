/* Signing and sending a request to S3, and carrying its bodies. */
#include "store/s3/exchange.h"

#include <errno.h>
#include <stdio.h>
#include <weft/thread.h>

#include "lib/civil.h"
#include "lib/compiler.h"
#include "lib/log.h"

/* TLS protects the body, and a stream cannot be hashed before it is sent. */
#define PAYLOAD "UNSIGNED-PAYLOAD"
#define METADATA_HEADER "x-amz-meta-weft"
/* A thousand of the longest names take under half of this. */
#define MAX_ANSWER (4 * MIB)
#define MAX_HEADERS 12
#define WARNING_INTERVAL (60 * WEFT_SEC)

static const char *const methods[S3_ACTIONS] = {
	[S3_HEAD] = "HEAD",	     [S3_GET] = "GET",	    [S3_LIST] = "GET",
	[S3_LIST_PARTS] = "GET",     [S3_PUT] = "PUT",	    [S3_DELETE] = "DELETE",
	[S3_CREATE_UPLOAD] = "POST", [S3_PUT_PART] = "PUT", [S3_COMPLETE] = "POST",
	[S3_ABORT] = "DELETE",
};

static const char *const sent_names[S3_SENT_HEADERS] = {
	[S3_IF_MATCH] = "if-match",
	[S3_IF_NONE_MATCH] = "if-none-match",
	[S3_RANGE] = "range",
	[S3_METADATA] = METADATA_HEADER,
};

static const char *const kept_names[S3_KEPT_HEADERS] = {
	[S3_ETAG] = "etag",
	[S3_LENGTH] = "content-length",
	[S3_CONTENT_RANGE] = "content-range",
	[S3_MODIFIED] = "last-modified",
	[S3_KEPT_METADATA] = METADATA_HEADER,
};

/* Ending. */

static void close_relay(struct s3_exchange *exchange, int error, const char *cause)
{
	if (exchange->from)
		weft_pipe_close(exchange->from);
	if (exchange->to && error)
		weft_pipe_fail(exchange->to, error, cause);
	else if (exchange->to)
		weft_pipe_finish(exchange->to);
	exchange->from = exchange->to = NULL;
}

static void let_go(struct s3_exchange *exchange, int error, const char *cause)
{
	weft_timer_stop(exchange->io, &exchange->timer);
	if (exchange->call)
		weft_http_call_cancel(exchange->call);
	close_relay(exchange, error, cause);
	if (exchange->answer)
		weft_pipe_close(exchange->answer);
	exchange->call = NULL;
	exchange->answer = NULL;
	exchange->ended = true;
}

static void end(struct s3_exchange *exchange)
{
	let_go(exchange, -ECANCELED, NULL);
	exchange->answered = true;
	exchange->changed(exchange);
}

void s3_exchange_fail(struct s3_exchange *exchange, int error, const char *cause)
{
	if (!exchange->answered) {
		exchange->error = error;
		snprintf(exchange->cause, sizeof(exchange->cause), "%s", cause);
	}
	let_go(exchange, error, cause);
	end(exchange);
}

void s3_exchange_stop(struct s3_exchange *exchange)
{
	let_go(exchange, -ECANCELED, "the request that was reading it ended");
	if (exchange->download)
		weft_pipe_close(exchange->download);
	exchange->download = NULL;
}

/* The operator learns of trouble that the tenants' scripts may catch. */
static void warn(const struct s3_exchange *exchange, const char *trouble)
{
	static uint64_t quiet_until;
	uint64_t until = __atomic_load_n(&quiet_until, __ATOMIC_RELAXED), now = weft_now();

	if (now >= until &&
	    __atomic_compare_exchange_n(&quiet_until, &until, now + WARNING_INTERVAL, false,
					__ATOMIC_RELAXED, __ATOMIC_RELAXED))
		log_printf(LOG_LEVEL_WARN, NULL, "r2-url: %s: %s", exchange->address->authority,
			   trouble);
}

/* The client's own words have the store's address, which is not for tenants. */
static void fail_by_store(struct s3_exchange *exchange, int error, const char *detail)
{
	char cause[sizeof(exchange->cause)];
	const char *reason = strerror(-error);

	if (error == -ENOENT)
		reason = "its host was not found";
	else if (error == -EKEYREJECTED)
		reason = "its certificate is not trusted";
	snprintf(cause, sizeof(cause), "the object store is unavailable: %s", reason);
	warn(exchange, detail);
	s3_exchange_fail(exchange, error, cause);
}

static void time_out(struct weft_timer *timer)
{
	fail_by_store(container_of(timer, struct s3_exchange, timer), -ETIMEDOUT,
		      "no progress within the timeout");
}

/* Bodies. */

/* Time does not run while the tenant is slow to give a body, or to take one. */
static void note_progress(struct s3_exchange *exchange)
{
	bool downloads = exchange->answered;

	if (exchange->to && !exchange->answer && weft_pipe_full(exchange->to) == downloads)
		weft_timer_stop(exchange->io, &exchange->timer);
	else
		weft_timer_start(exchange->io, &exchange->timer,
				 weft_now() + exchange->address->timeout);
}

static void relay(void *user)
{
	struct s3_exchange *exchange = user;
	struct weft_str bytes = weft_pipe_peek(exchange->from);
	int status = weft_pipe_status(exchange->from), err = 0;
	bool downloads = exchange->answered;

	if (weft_pipe_cancelled(exchange->to)) {
		status = -ECANCELED;
	} else if (weft_pipe_full(exchange->to) && bytes.len) {
		status = -EAGAIN;
	} else {
		err = weft_pipe_write(exchange->to, bytes.data, bytes.len);
		weft_pipe_consume(exchange->from, bytes.len);
	}
	if (err ||
	    (status && status != -EAGAIN && !downloads && !weft_pipe_cancelled(exchange->to))) {
		s3_exchange_fail(exchange, err ?: status, "the value could not be sent");
	} else if (downloads && status && status != -EAGAIN && !weft_pipe_cancelled(exchange->to)) {
		fail_by_store(exchange, status, weft_pipe_cause(exchange->from));
	} else {
		if (status != -EAGAIN)
			close_relay(exchange, status, NULL);
		if (downloads && !exchange->to)
			end(exchange);
		else
			note_progress(exchange);
	}
}

/* Return: the reading end of the pipe that @exchange->from is copied to, or NULL. */
static struct weft_pipe *open_relay(struct s3_exchange *exchange)
{
	exchange->to = weft_pipe_create(exchange->io, weft_pipe_length(exchange->from));
	if (!exchange->to)
		return NULL;
	weft_pipe_charge_to(exchange->to, exchange->ledger);
	weft_pipe_on_writable(exchange->to, relay, exchange);
	weft_pipe_on_readable(exchange->from, relay, exchange);
	return exchange->to;
}

static void fail_memory(struct s3_exchange *exchange)
{
	s3_exchange_fail(exchange, -ENOMEM, "out of memory");
}

static void gather(void *user)
{
	struct s3_exchange *exchange = user;
	struct weft_str bytes = weft_pipe_peek(exchange->answer);
	int status = weft_pipe_status(exchange->answer);

	weft_buf_add_str(&exchange->body, bytes);
	weft_pipe_consume(exchange->answer, bytes.len);
	if (exchange->body.failed)
		fail_memory(exchange);
	else if (exchange->body.len > MAX_ANSWER)
		fail_by_store(exchange, -EMSGSIZE, "its answer is too long");
	else if (status == -EAGAIN)
		note_progress(exchange);
	else if (status)
		fail_by_store(exchange, status, weft_pipe_cause(exchange->answer));
	else
		end(exchange);
}

static bool keep_answer(struct s3_exchange *exchange, const struct weft_http_response *response)
{
	bool failed = false;

	exchange->status = response->status;
	for (int i = 0; i < S3_KEPT_HEADERS; i++) {
		const struct weft_http_header *header =
			weft_http_find(&response->content, weft_str_of(kept_names[i]));

		if (header)
			weft_buf_add_str(&exchange->kept[i], header->value);
		failed |= exchange->kept[i].failed;
	}
	if (!response->content.pipe)
		weft_buf_add_str(&exchange->body, response->content.bytes);
	return !failed && !exchange->body.failed;
}

static void responded(void *user, const struct weft_http_response *response)
{
	struct s3_exchange *exchange = user;

	exchange->call = NULL;
	exchange->answer = response->content.pipe;
	if (response->status == 401 || response->status == 403)
		warn(exchange, "it refuses the credentials, or they lack a permission");
	if (!keep_answer(exchange, response)) {
		fail_memory(exchange);
	} else if (!exchange->answer) {
		end(exchange);
	} else if (exchange->action != S3_GET || response->status / 100 != 2) {
		weft_pipe_on_readable(exchange->answer, gather, exchange);
		note_progress(exchange);
	} else {
		close_relay(exchange, -ECANCELED, NULL);
		exchange->from = exchange->answer;
		exchange->answer = NULL;
		exchange->download = open_relay(exchange);
		if (!exchange->download) {
			fail_memory(exchange);
			return;
		}
		exchange->answered = true;
		note_progress(exchange);
		exchange->changed(exchange);
	}
}

static void failed(void *user, int error, const char *message)
{
	struct s3_exchange *exchange = user;

	exchange->call = NULL;
	fail_by_store(exchange, error, message);
}

/* Starting. */

static void add_header(struct weft_http_header *headers, size_t *count, const char *name,
		       struct weft_str value)
{
	if (value.len)
		headers[(*count)++] = (struct weft_http_header){ weft_str_of(name), value };
}

/* In the order of their names. A type keeps servers from guessing one, or compressing for it. */
static size_t list_headers(const struct s3_exchange *exchange, const char *time,
			   struct weft_http_header *headers)
{
	size_t count = 0;

	if (exchange->action == S3_PUT || exchange->action == S3_CREATE_UPLOAD)
		add_header(headers, &count, "content-type", WEFT_STR("application/octet-stream"));
	add_header(headers, &count, "host", weft_str_of(exchange->address->authority));
	for (int i = 0; i < S3_METADATA; i++)
		add_header(headers, &count, sent_names[i], weft_buf_str(&exchange->sent[i]));
	add_header(headers, &count, "x-amz-content-sha256", WEFT_STR(PAYLOAD));
	add_header(headers, &count, "x-amz-date", weft_str_of(time));
	add_header(headers, &count, sent_names[S3_METADATA],
		   weft_buf_str(&exchange->sent[S3_METADATA]));
	add_header(headers, &count, "x-amz-security-token", weft_str_of(exchange->address->token));
	return count;
}

static void format_time(char *text, size_t size)
{
	struct tm now = civil_time(time(NULL));

	snprintf(text, size, "%04d%02d%02dT%02d%02d%02dZ", now.tm_year + 1900, now.tm_mon + 1,
		 now.tm_mday, now.tm_hour, now.tm_min, now.tm_sec);
}

static struct weft_http_call *call_store(struct s3_exchange *exchange,
					 struct weft_http_client *client)
{
	static const struct weft_http_call_ops ops = { responded, failed };
	const struct s3_address *address = exchange->address;
	const struct sigv4_key key = { address->id, address->secret, address->region };
	const struct weft_http_hop hop = { .https = address->https,
					   .host = weft_str_of(address->host),
					   .port = address->port,
					   .ledger = exchange->ledger };
	WEFT_AUTO_BUF struct weft_buf authorization = { 0 }, target = { 0 };
	struct weft_http_header headers[MAX_HEADERS];
	char time[80];
	struct sigv4_request canonical = { .method = weft_str_of(methods[exchange->action]),
					   .path = weft_buf_str(&exchange->path),
					   .query = weft_buf_str(&exchange->query),
					   .headers = headers,
					   .payload = PAYLOAD,
					   .time = time };
	struct weft_http_request request = { .method = canonical.method };
	size_t count;

	format_time(time, sizeof(time));
	count = canonical.header_count = list_headers(exchange, time, headers);
	weft_buf_printf(&target, "%.*s%s%.*s", (int)canonical.path.len, canonical.path.data,
			canonical.query.len ? "?" : "", (int)canonical.query.len,
			canonical.query.data);
	if (target.failed || sigv4_sign(&key, &canonical, &authorization) ||
	    (exchange->from && !open_relay(exchange)))
		return NULL;
	add_header(headers, &count, "authorization", weft_buf_str(&authorization));
	add_header(headers, &count, "accept-encoding", WEFT_STR("identity"));
	request.target = weft_buf_str(&target);
	request.content = (struct weft_http_content){ headers, count, weft_buf_str(&exchange->body),
						      exchange->to };
	return weft_http_call_start(client, &hop, &request, &ops, exchange);
}

void s3_exchange_start(struct s3_exchange *exchange, struct weft_http_client *client)
{
	exchange->call = client ? call_store(exchange, client) : NULL;
	weft_buf_free(&exchange->body);
	if (exchange->call)
		note_progress(exchange);
	else
		fail_memory(exchange);
}

static void for_each_buffer(struct s3_exchange *exchange,
			    void (*visit)(struct s3_exchange *, struct weft_buf *))
{
	for (int i = 0; i < S3_SENT_HEADERS; i++)
		visit(exchange, &exchange->sent[i]);
	for (int i = 0; i < S3_KEPT_HEADERS; i++)
		visit(exchange, &exchange->kept[i]);
	visit(exchange, &exchange->body);
	visit(exchange, &exchange->folder);
	visit(exchange, &exchange->path);
	visit(exchange, &exchange->query);
}

static void charge_buffer(struct s3_exchange *exchange, struct weft_buf *buf)
{
	buf->ledger = exchange->ledger;
}

static void free_buffer(struct s3_exchange *exchange, struct weft_buf *buf)
{
	weft_buf_free(buf);
}

void s3_exchange_init(struct s3_exchange *exchange, const struct s3_address *address,
		      struct weft_ledger *ledger, void (*changed)(struct s3_exchange *))
{
	exchange->address = address;
	exchange->ledger = ledger;
	exchange->changed = changed;
	exchange->io = weft_thread_io(weft_thread_self);
	weft_timer_init(&exchange->timer, time_out);
	for_each_buffer(exchange, charge_buffer);
}

void s3_exchange_clear(struct s3_exchange *exchange)
{
	for_each_buffer(exchange, free_buffer);
}
