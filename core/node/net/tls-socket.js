// tls.TLSSocket and tls.connect().
import { requireBuiltin } from "native:module";
import { createSession } from "native:tls";
import { coded, ERR_INVALID_ARG_TYPE, validateBuffer, validateFunction, validateString, validateUint32 } from "../errors.js";
import JSStreamSocket from "../modules/_stream_wrap.js";
import { Buffer } from "../modules/buffer.js";
import { normalizeArgs, unsupported } from "./dial.js";
import { checkServerIdentity } from "./identity.js";
import { asciiName, isIP } from "./ip.js";
import { Link } from "./link.js";
import { alpnBytes, createSecureContext, SecureContext } from "./secure-context.js";
import { applyOptions, Events, Socket, STATE } from "./socket.js";
import { streamTransport } from "./stream-transport.js";

/** @import { Session } from "native:tls" */

/** @param {any} socket @returns {Session | undefined} */
const sessionOf = (socket) => socket._handle?.session;

/** @param {ArrayBuffer | undefined} der */
const x509Of = (der) => der && new (requireBuiltin("node/modules/crypto.js").X509Certificate)(Buffer.from(der));

/** @param {any} socket @param {Session} session @returns {Error | undefined} */
function identityError(socket, session) {
  const { options, wrapped, target } = socket[STATE], check = options.checkServerIdentity ?? checkServerIdentity;
  const host = asciiName(options.servername || options.host || target?.host || wrapped?._host || "localhost");
  // The usual case needs no description of the certificate, which would load node:crypto.
  if (check === checkServerIdentity && session.bears(host)) return undefined;
  return check(host, socket.getPeerCertificate(true));
}

class SecureEvents extends Events {
  connected() {
    const { wrapped } = this.socket[STATE];
    if (wrapped?.[STATE]?.wrapper) {
      wrapped.connecting = false;
      wrapped[STATE].remote = this.socket._handle.transport.remote();
      wrapped.emit("connect");
    }
    if (this.socket.connecting) super.connected();
  }

  /** @param {Session} session */
  verify(session) {
    const { socket } = this;
    let error;
    try {
      error = session.verdict() ?? identityError(socket, session);
    } catch (thrown) {
      return thrown instanceof Error ? thrown : new Error(`checkServerIdentity() threw ${thrown}`);
    }
    socket.authorized = !error;
    socket.authorizationError = error ? /** @type {any} */ (error).code || error.message : null;
    return socket[STATE].options.rejectUnauthorized === false ? undefined : error;
  }

  secured() {
    const { socket } = this;
    socket.alpnProtocol = sessionOf(socket)?.agreed()?.alpn;
    socket.servername = socket[STATE].serverName || false;
    socket.secureConnecting = false;
    socket._secureEstablished = true;
    socket.emit("secureConnect");
    socket.emit("secure");
    if (!socket.isPaused()) socket.read(0);
  }
}

/** @param {any} socket */
function newSession(socket) {
  const state = socket[STATE], { servername, ALPNProtocols } = state.options;
  // Node names no server unless it is told to, but few hosted services answer without.
  const name = servername ?? state.target?.host ?? state.options.host ?? state.wrapped?._host ?? "";
  state.serverName = isIP(name) ? "" : asciiName(name).replace(/\.$/, "");
  return createSession(state.context.context, state.serverName, false, alpnBytes(ALPNProtocols));
}

/** One of our own plain sockets hands its link over, and from then on only shares the end. @param {any} socket @param {any} plain */
function takeOver(socket, plain) {
  const link = plain._handle, state = socket[STATE], session = newSession(socket);
  const early = plain.readableLength ? Buffer.from(plain.read()) : undefined;
  Object.assign(state, { remote: plain[STATE].remote, target: plain[STATE].target, referenced: plain[STATE].referenced });
  plain[STATE].wrapper = socket;
  plain._handle = null;
  link.owner = new SecureEvents(socket);
  socket._handle = link;
  link.secure(session, early);
  applyOptions(socket);
}

/** @param {any} socket @param {any} stream */
function wrap(socket, stream) {
  socket.connecting = Boolean(stream.connecting || stream.pending);
  socket._parent = socket[STATE].wrapped = stream;
  if (stream instanceof Socket && !stream.encrypted && stream._handle?.transport && !stream.writableLength) return takeOver(socket, stream);
  socket[STATE].remote = stream[STATE]?.remote;
  socket._handle = socket._newLink();
  // http2-wrapper, and so got, finds Node's class for this here when it is imported.
  socket._handle._parentWrap = { constructor: JSStreamSocket };
}

