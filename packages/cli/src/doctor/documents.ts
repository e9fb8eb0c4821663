import { PluginError } from "@hermes/plugin-sdk";
import { DOCUMENTS, type Store } from "@hermes/plugin-sdk/storage";

/** Documents by name. The process that loads plugins gets these, and never a store's password. */
export type Documents = Record<string, { place: string; text: string | undefined }>;

export async function readDocuments(store: Store, plugin: string): Promise<Documents> {
  const documents: Documents = {};
  for (const name of [DOCUMENTS.state, DOCUMENTS.schedules]) {
    const document = store.forPlugin(plugin).document(name);
    documents[name] = { place: document.place, text: await document.read() };
  }
  return documents;
}

/** A store from which those documents can be read. */
export function storeOf(documents: Documents): Store {
  const refuse = (): never => {
    throw new PluginError("refused", "doctor only reads documents");
  };
  return {
    forPlugin: () => ({
      document: (name) => ({
        place: documents[name]?.place ?? name,
        read: async () => documents[name]?.text,
        update: refuse,
      }),
      rows: refuse,
      lease: refuse,
    }),
  };
}
