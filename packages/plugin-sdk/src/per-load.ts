import type { BaseContext } from "./context.ts";

/**
 * Memory for a plugin: the returned function gives the same value for every `ctx` of one load.
 * A module's own variables would be shared by two hosts in one process, and outlive a reload.
 */
export function perLoad<T, C extends BaseContext = BaseContext>(
  create: (ctx: C) => T,
): (ctx: C) => T {
  // The log is the one object that every plugin has, and that lasts exactly as long as its load.
  const values = new WeakMap<object, T>();
  return (ctx) => {
    if (!values.has(ctx.log)) values.set(ctx.log, create(ctx));
    return values.get(ctx.log) as T;
  };
}
