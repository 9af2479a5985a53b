/* The trigger of scheduled(). Its answer has no value. */
#ifndef WEFT_WORKERS_SCHEDULED_TRIGGER_H
#define WEFT_WORKERS_SCHEDULED_TRIGGER_H

#include <stdint.h>

/* @minute counts from 1970. */
struct scheduled_input {
	const char *cron;
	int64_t minute;
};

extern const struct trigger scheduled_trigger;

#endif
