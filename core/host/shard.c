/* A serving thread: its connections, and the first step of each request. */
#include "host/shard.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <weft/http_server.h>

#include "host/request.h"
#include "host/site.h"
#include "web/fetch/request.h"

__thread struct shard *shard_self;

static int exchange_respond(struct client *client, const struct weft_http_response *response)
{
	return weft_exchange_respond(weft_exchange_of(client), response);
}

static void exchange_release(struct client *client)
{
	weft_exchange_release(weft_exchange_of(client));
}

static void exchange_abort(struct client *client)
{
	weft_exchange_abort(weft_exchange_of(client));
}

static const struct client_ops exchange_ops = {
	.respond = exchange_respond,
	.release = exchange_release,
	.abort = exchange_abort,
};

struct routes *shard_routes(struct shard *shard)
{
	if (unlikely(shard->routes != shared_peek(&shard->host->routes))) {
		shared_put(shard->routes);
		shard->routes = shared_acquire(&shard->reader, &shard->host->routes);
	}
	return shard->routes;
}

static void dispatch(struct shard *shard, struct tenant *tenant, struct client *client)
{
	unsigned int threads = shard->host->threads, spread = counter_read(&tenant->spread);
	unsigned int offset = shard->index - tenant->home;

	if (shard->index < tenant->home)
		offset += threads;
	if (likely(offset < spread))
		site_submit(shard, tenant, client);
	else
		forward_request(shard,
				&shard->host->shards[(tenant->home + offset % spread) % threads],
				tenant, client);
}

static void on_request(void *user, struct weft_exchange *exchange)
{
	struct client *client = (struct client *)exchange->user;
	struct shard *shard = user;
	struct routes *routes = shard_routes(shard);
	struct tenant *tenant = routes->only ?: routes_find(routes, exchange->host);

	*client = (struct client){
		.ops = &exchange_ops,
		.http = &exchange->request,
		.host = likely(exchange->host.len) ? exchange->host : WEFT_STR("localhost"),
		.secure = exchange->secure,
		.arrived = weft_io_now(shard->io),
	};
	if (likely(tenant)) {
		dispatch(shard, tenant, client);
	} else {
		counter_add(&shard->counters.unrouted, 1);
		client_refuse(client, 404);
	}
}

static void on_done(void *user, struct weft_exchange *exchange, int error)
{
	struct client *client = (struct client *)exchange->user;

	client->done(client->user, error);
}

static void on_drained(void *user)
{
	shard_check_order(user);
}

static const struct weft_http_server_ops server_ops = {
	.request = on_request,
	.done = on_done,
	.drained = on_drained,
};

static void adopt(struct shard *shard, int fd)
{
	counter_add(&shard->counters.accepted, 1);
	weft_http_server_adopt(shard->server, fd);
}

struct handover {
	struct weft_message message;
	int fd;
};

static void take_over(struct weft_message *message)
{
	struct handover *handover = container_of(message, struct handover, message);

	/* Once it has said that it has no client, nothing would wait for this one. */
	if (shard_self->connections_closed)
		close(handover->fd);
	else
		adopt(shard_self, handover->fd);
	free(handover);
}

/* The kernel favours one of the threads that accept, so they deal connections out in turn. */
static void on_accepted(void *user, int fd)
{
	struct shard *shard = user;
	struct host *host = shard->host;
	unsigned int turn = __atomic_fetch_add(&host->next_shard, 1, __ATOMIC_RELAXED);
	struct shard *target = &host->shards[turn % host->threads];
	struct handover *handover = target == shard ? NULL : malloc(sizeof(*handover));

	if (!handover) {
		adopt(shard, fd);
		return;
	}
	*handover = (struct handover){ .message.deliver = take_over, .fd = fd };
	weft_thread_post(target->thread, &handover->message);
}

static void deliver_answer(struct weft_message *message)
{
	control_shard_ready(container_of(message, struct shard, answer)->host);
}

