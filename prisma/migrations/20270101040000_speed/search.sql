-- An import writes many segments. Merging them eight at a time, in pages that fill the database's, rewrites less.
INSERT INTO "SearchWords" ("SearchWords", "rank") VALUES ('automerge', 8), ('pgsz', 16000);
