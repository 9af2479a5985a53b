// The system's constants, from unenv.
export { dlopen, errno, priority, signals, UV_UDP_REUSEADDR } from "unenv/node/internal/os/constants";
