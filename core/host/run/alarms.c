/* Which tenants have alarms, when each is next due, and their shares of what may run at once. */
#include "host/run/alarms.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>

#include "host/run/alarm_book.h"
#include "store/store.h"

/* Tenants with alarms under way divide this many between them, though each may have one. */
#define SHARED_DELIVERIES 512u
#define MAX_DELIVERIES 2048
#define MAX_READINGS 32
/* Timers run on the monotonic clock, so a step of the time of day is looked for this often. */
#define CHECK_NS WEFT_SEC
#define CLOCK_SLACK_MS 20

/* An entry has been brought forward. */
struct notice {
	struct weft_message message;
	const char *tenant;
	int64_t time;
};

/**
 * @books:   a tree by name, and @all a list, of those that have anything to wait for
 * @turns:   those that are due, in the order in which they came to be
 * @known:   the roster whose tenants have been looked at
 * @active:  how many books have any of the @deliveries
 * @offset:  the time of day less the monotonic clock, in milliseconds, when the timers were set
 * @rescan:  posted in place of a notice that there was no memory for, while @rescan_posted (atomic)
 */
static struct {
	struct folder *folder;
	const struct shard_set *shards;
	void (*idle)(struct folder *folder);
	bool running;
	void *books;
	struct weft_list all, turns;
	struct roster *known;
	unsigned int readings, deliveries, active;
	int64_t offset;
	struct weft_timer check, survey;
	struct weft_message rescan;
	bool rescan_posted;
	ck_epoch_record_t reader;
} alarms = { .all = { &alarms.all, &alarms.all }, .turns = { &alarms.turns, &alarms.turns } };

static struct weft_io *control_io(void)
{
	return weft_thread_io(weft_thread_self);
}

const struct shard_set *alarms_shards(void)
{
	return alarms.shards;
}

bool alarms_busy(void)
{
	return alarms.readings || alarms.deliveries;
}

struct tenant *alarms_tenant(const struct alarm_book *book)
{
	struct deployment *deployment;
	struct code *code;
	bool matches;

	if (!alarms.running || book->suspended || !alarms.folder->roster->count)
		return NULL;
	deployment = alarms.folder->project ? alarms.folder->roster->deployments[0] :
					      roster_find(alarms.folder->roster, book->name);
	if (!deployment)
		return NULL;
	code = slot_acquire(&alarms.reader, &deployment->code);
	matches = !strcmp(tenant_data_name(tenant_of(deployment), code), book->name);
	ref_put(code);
	return matches ? tenant_of(deployment) : NULL;
}

/* Books. */

/* A book begins with its name. */
static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void book_free(struct alarm_book *book)
{
	alarm_book_tidy(book);
	weft_list_del(&book->in_all);
	tdelete(book, &alarms.books, compare_names);
	free(book);
}

/* Has it wait for whatever comes next, or frees it if nothing does. */
static void schedule(struct alarm_book *book)
{
	uint64_t now = weft_now(), deadline;
	int64_t ms;

	if (!alarms_tenant(book))
		book->next = ALARM_NEVER;
	weft_timer_stop(control_io(), &book->timer);
	if (book->next == ALARM_NEVER) {
		weft_list_del(&book->in_turn);
		if (!book->reading && !book->running && !book->suspended)
			book_free(book);
		return;
	}
	if (book->reading || !weft_list_empty(&book->in_turn))
		return;
	/* A later time would overflow, and it only has to be looked at again by then. */
	ms = min(max(book->next, (int64_t)0) - alarm_clock(), (int64_t)INT32_MAX);
	deadline = max(now + max(ms, (int64_t)0) * WEFT_MSEC, book->paused_until);
	if (deadline <= now) {
		weft_list_add_tail(&book->in_turn, &alarms.turns);
		return;
	}
	weft_timer_start(control_io(), &book->timer, deadline);
	if (!weft_timer_pending(&alarms.check))
		weft_timer_start(control_io(), &alarms.check, now + CHECK_NS);
}

static void take_turns(void)
{
	while (!weft_list_empty(&alarms.turns) && alarms.readings < MAX_READINGS &&
	       alarms.deliveries + alarms.readings < MAX_DELIVERIES) {
		struct alarm_book *book =
			weft_list_first(&alarms.turns, struct alarm_book, in_turn);
		struct tenant *tenant = alarms_tenant(book);
		struct vault *vault =
			tenant ? vault_get(book->name,
					   tenant_data_limits(tenant->deployment.settings)) :
				 NULL;

		weft_list_del(&book->in_turn);
		if (!vault) {
			book->paused_until = weft_now() + WEFT_SEC;
			schedule(book);
			continue;
		}
		alarms.readings++;
		alarm_book_read(book, vault);
	}
}

static void advance(struct alarm_book *book)
{
	schedule(book);
	take_turns();
}

static void on_due(struct weft_timer *timer)
{
	advance(container_of(timer, struct alarm_book, timer));
}

static struct alarm_book *book_get(const char *name)
{
	struct alarm_book **found = tfind(&name, &alarms.books, compare_names), *book;

	if (found)
		return *found;
	book = calloc(1, sizeof(*book) + strlen(name) + 1);
	if (!book)
		return NULL;
	book->name = memcpy(book + 1, name, strlen(name) + 1);
	book->next = ALARM_NEVER;
	weft_list_init(&book->deliveries);
	weft_list_init(&book->in_turn);
	weft_timer_init(&book->timer, on_due);
	if (!tsearch(book, &alarms.books, compare_names)) {
		free(book);
		return NULL;
	}
	weft_list_add_tail(&book->in_all, &alarms.all);
	return book;
}

