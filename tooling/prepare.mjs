// npm runs this when it installs the repository from git. It makes `standalone/`, an npm project
// that holds every package of ours, so the installed command needs no registry for them.
import { mkdirSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { bootstrap, cliPath, packageFolders, root, run } from "./workspace.mjs";

const STORE = "store-postgres";

/** The same script runs on every install inside a checkout, ours and npm's own included. */
function isBeingPacked() {
  const { env } = process;
  if (env.HERMES_PLUGINS_BOOTSTRAP || !env.npm_config_user_agent?.startsWith("npm/")) return false;
  const project = env.npm_config_local_prefix ?? root;
  return env.npm_command === "pack" || realpathSync(project) !== realpathSync(root);
}

function makeStandalone() {
  const folder = join(root, "standalone");
  const tarballs = join(folder, "tarballs");
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(tarballs, { recursive: true });
  const names = packageFolders().map((each) => basename(each));
  run(process.execPath, [cliPath, "pack", ...names, "--out", tarballs]);
  // The command looks for this file to learn that the packages beside it are all there.
  writeFileSync(join(folder, "standalone.json"), `${JSON.stringify({ packages: names })}\n`);
  const all = readdirSync(tarballs).map((name) => join(tarballs, name));
  const store = all.find((file) => basename(file).includes(STORE)) ?? "";
  const files = all.filter((file) => file !== store);
  const here = ["--prefix", folder, "--global=false", "--no-save", "--no-bin-links"];
  run("npm", ["install", ...files, ...here, "--ignore-scripts", "--no-audit", "--no-fund"]);
  // Without its driver, which `store install` fetches for those who choose the store.
  const unpacked = join(folder, "node_modules", "@hermes", STORE);
  mkdirSync(unpacked);
  createRequire(cliPath)("tar").extract({ file: store, cwd: unpacked, strip: 1, sync: true });
  rmSync(tarballs, { recursive: true });
}

if (isBeingPacked()) {
  bootstrap({ types: true });
  makeStandalone();
}
