// The beam search of engines/onnx/search.py, over the graphs of conversion/graphs.py.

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
  run(sources, start, beams, banned, shortest, narrows) {
    const { runtime, settings } = this,
      longest = settings.max_length - 1,
      end = settings.eos_token_id,
      margin = narrows ? settings.margin : Infinity;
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
      merges: [],
    }));
    for (let length = 1, open = sentences; open.length; length++) {
      const rows = open.flatMap((sentence) => sentence.live);
      rows.forEach((beam, row) => (beam.row = row));
      const most = Math.max(...open.map(({ live }) => live.length));
      const list = (values) => ints(values, values.length);
      const column = (value) => ints(rows.map(value), rows.length, 1);
      const layout = open.flatMap(({ live }) => Array.from({ length: most }, (_, at) => live[at]?.row ?? 0));
      const fed = [
        column((beam) => beam.ids.at(-1)),
        column(() => length - 1),
        list(rows.map((beam) => beam.parent)),
        list(open.map((sentence) => sentence.index)),
        ints(layout, open.length, most),
        list(open.flatMap(({ live }, group) => live.map((_, at) => group * most + at))),
      ];
      const [next, ...present] = this.step(...fed, mask, ...encoded, ...past);
      const scores = runtime.floats(next, rows.length * settings.vocab_size);
      rows.forEach((beam, row) => {
        beam.scores = scores.subarray(row * settings.vocab_size, (row + 1) * settings.vocab_size);
        if (settings.repetition_penalty)
          for (const id of new Set(beam.ids)) beam.scores[id] *= settings.repetition_penalty;
        for (const id of length <= shortest ? [...banned, end] : banned) beam.scores[id] = -Infinity;
      });
      open = open.filter((sentence) => {
        // Twice the beams, so that enough are left even if every beam ends.
        const all = bestContinuations(sentence.live, 2 * beams),
          scale = length ** penalty;
        const best = all.filter((beam) => beam.sum > all[0].sum - margin);
        const hasEnded = (beam) => beam.ids.at(-1) === end || length === longest;
        const newcomers = best
          .slice(0, beams)
          .filter(hasEnded)
          .map((beam) => ({ ...beam, rank: beam.sum / scale }));
        sentence.ended = [...sentence.ended, ...newcomers].sort((a, b) => b.rank - a.rank).slice(0, beams);
        const beats = (sum, place) => sum / scale > (sentence.ended[place]?.rank ?? -Infinity);
        sentence.live = best.filter((beam) => !hasEnded(beam) && beats(beam.sum + margin, 0)).slice(0, beams);
        // A sentence stays open while its best beam, ended now, would beat the worst that has ended.
        if (!sentence.live.length || !beats(sentence.live[0].sum, beams - 1)) return false;
        if (narrows && length > settings.shared_tokens) recombine(sentence, settings.shared_tokens);
        return true;
      });
      runtime.release(...fed, next, ...past);
      past = present;
    }
    runtime.release(...given, ...encoded, ...past);
    return sentences.map((sentence) =>
      withMerged(sentence)
        .map(({ ids, sum }) => ({ ids: ids.slice(1), sum, rank: sum / (ids.length - 1) ** penalty }))
        .sort((a, b) => b.rank - a.rank)
        .slice(0, beams)
        .map(({ ids, sum }) => ({ ids, score: sum / ids.length })),
    );
  }
}

/** Of the beams that end in the same tokens, follow only the best. */
function recombine(sentence, shared) {
  const ending = (beam) => beam.ids.slice(-shared).join();
  sentence.live = sentence.live.filter((dropped, _, live) => {
    const followed = live.find((beam) => ending(beam) === ending(dropped));
    if (followed === dropped) return true;
    sentence.merges.push({ followed: followed.ids, dropped: dropped.ids, behind: followed.sum - dropped.sum });
    return false;
  });
}

/** A beam that was recombined is taken to end as its leader did, and to stay as far behind. */
function withMerged({ ended, merges }) {
  const rivals = ended.flatMap(({ ids, sum }) =>
    merges
      .filter(({ followed }) => followed.every((id, at) => id === ids[at]))
      .map(({ dropped, behind }) => ({ ids: [...dropped, ...ids.slice(dropped.length)], sum: sum - behind })),
  );
  return [...ended, ...rivals];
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
