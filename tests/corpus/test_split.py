from hubmt.corpus.split import hold_out


def test_no_held_out_source_stays_in_training_in_any_spelling(corpus_of):
    sources = [spelling.format(n) for n in range(100) for spelling in ("Line {}", "LINE  {}", "line {}")]
    train, valid = hold_out(corpus_of(sources, sources), seed=1)
    numbers = [{line.split()[1] for line in part.column("source")} for part in (train, valid)]
    assert (len(train), len(valid)) == (270, 10)
    assert not numbers[0] & numbers[1]
