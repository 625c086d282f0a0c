-- DropIndex
DROP INDEX "Log_table_idx";

-- DropIndex
DROP INDEX "Log_outcome_idx";

-- DropIndex
DROP INDEX "Log_model_idx";

-- DropIndex
DROP INDEX "Log_tags_idx";

-- DropIndex
DROP INDEX "Log_format_idx";

-- DropIndex
DROP INDEX "Log_agent_idx";

-- DropIndex
DROP INDEX "Log_task_idx";

-- AlterTable
ALTER TABLE "Log" ADD COLUMN "folder" TEXT;

-- CreateTable
CREATE TABLE "LogCopy" (
    "logId" TEXT NOT NULL,
    "metIn" TEXT NOT NULL,
    "sha256" TEXT NOT NULL,

    PRIMARY KEY ("logId", "metIn", "sha256"),
    CONSTRAINT "LogCopy_logId_fkey" FOREIGN KEY ("logId") REFERENCES "Log" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "FileReading" (
    "projectId" TEXT NOT NULL,
    "place" TEXT NOT NULL,
    "stamp" TEXT NOT NULL,
    "wholeStamp" TEXT NOT NULL,
    "format" TEXT NOT NULL,
    "runIds" TEXT NOT NULL,

    PRIMARY KEY ("projectId", "place")
);

-- CreateTable
CREATE TABLE "WatchedFolder" (
    "path" TEXT NOT NULL PRIMARY KEY,
    "projectId" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "RunUsage" (
    "logId" TEXT NOT NULL PRIMARY KEY,
    "bill" TEXT NOT NULL,
    "contents" TEXT NOT NULL,
    "remedies" TEXT,
    "remediesBy" TEXT,
    CONSTRAINT "RunUsage_logId_fkey" FOREIGN KEY ("logId") REFERENCES "Log" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateIndex
CREATE INDEX "Log_table_idx" ON "Log"("projectId", "parentId", "deletedAt", "createdAt", "id", "outcome", "modelCalls", "toolCalls", "compactions", "findings", "cacheBreaks", "peakTokens", "promptTokens", "cacheHitRate", "cost", "reward", "promptSource", "cachedSource", "costSource", "tags", "model", "format", "agent", "task", "attempt", "name", "startedAt", "endedAt", "updatedAt", "folder");

-- CreateIndex
CREATE INDEX "Log_outcome_idx" ON "Log"("projectId", "parentId", "deletedAt", "outcome", "createdAt", "id", "modelCalls", "toolCalls", "compactions", "findings", "cacheBreaks", "peakTokens", "promptTokens", "cacheHitRate", "cost", "reward", "promptSource", "cachedSource", "costSource", "tags", "model", "format", "agent", "task", "attempt", "name", "startedAt", "endedAt", "updatedAt", "folder");

-- CreateIndex
CREATE INDEX "Log_model_idx" ON "Log"("projectId", "parentId", "deletedAt", "model", "createdAt", "id", "outcome", "modelCalls", "toolCalls", "compactions", "findings", "cacheBreaks", "peakTokens", "promptTokens", "cacheHitRate", "cost", "reward", "promptSource", "cachedSource", "costSource", "tags", "format", "agent", "task", "attempt", "name", "startedAt", "endedAt", "updatedAt", "folder");

-- CreateIndex
CREATE INDEX "Log_tags_idx" ON "Log"("projectId", "parentId", "deletedAt", "tags", "createdAt", "id", "outcome", "modelCalls", "toolCalls", "compactions", "findings", "cacheBreaks", "peakTokens", "promptTokens", "cacheHitRate", "cost", "reward", "promptSource", "cachedSource", "costSource", "model", "format", "agent", "task", "attempt", "name", "startedAt", "endedAt", "updatedAt", "folder");

-- CreateIndex
CREATE INDEX "Log_format_idx" ON "Log"("projectId", "parentId", "deletedAt", "format", "createdAt", "id", "outcome", "modelCalls", "toolCalls", "compactions", "findings", "cacheBreaks", "peakTokens", "promptTokens", "cacheHitRate", "cost", "reward", "promptSource", "cachedSource", "costSource", "tags", "model", "agent", "task", "attempt", "name", "startedAt", "endedAt", "updatedAt", "folder");

-- CreateIndex
CREATE INDEX "Log_agent_idx" ON "Log"("projectId", "parentId", "deletedAt", "agent", "createdAt", "id", "outcome", "modelCalls", "toolCalls", "compactions", "findings", "cacheBreaks", "peakTokens", "promptTokens", "cacheHitRate", "cost", "reward", "promptSource", "cachedSource", "costSource", "tags", "model", "format", "task", "attempt", "name", "startedAt", "endedAt", "updatedAt", "folder");

-- CreateIndex
CREATE INDEX "Log_task_idx" ON "Log"("projectId", "parentId", "deletedAt", "task", "createdAt", "id", "outcome", "modelCalls", "toolCalls", "compactions", "findings", "cacheBreaks", "peakTokens", "promptTokens", "cacheHitRate", "cost", "reward", "promptSource", "cachedSource", "costSource", "tags", "model", "format", "agent", "attempt", "name", "startedAt", "endedAt", "updatedAt", "folder");
