/* The lists of an object's held WebSockets, by which its script finds them. */
#include "workers/objects/held_sockets.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>

#include "lib/compiler.h"

/* A tag begins with its text. */
static int compare_texts(const void *left, const void *right)
{
	const struct weft_str *a = left, *b = right;

	if (a->len != b->len)
		return a->len < b->len ? -1 : 1;
	return memcmp(a->data, b->data, a->len);
}

static struct held_tag *find_tag(struct held_set *set, const struct weft_str *text)
{
	struct held_tag **found = tfind(text, &set->tags, compare_texts);

	return found ? *found : NULL;
}

static struct held_tag *add_tag(struct held_set *set, const struct weft_str *text)
{
	struct held_tag *tag = malloc(sizeof(*tag) + text->len);

	if (!tag)
		return NULL;
	tag->text = (struct weft_str){ memcpy(tag + 1, text->data, text->len), text->len };
	weft_list_init(&tag->sockets);
	if (tsearch(tag, &set->tags, compare_texts))
		return tag;
	free(tag);
	return NULL;
}

struct weft_list *held_list(struct held_set *set, const struct weft_str *text)
{
	struct held_tag *tag = text ? find_tag(set, text) : NULL;

	if (!text)
		return &set->sockets;
	return tag ? &tag->sockets : NULL;
}

struct held_socket *held_socket_new(struct held_set *set, const struct weft_str *tags, size_t count)
{
	size_t size = sizeof(struct held_socket) + (count + 1) * sizeof(struct held_link);
	struct held_socket *socket = calloc(1, size);

	if (!socket)
		return NULL;
	socket->set = set;
	socket->holds = 1;
	weft_timer_init(&socket->wake, set->ops->look);
	socket->links[0].socket = socket;
	weft_list_add(&socket->links[0].list, &set->sockets);
	set->count++;
	for (size_t i = 0; i < count; i++) {
		struct held_link *link = &socket->links[i + 1];

		link->socket = socket;
		link->tag = find_tag(set, &tags[i]) ?: add_tag(set, &tags[i]);
		if (!link->tag) {
			held_socket_put(socket);
			return NULL;
		}
		weft_list_add_tail(&link->list, &link->tag->sockets);
		socket->tag_count++;
		size += sizeof(struct held_tag) + tags[i].len;
	}
	socket->holder.size = size;
	return socket;
}

void held_socket_leave(struct held_socket *socket)
{
	if (socket->left)
		return;
	socket->left = true;
	held_socket_put(socket);
}

void held_socket_put(void *data)
{
	struct held_socket *socket = data;
	struct held_set *set = socket->set;

	if (--socket->holds)
		return;
	if (socket->holder.end)
		web_socket_holder_release(&socket->holder, WEFT_WS_GOING_AWAY, "");
	for (struct held_link *link = socket->links; link <= socket->links + socket->tag_count;
	     link++) {
		weft_list_del(&link->list);
		if (link->tag && weft_list_empty(&link->tag->sockets)) {
			tdelete(link->tag, &set->tags, compare_texts);
			free(link->tag);
		}
	}
	free(socket);
	if (!--set->count)
		set->ops->emptied(set);
}

int held_set_respond(struct held_set *set, struct weft_str request, struct weft_str response)
{
	char *texts = request.data ? malloc(request.len + response.len + 1) : NULL;

	if (request.data && !texts)
		return -ENOMEM;
	free((void *)set->request.data);
	set->request = set->response = (struct weft_str){ 0 };
	if (!texts)
		return 0;
	set->request = (struct weft_str){ memcpy(texts, request.data, request.len), request.len };
	set->response = (struct weft_str){ memcpy(texts + request.len, response.data, response.len),
					   response.len };
	return 0;
}
