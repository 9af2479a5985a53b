#include "traffic.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

static bool has_header(const struct setting *from, const struct setting *end, const char *name)
{
	while (from != end && strcasecmp(from->name, name) != 0)
		from = from->earlier;
	return from != end;
}

/* A later header replaces an earlier one of its name, so that a job can override [global]. */
static void set_headers(struct traffic *traffic, const struct job *job)
{
	struct weft_http_header host = { WEFT_STR("Host"),
					 weft_str_of(job->url.authority ?: "localhost") };
	struct weft_http_header *first;
	size_t room = 2;

	for (const struct setting *header = job->headers; header; header = header->earlier)
		room++;
	first = (struct weft_http_header *)keep(room * sizeof(*first)) + room;
	room = 1;
	for (const struct setting *header = job->headers; header; header = header->earlier) {
		if (has_header(job->headers, header, header->name))
			continue;
		if (!strcasecmp(header->name, "host")) {
			host.value = weft_str_of(header->value);
			continue;
		}
		*--first = (struct weft_http_header){ weft_str_of(header->name),
						      weft_str_of(header->value) };
		room++;
	}
	if (job->host.count)
		host.value = weft_str_of(job->host.prefix);
	*--first = host;
	traffic->headers = first;
	traffic->message.content.headers = first;
	traffic->message.content.header_count = room;
}

static const double *zipf_sums(uint64_t count, double theta)
{
	double *sums = keep(count * sizeof(*sums)), sum = 0;

	for (uint64_t i = 0; i < count; i++)
		sums[i] = sum += pow((double)i + 1, -theta);
	return sums;
}

void traffic_init(struct traffic *traffic, struct worker *worker)
{
	const struct job *job = worker->job;

	traffic->worker = worker;
	traffic->turn = worker->clone;
	traffic->message.method = weft_str_of(job->method ?: job->body.data ? "POST" : "GET");
	traffic->message.target = weft_str_of(job->url.target ?: "/");
	traffic->message.content.bytes = job->body;
	set_headers(traffic, job);
	if (job->host.digits && job->random_distribution.kind == PICK_ZIPF)
		traffic->zipf = zipf_sums(job->host.count, job->random_distribution.theta);
}

static uint64_t pick_by_weight(const double *sums, uint64_t count, double fraction)
{
	double target = fraction * sums[count - 1];
	uint64_t low = 0, high = count - 1;

	while (low < high) {
		uint64_t middle = (low + high) / 2;

		if (sums[middle] > target)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static uint64_t pick_host(struct traffic *traffic, const struct job *job)
{
	double fraction = random_fraction(&traffic->worker->random);
	uint64_t turn = traffic->turn;

	traffic->turn += job->numjobs;
	if (job->random_distribution.kind == PICK_SEQUENTIAL)
		return turn % job->host.count;
	if (traffic->zipf)
		return pick_by_weight(traffic->zipf, job->host.count, fraction);
	return (uint64_t)(fraction * (double)job->host.count);
}

struct weft_http_request *traffic_next(struct traffic *traffic)
{
	const struct job *job = traffic->worker->job;
	const struct hosts *hosts = &job->host;

	if (hosts->digits) {
		snprintf(traffic->host, sizeof(traffic->host), "%s%0*" PRIu64 "%s", hosts->prefix,
			 hosts->digits, hosts->first + pick_host(traffic, job), hosts->suffix);
		traffic->headers[0].value = weft_str_of(traffic->host);
	}
	return &traffic->message;
}

void exchange_take(struct exchange *exchange, const struct weft_http_response *response)
{
	exchange->status = response->status;
	exchange->body = response->content.pipe;
	exchange->bytes = exchange->body ? 0 : response->content.bytes.len;
}

static void read_body(void *user)
{
	struct exchange *exchange = user;
	struct weft_pipe *body = exchange->body;
	size_t len = weft_pipe_peek(body).len;
	int status = weft_pipe_status(body);

	exchange->bytes += len;
	weft_pipe_consume(body, len);
	if (status == -EAGAIN)
		return;
	exchange->body = NULL;
	if (status)
		request_failed(&exchange->request,
			       status == -EBADMSG ? ERROR_PROTOCOL : ERROR_CLOSED, status,
			       weft_pipe_cause(body));
	else
		request_done(&exchange->request, exchange->status, exchange->bytes);
	weft_pipe_close(body);
}

void exchange_finish(struct exchange *exchange)
{
	if (exchange->body)
		weft_pipe_on_readable(exchange->body, read_body, exchange);
	else
		request_done(&exchange->request, exchange->status, exchange->bytes);
}

void exchange_cancel(struct exchange *exchange)
{
	if (exchange->body)
		weft_pipe_close(exchange->body);
	exchange->body = NULL;
}
