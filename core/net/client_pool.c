/* The client object, and its connections while they rest between exchanges. */
#include <errno.h>
#include <stdlib.h>

#include "net/client.h"
#include "sched/expect.h"

#define DEFAULT_IDLE_TIMEOUT (30 * WEFT_SEC)
#define DEFAULT_MAX_IDLE 1024

struct weft_http_connection *weft_connection_create(struct weft_http_call *call)
{
	struct weft_http_client *client = call->client;
	struct weft_http_connection *connection;

	connection = calloc(1, sizeof(*connection) + call->origin.host.len + 1);
	if (!connection)
		return NULL;
	connection->client = client;
	connection->idle_limit = client->options.idle_timeout;
	connection->origin = call->origin;
	connection->origin.host.data = connection->host;
	memcpy(connection->host, call->origin.host.data, call->origin.host.len);
	weft_list_init(&connection->in_idle);
	weft_list_init(&connection->in_bucket);
	weft_list_add(&connection->in_client, &client->connections);
	return connection;
}

static void dial_failed(void *connection, int error, const char *cause)
{
	weft_exchange_fail(connection, error, cause);
}

int weft_connection_dial(struct weft_http_connection *connection)
{
	struct weft_http_client *client = connection->client;
	const struct weft_dial_plan plan = {
		.io = client->io,
		.dns = client->dns,
		.host = connection->host,
		.port = connection->origin.port,
		.policy = connection->call->policy,
		.timeout = client->options.connect_timeout,
		.secure = connection->origin.https,
		.background_files = client->options.background_files,
		.transport = &connection->transport,
		.addr = &connection->addr,
		.ops = &weft_exchange_ops,
		.failed = dial_failed,
		.user = connection,
	};

	return weft_dial_start(&connection->dial, &plan);
}

static void leave_pool(struct weft_http_connection *connection)
{
	if (connection->line && connection->line->idle == connection)
		connection->line->idle = NULL;
	if (weft_list_empty(&connection->in_idle))
		return;
	weft_list_del(&connection->in_idle);
	weft_list_del(&connection->in_bucket);
	connection->client->idle_count--;
}

void weft_connection_free(struct weft_http_connection *connection)
{
	weft_head_free(&connection->head);
	free(connection);
}

void weft_connection_close(struct weft_http_connection *connection)
{
	struct weft_http_client *client = connection->client;

	if (connection->call)
		connection->call->connection = NULL;
	if (connection->upload)
		weft_pipe_close(connection->upload);
	weft_dial_stop(&connection->dial);
	leave_pool(connection);
	weft_list_del(&connection->in_client);
	weft_transport_finish(&connection->transport);
	if (client->delivering == connection)
		client->delivering = NULL;
	else
		weft_connection_free(connection);
}

static struct weft_list *bucket_of(struct weft_http_client *client, const struct origin *origin)
{
	return &client->buckets[origin->hash % POOL_BUCKETS];
}

static bool can_carry(const struct weft_http_connection *connection,
		      const struct weft_http_call *call)
{
	const struct origin *have = &connection->origin, *want = &call->origin;

	return have->port == want->port && have->https == want->https &&
	       weft_str_equal(have->host, want->host) &&
	       weft_policy_allows_host(call->policy, connection->host, &connection->addr);
}

static bool is_stale(const struct weft_http_connection *connection)
{
	return weft_io_now(connection->client->io) - connection->idle_since >=
	       connection->idle_limit;
}

static struct weft_http_connection *take_from_line(const struct weft_http_call *call)
{
	struct weft_http_connection *connection = call->line->idle;

	call->line->idle = NULL;
	if (!connection || can_carry(connection, call))
		return connection;
	weft_connection_close(connection);
	return NULL;
}

struct weft_http_connection *weft_pool_take(const struct weft_http_call *call)
{
	struct weft_http_connection *connection, *next;

	if (call->line)
		return take_from_line(call);
	weft_list_for_each_safe(connection, next, bucket_of(call->client, &call->origin),
				in_bucket) {
		if (is_stale(connection)) {
			weft_connection_close(connection);
		} else if (can_carry(connection, call)) {
			leave_pool(connection);
			return connection;
		}
	}
	return NULL;
}

static struct weft_http_connection *longest_idle(struct weft_http_client *client)
{
	return weft_list_first(&client->idle, struct weft_http_connection, in_idle);
}

static void reap(struct weft_timer *timer)
{
	struct weft_http_client *client = container_of(timer, struct weft_http_client, reaper);
	struct weft_http_connection *connection, *next;
	uint64_t now = weft_now();

	weft_list_for_each_safe(connection, next, &client->idle, in_idle) {
		uint64_t expires = connection->idle_since + client->options.idle_timeout;

		if (expires > now) {
			weft_timer_start(client->io, timer, expires);
			return;
		}
		weft_connection_close(connection);
	}
}

void weft_pool_put(struct weft_http_connection *connection)
{
	struct weft_http_client *client = connection->client;

	if (connection->line) {
		if (connection->line->idle)
			weft_connection_close(connection->line->idle);
		connection->line->idle = connection;
		return;
	}
	if (client->idle_count == client->options.max_idle)
		weft_connection_close(longest_idle(client));
	client->idle_count++;
	connection->idle_since = weft_io_now(client->io);
	weft_list_add_tail(&connection->in_idle, &client->idle);
	weft_list_add(&connection->in_bucket, bucket_of(client, &connection->origin));
	if (!weft_timer_pending(&client->reaper))
		weft_timer_start(client->io, &client->reaper,
				 connection->idle_since + client->options.idle_timeout);
}

struct weft_http_client *weft_http_client_create(struct weft_io *io,
						 const struct weft_http_client_options *options)
{
	struct weft_http_client *client = calloc(1, sizeof(*client));

	if (!client)
		return NULL;
	if (options)
		client->options = *options;
	client->dns = weft_dns_create(io, client->options.dns_servers);
	if (!client->dns) {
		free(client);
		return NULL;
	}
	if (client->options.background_files)
		weft_dns_read_in_background(client->dns);
	client->io = io;
	client->thread = weft_thread_self;
	client->options.connect_timeout = client->options.connect_timeout ?: WEFT_DIAL_TIMEOUT;
	client->options.idle_timeout = client->options.idle_timeout ?: DEFAULT_IDLE_TIMEOUT;
	client->options.max_idle = client->options.max_idle ?: DEFAULT_MAX_IDLE;
	weft_timer_init(&client->reaper, reap);
	weft_list_init(&client->connections);
	weft_list_init(&client->idle);
	for (size_t i = 0; i < POOL_BUCKETS; i++)
		weft_list_init(&client->buckets[i]);
	return client;
}

struct weft_dns *weft_http_client_dns(struct weft_http_client *client)
{
	return client->dns;
}

void weft_http_client_destroy(struct weft_http_client *client)
{
	struct weft_http_connection *connection, *next;

	if (!client)
		return;
	expect_thread(client->thread);
	weft_list_for_each_safe(connection, next, &client->connections, in_client)
		weft_exchange_fail(connection, -ECANCELED, "the HTTP client has shut down");
	weft_timer_stop(client->io, &client->reaper);
	weft_dns_destroy(client->dns);
	free(client);
}
