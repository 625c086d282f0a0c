-- CreateTable
CREATE TABLE "Bank" (
    "id" TEXT COLLATE "C" NOT NULL,
    "projectId" TEXT COLLATE "C" NOT NULL,
    "actorId" TEXT COLLATE "C" NOT NULL,
    "name" TEXT COLLATE "C" NOT NULL,
    "serial" INTEGER NOT NULL DEFAULT 0,
    "spaceId" TEXT COLLATE "C" NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Bank_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "BankSpace" (
    "id" TEXT COLLATE "C" NOT NULL,
    "bankId" TEXT COLLATE "C" NOT NULL,
    "embedder" TEXT COLLATE "C" NOT NULL,
    "probe" BYTEA,
    "embedded" INTEGER NOT NULL DEFAULT 0,

    CONSTRAINT "BankSpace_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "BankVector" (
    "spaceId" TEXT COLLATE "C" NOT NULL,
    "ownerId" TEXT COLLATE "C" NOT NULL,
    "kind" TEXT COLLATE "C" NOT NULL,
    "serial" INTEGER NOT NULL,
    "bytes" BYTEA NOT NULL,

    CONSTRAINT "BankVector_pkey" PRIMARY KEY ("spaceId","ownerId")
);

-- CreateTable
CREATE TABLE "BankRecord" (
    "id" TEXT COLLATE "C" NOT NULL,
    "bankId" TEXT COLLATE "C" NOT NULL,
    "projectId" TEXT COLLATE "C" NOT NULL,
    "actorId" TEXT COLLATE "C" NOT NULL,
    "serial" INTEGER NOT NULL,
    "taskId" TEXT COLLATE "C",
    "query" TEXT COLLATE "C" NOT NULL,
    "queryKey" TEXT COLLATE "C" NOT NULL,
    "method" TEXT COLLATE "C" NOT NULL,
    "outcome" TEXT COLLATE "C",
    "detail" TEXT COLLATE "C" NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "BankRecord_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "BankSource" (
    "recordId" TEXT COLLATE "C" NOT NULL,
    "logId" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "BankSource_pkey" PRIMARY KEY ("recordId","logId")
);

-- CreateTable
CREATE TABLE "BankItem" (
    "id" TEXT COLLATE "C" NOT NULL,
    "bankId" TEXT COLLATE "C" NOT NULL,
    "recordId" TEXT COLLATE "C" NOT NULL,
    "projectId" TEXT COLLATE "C" NOT NULL,
    "actorId" TEXT COLLATE "C" NOT NULL,
    "number" INTEGER NOT NULL,
    "serial" INTEGER NOT NULL,
    "title" TEXT COLLATE "C" NOT NULL,
    "description" TEXT COLLATE "C" NOT NULL,
    "content" TEXT COLLATE "C" NOT NULL,
    "state" TEXT COLLATE "C" NOT NULL DEFAULT 'active',
    "mergedInto" TEXT COLLATE "C",
    "drawnFrom" TEXT COLLATE "C" NOT NULL DEFAULT '[]',
    "grades" TEXT COLLATE "C" NOT NULL DEFAULT '[]',
    "version" INTEGER NOT NULL DEFAULT 0,
    "served" INTEGER NOT NULL DEFAULT 0,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "BankItem_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "BankChange" (
    "itemId" TEXT COLLATE "C" NOT NULL,
    "version" INTEGER NOT NULL,
    "actorId" TEXT COLLATE "C" NOT NULL,
    "author" TEXT COLLATE "C" NOT NULL,
    "body" TEXT COLLATE "C" NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "BankChange_pkey" PRIMARY KEY ("itemId","version")
);

-- CreateTable
CREATE TABLE "BankUse" (
    "itemId" TEXT COLLATE "C" NOT NULL,
    "logId" TEXT COLLATE "C" NOT NULL,
    "score" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "BankUse_pkey" PRIMARY KEY ("itemId","logId")
);

-- CreateTable
CREATE TABLE "Verdict" (
    "logId" TEXT COLLATE "C" NOT NULL,
    "judge" TEXT COLLATE "C" NOT NULL,
    "projectId" TEXT COLLATE "C" NOT NULL,
    "actorId" TEXT COLLATE "C" NOT NULL,
    "outcome" TEXT COLLATE "C" NOT NULL,
    "reason" TEXT COLLATE "C" NOT NULL,
    "comparable" BOOLEAN NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Verdict_pkey" PRIMARY KEY ("logId","judge")
);

-- CreateTable
CREATE TABLE "BankTrial" (
    "id" TEXT COLLATE "C" NOT NULL,
    "bankId" TEXT COLLATE "C" NOT NULL,
    "projectId" TEXT COLLATE "C" NOT NULL,
    "actorId" TEXT COLLATE "C" NOT NULL,
    "heading" TEXT COLLATE "C" NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "BankTrial_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "BankTrialTask" (
    "trialId" TEXT COLLATE "C" NOT NULL,
    "position" INTEGER NOT NULL,
    "arms" TEXT COLLATE "C" NOT NULL,
    "body" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "BankTrialTask_pkey" PRIMARY KEY ("trialId","position")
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

-- AddForeignKey
ALTER TABLE "BankSpace" ADD CONSTRAINT "BankSpace_bankId_fkey" FOREIGN KEY ("bankId") REFERENCES "Bank"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "BankVector" ADD CONSTRAINT "BankVector_spaceId_fkey" FOREIGN KEY ("spaceId") REFERENCES "BankSpace"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "BankRecord" ADD CONSTRAINT "BankRecord_bankId_fkey" FOREIGN KEY ("bankId") REFERENCES "Bank"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "BankSource" ADD CONSTRAINT "BankSource_recordId_fkey" FOREIGN KEY ("recordId") REFERENCES "BankRecord"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "BankSource" ADD CONSTRAINT "BankSource_logId_fkey" FOREIGN KEY ("logId") REFERENCES "Log"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "BankItem" ADD CONSTRAINT "BankItem_bankId_fkey" FOREIGN KEY ("bankId") REFERENCES "Bank"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "BankItem" ADD CONSTRAINT "BankItem_recordId_fkey" FOREIGN KEY ("recordId") REFERENCES "BankRecord"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "BankChange" ADD CONSTRAINT "BankChange_itemId_fkey" FOREIGN KEY ("itemId") REFERENCES "BankItem"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "BankUse" ADD CONSTRAINT "BankUse_itemId_fkey" FOREIGN KEY ("itemId") REFERENCES "BankItem"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "BankUse" ADD CONSTRAINT "BankUse_logId_fkey" FOREIGN KEY ("logId") REFERENCES "Log"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "Verdict" ADD CONSTRAINT "Verdict_logId_fkey" FOREIGN KEY ("logId") REFERENCES "Log"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "BankTrial" ADD CONSTRAINT "BankTrial_bankId_fkey" FOREIGN KEY ("bankId") REFERENCES "Bank"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "BankTrialTask" ADD CONSTRAINT "BankTrialTask_trialId_fkey" FOREIGN KEY ("trialId") REFERENCES "BankTrial"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;
