-- The words of each SearchText, in pieces that a tsvector can hold. See server/store/search/postgres.ts.
CREATE TABLE "SearchWords" (
    "textId" INTEGER NOT NULL REFERENCES "SearchText" ("id") ON DELETE CASCADE DEFERRABLE,
    "words" TSVECTOR NOT NULL
);
CREATE INDEX "SearchWords_textId_idx" ON "SearchWords" ("textId");
CREATE INDEX "SearchWords_words_idx" ON "SearchWords" USING GIN ("words");
