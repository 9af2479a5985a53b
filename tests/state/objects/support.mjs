// Tenants that are projects with Durable Objects.
import { project } from "../../workers/support.mjs";

// `bindings` has a class's name under the name of each binding.
export const bound = (bindings) => ({ durable_objects: { bindings: Object.entries(bindings).map(([name, class_name]) => ({ name, class_name })) } });

export const withObjects = (name, source, bindings, config) =>
  project(name, source, [], { ...bound(bindings), migrations: [{ tag: "v1", new_sqlite_classes: Object.values(bindings) }], ...config });
