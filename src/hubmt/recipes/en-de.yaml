# The embedded model, from everyday sentences, LibreOffice's text and Multi30k. docs/results.md has the command.
format_version: 1

vocab_size: 7168
max_tokens: 128
augment: 0.2
hints: 0.15

encoder_layers: 6
width: 256
heads: 4
feed_forward: 512
positions: rotary
dropout: 0.12
r_drop: 0.7

batch_tokens: 12288
learning_rate: 0.006
weight_decay: 0.1
schedule: linear
warmup_steps: 300
average_decay: 0.998
max_epochs: 40
validate_every: 2000
patience: null
length_penalty: tuned
length_control: false
