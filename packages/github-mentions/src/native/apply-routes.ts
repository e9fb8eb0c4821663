import type { ConfigChange, HostConfig } from "@hermes/plugin-sdk";
import { type Print, parseFlags, usage } from "../commands/arguments.ts";
import { profileOf } from "../profile.ts";
import { exportRoutes, listenerOf, type Route, TOOLSETS, workRoutes } from "../routes.ts";
import {
  DEFAULT_WEBHOOK_URL,
  NOTICE_ROUTE,
  PROGRESS_ROUTE,
  SECRET_REFERENCE,
  type Settings,
  WORK_ROUTE,
  WORKER,
} from "../settings.ts";
import { Store } from "../store/store.ts";
import { type NativeContext, nativeSetup } from "./context.ts";
import {
  describeChanges,
  findOption,
  mapAt,
  platformPaths,
  SETTINGS_PATH,
  valueAt,
  withoutNoOps,
} from "./host-config.ts";

const WEBHOOK = ["platforms", "webhook"];
const OTHER_ROUTE = `${WORK_ROUTE}-other`;
/** The keys of a route that are ours. The rest, such as narrower toolsets, are the user's. */
const OWNED_KEYS = ["events", "secret", "profile", "prompt"];
/** The Python plugin's other routes, which its queued requests may still name. */
const PYTHON_ROUTES = [
  `${WORK_ROUTE}-discord`,
  `${OTHER_ROUTE}-discord`,
  NOTICE_ROUTE,
  PROGRESS_ROUTE,
];

function enable(config: unknown, platform: string): ConfigChange {
  const path = findOption(config, platform, "enabled") ?? ["platforms", platform, "enabled"];
  return { path, value: true };
}

function option(config: unknown, key: string): unknown {
  const path = findOption(config, "webhook", key);
  return path && valueAt(config, path);
}

/** The routes, and a loopback address for a listener that nothing else uses yet. */
function listenerChanges(
  config: unknown,
  settings: Settings,
  routes: Record<string, Route>,
): ConfigChange[] {
  const inUse = option(config, "enabled") === true;
  const address = Object.entries(inUse ? {} : listenerOf(settings))
    .filter(([key]) => option(config, key) === undefined)
    .map(([key, value]) => ({ path: [...WEBHOOK, "extra", key], value }));
  const folder = findOption(config, "webhook", "routes") ?? [...WEBHOOK, "extra", "routes"];
  const entries = Object.entries(routes).flatMap(([name, route]): ConfigChange[] =>
    mapAt(config, [...folder, name])
      ? OWNED_KEYS.map((key) => ({ path: [...folder, name, key], value: route[key] }))
      : [{ path: [...folder, name], value: route }],
  );
  return [enable(config, "webhook"), ...address, ...entries];
}

/** Points the settings at the listener that will really serve this profile. */
function placed(settings: Settings, profile: string, listenerConfig: unknown): Settings {
  const url = new URL(settings.webhook_url);
  const port = option(listenerConfig, "port");
  const usesDefault = port === undefined && option(listenerConfig, "enabled") === true;
  // A port that comes from a variable is not ours to guess.
  if (Number(port) > 0) url.port = String(port);
  else if (usesDefault) url.port = new URL(DEFAULT_WEBHOOK_URL).port;
  url.pathname = profile === "default" ? "/webhooks" : `/p/${profile}/webhooks`;
  // Profiles that share a listener share its route names too.
  const named = (route: string, usual: string): string =>
    route === usual && profile !== "default" ? `${usual}--${profile}` : route;
  return {
    ...settings,
    profile,
    webhook_url: url.href,
    work_route: named(settings.work_route, WORK_ROUTE),
    other_route: named(settings.other_route, OTHER_ROUTE),
  };
}

async function edit(
  file: HostConfig,
  title: string,
  plan: (config: unknown) => ConfigChange[],
  { print, dryRun }: { print: Print; dryRun?: boolean | undefined },
): Promise<void> {
  const config = await file.read();
  const changes = withoutNoOps(config, plan(config));
  if (changes.length === 0) return;
  if (!dryRun) await file.change(changes);
  print([`${title}:`, ...describeChanges(config, changes)].join("\n"));
}

