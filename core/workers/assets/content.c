/* Copying files into memory or the spool, finding those copies again, and freeing them. */
#include "workers/assets/content.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <openssl/evp.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statfs.h>
#include <sys/uio.h>
#include <unistd.h>
#include <weft/thread.h>

/* For the assets of all tenants together. Half is kept for the smallest files of each version. */
#define MAX_MEMORY (256 * MIB)
#define SMALL_SHARE (256 * KIB)
#define MEMORY_PER_VERSION (32 * MIB)
#define PIECE (256 * KIB)

/* A place in the spool has a size that is a power of two. What it does not use is a hole. */
#define MIN_PLACE (4 * KIB)
#define PLACE_RANKS 16

_Static_assert(MIN_PLACE << (PLACE_RANKS - 1) >= ASSET_MAX_SIZE, "each asset fits a place");

/**
 * struct content_store - only background threads take the lock, which guards the fields after it
 * @spool:     a descriptor, or a negative errno
 * @vacant:    for each rank, an array of the places that are free
 * @by_origin: a tree of tsearch(), which has no reference to its contents
 */
static struct content_store {
	int spool;
	pthread_mutex_t lock;
	size_t memory;
	off_t end;
	struct weft_buf vacant[PLACE_RANKS];
	void *by_origin;
} store = { .spool = -EBADF, .lock = PTHREAD_MUTEX_INITIALIZER };

/* Not /tmp, which is often in memory itself. */
const char *asset_spool_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/var/tmp";
}

void asset_spool_open(void)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/weft-assets-XXXXXX", asset_spool_folder());
	store.spool = mkostemp(path, O_CLOEXEC);
	if (store.spool < 0)
		store.spool = -errno;
	else
		unlink(path);
}

/* Room for the bytes. */

static unsigned int rank_of(size_t size)
{
	unsigned int rank = 0;

	while (MIN_PLACE << rank < size)
		rank++;
	return rank;
}

static off_t take_place(unsigned int rank)
{
	struct weft_buf *vacant = &store.vacant[rank];
	off_t place = store.end;

	if (vacant->len) {
		vacant->len -= sizeof(place);
		memcpy(&place, vacant->data + vacant->len, sizeof(place));
	} else {
		store.end += (off_t)(MIN_PLACE << rank);
	}
	return place;
}

bool asset_suits_memory(const struct asset_share *share, size_t size)
{
	return share->memory + size <= MEMORY_PER_VERSION;
}

static bool fits_memory(const struct asset_share *share, size_t size)
{
	size_t limit = share->memory + size <= SMALL_SHARE ? MAX_MEMORY : MAX_MEMORY / 2;

	return !size || (asset_suits_memory(share, size) && store.memory + size <= limit);
}

/* A version leaves as much free as it takes, so no tenant can fill the disk for the others. */
static int check_spool(const struct asset_share *share, size_t size)
{
	struct statfs disk;

	if (store.spool < 0)
		return store.spool;
	if (fstatfs(store.spool, &disk))
		return -errno;
	/* A file system without a limit says that it has no blocks. */
	return disk.f_blocks && disk.f_bavail * disk.f_frsize < share->spool + 2 * size ? -ENOSPC :
											  0;
}

static int find_room(struct asset_content *content, struct asset_intake *intake)
{
	int refusal = check_spool(intake->share, content->size), err = 0;

	pthread_mutex_lock(&store.lock);
	if (fits_memory(intake->share, content->size)) {
		content->bytes = malloc(content->size ?: 1);
		if (content->bytes)
			store.memory += content->size;
		else
			err = -ENOMEM;
	} else if (refusal) {
		intake->in_spool = true;
		err = refusal;
	} else {
		content->place = take_place(rank_of(content->size));
	}
	pthread_mutex_unlock(&store.lock);
	return err;
}

/* Freeing. */

static int compare_origins(const void *a, const void *b)
{
	return memcmp(&((const struct asset_content *)a)->origin,
		      &((const struct asset_content *)b)->origin, sizeof(struct asset_origin));
}

static void free_content(void *object)
{
	struct asset_content *content = object, **shared;
	unsigned int rank = rank_of(content->size);

	if (!content->bytes)
		fallocate(store.spool, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, content->place,
			  (off_t)(MIN_PLACE << rank));
	pthread_mutex_lock(&store.lock);
	shared = tfind(content, &store.by_origin, compare_origins);
	if (shared && *shared == content)
		tdelete(content, &store.by_origin, compare_origins);
	if (content->bytes)
		store.memory -= content->size;
	else
		weft_buf_add(&store.vacant[rank], &content->place, sizeof(content->place));
	pthread_mutex_unlock(&store.lock);
	free(content->bytes);
	free(content);
}

struct disposal {
	struct weft_work work;
	void (*destroy)(void *object);
	void *object;
};

static void run_disposal(struct weft_work *work)
{
	struct disposal *disposal = container_of(work, struct disposal, work);

	disposal->destroy(disposal->object);
}

