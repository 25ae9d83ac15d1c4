# Spanish to the nine languages of AmericasNLP 2021, in one model. docs/results.md has the command and the scores.
format_version: 1
vocab_size: 3991  # With the nine tags that is a multiple of eight, which a GPU multiplies faster.
max_tokens: 128
augment: 0.05
hints: 0
sampling_temperature: 3

encoder_layers: 5
decoder_layers: 3
size: small
dropout: 0.2
r_drop: 0.7

batch_tokens: 8192
learning_rate: 0.006
weight_decay: 0.15
warmup_steps: 300
average_decay: 0.998
max_epochs: 25
validate_every: 3000
max_valid_pairs: 128
patience: null
