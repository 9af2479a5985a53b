/* Blob, File and FormData, for the APIs that make and consume bodies. */
#ifndef WEFT_WEB_FILES_H
#define WEFT_WEB_FILES_H

#include "js/bind.h"
#include "web/files/mime.h"

extern struct js_class web_blob_class, web_file_class, web_form_data_class;

/**
 * web_blob_get() - borrow the contents of a Blob or a File, which last as long as it does
 * @type: optional
 *
 * Return: false, with no throw, for any other value.
 */
bool web_blob_get(JSValueConst value, struct weft_str *bytes, struct weft_str *type);

/** web_blob_new() - a Blob of a copy of @bytes; the Latin-1 @type is taken as it is */
JSValue web_blob_new(JSContext *ctx, struct weft_str bytes, struct weft_str type);

/** web_file_new() - the same as a File, last modified now, whose name is the string @name */
JSValue web_file_new(JSContext *ctx, struct weft_str bytes, struct weft_str type,
		     JSValueConst name);

/** web_file_from() - a File of the Blob @blob, named @name or, if that is undefined, as before */
JSValue web_file_from(JSContext *ctx, JSValueConst blob, JSValueConst name);

/** web_file_name() - a File's name, borrowed */
JSValueConst web_file_name(JSValueConst file);

/** web_usv_value() - @value as a string that has no lone surrogate */
JSValue web_usv_value(JSContext *ctx, JSValueConst value);

static inline bool web_is_form_data(JSValueConst value)
{
	return js_unwrap(value, &web_form_data_class);
}

/**
 * web_form_data_encode() - append a FormData as multipart/form-data
 * @type: its Content-Type, with the boundary, is appended here
 *
 * Return: 0, or -1 if it threw.
 */
int web_form_data_encode(JSContext *ctx, JSValueConst form, struct weft_buf *body,
			 struct weft_buf *type);

/**
 * web_form_data_parse() - a FormData of a multipart or URL-encoded @body
 * @content_type: the header's values, joined by commas; empty if there is none
 *
 * Any other type, or a malformed body, is a TypeError that says what is wrong.
 */
JSValue web_form_data_parse(JSContext *ctx, struct weft_str body, struct weft_str content_type);

#endif
