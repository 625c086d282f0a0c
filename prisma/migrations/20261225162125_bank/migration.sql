-- CreateTable
CREATE TABLE "Bank" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "projectId" TEXT NOT NULL,
    "actorId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "serial" INTEGER NOT NULL DEFAULT 0,
    "spaceId" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);

-- CreateTable
CREATE TABLE "BankSpace" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "bankId" TEXT NOT NULL,
    "embedder" TEXT NOT NULL,
    "probe" BLOB,
    "embedded" INTEGER NOT NULL DEFAULT 0,
    CONSTRAINT "BankSpace_bankId_fkey" FOREIGN KEY ("bankId") REFERENCES "Bank" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "BankVector" (
    "spaceId" TEXT NOT NULL,
    "ownerId" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "serial" INTEGER NOT NULL,
    "bytes" BLOB NOT NULL,

    PRIMARY KEY ("spaceId", "ownerId"),
    CONSTRAINT "BankVector_spaceId_fkey" FOREIGN KEY ("spaceId") REFERENCES "BankSpace" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "BankRecord" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "bankId" TEXT NOT NULL,
    "projectId" TEXT NOT NULL,
    "actorId" TEXT NOT NULL,
    "serial" INTEGER NOT NULL,
    "taskId" TEXT,
    "query" TEXT NOT NULL,
    "queryKey" TEXT NOT NULL,
    "method" TEXT NOT NULL,
    "outcome" TEXT,
    "detail" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    CONSTRAINT "BankRecord_bankId_fkey" FOREIGN KEY ("bankId") REFERENCES "Bank" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "BankSource" (
    "recordId" TEXT NOT NULL,
    "logId" TEXT NOT NULL,

    PRIMARY KEY ("recordId", "logId"),
    CONSTRAINT "BankSource_recordId_fkey" FOREIGN KEY ("recordId") REFERENCES "BankRecord" ("id") ON DELETE CASCADE ON UPDATE CASCADE,
    CONSTRAINT "BankSource_logId_fkey" FOREIGN KEY ("logId") REFERENCES "Log" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "BankItem" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "bankId" TEXT NOT NULL,
    "recordId" TEXT NOT NULL,
    "projectId" TEXT NOT NULL,
    "actorId" TEXT NOT NULL,
    "number" INTEGER NOT NULL,
    "serial" INTEGER NOT NULL,
    "title" TEXT NOT NULL,
    "description" TEXT NOT NULL,
    "content" TEXT NOT NULL,
    "state" TEXT NOT NULL DEFAULT 'active',
    "mergedInto" TEXT,
    "drawnFrom" TEXT NOT NULL DEFAULT '[]',
    "grades" TEXT NOT NULL DEFAULT '[]',
    "version" INTEGER NOT NULL DEFAULT 0,
    "served" INTEGER NOT NULL DEFAULT 0,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    CONSTRAINT "BankItem_bankId_fkey" FOREIGN KEY ("bankId") REFERENCES "Bank" ("id") ON DELETE CASCADE ON UPDATE CASCADE,
    CONSTRAINT "BankItem_recordId_fkey" FOREIGN KEY ("recordId") REFERENCES "BankRecord" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "BankChange" (
    "itemId" TEXT NOT NULL,
    "version" INTEGER NOT NULL,
    "actorId" TEXT NOT NULL,
    "author" TEXT NOT NULL,
    "body" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,

    PRIMARY KEY ("itemId", "version"),
    CONSTRAINT "BankChange_itemId_fkey" FOREIGN KEY ("itemId") REFERENCES "BankItem" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "BankUse" (
    "itemId" TEXT NOT NULL,
    "logId" TEXT NOT NULL,
    "score" REAL NOT NULL,

    PRIMARY KEY ("itemId", "logId"),
    CONSTRAINT "BankUse_itemId_fkey" FOREIGN KEY ("itemId") REFERENCES "BankItem" ("id") ON DELETE CASCADE ON UPDATE CASCADE,
    CONSTRAINT "BankUse_logId_fkey" FOREIGN KEY ("logId") REFERENCES "Log" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Verdict" (
    "logId" TEXT NOT NULL,
    "judge" TEXT NOT NULL,
    "projectId" TEXT NOT NULL,
    "actorId" TEXT NOT NULL,
    "outcome" TEXT NOT NULL,
    "reason" TEXT NOT NULL,
    "comparable" BOOLEAN NOT NULL,
    "createdAt" DATETIME NOT NULL,

    PRIMARY KEY ("logId", "judge"),
    CONSTRAINT "Verdict_logId_fkey" FOREIGN KEY ("logId") REFERENCES "Log" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "BankTrial" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "bankId" TEXT NOT NULL,
    "projectId" TEXT NOT NULL,
    "actorId" TEXT NOT NULL,
    "heading" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    CONSTRAINT "BankTrial_bankId_fkey" FOREIGN KEY ("bankId") REFERENCES "Bank" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "BankTrialTask" (
    "trialId" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "arms" TEXT NOT NULL,
    "body" TEXT NOT NULL,

    PRIMARY KEY ("trialId", "position"),
    CONSTRAINT "BankTrialTask_trialId_fkey" FOREIGN KEY ("trialId") REFERENCES "BankTrial" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateIndex
CREATE UNIQUE INDEX "Bank_projectId_name_key" ON "Bank"("projectId", "name");

-- CreateIndex
CREATE INDEX "BankSpace_bankId_idx" ON "BankSpace"("bankId");

-- CreateIndex
CREATE INDEX "BankVector_spaceId_kind_serial_idx" ON "BankVector"("spaceId", "kind", "serial");

-- CreateIndex
CREATE INDEX "BankRecord_bankId_serial_idx" ON "BankRecord"("bankId", "serial");

-- CreateIndex
CREATE INDEX "BankRecord_bankId_queryKey_idx" ON "BankRecord"("bankId", "queryKey");

-- CreateIndex
CREATE INDEX "BankSource_logId_idx" ON "BankSource"("logId");

-- CreateIndex
CREATE INDEX "BankItem_bankId_number_idx" ON "BankItem"("bankId", "number");

-- CreateIndex
CREATE INDEX "BankItem_bankId_serial_idx" ON "BankItem"("bankId", "serial");

-- CreateIndex
CREATE INDEX "BankItem_recordId_idx" ON "BankItem"("recordId");

-- CreateIndex
CREATE INDEX "BankItem_mergedInto_idx" ON "BankItem"("mergedInto");

-- CreateIndex
CREATE INDEX "BankUse_logId_idx" ON "BankUse"("logId");

-- CreateIndex
CREATE INDEX "Verdict_projectId_createdAt_idx" ON "Verdict"("projectId", "createdAt");

-- CreateIndex
CREATE INDEX "BankTrial_bankId_createdAt_idx" ON "BankTrial"("bankId", "createdAt");
