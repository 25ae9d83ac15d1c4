# German to Upper Sorbian, from the 60,000 pairs of WMT 2020.
format_version: 1
vocab_size: 3000
encoder_layers: 4
width: 128
feed_forward: 384
batch_tokens: 2048
dropout: 0.05
augment: 0.05
piece_sharing: false
max_valid_pairs: 500
max_minutes: 70
