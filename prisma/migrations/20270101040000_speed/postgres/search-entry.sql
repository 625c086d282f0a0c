-- An entry of an index must fit in 2.7 KB, which the list of a run with several hundred messages does not.
DROP INDEX "SearchEntry_projectId_logId_textIds_idx";
CREATE INDEX "SearchEntry_projectId_logId_idx" ON "SearchEntry"("projectId", "logId");
