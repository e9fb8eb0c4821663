import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { misplacedSettings } from "../src/settings.ts";

const plugin = {
  name: "usage-ledger",
  replaces: ["old-usage"],
  keys: ["daily_budget", "prices", "model", "timezone"],
};
const find = (yaml: string) => misplacedSettings(parse(yaml), plugin, ["usage-ledgers"]);
const entries = (yaml: string) => `plugins: {entries: {${yaml}}}`;

describe("a setting in the wrong place", () => {
  it.each([
    entries("usage-ledger: {daily_budget: 5}"),
    entries("usage-ledger: {daily_budgt: 5, settings: }"),
    entries("usage-ledger: {setting: {daily_budget: 5}}"),
    entries("usage-ledger: {Settings: {daily_budget: 5}}"),
    entries("usage-ledger: {config: {daily-budget: 5}}"),
    entries("usage_ledger: {settings: {daily_budget: 5}}"),
    entries("Usage-Ledger: {settings: {daily_budget: 5}}"),
    entries("usage-leger: {settings: {daily_budget: 5}}"),
    entries("usage-ledger: , settings: {daily_budget: 5}"),
    entries("daily_budget: 5"),
    "plugins: {usage-ledger: {daily_budget: 5}}",
    "plugins: {usage-ledger: {settings: {daily_budget: 5}}}",
    "plugins: {entires: {usage-ledger: {settings: {daily_budget: 5}}}}",
    "plugin: {entries: {usage-ledger: {settings: {daily_budget: 5}}}}",
    "entries: {usage-ledger: {settings: {daily_budget: 5}}}",
    "usage-ledger: {daily_budget: 5}",
    "plugins: {daily_budget: 5}",
    "daily_budget: 5",
    "plugins.entries.usage-ledger.settings.daily_budget: 5",
  ])("is named with its right place: %s", (yaml) => {
    expect(find(yaml).map(({ advice }) => advice.split(",")[0])).toEqual([
      "move it to plugins.entries.usage-ledger.settings.daily_budget",
    ]);
  });

  it.each(["[{daily_budget: 5}]", "daily_budget=5"])("is named in settings: %s", (value) => {
    expect(find(entries(`usage-ledger: {settings: ${value}}`))).toMatchObject([
      { key: "plugins.entries.usage-ledger.settings" },
    ]);
  });

  it.each([
    entries("usage-ledger: {settings: {daily_budget: 5, unknown: 1}, llm: {model: a}}"),
    entries("usage-ledger: {allow_tool_override: true, settings: }"),
    entries("old-usage: {settings: {daily_budget: 5}}"),
    entries("usage-ledgers: {settings: {daily_budget: 5}}"),
    entries("weather: {daily_budget: 5, config: {model: a}}"),
    entries("usage-lodger: {settings: {rooms: 2}}"),
    "{model: a, timezone: UTC, agent: {daily_budget: 5}, platforms: {usage-ledger: {model: a}}}",
    "plugins: {enabled: [usage-ledger], isolation: host}",
  ])("is not seen in what is right, Hermes' or another plugin's: %s", (yaml) => {
    expect(find(yaml)).toEqual([]);
  });
});
