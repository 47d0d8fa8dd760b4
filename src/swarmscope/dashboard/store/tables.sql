-- `at` is when a record reached Kafka, and decides retention. `time` and `seconds` are the agents' own clocks.
-- Triggers keep every count that a page needs, so that no page gets slower as the tables grow.
-- `since_format_3.sql` goes on from here.
-- Format 1 had `facts`, `alerts` and `rejected` as they are here, and a migration leaves them in place.

CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value);
INSERT INTO facts VALUES ('events', 0), ('event_bytes', 0), ('rejected', 0);

CREATE TABLE swarms (
    swarm TEXT PRIMARY KEY, at REAL, time TEXT, status TEXT, r REAL, baseline REAL, r_at REAL, no_content INT,
    agents INT DEFAULT 0, runs INT DEFAULT 0, open_incidents INT DEFAULT 0, critical INT DEFAULT 0, metrics TEXT,
    unreviewed INT DEFAULT 0
);

CREATE TABLE agents (
    swarm TEXT, agent TEXT, at REAL, status TEXT, r REAL, baseline REAL, competence TEXT, PRIMARY KEY (swarm, agent)
);
CREATE TRIGGER agent_added AFTER INSERT ON agents BEGIN
    UPDATE swarms SET agents = agents + 1 WHERE swarm = new.swarm;
END;
CREATE TRIGGER agent_deleted AFTER DELETE ON agents BEGIN
    UPDATE swarms SET agents = agents - 1 WHERE swarm = old.swarm;
END;

-- `agent` is empty for a reading of the whole swarm, and `other` is whom an echo restates.
-- `body` holds the fields that have no column.
CREATE TABLE verdicts (
    seq INTEGER PRIMARY KEY, id TEXT UNIQUE, at REAL, swarm TEXT, run TEXT, event TEXT, detector TEXT, agent TEXT,
    other TEXT, status TEXT, time TEXT, seconds REAL, r REAL, baseline REAL, body TEXT
);
CREATE INDEX verdicts_by_age ON verdicts (at);
CREATE INDEX verdicts_by_status ON verdicts (swarm, detector, status);
CREATE INDEX readings_in_order ON verdicts (swarm, agent) WHERE r IS NOT NULL;
CREATE INDEX readings_by_run ON verdicts (swarm, agent, run) WHERE r IS NOT NULL;
CREATE INDEX readings_by_time ON verdicts (swarm, agent, seconds) WHERE r IS NOT NULL;
CREATE INDEX drops_by_time ON verdicts (swarm, agent, seconds) WHERE r IS NOT NULL AND status = 'misaligned';

CREATE TABLE tallies (
    swarm TEXT, detector TEXT, status TEXT, agent TEXT, other TEXT, count INT,
    PRIMARY KEY (swarm, detector, status, agent, other)
) WITHOUT ROWID;
CREATE TRIGGER verdict_added AFTER INSERT ON verdicts BEGIN
    INSERT INTO tallies VALUES (new.swarm, new.detector, new.status, new.agent, new.other, 1)
    ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER verdict_deleted AFTER DELETE ON verdicts BEGIN
    UPDATE tallies SET count = count - 1
    WHERE (swarm, detector, status, agent, other) = (old.swarm, old.detector, old.status, old.agent, old.other);
END;

-- `run` is empty for the events of a swarm that have none. `events` counts all that ever came, and `number` is the
-- highest among them.
CREATE TABLE runs (
    seq INTEGER PRIMARY KEY, swarm TEXT, run TEXT, at REAL, started REAL, latest REAL, ended INT DEFAULT 0,
    events INT DEFAULT 0, steps INT DEFAULT 0, errors INT DEFAULT 0, input_tokens REAL, output_tokens REAL, cost REAL,
    agents TEXT DEFAULT '[]', number INT DEFAULT 0, shuffled INT DEFAULT 0, release TEXT,
    success INT, risk REAL, reasons TEXT, UNIQUE (swarm, run)
);
CREATE TRIGGER run_added AFTER INSERT ON runs BEGIN
    UPDATE swarms SET runs = runs + 1 WHERE swarm = new.swarm;
END;
CREATE TRIGGER run_deleted AFTER DELETE ON runs BEGIN
    UPDATE swarms SET runs = runs - 1 WHERE swarm = old.swarm;
END;

-- `position` counts from 0 in each run, so that any page of a long run is found at once.
CREATE TABLE events (
    seq INTEGER PRIMARY KEY, run INT, event TEXT, number INT, position INT, at REAL, result TEXT, body BLOB,
    UNIQUE (run, event, number)
);
CREATE INDEX events_in_order ON events (run, position);
CREATE INDEX events_by_age ON events (at);
CREATE TRIGGER event_added AFTER INSERT ON events BEGIN
    UPDATE facts SET value = value + 1 WHERE name = 'events';
    UPDATE facts SET value = value + length(new.body) WHERE name = 'event_bytes';
END;
CREATE TRIGGER event_deleted AFTER DELETE ON events BEGIN
    UPDATE facts SET value = value - 1 WHERE name = 'events';
    UPDATE facts SET value = value - length(old.body) WHERE name = 'event_bytes';
    DELETE FROM runs WHERE seq = old.run AND NOT EXISTS (SELECT 1 FROM events WHERE run = old.run);
END;

CREATE TABLE IF NOT EXISTS alerts (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, at REAL, incident TEXT, body TEXT
);
CREATE INDEX IF NOT EXISTS alerts_by_incident ON alerts (incident);

CREATE TABLE reviews (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, at REAL, swarm TEXT, event TEXT, incident TEXT, held INT,
    outcome TEXT, body TEXT, run TEXT
);
CREATE INDEX reviews_pending ON reviews (held DESC, at) WHERE outcome IS NULL;
CREATE INDEX reviews_finished ON reviews (at) WHERE outcome IS NOT NULL;
CREATE INDEX reviews_by_incident ON reviews (incident);
-- Once a topic has gained partitions, an outcome can be read before its request.
CREATE TABLE early_outcomes (review TEXT PRIMARY KEY, at REAL, body TEXT);

-- A decision that this dashboard sent is `logged` once it has been read back, which settles its place among the others.
CREATE TABLE decisions (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, at REAL, swarm TEXT, action TEXT, subject TEXT, logged INT,
    body TEXT
);
CREATE INDEX decisions_by_subject ON decisions (subject);
CREATE INDEX switches_by_swarm ON decisions (swarm) WHERE action = 'set_mode';
CREATE TABLE notes (decision TEXT PRIMARY KEY, at REAL, note TEXT);

CREATE TABLE IF NOT EXISTS rejected (id TEXT PRIMARY KEY, at REAL, reason TEXT);
CREATE INDEX rejected_by_age ON rejected (at);
CREATE TRIGGER rejected_added AFTER INSERT ON rejected BEGIN
    UPDATE facts SET value = value + 1 WHERE name = 'rejected';
END;
CREATE TRIGGER rejected_deleted AFTER DELETE ON rejected BEGIN
    UPDATE facts SET value = value - 1 WHERE name = 'rejected';
END;

-- Records of the topics that never got into this database.
CREATE TABLE skipped (topic TEXT, cause TEXT, count INT, at REAL, PRIMARY KEY (topic, cause));
