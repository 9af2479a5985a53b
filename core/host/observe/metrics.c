/* Every thread's counters, summed, in Prometheus's text format. */
#include <inttypes.h>
#include <stdlib.h>

#include "host/observe/admin.h"
#include "host/observe/log_writer.h"
#include "host/run/cron_clock.h"
#include "host/run/sockets.h"

#define COUNTERS (sizeof(struct seat_counters) / sizeof(uint64_t))

/* A tenant that has been asked for. @name is escaped. */
struct row {
	char name[2 * MAX_TENANT_NAME + 1];
	uint64_t spread;
	struct seat_counters sum;
	struct weft_ws_counters sockets;
	bool has_sockets;
};

struct thread_row {
	struct shard_counters shard;
	struct front_counters front;
	uint64_t messages;
};

/* Entries with no @help go on with the family above them, under another @label. */
struct metric {
	const char *name, *type, *help, *label;
	size_t offset;
	bool in_seconds;
};

#define SUM(field) .offset = offsetof(struct row, sum.field)
#define SOCKETS(field) .offset = offsetof(struct row, sockets.field)
#define THREAD(field) .offset = offsetof(struct thread_row, field)

static const struct metric tenant_metrics[] = {
	{ "requests_total", "counter", "Responses, by the class of their status.", "code=\"2xx\"",
	  SUM(responses[0]) },
	{ "requests_total", .label = "code=\"3xx\"", SUM(responses[1]) },
	{ "requests_total", .label = "code=\"4xx\"", SUM(responses[2]) },
	{ "requests_total", .label = "code=\"5xx\"", SUM(responses[3]) },
	{ "cpu_seconds_total", "counter", "CPU time used by script, background work and compiling.",
	  SUM(cpu_ns), .in_seconds = true },
	{ "memory_bytes", "gauge", "What the tenant's instances own.", SUM(memory) },
	{ "cold_starts_total", "counter", "Instances started.", SUM(cold_starts) },
	{ "kills_total", "counter", "Instances killed, by the limit that they went over.",
	  "limit=\"cpu\"", SUM(cpu_kills) },
	{ "kills_total", .label = "limit=\"memory\"", SUM(memory_kills) },
	{ "kills_total", .label = "limit=\"wall\"", SUM(wall_kills) },
	{ "kills_total", .label = "limit=\"budget\"", SUM(budget_kills) },
	{ "evictions_total", "counter", "Idle instances ended to keep to the memory budget.",
	  SUM(evictions) },
	{ "overloads_total", "counter", "Requests refused, or responses cut, for overload.",
	  SUM(shed) },
	{ "deploys_total", "counter", "New versions, by whether they loaded.", "result=\"ok\"",
	  SUM(deploys) },
	{ "deploys_total", .label = "result=\"failed\"", SUM(failed_deploys) },
	{ "log_lines_suppressed_total", "counter", "Log lines over the tenant's rate.",
	  SUM(dropped_lines) },
	{ "spread", "gauge", "Threads that the tenant runs on.",
	  .offset = offsetof(struct row, spread) },
};

/* Most tenants never grow hot, so these are only of those that have had something to compile. */
static const struct metric native_metrics[] = {
	{ "jit_compilations_total", "counter", "Compilations to native code, by what was compiled.",
	  "kind=\"function\"", SUM(native.functions) },
	{ "jit_compilations_total", .label = "kind=\"pattern\"", SUM(native.patterns) },
	{ "jit_refusals_total", "counter", "Compilations whose code there was no room for.",
	  SUM(native.refusals) },
	{ "jit_code_bytes", "gauge", "The part of the tenant's memory that holds native code.",
	  SUM(code_bytes) },
};

#define USAGE(field) .offset = offsetof(struct vault_usage, field)

static const char *const store_names[STORE_KINDS] = { "kv", "d1", "r2", "objects" };

/* Only of the tenants that have used their data since the start. */
static const struct metric storage_metrics[] = {
	{ "storage_bytes", "gauge", "The tenant's data in the data folder.", USAGE(bytes) },
	{ "storage_quota_bytes", "gauge", "The most that it may have there.", USAGE(quota) },
	{ "storage_memory_bytes", "gauge", "What its databases and queries hold.", USAGE(memory) },
	{ "storage_open_databases", "gauge", "Its databases that are open.",
	  USAGE(open_databases) },
	{ "storage_syncs_total", "counter", "Syncs of their logs, each for a group of commits.",
	  USAGE(syncs) },
	{ "storage_operations_total", "counter", "Trips to a store, by whether they wrote.",
	  USAGE(reads) },
	{ "storage_failures_total", "counter", "Those of them that failed.", USAGE(failures) },
};

