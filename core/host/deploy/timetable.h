/*
 * Knowing each deployment's cron triggers. For the control thread.
 *
 * A version has its own. A tenant that has had no request has no version, so a survey reads just its
 * config, on a background thread, and again whenever its files or settings change.
 */
#ifndef WEFT_HOST_DEPLOY_TIMETABLE_H
#define WEFT_HOST_DEPLOY_TIMETABLE_H

#include "host/config/cron.h"
#include "host/deploy/folder.h"

/**
 * timetable_get() - the triggers that @deployment has now, valid until the loop turns
 *
 * Return: false if they are not known until a survey has ended.
 */
bool timetable_get(const struct deployment *deployment, const struct cron **crons, size_t *count);

/** timetable_outdate() - @deployment is new, or its config may have changed */
static inline void timetable_outdate(struct deployment *deployment)
{
	deployment->timetable.outdated = deployment->timetable.changed = true;
	deployment->folder->needs_survey = true;
}

/** timetable_doubt() - have the stamps of all configs compared, as no watch need be on them */
void timetable_doubt(struct folder *folder);

/** timetable_survey() - begin one if any is needed, and none is under way; @done follows its end */
void timetable_survey(struct folder *folder, void (*done)(void *user), void *user);

#endif
