-- A search seeks in every segment. With room for a whole transaction's words, each writes one segment, and not three.
-- Their pages fill the database's.
INSERT INTO "SearchWords" ("SearchWords", "rank") VALUES ('hashsize', 8000000), ('pgsz', 16000);
