# The embedded model. docs/results.md has the command and the scores.
format_version: 1

vocab_size: 8192
max_tokens: 128
augment: 0.15
hints: 0.06
piece_sharing: false
mix_ratio: 0.3
dictionary_ratio: 0.1
sampling_temperature: 1.0

width: 192
heads: 4
feed_forward: 576
encoder_layers: 6
positions: rotary
dropout: 0.05

batch_tokens: 8192
micro_batch_tokens: 4500
learning_rate: 0.006
schedule: plateau
weight_decay: 0.1
warmup_steps: 200
max_epochs: 10
validate_every: 1000
patience: null
length_penalty: tuned
