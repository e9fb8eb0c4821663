"""Prints what the Hermes in this interpreter offers to plugins, as JSON."""

import importlib.util
import json
import subprocess
import sys
from pathlib import Path

import hermes_cli
from hermes_cli import plugins
from hermes_cli.config import DEFAULT_CONFIG

# In some builds the TUI's backend cannot be imported before Python 3.14.
tui = subprocess.run([sys.executable, "-c", "import tui_gateway.server"], capture_output=True)

print(
    json.dumps(
        {
            "reportedVersion": hermes_cli.__version__,
            "configVersion": DEFAULT_CONFIG["_config_version"],
            "tuiStarts": tui.returncode == 0,
            "hasFrontEnd": Path(hermes_cli.__file__).with_name("web_dist").exists(),
            "managesPackages": importlib.util.find_spec("pm") is not None,
            "hooks": sorted(plugins.VALID_HOOKS),
            "context": [name for name in dir(plugins.PluginContext) if not name.startswith("_")],
            "settings": [f"plugins.{key}" for key in DEFAULT_CONFIG.get("plugins", {})],
        }
    )
)
