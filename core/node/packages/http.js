// HTTP's methods and reason phrases.
export { METHODS, STATUS_CODES } from "unenv/node/internal/http/constants";
