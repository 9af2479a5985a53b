/*
 * Log lines, for any thread to write. They go to the sink that the program has installed, so the
 * code that writes them need not know where they end up.
 */
#ifndef WEFT_LIB_LOG_H
#define WEFT_LIB_LOG_H

#include <weft/buf.h>

#include "lib/compiler.h"

/* A longer message is cut. */
#define LOG_MAX_MESSAGE (32 * KIB)

enum log_level {
	LOG_LEVEL_DEBUG,
	LOG_LEVEL_INFO,
	LOG_LEVEL_WARN,
	LOG_LEVEL_ERROR,
};

#endif
