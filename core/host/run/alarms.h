/*
 * Wakes Durable Objects when their alarms are due. All is for the control thread.
 *
 * It keeps only one time for each tenant that has alarms, and reads the tenant's index when that has
 * come. So a tenant is loaded, and its databases are opened, only for an alarm that is due.
 */
#ifndef WEFT_HOST_RUN_ALARMS_H
#define WEFT_HOST_RUN_ALARMS_H

#include "host/deploy/folder.h"
#include "host/run/shard.h"

/** alarms_start() - follow @folder's tenants. @idle is called whenever alarms_busy() turns false. */
void alarms_start(struct folder *folder, const struct shard_set *shards,
		  void (*idle)(struct folder *folder));

/** alarms_note_roster() - the folder's roster is being replaced */
void alarms_note_roster(void);

/** alarms_stop() - begin no more; harmless if repeated, or before the start */
void alarms_stop(void);

/** alarms_busy() - whether a job or an event of its own is under way */
bool alarms_busy(void);

/**
 * alarms_suspend() - leave @tenant's data alone, and ignore what comes of its alarms that are running
 * @tenant: its tenant_data_name()
 *
 * Return: 0, or -ENOMEM.
 */
int alarms_suspend(const char *tenant);

/** alarms_resume() - undo that, and read its index anew */
void alarms_resume(const char *tenant);

#endif
