/* Numbers that one thread changes and any may read. These are plain loads and stores. */
#ifndef WEFT_LIB_COUNTER_H
#define WEFT_LIB_COUNTER_H

#define counter_read(counter) __atomic_load_n(counter, __ATOMIC_RELAXED)
#define counter_set(counter, value) __atomic_store_n(counter, value, __ATOMIC_RELAXED)
#define counter_add(counter, amount) counter_set(counter, *(counter) + (amount))

#endif
