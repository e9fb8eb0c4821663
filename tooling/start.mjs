// `npm start [-- arguments]`: builds if need be, then runs the command line or, with none, the demo.
import { pathToFileURL } from "node:url";
import { bootstrap, cliPath, fail } from "./workspace.mjs";

/** These hand out packages, whose users want type declarations. */
const NEED_TYPES = ["pack", "new"];

// npm keeps options that come before `--`, and a lost --home would change the wrong Hermes.
const swallowed = ["home", "profile", "plugin", "purge", "replace"].find(
  (option) => `npm_config_${option}` in process.env,
);
if (swallowed) fail(`npm took --${swallowed} for itself; write "npm start -- <arguments>".`, 2);

const args = process.argv.slice(2);
bootstrap({ types: args.some((word) => NEED_TYPES.includes(word)) });

// npm starts scripts in the checkout, but a relative path means where the user typed it.
process.chdir(process.env.INIT_CWD ?? ".");
process.env.HERMES_PLUGINS_COMMAND = "npm start --";
await (args.length > 0 ? import(pathToFileURL(cliPath).href) : import("./demo.mjs"));
