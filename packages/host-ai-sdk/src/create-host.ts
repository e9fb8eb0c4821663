import { randomUUID } from "node:crypto";
import { type HookName, type Origin, type OutputFormat, PluginError } from "@hermes/plugin-sdk";
import {
  EmbeddedHost,
  type EmbedOptions,
  type HostServices,
  type Turn,
  type TurnOptions,
} from "@hermes/plugin-sdk/host";
import type { ToolSet } from "ai";
import { declaration } from "./declaration.ts";
import { InferredTurns } from "./inferred-turns.ts";
import { MissingOwners } from "./missing-owners.ts";
import { singleTurn } from "./progress.ts";
import { checkModel, type ProviderModel, type WrappedModel } from "./provider.ts";
import { callModel } from "./side-call.ts";
import { wrapModel } from "./wrap-model.ts";
import { type ToolsWithSkills, wrapTools } from "./wrap-tools.ts";

const APPROVAL_HOOKS: HookName[] = ["pre_approval_request", "post_approval_response"];

export interface AiSdkHostOptions extends EmbedOptions {
  /** Answers the plugins' own calls. Default: the model that was wrapped last. */
  model?: ProviderModel;
  /** Delivers a plugin's message to the user. Plugins that need it say so at load. */
  send?: HostServices["send"];
  approve?: TurnOptions["approve"];
}

export interface Wrappers {
  /** The same model, firing hooks, with the plugins' prompt sections and context added. */
  model(model: ProviderModel): WrappedModel;
  /** The same tools between the tool hooks, with `skill_view` and the plugins' tools. */
  tools<Tools extends ToolSet = Record<never, never>>(tools?: Tools): ToolsWithSkills<Tools>;
}

/** One conversation. */
export interface Session extends Wrappers {
  /** Runs a line such as `/speed 7d`. Resolves to `undefined` if no plugin has that command. */
  command(line: string, options?: { format?: OutputFormat }): Promise<string | undefined>;
}

/** A host is also a session, for a program that has only one. */
export interface AiSdkHost extends Session {
  /** The plugins, their skills and their dispatcher. */
  readonly embedded: EmbeddedHost;
  /** A separate conversation. Plugins see `origin`; a `session_id` is made if it has none. */
  session(origin?: Origin): Session;
  /** Await it before a function is frozen. `false` if the plugins were still busy at the deadline. */
  flush(options?: { timeoutMs?: number }): Promise<boolean>;
  /** Needed only before `process.exit`. */
  close(): Promise<void>;
}

/** A program's ids are often its database's numbers, and hooks, owners and hashes take text. */
function withTextIds(origin: Origin): Origin {
  const entries = Object.entries(origin).map(([name, value]) => {
    const isNumber = typeof value === "number" || typeof value === "bigint";
    return [name, isNumber ? String(value) : value];
  });
  return Object.fromEntries(entries);
}

export function createHost(options: AiSdkHostOptions): AiSdkHost {
  const { send, approve } = options;
  let lastModel: ProviderModel | undefined;
  const hooks = [...declaration.hooks, ...(approve ? APPROVAL_HOOKS : [])];
  const embedded: EmbeddedHost = new EmbeddedHost({ ...declaration, hooks }, options, {
    send,
    async model(request, caller) {
      const model = options.model ?? lastModel;
      if (model) return callModel(embedded.dispatcher, model, request, caller);
      throw new PluginError("unavailable", "there is no model yet; pass one to createHost");
    },
  });

  const missingOwners = options.owners ? undefined : new MissingOwners(options.log);

  function session(asGiven: Origin = {}): Session {
    const given = withTextIds(asGiven);
    missingOwners?.noteUser(given.user_id);
    const session_id = given.session_id ?? randomUUID();
    const { platform = "ai-sdk", session_key = `${platform}:${given.chat_id ?? session_id}` } =
      given;
    const origin = { ...given, platform, session_key, session_id };
    const turns = new InferredTurns(
      origin,
      (model) => embedded.turn({ origin, model, approve }),
      // A server makes the session anew for each request, and an earlier one may have gone elsewhere.
      async (userMessages) =>
        given.session_id === undefined ||
        (userMessages <= 1 && (await embedded.isNewSession(session_id))),
    );
    return {
      model(model) {
        const wrapped = wrapModel(embedded, turns, checkModel(model));
        lastModel = model;
        return wrapped;
      },
      tools: (tools) => wrapTools(embedded, turns, tools),
      async command(line, { format } = {}) {
        missingOwners?.noteCommand();
        return (await embedded.command(line, { origin, format }))?.parts.join("\n\n");
      },
    };
  }

  return {
    ...session(),
    embedded,
    session,
    flush: (limit) => embedded.flush(limit),
    close: () => embedded.close(),
  };
}

/** Wrappers for a turn that another host begins and ends. They fire the model and tool hooks. */
export function withinTurn(host: EmbeddedHost, turn: Turn): Wrappers {
  const turns = singleTurn(turn);
  return {
    model: (model) => wrapModel(host, turns, checkModel(model)),
    tools: (tools) => wrapTools(host, turns, tools),
  };
}
