/*
 * Sharing a thread's connections to Redis between owners.
 *
 * Each owner's calls wait in its lane. A lane takes a connection for one turn, in which it sends some
 * steps together and gets their replies, and then goes to the back of the line.
 */
#include <search.h>
#include <stdlib.h>
#include <weft/dns.h>
#include <weft/thread.h>

#include "sched/expect.h"
#include "store/redis_link.h"

#define MAX_CONNECTIONS 8
/* After a connection could not be made, none is tried for this long. */
#define PAUSE_NS (200 * WEFT_MSEC)
/* A kill may leave very many calls to drop, and each takes this much of a turn. */
#define DROP_COST KIB

static const char no_memory[] = "cannot be asked for lack of memory";

/* While it has no connection, it is in the line. */
struct lane {
	const void *owner;
	struct weft_list calls, in_line;
};

/**
 * struct redis_connection - unused while it has no @link
 * @opened: it has been ready
 * @missed: a step has found the server without the script, and is among @again
 * @lane:   whose turn it is, or NULL
 * @sent:   the calls that await a reply
 * @again:  those that have had it, and have another step
 */
struct redis_connection {
	struct redis_link *link;
	bool opened, missed;
	struct lane *lane;
	struct weft_list sent, again;
};

/**
 * struct client
 * @lanes:   a tree of those that have calls
 * @refused: calls for which no lane could be made
 * @cause:   why the last connection could not be made, at @failed_at
 */
static __thread struct client {
	struct weft_dns *dns;
	struct redis_connection *connections;
	void *lanes;
	struct weft_list line, refused;
	struct weft_defer work, at_exit;
	uint64_t failed_at;
	char *cause;
} client;

static int compare_owners(const void *a, const void *b)
{
	uintptr_t first = (uintptr_t)((const struct lane *)a)->owner;
	uintptr_t second = (uintptr_t)((const struct lane *)b)->owner;

	return (first > second) - (first < second);
}

static void plan_work(void)
{
	weft_defer(weft_thread_io(weft_thread_self), &client.work);
}

static struct redis_call *take_call(struct weft_list *calls)
{
	struct redis_call *call;

	if (weft_list_empty(calls))
		return NULL;
	call = weft_list_first(calls, struct redis_call, link);
	weft_list_del(&call->link);
	return call;
}

static void fail_calls(struct weft_list *calls, const char *cause)
{
	struct redis_call *call;
	struct weft_list failed;

	weft_list_init(&failed);
	weft_list_splice_tail(calls, &failed);
	while ((call = take_call(&failed)))
		call->ops->done(call, cause);
}

/* Lanes. */

static void requeue(struct lane *lane)
{
	if (!weft_list_empty(&lane->calls)) {
		weft_list_add_tail(&lane->in_line, &client.line);
		return;
	}
	tdelete(lane, &client.lanes, compare_owners);
	free(lane);
}

static struct lane *take_lane(void)
{
	struct lane *lane = weft_list_first(&client.line, struct lane, in_line);

	weft_list_del(&lane->in_line);
	return lane;
}

static void fail_line(const char *cause)
{
	struct weft_list calls;

	weft_list_init(&calls);
	while (!weft_list_empty(&client.line)) {
		struct lane *lane = take_lane();

		weft_list_splice_tail(&lane->calls, &calls);
		requeue(lane);
	}
	fail_calls(&calls, cause);
}

/* Turns. */

static void end_turn(struct redis_connection *connection)
{
	struct lane *lane = connection->lane;

	if (!lane)
		return;
	connection->lane = NULL;
	weft_list_splice_tail(&lane->calls, &connection->again);
	weft_list_splice_tail(&connection->again, &lane->calls);
	requeue(lane);
}

/* Return: how much of the turn it takes. */
static size_t send_step(struct redis_connection *connection, struct redis_call *call)
{
	char room[2 * KIB];
	struct redis_step step = { .bytes = WEFT_BUF_IN(room, NULL) };
	uint64_t began = weft_now();
	size_t cost = call->ops->ask(call, &step);

	cost += step.bytes.len;
	if (!step.count || step.bytes.failed) {
		call->ops->done(call, step.bytes.failed ? no_memory : NULL);
		cost += DROP_COST;
	} else {
		redis_link_send(connection->link, &step);
		weft_list_add_tail(&call->link, &connection->sent);
		call->used_ns += weft_now() - began;
	}
	weft_buf_free(&step.bytes);
	return cost;
}

/* A read may turn out to need more steps, which a later write of what it reads must not overtake. */
static bool must_wait(struct redis_connection *connection, struct redis_call *write)
{
	struct redis_call *sent;

	weft_list_for_each(sent, &connection->sent, link) {
		if (!sent->writes && !(write->ops->may_pass && write->ops->may_pass(write, sent)))
			return true;
	}
	return false;
}

static void begin_turn(struct redis_connection *connection, struct lane *lane)
{
	connection->lane = lane;
	for (size_t used = 0; used < REDIS_TURN && !weft_list_empty(&lane->calls);) {
		struct redis_call *call = weft_list_first(&lane->calls, struct redis_call, link);

		if (call->writes && must_wait(connection, call))
			break;
		used += send_step(connection, take_call(&lane->calls));
	}
	if (!weft_list_empty(&connection->sent))
		return;
	end_turn(connection);
	plan_work();
}

/* What a connection tells. */

static void on_ready(void *user)
{
	struct redis_connection *connection = user;

	connection->opened = true;
	end_turn(connection);
	plan_work();
}

