/* The encodings that a TextDecoder takes, by their labels. */
#include <ctype.h>

#include "web/encoding/decoder.h"

#define LONGEST_LABEL 24

/* ICU's Shift_JIS table has the extensions that the standard's JIS X 0208 index has. */
#define JIS0208 "ibm-943_P15A-2003"

const struct web_encoding web_utf8_encoding = {
	.labels = " utf-8 utf8 unicode-1-1-utf-8 unicode11utf8 unicode20utf8 x-unicode20utf8 ",
	.next = web_decode_utf8,
};

#define ENCODING(labels_, next_, ...)                                                            \
	{                                                                                        \
		.labels = " " labels_ " ", .next = web_decode_##next_, .tables = { __VA_ARGS__ } \
	}
#define SINGLE_BYTE(name, others) ENCODING(name " " others, single_byte, name)
#define ISO_8859(n, others) SINGLE_BYTE("iso-8859-" #n, "iso8859-" #n " iso8859" #n " " others)
#define WINDOWS(n, others) SINGLE_BYTE("windows-" #n, "cp" #n " x-cp" #n " " others)

static const struct web_encoding encodings[] = {
	SINGLE_BYTE("ibm866", "866 cp866 csibm866"),
	ISO_8859(2, "csisolatin2 iso-ir-101 iso_8859-2 iso_8859-2:1987 l2 latin2"),
	ISO_8859(3, "csisolatin3 iso-ir-109 iso_8859-3 iso_8859-3:1988 l3 latin3"),
	ISO_8859(4, "csisolatin4 iso-ir-110 iso_8859-4 iso_8859-4:1988 l4 latin4"),
	ISO_8859(5, "csisolatincyrillic cyrillic iso-ir-144 iso_8859-5 iso_8859-5:1988"),
	ISO_8859(6, "arabic asmo-708 csiso88596e csiso88596i csisolatinarabic ecma-114 "
		    "iso-8859-6-e iso-8859-6-i iso-ir-127 iso_8859-6 iso_8859-6:1987"),
	ISO_8859(7, "csisolatingreek ecma-118 elot_928 greek greek8 iso-ir-126 iso_8859-7 "
		    "iso_8859-7:1987 sun_eu_greek"),
	ISO_8859(8, "csiso88598e csisolatinhebrew hebrew iso-8859-8-e iso-ir-138 iso_8859-8 "
		    "iso_8859-8:1988 visual"),
	SINGLE_BYTE("iso-8859-8-i", "csiso88598i logical"),
	ISO_8859(10, "csisolatin6 iso-ir-157 l6 latin6"),
	ISO_8859(13, ""),
	ISO_8859(14, ""),
	ISO_8859(15, "csisolatin9 iso_8859-15 l9"),
	ENCODING("iso-8859-16", iso_8859_16, NULL),
	SINGLE_BYTE("koi8-r", "cskoi8r koi koi8 koi8_r"),
	SINGLE_BYTE("koi8-u", "koi8-ru"),
	SINGLE_BYTE("macintosh", "csmacintosh mac x-mac-roman"),
	SINGLE_BYTE("windows-874", "dos-874 iso-8859-11 iso8859-11 iso885911 tis-620"),
	WINDOWS(1250, ""),
	WINDOWS(1251, ""),
	WINDOWS(1252, "ansi_x3.4-1968 ascii cp819 csisolatin1 ibm819 iso-8859-1 iso-ir-100 "
		      "iso8859-1 iso88591 iso_8859-1 iso_8859-1:1987 l1 latin1 us-ascii"),
	WINDOWS(1253, ""),
	WINDOWS(1254, "csisolatin5 iso-8859-9 iso-ir-148 iso8859-9 iso88599 iso_8859-9 "
		      "iso_8859-9:1989 l5 latin5"),
	WINDOWS(1255, ""),
	WINDOWS(1256, ""),
	WINDOWS(1257, ""),
	WINDOWS(1258, ""),
	SINGLE_BYTE("x-mac-cyrillic", "x-mac-ukrainian"),
	ENCODING("gbk chinese csgb2312 csiso58gb231280 gb2312 gb_2312 gb_2312-80 iso-ir-58 x-gbk",
		 gb18030, "gb18030"),
	ENCODING("gb18030", gb18030, "gb18030"),
	ENCODING("big5 big5-hkscs cn-big5 csbig5 x-x-big5", big5, "windows-950", "Big5-HKSCS"),
	ENCODING("euc-jp cseucpkdfmtjapanese x-euc-jp", euc_jp, JIS0208, "EUC-JP"),
	ENCODING("iso-2022-jp csiso2022jp", iso_2022_jp, JIS0208),
	ENCODING("shift_jis csshiftjis ms932 ms_kanji shift-jis sjis windows-31j x-sjis", shift_jis,
		 JIS0208),
	ENCODING("euc-kr cseuckr csksc56011987 iso-ir-149 korean ks_c_5601-1987 ks_c_5601-1989 "
		 "ksc5601 ksc_5601 windows-949",
		 euc_kr, "windows-949"),
	ENCODING("utf-16be unicodefffe", utf16be, NULL),
	ENCODING("utf-16le csunicode iso-10646-ucs-2 ucs-2 unicode unicodefeff utf-16", utf16le,
		 NULL),
	ENCODING("x-user-defined", user_defined, NULL),
};

static bool is_ascii_whitespace(char c)
{
	return c == ' ' || c == '\t' || c == '\n' || c == '\f' || c == '\r';
}

const struct web_encoding *web_encoding_find(struct weft_str label)
{
	char word[LONGEST_LABEL + sizeof("  ")] = " ";

	while (label.len && is_ascii_whitespace(label.data[0]))
		label = (struct weft_str){ label.data + 1, label.len - 1 };
	while (label.len && is_ascii_whitespace(label.data[label.len - 1]))
		label.len--;
	if (!label.len || label.len > LONGEST_LABEL)
		return NULL;

	for (size_t i = 0; i < label.len; i++) {
		if (!web_in_range((uint8_t)label.data[i], '!', '~'))
			return NULL;
		word[1 + i] = (char)tolower(label.data[i]);
	}
	word[1 + label.len] = ' ';

	if (strstr(web_utf8_encoding.labels, word))
		return &web_utf8_encoding;
	for (size_t i = 0; i < ARRAY_SIZE(encodings); i++)
		if (strstr(encodings[i].labels, word))
			return &encodings[i];
	return NULL;
}
