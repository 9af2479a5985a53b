/*
 * Certificates and SPKACs. Each job parses its input anew on a background thread, so a script holds
 * only bytes and text.
 */
#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "node/crypto/crypto.h"

#define MAX_DER_LEN (64 * KIB)
#define MAX_PEM_LEN (256 * KIB)
#define DER_SEQUENCE 0x30
#define NAME_ON_LINES                                                                \
	(ASN1_STRFLGS_ESC_2253 | ASN1_STRFLGS_ESC_CTRL | ASN1_STRFLGS_UTF8_CONVERT | \
	 XN_FLAG_SEP_MULTILINE | XN_FLAG_FN_SN)
#define NAME_IN_LINE (XN_FLAG_RFC2253 & ~ASN1_STRFLGS_ESC_MSB & ~ASN1_STRFLGS_ESC_CTRL)

SSL_DEFINE_AUTO(AUTHORITY_INFO_ACCESS, AUTHORITY_INFO_ACCESS_free)
SSL_DEFINE_AUTO(EXTENDED_KEY_USAGE, EXTENDED_KEY_USAGE_free)
SSL_DEFINE_AUTO(GENERAL_NAMES, GENERAL_NAMES_free)
SSL_DEFINE_AUTO(NETSCAPE_SPKI, NETSCAPE_SPKI_free)

/* Without this, OpenSSL would stop to ask on the terminal. */
static int no_passphrase(char *out, int size, int writing, void *data)
{
	return -1;
}

X509 *node_read_certificate(struct weft_str bytes)
{
	const unsigned char *next = web_octets(bytes);
	SSL_AUTO(BIO) *text = NULL;
	X509 *certificate = NULL;

	if (bytes.len && bytes.len <= MAX_DER_LEN && *next == DER_SEQUENCE)
		certificate = d2i_X509(NULL, &next, (long)bytes.len);
	if (!certificate && bytes.len <= MAX_PEM_LEN)
		text = BIO_new_mem_buf(bytes.data, (int)bytes.len);
	if (text)
		certificate = PEM_read_bio_X509_AUX(text, NULL, no_passphrase, NULL);
	if (!certificate || i2d_X509(certificate, NULL) <= (int)MAX_DER_LEN)
		return certificate;
	X509_free(certificate);
	return NULL;
}

/*
 * A description has a line for each fact: a field of x509.js, a label and the value in hex, with
 * tabs between them. @value collects the next one.
 */
struct description {
	struct weft_buf *out;
	BIO *value;
};

static void add_fact(struct description *description, const char *field, const char *label)
{
	char *value;
	long len = BIO_get_mem_data(description->value, &value);

	weft_buf_printf(description->out, "%s\t%s\t", field, label);
	for (long i = 0; i < len; i++) {
		weft_buf_putc(description->out, "0123456789abcdef"[(unsigned char)value[i] >> 4]);
		weft_buf_putc(description->out, "0123456789abcdef"[value[i] & 0x0f]);
	}
	weft_buf_putc(description->out, '\n');
	BIO_reset(description->value);
}

static void put_string(BIO *value, const ASN1_STRING *string)
{
	BIO_write(value, ASN1_STRING_get0_data(string), ASN1_STRING_length(string));
}

struct object_name {
	char text[128];
};

/* Return: what @spell calls it if OpenSSL knows it, and otherwise its numbers. */
static struct object_name name_object(const ASN1_OBJECT *object, const char *(*spell)(int))
{
	struct object_name name = { "" };
	int nid = OBJ_obj2nid(object);

	if (spell && nid != NID_undef)
		snprintf(name.text, sizeof(name.text), "%s", spell(nid));
	else
		OBJ_obj2txt(name.text, sizeof(name.text), object, 1);
	return name;
}

static void describe_name(struct description *description, const X509_NAME *name, const char *field,
			  const char *part_field)
{
	X509_NAME_print_ex(description->value, name, 0, NAME_ON_LINES);
	add_fact(description, field, "");
	for (int i = 0; i < X509_NAME_entry_count(name); i++) {
		const X509_NAME_ENTRY *entry = X509_NAME_get_entry(name, i);
		struct object_name label =
			name_object(X509_NAME_ENTRY_get_object(entry), OBJ_nid2sn);

		ASN1_STRING_print_ex(description->value, X509_NAME_ENTRY_get_data(entry),
				     ASN1_STRFLGS_UTF8_CONVERT);
		add_fact(description, part_field, label.text);
	}
}

