# German to Upper Sorbian, from the 60,000 pairs of WMT 2020. docs/results.md has the command and the score.
format_version: 1
vocab_size: 4000
augment: 0.05
hints: 0

encoder_layers: 6
decoder_layers: 3
size: small
dropout: 0.2
r_drop: 0.7

batch_tokens: 8192
learning_rate: 0.006
weight_decay: 0.15
warmup_steps: 300
average_decay: 0.998
max_epochs: 50
validate_every: 2000
max_valid_pairs: 1000
patience: null
length_control: false
