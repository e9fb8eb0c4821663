import type { HostDeclaration } from "@hermes/plugin-sdk/host";

/** What an MCP client supplies: calls of the plugins' own tools, and nothing of its turns. */
export const declaration: HostDeclaration = {
  name: "MCP",
  hooks: ["transform_tool_result"],
  services: [],
  features: ["tools"],
};
