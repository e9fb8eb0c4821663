"""Fills the home's state.db with that many ended sessions, each with a main and a title row."""

import sqlite3
import sys
import time
from contextlib import closing
from importlib import import_module

SESSION = "INSERT INTO sessions (id, source, user_id, started_at) VALUES (?, 'telegram', ?, ?)"
USAGE = """INSERT INTO session_model_usage (session_id, task, first_seen, last_seen, model,
    billing_provider, api_call_count, input_tokens)
    VALUES (?, ?, ?, ?, 'gpt-4o', 'openai', 1, 1000)"""

books = import_module("hermes_state").SessionDB()
books.close()
with closing(sqlite3.connect(books.db_path)) as database, database:
    for index in range(int(sys.argv[1])):
        session, at = f"session-{index}", time.time() - 600 * (index + 1)
        database.execute(SESSION, (session, str(index % 200), at))
        database.executemany(USAGE, [(session, task, at, at) for task in ("", "title_generation")])
