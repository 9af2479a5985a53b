/*
 * Reads the authorities in the folders that `openssl rehash` prepares, where HASH.N has those whose
 * name has that hash.
 *
 * OpenSSL would look there in the middle of a handshake, for each issuer that it does not have yet.
 * Here the files are read beforehand, and likewise only for names that are not known yet. A system's
 * folder usually repeats its bundle, so that this costs one listing and no memory.
 */
#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <openssl/err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "net/tls_context.h"

#define HASH_DIGITS 8

/* @lock guards @hashes, an array of the known names' hashes. @files_read is atomic. */
static struct {
	pthread_mutex_t lock;
	X509_STORE *store;
	struct weft_buf hashes;
	unsigned int files_read;
} known = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void remember(uint32_t hash)
{
	weft_buf_add(&known.hashes, &hash, sizeof(hash));
}

static bool is_among_first(size_t count, uint32_t hash)
{
	const uint32_t *hashes = (const uint32_t *)known.hashes.data;

	for (size_t i = 0; i < count; i++) {
		if (hashes[i] == hash)
			return true;
	}
	return false;
}

static bool parse_file_name(const char *name, uint32_t *hash)
{
	if (strspn(name, "0123456789abcdef") != HASH_DIGITS ||
	    fnmatch(".+([0-9])", name + HASH_DIGITS, FNM_EXTMATCH) != 0)
		return false;
	*hash = strtoul(name, NULL, 16);
	return true;
}

static void read_folder(const char *folder)
{
	/* A name that this folder adds may have several files, as when an authority changes its key. */
	size_t known_before = known.hashes.len / sizeof(uint32_t);
	DIR *dir = opendir(folder);
	char path[PATH_MAX];
	uint32_t hash;

	if (!dir)
		return;
	for (const struct dirent *entry; (entry = readdir(dir));) {
		if (!parse_file_name(entry->d_name, &hash) || is_among_first(known_before, hash) ||
		    snprintf(path, sizeof(path), "%s/%s", folder, entry->d_name) >= PATH_MAX ||
		    !X509_STORE_load_file(known.store, path))
			continue;
		remember(hash);
		__atomic_add_fetch(&known.files_read, 1, __ATOMIC_RELEASE);
	}
	closedir(dir);
}

const char *weft_tls_authority_folders(void)
{
	return secure_getenv(X509_get_default_cert_dir_env()) ?: X509_get_default_cert_dir();
}

void weft_tls_folders_read(void)
{
	char *list = strdupa(weft_tls_authority_folders());

	pthread_mutex_lock(&known.lock);
	for (const char *folder; (folder = strsep(&list, ":"));)
		read_folder(folder);
	pthread_mutex_unlock(&known.lock);
	ERR_clear_error();
}

unsigned int weft_tls_folders_version(void)
{
	/* Pairs with read_folder(): a file that is counted is in the store. */
	return __atomic_load_n(&known.files_read, __ATOMIC_ACQUIRE);
}

void weft_tls_folders_setup(X509_STORE *store)
{
	STACK_OF(X509_OBJECT) *objects = X509_STORE_get0_objects(store);

	known.store = store;
	for (int i = 0; i < sk_X509_OBJECT_num(objects); i++) {
		X509 *cert = X509_OBJECT_get0_X509(sk_X509_OBJECT_value(objects, i));

		if (cert)
			remember(X509_subject_name_hash(cert));
	}
	weft_tls_folders_read();
}
