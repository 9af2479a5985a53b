/* What the files of the KV binding share. All is for the agent's stack. */
#ifndef WEFT_WORKERS_KV_INTERNAL_H
#define WEFT_WORKERS_KV_INTERNAL_H

#include "js/bind.h"
#include "store/kv.h"

#define KV_HELPERS "workers/kv/helpers.js"

enum kv_type {
	KV_TEXT,
	KV_JSON,
	KV_ARRAY_BUFFER,
	KV_STREAM,
	KV_UNKNOWN_TYPE
};

/* How the result of a request is given to script. @method is what errors call the request. */
struct kv_form {
	const char *method;
	enum kv_verb verb;
	enum kv_type type;
	bool bulk, with_metadata;
};

/* request.c */

/**
 * kv_start() - submit a copy of @request, whose job is not looked at, and which has @keys keys
 *
 * Return: a promise for its result.
 */
JSValue kv_start(JSContext *ctx, const struct kv_request *request, size_t keys,
		 const struct kv_form *form);

/** kv_throw() - throw an Error in the words of Cloudflare's, which begin with an HTTP @status */
JSValue kv_throw(JSContext *ctx, const char *method, int status, const char *format, ...)
	PRINTF_LIKE(4, 5);

/** kv_read_cursor() - the key that a page's cursor stands for. Return: its length, or -1. */
int kv_read_cursor(struct weft_str cursor, char key[KV_MAX_KEY]);

#endif
