import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";
import * as real from "zod";

/** Node's own view of the built package: in this process the import leads to the source. */
function inNode(expression: string) {
  const script = `import * as z from "@hermes/plugin-sdk/zod"; console.log(JSON.stringify(${expression}))`;
  const cwd = fileURLToPath(new URL("..", import.meta.url));
  const options = { cwd, encoding: "utf8" } as const;
  return JSON.parse(execFileSync(process.execPath, ["--input-type=module", "-e", script], options));
}

it("has every export of zod, with English messages only", () => {
  expect(inNode("Object.keys(z)").sort()).toEqual(Object.keys(real).sort());
  expect(inNode("Object.keys(z.locales)")).toEqual(["en"]);
  expect(inNode("z.number().safeParse('1').error.issues")).toEqual(
    real.number().safeParse("1").error.issues,
  );
});

it("is one file, which carries zod's licence", () => {
  const text = readFileSync(
    new URL(inNode("import.meta.resolve('@hermes/plugin-sdk/zod')")),
    "utf8",
  );
  expect(text.match(/^(?:import|export) .*from ".*";$/gm)).toBeNull();
  expect(text.slice(0, 2000)).toMatch(/Copyright.*Permission is hereby granted/s);
});

it("takes in a schema from a plugin's own zod", () => {
  const schema = `z.object({ size: (await import("zod")).number().default(3).describe("A size") })`;
  expect(inNode(`${schema}.parse({})`)).toEqual({ size: 3 });
  expect(inNode(`z.toJSONSchema(${schema}).properties.size`)).toEqual({
    type: "number",
    default: 3,
    description: "A size",
  });
});
