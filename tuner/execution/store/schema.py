"""Format 1 of the store. docs/store.md describes it; every later release must open it."""

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"TUNR")

SCHEMA = f"""
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};

-- A heuristic on a problem, in one version of their code, data and stop rule.
CREATE TABLE setups (
    id INTEGER PRIMARY KEY,
    problem TEXT NOT NULL,
    heuristic TEXT NOT NULL,
    components TEXT NOT NULL,
    current INTEGER NOT NULL DEFAULT 0,
    UNIQUE (problem, heuristic, components)
);

CREATE TABLE cells (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    identity TEXT NOT NULL,
    setup INTEGER NOT NULL REFERENCES setups,
    params TEXT NOT NULL
);
CREATE INDEX cells_by_identity ON cells (identity);

CREATE TABLE runs (
    cell INTEGER NOT NULL REFERENCES cells,
    cutoff INTEGER NOT NULL,
    repetition INTEGER NOT NULL,
    seed INTEGER NOT NULL,
    status TEXT NOT NULL,
    success INTEGER,
    evaluations INTEGER,
    best REAL,
    seconds REAL NOT NULL,
    extras TEXT,
    message TEXT,
    PRIMARY KEY (cell, cutoff, repetition)
) WITHOUT ROWID;

-- Apart from the runs, so that a report need not read past them.
CREATE TABLE details (
    cell INTEGER NOT NULL REFERENCES cells,
    cutoff INTEGER NOT NULL,
    repetition INTEGER NOT NULL,
    solution_type TEXT,
    solution BLOB,
    trace BLOB,
    periods BLOB,
    curve BLOB,
    PRIMARY KEY (cell, cutoff, repetition)
);

-- The study as a search last ran it.
CREATE TABLE views (
    name TEXT PRIMARY KEY,
    time REAL NOT NULL,
    study TEXT NOT NULL
);

-- The runs that a view reports: uncut repetitions of a cell, from `first` to before `stop`.
CREATE TABLE shown (
    view TEXT NOT NULL REFERENCES views,
    problem INTEGER NOT NULL,
    configuration INTEGER NOT NULL,
    first INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    cell INTEGER NOT NULL REFERENCES cells,
    PRIMARY KEY (view, problem, configuration, first)
) WITHOUT ROWID;

CREATE TABLE notes (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);
COMMIT;
"""