/* These are only of the tenants that have used a WebSocket. */
static const struct metric socket_metrics[] = {
	{ "websockets_open", "gauge", "WebSocket connections that are open.", SOCKETS(open) },
	{ "websockets_total", "counter", "WebSocket connections, by the tenant's role in them.",
	  "role=\"server\"", SOCKETS(accepted) },
	{ "websockets_total", .label = "role=\"client\"", SOCKETS(dialled) },
	{ "websockets_overflowed_total", "counter",
	  "WebSockets closed for all that waited in them.", SOCKETS(shed) },
	{ "websocket_messages_total", "counter", "Messages on those connections.",
	  "direction=\"in\"", SOCKETS(received) },
	{ "websocket_messages_total", .label = "direction=\"out\"", SOCKETS(sent) },
	{ "websocket_bytes_total", "counter", "The bytes in those messages.", "direction=\"in\"",
	  SOCKETS(received_bytes) },
	{ "websocket_bytes_total", .label = "direction=\"out\"", SOCKETS(sent_bytes) },
};

static const struct metric thread_metrics[] = {
	{ "thread_connections_total", "counter", "Connections taken.", THREAD(front.accepted) },
	{ "thread_forwarded_total", "counter", "Requests passed to another thread.",
	  THREAD(front.forwarded) },
	{ "thread_handovers_total", "counter", "Connections handed to another thread.",
	  THREAD(front.handed_over) },
	{ "thread_messages_total", "counter", "Messages posted to other threads.",
	  THREAD(messages) },
	{ "thread_load_seconds_total", "counter", "About how much of its time tenants have taken.",
	  THREAD(shard.load_ns), .in_seconds = true },
	{ "thread_unrouted_total", "counter", "Requests for no tenant.", THREAD(front.unrouted) },
	{ "thread_instances", "gauge", "Instances in memory.", THREAD(shard.instances) },
	{ "thread_frozen_instances", "gauge", "Those of them that are frozen.",
	  THREAD(shard.frozen) },
	{ "thread_memory_bytes", "gauge", "What they own.", THREAD(shard.memory) },
};

/* A single file or project may have any name. */
static void escape_name(const char *name, char *out)
{
	for (const char *end = name + strnlen(name, MAX_TENANT_NAME); name < end; name++) {
		if (*name == '"' || *name == '\\')
			*out++ = '\\';
		*out++ = *name >= ' ' && *name <= '~' ? *name : '_';
	}
	*out = '\0';
}

static void add_sockets(struct row *row, const struct seat *seat)
{
	const struct seat_sockets *sockets = __atomic_load_n(&seat->sockets, __ATOMIC_ACQUIRE);

	for (size_t i = 0; sockets && i < sizeof(row->sockets) / sizeof(uint64_t); i++)
		((uint64_t *)&row->sockets)[i] +=
			counter_read((const uint64_t *)&sockets->account.counters + i);
	row->has_sockets |= !!sockets;
}

static void add_row(const struct tenant *tenant, struct weft_buf *rows)
{
	uint64_t sum[COUNTERS] = { 0 };
	struct row row = { .spread = tenant_placement(tenant).spread };
	bool used = false;

	for (unsigned int i = 0; i < tenant->threads; i++) {
		const struct seat *seat = tenant_seat(tenant, i);

		for (size_t j = 0; seat && j < COUNTERS; j++)
			sum[j] += counter_read((const uint64_t *)&seat->counters + j);
		if (seat)
			add_sockets(&row, seat);
		used |= !!seat;
	}
	if (!used)
		return;
	memcpy(&row.sum, sum, sizeof(row.sum));
	escape_name(tenant->deployment.name, row.name);
	weft_buf_add(rows, &row, sizeof(row));
}

static void write_family(const struct metric *metric, struct weft_buf *out)
{
	if (metric->help)
		weft_buf_printf(out, "# HELP weft_%s %s\n# TYPE weft_%s %s\n", metric->name,
				metric->help, metric->name, metric->type);
}

static void write_value(uint64_t value, bool in_seconds, struct weft_buf *out)
{
	if (in_seconds)
		weft_buf_printf(out, " %" PRIu64 ".%09" PRIu64 "\n", value / WEFT_SEC,
				value % WEFT_SEC);
	else
		weft_buf_printf(out, " %" PRIu64 "\n", value);
}

static uint64_t field_of(const void *object, const struct metric *metric)
{
	return *(const uint64_t *)((const char *)object + metric->offset);
}

