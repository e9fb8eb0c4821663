// The publishing workflow's guard. It fails unless the scope is ours and the versions are final.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fail, packageFolders, root } from "../workspace.mjs";

const SWITCH_FILE = "packages/cli/src/packages/npm.ts";

const owned = process.env.OWNED_NPM_SCOPE ?? "";
const foreign = packageFolders()
  .map((folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8")).name)
  .find((name) => !name.startsWith(`${owned}/`));
const pending = readdirSync(join(root, ".changeset")).filter((name) => name.endsWith(".md"));

const faults = [
  foreign && `${foreign} is outside OWNED_NPM_SCOPE ("${owned}"); set that, or move the scope.`,
  !/SCOPE_IS_PUBLISHED\b.*= true;/.test(readFileSync(join(root, SWITCH_FILE), "utf8")) &&
    `The command would refuse its own packages; make SCOPE_IS_PUBLISHED true in ${SWITCH_FILE}.`,
  pending.length > 0 && 'Changesets are waiting; run "pnpm exec changeset version" and commit.',
].filter(Boolean);
if (faults.length > 0) fail(faults.join("\n"));
