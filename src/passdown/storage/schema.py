"""The tables, as numbered migrations. Add to the end of the list; never change one that has been released.

`events` and `blobs` are the record. The tables about runs are derived from them, and the rest are the server's.
A migration that changes what is derived lists the runs in `stale_runs` and empties the search index.
"""

SPELLINGS = {
    "sqlite": {
        "serial": "INTEGER PRIMARY KEY AUTOINCREMENT",
        "bytes": "BLOB",
        "bytewise": "",
        "clustered": "WITHOUT ROWID",
        "namespace": "",
        "search": """
            CREATE VIRTUAL TABLE search USING fts5(terms, content='', detail=none, columnsize=0, tokenize=ascii)""",
        # With no statistics, SQLite assumes that a run has about ten rows in each table, and scans them all.
        "statistics": """
            ANALYZE sqlite_master;
            INSERT INTO sqlite_stat1 VALUES
                ('entries', 'entries', '1000000 10000 1'),
                ('entries', 'entries_by_id', '1000000 10000 1'),
                ('handoffs', 'handoffs', '1000000 10000 1'),
                ('handoffs', 'handoffs_by_id', '1000000 1'),
                ('handoffs', 'handoffs_by_sender', '1000000 10000 1000 5 1'),
                ('handoffs', 'handoffs_open', '10000 5 5 1'),
                ('handoffs', 'handoffs_for_senders', '10000 5 5 1'),
                ('handoffs', 'handoffs_queue', '10000 100 1 1 1'),
                ('handoffs', 'handoffs_alarms', '10000 1');
            ANALYZE sqlite_master""",
        "empty_search": "INSERT INTO search (search) VALUES ('delete-all')",
        "search_words": "CREATE VIRTUAL TABLE search_words USING fts5vocab(search, instance)",
    },
    "postgres": {
        "serial": "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
        "bytes": "BYTEA",
        "bytewise": 'COLLATE "C"',
        "clustered": "",
        "namespace": "CREATE SCHEMA IF NOT EXISTS passdown",
        "search": """
            CREATE TABLE search (run BIGINT, seq BIGINT, terms TSVECTOR NOT NULL, PRIMARY KEY (run, seq));
            CREATE INDEX search_terms ON search USING gin (terms)""",
        "statistics": "",
        "empty_search": "TRUNCATE search",
        "search_words": "",
    },
}

