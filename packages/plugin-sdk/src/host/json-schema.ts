import type * as z from "@hermes/plugin-sdk/zod";
import { PluginError } from "../errors.ts";

/** Asks the schema itself, so that hosts need not load zod and any copy of it will do. */
export function jsonSchemaOf(schema: z.ZodType): Record<string, unknown> {
  if (typeof schema?.toJSONSchema !== "function") {
    throw new PluginError(
      "invalid_plugin",
      'a schema was not made with zod 4.2 or later; use import * as z from "@hermes/plugin-sdk/zod"',
    );
  }
  const { $schema: _, ...rest } = schema.toJSONSchema({ io: "input", unrepresentable: "any" });
  return rest;
}
