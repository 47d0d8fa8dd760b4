-- What format 3 added or reshaped. The tables of incidents are derived from `alerts`, so a migration fills them anew.

CREATE INDEX verdicts_by_event ON verdicts (swarm, event, run);
CREATE INDEX reviews_by_event ON reviews (swarm, event, run);
CREATE INDEX calls_waiting ON reviews (swarm, run) WHERE outcome IS NULL AND held;
CREATE INDEX exceptions_asked ON decisions (at) WHERE action IN ('except', 'unexcept');
CREATE INDEX runs_in_order ON runs (swarm, started);
CREATE INDEX runs_by_risk ON runs (swarm, risk, started);
CREATE INDEX runs_by_release ON runs (swarm, release, started) WHERE release IS NOT NULL;

-- `body` is the latest alert, and `finding` the summary of the last that fired. `seconds` is when it began.
-- `urgency` is 2 while it is open and critical, 1 while it is open, and else 0.
CREATE TABLE incidents (
    seq INTEGER PRIMARY KEY, id TEXT UNIQUE, at REAL, swarm TEXT, run TEXT, detector TEXT, problem TEXT, cause TEXT,
    fingerprint TEXT, release TEXT, open INT, critical INT, urgency INT, seconds REAL, label TEXT,
    reviewed INT DEFAULT 0, finding TEXT, body TEXT
);
CREATE INDEX incidents_in_order ON incidents (urgency, seconds, critical, reviewed, swarm, detector, cause, finding);
CREATE INDEX incidents_by_swarm ON incidents (swarm, urgency, seconds, critical, reviewed, detector);
CREATE INDEX incidents_by_detector ON incidents (detector, urgency, seconds);
CREATE INDEX incidents_by_run ON incidents (swarm, run, urgency, seconds, critical);
CREATE INDEX incidents_by_time ON incidents (swarm, seconds, label);
CREATE INDEX incidents_by_cause ON incidents (swarm, detector, cause, seconds, label, reviewed, critical, urgency);
CREATE INDEX incidents_by_release ON incidents (swarm, release, label, detector, cause) WHERE release IS NOT NULL;
CREATE INDEX incidents_by_exception ON incidents (swarm, problem, cause, fingerprint, seconds, label);
CREATE INDEX incidents_by_change ON incidents (open, at);
CREATE INDEX incidents_unreviewed ON incidents (urgency, seconds) WHERE critical AND NOT reviewed;
CREATE TABLE incident_agents (agent TEXT, incident INT, PRIMARY KEY (agent, incident)) WITHOUT ROWID;
CREATE INDEX agents_by_incident ON incident_agents (incident);
CREATE TABLE incident_tools (tool TEXT, incident INT, PRIMARY KEY (tool, incident)) WITHOUT ROWID;
CREATE INDEX tools_by_incident ON incident_tools (incident);
CREATE TABLE incident_events (
    incident INT, event TEXT, role TEXT, swarm TEXT, run TEXT, PRIMARY KEY (incident, event, role)
) WITHOUT ROWID;
CREATE INDEX incidents_by_event ON incident_events (swarm, run, event);
CREATE VIRTUAL TABLE incident_texts USING fts5 (text, tokenize = 'trigram');

-- The counts of each cause's incidents.
CREATE TABLE causes (
    swarm TEXT, detector TEXT, cause TEXT, incidents INT, open INT, critical INT, unreviewed INT, false_alarms INT,
    PRIMARY KEY (swarm, detector, cause)
) WITHOUT ROWID;
-- Inserting an incident into this view adds it to the counts, or with a `sign` of -1 takes it out of them.
CREATE VIEW counted AS SELECT 1 AS sign, swarm, detector, cause, open, critical, reviewed, label FROM incidents WHERE 0;
CREATE TRIGGER incident_counted INSTEAD OF INSERT ON counted BEGIN
    UPDATE swarms SET open_incidents = open_incidents + new.sign * new.open,
        critical = critical + new.sign * new.open * new.critical,
        unreviewed = unreviewed + new.sign * new.critical * (NOT new.reviewed)
    WHERE swarm = new.swarm;
    INSERT INTO causes SELECT new.swarm, new.detector, new.cause, 0, 0, 0, 0, 0
    WHERE NOT EXISTS (SELECT 1 FROM causes WHERE (swarm, detector, cause) = (new.swarm, new.detector, new.cause));
    UPDATE causes SET incidents = incidents + new.sign, open = open + new.sign * new.open,
        critical = critical + new.sign * new.critical, unreviewed = unreviewed + new.sign * (NOT new.reviewed),
        false_alarms = false_alarms + new.sign * (new.label IS 'false_alarm')
    WHERE (swarm, detector, cause) = (new.swarm, new.detector, new.cause);
    DELETE FROM causes WHERE (swarm, detector, cause) = (new.swarm, new.detector, new.cause) AND incidents = 0;
END;
CREATE TRIGGER incident_added AFTER INSERT ON incidents BEGIN
    INSERT INTO counted VALUES (1, new.swarm, new.detector, new.cause, new.open, new.critical, new.reviewed, new.label);
END;
CREATE TRIGGER incident_changed AFTER UPDATE ON incidents BEGIN
    INSERT INTO counted VALUES
        (1, new.swarm, new.detector, new.cause, new.open, new.critical, new.reviewed, new.label),
        (-1, old.swarm, old.detector, old.cause, old.open, old.critical, old.reviewed, old.label);
END;
CREATE TRIGGER incident_deleted AFTER DELETE ON incidents BEGIN
    INSERT INTO counted VALUES (-1, old.swarm, old.detector, old.cause, old.open, old.critical, old.reviewed, old.label);
    DELETE FROM alerts WHERE incident = old.id;
    DELETE FROM incident_agents WHERE incident = old.seq;
    DELETE FROM incident_tools WHERE incident = old.seq;
    DELETE FROM incident_events WHERE incident = old.seq;
    DELETE FROM incident_texts WHERE rowid = old.seq;
END;

-- What the workers did on each `except` and `unexcept`.
CREATE TABLE exceptions (
    seq INTEGER PRIMARY KEY, id TEXT UNIQUE, at REAL, swarm TEXT, problem TEXT, cause TEXT, fingerprint TEXT,
    incident TEXT, decision TEXT, state TEXT, until REAL, body TEXT
);
CREATE INDEX exceptions_by_cause ON exceptions (swarm, problem, cause, fingerprint, at);
CREATE VIEW standing_exceptions AS SELECT * FROM exceptions AS one WHERE state = 'made' AND NOT EXISTS (
    SELECT 1 FROM exceptions AS later
    WHERE (swarm, problem, cause, fingerprint) = (one.swarm, one.problem, one.cause, one.fingerprint)
        AND (at, seq) > (one.at, one.seq) AND state != 'refused'
);

-- `health`'s verdicts, numbered without gaps so that an even sample is found at once. Outcomes count apart.
CREATE TABLE measures (
    swarm TEXT, of_outcomes INT, number INT, at REAL, seconds REAL, body TEXT, PRIMARY KEY (swarm, of_outcomes, number)
);
CREATE INDEX measures_by_age ON measures (at);
-- `worse` is set once an incident was about that measure in that release.
CREATE TABLE release_totals (
    swarm TEXT, release TEXT, measure TEXT, at REAL, total REAL, runs INT, worse INT,
    PRIMARY KEY (swarm, release, measure)
) WITHOUT ROWID;
