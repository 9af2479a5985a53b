/* The headers with which HTTP becomes a WebSocket (RFC 6455, section 4). */
#include <openssl/evp.h>
#include <openssl/sha.h>

#include "lib/random.h"
#include "net/fields.h"
#include "net/websocket.h"

#define KEY_BYTES 16
#define KEY_SUFFIX "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"

static bool lists(const struct weft_http_content *content, struct weft_str name,
		  struct weft_str wanted)
{
	for (size_t i = 0; i < content->header_count; i++) {
		struct weft_str list = content->headers[i].value, item;

		while (weft_name_is(content->headers[i].name, name) &&
		       weft_next_item(&list, &item)) {
			if (weft_str_iequal(item, wanted))
				return true;
		}
	}
	return false;
}

bool weft_http_wants_websocket(const struct weft_http_content *content)
{
	return lists(content, WEFT_STR("upgrade"), WEFT_STR("websocket"));
}

static bool is_upgrade(const struct weft_http_content *content)
{
	return weft_http_wants_websocket(content) &&
	       lists(content, WEFT_STR("connection"), WEFT_STR("upgrade"));
}

/* Return: the value of the header @name; empty unless there is just one. */
static struct weft_str only_value(const struct weft_http_content *content, struct weft_str name)
{
	const struct weft_http_header *found = NULL;

	for (size_t i = 0; i < content->header_count; i++) {
		if (!weft_name_is(content->headers[i].name, name))
			continue;
		if (found)
			return WEFT_STR("");
		found = &content->headers[i];
	}
	return found ? found->value : WEFT_STR("");
}

int weft_ws_make_key(char key[WS_KEY_LEN + 1])
{
	unsigned char bytes[KEY_BYTES];
	int err = weft_random_fill(bytes, sizeof(bytes));

	if (!err)
		EVP_EncodeBlock((unsigned char *)key, bytes, sizeof(bytes));
	return err;
}

bool weft_ws_make_accept(const char *key, char accept[WS_ACCEPT_LEN + 1])
{
	unsigned char text[WS_KEY_LEN + sizeof(KEY_SUFFIX)], digest[SHA_DIGEST_LENGTH];

	memcpy(mempcpy(text, key, WS_KEY_LEN), KEY_SUFFIX, sizeof(KEY_SUFFIX));
	if (!SHA1(text, sizeof(text) - 1, digest))
		return false;
	EVP_EncodeBlock((unsigned char *)accept, digest, sizeof(digest));
	return true;
}

bool weft_ws_is_own_header(const struct weft_http_header *header)
{
	return weft_is_named(header, "sec-websocket-key") ||
	       weft_is_named(header, "sec-websocket-accept") ||
	       weft_is_named(header, "sec-websocket-version") ||
	       weft_is_named(header, "sec-websocket-extensions");
}

static bool is_key(struct weft_str text)
{
	if (text.len != WS_KEY_LEN || memcmp(text.data + WS_KEY_LEN - 2, "==", 2) != 0)
		return false;
	for (size_t i = 0; i < WS_KEY_LEN - 2; i++) {
		char c = text.data[i], lower = (char)(c | 0x20);

		if ((lower < 'a' || lower > 'z') && (c < '0' || c > '9') && c != '+' && c != '/')
			return false;
	}
	return true;
}

static int refuse(struct weft_str *text, int status, const char *cause)
{
	*text = weft_str_of(cause);
	return status;
}

int weft_ws_check_request(const struct weft_http_request *request, struct weft_str *text)
{
	const struct weft_http_content *content = &request->content;

	if (!weft_str_equal(request->method, WEFT_STR("GET")))
		return refuse(text, 400, "A WebSocket handshake must be a GET\n");
	if (!is_upgrade(content))
		return refuse(text, 400, "Missing Upgrade: websocket or Connection: Upgrade\n");
	if (!weft_str_equal(only_value(content, WEFT_STR("sec-websocket-version")), WEFT_STR("13")))
		return refuse(text, 426, "Sec-WebSocket-Version must be 13\n");
	*text = only_value(content, WEFT_STR("sec-websocket-key"));
	return is_key(*text) ? 0 : refuse(text, 400, "Missing or invalid Sec-WebSocket-Key\n");
}

const char *weft_ws_check_response(const struct weft_http_content *content, const char *key)
{
	const struct weft_http_header *extensions =
		weft_http_find(content, WEFT_STR("sec-websocket-extensions"));
	char accept[WS_ACCEPT_LEN + 1];

	if (!is_upgrade(content))
		return "malformed response: the 101 is not an upgrade to WebSocket";
	if (!weft_ws_make_accept(key, accept) ||
	    !weft_str_equal(only_value(content, WEFT_STR("sec-websocket-accept")),
			    weft_str_of(accept)))
		return "malformed response: wrong Sec-WebSocket-Accept";
	if (extensions && extensions->value.len)
		return "malformed response: a WebSocket extension that was not offered";
	return NULL;
}
