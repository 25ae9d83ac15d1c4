# The embedded model. docs/results.md has the command and the scores.
format_version: 1

vocab_size: 8192
max_tokens: 128
augment: 0.12
hints: 0.05
piece_sharing: false
mix_ratio: 1.3
dictionary_ratio: 0.1
sampling_temperature: 1.5

width: 192
heads: 4
feed_forward: 576
encoder_layers: 6
positions: rotary
dropout: 0.05

batch_tokens: 16384
learning_rate: 0.005
schedule: linear
weight_decay: 0.08
warmup_steps: 400
max_epochs: 40
validate_every: 6000
patience: null
length_penalty: tuned
