"""The store's tables, which docs/store.md describes. Every later release must open them.

A new store is made in format 1 and upgraded like an old one, so the two cannot differ.
"""

FORMAT = 2
APPLICATION_ID = int.from_bytes(b"TUNR")

FORMAT_1 = f"""
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = 1;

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

# Format 1 told the runs of `refine` by their repetitions, which it numbered from 10^9.
_TRIALS_OF_FORMAT_1 = """
    SELECT row_number() OVER (ORDER BY repetition, cell, cutoff) AS id, '' AS search,
        CASE WHEN cutoff = 0 AND EXISTS (
            SELECT 1 FROM shown WHERE view = 'refine' AND shown.cell = runs.cell
            AND repetition >= first AND repetition < stop
        ) THEN 'confirm' ELSE 'search' END AS phase,
        cell, cutoff, repetition
    FROM main.runs WHERE repetition >= 1000000000
"""

# A version of the files that some code of the user's was found to use.
_INPUTS = """inputs (
    origin TEXT NOT NULL,
    changes TEXT NOT NULL,
    files TEXT NOT NULL,
    outputs TEXT NOT NULL,
    used REAL NOT NULL,
    PRIMARY KEY (origin, changes)
)"""

UPGRADE_TO_2 = (
    "ALTER TABLE runs ADD COLUMN cpu_seconds REAL",
    "ALTER TABLE details ADD COLUMN optima BLOB",
    "ALTER TABLE cells ADD COLUMN seeded_by_path INTEGER NOT NULL DEFAULT 1",
    # The runs that searches asked for, in order.
    """CREATE TABLE trials (
        id INTEGER PRIMARY KEY,
        search TEXT NOT NULL,
        phase TEXT NOT NULL,
        cell INTEGER NOT NULL REFERENCES cells,
        cutoff INTEGER NOT NULL,
        repetition INTEGER NOT NULL
    )""",
    f"INSERT INTO trials {_TRIALS_OF_FORMAT_1}",
    f"CREATE TABLE {_INPUTS}",
    "PRAGMA user_version = 2",
)

# A reader leaves the file as it is, and sees format 2 through tables that live in its memory.
READ_AS_2 = (
    "PRAGMA temp_store = MEMORY",
    "CREATE TEMP VIEW runs AS SELECT *, NULL AS cpu_seconds FROM main.runs",
    "CREATE TEMP VIEW details AS SELECT *, NULL AS optima FROM main.details",
    "CREATE TEMP VIEW cells AS SELECT *, 1 AS seeded_by_path FROM main.cells",
    f"CREATE TEMP VIEW trials AS {_TRIALS_OF_FORMAT_1}",
    f"CREATE TEMP TABLE {_INPUTS}",
)
