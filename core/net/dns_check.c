/*
 * Checks whether the system's files have changed, on the resolver's thread or on a background one.
 *
 * A change holds from the next lookup, so a query waits for a check that begins after it came. One
 * check runs at a time, and serves all the queries that came while the one before it ran.
 */
#include <errno.h>
#include <stdlib.h>
#include <weft/thread.h>

#include "net/resolver.h"
#include "sched/expect.h"

/**
 * struct dns_check - it outlasts a resolver that is destroyed while it is @under_way
 * @dns:     NULL once that has happened
 * @next:    queries that wait for the next check, which @begin starts; @wanted if there is to be one
 * @current: those that wait for the one under way
 *
 * The last group of fields is the background thread's while it is @under_way:
 * @stale:   the resolver's configuration is not that of the texts in @files
 * @channel: if there is a new @config, the channel that goes with it
 * @error:   why there is none, though one is needed
 */
struct dns_check {
	struct weft_dns *dns;
	struct weft_work work;
	struct weft_defer begin;
	struct weft_list next, current;
	bool in_background, under_way, wanted;

	struct weft_io *io;
	char *servers;
	struct dns_files files;
	bool stale;
	struct dns_config config;
	struct dns_channel *channel;
	int error;
};

static void read_files(struct weft_work *work)
{
	struct dns_check *check = container_of(work, struct dns_check, work);
	bool changed = false;
	int error = weft_dns_files_refresh(&check->files, &changed);

	/* While a file cannot be read, what it last said will do, but the defaults will not. */
	check->error = check->stale ? error : 0;
	check->stale |= changed;
	if (!check->stale || check->error)
		return;
	check->error = weft_dns_config_parse(&check->config, check->files.texts, check->servers);
	if (check->error)
		return;
	check->channel = weft_dns_channel_open(check->io, &check->config);
	if (check->channel)
		return;
	weft_dns_config_free(&check->config);
	check->error = -ENOMEM;
}

/* After a failure the resolver gets the empty configuration, as its old texts are about to go. */
static int apply(struct dns_check *check)
{
	if (!check->stale)
		return 0;
	weft_dns_start_over(check->dns, &check->config, check->channel);
	weft_dns_files_free_replaced(&check->files);
	check->stale = !check->channel;
	check->config = (struct dns_config){ 0 };
	check->channel = NULL;
	return check->error;
}

static void submit_current(struct dns_check *check, int check_error)
{
	while (!weft_list_empty(&check->current)) {
		struct weft_dns_query *query =
			weft_list_first(&check->current, struct weft_dns_query, link);
		int error;

		weft_list_del(&query->link);
		error = check_error ?: weft_dns_submit(check->dns, query, NULL);
		if (error)
			query->done(query, NULL, error, strerror(-error));
	}
}

static void files_read(struct weft_work *work)
{
	struct dns_check *check = container_of(work, struct dns_check, work);

	check->under_way = false;
	if (!check->dns) {
		weft_dns_check_free(check);
		return;
	}
	submit_current(check, apply(check));
	if (check->wanted)
		weft_defer(check->io, &check->begin);
}

static void begin(struct weft_defer *defer)
{
	struct dns_check *check = container_of(defer, struct dns_check, begin);

	check->wanted = false;
	check->under_way = true;
	weft_list_splice_tail(&check->next, &check->current);
	if (!weft_work_submit(&check->work))
		return;
	/* The system has no thread to spare, and a pause does less harm than failing every lookup. */
	read_files(&check->work);
	files_read(&check->work);
}

int weft_dns_prepare(struct weft_dns *dns)
{
	expect_thread(dns->thread);
	if (dns->check->under_way)
		return -EBUSY;
	read_files(&dns->check->work);
	return apply(dns->check);
}

int weft_dns_check_files(struct dns_check *check, struct weft_dns_query *query)
{
	int error;

	if (!check->in_background) {
		error = weft_dns_prepare(check->dns);
		return error || !query ? error : weft_dns_submit(check->dns, query, NULL);
	}
	if (query)
		weft_list_add_tail(&query->link, &check->next);
	check->wanted = true;
	if (!check->under_way)
		weft_defer(check->io, &check->begin);
	return 0;
}

void weft_dns_read_in_background(struct weft_dns *dns)
{
	expect_runtime_thread();
	expect_thread(dns->thread);
	dns->check->in_background = true;
}

struct dns_check *weft_dns_check_new(struct weft_dns *dns, const char *servers)
{
	/* All resolvers have one owner, so that many event loops share a few background threads. */
	static const char owner;
	struct dns_check *check = calloc(1, sizeof(*check));

	if (!check)
		return NULL;
	/* The caller's need only last as long as the resolver. */
	check->servers = servers ? strdup(servers) : NULL;
	if (servers && !check->servers) {
		free(check);
		return NULL;
	}
	check->dns = dns;
	check->io = dns->io;
	check->stale = true;
	check->work = (struct weft_work){ read_files, files_read, .owner = &owner };
	weft_defer_init(&check->begin, begin);
	weft_list_init(&check->next);
	weft_list_init(&check->current);
	return check;
}

void weft_dns_check_free(struct dns_check *check)
{
	check->dns = NULL;
	weft_defer_cancel(&check->begin);
	if (check->under_way && !weft_work_cancel(&check->work))
		return;
	if (check->channel)
		weft_dns_channel_close(check->channel);
	weft_dns_config_free(&check->config);
	weft_dns_files_free(&check->files);
	free(check->servers);
	free(check);
}
