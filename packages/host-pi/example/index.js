import errorLedger from "@hermes/error-ledger";
import { createExtension } from "@hermes/host-pi";
import stopLedger from "@hermes/stop-ledger";
import streamSpeed from "@hermes/stream-speed";
import thumbsFix from "@hermes/thumbs-fix";

export default createExtension({ plugins: [stopLedger, errorLedger, streamSpeed, thumbsFix] });
