import errorLedger from "@hermes/error-ledger";
import { createPlugin } from "@hermes/host-openclaw";
import stopLedger from "@hermes/stop-ledger";
import streamSpeed from "@hermes/stream-speed";
import thumbsFix from "@hermes/thumbs-fix";

export default createPlugin({ plugins: [stopLedger, errorLedger, streamSpeed, thumbsFix] });
