import { cpSync, existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { type RunResult, repository, run, succeeded } from "../hosts/support/process.ts";
import { type Listener, listen, sendJson } from "../mocks/http.ts";

const VERDACCIO = "6.8.0";

/** Runs a program as a user would: without what npm, pnpm and vitest put in the environment. */
export async function asUser(
  cwd: string,
  command: string[],
  extra: NodeJS.ProcessEnv = {},
): Promise<RunResult> {
  const inherited = Object.entries(process.env).filter(
    ([name]) =>
      !/^(?:npm_|pnpm_|vitest|hermes_|init_cwd|node_path|node_env)/i.test(name) ||
      /_(?:registry|cache|userconfig)$/i.test(name),
  );
  const env = { ...Object.fromEntries(inherited), HERMES_BIN: join(cwd, "no-hermes"), ...extra };
  const [program = "", ...args] = command;
  return succeeded(await run(program, args, { cwd, env, timeoutMs: 850_000 }), command.join(" "));
}

/** Makes `folder` a git repository of the working tree, so that uncommitted work is tested too. */
export async function copyRepository(folder: string): Promise<void> {
  const { stdout } = await asUser(repository, [
    "git",
    "ls-files",
    "-z",
    "--cached",
    "--others",
    "--exclude-standard",
  ]);
  for (const file of stdout
    .split("\0")
    .filter((name) => name && existsSync(join(repository, name)))) {
    cpSync(join(repository, file), join(folder, file));
  }
  await commitAll(folder);
}

/** Makes `folder` a git repository with one commit. */
export async function commitAll(folder: string): Promise<void> {
  const git = [
    "git",
    "-c",
    "user.name=Test",
    "-c",
    "user.email=test@example.invalid",
    "-c",
    "commit.gpgsign=false",
  ];
  for (const step of [
    ["init", "-q"],
    ["add", "-A"],
    ["commit", "-qm", "Copy"],
  ]) {
    await asUser(folder, [...git, ...step]);
  }
}

/** Sends every request for our scope to `url`, in npm and in whatever npm starts. */
export const scopeAt = (url: string): NodeJS.ProcessEnv => ({ "npm_config_@hermes:registry": url });

/** A registry that has nothing and notes what it is asked for. */
export async function emptyRegistry(): Promise<Listener & { requests: string[] }> {
  const requests: string[] = [];
  const listener = await listen((request, response) => {
    requests.push(decodeURIComponent(request.url ?? ""));
    sendJson(response, 404, { error: "Not found" });
  });
  return { ...listener, requests };
}

export interface Registry extends Listener {
  publish(tarball: string): Promise<RunResult>;
}

/** A verdaccio on loopback with no uplink. It is large, so it is fetched only for these tests. */
export async function startVerdaccio(folder: string): Promise<Registry> {
  const cache = join(repository, ".cache", `verdaccio-${VERDACCIO}`);
  if (!existsSync(join(cache, "package-lock.json"))) {
    await asUser(folder, [
      "npm",
      "install",
      `verdaccio@${VERDACCIO}`,
      "--prefix",
      cache,
      "--ignore-scripts",
    ]);
  }
  const { runServer } = createRequire(join(cache, "package.json"))("verdaccio");
  const server = await runServer({
    self_path: folder,
    storage: join(folder, "storage"),
    auth: { htpasswd: { file: join(folder, "htpasswd") } },
    uplinks: {},
    packages: { "**": { access: "$all", publish: "$all" } },
    web: { enable: false },
    log: { type: "stdout", level: "fatal" },
  });
  const listener = await listen(
    (request, response) => void server.emit("request", request, response),
  );
  const { url } = listener;
  const here = [
    `--registry=${url}`,
    `--@hermes:registry=${url}`,
    `--${url.slice("http:".length)}/:_authToken=none`,
  ];
  return {
    ...listener,
    publish: (tarball) =>
      asUser(folder, ["npm", "publish", tarball, ...here, "--provenance=false"]),
  };
}
