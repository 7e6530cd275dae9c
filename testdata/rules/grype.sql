-- A database for `grype db import`, which adds the other tables. Its one advisory is made up.
CREATE TABLE db_metadata (build_timestamp datetime NOT NULL, model integer NOT NULL, revision integer NOT NULL, addition integer NOT NULL);
CREATE TABLE providers (id text PRIMARY KEY);
CREATE TABLE blobs (id integer PRIMARY KEY, value text NOT NULL);
CREATE TABLE packages (id integer PRIMARY KEY, ecosystem text, name text);
CREATE TABLE vulnerability_handles (id integer PRIMARY KEY, name text NOT NULL, status text NOT NULL, provider_id text NOT NULL, blob_id integer);
CREATE TABLE affected_package_handles (id integer PRIMARY KEY, vulnerability_id integer NOT NULL, package_id integer, blob_id integer);

INSERT INTO db_metadata VALUES (datetime('now'), 6, 1, 0);
INSERT INTO providers VALUES ('github');
INSERT INTO blobs VALUES
  (1, '{"id": "TEST-0001", "severities": [{"scheme": "CHMLN", "value": "high", "rank": 0}]}'),
  (2, '{"ranges": [{"version": {"type": "semver", "constraint": "<2.0.0"}}]}');
INSERT INTO packages VALUES (1, 'npm', '@example/leaky');
INSERT INTO vulnerability_handles VALUES (1, 'TEST-0001', 'active', 'github', 1);
INSERT INTO affected_package_handles VALUES (1, 1, 1, 2);
