// node:trace_events. Nothing is traced.
import { unsupportedIn } from "../unsupported.js";

export const { createTracing } = unsupportedIn("trace_events");

export const getEnabledCategories = () => undefined;

export default { getEnabledCategories, createTracing };
