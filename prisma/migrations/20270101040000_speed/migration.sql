-- AlterTable
ALTER TABLE "RunUsage" ADD COLUMN "tallies" BLOB;

-- CreateIndex
CREATE INDEX "Proposal_logId_idx" ON "Proposal"("logId");
