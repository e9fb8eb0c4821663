import type { Gate } from "@hermes/plugin-sdk";

export const GATE: Gate = {
  setting: "require_for",
  // Holding `clarify` would leave no way to answer, and images are only ever observed.
  exempt: ["clarify", "image_generate"],
  // A tool whose arguments differ between hosts and versions lists none.
  knownTools: {
    terminal: ["command", "workdir"],
    execute_code: ["code"],
    write_file: ["path", "content"],
    patch: ["path", "old_string", "new_string", "patch", "mode"],
    read_file: ["path"],
    search_files: ["pattern", "path", "target", "file_glob"],
    web_search: ["query"],
    web_extract: ["urls"],
    browser_navigate: [],
    computer_use: [],
    cronjob: [],
    cronjob_manage: [],
    delegate_task: [],
    memory: [],
    process: [],
    process_manage: [],
    send_message: [],
    skill_manage: [],
  },
  message:
    "Held by decision-brief: this call needs the user's answer, and the plugin cannot check for one right now. It did not run. Do not try another route. Tell the user, who can run `hermes-plugins doctor`.",
};
