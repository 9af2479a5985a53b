/*
 * What the two halves of a structured clone agree on, and what messaging needs to know of one.
 *
 * A value is a tag byte and its operands. Numbers among those are LEB128, and a string is its
 * length in units, doubled, plus 1 if they are 16 bits wide, and then the units. Objects are
 * numbered in the order in which they begin, after those that are transferred. The bytes never
 * leave the process, so they are in its byte order.
 */
#ifndef WEFT_WEB_FORMAT_H
#define WEFT_WEB_FORMAT_H

#include "web/messaging/clone.h"

enum web_tag {
	TAG_UNDEFINED,
	TAG_NULL,
	TAG_FALSE,
	TAG_TRUE,
	TAG_INT,	   /* zigzag */
	TAG_DOUBLE,	   /* 8 bytes */
	TAG_BIGINT,	   /* a string of digits */
	TAG_STRING,	   /* a string */
	TAG_SEEN,	   /* an object's number */
	TAG_OBJECT,	   /* properties: a string value and any value each, until TAG_END */
	TAG_ARRAY,	   /* length, properties */
	TAG_DENSE,	   /* length, then a value or TAG_END for each index */
	TAG_BOXED,	   /* a primitive value */
	TAG_DATE,	   /* 8 bytes */
	TAG_REGEXP,	   /* source, flags as bytes */
	TAG_BUFFER,	   /* maximum length + 1, bytes */
	TAG_SHARED,	   /* which attachment */
	TAG_VIEW,	   /* type, offset, length + 1, the buffer's value */
	TAG_MAP,	   /* keys and values, until TAG_END */
	TAG_SET,	   /* values, until TAG_END */
	TAG_ERROR,	   /* index in web_error_names, properties */
	TAG_DOM_EXCEPTION, /* name, message, properties */
	TAG_PLATFORM,	   /* its class's name as bytes, then whatever the class writes */
	TAG_END,
	TAG_REPLACED, /* the value that a replacer gave for an object */
};

/* After the first, in the order of the engine's own list. */
static const char *const web_error_names[] = {
	"Error",       "EvalError", "RangeError", "ReferenceError",
	"SyntaxError", "TypeError", "URIError",
};

enum web_attachment_kind {
	ATTACHED_BUFFER, /* @ptr is the data of a store; see store.h */
	ATTACHED_PORT,	 /* a &struct web_end, or NULL if the port was never entangled */
	ATTACHED_SHARED, /* see js/shared.h */
};

/* What a clone holds outside its bytes. The transferred ones come first, in their list's order. */
struct web_attachment {
	enum web_attachment_kind kind;
	void *ptr;
	int64_t length, max_length;
};

/* What a clone means to the port that receives it. */
enum web_purpose {
	WEB_FOR_MESSAGE,
	WEB_FOR_CONNECT,    /* to a shared worker: it carries the port */
	WEB_FOR_ERROR,	    /* from a worker: an ErrorEvent's fields */
	WEB_FOR_UNCAUGHT,   /* from a worker: an error or rejection for which no event is due */
	WEB_FOR_LOAD_ERROR, /* from a worker: as WEB_FOR_ERROR */
};

#define WEB_CLONE_INLINE 104

/**
 * struct web_clone
 * @next:     for the queue that it is on
 * @ledger:   its owner, charged @charge; or NULL
 * @queued:   a queue holds it too, so its ledger's release may only empty it
 * @activity: in a hosted function, the request that sent it
 * @address:  a broadcast's; @sequence is when it was sent, and @sender when its channel was made
 */
struct web_clone {
	struct web_clone *next;
	enum web_purpose purpose;
	bool queued;
	weft_id activity;
	struct weft_buf address;
	uint64_t sequence, sender;
	struct weft_resource resource;
	struct weft_ledger *ledger;
	size_t charge;
	struct weft_cluster cluster;
	struct weft_buf attachments;
	size_t transferred;
	char *data;
	size_t len, capacity;
	char inline_data[WEB_CLONE_INLINE];
};

static inline size_t web_attachment_count(const struct web_clone *clone)
{
	return clone->attachments.len / sizeof(struct web_attachment);
}

static inline struct web_attachment *web_attachment(const struct web_clone *clone, size_t index)
{
	return (struct web_attachment *)clone->attachments.data + index;
}

/** web_clone_new() - an empty one, on @ledger; or NULL */
struct web_clone *web_clone_new(struct weft_ledger *ledger);

/** web_clone_charge() - 0, or -ENOMEM */
int web_clone_charge(struct web_clone *clone, size_t size);
void web_clone_refund(struct web_clone *clone, size_t size);

/** web_clone_move() - to another ledger, or to none. Return: 0, or -ENOMEM, leaving it on none. */
int web_clone_move(struct web_clone *clone, struct weft_ledger *ledger);

/** web_clone_copy() - of one that transfers nothing, on no ledger; or NULL */
struct web_clone *web_clone_copy(const struct web_clone *clone);

/** web_clones_free() - free a list that is linked by @next, and all that waits in its ports */
void web_clones_free(struct web_clone *list);

/** web_serialize_for() - web_serialize(), on the heap's ledger; @sender may not be transferred */
struct web_clone *web_serialize_for(JSContext *ctx, JSValueConst value, JSValueConst transfer,
				    JSValueConst sender);

/** web_transfer_option() - the `transfer` of an options argument */
static inline JSValue web_transfer_option(JSContext *ctx, JSValueConst options)
{
	return js_member(ctx, options, "transfer");
}

#define web_clone_error(ctx, ...) JS_ThrowDOMException(ctx, "DataCloneError", __VA_ARGS__)

/** web_check_depth() - throw unless an object may begin inside @depth others */
static inline int web_check_depth(JSContext *ctx, unsigned int depth)
{
	/* Script that has recursed far may have left too little of the stack. */
	size_t left = (char *)__builtin_frame_address(0) - (char *)js_agent_self()->stack_limit;
	bool room = left > 128 * KIB;

	if (likely(depth < WEB_CLONE_MAX_DEPTH && room))
		return 0;
	if (room)
		web_clone_error(ctx, "objects that nest over %d deep cannot be cloned",
				WEB_CLONE_MAX_DEPTH);
	else
		JS_ThrowRangeError(ctx, "Maximum call stack size exceeded");
	return -1;
}

#endif
