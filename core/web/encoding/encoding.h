/* The Encoding Standard's hooks for other APIs. Each bad sequence becomes U+FFFD. */
#ifndef WEFT_WEB_ENCODING_H
#define WEFT_WEB_ENCODING_H

#include "js/bind.h"

/** web_utf8_decode() - a string of @bytes, less a leading byte order mark */
JSValue web_utf8_decode(JSContext *ctx, struct weft_str bytes);

/** web_utf8_decode_keep_bom() - the standard's "UTF-8 decode without BOM", which strips none */
JSValue web_utf8_decode_keep_bom(JSContext *ctx, struct weft_str bytes);

/* These two are preemption points. */
bool web_utf8_valid(struct weft_str bytes);

/** web_utf8_repair() - append @bytes as valid UTF-8 */
void web_utf8_repair(struct weft_str bytes, struct weft_buf *out);

#endif
