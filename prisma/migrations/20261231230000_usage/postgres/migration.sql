-- AlterTable
ALTER TABLE "Log" ADD COLUMN     "folder" TEXT COLLATE "C";

-- CreateTable
CREATE TABLE "LogCopy" (
    "logId" TEXT COLLATE "C" NOT NULL,
    "metIn" TEXT COLLATE "C" NOT NULL,
    "sha256" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "LogCopy_pkey" PRIMARY KEY ("logId","metIn","sha256")
);

-- CreateTable
CREATE TABLE "FileReading" (
    "projectId" TEXT COLLATE "C" NOT NULL,
    "place" TEXT COLLATE "C" NOT NULL,
    "stamp" TEXT COLLATE "C" NOT NULL,
    "wholeStamp" TEXT COLLATE "C" NOT NULL,
    "format" TEXT COLLATE "C" NOT NULL,
    "runIds" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "FileReading_pkey" PRIMARY KEY ("projectId","place")
);

-- CreateTable
CREATE TABLE "WatchedFolder" (
    "path" TEXT COLLATE "C" NOT NULL,
    "projectId" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "WatchedFolder_pkey" PRIMARY KEY ("path")
);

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
ALTER TABLE "LogCopy" ADD CONSTRAINT "LogCopy_logId_fkey" FOREIGN KEY ("logId") REFERENCES "Log"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;

-- AddForeignKey
ALTER TABLE "RunUsage" ADD CONSTRAINT "RunUsage_logId_fkey" FOREIGN KEY ("logId") REFERENCES "Log"("id") ON DELETE CASCADE ON UPDATE CASCADE DEFERRABLE;
