// Ranks activities for a few typed words: those that match the most words first, and a name above a description.

const WEIGHTS = { name: 4, title: 3, description: 2, gwa_title: 1 };

const words = (text) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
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
    return indexed
      .map(({ activity, fields }) => {
        const merits = words(typed).map((word) => merit(fields, word));
        const exact = [activity.name, activity.title].some((name) => words(name).join() === words(typed).join());
        return { activity, rank: exact * 1e6 + merits.reduce((sum, one) => sum + (one ? 100 + one : 0), 0) };
      })
      .filter(({ rank }) => rank > 0)
      .sort((one, other) => other.rank - one.rank)
      .map(({ activity }) => activity);
  };
}
