/*
 * Reading S3's answers. Only the elements that R2 needs come out: an error's other elements may
 * quote the credentials. Any thread may use its own reader.
 */
#ifndef WEFT_STORE_S3_XML_H
#define WEFT_STORE_S3_XML_H

#include <weft/buf.h>

/* NULL-ended. The ends of "Contents" and "Part" come out too, with no text. */
extern const char *const s3_element_names[];

/* In a reader's output, @len bytes of text follow this. */
struct s3_element {
	uint32_t name, len;
};

struct s3_xml;

/**
 * s3_xml_new() - NULL without memory
 * @folder: a "Key" comes out as R2's key within this, and is left out if it is none; it is borrowed
 * @out:    gets each element as it ends
 */
struct s3_xml *s3_xml_new(struct weft_str folder, struct weft_buf *out);

/** s3_xml_feed() - Return: 0, -ENOMEM, or -EBADMSG if it is malformed or unlike any of S3's. */
int s3_xml_feed(struct s3_xml *xml, struct weft_str piece, bool last);

void s3_xml_free(void *xml);

#endif