static void end_disposal(struct weft_work *work)
{
	free(container_of(work, struct disposal, work));
}

void asset_dispose(void (*destroy)(void *object), void *object)
{
	struct disposal *disposal = weft_thread_self ? malloc(sizeof(*disposal)) : NULL;

	if (disposal) {
		*disposal = (struct disposal){
			.work = { .run = run_disposal, .done = end_disposal, .owner = &store },
			.destroy = destroy,
			.object = object,
		};
		if (!weft_work_submit(&disposal->work))
			return;
		free(disposal);
	}
	destroy(object);
}

static void drop_content(void *content)
{
	asset_dispose(free_content, content);
}

/* Sharing. */

void asset_content_share(struct asset_content *content, const struct asset_origin *origin)
{
	struct asset_content **shared;

	pthread_mutex_lock(&store.lock);
	content->origin = *origin;
	shared = tsearch(content, &store.by_origin, compare_origins);
	if (shared)
		*shared = content;
	pthread_mutex_unlock(&store.lock);
}

/* One that has lost its last reference stays in the tree until a background thread frees it. */
static bool get_unless_dropped(struct ref *ref)
{
	unsigned int count = __atomic_load_n(&ref->count, __ATOMIC_RELAXED);

	while (count && !__atomic_compare_exchange_n(&ref->count, &count, count + 1, true,
						     __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		;
	return count;
}

struct asset_content *asset_content_find(const struct asset_origin *origin)
{
	struct asset_content **shared, *content = NULL;

	pthread_mutex_lock(&store.lock);
	shared = tfind(&(struct asset_content){ .origin = *origin }, &store.by_origin,
		       compare_origins);
	if (shared && get_unless_dropped(&(*shared)->ref))
		content = *shared;
	pthread_mutex_unlock(&store.lock);
	return content;
}

/* Copying. */

static int write_to_spool(const char *bytes, size_t len, off_t place)
{
	for (size_t done = 0; done < len;) {
		ssize_t written =
			pwrite(store.spool, bytes + done, len - done, place + (off_t)done);

		if (written < 0)
			return -errno;
		done += written;
	}
	return 0;
}

static int copy_file(struct asset_content *content, struct asset_intake *intake, EVP_MD_CTX *hash)
{
	WEFT_AUTO_BUF struct weft_buf passage = { 0 };

	if (!content->bytes && !weft_buf_reserve(&passage, min(content->size, PIECE)))
		return -ENOMEM;
	for (size_t done = 0; done < content->size;) {
		char *to = content->bytes ? content->bytes + done : passage.data;
		ssize_t len = read(intake->fd, to, min(content->size - done, PIECE));
		int err = 0;

		if (len <= 0)
			return len ? -errno : -ESTALE;
		EVP_DigestUpdate(hash, to, len);
		if (!content->bytes)
			err = write_to_spool(to, len, content->place + (off_t)done);
		intake->in_spool = err;
		err = err ?: intake->poll(intake->user);
		if (err)
			return err;
		done += len;
	}
	return 0;
}

/* The tag depends on the bytes alone, so it is the same after a restart and on every node. */
static int copy_and_tag(struct asset_content *content, struct asset_intake *intake)
{
	unsigned char digest[EVP_MAX_MD_SIZE];
	EVP_MD_CTX *hash = EVP_MD_CTX_new();
	int err = hash && EVP_DigestInit(hash, EVP_sha256()) ? copy_file(content, intake, hash) :
							       -ENOMEM;

	if (!err && !EVP_DigestFinal(hash, digest, NULL))
		err = -ENOMEM;
	EVP_MD_CTX_free(hash);
	if (err)
		return err;
	for (size_t i = 0; i < ASSET_ETAG_LEN / 2 - 1; i++)
		snprintf(content->etag + 1 + 2 * i, 3, "%02x", digest[i]);
	content->etag[0] = content->etag[ASSET_ETAG_LEN - 1] = '"';
	return 0;
}

int asset_content_new(struct asset_intake *intake, struct asset_content **result)
{
	struct asset_content *content = calloc(1, sizeof(*content));
	int err;

	if (!content)
		return -ENOMEM;
	ref_init(&content->ref, drop_content);
	content->size = intake->size;
	snprintf(content->length, sizeof(content->length), "%u", (unsigned int)content->size);
	err = find_room(content, intake);
	if (err) {
		free(content);
		return err;
	}
	err = copy_and_tag(content, intake);
	if (err)
		ref_put(content);
	else
		*result = content;
	return err;
}

ssize_t asset_content_read(const struct asset_content *content, size_t offset, void *to, size_t len,
			   bool may_block)
{
	ssize_t done = preadv2(store.spool, &(struct iovec){ to, len }, 1,
			       content->place + (off_t)offset, may_block ? 0 : RWF_NOWAIT);

	if (done > 0)
		return done;
	return done ? -errno : -EIO;
}
