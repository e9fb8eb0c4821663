import { existsSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { replayCalls, STORE_VARIABLE } from "@hermes/host-hermes";
import type { LogEntry } from "@hermes/host-hermes/logs";
import { type Plugin, PluginError } from "@hermes/plugin-sdk";
import {
  createManualClock,
  type Host,
  type HostServices,
  type ManualClock,
  pluginDataDir,
} from "@hermes/plugin-sdk/host";
import { DOCUMENTS, fileStore, type Store } from "@hermes/plugin-sdk/storage";
import { choosePlugins } from "../choose-plugins.ts";
import { traced } from "../dev/trace.ts";
import { homeTimeZone } from "../home-config.ts";
import { sharedStoreOf } from "../home-store.ts";
import type { Invocation } from "../invocation.ts";
import { logLines } from "../log-lines.ts";
import { mistypedFields, readRecording } from "../recording.ts";
import { counted, PROGRAM, print, printable, shellWord, tell } from "../terminal.ts";
import { withTerminalHost } from "../terminal-host.ts";

/** Prints what plugins send. A real outbox must not be emptied that way, so its plugin is refused. */
async function printingSend(
  store: Store,
  plugins: readonly Plugin[],
): Promise<HostServices["send"]> {
  const waiting = new Set<string>();
  for (const { name } of plugins) {
    // An outbox that cannot be read may hold messages too.
    const text = await store
      .forPlugin(name)
      .document(DOCUMENTS.outbox)
      .read()
      .catch(() => "");
    if (text !== undefined) waiting.add(name);
  }
  let count = 0;
  return async ({ to, text }, { plugin }) => {
    if (waiting.has(plugin)) {
      throw new PluginError("unavailable", "a replay sends nothing");
    }
    print(printable(`${plugin} would send to ${to.platform} ${to.chat_id ?? "home"}:\n${text}\n`));
    return { message_ids: [`replayed-${++count}`] };
  };
}

const MOST_FAILURES_BETWEEN_CALLS = 100;

/** A plugin retries a failed write every few seconds, which a recording of weeks would make endless. */
function stoppingOnRetries(clock: ManualClock, failures: () => number, home: string): ManualClock {
  return {
    ...clock,
    moveTo(time, settle) {
      const before = failures();
      return clock.moveTo(time, async () => {
        await settle();
        if (failures() - before < MOST_FAILURES_BETWEEN_CALLS) return;
        throw new PluginError(
          "failed",
          `the replay was stopped because a plugin keeps failing, as shown above; ${home} holds only part of it`,
        );
      });
    },
  };
}

/** The commands that show what was just written. */
function nextSteps(
  invocation: Invocation,
  home: string,
  plugins: readonly Plugin[],
  now: number,
  isShared: boolean,
): string[] {
  const named = invocation.all("plugin");
  const program =
    process.env[STORE_VARIABLE] && !isShared ? `${STORE_VARIABLE}= ${PROGRAM}` : PROGRAM;
  return plugins.flatMap(({ name, commands = {} }, index) => {
    const where = `--plugin ${shellWord(named[index] ?? name)} --home ${shellWord(home)}`;
    return isShared || existsSync(pluginDataDir(home, name))
      ? Object.keys(commands).map(
          (command) => `  ${program} run /${command} ${where} --now ${Math.ceil(now)}`,
        )
      : [];
  });
}

export async function run(invocation: Invocation): Promise<number> {
  const records = invocation.operands.flatMap(readRecording);
  const plugins = await Promise.all((await choosePlugins(invocation)).map((each) => each.load()));
  if (plugins.length === 0) {
    throw new PluginError(
      "usage",
      `no plugins are installed in ${invocation.home}; name one with --plugin`,
    );
  }
  const home = invocation.has("home")
    ? invocation.home
    : mkdtempSync(join(tmpdir(), "hermes-replay-"));
  // Only a home that was named may put made-up rows where other instances report from.
  const shared = invocation.has("home") ? await sharedStoreOf(home) : undefined;
  await shared?.check();
  const store = shared ?? fileStore(home);
  const clock = createManualClock(records[0]?.at ?? 0);
  let failures = 0;
  const timeZone = await homeTimeZone(invocation.home);
  const show = (level: LogEntry["level"], plugin: string, message: string, stack?: string): void =>
    print(logLines({ at: clock.now(), level, plugin, message, stack }, timeZone));
  const showsEvents = invocation.has("events");
  const stacks = new Set<string>();
  const host: Partial<Host> = {
    clock,
    store,
    services: { send: await printingSend(store, plugins) },
    onProblem({ stack }) {
      failures++;
      if (!stack || showsEvents || stacks.has(stack)) return;
      stacks.add(stack);
      tell(stack);
    },
    ...(showsEvents && {
      log: (level, plugin, message, stack) => show(stack ? "error" : level, plugin, message, stack),
    }),
  };
  const watched = (plugin: Plugin): Plugin =>
    traced(plugin, (level, message) => show(level, plugin.name, message));
  const count = await withTerminalHost(
    // In a real home, the default history_mb could delete rows that the user keeps.
    {
      home,
      plugins: showsEvents ? plugins.map(watched) : plugins,
      host,
      settingsHome: invocation.home,
      toleratesConfig: !invocation.has("home"),
    },
    (dispatcher) =>
      replayCalls(
        records,
        dispatcher,
        stoppingOnRetries(clock, () => failures, home),
        showsEvents
          ? undefined
          : (verdict, { hook }) => show("verdict", hook, JSON.stringify(verdict)),
      ),
  );
  print(
    `Replayed ${counted(count, "call")} through ${counted(plugins.length, "plugin")} into ${shared?.place ?? home}`,
  );
  const isQuiet = invocation.has("quiet");
  if (count < records.length && !isQuiet)
    tell(`Skipped ${counted(records.length - count, "record")} of no known hook.`);
  for (const fault of isQuiet ? [] : mistypedFields(records))
    tell(`${fault}, and was then read as absent. Write such values without quotes.`);
  const steps = nextSteps(invocation, home, plugins, clock.now(), !!shared);
  if (steps.length > 0 && !isQuiet) tell(["To see the result:", ...steps].join("\n"));
  if (failures > 0) tell(`Plugins failed ${counted(failures, "time")}.`);
  return failures > 0 ? 1 : 0;
}
