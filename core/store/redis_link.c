/* Connecting to the Redis server, logging in, reading its replies, and saying what is wrong with it. */
#include "store/redis_link.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft/thread.h>

#include "lib/log.h"
#include "net/dial.h"

/* For connecting, for logging in, and from then on for each reply. */
#define TIMEOUT_SECONDS 3
/* Firewalls forget a connection that is silent for long, without telling either end. */
#define IDLE_NS (60 * WEFT_SEC)
/* The script gives far less, so this only keeps another kind of server from filling the memory. */
#define MAX_REPLY (4 * MIB)
#define LOG_INTERVAL_NS (10 * WEFT_SEC)
#define CAUSE_SIZE 200
#define SHA_LEN 40

__asm__(".pushsection .rodata\n"
	"weft_redis_script: .incbin \"core/store/redis.lua\"\n"
	".byte 0\n"
	".popsection");
extern const char weft_redis_script[] __attribute__((visibility("hidden")));

/* The commands that open a connection, in their order. */
enum greeting {
	AUTH,
	SELECT,
	LOAD,
	APPENDONLY,
	APPENDFSYNC,
	EVICTION,
	GREETINGS
};

/* What the server must have for no acknowledged write to be lost. */
static const struct {
	const char *name, *value;
} safe_settings[GREETINGS] = {
	[APPENDONLY] = { "appendonly", "yes" },
	[APPENDFSYNC] = { "appendfsync", "always" },
	[EVICTION] = { "maxmemory-policy", "noeviction" },
};

/**
 * struct redis_link
 * @greetings: a bit for each that awaits its reply
 * @awaited:   how many steps do
 * @unread:    the bytes that have come since the last whole reply
 * @stale:     the server has forgotten the script, or has become a replica
 */
struct redis_link {
	const struct redis_link_ops *ops;
	void *user;
	struct weft_transport transport;
	union weft_addr addr;
	struct weft_dial *dial;
	struct weft_timer timer;
	redisReader *reader;
	unsigned int greetings, awaited;
	size_t unread;
	bool stale;
	char sha[SHA_LEN];
};

/* All but @url are atomic. @checked has a bit for each of the settings that has been looked at. */
static struct {
	struct redis_url url;
	uint64_t quiet_until;
	unsigned int checked;
	bool down;
} server;

void redis_configure(const struct redis_url *url)
{
	server.url = *url;
}

bool redis_is_used(void)
{
	return server.url.port;
}

/* The log. */

static void log_server(enum log_level level, const char *words)
{
	bool bracketed = strchr(server.url.host, ':');

	log_printf(level, NULL, "the KV server at %s%s%s:%u %s", bracketed ? "[" : "",
		   server.url.host, bracketed ? "]" : "", server.url.port, words);
}

static void log_fault(const char *cause)
{
	uint64_t until = __atomic_load_n(&server.quiet_until, __ATOMIC_RELAXED), now = weft_now();

	if (now >= until &&
	    __atomic_compare_exchange_n(&server.quiet_until, &until, now + LOG_INTERVAL_NS, false,
					__ATOMIC_RELAXED, __ATOMIC_RELAXED))
		log_server(LOG_LEVEL_ERROR, cause);
}

static void check_setting(enum greeting greeting, const redisReply *reply)
{
	const char *name = safe_settings[greeting].name, *safe = safe_settings[greeting].value;
	bool told = reply->type == REDIS_REPLY_ARRAY && reply->elements == 2 &&
		    reply->element[1]->type == REDIS_REPLY_STRING;
	char words[CAUSE_SIZE];

	if (__atomic_fetch_or(&server.checked, 1U << greeting, __ATOMIC_RELAXED) >> greeting & 1)
		return;
	if (told && !strcmp(reply->element[1]->str, safe))
		return;
	if (told)
		snprintf(words, sizeof(words),
			 "has '%s %.32s', so it may lose acknowledged writes; set '%s %s'", name,
			 reply->element[1]->str, name, safe);
	else
		snprintf(words, sizeof(words),
			 "does not show its settings; it may lose writes unless it has '%s %s'",
			 name, safe);
	log_server(LOG_LEVEL_WARN, words);
}

/* Failing. */

static void fail(struct redis_link *link, const char *cause, bool silent)
{
	__atomic_store_n(&server.down, true, __ATOMIC_RELAXED);
	log_fault(cause);
	link->ops->failed(link->user, cause, silent);
}

