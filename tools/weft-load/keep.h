/* Memory that is never freed piece by piece. Any thread may take some; if there is none, it exits. */
#ifndef WEFT_LOAD_KEEP_H
#define WEFT_LOAD_KEEP_H

#include <stddef.h>

#include "lib/compiler.h"

/** keep() - zeroed memory */
void *keep(size_t size);
char *keep_printf(const char *format, ...) PRINTF_LIKE(1, 2);

/** keep_release() - free all of it, and with it every plan and result. Context: the only thread. */
void keep_release(void);

#endif
