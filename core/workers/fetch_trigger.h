/* The trigger of fetch(). Its answer's value is a &struct weft_http_response. */
#ifndef WEFT_WORKERS_FETCH_TRIGGER_H
#define WEFT_WORKERS_FETCH_TRIGGER_H

#include <weft/http.h>

/**
 * struct fetch_input
 * @http:   whoever takes its pipe clears the field
 * @host:   the host and port of the request's URL; not empty
 * @cf:     the Request's `cf` as JSON, with a NUL after it; or empty, for the facts about its client
 * @secure: the URL's scheme is https
 */
struct fetch_input {
	struct weft_http_request *http;
	struct weft_str host, cf;
	bool secure;
};

extern const struct trigger fetch_trigger;

#endif
