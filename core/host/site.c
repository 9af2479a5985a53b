#include "host/site.h"

#include <inttypes.h>
#include <stdlib.h>

#include "host/request.h"

/* A tenant spreads when it takes a quarter of a thread, and comes home after a calm spell. */
#define REVIEW_NS (250 * WEFT_MSEC)
#define HOT_SHARE 4
#define CALM_SHARE 16
#define CALM_NS (10 * WEFT_SEC)
/* What a request costs outside script, had it to be forwarded. */
#define REQUEST_LOAD_NS (25 * WEFT_USEC)

/* One site may log 1 MB a second, after a burst of 2 MB. */
#define LOG_BYTE_NS WEFT_USEC
#define LOG_LINE_BYTES 128
#define LOG_BURST_NS (2 * WEFT_SEC)

static uint64_t wall_ns(const struct site *site)
{
	return site->settings->limits.wall_ms * WEFT_MSEC;
}

static uint64_t queue_ns(const struct site *site)
{
	return site->settings->limits.queue_ms * WEFT_MSEC;
}

static struct request *oldest(const struct weft_list *list)
{
	return weft_list_empty(list) ? NULL : weft_list_first(list, struct request, in_site);
}

/* Time spent waiting for a cold start does not count as time in the queue. */
static uint64_t start_deadline(const struct site *site, const struct request *request)
{
	return request->queued_at ? request->queued_at + queue_ns(site) : WEFT_NEVER;
}

/* Return: when to look at @list again. */
static uint64_t expire(struct site *site, struct weft_list *list, uint64_t now)
{
	const struct limits *limits = &site->settings->limits;
	struct request *request;

	while ((request = oldest(list))) {
		uint64_t answer_by = request->arrived + wall_ns(site);
		uint64_t start_by = request->started ? WEFT_NEVER : start_deadline(site, request);

		if (min(answer_by, start_by) > now)
			return min(answer_by, start_by);
		if (answer_by <= start_by) {
			site_error(site, request->id,
				   "no response within the wall limit of %" PRIu64 " ms",
				   limits->wall_ms);
			request_fail(request, 504);
		} else {
			counter_add(&site->counters.shed, 1);
			site_error(site, request->id,
				   "overloaded: the request waited %" PRIu64 " ms to start",
				   limits->queue_ms);
			request_fail(request, 503);
		}
	}
	return WEFT_NEVER;
}

/* No request that comes later can be due before this. */
static uint64_t next_check(const struct site *site, uint64_t now)
{
	return now + min(wall_ns(site), queue_ns(site));
}

static void check_deadlines(struct weft_timer *timer)
{
	struct site *site = container_of(timer, struct site, deadline);
	uint64_t now = weft_now(), next;

	site_hold(site);
	next = min(expire(site, &site->queue, now), expire(site, &site->awaited, now));
	if (next != WEFT_NEVER)
		weft_timer_start(site->shard->io, timer, min(next, next_check(site, now)));
	site_release(site);
}

static struct site *site_of(struct weft_payer *payer)
{
	return container_of(payer, struct site, payer);
}

static void hold_for_work(struct weft_payer *payer)
{
	site_hold(site_of(payer));
}

/* More event loops would not help with background work, so the review leaves it out. */
static void charge_for_work(struct weft_payer *payer, uint64_t cpu_ns)
{
	counter_add(&site_of(payer)->counters.cpu_ns, cpu_ns);
	site_of(payer)->reviewed_load += cpu_ns;
}

static void inherit_from_work(struct weft_payer *payer, size_t size)
{
	counter_add(&site_of(payer)->counters.memory, size);
	counter_add(&site_of(payer)->shard->counters.inherited, size);
}

static void release_for_work(struct weft_payer *payer, size_t size)
{
	inherit_from_work(payer, -size);
	site_release(site_of(payer));
}

static const struct weft_payer_ops payer_ops = {
	.hold = hold_for_work,
	.charge = charge_for_work,
	.inherit = inherit_from_work,
	.release = release_for_work,
};

