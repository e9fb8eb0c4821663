import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { HookName } from "@hermes/plugin-sdk";
import {
  fieldsAt,
  HOOKS,
  type HostDeclaration,
  isDecidingHook,
  PRIVATE_KINDS,
} from "@hermes/plugin-sdk/host";
import ts from "typescript";
import { root } from "../workspace.mjs";
import { code, fenced, GENERATED_NOTE, paragraphs, table } from "./markdown.ts";

interface Member {
  type: string;
  comment: string;
}

/** Reads the members of an interface among the SDK's hook types. */
function interfaceMembers(file: string, name: string): (key: string) => Member {
  const text = readFileSync(join(root, "packages/plugin-sdk/src/hooks", file), "utf8");
  const members = ts
    .createSourceFile(file, text, ts.ScriptTarget.Latest, true)
    .statements.filter(ts.isInterfaceDeclaration)
    .find((each) => each.name.text === name)
    ?.members.filter(ts.isPropertySignature);
  return (key) => {
    const member = members?.find((each) => each.name.getText() === key);
    if (!member?.type) throw new Error(`${name} in ${file} has no member ${key}`);
    const [note] = ts.getJSDocCommentsAndTags(member);
    return {
      type: member.type.getText().replace(/^\| /, "").replace(/\n\s*/g, "\n"),
      comment: ts.getTextOfJSDocComment(note?.comment) ?? "",
    };
  };
}

const fieldType = interfaceMembers("fields.ts", "FieldTypes");
const verdict = interfaceMembers("verdicts.ts", "Verdicts");

const RULES = `Hooks and fields keep Hermes' spellings on every host. Any hook can be watched, under \`hooks\`. Those with a verdict can also be decided, under \`decisions\`.

## Fields

A handler gets only the fields that its \`reads\` names. \`"usage"\` names a whole group, and \`"usage.input_tokens"\` one of its fields. Every field is optional: a value that the host did not supply, or that cannot be read as its type, is absent.

A private field can hold what somebody said, and is starred in the plugin's disclosure. Where a table gives a \`_chars\` field, read that to get the length in code points without the text.

\`tools: [...]\` limits \`pre_tool_call\` and \`post_tool_call\` to those tools. \`firstText: true\` limits \`on_stream_delta\` to the first text of each stream.

## When a handler fails

${table(
  ["Handler", "Fault", "What happens"],
  [
    ["Watching", "Throws", "The turn never waited for it. The next event is delivered as usual"],
    [
      "Deciding",
      "Throws, answers with something that is no verdict, or misses `deadlineMs` (default 3,000, at most 25,000)",
      "The host goes on as if the plugin were absent. `ctx.afterVerdict` is told that the verdict did not count",
    ],
    [
      "Deciding, with a `gate`",
      "The same",
      "A tool call that the gate matches is blocked with the gate's message. Other calls go on",
    ],
  ],
)}

Each failure is logged and counted, and in Hermes \`hermes-plugins doctor\` shows it. A plugin's handlers run one at a time, in the order of the events, so a slow watcher uses up the deadline of a decision behind it.`;

function section(hook: HookName): string {
  const rows = fieldsAt(hook).map(({ path, kind }) => [
    code(path),
    code(fieldType(kind).type),
    PRIVATE_KINDS.includes(kind) ? "yes" : "",
    kind === "text" ? code(`${path}_chars`) : "",
  ]);
  const failure = `If the handler fails, the plugin passes${hook === "pre_tool_call" ? ", unless its gate matches the call" : ""}.`;
  return paragraphs(
    `### ${hook}`,
    HOOKS[hook].about,
    table(["Field", "Type", "Private", "Length"], rows),
    isDecidingHook(hook) &&
      paragraphs(
        "Verdict, or `undefined` to pass:",
        fenced("ts", verdict(hook).type),
        `${verdict(hook).comment} ${failure}`,
      ),
  );
}

function support({ hooks, watchOnly = [] }: HostDeclaration, hook: HookName): string {
  if (!hooks.includes(hook)) return "";
  return isDecidingHook(hook) && !watchOnly.includes(hook) ? "decide" : "watch";
}

/** The text of docs/hooks.md. */
export function hookReference(hosts: HostDeclaration[]): string {
  const hooks = Object.keys(HOOKS) as HookName[];
  const page = paragraphs(
    "# Hook reference",
    GENERATED_NOTE,
    RULES,
    "## Hosts",
    "What each host lets a plugin do. An empty cell means that it never fires the hook; `ctx.host.has(hook)` tells at run time. An [older Hermes](hermes-versions.md) fires fewer.",
    table(
      ["Hook", ...hosts.map(({ name }) => name)],
      hooks.map((hook) => [`[${hook}](#${hook})`, ...hosts.map((host) => support(host, hook))]),
    ),
    "## Hooks",
    ...hooks.map(section),
  );
  return `${page}\n`;
}
