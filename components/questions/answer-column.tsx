import { Badge } from '@/components/ui/badge'
import { Link } from '@/components/ui/link'
import type { TableColumn } from '@/components/ui/table/column'
import { UNKNOWN } from '@/server/common/figures'
import type { TableRow } from '@/server/runs/table'
import styles from './questions.module.css'

export const ANSWER_COLUMN: TableColumn<TableRow> = {
  id: 'answer',
  title: 'Answer, model-labelled',
  hint: 'With the steps that the model cites, and its reason',
  cell: ({ id, answer }) =>
    answer ? (
      <span className={styles.answer}>
        <Badge tone={answer.answer === 'Yes' ? 'fold' : 'neutral'} title={answer.model}>
          {answer.answer}
        </Badge>
        {answer.cited.map(({ step, event }, index) => (
          <Link key={step} href={`/runs/${id}?item=${event}`} prefetch={false} aria-label={`step ${step}`}>
            {index === 0 && 'step '}
            {step}
          </Link>
        ))}
        <span className="muted truncate" title={answer.reason}>
          {answer.reason}
        </span>
      </span>
    ) : (
      <span className="muted">{UNKNOWN}</span>
    ),
}
