-- The benchmark: an issue tracker, with more reading and more text than the training has.
CREATE TABLE people (login TEXT PRIMARY KEY, team INT) WITHOUT ROWID;
CREATE TABLE tickets (number INTEGER PRIMARY KEY, parent INT, owner TEXT, state TEXT, priority INT, summary TEXT);
CREATE TABLE comments (ticket INT, author TEXT, written INT, body TEXT);
CREATE TABLE labels (ticket INT, label TEXT, PRIMARY KEY (label, ticket)) WITHOUT ROWID;
CREATE INDEX tickets_by_owner ON tickets (owner, state);
CREATE INDEX tickets_by_parent ON tickets (parent);

INSERT INTO people SELECT 'dev' || value, value % 12 FROM generate_series(0, 599);
INSERT INTO tickets
  SELECT value, nullif(value / 3, 0), 'dev' || (value * value % 600),
         CASE WHEN value % 7 < 4 THEN 'closed' WHEN value % 7 < 6 THEN 'open' ELSE 'blocked' END, value * 11 % 5,
         'crash in module ' || (value * 37 % 211) || ' after ' || (value % 90) || ' retries'
  FROM generate_series(1, 25000);
INSERT INTO comments
  SELECT value * 7331 % 25000 + 1, 'dev' || (value * 13 % 600), 1600000000 + value * 977 % 30000000,
         'seen again on build ' || (value * 17 % 4099) || ', see #' || (value % 25000)
  FROM generate_series(1, 60000);
INSERT OR IGNORE INTO labels SELECT value * 101 % 25000 + 1, 'area-' || (value % 43) FROM generate_series(1, 30000);
CREATE INDEX comments_by_ticket ON comments (ticket, written);

.once tracker-statements.sql
SELECT CASE value % 4
  WHEN 0 THEN 'SELECT author, body FROM comments WHERE ticket = ' || (value * 2) || ' ORDER BY written DESC LIMIT 1;'
  WHEN 1 THEN 'SELECT state, count(*) FROM tickets WHERE owner = ''dev' || (value % 600) || ''' GROUP BY state;'
  WHEN 2 THEN 'REPLACE INTO labels SELECT number, ''triaged'' FROM tickets WHERE parent = ' || value || ';'
  ELSE 'UPDATE tickets SET state = ''closed'', priority = min(priority, 2) WHERE number = ' || value || ';' END
FROM generate_series(1, 10000);
.output /dev/null
.read tracker-statements.sql
.output

WITH RECURSIVE family (number, depth) AS (
  SELECT 1, 0 UNION ALL SELECT t.number, depth + 1 FROM tickets t, family f WHERE t.parent = f.number)
SELECT count(*), max(depth) FROM family;
SELECT team, state, count(*) FROM comments JOIN tickets ON number = ticket JOIN people ON login = author
  GROUP BY team, state ORDER BY 3 DESC, 1, 2 LIMIT 3;
SELECT label, sum(priority) FROM labels JOIN tickets ON number = ticket GROUP BY label ORDER BY 2 DESC, 1 LIMIT 2;
SELECT count(*) FROM tickets t WHERE state <> 'closed' AND NOT EXISTS (
  SELECT 1 FROM comments WHERE ticket = t.number AND written > 1615000000);
SELECT count(*), max(length(body)) FROM comments WHERE body LIKE '%build 1%, see #2%';
SELECT max(gap) FROM (SELECT written - lag(written) OVER (PARTITION BY author ORDER BY written) AS gap
  FROM comments WHERE ticket < 8000);
SELECT count(*) FROM (SELECT DISTINCT substr(summary, 10) FROM tickets EXCEPT SELECT body FROM comments);

UPDATE tickets SET owner = 'dev' || (number % 599) WHERE state = 'blocked';
DELETE FROM comments WHERE ticket IN (SELECT number FROM tickets WHERE state = 'closed' AND priority < 2);
SELECT count(*), sum(written % 1000) FROM comments;
