-- AlterTable
ALTER TABLE "RunUsage" ADD COLUMN "tallies" BLOB;
