-- CreateTable
CREATE TABLE "Dataset" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "projectId" TEXT NOT NULL,
    "actorId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "recipe" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);

-- CreateTable
CREATE TABLE "DatasetBuild" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "datasetId" TEXT NOT NULL,
    "projectId" TEXT NOT NULL,
    "actorId" TEXT NOT NULL,
    "number" INTEGER,
    "recipe" TEXT NOT NULL,
    "summary" TEXT,
    "files" TEXT,
    "withdrawn" TEXT,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    CONSTRAINT "DatasetBuild_datasetId_fkey" FOREIGN KEY ("datasetId") REFERENCES "Dataset" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "DatasetChunk" (
    "buildId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "bytes" BLOB NOT NULL,

    PRIMARY KEY ("buildId", "name", "position"),
    CONSTRAINT "DatasetChunk_buildId_fkey" FOREIGN KEY ("buildId") REFERENCES "DatasetBuild" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "DatasetLog" (
    "buildId" TEXT NOT NULL,
    "logId" TEXT NOT NULL,

    PRIMARY KEY ("buildId", "logId"),
    CONSTRAINT "DatasetLog_buildId_fkey" FOREIGN KEY ("buildId") REFERENCES "DatasetBuild" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateIndex
CREATE UNIQUE INDEX "Dataset_projectId_name_key" ON "Dataset"("projectId", "name");

-- CreateIndex
CREATE UNIQUE INDEX "DatasetBuild_datasetId_number_key" ON "DatasetBuild"("datasetId", "number");

-- CreateIndex
CREATE INDEX "DatasetLog_logId_idx" ON "DatasetLog"("logId");
