/* What the http and js engines share: making a job's requests, and reading the answers. */
#ifndef WEFT_LOAD_TRAFFIC_H
#define WEFT_LOAD_TRAFFIC_H

#include "engine.h"

/**
 * struct traffic - one for each worker
 * @headers: those of @message; the first is Host
 * @zipf:    the running sum of the hosts' weights
 */
struct traffic {
	struct worker *worker;
	struct weft_http_request message;
	struct weft_http_header *headers;
	const double *zipf;
	uint64_t turn;
	char host[288];
};

/* A request whose answer has a status and a body. */
struct exchange {
	struct request request;
	struct weft_pipe *body;
	uint64_t bytes;
	int status;
};

void traffic_init(struct traffic *traffic, struct worker *worker);

/** traffic_next() - the next request, valid until the one after it */
struct weft_http_request *traffic_next(struct traffic *traffic);

/** exchange_take() - note a response's head, and take its pipe. Context: any stack. */
void exchange_take(struct exchange *exchange, const struct weft_http_response *response);

/** exchange_finish() - read the body to its end, and then end the request */
void exchange_finish(struct exchange *exchange);

/** exchange_cancel() - drop the body, if one is being read */
void exchange_cancel(struct exchange *exchange);

#endif
