/* Nested runs: a classic script in a realm and a scope of its own, inside one call of its caller. */
#ifndef WEFT_JS_NESTED_H
#define WEFT_JS_NESTED_H

#include "js/bind.h"

#define JS_MAX_RUN_DEPTH 32

/* How long a run that has been told to stop may take, before its whole agent is killed. */
#define JS_RUN_GRACE_NS (5 * WEFT_SEC)

/**
 * struct js_run - its caller provides the memory, zeroed, and sets the first group
 * @source:       with a NUL after it
 * @sandbox:      give it a heap and a cluster of its own, and no network or files
 * @timeout_ns:   or 0
 * @memory_limit: bytes of a sandbox's heap, or by which it may grow a shared one; or 0
 * @prepare:      called with the child's context before @source runs; -1 fails the run
 * @collect:      called with the completion value when all its work is done; -1 fails the run
 *
 * @failed:       and then @name, @message and @stack say why
 * @out, @err:    its console's output, on the agent's ledger as those are
 */
struct js_run {
	struct weft_str source;
	bool sandbox;
	uint64_t timeout_ns;
	size_t memory_limit;
	int (*prepare)(struct js_run *run, JSContext *child);
	int (*collect)(struct js_run *run, JSContext *child, JSValueConst result);

	bool failed;
	struct weft_buf name, message, stack, out, err;

	struct weft_engine engine;
	struct js_run *outer;
	unsigned int depth;
	JSContext *caller, *child;
	struct js_heap *heap, own_heap;
	struct weft_ledger own_ledger;
	struct weft_resource resource;
	struct weft_timer timer;
	weft_id scope;
	size_t ceiling;
	bool aborting;
};

/**
 * js_run_nested() - run it to its end; then js_run_free() it
 *
 * Return: 0 whether the child failed or not; -1 with a RangeError if it would be too deep.
 */
int js_run_nested(JSContext *caller, struct js_run *run);
void js_run_free(struct js_run *run);

#endif
