// Ranks activities for a few typed words: those that match the most words first, then rare words and names.

const WEIGHTS = { name: 4, title: 3, description: 2, gwa_title: 1 };

// What people type, and the catalogue's word for it.
const EVERYDAY = new Map(
  Object.entries({
    code: "python java javascript sql html programming coding",
    debug: "bug bugs debugging",
    formulas: "excel spreadsheet spreadsheets",
    resumes: "cv",
    stories: "story fiction",
  }).flatMap(([ours, theirs]) => theirs.split(" ").map((word) => [word, ours])),
);

const words = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
const stem = (word) => (word.length > 4 ? word.replace(/(ations?|ating|ate|ing|ies|is[ei]|iz[ei]|ed|es|[sey])$/, "") : word);

export function searcher(activities) {
  const indexed = activities.map((activity) => ({
    activity,
    fields: Object.entries(WEIGHTS).map(([field, weight]) => [words(activity[field]), weight]),
  }));
  return (query) => {
    const typed = query.trim().toLowerCase();
    if (!typed || /^4\./.test(typed)) return activities.filter(({ iwa_id }) => iwa_id.toLowerCase().startsWith(typed));
    const merit = (fields, word) =>
      fields.reduce((sum, [held, weight]) => {
        const strength = held.includes(word) ? 1.5 : held.some((other) => other.startsWith(stem(word))) ? 1 : 0;
        return sum + weight * strength;
      }, 0);
    const merits = words(typed).map((word) => {
      const found = indexed.map(({ fields }) => Math.max(merit(fields, word), merit(fields, EVERYDAY.get(word) ?? word)));
      const rarity = 30 / found.filter(Boolean).length;
      return found.map((one) => one && 100 + one + rarity);
    });
    return activities
      .map((activity, place) => {
        const exact = [activity.name, activity.title].some((name) => words(name).join() === words(typed).join());
        return { activity, rank: exact * 1e6 + merits.reduce((sum, ofWord) => sum + ofWord[place], 0) };
      })
      .filter(({ rank }) => rank > 0)
      .sort((one, other) => other.rank - one.rank)
      .map(({ activity }) => activity);
  };
}
