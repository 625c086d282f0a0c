/** Short numbers are quicker to read, and a billionth of a dollar is far less than a token. */
export const storedDollars = (dollars: number): number => Math.round(dollars * 1e9) / 1e9