static void write_histogram(const struct row *row, struct weft_buf *out)
{
	uint64_t count = 0, bound = LATENCY_UNIT_NS;

	for (int i = 0; i < LATENCY_BUCKETS; i++, bound *= 4) {
		char le[16] = "+Inf";

		if (i < LATENCY_BUCKETS - 1)
			snprintf(le, sizeof(le), "%g", (double)bound / WEFT_SEC);
		count += row->sum.latencies[i];
		weft_buf_printf(out,
				"weft_request_duration_seconds_bucket{tenant=\"%s\",le=\"%s\"}",
				row->name, le);
		write_value(count, false, out);
	}
	weft_buf_printf(out, "weft_request_duration_seconds_sum{tenant=\"%s\"}", row->name);
	write_value(row->sum.latency_ns, true, out);
	weft_buf_printf(out, "weft_request_duration_seconds_count{tenant=\"%s\"}", row->name);
	write_value(count, false, out);
}

/* Most tenants meet few of the outcomes, so each has its series only from its first time. */
static void write_outcomes(const struct row *row, struct weft_buf *out)
{
	for (enum outcome outcome = OUTCOME_OK; outcome < OUTCOMES; outcome++) {
		if (!row->sum.outcomes[outcome])
			continue;
		weft_buf_printf(out, "weft_invocations_total{tenant=\"%s\",outcome=\"%s\"}",
				row->name, outcome_name(outcome));
		write_value(row->sum.outcomes[outcome], false, out);
	}
}

static void write_sample(const struct metric *metric, const struct row *row, struct weft_buf *out)
{
	weft_buf_printf(out, "weft_%s{tenant=\"%s\"%s%s}", metric->name, row->name,
			metric->label ? "," : "", metric->label ?: "");
	write_value(field_of(row, metric), metric->in_seconds, out);
}

static void write_exits(const struct row *row, struct weft_buf *out)
{
	for (int reason = 0; reason < JS_EXIT_COUNT; reason++) {
		if (!row->sum.native.exits[reason])
			continue;
		weft_buf_printf(out, "weft_jit_exits_total{tenant=\"%s\",reason=\"%s\"}", row->name,
				js_exit_names[reason]);
		write_value(row->sum.native.exits[reason], false, out);
	}
}

static void write_native_code(const struct row *rows, size_t count, struct weft_buf *out)
{
	for (size_t m = 0; m < ARRAY_SIZE(native_metrics); m++) {
		write_family(&native_metrics[m], out);
		for (size_t i = 0; i < count; i++) {
			const JSNativeCounts *native = &rows[i].sum.native;

			if (native->functions || native->patterns || native->refusals)
				write_sample(&native_metrics[m], &rows[i], out);
		}
	}
	write_family(&(struct metric){ "jit_exits_total", "counter",
				       .help = "Returns from native code to the interpreter." },
		     out);
	for (size_t i = 0; i < count; i++)
		write_exits(&rows[i], out);
}

static void write_sockets(const struct row *rows, size_t count, struct weft_buf *out)
{
	for (size_t m = 0; m < ARRAY_SIZE(socket_metrics); m++) {
		write_family(&socket_metrics[m], out);
		for (size_t i = 0; i < count; i++) {
			if (rows[i].has_sockets)
				write_sample(&socket_metrics[m], &rows[i], out);
		}
	}
}

static void write_tenants(const struct row *rows, size_t count, struct weft_buf *out)
{
	for (size_t m = 0; m < ARRAY_SIZE(tenant_metrics); m++) {
		write_family(&tenant_metrics[m], out);
		for (size_t i = 0; i < count; i++)
			write_sample(&tenant_metrics[m], &rows[i], out);
	}
	write_native_code(rows, count, out);
	write_sockets(rows, count, out);
	write_family(&(struct metric){ "invocations_total", "counter",
				       .help = "Calls into the tenant, by their outcome." },
		     out);
	for (size_t i = 0; i < count; i++)
		write_outcomes(&rows[i], out);
	write_family(&(struct metric){ "request_duration_seconds", "histogram",
				       .help = "From a request's head to its response's." },
		     out);
	for (size_t i = 0; i < count; i++)
		write_histogram(&rows[i], out);
}

static void write_operations(const struct vault_usage *usage, const char *name,
			     struct weft_buf *out)
{
	for (int i = 0; i < STORE_KINDS; i++) {
		for (int writes = 0; writes < 2 && usage->reads[i] + usage->writes[i]; writes++) {
			weft_buf_printf(out,
					"weft_storage_operations_total{tenant=\"%s\",store=\"%s\","
					"kind=\"%s\"}",
					name, store_names[i], writes ? "write" : "read");
			write_value(writes ? usage->writes[i] : usage->reads[i], false, out);
		}
	}
}

