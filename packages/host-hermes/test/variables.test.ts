// biome-ignore-all lint/suspicious/noTemplateCurlyInString: Hermes spells a variable so
import { expect, it } from "vitest";
import { dotEnvProblems, expandVariables, timeZoneOf, withDotEnv } from "../src/index.ts";

// The values are what python-dotenv 1.2.2 gave.
it.each([
  ["A=1\n   \nB=2\n", { A: "1", B: "2" }],
  ["A=p#q\r\nB=p #q\rC=", { A: "p#q", B: "p", C: "" }],
  ['export A = "a\\"b\\\\new" # c\nB=\'x \\n\'', { A: 'a"b\\new', B: "x \\n" }],
  ['A="one\ntwo"\n#B=1\nC: 2', { A: "one\ntwo" }],
  ["A=1\nB=${A}/${NO:-d}${NO}$A", { A: "1", B: "1/d$A" }],
  ["A=http://h:1/a%20b\nB=100%\nC=`a`", { A: "http://h:1/a%20b", B: "100%", C: "`a`" }],
  ["A=p'#q\nB='it\\'s'", { A: "p'#q", B: "it's" }],
  ['# a="b\nA="C:\\temp\\\\x"', { A: "C:\temp\\x" }],
])("reads the .env %j", (text, variables) => {
  expect(withDotEnv(text, {})).toEqual(variables);
});

it.each([
  ['A="a" "b"', "A in .env does not end with its quote"],
  ["A='it's'", "A in .env does not end with its quote"],
  ['B=1\r\nA="a\r\nC="c"', "A in .env does not end with its quote"],
  ['"A"=1', 'the name "A" in .env is in quotes'],
  ["export 'A' = 1", "the name 'A' in .env is in quotes"],
])("names the quotes in the .env %j", (text, named) => {
  expect(dotEnvProblems(text).map(({ message }) => message)).toEqual([named]);
});

it.each([
  'A="a" # "b"\r\nB=\'a\'\r\n',
  'A="\\"a\\" b"\nB=\'"a\'\nC=a "b"\nD=""',
  'A="one\ntwo"\n# "B"=1',
])("finds nothing wrong with the .env %j", (text) => {
  expect(dotEnvProblems(text)).toEqual([]);
});

it("lets .env win over the environment, and fills both into values", () => {
  const variables = withDotEnv("A=file", { A: "shell", B: "b" });
  expect(expandVariables({ x: ["${A}/${env:B}/${C}", 1] }, variables)).toEqual({
    x: ["file/b/${C}", 1],
  });
});

it("takes the zone from config.yaml, then from HERMES_TIMEZONE", () => {
  const variables = { HERMES_TIMEZONE: "Asia/Kolkata" };
  expect(timeZoneOf({ timezone: " UTC " }, variables)).toEqual({ timeZone: "UTC" });
  expect(timeZoneOf({ timezone: "" }, variables)).toEqual({ timeZone: "Asia/Kolkata" });
});

it.each([
  ["Asia/Bankok", "Asia/Bangkok"],
  ["asia/bangkok", "Asia/Bangkok"],
  ["New York", "America/New_York"],
  ["PST", "such as"],
  ["+07:00", "such as"],
])("names the zone %s, which Python lacks", (timezone, fix) => {
  expect(timeZoneOf({ timezone }, {}).problem?.fix).toContain(fix);
});