/* Shares. */

bool alarms_admit(struct alarm_book *book, struct tenant *tenant)
{
	/* Half of the tenant's invocations are left for its requests. */
	uint64_t most = min(tenant->deployment.settings->limits.max_requests / 2,
			    (uint64_t)min(SHARED_DELIVERIES / max(alarms.active, 1u),
					  (unsigned int)ALARMS_AT_ONCE));

	if (alarms.deliveries >= MAX_DELIVERIES || (book->running && book->running >= most))
		return false;
	alarms.active += !book->running++;
	alarms.deliveries++;
	return true;
}

static void carry_on(struct alarm_book *book)
{
	advance(book);
	if (!alarms_busy())
		alarms.idle(alarms.folder);
}

void alarms_note_read(struct alarm_book *book)
{
	alarms.readings--;
	carry_on(book);
}

void alarms_note_ended(struct alarm_book *book)
{
	alarms.active -= !--book->running;
	alarms.deliveries--;
	carry_on(book);
}

/* Finding out. */

static void survey_all_later(void)
{
	ref_put(alarms.known);
	alarms.known = NULL;
	weft_timer_start(control_io(), &alarms.survey, weft_now() + WEFT_SEC);
}

static void expect_alarm(const char *tenant, int64_t time)
{
	struct alarm_book *book = book_get(tenant);

	if (!book) {
		survey_all_later();
		return;
	}
	book->next = min(book->next, time);
	advance(book);
}

static void look_for_index(struct deployment *deployment)
{
	struct code *code = slot_acquire(&alarms.reader, &deployment->code);
	const char *name = tenant_data_name(tenant_of(deployment), code);

	if (store_may_have(name, ALARMS_PATH))
		expect_alarm(name, 0);
	ref_put(code);
}

/* A tenant that is new, or has come back, may have alarms from before. */
static void survey(struct weft_timer *timer)
{
	struct roster *roster = alarms.folder->roster, *known = alarms.known;

	alarms.known = ref_get(roster);
	for (size_t i = 0; roster && i < roster->count; i++) {
		struct deployment *deployment = roster->deployments[i];

		if (roster_find(known, deployment->name) != deployment)
			look_for_index(deployment);
	}
	ref_put(known);
}

void alarms_note_roster(void)
{
	if (alarms.running)
		weft_timer_start(control_io(), &alarms.survey, 0);
}

static void on_notice(struct weft_message *message)
{
	struct notice *notice = container_of(message, struct notice, message);

	if (alarms.running)
		expect_alarm(notice->tenant, notice->time);
	free(notice);
}

static void on_rescan(struct weft_message *message)
{
	/* Pairs with on_lowered(): the mailbox is done with the message before its next use. */
	__atomic_store_n(&alarms.rescan_posted, false, __ATOMIC_RELEASE);
	if (alarms.running)
		survey_all_later();
}

/* Context: a background thread. */
static void on_lowered(struct vault *vault, int64_t time, void *control)
{
	struct notice *notice = malloc(sizeof(*notice));

	if (notice) {
		*notice = (struct notice){ { .deliver = on_notice }, vault_name(vault), time };
		weft_thread_post(control, &notice->message);
	} else if (!__atomic_exchange_n(&alarms.rescan_posted, true, __ATOMIC_ACQUIRE)) {
		weft_thread_post(control, &alarms.rescan);
	}
}

static void schedule_all(void)
{
	struct alarm_book *book, *next;

	weft_list_for_each_safe(book, next, &alarms.all, in_all)
		schedule(book);
}

static int64_t clock_offset(void)
{
	return alarm_clock() - (int64_t)(weft_now() / WEFT_MSEC);
}

static void check_clock(struct weft_timer *timer)
{
	int64_t offset = clock_offset();

	if (!weft_list_empty(&alarms.all))
		weft_timer_start(control_io(), timer, weft_now() + CHECK_NS);
	if (llabs(offset - alarms.offset) <= CLOCK_SLACK_MS)
		return;
	alarms.offset = offset;
	schedule_all();
	take_turns();
}

int alarms_suspend(const char *tenant)
{
	struct alarm_book *book = book_get(tenant);

	if (!book)
		return -ENOMEM;
	book->suspended = book->outdated = true;
	alarm_book_disown(book);
	schedule(book);
	return 0;
}

void alarms_resume(const char *tenant)
{
	struct alarm_book **found = tfind(&tenant, &alarms.books, compare_names);

	if (found) {
		(*found)->suspended = false;
		(*found)->failures = 0;
		(*found)->paused_until = 0;
	}
	if (found || alarms.running)
		expect_alarm(tenant, 0);
}

void alarms_start(struct folder *folder, const struct shard_set *shards,
		  void (*idle)(struct folder *folder))
{
	alarms.folder = folder;
	alarms.shards = shards;
	alarms.idle = idle;
	alarms.running = true;
	alarms.offset = clock_offset();
	alarms.rescan.deliver = on_rescan;
	weft_timer_init(&alarms.check, check_clock);
	weft_timer_init(&alarms.survey, survey);
	ck_epoch_register(shards->epoch, &alarms.reader, NULL);
	alarms_watch(on_lowered, weft_thread_self);
	alarms_note_roster();
}

void alarms_stop(void)
{
	if (!alarms.running)
		return;
	alarms.running = false;
	alarms_watch(NULL, NULL);
	weft_timer_stop(control_io(), &alarms.check);
	weft_timer_stop(control_io(), &alarms.survey);
	ref_put(alarms.known);
	alarms.known = NULL;
	schedule_all();
}