static struct site *site_new(struct shard *shard, struct tenant *tenant)
{
	struct site *site = calloc(1, sizeof(*site));

	if (!site)
		return NULL;
	site->tenant = tenant;
	site->shard = shard;
	site->payer.ops = &payer_ops;
	weft_list_init(&site->queue);
	weft_list_init(&site->awaited);
	weft_timer_init(&site->deadline, check_deadlines);
	__atomic_store_n(&tenant->sites[shard->index], site, __ATOMIC_RELEASE);
	return site;
}

void site_free(struct site *site)
{
	if (!site)
		return;
	rollout_free(site->rollout);
	shared_put(site->settings);
	free(site);
}

void site_hold(struct site *site)
{
	if (unlikely(!site->holds++))
		shared_get(site->tenant);
}

void site_release(struct site *site)
{
	if (likely(--site->holds))
		return;
	weft_timer_stop(site->shard->io, &site->deadline);
	shared_put(site->tenant);
}

static void refresh_settings(struct site *site)
{
	shared_put(site->settings);
	site->settings = shared_acquire(&site->shard->reader, &site->tenant->settings);
	if (weft_timer_pending(&site->deadline))
		weft_timer_start(site->shard->io, &site->deadline, 0);
}

struct site *site_get(struct shard *shard, struct tenant *tenant)
{
	struct site *site = tenant->sites[shard->index];

	if (unlikely(!site) && !(site = site_new(shard, tenant)))
		return NULL;
	site_hold(site);
	if (unlikely(site->settings != shared_peek(&tenant->settings)))
		refresh_settings(site);
	return site;
}

void site_count_response(struct site *site, int status, uint64_t arrived)
{
	uint64_t latency = weft_now() - arrived, bound = LATENCY_UNIT_NS;
	unsigned int bucket = 0;

	for (; latency > bound && bucket < LATENCY_BUCKETS - 1; bound *= 4)
		bucket++;
	counter_add(&site->counters.responses[min(status / 100, 5) - 2], 1);
	counter_add(&site->counters.latencies[bucket], 1);
	counter_add(&site->counters.latency_ns, latency);
}

void site_set_instance(struct site *site, struct instance *instance)
{
	struct instance *old = site->instance;

	site->instance = instance;
	if (old)
		instance_retire(old);
}

static bool is_current(const struct site *site, const struct instance *instance)
{
	return instance && instance->code == shared_peek(&site->tenant->code) &&
	       instance->settings == site->settings && !instance->js.agent.dying;
}

void site_fail_queue(struct site *site, int status)
{
	struct request *request, *next;

	site_hold(site);
	weft_list_for_each_safe(request, next, &site->queue, in_site) {
		if (!request->instance)
			request_fail(request, status);
	}
	site_release(site);
}

static void start_instance(struct site *site)
{
	struct code *code = shared_acquire(&site->shard->reader, &site->tenant->code);

	site_set_instance(site, NULL);
	if (counter_read(&site->tenant->removed))
		site_fail_queue(site, 404);
	else if (!code)
		rollout_begin(site);
	else if (!(site->instance = instance_new(site, code, false)))
		site_fail_queue(site, 503);
	shared_put(code);
}

void site_advance(struct site *site)
{
	struct request *request, *next;

	if (weft_list_empty(&site->queue))
		return;
	if (!is_current(site, site->instance)) {
		start_instance(site);
	} else if (site->instance->ready) {
		weft_list_for_each_safe(request, next, &site->queue, in_site) {
			if (!request->instance)
				request_assign(request, site->instance);
		}
	}
}

/* While the queue is half way to its limit, a newcomer would most likely wait only to be refused. */
static bool is_overloaded(const struct site *site, uint64_t now)
{
	const struct request *first = oldest(&site->queue);

	return site->requests >= site->settings->limits.max_requests ||
	       (first && first->queued_at && first->queued_at + queue_ns(site) / 2 < now);
}

