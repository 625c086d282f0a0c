-- AlterTable
ALTER TABLE "Job" ADD COLUMN     "machine" TEXT COLLATE "C";