/* Some servers repeat a command's arguments in an error, so none of a login's is ever shown. */
static const char *explain(const redisReply *error, bool of_login, char words[CAUSE_SIZE])
{
	static const struct {
		const char *code, *cause;
	} known[] = {
		{ "NOAUTH", "needs a password; put it in kv-url" },
		{ "OOM ", "is out of memory" },
		{ "MISCONF", "cannot write to its disk" },
		{ "READONLY", "is a replica, which takes no writes" },
		{ "LOADING", "is loading its data" },
		{ "max number of clients", "has too many clients" },
		{ "DB index is out of range", "has no database with the number in kv-url" },
	};
	static const char layout[] = "LAYOUT ";

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (strstr(error->str, known[i].code))
			return known[i].cause;
	}
	if (of_login)
		return "refuses the user or the password in kv-url";
	if (!strncmp(error->str, layout, strlen(layout)))
		snprintf(words, CAUSE_SIZE, "has its keys in layout %.100s; upgrade weft",
			 error->str + strlen(layout));
	else
		snprintf(words, CAUSE_SIZE, "answers with an error: %.150s", error->str);
	return words;
}

static void on_dial_failed(void *user, int error, const char *cause)
{
	struct redis_link *link = user;
	char words[CAUSE_SIZE];

	snprintf(words, sizeof(words), "cannot be reached: %s", cause);
	fail(link, words, false);
}

static void on_ended(void *user, int error)
{
	struct redis_link *link = user;

	if (link->dial)
		weft_dial_failed(link->dial, error ?: -ECONNRESET,
				 weft_transport_cause(&link->transport, error ?: -ECONNRESET));
	else if (link->greetings || link->awaited)
		fail(link, "has closed the connection", false);
	else
		link->ops->failed(link->user, NULL, false);
}

static void on_timer(struct weft_timer *timer)
{
	struct redis_link *link = container_of(timer, struct redis_link, timer);
	char words[CAUSE_SIZE];

	snprintf(words, sizeof(words), "has not answered for %d seconds", TIMEOUT_SECONDS);
	if (link->greetings || link->awaited)
		fail(link, words, true);
	else
		link->ops->failed(link->user, NULL, false);
}

static void restart_timer(struct redis_link *link)
{
	weft_timer_start(weft_thread_io(weft_thread_self), &link->timer,
			 weft_now() + (link->greetings || link->awaited ?
					       TIMEOUT_SECONDS * WEFT_SEC :
					       IDLE_NS));
}

/* Sending. */

static void put_argument(struct weft_buf *out, struct weft_str argument)
{
	weft_buf_printf(out, "$%zu\r\n", argument.len);
	weft_buf_add_str(out, argument);
	weft_buf_puts(out, "\r\n");
}

void redis_add(struct redis_step *step, struct weft_str argument)
{
	put_argument(&step->bytes, argument);
	step->count++;
}

void redis_add_number(struct redis_step *step, int64_t number)
{
	char digits[24];

	snprintf(digits, sizeof(digits), "%" PRId64, number);
	redis_add(step, weft_str_of(digits));
}

void redis_link_send(struct redis_link *link, const struct redis_step *step)
{
	struct weft_buf *out = weft_transport_output(&link->transport);

	weft_buf_printf(out, "*%u\r\n$7\r\nEVALSHA\r\n$%d\r\n%.*s\r\n$1\r\n0\r\n", step->count + 3,
			SHA_LEN, SHA_LEN, link->sha);
	weft_buf_add_str(out, weft_buf_str(&step->bytes));
	if (!link->awaited++)
		restart_timer(link);
}

/* @third may be NULL. */
static void greet(struct redis_link *link, enum greeting greeting, const char *first,
		  const char *second, const char *third)
{
	struct weft_buf *out = weft_transport_output(&link->transport);

	weft_buf_printf(out, "*%d\r\n", third ? 3 : 2);
	put_argument(out, weft_str_of(first));
	put_argument(out, weft_str_of(second));
	if (third)
		put_argument(out, weft_str_of(third));
	link->greetings |= 1U << greeting;
}

static void log_in(struct redis_link *link)
{
	const struct redis_url *url = &server.url;
	char database[16];

	snprintf(database, sizeof(database), "%u", url->database);
	if (*url->user)
		greet(link, AUTH, "AUTH", url->user, url->password);
	else if (*url->password)
		greet(link, AUTH, "AUTH", url->password, NULL);
	if (url->database)
		greet(link, SELECT, "SELECT", database, NULL);
}

static void on_connected(void *user)
{
	struct redis_link *link = user;
	unsigned int checked = __atomic_load_n(&server.checked, __ATOMIC_RELAXED);

	weft_dial_stop(&link->dial);
	log_in(link);
	greet(link, LOAD, "SCRIPT", "LOAD", weft_redis_script);
	for (enum greeting greeting = APPENDONLY; greeting < GREETINGS; greeting++) {
		if (!(checked >> greeting & 1))
			greet(link, greeting, "CONFIG", "GET", safe_settings[greeting].name);
	}
	restart_timer(link);
}

