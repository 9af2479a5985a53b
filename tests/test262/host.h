/* What the two halves of the test262 host share. */
#ifndef WEFT_TEST262_HOST_H
#define WEFT_TEST262_HOST_H

#include "js/module.h"

/* host.c */

/** host_define() - give a realm print() and $262. Return: the latter. */
JSValue host_define(JSContext *ctx);

/* agents.c */

/** agents_object() - $262.agent */
JSValue agents_object(JSContext *ctx);

/** agents_end() - kill them all, and wait until they are gone */
void agents_end(void);

#endif
