/* What the owner of a realm does for its node: modules. All is for the agent's stack. */
#ifndef WEFT_NODE_NODE_H
#define WEFT_NODE_NODE_H

#include "js/bind.h"

/* A file of the bundle. A script has no @bytes, as only its bytecode is kept. */
struct node_file {
	const char *path;
	struct weft_str bytes;
};

/**
 * struct node_host - a function's; the realms of `weft run` have none
 * @variables: a new object of strings, which becomes process.env
 * @file:      fill in the file at @index; false past the last
 * @request:   an object that stands for the request which the running code serves, and is let go
 *             when that is over; or undefined
 */
struct node_host {
	JSValue (*variables)(JSContext *ctx);
	bool (*file)(JSContext *ctx, size_t index, struct node_file *file);
	JSValueConst (*request)(JSContext *ctx);
};

void node_set_host(JSContext *ctx, const struct node_host *host);

/** node_host() - the realm's, or NULL */
const struct node_host *node_host(JSContext *ctx);

/** node_define_globals() - add `process`, `Buffer` and the like, each made when it is first read */
int node_define_globals(JSContext *ctx);

/** node_define_timers() - replace setTimeout() and its kin with those that return a Timeout */
int node_define_timers(JSContext *ctx);

/** node_has_process() - whether a program has made its `process`. Context: any stack of its thread. */
bool node_has_process(JSContext *ctx);

/** node_finish() - tell that `process` that nothing is left to do. Return: the program's status. */
int node_finish(JSContext *ctx, int status);

#endif
