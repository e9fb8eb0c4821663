import { describePythonParity } from "../../plugin-sdk/test/ledger/python-parity.ts";
import plugin from "../src/index.ts";

describePythonParity(plugin, new URL("./fixtures/", import.meta.url));
