import { definePlugin } from "@hermes/plugin-sdk";
import { describePlugin, parseSettings, readSettings } from "@hermes/plugin-sdk/host";
import { describe, expect, it } from "vitest";
import * as z from "zod";
import * as z3 from "zod/v3";

const shape = {
  monthly_budget: z.number().min(0).default(0),
  quiet: z.boolean().default(false),
  glossary: z.array(z.string()).default([]),
  chat: z.string().default(""),
  mode: z.enum(["auto", "openai"]).default("auto"),
  repos: z.array(z.string().regex(/\//)).default([]),
  limits: z.array(z.union([z.strictObject({ usd: z.number() }), z.literal("none")])).default([]),
};

describe.each([z.object, z.strictObject])("settings as people type them", (object) => {
  const plugin = definePlugin({
    name: "typed",
    description: "Settings",
    settings: object(shape),
    vitalSettings: ["repos"],
    checkSettings: ({ chat }) => (chat === "me" ? [{ key: "chat", message: "give an id" }] : []),
  });

  it.each([
    ["monthly_budget", "5", 5],
    ["monthly_budget", "$5", 5],
    ["monthly_budget", " 0.50 USD", 0.5],
    ["monthly_budget", "$1,200.50", 1200.5],
    ["monthly_budget", "0", 0],
    ["quiet", "Yes", true],
    ["quiet", "off", false],
    ["glossary", "Grafana, Tailscale", ["Grafana", "Tailscale"]],
    ["glossary", '["New York", Oslo]', ["New York", "Oslo"]],
    ["glossary", 747, ["747"]],
    ["chat", -100123, "-100123"],
    ["mode", "OpenAI", "openai"],
    ["limits", { usd: "$2" }, [{ usd: 2 }]],
  ])("reads %s: %j", (key, typed, meant) => {
    expect(readSettings(plugin, { [key]: typed })).toMatchObject({
      settings: { [key]: meant },
      problems: [],
    });
    expect(parseSettings(plugin, { [key]: typed })).toMatchObject({ [key]: meant });
  });

  it.each([
    ["monthly_budget", "1,500", 0],
    ["monthly_budget", "€5", 0],
    ["monthly_budget", "", 0],
    ["monthly_budget", -1, 0],
    ["chat", 2 ** 60, ""],
  ])("gives %s: %j its default, and keeps the others", (key, typed, fallback) => {
    const { settings, problems } = readSettings(plugin, { [key]: typed, quiet: true });
    expect(settings).toMatchObject({ [key]: fallback, quiet: true });
    const fault = expect.stringContaining(key);
    expect(problems).toEqual([
      { key, fault, message: expect.stringContaining("its default applies") },
    ]);
    expect(() => parseSettings(plugin, { [key]: typed })).toThrow(key);
  });

  it.each(["montly_budget", "Monthly_Budget", "monthlyBudget", "monthly-budget"])(
    "names %s",
    (key) => {
      expect(readSettings(plugin, { [key]: 60, quiet: true })).toMatchObject({
        settings: { monthly_budget: 0, quiet: true },
        problems: [{ key, message: `there is no setting ${key}; did you mean monthly_budget?` }],
      });
    },
  );

  it("names a misspelt key inside a setting, and what the plugin itself finds", () => {
    const { problems } = readSettings(plugin, { limits: [{ uds: 1 }], chat: "me" });
    expect(problems.map(({ message }) => message).slice(1)).toEqual([
      "there is no setting limits.0.uds; did you mean usd?",
      "give an id",
    ]);
  });

  it("never widens a vital setting to its default", () => {
    expect(() => readSettings(plugin, { repos: ["mine"] })).toThrow(/repos\.0/);
  });
});

it("reads settings made with zod 3, and names it where a JSON Schema is due", () => {
  const settings = z3.object({ size: z3.number().default(1) }) as never;
  const plugin = definePlugin({ name: "old", description: "Old", settings });
  expect(readSettings(plugin, { size: "2", sise: 1 })).toMatchObject({
    settings: { size: 2 },
    problems: [{ key: "sise" }],
  });
  expect(() => describePlugin(plugin)).toThrow(/zod 4\.2 or later.*plugin-sdk\/zod/);
});
