/* Lists of Durable Object classes, and making and checking identifiers. */
#include "workers/objects/classes.h"

/* The EVP interface looks its algorithm up under a lock, which a request must not take. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include "lib/random.h"

#define BASE_DIGITS 48
#define TAG_DIGITS (OBJECT_ID_LEN - BASE_DIGITS)

/* In a list, it is followed by the three texts, each with its NUL. */
struct entry {
	size_t name_len, space_len, former_len;
};

static void add_text(struct weft_buf *list, struct weft_str text)
{
	weft_buf_add_str(list, text);
	weft_buf_putc(list, '\0');
}

void object_classes_add(struct weft_buf *list, const struct object_class *class)
{
	struct entry entry = { class->name.len, class->space.len, class->former.len };

	weft_buf_add(list, &entry, sizeof(entry));
	add_text(list, class->name);
	add_text(list, class->space);
	add_text(list, class->former);
}

static struct weft_str take_text(const struct weft_buf *list, size_t *at, size_t len)
{
	*at += len + 1;
	return (struct weft_str){ list->data + *at - len - 1, len };
}

bool object_classes_next(const struct weft_buf *list, size_t *at, struct object_class *class)
{
	struct entry entry;

	if (!list || *at >= list->len)
		return false;
	memcpy(&entry, list->data + *at, sizeof(entry));
	*at += sizeof(entry);
	class->name = take_text(list, at, entry.name_len);
	class->space = take_text(list, at, entry.space_len);
	class->former = take_text(list, at, entry.former_len);
	return true;
}

bool object_class_find(const struct weft_buf *list, const struct object_address *address,
		       struct object_class *class)
{
	for (size_t at = 0; object_classes_next(list, &at, class);) {
		if (address->space.len ? weft_str_equal(class->space, address->space) :
					 weft_str_equal(class->name, address->class_name))
			return true;
	}
	return false;
}

/* Identifiers. */

static void put_digits(char *out, size_t count, const unsigned char *bytes)
{
	for (size_t i = 0; i < count; i++)
		out[i] = "0123456789abcdef"[i % 2 ? bytes[i / 2] & 15 : bytes[i / 2] >> 4];
}

/* The first @count digits of the SHA-256 of @first, a NUL and @second. */
static void put_hash(char *out, size_t count, struct weft_str first, struct weft_str second)
{
	unsigned char digest[SHA256_DIGEST_LENGTH];
	SHA256_CTX state;

	SHA256_Init(&state);
	SHA256_Update(&state, first.data, first.len);
	SHA256_Update(&state, "", 1);
	SHA256_Update(&state, second.data, second.len);
	SHA256_Final(digest, &state);
	put_digits(out, count, digest);
}

static void put_tag(struct weft_str space, char *id)
{
	put_hash(id + BASE_DIGITS, TAG_DIGITS, space, (struct weft_str){ id, BASE_DIGITS });
	id[OBJECT_ID_LEN] = '\0';
}

void object_id_from_name(struct weft_str space, struct weft_str jurisdiction, struct weft_str name,
			 char *id)
{
	put_hash(id, BASE_DIGITS, jurisdiction, name);
	put_tag(space, id);
}

int object_id_random(struct weft_str space, char *id)
{
	unsigned char bytes[BASE_DIGITS / 2];
	int err = weft_random_fill(bytes, sizeof(bytes));

	if (err)
		return err;
	put_digits(id, BASE_DIGITS, bytes);
	put_tag(space, id);
	return 0;
}

bool object_id_is_of(struct weft_str space, const char *id)
{
	char tag[TAG_DIGITS];

	put_hash(tag, TAG_DIGITS, space, (struct weft_str){ id, BASE_DIGITS });
	return !memcmp(tag, id + BASE_DIGITS, TAG_DIGITS);
}

bool object_id_is_well_formed(struct weft_str text)
{
	return text.len == OBJECT_ID_LEN && strspn(text.data, "0123456789abcdef") == OBJECT_ID_LEN;
}

/* Another tenant makes identifiers with the name by which it knows the class, or once knew it. */
static bool is_of_class(const struct object_class *class, const char *id)
{
	const char *end = class->former.data + class->former.len;

	for (const char *name = class->former.data; name < end; name += strlen(name) + 1) {
		if (object_id_is_of(weft_str_of(name), id))
			return true;
	}
	return object_id_is_of(class->name, id) || object_id_is_of(class->space, id);
}

bool object_resolve(const struct object_class *class, struct object_address *address)
{
	if (!address->space.len) {
		if (!is_of_class(class, address->id))
			return false;
		put_tag(class->space, address->id);
	}
	address->space = class->space;
	address->class_name = class->name;
	return true;
}
