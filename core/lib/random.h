/* Random bytes that are fit for keys. Any thread may ask, and none waits for another. */
#ifndef WEFT_LIB_RANDOM_H
#define WEFT_LIB_RANDOM_H

#include <stddef.h>

/**
 * weft_random_fill() - fill @out from the kernel's generator
 *
 * Context: not in the child of a fork(), which would repeat its parent's next bytes.
 * Return: 0, or a negative errno.
 */
int weft_random_fill(void *out, size_t len);

#endif
