/* Copying a request or a response into one block, which any thread can then read. */
#include "host/front/service_call.h"

/* Each text is followed by a NUL. */
struct weft_str service_copy_text(char **room, struct weft_str text)
{
	char *copy = *room;

	if (text.len)
		memcpy(copy, text.data, text.len);
	copy[text.len] = '\0';
	*room += text.len + 1;
	return (struct weft_str){ copy, text.len };
}

size_t service_content_size(const struct weft_http_content *content)
{
	size_t size = content->header_count * sizeof(*content->headers) + content->bytes.len + 1;

	for (size_t i = 0; i < content->header_count; i++)
		size += content->headers[i].name.len + content->headers[i].value.len + 2;
	return size;
}

struct weft_http_content service_copy_content(char **room, const struct weft_http_content *content)
{
	struct weft_http_header *headers = (struct weft_http_header *)*room;

	*room += content->header_count * sizeof(*headers);
	for (size_t i = 0; i < content->header_count; i++) {
		headers[i].name = service_copy_text(room, content->headers[i].name);
		headers[i].value = service_copy_text(room, content->headers[i].value);
	}
	return (struct weft_http_content){
		.headers = headers,
		.header_count = content->header_count,
		.bytes = service_copy_text(room, content->pipe ? WEFT_STR("") : content->bytes),
	};
}
