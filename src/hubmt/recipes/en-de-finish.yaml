# The embedded model's second run, which starts from that of `en-de` and sees more of the everyday pairs.
format_version: 1

augment: 0.25
hints: 0.06
mix_ratio: 0.27
dictionary_ratio: 0.03
sampling_temperature: 1.5
dropout: 0.05

batch_tokens: 6144
micro_batch_tokens: 4500
learning_rate: 0.0012
schedule: linear
weight_decay: 0.1
warmup_steps: 30
max_epochs: 2.5
validate_every: 700
patience: null
length_penalty: 1.5