/* Receiving. These return what is wrong with the connection, or NULL. */

static const char not_redis[] = "does not speak the protocol of Redis";

static const char *take_greeting(struct redis_link *link, const redisReply *reply,
				 char words[CAUSE_SIZE])
{
	enum greeting greeting = __builtin_ctz(link->greetings);

	if (greeting > LOAD)
		check_setting(greeting, reply);
	else if (reply->type == REDIS_REPLY_ERROR)
		return explain(reply, greeting == AUTH, words);
	else if (greeting == LOAD && (reply->type != REDIS_REPLY_STRING || reply->len != SHA_LEN))
		return not_redis;
	else if (greeting == LOAD)
		memcpy(link->sha, reply->str, SHA_LEN);
	link->greetings &= ~(1U << greeting);
	if (!link->greetings && __atomic_exchange_n(&server.down, false, __ATOMIC_RELAXED)) {
		__atomic_store_n(&server.quiet_until, 0, __ATOMIC_RELAXED);
		log_server(LOG_LEVEL_INFO, "answers again");
	}
	return NULL;
}

static const char *take_result(struct redis_link *link, const redisReply *reply,
			       char words[CAUSE_SIZE])
{
	const char *cause = NULL;

	if (!link->awaited)
		return not_redis;
	link->awaited--;
	if (reply->type != REDIS_REPLY_ERROR) {
		link->ops->replied(link->user, reply, NULL);
		return NULL;
	}
	if (strncmp(reply->str, "NOSCRIPT", strlen("NOSCRIPT")) != 0) {
		cause = explain(reply, false, words);
		log_fault(cause);
	}
	/* After a failover, the name may lead a new connection to the new primary. */
	link->stale |= !cause || strstr(reply->str, "READONLY");
	link->ops->replied(link->user, NULL, cause);
	return NULL;
}

static const char *take_replies(struct redis_link *link, char words[CAUSE_SIZE])
{
	const char *cause = NULL;
	void *reply;

	while (!cause) {
		if (redisReaderGetReply(link->reader, &reply))
			return link->reader->err == REDIS_ERR_OOM ?
				       "has sent more than there is memory for" :
				       not_redis;
		if (!reply)
			return link->unread > MAX_REPLY ? not_redis : NULL;
		link->unread = 0;
		cause = link->greetings ? take_greeting(link, reply, words) :
					  take_result(link, reply, words);
		freeReplyObject(reply);
		restart_timer(link);
	}
	return cause;
}

static void on_received(void *user, const char *data, size_t len)
{
	struct redis_link *link = user;
	bool was_waiting = link->greetings || link->awaited;
	char words[CAUSE_SIZE];
	const char *cause;

	link->unread += len;
	/* If this fails, so does the reader's next call. */
	redisReaderFeed(link->reader, data, len);
	cause = was_waiting ? take_replies(link, words) : not_redis;
	if (cause)
		fail(link, cause, false);
	else if (link->greetings || link->awaited)
		return;
	else if (link->stale)
		link->ops->failed(link->user, NULL, false);
	else
		link->ops->ready(link->user);
}

static const struct weft_socket_ops socket_ops = {
	.connected = on_connected,
	.received = on_received,
	.ended = on_ended,
};

void redis_link_close(struct redis_link *link)
{
	weft_dial_stop(&link->dial);
	weft_transport_close(&link->transport);
	weft_timer_stop(weft_thread_io(weft_thread_self), &link->timer);
	if (link->reader)
		redisReaderFree(link->reader);
	free(link);
}

/* The operator has chosen the server, so no outbound policy applies. */
static int dial(struct redis_link *link, struct weft_dns *dns)
{
	const struct weft_dial_plan plan = {
		.io = weft_thread_io(weft_thread_self),
		.dns = dns,
		.host = server.url.host,
		.port = server.url.port,
		.timeout = TIMEOUT_SECONDS * WEFT_SEC,
		.secure = server.url.secure,
		.background_files = true,
		.transport = &link->transport,
		.addr = &link->addr,
		.ops = &socket_ops,
		.failed = on_dial_failed,
		.user = link,
	};

	return weft_dial_start(&link->dial, &plan);
}

struct redis_link *redis_link_open(struct weft_dns *dns, const struct redis_link_ops *ops,
				   void *user)
{
	struct redis_link *link = calloc(1, sizeof(*link));

	if (!link)
		return NULL;
	link->ops = ops;
	link->user = user;
	weft_timer_init(&link->timer, on_timer);
	link->reader = redisReaderCreate();
	if (link->reader && !dial(link, dns))
		return link;
	redis_link_close(link);
	return NULL;
}
