/*
 * /tmp/perf-PID.map, from which perf takes the names of native code. Any thread may add a line, which
 * takes no lock and no system call: a thread of its own writes the file.
 */
#ifndef WEFT_JS_PERF_MAP_H
#define WEFT_JS_PERF_MAP_H

#include <stdbool.h>
#include <stddef.h>

/** js_perf_map_open() - make the file, or warn. Context: before js_setup() and the lockdown. */
void js_perf_map_open(void);
bool js_perf_map_is_open(void);

/** js_perf_map_start() - start writing it, if it is open. Context: after Landlock, which is by thread. */
void js_perf_map_start(void);

/** js_perf_map_close() - write what is left. Lines that are added later are lost. */
void js_perf_map_close(void);

/**
 * js_perf_map_add() - name some code, if the map is open and has room. The texts may be a tenant's.
 * @owner: optional; it goes before @name
 * @used:  the bytes that this agent has added, which starts at 0
 */
void js_perf_map_add(const void *code, size_t size, const char *owner, const char *name,
		     unsigned int *used);

#endif