/** @type {any} */
export const TLSSocket = /** @this {any} */ function TLSSocket(/** @type {any} */ stream, /** @type {any} */ options = {}) {
  if (!(this instanceof TLSSocket)) return Reflect.construct(TLSSocket, [stream, options]);
  const self = /** @type {any} */ (this), { secureContext, servername, checkServerIdentity: check } = options;
  if (options.isServer) throw unsupported("The server's side of TLS");
  if (options.pskCallback) throw unsupported("TLS with a pre-shared key");
  if (stream != null && typeof stream.on !== "function") throw ERR_INVALID_ARG_TYPE("socket", "Duplex", stream);
  if (secureContext && !(secureContext instanceof SecureContext)) throw coded(TypeError, "ERR_TLS_INVALID_CONTEXT", "context must be a SecureContext");
  if (servername != null) validateString(servername, "options.servername");
  if (check != null) validateFunction(check, "options.checkServerIdentity");
  const context = secureContext ?? createSecureContext(options);
  Socket.call(self, { ...options, allowHalfOpen: stream ? stream.allowHalfOpen : options.allowHalfOpen });
  Object.assign(self[STATE], { options: { ...options }, context });
  Object.assign(self, {
    encrypted: true, authorized: false, authorizationError: null, alpnProtocol: null, servername: null,
    secureConnecting: true, _secureEstablished: false,
  });
  if (stream && self.destroyed) stream.destroy();
  else if (stream) wrap(self, stream);
  return self;
};
Object.setPrototypeOf(TLSSocket, Socket);
Object.setPrototypeOf(TLSSocket.prototype, Socket.prototype);

/** @param {ArrayBuffer | undefined} bytes */
const bufferOrNot = (bytes) => bytes && Buffer.from(bytes);

/** @type {import("./socket.js").Methods} */
const methods = {
  _newLink() {
    const link = new Link(new SecureEvents(this));
    link.secure(newSession(this));
    return link;
  },

  // Over another stream, the handshake waits for this or for a write. Importing got wraps one that is never used.
  _start() {
    const link = this._handle, { wrapped } = this[STATE];
    if (wrapped && link && !link.transport) link.attach((/** @type {any} */ listener) => streamTransport(wrapped, listener));
  },

  _write(chunk, encoding, callback) {
    this._start();
    Socket.prototype._write.call(this, chunk, encoding, callback);
  },

  _final(callback) {
    this._start();
    Socket.prototype._final.call(this, callback);
  },

  getPeerCertificate(detailed) {
    const session = sessionOf(this);
    if (!session) return null;
    const chain = [];
    for (let certificate; (detailed || !chain.length) && (certificate = x509Of(session.certificate(chain.length)));) chain.push(certificate);
    const described = chain.map((certificate) => certificate.toLegacyObject());
    for (const [index, certificate] of detailed ? chain.entries() : []) {
      const issuer = described[index + 1] ?? (certificate.subject === certificate.issuer ? described[index] : undefined);
      if (issuer) described[index].issuerCertificate = issuer;
    }
    return described[0] ?? {};
  },

  getCertificate() {
    return sessionOf(this) ? this.getX509Certificate()?.toLegacyObject() ?? {} : null;
  },

  getPeerX509Certificate() { return x509Of(sessionOf(this)?.certificate(0)); },
  getX509Certificate() { return x509Of(sessionOf(this)?.certificate(-1)); },
  getProtocol() { return sessionOf(this) ? sessionOf(this)?.agreed()?.protocol ?? "unknown" : null; },
  getFinished() { return bufferOrNot(sessionOf(this)?.finishedMessage(false)); },
  getPeerFinished() { return bufferOrNot(sessionOf(this)?.finishedMessage(true)); },

  getCipher() {
    const agreed = sessionOf(this)?.agreed();
    return agreed ? { name: agreed.name, standardName: agreed.standardName, version: agreed.version } : null;
  },

  exportKeyingMaterial(length, label, context) {
    validateUint32(length, "length", true);
    validateString(label, "label");
    if (context !== undefined) validateBuffer(context, "context");
    const session = sessionOf(this);
    if (!session?.ready) throw coded(Error, "ERR_TLS_INVALID_STATE", "TLS socket connection must be securely established");
    const material = Buffer.alloc(length);
    session.exportKeys(material, Buffer.from(label), context);
    return material;
  },

  // Sessions are not resumed or renegotiated.
  getSession: () => undefined,
  getTLSTicket: () => undefined,
  isSessionReused: () => false,
  setSession() {},
  disableRenegotiation() {},
  renegotiate() {
    throw coded(Error, "ERR_TLS_RENEGOTIATION_DISABLED", "TLS session renegotiation disabled for this socket");
  },
  setMaxSendFragment: () => false,
};
Object.assign(TLSSocket.prototype, methods);

/** `(options)` or `(port, host, options)`, and a listener. @param {any[]} args @param {(options: any) => any} withDefaults */
export function connect(args, withDefaults) {
  const [first, listener] = normalizeArgs(args), more = args.slice(1, 3).find((arg) => typeof arg === "object" && arg !== null);
  const options = withDefaults({ ...first, ...more }), socket = new TLSSocket(options.socket, options);
  socket._start();
  if (listener) socket.once("secureConnect", listener);
  if (options.timeout) socket.setTimeout(options.timeout);
  return options.socket || socket.destroyed ? socket : socket.connect(options);
}