MIGRATIONS = [
    """
    {namespace};
    CREATE TABLE passdown_schema (version INTEGER PRIMARY KEY);

    CREATE TABLE runs (
        key {serial},
        id TEXT {bytewise} NOT NULL UNIQUE,
        conversation TEXT UNIQUE,
        title TEXT NOT NULL DEFAULT '',
        owner TEXT NOT NULL DEFAULT '',
        status TEXT NOT NULL DEFAULT '',
        created_at DOUBLE PRECISION NOT NULL DEFAULT 0,
        updated_at DOUBLE PRECISION NOT NULL DEFAULT 0,
        seq BIGINT NOT NULL DEFAULT 0,
        hash TEXT NOT NULL DEFAULT '',
        tally TEXT NOT NULL DEFAULT '{{}}',
        indexed BIGINT NOT NULL DEFAULT 0
    );
    CREATE INDEX runs_by_status ON runs (status, key);

    CREATE TABLE events (
        run BIGINT NOT NULL,
        seq BIGINT NOT NULL,
        type TEXT NOT NULL,
        at DOUBLE PRECISION NOT NULL,
        body TEXT NOT NULL,
        hash TEXT NOT NULL,
        PRIMARY KEY (run, seq)
    ) {clustered};

    CREATE TABLE blobs (hash TEXT PRIMARY KEY, data {bytes} NOT NULL);
    CREATE TABLE blob_uses (run BIGINT, hash TEXT REFERENCES blobs, PRIMARY KEY (run, hash)) {clustered};
    CREATE INDEX blob_uses_by_hash ON blob_uses (hash);

    CREATE TABLE entries (
        run BIGINT NOT NULL,
        seq BIGINT NOT NULL,
        id TEXT NOT NULL,
        kind TEXT NOT NULL,
        readers TEXT NOT NULL,
        closed_by TEXT,
        PRIMARY KEY (run, seq)
    ) {clustered};
    CREATE UNIQUE INDEX entries_by_id ON entries (run, id);

    CREATE TABLE facts (
        run BIGINT NOT NULL,
        topic TEXT NOT NULL,
        name TEXT NOT NULL,
        value TEXT NOT NULL,
        PRIMARY KEY (run, topic, name)
    ) {clustered};

    CREATE TABLE handoffs (
        run BIGINT NOT NULL,
        seq BIGINT NOT NULL,
        id TEXT NOT NULL,
        sender TEXT NOT NULL,
        parent TEXT NOT NULL,
        receiver TEXT NOT NULL,
        gist TEXT NOT NULL,
        open INTEGER NOT NULL,
        for_sender INTEGER NOT NULL,
        due DOUBLE PRECISION,
        alarm DOUBLE PRECISION,
        progress TEXT NOT NULL,
        PRIMARY KEY (run, seq)
    ) {clustered};
    CREATE UNIQUE INDEX handoffs_by_id ON handoffs (id);
    CREATE INDEX handoffs_by_sender ON handoffs (run, sender, parent, seq);
    CREATE INDEX handoffs_open ON handoffs (run, open, seq) WHERE open = 1;
    CREATE INDEX handoffs_for_senders ON handoffs (run, for_sender, seq) WHERE for_sender = 1;
    CREATE INDEX handoffs_queue ON handoffs (receiver, due, run, seq) WHERE due IS NOT NULL;
    CREATE INDEX handoffs_alarms ON handoffs (alarm) WHERE alarm IS NOT NULL;

    CREATE TABLE escalations (
        run BIGINT NOT NULL,
        seq BIGINT NOT NULL,
        subject TEXT NOT NULL,
        at DOUBLE PRECISION NOT NULL,
        PRIMARY KEY (run, seq)
    ) {clustered};
    CREATE INDEX escalations_by_age ON escalations (at);

    CREATE TABLE tokens (
        id TEXT PRIMARY KEY,
        hash TEXT NOT NULL UNIQUE,
        name TEXT NOT NULL,
        kind TEXT NOT NULL,
        authorities TEXT NOT NULL,
        run_id TEXT,
        parent TEXT,
        created_at DOUBLE PRECISION NOT NULL,
        expires_at DOUBLE PRECISION,
        revoked_at DOUBLE PRECISION
    );

    CREATE TABLE idempotency_keys (
        key TEXT PRIMARY KEY,
        request TEXT NOT NULL,
        holder TEXT NOT NULL,
        at DOUBLE PRECISION NOT NULL,
        result TEXT
    );
    CREATE INDEX idempotency_keys_by_age ON idempotency_keys (at);

    CREATE TABLE webhook_outbox (
        run BIGINT NOT NULL,
        seq BIGINT NOT NULL,
        attempts INTEGER NOT NULL,
        due DOUBLE PRECISION,
        PRIMARY KEY (run, seq)
    ) {clustered};

    CREATE TABLE metric_marks (run BIGINT PRIMARY KEY, seq BIGINT NOT NULL);
    CREATE TABLE metric_totals (name TEXT PRIMARY KEY, value DOUBLE PRECISION NOT NULL);

    {search};
    {statistics}
    """,
    """
    CREATE TABLE stale_runs (run BIGINT PRIMARY KEY);
    INSERT INTO stale_runs SELECT key FROM runs;
    {empty_search};
    {search_words};

    CREATE TABLE calls (run BIGINT, tool TEXT, id TEXT, seq BIGINT NOT NULL, PRIMARY KEY (run, tool, id)) {clustered};

    CREATE TABLE erasures (run BIGINT PRIMARY KEY);
    ALTER TABLE idempotency_keys ADD COLUMN run BIGINT;
    UPDATE idempotency_keys SET run = 0;
    CREATE INDEX idempotency_keys_by_run ON idempotency_keys (run);

    ALTER TABLE runs ADD COLUMN followed TEXT NOT NULL DEFAULT '[]';
    ALTER TABLE handoffs ADD COLUMN timed_at DOUBLE PRECISION;
    ALTER TABLE tokens ADD COLUMN all_runs INTEGER NOT NULL DEFAULT 1;
    CREATE INDEX facts_of_members ON facts (name, run) WHERE topic = 'member'
    """,
    """
    INSERT INTO stale_runs SELECT key FROM runs WHERE key NOT IN (SELECT run FROM stale_runs);
    {empty_search};

    DROP TABLE facts;
    CREATE TABLE states (run BIGINT PRIMARY KEY, seq BIGINT NOT NULL, state TEXT NOT NULL);
    CREATE TABLE members (run BIGINT, name TEXT, PRIMARY KEY (run, name)) {clustered};
    CREATE INDEX members_by_name ON members (name, run);

    ALTER TABLE calls ADD COLUMN key TEXT;
    CREATE INDEX calls_by_key ON calls (run, key, seq);
    CREATE TABLE call_indexes (run BIGINT, name TEXT, content TEXT NOT NULL, PRIMARY KEY (run, name))
    """,
]
