"""Prints the answer of a generated `dashboard/api.py` to one request, without Hermes' server."""

import importlib.util
import sys

from fastapi import FastAPI
from fastapi.testclient import TestClient

file, path = sys.argv[1:]
spec = importlib.util.spec_from_file_location("page_api", file)
assert spec and spec.loader
api = importlib.util.module_from_spec(spec)
spec.loader.exec_module(api)
app = FastAPI()
app.include_router(api.router, prefix="/api/plugins/overview")
print(TestClient(app).get(path).text)
