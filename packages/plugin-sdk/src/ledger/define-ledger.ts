import * as z from "@hermes/plugin-sdk/zod";
import type { BaseContext } from "../context.ts";
import { definePlugin, type Observers, type Only, type Reads } from "../define-plugin.ts";
import { PluginError } from "../errors.ts";
import type { HookName } from "../hooks/catalog.ts";
import type { EventWith } from "../hooks/events.ts";
import type { Filters, Plugin, PluginParts } from "../plugin.ts";
import { ledgerGlobs } from "../storage/rows/ledger-files.ts";
import { Checker, LEDGER_KEYS } from "./check-declaration.ts";
import type { LedgerDeclaration } from "./declaration.ts";
import type { RowInput, RowShape } from "./fields.ts";
import { createLedger, type Ledger } from "./ledger.ts";
import { DEFAULT_HISTORY_MB, ledgerSettings } from "./settings.ts";

const OWN_KEYS = ["name", "description", "privacy", "replaces", "record"];

type Item<List> = List extends readonly (infer Element)[] ? Element : never;

export type Recorders<R, Input> = {
  [H in keyof R]: Filters & {
    /** The only fields that `row` is given. */
    reads: R[H];
    /** The row to store for this event, or nothing. */
    // biome-ignore lint/suspicious/noConfusingVoidType: a hook may only note a start
    row(event: EventWith<H & HookName, Item<R[H]>>, ctx: BaseContext): Input | undefined | void;
  };
};

export interface LedgerDefinition<Shape extends RowShape, Watched>
  extends Omit<LedgerDeclaration<Shape>, "hooks">,
    Pick<PluginParts<BaseContext>, "name" | "description" | "privacy" | "replaces"> {
  /** By hook: the fields to read, and the row that they make. */
  record: Recorders<Watched, NoInfer<RowInput<Shape>>> & Only<Watched, HookName>;
}

export interface LedgerPlugin<Shape extends RowShape = RowShape> extends Plugin {
  ledger: Ledger<Shape>;
}

function withHistorySetting({ name, settings }: Plugin): z.ZodType {
  if (!settings) return z.object(ledgerSettings());
  const schema = settings as z.ZodObject;
  if (typeof schema.safeExtend === "function") {
    return "history_mb" in schema.shape ? schema : schema.safeExtend(ledgerSettings());
  }
  throw new PluginError(
    "invalid_plugin",
    `${name}: make settings a z.object, so that history_mb can join it`,
  );
}

/**
 * Gives a plugin a ledger: its command, the `history_mb` setting, its part of the disclosure, a
 * last write on stopping, and the `ledger` property that reports across ledgers look for.
 */
export function withLedger<Shape extends RowShape>(
  plugin: Plugin,
  ledger: Ledger<Shape>,
): LedgerPlugin<Shape> {
  const { command, file } = ledger;
  new Checker(command).that(
    !("ledger" in plugin),
    `${plugin.name} has a ledger already, and reports read one from each plugin; give this one a plugin of its own`,
  );
  const commands = { [command]: ledger.slashCommand(), ...plugin.commands };
  // This checks the command's name.
  definePlugin({ name: plugin.name, description: plugin.description, commands });
  const stores = [
    ...(plugin.privacy?.stores ?? [
      `One row per ${ledger.noun}: time, ${ledger.fields.join(", ")}.`,
    ]),
    `Rows go to ${file}, and older ones to history/: up to ${DEFAULT_HISTORY_MB} MB compressed (history_mb), with no age limit. /${command} clear deletes both.`,
  ];
  return {
    ...plugin,
    ledger,
    commands,
    files: [...(plugin.files ?? []), ...ledgerGlobs(file)],
    privacy: { ...plugin.privacy, stores },
    settings: withHistorySetting(plugin),
    async stop(ctx) {
      try {
        await plugin.stop?.(ctx);
      } finally {
        await ledger.flush(ctx);
      }
    },
  };
}

/** A plugin that records a row per event and reports on them. It starts nothing. */
export function defineLedger<Shape extends RowShape, const Watched extends Reads>(
  definition: LedgerDefinition<Shape, Watched>,
): LedgerPlugin<Shape> {
  const { name, description, privacy, replaces, record = {}, ...declaration } = definition;
  new Checker(definition.command).keys("the declaration", definition, [
    ...LEDGER_KEYS,
    ...OWN_KEYS,
  ]);
  const recorders = Object.entries(record as Recorders<Required<Reads>, RowInput<Shape>>);
  if (recorders.length === 0 || recorders.some(([, { row }]) => typeof row !== "function")) {
    throw new PluginError(
      "invalid_plugin",
      `${name}: give each hook in record a reads list and a row function`,
    );
  }
  const ledger = createLedger<Shape>({
    ...declaration,
    hooks: recorders.map(([hook]) => hook as HookName),
  });
  const hooks = recorders.map(([hook, { row, ...filters }]) => {
    const handle = (event: never, ctx: BaseContext): Promise<void> | undefined => {
      const made = row(event, ctx);
      return made ? ledger.append(ctx, made) : undefined;
    };
    return [hook, { ...filters, handle }];
  });
  const plugin = definePlugin({
    name,
    description,
    privacy: { sends: ["Nothing: it only answers its command."], ...privacy },
    replaces,
    hooks: Object.fromEntries(hooks) as Observers<Record<never, never>, BaseContext>,
    commands: { [ledger.command]: ledger.slashCommand(description) },
  });
  return withLedger(plugin, ledger);
}