static void write_failures(const struct vault_usage *usage, const char *name, struct weft_buf *out)
{
	for (int i = 0; i < STORE_KINDS; i++) {
		if (!(usage->reads[i] + usage->writes[i]))
			continue;
		weft_buf_printf(out, "weft_storage_failures_total{tenant=\"%s\",store=\"%s\"}",
				name, store_names[i]);
		write_value(usage->failures[i], false, out);
	}
}

static void write_storage(struct weft_buf *out)
{
	WEFT_AUTO_BUF struct weft_buf list = { 0 };
	const struct vault_usage *usages;
	char name[2 * MAX_TENANT_NAME + 1];

	vault_list_usage(&list);
	usages = (const struct vault_usage *)list.data;
	for (const struct metric *metric = storage_metrics;
	     metric < storage_metrics + ARRAY_SIZE(storage_metrics); metric++) {
		write_family(metric, out);
		for (size_t i = 0; i < list.len / sizeof(*usages); i++) {
			escape_name(usages[i].name, name);
			if (metric->offset == offsetof(struct vault_usage, reads)) {
				write_operations(&usages[i], name, out);
			} else if (metric->offset == offsetof(struct vault_usage, failures)) {
				write_failures(&usages[i], name, out);
			} else if (usages[i].measured) {
				weft_buf_printf(out, "weft_%s{tenant=\"%s\"}", metric->name, name);
				write_value(field_of(&usages[i], metric), false, out);
			}
		}
	}
	out->failed |= list.failed;
}

static void write_cron_runs(const struct roster *roster, struct weft_buf *out)
{
	static const char *const results[CRON_RESULTS] = { "ok", "failed", "skipped", "elsewhere" };

	write_family(&(struct metric){ "cron_runs_total", "counter",
				       .help = "Runs of cron triggers, by how they ended." },
		     out);
	for (size_t i = 0; i < roster->count; i++) {
		const struct cron_record *record = tenant_of(roster->deployments[i])->cron;
		char name[2 * MAX_TENANT_NAME + 1] = "";

		for (enum cron_result result = 0; record && result < CRON_RESULTS; result++) {
			escape_name(roster->deployments[i]->name, name);
			weft_buf_printf(out, "weft_cron_runs_total{tenant=\"%s\",result=\"%s\"}",
					name, results[result]);
			write_value(record->results[result], false, out);
		}
	}
}

static struct thread_row read_thread(const struct shard *shard, const struct front *front)
{
	return (struct thread_row){
		.shard.memory = counter_read(&shard->counters.memory),
		.shard.instances = counter_read(&shard->counters.instances),
		.shard.frozen = counter_read(&shard->counters.frozen),
		.shard.load_ns = counter_read(&shard->counters.load_ns),
		.front.accepted = counter_read(&front->counters.accepted),
		.front.forwarded = counter_read(&front->counters.forwarded),
		.front.handed_over = counter_read(&front->counters.handed_over),
		.front.unrouted = counter_read(&front->counters.unrouted),
		.messages = weft_thread_messages_posted(shard->thread),
	};
}

static void write_threads(const struct host_view *view, struct weft_buf *out)
{
	for (size_t m = 0; m < ARRAY_SIZE(thread_metrics); m++) {
		const struct metric *metric = &thread_metrics[m];

		write_family(metric, out);
		for (unsigned int i = 0; i < view->shards->count; i++) {
			struct thread_row row =
				read_thread(&view->shards->shards[i], &view->fronts->fronts[i]);

			weft_buf_printf(out, "weft_%s{thread=\"%u\"}", metric->name, i);
			write_value(field_of(&row, metric), metric->in_seconds, out);
		}
	}
}

static void write_one(const char *name, const char *type, const char *help, uint64_t value,
		      struct weft_buf *out)
{
	write_family(&(struct metric){ name, type, .help = help }, out);
	weft_buf_printf(out, "weft_%s", name);
	write_value(value, false, out);
}

void metrics_write(const struct host_view *view, struct weft_buf *out)
{
	WEFT_AUTO_BUF struct weft_buf rows = { 0 };
	const struct roster *roster = view->folder->roster;

	write_one("tenants", "gauge", "Tenants that can be routed to.", roster->count, out);
	write_one("memory_budget_bytes", "gauge", "For all instances.", view->shards->budget, out);
	write_one("config_errors_total", "counter", "Readings of weft.ini that failed.",
		  view->folder->config_errors, out);
	write_one("log_lines_dropped_total", "counter",
		  "Log lines that nobody read in time, or that could not be written.",
		  log_dropped(), out);
	write_threads(view, out);
	for (size_t i = 0; i < roster->count; i++)
		add_row(tenant_of(roster->deployments[i]), &rows);
	write_tenants((const struct row *)rows.data, rows.len / sizeof(struct row), out);
	write_cron_runs(roster, out);
	write_storage(out);
	out->failed |= rows.failed;
}