static void shed(struct site *site, struct client *client)
{
	counter_add(&site->counters.shed, 1);
	site_count_response(site, 503, client->arrived);
	site_error(site, 0, "overloaded: refusing a request while %u are under way",
		   site->requests);
	client_refuse(client, 503);
	site_release(site);
}

void site_submit(struct shard *shard, struct tenant *tenant, struct client *client)
{
	struct site *site = site_get(shard, tenant);
	struct request *request;

	if (unlikely(!site)) {
		client_refuse(client, 503);
		return;
	}
	/* The request takes over the hold. */
	request = is_overloaded(site, client->arrived) ? NULL : request_new(site, client);
	if (unlikely(!request)) {
		shed(site, client);
		return;
	}
	if (unlikely(!weft_timer_pending(&site->deadline)))
		weft_timer_start(shard->io, &site->deadline, next_check(site, client->arrived));
	if (likely(is_current(site, site->instance) && site->instance->ready)) {
		request_assign(request, site->instance);
		return;
	}
	site_hold(site);
	site_advance(site);
	site_release(site);
}

static uint64_t load_of(const struct site *site)
{
	uint64_t load = site->counters.cpu_ns;

	for (size_t i = 0; i < ARRAY_SIZE(site->counters.responses); i++)
		load += site->counters.responses[i] * REQUEST_LOAD_NS;
	return load;
}

/* Sites may race to write these, and any one's answer will do. */
void site_review(struct site *site, uint64_t now)
{
	struct tenant *tenant = site->tenant;
	unsigned int threads = tenant->host->threads, spread = counter_read(&tenant->spread);
	unsigned int most = min(site->settings->limits.spread ?: threads, threads), wanted = spread;
	uint64_t span = now - site->reviewed, load;

	if (span < REVIEW_NS || tenant->source.alone || !shared_peek(&tenant->code))
		return;
	load = load_of(site) - site->reviewed_load;
	site->reviewed = now;
	site->reviewed_load += load;
	if (load > span / CALM_SHARE)
		counter_set(&tenant->hot_at, now);
	if (load > span / HOT_SHARE)
		wanted = spread * 2;
	else if (counter_read(&tenant->hot_at) + CALM_NS < now)
		wanted = 1;
	if (min(wanted, most) != spread)
		counter_set(&tenant->spread, min(wanted, most));
}

static bool may_log(struct site *site, size_t len)
{
	uint64_t now = weft_now();

	if (site->log_debt > now + LOG_BURST_NS)
		return false;
	site->log_debt = max(site->log_debt, now) + (len + LOG_LINE_BYTES) * LOG_BYTE_NS;
	/* So that the next line to be let through is not at once the last again. */
	if (site->log_debt > now + LOG_BURST_NS) {
		site->log_debt += LOG_BURST_NS / 2;
		log_printf(LOG_LEVEL_WARN, site->tenant->name,
			   "logging too fast: dropping its lines for a second");
	}
	return true;
}

void site_log(struct site *site, const struct code *code, enum log_level level, uint64_t request_id,
	      struct weft_str text)
{
	WEFT_AUTO_BUF struct weft_buf mapped = { 0 };

	text.len = min(text.len, LOG_MAX_MESSAGE + 1);
	if (!may_log(site, text.len)) {
		counter_add(&site->counters.dropped_lines, 1);
		return;
	}
	if (code && code->has_maps) {
		code_map_places(code, text, LOG_MAX_MESSAGE + 1, &mapped);
		site->log_debt += (max(mapped.len, text.len) - text.len) * LOG_BYTE_NS;
		text = weft_buf_str(&mapped);
	}
	log_write(&(struct log_line){ level, site->tenant->name, request_id, text });
}

void site_error(struct site *site, uint64_t request_id, const char *format, ...)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };
	va_list args;

	va_start(args, format);
	weft_buf_vprintf(&text, format, args);
	va_end(args);
	site_log(site, NULL, LOG_LEVEL_ERROR, request_id, weft_buf_str(&text));
}
