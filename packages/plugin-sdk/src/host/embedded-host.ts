import { resolve } from "node:path";
import { PluginError } from "../errors.ts";
import type { LedgerPlugin } from "../ledger/define-ledger.ts";
import type { Origin } from "../origin.ts";
import { type HostOwners, listedOwners, type Owner } from "../owners.ts";
import type { Plugin } from "../plugin.ts";
import type { Caller } from "../services/service.ts";
import type { HostServices } from "../services/table.ts";
import type { LentTurns } from "../services/turns.ts";
import { parseSettings } from "../settings/read-settings.ts";
import { fileStore } from "../storage/file-store.ts";
import { asPlugin } from "./check-plugin.ts";
import { withinTime } from "./clock.ts";
import { type CommandCall, type CommandResult, parseCommandLine } from "./commands.ts";
import type { HostDeclaration } from "./declaration.ts";
import { defaultHome } from "./default-home.ts";
import { Dispatcher } from "./dispatcher.ts";
import { type FolderSkills, folderSkills, type SkillLocation } from "./folder-skills.ts";
import type { Host } from "./host.ts";
import { listSkills, type SkillSummary, viewSkill } from "./skill-view.ts";
import { StartedSessions } from "./started-sessions.ts";
import { isWebhook, type ToolManifest, toolsOf } from "./tools.ts";
import { Turn, type TurnOptions } from "./turn.ts";

/** What the user of any embedded host chooses. */
export interface EmbedOptions
  extends Pick<Host, "store" | "timeZone" | "clock" | "log" | "onProblem"> {
  plugins: readonly Plugin[];
  /** Default: `HERMES_HOME`, else `~/.hermes`. Data goes to `<home>/plugin-data/<plugin>/`. */
  home?: string;
  /** Who may change what belongs to all, and is told of problems. Default: every caller may. */
  owners?: readonly Owner[];
  /** By plugin name. */
  settings?: Readonly<Record<string, unknown>>;
  /** Default: the environment. A plugin is given only those that it declared. */
  secrets?: Readonly<Record<string, string | undefined>>;
}

export interface CommandSummary {
  name: string;
  description: string;
  argumentHint?: string | undefined;
}

export interface EmbeddedServices extends HostServices {
  /** Finds one of the host's own skills, so that the folder's service can read and edit it too. */
  locateSkill?(name: string, origin: Origin): Promise<SkillLocation | undefined>;
}

/** The plugins' slash commands, for a host that must register them before it starts. */
export function commandsOf(plugins: readonly Plugin[]): CommandSummary[] {
  return plugins.flatMap((plugin) =>
    Object.entries(plugin.commands ?? {}).map(([name, { description, argumentHint }]) => ({
      name,
      description,
      argumentHint,
    })),
  );
}

function watchesSessionStart({ observers, decisions }: Plugin): boolean {
  return [...observers, ...decisions].some(
    ({ hook, fields }) =>
      hook === "on_session_start" || fields.some(({ path }) => path === "is_first_turn"),
  );
}

const open = new Set<EmbeddedHost>();

function closeAll(): void {
  for (const host of open) void host.close();
}

/** Checks everything first, so that a mistake in the list leaves no plugin half started. */
export function checkPlugins({ plugins, settings = {} }: EmbedOptions): Plugin[] {
  if (!Array.isArray(plugins)) {
    throw new PluginError("usage", "plugins must be a list, such as { plugins: [streamSpeed] }");
  }
  const checked = plugins.map((plugin, index) => asPlugin(plugin, `plugins[${index}]`));
  const names = checked.map(({ name }) => name);
  const stray = Object.keys(settings).find((name) => !names.includes(name));
  if (stray !== undefined) {
    throw new PluginError(
      "invalid_settings",
      `there are settings for "${stray}", which is not among the plugins (${names.join(", ")}); correct the name or remove them`,
    );
  }
  for (const plugin of checked) parseSettings(plugin, settings[plugin.name]);
  return checked;
}

/**
 * A dispatcher with its plugins loaded, for a host in the same process. When Node runs out of work
 * it closes by itself, so that plugins write what they hold. `process.exit` skips that.
 */
export class EmbeddedHost {
  readonly home: string;
  readonly dispatcher: Dispatcher;
  /** The skills in `<home>/skills` and those that the plugins ship. */
  readonly skills: FolderSkills;
  readonly #shipped: (SkillSummary & { content: string })[];
  readonly #skillsFor: (origin: Origin) => FolderSkills;
  readonly #hooks: HostDeclaration["hooks"];
  readonly #owners: HostOwners | undefined;
  readonly #tools: ToolManifest[];
  readonly #sessions: StartedSessions;
  #closing: Promise<void> | undefined;

