import type * as z from "@hermes/plugin-sdk/zod";

/** Asks the schema itself, so that hosts need not load zod and any copy of it will do. */
export function jsonSchemaOf(schema: z.ZodType): Record<string, unknown> {
  const { $schema: _, ...rest } = schema.toJSONSchema({ io: "input", unrepresentable: "any" });
  return rest;
}
