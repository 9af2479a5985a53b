/*
 * Snapshots: copies of large buffers and strings that never change, and are shared.
 *
 * A body must keep the bytes that its buffer had when it was made. Were each body to copy them, one
 * file that a hundred clients are downloading would be in memory a hundred times.
 *
 * Each function returns an object that keeps *@bytes valid for as long as it lives itself.
 */
#ifndef WEFT_WEB_SNAPSHOT_H
#define WEFT_WEB_SNAPSHOT_H

#include "js/bind.h"

/* Less than this is cheaper to copy than to share. */
#define WEB_SNAPSHOT_SIZE (64 * KIB)

/** web_snapshot() - replace @bytes, which lie in a script's buffer, with a snapshot of them */
JSValue web_snapshot(JSContext *ctx, struct weft_str *bytes);

/** web_snapshot_text() - set @bytes to the UTF-8 of @string */
JSValue web_snapshot_text(JSContext *ctx, JSValueConst string, struct weft_str *bytes);

/** web_is_long_text() - whether @value is a string that is worth a snapshot */
bool web_is_long_text(JSContext *ctx, JSValueConst value);

#endif
