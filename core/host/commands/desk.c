/* Admitting a command: its token, its name and its tenant. */
#include "host/commands/desk.h"

#include <weft/socket.h>

#include "host/commands/wire.h"
#include "host/run/tenant.h"
#include "lib/log.h"
#include "net/fields.h"
#include "web/url/url.h"

#define MAX_COMMANDS 64
#define WRONG_TOKEN_WARNING_INTERVAL (10 * WEFT_SEC)

static void refuse(struct weft_exchange *exchange, int status, const char *format, ...)
	PRINTF_LIKE(3, 4);

static void refuse(struct weft_exchange *exchange, int status, const char *format, ...)
{
	/* The connection closes, so that a stranger's upload is not read to its end. */
	const struct weft_http_header headers[] = {
		{ WEFT_STR("Content-Type"), WEFT_STR("text/plain; charset=utf-8") },
		{ WEFT_STR("Connection"), WEFT_STR("close") },
		{ status == 401 ? WEFT_STR("WWW-Authenticate") : WEFT_STR("Allow"),
		  status == 401 ? WEFT_STR("Bearer") : WEFT_STR("POST") },
	};
	struct weft_http_response response = {
		.status = status,
		.content = { .headers = headers,
			     .header_count = status == 401 || status == 405 ? 3 : 2 },
	};
	WEFT_AUTO_BUF struct weft_buf cause = { 0 };
	va_list args;

	va_start(args, format);
	weft_buf_vprintf(&cause, format, args);
	va_end(args);
	weft_buf_putc(&cause, '\n');
	response.content.bytes = weft_buf_str(&cause);
	if (exchange->request.content.pipe)
		weft_pipe_close(exchange->request.content.pipe);
	weft_exchange_respond(exchange, &response);
	weft_exchange_release(exchange);
}

static bool has_token(const struct command_desk *desk, const struct weft_http_request *request)
{
	const struct weft_http_header *header =
		weft_http_find(&request->content, WEFT_STR("authorization"));
	struct weft_str token = header ? header->value : WEFT_STR("");

	return weft_skip_prefix(&token, WEFT_STR("Bearer ")) &&
	       tokens_have(desk->tokens, token_trimmed(token));
}

static void refuse_token(struct command_desk *desk, struct weft_exchange *exchange)
{
	char text[WEFT_ADDR_TEXT_SIZE];
	uint64_t now = weft_now();
	union weft_addr peer;

	if (now >= desk->quiet_until && !weft_exchange_peer(exchange, &peer)) {
		desk->quiet_until = now + WRONG_TOKEN_WARNING_INTERVAL;
		log_printf(LOG_LEVEL_WARN, NULL, "refused a command from %s: its token is wrong",
			   weft_addr_format(&peer, text));
	}
	refuse(exchange, 401, "the token is wrong: WEFT_TOKEN must be one in --deploy-token-file");
}

/* Takes what comes before the next @separator off @text, and that too. */
static struct weft_str take_part(struct weft_str *text, char separator)
{
	const char *end = memchr(text->data, separator, text->len);
	struct weft_str part = { text->data, end ? (size_t)(end - text->data) : text->len };

	weft_advance(text, part.len + !!end);
	return part;
}

static const struct command_type *find_type(struct weft_str name)
{
	for_each_registered(type, command_type) {
		if (weft_str_equal(name, weft_str_of((*type)->name)))
			return *type;
	}
	return NULL;
}

/* One that is served alone also goes by the name that its data has, which may be its config's. */
static void admit_to(struct command_desk *desk, struct weft_exchange *exchange,
		     const struct command_type *type, const char *name, struct weft_str query)
{
	const struct roster *roster = desk->folder->roster;
	struct deployment *deployment = desk->folder->file && roster->count ?
						roster->deployments[0] :
						roster_find(roster, name);
	struct code *code = deployment ? slot_acquire(&desk->reader, &deployment->code) : NULL;
	const char *data_name = deployment ? tenant_data_name(tenant_of(deployment), code) : NULL;
	struct vault *vault;

	if (!deployment)
		refuse(exchange, 404, "there is no tenant '%s'", name);
	else if (strcasecmp(name, deployment->name) != 0 && strcasecmp(name, data_name) != 0)
		refuse(exchange, 404, "there is no tenant '%s'; this host serves only '%s'", name,
		       data_name);
	else if (!(vault = vault_get(data_name, tenant_data_limits(deployment->settings))) ||
		 !command_open(desk, type, deployment, vault, exchange, query))
		refuse(exchange, 503, "the host is out of memory");
	ref_put(code);
}

static void admit(struct command_desk *desk, struct weft_exchange *exchange, struct weft_str rest)
{
	struct weft_str path = take_part(&rest, '?'), name = take_part(&path, '/');
	const struct command_type *type = find_type(name);
	WEFT_AUTO_BUF struct weft_buf tenant = { 0 };

	web_percent_decode(path, &tenant);
	if (!type)
		refuse(exchange, 404, "this host, weft " WEFT_VERSION ", has no command '%.*s'",
		       (int)name.len, name.data);
	else if (!weft_buf_cstr(&tenant))
		refuse(exchange, 503, "the host is out of memory");
	else if (strlen(tenant.data) != tenant.len)
		refuse(exchange, 400, "the tenant's name has a NUL in it");
	else
		admit_to(desk, exchange, type, tenant.data, rest);
}

void desk_start(struct command_desk *desk)
{
	ck_epoch_register(desk->folder->epoch, &desk->reader, NULL);
}

bool desk_take(struct command_desk *desk, struct weft_exchange *exchange)
{
	struct weft_str rest = exchange->request.target;

	if (!weft_skip_prefix(&rest, WEFT_STR(COMMAND_PATH)))
		return false;
	if (!desk->tokens->digests.len)
		refuse(exchange, 403, "commands are off; start the host with --deploy-token-file");
	else if (!has_token(desk, &exchange->request))
		refuse_token(desk, exchange);
	else if (!weft_str_equal(exchange->request.method, WEFT_STR("POST")))
		refuse(exchange, 405, "a command is a POST");
	else if (desk->closed)
		refuse(exchange, 503, "%s", desk->closed);
	else if (desk->count >= MAX_COMMANDS)
		refuse(exchange, 503, "the host has %d commands under way; try later",
		       MAX_COMMANDS);
	else
		admit(desk, exchange, rest);
	return true;
}
