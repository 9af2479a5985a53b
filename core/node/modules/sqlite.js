// node:sqlite. A function opens no database file.
import { unsupportedIn } from "../unsupported.js";

export const { DatabaseSync, Session, StatementSync, backup } = unsupportedIn("sqlite");

export const constants = {};

export default { constants, DatabaseSync, Session, StatementSync, backup };