static void put_address(BIO *value, const ASN1_OCTET_STRING *address)
{
	const unsigned char *at = ASN1_STRING_get0_data(address);
	int len = ASN1_STRING_length(address);

	if (len == 4)
		BIO_printf(value, "%d.%d.%d.%d", at[0], at[1], at[2], at[3]);
	else if (len != 16)
		BIO_printf(value, "<invalid length=%d>", len);
	else
		for (int i = 0; i < len; i += 2)
			BIO_printf(value, "%s%X", i ? ":" : "", at[i] << 8 | at[i + 1]);
}

static void put_other_name(BIO *value, const OTHERNAME *name)
{
	static const struct {
		int nid, type;
		const char *prefix;
	} known[] = {
		{ NID_id_on_SmtpUTF8Mailbox, V_ASN1_UTF8STRING, "SmtpUTF8Mailbox" },
		{ NID_XmppAddr, V_ASN1_UTF8STRING, "XmppAddr" },
		{ NID_SRVName, V_ASN1_IA5STRING, "SRVName" },
		{ NID_ms_upn, V_ASN1_UTF8STRING, "UPN" },
		{ NID_NAIRealm, V_ASN1_UTF8STRING, "NAIRealm" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (OBJ_obj2nid(name->type_id) == known[i].nid &&
		    name->value->type == known[i].type) {
			BIO_printf(value, "%s:", known[i].prefix);
			put_string(value, name->value->value.asn1_string);
			return;
		}
	}
	BIO_puts(value, "<unsupported>");
}

/* Return: the label of its kind. */
static const char *put_general_name(BIO *value, const GENERAL_NAME *name)
{
	struct object_name id;

	switch (name->type) {
	case GEN_DNS:
	case GEN_EMAIL:
	case GEN_URI:
		put_string(value, name->d.ia5);
		return name->type == GEN_DNS ? "DNS" : name->type == GEN_URI ? "URI" : "email";
	case GEN_IPADD:
		put_address(value, name->d.ip);
		return "IP Address";
	case GEN_DIRNAME:
		X509_NAME_print_ex(value, name->d.dirn, 0, NAME_IN_LINE);
		return "DirName";
	case GEN_RID:
		id = name_object(name->d.rid, NULL);
		BIO_puts(value, id.text);
		return "Registered ID";
	case GEN_OTHERNAME:
		put_other_name(value, name->d.otherName);
		return "othername";
	default:
		BIO_puts(value, "<unsupported>");
		return name->type == GEN_X400 ? "X400Name" : "EdiPartyName";
	}
}

static void describe_extensions(struct description *description, const X509 *certificate)
{
	SSL_AUTO(GENERAL_NAMES) *names =
		X509_get_ext_d2i(certificate, NID_subject_alt_name, NULL, NULL);
	SSL_AUTO(AUTHORITY_INFO_ACCESS) *accesses =
		X509_get_ext_d2i(certificate, NID_info_access, NULL, NULL);
	SSL_AUTO(EXTENDED_KEY_USAGE) *usages =
		X509_get_ext_d2i(certificate, NID_ext_key_usage, NULL, NULL);

	for (int i = 0; i < sk_GENERAL_NAME_num(names); i++)
		add_fact(description, "altName",
			 put_general_name(description->value, sk_GENERAL_NAME_value(names, i)));
	for (int i = 0; i < sk_ACCESS_DESCRIPTION_num(accesses); i++) {
		const ACCESS_DESCRIPTION *access = sk_ACCESS_DESCRIPTION_value(accesses, i);
		struct object_name method = name_object(access->method, OBJ_nid2ln);
		char label[sizeof(method) + 32];

		snprintf(label, sizeof(label), "%s - %s", method.text,
			 put_general_name(description->value, access->location));
		add_fact(description, "access", label);
	}
	for (int i = 0; i < sk_ASN1_OBJECT_num(usages); i++) {
		struct object_name usage = name_object(sk_ASN1_OBJECT_value(usages, i), NULL);

		add_fact(description, "usage", usage.text);
	}
}

static bool describe_certificate(struct web_job *job)
{
	SSL_AUTO(X509) *certificate = node_read_certificate(job->in[0]);
	SSL_AUTO(BIO) *value = BIO_new(BIO_s_mem());
	struct description description = { &job->out, value };
	const ASN1_INTEGER *serial;
	const X509_ALGOR *algorithm;
	struct object_name name;

	if (!certificate || !value)
		return node_job_fail(job, "ERR_INVALID_ARG_VALUE",
				     "This is not a certificate of up to 64 KiB, as PEM or DER");
	i2d_X509_bio(value, certificate);
	add_fact(&description, "raw", "");
	describe_name(&description, X509_get_subject_name(certificate), "subject", "subjectPart");
	describe_name(&description, X509_get_issuer_name(certificate), "issuer", "issuerPart");
	ASN1_TIME_print(value, X509_get0_notBefore(certificate));
	add_fact(&description, "validFrom", "");
	ASN1_TIME_print(value, X509_get0_notAfter(certificate));
	add_fact(&description, "validTo", "");
	serial = X509_get0_serialNumber(certificate);
	put_string(value, serial);
	add_fact(&description, "serial", ASN1_STRING_type(serial) & V_ASN1_NEG ? "-" : "");
	X509_get0_signature(NULL, &algorithm, certificate);
	name = name_object(algorithm->algorithm, NULL);
	BIO_puts(value, name.text);
	name = name_object(algorithm->algorithm, OBJ_nid2ln);
	add_fact(&description, "signature", name.text);
	if (X509_check_ca(certificate) == 1)
		add_fact(&description, "ca", "");
	describe_extensions(&description, certificate);
	return true;
}

/* As in x509.js. */
enum name_kind {
	HOST,
	EMAIL,
	ADDRESS
};

/* The job has the certificate and a name; its numbers are the kind and OpenSSL's flags. */
static bool match_name(struct web_job *job)
{
	SSL_AUTO(X509) *certificate = node_read_certificate(job->in[0]);
	struct weft_str name = job->in[1];
	unsigned int flags = job->numbers[1];
	char address[INET6_ADDRSTRLEN] = "", *matched = NULL;
	int verdict = -2;

	if (!certificate)
		return false;
	if (job->numbers[0] == HOST && name.len) {
		verdict = X509_check_host(certificate, name.data, name.len, flags, &matched);
	} else if (job->numbers[0] == EMAIL && name.len) {
		verdict = X509_check_email(certificate, name.data, name.len, flags);
	} else if (job->numbers[0] != ADDRESS) {
		verdict = 0;
	} else if (name.len < sizeof(address)) {
		memcpy(address, name.data, name.len);
		verdict = X509_check_ip_asc(certificate, address, flags);
	}
	if (verdict == 1)
		weft_buf_add_str(&job->out, matched ? weft_str_of(matched) : name);
	OPENSSL_free(matched);
	if (verdict == -2)
		return node_job_fail(job, "ERR_INVALID_ARG_VALUE",
				     job->numbers[0] == ADDRESS ? "Invalid IP" : "Invalid name");
	return verdict >= 0;
}

static bool is_issued_by(struct web_job *job)
{
	SSL_AUTO(X509) *certificate = node_read_certificate(job->in[0]);
	SSL_AUTO(X509) *issuer = node_read_certificate(job->in[1]);

	job->verified =
		certificate && issuer && X509_check_issued(issuer, certificate) == X509_V_OK;
	return certificate && issuer;
}

static bool is_signed_by(struct web_job *job)
{
	SSL_AUTO(X509) *certificate = node_read_certificate(job->in[0]);

	job->verified = certificate && X509_verify(certificate, job->keys[0]) > 0;
	return certificate;
}

/* It describes nothing if the input is not an SPKAC. */
static bool describe_spkac(struct web_job *job)
{
	struct weft_str text = job->in[0];
	SSL_AUTO(NETSCAPE_SPKI) *spkac =
		text.len && text.len <= MAX_DER_LEN ?
			NETSCAPE_SPKI_b64_decode(text.data, (int)text.len) :
			NULL;
	SSL_AUTO(EVP_PKEY) *key = spkac ? NETSCAPE_SPKI_get_pubkey(spkac) : NULL;
	SSL_AUTO(BIO) *value = BIO_new(BIO_s_mem());
	struct description description = { &job->out, value };

	if (!value || !key || node_key_fault(key, false))
		return value;
	PEM_write_bio_PUBKEY(value, key);
	add_fact(&description, "key", "");
	put_string(value, spkac->spkac->challenge);
	add_fact(&description, "challenge", "");
	if (NETSCAPE_SPKI_verify(spkac, key) > 0)
		add_fact(&description, "verified", "");
	return true;
}

NODE_OPERATION(describe_certificate, "b", .is_slow = web_always_slow)
NODE_OPERATION(match_name, "bbnn", .is_slow = web_always_slow)
NODE_OPERATION(is_issued_by, "bb", .is_slow = web_always_slow, .result = WEB_JOB_VERDICT)
NODE_OPERATION(is_signed_by, "bk", .is_slow = web_always_slow, .result = WEB_JOB_VERDICT)
NODE_OPERATION(describe_spkac, "b", .is_slow = web_always_slow)

static const JSCFunctionListEntry functions[] = {
	NODE_JOB("describeCertificate", describe_certificate),
	NODE_JOB("matchName", match_name),
	NODE_JOB("isIssuedBy", is_issued_by),
	NODE_JOB("isSignedBy", is_signed_by),
	NODE_JOB("describeSpkac", describe_spkac),
};

JS_MODULE("native:node/crypto/x509", JS_EXPORTS(functions));
