// The browser's side of chat.mjs. It posts all that it has seen to the page's own server.
const room = new URL(location.href).searchParams.get("room");

// Gives a socket, and a promise of all its events up to its close.
function join(user, react) {
  const socket = new WebSocket(`${room}?user=${user}`), events = [];
  const note = (event) => (events.push(event), react(socket, event));
  socket.onopen = () => note("open");
  socket.onerror = () => note("error");
  socket.onmessage = ({ data }) => note(data === "pong" ? data : JSON.parse(data));
  return new Promise((resolve) => (socket.onclose = ({ code, reason, wasClean }) => resolve([...events, { code, reason, wasClean }])));
}

const talker = await join("chromium", (socket, event) => {
  if (event === "open") socket.send("ping");
  // The browser sends a message of this size in several frames.
  if (event === "pong") ["héllo \u{1F33F}", new Uint8Array(500000)].forEach((message) => socket.send(message));
  if (event.user === "WS") socket.close(4100, "dinner");
});
const kicked = await join("rude", (socket, event) => event === "open" && socket.send("boo"));
await fetch("/seen", { method: "POST", body: JSON.stringify({ talker, kicked }) });
