/*
 * weft restore, at the host. The backup is received, checked and unpacked while the tenant goes on
 * serving. Only then is the tenant suspended, for as long as it takes to exchange two folders.
 */
#include <errno.h>
#include <inttypes.h>

#include "host/commands/command.h"
#include "host/run/alarms.h"
#include "host/run/suspension.h"
#include "lib/log.h"
#include "store/backup/unpack.h"
#include "store/cache.h"
#include "store/r2/files.h"
#include "store/scratch.h"

/* How long the jobs that the tenant has left, such as a migration, may take to end. */
#define DRAIN_SECONDS 30
#define EVICTIONS_AT_ONCE 1024

/**
 * struct restore
 * @latecomer: of a tenant that has taken the name since @suspension began
 * @piece:     what a job is adding to the upload
 * @busy:      it is waiting for a job or for the serving threads, and not for the client
 * @cause:     the first reason for which it has @failed
 */
struct restore {
	struct command command;
	struct unpacker unpacker;
	struct suspension suspension, latecomer;
	struct weft_buf piece, cause;
	struct weft_timer timer;
	uint64_t deadline;
	bool busy, swapped, failed;
};

static struct restore *restore_of(struct store_job *job)
{
	return container_of(job, struct restore, unpacker.job);
}

static void submit(struct restore *restore, const struct store_job_type *type,
		   void (*done)(struct store_job *job))
{
	restore->busy = true;
	restore->unpacker.job.type = type;
	restore->unpacker.job.done = done;
	store_submit(&restore->unpacker.job);
}

static void note_failure(struct restore *restore, const char *cause)
{
	if (!restore->failed)
		weft_buf_puts(&restore->cause, cause);
	restore->failed = true;
}

/* The last step: what is in the scratch folder, which by now may be the old data, is removed. */

static void say_what_is_left_out(struct command *command, const char *store, const char *option,
				 bool is_elsewhere, bool is_lacking)
{
	if (is_elsewhere)
		command_say(command, "%s is as it was: this host keeps it at %s", store, option);
	else if (is_lacking)
		command_say(command, "%s was not in the backup, whose host kept it at %s", store,
			    option);
}

static void report(struct command *command, const struct unpacker *unpacker)
{
	const struct server_settings *server = command->shards->server;
	const struct backup_manifest *manifest = &unpacker->manifest;

	command_say(command,
		    "%s: restored %" PRIu64 " database%s and %" PRIu64
		    " R2 file%s from the backup of %s at %s",
		    vault_name(command->vault), unpacker->databases,
		    unpacker->databases == 1 ? "" : "s", unpacker->files,
		    unpacker->files == 1 ? "" : "s", manifest->tenant, manifest->time);
	say_what_is_left_out(command, "KV", "--kv-url", server->kv_url, manifest->lacks_kv);
	say_what_is_left_out(command, "R2", "--r2-url", server->r2_url, manifest->lacks_r2);
	command_succeed(command);
}

static void on_cleared(struct store_job *job)
{
	struct restore *restore = restore_of(job);

	/* That job may have had no thread. */
	unpack_close(&restore->unpacker);
	scratch_release(job->vault);
	if (restore->failed)
		command_fail(&restore->command, "%s%s",
			     weft_buf_cstr(&restore->cause) ?: "out of memory",
			     restore->swapped ? "" : "; nothing has changed");
	else
		report(&restore->command, &restore->unpacker);
	store_job_clear(job);
	weft_buf_free(&restore->piece);
	weft_buf_free(&restore->cause);
}

static int run_clear(struct store_job *job)
{
	unpack_close(&restore_of(job)->unpacker);
	scratch_remove(job);
	return 0;
}

static void clear(struct restore *restore)
{
	static const struct store_job_type type = { .lasting = true, .run = run_clear };

	submit(restore, &type, on_cleared);
}

static void give_up(struct restore *restore, const char *cause)
{
	note_failure(restore, cause);
	clear(restore);
}

/* The exchange. Once the tenant is being suspended, it goes ahead even if the client leaves. */

static void on_resumed(struct suspension *suspension)
{
	struct restore *restore = container_of(suspension, struct restore, suspension);

	alarms_resume(vault_name(restore->command.vault));
	ref_put(suspension->tenant);
	clear(restore);
}

static void resume(struct restore *restore, const char *failure)
{
	if (failure)
		note_failure(restore, failure);
	restore->suspension.done = on_resumed;
	suspension_end(&restore->suspension);
}

/* What the Cache API holds may have been made of the old data. Return: whether all of it has gone. */
static bool empty_cache(struct tenant *tenant)
{
	struct cache *cache = __atomic_load_n(&tenant->cache, __ATOMIC_ACQUIRE);

	for (int i = 0; cache && cache_size(cache) && i < EVICTIONS_AT_ONCE; i++)
		cache_evict(cache, 0);
	return !cache || !cache_size(cache);
}

/* The tenant may have been removed since the command began, and even have come back. */
static struct tenant *present_tenant(const struct command *command)
{
	struct deployment *deployment =
		roster_find(command->folder->roster, command->deployment->name);

	return deployment ? tenant_of(deployment) : NULL;
}

static void on_latecomer_resumed(struct suspension *latecomer)
{
	ref_put(latecomer->tenant);
	resume(container_of(latecomer, struct restore, latecomer), NULL);
}

