/*
 * Structured clones: a value as bytes that belong to no heap, and back.
 *
 * A clone is on the ledger of the agent that made it, not of a heap, so it outlives a sandbox and a
 * kill frees it. To cross to another agent it is disowned, and then adopted there.
 */
#ifndef WEFT_WEB_CLONE_H
#define WEFT_WEB_CLONE_H

#include "js/bind.h"

#define WEB_CLONE_MAX_DEPTH 1000
#define WEB_CLONE_MAX_SIZE (2047 * MIB)

struct web_clone;

/**
 * web_serialize() - clone @value
 * @transfer: undefined, or an iterable of ArrayBuffers and ports, which are detached
 *
 * Return: NULL if it threw, such as a DataCloneError.
 */
struct web_clone *web_serialize(JSContext *ctx, JSValueConst value, JSValueConst transfer);

/**
 * web_deserialize() - make the value in @ctx; only once if anything was transferred
 * @ports: optional; set to an array of the transferred ports, or undefined if there are none
 *
 * It runs no script. Shared memory of another cluster than the heap's is a DataCloneError.
 */
JSValue web_deserialize(JSContext *ctx, struct web_clone *clone, JSValue *ports);

/** web_clone_free() - NULL is ignored. Context: its owner's thread; any, if it is disowned. */
void web_clone_free(struct web_clone *clone);

/** web_clone_bytes() - its encoding, without what it transfers or shares */
struct weft_str web_clone_bytes(const struct web_clone *clone);

/** web_clone_decode() - web_deserialize() for bare bytes, which need not be trusted */
JSValue web_clone_decode(JSContext *ctx, struct weft_str bytes);

/**
 * web_serialize_replacing() - clone @value into at most @max_size bytes
 * @replacer: undefined; or a function that is asked about each error, and each object that is neither
 *            plain nor of another of the language's cloneable kinds. What it returns is cloned in
 *            that object's place, unless it is undefined.
 */
struct web_clone *web_serialize_replacing(JSContext *ctx, JSValueConst value, JSValueConst replacer,
					  size_t max_size);

/** web_clone_decode_reviving() - web_clone_decode(); @reviver makes an object of each replacement */
JSValue web_clone_decode_reviving(JSContext *ctx, struct weft_str bytes, JSValueConst reviver);

/** web_serialize_stored() - a clone whose bytes hold all of @value, in a form for later releases */
struct web_clone *web_serialize_stored(JSContext *ctx, JSValueConst value);

/** web_clone_decode_stored() - web_clone_decode() for those bytes */
JSValue web_clone_decode_stored(JSContext *ctx, struct weft_str bytes);

/* Platform objects. */

struct web_writer;
struct web_reader;

/**
 * struct web_serializable - how objects of exactly @class are cloned
 * @write: 0, or -1 if it threw
 * @read:  reads what @write wrote, in the same order. It checks all that it reads.
 * @stored: it may be kept on disk, so its name and what it writes can never change
 *
 *	WEB_SERIALIZABLE(&web_blob_class, blob_write, blob_read);
 */
struct web_serializable {
	const struct js_class *class;
	int (*write)(JSContext *ctx, struct web_writer *writer, JSValueConst object);
	JSValue (*read)(JSContext *ctx, struct web_reader *reader);
	bool stored;
};

#define WEB_SERIALIZABLE(class_, write_, read_, ...)   \
	JS_REGISTER(web_serializable,                  \
		    (&(const struct web_serializable){ \
			    .class = (class_), .write = (write_), .read = (read_), __VA_ARGS__ }))

/* These two cannot fail: the writer remembers that it ran out of room. */
void web_write_uint(struct web_writer *writer, uint64_t number);
void web_write_bytes(struct web_writer *writer, struct weft_str bytes);

/** web_write_value() - any value that can be cloned; it must not lead back to the object */
int web_write_value(struct web_writer *writer, JSValueConst value);

/* Each throws a DataCloneError if the input is malformed. @bytes is borrowed from the clone. */
int web_read_uint(struct web_reader *reader, uint64_t *number);
int web_read_bytes(struct web_reader *reader, struct weft_str *bytes);
JSValue web_read_value(struct web_reader *reader);

/** web_read_malformed() - throw that DataCloneError */
JSValue web_read_malformed(struct web_reader *reader);

#endif
