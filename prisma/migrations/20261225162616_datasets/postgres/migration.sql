-- CreateTable
CREATE TABLE "Dataset" (
    "id" TEXT COLLATE "C" NOT NULL,
    "projectId" TEXT COLLATE "C" NOT NULL,
    "actorId" TEXT COLLATE "C" NOT NULL,
    "name" TEXT COLLATE "C" NOT NULL,
    "recipe" TEXT COLLATE "C" NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Dataset_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "DatasetBuild" (
    "id" TEXT COLLATE "C" NOT NULL,
    "datasetId" TEXT COLLATE "C" NOT NULL,
    "projectId" TEXT COLLATE "C" NOT NULL,
    "actorId" TEXT COLLATE "C" NOT NULL,
    "number" INTEGER,
    "recipe" TEXT COLLATE "C" NOT NULL,
    "summary" TEXT COLLATE "C",
    "files" TEXT COLLATE "C",
    "withdrawn" TEXT COLLATE "C",
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "DatasetBuild_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "DatasetChunk" (
    "buildId" TEXT COLLATE "C" NOT NULL,
    "name" TEXT COLLATE "C" NOT NULL,
    "position" INTEGER NOT NULL,
    "bytes" BYTEA NOT NULL,

    CONSTRAINT "DatasetChunk_pkey" PRIMARY KEY ("buildId","name","position")
);

-- CreateTable
CREATE TABLE "DatasetLog" (
    "buildId" TEXT COLLATE "C" NOT NULL,
    "logId" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "DatasetLog_pkey" PRIMARY KEY ("buildId","logId")
);

-- CreateIndex
CREATE UNIQUE INDEX "Dataset_projectId_name_key" ON "Dataset"("projectId", "name");

-- CreateIndex
CREATE UNIQUE INDEX "DatasetBuild_datasetId_number_key" ON "DatasetBuild"("datasetId", "number");

-- CreateIndex
CREATE INDEX "DatasetLog_logId_idx" ON "DatasetLog"("logId");

-- AddForeignKey
ALTER TABLE "DatasetBuild" ADD CONSTRAINT "DatasetBuild_datasetId_fkey" FOREIGN KEY ("datasetId") REFERENCES "Dataset"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "DatasetChunk" ADD CONSTRAINT "DatasetChunk_buildId_fkey" FOREIGN KEY ("buildId") REFERENCES "DatasetBuild"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "DatasetLog" ADD CONSTRAINT "DatasetLog_buildId_fkey" FOREIGN KEY ("buildId") REFERENCES "DatasetBuild"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;
