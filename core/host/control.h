/*
 * The host's parts, and the threads that run them.
 *
 * Each serving thread has a shard and a front. One more, the control thread, does all that may block
 * or take long: it watches the folder, reads weft.ini, places tenants, answers on the admin address
 * and takes signals. They talk by messages, and through what is published as "lib/ref.h" describes.
 */
#ifndef WEFT_HOST_CONTROL_H
#define WEFT_HOST_CONTROL_H

#include <signal.h>

#include "host/commands/tokens.h"
#include "host/deploy/folder.h"
#include "host/front/front.h"

/* What the control thread can tell a serving thread to do. */
enum serving_order {
	SERVING_START, /* never sent: a thread answers it once it has started */
	SERVING_ACCEPT,
	SERVING_LEAVE,	/* stop accepting, and answer once no connection is left to pass on */
	SERVING_CLOSE,	/* answer once no client is left */
	SERVING_SETTLE, /* answer once no work is left */
};

/* A serving thread's latest order, which comes with @ordered and is answered by @answer. */
struct serving {
	struct host *host;
	enum serving_order order;
	bool owes_answer;
	struct weft_message ordered, answer;
};

/**
 * struct host
 * @servings: one for each serving thread
 * @answered: called on the control thread when one of those has done what it was last told to
 * @admin_fd: a listening socket, or -1
 * @tokens:   of those who may give commands there
 * @is_stray: it serves one script, which lacks the bindings of the project that it is in
 */
struct host {
	struct folder folder;
	struct shard_set shards;
	struct front_set fronts;
	struct serving *servings;
	void (*answered)(struct host *host);
	const struct server_settings *server;
	int admin_fd;
	struct token_set tokens;
	bool is_stray;
	struct control *control;
	_Alignas(64) ck_epoch_t epoch;
};

/* control.c */

/** control_run() - run the serving threads and the control thread's loop. Return: an exit status. */
int control_run(struct host *host, const sigset_t *signals);

/* serving.c */

/* For &struct weft_runtime_config, with the host as its user. */
int serving_enter(struct weft_thread *thread, void *user);
void serving_leave(struct weft_thread *thread, void *user);

/** serving_order() - Context: the control thread, once the thread at @index has answered the last */
void serving_order(struct host *host, unsigned int index, enum serving_order order);

#endif
