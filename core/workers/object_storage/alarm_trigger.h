/* The trigger that tells a Durable Object that its entry in the index of alarms is due. */
#ifndef WEFT_WORKERS_OBJECT_STORAGE_ALARM_TRIGGER_H
#define WEFT_WORKERS_OBJECT_STORAGE_ALARM_TRIGGER_H

#include "workers/call.h"

/**
 * struct alarm_input
 * @retries: how often the handler has begun and failed
 * @begun:   set once it begins this time. A failure before that is not counted as a retry.
 */
struct alarm_input {
	int64_t retries;
	bool begun;
};

/* Its answer has no value. */
extern const struct trigger alarm_trigger;

#endif
