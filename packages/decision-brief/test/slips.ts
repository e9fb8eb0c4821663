/** A rule with a slip in it that must still hold `./deploy-prod.sh`, and what is said about it. */
export const SLIPS: [rule: unknown, said: string][] = [
  [{ tool: "Terminal", pattern: "deploy" }, "the tool terminal"],
  [{ tool: "termnal", pattern: "deploy" }, "the tool terminal"],
  [{ tool: "temrinal", pattern: "deploy" }, "the tool terminal"],
  [{ tool: "shell", pattern: "deploy" }, "the tool terminal"],
  [{ Tool: "terminal", pattern: "deploy" }, 'no key "Tool"; write tool'],
  [{ tools: ["terminal", "execute_code"], pattern: "deploy" }, 'no key "tools"; write tool'],
  [{ tool: "terminal", patern: "deploy" }, 'no key "patern"; write pattern'],
  [{ tool: "terminal", argument: "comand", pattern: "deploy" }, '"comand"; write command'],
  [{ tool: "terminal", argument: "cmd", pattern: "deploy" }, '"cmd"; write command or workdir'],
  [{ tool: "terminal", pattern: "*deploy*" }, "not a glob; write .*deploy.*"],
  [{ tool: "terminal", pattern: "deploy*.sh" }, "not a glob; write deploy.*.sh"],
  [{ tool: "terminal", pattern: "/deploy/i" }, "without slashes"],
  [{ tool: "terminal", pattern: "\bdeploy\b" }, "backspace"],
  [{ pattern: "deploy" }, "names no tool"],
];

/** The same, where the intent is too unclear to let any call of the tool run. */
export const WIDE_SLIPS: [rule: unknown, said: string][] = [
  [{ tool: "terminal", pattern: "deploy(" }, "not a regular expression"],
  [{ tool: "terminal", pattern: ["deploy", "migrate"] }, "not text"],
  [{ tool: "terminal", regex: "deploy" }, 'no key "regex"'],
  [{ terminal: "deploy" }, "names no tool"],
  ["TERMINAL, publish", "the tool terminal"],
];
