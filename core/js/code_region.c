/* Maps the region for native code, hands out its chunks, and writes to them. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>
#include <weft/thread.h>

#include "arch.h"
#include "js/code_region.h"

/* Valgrind takes code in a mapped file for constant, unless it is told otherwise. */
#if __has_include(<valgrind/valgrind.h>)
#include <valgrind/valgrind.h>
#else
#define VALGRIND_DISCARD_TRANSLATIONS(start, size) ((void)0)
#endif

/* From Linux 6.3: the file cannot be given to execve(), though it can be mapped to run. */
#ifndef MFD_NOEXEC_SEAL
#define MFD_NOEXEC_SEAL 8U
#endif

#define MIN_CHUNK_SIZE (32 * KIB)
#define MAX_CHUNKS (JS_REGION_SIZE / MIN_CHUNK_SIZE)

/* The view that runs begins or ends within this of the engine's text, so a rel32 spans both. */
#define MIN_GAP (128 * MIB)
#define GAP_RANGE (768 * MIB)

/* The view that is written goes anywhere in this range, far below where Linux puts most things. */
#define FAR_START (1ULL << 40)
#define FAR_RANGE (1ULL << 46)

extern const char __start_weft_engine_text[];

static struct {
	char *run, *write;
	size_t page_size, chunk_size;
	unsigned int words;
	unsigned int free_chunks;			/* atomic */
	uint64_t taken[MAX_CHUNKS / JS_REGION_MAX_RUN]; /* atomic; a bit for each chunk */
	void *owners[MAX_CHUNKS];
} region;

static int open_file(void)
{
	struct rlimit limit;
	int fd, err;

	/* Past this limit, ftruncate() raises a signal that ends the process. */
	if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < JS_REGION_SIZE)
		return -EFBIG;
	fd = memfd_create("weft-code", MFD_CLOEXEC | MFD_NOEXEC_SEAL);
	if (fd < 0 && errno == EINVAL)
		fd = memfd_create("weft-code", MFD_CLOEXEC);
	if (fd < 0)
		return -errno;
	if (!ftruncate(fd, JS_REGION_SIZE))
		return fd;
	err = -errno;
	close(fd);
	return err;
}

/* If @hint is taken, or beyond the address space, the kernel chooses. */
static void *map_view(uintptr_t hint, int protection, int flags, int fd)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): no object is there yet */
	void *wanted = (void *)(hint & -region.chunk_size);

	return mmap(wanted, JS_REGION_SIZE, protection, flags, fd, 0);
}

static int map_memfd(uintptr_t near, uintptr_t far)
{
	int err = 0, fd = open_file();

	if (fd < 0)
		return fd;
	region.run = map_view(near, PROT_READ | PROT_EXEC, MAP_SHARED, fd);
	if (region.run != MAP_FAILED)
		region.write = map_view(far, PROT_READ | PROT_WRITE, MAP_SHARED, fd);
	if (region.write == MAP_FAILED)
		err = -errno;
	close(fd);
	return err;
}

/* An old size of 0 makes mremap() map the same pages again. Valgrind and qemu do not know that. */
static int map_anonymous(uintptr_t near, uintptr_t far)
{
	int flags = MAP_ANONYMOUS | MAP_NORESERVE;

	region.run = map_view(near, PROT_READ | PROT_EXEC, MAP_SHARED | flags, -1);
	if (region.run != MAP_FAILED)
		region.write = map_view(far, PROT_NONE, MAP_PRIVATE | flags, -1);
	if (region.write == MAP_FAILED ||
	    mremap(region.run, 0, JS_REGION_SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, region.write) ==
		    MAP_FAILED ||
	    mprotect(region.write, JS_REGION_SIZE, PROT_READ | PROT_WRITE))
		return -errno;
	return 0;
}

static void keep_or_unmap(char *view, bool keep)
{
	if (keep) {
		madvise(view, JS_REGION_SIZE, MADV_DONTFORK);
		/* A dump would fill the file's holes, and a huge page would be charged to nobody. */
		madvise(view, JS_REGION_SIZE, MADV_DONTDUMP);
		madvise(view, JS_REGION_SIZE, MADV_NOHUGEPAGE);
	} else if (view != MAP_FAILED) {
		munmap(view, JS_REGION_SIZE);
	}
}

/* Below the program if there is room, because the heap of brk() grows above it. */
static uintptr_t near_engine(uint64_t random)
{
	uintptr_t text = (uintptr_t)__start_weft_engine_text, gap = MIN_GAP + random % GAP_RANGE;

	return text > gap + JS_REGION_SIZE ? text - gap - JS_REGION_SIZE : text + gap;
}

