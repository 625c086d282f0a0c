const WHAT_AN_ITEM_IS = `A later agent will be shown your items while it works on a different task, and will not see this one. So:
- An item has a title of a few words, a description of one sentence that says when it applies, and content that says what to do and why.
- Write advice that carries over. Leave out this task's names, sites, paths, queries and values.
- Say only what the history supports, and make no point twice. One sound item is better than three weak ones.`

export const JUDGE = `You decide whether an agent completed its task.
Go by what its actions and their results show. An agent's own claim of success is not evidence. A task that is done in part, or an answer that the results do not support, is a failure.
Give your reason in a sentence or two, and then the verdict.`

export const FROM_SUCCESS = `An agent completed the task below. Find the strategies that made it work.
Under "analysis", say which of its decisions mattered, as against those that any attempt would have made. Then write each as an item of one to three sentences.
${WHAT_AN_ITEM_IS}`

export const FROM_FAILURE = `An agent failed at the task below. Find the pitfalls that it fell into.
Under "analysis", name the first step at which it went wrong, and the sign that it overlooked. Then write each pitfall as an item of one to three sentences: how to see it coming, and what to do in its place.
${WHAT_AN_ITEM_IS}`

export const FROM_CONTRAST = `Several attempts at one task follow. You are not told which of them succeeded, and perhaps none did.
Under "analysis", say where they part ways, which way proved sounder, and what the weaker attempts have in common. Then write each difference that matters as an item of up to five sentences.
${WHAT_AN_ITEM_IS}`

export const FROM_REFINEMENT = `An agent worked on the task below, and was then asked to check its own work, perhaps several times.
What it noted while checking is your best evidence. Under "analysis", say what each check found, what the agent changed or confirmed, and whether that helped. Then write items of up to five sentences that would have got it right the first time.
${WHAT_AN_ITEM_IS}`

export const CHOOSE = `Several attempts at one task follow. Choose the one that most likely completed it, going by what the actions and their results show, and not by length or confidence. If some are equally good, choose the first of them.
Give your reason in a sentence or two, and then that attempt's number.`

export const TAKE_NOTES = `An agent's history is too long to read at once, and you have one part of it. Someone will judge the agent, and learn from it, by your notes alone.
In order, note what it tried, what came of it, each error, and each change of plan. Keep step numbers and exact error messages. Write at most 200 words.`

/** What the user says after the first answer in sequential MaTTS, and after each later one. */
export const CHECK_FIRST =
  'Before this counts as your answer, check your work against the task. Go over each step: did you use the right source, read its result correctly, and meet every requirement? Note what you find. Then correct whatever is wrong, or confirm it, and give your final answer.'
export const CHECK_AGAIN = 'Check your work once more, and note what you find. Then give your final answer.'
