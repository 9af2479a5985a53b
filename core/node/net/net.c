/* Errors, addresses and names, as the native parts of the network's modules make and check them. */
#include "node/net/net.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <weft/dns.h>

int node_set(JSContext *ctx, JSValueConst object, const char *name, JSValue value)
{
	if (JS_IsException(value))
		return -1;
	return JS_DefinePropertyValueStr(ctx, object, name, value, JS_PROP_C_W_E) < 0 ? -1 : 0;
}

int node_push(JSContext *ctx, JSValueConst array, JSValue value)
{
	JS_AUTO JSValue item = value;
	int64_t length;

	if (JS_IsException(item) || JS_GetLength(ctx, array, &length))
		return -1;
	if (JS_DefinePropertyValueUint32(ctx, array, length, js_take(&item), JS_PROP_C_W_E) < 0)
		return -1;
	return 0;
}

JSValue node_net_error(JSContext *ctx, const char *code, const char *message)
{
	JS_AUTO JSValue error = JS_NewPlainError(ctx, "%s", message);

	if (JS_IsException(error) || node_set(ctx, error, "code", JS_NewString(ctx, code)))
		return JS_EXCEPTION;
	return js_take(&error);
}

JSValue node_net_throw(JSContext *ctx, const char *code, const char *message)
{
	JSValue error = node_net_error(ctx, code, message);

	return JS_IsException(error) ? error : JS_Throw(ctx, error);
}

const char *node_errno_code(int error)
{
	if (error == -EIO || error == -EAGAIN)
		return "EAI_AGAIN";
	return error == -ENOENT ? "ENOTFOUND" : strerrorname_np(-error);
}

JSValue node_ip_text(JSContext *ctx, const union weft_addr *addr)
{
	char text[INET6_ADDRSTRLEN] = "";

	if (addr->any.sa_family == AF_INET)
		inet_ntop(AF_INET, &addr->v4.sin_addr, text, sizeof(text));
	else
		inet_ntop(AF_INET6, &addr->v6.sin6_addr, text, sizeof(text));
	return JS_NewString(ctx, text);
}

JSValue node_parse_ip(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str text = js_to_usv_string(ctx, argv[0]);
	uint8_t bytes[sizeof(struct in6_addr)];

	if (!text.data)
		return JS_EXCEPTION;
	if (strlen(text.data) != text.len)
		return JS_UNDEFINED;
	if (inet_pton(AF_INET, text.data, bytes) == 1)
		return JS_NewUint8ArrayCopy(ctx, bytes, sizeof(struct in_addr));
	if (inet_pton(AF_INET6, text.data, bytes) == 1)
		return JS_NewUint8ArrayCopy(ctx, bytes, sizeof(bytes));
	return JS_UNDEFINED;
}

JSValue node_format_ip(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	union weft_addr addr = { .v6.sin6_family = AF_INET6 };
	struct weft_str bytes;

	if (js_to_bytes(ctx, argv[0], &bytes))
		return JS_EXCEPTION;
	if (bytes.len == sizeof(addr.v4.sin_addr)) {
		addr.any.sa_family = AF_INET;
		memcpy(&addr.v4.sin_addr, bytes.data, bytes.len);
	} else if (bytes.len == sizeof(addr.v6.sin6_addr)) {
		memcpy(&addr.v6.sin6_addr, bytes.data, bytes.len);
	} else {
		return JS_UNDEFINED;
	}
	return node_ip_text(ctx, &addr);
}

bool node_is_host_name(struct weft_str name)
{
	if (!name.len || name.len > WEFT_DNS_MAX_NAME)
		return false;
	for (size_t i = 0; i < name.len; i++) {
		unsigned char c = name.data[i];

		if (!c || (!isalnum(c) && !strchr("-_.:*", c)))
			return false;
	}
	return true;
}
