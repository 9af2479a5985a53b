/*
 * Tables that are gathered by the linker, so that a file adds its classes, globals and modules
 * without any other file naming them. The order of entries is unspecified.
 */
#ifndef WEFT_JS_REGISTRY_H
#define WEFT_JS_REGISTRY_H

#define JS_PASTE_(a, b) a##b
#define JS_PASTE(a, b) JS_PASTE_(a, b)

/* Adds @pointer to the table of `struct @type`. */
#define JS_REGISTER(type, pointer)                              \
	static const struct type *JS_PASTE(entry_, __COUNTER__) \
		__attribute__((used, section("weft_" #type))) = (pointer)

#define JS_REGISTRY(type)                                                \
	extern struct type *__start_weft_##type[] __attribute__((weak)), \
		*__stop_weft_##type[] __attribute__((weak))

#define for_each_registered(entry, type) \
	for (struct type **entry = __start_weft_##type; entry < __stop_weft_##type; entry++)

#endif
