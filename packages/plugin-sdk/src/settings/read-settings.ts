import { describeIssues, PluginError } from "../errors.ts";
import { isRecord } from "../hooks/fields.ts";
import { jsonSchemaOf } from "../host/json-schema.ts";
import type { Plugin, SettingProblem } from "../plugin.ts";
import { cronFault, cronOf } from "../schedule.ts";
import { suggest } from "../text/nearest.ts";
import { cutText, printableText } from "../text/plain.ts";
import { asMeant, type Issue } from "./as-meant.ts";
import { type KeySchema, unknownKeys } from "./unknown-keys.ts";

/** Enough for text that becomes a list whose items are converted in turn. */
const MOST_CONVERSIONS = 4;

export interface SettingsReading {
  /** With their defaults. */
  settings: unknown;
  problems: SettingProblem[];
}

function wrong(plugin: Plugin, issues: readonly Issue[]): PluginError {
  return new PluginError(
    "invalid_settings",
    `${plugin.name}: a setting is wrong (${describeIssues({ issues })}); correct or remove it`,
  );
}

function parse(
  plugin: Plugin,
  typed: unknown,
): { given: unknown; data?: unknown; issues: Issue[] } {
  let given = typed;
  for (let round = 0; ; round++) {
    const parsed = plugin.settings?.safeParse(given);
    const issues = (parsed?.error?.issues ?? []) as Issue[];
    const meant = asMeant(given, issues);
    if (meant === given || round === MOST_CONVERSIONS) return { given, data: parsed?.data, issues };
    given = meant;
  }
}

function misspelt(plugin: Plugin, given: unknown, parsed: unknown): SettingProblem[] {
  if (!isRecord(given) || Object.keys(given).length === 0) return [];
  const read = Object.keys(parsed ?? {});
  const schema: KeySchema = plugin.settings?.toJSONSchema
    ? jsonSchemaOf(plugin.settings)
    : { properties: Object.fromEntries(read.map((key) => [key, {}])) };
  return unknownKeys(given, schema).flatMap(({ path, known }) => {
    const [key = ""] = path;
    if (given[key] == null || (path.length === 1 && read.includes(key))) return [];
    const name = cutText(printableText(path.join(".")), 100, "…");
    return { key, message: `there is no setting ${name}; ${suggest(path.at(-1) ?? "", known)}` };
  });
}

function reading(plugin: Plugin, given: unknown, settings: unknown): SettingsReading {
  const own = plugin.checkSettings?.(settings as never) ?? [];
  // A plugin that judges a setting's shape itself has named its stray keys too.
  const judged = own.filter(({ isFatal }) => isFatal).map(({ key }) => key);
  const stray = misspelt(plugin, given, settings).filter(({ key }) => !judged.includes(key));
  const crons = Object.entries(plugin.schedules ?? {}).flatMap(([key, schedule]) => {
    const message = cronFault(key, cronOf(schedule, settings));
    return message ? [{ key, message: printableText(message), isFatal: true }] : [];
  });
  return { settings, problems: [...stray, ...own, ...crons] };
}

/** Reads what is unambiguous, and throws `invalid_settings` for any other wrong value. */
export function readSettingsStrictly(plugin: Plugin, typed: unknown): SettingsReading {
  const { given, data, issues } = parse(plugin, typed ?? {});
  if (issues.length > 0) throw wrong(plugin, issues);
  const read = reading(plugin, given, data);
  const fatal = read.problems.find(({ isFatal }) => isFatal);
  if (fatal) throw wrong(plugin, [{ path: [], message: fatal.message }]);
  return read;
}

/** The user's settings with their defaults. Throws `invalid_settings`, naming the setting. */
export function parseSettings(plugin: Plugin, settings: unknown): unknown {
  return readSettingsStrictly(plugin, settings).settings;
}

/**
 * Settings as people type them. A value that cannot be read is a problem, and its default applies.
 * It throws `invalid_settings` only for a setting that has none, or is among `vitalSettings`.
 */
export function readSettings(plugin: Plugin, typed: unknown): SettingsReading {
  const { given, data, issues } = parse(plugin, typed ?? {});
  if (issues.length === 0) return reading(plugin, given, data);
  const keyOf = ({ path }: Issue): string => String(path[0] ?? "");
  const vital = issues.filter((issue) => plugin.vitalSettings?.includes(keyOf(issue)));
  if (vital.length > 0) throw wrong(plugin, vital);
  // A strict object lists its unknown keys in an issue of its own.
  const stray = issues.flatMap(({ path, keys = [] }) => (path.length === 0 ? keys : []));
  const faults = issues.filter(({ path, keys }) => path.length > 0 || !keys);
  const faulty = [...new Set(faults.map(keyOf))];
  const kept = Object.entries(isRecord(given) ? given : {}).filter(
    ([key]) => !faulty.includes(key) && !stray.includes(key),
  );
  const rest = parse(plugin, Object.fromEntries(kept));
  if (rest.issues.length > 0) throw wrong(plugin, issues);
  const defaulted = faulty.map((key) => {
    const fault = describeIssues({ issues: faults.filter((issue) => keyOf(issue) === key) });
    const outcome = "so its default applies; correct or remove it";
    return { key, fault, message: `a setting is wrong (${fault}), ${outcome}` };
  });
  const { settings, problems } = reading(plugin, given, rest.data);
  return { settings, problems: [...defaulted, ...problems] };
}
