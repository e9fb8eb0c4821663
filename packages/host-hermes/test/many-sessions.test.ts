import { it, PID } from "./support/fixture.ts";

const block = { action: "block", message: "No." };
const ids = Array.from({ length: 12 }, (_, index) => `s${index}`);

const GUARD = `${PID},
  hooks: { post_tool_call: { reads: ["session_id"], handle: ({ session_id }) => record([session_id, "event"]) } },
  decisions: { pre_tool_call: { reads: ["session_id"], async decide({ session_id }) {
    await new Promise((resolve) => setTimeout(resolve, 400));
    record([session_id, "decision"]);
    return ${JSON.stringify(block)};
  } } }`;

it("blocks the calls of twelve sessions whose events lie between a slow guard's decisions", async ({
  hermes,
  expect,
}) => {
  await hermes.add("guard", GUARD);
  await hermes.start().command("pid");
  const threads = ids.map((session_id) =>
    ["post_tool_call", "pre_tool_call"].map((hook) => [hook, { session_id, tool_name: "act" }]),
  );
  expect(await hermes.do("fire_at_once", { threads })).toEqual(ids.map(() => [[], [block]]));
  const stepsOf = (id: string) => hermes.records().flatMap(([of, step]) => (of === id ? step : []));
  expect(ids.map(stepsOf)).toEqual(ids.map(() => ["event", "decision"]));
});

it("redacts each of eight results that one session's tools return at once", async ({
  hermes,
  expect,
}) => {
  const decide = `() => new Promise((resolve) => setTimeout(resolve, 400, "[hidden]"))`;
  await hermes.add(
    "redactor",
    `${PID}, decisions: { transform_tool_result: { reads: [], decide: ${decide} } }`,
  );
  await hermes.start().command("pid");
  const call = [
    "transform_tool_result",
    { session_id: "one", tool_name: "read", result: "secret" },
  ];
  const threads = Array(8).fill([call]);
  expect(await hermes.do("fire_at_once", { threads })).toEqual(Array(8).fill([["[hidden]"]]));
});