async function sharedListener(ctx: NativeContext): Promise<HostConfig | undefined> {
  const { defaultProfile } = ctx.config;
  if (!defaultProfile) return undefined;
  const root = await defaultProfile.read();
  const multiplex = root.multiplex_profiles ?? valueAt(root, ["gateway", "multiplex_profiles"]);
  const standsAlone = valueAt(await ctx.config.read(), ["gateway", "standalone"]) === true;
  return multiplex === false || standsAlone ? undefined : defaultProfile;
}

/** `routes --apply` and `routes --output FILE`. */
export async function routes(args: string[], ctx: NativeContext, print: Print): Promise<void> {
  const flag = { type: "boolean" } as const;
  const { values: flags } = parseFlags(args, {
    output: { type: "string" },
    apply: flag,
    "dry-run": flag,
    "inline-secret": flag,
    "own-listener": flag,
  });
  if (!flags.apply === !flags.output) throw usage("choose --apply or --output FILE");
  const setup = nativeSetup(ctx);
  const secret = setup.secret();
  const shared = flags["own-listener"] ? undefined : await sharedListener(ctx);
  const listener = shared ?? ctx.config;
  const profile = shared ? profileOf(ctx.home) : "default";
  const settings = placed(setup.settings, profile, await listener.read());
  await new Store({ ...setup, settings }, true).watch();
  const how = { print, dryRun: flags["dry-run"] };

  if (flags.output) {
    if (how.dryRun) throw usage("--dry-run goes with --apply");
    const worker = shared ? {} : { [WORKER]: { enabled: true } };
    print(exportRoutes(flags.output, settings, workRoutes(settings, secret), worker));
  } else {
    // Where Hermes leaves a variable unexpanded, its well-known name would be the secret.
    const inline = flags["inline-secret"] || shared || ctx.host.has("literal_config");
    const wanted = workRoutes(settings, inline ? secret : SECRET_REFERENCE);
    const title = shared ? "The default profile's config.yaml" : "config.yaml";
    await edit(listener, title, (config) => listenerChanges(config, settings, wanted), how);
    if (inline) print("The routes hold the secret itself, so keep that file private.");
  }
  const own = (["profile", "webhook_url", "work_route", "other_route"] as const)
    .filter((key) => settings[key] !== setup.settings[key])
    .map((key) => ({ path: [...SETTINGS_PATH, key], value: settings[key] }));
  await edit(ctx.config, "config.yaml", (config) => [...own, enable(config, WORKER)], how);
  if (ctx.host.has("shared_toolsets")) {
    print(
      `This Hermes ignores a route's toolsets, so the agent has no terminal to reply with. Upgrade it, or set platform_toolsets.webhook to [${TOOLSETS.join(", ")}], which gives those tools to every webhook route.`,
    );
  }
  if (flags.apply)
    print(how.dryRun ? "Nothing was changed." : "Restart the gateway to use the routes.");
}

function removals(config: unknown, names: string[], profile: string): ConfigChange[] {
  const folders = platformPaths("webhook").flatMap((block) => [
    [...block, "routes"],
    [...block, "extra", "routes"],
  ]);
  const paths = folders.flatMap((folder) =>
    Object.keys(mapAt(config, folder) ?? {}).map((name) => [...folder, name]),
  );
  const ours = paths.filter(
    (path) =>
      names.includes(path.at(-1) ?? "") &&
      (valueAt(config, [...path, "profile"]) ?? "default") === profile,
  );
  return ours.map((path) => ({ path, value: undefined }));
}

/** Takes back the routes and the worker's platform. The listener may serve others, so it stays. */
export async function removeRoutes(ctx: NativeContext, print: Print): Promise<void> {
  const { bot, work_route, other_route, profile } = ctx.settings;
  // Without a bot, any routes of these names are a standalone worker's.
  if (!bot) return;
  const names = [work_route, other_route, ...PYTHON_ROUTES];
  const worker = platformPaths(WORKER).map((path) => ({ path, value: undefined }));
  const { defaultProfile } = ctx.config;
  if (defaultProfile && profile !== "default") {
    const title = "The default profile's config.yaml";
    await edit(defaultProfile, title, (config) => removals(config, names, profile), { print });
  }
  const plan = (config: unknown): ConfigChange[] => [
    ...removals(config, names, profile),
    ...worker,
  ];
  await edit(ctx.config, "config.yaml", plan, { print });
}
