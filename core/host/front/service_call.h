/*
 * A service binding as a source of invocations. The caller's thread, the origin, lends the call to
 * one on which the target runs, and gets it back when the invocation is over. Even if the two are one
 * thread, they talk by batched messages and bridges alone: so placement changes nothing that a script
 * can see, and no pipe is ever on the ledger of one tenant while another writes to it.
 *
 * A call also lasts as long as those that its invocation makes in turn. So the first of a tree of
 * calls can count all the rest, and keeps a drain waiting for them.
 */
#ifndef WEFT_HOST_FRONT_SERVICE_CALL_H
#define WEFT_HOST_FRONT_SERVICE_CALL_H

#include "host/front/front.h"
#include "host/front/toll.h"
#include "host/run/caller.h"
#include "workers/fetch_trigger.h"
#include "workers/objects/object.h"
#include "workers/services/service.h"

/**
 * struct service_call
 *
 * These never change:
 * @seat:        the caller's, which @toll holds
 * @parent:      the call whose invocation made this one, or NULL
 * @root:        the first of its tree, which counts its @descendants; that is atomic
 * @name:        the target's, unless @is_self, in which case it is the caller's
 * @message:     a session's first, or NULL
 * @site, @hops: the host that the first request came to, and what http_hops() said of that
 *
 * The origin's:
 * @ops:       NULL once the caller's script has left, with @error
 * @toll:      for the whole block, whose strings are in @room
 * @input:     a session's further messages, on their way with @feed
 * @over:      @end has come; it is @settled once no message of its own is on its way either
 *
 * The target's, until it posts them:
 * @body:      on its way with @start, or with @end if the call is @returned untaken
 * @messages:  a session's, on its way with @opened
 * @refused:   the target's `callers` lacks the caller
 * @reply:     has the strings of @response, or a session's message, or else what the handler threw
 * @content:   the response's body, on its way with @answer
 * @holds:     its invocation, and the calls that this has made
 * @done_seen: @done came before @end was posted
 */
struct service_call {
	struct seat *seat;
	struct service_call *parent, *root;
	const char *name;
	bool is_self;
	struct web_clone *message;
	struct object_address object;
	unsigned int depth, descendants, hops;
	struct weft_str site;

	struct front *origin, *target;
	const struct weft_http_call_ops *ops;
	void *user;
	struct toll toll;
	struct bridge *input;
	bool done_sent, over, settled;
	int error;

	struct caller caller;
	struct call_address address;
	struct weft_http_request request;
	struct fetch_input fetch;
	struct session_input session;
	struct bridge *body, *messages, *content;
	enum outcome outcome;
	struct weft_http_response response;
	struct weft_buf reply;
	unsigned int holds;
	bool refused, returned, released, ended, done_seen;

	struct weft_message start, feed, done, opened, answer, end;
	_Alignas(struct weft_http_header) char room[];
};

static inline void service_post(struct front *to, struct weft_message *message,
				void (*deliver)(struct weft_message *))
{
	message->deliver = deliver;
	weft_thread_post_batched(to->thread, message);
}

/* service_copy.c: these fill memory that has been sized beforehand, and move *@room past it. */

struct weft_str service_copy_text(char **room, struct weft_str text);
size_t service_content_size(const struct weft_http_content *content);

/** service_copy_content() - all but the pipe; it must come first, as it needs *@room aligned */
struct weft_http_content service_copy_content(char **room, const struct weft_http_content *content);

/* service_origin.c */

extern const struct service_ops service_ops;

/** service_find() - the tenant that @call is for, as @front's routes have it; or NULL */
struct tenant *service_find(struct front *front, const struct service_call *call);

/* For the request's body. Each returns false without memory, in which case that has been closed. */
bool service_send_body(struct service_call *call, struct front *to);
bool service_receive_body(struct service_call *call);

void service_deliver_opened(struct weft_message *message);
void service_deliver_answer(struct weft_message *message);
void service_deliver_end(struct weft_message *message);
void service_deliver_late_done(struct weft_message *message);

/* service_target.c */

void service_deliver_start(struct weft_message *message);
void service_deliver_feed(struct weft_message *message);
void service_deliver_done(struct weft_message *message);

/** service_call_of() - the call that made @invocation, or NULL if something else did */
struct service_call *service_call_of(const struct invocation *invocation);

/** service_put() - drop one of @call's holds. Context: its target's thread. */
void service_put(struct service_call *call);

#endif