static void answer(struct shard *shard)
{
	shard->owes_answer = false;
	shard->answer.deliver = deliver_answer;
	weft_thread_post(shard->host->control, &shard->answer);
}

void shard_check_order(struct shard *shard)
{
	if (!shard->owes_answer)
		return;
	if (shard->order == SHARD_CLOSE) {
		if (shard->forwards || weft_http_server_connections(shard->server))
			return;
		shard->connections_closed = true;
	}
	if (shard->order != SHARD_SETTLE || !shard->work)
		answer(shard);
}

static void stop_accepting(struct shard *shard)
{
	if (shard->listener)
		weft_listener_close(shard->listener);
	shard->listener = NULL;
}

/* Closing the socket resets the connections that wait in its backlog, so those are served too. */
static void take_backlog(struct shard *shard)
{
	int listen_fd = shard->host->listen_fd, fd;

	while ((fd = accept4(listen_fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0)
		adopt(shard, fd);
	shutdown(listen_fd, SHUT_RDWR);
}

static void obey(struct weft_message *message)
{
	struct shard *shard = container_of(message, struct shard, ordered);

	if (shard->order == SHARD_ACCEPT) {
		shard->listener =
			weft_listener_open(shard->io, shard->host->listen_fd, on_accepted, shard);
		if (!shard->listener)
			log_printf(LOG_LEVEL_ERROR, NULL, "thread %u cannot accept: %m",
				   shard->index);
	} else if (shard->order == SHARD_CLOSE) {
		stop_accepting(shard);
		take_backlog(shard);
		weft_http_server_drain(shard->server);
	}
	shard->owes_answer = true;
	shard_check_order(shard);
}

void shard_order(struct shard *shard, enum shard_order order)
{
	shard->order = order;
	shard->ordered.deliver = obey;
	weft_thread_post(shard->thread, &shard->ordered);
}

static void take_nudge(struct weft_message *message)
{
	struct shard *shard = container_of(message, struct shard, nudge);
	unsigned int reasons = __atomic_exchange_n(&shard->nudged, 0, __ATOMIC_ACQ_REL);

	shard_routes(shard);
	residency_prune(shard, reasons & NUDGE_REMOVED);
}

void shard_nudge(struct shard *shard, enum shard_nudge reason)
{
	if (__atomic_fetch_or(&shard->nudged, reason, __ATOMIC_ACQ_REL))
		return;
	shard->nudge.deliver = take_nudge;
	weft_thread_post(shard->thread, &shard->nudge);
}

int shard_enter(struct weft_thread *thread, void *user)
{
	struct host *host = user;
	struct shard *shard = &host->shards[weft_thread_index(thread)];
	struct weft_http_server_options options = {
		.user_size = sizeof(struct client),
		.header_timeout = host->server->header_timeout_ms * WEFT_MSEC,
		.idle_timeout = host->server->idle_timeout_ms * WEFT_MSEC,
		.tls = host->tls,
		.client_header = WEFT_STR(WEB_CLIENT_HEADER),
	};

	options.proxies = settings_proxies(host->server, &options.proxy_count);
	shard_self = shard;
	shard->host = host;
	shard->thread = thread;
	shard->io = weft_thread_io(thread);
	shard->index = weft_thread_index(thread);
	shard->last_request_id = host->first_request_id + shard->index;
	residency_init(shard);
	ck_epoch_register(&host->epoch, &shard->reader, NULL);
	shard->server = weft_http_server_create(shard->io, &options, &server_ops, shard);
	if (!shard->server)
		return -ENOMEM;
	answer(shard);
	return 0;
}

void shard_leave(struct weft_thread *thread, void *user)
{
	struct shard *shard = shard_self;

	stop_accepting(shard);
	weft_http_server_destroy(shard->server);
	weft_timer_stop(shard->io, &shard->sweep);
	request_free_spares(shard);
	shared_put(shard->routes);
}
