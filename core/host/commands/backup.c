/* weft backup, at the host: it passes a packer's output on as fast as the client takes it. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "host/commands/command.h"
#include "host/run/shard.h"
#include "store/backup/pack.h"
#include "store/scratch.h"

struct backup {
	struct command command;
	struct packer packer;
};

static struct backup *backup_of(struct command *command)
{
	return container_of(command, struct backup, command);
}

static void report(struct command *command, const struct packer *packer)
{
	command_say(command, "%s: backed up %" PRIu64 " database%s and %" PRIu64 " R2 file%s",
		    vault_name(command->vault), packer->databases,
		    packer->databases == 1 ? "" : "s", packer->files,
		    packer->files == 1 ? "" : "s");
	if (packer->manifest.lacks_kv)
		command_say(command, "KV is not in the backup: this host keeps it at --kv-url");
	if (packer->manifest.lacks_r2)
		command_say(command, "R2 is not in the backup: this host keeps it at --r2-url");
	command_succeed(command);
}

static void on_paused(struct packer *packer)
{
	struct command *command = &container_of(packer, struct backup, packer)->command;

	command_write(command, packer->output.data, packer->output.len);
	packer->output.len = 0;
	if (!packer->over) {
		if (!command_output_full(command))
			packer_continue(packer);
		return;
	}
	if (packer->failed)
		command_fail(command, "%s", weft_buf_cstr(&packer->cause) ?: "out of memory");
	else
		report(command, packer);
	packer_clear(packer);
}

static void start(struct command *command)
{
	struct packer *packer = &backup_of(command)->packer;
	int err;

	packer->vault = command->vault;
	packer->paused = on_paused;
	packer->manifest.lacks_kv = command->shards->server->kv_url;
	packer->manifest.lacks_r2 = command->shards->server->r2_url;
	snprintf(packer->manifest.tenant, sizeof(packer->manifest.tenant), "%s",
		 vault_name(command->vault));
	err = packer_start(packer);
	if (err)
		command_fail(command, "%s", err == -EBUSY ? SCRATCH_BUSY : strerror(-err));
}

static void on_writable(struct command *command)
{
	packer_continue(&backup_of(command)->packer);
}

static void cancel(struct command *command)
{
	packer_cancel(&backup_of(command)->packer);
}

static const struct command_type backup_type = {
	.name = "backup",
	.size = sizeof(struct backup),
	.start = start,
	.writable = on_writable,
	.cancel = cancel,
};
REGISTER_COMMAND(backup_type);
