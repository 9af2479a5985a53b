/* The admin address, on the control thread, so that a scrape holds up no tenant. */
#include "host/observe/admin.h"

#include <stdlib.h>
#include <weft/http_server.h>

#include "io/reserve.h"

struct admin {
	const struct host_view *view;
	struct command_desk *desk;
	struct weft_http_server *server;
	struct weft_listener *listener;
};

static bool is_path(struct weft_str target, struct weft_str path)
{
	const char *query = memchr(target.data, '?', target.len);

	target.len = query ? (size_t)(query - target.data) : target.len;
	return weft_str_equal(target, path);
}

static int say(struct weft_buf *body, int status, const char *text)
{
	weft_buf_puts(body, text);
	return status;
}

static int answer(const struct host_view *view, struct weft_str target, struct weft_buf *body)
{
	if (is_path(target, WEFT_STR("/healthz")))
		return say(body, 200, "ok\n");
	if (is_path(target, WEFT_STR("/readyz"))) {
		if (view->readiness == READINESS_SERVING)
			return say(body, 200, "ready\n");
		return say(body, 503,
			   view->readiness == READINESS_STARTING ? "starting\n" : "draining\n");
	}
	if (!is_path(target, WEFT_STR("/metrics")))
		return say(body, 404, "There are /healthz, /readyz and /metrics.\n");
	metrics_write(view, body);
	return 200;
}

static void on_request(void *user, struct weft_exchange *exchange)
{
	const struct weft_http_header headers[] = {
		{ WEFT_STR("Content-Type"), WEFT_STR("text/plain; version=0.0.4; charset=utf-8") },
		{ WEFT_STR("Connection"), WEFT_STR("close") },
	};
	/* While descriptors are short, the next probe needs this connection's. */
	struct weft_http_response response = {
		.content = { .headers = headers, .header_count = weft_reserve_refill() ? 1 : 2 },
	};
	WEFT_AUTO_BUF struct weft_buf body = { 0 };
	struct admin *admin = user;

	if (desk_take(admin->desk, exchange))
		return;
	if (exchange->request.content.pipe)
		weft_pipe_close(exchange->request.content.pipe);
	response.status = answer(admin->view, exchange->request.target, &body);
	if (body.failed)
		response.status = 503;
	else
		response.content.bytes = weft_buf_str(&body);
	weft_exchange_respond(exchange, &response);
	weft_exchange_release(exchange);
}

/* Only a command's exchange is held for long enough to get here. */
static void on_done(void *user, struct weft_exchange *exchange, int error)
{
	desk_exchange_done(exchange);
}

static void on_accepted(void *user, int fd)
{
	weft_http_server_adopt(((struct admin *)user)->server, fd);
}

struct admin *admin_start(const struct host_view *view, struct command_desk *desk, int fd)
{
	static const struct weft_http_server_ops ops = { .request = on_request, .done = on_done };
	static const struct weft_http_server_options options = { .user_size = DESK_USER_SIZE };
	struct weft_io *io = weft_thread_io(view->folder->control);
	struct admin *admin = calloc(1, sizeof(*admin));

	if (!admin)
		return NULL;
	admin->view = view;
	admin->desk = desk;
	desk_start(desk);
	admin->server = weft_http_server_create(io, &options, &ops, admin);
	if (admin->server)
		admin->listener = weft_listener_open(io, fd, on_accepted, admin);
	if (!admin->listener) {
		admin_stop(admin);
		return NULL;
	}
	weft_listener_use_reserve(admin->listener);
	return admin;
}

void admin_stop(struct admin *admin)
{
	if (!admin)
		return;
	if (admin->listener)
		weft_listener_close(admin->listener);
	if (admin->server)
		weft_http_server_destroy(admin->server);
	free(admin);
}
