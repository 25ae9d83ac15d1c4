// The beam search of modeling/search_beam.py, over the graphs of publishing/web/graphs.py.

export class Search {
  /** `settings` has the keys of config.json and generation_config.json. */
  constructor(runtime, encoder, decoder, settings) {
    Object.assign(this, {
      runtime,
      settings,
      encode: runtime.session(encoder),
      step: runtime.session(decoder),
    });
  }

  /** For each source, its `beams` best translations as {ids, score}. A score is a mean log-probability. */
  run(sources, start, beams, banned, shortest) {
    const { runtime, settings } = this,
      longest = settings.max_length - 1,
      end = settings.eos_token_id;
    const penalty = beams === 1 ? 1 : (settings.length_penalty ?? 1);
    const ints = (values, ...shape) => runtime.tensor(Int32Array.from(values), ...shape);
    const width = Math.max(...sources.map((source) => source.length));
    const table = (value) =>
      ints(
        sources.flatMap((ids) => Array.from({ length: width }, (_, at) => value(ids, at))),
        sources.length,
        width,
      );
    const given = [
      table((ids, at) => ids[at] ?? 0),
      table((_, at) => at),
      table((ids, at) => at < ids.length),
    ];
    const mask = given[2],
      encoded = this.encode(...given);
    const noPast = () =>
      runtime.tensor(new Float32Array(), 1, settings.heads, 0, settings.width / settings.heads);
    let past = encoded.map(noPast);

    const sentences = sources.map((_, index) => ({
      index,
      live: [{ ids: [start], sum: 0, parent: 0 }],
      ended: [],
    }));
    for (let length = 1, open = sentences; open.length; length++) {
      const rows = open.flatMap((sentence) => sentence.live);
      const fed = [
        ints(
          rows.map((beam) => beam.ids.at(-1)),
          rows.length,
          1,
        ),
        ints(
          rows.map(() => length - 1),
          rows.length,
          1,
        ),
        ints(
          rows.map((beam) => beam.parent),
          rows.length,
        ),
        ints(
          open.map((sentence) => sentence.index),
          open.length,
        ),
      ];
      const [next, ...present] = this.step(...fed, mask, ...encoded, ...past);
      const scores = runtime.floats(next, rows.length * settings.vocab_size);
      rows.forEach((beam, row) => {
        beam.row = row;
        beam.scores = scores.subarray(row * settings.vocab_size, (row + 1) * settings.vocab_size);
        if (settings.repetition_penalty)
          for (const id of new Set(beam.ids)) beam.scores[id] *= settings.repetition_penalty;
        for (const id of length <= shortest ? [...banned, end] : banned) beam.scores[id] = -Infinity;
      });
      open = open.filter((sentence) => {
        // Twice the beams, so that enough are left even if every beam ends.
        const best = bestContinuations(sentence.live, 2 * beams),
          rank = (beam) => beam.sum / length ** penalty;
        const hasEnded = (beam) => beam.ids.at(-1) === end || length === longest;
        const newcomers = best
          .slice(0, beams)
          .filter(hasEnded)
          .map((beam) => ({ ...beam, rank: rank(beam) }));
        sentence.ended = [...sentence.ended, ...newcomers].sort((a, b) => b.rank - a.rank).slice(0, beams);
        sentence.live = best.filter((beam) => !hasEnded(beam)).slice(0, beams);
        // A sentence stays open while its best beam, ended now, would beat the worst that has ended.
        return (
          sentence.live.length && rank(sentence.live[0]) > (sentence.ended[beams - 1]?.rank ?? -Infinity)
        );
      });
      runtime.release(...fed, next, ...past);
      past = present;
    }
    runtime.release(...given, ...encoded, ...past);
    return sentences.map(({ ended }) =>
      ended.map(({ ids, sum }) => ({ ids: ids.slice(1), score: sum / (ids.length - 1) })),
    );
  }
}

function bestContinuations(beams, count) {
  const best = [];
  for (const beam of beams) {
    const { scores } = beam;
    let needed = best.length < count ? -Infinity : best.at(-1).sum - beam.sum;
    for (let id = 0; id < scores.length; id++) {
      if (scores[id] <= needed) continue;
      const sum = beam.sum + scores[id];
      best.splice(best.findLastIndex((other) => other.sum >= sum) + 1, 0, { beam, id, sum });
      if (best.length > count) best.pop();
      if (best.length === count) needed = best.at(-1).sum - beam.sum;
    }
  }
  return best.map(({ beam, id, sum }) => ({ ids: [...beam.ids, id], sum, parent: beam.row }));
}
