// tls.checkServerIdentity(): whether a certificate, as getPeerCertificate() describes it, is for a host.
import { formatIP } from "native:tcp";
import { coded } from "../errors.js";
import { bytesOfIP } from "./ip.js";

/** @param {string} text */
function canonicalIP(text) {
  const bytes = bytesOfIP(text);
  return bytes && formatIP(bytes);
}

/** A value that could be mistaken for several is in quotes. @param {string} list @returns {Record<string, string[] | undefined>} */
function altNamesOf(list) {
  const names = Object.create(null);
  for (const [, kind, value] of list.matchAll(/([^:,]+):("(?:[^"\\]|\\.)*"|[^"]*?)(?:, |$)/gy)) {
    (names[kind] ??= []).push(value.startsWith('"') ? JSON.parse(value) : value);
  }
  return names;
}

/** Only ASCII's letters have a case in DNS. @param {string} name */
const labelsOf = (name) => name.replace(/\.$/, "").replace(/[A-Z]/g, (letter) => letter.toLowerCase()).split(".");

/** One wildcard may stand for all or part of the first of three or more labels. @param {string} host @param {string} pattern */
function matches(host, pattern) {
  if (!pattern || /[^\x21-\x7f]/.test(pattern)) return false;
  const [label, ...domain] = labelsOf(host), [wanted, ...wantedDomain] = labelsOf(pattern);
  if (!wanted || wantedDomain.includes("") || domain.length !== wantedDomain.length || domain.join(".") !== wantedDomain.join(".")) return false;
  const [before, after, ...more] = wanted.split("*");
  if (after === undefined || wanted.includes("xn--")) return label === wanted;
  return !more.length && domain.length > 1 && label.length >= before.length + after.length && label.startsWith(before) && label.endsWith(after);
}

/** @param {string} host @param {any} cert */
function mismatch(host, cert) {
  const { DNS: names = [], "IP Address": addresses = [] } = altNamesOf(cert.subjectaltname ?? "");
  const ip = canonicalIP(host), commonName = cert.subject?.CN;
  if (ip) {
    const listed = addresses.map(canonicalIP);
    return listed.includes(ip) ? undefined : `IP: ${host} is not in the cert's list: ${listed.join(", ")}`;
  }
  if (names.length) {
    return names.some((name) => matches(host, name)) ? undefined : `Host: ${host}. is not in the cert's altnames: ${cert.subjectaltname}`;
  }
  if (!commonName) return "Cert does not contain a DNS name";
  return [commonName].flat().some((name) => matches(host, name)) ? undefined : `Host: ${host}. is not cert's CN: ${commonName}`;
}

/** @param {unknown} hostname @param {any} cert @returns {Error | undefined} */
export function checkServerIdentity(hostname, cert) {
  const host = `${hostname}`.replace(/\.$/, ""), reason = mismatch(host, cert);
  if (!reason) return undefined;
  return coded(Error, "ERR_TLS_CERT_ALTNAME_INVALID", `Hostname/IP does not match certificate's altnames: ${reason}`, { reason, host, cert });
}
