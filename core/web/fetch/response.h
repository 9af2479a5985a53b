/* Response, for fetch() and for replies. */
#ifndef WEFT_WEB_RESPONSE_H
#define WEFT_WEB_RESPONSE_H

#include <weft/codec.h>

#include "web/fetch/body.h"

/**
 * struct web_response - the data of a Response. A string that is not set is empty.
 * @status: 0 for a network error
 * @socket: a WebSocket, if and only if @status is 101
 * @manual: encodeBody is "manual": the body is in its Content-Encoding already
 * @usual_text: its status text is the status's usual one
 */
struct web_response {
	struct web_message message;
	JSValue status_text, url, socket;
	uint16_t status;
	bool redirected, manual, usual_text;
};

static inline bool web_is_null_body_status(int status)
{
	return status == 101 || status == 204 || status == 205 || status == 304;
}

static inline bool web_is_redirect_status(int status)
{
	return (status >= 301 && status <= 303) || status == 307 || status == 308;
}

/** web_reason_bytes() - a status text as it is sent: UTF-8 in a function, and otherwise Latin-1 */
struct weft_str web_reason_bytes(JSContext *ctx, JSValueConst status_text);

/** web_content_coding() - whether Content-Encoding names just one coding, and one that is known */
bool web_content_coding(const struct web_header_list *list, enum weft_coding *coding);

#endif
