# A long run for Multi30k alone. It trains in about two hours on two cores.
format_version: 1

vocab_size: 6144
max_tokens: 128
augment: 0.15
piece_sharing: false

encoder_layers: 6
width: 128
heads: 4
feed_forward: 384
positions: rotary
dropout: 0.2

batch_tokens: 2048
learning_rate: 0.01
schedule: linear
warmup_steps: 200
max_epochs: 60
validate_every: 1500
patience: null
length_penalty: tuned
