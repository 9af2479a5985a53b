/* Following changes to the folder. For the control thread, unless noted. */
#ifndef WEFT_HOST_DEPLOY_WATCH_H
#define WEFT_HOST_DEPLOY_WATCH_H

#include "host/deploy/folder.h"

/** watch_start() - watch the folder, and then scan it for the first time; 0 or a negative errno */
int watch_start(struct folder *folder);
void watch_stop(struct folder *folder);

/** watch_recheck() - look at every file again, as if all had changed */
void watch_recheck(struct folder *folder);

/**
 * watch_build() - have @deployment reloaded if the files of @code, its latest build, change
 *
 * If @code is unsure, the control thread also vets it, and then calls rollout_vetted().
 *
 * Context: the keeper.
 */
void watch_build(struct deployment *deployment, struct code *code);

#endif