int js_region_map(bool for_perf)
{
	uint64_t random[2];
	uintptr_t near, far;
	int err;

	if (getentropy(random, sizeof(random)))
		return -errno;
	near = near_engine(random[0]);
	far = FAR_START + random[1] % FAR_RANGE;
	region.page_size = getpagesize();
	region.chunk_size = max(region.page_size, MIN_CHUNK_SIZE);
	region.run = region.write = MAP_FAILED;
	err = for_perf ? map_anonymous(near, far) : map_memfd(near, far);
	keep_or_unmap(region.run, !err);
	keep_or_unmap(region.write, !err);
	if (err)
		return err;
	region.free_chunks = JS_REGION_SIZE / region.chunk_size;
	region.words = region.free_chunks / JS_REGION_MAX_RUN;
	weft_preempt_code(region.run, region.run + JS_REGION_SIZE);
	return 0;
}

size_t js_region_chunk_size(void)
{
	return region.chunk_size;
}

unsigned int js_region_free_chunks(void)
{
	return __atomic_load_n(&region.free_chunks, __ATOMIC_RELAXED);
}

static uint64_t run_mask(unsigned int first, unsigned int count)
{
	return count < JS_REGION_MAX_RUN ? ((UINT64_C(1) << count) - 1) << first : UINT64_MAX;
}

/* Return: the first of @count bits in a row that it has set, or -1. */
static int take_in_word(uint64_t *word, unsigned int count)
{
	uint64_t taken = __atomic_load_n(word, __ATOMIC_RELAXED);
	int first;

	do {
		uint64_t starts = ~taken;

		for (unsigned int i = 1; i < count && starts; i++)
			starts &= starts >> 1;
		if (!starts)
			return -1;
		first = __builtin_ctzll(starts);
	} while (!__atomic_compare_exchange_n(word, &taken, taken | run_mask(first, count), false,
					      __ATOMIC_ACQUIRE, __ATOMIC_RELAXED));
	return first;
}

/* The lowest room is taken, which keeps page tables few and long runs free. */
char *js_region_take(unsigned int count, void *owner)
{
	for (size_t word = 0; word < region.words; word++) {
		int bit = take_in_word(&region.taken[word], count);
		size_t first;

		if (bit < 0)
			continue;
		first = word * JS_REGION_MAX_RUN + bit;
		__atomic_fetch_sub(&region.free_chunks, count, __ATOMIC_RELAXED);
		for (unsigned int i = 0; i < count; i++)
			region.owners[first + i] = owner;
		return region.run + first * region.chunk_size;
	}
	return NULL;
}

static size_t offset_of(const void *code)
{
	return (const char *)code - region.run;
}

void *js_region_owner(const void *code)
{
	return region.owners[offset_of(code) / region.chunk_size];
}

/*
 * On arm64 this cleans the data cache, which goes by physical address and so covers both views, and
 * invalidates every core's instruction cache. Only the calling thread's pipeline is flushed, which is
 * enough: no other runs this code, and the kernel flushes for a thread that moves to another core.
 */
static void code_changed(char *code, size_t size)
{
	__builtin___clear_cache(code, code + size);
	VALGRIND_DISCARD_TRANSLATIONS(code, size);
}

/*
 * A page that is mapped in both views counts twice in the resident size. Unmapping interrupts other
 * cores, so it waits until a write reaches the last line of the page.
 */
static void unmap_written(size_t offset, size_t size)
{
	size_t from = offset & -region.page_size;
	size_t to = (offset + size + JS_CODE_LINE - 1) & -region.page_size;

	if (from < to)
		madvise(region.write + from, to - from, MADV_DONTNEED);
}

/* Where the system does not overcommit, a write could find no page, and raise SIGBUS. */
int js_region_populate(char *start, size_t size)
{
	if (!madvise(region.write + offset_of(start), size, MADV_POPULATE_WRITE) || errno == EINVAL)
		return 0; /* Linux before 5.14 does not know this advice. */
	madvise(region.write + offset_of(start), size, MADV_REMOVE);
	return -ENOMEM;
}

void js_region_write(char *code, const void *bytes, size_t size)
{
	memcpy(region.write + offset_of(code), bytes, size);
	code_changed(code, size);
	unmap_written(offset_of(code), size);
}

void js_region_erase(char *code, size_t size)
{
	memset(region.write + offset_of(code), ARCH_TRAP_BYTE, size);
	code_changed(code, size);
	unmap_written(offset_of(code), size);
}

void js_region_give_back(char *start, unsigned int count, size_t written)
{
	size_t first = offset_of(start) / region.chunk_size;
	char *writable = region.write + offset_of(start);

	/* If the pages cannot be freed, the next owner must still find none of this one's code. */
	if (written && madvise(writable, written, MADV_REMOVE)) {
		memset(writable, 0, written);
		code_changed(start, written);
	}
	for (unsigned int i = 0; i < count; i++)
		region.owners[first + i] = NULL;
	__atomic_fetch_add(&region.free_chunks, count, __ATOMIC_RELAXED);
	__atomic_fetch_and(&region.taken[first / JS_REGION_MAX_RUN],
			   ~run_mask(first % JS_REGION_MAX_RUN, count), __ATOMIC_RELEASE);
}