static void on_replied(void *user, const redisReply *reply, const char *cause)
{
	struct redis_connection *connection = user;
	struct redis_call *call = take_call(&connection->sent);
	uint64_t began = weft_now();
	bool again = reply ? call->ops->answer(call, reply) : !cause;

	call->used_ns += weft_now() - began;
	/* Another connection has loaded the script, and the earlier steps must not follow this one. */
	if (reply && connection->missed)
		fail_calls(&connection->again, "has had its scripts flushed");
	connection->missed = !reply && (connection->missed || !cause);
	if (again)
		weft_list_add_tail(&call->link, &connection->again);
	else
		call->ops->done(call, cause);
}

static void close_connection(struct redis_connection *connection, const char *cause)
{
	redis_link_close(connection->link);
	connection->link = NULL;
	connection->opened = connection->missed = false;
	fail_calls(&connection->sent, cause);
	end_turn(connection);
}

static void on_failed(void *user, const char *cause, bool silent)
{
	struct redis_connection *connection = user;

	if (silent || !connection->opened) {
		free(client.cause);
		client.cause = strdup(cause);
		client.failed_at = weft_now();
	}
	close_connection(connection, cause);
	plan_work();
	if (!silent)
		return;
	/* Each turn and each idle connection would otherwise take as long again to find that out. */
	for (int i = 0; i < MAX_CONNECTIONS; i++) {
		if (client.connections[i].opened && !client.connections[i].lane)
			close_connection(&client.connections[i], NULL);
	}
	fail_line(cause);
}

static const struct redis_link_ops link_ops = { on_ready, on_replied, on_failed };

/* The thread's work. */

static bool set_up(void)
{
	if (!client.dns && (client.dns = weft_dns_create(weft_thread_io(weft_thread_self), NULL)))
		weft_dns_read_in_background(client.dns);
	if (!client.connections)
		client.connections = calloc(MAX_CONNECTIONS, sizeof(*client.connections));
	return client.dns && client.connections;
}

static bool open_connection(struct redis_connection *connection)
{
	weft_list_init(&connection->sent);
	weft_list_init(&connection->again);
	connection->link = redis_link_open(client.dns, &link_ops, connection);
	return connection->link;
}

static void do_work(struct weft_defer *defer)
{
	struct redis_connection *unused = NULL;
	bool opening = false, working = false, spare = false, paused;

	fail_calls(&client.refused, no_memory);
	if (!set_up()) {
		fail_line(no_memory);
		return;
	}
	for (int i = 0; i < MAX_CONNECTIONS; i++) {
		struct redis_connection *connection = &client.connections[i];

		if (connection->opened && !connection->lane && !weft_list_empty(&client.line))
			begin_turn(connection, take_lane());
		unused = connection->link ? unused : unused ?: connection;
		opening |= connection->link && !connection->opened;
		working |= connection->opened;
		spare |= connection->opened && !connection->lane;
	}
	if (weft_list_empty(&client.line) || opening || spare || !unused)
		return;
	paused = client.failed_at && weft_now() < client.failed_at + PAUSE_NS;
	if ((paused || !open_connection(unused)) && !working)
		fail_line(paused && client.cause ? client.cause : no_memory);
}

static void shut_down(struct weft_defer *defer)
{
	static const char cause[] = "is no longer asked, as weft is stopping";

	for (int i = 0; client.connections && i < MAX_CONNECTIONS; i++) {
		if (client.connections[i].link)
			close_connection(&client.connections[i], cause);
	}
	fail_line(cause);
	fail_calls(&client.refused, cause);
	weft_defer_cancel(&client.work);
	if (client.dns)
		weft_dns_destroy(client.dns);
	free(client.connections);
	free(client.cause);
	client = (struct client){ 0 };
}

static struct lane *lane_of(const void *owner)
{
	struct lane **found =
		tfind(&(struct lane){ .owner = owner }, &client.lanes, compare_owners);
	struct lane *lane = found ? *found : malloc(sizeof(*lane));

	if (found || !lane)
		return lane;
	lane->owner = owner;
	if (!tsearch(lane, &client.lanes, compare_owners)) {
		free(lane);
		return NULL;
	}
	weft_list_init(&lane->calls);
	weft_list_add_tail(&lane->in_line, &client.line);
	return lane;
}

void redis_submit(struct redis_call *call)
{
	struct lane *lane;

	expect_runtime_thread();
	if (!client.work.run) {
		weft_list_init(&client.line);
		weft_list_init(&client.refused);
		weft_defer_init(&client.work, do_work);
		weft_defer_init(&client.at_exit, shut_down);
		weft_thread_at_exit(&client.at_exit);
	}
	lane = lane_of(call->owner);
	weft_list_add_tail(&call->link, lane ? &lane->calls : &client.refused);
	plan_work();
}

/* The check at start-up. The connection logs whatever is wrong. */

static size_t ask_nothing(struct redis_call *call, struct redis_step *step)
{
	redis_add(step, WEFT_STR("check"));
	redis_add(step, WEFT_STR(""));
	return 0;
}

static bool ignore_answer(struct redis_call *call, const redisReply *reply)
{
	return false;
}

static void ignore_end(struct redis_call *call, const char *cause)
{
}

void redis_check(void)
{
	static const struct redis_call_ops ops = { ask_nothing, ignore_answer, .done = ignore_end };
	static struct redis_call call = { &ops, .owner = &call };

	redis_submit(&call);
}
