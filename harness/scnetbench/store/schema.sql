-- Results are filed under cache keys and never change. A job's manifest says which of them are its own.

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,
    turn INTEGER NOT NULL,          -- highest for the job that was started last
    manifest BLOB NOT NULL          -- zlib-compressed JSON
);

CREATE TABLE arrays (
    key TEXT PRIMARY KEY,           -- a hash of the contents, or the cache key of what made them
    data BLOB NOT NULL              -- zlib-compressed .npy
);

CREATE TABLE levels (
    fit TEXT NOT NULL,
    level INTEGER NOT NULL,         -- 1 is the coarsest
    partition TEXT NOT NULL REFERENCES arrays,
    n_clusters INTEGER NOT NULL,
    n_assigned INTEGER NOT NULL,
    objective REAL,
    seconds REAL,
    PRIMARY KEY (fit, level)
) WITHOUT ROWID;

CREATE TABLE scores (
    scorer TEXT NOT NULL,           -- a score's code and the annotation that it compares with
    partition TEXT NOT NULL REFERENCES arrays,
    value REAL,
    PRIMARY KEY (scorer, partition)
) WITHOUT ROWID;

CREATE TABLE robustness (
    scheme TEXT NOT NULL,           -- how many subsamples, their size and their seed
    fit TEXT NOT NULL,
    level INTEGER NOT NULL,
    median REAL NOT NULL,
    low REAL NOT NULL,
    high REAL NOT NULL,
    interval TEXT NOT NULL,
    clusters TEXT NOT NULL REFERENCES arrays,
    cells TEXT NOT NULL REFERENCES arrays,
    coclustering TEXT NOT NULL REFERENCES arrays,
    PRIMARY KEY (scheme, fit, level)
) WITHOUT ROWID;

CREATE TABLE subsamples (           -- labels that wait to be reduced to robustness
    scheme TEXT NOT NULL,
    fit TEXT NOT NULL,
    subsample INTEGER NOT NULL,
    levels BLOB NOT NULL,           -- .npy, levels x drawn cells
    PRIMARY KEY (scheme, fit, subsample)
);

CREATE TABLE failures (             -- the next job that needs the result tries again
    subject TEXT NOT NULL,          -- a fit, or a partition
    scope TEXT NOT NULL,            -- '' for the fit itself, else a scheme or a scorer
    status TEXT NOT NULL,
    message TEXT NOT NULL,
    PRIMARY KEY (subject, scope)
) WITHOUT ROWID;
