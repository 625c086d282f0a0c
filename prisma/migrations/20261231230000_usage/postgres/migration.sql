-- AlterTable
ALTER TABLE "Log" ADD COLUMN     "folder" TEXT COLLATE "C";

-- CreateTable
CREATE TABLE "RunUsage" (
    "logId" TEXT COLLATE "C" NOT NULL,
    "bill" TEXT COLLATE "C" NOT NULL,
    "contents" TEXT COLLATE "C" NOT NULL,
    "remedies" TEXT COLLATE "C",
    "remediesBy" TEXT COLLATE "C",

    CONSTRAINT "RunUsage_pkey" PRIMARY KEY ("logId")
);

-- AddForeignKey
ALTER TABLE "RunUsage" ADD CONSTRAINT "RunUsage_logId_fkey" FOREIGN KEY ("logId") REFERENCES "Log"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;
