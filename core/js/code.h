/*
 * Memory for native code. The process has one region (code_region.h), from which each heap takes
 * chunks for a space of its own.
 *
 * None of this is the engine's text, so neither the end of a slice nor a kill strikes inside it.
 */
#ifndef WEFT_JS_CODE_H
#define WEFT_JS_CODE_H

#include <weft/ledger.h>

#include "engine/native/host.h"

enum js_jit {
	JS_JIT_ON,
	JS_JIT_OFF
};

/* By enum js_jit, with NULL at the end; and by enum js_native_exit. */
extern const char *const js_jit_names[];
extern const char *const js_exit_names[JS_EXIT_COUNT];

/**
 * struct js_code_account - the native code of an agent, that of its sandboxes included
 * @jit:     the agent's owner may set this before js_agent_boot(), and also @name, for the perf map
 * @named:   the bytes that it has added to the perf map
 * @chunks:  how many it holds of the region's
 * @charged: bytes in the pages that it has written to and still holds
 * @written: bytes of code ever made
 */
struct js_code_account {
	enum js_jit jit;
	const char *name;
	unsigned int named, chunks;
	size_t charged;
	uint64_t written;
	JSNativeCounts counts;
};

/** struct js_code_space - the native code of one heap, which goes when @ledger is released */
struct js_code_space {
	struct weft_ledger *ledger;
	struct js_code_account *account;
	struct weft_list extents;
};

void js_code_space_init(struct js_code_space *space, struct weft_ledger *ledger,
			struct js_code_account *account);

/** js_code_has_room() - whether @ledger would allow @size more bytes; its owner is not told */
bool js_code_has_room(const struct weft_ledger *ledger, size_t size);

/* See JSNativeHooks. A refusal is never reported to the ledger's owner, which could kill for it. */
void *js_code_reserve(struct js_code_space *space, size_t size);
int js_code_install(struct js_code_space *space, void *code, const void *bytes, size_t size);
void js_code_free(struct js_code_space *space, void *code);

#endif
