/*
 * What the two halves of a structured clone agree on, and what messaging needs to know of one.
 *
 * A value is a tag byte and its operands. Numbers among those are LEB128, and a string is its
 * length in units, doubled, plus 1 if they are 16 bits wide, and then the units. Objects are
 * numbered in the order in which they begin, after those that are transferred. Doubles and wide
 * units are little-endian.
 *
 * Durable Objects keep these bytes on disk, after a byte for WEB_FORMAT_VERSION. So no tag or table
 * here may change its meaning, and whatever an older release could not read needs a new version.
 */
#ifndef WEFT_WEB_FORMAT_H
#define WEFT_WEB_FORMAT_H

#include "web/messaging/clone.h"

#define WEB_FORMAT_VERSION 1

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are copied as they are");

enum web_tag {
	TAG_UNDEFINED = 0,
	TAG_NULL = 1,
	TAG_FALSE = 2,
	TAG_TRUE = 3,
	TAG_INT = 4,	 /* zigzag */
	TAG_DOUBLE = 5,	 /* 8 bytes */
	TAG_BIGINT = 6,	 /* a string of digits */
	TAG_STRING = 7,	 /* a string */
	TAG_SEEN = 8,	 /* an object's number */
	TAG_OBJECT = 9,	 /* properties: a string value and any value each, until TAG_END */
	TAG_ARRAY = 10,	 /* length, properties */
	TAG_DENSE = 11,	 /* length, then a value or TAG_END for each index */
	TAG_BOXED = 12,	 /* a primitive value */
	TAG_DATE = 13,	 /* 8 bytes */
	TAG_REGEXP = 14, /* source, flags as bytes */
	TAG_BUFFER = 15, /* maximum length + 1, bytes */
	TAG_SHARED = 16, /* which attachment */
	TAG_VIEW = 17,	 /* index in web_view_types, offset, length + 1, the buffer's value */
	TAG_MAP = 18,	 /* keys and values, until TAG_END */
	TAG_SET = 19,	 /* values, until TAG_END */
	TAG_ERROR = 20,	 /* index in web_error_names, properties */
	TAG_DOM_EXCEPTION = 21, /* name, message, properties */
	TAG_PLATFORM = 22,	/* its class's name as bytes, then whatever the class writes */
	TAG_END = 23,
	TAG_REPLACED = 24, /* the value that a replacer gave for an object */
};

/* After the first, the engine's own list is in the same order. */
static const char *const web_error_names[] = {
	"Error",       "EvalError", "RangeError", "ReferenceError",
	"SyntaxError", "TypeError", "URIError",
};

static const uint8_t web_view_types[] = {
	JS_TYPED_ARRAY_UINT8C,	JS_TYPED_ARRAY_INT8,	  JS_TYPED_ARRAY_UINT8,
	JS_TYPED_ARRAY_INT16,	JS_TYPED_ARRAY_UINT16,	  JS_TYPED_ARRAY_INT32,
	JS_TYPED_ARRAY_UINT32,	JS_TYPED_ARRAY_BIG_INT64, JS_TYPED_ARRAY_BIG_UINT64,
	JS_TYPED_ARRAY_FLOAT16, JS_TYPED_ARRAY_FLOAT32,	  JS_TYPED_ARRAY_FLOAT64,
	JS_SLOTS_DATA_VIEW,
};

_Static_assert(sizeof(web_view_types) == JS_SLOTS_DATA_VIEW + 1, "the engine has a new view");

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
