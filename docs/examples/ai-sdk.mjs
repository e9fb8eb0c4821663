import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { createHost } from "@hermes/host-ai-sdk";
import streamSpeed from "@hermes/stream-speed";
import { streamText } from "ai";

const host = createHost({ plugins: [streamSpeed] });
const provider = createOpenAICompatible({ name: "local", baseURL: process.env.MODEL_URL });
const result = streamText({ model: host.model(provider(process.env.MODEL)), prompt: "Hello" });
for await (const text of result.textStream) process.stdout.write(text);
console.log(`\n\n${await host.command("/speed")}`);
