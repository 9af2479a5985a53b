declare module "native:agents" {
  import type { RealmInfo } from "weft:agents";

  export { current, globalOf, pause, realms, relaxDomain, spin } from "weft:agents";
  export function open(url: string, options: object, opener?: number, parent?: number): [RealmInfo & { id: number }, MessagePort];
  export function setState(id: number, state: "active" | "frozen" | "evicted"): void;
  export function isOpen(id: number): boolean;
}
