/* The table of vaults, the names of their files, and their counters. */
#include <openssl/sha.h>
#include <search.h>
#include <stdlib.h>

#include "lib/counter.h"
#include "store/internal.h"
#include "store/kv.h"

/* A longer name is cut, and gets the hash of the whole text. */
#define MAX_NAME 128

static void *vaults;
static struct vault *newest;

/* A vault begins with its name. */
static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void vault_put_name(struct weft_buf *path, struct weft_str text)
{
	unsigned char hash[SHA256_DIGEST_LENGTH];
	size_t start = path->len;

	/* Capitals too, as a file system may take them for small letters. */
	for (size_t i = 0; i < min(text.len, (size_t)MAX_NAME + 1); i++) {
		unsigned char c = text.data[i];

		if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-' || c == '_')
			weft_buf_putc(path, (char)c);
		else
			weft_buf_printf(path, "%%%02x", c);
	}
	if (!text.len)
		weft_buf_putc(path, '%');
	if (path->len - start <= MAX_NAME)
		return;
	path->len = start + MAX_NAME - 2 * sizeof(hash) - 1;
	weft_buf_putc(path, '~');
	SHA256((const unsigned char *)text.data, text.len, hash);
	for (size_t i = 0; i < sizeof(hash); i++)
		weft_buf_printf(path, "%02x", hash[i]);
}

static void vault_free(void *node)
{
	struct vault *vault = node;

	if (vault->scratch)
		vault_free(vault->scratch);
	queue_close_all(vault);
	tdestroy(vault->on_disk, free);
	pthread_mutex_destroy(&vault->folder_lock);
	free(vault->folder);
	free(vault);
}

struct vault *vault_new(const char *parent, const char *name)
{
	struct vault *vault = calloc(1, sizeof(*vault) + strlen(name) + 1);
	struct weft_buf folder = { 0 };

	if (!vault)
		return NULL;
	weft_buf_printf(&folder, "%s/", parent);
	vault_put_name(&folder, weft_str_of(name));
	weft_buf_cstr(&folder);
	vault->name = memcpy(vault + 1, name, strlen(name) + 1);
	vault->folder = folder.data;
	weft_list_init(&vault->idle);
	pthread_mutex_init(&vault->folder_lock, NULL);
	if (!folder.failed)
		return vault;
	vault_free(vault);
	return NULL;
}

static struct vault *add_vault(const char *name)
{
	struct vault *vault = vault_new(TENANTS_FOLDER, name);

	if (!vault)
		return NULL;
	vault->older = newest;
	if (tsearch(vault, &vaults, compare_names)) {
		__atomic_store_n(&newest, vault, __ATOMIC_RELEASE);
		kv_sweeper_notify();
		return vault;
	}
	vault_free(vault);
	return NULL;
}

struct vault *vault_get(const char *name, struct vault_limits limits)
{
	struct vault **found, *vault;

	pthread_mutex_lock(&store_lock);
	found = tfind(&name, &vaults, compare_names);
	vault = found ? *found : add_vault(name);
	if (vault) {
		counter_set(&vault->limits.bytes, limits.bytes);
		counter_set(&vault->limits.memory, limits.memory);
	}
	pthread_mutex_unlock(&store_lock);
	return vault;
}

void vault_free_all(void)
{
	tdestroy(vaults, vault_free);
	vaults = NULL;
	newest = NULL;
}

struct vault *vault_newest(void)
{
	return __atomic_load_n(&newest, __ATOMIC_ACQUIRE);
}

const char *vault_name(const struct vault *vault)
{
	return vault->name;
}

bool vault_take_memory(struct vault *vault, uint64_t *counter, size_t size)
{
	store_add_to(counter, size);
	if (counter_read(&vault->sql_memory) + counter_read(&vault->result_memory) <=
	    counter_read(&vault->limits.memory))
		return true;
	store_add_to(counter, -size);
	return false;
}

void vault_hold_files(struct vault *vault)
{
	__atomic_add_fetch(&vault->holds, 1, __ATOMIC_SEQ_CST);
}

void vault_release_files(struct vault *vault)
{
	__atomic_sub_fetch(&vault->holds, 1, __ATOMIC_SEQ_CST);
}

bool vault_files_held(const struct vault *vault)
{
	return __atomic_load_n(&vault->holds, __ATOMIC_SEQ_CST);
}

void vault_count(struct vault *vault, enum store_kind store, bool writes, bool failed)
{
	store_add_to(writes ? &vault->writes[store] : &vault->reads[store], 1);
	if (failed)
		store_add_to(&vault->failures[store], 1);
}

static void add_usage(const void *node, VISIT visit, void *usages)
{
	const struct vault *vault = *(struct vault *const *)node;
	struct vault_usage usage = {
		.name = vault->name,
		.measured = counter_read(&vault->measured),
		.bytes = counter_read(&vault->bytes),
		.quota = counter_read(&vault->limits.bytes),
		.memory = counter_read(&vault->sql_memory) + counter_read(&vault->result_memory),
		.open_databases = counter_read(&vault->open),
		.syncs = counter_read(&vault->syncs),
	};

	if (visit != postorder && visit != leaf)
		return;
	for (int i = 0; i < STORE_KINDS; i++) {
		usage.reads[i] = counter_read(&vault->reads[i]);
		usage.writes[i] = counter_read(&vault->writes[i]);
		usage.failures[i] = counter_read(&vault->failures[i]);
	}
	weft_buf_add(usages, &usage, sizeof(usage));
}

void vault_list_usage(struct weft_buf *usages)
{
	pthread_mutex_lock(&store_lock);
	twalk_r(vaults, add_usage, usages);
	pthread_mutex_unlock(&store_lock);
}
