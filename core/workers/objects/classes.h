/*
 * A version's Durable Object classes, and the identifiers of their objects. For any thread.
 *
 * An identifier is 32 bytes. The first 24 are random, or a hash of the object's name. The rest are a
 * hash of those and of the class's space, by which another class's identifier is known. They name
 * files, so how they are made is a part of the data format.
 */
#ifndef WEFT_WORKERS_OBJECTS_CLASSES_H
#define WEFT_WORKERS_OBJECTS_CLASSES_H

#include "workers/objects/object.h"

/**
 * struct object_class - each text has a NUL after it
 * @name:   that of its export
 * @space:  see &struct object_address
 * @former: the names that it has had before, each with a NUL after it
 */
struct object_class {
	struct weft_str name, space, former;
};

/** object_classes_add() - append @class to @list, which is copied and compared as bytes */
void object_classes_add(struct weft_buf *list, const struct object_class *class);

/** object_classes_next() - the class at @at, which starts as 0 and moves on; false past the last */
bool object_classes_next(const struct weft_buf *list, size_t *at, struct object_class *class);

/** object_class_find() - the class that @address means; false if there is none */
bool object_class_find(const struct weft_buf *list, const struct object_address *address,
		       struct object_class *class);

/**
 * object_resolve() - give @address, which may be another tenant's, the space and identifier of @class
 *
 * Return: false if its identifier was made for another class.
 */
bool object_resolve(const struct object_class *class, struct object_address *address);

/* Each of these takes or makes OBJECT_ID_LEN lower-case digits, and a NUL. */

/** object_id_from_name() - @jurisdiction may be empty, and has no NUL */
void object_id_from_name(struct weft_str space, struct weft_str jurisdiction, struct weft_str name,
			 char *id);

/** object_id_random() - 0, or a negative errno */
int object_id_random(struct weft_str space, char *id);

bool object_id_is_of(struct weft_str space, const char *id);

/** object_id_is_well_formed() - whether @text is as many digits as these need */
bool object_id_is_well_formed(struct weft_str text);

#endif
