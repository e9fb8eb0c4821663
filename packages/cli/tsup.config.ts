import { packageBuild } from "../../tooling/tsup.ts";

export default packageBuild({ entry: ["src/bin.ts", "src/inspector.ts", "src/recorder.ts"] });