  /** A host that declares `skills` and passes none lends the folder's. */
  constructor(
    declaration: HostDeclaration,
    options: EmbedOptions,
    { locateSkill, ...services }: EmbeddedServices = {},
  ) {
    const plugins = checkPlugins(options);
    const { settings, secrets = process.env, timeZone, clock, log, onProblem } = options;
    const { name, hooks, features, platform } = declaration;
    this.home = resolve(options.home || defaultHome());
    const store = options.store ?? fileStore(this.home);
    if (typeof store.forPlugin !== "function") {
      throw new PluginError(
        "usage",
        "store must be a store object; make one, as with postgresStore(url), or leave it out for files",
      );
    }
    this.#hooks = hooks;
    this.#owners = options.owners && listedOwners(options.owners, platform);
    this.#tools = toolsOf(plugins);
    this.#sessions = new StartedSessions(plugins.some(watchesSessionStart) ? store : undefined);
    this.#shipped = plugins.flatMap((plugin) =>
      Object.entries(plugin.skills ?? {}).map(([skill, parts]) => ({
        ...parts,
        name: `${plugin.name}:${skill}`,
      })),
    );
    const shipped = Object.fromEntries(this.#shipped.map((skill) => [skill.name, skill.content]));
    this.skills = folderSkills(this.home, shipped);
    this.#skillsFor = (origin) =>
      locateSkill
        ? folderSkills(this.home, shipped, (skill) => locateSkill(skill, origin))
        : this.skills;
    const skills = declaration.services.includes("skills")
      ? ({ origin }: Caller) => this.#skillsFor(origin)
      : undefined;
    this.dispatcher = new Dispatcher({
      ...{ name, hooks, features, store, timeZone, clock, log, onProblem },
      home: this.home,
      owners: this.#owners,
      services: { skills, ...services },
    });
    try {
      for (const plugin of plugins) {
        this.dispatcher.load(plugin, { settings: settings?.[plugin.name], secrets });
      }
    } catch (error) {
      void this.dispatcher.close();
      throw error;
    }
    if (open.size === 0) process.on("beforeExit", closeAll);
    open.add(this);
  }

  /** The plugins' slash commands, for a menu. */
  get commands(): CommandSummary[] {
    return commandsOf(this.dispatcher.plugins);
  }

  /** Fires `pre_command` and runs the line. Resolves to `undefined` if no plugin has the command. */
  async command(line: string, call: CommandCall = {}): Promise<CommandResult | undefined> {
    const { name } = parseCommandLine(line);
    if (!this.commands.some((command) => command.name === name)) return undefined;
    this.announceCommand(line, call);
    return this.dispatcher.command(line, call);
  }

  /** Fires `pre_command` for one of the host's own commands. */
  announceCommand(line: string, { origin, format }: CommandCall = {}): void {
    const { name, args } = parseCommandLine(line);
    this.dispatcher.emit(
      "pre_command",
      {
        surface: format === "chat" ? "gateway" : "cli",
        command: name,
        alias_used: name,
        args_raw: args,
        session_key: origin?.session_key,
        platform: origin?.platform,
      },
      { origin },
    );
  }

  /** One request and its answer. Nothing fires until its `begin`. */
  turn(options: TurnOptions): Turn {
    return new Turn(this.dispatcher, options, this.#hooks);
  }

  /** `isFirst` for a host that cannot tell: whether no process on this store has seen the session. */
  isNewSession(sessionId: string): Promise<boolean> {
    return this.#sessions.isNew(sessionId);
  }

  /** The plugins' tools to offer the model for this caller. `turn.pluginTool` runs them. */
  toolsFor(origin: Origin): ToolManifest[] {
    const isOwner = !this.#owners || this.#owners.includes(origin) === true;
    return this.#tools.filter(
      ({ ownerOnly, webhooks }) => (isOwner || !ownerOnly) && (webhooks || !isWebhook(origin)),
    );
  }

  async listSkills(): Promise<SkillSummary[]> {
    const shipped = this.#shipped.map(({ name, description }) => ({ name, description }));
    return [...(await listSkills(this.home)), ...shipped];
  }

  /** The result of a `skill_view` call. */
  viewSkill(args: unknown, origin: Origin = {}): Promise<Record<string, unknown>> {
    return viewSkill(this.#skillsFor(origin), this.home, args);
  }

  /** The plugins' prompt sections, and with `skills` a list for a model that has `skill_view`. */
  async systemPrompt({ skills = false }: { skills?: boolean } = {}): Promise<string> {
    const sections = this.dispatcher.plugins.flatMap(({ prompt }) => prompt || []);
    const listed = skills ? await this.listSkills() : [];
    if (listed.length > 0) {
      const lines = listed.map(({ name, description }) => `- ${name}: ${description}`);
      const lead =
        "When a request fits one of these skills, read it with skill_view and follow it:";
      sections.push([lead, ...lines].join("\n"));
    }
    return sections.join("\n\n");
  }

  /**
   * Waits until the plugins have handled their events and dealt with their rows, notices and
   * messages, and leaves them running. Resolves to `false` if that was not done by the deadline,
   * or if rows could not be stored.
   */
  flush({ timeoutMs = 10_000 }: { timeoutMs?: number } = {}): Promise<boolean> {
    const done = this.dispatcher.idle().then(async () => {
      for (const plugin of this.dispatcher.plugins) {
        const ctx = this.dispatcher.context(plugin.name);
        // Rows that the store refused are otherwise tried again only by a timer.
        await (plugin as Partial<LedgerPlugin>).ledger?.flush(ctx);
        // The record of turns is otherwise written a moment later.
        await (ctx as { turns?: LentTurns }).turns?.flush();
      }
      return true;
    });
    return withinTime(done, timeoutMs, () => false).catch(() => false);
  }

  /** Stops the plugins once they have written what they hold. */
  close(): Promise<void> {
    open.delete(this);
    if (open.size === 0) process.off("beforeExit", closeAll);
    this.#closing ??= this.dispatcher.close();
    return this.#closing;
  }
}
