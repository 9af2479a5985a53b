#include "host/client.h"

#include <inttypes.h>
#include <stdio.h>
#include <weft/http_server.h>

void client_send_error(struct client *client, int status, uint64_t request_id)
{
	struct weft_str reason = weft_http_reason(status);
	char body[64], id[17];
	const struct weft_http_header headers[] = {
		{ WEFT_STR("Content-Type"), WEFT_STR("text/plain; charset=utf-8") },
		{ WEFT_STR("X-Request-Id"), { id, sizeof(id) - 1 } },
	};
	struct weft_http_response response = {
		.status = status,
		.content = { .headers = headers, .header_count = request_id ? 2 : 1 },
	};

	snprintf(id, sizeof(id), "%016" PRIx64, request_id);
	snprintf(body, sizeof(body), "%.*s\n", (int)reason.len, reason.data);
	response.content.bytes = weft_str_of(body);
	client->ops->respond(client, &response);
}
