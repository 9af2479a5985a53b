/* The elements of an S3 answer, by way of expat. */
#include "store/s3/xml.h"

#include <errno.h>
#include <expat.h>
#include <stdlib.h>

#include "store/s3/names.h"

#define MAX_DEPTH 8
#define MAX_CODE 64

enum {
	KEY,
	CODE,
	CONTENTS,
	PART
};

/* clang-format off */
const char *const s3_element_names[] = {
	[KEY] = "Key", [CODE] = "Code", [CONTENTS] = "Contents", [PART] = "Part",
	"ETag", "Size", "LastModified", "IsTruncated", "UploadId", "PartNumber", NULL,
};
/* clang-format on */

/* @text is what has come since the last tag; past its size it is @cut, and is left out. */
struct s3_xml {
	XML_Parser parser;
	struct weft_str folder;
	struct weft_buf *out;
	unsigned int depth;
	bool blank, cut;
	size_t len;
	char text[S3_MAX_NAME];
};

static void start_element(void *user, const XML_Char *name, const XML_Char **attributes)
{
	struct s3_xml *xml = user;

	xml->len = 0;
	xml->cut = false;
	if (++xml->depth > MAX_DEPTH)
		XML_StopParser(xml->parser, XML_FALSE);
}

static void take_text(void *user, const XML_Char *text, int len)
{
	struct s3_xml *xml = user;

	xml->cut |= (size_t)len > sizeof(xml->text) - xml->len;
	if (xml->cut)
		return;
	memcpy(xml->text + xml->len, text, len);
	xml->len += len;
}

static bool is_code(struct weft_str text)
{
	for (size_t i = 0; i < text.len; i++) {
		if ((text.data[i] | 0x20) < 'a' || (text.data[i] | 0x20) > 'z')
			return false;
	}
	return text.len <= MAX_CODE;
}

/* Return: false if the element is to be left out. */
static bool put_text(struct s3_xml *xml, uint32_t name)
{
	struct weft_str text = { xml->text, xml->len }, folder = xml->folder;

	if (name == CONTENTS || name == PART)
		return true;
	if (xml->cut || (name == CODE && !is_code(text)))
		return false;
	if (name == KEY)
		return text.len > folder.len && !memcmp(text.data, folder.data, folder.len) &&
		       s3_read_key(
			       (struct weft_str){ text.data + folder.len, text.len - folder.len },
			       xml->out);
	weft_buf_add_str(xml->out, text);
	return true;
}

static void end_element(void *user, const XML_Char *name)
{
	struct s3_element element = { 0 };
	struct s3_xml *xml = user;
	struct weft_buf *out = xml->out;
	size_t start = out->len;

	xml->depth--;
	while (s3_element_names[element.name] && strcmp(s3_element_names[element.name], name) != 0)
		element.name++;
	weft_buf_add(out, &element, sizeof(element));
	if (s3_element_names[element.name] && put_text(xml, element.name) && !out->failed) {
		element.len = out->len - start - sizeof(element);
		memcpy(out->data + start, &element, sizeof(element));
	} else {
		out->len = start;
	}
	xml->len = 0;
	xml->cut = false;
}

/* S3 has none, and its entities could expand without bound. */
static void refuse_doctype(void *user, const XML_Char *name, const XML_Char *system,
			   const XML_Char *public, int has_subset)
{
	XML_StopParser(((struct s3_xml *)user)->parser, XML_FALSE);
}

struct s3_xml *s3_xml_new(struct weft_str folder, struct weft_buf *out)
{
	struct s3_xml *xml = malloc(sizeof(*xml));
	XML_Parser parser = xml ? XML_ParserCreate(NULL) : NULL;

	if (!parser) {
		free(xml);
		return NULL;
	}
	*xml = (struct s3_xml){ .parser = parser, .folder = folder, .out = out, .blank = true };
	XML_SetUserData(parser, xml);
	XML_SetElementHandler(parser, start_element, end_element);
	XML_SetCharacterDataHandler(parser, take_text);
	XML_SetStartDoctypeDeclHandler(parser, refuse_doctype);
	return xml;
}

int s3_xml_feed(struct s3_xml *xml, struct weft_str piece, bool last)
{
	/* While it completes an upload, S3 sends white space, which may not precede a declaration. */
	while (xml->blank && piece.len && (unsigned char)*piece.data <= ' ')
		piece = (struct weft_str){ piece.data + 1, piece.len - 1 };
	xml->blank &= !piece.len;
	if (XML_Parse(xml->parser, piece.data, (int)piece.len, last) != XML_STATUS_OK)
		return XML_GetErrorCode(xml->parser) == XML_ERROR_NO_MEMORY ? -ENOMEM : -EBADMSG;
	return xml->out->failed ? -ENOMEM : 0;
}

void s3_xml_free(void *xml)
{
	XML_ParserFree(((struct s3_xml *)xml)->parser);
	free(xml);
}
