// Node is given this as one file, which it loads far sooner than zod's own: see tsup.config.ts.
export * from "zod";
export { default } from "zod";
