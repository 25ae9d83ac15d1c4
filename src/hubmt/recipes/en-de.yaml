# The embedded model. docs/results.md has the command and the scores.
format_version: 1

vocab_size: 8192
max_tokens: 128
augment: 0.15
hints: 0.1
piece_sharing: false

width: 192
heads: 4
feed_forward: 576
encoder_layers: 6
positions: rotary
dropout: 0.1

batch_tokens: 4096
micro_batch_tokens: 4500
learning_rate: 0.006
schedule: plateau
weight_decay: 0.1
warmup_steps: 200
max_epochs: 11
validate_every: 1500
patience: null
length_penalty: tuned