static void clear_latecomer(struct weft_timer *timer)
{
	struct restore *restore = container_of(timer, struct restore, timer);
	struct suspension *latecomer = &restore->latecomer;

	if (!latecomer->failed && !empty_cache(latecomer->tenant)) {
		weft_timer_start(weft_thread_io(weft_thread_self), timer, weft_now() + WEFT_MSEC);
		return;
	}
	vault_unhold(restore->command.vault);
	latecomer->done = on_latecomer_resumed;
	suspension_end(latecomer);
}

static void on_latecomer_suspended(struct suspension *latecomer)
{
	struct restore *restore = container_of(latecomer, struct restore, latecomer);

	weft_timer_init(&restore->timer, clear_latecomer);
	clear_latecomer(&restore->timer);
}

/* A latecomer's instances may know the old data, so they end before anything can use the new. */
static void on_swapped(struct store_job *job)
{
	struct restore *restore = restore_of(job);
	struct tenant *tenant = present_tenant(&restore->command);

	if (job->error)
		note_failure(restore, store_cause(job));
	if (restore->swapped)
		r2_forget(restore->command.vault);
	restore->latecomer = (struct suspension){
		.shards = restore->command.shards,
		.tenant = tenant,
		.done = on_latecomer_suspended,
	};
	if (tenant && tenant != restore->suspension.tenant &&
	    !suspension_begin(&restore->latecomer)) {
		ref_get(tenant);
		return;
	}
	vault_unhold(restore->command.vault);
	resume(restore, NULL);
}

static int run_swap(struct store_job *job)
{
	struct restore *restore = restore_of(job);

	return scratch_swap(job, restore->command.vault, &restore->swapped);
}

static void await_jobs(struct weft_timer *timer)
{
	static const struct store_job_type type = { .lasting = true, .run = run_swap };
	struct restore *restore = container_of(timer, struct restore, timer);
	uint64_t now = weft_now();

	if (empty_cache(restore->suspension.tenant) && vault_try_hold(restore->command.vault))
		submit(restore, &type, on_swapped);
	else if (now >= restore->deadline)
		resume(restore, "the tenant's data is still in use, as by a migration; try later");
	else
		weft_timer_start(weft_thread_io(weft_thread_self), timer, now + WEFT_MSEC);
}

static void on_suspended(struct suspension *suspension)
{
	struct restore *restore = container_of(suspension, struct restore, suspension);

	restore->deadline = weft_now() + DRAIN_SECONDS * WEFT_SEC;
	weft_timer_init(&restore->timer, await_jobs);
	if (suspension->failed)
		resume(restore, "the host is out of memory");
	else
		await_jobs(&restore->timer);
}

static void suspend(struct restore *restore)
{
	struct command *command = &restore->command;
	struct tenant *tenant = present_tenant(command);
	const char *name = vault_name(command->vault);

	if (!tenant) {
		give_up(restore, "the tenant has been removed");
		return;
	}
	restore->suspension = (struct suspension){
		.shards = command->shards,
		.tenant = tenant,
		.done = on_suspended,
	};
	if (!alarms_suspend(name) && !suspension_begin(&restore->suspension)) {
		ref_get(tenant);
		log_printf(LOG_LEVEL_INFO, tenant->deployment.name,
			   "ending its instances, to restore its data");
		return;
	}
	alarms_resume(name);
	give_up(restore, "the host is out of memory");
}

/* The upload. */

static void on_unpacked(struct store_job *job)
{
	struct restore *restore = restore_of(job);

	if (job->error || restore->command.cancelled)
		give_up(restore, store_cause(job));
	else
		suspend(restore);
}

static int run_unpack(struct store_job *job)
{
	return unpack_all(&restore_of(job)->unpacker);
}

static int run_receive(struct store_job *job)
{
	struct restore *restore = restore_of(job);

	return unpack_receive(&restore->unpacker, weft_buf_str(&restore->piece));
}

static void take_upload(void *user);

static void on_received(struct store_job *job)
{
	restore_of(job)->busy = false;
	if (job->error)
		give_up(restore_of(job), store_cause(job));
	else
		take_upload(restore_of(job));
}

static void take_upload(void *user)
{
	static const struct store_job_type receive = { .run = run_receive };
	static const struct store_job_type unpack = { .run = run_unpack };
	struct restore *restore = user;
	struct weft_pipe *upload = restore->command.upload;
	int status = weft_pipe_status(upload);

	if (restore->busy)
		return;
	restore->piece.len = 0;
	weft_buf_add_str(&restore->piece, weft_pipe_peek(upload));
	weft_pipe_consume(upload, restore->piece.len);
	if (restore->piece.failed)
		give_up(restore, "the host is out of memory");
	else if (restore->command.cancelled || (status && status != -EAGAIN))
		give_up(restore, "the upload broke off");
	else if (restore->piece.len)
		submit(restore, &receive, on_received);
	else if (!status)
		submit(restore, &unpack, on_unpacked);
}

static void start(struct command *command)
{
	struct restore *restore = container_of(command, struct restore, command);
	int err = scratch_claim(command->vault, &restore->unpacker.job.vault);

	restore->unpacker.quota = tenant_data_limits(command->deployment->settings).bytes;
	if (err)
		command_fail(command, "%s", err == -EBUSY ? SCRATCH_BUSY : strerror(-err));
	else
		weft_pipe_on_readable(command->upload, take_upload, restore);
}

static void cancel(struct command *command)
{
	struct restore *restore = container_of(command, struct restore, command);

	store_cancel(&restore->unpacker.job);
	take_upload(restore);
}

static const struct command_type restore_type = {
	.name = "restore",
	.size = sizeof(struct restore),
	.streams = true,
	.start = start,
	.cancel = cancel,
};
REGISTER_COMMAND(restore_type);
