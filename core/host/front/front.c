/* A serving thread's HTTP server: choosing the thread for each request, and for each connection. */
#include "host/front/front.h"

#include <errno.h>

#include "host/front/http_caller.h"
#include "host/run/asset_hit.h"
#include "web/fetch/request.h"

/* The tenant that a balancer took a request to be for. No Connection header can have it dropped. */
#define TENANT_HEADER "X-Forwarded-Tenant"

__thread struct front *front_self;

/* Routes. */

struct routes *front_routes(struct front *front)
{
	expect_thread(front->thread);
	if (unlikely(front->routes != slot_peek(&front->set->routes))) {
		ref_put(front->routes);
		front->routes = slot_acquire(&front->shard->reader, (void *)&front->set->routes);
	}
	return front->routes;
}

int front_publish(struct front_set *set, struct roster *roster, const struct config *config,
		  ck_epoch_t *epoch)
{
	struct routes *routes =
		routes_new(roster, config, set->routes ? set->routes->generation + 1 : 0);

	if (!routes)
		return -ENOMEM;
	routes = slot_replace(&set->routes, routes);
	slot_wait_for_readers(epoch);
	ref_put(routes);
	return 0;
}

static void take_refresh(struct weft_message *message)
{
	struct front *front = container_of(message, struct front, refresh);

	(void)__atomic_exchange_n(&front->refresh_posted, false, __ATOMIC_ACQ_REL);
	front_routes(front);
}

void front_refresh(struct front *front)
{
	if (__atomic_exchange_n(&front->refresh_posted, true, __ATOMIC_ACQ_REL))
		return;
	front->refresh.deliver = take_refresh;
	weft_thread_post(front->thread, &front->refresh);
}

/* Connections that follow their tenant. */

static void take_connection(struct weft_message *message)
{
	struct front_connection *connection =
		container_of(message, struct front_connection, arrival);

	weft_http_server_attach(front_self->server, connection->detached);
}

/* A server that drains detaches nothing, so this is never called once the front is leaving. */
static void on_detached(void *user, struct weft_server_connection *detached, void *destination)
{
	struct front_connection *connection = weft_server_connection_user(detached);
	struct front *front = user, *target = destination;

	counter_add(&front->counters.handed_over, 1);
	connection->detached = detached;
	connection->arrival.deliver = take_connection;
	weft_thread_post_batched(target->thread, &connection->arrival);
}

static void follow(struct front *front, struct weft_exchange *exchange, struct tenant *tenant)
{
	struct front_connection *connection = exchange->connection;
	int index = affinity_note(&connection->affinity, tenant, tenant_placement(tenant),
				  front->set->count);

	if (unlikely(index != AFFINITY_STAY && (unsigned int)index != front->index))
		weft_exchange_hand_over(exchange, &front->set->fronts[index]);
}

/* Requests. */

static struct tenant *find_tenant(struct front *front, struct http_caller *http)
{
	struct routes *routes = front_routes(front);
	const struct weft_exchange *exchange = http_exchange(http);
	struct tenant *tenant = routes->only ?: routes_find(routes, exchange->host);

	if (likely(tenant &&
		   (!exchange->route.len || routes->only ||
		    weft_str_iequal(exchange->route, weft_str_of(tenant->deployment.name)))))
		return tenant;
	counter_add(&front->counters.unrouted, 1);
	/* The balancer chose this node for another tenant, so this one's data may be elsewhere. */
	if (tenant)
		http_caller_misdirected(http);
	else
		http_caller_refuse(http, OUTCOME_NO_TENANT);
	return NULL;
}

static void dispatch(struct front *front, struct http_caller *http, struct tenant *tenant)
{
	struct placement placement = tenant_placement(tenant);
	unsigned int threads = front->set->count, index;

	if (likely(placement_has(placement, front->index, threads))) {
		seat_submit(front->shard, tenant, &http->caller);
		return;
	}
	index = affinity_share(http->ticket, placement, threads);
	forward_request(front, &front->set->fronts[index], tenant, http);
}

void front_route_again(struct front *front, struct http_caller *http)
{
	struct tenant *tenant = find_tenant(front, http);

	if (tenant)
		dispatch(front, http, tenant);
}

static void on_request(void *user, struct weft_exchange *exchange)
{
	const struct front_connection *connection = exchange->connection;
	struct front *front = user;
	struct http_caller *http = http_caller_init(exchange, weft_io_now(front->shard->io));
	struct tenant *tenant = find_tenant(front, http);

	if (unlikely(!tenant))
		return;
	/* Any thread has the assets, so they give a connection no reason to move. */
	if (unlikely(counter_read(&tenant->deployment.has_assets)) &&
	    asset_hit_latest(front->shard, tenant, &http->caller)) {
		http->caller.ops->release(&http->caller);
		return;
	}
	if (front->set->count > 1) {
		http->ticket = connection->affinity.ticket;
		follow(front, exchange, tenant);
	}
	dispatch(front, http, tenant);
}

static void on_done(void *user, struct weft_exchange *exchange, int error)
{
	struct http_caller *http = (struct http_caller *)exchange->user;

	if (http->forwarded)
		forward_done(http, error);
	else
		caller_done(&http->caller, error);
}

static void on_drained(void *user)
{
	front_progressed(user);
}

static const struct weft_http_server_ops server_ops = {
	.request = on_request,
	.done = on_done,
	.drained = on_drained,
	.detached = on_detached,
};

bool front_has_clients(const struct front *front)
{
	return front->forwards || weft_http_server_connections(front->server);
}

int front_start(const struct front_set *set, struct shard *shard)
{
	struct front *front = front_self = &set->fronts[shard->index];
	struct weft_http_server_options options = {
		.user_size = sizeof(struct http_caller),
		.connection_size = sizeof(struct front_connection),
		.header_timeout = set->server->header_timeout_ms * WEFT_MSEC,
		.idle_timeout = set->server->idle_timeout_ms * WEFT_MSEC,
		.tls = set->tls,
		.client_header = WEFT_STR(WEB_CLIENT_HEADER),
		.route_header = WEFT_STR(TENANT_HEADER),
	};

	options.proxies = settings_proxies(set->server, &options.proxy_count);
	front->thread = shard->thread;
	front->set = set;
	front->index = shard->index;
	front->shard = shard;
	front->server = weft_http_server_create(shard->io, &options, &server_ops, front);
	return front->server ? 0 : -ENOMEM;
}

void front_stop(struct front *front)
{
	expect_scheduler_stack(front->thread);
	if (front->listener)
		weft_listener_close(front->listener);
	weft_http_server_destroy(front->server);
	ref_put(front->routes);
}
