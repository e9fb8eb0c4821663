import { type EmbeddedHost, SKILL_VIEW } from "@hermes/plugin-sdk/host";
import { wrapLanguageModel } from "ai";
import { Attempt } from "./attempt.ts";
import { describeStep, type Progress, type Turns } from "./progress.ts";
import type { CallOptions, Generated, Prompt, WrappedModel } from "./provider.ts";
import { generatedReply, streamedReply } from "./stand-in.ts";
import { watchStream } from "./watch-stream.ts";

/** Some providers take only one system message, so the section joins the application's own. */
function withSection(prompt: Prompt, section: string): Prompt {
  if (section === "") return prompt;
  const [first, ...rest] = prompt;
  if (first?.role !== "system") return [{ role: "system", content: section }, ...prompt];
  return [{ ...first, content: `${first.content}\n\n${section}` }, ...rest];
}

function withContext(prompt: Prompt, context: string | undefined): Prompt {
  const index = prompt.findLastIndex(({ role }) => role === "user");
  const message = prompt[index];
  if (!context || message?.role !== "user") return prompt;
  const last = message.content.at(-1);
  const content =
    last?.type === "text"
      ? message.content.with(-1, { ...last, text: `${last.text}\n\n${context}` })
      : [...message.content, { type: "text" as const, text: context }];
  return prompt.with(index, { ...message, content });
}

function withText(content: Generated["content"], text: string): Generated["content"] {
  return [...content.filter(({ type }) => type !== "text"), { type: "text", text }];
}

export function wrapModel(host: EmbeddedHost, turns: Turns, model: WrappedModel): WrappedModel {
  const mayTransform = host.dispatcher.plugins.some(({ decisions }) =>
    decisions.some(({ hook }) => hook === "transform_llm_output"),
  );

  /** Readies a request, or returns the reply that a plugin gives in its place. */
  async function prepare(
    given: CallOptions,
  ): Promise<string | { progress: Progress; options: CallOptions }> {
    const progress = await turns.forModelCall(given.prompt, model.modelId);
    const { turn, owned, context } = progress;
    const skills = given.tools?.some(({ name }) => name === SKILL_VIEW.name) ?? false;
    const section = await host.systemPrompt({ skills });
    const prompt = withContext(withSection(given.prompt, section), context);
    const request = { model: model.modelId, messages: prompt };
    const reply = await turn.beforeModelCall({ ...describeStep(progress, model), request });
    if (reply === undefined) return { progress, options: { ...given, prompt } };
    return owned ? turn.finish(reply) : reply;
  }

  async function send<Result>(
    attempt: Attempt,
    prompt: Prompt,
    request: () => PromiseLike<Result>,
  ): Promise<Result> {
    try {
      return await request();
    } catch (error) {
      attempt.failed(error, prompt);
      throw error;
    }
  }

  return wrapLanguageModel({
    model,
    middleware: {
      specificationVersion: "v3",
      async wrapGenerate({ params }) {
        const prepared = await prepare(params);
        if (typeof prepared === "string") return generatedReply(prepared);
        const { progress, options } = prepared;
        const attempt = new Attempt(turns, progress, { model, options, streaming: false });
        const result = await send(attempt, params.prompt, () => model.doGenerate(options));
        attempt.see({ type: "response-metadata", modelId: result.response?.modelId });
        for (const part of result.content) attempt.see(part);
        const text = await attempt.succeeded(result);
        if (text === attempt.text) return result;
        return { ...result, content: withText(result.content, text) };
      },
      async wrapStream({ params }) {
        const prepared = await prepare(params);
        if (typeof prepared === "string") return streamedReply(prepared);
        const { progress, options } = prepared;
        const attempt = new Attempt(turns, progress, { model, options, streaming: true });
        const result = await send(attempt, params.prompt, () => model.doStream(options));
        const hold = progress.owned && mayTransform;
        return { ...result, stream: watchStream(result.stream, attempt, hold) };
      },
    },
  });
}
